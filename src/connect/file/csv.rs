//! Rows as CSV. Null is an empty field and the empty text is `""`; dates and times are ISO 8601,
//! and binaries Base64.

use arrow::array::Array;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chrono::Datelike;
use rayon::prelude::*;

use crate::connect::Field;
use crate::connect::fit::plain_text;
use crate::value::{Date, Decimal, Number, Scalar, Time, Vector, VectorBatch};

/// The rows of a batch that one thread writes.
const ROWS_AT_ONCE: usize = 1024;

/// What becomes of a text that a spreadsheet would run as a formula.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Formulas {
    /// An apostrophe goes before it.
    #[default]
    Guard,
    Keep,
}

/// The full-width signs count in East Asian spreadsheets, and some drop spaces before they look.
fn is_formula(text: &str) -> bool {
    if text.as_bytes().first().is_some_and(u8::is_ascii_alphanumeric) {
        return false;
    }
    let is_numeric = |character| matches!(character, '0'..='9' | '.' | ',' | '%');
    let is_number = |unsigned: &str| unsigned.chars().all(is_numeric) || unsigned.parse::<f64>().is_ok();
    let mut rest = text.trim_start().chars();
    match rest.next() {
        _ if text.starts_with(['\t', '\r']) => true,
        Some('+' | '-') => !is_number(rest.as_str().trim_end()),
        first => matches!(first, Some('=' | '@' | '＝' | '＋' | '－' | '＠')),
    }
}

pub struct CsvEncoder {
    pending: Vec<u8>,
    formulas: Formulas,
}

impl CsvEncoder {
    pub fn new(fields: &[Field], formulas: Formulas) -> CsvEncoder {
        let mut encoder = CsvEncoder { pending: Vec::new(), formulas };
        encoder.line(fields, |encoder, field| encoder.text(&field.name));
        encoder
    }

    /// The next bytes of the file.
    pub fn encode(&mut self, batch: &VectorBatch) -> Vec<u8> {
        let lines = |start: usize| {
            let rows = start..batch.rows.min(start + ROWS_AT_ONCE);
            let pending = Vec::with_capacity(rows.len() * batch.columns.len() * 16);
            let mut encoder = CsvEncoder { pending, formulas: self.formulas };
            rows.for_each(|row| encoder.line(&batch.columns, |encoder, column| encoder.cell(column, row)));
            encoder.pending
        };
        let mut parts = match batch.rows {
            ..=ROWS_AT_ONCE => vec![lines(0)],
            rows => (0..rows).into_par_iter().step_by(ROWS_AT_ONCE).map(lines).collect(),
        };
        parts.insert(0, std::mem::take(&mut self.pending));
        parts.concat()
    }

    pub fn finish(self) -> Vec<u8> {
        self.pending
    }

    fn line<T>(&mut self, items: &[T], write: impl Fn(&mut CsvEncoder, &T)) {
        let start = self.pending.len();
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.pending.push(b',');
            }
            write(self, item);
        }
        // Most readers skip a blank line, and would lose the row of a lone null.
        if self.pending.len() == start && !items.is_empty() {
            self.push("\"\"");
        }
        self.pending.push(b'\n');
    }

    fn push(&mut self, text: &str) {
        self.pending.extend_from_slice(text.as_bytes());
    }

    /// The common kinds are written as [`plain_text`] writes them, but with no allocation.
    fn cell(&mut self, column: &Vector, row: usize) {
        let scalar = match column {
            Vector::Text(texts) if texts.is_valid(row) => return self.text(texts.value(row)),
            Vector::Integer(integers) if integers.is_valid(row) => {
                return self.push(itoa::Buffer::new().format(integers.value(row)));
            }
            _ => column.get(row),
        };
        match scalar {
            Scalar::Null => {}
            Scalar::Text(text) => self.text(&text),
            Scalar::Binary(bytes) if bytes.is_empty() => self.text(""),
            // Base64 can name no function, and an apostrophe would spoil it.
            Scalar::Binary(bytes) => self.push(&STANDARD.encode(bytes)),
            Scalar::Number(Number::Double(f64::INFINITY)) => self.push("Infinity"),
            Scalar::Number(Number::Double(f64::NEG_INFINITY)) => self.push("-Infinity"),
            Scalar::Number(Number::Double(double)) => {
                let mut buffer = ryu::Buffer::new();
                let text = buffer.format(double);
                self.push(text.strip_suffix(".0").unwrap_or(text));
            }
            Scalar::Number(Number::Decimal(decimal)) => self.decimal(decimal),
            Scalar::Date(date) => self.date(date),
            Scalar::DateTime(moment) => {
                self.date(moment.date());
                self.pending.push(b'T');
                self.time(moment.time());
            }
            other => self.push(&plain_text(&other)),
        }
    }

    fn decimal(&mut self, decimal: Decimal) {
        let (mut buffer, scale) = (itoa::Buffer::new(), decimal.scale() as usize);
        let digits = buffer.format(decimal.mantissa().unsigned_abs());
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
        self.pending.extend((decimal.mantissa() < 0).then_some(b'-'));
        self.push(if whole.is_empty() { "0" } else { whole });
        self.pending.extend((scale > 0).then_some(b'.'));
        self.pending.extend(std::iter::repeat_n(b'0', scale - fraction.len()));
        self.push(fraction);
    }

    fn date(&mut self, date: Date) {
        let date = date.naive();
        self.pending.extend(two_digits(date.year() as u32 / 100));
        self.separated([date.year() as u32 % 100, date.month(), date.day()], b'-');
    }

    fn time(&mut self, time: Time) {
        match time.fraction() {
            0 => self.separated([time.hour(), time.minute(), time.second()], b':'),
            _ => self.push(&time.to_string()),
        }
    }

    fn separated(&mut self, parts: [u32; 3], separator: u8) {
        let [[a, b], [c, d], [e, f]] = parts.map(two_digits);
        self.pending.extend([a, b, separator, c, d, separator, e, f]);
    }

    fn text(&mut self, text: &str) {
        let guard = if self.formulas == Formulas::Guard && is_formula(text) { "'" } else { "" };
        // With no early exit, the loop takes many bytes at once.
        let has_special = text.bytes().fold(false, |has, byte| has | matches!(byte, b',' | b'"' | b'\n' | b'\r'));
        // In a CI log, a line that starts with `::` is a command.
        if text.is_empty() || text.trim_start().starts_with("::") || !guard.is_empty() || has_special {
            ["\"", guard, &text.replace('"', "\"\""), "\""].iter().for_each(|part| self.push(part));
        } else {
            self.push(text);
        }
    }
}

fn two_digits(number: u32) -> [u8; 2] {
    [b'0' + (number / 10) as u8, b'0' + (number % 10) as u8]
}
