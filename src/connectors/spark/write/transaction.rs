//! The order of the statements of a load, between any two of which the run may be killed.
//!
//! 1. Take the lock. If an earlier load's statement may still land, make it fail.
//! 2. Gather the rows, and check their keys.
//! 3. Note the state that the load will bring about. From here on it is in doubt.
//! 4. Change the table's rows, with one statement.
//! 5. Note that the state holds.

use std::time::Duration;

use super::super::asking::unless_refused;
use super::super::dialect::SPARK;
use super::super::run::Run;
use super::super::{catalog, versions};
use super::change::{self, Change, Span, list, name, sql_type};
use super::ledger::{self, Entry, INTENT, LANDED, LEFT, LOST, Ledger, Turn};
use super::lock::Lock;
use super::stage::Stage;
use super::{Base, count, found};
use crate::connect::destination::{Statement, not_finished, not_started};
use crate::connect::{Found, Load, Method, Result, TableChange, Transaction, Written, refused, unsupported};
use crate::plan::catalog::{ColumnSchema, TableName};
use crate::sql::quote;
use crate::value::{DataType, Failure, FailureKind, Scalar, VectorBatch};

/// The loads of a table that the ledger may hold before the old ones are deleted.
const MOST_LOADS: usize = 10;
const CLEANUP_TIME: Duration = Duration::from_secs(10);
/// A column's name may hold these only under column mapping.
const NEED_MAPPING: &str = " ,;{}()\n\t=";
const MAPPING: &str = "TBLPROPERTIES ('delta.columnMapping.mode' = 'name')";

pub struct Write {
    ledger: Ledger,
    lock: Lock,
    base: Option<Base>,
    name: TableName,
    /// `name`, quoted.
    table: String,
    loading: Option<Loading>,
    has_old_loads: bool,
    /// What is left to tell the ledger.
    ending: Option<&'static str>,
}

struct Loading {
    load: Load,
    stage: Stage,
    /// Set when it is finished.
    checked: Option<Checked>,
}

#[derive(Default)]
struct Checked {
    spans: Vec<Span>,
    has_doubled_keys: bool,
}

fn needs_mapping(columns: &[ColumnSchema]) -> bool {
    columns.iter().any(|column| column.name.contains(|character| NEED_MAPPING.contains(character)))
}

fn no_rows(columns: &[ColumnSchema]) -> String {
    let null = |column: &ColumnSchema| format!("CAST(NULL AS {}) AS {}", sql_type(column), name(column));
    format!("SELECT {} WHERE false", list(columns.iter().map(null)))
}

fn disturbed(cause: String) -> Failure {
    Failure::new(FailureKind::Transient, cause).with_help("No row was written. Run again when the other has finished.")
}

impl Write {
    pub fn begin(ledger: Ledger) -> Result<(Write, Found)> {
        let (lock, records) = Lock::take(&ledger)?;
        let name = ledger.beside(&ledger.table.name.to_lowercase());
        let table = quote::table(SPARK, &name);
        let has_old_loads = records.len() >= MOST_LOADS;
        let mut write =
            Write { ledger, lock, base: None, name, table, loading: None, has_old_loads, ending: Some(LEFT) };
        write.find()?;
        let running = ledger::current(&records).filter(|(_, record)| record.may_still_land());
        let running: Vec<&Turn> = running.map(|(turn, _)| turn).collect();
        if write.base.is_some() && !running.is_empty() {
            write.fence(&running)?;
            write.find()?;
        }
        for (turn, _) in ledger::current(&records).filter(|(_, record)| !record.has_ended()) {
            for statement in Stage::new(&write.ledger, turn, 0).removal(true) {
                // Another login may own it, and it is only waste.
                unless_refused(write.ledger.spark.execute(&statement))?;
            }
        }
        let found = found(&write.ledger, &records, write.base.as_ref())?;
        Ok((write, found))
    }

    fn find(&mut self) -> Result<()> {
        self.base = Base::find(&self.ledger)?;
        if let Some(base) = &self.base {
            (self.name, self.table) = (base.name.clone(), quote::table(SPARK, &base.name));
        }
        Ok(())
    }

    /// Commits the table's metadata anew. Delta then fails every write that has begun and not yet committed.
    fn fence(&self, running: &[&Turn]) -> Result<()> {
        let Some(refusal) = self.alter(&format!("SET TBLPROPERTIES ('pqfold.fence' = '{}')", self.lock.turn.id))?
        else {
            return Ok(());
        };
        // Sail alters no table that its built-in catalog has placed. All runs that see such a table share a session.
        let client = &self.ledger.spark.client;
        client.address.session.as_ref().ok_or(refusal)?;
        running.iter().try_for_each(|turn| Run::interrupt(client, turn.operation()))
    }

    /// Gives the refusal of an engine that has its own Delta, and may have another way.
    fn alter(&self, action: &str) -> Result<Option<Failure>> {
        let (spark, table) = (&self.ledger.spark, &self.table);
        match spark.execute(&format!("ALTER TABLE {table} {action}")) {
            Err(failure) if failure.kind == FailureKind::Store && !versions::has_history(spark, table)? => {
                Ok(Some(failure))
            }
            altered => altered.map(|()| None),
        }
    }

    fn loading(&mut self) -> Result<&mut Loading> {
        self.loading.as_mut().ok_or_else(not_started)
    }

    fn has_rows(&self) -> bool {
        self.base.as_ref().is_some_and(|base| base.rows > 0)
    }

    /// The SQL for the rows of `select`, or else for those of the stage.
    fn change(&mut self, select: Option<&str>) -> Result<(Change<'_>, &Ledger)> {
        let Loading { load, stage, .. } = self.loading.as_mut().ok_or_else(not_started)?;
        let selects = match select {
            Some(select) => vec![stage.renamed(select)],
            None => stage.selects()?,
        };
        let columns = self.base.as_ref().map_or(&[][..], |base| &base.columns);
        Ok((Change { loaded: change::typed(&selects, &load.columns), load, table: &self.table, columns }, &self.ledger))
    }

    /// Creates the table or adds columns to it, and sees that it is as the load expects.
    fn shape(&mut self) -> Result<()> {
        let load = self.loading()?.load.clone();
        let (spark, table) = (&self.ledger.spark, &self.table);
        match &load.change {
            TableChange::Keep => {}
            TableChange::Create => {
                let mapping = if needs_mapping(&load.columns) { MAPPING } else { "" };
                spark.execute(&format!("CREATE TABLE {table} USING delta {mapping} AS {}", no_rows(&load.columns)))?;
                self.find()?;
            }
            TableChange::Evolve { added, .. } | TableChange::Reshape { added, .. } => {
                if needs_mapping(added) && versions::has_history(spark, table)? {
                    spark.execute(&format!("ALTER TABLE {table} SET {MAPPING}"))?;
                }
                let declared = list(added.iter().map(|column| format!("{} {}", name(column), sql_type(column))));
                if self.alter(&format!("ADD COLUMNS ({declared})"))?.is_some() {
                    spark.execute(&format!(
                        "MERGE WITH SCHEMA EVOLUTION INTO {table} AS t USING ({}) AS s ON false WHEN NOT MATCHED THEN INSERT *",
                        no_rows(added)
                    ))?;
                }
                // The table counts as touched.
                self.base.iter_mut().for_each(|base| base.version = None);
            }
        }
        let now = catalog::describe(&self.ledger.spark.client, self.name.clone())?.map_or(Vec::new(), |it| it.columns);
        let is_there =
            |own: &&ColumnSchema| now.iter().any(|it| it.name == own.name && it.native_type == own.native_type);
        if let Some(column) = load.columns.iter().find(|own| !is_there(own)) {
            return Err(disturbed(format!(
                "another writer has changed the column `{}` of `{}`",
                column.name, self.name
            )));
        }
        self.base.iter_mut().for_each(|base| base.columns.clone_from(&now));
        Ok(())
    }

    /// Steps 3 and 4. `false` if there is no row to change.
    fn land(&mut self, state: &str) -> Result<bool> {
        let Some(loading) = &mut self.loading else { return Ok(false) };
        let (checked, rows) = (loading.checked.take().ok_or_else(not_finished)?, loading.stage.rows());
        let method = loading.load.method.clone();
        self.shape()?;
        if rows == 0 && (!self.has_rows() || matches!(method, Method::Append | Method::Merge { .. })) {
            return Ok(false);
        }
        let turn = self.lock.turn.clone();
        let expected = self.base.as_ref().filter(|_| method == Method::Append).map(|base| base.rows + rows);
        let (change, ledger) = self.change(None)?;
        let guard = |types: &[&str]| ledger.guard(&turn, types.iter().copied());
        let statement = change.statement(&checked.spans, checked.has_doubled_keys, &guard)?;
        ledger.add(&turn, Entry { event: INTENT, state: Some(state), rows: expected, ..Entry::default() })?;
        self.ending = Some(LOST);
        match self.ledger.spark.execute_as(&statement, turn.operation()) {
            Ok(()) => Ok(true),
            Err(failure) if failure.kind == FailureKind::Store => {
                self.ending = Some(LEFT);
                let before = self.base.as_ref().and_then(|base| base.version);
                let has_moved =
                    |before| versions::is_latest(&self.ledger.spark, &self.table, before).is_ok_and(|is| !is);
                Err(match self.explained(failure) {
                    // An append is not tried again, in case that version is its own.
                    failure if failure.kind == FailureKind::Store && before.is_some_and(has_moved) => match expected {
                        Some(_) => Failure { kind: FailureKind::InDoubt, ..failure },
                        None => disturbed(format!("another writer has changed `{}`: {failure}", self.name)),
                    },
                    failure => failure,
                })
            }
            Err(failure) => Err(Failure { kind: FailureKind::InDoubt, ..failure }),
        }
    }

    /// A statement that has lost against another run or writer may be tried again.
    fn explained(&self, failure: Failure) -> Failure {
        let is_later = |records: ledger::Records| records.keys().any(|turn| turn.number > self.lock.turn.number);
        if failure.kind != FailureKind::Store {
            return failure;
        }
        if self.ledger.records().is_ok_and(is_later) {
            return disturbed(format!("another refresh has taken over `{}`", self.name));
        }
        failure
    }

    /// The table's rows and version now, if only this load has made a version since it began.
    fn untouched(&self, has_landed: bool) -> Result<Option<(u64, u64)>> {
        let Some(Base { rows, version: Some(before), .. }) = self.base else { return Ok(None) };
        let Some(loading) = self.loading.as_ref().filter(|_| has_landed) else { return Ok(Some((rows, before))) };
        // A statement without rows may make no version, and another writer's must not be taken for it.
        let expected = before + u64::from(loading.stage.rows() > 0);
        let rows = count(&self.ledger.spark, &self.table)?;
        Ok(versions::is_latest(&self.ledger.spark, &self.table, expected)?.then_some((rows, expected)))
    }

    fn check(&mut self) -> Result<Written> {
        let (name, has_rows) = (self.name.clone(), self.has_rows());
        let Loading { stage, .. } = self.loading()?;
        let (mut written, is_given) = (Written { rows: stage.rows(), displaced: Vec::new() }, stage.rows_given > 0);
        let (change, Ledger { spark, .. }) = self.change(None)?;
        let (method, mut checked) = (&change.load.method, Checked::default());
        // A session that the cluster has dropped would have lost the view.
        if is_given && count(spark, &format!("({})", change.loaded))? != written.rows {
            return Err(Failure::new(FailureKind::Transient, "the cluster does not hold the rows that it was sent"));
        }
        let types: Vec<DataType> = change.key()?.iter().map(|(column, _)| column.ty).collect();
        let has_keys = !types.is_empty() && written.rows > 0;
        if has_keys && let Some(key) = spark.rows(&change.bad_key()?, &types)?.pop() {
            return Err(if key.contains(&Scalar::Null) {
                method.null_key(&name)
            } else {
                method.equal_keys(&name, &key)
            });
        }
        match method {
            Method::Buckets { scope, .. } => {
                let ty = change.column(&scope.column)?.0.ty;
                if has_keys && has_rows {
                    written.displaced = spark.rows(&change.displaced(scope)?, &[ty])?.concat();
                }
                if is_given || !written.displaced.is_empty() {
                    let spans = spark.rows(&change.spans(scope, !written.displaced.is_empty())?, &[ty; 2])?;
                    checked.spans = spans.into_iter().filter_map(|span| span.try_into().ok()).collect();
                }
            }
            Method::Merge { watermark, .. } if has_keys => {
                if watermark.is_some() {
                    written.rows = count(spark, &format!("({})", change.newest()?))?;
                }
                checked.has_doubled_keys = has_rows && count(spark, &format!("({})", change.doubled()?))? > 0;
            }
            _ => {}
        }
        self.loading()?.checked = Some(checked);
        Ok(written)
    }
}

impl Transaction for Write {
    fn bounds(&mut self, column: &ColumnSchema) -> Result<(Scalar, Scalar)> {
        let sql = format!("SELECT MIN({0}) AS least, MAX({0}) AS greatest FROM {1}", name(column), self.table);
        let mut bounds = self.ledger.spark.rows(&sql, &[column.ty; 2])?.concat().into_iter();
        Ok((bounds.next().unwrap_or(Scalar::Null), bounds.next().unwrap_or(Scalar::Null)))
    }

    fn start(&mut self, load: &Load) -> Result<()> {
        if let Some(column) = load.columns.iter().find(|column| column.ty == DataType::Unknown) {
            return Err(unsupported(format!("the column `{}` of `{}` holds nested values", column.name, self.name))
                .with_help("Expand the column in the query, or `exclude` it and set `schema = \"evolve\"`."));
        }
        if matches!(load.change, TableChange::Reshape { .. }) {
            return Err(unsupported("Spark cannot change a table's columns and its rows in one statement"));
        }
        let stage = Stage::new(&self.ledger, &self.lock.turn, load.columns.len());
        self.loading = Some(Loading { load: load.clone(), stage, checked: None });
        Ok(())
    }

    fn insert(&mut self, batch: &VectorBatch) -> Result<()> {
        let Loading { load, stage, .. } = self.loading()?;
        let added = if batch.rows == 0 { Ok(()) } else { stage.add_batch(batch, &load.columns) };
        added.map_err(|failure| self.explained(failure))
    }

    fn insert_select(&mut self, select: &str) -> Result<u64> {
        self.loading()?.stage.add_select(select).map_err(|failure| self.explained(failure))
    }

    fn insert_pinned(&mut self, selects: &[String], rows: Option<u64>) -> Result<u64> {
        self.loading()?.stage.add_pinned(selects, rows)
    }

    fn insert_lacking(&mut self, select: &str, watermark: &str, from: &Scalar) -> Result<u64> {
        let lacking = self.change(Some(select))?.0.lacking(watermark, from)?;
        self.insert_select(&lacking)
    }

    fn ask_of_loaded(&mut self, statement: &Statement, types: &[DataType]) -> Result<Vec<Vec<Scalar>>> {
        let Loading { load, stage, .. } = self.loading()?;
        let named = load.columns.iter().zip(1..).map(|(column, at): (_, usize)| format!("c{at} AS {}", name(column)));
        let (named, mut rows) = (list(named), Vec::new());
        for select in stage.selects()? {
            let sql = statement(&format!("SELECT {named} FROM ({select}) AS staged"));
            rows.append(
                &mut self.ledger.spark.rows(&sql.ok_or_else(|| refused("the loaded rows cannot be probed"))?, types)?,
            );
        }
        Ok(rows)
    }

    fn departed(&mut self) -> Result<Vec<Vec<Scalar>>> {
        let has_rows = self.has_rows();
        let (change, ledger) = self.change(None)?;
        let types: Vec<DataType> = change.key()?.iter().map(|(column, _)| column.ty).collect();
        let keys = match &change.load.method {
            Method::Buckets { scope, .. } if has_rows && !types.is_empty() => {
                ledger.spark.rows(&change.departed(scope)?, &types)
            }
            _ => Ok(Vec::new()),
        };
        keys.map_err(|failure| self.explained(failure))
    }

    fn finish(&mut self) -> Result<Written> {
        self.check().map_err(|failure| self.explained(failure))
    }

    fn commit(mut self: Box<Self>, state: &str) -> Result<()> {
        let has_landed = self.land(state)?;
        self.lock.renewal = None;
        let (rows, version) = self.untouched(has_landed).ok().flatten().unzip();
        // No later load looks for the stage of one that has ended.
        for statement in self.loading.take().iter().flat_map(|loading| loading.stage.removal(false)) {
            if let Err(failure) = self.ledger.spark.execute(&statement) {
                self.ledger.spark.client.options.warn(&format!("`{statement}` is left for you to run: {failure}"));
            }
        }
        let entry =
            Entry { event: LANDED, state: Some(state).filter(|_| !has_landed), rows, version, ..Entry::default() };
        match self.ledger.add(&self.lock.turn, entry) {
            Ok(()) => self.ending = None,
            Err(failure) if has_landed => {
                self.ending = Some(LEFT);
                let warning = format!("`{}` was loaded, but that could not be recorded: {failure}", self.name);
                self.ledger.spark.client.options.warn(&warning);
                return Ok(());
            }
            Err(failure) => return Err(failure),
        }
        if self.has_old_loads {
            // It may lose against another table's entry. The next run tries again.
            let _ = self.ledger.delete_before(&self.lock.turn);
        }
        Ok(())
    }
}

/// It works after Ctrl-C too. What it cannot do in time, the lease and the next load do.
impl Drop for Write {
    fn drop(&mut self) {
        let removal = self.loading.as_ref().map_or(Vec::new(), |loading| loading.stage.removal(false));
        let Some(event) = self.ending else { return };
        let ledger = Ledger { spark: self.ledger.spark.uninterrupted(), table: self.ledger.table.clone() };
        let (turn, (done, wait)) = (self.lock.turn.clone(), std::sync::mpsc::channel());
        let tidy = move || {
            let removed = removal.iter().try_for_each(|statement| ledger.spark.execute(statement));
            let _ = done.send(removed.and_then(|()| ledger.add(&turn, Entry { event, ..Entry::default() })));
        };
        if std::thread::Builder::new().spawn(tidy).is_ok() {
            let _ = wait.recv_timeout(CLEANUP_TIME);
        }
    }
}
