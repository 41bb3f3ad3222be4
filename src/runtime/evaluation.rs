//! One evaluation of a project's queries, in which each is computed at most once.

use std::cell::{OnceCell, RefCell};
use std::rc::{Rc, Weak};

use foldhash::HashMap;
use indexmap::IndexMap;

use super::bindings::Replacement;
use super::host::ScopeHost;
use super::reads::{Read, Reads, Recorded};
use super::{OpenProject, ProjectEngine, Purpose};
use crate::connectors::LIBRARY;
use crate::diagnostic::Problem;
use crate::eval::{self, Globals, Steps};
use crate::library::{self, Context};
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Name};
use crate::value::error::nearest;
use crate::value::{Binary, Error, FailureKind, Lazy, Record, Result, Value, guard, print};
use crate::workspace::{Body, Meaning, Query, Scope, parse_expression};

/// A new one starts from scratch, with the same "now" and the same open stores.
///
/// Keep it for as long as its values are in use: they do not keep it alive, or it could never be freed.
pub struct Evaluation {
    pub project: Rc<OpenProject>,
    pub engine: Rc<ProjectEngine>,
    pub reads: Rc<Reads>,
    /// One for each scope.
    contexts: Vec<Context>,
    prepared: Vec<OnceCell<Steps>>,
    substitutes: RefCell<HashMap<usize, Lazy>>,
    pub(super) replacements: RefCell<Vec<Rc<Replacement>>>,
    pub(super) this: Weak<Evaluation>,
}

/// Where M is written, which decides whether bindings apply to it.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Query,
    Test,
    /// In a file that replaces a step, a table or a call. It sees the real ones.
    Binding,
}

/// The names that one query, or an expression in no query, can see.
struct Names<'a> {
    evaluation: &'a Evaluation,
    scope: usize,
    from: Option<&'a Query>,
    origin: Origin,
}

impl Evaluation {
    pub fn new(project: &Rc<OpenProject>, purpose: Purpose) -> Rc<Evaluation> {
        guard::stop_on(project.options.interrupt.clone());
        let engine = Rc::new(ProjectEngine::new(project, purpose));
        let reads = Rc::new(Reads::default());
        let recorded = Rc::new(Recorded { inner: engine.clone(), reads: reads.clone() });
        let context = |scope| {
            let host = Rc::new(ScopeHost { engine: engine.clone(), scope });
            Context {
                library: &LIBRARY,
                host: Rc::new(Recorded { inner: host, reads: reads.clone() }),
                engine: recorded.clone(),
            }
        };
        Rc::new_cyclic(|this| Evaluation {
            project: project.clone(),
            contexts: (0..project.scopes.len()).map(context).collect(),
            engine: engine.clone(),
            reads: reads.clone(),
            prepared: project.queries.iter().map(|_| OnceCell::new()).collect(),
            substitutes: RefCell::default(),
            replacements: RefCell::new(project.bindings.iter().map(Replacement::of).collect()),
            this: this.clone(),
        })
    }

    /// One in which steps, tables and calls are not replaced by their bindings.
    pub fn as_written(project: &Rc<OpenProject>, purpose: Purpose) -> Rc<Evaluation> {
        let evaluation = Evaluation::new(project, purpose);
        evaluation.replacements.take();
        evaluation.engine.ignores_bindings.set(true);
        evaluation
    }

    pub fn context(&self, scope: usize) -> &Context {
        &self.contexts[scope]
    }

    /// The names that an expression sees in a scope, as if it were written in the query `from`.
    pub fn globals<'a>(&'a self, scope: usize, from: Option<&'a Query>) -> impl Globals + 'a {
        self.names(scope, from, Origin::Query)
    }

    pub fn names<'a>(&'a self, scope: usize, from: Option<&'a Query>, origin: Origin) -> impl Globals + 'a {
        Names { evaluation: self, scope, from, origin }
    }

    /// The query's own value, even if others get a substitute.
    pub fn value(&self, query: &Query) -> Result<Value> {
        self.steps(query).result.force()
    }

    pub fn steps(&self, query: &Query) -> &Steps {
        self.prepared[query.index].get_or_init(|| {
            let prepare = |expr: &Expr| eval::prepare(expr, &self.globals(query.scope, Some(query)));
            let result = match &query.body {
                Body::M(expr) => match self.project.blank_parameter(query) {
                    None => {
                        let globals = self.globals(query.scope, Some(query));
                        return eval::prepare_replacing(expr, &globals, self.replaced_steps(query));
                    }
                    Some(Some(default)) => prepare(default).result,
                    Some(None) => {
                        let kind =
                            if self.engine.schemas.is_some() { FailureKind::NeedsData } else { FailureKind::Settings };
                        let error =
                            Error::failure(kind, format!("The template's parameter '{}' has no value.", query.name));
                        failing(
                            error
                                .at(expr.span)
                                .with_help("Give it one with --param, or under [parameters] in pqfold.toml."),
                        )
                    }
                },
                Body::Parameter(value, expr) => {
                    let value = Value::from(value.clone());
                    match &expr.kind {
                        ExprKind::Binary { op: BinaryOp::Meta, right, .. } => {
                            let annotate =
                                move |metadata: Value| Ok(value.clone().with_metadata(metadata.as_record()?.clone()));
                            prepare(right).result.map(annotate)
                        }
                        _ => value.into(),
                    }
                }
                Body::Data(file) => self.data_file(file, query.scope),
                // Not an M error, or a `try` could load its fallback in place of a query with a typing slip.
                Body::Broken(problem) => {
                    failing(Error::failure(FailureKind::BrokenQuery(query.index), problem.to_string()))
                }
            };
            Steps { steps: Vec::new(), result }
        })
    }

    /// From now on, the queries that name `query` get `value` in its place.
    pub fn substitute(&self, query: &Query, value: Lazy) {
        self.substitutes.borrow_mut().insert(query.index, value);
    }

    /// Parses M that is in no file. `name` stands for the file in its errors.
    pub fn parse(&self, name: &str, text: &str) -> Result<Rc<Expr>, Problem> {
        let sources = &self.project.sources;
        let expr = parse_expression(sources, sources.add(name, text))?;
        self.project.expressions.borrow_mut().push(expr.clone());
        Ok(expr)
    }

    pub fn problem(&self, error: &Error) -> Problem {
        self.project.diagnose(error).into()
    }

    pub fn later(&self, compute: impl Fn(&Evaluation) -> Result<Value> + 'static) -> Lazy {
        let this = self.this.clone();
        Lazy::new(move || compute(&*Evaluation::upgrade(&this)?))
    }

    pub(super) fn upgrade(this: &Weak<Evaluation>) -> Result<Rc<Evaluation>> {
        let ended = || Error::failure(FailureKind::Interrupted, "The evaluation that made this value has ended.");
        this.upgrade().ok_or_else(ended)
    }

    /// The value of a data file that is bound.
    pub(super) fn data_file(&self, file: &Binary, scope: usize) -> Lazy {
        let (file, context) = (file.clone(), self.context(scope).clone());
        let (reads, project) = (self.reads.clone(), self.project.clone());
        Lazy::new(move || {
            reads.record(Read::OtherFiles);
            super::bound_file::read(&file, &context, &project.options)
        })
    }

    /// Offline, what takes the place of a connector or a table function that pqfold lacks.
    pub(super) fn stand_in(&self, scope: usize, name: &Name) -> Option<Value> {
        if self.engine.schemas.is_none() || LIBRARY.find(&name.text).is_some() {
            return None;
        }
        let this = self.this.clone();
        let dataflows = move |dataflow: &str, table: &str| {
            let Some(this) = this.upgrade() else { return Ok(None) };
            let Some(found) = this.project.dataflow(dataflow, scope) else { return Ok(None) };
            match this.project.meaning(found, None, table) {
                Meaning::Query(query) if query.scope == found => Ok(this.value(query).ok()),
                _ if this.project.is_damaged(found) => Ok(None),
                _ => {
                    let Scope { prefix, by_name, .. } = &this.project.scopes[found];
                    let error = Error::expression(format!("The dataflow {prefix} has no table '{table}'."));
                    let near = nearest(table, by_name.keys().map(String::as_str));
                    Err(near.into_iter().fold(error, |error, near| error.with_help(format!("Did you mean '{near}'?"))))
                }
            }
        };
        library::stand_in(&name.text, name.span, self.context(scope), Rc::new(dataflows))
            .filter(|_| !library::is_slip(&name.text, self.project.scopes[scope].by_name.keys().map(String::as_str)))
    }

    fn reference(&self, query: &Query) -> Lazy {
        let index = query.index;
        self.later(move |this| {
            let substitute = this.substitutes.borrow().get(&index).cloned();
            substitute.map_or_else(|| this.value(&this.project.queries[index]), |value| value.force())
        })
    }

    /// The queries that `#shared` and `#sections` list. A file that is only being run is not among them.
    fn listed(&self, scope: usize) -> impl Iterator<Item = &Rc<Query>> {
        let in_scope = self.project.queries.iter().filter(move |query| query.scope == scope);
        in_scope.filter(|query| !query.is_guest || query.section.is_some())
    }

    fn shared(&self, scope: usize, at: &Name) -> Record {
        let queries = self.listed(scope).filter(|query| query.shared).map(|query| query.name.as_str());
        let names: indexmap::IndexSet<&str> =
            queries.chain(LIBRARY.names().filter(|name| !name.starts_with('#')).map(|name| -> &str { name })).collect();
        let globals = self.globals(scope, None);
        Record::of(names.into_iter().map(|name| (name, globals.lookup(&Name { text: name.into(), span: at.span }))))
    }

    fn sections(&self, scope: usize) -> Record {
        let mut sections: IndexMap<&str, IndexMap<&str, Lazy>> = IndexMap::new();
        for query in self.listed(scope) {
            sections.entry(query.section_name()).or_default().insert(&query.name, self.reference(query));
        }
        Record::of(sections.into_iter().map(|(name, members)| (name, Record::of(members))))
    }
}

fn failing(error: Error) -> Lazy {
    Lazy::new(move || Err(error.clone()))
}

impl Names<'_> {
    fn query(&self, meaning: Meaning, name: &Name) -> Option<Lazy> {
        match meaning {
            Meaning::Query(query) => Some(self.evaluation.reference(query)),
            Meaning::Ambiguous(queries) => {
                let files: Vec<&str> = queries.iter().map(|query| query.file.as_str()).collect();
                let message =
                    format!("The name '{}' is defined more than once: in {}.", name.text, files.join(" and "));
                let help = match (self.from, queries.first()) {
                    (None, Some(first)) => format!("Name one by its id, as in {}.", print::identifier(&first.id)),
                    _ => "Rename all but one of them.".to_owned(),
                };
                Some(failing(Error::expression(message).at(name.span).with_help(help)))
            }
            Meaning::Other => None,
        }
    }
}

impl Globals for Names<'_> {
    fn lookup(&self, name: &Name) -> Lazy {
        let (evaluation, scope) = (self.evaluation, self.scope);
        let known = self.query(evaluation.project.meaning(scope, self.from, &name.text), name);
        let known = known.or_else(|| evaluation.intercepted(scope, name, self.origin));
        let known = known.or_else(|| evaluation.stand_in(scope, name).map(Lazy::from));
        let known = known.or_else(|| library::lookup(&name.text, name.span, evaluation.context(scope)).map(Lazy::from));
        known.unwrap_or_else(|| {
            let name = name.clone();
            evaluation.later(move |this| match &*name.text {
                "#shared" => Ok(this.shared(scope, &name).into()),
                "#sections" => Ok(this.sections(scope).into()),
                text => {
                    let queries = this.project.scopes[scope].by_name.keys().map(String::as_str);
                    LIBRARY.unknown(text, name.span, queries.filter(|other| *other != text))
                }
            })
        })
    }

    fn section_member(&self, section: &Name, member: &Name) -> Lazy {
        let meaning = self.evaluation.project.member(self.scope, self.from, &section.text, &member.text);
        self.query(meaning, member).unwrap_or_else(|| {
            let message = format!("The section '{}' has no member '{}'.", section.text, member.text);
            failing(Error::expression(message).at(section.span.to(member.span)))
        })
    }
}
