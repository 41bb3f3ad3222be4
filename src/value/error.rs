//! What an evaluation gives in place of a value.

use std::fmt;
use std::rc::Rc;

use super::{Data, Failure, FailureKind, Lazy, Record, Text, Value, misread, print};
use crate::syntax::Span;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How many of the calls that led to an error it remembers.
const MAX_CALLERS: usize = 8;

#[derive(Clone)]
pub struct Error(Rc<Details>);

#[derive(Clone)]
struct Details {
    cause: Cause,
    span: Option<Span>,
    callers: Vec<Span>,
    help: Option<String>,
}

#[derive(Clone)]
enum Cause {
    Raised(Raised),
    Host(Failure),
}

/// An M error, which `try` can catch and a cell can hold.
#[derive(Clone, Default)]
struct Raised {
    reason: Option<Text>,
    message: Option<Text>,
    detail: Lazy,
    format: Lazy,
    parameters: Lazy,
    code: Lazy,
    /// Whether it comes from [`Error::missing`].
    is_missing_name: bool,
}

impl Error {
    fn of(cause: Cause) -> Error {
        Error(Rc::new(Details { cause, span: None, callers: Vec::new(), help: None }))
    }

    pub fn raised(reason: &str, message: impl Into<Text>) -> Error {
        Error::of(Cause::Raised(Raised {
            reason: Some(reason.into()),
            message: Some(message.into()),
            ..Raised::default()
        }))
    }

    /// An `Expression.Error`.
    pub fn expression(message: impl Into<Text>) -> Error {
        Error::raised("Expression.Error", message)
    }

    /// A `DataFormat.Error`.
    pub fn data_format(message: impl Into<Text>) -> Error {
        Error::raised("DataFormat.Error", message)
    }

    /// The error for a value of the wrong kind. `wanted` is, for example, "a number".
    pub fn expected(wanted: &str, found: &Value) -> Error {
        Error::expression(format!("Expected {wanted}, but found {}.", print::preview(found))).with_detail(found.clone())
    }

    /// The error for a field or a column that is not among `known`.
    pub fn missing<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a Text>) -> Error {
        let (reason, message) =
            (Some("Expression.Error".into()), Some(format!("The {what} '{name}' was not found.").into()));
        let raised = Raised { reason, message, is_missing_name: true, ..Raised::default() };
        let error = Error::of(Cause::Raised(raised)).with_detail(name);
        let known: Vec<&Text> = known.into_iter().collect();
        let misspelled =
            || nearest(name, known.iter().map(|known| known.as_str())).map(|near| format!("Did you mean '{near}'?"));
        match misread::in_characters(name, &known)
            .or_else(misspelled)
            .or_else(|| misread::in_header(&known).filter(|_| what == "column"))
        {
            Some(help) => error.with_help(help),
            None => error,
        }
    }

    pub fn failure(kind: FailureKind, message: impl Into<String>) -> Error {
        Failure::new(kind, message).into()
    }

    pub fn limit(message: impl Into<String>) -> Error {
        Error::failure(FailureKind::Limit, message)
    }

    /// The error that `error value` raises.
    pub fn from_value(value: &Value) -> Result<Error> {
        let record = match value.data() {
            Data::Text(message) => return Ok(Error::expression(message.clone())),
            Data::Record(record) => record,
            _ => return Err(Error::expected("a text or a record to raise", value)),
        };
        let field = |name: &str| record.get(name).cloned().unwrap_or_default();
        let text = |name: &str| field(name).force()?.non_null().map(|value| value.as_text().cloned()).transpose();
        let message = match text("Message.Format")? {
            Some(format) => Some(interpolate(&format, &field("Message.Parameters").force()?)?),
            None => text("Message")?,
        };
        Ok(Error::of(Cause::Raised(Raised {
            reason: text("Reason")?,
            message,
            detail: field("Detail"),
            format: field("Message.Format"),
            parameters: field("Message.Parameters"),
            code: field("ErrorCode"),
            is_missing_name: false,
        })))
    }

    /// The record that `try` gives for this error. A failure of the host has none.
    pub fn catch(&self) -> Result<Record> {
        let Cause::Raised(raised) = &self.0.cause else { return Err(self.clone()) };
        Ok(Record::of([
            ("Reason", Lazy::from(raised.reason.clone())),
            ("Message", raised.message.clone().into()),
            ("Detail", raised.detail.clone()),
            ("Message.Format", raised.format.clone()),
            ("Message.Parameters", raised.parameters.clone()),
            ("ErrorCode", raised.code.clone()),
        ]))
    }

    pub fn with_detail(mut self, detail: impl Into<Value>) -> Error {
        if let Cause::Raised(raised) = &mut Rc::make_mut(&mut self.0).cause {
            raised.detail = Lazy::Ready(detail.into());
        }
        self
    }

    pub fn with_message(mut self, message: Text) -> Error {
        if let Cause::Raised(raised) = &mut Rc::make_mut(&mut self.0).cause {
            raised.message = Some(message);
        }
        self
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Error {
        Rc::make_mut(&mut self.0).help = Some(help.into());
        self
    }

    /// Gives the error a place, unless it has one.
    #[cold]
    pub fn at(mut self, span: Span) -> Error {
        if self.0.span.is_none() && span.shown().is_some() {
            Rc::make_mut(&mut self.0).span = Some(span);
        }
        self
    }

    /// Notes that the error came out of the call at `span`.
    #[cold]
    pub fn through(mut self, span: Span) -> Error {
        let Some(place) = self.0.span else { return self.at(span) };
        if span.shown().is_some() && !span.contains(place) && !self.0.callers.contains(&span) {
            let callers = &mut Rc::make_mut(&mut self.0).callers;
            // The outermost call is the one in the user's step, so it always stays.
            callers.truncate(MAX_CALLERS - 1);
            callers.push(span);
        }
        self
    }

    /// The failure of the host, if this is not an M error.
    pub fn as_failure(&self) -> Option<&Failure> {
        match &self.0.cause {
            Cause::Host(failure) => Some(failure),
            Cause::Raised(_) => None,
        }
    }

    pub fn is(&self, kind: FailureKind) -> bool {
        self.as_failure().is_some_and(|failure| failure.kind == kind)
    }

    /// Whether this is an M error, which `try` can catch and a cell can hold.
    pub fn is_catchable(&self) -> bool {
        self.as_failure().is_none()
    }

    /// Whether a field or a column was not found.
    pub fn is_missing_name(&self) -> bool {
        matches!(&self.0.cause, Cause::Raised(raised) if raised.is_missing_name)
    }

    pub fn reason(&self) -> Option<&str> {
        match &self.0.cause {
            Cause::Raised(raised) => raised.reason.as_deref(),
            Cause::Host(_) => None,
        }
    }

    pub fn message(&self) -> &str {
        match &self.0.cause {
            Cause::Raised(raised) => raised.message.as_deref().unwrap_or_default(),
            Cause::Host(failure) => &failure.message,
        }
    }

    pub fn detail(&self) -> Option<Value> {
        match &self.0.cause {
            Cause::Raised(raised) => raised.detail.force().ok().filter(|detail| !detail.is_null()),
            Cause::Host(_) => None,
        }
    }

    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref().or_else(|| self.as_failure()?.help.as_deref())
    }

    pub fn span(&self) -> Option<Span> {
        self.0.span
    }

    /// The calls that led to [`Error::span`], innermost first.
    pub fn callers(&self) -> &[Span] {
        &self.0.callers
    }
}

/// The candidate that `name` is most likely a misspelling of.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_COMPARED: usize = 200;
    let wanted = (name.len() <= LONGEST_COMPARED).then(|| name.to_lowercase())?;
    let allowed = (wanted.chars().count() / 3).clamp(1, 4);
    let near = candidates.into_iter().filter(|candidate| candidate.len().abs_diff(name.len()) <= 2 * allowed);
    let scored = near.map(|candidate| (strsim::osa_distance(&wanted, candidate.to_lowercase().trim()), candidate));
    scored
        .filter(|(distance, _)| *distance <= allowed && *distance < wanted.len())
        .min()
        .map(|(_, candidate)| candidate)
}

/// Replaces each `#{0}` in a `Message.Format`.
fn interpolate(format: &str, parameters: &Value) -> Result<Text> {
    let mut message = String::new();
    let mut rest = format;
    while let Some((before, after)) = rest.split_once("#{") {
        let Some((index, after)) = after.split_once('}') else { break };
        let item = match (index.parse(), parameters.data()) {
            (Ok(index), Data::List(list)) => list.get(index)?,
            _ => None,
        };
        message += before;
        message += &match item.map(|item| item.force()).transpose()? {
            Some(value) => value.as_text().map_or_else(|_| print::preview(&value), Text::to_string),
            None => format!("#{{{index}}}"),
        };
        rest = after;
    }
    Ok((message + rest).into())
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Error {
        Error::of(Cause::Host(failure))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.reason() {
            Some(reason) => write!(formatter, "{reason}: {}", self.message()),
            None => formatter.write_str(self.message()),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {}
