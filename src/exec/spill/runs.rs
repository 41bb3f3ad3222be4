//! Sorted runs, and their merge. Of two equal rows, that of the earlier run comes first.
//!
//! The merge goes in rounds. It holds two blocks of each run, takes the rows that no unread row can come before, and
//! sorts those in memory. So there is one sort, and no comparison for each row.

use std::cmp::Ordering;
use std::collections::VecDeque;
use std::rc::Rc;

use super::{Run, SpillFile};
use crate::exec::budget::Budget;
use crate::exec::order::{self, By};
use crate::exec::pile::{Held, Pile};
use crate::exec::{BATCH_BYTES, stream};
use crate::value::{Batch, Batches, Result, Value};

pub struct Runs {
    keys: Vec<By>,
    budget: Rc<Budget>,
    file: Rc<SpillFile>,
    runs: Vec<Run>,
}

impl Runs {
    pub fn new(keys: Vec<By>, budget: &Rc<Budget>) -> Runs {
        Runs { keys, budget: budget.clone(), file: SpillFile::new(budget), runs: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// Adds a run, whose rows are in order.
    pub fn write(&mut self, mut batches: impl Iterator<Item = Result<Batch>>) -> Result<()> {
        let mut run = self.file.run();
        batches.try_for_each(|batch| run.push_in_blocks(&batch?))?;
        self.runs.extend((run.rows > 0).then_some(run));
        Ok(())
    }

    /// The first `width` columns of all rows, in order.
    pub fn merge(mut self, width: usize) -> Result<Batches> {
        let fan = self.budget.fan();
        while self.runs.len() > fan {
            let mut rest = std::mem::take(&mut self.runs).into_iter();
            self.file = SpillFile::new(&self.budget);
            // No more runs are written again than must be.
            while rest.len() > 1 && self.runs.len() + rest.len() > fan {
                let count = fan.min(self.runs.len() + rest.len() - fan + 1);
                self.write(merged(rest.by_ref().take(count), self.keys.clone(), usize::MAX))?;
            }
            self.runs.extend(rest);
        }
        Ok(merged(self.runs.into_iter(), self.keys, width))
    }
}

struct Cursor<I> {
    unread: I,
    held: VecDeque<Batch>,
}

fn merged(runs: impl Iterator<Item = Run>, keys: Vec<By>, width: usize) -> Batches {
    let mut cursors: Vec<_> = runs.map(|run| Cursor { unread: run.read(), held: VecDeque::new() }).collect();
    stream::flatten(move || {
        let rows = round(&mut cursors, &keys)?;
        let Some(whole_width) = rows.batches.first().map(|batch| batch.columns.len()) else { return Ok(None) };
        let mut pile = Pile::new(rows, whole_width);
        let order = order::order(&pile, &keys, usize::MAX)?;
        pile.truncate(width);
        Ok(Some(pile.stream(order, BATCH_BYTES)))
    })
}

/// The rows that can go next, run by run.
fn round(cursors: &mut [Cursor<impl ExactSizeIterator<Item = Result<Batch>>>], keys: &[By]) -> Result<Held> {
    // The lowest of the last keys that are held of runs that go on, and its run.
    let mut bound: Option<(Vec<Value>, usize)> = None;
    for (run, cursor) in cursors.iter_mut().enumerate() {
        for block in cursor.unread.by_ref().take(2 - cursor.held.len()) {
            cursor.held.push_back(block?);
        }
        if let Some(last) = cursor.held.back().filter(|_| cursor.unread.len() > 0) {
            let key = key_at(last, last.rows - 1, keys)?;
            if bound.as_ref().is_none_or(|(lowest, _)| compare(&key, lowest, keys).is_lt()) {
                bound = Some((key, run));
            }
        }
    }
    let mut rows = Held::default();
    for (run, cursor) in cursors.iter_mut().enumerate() {
        while let Some(block) = cursor.held.pop_front() {
            let (mut low, mut high) = (if bound.is_some() { 0 } else { block.rows }, block.rows);
            while let Some((lowest, its_run)) = bound.as_ref().filter(|_| low < high) {
                let middle = low.midpoint(high);
                match compare(&key_at(&block, middle, keys)?, lowest, keys).then(run.cmp(its_run)) {
                    Ordering::Greater => high = middle,
                    _ => low = middle + 1,
                }
            }
            rows.push(block.slice(0, low));
            if low < block.rows {
                cursor.held.push_front(block.slice(low, usize::MAX));
                break;
            }
        }
    }
    Ok(rows)
}

fn key_at(batch: &Batch, row: usize, keys: &[By]) -> Result<Vec<Value>> {
    keys.iter().map(|by| batch.columns[by.column].value(row)).collect()
}

fn compare(left: &[Value], right: &[Value], keys: &[By]) -> Ordering {
    let mut orders = keys.iter().enumerate().map(|(at, by)| by.directed(order::total_order(&left[at], &right[at])));
    orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}
