//! From the Arrow batches of a result to vectors.

use arrow::array::{Array, ArrayRef, RecordBatch};
use arrow::compute::cast;
use arrow::datatypes::DataType as ArrowType;

use super::nested;
use super::run::Run;
use crate::connect::{Batches, Field, Result, refused};
use crate::value::interchange::{Unfit, data_type, import_leniently};
use crate::value::{BATCH_ROWS, DataType, Vector, VectorBatch};

pub fn batches(run: Run, fields: Vec<Field>) -> Batches {
    let pieces = run.flat_map(|batch| match batch {
        Ok(batch) => {
            let piece = |start: usize| Ok(batch.slice(start, BATCH_ROWS.min(batch.num_rows() - start)));
            (0..batch.num_rows()).step_by(BATCH_ROWS).map(piece).collect()
        }
        Err(failure) => vec![Err(failure)],
    });
    let (mut pieces, mut rows_before) = (Some(pieces), 0);
    Box::new(std::iter::from_fn(move || {
        let batch = pieces.as_mut()?.next()?.and_then(|batch| converted(&batch, &fields, rows_before));
        match &batch {
            Ok(batch) => rows_before += batch.rows as u64,
            Err(_) => pieces = None,
        }
        Some(batch)
    }))
}

fn converted(batch: &RecordBatch, fields: &[Field], rows_before: u64) -> Result<VectorBatch> {
    if fields.len() > batch.num_columns() {
        return Err(refused(format!("a statement gave {} columns, and not {}", batch.num_columns(), fields.len())));
    }
    let column = |(field, array): (&Field, &ArrayRef)| {
        vector(array, field.ty).map_err(|unfit| unfit.failure(&field.name, rows_before))
    };
    let columns = fields.iter().zip(batch.columns()).map(column).collect::<Result<_>>()?;
    Ok(VectorBatch { columns, rows: batch.num_rows() })
}

/// A nested value is given as JSON.
pub fn vector(array: &dyn Array, ty: DataType) -> Result<Vector, Unfit> {
    let mismatch = || Unfit { row: 0, reason: format!("Spark gave {}, which is no {ty}", array.data_type()) };
    let Some(given) = data_type(array.data_type()) else {
        return if ty == DataType::Unknown { nested::to_json(array) } else { Err(mismatch()) };
    };
    if let ArrowType::Timestamp(unit, _) = array.data_type() {
        // Through the counts, since a cast would move the clock.
        let stamped = ArrowType::Timestamp(*unit, (ty == DataType::DateTimeZone).then(|| "UTC".into()));
        let moments = cast(array, &ArrowType::Int64).and_then(|counts| cast(&counts, &stamped)).ok();
        let is_expected = matches!(ty, DataType::DateTime | DataType::DateTimeZone | DataType::Unknown);
        return import_leniently(&moments.filter(|_| is_expected).ok_or_else(mismatch)?);
    }
    match (import_leniently(array)?, ty) {
        // The dialect computes with these as their ticks.
        (Vector::Integer(ticks), DataType::Time) => Ok(Vector::Time(ticks)),
        (Vector::Integer(ticks), DataType::Duration) => Ok(Vector::Duration(ticks)),
        (vector, DataType::Unknown) => Ok(vector),
        (vector, _) if given.primitive() == ty.primitive() => Ok(vector),
        _ if array.logical_null_count() == array.len() => Ok(Vector::Null(array.len())),
        _ => Err(mismatch()),
    }
}
