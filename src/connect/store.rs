//! The reading side of a connection.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::examination::{Finding, Verdict};
use super::file::Folder;
use super::{Destination, Result, unsupported};
use crate::dialect::Names;
use crate::plan::catalog::{ColumnSchema, Dialect, Language, ScanFilter, TableEntry, TableName, TableSchema};
use crate::value::{DataType, Failure, FailureKind, Scalar, Value, VectorBatch};

/// A stream of rows, which ends after its first failure. Dropping it cancels the read.
pub type Batches = Box<dyn Iterator<Item = Result<VectorBatch>> + Send>;

/// Is given each statement as it is sent.
pub type StatementLog = Arc<dyn Fn(&str) + Send + Sync>;

/// Gives a value that was read as JSON its dates and its other types.
pub type Typing = std::rc::Rc<dyn Fn(Value) -> crate::value::Result<Value>>;

/// A column that a read expects. Its name is only for errors.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: String,
    /// `Unknown` takes whatever the database gives.
    pub ty: DataType,
}

impl Field {
    /// Fields called 1, 2 and so on.
    pub fn numbered(types: &[DataType]) -> Vec<Field> {
        types.iter().zip(1..).map(|(ty, number): (_, usize)| Field { name: number.to_string(), ty: *ty }).collect()
    }
}

impl From<&ColumnSchema> for Field {
    fn from(column: &ColumnSchema) -> Field {
        Field { name: column.name.clone(), ty: column.ty }
    }
}

/// What stands behind a name that a query reads.
#[derive(Clone, Debug, PartialEq)]
pub enum Definition {
    /// With the sets of columns that the database keeps unique over all its rows, the primary key first.
    Table { unique_keys: Vec<Vec<String>> },
    /// With its SQL, if the login may see that.
    View { sql: Option<String> },
}

/// What a connection needs beside its URL.
#[derive(Clone)]
pub struct Options {
    /// The folder that relative paths start from.
    pub base: PathBuf,
    /// The database, if the URL names none.
    pub database: Option<String>,
    /// For a connection that answers all the catalogs of a server, the one that the M names.
    #[allow(dead_code, reason = "a build may leave out the only engine that reads it")]
    pub catalog: Option<String>,
    /// `None` asks the server.
    pub flavor: Option<Dialect>,
    /// For the CSV files that it writes.
    pub formulas: super::file::Formulas,
    /// Where a warehouse's rows wait as files, from which it loads them in bulk. It holds a secret.
    pub staging_url: Option<String>,
    pub log: Option<StatementLog>,
    /// Is given each warning that stops nothing, perhaps more than once.
    pub on_warning: Option<StatementLog>,
    /// Once set, every read, write and wait fails with `Interrupted`.
    pub interrupt: Arc<AtomicBool>,
    /// How long to wait for another refresh of the same table.
    pub lock_wait: Duration,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            base: PathBuf::new(),
            database: None,
            catalog: None,
            flavor: None,
            formulas: Default::default(),
            staging_url: None,
            log: None,
            on_warning: None,
            interrupt: Arc::default(),
            lock_wait: Duration::from_secs(30),
        }
    }
}

impl Options {
    pub fn log(&self, statement: &str) {
        if let Some(log) = &self.log {
            log(statement);
        }
    }

    pub fn warn(&self, message: &str) {
        self.on_warning.iter().for_each(|log| log(message));
    }

    pub fn check_interrupt(&self) -> Result<()> {
        if self.interrupt.load(Ordering::Relaxed) {
            return Err(Failure::new(FailureKind::Interrupted, "interrupted"));
        }
        Ok(())
    }

    /// The failure for a table that stayed locked for all of `lock_wait`.
    pub fn locked(&self, table: &TableName) -> Failure {
        let seconds = self.lock_wait.as_secs();
        super::refused(format!("another refresh or writer has kept `{table}` locked for {seconds} seconds"))
            .with_help("Nothing was written. Run again when it has finished.")
    }
}

/// A database, or a folder of tables. It connects on first use, and each read has a connection to
/// itself, so reads may nest and may run on several threads.
pub trait Store: Send + Sync {
    /// Names the database without any secret, user or option. Equal identities are one database.
    fn identity(&self) -> String;

    /// Equal for two stores of one database only if a statement gives both the same rows. It holds no secret.
    fn login(&self) -> Option<String> {
        None
    }

    /// For a store whose statements name each table in full, and so reach those of other stores: what is equal for all
    /// of these. It asks no server.
    fn cluster(&self) -> Option<String> {
        None
    }

    /// The one name that a table, which need not exist, has in such a cluster.
    fn name_in_cluster(&self, _table: &TableName) -> Option<String> {
        None
    }

    /// `None` for a store that takes no SQL. It may have to ask the server.
    fn dialect(&self) -> Result<Option<Dialect>>;

    /// For a store that takes statements, and no SQL. It asks no server.
    fn own_language(&self) -> Option<&'static Names> {
        None
    }

    /// `None` for a store that takes no statements.
    fn language(&self) -> Result<Option<Language>> {
        Ok(self.dialect()?.map(Language::Sql).or(self.own_language().map(Language::Own)))
    }

    /// Whether a read gives each value of this column as JSON, which M is to see as records and lists.
    fn gives_json(&self, _column: &ColumnSchema) -> bool {
        false
    }

    /// For such a column of `statement`, if the catalog says more of its values than JSON can.
    fn typing(&self, _statement: &str, _column: &ColumnSchema) -> Option<Typing> {
        None
    }

    /// The databases on the same server.
    fn databases(&self) -> Result<Vec<String>> {
        Err(unsupported(format!("{} has no list of databases", self.identity())))
    }

    /// Sorted by name, and without the table of refresh state.
    fn tables(&self) -> Result<Vec<TableEntry>>;

    /// `None` when there is no such table or view. A name without a schema is in the default one.
    fn describe(&self, table: &TableName) -> Result<Option<TableSchema>>;

    /// Of a table as [`Store::describe`] names it.
    fn definition(&self, table: &TableName) -> Result<Definition>;

    /// Whether the login sees stand-ins for some of the table's values. SQL then computes with the true ones, and
    /// hides the result.
    fn is_masked(&self, _table: &TableName) -> Result<bool> {
        Ok(false)
    }

    /// The other tables that show rows of this one, or whose rows it shows, as partitions and their parents do.
    fn relatives(&self, _table: &TableName) -> Result<Vec<TableName>> {
        Ok(Vec::new())
    }

    /// What a refresh has stored about a table as [`Store::describe`] names it. It opens nothing for writing.
    fn refresh_state(&self, table: &TableName) -> Result<Option<String>> {
        match self.dialect()? {
            Some(dialect) => super::table::stored_state(self, dialect, table),
            None => Ok(self.destination(table)?.inspect()?.state),
        }
    }

    /// Whether two names that differ only in case mean one table. It asks no server.
    fn ignores_case(&self) -> bool;

    /// The columns that a native query gives, without running it. It fails with `NeedsData` if only running it tells.
    fn describe_query(&self, _sql: &str) -> Result<Vec<ColumnSchema>> {
        Err(unsupported(format!("{} takes no SQL", self.identity())))
    }

    /// The same for a caller that is about to run the query, and so lets the store try it.
    fn describe_query_to_run(&self, sql: &str) -> Result<Vec<ColumnSchema>> {
        self.describe_query(sql)
    }

    /// Runs one statement, whose columns are `fields` by position. A value of another kind than its
    /// field's fails with its row and column, and one outside M's range is given as text. With no
    /// fields, only the rows are counted.
    fn query(&self, _sql: &str, _fields: &[Field]) -> Result<Batches> {
        Err(unsupported(format!("{} takes no SQL", self.identity())))
    }

    /// Some columns of a table as [`Store::describe`] gave it. Rows that fail `filters` may be left out.
    fn scan(&self, table: &TableSchema, columns: &[String], filters: &[ScanFilter]) -> Result<Batches> {
        super::table::scan(self, table, columns, filters)
    }

    /// The greatest value of a column, when statistics give it exactly. Of no rows, it is null.
    fn maximum(&self, _table: &TableName, _column: &str) -> Result<Option<Scalar>> {
        Ok(None)
    }

    /// This store as it is now, for at least `readers` reads at once, or `None` if it offers no such
    /// thing. The snapshot ends when it and its streams are dropped.
    fn snapshot(&self, _readers: usize) -> Result<Option<Arc<dyn Store>>> {
        Ok(None)
    }

    /// A snapshot of only these tables, for a store that keeps their versions. `None` if one of them has none.
    fn snapshot_of(&self, _tables: &[TableName]) -> Result<Option<Arc<dyn Store>>> {
        Ok(None)
    }

    /// For such a snapshot, `sql` as it gives the same rows on any connection.
    fn pinned(&self, _sql: &str) -> Option<String> {
        None
    }

    /// Tries each stage of connecting, up to the first that fails. A store on this machine has none.
    fn examine_login(&self) -> Vec<Finding> {
        Vec::new()
    }

    /// What a read sees while others write.
    fn examine_snapshots(&self) -> Result<Verdict> {
        Ok(Verdict::passed(match self.snapshot(1)? {
            Some(_) => "all reads of a refresh see one state",
            None => "reads share no state, so a refresh checks its rows against its probe",
        }))
    }

    /// The writing side of one table, which need not exist. It opens nothing.
    fn destination(&self, table: &TableName) -> Result<Box<dyn Destination>>;

    /// The files that the store holds beside its tables: a lakehouse's `Files`.
    fn files(&self) -> Result<Arc<dyn Folder>> {
        Err(unsupported(format!("{} holds tables, and no files", self.identity())))
    }

    /// The writing side of a CSV or Parquet file, by its path within the store.
    fn file_destination(&self, path: &str) -> Result<Box<dyn Destination>> {
        Err(unsupported(format!("{} holds tables, so it cannot take the file `{path}`", self.identity())))
    }
}
