//! From a verdict to the diagnostics that explain it, and to whether it fails.

use super::assess::{Assessment, Assumption, Planned};
use super::course::{Course, InTheWay, Reach};
use super::{BucketFilter, Checker, QueryCheck, Verdict};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::fold::Finding;
use crate::runtime::WhyAssumed;
use crate::syntax::Span;
use crate::value::{Error, FailureKind, print};
use crate::workspace::settings::CheckTarget;
use crate::workspace::{Query, settings};

/// An error if `fails`, and otherwise a note.
fn gate(fails: bool) -> Severity {
    if fails { Severity::Error } else { Severity::Note }
}

fn how_to_accept(query: &Query) -> String {
    format!("set `require_folding = false` under [query.{}].", settings::key(&query.id))
}

impl Checker {
    pub(super) fn add_findings(&self, query: &Query, assessment: &Assessment, report: &mut QueryCheck) {
        let mut found = match assessment {
            Assessment::Plan(planned) => self.of_plan(query, planned, report),
            Assessment::Plain => Vec::new(),
            Assessment::Open { error, reads_sql, .. } => {
                report.assumed_schema = *reads_sql && error.is(FailureKind::NeedsSchema);
                vec![self.of_open(query, error, *reads_sql, report)]
            }
            Assessment::Failed(error) => vec![self.project.diagnose(error)],
        };
        if report.verdict == Verdict::None && report.bucket_filter.is_some() {
            let message =
                format!("{} is incremental and reads no SQL source, so every refresh reads all of it", query.name);
            let help = format!("To accept that, {}", how_to_accept(query));
            let unfolded = Diagnostic::new(gate(report.must_fold), Code::NoSqlSource, message);
            found.push(Diagnostic { help: report.must_fold.then_some(help), ..unfolded });
        }
        for mut diagnostic in found {
            diagnostic.place = diagnostic.place.or_else(|| self.project.place(query.span));
            if !report.diagnostics.contains(&diagnostic) {
                report.diagnostics.push(diagnostic);
            }
        }
    }

    fn of_open(&self, query: &Query, error: &Error, reads_sql: bool, report: &QueryCheck) -> Diagnostic {
        let is_excused = query.settings.allows_local_steps() && report.bucket_filter == Some(BucketFilter::Folded);
        let matters = report.must_fold && report.verdict == Verdict::Unknown && !is_excused;
        // What pqfold lacks is no fault of a query that runs elsewhere.
        let is_our_lack = report.target == CheckTarget::PowerQuery && error.is(FailureKind::Unsupported);
        let fails = matters && reads_sql && !error.is(FailureKind::NeedsSchema) && !is_our_lack;
        let cause = self.project.diagnose(error);
        let reason = error.message().trim_end_matches('.');
        let help = match error.as_failure().map(|failure| failure.kind) {
            Some(FailureKind::Unsupported) if fails => Some(format!("To accept it as it is, {}", how_to_accept(query))),
            _ if fails => Some(format!("Make the step independent of the rows, or {}", how_to_accept(query))),
            Some(FailureKind::NeedsSchema) if reads_sql => {
                Some("Run `pqfold lock` to record the source's tables.".to_owned())
            }
            _ => None,
        };
        let is_unconfirmed = matters && is_our_lack;
        Diagnostic {
            severity: if is_unconfirmed { Severity::Warning } else { gate(fails) },
            code: if is_unconfirmed { Code::Unconfirmed.name() } else { cause.code },
            message: format!("{} cannot be checked completely: {reason}", query.name),
            label: Some(reason.to_owned()),
            ..cause.more_help(help)
        }
    }

    fn of_plan(&self, query: &Query, planned: &Planned, report: &QueryCheck) -> Vec<Diagnostic> {
        let (folded, name) = (&planned.folded, &query.name);
        let mut found = Vec::new();
        // Power BI asks only that a policy's range filter folds.
        let is_excused = query.settings.allows_local_steps() && report.bucket_filter == Some(BucketFilter::Folded);
        let must_fold = report.must_fold && !is_excused;
        let is_for_power_query = report.target == CheckTarget::PowerQuery;
        let own_course = (planned.course.is_none() && must_fold && report.verdict == Verdict::Partial)
            .then(|| self.course(query, planned, report.target));
        let course = planned.course.as_ref().or(own_course.as_ref());
        let follows_filter = |finding: &Finding| {
            let course = planned.course.as_ref().filter(|course| course.filter.is_some());
            query.settings.allows_local_steps()
                && course.is_some_and(|course| !course.up_to_filter.contains(&finding.step))
        };
        for cut in planned.cuts().iter().filter(|_| report.verdict == Verdict::Partial) {
            let fails = must_fold && !follows_filter(cut);
            let mut diagnostic = self.of_finding(cut, gate(fails), &format!("{name} does not fully fold"));
            if fails {
                diagnostic.help = Some(self.advice(query, cut, course, report));
            }
            found.push(diagnostic);
        }
        if let Some(course) = planned.course.as_ref().filter(|_| is_for_power_query) {
            let unconfirmed =
                course.unconfirmed.iter().cloned().chain(self.unconfirmed_order(course).filter(|_| is_excused));
            for finding in unconfirmed {
                let severity =
                    if report.must_fold && !follows_filter(&finding) { Severity::Warning } else { Severity::Note };
                found.push(self.of_finding(&finding, severity, &format!("{name} may not fold")));
            }
        }
        if let Some(course) = &planned.course {
            // The warning says as much already.
            let is_said = is_for_power_query && !course.unconfirmed.is_empty();
            let missing = course.missing.as_ref().filter(|_| report.verdict == Verdict::Unknown);
            found
                .extend(missing.filter(|_| !is_said).map(|error| self.of_open(query, error, course.reads_sql, report)));
            if let Some(lack) =
                planned.gap.as_ref().filter(|error| missing.is_none() && error.is(FailureKind::Unsupported))
            {
                let message = format!("{name} can be checked and not run: {}", lack.message());
                found.push(Diagnostic { severity: Severity::Note, message, ..self.project.diagnose(lack) });
            }
        }
        if report.verdict == Verdict::Partial
            && report.bucket_filter == Some(BucketFilter::Local)
            && query.settings.range_filter.is_none()
        {
            let message =
                format!("the bucket filter of {name} does not reach the source, so every refresh reads all of it");
            let help =
                "Keep the bucket column as the source gives it, and put no limit, index or buffer after a local step.";
            found.push(Diagnostic::note(Code::LocalBucketFilter, message).help(help));
        }
        // These are about pqfold's own statements.
        for note in folded.notes.iter().filter(|_| planned.gap.is_none()) {
            let severity = if note.is_warning() && !is_for_power_query { Severity::Warning } else { Severity::Note };
            found.push(Diagnostic { label: None, ..self.of_finding(note, severity, name) });
        }
        if !is_for_power_query && !self.options.skip_steps {
            let lead = format!("{name} folds further in pqfold than in Power Query");
            let cuts = self.course(query, planned, CheckTarget::PowerQuery).cuts;
            let is_ours =
                |cut: &&Finding| cut.code == Code::PowerQuery && !planned.cuts().iter().any(|own| own.step == cut.step);
            found.extend(cuts.iter().filter(is_ours).map(|cut| self.of_finding(cut, Severity::Note, &lead)));
        }
        found.extend(planned.assumed.iter().map(|assumption| self.of_assumption(assumption)));
        found
    }

    fn of_finding(&self, finding: &Finding, severity: Severity, lead: &str) -> Diagnostic {
        let diagnostic = Diagnostic::new(severity, finding.code, format!("{lead}: {}", finding.message));
        let place = self.project.place(finding.span).or_else(|| self.project.place(finding.step));
        Diagnostic {
            help: finding.help.clone(),
            step: self.project.step_at(finding.step).or_else(|| self.project.step_at(finding.span)),
            ..diagnostic.at(place).label(&finding.message)
        }
    }

    fn of_assumption(&self, Assumption { source, table, span }: &Assumption) -> Diagnostic {
        let message =
            format!("the columns of {} in {source} are assumed", table.as_deref().unwrap_or("a native query"));
        let note = |message| Diagnostic::note(Code::AssumedSchema, message);
        let diagnostic = match self.schemas().map_or(WhyAssumed::NotLocked, |schemas| schemas.why_assumed(source)) {
            WhyAssumed::NotLocked => note(message).help("Run `pqfold lock` to record them."),
            WhyAssumed::NoConnection => {
                note(message).help("Add a connection for it (`pqfold init`), and run `pqfold lock`.")
            }
            WhyAssumed::Unreachable(failure) => {
                Diagnostic::warning(Code::CatalogUnreachable, format!("{message}, because {failure}"))
                    .help("Fix the connection, or commit the pqfold.lock that `pqfold lock` writes.")
            }
        };
        diagnostic.at(self.project.place(*span))
    }

    fn step_name(&self, span: Span) -> String {
        self.project.step_at(span).map_or("the filter".to_owned(), |step| print::identifier(&step).to_string())
    }

    /// For a range filter that comes after a local step which it does not depend on.
    fn unconfirmed_order(&self, course: &Course) -> Option<Finding> {
        let Some(Reach::IfReordered(step)) = course.filter else { return None };
        let message = "the range filter folds only if Power Query moves it before this local step";
        let help = Some("Move this step after the range filter, which then folds.".to_owned());
        Some(Finding { help, ..Finding::new(Code::Unconfirmed, message, step, step) })
    }

    fn moving(&self, InTheWay { filter, has_company, may_feed_filter, .. }: &InTheWay) -> String {
        let steps = if *has_company { "the local steps" } else { "this step" };
        let unless = if *may_feed_filter { ", unless it reads a column that is filled" } else { "" };
        format!("Moving {steps} after {} would let that filter fold{unless}. ", self.step_name(*filter))
    }

    fn advice(&self, query: &Query, cut: &Finding, course: Option<&Course>, report: &QueryCheck) -> String {
        let folding = report.steps.iter().filter(|step| step.folds).count();
        let bucket_filter = match report.bucket_filter {
            Some(BucketFilter::Folded) => ", and the bucket filter still reaches the source",
            Some(BucketFilter::Local) => ", and the bucket filter does not reach the source",
            None => "",
        };
        let extent = match (folding, report.steps.len()) {
            (_, 0) => String::new(),
            (1, all) => format!("1 of {all} steps folds{bucket_filter}. "),
            (_, all) => format!("{folding} of {all} steps fold{bucket_filter}. "),
        };
        // pqfold moves a filter before a local column by itself.
        let matters = report.target == CheckTarget::PowerQuery || cut.span == cut.step;
        let in_the_way = course.and_then(|course| course.in_the_way.iter().find(|found| found.step == cut.step));
        let moving = in_the_way.filter(|_| matters).map(|found| self.moving(found)).unwrap_or_default();
        // The course has the same cut with a rewrite.
        let twin =
            course.and_then(|course| course.cuts.iter().find(|own| (own.code, own.span) == (cut.code, cut.span)));
        let remedy =
            twin.unwrap_or(cut).help.as_ref().map_or("Remove this step, or".to_owned(), |help| format!("{help} Or"));
        format!("{extent}{moving}{remedy} {}", how_to_accept(query))
    }
}
