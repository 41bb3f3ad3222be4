//! Rows on disk, for the steps whose input passes the memory budget.
//!
//! A sort writes sorted runs and merges them. A step that hashes gives each row its position, and splits the rows by
//! their keys into partitions that fit. Each partition's result is a run in the order of those positions, so the same
//! merge gives the rows in the order that they would have had in memory.

mod cells;
mod file;
mod partition;
mod runs;

pub(super) use file::{Run, SpillFile};
pub(super) use partition::Partitions;
pub(super) use runs::Runs;

use arrow::array::Int64Array;

use crate::value::{Batch, Column, Vector};

/// Adds a last column that counts the rows on from `next`.
pub(super) fn add_positions(mut batch: Batch, next: &mut i64) -> Batch {
    let first = std::mem::replace(next, *next + batch.rows as i64);
    batch.columns.push(Column::Vector(Vector::Integer(Int64Array::from_iter_values(first..*next))));
    batch
}

/// The values of a column that the engine has made of integers.
pub(super) fn integers(column: &Column) -> &[i64] {
    match column {
        Column::Vector(Vector::Integer(array)) => array.values(),
        _ => &[],
    }
}
