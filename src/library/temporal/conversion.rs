//! Conversions to and from dates and times.

use chrono_tz::Tz;

use super::moment::{Moment, in_zone, outside_calendar};
use super::serial;
use crate::library::conversion::{filled, unconvertible};
use crate::library::registry::{Call, Definition, define};
use crate::plan::ScalarOp;
use crate::syntax::ast::Primitive;
use crate::value::culture::Reading;
use crate::value::temporal::TICKS_PER_DAY;
use crate::value::{Culture, Data, DataType, DateTime, DateTimeZone, Error, Result, Text, Time, Value, print};

#[rustfmt::skip]
pub static FUNCTIONS: &[Definition] = &[
    define!("Date.From(value as any, optional culture as nullable text) as nullable date",
        |call: &Call, value: Value, culture: Option<Text>| from(call, &value, culture, Primitive::Date),
        "Converts a text, a serial number or a moment to a date.").op(ScalarOp::Convert(DataType::Date)),
    define!("Date.FromText(text as nullable text, optional options as any) as nullable date",
        |call: &Call, text: Text, options: Value| from_text(call, &text, &options, Primitive::Date),
        "Reads a date, by the options Format and Culture.").op(ScalarOp::FromText(DataType::Date)),
    define!("Date.ToText(date as nullable date, optional options as any, optional culture as nullable text) as nullable text", to_text,
        "Writes a date, by the options Format and Culture."),
    define!("Time.From(value as any, optional culture as nullable text) as nullable time",
        |call: &Call, value: Value, culture: Option<Text>| from(call, &value, culture, Primitive::Time),
        "Converts a text, a fraction of a day or a moment to a time.").op(ScalarOp::Convert(DataType::Time)),
    define!("Time.FromText(text as nullable text, optional options as any) as nullable time",
        |call: &Call, text: Text, options: Value| from_text(call, &text, &options, Primitive::Time),
        "Reads a time, by the options Format and Culture."),
    define!("Time.ToText(time as nullable time, optional options as any, optional culture as nullable text) as nullable text", to_text,
        "Writes a time, by the options Format and Culture."),
    define!("DateTime.From(value as any, optional culture as nullable text) as nullable datetime",
        |call: &Call, value: Value, culture: Option<Text>| from(call, &value, culture, Primitive::DateTime),
        "Converts a text, a serial number, a date or a time to a date and time.").op(ScalarOp::Convert(DataType::DateTime)),
    define!("DateTime.FromText(text as nullable text, optional options as any) as nullable datetime",
        |call: &Call, text: Text, options: Value| from_text(call, &text, &options, Primitive::DateTime),
        "Reads a date and time, by the options Format and Culture.").op(ScalarOp::FromText(DataType::DateTime)),
    define!("DateTime.ToText(dateTime as nullable datetime, optional options as any, optional culture as nullable text) as nullable text", to_text,
        "Writes a date and time, by the options Format and Culture."),
    define!("DateTimeZone.From(value as any, optional culture as nullable text) as nullable datetimezone",
        |call: &Call, value: Value, culture: Option<Text>| from(call, &value, culture, Primitive::DateTimeZone),
        "Converts a text, a serial number or a local moment to an instant with its offset.").op(ScalarOp::Convert(DataType::DateTimeZone)),
    define!("DateTimeZone.FromText(text as nullable text, optional options as any) as nullable datetimezone",
        |call: &Call, text: Text, options: Value| from_text(call, &text, &options, Primitive::DateTimeZone),
        "Reads an instant with its offset, by the options Format and Culture."),
    define!("DateTimeZone.ToText(dateTimeZone as nullable datetimezone, optional options as any, optional culture as nullable text) as nullable text", to_text,
        "Writes an instant with its offset, by the options Format and Culture."),
    define!("DateTime.FromFileTime(fileTime as nullable number) as nullable datetime", |call: &Call, ticks: i64| from_file_time(call, ticks).map(DateTimeZone::local),
        "Converts the ticks since 1601 in UTC to a local date and time."),
    define!("DateTimeZone.FromFileTime(fileTime as nullable number) as nullable datetimezone", from_file_time,
        "Converts the ticks since 1601 in UTC to an instant in the local time zone."),
];

struct Options {
    format: Option<Text>,
    culture: Culture,
}

impl Options {
    fn named(call: &Call, format: Option<Text>, culture: Option<Text>) -> Result<Options> {
        Ok(Options { format: format.filter(|format| !format.is_empty()), culture: call.culture(culture.as_deref())? })
    }

    fn from_record(call: &Call, options: &Value, culture: Option<Text>) -> Result<Options> {
        let record = options.as_record().map_err(|_| Error::expected("a record of options, or a text", options))?;
        if let Some((unknown, _)) = record.iter().find(|(name, _)| !["Format", "Culture"].contains(&name.as_str())) {
            return Err(Error::expression(format!(
                "{} has no option '{unknown}'. It takes Format and Culture.",
                call.name()
            )));
        }
        let text = |name: &str| record.option(name)?.map(|value| value.as_text().cloned()).transpose();
        Options::named(call, text("Format")?, text("Culture")?.or(culture))
    }
}

fn to_text(call: &Call, value: Value, options: Value, culture: Option<Text>) -> Result<Option<String>> {
    let Some(moment) = Moment::of(&value) else { return Ok(None) };
    let options = match options.data() {
        Data::Null => Options::named(call, None, culture),
        Data::Text(format) => Options::named(call, Some(format.clone()), culture),
        _ => Options::from_record(call, &options, culture),
    }?;
    let format = options.format.map(|format| if value.as_date().is_ok() { in_either_case(&format) } else { format });
    moment.to_text(format.as_deref(), &options.culture, call.host().timezone()).map(Some)
}

/// A custom format for a date alone may write its years and days in capitals, as in `YYYY-MM-DD`.
fn in_either_case(format: &Text) -> Text {
    if format.len() == 1 || !format.contains(['Y', 'D']) {
        return format.clone();
    }
    let (mut quote, mut is_escaped) = (None, false);
    let lower = |character: char| {
        match character {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' => is_escaped = true,
            _ if quote == Some(character) => quote = None,
            '\'' | '"' if quote.is_none() => quote = Some(character),
            'Y' | 'D' if quote.is_none() => return character.to_ascii_lowercase(),
            _ => {}
        }
        character
    };
    format.chars().map(lower).collect::<String>().into()
}

pub(super) fn from(call: &Call, value: &Value, culture: Option<Text>, target: Primitive) -> Result<Value> {
    let options = Options::named(call, None, culture)?;
    let moment = match (value.data(), target) {
        (Data::Null, _) => return Ok(Value::NULL),
        (Data::Text(text), _) => return read(call, text, &options, target),
        (Data::Number(days), Primitive::Time) => fraction_of_day(days.to_f64()).map(Moment::from),
        (Data::Number(days), _) => serial::to_moment(days.to_f64()).map(Moment::from),
        (Data::Date(_), Primitive::Time) | (Data::Time(_), Primitive::Date) => None,
        _ => Moment::of(value),
    };
    convert(moment.ok_or_else(|| unconvertible(value, print::article(target)))?, target, call.host().timezone())
}

fn fraction_of_day(fraction: f64) -> Option<Time> {
    (0.0..1.0)
        .contains(&fraction)
        .then(|| Time::from_ticks((fraction * TICKS_PER_DAY as f64).round() as i64).unwrap_or(Time::MAX))
}

/// A zone is added or dropped by way of the local one.
fn convert(moment: Moment, target: Primitive, zone: Tz) -> Result<Value> {
    Ok(match target {
        Primitive::Date => moment.on_clocks_of(zone)?.date().into(),
        Primitive::Time => moment.on_clocks_of(zone)?.time().into(),
        Primitive::DateTime => moment.on_clocks_of(zone)?.into(),
        _ => moment.instant().or_else(|| moment.local.in_zone(zone)).ok_or_else(|| outside_calendar(moment))?.into(),
    })
}

fn from_text(call: &Call, text: &str, options: &Value, target: Primitive) -> Result<Value> {
    let options = match options.data() {
        Data::Null => Options::named(call, None, None),
        Data::Text(culture) => Options::named(call, None, Some(culture.clone())),
        _ => Options::from_record(call, options, None),
    }?;
    read(call, text, &options, target)
}

fn read(call: &Call, text: &str, Options { format, culture }: &Options, target: Primitive) -> Result<Value> {
    let Some(trimmed) = filled(text) else { return Ok(Value::NULL) };
    let today = || call.host().now().local().date();
    let reading = match format {
        Some(format) => culture.parse_moment_exactly(text, format, &today).map_err(Error::expression)?,
        None if target == Primitive::Time => culture.parse_time(trimmed, &today),
        None => culture.parse_moment(trimmed, &today),
    };
    let refuse = |help: String| unconvertible(&text.into(), print::article(target)).with_help(help);
    let moment = match (reading, target, format) {
        (Some(Reading { date: Some(_), time: Some(_), .. }), Primitive::Date | Primitive::Time, None) => {
            return Err(refuse("It has both a date and a time. Convert it with DateTime.From first.".to_owned()));
        }
        (Some(Reading { date: None, .. }), Primitive::Date, _)
        | (Some(Reading { time: None, .. }), Primitive::Time, _) => None,
        _ => reading.and_then(Moment::of_reading),
    };
    let moment = moment.ok_or_else(|| {
        refuse(match format {
            Some(format) => format!("It must match the format '{format}' in the culture '{}'.", culture.name()),
            None => format!("It was read in the culture '{}'. Name another, or give a Format.", culture.name()),
        })
    })?;
    convert(moment, target, call.host().timezone())
}

fn from_file_time(call: &Call, ticks: i64) -> Result<DateTimeZone> {
    const TICKS_FROM_1601_TO_1970: i64 = 134_774 * TICKS_PER_DAY;
    let utc = (ticks >= 0).then(|| DateTime::from_ticks(ticks - TICKS_FROM_1601_TO_1970)).flatten();
    let utc = utc.ok_or_else(|| Error::expected("a file time from the years 1601 to 9999", &ticks.into()))?;
    in_zone(DateTimeZone::utc(utc), call.host().timezone())
}
