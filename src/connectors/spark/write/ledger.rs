//! What a schema remembers of the loads of its tables: who may write, and the state of each refresh.
//!
//! A statement changes one table only, so the state cannot share the commit of the rows. Each load adds entries here,
//! and changes none: it claims its table, says which state it is about to bring about, and then that it has.

use std::collections::BTreeMap;
use std::time::Duration;

use super::super::asking::unless_refused;
use super::super::catalog;
use super::super::dialect::SPARK;
use super::super::store::Spark;
use crate::connect::{Result, refused};
use crate::plan::catalog::TableName;
use crate::sql::quote;
use crate::value::{Failure, FailureKind};

/// Version 1 of the format.
const LEDGER: &str = "_pqfold_loads_v1";
const COLUMNS: [(&str, &str); 8] = [
    ("table_name", "STRING"),
    ("turn", "BIGINT"),
    ("load_id", "STRING"),
    ("event", "STRING"),
    ("held_until", "TIMESTAMP"),
    ("state", "STRING"),
    ("table_rows", "BIGINT"),
    ("table_version", "BIGINT"),
];

/// The load wants the table, or still does.
pub const CLAIM: &str = "claim";
/// It is about to send its one statement. An append says how many rows the table will have then.
pub const INTENT: &str = "intent";
/// Its state holds. It gives the table's rows and version, if no other writer has come between.
pub const LANDED: &str = "landed";
/// It has ended, and none of its statements still runs.
pub const LEFT: &str = "left";
/// It has ended without an answer to its statement.
pub const LOST: &str = "lost";

#[derive(Clone)]
pub struct Ledger {
    pub spark: Spark,
    /// The table that is loaded, with its catalog and its schema.
    pub table: TableName,
}

/// One attempt to load the table. Of those that have held it, a later one has a higher turn.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Turn {
    pub number: u64,
    pub id: String,
}

/// What the entries of one load say.
#[derive(Default)]
pub struct Record {
    events: Vec<String>,
    has_lease: bool,
    /// After the load.
    pub rows: Option<u64>,
    pub version: Option<u64>,
}

pub type Records = BTreeMap<Turn, Record>;

#[derive(Default)]
pub struct Entry<'a> {
    pub event: &'a str,
    /// How long others are to wait for the next entry.
    pub lease: Duration,
    pub state: Option<&'a str>,
    pub rows: Option<u64>,
    pub version: Option<u64>,
}

impl Turn {
    /// The id of its one statement, which is its own with hyphens.
    pub fn operation(&self) -> String {
        uuid::Uuid::try_parse(&self.id).unwrap_or_default().to_string()
    }
}

impl Record {
    pub fn has(&self, event: &str) -> bool {
        self.events.iter().any(|own| own == event)
    }

    pub fn has_ended(&self) -> bool {
        [LANDED, LEFT, LOST].iter().any(|event| self.has(event))
    }

    pub fn holds_table(&self) -> bool {
        self.has_lease && !self.has_ended()
    }

    /// A statement goes on when its client is gone.
    pub fn may_still_land(&self) -> bool {
        self.has(INTENT) && !self.has(LANDED) && !self.has(LEFT)
    }
}

/// The last load that is known to have landed, and those after it.
pub fn current(records: &Records) -> impl DoubleEndedIterator<Item = (&Turn, &Record)> {
    let last = records.iter().rfind(|(_, record)| record.has(LANDED)).map(|(turn, _)| turn);
    records.iter().filter(move |(turn, _)| Some(*turn) >= last)
}

impl Ledger {
    /// Another table of the schema.
    pub fn beside(&self, name: &str) -> TableName {
        TableName { schema: self.table.schema.clone(), name: name.to_owned() }
    }

    fn quoted(&self) -> String {
        quote::table(SPARK, &self.beside(LEDGER))
    }

    fn key(&self) -> String {
        quote::text(SPARK, &self.table.name.to_lowercase())
    }

    pub fn exists(&self) -> Result<bool> {
        Ok(catalog::describe(&self.spark.client, self.beside(LEDGER))?.is_some())
    }

    pub fn create(&self) -> Result<()> {
        let schema = quote::schema(SPARK, self.table.schema.as_deref().unwrap_or_default());
        // A login may lack the right to make a schema that is there.
        let has_schema = self.spark.execute(&format!("CREATE SCHEMA IF NOT EXISTS {schema}"));
        let columns = COLUMNS.map(|(name, ty)| format!("CAST(NULL AS {ty}) AS {name}")).join(", ");
        let sql = format!("CREATE TABLE IF NOT EXISTS {} USING delta AS SELECT {columns} WHERE false", self.quoted());
        self.spark.execute(&sql).map_err(|failure| match failure.kind {
            FailureKind::Store => refused(format!(
                "cannot create the Delta table `{}`: {}",
                self.beside(LEDGER),
                has_schema.err().unwrap_or(failure)
            ))
            .with_help("A refresh needs a cluster that has Delta Lake, and the right to create tables in the schema."),
            _ => failure,
        })?;
        self.check_lasting()
    }

    /// Sail's default catalog is gone with the session, and so would be all that the refresh has loaded.
    fn check_lasting(&self) -> Result<()> {
        let Some(other) = self.spark.client.in_another_session() else { return Ok(()) };
        if unless_refused(catalog::describe(&other, self.beside(LEDGER)))?.flatten().is_some() {
            return Ok(());
        }
        self.spark.execute(&format!("DROP TABLE IF EXISTS {}", self.quoted()))?;
        Err(Failure::new(FailureKind::Settings, "the cluster forgets its tables when a session ends")
            .with_help("Give it a catalog that lasts, or keep one session with ;session_id=UUID in the `url`."))
    }

    pub fn records(&self) -> Result<Records> {
        let sql = format!(
            "SELECT turn, load_id, event, held_until > current_timestamp() AS has_lease, table_rows, table_version \
             FROM {} WHERE table_name = {}",
            self.quoted(),
            self.key()
        );
        let mut records = Records::new();
        for row in self.spark.texts(&sql)? {
            let damaged = || refused(format!("`{}` has an entry that pqfold did not write", self.beside(LEDGER)));
            let [number, id, event, has_lease, rows, version] = <[String; 6]>::try_from(row).map_err(|_| damaged())?;
            let record = records.entry(Turn { number: number.parse().map_err(|_| damaged())?, id }).or_default();
            if event == LANDED || event == INTENT && !record.has(LANDED) {
                (record.rows, record.version) = (rows.parse().ok(), version.parse().ok());
            }
            record.has_lease |= has_lease == "true";
            record.events.push(event);
        }
        Ok(records)
    }

    /// The state that each load from `first` on has brought about or meant to, by the load's id.
    pub fn states(&self, first: &Turn) -> Result<BTreeMap<String, String>> {
        let (ledger, key, first) = (self.quoted(), self.key(), first.number);
        let sql =
            format!("SELECT load_id, state FROM {ledger} WHERE table_name = {key} AND turn >= {first} AND state <> ''");
        let pairs = self.spark.texts(&sql)?.into_iter().filter_map(|row| <[String; 2]>::try_from(row).ok());
        Ok(pairs.map(Into::into).collect())
    }

    pub fn add(&self, turn: &Turn, entry: Entry) -> Result<()> {
        let text = |text: &str| quote::text(SPARK, text);
        let nullable = |value: Option<String>| value.unwrap_or_else(|| "NULL".to_owned());
        let values = [
            self.key(),
            turn.number.to_string(),
            text(&turn.id),
            text(entry.event),
            format!("timestamp_millis(unix_millis(current_timestamp()) + {})", entry.lease.as_millis()),
            nullable(entry.state.map(text)),
            nullable(entry.rows.map(|rows| rows.to_string())),
            nullable(entry.version.map(|version| version.to_string())),
        ];
        let list: Vec<String> =
            values.iter().zip(COLUMNS).map(|(value, (name, ty))| format!("CAST({value} AS {ty}) AS {name}")).collect();
        self.spark.execute(&format!("INSERT INTO {} SELECT {}", self.quoted(), list.join(", ")))
    }

    /// A `SELECT` of columns of these types. It has no rows, and fails its statement if a later load has the table.
    pub fn guard<'a>(&self, turn: &Turn, types: impl Iterator<Item = &'a str>) -> String {
        let column = |(ty, number): (&str, usize)| {
            format!("CAST(raise_error(concat('overtaken by the load ', load_id)) AS {ty}) AS c{number}")
        };
        let list = types.zip(1..).map(column).collect::<Vec<_>>().join(", ");
        format!("SELECT {list} FROM {} WHERE table_name = {} AND turn > {}", self.quoted(), self.key(), turn.number)
    }

    pub fn delete_before(&self, turn: &Turn) -> Result<()> {
        let (ledger, key, number) = (self.quoted(), self.key(), turn.number);
        self.spark.execute(&format!("DELETE FROM {ledger} WHERE table_name = {key} AND turn < {number}"))
    }
}
