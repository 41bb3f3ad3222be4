//! Which Arrow type stands for which [`DataType`].

use std::sync::Arc;

use arrow::datatypes::{DataType as ArrowType, Field, Schema, SchemaRef, TimeUnit};

use crate::value::number::MAX_EXACT_INTEGER;
use crate::value::temporal::TICKS_PER_MICROSECOND;
use crate::value::{DataType, Number, Scalar, Survey, Vector, VectorBatch};

const MOST_DIGITS: u8 = 38;
/// The decimals given to a decimal column that states none.
const USUAL_SCALE: u8 = 18;

/// The type of the values that [`import`](super::import) gives. `None` for lists, structs, maps,
/// unions and intervals, which no vector holds.
pub fn data_type(ty: &ArrowType) -> Option<DataType> {
    use ArrowType as A;
    Some(match ty {
        A::Null => DataType::Null,
        A::Boolean => DataType::Logical,
        A::Int8 | A::Int16 | A::UInt8 => DataType::INT16,
        A::Int32 | A::UInt16 => DataType::INT32,
        A::Int64 | A::UInt32 => DataType::INT64,
        A::UInt64 => DataType::Decimal(Some((20, 0))),
        A::Float16 | A::Float32 | A::Float64 => DataType::Double,
        A::Decimal256(precision, _) if *precision > MOST_DIGITS => DataType::Decimal(None),
        A::Decimal32(precision, scale)
        | A::Decimal64(precision, scale)
        | A::Decimal128(precision, scale)
        | A::Decimal256(precision, scale) => {
            let digits = precision.saturating_add(scale.min(&0).unsigned_abs());
            let scale = scale.max(&0).unsigned_abs().min(MOST_DIGITS);
            DataType::Decimal(Some((digits.max(scale).clamp(1, MOST_DIGITS), scale)))
        }
        A::Utf8 | A::LargeUtf8 | A::Utf8View => DataType::Text,
        A::Binary | A::LargeBinary | A::BinaryView | A::FixedSizeBinary(_) => DataType::Binary,
        A::Date32 | A::Date64 => DataType::Date,
        A::Time32(_) | A::Time64(_) => DataType::Time,
        A::Timestamp(_, None) => DataType::DateTime,
        A::Timestamp(_, Some(_)) => DataType::DateTimeZone,
        A::Duration(_) => DataType::Duration,
        A::Dictionary(_, values) => data_type(values)?,
        A::RunEndEncoded(_, values) => data_type(values.data_type())?,
        _ => return None,
    })
}

/// The Arrow type that other programs expect for `ty`. A datetimezone becomes its instant in UTC.
pub fn arrow_type(ty: DataType) -> ArrowType {
    match ty {
        DataType::Null => ArrowType::Null,
        DataType::Logical => ArrowType::Boolean,
        DataType::Integer { bits: ..=16 } => ArrowType::Int16,
        DataType::Integer { bits: ..=32 } => ArrowType::Int32,
        DataType::Integer { .. } => ArrowType::Int64,
        DataType::Decimal(digits) => {
            let (precision, scale) = digits.unwrap_or((MOST_DIGITS, USUAL_SCALE));
            ArrowType::Decimal128(precision, scale as i8)
        }
        DataType::Double => ArrowType::Float64,
        DataType::Text | DataType::Unknown => ArrowType::Utf8,
        DataType::Binary => ArrowType::Binary,
        DataType::Date => ArrowType::Date32,
        DataType::Time => ArrowType::Time64(TimeUnit::Microsecond),
        DataType::DateTime => ArrowType::Timestamp(TimeUnit::Microsecond, None),
        DataType::DateTimeZone => ArrowType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        DataType::Duration => ArrowType::Duration(TimeUnit::Microsecond),
    }
}

/// The schema for a table that starts with the rows of `sample`, or with `is_whole` has only those.
///
/// The sample settles what the types leave open: the kind of an `Unknown` column, the scale of a
/// decimal, and whether times need nanoseconds.
pub fn arrow_schema<'a>(
    columns: impl IntoIterator<Item = (&'a str, DataType)>,
    sample: &[VectorBatch],
    is_whole: bool,
) -> SchemaRef {
    let field = |(index, (name, ty)): (usize, (&str, DataType))| {
        let vectors: Vec<&Vector> = sample.iter().filter_map(|batch| batch.columns.get(index)).collect();
        Field::new(name, sampled_type(ty, &vectors, is_whole), true)
    };
    Arc::new(Schema::new(columns.into_iter().enumerate().map(field).collect::<Vec<_>>()))
}

fn sampled_type(ty: DataType, sample: &[&Vector], is_whole: bool) -> ArrowType {
    let values = || sample.iter().flat_map(|vector| vector.iter());
    let ty = if ty == DataType::Unknown { detect(sample, is_whole) } else { ty };
    match arrow_type(ty) {
        _ if ty == DataType::Decimal(None) => arrow_type(Survey::of(values()).decimal_type(USUAL_SCALE)),
        ArrowType::Time64(_) if values().any(is_finer) => ArrowType::Time64(TimeUnit::Nanosecond),
        ArrowType::Timestamp(_, zone) if values().any(is_finer) => ArrowType::Timestamp(TimeUnit::Nanosecond, zone),
        ArrowType::Duration(_) if values().any(is_finer) => ArrowType::Duration(TimeUnit::Nanosecond),
        usual => usual,
    }
}

fn detect(sample: &[&Vector], is_whole: bool) -> DataType {
    let values = || sample.iter().flat_map(|vector| vector.iter());
    let is_large = |value| matches!(value, Scalar::Number(Number::Integer(whole)) if whole.unsigned_abs() > MAX_EXACT_INTEGER as u64);
    match Survey::of(values()).data_type() {
        // A fraction may follow, but not among numbers that can only be keys.
        DataType::Integer { .. } if !is_whole && !values().any(is_large) => DataType::Double,
        DataType::Null if !is_whole => DataType::Text,
        // The first value of another kind is then the one that an error names.
        DataType::Unknown => match values().map(|value| value.data_type()).find(|ty| *ty != DataType::Null) {
            Some(first) if first.is_number() => DataType::Double,
            first => first.unwrap_or(DataType::Text),
        },
        found => found,
    }
}

/// Whether a value has a digit beyond microseconds.
fn is_finer(value: Scalar) -> bool {
    super::export::ticks(&value).is_some_and(|ticks| ticks % TICKS_PER_MICROSECOND != 0)
}

/// The size of the first batches, which wait in memory until [`arrow_schema`] has seen them.
#[derive(Default)]
pub struct SampleSize {
    rows: usize,
    bytes: usize,
}

impl SampleSize {
    pub fn add(&mut self, batch: &VectorBatch) {
        self.rows += batch.rows;
        self.bytes += batch.columns.iter().map(Vector::bytes).sum::<usize>();
    }

    pub fn is_full(&self) -> bool {
        self.rows >= 65_536 || self.bytes >= 32 << 20
    }
}
