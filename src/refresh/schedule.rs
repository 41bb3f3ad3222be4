//! The order of the queries, and the attempts at each.
//!
//! Which tables a query reads is only known for sure once it has run. So an attempt that turns out
//! to have read the destination of a query that is still to come is given up, and made again later.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use super::advice::{in_doubt, with_repair};
use super::attempt::{Attempt, Finished};
use super::conflicts::conflicts;
use super::job::{Access, Job};
use super::report::{Event, QueryRefresh, RefreshOptions, RefreshReport, RefreshStatus};
use super::retry::{RetryState, Stop};
use super::runs::{self, OpenRun};
use super::staging;
use super::state::{Run, RunOutcome};
use super::survey::catalog;
use crate::diagnostic::{Diagnostic, Problem, Severity};
use crate::runtime::{Evaluation, OpenProject};
use crate::value::{FailureKind, Result, guard};
use crate::workspace::settings::{Method, Target};

/// The waits before each further attempt after a lost connection or a deadlock.
const PAUSES: [Duration; 3] = [Duration::from_millis(100), Duration::from_millis(500), Duration::from_secs(2)];

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Waiting,
    Running,
    Ended(RefreshStatus),
}

/// What lasts over all attempts at one job.
struct Visit {
    report: QueryRefresh,
    retry: RetryState,
    /// `None` in a dry run.
    run: Option<OpenRun>,
    /// Whether the destination's state holds this run.
    is_recorded: bool,
    /// Whether the last attempt could not lock the destination, or lost it, so that it is no place to record that.
    is_cut_off: bool,
}

struct Schedule<'a> {
    jobs: &'a [Job],
    progress: Vec<Progress>,
    options: &'a RefreshOptions,
    tell: &'a dyn Fn(Event),
    reports: Vec<QueryRefresh>,
}

/// Loads the selected queries, and the staged ones that they read. It fails, before any is loaded,
/// only if their settings cannot go together.
pub fn refresh(
    project: &Rc<OpenProject>,
    options: &RefreshOptions,
    tell: &dyn Fn(Event),
) -> Result<RefreshReport, Problem> {
    let selected = project.selected.iter().filter(|query| !Job::all(project, query).is_empty());
    let wanted = selected.flat_map(|query| staging::read_by(project, query, true).into_iter().chain([query.clone()]));
    let indexes: BTreeSet<usize> = wanted.map(|query| query.index).collect();
    let jobs: Vec<Job> = indexes.iter().flat_map(|index| Job::all(project, &project.queries[*index])).collect();
    let mut findings = indexes.iter().flat_map(|index| conflicts(project, &project.queries[*index], Access::Online));
    if let Some(conflict) = findings.find(|finding| finding.severity == Severity::Error) {
        for job in jobs.iter().filter(|_| !options.dry_run) {
            let run = OpenRun::start(job);
            let failed = run.ended(RunOutcome::Failed, 0, Some(&conflict.message));
            // The error that matters is the conflict.
            let _ = run.close(job, Some(&failed));
        }
        return Err(conflict.into());
    }
    if let Some((from, to)) = options.from.zip(options.to).filter(|(from, to)| from >= to) {
        return Err(Diagnostic::usage(format!("there is no day from {from} up to {to}"))
            .help("The end is exclusive.")
            .into());
    }
    guard::stop_on(project.options.interrupt.clone());
    let mut schedule =
        Schedule { jobs: &jobs, progress: vec![Progress::Waiting; jobs.len()], options, tell, reports: Vec::new() };
    (0..jobs.len()).for_each(|index| schedule.visit(index));
    for file in project.damaged() {
        let (id, name, status) = (file.id.clone(), file.name.clone(), RefreshStatus::Failed);
        let (error, help) = (Some(file.problem.to_string()), file.problem.help.clone());
        let report = QueryRefresh { id, name, status, error, help, ..QueryRefresh::default() };
        tell(Event::Finished { query: &report, cause: Some(&file.problem) });
        schedule.reports.push(report);
    }
    Ok(RefreshReport { queries: schedule.reports })
}

impl Schedule<'_> {
    fn visit(&mut self, index: usize) {
        if self.progress[index] != Progress::Waiting {
            return;
        }
        self.progress[index] = Progress::Running;
        let job = &self.jobs[index];
        let run = (!self.options.dry_run).then(|| OpenRun::start(job));
        let mut visit = Visit {
            report: QueryRefresh::default(),
            retry: RetryState::default(),
            run,
            is_recorded: false,
            is_cut_off: false,
        };
        let mut cause = None;
        match guard::grow(|| self.run(index, &mut visit)) {
            Ok(()) => {}
            Err(Stop::Needs(other)) => {
                let error = Some(format!("it needs {}, which was not loaded", self.jobs[other].query.id));
                visit.report = QueryRefresh { status: RefreshStatus::Skipped, error, ..self.blank_report(index) };
            }
            Err(Stop::Failed(error) | Stop::Unrepeatable(error) | Stop::Retry(_, error)) => {
                let diagnostic = job.project.diagnose(&error);
                let (error, help) = (Some(diagnostic.to_string()), diagnostic.help.clone());
                visit.report = QueryRefresh { status: RefreshStatus::Failed, error, help, ..self.blank_report(index) };
                cause = Some(diagnostic);
            }
        }
        let report = visit.close(job);
        self.progress[index] = Progress::Ended(report.status);
        (self.tell)(Event::Finished { query: &report, cause: cause.as_ref() });
        self.reports.push(report);
    }

    fn blank_report(&self, index: usize) -> QueryRefresh {
        let job = &self.jobs[index];
        let conflicts = conflicts(&job.project, &job.query, Access::Online).into_iter();
        let prefix = format!("{}: ", job.query.id);
        let warnings = conflicts.map(|found| found.message.trim_start_matches(&prefix).to_owned()).collect();
        QueryRefresh {
            id: job.query.id.clone(),
            name: job.query.name.clone(),
            destination: job.label(),
            method: job.settings.method.to_string(),
            warnings,
            ..QueryRefresh::default()
        }
    }

    /// Runs `other` unless it has run, and stops if it was not loaded.
    fn require(&mut self, other: usize) -> Result<(), Stop> {
        self.visit(other);
        match self.progress[other] {
            Progress::Ended(RefreshStatus::Failed | RefreshStatus::Skipped) => Err(Stop::Needs(other)),
            _ => Ok(()),
        }
    }

    fn run(&mut self, index: usize, visit: &mut Visit) -> Result<(), Stop> {
        let jobs = self.jobs;
        let (job, named) = (&jobs[index], jobs[index].project.reached_by(&jobs[index].query));
        let is_first = |other: &Job| {
            // What is added to a table must come after what replaces it.
            let replaces = other.settings.method == Method::Replace && job.settings.method != Method::Replace;
            named.iter().skip(1).any(|query| query.index == other.query.index)
                || replaces && job.has_destination_of(other)
        };
        (0..jobs.len()).filter(|other| is_first(&jobs[*other])).try_for_each(|other| self.require(other))?;
        // It goes on if one of these fails, since the rows that it removes may be what stops them.
        self.parents(index).into_iter().for_each(|parent| self.visit(parent));
        let mut pauses = PAUSES.iter();
        loop {
            guard::poll()?;
            (self.tell)(Event::Started { id: &job.query.id });
            (visit.report, visit.is_cut_off) = (self.blank_report(index), true);
            let error = match self.attempt(index, visit) {
                Ok(()) => return Ok(()),
                Err(Stop::Needs(other)) => {
                    self.require(other)?;
                    continue;
                }
                Err(Stop::Unrepeatable(error)) => return Err(Stop::Failed(in_doubt(job, &error, false))),
                Err(Stop::Retry(reason, _)) if visit.retry.learn(reason.clone()) => continue,
                Err(Stop::Failed(error) | Stop::Retry(_, error)) => error,
            };
            let is_in_doubt = error.is(FailureKind::InDoubt);
            let is_passing = is_in_doubt || error.is(FailureKind::Transient);
            visit.is_cut_off |= is_passing;
            // After an interruption, another attempt would only hide that a commit is in doubt.
            let Some(pause) = pauses.next().filter(|_| is_passing && guard::poll().is_ok()) else {
                return Err(Stop::Failed(if is_in_doubt {
                    in_doubt(job, &error, true)
                } else {
                    with_repair(job, error)
                }));
            };
            (self.tell)(Event::Retrying { id: &job.query.id, cause: error.message() });
            std::thread::sleep(*pause);
        }
    }

    /// The other jobs whose tables the evaluation has named: in M, in a native query or through a view.
    fn inputs(&self, index: usize, evaluation: &Evaluation) -> Result<Vec<usize>> {
        let others = || self.jobs.iter().enumerate().filter(|(other, _)| *other != index);
        let mut tables =
            catalog::named_in_sql(evaluation, |source| others().any(|(_, job)| job.is_reached_by(source)))?;
        tables.extend(evaluation.engine.named_tables());
        let is_named = |job: &Job| tables.iter().any(|(source, table)| job.may_write(source, table));
        let own = &self.jobs[index];
        // A query that takes its watermark from one of its destinations must load that one last.
        let is_input = |job: &Job| {
            if job.query.index == own.query.index { is_named(own) && !is_named(job) } else { is_named(job) }
        };
        Ok(others().filter(|(_, job)| is_input(job)).map(|(other, _)| other).collect())
    }

    /// The other jobs to whose tables the destination has a foreign key.
    fn parents(&self, index: usize) -> Vec<usize> {
        let job = &self.jobs[index];
        let has_neighbour = self
            .jobs
            .iter()
            .enumerate()
            .any(|(other, neighbour)| other != index && neighbour.is_in(&job.settings.store));
        let (Target::Table(own), true) = (&job.settings.target, has_neighbour) else { return Vec::new() };
        // A table that cannot be described fails its own attempt.
        let keys = job
            .store()
            .and_then(|store| store.describe(own))
            .ok()
            .flatten()
            .map_or(Vec::new(), |table| table.foreign_keys);
        let is_parent =
            |other: &Job| keys.iter().any(|key| !key.incoming && other.writes(&job.settings.store, &key.other_table));
        (0..self.jobs.len()).filter(|other| is_parent(&self.jobs[*other])).collect()
    }

    /// Stops if one of `inputs` is yet to be loaded in this run.
    fn check_inputs(&self, inputs: &[usize], report: &mut QueryRefresh) -> Result<(), Stop> {
        for (other, job) in inputs.iter().map(|other| (*other, &self.jobs[*other])) {
            let warning =
                || format!("it reads `{}` before {} loads it, since each needs the other", job.target(), job.query.id);
            match self.progress[other] {
                Progress::Ended(RefreshStatus::Ok) => {}
                Progress::Running if report.warnings.contains(&warning()) => {}
                Progress::Running => report.warnings.push(warning()),
                _ => return Err(Stop::Needs(other)),
            }
        }
        Ok(())
    }

    /// One of `inputs` that a dry run has found to need its table created or altered.
    fn would_change(&self, inputs: &[usize]) -> Option<&str> {
        let changes = |id: &&str| {
            self.reports
                .iter()
                .any(|report| report.id == *id && (!report.schema_changes.is_empty() || report.is_unplanned))
        };
        inputs.iter().map(|other| self.jobs[*other].query.id.as_str()).find(changes)
    }

    fn attempt(&self, index: usize, visit: &mut Visit) -> Result<(), Stop> {
        let (job, options, report) = (&self.jobs[index], self.options, &mut visit.report);
        let (attempt, opened) = Attempt::open(job, options)?;
        visit.is_cut_off = false;
        attempt.check_source()?;
        let named =
            || (attempt.evaluation.engine.named_tables().len(), attempt.evaluation.engine.native_queries().len());
        let (inputs, named_at_first) = (self.inputs(index, &attempt.evaluation)?, named());
        self.check_inputs(&inputs, report)?;
        if let Some(other) = self.would_change(&inputs).filter(|_| options.dry_run && attempt.has_failed()) {
            report.warnings.push(format!("a dry run cannot plan it before {other} has been loaded"));
            report.is_unplanned = true;
            return Ok(());
        }
        let loaded = attempt.load(opened, &visit.retry, report, self.tell);
        if named() != named_at_first {
            self.check_inputs(&self.inputs(index, &attempt.evaluation)?, report)?;
        }
        let is_repeatable = attempt.is_repeatable();
        // A read that the M has left half done could keep the commit waiting.
        drop(attempt);
        let (Some(Finished { transaction, mut state }), Some(run)) = (loaded?, &visit.run) else { return Ok(()) };
        state.add_run(run.ended(RunOutcome::Ok, report.rows_written, None));
        // A file gets a state beside it only where that guards its history.
        let has_state = matches!(job.settings.target, Target::Table(_)) || !state.filled_from.is_empty();
        let text = if has_state { state.text()? } else { String::new() };
        (self.tell)(Event::Committing);
        guard::poll()?;
        transaction
            .commit(&text)
            .map_err(|failure| match failure.kind {
                FailureKind::InDoubt if !is_repeatable => Stop::Unrepeatable(failure.into()),
                _ => failure.into(),
            })
            .inspect_err(|_| visit.is_cut_off = true)?;
        visit.is_recorded = has_state;
        Ok(())
    }
}

impl Visit {
    /// Records the run, unless its commit has.
    fn close(mut self, job: &Job) -> QueryRefresh {
        let Some(run) = self.run else { return self.report };
        let outcome = match self.report.status {
            RefreshStatus::Ok => RunOutcome::Ok,
            RefreshStatus::Failed => RunOutcome::Failed,
            RefreshStatus::Skipped => RunOutcome::Skipped,
        };
        let ended = run.ended(outcome, self.report.rows_written, self.report.error.as_deref());
        let may_store = |run: &Run| run.outcome != RunOutcome::Ok && !self.is_cut_off && guard::poll().is_ok();
        let is_recorded = self.is_recorded || may_store(&ended) && runs::store_in_table(job, &ended).unwrap_or(false);
        if let Err(error) = run.close(job, (!is_recorded).then_some(&ended)) {
            self.report.warnings.push(format!("this run cannot be recorded in the project's folder: {error}"));
        }
        self.report
    }
}
