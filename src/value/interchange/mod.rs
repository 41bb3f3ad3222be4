//! Between standard Arrow arrays and [`Vector`](super::Vector)s. Buffers are shared where the layouts
//! agree, and a value that would not arrive whole is an error.

mod export;
mod footer;
mod import;
mod schema;

use arrow::datatypes::TimeUnit;

pub use export::export_batch;
pub use footer::{corrected_footer, rows_in_a_batch};
pub use import::{import_leniently, in_zone};
pub use schema::{SampleSize, arrow_schema, arrow_type, data_type};
#[cfg(feature = "delta")]
pub use {export::export, import::import};

use super::{Failure, FailureKind};

/// A value that the other side cannot hold.
#[derive(Debug)]
pub struct Unfit {
    /// Counted from 0 in its array.
    pub row: usize,
    pub reason: String,
}

impl Unfit {
    /// `rows_before` is the number of rows in earlier batches.
    pub fn failure(&self, column: &str, rows_before: u64) -> Failure {
        let row = rows_before + self.row as u64 + 1;
        Failure::new(FailureKind::Store, format!("row {row}, column `{column}`: {}", self.reason))
    }
}

const NANOSECONDS_PER_TICK: i64 = 100;

fn nanoseconds(unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1_000,
        TimeUnit::Nanosecond => 1,
    }
}

/// Counts steps of `from` nanoseconds in steps of `to`, if that is exact. One divides the other.
#[inline]
fn rescale(count: i64, from: i64, to: i64) -> Option<i64> {
    if from >= to { count.checked_mul(from / to) } else { (count % (to / from) == 0).then(|| count / (to / from)) }
}

/// Converts each value, or gives the first row at which `convert` refuses.
fn try_map<A, B>(
    array: &arrow::array::PrimitiveArray<A>,
    convert: impl Fn(A::Native) -> Option<B::Native>,
) -> Result<arrow::array::PrimitiveArray<B>, usize>
where
    A: arrow::datatypes::ArrowPrimitiveType,
    B: arrow::datatypes::ArrowPrimitiveType,
{
    array.try_unary(|value| convert(value).ok_or(())).map_err(|()| {
        array.iter().position(|value| value.is_some_and(|value| convert(value).is_none())).unwrap_or_default()
    })
}
