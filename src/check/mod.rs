//! What can be said about queries without reading a row: verdicts, SQL, snapshots and the lock
//! file. Also the one check that does read rows, which compares folded results with local ones.

mod allowances;
mod assess;
pub mod baseline;
mod carried;
mod compare;
mod course;
mod evidence;
mod findings;
mod forms;
mod gate;
mod lineage;
mod live;
mod locking;
mod model;
mod outline;
mod policy;
mod remainder;
mod report;
mod ruling;
mod saved;
pub mod snapshot;
mod steps;
mod usage;
mod written;

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

pub use baseline::BaselineEntry;
pub use compare::{Agreement, compare};
pub use lineage::{Input, Lineage, Tracer};
pub use locking::{Locking, relock};
pub use report::{BucketFilter, CheckOptions, CheckReport, ClusterCheck, QueryCheck, StepCheck, Verdict};
pub use saved::{AgainstSaved, against_saved};

use crate::diagnostic::{Code, Diagnostic, Problem, Severity};
use crate::plan::{Operator, Plan, Relation};
use crate::refresh;
use crate::runtime::{Evaluation, Lookup, OpenProject, Purpose, Schemas};
use crate::syntax::Span;
use crate::syntax::ast::Expr;
use crate::value::{Error, FailureKind, Lazy, guard};
use crate::workspace::settings::CheckTarget;
use crate::workspace::{Body, Query};
use assess::Assessment;
use course::Reach;
use outline::Outlines;

type Result<T> = std::result::Result<T, Problem>;

/// Checks queries in one evaluation, so that what they share is computed once.
pub struct Checker {
    pub project: Rc<OpenProject>,
    pub evaluation: Rc<Evaluation>,
    options: CheckOptions,
    lookup: Lookup,
    outlines: Outlines,
}

impl Checker {
    /// Takes schemas from the lock file or, without one, from the catalogs.
    pub fn new(project: &Rc<OpenProject>, options: &CheckOptions) -> Result<Checker> {
        let lookup = match project.read_lock()? {
            Some(lock) => Lookup::Locked(Rc::new(lock)),
            None if options.offline => Lookup::Locked(Rc::default()),
            None => Lookup::Catalogs,
        };
        Ok(Checker::with(project, options, lookup))
    }

    fn with(project: &Rc<OpenProject>, options: &CheckOptions, lookup: Lookup) -> Checker {
        let purpose = Purpose::Offline {
            lookup: lookup.clone(),
            dialect: options.dialect.map(crate::connectors::DialectName::dialect),
        };
        let evaluation = Evaluation::new(project, purpose);
        Checker {
            project: project.clone(),
            outlines: Outlines::new(&evaluation),
            evaluation,
            lookup,
            options: options.clone(),
        }
    }

    fn schemas(&self) -> Option<&Schemas> {
        self.evaluation.engine.schemas.as_ref()
    }

    pub fn check_selected(&self) -> Result<CheckReport> {
        let is_checked = |file: &str| self.options.unfiltered || !self.project.settings.excludes(file);
        let checked: Vec<&Rc<Query>> = self.project.selected.iter().filter(|query| is_checked(&query.file)).collect();
        let (scopes, selected) = (&self.project.scopes, &self.project.selected);
        // A model without any M has no query to be selected.
        let is_covered = |at: usize| {
            selected.iter().any(|query| query.scope == at)
                || !self.project.queries.iter().any(|query| query.scope == at)
        };
        let covered = scopes.iter().enumerate().filter(|(at, _)| is_covered(*at));
        let partitions_without_m = covered.map(|(_, scope)| scope.partitions_without_m).sum();
        let damaged =
            self.project.damaged().filter(|file| is_checked(&file.file)).map(|file| Ok(QueryCheck::of_damaged(file)));
        let queries: Vec<_> = checked.iter().map(|query| self.check(query)).chain(damaged).collect::<Result<_>>()?;
        let excluded = selected.len() + self.project.damaged().count() - queries.len();
        let mut report = CheckReport { queries, partitions_without_m, excluded, fixed: Vec::new() };
        if !self.options.unfiltered {
            gate::apply_settings(&self.project, &checked, &mut report);
            if !self.options.skip_baseline {
                baseline::apply(&self.project, &mut report)?;
            }
        }
        Ok(report)
    }

    /// It fails only if it is interrupted: whatever is wrong with the query is in the report.
    pub fn check(&self, query: &Rc<Query>) -> Result<QueryCheck> {
        let options = &self.project.options;
        match (options.timed(&query.id, || (self.judge(query), guard::is_late())), options.query_timeout) {
            ((Err(_), true), Some(limit)) => self.stop_if_interrupted().map(|()| self.timed_out(query, limit)),
            ((judged, _), _) => judged,
        }
    }

    fn timed_out(&self, query: &Query, limit: Duration) -> QueryCheck {
        let message = format!("{} timed out after {} s", query.id, limit.as_secs_f64());
        let late = Diagnostic::error(Code::Limit, message)
            .help("Look for a step that never ends, or raise --query-timeout.")
            .at(self.project.place(query.span));
        let report = QueryCheck::new(query, self.target(query), self.must_fold(query));
        QueryCheck { verdict: Verdict::Error, has_timed_out: true, diagnostics: vec![late], ..report }
    }

    fn judge(&self, query: &Rc<Query>) -> Result<QueryCheck> {
        let mut report = QueryCheck::new(query, self.target(query), self.must_fold(query));
        let mut conflicts = refresh::conflicts(&self.project, query, refresh::Access::Offline);
        report.diagnostics.clone_from(&query.findings);
        if report.target == CheckTarget::PowerQuery {
            report.diagnostics.extend(query.refusals.iter().cloned());
        }
        if self.is_loaded_elsewhere(query) {
            for conflict in conflicts.iter_mut().filter(|conflict| conflict.severity == Severity::Error) {
                let message = format!("`pqfold refresh` cannot load {}", conflict.message);
                *conflict = Diagnostic {
                    help: conflict.help.take(),
                    ..Diagnostic::note(Code::CannotRefresh, message).at(conflict.place.take())
                };
            }
        }
        report.has_conflicts = conflicts.iter().any(|conflict| conflict.severity == Severity::Error);
        report
            .diagnostics
            .extend([conflicts, self.outlines.warnings(query), query.refresh_warnings(report.target)].concat());

        let mut assessment = match self.outlines.mistake(query) {
            Some(error) => Assessment::Failed(error),
            None => self.assess_query(query),
        };
        if assessment.verdict() == Verdict::Unknown {
            assessment = self.certain_stop(query).unwrap_or(assessment);
        }
        self.stop_if_interrupted()?;
        report.verdict = assessment.verdict();
        // The help for a cut counts the steps that fold, where that is cheap.
        let is_blamed =
            report.must_fold && report.verdict == Verdict::Partial && query.steps().len() <= steps::MOST_EXACT;
        if !self.options.skip_steps || is_blamed {
            report.steps = self.steps(query, report.verdict);
        }
        self.complete(query, &assessment, report)
    }

    /// Checks an expression that is in no query. `value` is its value in this checker's evaluation.
    pub fn check_expression(&self, name: &str, expr: &Rc<Expr>, value: &Lazy) -> Result<QueryCheck> {
        let mut query = Query::new(name, "input", PathBuf::new(), expr.span, Body::M(expr.clone()));
        query.index = self.project.queries.len();
        let query = Rc::new(query);
        let assessment = self.assess(&query, value, Some(expr), false);
        let report = QueryCheck {
            verdict: assessment.verdict(),
            id: name.into(),
            ..QueryCheck::new(&query, self.target(&query), false)
        };
        self.complete(&query, &assessment, report)
    }

    /// Adds the SQL and the diagnostics.
    fn complete(&self, query: &Rc<Query>, assessment: &Assessment, mut report: QueryCheck) -> Result<QueryCheck> {
        if let Assessment::Plan(planned) = assessment {
            report.assumed_schema = !planned.assumed.is_empty();
            for request in planned.folded.requests.iter().filter(|_| planned.gap.is_none()) {
                report.sql.extend(request.statement().map(str::to_owned));
                report.sources.extend(request.statement().map(|_| request.source.name.to_string()));
            }
            let mut dialects = planned.folded.requests.iter().filter_map(|request| request.source.dialect());
            if planned.gap.is_none() && dialects.any(|dialect| dialect.semantics().is_cluster) {
                let step = planned.folded.cuts.first().and_then(|cut| self.project.step_at(cut.step));
                let runs_all = planned.folded.verdict == crate::fold::Verdict::Full;
                report.cluster = Some(ClusterCheck { runs_all, rows_return_at: step.map(|step| step.to_string()) });
            }
            let reach = planned.course.as_ref().and_then(|course| course.filter);
            let folds = reach.map_or(planned.folded.marked_filter_folds, |reach| !matches!(reach, Reach::Local(_)));
            if folds && report.verdict != Verdict::None {
                report.bucket_filter = report.bucket_filter.and(Some(BucketFilter::Folded));
            }
            if !self.options.skip_steps
                && report.verdict == Verdict::Partial
                && report.target == CheckTarget::Pqfold
                && !report.sql.is_empty()
            {
                report.remainder = remainder::describe(&self.project, &planned.folded.remainder);
            }
        }
        if let Some(filter) = &query.settings.range_filter {
            self.check_policy(query, assessment, &filter.comparisons, &mut report);
        }
        self.add_findings(query, assessment, &mut report);
        if let Assessment::Plan(planned) = assessment
            && let Some(table) = &planned.table
        {
            report.diagnostics.extend(self.unfit_destination(query, table));
            report.diagnostics.extend(self.missing_columns(query, table));
        }
        self.stop_if_interrupted()?;
        Ok(report)
    }

    fn stop_if_interrupted(&self) -> Result<()> {
        guard::poll().map_err(|error| self.evaluation.problem(&error))
    }

    fn target(&self, query: &Query) -> CheckTarget {
        self.options.target.unwrap_or_else(|| self.project.target(query))
    }

    fn must_fold(&self, query: &Query) -> bool {
        let has_promised = || query.settings.require_folding.is_none() && snapshot::records_full(&self.project, query);
        self.project.must_fold(query) || has_promised()
    }

    /// Whether Fabric loads it as its export says, so that what only pqfold's refresh refuses is no fault.
    fn is_loaded_elsewhere(&self, query: &Query) -> bool {
        self.target(query) == CheckTarget::PowerQuery && !query.settings.has_stated_load
    }

    /// Whether the destination's settings, and the table in the lock file, still fit the query.
    fn unfit_destination(&self, query: &Rc<Query>, table: &Relation) -> Option<Diagnostic> {
        let locked = |source: &_, table: &_| self.schemas()?.locked_destination(source, table);
        let refusal = |table: &Relation| {
            refresh::check_destinations(&self.project, query, table, &locked)
                .err()
                .filter(|error| !error.is(FailureKind::NeedsSchema))
        };
        let (error, place): (Error, _) = (refusal(table)?, self.project.place(query.span));
        // Fabric lets a query read the table that it loads, so there only the columns count.
        let columns = || table.with_plan(Plan::new(Operator::Fetch { request: 0, columns: table.ids() }, Span::NONE));
        let Some(error) = (if self.is_loaded_elsewhere(query) { refusal(&columns()) } else { Some(error.clone()) })
        else {
            let message = format!("`pqfold refresh` cannot load {}: {}", query.name, error.message());
            return Some(Diagnostic::note(Code::CannotRefresh, message).at(place));
        };
        let message = format!("{} does not fit its destination: {}", query.name, error.message());
        let help = error.help().unwrap_or("Change the query or the table, and then run `pqfold lock`.");
        Some(Diagnostic::error(Code::Destination, message).help(help).at(place))
    }
}
