//! The diagnostics of one query, in a form that outlasts edits around them.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use super::analysis::Analysis;
use super::document::Document;
use super::lines::{encloses, touch};
use super::values::value_of;
use crate::check::{Checker, QueryCheck, Verdict};
use crate::diagnostic::{Code, Diagnostic, Place, Severity};
use crate::eval::Globals;
use crate::syntax::{self, Span};
use crate::workspace::{Meaning, Query, steps_of};

/// Bytes of a file, by its name in reports.
pub type Stretch = (Arc<str>, Range<usize>);

#[derive(Clone)]
pub struct Finding {
    pub at: Stretch,
    /// Without its places, which would keep old texts alive.
    pub diagnostic: Diagnostic,
    /// Whether it is where the query stops folding.
    pub is_cut: bool,
    /// Whether it lies in another query, which this one is made from.
    pub is_inherited: bool,
    /// Whether `pqfold check` does not report it there, so that it is only for a file that is open.
    pub is_extra: bool,
    pub cause: Option<Stretch>,
}

fn stretch(analysis: &Analysis, place: &Place) -> Stretch {
    if let Some((_, range)) = &place.source {
        return (place.file.clone(), range.clone());
    }
    let text = analysis.texts.get(&place.file).cloned().unwrap_or_default();
    let offset = |line: usize, column: usize| {
        let start: usize = text.split_inclusive('\n').take(line - 1).map(str::len).sum();
        text[start..].char_indices().nth(column - 1).map_or(text.len(), |(at, _)| start + at)
    };
    (place.file.clone(), offset(place.line, place.column)..offset(place.end_line, place.end_column))
}

fn stretch_of(analysis: &Analysis, span: Span) -> Option<Stretch> {
    analysis.project.sources.locate(span).map(|location| (location.name, location.range))
}

impl Finding {
    /// One without a place goes to the start of `file`.
    pub fn new(analysis: &Analysis, diagnostic: &Diagnostic, file: &str) -> Finding {
        let at = diagnostic.place.as_ref().map_or_else(|| (file.into(), 0..0), |place| stretch(analysis, place));
        let diagnostic = Diagnostic { place: None, callers: Vec::new(), ..diagnostic.clone() };
        Finding { at, diagnostic, is_cut: false, is_inherited: false, is_extra: false, cause: None }
    }

    pub fn of_check(analysis: &Analysis, query: &Query, check: &QueryCheck) -> Vec<Finding> {
        let accepted = check.baselined.iter().map(|found| Diagnostic { severity: Severity::Note, ..found.clone() });
        let (mut findings, mut awaits_cut) =
            (Vec::new(), check.verdict == Verdict::Partial || query.problem().is_some());
        for diagnostic in check.diagnostics.iter().cloned().chain(accepted) {
            let mut finding = Finding::new(analysis, &diagnostic, &query.file);
            finding.is_cut = awaits_cut && diagnostic.code.starts_with("pqfold::fold::");
            awaits_cut &= !finding.is_cut;
            if let Some(owner) = owner(analysis, query, &finding.at) {
                finding.is_inherited = true;
                let matters = diagnostic.severity > Severity::Note || finding.is_cut;
                findings.extend(matters.then(|| finding.pointer(analysis, query, &owner)));
            }
            findings.push(finding);
        }
        findings
    }

    /// An inherited finding again, at the name in `query` that leads to it.
    fn pointer(&self, analysis: &Analysis, query: &Query, owner: &Query) -> Finding {
        let project = &analysis.project;
        let leads_there = |name: &syntax::ast::Name| match project.meaning(query.scope, Some(query), &name.text) {
            Meaning::Query(named) => project.reached_by(named).iter().any(|reached| reached.index == owner.index),
            _ => false,
        };
        let name = query.expr().map(syntax::free_names).unwrap_or_default().into_iter().find(leads_there);
        let at = stretch_of(analysis, name.map_or(query.span, |name| name.span));
        let message = format!("in {}: {}", owner.name, self.diagnostic.message);
        Finding {
            at: at.unwrap_or_else(|| (query.file.as_str().into(), 0..0)),
            diagnostic: Diagnostic { message, ..self.diagnostic.clone() },
            is_inherited: false,
            is_extra: true,
            cause: Some(self.at.clone()),
            ..*self
        }
    }
}

/// The other query that holds a place, among those that `query` is made from.
fn owner(analysis: &Analysis, query: &Query, (file, range): &Stretch) -> Option<Rc<Query>> {
    let holds = |query: &Query| {
        let broken = || query.problem()?.place.as_ref().map(|place| stretch(analysis, place));
        let extent = query.expr().and_then(|expr| stretch_of(analysis, expr.span)).or_else(broken);
        extent.is_some_and(|(own, extent)| own == *file && encloses(&extent, range))
    };
    if holds(query) {
        return None;
    }
    analysis.project.reached_by(query).into_iter().find(|other| holds(other))
}

/// What is still known of a query that does not parse: its unknown names, and how its last whole step folds.
pub fn beside_typo(
    analysis: &Analysis,
    document: &Document,
    checker: &Checker,
    query: &Query,
) -> Option<Vec<Diagnostic>> {
    let is_own = |piece: &&_| analysis.context(document, piece).own.is_some_and(|own| own.index == query.index);
    let piece = document.pieces.iter().filter(|piece| !piece.part.errors.is_empty()).find(is_own)?;
    let (steps, globals) = (steps_of(&piece.part.value), checker.evaluation.globals(query.scope, Some(query)));
    let is_sound = |span: Span| !piece.part.guesses.iter().any(|guess| touch(guess, &span.range()));
    // The typo may be in the name of the step that is meant.
    let has_all_names = steps.iter().all(|step| is_sound(step.name.span) || step.value.span.range().is_empty());
    let is_unknown = |name: &&syntax::ast::Name| {
        let in_sound_step = steps.iter().any(|step| step.value.span.contains(name.span) && is_sound(step.value.span));
        in_sound_step && matches!(analysis.project.meaning(query.scope, Some(query), &name.text), Meaning::Other)
    };
    let names = if has_all_names { syntax::free_names(&piece.part.value) } else { Vec::new() };
    let errors = names.iter().filter(is_unknown).filter_map(|name| globals.lookup(name).force().err());
    let mut found: Vec<Diagnostic> = errors.map(|error| analysis.project.diagnose(&error)).collect();

    let last = steps.iter().take_while(|step| is_sound(step.value.span)).last();
    if let Some(step) = last.filter(|step| found.is_empty() && has_all_names && !piece.is_guessed(&step.value)) {
        let value = value_of(checker, analysis.context(document, piece), piece, &step.value);
        let plan = checker.plan_step(query, Some(&step.value), &value);
        found.extend(plan.reason.and_then(|reason| match plan.verdict {
            Verdict::Partial => Some(Diagnostic {
                message: format!("{} does not fully fold: {}", query.name, reason.message),
                ..reason
            }),
            verdict => (verdict == Verdict::Error && reason.is(Code::Raised)).then_some(reason),
        }));
    }
    Some(found)
}
