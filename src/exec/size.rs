//! Estimates the memory that rows take.

use crate::value::{ALLOCATION, Batch, Column, Data, Key, Lazy, Record, Scalar, Vector};

/// A value of more parts is probably one that many rows share, or one that contains itself.
pub(super) const MOST_PARTS: usize = 4096;
/// Nested values are weighed and written by plain recursion.
pub(super) const MOST_NESTING: usize = 32;

/// An error, or a value that cannot be looked into.
const UNKNOWN: usize = 256;

pub(super) fn of_batch(batch: &Batch) -> usize {
    batch.columns.iter().map(|column| size_of::<Column>() + of_column(column)).sum()
}

pub(super) fn of_column(column: &Column) -> usize {
    let of_cells = || column.cells().map(|cell| of_cell(&cell, 0, &mut { MOST_PARTS })).sum();
    column.as_vector().map_or_else(of_cells, Vector::bytes)
}

/// Without what lies inside nested values, which rows often share.
pub(super) fn of_scalars(column: &Column) -> usize {
    let of_cells = || column.cells().filter_map(|cell| Some(cell.peek()?.to_scalar()?.bytes())).sum();
    column.as_vector().map_or_else(of_cells, Vector::bytes)
}

fn of_cell(cell: &Lazy, depth: usize, parts: &mut usize) -> usize {
    let Some(value) = cell.peek().filter(|_| depth < MOST_NESTING && *parts > 0) else { return UNKNOWN };
    *parts -= 1;
    let of_record = |record: &Record, parts: &mut usize| {
        let fields = record.values().iter().take(*parts);
        UNKNOWN + fields.map(|field| of_cell(field, depth + 1, parts)).sum::<usize>()
    };
    let metadata = if value.is_annotated() { of_record(&value.metadata(), parts) } else { 0 };
    metadata
        + match value.data() {
            Data::Record(record) => of_record(record, parts),
            Data::List(list) if list.known_count().is_some_and(|count| count <= *parts) => {
                UNKNOWN + list.iter().flatten().map(|item| of_cell(&item, depth + 1, parts)).sum::<usize>()
            }
            _ => value.to_scalar().as_ref().map_or(UNKNOWN, Scalar::bytes),
        }
}

/// What a key holds beyond its own size.
pub(super) fn behind_key(key: &Key) -> usize {
    let whole = |key: &Key| size_of::<Key>() + behind_key(key);
    match key {
        Key::Text(text) => ALLOCATION + text.size(),
        Key::Binary(bytes) => ALLOCATION + bytes.len(),
        Key::List(items) | Key::Table(_, items) => ALLOCATION + items.iter().map(whole).sum::<usize>(),
        Key::Record(fields) => ALLOCATION + fields.iter().map(|(_, field)| ALLOCATION + whole(field)).sum::<usize>(),
        _ => 0,
    }
}
