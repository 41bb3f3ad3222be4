//! The SQL of a refresh: its probe, the edges of its buckets, and the statements that change a table.

use super::ColumnSchema;
use crate::value::{DataType, Scalar};

/// Values, tables and columns are given as SQL text.
pub trait RefreshSql {
    /// The date of a date or a datetime.
    fn day_of(&self, moment: &str) -> String;

    /// The date of a datetimezone at an offset from UTC, if the engine has such a type.
    fn day_at_offset(&self, zoned: &str, minutes: i64) -> Option<String>;

    /// `column >= edge` or `column < edge`, for a date, a datetime at midnight or a datetimezone.
    fn compared_with_edge(&self, column: &str, operator: &str, edge: &Scalar) -> Option<String>;

    /// A value that `MAX` takes, and that changes when `value` does.
    fn stamp(&self, value: &str, ty: DataType) -> String;

    /// An integer of a row's values, such that the sum over a day's rows is exact.
    fn row_hash(&self, values: &[(String, DataType)]) -> String;

    /// What gives [`RefreshSql::row_hash`] of one datetime from its ticks, if pqfold can compute that too and
    /// [`RefreshSql::stamp`] leaves a datetime as it is.
    fn datetime_hash(&self) -> Option<fn(i64) -> i64> {
        None
    }

    /// Whether a table is stored by column, so that a column which only a few rows need is best read for those alone.
    fn reads_by_column(&self) -> bool {
        false
    }

    /// A value of `column` that an `INSERT ... SELECT` stores as a read would give it.
    fn copied(&self, value: &str, column: &ColumnSchema) -> String;

    /// Whether `column` changes a value that it cannot hold, where it should refuse it.
    fn is_lossy(&self, column: &ColumnSchema) -> bool;

    /// Deletes the rows of `table`, called `t`, that pass `test`.
    fn delete(&self, table: &str, test: &str) -> String;

    /// Copies `columns` to the rows of `table`, called `t`, from those of `source`, called `s`, that pass `same`.
    fn update(&self, table: &str, columns: &[String], source: &str, same: &str) -> String;

    /// The test that no row of `table`, called `t`, has `theirs` equal to `ours`.
    fn lacks(&self, table: &str, theirs: &[String], ours: &[String]) -> String;

    /// The clause, after a space, that reads a stage's rows in the order of their insertion. It is empty
    /// if a table keeps no such order.
    fn in_insertion_order(&self) -> &'static str;
}
