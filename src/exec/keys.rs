//! Tells which rows have equal keys, within the budget.
//!
//! Once the keys fill their share, rows with those keys still pass, and all others go to partitions on disk. So every
//! row of one key is handled in one place and in its order, and the keys in memory come before all others.

use std::rc::Rc;

use arrow::array::UInt32Array;

use super::budget::{Budget, Share};
use super::interner::{ABSENT, Interner, Lookup};
use super::spill::{self, Partitions, Run};
use crate::value::{Batch, Batches, Result};

/// The position of the first row that goes to disk, which is above the number of any key.
const FIRST_POSITION: i64 = 1 << u32::BITS;

pub(super) struct Keys {
    columns: Vec<usize>,
    interner: Interner,
    count: u32,
    share: Share,
    /// How often the rows have been split. From the first time on, their last column is their position.
    level: u64,
    next_position: i64,
    overflow: Option<Partitions>,
}

/// Rows, and the number of each one's key.
pub(super) struct Numbered {
    pub batch: Batch,
    pub numbers: Vec<u32>,
    /// The rows whose key is seen for the first time.
    pub firsts: UInt32Array,
    /// The number of keys so far.
    pub count: usize,
}

impl Numbered {
    /// Keys are numbered in the order of their first rows, and `count` were seen before.
    pub fn new(batch: Batch, numbers: Vec<u32>, count: &mut u32) -> Numbered {
        let is_first = |(row, number): (usize, &u32)| {
            (*number == *count).then(|| {
                *count += 1;
                row as u32
            })
        };
        let firsts = numbers.iter().enumerate().filter_map(is_first).collect::<Vec<_>>().into();
        Numbered { batch, numbers, firsts, count: *count as usize }
    }

    pub fn first_rows(&self) -> Batch {
        if self.firsts.len() == self.batch.rows { self.batch.clone() } else { self.batch.take(&self.firsts) }
    }
}

impl Keys {
    pub fn new(columns: Vec<usize>, budget: &Rc<Budget>) -> Keys {
        let (interner, share) = (Interner::default(), budget.share());
        Keys { columns, interner, count: 0, share, level: 0, next_position: FIRST_POSITION, overflow: None }
    }

    /// Gives the rows whose keys are in memory. The caller holds `bytes` for the keys so far.
    pub fn admit(&mut self, batch: Batch, bytes: usize) -> Result<Numbered> {
        let fits = self.share.holds(self.count as usize, self.interner.bytes() + bytes);
        if !fits && self.count > 0 && self.overflow.is_none() {
            self.overflow = Some(Partitions::new(&self.columns, self.level, &self.share.budget));
        }
        let lookup = if self.overflow.is_some() { Lookup::Known } else { Lookup::Add };
        let mut numbers = self.interner.numbers(&batch.select(&self.columns), lookup)?;
        let Some(overflow) = self.overflow.as_mut().filter(|_| numbers.contains(&ABSENT)) else {
            return Ok(Numbered::new(batch, numbers, &mut self.count));
        };
        let (absent, known): (Vec<u32>, Vec<u32>) =
            (0..batch.rows as u32).partition(|row| numbers[*row as usize] == ABSENT);
        let absent = if known.is_empty() { batch.clone() } else { batch.take(&absent.into()) };
        overflow.push(if self.level == 0 { spill::add_positions(absent, &mut self.next_position) } else { absent })?;
        numbers.retain(|number| *number != ABSENT);
        Ok(Numbered::new(batch.take(&known.into()), numbers, &mut self.count))
    }

    /// Frees the keys in memory, and gives the rows that were not admitted.
    pub fn finish(self) -> Result<Overflow> {
        let runs = self.overflow.map_or(Ok(Vec::new()), Partitions::finish)?;
        let partitions = runs.into_iter().filter(|run| run.rows > 0).map(|run| (run, self.level + 1)).collect();
        Ok(Overflow { columns: self.columns, budget: self.share.budget.clone(), partitions })
    }
}

pub(super) struct Overflow {
    columns: Vec<usize>,
    pub budget: Rc<Budget>,
    /// Each with its level.
    partitions: Vec<(Run, u64)>,
}

impl Overflow {
    pub fn is_empty(&self) -> bool {
        self.partitions.is_empty()
    }

    /// Has `work` admit the rows of each partition to keys of their own, until no row is left.
    pub fn drain(mut self, mut work: impl FnMut(&mut Keys, Batches) -> Result<()>) -> Result<()> {
        while let Some((run, level)) = self.partitions.pop() {
            let mut keys = Keys { level, ..Keys::new(self.columns.clone(), &self.budget) };
            work(&mut keys, Box::new(run.read()))?;
            self.partitions.extend(keys.finish()?.partitions);
        }
        Ok(())
    }
}
