//! Estimates the memory that rows take.

use crate::value::{Batch, Column, Data, Key, Lazy, Record, Scalar, Vector};

/// A value of more parts is probably one that many rows share, or one that contains itself.
pub(super) const MOST_PARTS: usize = 4096;
/// Nested values are weighed and written by plain recursion.
pub(super) const MOST_NESTING: usize = 32;

/// What an allocation takes beside its content.
const ALLOCATION: usize = 32;
/// An error, or a value that cannot be looked into.
const UNKNOWN: usize = 256;

pub(super) fn of_batch(batch: &Batch) -> usize {
    batch.columns.iter().map(|column| size_of::<Column>() + of_column(column)).sum()
}

pub(super) fn of_column(column: &Column) -> usize {
    let variable = |offsets: &[i32]| (offsets[offsets.len() - 1] - offsets[0]) as usize + size_of_val(offsets);
    match column.as_vector() {
        // It takes the width of its neighbors when batches are joined.
        Some(Vector::Null(rows)) => rows * size_of::<i64>(),
        Some(Vector::Text(array)) => variable(array.value_offsets()),
        Some(Vector::Binary(array)) => variable(array.value_offsets()),
        Some(Vector::Mixed(scalars)) => scalars.iter().map(of_scalar).sum(),
        Some(vector) => {
            vector.len() * vector.array().and_then(|array| array.data_type().primitive_width()).unwrap_or(1)
        }
        None => column.cells().map(|cell| of_cell(&cell, 0, &mut { MOST_PARTS })).sum(),
    }
}

fn of_scalar(scalar: &Scalar) -> usize {
    size_of::<Scalar>()
        + match scalar {
            Scalar::Text(text) => ALLOCATION + text.size(),
            Scalar::Binary(bytes) => ALLOCATION + bytes.len(),
            _ => 0,
        }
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
            _ => value.to_scalar().as_ref().map_or(UNKNOWN, of_scalar),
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
