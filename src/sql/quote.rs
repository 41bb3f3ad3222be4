//! Names and constants as SQL text. Whatever they hold, they stay a name or a constant.

use crate::plan::catalog::{ColumnSchema, Dialect, TableName};
use crate::value::{DateTime, DateTimeZone};

pub fn identifier(dialect: Dialect, name: &str) -> String {
    let [open, close] = dialect.clauses().quotes;
    format!("{open}{}{close}", name.replace(close, &format!("{close}{close}")))
}

pub fn schema(dialect: Dialect, schema: &str) -> String {
    match schema.split_once('.').filter(|_| dialect.clauses().has_catalogs) {
        Some((catalog, schema)) => format!("{}.{}", identifier(dialect, catalog), identifier(dialect, schema)),
        None => identifier(dialect, schema),
    }
}

pub fn table(dialect: Dialect, table: &TableName) -> String {
    match table.schema.as_ref().filter(|_| dialect.clauses().has_schemas) {
        Some(schema) => format!("{}.{}", self::schema(dialect, schema), identifier(dialect, &table.name)),
        None => identifier(dialect, &table.to_string()),
    }
}

/// A value of `column` in the form that its driver reads exactly.
pub fn readable(dialect: Dialect, value: &str, column: &ColumnSchema) -> String {
    dialect.readable(value, column).unwrap_or_else(|| value.to_owned())
}

pub fn text(dialect: Dialect, value: &str) -> String {
    dialect.quoted_text(value)
}

/// As every dialect reads a datetime.
pub fn datetime_text(moment: DateTime) -> String {
    format!("{} {}", moment.date(), moment.time())
}

pub fn datetimezone_text(moment: DateTimeZone) -> String {
    moment.to_string().replacen('T', " ", 1)
}
