//! Streaming reads. A statement borrows its connection, so each read has a thread that owns both.

use std::collections::BTreeSet;
use std::sync::mpsc::{Receiver, channel, sync_channel};
use std::thread::JoinHandle;

use rusqlite::Connection;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::types::ValueRef;

use super::dialect::SQLITE;
use super::{Sqlite, catalog, functions, values};
use crate::connect::{Batches, Field, Result, refused};
use crate::sql::quote;
use crate::value::{BATCH_BYTES, BATCH_ROWS, DataType, Failure, Vector, VectorBatch};

/// SQLite compiles a statement by recursion.
const STACK_BYTES: usize = 16 << 20;

pub fn stream(store: Sqlite, sql: String, fields: Vec<Field>) -> Result<Batches> {
    let (sender, receiver) = sync_channel(1);
    let work = move || {
        let send = |batch| sender.send(Ok(Some(batch))).is_ok();
        let result = store.with_connection(|connection| read(&store, connection, &sql, &fields, send));
        drop(store);
        let _ = sender.send(result.map(|()| None));
    };
    let thread = std::thread::Builder::new().name("pqfold-sqlite".into()).stack_size(STACK_BYTES).spawn(work);
    let thread = thread.map_err(|error| refused(format!("cannot start a thread to read SQLite: {error}")))?;
    Ok(Box::new(Stream { receiver: Some(receiver), thread: Some(thread) }))
}

struct Stream {
    receiver: Option<Receiver<Result<Option<VectorBatch>>>>,
    thread: Option<JoinHandle<()>>,
}

impl Iterator for Stream {
    type Item = Result<VectorBatch>;

    fn next(&mut self) -> Option<Result<VectorBatch>> {
        let next = self.receiver.as_ref()?.recv().unwrap_or_else(|_| Err(refused("a read ended before its last row")));
        if !matches!(next, Ok(Some(_))) {
            self.receiver = None;
            let _ = self.thread.take().map(JoinHandle::join);
        }
        next.transpose()
    }
}

/// Gives each batch to `take`, until that returns false.
pub fn read(
    store: &Sqlite,
    connection: &Connection,
    sql: &str,
    fields: &[Field],
    mut take: impl FnMut(VectorBatch) -> bool,
) -> Result<()> {
    let failed = |error: rusqlite::Error| {
        let is_odd_date = error.to_string().ends_with(functions::NO_DATE);
        is_odd_date.then(|| locate(store, sql, &error.to_string())).flatten().unwrap_or_else(|| store.failure(&error))
    };
    let mut statement = connection.prepare(sql).map_err(failed)?;
    let mut cursor = statement.query([]).map_err(failed)?;
    let mut rows_before = 0;
    loop {
        store.options.check_interrupt()?;
        let mut columns = vec![Vec::new(); fields.len()];
        let (mut rows, mut bytes) = (0, 0);
        while rows < BATCH_ROWS
            && bytes < BATCH_BYTES
            && let Some(row) = cursor.next().map_err(failed)?
        {
            rows += 1;
            for (index, (field, column)) in fields.iter().zip(&mut columns).enumerate() {
                let cell = row.get_ref(index).map_err(failed)?;
                bytes += cell.as_bytes().map_or(0, <[u8]>::len);
                column.push(
                    values::decode(cell, field.ty)
                        .ok_or_else(|| unfit(cell, field, &format!("row {}", rows_before + rows)))?,
                );
            }
        }
        let batch = VectorBatch { columns: columns.into_iter().map(Vector::from_scalars).collect(), rows };
        if rows == 0 || !take(batch) || (rows < BATCH_ROWS && bytes < BATCH_BYTES) {
            return Ok(());
        }
        rows_before += rows;
    }
}

/// Finds the date on which one of our functions has failed with `message`, among the columns that `sql` reads.
fn locate(store: &Sqlite, sql: &str, message: &str) -> Option<Failure> {
    let (mut connection, (sender, columns)) = (store.reader().ok()?, channel());
    let note = move |request: AuthContext<'_>| {
        if let AuthAction::Read { table_name, column_name } = request.action {
            let _ = sender.send((table_name.to_owned(), column_name.to_owned()));
        }
        Authorization::Allow
    };
    connection.authorizer(Some(note)).ok()?;
    connection.prepare(sql).ok()?;
    columns.try_iter().collect::<BTreeSet<_>>().into_iter().find_map(|(table, name)| {
        let [from, column] = [&table, &name].map(|name| quote::identifier(SQLITE, name));
        let sql = format!("SELECT _rowid_, {column} FROM {from}");
        let described = catalog::describe_query(&connection, &sql).ok()?.pop();
        let field = Field::from(&described.filter(|column| column.ty.has_date() || column.ty == DataType::Time)?);
        let mut statement = connection.prepare(&sql).ok()?;
        let mut rows = statement.query([]).ok()?;
        while let Some(row) = rows.next().ok()? {
            let cell = row.get_ref(1).ok()?;
            if values::decode(cell, field.ty).is_none() && message.contains(&values::show(cell)) {
                return Some(unfit(
                    cell,
                    &field,
                    &format!("the row with rowid {} of `{table}`", row.get::<_, i64>(0).ok()?),
                ));
            }
        }
        None
    })
}

fn unfit(cell: ValueRef<'_>, field: &Field, row: &str) -> Failure {
    let shown = values::show(cell);
    let failure = refused(format!("{row}, column `{}`: SQLite holds {shown}, which is no {}", field.name, field.ty));
    failure.with_help(match cell {
        ValueRef::Integer(_) | ValueRef::Real(_) if field.ty.has_date() => {
            "A number could count seconds, milliseconds or days. Store it as text, or convert it in a view, for \
             example with datetime(value, 'unixepoch')."
        }
        ValueRef::Text(_) if field.ty.has_date() => {
            "Dates are texts such as 2024-01-05, 2024-01-05 13:30:00 or 2024-01-05T13:30:00Z."
        }
        _ => "SQLite lets a column hold values of any kind. Correct the value, or the column's declared type.",
    })
}
