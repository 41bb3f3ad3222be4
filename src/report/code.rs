//! A query's M, as lines of coloured tokens with its steps and its findings among them.

use std::ops::Range;

use serde_json::{Value, json};

use super::secrets::Secrets;
use crate::check::QueryCheck;
use crate::diagnostic::Diagnostic;
use crate::syntax::{self, Span, TokenClass};
use crate::workspace::{Body, Project, Query};

pub struct Code {
    /// Each a list of `[class, text, whether a finding points at it]`.
    pub lines: Vec<Vec<Value>>,
    /// The number of the first line in its file, if the file has these lines as they are.
    pub first_line: usize,
    /// The first and the last line of each step.
    pub steps: Vec<Value>,
    /// For each diagnostic, the last line that it points at.
    pub findings: Vec<Option<usize>>,
}

fn class(class: TokenClass) -> &'static str {
    match class {
        TokenClass::Keyword => "keyword",
        TokenClass::Number => "number",
        TokenClass::Text => "text",
        TokenClass::Comment => "comment",
        TokenClass::Identifier | TokenClass::Punctuation | TokenClass::Invalid => "",
    }
}

/// The bytes of its file that a diagnostic points at, if it has something to say about just those.
fn pointed<'a>(diagnostic: &'a Diagnostic, file: &str) -> Option<&'a Range<usize>> {
    let place = diagnostic.place.as_ref().filter(|place| diagnostic.label.is_some() && *place.file == *file)?;
    place.source.as_ref().map(|(_, range)| range)
}

/// M that does not parse is left out, since there is no telling where its secrets are.
pub fn of(project: &Project, query: &Query, check: &QueryCheck, secrets: &Secrets) -> Option<Code> {
    let (Body::M(expr) | Body::Parameter(_, expr)) = &query.body else { return None };
    let file = project.sources.get(expr.span.file)?;
    let whole = with_parentheses(&file.text, expr.span)?;
    let (text, start) = (file.text.get(whole.clone())?, whole.start as u32);
    let span_of =
        |range: &Range<usize>| Span { start: start + range.start as u32, end: start + range.end as u32, ..expr.span };
    let place = project.sources.locate(span_of(&(0..text.len())))?;
    let marks: Vec<_> = check.diagnostics.iter().map(|found| pointed(found, &place.name)).collect();

    let (mut lines, mut findings, mut done) = (vec![Vec::new()], vec![None; marks.len()], 0);
    let mut starts = Vec::new();
    for (kind, range) in syntax::tokens(text) {
        let span = span_of(&range);
        let in_file = marks.iter().any(Option::is_some).then(|| project.sources.locate(span)).flatten();
        let is_in = |mark: &Option<&Range<usize>>| {
            mark.zip(in_file.as_ref()).is_some_and(|(it, own)| it.contains(&own.range.start))
        };
        let shown = secrets.token(kind, &text[range.clone()], span);
        let goes_on = marks.iter().zip(&findings).any(|(mark, line)| is_in(mark) && Option::<usize>::is_some(line));
        append(&mut lines, "", &text[done..range.start], goes_on);
        starts.push((span.start, lines.len() - 1));
        append(&mut lines, class(kind), &shown, marks.iter().any(is_in));
        marks
            .iter()
            .zip(&mut findings)
            .filter(|(mark, _)| is_in(mark))
            .for_each(|(_, line)| *line = Some(lines.len() - 1));
        done = range.end;
    }
    let line =
        |offset: u32| starts[..starts.partition_point(|(start, _)| *start <= offset)].last().map_or(0, |it| it.1);
    let steps = query.steps().iter().zip(&check.steps).map(|(step, check)| {
        let (first, last) = (line(step.name.span.start), line(step.value.span.end.saturating_sub(1)));
        json!({ "first": first, "last": last, "folds": check.folds })
    });
    let first_line = if place.end_line - place.line + 1 == lines.len() { place.line } else { 1 };
    Some(Code { steps: steps.collect(), lines, first_line, findings })
}

/// The span of an expression leaves out the parentheses at its ends. This takes in those that it needs.
fn with_parentheses(text: &str, span: Span) -> Option<Range<usize>> {
    let (mut start, mut end) = (span.start as usize, span.end as usize);
    let own = text.get(start..end)?;
    let (mut open, mut unopened) = (0_usize, 0);
    for (_, range) in syntax::tokens(own) {
        match &own[range] {
            "(" => open += 1,
            ")" if open == 0 => unopened += 1,
            ")" => open -= 1,
            _ => {}
        }
    }
    for _ in 0..unopened {
        start = text[..start].trim_end().strip_suffix('(').map_or(start, str::len);
    }
    for _ in 0..open {
        end = text[end..].trim_start().strip_prefix(')').map_or(end, |rest| text.len() - rest.len());
    }
    Some(start..end)
}

/// Adds text to the last line, or to its last token if that looks the same.
fn append(lines: &mut Vec<Vec<Value>>, class: &str, text: &str, is_marked: bool) {
    for (at, part) in text.replace("\r\n", "\n").split(['\n', '\r']).enumerate() {
        if at > 0 {
            lines.push(Vec::new());
        }
        let Some(line) = lines.last_mut().filter(|_| !part.is_empty()) else { continue };
        let last = line.last_mut().filter(|last| last[0] == class && last[2] == is_marked);
        match last.map(|last| &mut last[1]) {
            Some(Value::String(before)) => before.push_str(part),
            _ => line.push(json!([class, part, is_marked])),
        }
    }
}
