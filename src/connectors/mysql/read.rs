//! One statement's rows. It is prepared, since only the binary protocol sends every digit of a `float`.

use mysql_async::consts::{ColumnFlags, ColumnType};
use mysql_async::prelude::Queryable;
use mysql_async::{Column, Value};

use super::client::{Client, failure};
use super::types;
use crate::connect::{Field, Result, refused};
use crate::plan::catalog::ColumnSchema;
use crate::value::temporal::{TICKS_PER_MICROSECOND, TICKS_PER_SECOND};
use crate::value::{
    BATCH_BYTES, BATCH_ROWS, DataType, Date, Decimal, Duration, Failure, Number, Scalar, Time, Vector, VectorBatch,
};

const BINARY_CHARACTER_SET: u16 = 63;

/// Gives each batch to `take`. A value outside M's range, such as a zero date, is given as its text.
pub async fn read<F: Future<Output = ()>>(
    client: &mut Client,
    sql: &str,
    fields: &[Field],
    mut take: impl FnMut(VectorBatch) -> F,
) -> Result<()> {
    client.is_busy = true;
    let statement = client.inner.prep(sql).await.map_err(failure)?;
    let mut result = client.inner.exec_iter(&statement, ()).await.map_err(failure)?;
    let given = result.columns_ref().to_vec();
    if given.len() < fields.len() {
        return Err(refused(format!("a statement gave {} columns, and not {}", given.len(), fields.len())));
    }
    let type_of = |(field, column): (&Field, &Column)| match field.ty {
        DataType::Unknown => described(column, false).ty,
        ty => ty,
    };
    let types: Vec<DataType> = fields.iter().zip(&given).map(type_of).collect();
    let (mut rows_before, mut is_done) = (0, false);
    while !is_done {
        let (mut columns, mut rows, mut bytes) = (vec![Vec::new(); fields.len()], 0, 0);
        while rows < BATCH_ROWS && bytes < BATCH_BYTES {
            let Some(row) = result.next().await.map_err(failure)? else {
                is_done = true;
                break;
            };
            rows += 1;
            for (at, (value, cells)) in row.unwrap_raw().into_iter().flatten().zip(&mut columns).enumerate() {
                bytes += size_of::<Scalar>() + if let Value::Bytes(bytes) = &value { bytes.len() } else { 0 };
                let cell = decode(&value, &given[at], types[at]);
                cells.push(cell.ok_or_else(|| mismatch(rows_before + rows, &fields[at], &given[at]))?);
            }
        }
        rows_before += rows;
        if rows > 0 {
            let batch = VectorBatch { columns: columns.into_iter().map(Vector::from_scalars).collect(), rows };
            take(batch).await;
        }
    }
    // A procedure may fail after its first result.
    result.drop_result().await.map_err(failure)?;
    client.inner.close(statement).await.map_err(failure)?;
    client.is_busy = false;
    Ok(())
}

/// `None` for a value of another kind than `ty`.
fn decode(value: &Value, column: &Column, ty: DataType) -> Option<Scalar> {
    let is_decimal = matches!(column.column_type(), ColumnType::MYSQL_TYPE_NEWDECIMAL | ColumnType::MYSQL_TYPE_DECIMAL);
    match value {
        Value::NULL => Some(Scalar::Null),
        Value::Int(integer) => number(Number::Integer(*integer), ty),
        Value::UInt(integer) => unsigned(*integer, ty),
        Value::Float(single) => number(Number::Double((*single).into()), ty),
        Value::Double(double) => number(Number::Double(*double), ty),
        Value::Bytes(bits) if column.column_type() == ColumnType::MYSQL_TYPE_BIT => {
            unsigned(bits.iter().fold(0, |high, low| high << 8 | u64::from(*low)), ty)
        }
        Value::Bytes(digits) if is_decimal => {
            let digits = str::from_utf8(digits).ok()?;
            match Decimal::parse(digits) {
                _ if ty == DataType::Double => number(Number::Double(digits.parse().ok()?), ty),
                Some(decimal) => number(Number::Decimal(decimal), ty),
                None => matches!(ty, DataType::Decimal(_)).then(|| Scalar::Text(digits.into())),
            }
        }
        Value::Bytes(bytes) if ty == DataType::Binary => Some(Scalar::Binary(bytes.clone().into())),
        Value::Bytes(bytes) if ty == DataType::Text => Some(Scalar::Text(str::from_utf8(bytes).ok()?.into())),
        Value::Date(year, month, day, hour, minute, second, microsecond) if ty.has_date() => {
            let date = Date::new((*year).into(), (*month).into(), (*day).into());
            let time = Time::from_ticks(ticks((*hour).into(), *minute, *second, *microsecond));
            Some(match (date, time, ty) {
                (Some(date), Some(Time::MIDNIGHT), DataType::Date) => Scalar::Date(date),
                (Some(date), Some(time), DataType::DateTime) => Scalar::DateTime(date.at(time)),
                (Some(_), Some(_), _) => return None,
                _ => Scalar::Text(format!("{year:04}-{month:02}-{day:02}").into()),
            })
        }
        Value::Time(is_negative, days, hour, minute, second, microsecond) if ty == DataType::Time => {
            let hours = i64::from(*days) * 24 + i64::from(*hour);
            let time = Time::from_ticks(ticks(hours, *minute, *second, *microsecond)).filter(|_| !is_negative);
            let sign = if *is_negative { "-" } else { "" };
            Some(
                time.map_or_else(
                    || Scalar::Text(format!("{sign}{hours}:{minute:02}:{second:02}").into()),
                    Scalar::Time,
                ),
            )
        }
        Value::Bytes(_) | Value::Date(..) | Value::Time(..) => None,
    }
}

fn ticks(hours: i64, minute: u8, second: u8, microsecond: u32) -> i64 {
    let seconds = (hours * 60 + i64::from(minute)) * 60 + i64::from(second);
    seconds.saturating_mul(TICKS_PER_SECOND).saturating_add(i64::from(microsecond) * TICKS_PER_MICROSECOND)
}

fn unsigned(integer: u64, ty: DataType) -> Option<Scalar> {
    number(i64::try_from(integer).map_or_else(|_| Number::Decimal(integer.into()), Number::Integer), ty)
}

/// The server chooses the type of a computed number, such as a decimal for a sum of integers.
fn number(number: Number, ty: DataType) -> Option<Scalar> {
    Some(match ty {
        DataType::Logical => Scalar::Logical(number.to_i64().filter(|bit| matches!(bit, 0 | 1))? == 1),
        DataType::Duration => Scalar::Duration(Duration(number.to_i64()?)),
        DataType::Integer { .. } => Scalar::Number(number.to_i64().map_or(number, Number::Integer)),
        DataType::Decimal(_) if let Number::Integer(integer) = number => {
            Scalar::Number(Number::Decimal(integer.into()))
        }
        DataType::Double => Scalar::Number(Number::Double(number.to_f64())),
        _ if ty.is_number() => Scalar::Number(number),
        _ => return None,
    })
}

#[cold]
fn mismatch(row: usize, field: &Field, column: &Column) -> Failure {
    let place = format!("row {row}, column `{}`", field.name);
    let given = described(column, false);
    if field.ty == DataType::Logical && given.ty.is_number() {
        return refused(format!("{place}: a tinyint(1) holds a number other than 0 and 1"))
            .with_help("Add ?tinyint1=number to the connection's `url`, and such columns are read as numbers.");
    }
    refused(format!("{place}: MySQL gave a {}, which is no {}", given.native_name(), field.ty))
        .with_help("If the table has changed, run `pqfold lock`.")
}

/// A column of a result, as far as the protocol describes it.
pub fn described(column: &Column, has_logicals: bool) -> ColumnSchema {
    use ColumnType::*;
    let (length, decimals) = (column.column_length(), u32::from(column.decimals()));
    let is_unsigned = column.flags().contains(ColumnFlags::UNSIGNED_FLAG);
    let declared = match column.column_type() {
        MYSQL_TYPE_TINY => format!("tinyint({length})"),
        MYSQL_TYPE_SHORT => "smallint".to_owned(),
        MYSQL_TYPE_INT24 | MYSQL_TYPE_LONG => "int".to_owned(),
        MYSQL_TYPE_LONGLONG => "bigint".to_owned(),
        MYSQL_TYPE_YEAR => "year".to_owned(),
        MYSQL_TYPE_BIT => format!("bit({length})"),
        MYSQL_TYPE_FLOAT | MYSQL_TYPE_DOUBLE => "float".to_owned(),
        // The length counts a sign and a point.
        MYSQL_TYPE_DECIMAL | MYSQL_TYPE_NEWDECIMAL => {
            let digits = length.saturating_sub(u32::from(!is_unsigned) + u32::from(decimals > 0));
            format!("decimal({},{decimals})", digits.max(decimals).max(1))
        }
        MYSQL_TYPE_DATE | MYSQL_TYPE_NEWDATE => "date".to_owned(),
        MYSQL_TYPE_TIME | MYSQL_TYPE_TIME2 => "time(6)".to_owned(),
        MYSQL_TYPE_DATETIME | MYSQL_TYPE_DATETIME2 => "datetime(6)".to_owned(),
        MYSQL_TYPE_TIMESTAMP | MYSQL_TYPE_TIMESTAMP2 => "timestamp(6)".to_owned(),
        MYSQL_TYPE_GEOMETRY => "geometry".to_owned(),
        kind if column.character_set() == BINARY_CHARACTER_SET
            && !matches!(kind, MYSQL_TYPE_JSON | MYSQL_TYPE_NULL) =>
        {
            "longblob".to_owned()
        }
        // Its collation is not told, and it may be an `enum`. As with JSON, only its converted text compares.
        _ => "json".to_owned(),
    };
    let sign = if is_unsigned && declared.contains("int") { " unsigned" } else { "" };
    types::column(column.name_str().into_owned(), &format!("{declared}{sign}"), None, has_logicals)
}
