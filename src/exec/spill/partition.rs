//! Splits rows by their keys, so that all rows that may be equal land in one partition, in their order.

use std::hash::BuildHasher;
use std::rc::Rc;

use arrow::array::UInt32Array;
use foldhash::quality::FixedState;

use super::{Run, SpillFile};
use crate::exec::budget::Budget;
use crate::exec::interner::Buckets;
use crate::exec::pile::{Held, Pile};
use crate::value::{Batch, Column, Data, Key, Number, Result, Vector};

pub struct Partitions {
    keys: Vec<usize>,
    hasher: FixedState,
    block_bytes: usize,
    runs: Vec<Run>,
    /// Rows wait until there is a block of them for each partition.
    waiting: Held,
    partition_of: Vec<u32>,
}

impl Partitions {
    /// A partition is split again at the next `level`, which hashes in another way.
    pub fn new(keys: &[usize], level: u64, budget: &Rc<Budget>) -> Partitions {
        Partitions {
            keys: keys.to_vec(),
            hasher: FixedState::with_seed(level),
            block_bytes: budget.block_bytes(),
            runs: vec![SpillFile::new(budget).run(); budget.fan()],
            waiting: Held::default(),
            partition_of: Vec::new(),
        }
    }

    /// Takes all of the rows or, if a key is an error, none.
    pub fn push(&mut self, batch: Batch) -> Result<()> {
        let mut hashes = vec![0; batch.rows];
        self.keys.iter().try_for_each(|at| mix(&batch.columns[*at], &self.hasher, &mut hashes))?;
        let fan = self.runs.len();
        self.partition_of.extend(hashes.iter().map(|hash| (hash >> 32) as u32 % fan as u32));
        self.waiting.push(batch);
        if self.waiting.bytes >= fan * self.block_bytes { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        let width = self.waiting.batches.first().map_or(0, |batch| batch.columns.len());
        let pile = Pile::new(std::mem::take(&mut self.waiting), width);
        let buckets = Buckets::new(&std::mem::take(&mut self.partition_of));
        let most_rows = pile.rows_per_batch(2 * self.block_bytes);
        for (partition, run) in self.runs.iter_mut().enumerate() {
            for rows in buckets.rows[buckets.range(partition as u32)].chunks(most_rows) {
                run.push(&pile.take(&UInt32Array::from(rows.to_vec())))?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<Run>> {
        self.flush().map(|()| self.runs)
    }
}

/// A value's hash does not depend on how its batch stores it, and a number's is that of its double.
fn mix(column: &Column, hasher: &FixedState, hashes: &mut [u64]) -> Result<()> {
    let of_null = |hash: u64| hasher.hash_one((hash, Key::Null));
    let of_number = |hash: u64, number: Number| hasher.hash_one((hash, number));
    let of_text = |hash: u64, text: &str| hasher.hash_one((hash, text));
    match column.as_vector() {
        Some(Vector::Integer(array)) => hashes.iter_mut().zip(array).for_each(|(hash, integer)| {
            *hash = integer.map_or_else(|| of_null(*hash), |integer| of_number(*hash, integer.into()));
        }),
        Some(Vector::Text(array)) => hashes.iter_mut().zip(array).for_each(|(hash, text)| {
            *hash = text.map_or_else(|| of_null(*hash), |text| of_text(*hash, text));
        }),
        _ => {
            for (row, hash) in hashes.iter_mut().enumerate() {
                let value = column.value(row)?;
                *hash = match value.data() {
                    Data::Number(number) => of_number(*hash, *number),
                    Data::Text(text) => of_text(*hash, text),
                    _ => hasher.hash_one((*hash, Key::of(&value)?)),
                };
            }
        }
    }
    Ok(())
}
