//! What a project has chosen not to hear: the level of each code, and allowances in comments.

use std::rc::Rc;

use super::CheckReport;
use super::allowances::Allowances;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::workspace::{Project, Query};

fn is_about_folding(found: &Diagnostic) -> bool {
    use Code::*;
    let cuts =
        [LocalFunction, LocalStep, Stopped, LocalType, ObservedError, CrossSource, NeedsOrder, NativeQuery, TooComplex];
    cuts.into_iter().chain([PowerQuery, Unconfirmed, NoSqlSource]).any(|code| found.is(code))
}

/// `report` starts with an entry for each of `queries`.
pub fn apply_settings(project: &Project, queries: &[&Rc<Query>], report: &mut CheckReport) {
    let allowances = Allowances::read(project);
    for (at, checked) in report.queries.iter_mut().enumerate() {
        let query = queries.get(at).map(|query| query.index);
        checked.diagnostics.extend(query.into_iter().flat_map(|query| allowances.mistakes(query)));
        checked.diagnostics.retain_mut(|found| {
            let level = project.settings.levels.iter().find(|(code, _)| found.is(*code));
            let Some(severity) = level.map_or(Some(found.severity), |(_, level)| *level) else { return false };
            // Local steps are no fault in a query that need not fold, whatever level they have where it must.
            let is_excused = found.severity == Severity::Note && is_about_folding(found);
            found.severity = if is_excused || allowances.allow(query, found) { Severity::Note } else { severity };
            true
        });
    }
}
