//! The values that a database cell can hold. Unlike a `Value`, they cross threads.

use bytes::Bytes;

use super::{DataType, Date, DateTime, DateTimeZone, Duration, Number, Text, Time};

#[derive(Clone, Debug, PartialEq)]
pub enum Scalar {
    Null,
    Logical(bool),
    Number(Number),
    Text(Text),
    Date(Date),
    Time(Time),
    DateTime(DateTime),
    DateTimeZone(DateTimeZone),
    Duration(Duration),
    Binary(Bytes),
}

/// What an allocation takes beside its content.
pub const ALLOCATION: usize = 32;

impl Scalar {
    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        size_of::<Scalar>()
            + match self {
                Scalar::Text(text) => ALLOCATION + text.size(),
                Scalar::Binary(bytes) => ALLOCATION + bytes.len(),
                _ => 0,
            }
    }

    pub fn data_type(&self) -> DataType {
        match self {
            Scalar::Null => DataType::Null,
            Scalar::Logical(_) => DataType::Logical,
            Scalar::Number(Number::Integer(_)) => DataType::INT64,
            Scalar::Number(Number::Decimal(_)) => DataType::Decimal(None),
            Scalar::Number(Number::Double(_)) => DataType::Double,
            Scalar::Text(_) => DataType::Text,
            Scalar::Date(_) => DataType::Date,
            Scalar::Time(_) => DataType::Time,
            Scalar::DateTime(_) => DataType::DateTime,
            Scalar::DateTimeZone(_) => DataType::DateTimeZone,
            Scalar::Duration(_) => DataType::Duration,
            Scalar::Binary(_) => DataType::Binary,
        }
    }
}
