//! The SQL of a refresh in Spark.

use super::Spark;
use crate::dialect::building::{assignments, not_exists};
use crate::dialect::{ColumnSchema, RefreshSql, Syntax};
use crate::value::{DataType, Scalar};

impl RefreshSql for Spark {
    fn day_of(&self, moment: &str) -> String {
        format!("CAST({moment} AS DATE)")
    }

    fn day_at_offset(&self, _zoned: &str, _minutes: i64) -> Option<String> {
        None
    }

    fn compared_with_edge(&self, column: &str, operator: &str, edge: &Scalar) -> Option<String> {
        Some(format!("{column} {operator} {}", self.constant(edge)?))
    }

    fn stamp(&self, value: &str, ty: DataType) -> String {
        match ty {
            DataType::Logical => format!("CAST({value} AS INT)"),
            DataType::Text | DataType::Binary => format!("hex({value})"),
            _ => value.to_owned(),
        }
    }

    // The hash passes over a null, so a flag says which value that was.
    fn row_hash(&self, values: &[(String, DataType)]) -> String {
        let flagged: Vec<String> = values.iter().map(|(value, _)| format!("{value}, {value} IS NULL")).collect();
        format!("CAST(xxhash64({}) AS DECIMAL(20,0))", flagged.join(", "))
    }

    fn reads_by_column(&self) -> bool {
        true
    }

    fn copied(&self, value: &str, _column: &ColumnSchema) -> String {
        value.to_owned()
    }

    fn is_lossy(&self, column: &ColumnSchema) -> bool {
        matches!(column.native_name(), "float" | "char" | "varchar")
    }

    fn delete(&self, table: &str, test: &str) -> String {
        format!("DELETE FROM {table} AS t\nWHERE {test}")
    }

    fn update(&self, table: &str, columns: &[String], source: &str, same: &str) -> String {
        format!(
            "MERGE INTO {table} AS t USING {source} AS s ON {same}\nWHEN MATCHED THEN UPDATE SET {}",
            assignments("", columns)
        )
    }

    fn lacks(&self, table: &str, theirs: &[String], ours: &[String]) -> String {
        not_exists(table, theirs, ours)
    }

    fn in_insertion_order(&self) -> &'static str {
        ""
    }
}
