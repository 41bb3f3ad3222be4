//! What an editor asks: the check of a few queries at a time, and the SQL of one step.

use std::rc::Rc;
use std::time::Duration;

use super::assess::Assessment;
use super::{CheckOptions, CheckReport, Checker, QueryCheck, Verdict, baseline, gate};
use crate::diagnostic::{Diagnostic, Problem};
use crate::runtime::{Lookup, OpenProject};
use crate::syntax::ast::Expr;
use crate::value::{Lazy, guard};
use crate::workspace::Query;
use crate::workspace::lock::Lock;
use crate::workspace::settings::CheckTarget;

/// How a query would fold if it ended at one of its steps.
pub struct StepPlan {
    pub target: CheckTarget,
    pub verdict: Verdict,
    /// Why it runs locally, cannot be judged or fails.
    pub reason: Option<Diagnostic>,
    /// Each with the name of its source.
    pub statements: Vec<(String, String)>,
}

impl Checker {
    /// It opens no connection, and takes every schema from `lock`.
    pub fn offline(project: &Rc<OpenProject>, lock: Rc<Lock>) -> Checker {
        let options = CheckOptions { offline: true, skip_steps: true, ..CheckOptions::default() };
        Checker::with(project, &options, Lookup::Locked(lock))
    }

    /// Whether `pqfold check` gives it a verdict.
    pub fn covers(&self, query: &Query) -> bool {
        !query.is_helper && !self.project.settings.excludes(&query.file)
    }

    /// `None` if it is interrupted or takes longer than `limit`. This checker must then not be used again.
    pub fn check_within(&self, query: &Rc<Query>, limit: Duration) -> Option<QueryCheck> {
        guard::within(Some(limit), || self.judge(query).ok())
    }

    /// Applies the levels, the allowances and the baseline to `checks`, which has an entry for each of `queries`.
    pub fn filter(&self, queries: &[&Rc<Query>], checks: Vec<QueryCheck>) -> (Vec<QueryCheck>, Option<Problem>) {
        let mut report = CheckReport { queries: checks, partitions_without_m: 0, excluded: 0, fixed: Vec::new() };
        gate::apply_settings(&self.project, queries, &mut report);
        let problem = baseline::apply(&self.project, &mut report).err();
        (report.queries, problem)
    }

    /// `expr` is the part of `query` that gives `value`.
    pub fn plan_step(&self, query: &Query, expr: Option<&Expr>, value: &Lazy) -> StepPlan {
        let assessment = self.assess(query, value, expr, false);
        let (verdict, mut statements) = (assessment.verdict(), Vec::new());
        let reason = match &assessment {
            Assessment::Plain => None,
            Assessment::Open { error, .. } | Assessment::Failed(error) => Some(self.project.diagnose(error)),
            Assessment::Plan(planned) => {
                for request in planned.folded.requests.iter().filter(|_| planned.gap.is_none()) {
                    statements.extend(request.statement().map(|sql| (request.source.name.to_string(), sql.to_owned())));
                }
                let cut = planned.cuts().first().filter(|_| verdict == Verdict::Partial);
                let cut = cut.map(|cut| Diagnostic::note(cut.code, &cut.message).at(self.project.place(cut.span)));
                cut.or_else(|| Some(self.project.diagnose(planned.gap.as_ref()?)))
            }
        };
        StepPlan { target: self.target(query), verdict, reason, statements }
    }
}
