//! The SQL of a refresh in PostgreSQL.

use super::Postgres;
use crate::connectors::postgres::EPOCH_DAYS;
use crate::dialect::building::{assignments, not_exists};
use crate::dialect::{ColumnSchema, RefreshSql, Syntax};
use crate::value::temporal::{TICKS_PER_DAY, TICKS_PER_MICROSECOND};
use crate::value::{DataType, Scalar};

impl RefreshSql for Postgres {
    fn day_of(&self, moment: &str) -> String {
        format!("CAST({moment} AS date)")
    }

    fn day_at_offset(&self, zoned: &str, minutes: i64) -> Option<String> {
        Some(format!("CAST(({zoned} AT TIME ZONE 'UTC') + INTERVAL '{minutes} minutes' AS date)"))
    }

    fn compared_with_edge(&self, column: &str, operator: &str, edge: &Scalar) -> Option<String> {
        Some(format!("{column} {operator} {}", self.constant(edge)?))
    }

    fn stamp(&self, value: &str, ty: DataType) -> String {
        match ty {
            DataType::Logical => format!("CAST({value} AS integer)"),
            DataType::Binary => format!("encode({value}, 'hex') COLLATE \"C\""),
            DataType::Text => format!("CAST({value} AS text) COLLATE \"C\""),
            _ => value.to_owned(),
        }
    }

    fn row_hash(&self, values: &[(String, DataType)]) -> String {
        if let [(value, DataType::DateTime)] = values {
            return format!("timestamp_hash({value})");
        }
        // A row's text quotes its fields, and tells null from an empty text.
        let spelled = |(value, ty): &(String, DataType)| match ty {
            // As it is spelled in UTC, whatever the session's zone.
            DataType::DateTimeZone => format!(
                "CASE WHEN isfinite({value}) THEN CAST({value} AT TIME ZONE 'UTC' AS text) || '+00' ELSE CAST({value} AS text) END"
            ),
            _ => value.clone(),
        };
        let values: Vec<String> = values.iter().map(spelled).collect();
        format!("hashtextextended(CAST(ROW({}) AS text) COLLATE \"C\", 0)", values.join(", "))
    }

    fn datetime_hash(&self) -> Option<fn(i64) -> i64> {
        Some(timestamp_hash)
    }

    // A read keeps the padding of a `character(n)`, and a column of text would not.
    fn copied(&self, value: &str, column: &ColumnSchema) -> String {
        let native = column.native_type.as_deref().unwrap_or_default();
        let is_padded = native == "bpchar" || native.starts_with("character(") && native.ends_with(')');
        if is_padded { format!("textin(bpcharout({value}))") } else { value.to_owned() }
    }

    fn is_lossy(&self, _column: &ColumnSchema) -> bool {
        false
    }

    fn delete(&self, table: &str, test: &str) -> String {
        format!("DELETE FROM {table} AS t\nWHERE {test}")
    }

    fn update(&self, table: &str, columns: &[String], source: &str, same: &str) -> String {
        format!("UPDATE {table} AS t SET {}\nFROM {source} AS s WHERE {same}", assignments("", columns))
    }

    fn lacks(&self, table: &str, theirs: &[String], ours: &[String]) -> String {
        not_exists(table, theirs, ours)
    }

    fn in_insertion_order(&self) -> &'static str {
        ""
    }
}

/// The server's function of that name: Bob Jenkins's final mix of the two halves of the microseconds. Hash indexes
/// store it, so it does not change between releases.
fn timestamp_hash(ticks: i64) -> i64 {
    const SEED: u32 = 0x9e37_79b9 + 4 + 3_923_095;
    let microseconds = (ticks - i64::from(EPOCH_DAYS) * TICKS_PER_DAY) / TICKS_PER_MICROSECOND;
    let folded = microseconds as u32 ^ (microseconds >> 32) as u32 ^ (microseconds >> 63) as u32;
    let mut words = [SEED, SEED, SEED.wrapping_add(folded)];
    for turn in [14, 11, 25, 16, 4, 14, 24] {
        let [from, to, next] = words;
        words = [(to ^ from).wrapping_sub(from.rotate_left(turn)), next, from];
    }
    words[0].cast_signed().into()
}
