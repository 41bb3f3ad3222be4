//! The statement that fingerprints every bucket of a query at once.
//!
//! It groups by day, whatever the size of a bucket. Counts, maxima and sums of hashes all add up, so
//! the calendar's rules stay out of SQL.

use super::quote;
use crate::dialect::{Collation, ColumnSchema};
use crate::plan::catalog::Dialect;
use crate::value::{DataType, Date, DateTimeZone, Scalar, Time};

/// Its columns are the day, the count, and then the maximum and the sum of hashes, if they are asked
/// for. Rows without a date have a null day, and those from `end` on have that as their day.
pub struct Probe<'a> {
    /// A `SELECT` without an order.
    pub query: &'a str,
    pub dated_by: Column<'a>,
    /// For a datetimezone, the days up to `end`, in order.
    pub stretches: &'a [Stretch],
    pub end: Date,
    pub maximum: Option<Column<'a>>,
    pub hashed: &'a [Column<'a>],
    /// Hashed in their place where the column of the maximum is null.
    pub unstamped: &'a [Column<'a>],
}

/// A column of the query, by its name in SQL.
pub type Column<'a> = (&'a str, DataType);

/// Days in a time zone, which last until the moment `until`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stretch {
    pub until: DateTimeZone,
    pub days: Days,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Days {
    /// Days of 24 hours, at this offset from UTC in minutes.
    Regular(i64),
    /// One day on which the clocks change.
    One(Date),
}

impl Probe<'_> {
    /// `None` if the dialect cannot spell one of the bounds.
    pub fn sql(&self, dialect: Dialect) -> Option<String> {
        let mut values = vec![format!("{} AS bucket_day", self.day(dialect)?)];
        let mut totals = vec![count_all(dialect)];
        if let Some(column) = self.maximum {
            values.push(format!("{} AS stamp", dialect.stamp(&value(dialect, column), column.1)));
            totals.push("MAX(p.stamp)".to_owned());
        }
        let hash = |columns: &[Column]| {
            dialect.row_hash(&columns.iter().map(|column| (value(dialect, *column), column.1)).collect::<Vec<_>>())
        };
        // The query is not indented, since a line break may be part of a text in it.
        let select = |hash: Option<String>, test: &str| {
            let values = Vec::from_iter(values.iter().cloned().chain(hash.map(|hash| hash + " AS row_hash")));
            format!("  SELECT\n    {}\n  FROM (\n{}\n  ) AS q{test}", values.join(",\n    "), self.query)
        };
        let rows = match self.maximum.filter(|_| !self.unstamped.is_empty()).map(|stamp| value(dialect, stamp)) {
            _ if self.hashed.is_empty() => select(None, ""),
            None => select(Some(hash(self.hashed)), ""),
            Some(stamp) if dialect.reads_by_column() => format!(
                "{}\n  UNION ALL\n{}",
                select(Some(hash(self.hashed)), &format!(" WHERE {stamp} IS NOT NULL")),
                select(Some(hash(self.unstamped)), &format!(" WHERE {stamp} IS NULL"))
            ),
            Some(stamp) => {
                let (whole, stamped) = (hash(self.unstamped), hash(self.hashed));
                select(Some(format!("CASE WHEN {stamp} IS NULL THEN {whole} ELSE {stamped} END")), "")
            }
        };
        totals.extend((!self.hashed.is_empty()).then(|| "SUM(p.row_hash)".to_owned()));
        Some(format!("SELECT p.bucket_day, {}\nFROM (\n{rows}\n) AS p\nGROUP BY p.bucket_day", totals.join(", ")))
    }

    fn day(&self, dialect: Dialect) -> Option<String> {
        let (name, ty) = (self.dated_by.0.to_owned(), self.dated_by.1);
        let described = ColumnSchema { name, ty, nullable: true, native_type: None, collation: Collation::Unknown };
        let column = dialect.copied(&value(dialect, self.dated_by), &described);
        let date = |date: Date| dialect.constant(&Scalar::Date(date));
        let end = date(self.end)?;
        if ty != DataType::DateTimeZone {
            let edge =
                if ty == DataType::Date { Scalar::Date(self.end) } else { Scalar::DateTime(self.end.midnight()) };
            let day = dialect.day_of(&column);
            return Some(format!("CASE WHEN {} THEN {end} ELSE {day} END", compare(dialect, &column, ">=", &edge)?));
        }
        let mut arms = String::new();
        for stretch in self.stretches {
            let day = match stretch.days {
                Days::One(day) => date(day)?,
                Days::Regular(minutes) => dialect.day_at_offset(&column, minutes)?,
            };
            arms += &format!(
                "\n      WHEN {} THEN {day}",
                compare(dialect, &column, "<", &Scalar::DateTimeZone(stretch.until))?
            );
        }
        Some(format!("CASE{arms}\n      WHEN {column} IS NOT NULL THEN {end}\n    END"))
    }
}

pub fn count_all(dialect: Dialect) -> String {
    format!("{}(*)", dialect.clauses().count)
}

fn value(dialect: Dialect, (name, _): Column) -> String {
    format!("q.{}", quote::identifier(dialect, name))
}

/// `column >= edge` or `column < edge`. `None` unless `edge` is a whole day or a datetimezone.
pub fn compare(dialect: Dialect, column: &str, operator: &str, edge: &Scalar) -> Option<String> {
    let is_edge = match edge {
        Scalar::DateTime(moment) => moment.time() == Time::MIDNIGHT,
        _ => matches!(edge, Scalar::Date(_) | Scalar::DateTimeZone(_)),
    };
    dialect.compared_with_edge(column, operator, edge).filter(|_| is_edge)
}
