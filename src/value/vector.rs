//! A column of scalars in Arrow's layout. Vectors cross threads.
//!
//! The variant says how one batch is stored, not what type its column has: a column of numbers
//! may be `Integer` in one batch and `Double`, `Mixed` or `Null` in the next.

use std::sync::Arc;

use arrow::array::{
    Array, AsArray, BinaryArray, BooleanArray, Date32Array, Decimal128Array, Float64Array, Int64Array, StringArray,
    UInt32Array,
};
use arrow::compute;
use bytes::Bytes;

use super::number::{MAX_EXACT_INTEGER, scaled_to_f64};
use super::{DataType, Date, DateTime, Decimal, Duration, Number, Scalar, Survey, Time};

/// The rows in a batch, where the producer can choose.
pub const BATCH_ROWS: usize = 8192;
/// Wide rows end a batch early, which bounds memory and keeps Arrow's offsets in range.
pub const BATCH_BYTES: usize = 4 << 20;

/// Whoever builds one keeps its dates and times within M's range.
#[derive(Clone, Debug)]
pub enum Vector {
    Null(usize),
    Logical(BooleanArray),
    Integer(Int64Array),
    Double(Float64Array),
    /// Of a scale from 0 to 38.
    Decimal(Decimal128Array),
    Text(StringArray),
    Binary(BinaryArray),
    Date(Date32Array),
    /// [`Time::ticks`].
    Time(Int64Array),
    /// [`DateTime::ticks`], which no Arrow timestamp can hold over M's range.
    DateTime(Int64Array),
    Duration(Int64Array),
    /// What has no array of its own: datetimezones, decimals of several scales, mixed kinds.
    Mixed(Arc<[Scalar]>),
}

/// Rows as a source gives them and a destination takes them.
#[derive(Clone, Debug)]
pub struct VectorBatch {
    pub columns: Vec<Vector>,
    pub rows: usize,
}

impl Vector {
    /// Stores the scalars in an array, if one holds all of them as they are.
    pub fn from_scalars(scalars: Vec<Scalar>) -> Vector {
        Vector::pack(&scalars).unwrap_or_else(|| Vector::Mixed(scalars.into()))
    }

    fn pack(scalars: &[Scalar]) -> Option<Vector> {
        macro_rules! pack {
            ($($pattern:pat $(if $guard:expr)? => $item:expr),+) => {
                scalars.iter().map(|scalar| match scalar {
                    Scalar::Null => Some(None),
                    $($pattern $(if $guard)? => Some(Some($item)),)+
                    _ => None,
                }).collect::<Option<Vec<_>>>()?.into()
            };
        }
        let is_double = |scalar: &Scalar| matches!(scalar, Scalar::Number(Number::Double(_)));
        let Some(first) = scalars.iter().find(|scalar| !matches!(scalar, Scalar::Null)) else {
            return Some(Vector::Null(scalars.len()));
        };
        Some(match first {
            Scalar::Logical(_) => Vector::Logical(pack!(Scalar::Logical(logical) => *logical)),
            Scalar::Number(_) if scalars.iter().any(is_double) => Vector::Double(pack!(
                Scalar::Number(Number::Double(double)) => *double,
                Scalar::Number(Number::Integer(integer)) if (-MAX_EXACT_INTEGER..=MAX_EXACT_INTEGER).contains(integer) => *integer as f64
            )),
            Scalar::Number(Number::Decimal(first)) => {
                let array: Decimal128Array = pack!(Scalar::Number(Number::Decimal(decimal)) if decimal.scale() == first.scale() => decimal.mantissa());
                Vector::Decimal(array.with_precision_and_scale(38, first.scale() as i8).ok()?)
            }
            Scalar::Number(_) => Vector::Integer(pack!(Scalar::Number(Number::Integer(integer)) => *integer)),
            Scalar::Text(_) | Scalar::Binary(_) if !fits_offsets(scalars) => return None,
            Scalar::Text(_) => Vector::Text(pack!(Scalar::Text(text) => text.as_str())),
            Scalar::Binary(_) => Vector::Binary(pack!(Scalar::Binary(bytes) => &bytes[..])),
            Scalar::Date(_) => Vector::Date(pack!(Scalar::Date(date) => date.days())),
            Scalar::Time(_) => Vector::Time(pack!(Scalar::Time(time) => time.ticks())),
            Scalar::DateTime(_) => Vector::DateTime(pack!(Scalar::DateTime(moment) => moment.ticks())),
            Scalar::Duration(_) => Vector::Duration(pack!(Scalar::Duration(duration) => duration.0)),
            Scalar::Null | Scalar::DateTimeZone(_) => return None,
        })
    }

    pub fn len(&self) -> usize {
        match self {
            Vector::Null(rows) => *rows,
            Vector::Mixed(scalars) => scalars.len(),
            _ => self.array().map_or(0, Array::len),
        }
    }

    /// About how much memory its rows take. Of a slice, only its own count.
    pub fn bytes(&self) -> usize {
        let variable = |offsets: &[i32]| (offsets[offsets.len() - 1] - offsets[0]) as usize + size_of_val(offsets);
        match self {
            // It takes the width of its neighbors when batches are joined.
            Vector::Null(rows) => rows * size_of::<i64>(),
            Vector::Text(array) => variable(array.value_offsets()),
            Vector::Binary(array) => variable(array.value_offsets()),
            Vector::Mixed(scalars) => scalars.iter().map(Scalar::bytes).sum(),
            _ => self.len() * self.array().and_then(|array| array.data_type().primitive_width()).unwrap_or(1),
        }
    }

    /// The Arrow array, unless the vector is `Null` or `Mixed`.
    pub fn array(&self) -> Option<&dyn Array> {
        Some(match self {
            Vector::Null(_) | Vector::Mixed(_) => return None,
            Vector::Logical(array) => array,
            Vector::Integer(array) | Vector::Time(array) | Vector::DateTime(array) | Vector::Duration(array) => array,
            Vector::Double(array) => array,
            Vector::Decimal(array) => array,
            Vector::Text(array) => array,
            Vector::Binary(array) => array,
            Vector::Date(array) => array,
        })
    }

    /// Wraps what an Arrow kernel made from [`Vector::array`] in this vector's variant.
    pub fn with_array(&self, array: &dyn Array) -> Option<Vector> {
        Some(match self {
            Vector::Null(_) | Vector::Mixed(_) => return None,
            Vector::Logical(_) => Vector::Logical(array.as_boolean_opt()?.clone()),
            Vector::Integer(_) => Vector::Integer(array.as_primitive_opt()?.clone()),
            Vector::Double(_) => Vector::Double(array.as_primitive_opt()?.clone()),
            Vector::Decimal(_) => Vector::Decimal(array.as_primitive_opt()?.clone()),
            Vector::Text(_) => Vector::Text(array.as_string_opt()?.clone()),
            Vector::Binary(_) => Vector::Binary(array.as_binary_opt()?.clone()),
            Vector::Date(_) => Vector::Date(array.as_primitive_opt()?.clone()),
            Vector::Time(_) => Vector::Time(array.as_primitive_opt()?.clone()),
            Vector::DateTime(_) => Vector::DateTime(array.as_primitive_opt()?.clone()),
            Vector::Duration(_) => Vector::Duration(array.as_primitive_opt()?.clone()),
        })
    }

    /// Whether both are arrays of one variant and one scale.
    pub fn is_stored_like(&self, other: &Vector) -> bool {
        let arrays = self.array().zip(other.array());
        std::mem::discriminant(self) == std::mem::discriminant(other)
            && arrays.is_some_and(|(left, right)| left.data_type() == right.data_type())
    }

    pub fn is_null(&self, row: usize) -> bool {
        match self {
            Vector::Mixed(scalars) => matches!(scalars[row], Scalar::Null),
            _ => self.array().is_none_or(|array| array.is_null(row)),
        }
    }

    pub fn get(&self, row: usize) -> Scalar {
        match self {
            Vector::Mixed(scalars) => scalars[row].clone(),
            Vector::Null(_) => Scalar::Null,
            _ if self.is_null(row) => Scalar::Null,
            Vector::Logical(array) => Scalar::Logical(array.value(row)),
            Vector::Integer(array) => Scalar::Number(Number::Integer(array.value(row))),
            Vector::Double(array) => Scalar::Number(Number::Double(array.value(row))),
            Vector::Decimal(array) => {
                Scalar::Number(scaled_number(array.value(row), array.scale().unsigned_abs().into()))
            }
            Vector::Text(array) => Scalar::Text(array.value(row).into()),
            Vector::Binary(array) => Scalar::Binary(Bytes::copy_from_slice(array.value(row))),
            Vector::Date(array) => Date::from_days(array.value(row).into()).map_or(Scalar::Null, Scalar::Date),
            Vector::Time(array) => Scalar::Time(Time::wrapping(array.value(row))),
            Vector::DateTime(array) => DateTime::from_ticks(array.value(row)).map_or(Scalar::Null, Scalar::DateTime),
            Vector::Duration(array) => Scalar::Duration(Duration(array.value(row))),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Scalar> + '_ {
        (0..self.len()).map(|row| self.get(row))
    }

    /// The narrowest type that holds the values.
    pub fn data_type(&self) -> DataType {
        match self {
            Vector::Mixed(scalars) => scalars.iter().fold(Survey::EMPTY, Survey::with).data_type(),
            _ => {
                self.iter().map(|scalar| scalar.data_type()).find(|ty| *ty != DataType::Null).unwrap_or(DataType::Null)
            }
        }
    }

    pub fn slice(&self, start: usize, count: usize) -> Vector {
        let sliced = self.array().and_then(|array| self.with_array(&array.slice(start, count)));
        sliced.unwrap_or_else(|| Vector::from_scalars((start..start + count).map(|row| self.get(row)).collect()))
    }

    /// The values at `rows`. A null index gives a null.
    pub fn take(&self, rows: &UInt32Array) -> Vector {
        let taken = self.array().and_then(|array| self.with_array(&compute::take(array, rows, None).ok()?));
        let get = |row: Option<u32>| row.map_or(Scalar::Null, |row| self.get(row as usize));
        taken.unwrap_or_else(|| Vector::from_scalars(rows.iter().map(get).collect()))
    }

    pub fn concat(parts: &[Vector]) -> Vector {
        let arrays = || {
            let first = parts.first()?;
            let same = parts.iter().map(|part| part.array().filter(|_| part.is_stored_like(first)));
            first.with_array(&compute::concat(&same.collect::<Option<Vec<_>>>()?).ok()?)
        };
        arrays().unwrap_or_else(|| Vector::from_scalars(parts.iter().flat_map(Vector::iter).collect()))
    }
}

/// `mantissa / 10^scale`, which is a double only if it has more digits than its column's type allows.
#[inline]
pub fn scaled_number(mantissa: i128, scale: u32) -> Number {
    Decimal::new(mantissa, scale).map_or_else(|| Number::Double(scaled_to_f64(mantissa, scale)), Number::Decimal)
}

/// Arrow counts the bytes of an array in 31 bits.
fn fits_offsets(scalars: &[Scalar]) -> bool {
    i32::try_from(scalars.iter().map(Scalar::bytes).sum::<usize>()).is_ok()
}
