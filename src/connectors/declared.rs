//! The type of a column, from the words in which a script declares it.

use super::{mysql, postgres, spark, sqlite, sqlserver};
use crate::dialect::Dialect;
use crate::value::DataType;

/// The names that PostgreSQL's catalog gives to the types that a script may call otherwise.
const POSTGRES_NAMES: [(&str, &str); 8] = [
    ("boolean", "bool"),
    ("smallint", "int2 smallserial"),
    ("integer", "int int4 serial"),
    ("bigint", "int8 bigserial"),
    ("double precision", "float float4 float8"),
    ("numeric", "decimal"),
    ("timestamp without time zone", "timestamp"),
    ("timestamp with time zone", "timestamptz"),
];

/// `name` is in lower case, such as `double precision`, and `arguments` are those in its parentheses, such as `18,2`.
pub fn declared_type(dialect: Dialect, name: &str, arguments: &str) -> DataType {
    let with_arguments =
        |name: &str| if arguments.is_empty() { name.to_owned() } else { format!("{name}({arguments})") };
    if dialect.is_like(postgres::dialect::POSTGRES) {
        let own = POSTGRES_NAMES.iter().find(|(_, others)| others.split(' ').any(|other| other == name));
        let name = if name == "time" { "time without time zone" } else { own.map_or(name, |(own, _)| own) };
        postgres::catalog::data_type(&with_arguments(name))
    } else if dialect.is_like(mysql::dialect::MYSQL) {
        let native = match (name, name.strip_suffix(" unsigned")) {
            ("bool" | "boolean", _) => "tinyint(1)".to_owned(),
            ("integer", _) => "int".to_owned(),
            ("numeric", _) => with_arguments("decimal"),
            (_, Some(signed)) => with_arguments(signed) + " unsigned",
            _ => with_arguments(name),
        };
        mysql::types::column(String::new(), &native, None, true).ty
    } else if dialect.is_like(spark::dialect::SPARK) {
        spark::types::data_type(&with_arguments(name))
    } else if dialect.is_like(sqlite::dialect::SQLITE) {
        sqlite::catalog::column(String::new(), &with_arguments(name)).ty
    } else {
        let native = match name {
            "decimal" | "numeric" | "dec" if arguments.is_empty() => "decimal(18,0)".to_owned(),
            "decimal" | "numeric" | "dec" if !arguments.contains(',') => format!("decimal({arguments},0)"),
            "integer" => "int".to_owned(),
            "double precision" => "float".to_owned(),
            "sysname" | "character varying" => "nvarchar".to_owned(),
            _ => with_arguments(name),
        };
        sqlserver::types::column(String::new(), native, None, None).ty
    }
}
