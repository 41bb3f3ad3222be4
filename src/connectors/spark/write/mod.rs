//! A Delta table on a cluster, as a destination.
//!
//! Spark has no transaction over two statements. So the rows of a load gather in a `stage`, and one statement of
//! `change` puts them in the table. The `ledger` holds the state and the `lock`, and `transaction` has the order.

mod change;
mod ledger;
mod lock;
mod stage;
mod transaction;

use self::ledger::{INTENT, LANDED, Ledger, Records};
use super::asking::unless_refused;
use super::dialect::SPARK;
use super::store::Spark;
use super::{catalog, types, versions};
use crate::connect::{Destination, Existing, Found, Resolution, Result, Transaction, refused, unsupported};
use crate::plan::catalog::{ColumnSchema, TableName};
use crate::sql::quote;
use crate::value::DataType;
use crate::value::interchange::arrow_type;

/// The heading under which `DESCRIBE` gives a table's format.
const DETAILS: &str = "# Detailed Table Information";

pub struct Table {
    pub spark: Spark,
    pub name: TableName,
}

/// The table when a load begins.
struct Base {
    /// As the catalog spells it.
    name: TableName,
    columns: Vec<ColumnSchema>,
    rows: u64,
    version: Option<u64>,
}

impl Base {
    /// `None` if there is no such table.
    fn find(ledger: &Ledger) -> Result<Option<Base>> {
        let spark = &ledger.spark;
        let Some(table) = catalog::describe(&spark.client, ledger.table.clone())? else { return Ok(None) };
        let quoted = quote::table(SPARK, &table.name);
        let details = spark.texts(&format!("DESCRIBE TABLE EXTENDED {quoted}"))?;
        // The columns come first, and one may have this name.
        let mut details = details.iter().skip_while(|row| row.first().is_none_or(|name| name != DETAILS));
        let format = details.find(|row| row.first().is_some_and(|name| name == "Provider")).and_then(|row| row.get(1));
        if !format.is_some_and(|format| format.eq_ignore_ascii_case("delta")) {
            let kind = format.map_or("no Delta table".to_owned(), |format| format!("a {format} table"));
            let message = format!("`{}` is {kind}, in which pqfold cannot change rows atomically", table.name);
            return Err(unsupported(message).with_help("Name a Delta table, or a new one, which pqfold creates."));
        }
        let version = versions::latest(spark, &quoted)?;
        Ok(Some(Base { rows: count(spark, &quoted)?, version, name: table.name, columns: table.columns }))
    }
}

/// The rows of a table, or of a `SELECT` in parentheses.
fn count(spark: &Spark, rows: &str) -> Result<u64> {
    let answer = spark.texts(&format!("SELECT COUNT(*) FROM {rows} AS counted"))?.concat().concat();
    answer.parse().map_err(|_| refused("Spark has given no count"))
}

/// An append whose outcome was not recorded has landed if the table has the rows that it meant it to have. Any other
/// such load stays in doubt, and so is done again.
fn found(ledger: &Ledger, records: &Records, base: Option<&Base>) -> Result<Found> {
    let existing =
        |base: &Base| Existing { columns: base.columns.clone(), self_filled: Vec::new(), is_empty: base.rows == 0 };
    let mut found = Found { table: base.map(existing), ..Found::default() };
    let loads: Vec<_> = ledger::current(records).filter(|(_, it)| it.has(INTENT) || it.has(LANDED)).collect();
    let Some((first, _)) = loads.first() else { return Ok(found) };
    let mut states = ledger.states(first)?;
    for (turn, record) in loads {
        let (state, has_its_rows) = (states.remove(&turn.id), base.is_some_and(|base| record.rows == Some(base.rows)));
        found.is_untouched =
            has_its_rows && record.version.is_some() && record.version == base.and_then(|it| it.version);
        match record.has(LANDED) || has_its_rows {
            true => (found.state, found.doubtful) = (state, Vec::new()),
            false => found.doubtful.extend(state),
        }
    }
    Ok(found)
}

impl Table {
    /// Spark keeps names in lower case, and Sail as they are written.
    fn ledger(&self) -> Result<Ledger> {
        let mut table = self.spark.resolved(&self.name)?;
        if let Some(schema) = table.schema.as_mut().filter(|schema| **schema != schema.to_lowercase()) {
            let listed = unless_refused(self.spark.texts(&format!("SHOW TABLES IN {}", quote::schema(SPARK, schema))))?;
            if listed.is_none() {
                *schema = schema.to_lowercase();
            }
        }
        Ok(Ledger { spark: self.spark.clone(), table })
    }

    /// Where the outcome of a load is in doubt, that from before it, if there is one.
    pub fn state(&self) -> Result<Option<String>> {
        let ledger = self.ledger()?;
        let Found { state, mut doubtful, .. } = found(&ledger, &records(&ledger)?, None)?;
        Ok(state.or(doubtful.pop()))
    }
}

fn records(ledger: &Ledger) -> Result<Records> {
    if ledger.exists()? { ledger.records() } else { Ok(Records::new()) }
}

impl Destination for Table {
    /// A datetime is kept as that time in UTC, which is how a `timestamp` is read.
    fn column_for(&self, name: &str, ty: DataType) -> Result<ColumnSchema> {
        use arrow::datatypes::DataType as Arrow;
        if !SPARK.keeps_name(name) {
            return Err(refused(format!("Spark would replace a part of the name `{name}`"))
                .with_help("Give the column another `name` under `columns`."));
        }
        let native = match arrow_type(ty) {
            Arrow::Boolean => "boolean",
            Arrow::Int16 => "smallint",
            Arrow::Int32 => "int",
            Arrow::Int64 => "bigint",
            Arrow::Decimal128(precision, scale) => &format!("decimal({precision},{scale})"),
            Arrow::Float64 => "double",
            Arrow::Utf8 => "string",
            Arrow::Binary => "binary",
            Arrow::Date32 => "date",
            Arrow::Timestamp(..) => "timestamp",
            _ => {
                return Err(unsupported(format!("the column `{name}` holds {ty} values, for which Delta has no type"))
                    .with_help("Convert the column to text or to a number in the query, or `exclude` it."));
            }
        };
        let column = types::column(name.to_owned(), native, true);
        Ok(if ty == DataType::DateTimeZone { ColumnSchema { ty, ..column } } else { column })
    }

    fn resolution(&self, _column: &ColumnSchema) -> Resolution {
        Resolution::of_digits(6)
    }

    /// That takes a table feature, which shuts out older readers.
    fn widens_columns(&self) -> bool {
        false
    }

    /// A state that a failed run stored would end the doubt about the load before it.
    fn keeps_versions(&self) -> bool {
        true
    }

    fn keeps_order(&self) -> bool {
        false
    }

    fn finds_lacking_rows(&self) -> bool {
        true
    }

    fn inspect(&self) -> Result<Found> {
        let ledger = self.ledger()?;
        found(&ledger, &records(&ledger)?, Base::find(&ledger)?.as_ref())
    }

    fn is_established(&self) -> Result<bool> {
        self.ledger()?.exists()
    }

    fn begin(&self) -> Result<(Box<dyn Transaction>, Found)> {
        let (write, found) = transaction::Write::begin(self.ledger()?)?;
        Ok((Box::new(write), found))
    }
}
