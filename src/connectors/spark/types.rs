//! Spark's types, spelled as in its DDL. That is how the lock file keeps them, with the case of a struct's fields.

use crate::dialect::{Collation, ColumnSchema};
use crate::value::DataType;

/// Stands for each type that M has nothing like, such as an interval of months. It is read as its text.
pub const OTHER: &str = "other";

/// What `ty` has between `kind<` and `>`.
fn inside<'a>(ty: &'a str, kind: &str) -> Option<&'a str> {
    ty.strip_prefix(kind)?.strip_prefix('<')?.strip_suffix('>')
}

/// Splits at each `separator` that is in no brackets and no name.
fn split(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let (mut depth, mut is_name) = (0_i32, false);
    text.split(move |character| {
        match character {
            '`' => is_name = !is_name,
            '<' | '(' if !is_name => depth += 1,
            '>' | ')' if !is_name => depth -= 1,
            _ => {}
        }
        character == separator && depth == 0 && !is_name
    })
}

/// The type of an array's items.
pub fn item(ty: &str) -> Option<&str> {
    inside(ty, "array")
}

/// The names and types of a struct's fields.
pub fn fields(ty: &str) -> Option<Vec<(String, &str)>> {
    let field = |field| {
        let mut parts = split(field, ':');
        Some((parts.next()?.strip_prefix('`')?.strip_suffix('`')?.replace("``", "`"), parts.next()?))
    };
    split(inside(ty, "struct")?, ',').filter(|field| !field.is_empty()).map(field).collect()
}

/// The types of a map's keys and values.
#[cfg(feature = "spark")]
pub fn entry(ty: &str) -> Option<(&str, &str)> {
    let mut parts = split(inside(ty, "map")?, ',');
    parts.next().zip(parts.next())
}

/// A `timestamp` is an instant. As in Power Query, it is read as a datetime, which shows UTC.
pub fn data_type(ty: &str) -> DataType {
    match ty.split(['(', '<', ' ']).next().unwrap_or_default() {
        "void" => DataType::Null,
        "boolean" => DataType::Logical,
        "tinyint" | "byte" | "smallint" | "short" => DataType::INT16,
        "int" | "integer" => DataType::INT32,
        "bigint" | "long" => DataType::INT64,
        "float" | "real" | "double" => DataType::Double,
        "decimal" | "numeric" | "dec" => {
            let digits = ty.split(['(', ')']).nth(1).unwrap_or("10");
            let scale = if digits.contains(',') { "" } else { ",0" };
            format!("decimal({digits}{scale})").parse().unwrap_or(DataType::Decimal(None))
        }
        "binary" => DataType::Binary,
        "date" => DataType::Date,
        "time" => DataType::Time,
        "timestamp" | "timestamp_ltz" | "timestamp_ntz" => DataType::DateTime,
        "interval" => DataType::Duration,
        "array" | "struct" | "map" | "variant" => DataType::Unknown,
        _ => DataType::Text,
    }
}

pub fn is_collated(ty: &str) -> bool {
    ty.starts_with("string collate ")
}

pub fn column(name: String, ty: &str, nullable: bool) -> ColumnSchema {
    let collation = match data_type(ty) {
        DataType::Text if is_collated(ty) => Collation::Insensitive,
        DataType::Text => Collation::Binary,
        _ => Collation::Unknown,
    };
    ColumnSchema { name, ty: data_type(ty), nullable, native_type: Some(ty.to_owned()), collation }
}
