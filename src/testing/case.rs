//! Reads the cases of a file, and runs one.
//!
//! The file is evaluated once to list its cases and what they give, and then afresh for each case, with those things
//! replaced from the start. So no case sees a value that another has computed.

use std::path::Path;
use std::rc::Rc;

use super::contents::Contents;
use super::{Outcome, difference};
use crate::connectors::LIBRARY;
use crate::diagnostic::{Code, Diagnostic, Problem};
use crate::eval::{self, Globals};
use crate::runtime::{Evaluation, OpenProject, Origin, Purpose};
use crate::syntax::ast::{Expr, ExprKind, Name};
use crate::syntax::{self, Span};
use crate::value::{self, Data, DateTimeZone, Error, Lazy, Record, Text, Value, print};
use crate::workspace::{Bindable, Mentions, literal};

type Result<T> = std::result::Result<T, Problem>;

const FIELDS: [&str; 7] = ["name", "given", "now", "actual", "expected", "error", "ordered"];

pub struct TestFile<'a> {
    project: &'a Rc<OpenProject>,
    expr: Rc<Expr>,
    subject: String,
    /// That of the dataflow or model in whose folder it is, or else that of the loose files.
    scope: usize,
    listing: Rc<Evaluation>,
}

pub struct Case {
    pub name: String,
    pub span: Span,
    position: usize,
    listed: Value,
}

/// The `NAME` of `NAME.test.pq`.
pub fn subject(path: &Path) -> String {
    Path::new(path.file_stem().unwrap_or_default()).file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// A file is one case, or a list of them.
fn items(file: &Value) -> value::Result<Vec<Value>> {
    if let Data::List(list) = file.data() { list.to_values() } else { Ok(vec![file.clone()]) }
}

fn field(case: &Lazy, name: &str) -> value::Result<Value> {
    case.force()?.as_record()?.field(name)
}

impl<'a> TestFile<'a> {
    pub fn open(project: &'a Rc<OpenProject>, path: &Path) -> Result<TestFile<'a>> {
        let scope = project.scope_around(&project.paths.shown(path));
        let listing = Evaluation::new(project, Purpose::Run);
        Ok(TestFile { project, expr: project.read_test(path)?, subject: subject(path), scope, listing })
    }

    fn invalid(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(Code::InvalidTest, message).at(self.project.place(Span { end: span.start, ..span }))
    }

    fn problem(&self, error: &Error, span: Span) -> Problem {
        self.listing.problem(&error.clone().at(Span { end: span.start, ..span }))
    }

    fn prepare(&self, evaluation: &Rc<Evaluation>) -> Lazy {
        eval::prepare(&self.expr, &WithSteps { evaluation, scope: self.scope }).result
    }

    pub fn cases(&self) -> Result<Vec<Case>> {
        let failed = |error: Error| self.problem(&error, self.expr.span);
        let values = self.prepare(&self.listing).force().and_then(|file| items(&file)).map_err(failed)?;
        if values.is_empty() {
            return Err(self.invalid(self.expr.span, "the list of cases is empty").into());
        }
        let result = if let ExprKind::Let { body, .. } = &self.expr.kind { body } else { &*self.expr };
        let (written, is_alone) =
            (literal::items(result).filter(|items| items.len() == values.len()), values.len() == 1);
        let case = |(position, listed): (usize, Value)| {
            let span = written.as_ref().map_or(result.span, |items| items[position].span);
            let named = listed.as_record().ok().map(|record| record.option("name")).transpose().map_err(failed)?;
            let name = match named.flatten() {
                Some(name) => name.as_text().map_err(|error| self.problem(&error, span))?.to_string(),
                None if is_alone => self.subject.clone(),
                None => format!("{} {}", self.subject, position + 1),
            };
            Ok(Case { name, span, position, listed })
        };
        values.into_iter().enumerate().map(case).collect()
    }

    fn record<'c>(&self, case: &'c Case) -> Result<&'c Record> {
        let form = "Write it as [given = [...], actual = ..., expected = ...].";
        let Data::Record(record) = case.listed.data() else {
            let message = format!("a case must be a record, and this is {}", print::article(case.listed.kind()));
            return Err(self.invalid(case.span, message).help(form).into());
        };
        if let Some(unknown) = record.names().iter().find(|name| !FIELDS.contains(&name.as_str())) {
            let problem = self.invalid(case.span, format!("a case has no field `{unknown}`")).suggest(unknown, FIELDS);
            return Err(problem.more_help(Some("Put other values in a `let` around it.".to_owned())).into());
        }
        let message = match ["actual", "expected", "error"].map(|name| record.get(name).is_some()) {
            [false, ..] => "the case has no `actual`",
            [_, false, false] => "the case has neither `expected` nor `error`",
            [_, true, true] => "the case has both `expected` and `error`",
            _ => return Ok(record),
        };
        Err(self.invalid(case.span, message).help(form).into())
    }

    /// An optional field of a case, which `read` must accept.
    fn option<T>(
        &self,
        case: &Case,
        name: &str,
        wanted: &str,
        read: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(value) = self.record(case)?.get(name) else { return Ok(None) };
        let value = value.force().map_err(|error| self.problem(&error, case.span))?;
        read(&value).map(Some).ok_or_else(|| self.invalid(case.span, format!("`{name}` must be {wanted}")).into())
    }

    fn moment(&self, value: &Value) -> Option<DateTimeZone> {
        let zone = self.project.timezone;
        match value.data() {
            Data::Date(date) => date.midnight().in_zone(zone),
            Data::DateTime(moment) => moment.in_zone(zone),
            Data::DateTimeZone(moment) => moment.to_zone(zone),
            _ => None,
        }
    }

    pub fn run(&self, case: &Case) -> Result<Outcome> {
        let text = |value: &Value| value.as_text().ok().filter(|text| !text.is_empty()).cloned();
        let given =
            self.option(case, "given", "a record", |value| value.as_record().ok().cloned())?.unwrap_or_default();
        let now = self.option(case, "now", "a date, a datetime or a datetimezone", |value| self.moment(value))?;
        let error = self.option(case, "error", "a text that the error's reason or message holds", text)?;
        let ordered = self.option(case, "ordered", "true or false", |value| value.as_logical().ok())?;

        let project = now.map_or_else(|| self.project.clone(), |now| self.project.at(now));
        let (evaluation, fresh, position) = (Evaluation::new(&project, Purpose::Run), Lazy::declared(), case.position);
        let mut unconfirmed = Vec::new();
        for name in given.names().iter() {
            let (own, fresh) = (name.clone(), fresh.clone());
            let value = Lazy::new(move || field(&fresh, "given")?.as_record()?.field(&own));
            let targets =
                Bindable::named(&project.queries, name, None).map_err(|problem| self.misnamed(case, problem))?;
            for target in targets {
                unconfirmed.push((name, target.clone(), evaluation.give(target, value.clone())));
            }
        }
        let file = self.prepare(&evaluation);
        fresh.define(move || {
            let own = items(&file.force()?)?.into_iter().nth(position);
            own.ok_or_else(|| Error::expression("The list of cases depends on what they give."))
        });
        let outcome = self.judge(case, &fresh, error.as_ref(), ordered);
        unconfirmed.retain(|(_, target, given)| !given.is_used() && !matches!(target, Bindable::Query(_)));
        if !unconfirmed.is_empty() {
            let mentions = Mentions::of(project.queries.iter().filter_map(|query| query.expr()));
            let is_whole = || project.queries.iter().all(|query| query.problem().is_none()) || outcome.is_ok();
            if let Some((name, ..)) = unconfirmed.iter().find(|(_, target, _)| !mentions.has(target) && is_whole()) {
                return Err(self.unknown(case, name, &mentions, outcome.err()));
            }
        }
        outcome
    }

    fn misnamed(&self, case: &Case, problem: Problem) -> Problem {
        match problem.is_usage() {
            true => self.invalid(case.span, &problem.message).more_help(problem.help.clone()).into(),
            false => problem,
        }
    }

    /// A slip in a parameter's name must not leave the case to pass on that parameter's own value.
    fn unknown(&self, case: &Case, name: &str, mentions: &Mentions, met: Option<Problem>) -> Problem {
        let queries = self.project.queries.iter().map(|query| query.name.as_str());
        let near = value::error::nearest(name, queries).map(|near| format!("Did you mean `{near}`?"));
        let problem = self.invalid(case.span, format!("`{name}` is given, but there is no such query or parameter"));
        let lacking = met.filter(|met| met.is(Code::NotGiven)).map(|met| met.message.clone());
        mentions.help(name, problem.more_help(near)).more_help(lacking).into()
    }

    /// Whether an error is that of a wrong name in the test itself, which must not pass for the expected one.
    fn is_own_slip(&self, error: &Error) -> bool {
        let names = syntax::free_names(&self.expr);
        let written = error.span().filter(|span| span.file == self.expr.span.file);
        written.and_then(|span| self.project.sources.snippet(span)).is_some_and(|text| {
            let is_written = |name: &&Name| print::identifier(&name.text) == text;
            names.iter().find(is_written).is_some_and(|name| LIBRARY.find(&name.text).is_none())
        })
    }

    fn judge(&self, case: &Case, fresh: &Lazy, error: Option<&Text>, ordered: Option<bool>) -> Result<Outcome> {
        let read = |name| field(fresh, name).and_then(|value| Contents::of(&value));
        let failed = |error: Error| self.problem(&error, case.span);
        let difference = match (error, read("actual")) {
            (Some(wanted), actual) => {
                let raised = |error: Error| if error.is_catchable() { Ok(Contents::Error(error)) } else { Err(error) };
                let (actual, mut errors) = (actual.or_else(raised).map_err(failed)?, Vec::new());
                actual.errors(&mut errors);
                if let Some(slip) = errors.into_iter().find(|error| self.is_own_slip(error)) {
                    return Err(failed(slip.clone()));
                }
                difference::of_error(wanted, &actual)
            }
            (None, actual) => {
                let (mut actual, expected) = (actual.map_err(failed)?, read("expected").map_err(failed)?);
                ordered.into_iter().for_each(|ordered| actual.set_ordered(ordered));
                difference::between(&expected, &actual)
            }
        };
        Ok(difference.map_or(Outcome::Passed, Outcome::Failed))
    }
}

/// The names that a test sees: those of any expression, and `#"Orders/Source"` for a step.
struct WithSteps<'a> {
    evaluation: &'a Rc<Evaluation>,
    scope: usize,
}

impl Globals for WithSteps<'_> {
    fn lookup(&self, name: &Name) -> Lazy {
        let queries = &self.evaluation.project.queries;
        let named = name.text.contains('/').then(|| Bindable::named(queries, &name.text, None).ok()).flatten();
        let Some([Bindable::Step(query, step)]) = named.as_deref() else {
            return self.evaluation.names(self.scope, None, Origin::Test).lookup(name);
        };
        let (query, step) = (queries[*query].clone(), *step);
        self.evaluation
            .later(move |this| this.steps(&query).steps.get(step).map_or(Ok(Value::NULL), |own| own.value.force()))
    }

    fn section_member(&self, section: &Name, member: &Name) -> Lazy {
        self.evaluation.names(self.scope, None, Origin::Test).section_member(section, member)
    }
}
