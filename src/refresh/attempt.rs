//! One attempt at one job: lock its destination, evaluate its query, plan the load, and carry it out up to the commit.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::check::before_loading;
use super::job::{self, Job};
use super::plan::calendar::Bucket;
use super::plan::table::TableFacts;
use super::plan::{Method as Planned, buckets, mapping, shrink};
use super::policy::{self, Partitioning};
use super::report::{Event, QueryRefresh, RefreshOptions};
use super::retry::{RetryState, Stop};
use super::state::State;
use super::task::Task;
use super::{apply, own_source, planner, record, staging};
use crate::connect::{Destination, Found, Transaction, refused};
use crate::fold::Folded;
use crate::plan::Relation;
use crate::runtime::Evaluation;
use crate::value::{Error, FailureKind, Result};
use crate::workspace::settings::{Method, Schema};

pub struct Attempt<'a> {
    job: &'a Job,
    options: &'a RefreshOptions,
    pub evaluation: Rc<Evaluation>,
    /// Set if the query runs for each partition, and has run for this one.
    partition: Option<Bucket>,
    outcome: Result<(Folded, Relation)>,
}

pub struct Opened {
    destination: Box<dyn Destination>,
    /// `None` in a dry run.
    transaction: Option<Box<dyn Transaction>>,
    pub found: Found,
}

/// A load that only its commit is left of.
pub struct Finished {
    pub transaction: Box<dyn Transaction>,
    pub state: State,
}

impl<'a> Attempt<'a> {
    fn evaluate(job: &'a Job, options: &'a RefreshOptions) -> Result<Attempt<'a>> {
        let with_range = |range, partition| {
            let evaluation = policy::evaluation(job, range);
            let outcome = policy::table(job, &evaluation).and_then(|table| Ok((before_loading(job, &table)?, table)));
            Attempt { job, options, evaluation, partition, outcome }
        };
        let Some((filter, settings)) = job.query.settings.range_filter.as_ref().zip(job.incremental()) else {
            return Ok(with_range(None, None));
        };
        if filter.only_compares && filter.polling(settings).is_none() {
            let shared = with_range(policy::open_range(), None);
            if shared.outcome.as_ref().is_ok_and(|(_, table)| policy::can_share(job, &shared.evaluation, table)) {
                return Ok(shared);
            }
        }
        let calendar = job::calendar(&job.project, settings);
        let mut covered = buckets::covered(settings, &calendar, job.today(), None, options)?;
        let mut latest = covered.pop().or(Some(calendar.bucket_of(job.today())));
        loop {
            let attempt = with_range(latest, latest);
            latest = covered.pop();
            if latest.is_none() || !policy::table(job, &attempt.evaluation).is_ok_and(|table| policy::is_blank(&table))
            {
                return Ok(attempt);
            }
        }
    }

    pub fn has_failed(&self) -> bool {
        self.outcome.is_err()
    }

    /// Fails if the query has so far been seen to take its rows from its destination.
    pub fn check_source(&self) -> Result<()> {
        let Ok((_, relation)) = &self.outcome else { return Ok(()) };
        own_source::check(self.job, &relation.plan)?;
        own_source::check_reads(self.job, &self.evaluation)
    }

    /// Whether loading it twice gives the same table as loading it once.
    pub fn is_repeatable(&self) -> bool {
        self.job.settings.method != Method::Append && !self.job.may_be_read_by(&self.evaluation)
    }

    /// Locks the destination, and only then evaluates the query, since a watermark may move during the wait.
    ///
    /// Where locking would create a file, the query must first be seen to evaluate. If it does not,
    /// nothing is opened.
    pub fn open(job: &'a Job, options: &'a RefreshOptions) -> Result<(Attempt<'a>, Option<Opened>)> {
        let destination = job.destination()?;
        if options.dry_run {
            let opened = Opened { found: destination.inspect()?, transaction: None, destination };
            return Ok((Attempt::evaluate(job, options)?, Some(opened)));
        }
        let trial = (!destination.is_established()?).then(|| Attempt::evaluate(job, options)).transpose()?;
        let trial = match trial.filter(|trial| !job.is_named_by(&trial.evaluation)) {
            Some(trial) if trial.has_failed() => return Ok((trial, None)),
            trial => trial,
        };
        let (transaction, found) = destination.begin()?;
        let opened = Opened { destination, transaction: Some(transaction), found };
        Ok((trial.map_or_else(|| Attempt::evaluate(job, options), Ok)?, Some(opened)))
    }

    /// `written` has the columns that the last run loaded, if the table is ours.
    pub fn task<'t>(
        &'t self,
        opened: &'t Opened,
        retry: &'t RetryState,
        written: Option<&'t [String]>,
    ) -> Result<Task<'t>> {
        let (job, (folded, relation)) = (self.job, self.outcome.as_ref().map_err(Clone::clone)?);
        let existing = opened.found.table.as_ref();
        let partitioning = self.partition.map(|_| Partitioning::of(job, relation, existing)).transpose()?;
        let (relation, columns) = match partitioning.as_ref().zip(self.partition) {
            Some((partitioning, bucket)) => partitioning.loaded(job, relation, bucket)?,
            None => (relation.clone(), mapping::map(relation, &job.settings)?),
        };
        let find = |role, name| Ok((role, mapping::position(&relation, &columns, role, name)?));
        let finders: Result<_> = match (&partitioning, job.incremental(), job.settings.method) {
            (Some(partitioning), ..) => Ok(vec![("bucket column", partitioning.date)]),
            (None, Some(settings), _) => [find("bucket column", &settings.column)].into_iter().collect(),
            (None, None, Method::Merge) => job.settings.key.iter().map(|name| find("key", name)).collect(),
            (None, None, _) => job.settings.watermark.iter().map(|name| find("watermark", name)).collect(),
        };
        let table = TableFacts {
            name: job.target(),
            existing,
            schema: schema(job)?,
            may_widen: opened.destination.widens_columns(),
            may_create: job.settings.allow_creation,
            replaces: job.settings.method == Method::Replace,
            written,
            may_take_over: self.options.full,
            finders: finders?,
        };
        Ok(Task {
            job,
            options: self.options,
            retry,
            evaluation: &self.evaluation,
            relation,
            columns,
            partitioning,
            filter_folds: folded.marked_filter_folds,
            destination: opened.destination.as_ref(),
            found: &opened.found,
            table,
        })
    }

    /// `None` in a dry run.
    pub fn load(
        &self,
        opened: Option<Opened>,
        retry: &RetryState,
        report: &mut QueryRefresh,
        tell: &dyn Fn(Event),
    ) -> Result<Option<Finished>, Stop> {
        let (job, (folded, _)) = (self.job, self.outcome.as_ref().map_err(Clone::clone)?);
        let mut opened = opened.ok_or_else(|| refused("the destination is not open"))?;
        let warnings = folded.notes.iter().filter(|note| note.is_warning());
        report.warnings.extend(warnings.map(|note| note.message.clone()).collect::<BTreeSet<_>>());

        let (transaction, found) = (opened.transaction.take(), &opened.found);
        let stored = match State::settled(found, &job.target()) {
            Err(damaged) if self.options.full && damaged.kind == FailureKind::Store => None,
            stored => stored?,
        };
        let written = stored.as_ref().map(|stored| stored.columns.clone());
        let is_unknown_file = found.has_file && stored.is_none();
        let mut state = State::resume(stored, found, &job.query.id, job.project.now.local());
        let loses_history = staging::remember_stores(job, self.options, &mut state, is_unknown_file)?;

        let task = self.task(&opened, retry, written.as_deref())?;
        let mut planned = planner::plan(&task, &mut state)?;
        planned.plan.may_shrink |= loses_history;
        let Some(mut transaction) = transaction else {
            if let (Planned::Buckets(buckets), false) = (&planned.plan.method, planned.plan.may_shrink) {
                let rows = buckets.kept_rows() + buckets.replaced().map(|step| step.rows).sum::<u64>();
                shrink::check(&job.target(), planned.plan.covered_rows, rows)?;
            }
            record::report(&task, &planned.plan, None, &state, report);
            return Ok(None);
        };
        let outcome = apply::apply(&task, &mut planned, state.baseline.as_ref(), transaction.as_mut(), tell)?;
        own_source::check_reads(job, &self.evaluation)?;
        record::record(&task, &planned.plan, &outcome, &mut state);
        record::report(&task, &planned.plan, Some(&outcome), &state, report);
        Ok(Some(Finished { transaction, state }))
    }
}

/// The job's `schema`, unless its store cannot alter a table inside a transaction.
fn schema(job: &Job) -> Result<Schema> {
    let is_warehouse = job.schema == Schema::Dynamic
        && job.store()?.dialect()?.is_some_and(|dialect| !dialect.semantics().reshapes_tables);
    if is_warehouse && job.settings.schema.is_some() {
        let message =
            format!("`{}` takes no `dynamic` schema, since its columns cannot change with its rows", job.target());
        return Err(
            Error::failure(FailureKind::Settings, message).with_help("Use `schema = \"evolve\"`, or drop the table.")
        );
    }
    Ok(if is_warehouse { Schema::Fixed } else { job.schema })
}
