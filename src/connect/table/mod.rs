//! What every SQL destination has in common. A database supplies a [`Driver`] and a [`WriteSession`], and
//! its [`Store::destination`] is then a [`SqlTable`].

mod alter;
mod indexes;
mod keys;
mod session;
mod state;
mod write;

pub use indexes::{INDEX_PREFIX, index_sql};
pub use session::{Driver, Right, WriteSession};
pub use state::{STATE_TABLE, stored_state};

use super::{
    Batches, Destination, Field, Found, Range, Resolution, Result, Scope, Store, Transaction, refused, unsupported,
};
use crate::connect::ranges::{RANGES_IN_A_STATEMENT, search_tree};
use crate::dialect::Paging;
use crate::plan::catalog::{ColumnSchema, Dialect, ScanFilter, TableName, TableSchema};
use crate::sql::quote;
use crate::syntax::ast::BinaryOp;
use crate::value::{DataType, Scalar};

pub struct SqlTable<D> {
    pub driver: D,
    pub name: TableName,
}

impl<D: Driver> Destination for SqlTable<D> {
    fn column_for(&self, name: &str, ty: DataType) -> Result<ColumnSchema> {
        self.driver.column_for(name, ty)
    }

    fn uuid_column(&self, name: &str) -> Result<ColumnSchema> {
        self.driver.uuid_column(name)
    }

    fn resolution(&self, column: &ColumnSchema) -> Resolution {
        self.driver.resolution(column)
    }

    fn inspect(&self) -> Result<Found> {
        if !self.driver.exists() {
            return Ok(Found::default());
        }
        let mut session = self.driver.session()?;
        let name = session.resolve(&self.name)?;
        find(session.as_mut(), &name)
    }

    fn is_established(&self) -> Result<bool> {
        Ok(self.driver.exists())
    }

    fn missing_grants(&self, statements: &[&str]) -> Result<Option<Vec<String>>> {
        if !self.driver.exists() {
            return Ok(None);
        }
        let mut session = self.driver.session()?;
        if session.is_read_only()? {
            return Err(super::refused("the server or the login is read-only"));
        }
        let name = session.resolve(&self.name)?;
        let states = session.state_table(&name);
        let mut missing = Vec::new();
        for (table, statements) in [(name, statements), (states, &["SELECT", "INSERT", "DELETE"])] {
            let statements = session.describe(&table)?.map(|_| statements);
            let rights = session.rights(&table, statements);
            if rights.is_empty() {
                return Ok(None);
            }
            for Right { test, grant } in rights {
                let answer = session.rows(&format!("SELECT {test}"), &[DataType::INT32])?.concat();
                if answer == [Scalar::Number(0.into())] && !missing.contains(&grant) {
                    missing.push(grant);
                }
            }
        }
        Ok(Some(missing))
    }

    fn drop_schema(&self, tables: &[TableName]) -> Result<()> {
        let mut session = self.driver.session()?;
        let dialect = session.dialect();
        for table in tables {
            for table in [session.state_table(table), table.clone()] {
                if session.describe(&table)?.is_some() {
                    session.execute(&format!("DROP TABLE {}", quote::table(dialect, &table)))?;
                }
            }
        }
        let schema = self.name.schema.as_deref().ok_or_else(|| refused("the table names no schema"))?;
        session.execute(&format!("DROP SCHEMA {}", quote::identifier(dialect, schema))).map(drop)
    }

    fn begin(&self) -> Result<(Box<dyn Transaction>, Found)> {
        let mut session = self.driver.session()?;
        let name = session.resolve(&self.name)?;
        session.begin(&name)?;
        let found = find(session.as_mut(), &name)?;
        Ok((
            Box::new(write::Write::new(session, name, &found, self.driver.column_for("state", DataType::Text)?)),
            found,
        ))
    }
}

fn find(session: &mut dyn WriteSession, name: &TableName) -> Result<Found> {
    let mut table = session.describe(name)?;
    if let Some(table) = &mut table {
        let from = format!("FROM {}", quote::table(session.dialect(), name));
        table.is_empty = first_row(session, "1", &from, &[DataType::INT64])?.is_none();
    }
    Ok(Found { table, state: state::read(session, name)?, ..Found::default() })
}

/// One row of `SELECT list rest`, if it has any.
fn first_row(
    session: &mut dyn WriteSession,
    list: &str,
    rest: &str,
    types: &[DataType],
) -> Result<Option<Vec<Scalar>>> {
    let sql = match session.dialect().clauses().paging {
        Paging::Top | Paging::TopOrOffset => format!("SELECT TOP (1) {list} {rest}"),
        Paging::Limit { .. } => format!("SELECT {list} {rest} LIMIT 1"),
    };
    Ok(session.rows(&sql, types)?.pop())
}

fn column_list<'a>(dialect: Dialect, prefix: &str, columns: impl IntoIterator<Item = &'a ColumnSchema>) -> String {
    let names = columns.into_iter().map(|column| format!("{prefix}{}", quote::identifier(dialect, &column.name)));
    names.collect::<Vec<_>>().join(", ")
}

/// The columns of the table called `alias`, to be read.
fn select_list(dialect: Dialect, alias: &str, columns: &[&ColumnSchema]) -> String {
    let value = |column: &ColumnSchema| format!("{alias}.{}", quote::identifier(dialect, &column.name));
    columns.iter().map(|column| quote::readable(dialect, &value(column), column)).collect::<Vec<_>>().join(", ")
}

fn column<'a>(columns: &'a [ColumnSchema], name: &str) -> Result<&'a ColumnSchema> {
    columns.iter().find(|column| column.name == name).ok_or_else(|| refused(format!("there is no column `{name}`")))
}

/// [`Store::scan`] as a `SELECT`. Only bounds that are whole days or zoned moments reach it.
pub fn scan<S: Store + ?Sized>(
    store: &S,
    table: &TableSchema,
    columns: &[String],
    filters: &[ScanFilter],
) -> Result<Batches> {
    let dialect = store.dialect()?.ok_or_else(|| unsupported(format!("{} cannot be read", store.identity())))?;
    let chosen = columns.iter().map(|name| column(&table.columns, name)).collect::<Result<Vec<_>>>()?;
    let list = if chosen.is_empty() { "1".to_owned() } else { select_list(dialect, "t", &chosen) };
    let mut sql = format!("SELECT {list} FROM {} AS t", quote::table(dialect, &table.name));
    let tests = filters.iter().filter(|filter| matches!(filter.op, BinaryOp::Less | BinaryOp::GreaterOrEqual));
    let tests = tests.filter_map(|filter| {
        let name = format!("t.{}", quote::identifier(dialect, &filter.column));
        crate::sql::probe::compare(dialect, &name, filter.op.symbol(), &filter.value)
    });
    for (index, test) in tests.enumerate() {
        sql += if index == 0 { " WHERE " } else { " AND " };
        sql += &test;
    }
    store.query(&sql, &chosen.into_iter().map(Field::from).collect::<Vec<_>>())
}

/// Tests that no row passes twice, and that the rows in a scope pass. `prefix` goes before the column's name.
fn within(dialect: Dialect, prefix: &str, scope: &Scope) -> Result<Vec<String>> {
    let column = format!("{prefix}{}", quote::identifier(dialect, &scope.column));
    let compare = |operator: &str, bound: &Scalar| {
        crate::sql::probe::compare(dialect, &column, operator, bound)
            .ok_or_else(|| refused("a bucket's edge is not a whole day"))
    };
    let between = |first: &Range, last: &Range| match &last.end {
        Some(end) => Ok(format!("{} AND {}", compare(">=", &first.start)?, compare("<", end)?)),
        None => compare(">=", &first.start),
    };
    let any =
        |tests: Vec<Result<String>>| tests.into_iter().collect::<Result<Vec<_>>>().map(|all| all.join("\n   OR "));
    let refined = |span: Result<String>, within| Ok(format!("{} AND ({})", span?, any(within)?));
    let tests = scope.ranges.chunks(RANGES_IN_A_STATEMENT).map(|ranges| any(search_tree(ranges, &between, &refined)));
    let mut tests = tests.collect::<Result<Vec<_>>>()?;
    match tests.last_mut() {
        _ if !scope.takes_nulls => {}
        Some(last) => *last += &format!("\n   OR {column} IS NULL"),
        None => tests.push(format!("{column} IS NULL")),
    }
    Ok(tests)
}

/// The number of rows that `SELECT ... rest` gives.
fn count(session: &mut dyn WriteSession, rest: &str) -> Result<u64> {
    let sql = format!("SELECT {} {rest}", crate::sql::probe::count_all(session.dialect()));
    Ok(match session.rows(&sql, &[DataType::INT64])?.concat().pop() {
        Some(Scalar::Number(rows)) => rows.to_i64().unwrap_or(0).unsigned_abs(),
        _ => 0,
    })
}
