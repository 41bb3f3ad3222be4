//! A query, and the scope in which queries see each other.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::Project;
use super::settings::{CheckTarget, QuerySettings};
use crate::diagnostic::{Diagnostic, Place, Problem};
use crate::syntax::Span;
use crate::syntax::ast::{Binding, Expr, ExprKind};
use crate::value::{Binary, Culture, DateTimeZone, Scalar};

/// The loose M files of a project, or one dataflow, semantic model or workbook.
#[derive(Clone, Default)]
pub struct Scope {
    /// What the ids of its queries start with: a folder's relative path, or nothing.
    pub prefix: String,
    /// That of the export. See [`Project::culture`].
    pub culture: Option<Culture>,
    /// The export's limit on statements at once.
    pub jobs: Option<usize>,
    /// Whether a query need not fold unless it is incremental or something asks that it does.
    pub is_lenient: bool,
    /// The engine that runs its queries, unless the settings name another.
    pub target: CheckTarget,
    /// Of a dataflow: its name and its ids, in lower case.
    pub(super) known_as: Vec<String>,
    /// The values that variable libraries give, by name.
    pub(super) variables: Vec<(String, Scalar)>,
    /// Those that parameters give, which come first.
    pub(super) set_variables: Vec<(String, Scalar)>,
    /// How many partitions of a model are calculated, Direct Lake or plain SQL.
    pub partitions_without_m: usize,
    /// What `Excel.CurrentWorkbook` reads.
    pub workbook: Option<PathBuf>,
    /// Positions in [`Project::queries`].
    pub by_name: HashMap<String, Vec<usize>>,
}

#[derive(Clone)]
pub struct Query {
    /// Its position in [`Project::queries`].
    pub index: usize,
    pub id: String,
    pub name: String,
    /// As reports show it.
    pub file: String,
    /// Absolute, for choosing queries by file or folder.
    pub path: PathBuf,
    /// Its position in [`Project::scopes`].
    pub scope: usize,
    pub section: Option<Arc<str>>,
    pub shared: bool,
    /// Where to point when the query as a whole is meant.
    pub span: Span,
    pub body: Body,
    /// Its M, if that is kept in a file which no editor of text can open.
    pub text: Option<Rc<str>>,
    /// When Excel last loaded it.
    pub refreshed: Option<DateTimeZone>,
    /// The record before a section's member.
    pub attributes: Option<Rc<Expr>>,
    pub settings: QuerySettings,
    /// It serves another query, such as by naming its destination, and gets no verdict.
    pub is_helper: bool,
    /// It is outside the project, and was loaded because a target asked for it.
    pub is_guest: bool,
    /// What was noticed while it was loaded, for `check` to report.
    pub findings: Vec<Diagnostic>,
    /// What Fabric refuses in its settings.
    pub refusals: Vec<Diagnostic>,
    /// The columns that a model loads from it.
    pub model_columns: Vec<ModelColumn>,
    pub(super) named: OnceCell<Vec<usize>>,
}

#[derive(Clone)]
pub struct ModelColumn {
    pub table: String,
    pub name: String,
    /// The name that the M must give it.
    pub source: String,
    pub span: Span,
}

#[derive(Clone)]
pub enum Body {
    M(Rc<Expr>),
    /// A parameter's value in place of the M, which still gives its metadata.
    Parameter(Scalar, Rc<Expr>),
    /// A data file that is bound in place of the M.
    Data(Binary),
    /// It cannot be read or parsed.
    Broken(Problem),
}

impl Query {
    /// A shared query of the first scope. The loader gives it its index and id.
    pub fn new(name: &str, file: &str, path: PathBuf, span: Span, body: Body) -> Query {
        Query {
            index: 0,
            id: String::new(),
            name: name.to_owned(),
            file: file.to_owned(),
            path,
            scope: 0,
            section: None,
            shared: true,
            span,
            body,
            text: None,
            refreshed: None,
            attributes: None,
            settings: QuerySettings::default(),
            is_helper: false,
            is_guest: false,
            findings: Vec::new(),
            refusals: Vec::new(),
            model_columns: Vec::new(),
            named: OnceCell::new(),
        }
    }

    /// The M that gives its value.
    pub fn expr(&self) -> Option<&Expr> {
        match &self.body {
            Body::M(expr) => Some(expr),
            _ => None,
        }
    }

    /// Why it cannot be read or parsed.
    pub fn problem(&self) -> Option<&Problem> {
        if let Body::Broken(problem) = &self.body { Some(problem) } else { None }
    }

    /// The variables of its outermost `let`.
    pub fn steps(&self) -> &[Binding] {
        self.expr().map_or(&[], steps_of)
    }
}

pub fn steps_of(expr: &Expr) -> &[Binding] {
    match &expr.kind {
        ExprKind::Let { bindings, .. } => bindings,
        _ => &[],
    }
}

impl Project {
    /// The culture of a scope: that of the options, the settings or the export.
    pub fn culture(&self, scope: usize) -> Culture {
        self.settings.culture.clone().or_else(|| self.scopes[scope].culture.clone()).unwrap_or_default()
    }

    /// Whether local steps fail `check` and an incremental refresh.
    pub fn must_fold(&self, query: &Query) -> bool {
        query
            .settings
            .require_folding
            .or(query.settings.exported_folding)
            .unwrap_or(!self.scopes[query.scope].is_lenient || query.settings.incremental.is_some())
    }

    /// The engine for which `check` judges a query.
    pub fn target(&self, query: &Query) -> CheckTarget {
        query.settings.target.or(self.settings.target).unwrap_or(self.scopes[query.scope].target)
    }

    /// The scope of the dataflow or model in whose folder a file is, or else that of the loose files.
    pub fn scope_around(&self, file: &str) -> usize {
        let holds = |prefix: &str| file.strip_prefix(prefix).is_some_and(|rest| rest.starts_with('/'));
        self.scopes.iter().rposition(|scope| !scope.prefix.is_empty() && holds(&scope.prefix)).unwrap_or(0)
    }

    pub fn is_dataflow(&self, scope: usize) -> bool {
        !self.scopes[scope].known_as.is_empty()
    }

    /// The scope of the dataflow with this name or id. Of several, it is the one nearest to the scope `from`.
    pub fn dataflow(&self, name: &str, from: usize) -> Option<usize> {
        let (name, own) = (name.to_lowercase(), &self.scopes[from].prefix);
        let shared = |scope: &Scope| scope.prefix.split('/').zip(own.split('/')).take_while(|(a, b)| a == b).count();
        let called = self.scopes.iter().enumerate().filter(|(_, scope)| scope.known_as.contains(&name));
        // A dataflow that reads its own tables gets those of its last refresh, which its M does not tell.
        called.max_by_key(|(_, scope)| shared(scope)).map(|(at, _)| at).filter(|at| *at != from)
    }

    pub fn is_in_dataflow(&self, query: &Query) -> bool {
        !self.scopes[query.scope].known_as.is_empty()
    }

    pub fn place(&self, span: Span) -> Option<Place> {
        Place::of(span, &self.sources)
    }
}
