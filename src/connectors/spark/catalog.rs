//! Catalogs, schemas, tables and their columns. A table's schema is written `catalog.schema`, so that a statement
//! means the same in any session.

use std::sync::Arc;

use arrow::array::AsArray;
use arrow::compute::cast;

use super::client::{Client, has_class};
use super::connector::OWN_CATALOG;
use super::dialect::SPARK;
use super::proto::{Kind, StructField};
use super::types;
use crate::connect::{Result, refused};
use crate::plan::catalog::{ColumnSchema, TableEntry, TableName, TableSchema};
use crate::sql::quote;
use crate::value::{Failure, FailureKind};

/// The tables that a refresh keeps for itself.
const OWN_TABLES: &str = "_pqfold_";

/// Where a table is if its name does not say.
pub struct Home {
    pub catalog: String,
    pub schema: String,
    /// Whether the settings have chosen the schema.
    is_chosen: bool,
    /// Whether a session starts there.
    is_current: bool,
}

/// The first of the columns `names` that a result has, or else its first column.
fn texts(client: &Arc<Client>, sql: &str, names: &[&str]) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for batch in client.run(sql)? {
        let batch = batch?;
        let column = names.iter().find_map(|name| batch.column_by_name(name)).or(batch.columns().first());
        let column = column.and_then(|column| cast(column, &arrow::datatypes::DataType::Utf8).ok());
        let column = column.ok_or_else(|| refused(format!("Spark gave no names for {sql}")))?;
        texts.extend(column.as_string::<i32>().iter().flatten().map(|name| name.trim_matches('`').to_owned()));
    }
    Ok(texts)
}

fn quoted(name: &str) -> String {
    quote::identifier(SPARK, name)
}

pub fn catalogs(client: &Arc<Client>) -> Result<Vec<String>> {
    texts(client, "SHOW CATALOGS", &[])
}

fn schemas(client: &Arc<Client>, catalog: &str) -> Result<Vec<String>> {
    texts(client, &format!("SHOW SCHEMAS IN {}", quoted(catalog)), &[])
}

fn among(names: Vec<String>, wanted: &str) -> Option<String> {
    names.into_iter().find(|name| name.to_lowercase() == wanted.to_lowercase())
}

impl Home {
    /// The URL decides. If it names no place, the database that the M names is a catalog, or else a schema.
    pub fn find(client: &Arc<Client>, database: Option<&str>) -> Result<Home> {
        let current = texts(client, "SELECT concat(current_catalog(), '.', current_database())", &[])?.concat();
        let (current_catalog, current_schema) = current.split_once('.').unwrap_or((OWN_CATALOG, "default"));
        let (mut catalog, mut schema) = (client.address.catalog.clone(), client.address.schema.clone());
        if let Some(database) = database.filter(|name| catalog.is_none() && *name != OWN_CATALOG) {
            catalog = among(catalogs(client)?, database);
            // Spark lists a catalog only once it has been used.
            if catalog.is_none() && schema.is_none() {
                schema = among(schemas(client, current_catalog)?, database);
                match schema.is_some() || schemas(client, database).is_ok_and(|schemas| !schemas.is_empty()) {
                    true => catalog = schema.is_none().then(|| database.to_owned()),
                    false => return Err(unknown(database)),
                }
            }
        }
        let (is_chosen, catalog) = (schema.is_some(), catalog.unwrap_or_else(|| current_catalog.to_owned()));
        let schema =
            schema.unwrap_or_else(|| if catalog == current_catalog { current_schema } else { "default" }.into());
        Ok(Home { is_current: catalog == current_catalog && !is_chosen, catalog, schema, is_chosen })
    }

    /// Makes it the place of the tables that a native query names.
    pub fn enter(&self, client: &Arc<Client>) -> Result<()> {
        if !self.is_current {
            client.execute(&format!("SET CATALOG {}", quoted(&self.catalog)))?;
        }
        if self.is_chosen {
            client.execute(&format!("USE DATABASE {}", quoted(&self.schema)))?;
        }
        Ok(())
    }

    /// The one spelling of a table. It stands in for the default schema of another engine, unless that is there.
    pub fn resolved(&self, client: &Arc<Client>, table: &TableName) -> Result<TableName> {
        let whole = table.to_string();
        let (place, name) = whole.rsplit_once('.').unwrap_or((&self.schema, &whole));
        let is_named = client.options.database.as_ref().is_some_and(|named| named.eq_ignore_ascii_case(place));
        let is_foreign = matches!(place, "dbo" | "public") || is_named;
        let schema = match place {
            _ if place.contains('.') => place.to_owned(),
            _ if is_foreign && (self.is_chosen || among(schemas(client, &self.catalog)?, place).is_none()) => {
                format!("{}.{}", self.catalog, self.schema)
            }
            _ => format!("{}.{place}", self.catalog),
        };
        Ok(TableName { schema: Some(schema), name: name.to_owned() })
    }

    pub fn tables(&self, client: &Arc<Client>) -> Result<Vec<TableEntry>> {
        let schemas = if self.is_chosen { vec![self.schema.clone()] } else { schemas(client, &self.catalog)? };
        let mut tables = Vec::new();
        for schema in schemas.into_iter().filter(|schema| schema != "information_schema") {
            let place = format!("{}.{schema}", self.catalog);
            let views = views(client, &place)?;
            let mut names =
                match texts(client, &format!("SHOW TABLES IN {}", quote::schema(SPARK, &place)), &["tableName"]) {
                    // It was dropped after it was listed.
                    Err(failure) if !self.is_chosen && has_class(&failure.message, "SCHEMA_NOT_FOUND") => continue,
                    names => names?,
                };
            names.extend(views.iter().cloned());
            tables.extend(names.into_iter().filter(|name| !name.starts_with(OWN_TABLES)).map(|name| TableEntry {
                is_view: views.contains(&name),
                name: TableName { schema: Some(schema.clone()).filter(|_| !self.is_chosen), name },
            }));
        }
        tables.sort_by(|left, right| left.name.cmp(&right.name));
        tables.dedup();
        Ok(tables)
    }
}

fn unknown(database: &str) -> Failure {
    Failure::new(FailureKind::Settings, format!("the cluster has no catalog and no schema called `{database}`"))
        .with_help("Say where the tables are, with ;catalog=NAME or ;schema=NAME in the `url`.")
}

/// Those of `catalog.schema`. A catalog that cannot hold views refuses the question.
pub fn views(client: &Arc<Client>, schema: &str) -> Result<Vec<String>> {
    match texts(client, &format!("SHOW VIEWS IN {}", quote::schema(SPARK, schema)), &["viewName"]) {
        Err(failure) if failure.kind == FailureKind::Store => Ok(Vec::new()),
        views => views,
    }
}

fn spelled(ty: Option<&super::proto::DataType>) -> String {
    let Some(kind) = ty.and_then(|ty| ty.kind.as_ref()) else { return types::OTHER.to_owned() };
    let name = match kind {
        Kind::Null(_) => "void",
        Kind::Binary(_) => "binary",
        Kind::Boolean(_) => "boolean",
        Kind::Byte(_) => "tinyint",
        Kind::Short(_) => "smallint",
        Kind::Integer(_) => "int",
        Kind::Long(_) => "bigint",
        Kind::Float(_) => "float",
        Kind::Double(_) => "double",
        Kind::Decimal(it) => &format!("decimal({},{})", it.precision.unwrap_or(10), it.scale.unwrap_or(0)),
        Kind::String(it) if matches!(it.collation.as_str(), "" | "UTF8_BINARY") => "string",
        Kind::String(it) => &format!("string collate {}", it.collation.to_lowercase()),
        Kind::Char(_) => "char",
        Kind::VarChar(_) => "varchar",
        Kind::Date(_) => "date",
        Kind::Time(_) => "time",
        Kind::Timestamp(_) => "timestamp",
        Kind::TimestampNtz(_) => "timestamp_ntz",
        Kind::DayTimeInterval(_) => "interval",
        Kind::Variant(_) => "variant",
        Kind::Array(it) => &format!("array<{}>", spelled(it.element_type.as_ref())),
        Kind::Map(it) => &format!("map<{},{}>", spelled(it.key_type.as_ref()), spelled(it.value_type.as_ref())),
        Kind::Struct(it) => {
            let field = |it: &StructField| format!("{}:{}", quoted(&it.name), spelled(it.data_type.as_ref()));
            &format!("struct<{}>", it.fields.iter().map(field).collect::<Vec<_>>().join(","))
        }
    };
    name.to_owned()
}

pub fn columns(client: &Client, query: &str) -> Result<Vec<ColumnSchema>> {
    let column = |field: StructField| {
        // A `char(n)` says so only here, and is padded when it is compared.
        let metadata: serde_json::Value = serde_json::from_str(&field.metadata.unwrap_or_default()).unwrap_or_default();
        let ty = spelled(field.data_type.as_ref());
        let declared = metadata["__CHAR_VARCHAR_TYPE_STRING"].as_str().filter(|_| ty == "string");
        types::column(field.name, declared.unwrap_or(&ty), field.nullable)
    };
    Ok(client.columns(query)?.into_iter().map(column).collect())
}

/// Of a table that has been [resolved](Home::resolved).
pub fn describe(client: &Client, name: TableName) -> Result<Option<TableSchema>> {
    match columns(client, &format!("SELECT * FROM {}", quote::table(SPARK, &name))) {
        Ok(columns) => Ok(Some(TableSchema { name, columns, primary_key: Vec::new(), foreign_keys: Vec::new() })),
        Err(failure)
            if ["TABLE_OR_VIEW_NOT_FOUND", "SCHEMA_NOT_FOUND"].iter().any(|it| has_class(&failure.message, it)) =>
        {
            // Sail minds the case of a name, and Spark does not.
            let lower =
                TableName { schema: name.schema.as_deref().map(str::to_lowercase), name: name.name.to_lowercase() };
            if lower == name { Ok(None) } else { describe(client, lower) }
        }
        Err(failure) => Err(failure),
    }
}
