//! The versions of a Delta table, by which several statements read the same rows.

use std::collections::{BTreeMap, BTreeSet};

use super::asking::unless_refused;
use super::dialect::SPARK;
use super::store::Spark;
use crate::connect::Result;
use crate::plan::catalog::TableName;
use crate::sql::quote;
use crate::value::FailureKind;

fn read(spark: &Spark, table: &str, version: u64) -> Result<()> {
    spark.client.execute(&format!("SELECT 1 FROM {table} VERSION AS OF {version} WHERE false"))
}

fn history(spark: &Spark, table: &str) -> Result<Option<Vec<Vec<String>>>> {
    unless_refused(spark.texts(&format!("DESCRIBE HISTORY {table} LIMIT 1")))
}

/// Whether Delta Lake's own code keeps the table, as on Spark and Databricks.
pub fn has_history(spark: &Spark, table: &str) -> Result<bool> {
    Ok(history(spark, table)?.is_some())
}

/// The latest version of a quoted table. `None` for a view, and for a format that has no versions.
pub fn latest(spark: &Spark, table: &str) -> Result<Option<u64>> {
    if let Some(history) = history(spark, table)? {
        return Ok(history.first().and_then(|row| row.first()?.parse().ok()));
    }
    // Sail has no such statement, but refuses a version by naming the latest. That is a guess until it has been tried.
    let refusal = match read(spark, table, i64::MAX.unsigned_abs() / 2) {
        Err(failure) if failure.kind == FailureKind::Store => failure.message,
        other => return other.map(|()| None),
    };
    let Some(mut guess) = refusal.rsplit(' ').next().and_then(|word| word.parse::<u32>().ok()).map(u64::from) else {
        return Ok(None);
    };
    while unless_refused(read(spark, table, guess + 1))?.is_some() {
        guess += 1;
    }
    Ok(unless_refused(read(spark, table, guess))?.map(|()| guess))
}

/// Whether nothing has been committed after a version that the table has.
pub fn is_latest(spark: &Spark, table: &str, version: u64) -> Result<bool> {
    Ok(match history(spark, table)? {
        Some(history) => history.first().and_then(|row| row.first()) == Some(&version.to_string()),
        None => unless_refused(read(spark, table, version + 1))?.is_none(),
    })
}

/// A version for each of some tables, by its name in SQL.
#[derive(Clone, Default)]
pub struct Pins(BTreeMap<String, u64>);

impl Pins {
    pub fn of(spark: &Spark, tables: &[TableName]) -> Result<Option<Pins>> {
        let mut pins = BTreeMap::new();
        for table in tables.iter().map(|table| quote::table(SPARK, table)).collect::<BTreeSet<_>>() {
            let Some(version) = latest(spark, &table)? else { return Ok(None) };
            pins.insert(table, version);
        }
        Ok(Some(Pins(pins)))
    }

    /// A statement that pqfold has written, with a version after each of the tables. `None` if it names none of them.
    pub fn apply(&self, sql: &str) -> Option<String> {
        let (mut pinned, mut rest) = (String::new(), sql);
        while let Some(start) = rest.find(['`', '\'']).filter(|_| !self.0.is_empty()) {
            let (before, quoted) = rest.split_at(start);
            let (token, after) = quoted.split_at(quoted_length(quoted));
            pinned.extend([before, token]);
            let is_table = ["FROM", "JOIN"].iter().any(|word| before.trim_end().ends_with(word));
            pinned.extend(self.0.get(token).filter(|_| is_table).map(|version| format!(" VERSION AS OF {version}")));
            rest = after;
        }
        Some(pinned + rest).filter(|pinned| pinned.len() > sql.len())
    }
}

/// Of the text, or the name with all its parts, with which `sql` starts.
fn quoted_length(sql: &str) -> usize {
    let (bytes, mut at) = (sql.as_bytes(), 1);
    while at < bytes.len() {
        at += match (bytes[0], &bytes[at..]) {
            (b'\'', [b'\\', ..]) | (b'`', [b'`', b'`', ..]) => 2,
            (b'`', [b'`', b'.', b'`', ..]) => 3,
            (quote, [next, ..]) if quote == *next => return at + 1,
            _ => 1,
        };
    }
    sql.len()
}
