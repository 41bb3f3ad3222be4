//! The writing side of a connection. `refresh` decides what to do; a destination does all of it or none.

use super::{Result, refused};
use crate::plan::catalog::{ColumnSchema, TableName};
use crate::value::temporal::TICKS_PER_SECOND;
use crate::value::{DataType, Failure, FailureKind, Scalar, VectorBatch};

/// One table or file.
pub trait Destination: Send + Sync {
    /// The nullable column that this store would create for values of `ty`, as it would later
    /// describe it. `ty` is neither `Unknown` nor `Null`. Fails if the name or type is not allowed.
    fn column_for(&self, name: &str, ty: DataType) -> Result<ColumnSchema>;

    /// The same for texts that are UUIDs.
    fn uuid_column(&self, name: &str) -> Result<ColumnSchema> {
        self.column_for(name, DataType::Text)
    }

    /// How finely a column keeps times and durations.
    fn resolution(&self, column: &ColumnSchema) -> Resolution;

    /// Whether it can give a column a wider type and keep its values. If not, each new value must fit the old type.
    fn widens_columns(&self) -> bool {
        true
    }

    /// Whether a column has no null, and keeps the empty text for one.
    fn keeps_null_as_empty(&self, _column: &ColumnSchema) -> bool {
        false
    }

    /// Whether it stores each bucket by itself, and so wants a range for each, and not for each run of neighbours.
    fn keeps_buckets_apart(&self) -> bool {
        false
    }

    /// Whether each commit is a version that readers see, so that a failed run must make none.
    fn keeps_versions(&self) -> bool {
        false
    }

    /// Whether a table gives its rows back in the order of their loading, as long as nothing else changes it.
    fn keeps_order(&self) -> bool {
        true
    }

    /// Whether its transactions have [`Transaction::insert_lacking`].
    fn finds_lacking_rows(&self) -> bool {
        false
    }

    /// What is there now. It takes no lock, and creates nothing.
    fn inspect(&self) -> Result<Found>;

    /// The file, if it is one on this machine.
    fn local_file(&self) -> Option<std::path::PathBuf> {
        None
    }

    /// How many rows the file that is there holds.
    fn rows_in_file(&self) -> Result<u64> {
        Err(super::unsupported("this destination is no file"))
    }

    /// Whether [`Destination::begin`] would create nothing that outlasts a failed write, such as an empty file.
    fn is_established(&self) -> Result<bool> {
        Ok(self.inspect()?.table.is_some())
    }

    /// The `GRANT`s that a login lacks to load the table with statements such as `INSERT`. `None` if it cannot tell.
    fn missing_grants(&self, _statements: &[&str]) -> Result<Option<Vec<String>>> {
        Ok(None)
    }

    /// Drops the table's schema, which holds nothing but `tables`, or some of them, and their state.
    fn drop_schema(&self, _tables: &[TableName]) -> Result<()> {
        Err(super::unsupported("this destination has no schemas"))
    }

    /// Starts a write, and says what is there. From here on a second refresh of the table waits
    /// and then fails, or else one of the two fails to commit with `Transient`.
    fn begin(&self) -> Result<(Box<dyn Transaction>, Found)>;
}

/// One atomic write: `start`, any number of inserts, `finish`, `commit`. A run that finds nothing
/// to load may call `commit` alone. Dropping it at any point leaves the destination as it was.
pub trait Transaction: Send {
    /// The least and the greatest value in a column before this write, or nulls if it has none.
    fn bounds(&mut self, column: &ColumnSchema) -> Result<(Scalar, Scalar)>;

    fn start(&mut self, load: &Load) -> Result<()>;

    /// Adds rows that [`fit`](super::fit::fit) has made fit the load's columns.
    fn insert(&mut self, batch: &VectorBatch) -> Result<()>;

    /// Adds the rows of a `SELECT` on the same database, and counts them.
    fn insert_select(&mut self, _select: &str) -> Result<u64> {
        Err(super::unsupported("this destination takes no SQL"))
    }

    /// The same for `SELECT`s that [`Store::pinned`](super::Store::pinned) has given, which may so be run late, or
    /// several times. `rows` is how many they give in all, if that is known.
    fn insert_pinned(&mut self, selects: &[String], _rows: Option<u64>) -> Result<u64> {
        selects.iter().map(|select| self.insert_select(select)).sum()
    }

    /// As [`Transaction::insert_select`], for the rows whose `watermark` is null or at least `from`, and that the table
    /// lacks. A merge takes all rows of their keys. It fails where equal values alone cannot tell which those are.
    fn insert_lacking(&mut self, _select: &str, _watermark: &str, _from: &Scalar) -> Result<u64> {
        Err(super::unsupported("this destination takes no SQL"))
    }

    /// Runs what `statement` makes of a `SELECT` of the rows that have been given to the buckets so far.
    fn ask_of_loaded(&mut self, _statement: &Statement, _types: &[DataType]) -> Result<Vec<Vec<Scalar>>> {
        Err(super::unsupported("this destination takes no SQL"))
    }

    /// For [`Method::Buckets`] with a key: the keys of the rows that give way and that no row given so far has.
    /// More rows may follow, of any date.
    fn departed(&mut self) -> Result<Vec<Vec<Scalar>>>;

    /// Completes the load, and fails if the destination has not kept a row. Every read of the query has ended by now.
    fn finish(&mut self) -> Result<Written>;

    /// Stores `state` in place of the old one, and commits. A connection lost here is `InDoubt`.
    fn commit(self: Box<Self>, state: &str) -> Result<()>;
}

/// Makes a statement of a `SELECT`, unless the dialect cannot spell it.
pub type Statement<'a> = dyn Fn(&str) -> Option<String> + 'a;

#[derive(Debug, Default)]
pub struct Written {
    /// The loaded rows that the destination holds.
    pub rows: u64,
    /// For [`Method::Buckets`], the bucket column's value in each row that gave way to a loaded row of its key.
    /// Those within the ranges may be left out.
    pub displaced: Vec<Scalar>,
}

pub fn not_started() -> Failure {
    refused("rows were given to a write that has not started")
}

pub fn not_finished() -> Failure {
    refused("a write was committed before it had finished")
}

#[derive(Clone, Debug, Default)]
pub struct Found {
    pub table: Option<Existing>,
    /// What the last commit stored, which may have outlived its table. Only `refresh` understands it.
    pub state: Option<String>,
    /// Where rows and state cannot share a commit: the states of later loads whose rows may or may not have landed, the
    /// oldest first.
    pub doubtful: Vec<String>,
    /// Whether the destination is a file, and is there.
    pub has_file: bool,
    /// Whether the store can tell that nobody has changed the rows since that commit.
    pub is_untouched: bool,
    /// Whether another writer is known to have replaced all its rows since the state was stored.
    pub is_rewritten: bool,
}

#[derive(Clone, Debug)]
pub struct Existing {
    pub columns: Vec<ColumnSchema>,
    /// The columns that the database fills when a load leaves them out: identities, computed
    /// columns and those with a default.
    pub self_filled: Vec<String>,
    pub is_empty: bool,
}

impl Existing {
    /// From each column and whether it fills itself. It counts as holding rows.
    pub fn of(columns: Vec<(ColumnSchema, bool)>) -> Existing {
        let self_filled = columns.iter().filter(|(_, filled)| *filled).map(|(column, _)| column.name.clone()).collect();
        Existing { columns: columns.into_iter().map(|(column, _)| column).collect(), self_filled, is_empty: false }
    }
}

#[derive(Clone, Debug)]
pub struct Load {
    /// The columns of the inserted rows, in their order, as the table has them after `change`.
    pub columns: Vec<ColumnSchema>,
    pub change: TableChange,
    pub method: Method,
    /// Whether the query reads this database, so that a lock taken before `finish` could stop it.
    pub shares_database: bool,
    /// Whether an `insert_select` may read this very table, and so must find it unchanged.
    pub selects_itself: bool,
    /// The sets of the load's columns to which foreign keys point.
    pub referenced: Vec<Vec<String>>,
    /// Whether a foreign key leads from the table to itself.
    pub refers_to_itself: bool,
    /// The sets of columns that a table is indexed on, if the load creates it and its store has indexes.
    pub indexes: Vec<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TableChange {
    Keep,
    /// Make the table, of the load's columns.
    Create,
    /// Give the table the load's columns, and lose its rows. The table itself stays, with all that hangs on it.
    Reshape {
        added: Vec<ColumnSchema>,
        retyped: Vec<ColumnSchema>,
        dropped: Vec<String>,
    },
    /// Add columns, and give others wider types. Both are among the load's columns.
    Evolve {
        added: Vec<ColumnSchema>,
        widened: Vec<ColumnSchema>,
    },
}

/// Which of the table's rows give way to the loaded ones. Names are those of the load's columns.
///
/// Keys compare exactly, as in M. A null in a key fails with [`Method::null_key`].
#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    /// All of them.
    Replace,
    /// All of them, but one whose `key` is loaded again is updated, so that nothing cascades from it.
    Update { key: Vec<String> },
    /// None.
    Append,
    /// Those in the `scope`, and those with the `key` of a loaded row, unless `key` is empty. Loaded rows with
    /// equal keys fail with [`Method::equal_keys`]. With `updates`, rows are updated as in [`Method::Update`].
    Buckets { scope: Scope, key: Vec<String>, updates: bool },
    /// Those with the `key` of a loaded row. Of loaded rows with equal keys, the one with the greatest
    /// `watermark` stays, where null is least; without one they fail with [`Method::equal_keys`].
    Merge { key: Vec<String>, watermark: Option<String> },
}

impl Method {
    pub fn key(&self) -> &[String] {
        match self {
            Method::Update { key } | Method::Buckets { key, .. } | Method::Merge { key, .. } => key,
            Method::Replace | Method::Append => &[],
        }
    }

    pub fn null_key(&self, table: &TableName) -> Failure {
        refused(format!("a row for `{table}` has a null in its key ({})", self.key().join(", ")))
            .with_help("Filter those rows out, or choose another `key`.")
    }

    pub fn equal_keys(&self, table: &TableName, values: &[Scalar]) -> Failure {
        let pairs = self.key().iter().zip(values).map(|(name, value)| format!("{name} = {}", super::fit::show(value)));
        let help = match self {
            Method::Merge { .. } => "Set `watermark` to the column that tells which is newer, or add columns to `key`.",
            _ => "Add columns to `key` until it tells all rows apart.",
        };
        let message = format!("two rows for `{table}` have the same key: {}", pairs.collect::<Vec<_>>().join(", "));
        Failure::new(FailureKind::Duplicate, message).with_help(help)
    }
}

/// The rows whose `column` is in one of the sorted `ranges` or, with `takes_nulls`, is null.
#[derive(Clone, Debug, PartialEq)]
pub struct Scope {
    pub column: String,
    pub ranges: Vec<Range>,
    pub takes_nulls: bool,
}

/// `start <= value < end`. Both are of the column's kind: dates, datetimes at midnight, or
/// datetimezones of whole minutes.
#[derive(Clone, Debug, PartialEq)]
pub struct Range {
    pub start: Scalar,
    /// The last range may have none.
    pub end: Option<Scalar>,
}

/// The steps in which a column counts time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolution {
    /// This many ticks of 100 ns, at least one.
    Ticks(i64),
    /// 1/300 s, as T-SQL's `datetime`.
    ThreeHundredths,
}

impl Resolution {
    pub const EXACT: Resolution = Resolution::Ticks(1);

    /// The resolution of `digits` decimals of a second.
    pub fn of_digits(digits: u32) -> Resolution {
        Resolution::Ticks(10_i64.pow(7 - digits.min(7)))
    }

    /// Drops what the column cannot keep. A database would round, and so move the last moment of
    /// a day into the next bucket.
    pub fn floor(self, ticks: i64) -> i64 {
        match self {
            Resolution::Ticks(step) => ticks.saturating_sub(ticks.rem_euclid(step.max(1))),
            Resolution::ThreeHundredths => {
                // Such a column shows its steps as .000, .003 and .007, and each must stay its step.
                const MILLISECOND: i64 = TICKS_PER_SECOND / 1000;
                let within = ticks.rem_euclid(10 * MILLISECOND);
                let step = [(66_666, 7), (30_000, 3)].into_iter().find(|(from, _)| within >= *from);
                ticks.saturating_sub(within).saturating_add(step.map_or(0, |(_, shown)| shown * MILLISECOND))
            }
        }
    }
}

/// Here, because no setting shortens the wait.
#[cfg(test)]
mod tests {
    use std::time::Duration;

    use crate::connect::Options;
    use crate::connectors::open;
    use crate::plan::catalog::TableName;
    use crate::value::FailureKind;

    fn second_write_gives_up_until_the_first_has_ended(url: &str) {
        let folder = tempfile::tempdir().unwrap();
        let options =
            Options { base: folder.path().into(), lock_wait: Duration::from_millis(50), ..Options::default() };
        let table = TableName { schema: None, name: uuid::Uuid::new_v4().to_string() };
        let begin = |options: &Options| open(url, options).unwrap().destination(&table).unwrap().begin();
        let first = begin(&options).unwrap();
        let failure = begin(&options).map(drop).unwrap_err();
        // A transient one would be tried again.
        assert_eq!(failure.kind, FailureKind::Store);
        assert!(failure.message.contains(&format!("{}` locked", table.name)), "{failure}");
        drop(first);
        begin(&Options { base: folder.path().into(), ..Options::default() }).unwrap();
    }

    #[test]
    fn a_write_locks_a_file() {
        second_write_gives_up_until_the_first_has_ended("sqlite:mart.db");
    }

    #[test_on::only(Delta)]
    fn a_write_locks_a_folder() {
        second_write_gives_up_until_the_first_has_ended("delta:lake");
    }

    #[test_on::only(Postgres)]
    fn a_write_locks_a_table() {
        second_write_gives_up_until_the_first_has_ended(&std::env::var("PQFOLD_TEST_POSTGRES").unwrap());
    }
}
