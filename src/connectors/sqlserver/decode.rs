//! Rows off the wire, as vectors.

use arrow::array::Decimal128Array;
use bytes::Bytes;
use tiberius::{Column, ColumnData, ColumnType, QueryIdx, Row, time as wire};

use crate::connect::{Field, Result, fit, refused};
use crate::value::temporal::{TICKS_PER_DAY, TICKS_PER_MINUTE, TICKS_PER_SECOND};
use crate::value::vector::scaled_number;
use crate::value::{
    BATCH_BYTES, BATCH_ROWS, DataType, Date, DateTime, DateTimeZone, Number, Scalar, Time, Vector, VectorBatch,
};

/// From 1970-01-01 to 1900-01-01, where `datetime` starts counting.
pub const DATETIME_EPOCH_DAYS: i64 = -25_567;
/// The driver turns `money` into a double, which tells ten-thousandths apart up to here.
const LARGEST_EXACT_MONEY: f64 = 2e11;

/// The cells of a catalog query. A null, or a cell of another kind, is `None`.
pub trait Cells {
    fn scalar(&self, index: impl QueryIdx) -> Option<Scalar>;

    fn text(&self, index: impl QueryIdx) -> Option<String> {
        match self.scalar(index)? {
            Scalar::Text(text) => Some(text.to_string()),
            _ => None,
        }
    }

    fn integer(&self, index: impl QueryIdx) -> Option<i64> {
        match self.scalar(index)? {
            Scalar::Number(number) => number.to_i64(),
            Scalar::Logical(logical) => Some(logical.into()),
            _ => None,
        }
    }

    fn is_set(&self, index: impl QueryIdx) -> bool {
        self.integer(index).is_some_and(|integer| integer != 0)
    }
}

impl Cells for Row {
    fn scalar(&self, index: impl QueryIdx) -> Option<Scalar> {
        scalar(self.get_column_data(index).ok()?)
    }
}

enum Builder {
    /// Kept apart because a scalar holds only 28 of a decimal's 38 digits.
    Decimals {
        mantissas: Vec<Option<i128>>,
        scale: u8,
    },
    Scalars(Vec<Scalar>),
}

/// Gathers the rows of one result into batches.
pub struct Decoder<'a> {
    fields: &'a [Field],
    may_be_utf8: bool,
    builders: Vec<Builder>,
    rows_before: u64,
    rows: usize,
    bytes: usize,
}

impl<'a> Decoder<'a> {
    pub fn new(fields: &'a [Field], columns: &[Column], may_be_utf8: bool) -> Result<Decoder<'a>> {
        if !fields.is_empty() && columns.len() < fields.len() {
            return Err(refused(format!("a query gave {} columns instead of {}", columns.len(), fields.len())));
        }
        let builder = |(field, column): (&Field, &Column)| match (field.ty, column.column_type()) {
            (DataType::Decimal(_), ColumnType::Decimaln | ColumnType::Numericn) => {
                Builder::Decimals { mantissas: Vec::new(), scale: 0 }
            }
            _ => Builder::Scalars(Vec::new()),
        };
        let builders = fields.iter().zip(columns).map(builder).collect();
        Ok(Decoder { fields, may_be_utf8, builders, rows_before: 0, rows: 0, bytes: 0 })
    }

    pub fn push(&mut self, row: &Row) -> Result<()> {
        self.rows += 1;
        for ((builder, field), (column, data)) in self.builders.iter_mut().zip(self.fields).zip(row.cells()) {
            match (builder, data) {
                (Builder::Decimals { mantissas, scale }, ColumnData::Numeric(Some(number))) => {
                    *scale = number.scale();
                    mantissas.push(Some(number.value()));
                }
                (Builder::Decimals { mantissas, .. }, _) => mantissas.push(None),
                (Builder::Scalars(scalars), _) => {
                    let value = cell(column.column_type(), data, field.ty, self.may_be_utf8).map_err(|problem| {
                        let row = self.rows_before + self.rows as u64;
                        refused(format!("row {row}, column `{}`: {problem}", field.name))
                    })?;
                    self.bytes += match &value {
                        Scalar::Text(text) => text.len(),
                        Scalar::Binary(bytes) => bytes.len(),
                        _ => 0,
                    };
                    scalars.push(value);
                }
            }
        }
        Ok(())
    }

    /// Counted from 1.
    pub fn next_row(&self) -> u64 {
        self.rows_before + self.rows as u64 + 1
    }

    pub fn is_full(&self) -> bool {
        self.rows >= BATCH_ROWS || self.bytes >= BATCH_BYTES
    }

    /// The rows since the last batch, if there are any.
    pub fn take(&mut self) -> Option<VectorBatch> {
        let vector = |builder: &mut Builder| match builder {
            Builder::Decimals { mantissas, scale } => Vector::Decimal(
                Decimal128Array::from(std::mem::take(mantissas))
                    .with_data_type(arrow::datatypes::DataType::Decimal128(38, *scale as i8)),
            ),
            Builder::Scalars(scalars) => Vector::from_scalars(std::mem::take(scalars)),
        };
        let rows = std::mem::take(&mut self.rows);
        (self.rows_before, self.bytes) = (self.rows_before + rows as u64, 0);
        (rows > 0).then(|| VectorBatch { columns: self.builders.iter_mut().map(vector).collect(), rows })
    }
}

/// A cell as a value of `ty`, or why it is none.
pub fn cell(wire: ColumnType, data: &ColumnData<'_>, ty: DataType, may_be_utf8: bool) -> Result<Scalar, String> {
    let value = match (wire, data) {
        (ColumnType::Money | ColumnType::Money4, ColumnData::F64(Some(amount))) => {
            if amount.abs() > LARGEST_EXACT_MONEY {
                return Err("so much money cannot be read exactly; cast it to decimal(19,4)".to_owned());
            }
            Scalar::Number(scaled_number((amount * 1e4).round() as i128, 4))
        }
        (ColumnType::BigChar | ColumnType::BigVarChar | ColumnType::Text, ColumnData::String(Some(text)))
            if may_be_utf8 && !text.is_ascii() =>
        {
            return Err("text in a UTF-8 collation cannot be read as varchar; cast it to nvarchar".to_owned());
        }
        _ => scalar(data).ok_or("the server sent a date or time outside M's range")?,
    };
    Ok(match (value, ty) {
        (value @ Scalar::Null, _) | (value, DataType::Unknown) => value,
        (Scalar::Number(Number::Integer(bit @ (0 | 1))), DataType::Logical) => Scalar::Logical(bit == 1),
        (Scalar::Number(number), DataType::Integer { .. }) => {
            Scalar::Number(number.to_i64().map_or(number, Number::from))
        }
        // T-SQL has no durations, so a folded one comes as its ticks.
        (Scalar::Number(Number::Integer(ticks)), DataType::Duration) => Scalar::Duration(crate::value::Duration(ticks)),
        (Scalar::Date(date), DataType::DateTime) => Scalar::DateTime(date.midnight()),
        (Scalar::DateTime(moment), DataType::Date) if moment.time() == Time::MIDNIGHT => Scalar::Date(moment.date()),
        (value, _) if value.data_type().primitive() == ty.primitive() => value,
        (value, _) => return Err(format!("{} is not of the type {ty}", fit::show(&value))),
    })
}

/// `None` for a date or time out of range. The driver's own conversions would panic on one.
fn scalar(data: &ColumnData<'_>) -> Option<Scalar> {
    use ColumnData as Data;
    let integer = |integer: i64| Scalar::Number(Number::Integer(integer));
    Some(match data {
        Data::Bit(Some(bit)) => Scalar::Logical(*bit),
        Data::U8(Some(number)) => integer((*number).into()),
        Data::I16(Some(number)) => integer((*number).into()),
        Data::I32(Some(number)) => integer((*number).into()),
        Data::I64(Some(number)) => integer(*number),
        Data::F32(Some(number)) => Scalar::Number(Number::Double((*number).into())),
        Data::F64(Some(number)) => Scalar::Number(Number::Double(*number)),
        Data::Numeric(Some(number)) => Scalar::Number(scaled_number(number.value(), number.scale().into())),
        Data::String(Some(text)) => Scalar::Text((**text).into()),
        Data::Xml(Some(xml)) => Scalar::Text(xml.to_string().as_str().into()),
        // In upper case, as a cast to text gives it.
        Data::Guid(Some(guid)) => Scalar::Text(format!("{guid:X}").as_str().into()),
        Data::Binary(Some(bytes)) => Scalar::Binary(Bytes::copy_from_slice(bytes)),
        Data::Date(Some(day)) => Scalar::Date(date(*day)?),
        Data::Time(Some(clock)) => Scalar::Time(time(*clock)?),
        Data::DateTime2(Some(moment)) => Scalar::DateTime(datetime(*moment)?),
        Data::DateTimeOffset(Some(moment)) => {
            Scalar::DateTimeZone(DateTimeZone::utc(datetime(moment.datetime2())?).to_offset(moment.offset().into())?)
        }
        Data::DateTime(Some(moment)) => {
            // It counts in 1/300 s, which every client shows to the nearest millisecond.
            let milliseconds = (i64::from(moment.seconds_fragments()) * 10 + 1) / 3;
            since_1900(moment.days().into(), milliseconds * (TICKS_PER_SECOND / 1000))?
        }
        Data::SmallDateTime(Some(moment)) => {
            since_1900(moment.days().into(), i64::from(moment.seconds_fragments()) * TICKS_PER_MINUTE)?
        }
        _ => Scalar::Null,
    })
}

fn date(date: wire::Date) -> Option<Date> {
    Date::from_days(i64::from(date.days()) + i64::from(Date::MIN.days()))
}

fn time(time: wire::Time) -> Option<Time> {
    let step = 10_i64.pow(7_u32.checked_sub(time.scale().into())?);
    Time::from_ticks(i64::try_from(time.increments()).ok()?.checked_mul(step)?)
}

fn datetime(moment: wire::DateTime2) -> Option<DateTime> {
    Some(date(moment.date())?.at(time(moment.time())?))
}

fn since_1900(days: i64, ticks: i64) -> Option<Scalar> {
    let midnight = (days + DATETIME_EPOCH_DAYS).checked_mul(TICKS_PER_DAY)?;
    DateTime::from_ticks(midnight.checked_add(ticks)?).map(Scalar::DateTime)
}
