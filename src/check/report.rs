//! What `check` is asked, and what it finds.

use serde::Serialize;

use super::BaselineEntry;
use crate::connectors::DialectName;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::workspace::settings::CheckTarget;
use crate::workspace::{DamagedFile, Query};

/// How to check. The default speaks the dialect that each query's M names.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    /// Speaks this dialect to every source.
    pub dialect: Option<DialectName>,
    /// The engine to judge every query for, whatever the settings and its file say.
    pub target: Option<CheckTarget>,
    /// Reports all that is found, whatever `exclude`, `[levels]`, comments and the baseline say.
    pub unfiltered: bool,
    /// Leaves the baseline unread.
    pub skip_baseline: bool,
    /// Opens no connection even without a lock file, and assumes the schemas.
    pub offline: bool,
    /// Allows [`QueryCheck::steps`] to stay empty, which is much faster.
    pub skip_steps: bool,
}

/// The result of a check.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// In the order of their files, and then an entry for each file of an export that cannot be read.
    pub queries: Vec<QueryCheck>,
    /// How many partitions of the models were passed over, because they are calculated, Direct Lake or plain SQL.
    #[serde(skip_serializing_if = "is_zero")]
    pub partitions_without_m: usize,
    /// How many queries and files `exclude` has left out.
    #[serde(skip_serializing_if = "is_zero")]
    pub excluded: usize,
    /// The entries of the baseline that are no longer found.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fixed: Vec<BaselineEntry>,
}

/// What was found about one query.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct QueryCheck {
    /// Unique in the project.
    pub id: String,
    /// As other queries name it.
    pub name: String,
    /// The file that holds it.
    pub file: String,
    /// The engine that it was judged for.
    pub target: CheckTarget,
    /// How far it folds there.
    pub verdict: Verdict,
    /// Whether local steps fail it.
    pub must_fold: bool,
    /// Whether it reads a table that neither the lock file nor a catalog describes.
    pub assumed_schema: bool,
    /// `None` unless it is incremental.
    pub bucket_filter: Option<BucketFilter>,
    /// `None` unless pqfold sends it to a cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<ClusterCheck>,
    /// The variables of its outermost `let`.
    pub steps: Vec<StepCheck>,
    /// The statements that pqfold sends, with the bucket filter if it is incremental.
    pub sql: Vec<String>,
    /// Errors, warnings and notes.
    pub diagnostics: Vec<Diagnostic>,
    /// The errors and warnings that the baseline has, and that so fail nothing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub baselined: Vec<Diagnostic>,
    /// The source of each statement.
    #[serde(skip)]
    pub(crate) sources: Vec<String>,
    /// What runs locally, in words and in order.
    #[serde(skip)]
    pub(crate) remainder: Vec<String>,
    /// Whether its settings cannot go together.
    #[serde(skip)]
    pub(crate) has_conflicts: bool,
    #[serde(skip)]
    pub(crate) has_timed_out: bool,
}

/// How far a query folds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// One statement gives the whole result.
    Full,
    /// It reads a SQL source, and some steps run locally.
    Partial,
    /// It reads no rows from a SQL source.
    None,
    /// The plan depends on data, or on a connector that pqfold lacks.
    Unknown,
    /// It does not parse or evaluate.
    Error,
}

/// Where the rows outside an incremental query's buckets are dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum BucketFilter {
    /// In the source.
    Folded,
    /// After they have all been read.
    Local,
}

/// How much of a query a cluster runs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ClusterCheck {
    /// Whether only the result comes back.
    pub runs_all: bool,
    /// Otherwise the first step that needs rows on this machine, if it has a name.
    pub rows_return_at: Option<String>,
}

impl std::fmt::Display for ClusterCheck {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.rows_return_at {
            _ if self.runs_all => formatter.write_str("every step runs there, and only the result comes back"),
            Some(step) => write!(formatter, "rows come back to this machine at {step}"),
            None => formatter.write_str("rows come back to this machine before the last step"),
        }
    }
}

/// One step of a query.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct StepCheck {
    /// The variable's name.
    pub name: String,
    /// Whether the query would fold if it ended here.
    pub folds: bool,
    /// Why it would not.
    pub reason: Option<String>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl CheckReport {
    /// Whether no query has an error.
    pub fn is_ok(&self) -> bool {
        !self.queries.iter().any(|query| query.has(Severity::Error))
    }
}

impl QueryCheck {
    pub(super) fn new(query: &Query, target: CheckTarget, must_fold: bool) -> QueryCheck {
        let bucket_filter = query.settings.incremental.as_ref().map(|_| BucketFilter::Local);
        QueryCheck { target, must_fold, bucket_filter, ..QueryCheck::blank(&query.id, &query.name, &query.file) }
    }

    pub(super) fn of_damaged(file: &DamagedFile) -> QueryCheck {
        let diagnostics = vec![Diagnostic::clone(&file.problem)];
        QueryCheck {
            target: CheckTarget::PowerQuery,
            verdict: Verdict::Error,
            diagnostics,
            ..QueryCheck::blank(&file.id, &file.name, &file.file)
        }
    }

    fn blank(id: &str, name: &str, file: &str) -> QueryCheck {
        QueryCheck {
            id: id.to_owned(),
            name: name.to_owned(),
            file: file.to_owned(),
            target: CheckTarget::default(),
            verdict: Verdict::None,
            must_fold: false,
            assumed_schema: false,
            bucket_filter: None,
            cluster: None,
            steps: Vec::new(),
            sql: Vec::new(),
            diagnostics: Vec::new(),
            baselined: Vec::new(),
            sources: Vec::new(),
            remainder: Vec::new(),
            has_conflicts: false,
            has_timed_out: false,
        }
    }

    /// Whether one of its diagnostics says where folding stops, for its target.
    pub(crate) fn is_cut(&self, found: &Diagnostic) -> bool {
        let is_of_another_target = found.is(Code::PowerQuery) && self.target != CheckTarget::PowerQuery;
        self.verdict == Verdict::Partial
            && found.label.is_some()
            && found.code.starts_with("pqfold::fold::")
            && !is_of_another_target
    }

    /// Whether it has a diagnostic that matters at least this much.
    pub fn has(&self, severity: Severity) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity >= severity)
    }
}

impl Verdict {
    pub(crate) const ALL: [Verdict; 5] =
        [Verdict::Full, Verdict::Partial, Verdict::None, Verdict::Unknown, Verdict::Error];
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(match self {
            Verdict::Full => "full",
            Verdict::Partial => "partial",
            Verdict::None => "none",
            Verdict::Unknown => "unknown",
            Verdict::Error => "error",
        })
    }
}

impl std::fmt::Display for BucketFilter {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(if *self == BucketFilter::Folded { "folded" } else { "local" })
    }
}
