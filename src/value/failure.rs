//! A failure of the host, as opposed to an M error.
//!
//! No thunk caches one and `try` cannot catch one. Otherwise `try ... otherwise` could turn a
//! lost connection into an empty bucket.

use std::fmt;

#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    pub help: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// The answer depends on rows, and this run reads none.
    NeedsData,
    /// The answer depends on the list of all columns of a table whose schema is assumed.
    NeedsSchema,
    /// A connector or a function that pqfold lacks.
    Unsupported,
    /// A test has reached a source that it does not give.
    NotGiven,
    /// The settings are wrong or incomplete.
    Settings,
    /// The query at this position in the project cannot be read or parsed.
    BrokenQuery(usize),
    /// A source or a destination refused, or cannot be reached or read.
    Store,
    /// Two rows have one key, or a unique index has refused a row.
    Duplicate,
    /// A lost connection, a deadlock or a conflict: the same work may succeed if it is repeated.
    Transient,
    /// The connection was lost during a commit, which may or may not have happened.
    InDoubt,
    /// A stated limit was passed.
    Limit,
    /// Ctrl-C, or the end of `--timeout`.
    Interrupted,
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Failure {
        Failure { kind, message: message.into(), help: None }
    }

    pub fn with_help(self, help: impl Into<String>) -> Failure {
        Failure { help: Some(help.into()), ..self }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}
