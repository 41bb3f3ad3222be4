//! The side of a join that is held in memory, and the pairing of the other side's rows with it.

use std::cell::RefCell;
use std::rc::Rc;

use arrow::array::UInt32Array;

use super::Side;
use crate::exec::budget::{Budget, Share};
use crate::exec::interner::{ABSENT, Buckets, Interner, Lookup};
use crate::exec::pile::{Held, Pile};
use crate::exec::{BATCH_BYTES, stream};
use crate::plan::JoinKind;
use crate::value::{BATCH_ROWS, Batch, Batches, Column, Result, Vector};

/// What the index takes for each row, at most.
const BYTES_PER_ROW: usize = 2 * size_of::<u32>() + 2 * size_of::<usize>();

/// The first rows of the held side: as many as fit, and at least a batch.
pub struct Loaded {
    pub held: Held,
    /// Whether they fit, and there are no more.
    pub is_whole: bool,
    numbers: Vec<u32>,
    interner: Rc<RefCell<Interner>>,
    share: Share,
}

pub struct Table {
    /// The columns that the result takes.
    pub rows: Pile,
    buckets: Buckets,
    /// It knows the keys of the whole side, even if the table is only a part.
    interner: Rc<RefCell<Interner>>,
    /// Of several parts, only the first gives the rows that are paired with none of its own.
    is_first_part: bool,
    /// Filled in a full join.
    is_matched: RefCell<Vec<bool>>,
    _share: Share,
}

/// Whether a row that streams through is in the result, and whether its matches are.
pub fn fate(kind: JoinKind, has_match: bool) -> (bool, bool) {
    match kind {
        JoinKind::Inner => (has_match, true),
        JoinKind::LeftOuter | JoinKind::RightOuter | JoinKind::FullOuter => (true, has_match),
        JoinKind::LeftAnti | JoinKind::RightAnti => (!has_match, false),
        JoinKind::LeftSemi | JoinKind::RightSemi => (has_match, false),
    }
}

impl Loaded {
    pub fn new(
        batches: &mut dyn Iterator<Item = Result<Batch>>,
        side: &Side,
        interner: Rc<RefCell<Interner>>,
        budget: &Rc<Budget>,
    ) -> Result<Loaded> {
        let (mut held, mut numbers, mut share, mut fits) = (Held::default(), Vec::new(), budget.share(), true);
        while fits && let Some(batch) = batches.next().transpose()? {
            let interner = &mut *interner.borrow_mut();
            numbers.extend(interner.numbers(&batch.select(&side.keys), Lookup::Add)?);
            held.push(batch);
            fits = share.holds(held.rows, held.bytes + interner.bytes() + held.rows * BYTES_PER_ROW);
        }
        Ok(Loaded { held, is_whole: fits, numbers, interner, share })
    }

    /// Frees all but the rows.
    pub fn into_rows(self) -> Vec<Batch> {
        self.held.batches
    }

    pub fn into_table(mut self, side: &Side, is_first_part: bool) -> Rc<Table> {
        self.held.batches.iter_mut().for_each(|batch| *batch = batch.select(&side.taken));
        Rc::new(Table {
            rows: Pile::new(self.held, side.taken.len()),
            buckets: Buckets::new(&self.numbers),
            interner: self.interner,
            is_first_part,
            is_matched: vec![false; self.numbers.len()].into(),
            _share: self.share,
        })
    }
}

impl Table {
    /// The number of each row's key, which is [`ABSENT`] if nothing matches it.
    pub fn probe(&self, batch: &Batch, side: &Side) -> Result<Vec<u32>> {
        self.interner.borrow_mut().numbers(&batch.select(&side.keys), Lookup::Search)
    }

    pub fn matches(&self, number: u32) -> &[u32] {
        &self.buckets.rows[self.buckets.range(number)]
    }

    /// Gives the columns that are taken from `batches`, and then those of the table.
    pub fn pairs(self: Rc<Self>, batches: Batches, side: Side, kind: JoinKind) -> Batches {
        stream::flat_map(batches, move |batch| {
            let numbers = self.probe(&batch, &side)?;
            if kind == JoinKind::FullOuter {
                let is_matched = &mut *self.is_matched.borrow_mut();
                for rows in numbers.iter().map(|number| self.matches(*number)) {
                    if rows.first().is_some_and(|first| !is_matched[*first as usize]) {
                        rows.iter().for_each(|row| is_matched[*row as usize] = true);
                    }
                }
            }
            Ok(self.clone().pairs_of(batch.select(&side.taken), numbers, kind))
        })
    }

    /// A row may have any number of matches, so they stream.
    fn pairs_of(self: Rc<Self>, left: Batch, numbers: Vec<u32>, kind: JoinKind) -> Batches {
        let (mut row, mut given, step) = (0, 0, self.rows.rows_per_batch(BATCH_BYTES));
        // A batch whose rows have one match each passes as it is, whatever its size.
        let most = if step < BATCH_ROWS { step } else { step.max(left.rows) };
        Box::new(std::iter::from_fn(move || {
            let (mut left_rows, mut right_rows): (Vec<u32>, Vec<Option<u32>>) = (Vec::new(), Vec::new());
            while row < numbers.len() && left_rows.len() < most {
                match fate(kind, numbers[row] != ABSENT) {
                    (true, true) => {
                        let matches = self.matches(numbers[row]);
                        let next = &matches[given..matches.len().min(given + step)];
                        right_rows.extend(next.iter().copied().map(Some));
                        given = if given + next.len() < matches.len() { given + next.len() } else { 0 };
                    }
                    (true, false) if self.is_first_part => right_rows.push(None),
                    _ => {}
                }
                left_rows.resize(right_rows.len(), row as u32);
                row += usize::from(given == 0);
            }
            (!left_rows.is_empty()).then(|| {
                let is_whole = left_rows.iter().copied().eq(0..left.rows as u32);
                let mut batch = if is_whole { left.clone() } else { left.take(&left_rows.into()) };
                batch.columns.extend(self.rows.take(&right_rows.into()).columns);
                Ok(batch)
            })
        }))
    }

    /// The rows that no row of a full join has matched, after `nulls` columns of nulls.
    pub fn unmatched(self: Rc<Self>, nulls: usize) -> Batches {
        let (mut rows, step) = (0..self.rows.rows as u32, self.rows.rows_per_batch(BATCH_BYTES));
        Box::new(std::iter::from_fn(move || {
            let is_matched = self.is_matched.borrow();
            let next: Vec<u32> = rows.by_ref().filter(|row| !is_matched[*row as usize]).take(step).collect();
            let mut batch = (!next.is_empty()).then(|| self.rows.take(&UInt32Array::from(next)))?;
            batch.columns.splice(0..0, vec![Column::Vector(Vector::Null(batch.rows)); nulls]);
            Some(Ok(batch))
        }))
    }
}
