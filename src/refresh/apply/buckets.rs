//! Replaces the changed buckets, and loads the rows outside them that the destination must not lose.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::HashSet;

use super::keyless::{self, Baselines, Search};
use super::likeness::Likeness;
use super::lookup::KeySet;
use super::writer::{self, Start, Writer};
use super::{BucketsOutcome, Load, Outcome, in_engine};
use crate::connect::{Method, Range, Scope, TableChange, Transaction, refused};
use crate::plan::Relation;
use crate::refresh::plan::buckets::BucketPlan;
use crate::refresh::plan::calendar::Bucket;
use crate::refresh::plan::drift::Drift;
use crate::refresh::plan::fingerprint::{BucketCounts, DayCounts};
use crate::refresh::retry::{Retry, Stop};
use crate::refresh::rows::{self, Rows};
use crate::refresh::state::Baseline;
use crate::refresh::survey::origin::{Origin, OriginKind, Probed};
use crate::refresh::survey::statement::Statement;
use crate::refresh::survey::window::Dated;
use crate::value::{Date, Error, FailureKind, Result, Scalar, VectorBatch};

struct Replacement<'a> {
    load: Load<'a>,
    plan: &'a BucketPlan,
    outcome: BucketsOutcome,
}

pub fn load(
    load: Load,
    plan: &BucketPlan,
    mut origin: Origin,
    baseline: Option<&Baseline>,
    transaction: &mut dyn Transaction,
) -> Result<Outcome, Stop> {
    let outcome = BucketsOutcome { loaded: vec![(0, true); plan.steps.len()], ..BucketsOutcome::default() };
    if !plan.has_work() && load.plan.table.change == TableChange::Keep {
        let lacks_baseline = load.plan.key.is_empty() && baseline.is_none();
        let baseline = if lacks_baseline { keyless::baseline(load, plan, &mut origin)? } else { None };
        return Ok(Outcome { buckets: BucketsOutcome { baseline, ..outcome }, ..Outcome::default() });
    }
    let mut replacement = Replacement { load, plan, outcome };
    let is_keyless = load.plan.key.is_empty();
    let now = if is_keyless { keyless::baseline(load, plan, &mut origin)? } else { None };
    let baselines = Baselines { before: baseline, now: now.as_ref() };
    let selects = replacement.selects(&origin)?;
    let alike = selects.is_some().then_some(&origin.spec);
    let mut search = if is_keyless { Search::new(load, plan, baselines, alike)? } else { None };
    // A search must see the rows that are loaded.
    let mut writer = match selects.filter(|_| search.is_none()) {
        Some(selects) => replacement.insert_selects(&origin, &selects, transaction)?,
        None => replacement.insert_changed(&mut origin, search.as_mut(), transaction)?,
    };
    if let Some(search) = search {
        search.run(&mut origin, &mut |batch| replacement.insert_found(&mut writer, batch))?;
    } else if !is_keyless {
        replacement.restore(&mut origin, &mut writer)?;
        replacement.follow(&mut origin, &mut writer)?;
    }
    replacement.outcome.baseline = now;
    replacement.probe_again(&origin)?;
    let is_racing = !origin.is_consistent() && !origin.is_partitioned() && !load.task.retry.has(&Retry::OneStatement);
    // A snapshot must end before the write is finished.
    drop(origin);
    match replacement.finish(writer) {
        // A row that moves between two statements can be in both.
        Err(Stop::Retry(Retry::EqualKeys, error)) if is_racing => Err(Stop::Retry(Retry::OneStatement, error)),
        finished => finished,
    }
}

impl<'a> Replacement<'a> {
    /// The statements that give the rows of the changed buckets.
    fn statements(&self, dated: &Dated, jobs: usize) -> Result<Vec<Statement>> {
        let relation = self.load.task.selected()?;
        let has_undated = self.plan.replaced().any(|step| step.bucket.is_none() && step.rows > 0);
        let shares = self.plan.shares(jobs).into_iter().map(|spans| (spans, false));
        let statement = |(spans, undated): (Vec<Bucket>, bool)| {
            let statement = Statement::of(&dated.within(&relation, &spans, undated))?;
            Ok(statement.ok_or_else(|| refused("the query folds in another way for some of its buckets"))?)
        };
        shares.chain(has_undated.then_some((Vec::new(), true))).map(statement).collect()
    }

    /// The `SELECT`s with which the database can load itself, if the probe can be repeated on what they load.
    fn selects(&self, origin: &Origin) -> Result<Option<Vec<String>>> {
        let OriginKind::Probed(probed) = &origin.kind else { return Ok(None) };
        let statements = self.statements(&origin.spec.dated, 1)?;
        let selects: Option<Vec<_>> =
            statements.iter().map(|statement| in_engine::select(self.load, statement)).collect();
        // Buckets without rows need no statement.
        let could_select = || in_engine::select(self.load, &probed.prober.statement).is_some();
        Ok(selects.filter(|selects| (!selects.is_empty() || could_select()) && self.loaded_names(probed).is_some()))
    }

    /// The table's name for each column of the probed statement, if all are loaded.
    fn loaded_names(&self, probed: &Probed) -> Option<Vec<&'a str>> {
        let (columns, table) = (&self.load.task.columns, &self.load.plan.table.columns);
        let name = |id| Some(table[columns.iter().position(|column| column.field.id == id)?].name.as_str());
        probed.prober.statement.request.columns.iter().map(|column| name(column.id)).collect()
    }

    fn start(&self, table: Drift, origin_is_consistent: bool, in_engine: bool) -> Result<Start> {
        let (plan, column) = (self.plan, &table.columns[self.plan.date]);
        if !column.ty.has_date() {
            let message =
                format!("the bucket column `{}` would be stored as {}, and not as a date", column.name, column.ty);
            let help = "Give it the type date, datetime or datetimezone, in the query and in the table.";
            return Err(Error::failure(FailureKind::Settings, message).with_help(help));
        }
        let replaced: Vec<Bucket> = plan.replaced().filter_map(|step| step.bucket).collect();
        let together = if self.load.task.destination.keeps_buckets_apart() { 1 } else { usize::MAX };
        let mut ranges: Vec<Range> =
            replaced.chunks(together).flat_map(|buckets| plan.calendar.ranges(buckets, column.ty)).collect();
        ranges.extend(
            plan.ahead.is_replaced.then(|| Range { start: plan.calendar.edge(plan.ahead.from, column.ty), end: None }),
        );
        let scope = Scope { column: column.name.clone(), ranges, takes_nulls: plan.replaces(None) };
        // The source has kept such a key unique. No row gives way in an empty table, nor to a group of another day.
        let key = &self.load.plan.key;
        let meets_no_row = self.load.stored.is_none() && origin_is_consistent
            || key.columns.contains(&plan.date) && !self.load.plan.updates;
        let is_needless = key.is_inferred && !key.is_presumed && meets_no_row;
        let key = if is_needless { Vec::new() } else { key.names(&table.columns) };
        let reads_table = self.load.stored.is_some() && (key.is_empty() || !plan.restores.is_empty());
        let method = Method::Buckets { scope, key, updates: self.load.plan.updates };
        let expected_rows = (!plan.counts_later).then(|| plan.replaced().map(|step| step.rows).sum());
        Ok(Start { table, method, expected_rows, in_engine, reads_table })
    }

    /// Unless it is pinned, the write cannot join the probe's snapshot. So what it has loaded is probed too, and must be
    /// the same.
    fn insert_selects(
        &mut self,
        origin: &Origin,
        selects: &[String],
        transaction: &'a mut dyn Transaction,
    ) -> Result<Writer<'a>, Stop> {
        let OriginKind::Probed(probed) = &origin.kind else { return Err(refused("the source was not probed").into()) };
        let start = self.start(self.load.plan.table.clone(), probed.is_snapshot, true)?;
        let mut writer = Writer::start(self.load, transaction, start)?;
        if let Some(pinned) = selects.iter().map(|select| probed.store.pinned(select)).collect::<Option<Vec<_>>>() {
            let steps = self.plan.steps.iter().zip(&mut self.outcome.loaded);
            steps.filter(|(step, _)| step.reason.is_some()).for_each(|(step, (rows, _))| *rows = step.rows);
            let rows = self.plan.replaced().map(|step| step.rows).sum();
            writer.insert_in_engine(|transaction| transaction.insert_pinned(&pinned, Some(rows)))?;
            return Ok(writer);
        }
        for select in selects {
            writer.insert_in_engine(|transaction| transaction.insert_select(select))?;
        }
        let (prober, names) = (&probed.prober, self.loaded_names(probed).unwrap_or_default());
        let answer = writer.transaction.ask_of_loaded(&|select| prober.sql_over(select, &names), &prober.types());
        let loaded =
            BucketCounts::of(&prober.counts(answer.map_err(|failure| writer.stop(failure))?), &self.plan.covered);
        for (step, (rows, _)) in
            self.plan.steps.iter().zip(&mut self.outcome.loaded).filter(|(step, _)| step.reason.is_some())
        {
            let count = loaded.get(&self.plan.covered, step.bucket);
            if count
                .is_none_or(|count| count.rows != step.rows || count.fingerprint(prober.spec.mode) != step.fingerprint)
            {
                return Err(Retry::OutsideEngine.because("the source has changed since the probe"));
            }
            *rows = step.rows;
        }
        Ok(writer)
    }

    fn insert_changed(
        &mut self,
        origin: &mut Origin,
        mut search: Option<&mut Search>,
        transaction: &'a mut dyn Transaction,
    ) -> Result<Writer<'a>, Stop> {
        let (task, plan, is_consistent) = (self.load.task, self.plan, origin.is_consistent());
        let (mark, fetched) = (task.evaluation.reads.mark(), Rc::new(RefCell::new(DayCounts::new())));
        let has_local_steps =
            matches!(&origin.kind, OriginKind::Probed(probed) if probed.prober.statement.has_local_steps());
        let passing = if let OriginKind::Probed(probed) = &origin.kind { probed.passing } else { None };
        let mut passed = Some(DayCounts::new());
        let rows: Rows = match &mut origin.kind {
            OriginKind::Probed(probed) => {
                let (dated, store, fetched) = (&origin.spec.dated, &probed.store, fetched.clone());
                let streams = self.statements(dated, task.jobs())?.into_iter().map(move |statement| {
                    // Without local steps, the rows that are loaded are those that were fetched.
                    let date = statement.column(&dated.field).filter(|_| has_local_steps).map(|(position, _)| position);
                    let (calendar, fetched) = (dated.calendar, fetched.clone());
                    statement.read(&**store, &task.job.project.budget, move |batch| {
                        let days =
                            date.and_then(|date| batch.columns.get(date)).map(|dates| rows::days(dates, &calendar));
                        days.into_iter()
                            .flatten()
                            .for_each(|day| fetched.borrow_mut().entry(day).or_default().add(1, None, 0));
                    })
                });
                rows::evaluated(rows::interleaved(streams, task.jobs()), &task.columns, task.zone())
            }
            OriginKind::Kept(spool, _) => Box::new(spool.replay().map(|batch| {
                let batch = batch?;
                let days = rows::days(&batch.columns[plan.date], &plan.calendar);
                rows::pick(batch, |row| plan.replaces(days[row]))
            })),
        };
        let (rows, table) = writer::typed(self.load, rows)?;
        let mut writer = Writer::start(self.load, transaction, self.start(table, is_consistent, false)?)?;
        for batch in rows {
            let batch = batch?;
            passed = passing.zip(passed).and_then(|(passing, counts)| {
                passing.count(counts, &batch, &rows::days(&batch.columns[plan.date], &plan.calendar))
            });
            let batch = writer.fit(&batch)?;
            for run in rows::days(&batch.columns[plan.date], &plan.calendar).chunk_by(|left, right| left == right) {
                // No later run would delete such a row before it loads it again.
                let Some(step) = plan.step_of(run[0]).filter(|step| plan.steps[*step].reason.is_some()) else {
                    let name = &writer.table.columns[plan.date].name;
                    let message =
                        format!("the source gave a row whose `{name}` is outside the buckets that were asked for");
                    return Err(refused(message).into());
                };
                self.outcome.loaded[step].0 += run.len() as u64;
            }
            search.iter_mut().for_each(|search| search.note_loaded(&batch));
            writer.insert(&batch)?;
        }

        self.outcome.reads_outside = has_local_steps && !task.evaluation.reads.since(mark).is_empty();
        let fetched = BucketCounts::of(&fetched.borrow(), &plan.covered);
        for (step, (loaded, is_described)) in plan.steps.iter().zip(&mut self.outcome.loaded) {
            let fetched =
                fetched.get(&plan.covered, step.bucket).filter(|_| has_local_steps).map_or(*loaded, |count| count.rows);
            *is_described = (plan.counts_later || fetched == step.rows) && !self.outcome.reads_outside;
        }
        if let (OriginKind::Probed(probed), true) = (&origin.kind, plan.counts_later) {
            let days = passed.map_or_else(|| probed.prober.run(&*probed.store), Ok)?;
            self.outcome.counted = Some(BucketCounts::of(&days, &plan.covered));
        }
        Ok(writer)
    }

    /// Loads rows that were found outside the changed buckets.
    fn insert_found(&mut self, writer: &mut Writer, batch: &VectorBatch) -> Result<(), Stop> {
        let batch = writer.fit(batch)?;
        for day in rows::days(&batch.columns[self.plan.date], &self.plan.calendar) {
            *self.outcome.found.entry(day).or_default() += 1;
        }
        writer.insert(&batch)
    }

    /// Loads the source's rows of the buckets that have lost rows, where the destination lacks their key. The others
    /// stay as they are, since the source may have purged them.
    fn restore(&mut self, origin: &mut Origin, writer: &mut Writer) -> Result<(), Stop> {
        let (task, plan, key) = (self.load.task, self.plan, &self.load.plan.key.columns);
        let buckets: Vec<Bucket> = plan.restores.iter().map(|shortfall| shortfall.bucket).collect();
        if buckets.is_empty() {
            return Ok(());
        }
        let narrow =
            |relation: &Relation| Ok(Dated::at(relation, plan.date, plan.calendar)?.around(relation, &buckets, false));
        let (likeness, mut held) = (Likeness::of(task, &writer.table.columns)?, HashSet::default());
        let restored = |batch: &VectorBatch| {
            let days = rows::days(&batch.columns[plan.date], &plan.calendar).into_iter();
            let keys = days.zip(likeness.hashes(batch, [key]));
            keys.map(|(day, [key])| plan.restore_of(day).map(|_| key)).collect::<Vec<_>>()
        };
        if let Some(stored) = self.load.stored {
            for batch in stored.rows(&narrow(&stored.relation)?)? {
                held.extend(restored(&batch?).into_iter().flatten());
            }
        }
        for batch in origin.rows(task, &narrow, buckets.clone())? {
            let batch = batch?;
            let keys = restored(&batch);
            self.insert_found(writer, &rows::pick(batch, |row| keys[row].is_some_and(|key| !held.contains(&key)))?)?;
        }
        Ok(())
    }

    /// Loads the rows that have left the changed buckets, wherever the source has them now.
    fn follow(&mut self, origin: &mut Origin, writer: &mut Writer) -> Result<(), Stop> {
        let (task, plan, key) = (self.load.task, self.plan, &self.load.plan.key);
        // A row with another date has another key.
        if !plan.removes_rows() || key.columns.contains(&plan.date) {
            return Ok(());
        }
        let departed = writer.transaction.departed().map_err(|failure| writer.stop(failure))?;
        if key.is_inferred && departed.iter().flatten().any(|value| *value == Scalar::Null) {
            return Err(Retry::NullKey.because("a row has a null in its key"));
        }
        if departed.is_empty() {
            return Ok(());
        }
        let likeness = Likeness::of(task, &writer.table.columns)?;
        let keys = KeySet::new(&likeness, &task.columns, &key.columns, &departed);
        let narrow = |relation: &Relation| Ok(keys.narrow(relation));
        for batch in origin.rows(task, &narrow, plan.unreplaced.clone())? {
            self.insert_found(writer, &keys.pick(batch?)?)?;
        }
        Ok(())
    }

    /// A source without snapshots may have changed while it was read, and changed back by the next probe.
    fn probe_again(&mut self, origin: &Origin) -> Result<(), Stop> {
        let OriginKind::Probed(probed) = &origin.kind else { return Ok(()) };
        if probed.is_snapshot {
            return Ok(());
        }
        let counts = BucketCounts::of(&probed.prober.run(&*probed.store)?, &self.plan.covered);
        for (step, (_, is_described)) in self.plan.steps.iter().zip(&mut self.outcome.loaded) {
            let count = counts.get(&self.plan.covered, step.bucket).cloned().unwrap_or_default();
            // Only a key shows whether a row that has left a bucket was read in another, or in none.
            if count.rows < step.rows && self.load.plan.key.is_empty() {
                return Err(Retry::OneStatement.because("the source has changed since the probe"));
            }
            *is_described &= count.fingerprint(probed.prober.spec.mode) == step.fingerprint;
        }
        Ok(())
    }

    fn finish(mut self, mut writer: Writer) -> Result<Outcome, Stop> {
        let plan = self.plan;
        let moved = self.outcome.found.iter().filter(|(day, _)| plan.restore_of(**day).is_none()).map(|(_, rows)| rows);
        writer.check_shrink(
            plan.kept_rows() + self.outcome.loaded.iter().map(|(rows, _)| rows).chain(moved).sum::<u64>(),
        )?;
        let written = writer.finish()?;
        let displaced =
            written.displaced.iter().map(|date| plan.calendar.day_of(date)).filter(|day| !plan.clears(*day));
        displaced.for_each(|day| *self.outcome.displaced.entry(day).or_default() += 1);
        // Either the fingerprint of such a bucket has missed a change, or the key is not unique. Loading it too mends
        // the one and shows the other.
        let is_suspect = |day: &Option<Date>| !plan.may_miss_changes() && plan.step_of(*day).is_some();
        let suspects: BTreeSet<_> = self.outcome.displaced.keys().copied().filter(is_suspect).collect();
        if !suspects.is_empty() {
            return Err(Retry::Replace(suspects)
                .because("a loaded row has the same key as a row of a bucket that has not changed"));
        }
        Ok(Outcome {
            rows_written: written.rows,
            in_engine: writer.in_engine,
            table: Some(writer.table),
            buckets: self.outcome,
        })
    }
}
