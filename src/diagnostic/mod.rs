//! What pqfold has to say about the user's files. It is plain data, which `cli` prints.

mod codes;
mod explanation;

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

use serde::Serialize;

pub use codes::Code;
pub use explanation::manual;

use crate::syntax::{Location, Sources, Span, SyntaxError};
use crate::value::{Failure, FailureKind};

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// Worth knowing.
    Note,
    /// Probably a mistake.
    Warning,
    /// Fails the command.
    Error,
}

/// One finding, with its place and what to do about it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Stable, and a heading of the manual's list of diagnostics.
    pub code: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// What was found.
    pub message: String,
    /// A few words about the text at `place`.
    pub label: Option<String>,
    /// What to change.
    pub help: Option<String>,
    /// The step of the query that it belongs to.
    pub step: Option<String>,
    /// Where it is.
    #[serde(flatten, serialize_with = "place_or_nulls")]
    pub place: Option<Place>,
    /// The calls that led to `place`, innermost first.
    #[serde(skip)]
    pub callers: Vec<Place>,
}

/// A stretch of a file. Lines and columns count from 1, and columns count characters.
#[derive(Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Place {
    /// Relative to the project where it can be, and with forward slashes.
    pub file: Arc<str>,
    /// The first line.
    pub line: usize,
    /// The first column.
    pub column: usize,
    /// The last line.
    pub end_line: usize,
    /// The column after the last.
    pub end_column: usize,
    /// The whole file and the bytes in it, unless it may hold a secret.
    #[serde(skip)]
    pub(crate) source: Option<(Arc<str>, Range<usize>)>,
}

/// The [`Diagnostic`] that stopped a piece of work.
#[derive(Clone, Debug)]
pub struct Problem(Box<Diagnostic>);

/// So that every diagnostic has the same keys.
fn place_or_nulls<S: serde::Serializer>(place: &Option<Place>, serializer: S) -> Result<S::Ok, S::Error> {
    match place {
        Some(place) => place.serialize(serializer),
        None => serializer.collect_map(["file", "line", "column", "end_line", "end_column"].map(|key| (key, ()))),
    }
}

impl Diagnostic {
    pub(crate) fn new(severity: Severity, code: Code, message: impl Into<String>) -> Diagnostic {
        let (code, message) = (code.name(), message.into());
        Diagnostic { code, severity, message, label: None, help: None, step: None, place: None, callers: Vec::new() }
    }

    pub(crate) fn error(code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Error, code, message)
    }

    pub(crate) fn warning(code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Warning, code, message)
    }

    pub(crate) fn note(code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Note, code, message)
    }

    /// A mistake on the command line.
    pub(crate) fn usage(message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(Code::Usage, message)
    }

    /// A mistake in the settings.
    pub(crate) fn settings(message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(Code::Settings, message)
    }

    /// A file that cannot be read or written. `action` is, for example, "read".
    pub(crate) fn file(action: &str, name: impl fmt::Display, cause: impl fmt::Display) -> Diagnostic {
        Diagnostic::error(Code::File, format!("cannot {action} {name}: {cause}"))
            .help("Check the path, its permissions, and that no other program holds it.")
    }

    pub(crate) fn syntax(error: &SyntaxError, sources: &Sources) -> Diagnostic {
        let diagnostic = Diagnostic::error(Code::Syntax, &error.message);
        Diagnostic { help: error.help.clone(), ..diagnostic.at(Place::of(error.span, sources)).label(&error.label) }
    }

    pub(crate) fn is(&self, code: Code) -> bool {
        self.code == code.name()
    }

    pub(crate) fn at(self, place: impl Into<Option<Place>>) -> Diagnostic {
        Diagnostic { place: place.into(), ..self }
    }

    pub(crate) fn label(self, label: impl Into<String>) -> Diagnostic {
        Diagnostic { label: Some(label.into()), ..self }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Diagnostic {
        Diagnostic { help: Some(help.into()), ..self }
    }

    /// Adds a line to the help that it has.
    pub(crate) fn more_help(self, line: Option<String>) -> Diagnostic {
        Diagnostic { help: self.help.into_iter().chain(line).reduce(|first, second| first + "\n" + &second), ..self }
    }

    /// Suggests the candidate that `name` is a misspelling of, or else lists them.
    pub(crate) fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Diagnostic {
        const MOST_LISTED: usize = 14;
        let candidates: Vec<&str> = candidates.into_iter().collect();
        match crate::value::error::nearest(name, candidates.iter().copied()) {
            Some(near) => self.help(format!("Did you mean `{near}`?")),
            None if (1..=MOST_LISTED).contains(&candidates.len()) => {
                self.help(format!("Use one of: {}.", candidates.join(", ")))
            }
            None => self,
        }
    }
}

impl From<&Failure> for Diagnostic {
    fn from(failure: &Failure) -> Diagnostic {
        let code = match failure.kind {
            FailureKind::NeedsData => Code::NeedsData,
            FailureKind::NeedsSchema => Code::NeedsSchema,
            FailureKind::Unsupported => Code::Unsupported,
            FailureKind::NotGiven => Code::NotGiven,
            FailureKind::Settings => Code::Settings,
            FailureKind::Store | FailureKind::Duplicate | FailureKind::Transient | FailureKind::InDoubt => Code::Store,
            FailureKind::BrokenQuery(_) => Code::Syntax,
            FailureKind::Limit => Code::Limit,
            FailureKind::Interrupted => Code::Interrupted,
        };
        Diagnostic { help: failure.help.clone(), ..Diagnostic::error(code, &failure.message) }
    }
}

impl Place {
    pub(crate) fn of(span: Span, sources: &Sources) -> Option<Place> {
        let Location { name, text, range, line, column, end_line, end_column } = sources.locate(span)?;
        Some(Place { file: name, line, column, end_line, end_column, source: Some((text, range)) })
    }
}

impl Problem {
    /// Whether the options or the settings are at fault, and not a query or its data.
    pub fn is_usage(&self) -> bool {
        [Code::Usage, Code::Settings, Code::UnknownKey].into_iter().any(|code| self.is(code))
    }

    /// All that is known about it.
    pub fn into_diagnostic(self) -> Diagnostic {
        *self.0
    }
}

impl From<Diagnostic> for Problem {
    fn from(diagnostic: Diagnostic) -> Problem {
        Problem(Box::new(diagnostic))
    }
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Problem {
        Diagnostic::from(&failure).into()
    }
}

impl Deref for Problem {
    type Target = Diagnostic;

    fn deref(&self) -> &Diagnostic {
        &self.0
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(formatter, "{place}: ")?;
        }
        formatter.write_str(&self.message)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl std::error::Error for Problem {}
