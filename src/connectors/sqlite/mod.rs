//! SQLite, as a source, a stand-in and a destination.

pub(super) mod catalog;
mod connector;
mod definition;
pub mod dialect;
mod functions;
mod probe_functions;
mod read;
mod values;
mod widen;
mod write;

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, OpenFlags, ffi};

pub use self::connector::{CONNECTOR, EXAMPLE_URL, url_of_file};
use self::dialect::SQLITE;
use crate::connect::table::SqlTable;
use crate::connect::{Batches, Definition, Destination, Field, Options, Result, Store, disk, refused};
use crate::plan::catalog::{ColumnSchema, Dialect, TableEntry, TableName, TableSchema};
use crate::value::{Failure, FailureKind};

const STEPS_BETWEEN_INTERRUPT_CHECKS: i32 = 100_000;
const LOCK_POLL: Duration = Duration::from_millis(10);
const MOST_SNAPSHOT_READERS: usize = 64;
const SNAPSHOT_ATTEMPTS: usize = 5;
const DUPLICATES: [i32; 2] = [ffi::SQLITE_CONSTRAINT_UNIQUE, ffi::SQLITE_CONSTRAINT_PRIMARYKEY];

#[derive(Clone)]
pub struct Sqlite {
    path: PathBuf,
    options: Options,
    /// Connections that are not in use. In a snapshot, each is inside its read transaction.
    idle: Arc<Mutex<Vec<Connection>>>,
}

fn open(location: &str, options: &Options) -> Result<Arc<dyn Store>> {
    // `sqlite:///data/a.db` is how other tools write an absolute path.
    let location = disk::path_in_url(location.strip_prefix("//").unwrap_or(location))?;
    if location.is_empty() || location == ":memory:" {
        return Err(Failure::new(FailureKind::Settings, "a SQLite connection needs a file, as in sqlite:sales.db"));
    }
    let path = options.base.join(location);
    let path = std::path::absolute(&path).unwrap_or(path);
    Ok(Arc::new(Sqlite { path, options: options.clone(), idle: Arc::default() }))
}

impl Sqlite {
    fn connect(&self, flags: OpenFlags) -> Result<Connection> {
        self.options.check_interrupt()?;
        if !flags.contains(OpenFlags::SQLITE_OPEN_CREATE) && !self.path.exists() {
            return Err(refused(format!("the SQLite file {} does not exist", self.path.display())));
        }
        let open = || {
            let mut connection = Connection::open_with_flags(&self.path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
            let interrupt = self.options.interrupt.clone();
            connection
                .progress_handler(STEPS_BETWEEN_INTERRUPT_CHECKS, Some(move || interrupt.load(Ordering::Relaxed)))?;
            let (options, mut since) = (self.options.clone(), Instant::now());
            connection.busy_handler(Some(move |attempts: i32| {
                if attempts == 0 {
                    since = Instant::now();
                }
                std::thread::sleep(LOCK_POLL);
                since.elapsed() < options.lock_wait && options.check_interrupt().is_ok()
            }))?;
            functions::register(&connection)?;
            probe_functions::register(&connection)?;
            Ok(connection)
        };
        open().map_err(|error| self.failure(&error))
    }

    /// It may write, or it could not roll back what a killed writer has left in the file.
    fn reader(&self) -> Result<Connection> {
        self.connect(OpenFlags::SQLITE_OPEN_READ_WRITE)
    }

    fn with_connection<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.options.check_interrupt()?;
        let idle = self.idle.lock().ok().and_then(|mut idle| idle.pop());
        let connection = idle.map_or_else(|| self.reader(), Ok)?;
        let result = work(&connection);
        // Other connections are cheap, and one kept open would miss a file that is replaced.
        if !connection.is_autocommit()
            && result.is_ok()
            && let Ok(mut idle) = self.idle.lock()
        {
            idle.push(connection);
        }
        result
    }

    fn ask<T>(&self, question: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        self.with_connection(|connection| question(connection).map_err(|error| self.failure(&error)))
    }

    fn failure(&self, error: &rusqlite::Error) -> Failure {
        if let Err(interrupted) = self.options.check_interrupt() {
            return interrupted;
        }
        let path = self.path.display();
        match error {
            rusqlite::Error::SqlInputError { msg, .. } => refused(format!("{path}: {msg}")),
            _ if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
                let seconds = self.options.lock_wait.as_secs();
                refused(format!("another connection has kept {path} locked for {seconds} seconds"))
            }
            rusqlite::Error::SqliteFailure(cause, _) if DUPLICATES.contains(&cause.extended_code.get()) => {
                Failure::new(FailureKind::Duplicate, format!("{path}: {error}"))
            }
            _ => refused(format!("{path}: {error}")),
        }
    }

    /// Connections whose read transactions all began between the same two commits, if they did.
    fn begin_reads(&self, readers: usize) -> Result<Option<Vec<Connection>>> {
        let witness = self.reader()?;
        let version = || witness.query_row("PRAGMA data_version", [], |row| row.get::<_, i64>(0));
        let connections = (0..readers.min(MOST_SNAPSHOT_READERS)).map(|_| self.reader()).collect::<Result<Vec<_>>>()?;
        let begin = || {
            let before = version()?;
            for connection in &connections {
                connection.execute_batch("BEGIN")?;
                connection.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(()))?;
            }
            Ok(version()? == before)
        };
        Ok(begin().map_err(|error| self.failure(&error))?.then_some(connections))
    }
}

/// The same for every path to one file, whether or not the file and its folder exist yet.
fn canonical(path: &Path) -> PathBuf {
    disk::canonical(path).unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => canonical(parent).join(name),
        _ => path.to_owned(),
    })
}

impl Store for Sqlite {
    fn identity(&self) -> String {
        format!("sqlite:{}", canonical(&self.path).display())
    }

    fn login(&self) -> Option<String> {
        Some(String::new())
    }

    fn dialect(&self) -> Result<Option<Dialect>> {
        Ok(Some(SQLITE))
    }

    fn tables(&self) -> Result<Vec<TableEntry>> {
        self.ask(catalog::tables)
    }

    fn describe(&self, table: &TableName) -> Result<Option<TableSchema>> {
        self.ask(|connection| catalog::describe(connection, table))
    }

    fn ignores_case(&self) -> bool {
        true
    }

    fn definition(&self, table: &TableName) -> Result<Definition> {
        self.ask(|connection| definition::definition(connection, &table.name))
    }

    fn describe_query(&self, sql: &str) -> Result<Vec<ColumnSchema>> {
        self.ask(|connection| catalog::describe_query(connection, sql))
    }

    fn query(&self, sql: &str, fields: &[Field]) -> Result<Batches> {
        self.options.log(sql);
        read::stream(self.clone(), sql.to_owned(), fields.to_vec())
    }

    fn snapshot(&self, readers: usize) -> Result<Option<Arc<dyn Store>>> {
        for _ in 0..SNAPSHOT_ATTEMPTS {
            if let Some(connections) = self.begin_reads(readers)? {
                return Ok(Some(Arc::new(Sqlite { idle: Arc::new(Mutex::new(connections)), ..self.clone() })));
            }
        }
        Ok(None)
    }

    fn destination(&self, table: &TableName) -> Result<Box<dyn Destination>> {
        Ok(Box::new(SqlTable { driver: Sqlite { idle: Arc::default(), ..self.clone() }, name: table.clone() }))
    }
}
