//! Writes the cells that no Arrow array holds, and reads them back as they were.
//!
//! It evaluates nothing. What only memory can hold, such as a function, a table or a value that is yet to be computed,
//! is set aside there.

use std::sync::Arc;

use bytes::{Buf, BufMut, Bytes};

use crate::exec::size::{MOST_NESTING, MOST_PARTS};
use crate::value::{
    Data, Date, DateTime, DateTimeZone, Decimal, Duration, Error, Lazy, List, Names, Number, Record, Scalar, Text,
    Time, Value,
};

/// What the cells of one block refer to.
#[derive(Default)]
pub struct Aside {
    cells: Vec<Lazy>,
    names: Vec<Names>,
    /// Each stands for those that differ from it only in their message and detail.
    errors: Vec<Error>,
}

const ASIDE: u8 = 0;
const NULL: u8 = 1;
const LOGICAL: u8 = 2;
const INTEGER: u8 = 3;
const DECIMAL: u8 = 4;
const DOUBLE: u8 = 5;
const TEXT: u8 = 6;
const DATE: u8 = 7;
const TIME: u8 = 8;
const DATETIME: u8 = 9;
const DATETIMEZONE: u8 = 10;
const DURATION: u8 = 11;
const BINARY: u8 = 12;
const LIST: u8 = 13;
const RECORD: u8 = 14;
const METADATA: u8 = 15;
const ERROR: u8 = 16;

pub fn write(cell: Lazy, bytes: &mut Vec<u8>, aside: &mut Aside) {
    let start = bytes.len();
    let mut writer = Writer { bytes, aside, parts: MOST_PARTS };
    if writer.cell(&cell, 0).is_none() {
        writer.bytes.truncate(start);
        writer.count(ASIDE, writer.aside.cells.len());
        aside.cells.push(cell);
    }
}

/// Its methods give `None` for what it cannot write.
struct Writer<'a> {
    bytes: &'a mut Vec<u8>,
    aside: &'a mut Aside,
    parts: usize,
}

/// The position of a like item among the last few, or else of the item itself.
fn listed<T: Clone>(items: &mut Vec<T>, item: &T, is_like: impl Fn(&T) -> bool) -> usize {
    const MOST_COMPARED: usize = 16;
    (0..items.len()).rev().take(MOST_COMPARED).find(|at| is_like(&items[*at])).unwrap_or_else(|| {
        items.push(item.clone());
        items.len() - 1
    })
}

impl Writer<'_> {
    fn word(&mut self, tag: u8, word: i64) {
        self.bytes.put_u8(tag);
        self.bytes.put_i64_le(word);
    }

    fn count(&mut self, tag: u8, count: usize) {
        self.word(tag, count as i64);
    }

    fn slice(&mut self, tag: u8, bytes: &[u8]) {
        self.count(tag, bytes.len());
        self.bytes.put_slice(bytes);
    }

    fn cell(&mut self, cell: &Lazy, depth: usize) -> Option<()> {
        self.parts = self.parts.checked_sub(1).filter(|_| depth < MOST_NESTING)?;
        let Some(value) = cell.peek() else { return self.error(&cell.peek_error()?, depth) };
        if value.is_annotated() {
            (!value.is_ascribed()).then(|| self.count(METADATA, 0))?;
            self.record(&value.metadata(), depth)?;
        }
        match value.data() {
            Data::Record(record) => self.record(record, depth),
            Data::List(list) => {
                let count = list.known_count().filter(|count| *count <= self.parts)?;
                self.count(LIST, count);
                (0..count).try_for_each(|at| self.cell(&list.get(at).ok()??, depth + 1))
            }
            _ => value.to_scalar().map(|scalar| self.scalar(scalar)),
        }
    }

    fn record(&mut self, record: &Record, depth: usize) -> Option<()> {
        let names = listed(&mut self.aside.names, record.names(), |names| names.is_like(record.names()));
        self.count(RECORD, names);
        record.values().iter().try_for_each(|field| self.cell(field, depth + 1))
    }

    fn error(&mut self, error: &Error, depth: usize) -> Option<()> {
        let fields = error.catch().ok()?;
        let is_null = |name: &str| fields.get(name).and_then(Lazy::peek).is_some_and(|value| value.is_null());
        if is_null("Message") || !["Message.Format", "Message.Parameters", "ErrorCode"].into_iter().all(is_null) {
            return None;
        }
        let detail = fields.get("Detail").filter(|detail| detail.peek().is_some())?;
        let like = listed(&mut self.aside.errors, error, |known| {
            (known.reason(), known.span(), known.callers(), known.help(), known.is_missing_name())
                == (error.reason(), error.span(), error.callers(), error.help(), error.is_missing_name())
        });
        self.count(ERROR, like);
        self.slice(TEXT, error.message().as_bytes());
        self.cell(detail, depth + 1)
    }

    fn scalar(&mut self, scalar: Scalar) {
        match scalar {
            Scalar::Null => self.word(NULL, 0),
            Scalar::Logical(logical) => self.word(LOGICAL, logical.into()),
            Scalar::Number(Number::Integer(integer)) => self.word(INTEGER, integer),
            Scalar::Number(Number::Double(double)) => self.word(DOUBLE, double.to_bits() as i64),
            Scalar::Number(Number::Decimal(decimal)) => {
                self.word(DECIMAL, decimal.scale().into());
                self.bytes.put_i128_le(decimal.mantissa());
            }
            Scalar::Text(text) => self.slice(TEXT, text.as_bytes()),
            Scalar::Binary(bytes) => self.slice(BINARY, &bytes),
            Scalar::Date(date) => self.word(DATE, date.days().into()),
            Scalar::Time(time) => self.word(TIME, time.ticks()),
            Scalar::DateTime(moment) => self.word(DATETIME, moment.ticks()),
            Scalar::DateTimeZone(moment) => {
                self.word(DATETIMEZONE, moment.local().ticks());
                self.bytes.put_i64_le(moment.offset_minutes());
            }
            Scalar::Duration(duration) => self.word(DURATION, duration.0),
        }
    }
}

/// `None` if the bytes are not what [`write`] wrote.
pub fn read(bytes: &mut &[u8], aside: &Aside) -> Option<Lazy> {
    let (tag, word) = (bytes.try_get_u8().ok()?, bytes.try_get_i64_le().ok()?);
    let count = word as usize;
    let mut value = || read(bytes, aside)?.peek();
    let value: Value = match tag {
        ASIDE => return aside.cells.get(count).cloned(),
        ERROR => {
            let error = aside.errors.get(count)?.clone().with_message(value()?.as_text().ok()?.clone());
            return Lazy::from_result(Err(error.with_detail(value()?))).ok();
        }
        METADATA => {
            let metadata = value()?.as_record().ok()?.clone();
            value()?.with_metadata(metadata)
        }
        LIST => List::from((0..count).map(|_| read(bytes, aside)).collect::<Option<Vec<_>>>()?).into(),
        RECORD => {
            let names = aside.names.get(count)?;
            Record::new(names.clone(), names.iter().map(|_| read(bytes, aside)).collect::<Option<_>>()?).into()
        }
        NULL => Value::NULL,
        LOGICAL => (word != 0).into(),
        INTEGER => word.into(),
        DOUBLE => f64::from_bits(word as u64).into(),
        DECIMAL => Number::from(Decimal::new(bytes.try_get_i128_le().ok()?, word as u32)?).into(),
        TEXT => Text::from(Arc::<str>::from(str::from_utf8(bytes.split_off(..count)?).ok()?)).into(),
        BINARY => Scalar::Binary(Bytes::copy_from_slice(bytes.split_off(..count)?)).into(),
        DATE => Date::from_days(word)?.into(),
        TIME => Time::from_ticks(word)?.into(),
        DATETIME => DateTime::from_ticks(word)?.into(),
        DATETIMEZONE => DateTimeZone::new(DateTime::from_ticks(word)?, bytes.try_get_i64_le().ok()?)?.into(),
        DURATION => Duration(word).into(),
        _ => return None,
    };
    Some(value.into())
}
