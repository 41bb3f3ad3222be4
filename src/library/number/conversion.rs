//! Conversions to and from numbers.

use super::rounding::nearest;
use crate::library::conversion::{filled, unconvertible};
use crate::library::registry::{Call, Definition, define};
use crate::library::temporal::serial;
use crate::plan::{Lowering, ScalarOp};
use crate::syntax::ast::Primitive;
use crate::value::culture::Notation;
use crate::value::temporal::TICKS_PER_DAY;
use crate::value::types::Shape;
use crate::value::{Culture, Data, DataType, Decimal, Direction, Error, Number, Result, Text, Type, Value};

#[rustfmt::skip]
pub static FUNCTIONS: &[Definition] = &[
    define!("Number.From(value as any, optional culture as nullable text) as nullable number", number_from,
        "Converts a text, a logical value, a date, a time or a duration to a number.").op(ScalarOp::Convert(DataType::Double)),
    define!("Number.FromText(text as nullable text, optional culture as nullable text) as nullable number", number_from,
        "Reads a number, which may have groups, a currency symbol or a percent sign.").op(ScalarOp::FromText(DataType::Double)),
    define!("Number.ToText(number as nullable number, optional format as nullable text, optional culture as nullable text) as nullable text", to_text,
        "Writes a number in a standard or a custom format.").lowering(Lowering::OfNumber(ScalarOp::Convert(DataType::Text))),
    define!("Double.From(value as any, optional culture as nullable text) as nullable number", double_from,
        "Converts to the nearest number of double precision.").op(ScalarOp::ToDouble),
    define!("Percentage.From(value as any, optional culture as nullable text) as nullable number", number_from,
        "Converts to a number, in which 50% is 0.5.").op(ScalarOp::Convert(DataType::Double)),
    define!("Single.From(value as any, optional culture as nullable text) as nullable number", single_from,
        "Converts to a number of single precision."),
    define!("Decimal.From(value as any, optional culture as nullable text) as nullable number", decimal_from,
        "Converts to an exact decimal number.").op(ScalarOp::Convert(DataType::Decimal(None))),
    define!("Currency.From(value as any, optional culture as nullable text, optional roundingMode as nullable number) as nullable number", currency_from,
        "Converts to an exact number, rounded to four decimals.").op(ScalarOp::Convert(DataType::CURRENCY)),
    define!("Byte.From(value as any, optional culture as nullable text, optional roundingMode as nullable number) as nullable number", integer_from::<u8>,
        "Converts and rounds to a whole number from 0 to 255."),
    define!("Int8.From(value as any, optional culture as nullable text, optional roundingMode as nullable number) as nullable number", integer_from::<i8>,
        "Converts and rounds to a whole number from -128 to 127."),
    define!("Int16.From(value as any, optional culture as nullable text, optional roundingMode as nullable number) as nullable number", integer_from::<i16>,
        "Converts and rounds to a 16-bit integer.").op(ScalarOp::Convert(DataType::INT16)),
    define!("Int32.From(value as any, optional culture as nullable text, optional roundingMode as nullable number) as nullable number", integer_from::<i32>,
        "Converts and rounds to a 32-bit integer.").op(ScalarOp::Convert(DataType::INT32)),
    define!("Int64.From(value as any, optional culture as nullable text, optional roundingMode as nullable number) as nullable number", integer_from::<i64>,
        "Converts and rounds to a 64-bit integer.").op(ScalarOp::Convert(DataType::INT64)),
    define!("Text.InferNumberType(text as text, optional culture as nullable text) as type", infer_type,
        "Gives Int64.Type, Double.Type, Currency.Type or Percentage.Type, by how a number is written."),
];

const CURRENCY_DECIMALS: u32 = 4;

fn number_from(call: &Call, value: Value, culture: Option<Text>) -> Result<Option<Number>> {
    let days = |ticks: i64| Number::Double(ticks as f64 / TICKS_PER_DAY as f64);
    let culture = culture.map(|name| call.culture(Some(&name))).transpose()?;
    Ok(Some(match value.data() {
        Data::Null => return Ok(None),
        Data::Number(number) => *number,
        Data::Text(text) => return read(text, &culture.unwrap_or_else(|| call.host().culture())),
        Data::Logical(logical) => Number::Integer(i64::from(*logical)),
        Data::Date(date) => serial::of(date.midnight()),
        Data::DateTime(moment) => serial::of(*moment),
        Data::DateTimeZone(moment) => {
            serial::of(moment.to_zone(call.host().timezone()).ok_or_else(|| unconvertible(&value, "a number"))?.local())
        }
        Data::Time(time) => days(time.ticks()),
        Data::Duration(duration) => days(duration.0),
        _ => return Err(unconvertible(&value, "a number")),
    }))
}

fn read(text: &Text, culture: &Culture) -> Result<Option<Number>> {
    let number = |text: &str| culture.parse_number(text).ok_or_else(|| unreadable(text, culture));
    filled(text).map(number).transpose()
}

fn unreadable(text: &str, culture: &Culture) -> Error {
    let example = culture.format_number(Number::Double(1234.5), "N1").unwrap_or_default();
    unconvertible(&text.into(), "a number")
        .with_help(format!("The culture '{}' writes numbers like {example}.", culture.name()))
}

fn to_text(call: &Call, number: Number, format: Option<Text>, culture: Option<Text>) -> Result<String> {
    let culture = call.culture(culture.as_deref())?;
    match format {
        Some(format) => {
            culture.format_number(number, &format).map_err(|message| Error::expression(message).with_detail(number))
        }
        None => Ok(culture.number_text(number)),
    }
}

fn integer_from<T: TryFrom<i64>>(
    call: &Call,
    value: Value,
    culture: Option<Text>,
    tie: Option<Direction>,
) -> Result<Option<i64>> {
    let Some(number) = number_from(call, value, culture)? else { return Ok(None) };
    let integer = number.round(0, nearest(tie)).to_i64().filter(|integer| T::try_from(*integer).is_ok());
    integer.map(Some).ok_or_else(|| out_of_range(number, call.name().trim_end_matches(".From")))
}

fn double_from(call: &Call, value: Value, culture: Option<Text>) -> Result<Option<f64>> {
    Ok(number_from(call, value, culture)?.map(Number::to_f64))
}

fn single_from(call: &Call, value: Value, culture: Option<Text>) -> Result<Option<f64>> {
    let Some(number) = number_from(call, value, culture)? else { return Ok(None) };
    let single = number.to_f64() as f32;
    if single.is_finite() == number.is_finite() { Ok(Some(single.into())) } else { Err(out_of_range(number, "Single")) }
}

fn decimal_from(call: &Call, value: Value, culture: Option<Text>) -> Result<Option<Number>> {
    let is_text = value.kind() == Primitive::Text;
    let Some(number) = number_from(call, value, culture)? else { return Ok(None) };
    // Every digit of a text was meant.
    let written = if is_text { number.to_decimal() } else { None };
    Ok(Some(written.map_or_else(|| to_decimal(number), Ok)?.into()))
}

fn currency_from(call: &Call, value: Value, culture: Option<Text>, tie: Option<Direction>) -> Result<Option<Number>> {
    let Some(number) = number_from(call, value, culture)? else { return Ok(None) };
    let fits =
        |amount: &Decimal| amount.rescaled(CURRENCY_DECIMALS).is_some_and(|it| i64::try_from(it.mantissa()).is_ok());
    let amount = number.round(CURRENCY_DECIMALS as i32, nearest(tie)).to_decimal().filter(fits);
    amount.map(|amount| Some(amount.into())).ok_or_else(|| out_of_range(number, "Currency"))
}

/// A number in decimal precision, if it is in its range. As in .NET, only 15 digits of a double are believed.
pub fn in_decimal_precision(number: Number) -> Option<Decimal> {
    let Number::Double(double) = number else { return number.to_decimal() };
    let believed = format!("{double:.14e}").parse().map_or(number, Number::Double);
    believed.round(Decimal::DOT_NET_SCALE as i32, nearest(None)).to_decimal().filter(|decimal| decimal.fits_dot_net())
}

pub(super) fn to_decimal(number: Number) -> Result<Decimal> {
    in_decimal_precision(number).ok_or_else(|| out_of_range(number, "Decimal"))
}

fn out_of_range(number: Number, ty: &str) -> Error {
    Error::expected(&format!("a number in the range of {ty}.Type"), &number.into())
}

fn infer_type(call: &Call, text: Text, culture: Option<Text>) -> Result<Type> {
    let culture = call.culture(culture.as_deref())?;
    let name = match culture.parse_number_and_notation(&text).ok_or_else(|| unreadable(&text, &culture))?.1 {
        Notation::Whole => "Int64.Type",
        Notation::Fractional => "Double.Type",
        Notation::Currency => "Currency.Type",
        Notation::Percentage => "Percentage.Type",
    };
    Ok(Type::new(Shape::Named(name, Primitive::Number)))
}
