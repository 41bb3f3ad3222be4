//! What the text of a query shows, in the steps that its result uses.
//!
//! A run without rows never calls most functions, so it would not meet a misspelt name in one.

use std::cell::OnceCell;
use std::rc::Rc;

use foldhash::HashMap;
use indexmap::IndexSet;

use crate::connectors::{LAKEHOUSES, LIBRARY};
use crate::diagnostic::{Code, Diagnostic};
use crate::eval::Globals;
use crate::plan::Family;
use crate::runtime::Evaluation;
use crate::syntax::ast::{Expr, ExprKind, Name};
use crate::syntax::free_names;
use crate::value::Error;
use crate::workspace::{Body, Meaning, Query, literal};

pub struct Outlines {
    evaluation: Rc<Evaluation>,
    by_query: Vec<OnceCell<Outline>>,
}

#[derive(Default)]
struct Outline {
    named: Vec<usize>,
    /// The first name that means nothing, or the syntax error.
    mistake: Option<Error>,
    /// Such names in steps that nothing uses.
    idle_mistakes: Vec<Error>,
    connectors: Connectors,
}

#[derive(Clone, Copy, Default)]
pub struct Connectors {
    pub database: bool,
    /// It has both tables and files.
    pub lakehouse: bool,
    /// Whether the M has the key of a lakehouse's files.
    pub files: bool,
    /// One that pqfold lacks, and that takes statements.
    pub foreign: bool,
    /// One that pqfold lacks, of a web service.
    pub service: bool,
    /// One of a web service that pqfold reads, and to which Power Query may fold other steps.
    pub own_service: bool,
}

impl Connectors {
    /// Whether they lead to tables that pqfold folds to.
    pub fn has_tables(self) -> bool {
        self.database || (self.lakehouse && !self.files)
    }
}

impl Outlines {
    pub fn new(evaluation: &Rc<Evaluation>) -> Outlines {
        let by_query = evaluation.project.queries.iter().map(|_| OnceCell::new()).collect();
        Outlines { evaluation: evaluation.clone(), by_query }
    }

    /// A name that means nothing, or a query that does not parse, which the result would reach.
    pub fn mistake(&self, query: &Query) -> Option<Error> {
        self.reached(query).find_map(|outline| outline.mistake.clone())
    }

    pub fn connectors(&self, query: &Query) -> Connectors {
        self.reached(query).fold(Connectors::default(), |all, outline| Connectors {
            database: all.database || outline.connectors.database,
            lakehouse: all.lakehouse || outline.connectors.lakehouse,
            files: all.files || outline.connectors.files,
            foreign: all.foreign || outline.connectors.foreign,
            own_service: all.own_service || outline.connectors.own_service,
            service: all.service || outline.connectors.service,
        })
    }

    pub fn warnings(&self, query: &Query) -> Vec<Diagnostic> {
        let warning = |error: &Error| {
            let Diagnostic { place, step, label, help, .. } = self.evaluation.project.diagnose(error);
            let help = help.or_else(|| Some("Remove the step, or correct the name.".to_owned()));
            let message = format!("{} The step is not used.", error.message());
            Diagnostic { place, step, label, help, ..Diagnostic::warning(Code::UnusedStep, message) }
        };
        self.of(query.index).idle_mistakes.iter().map(warning).collect()
    }

    fn reached(&self, query: &Query) -> impl Iterator<Item = &Outline> {
        let (mut reached, mut next) = (IndexSet::<usize, foldhash::fast::RandomState>::from_iter([query.index]), 0);
        std::iter::from_fn(move || {
            // An expression that is in no query has an index past the last.
            let outline = self.of(*reached.get_index(next).filter(|index| **index < self.by_query.len())?);
            next += 1;
            reached.extend(&outline.named);
            Some(outline)
        })
    }

    fn of(&self, index: usize) -> &Outline {
        self.by_query[index].get_or_init(|| {
            let query = &self.evaluation.project.queries[index];
            match (&query.body, query.expr()) {
                (Body::Broken(_), _) => Outline { mistake: self.evaluation.value(query).err(), ..Outline::default() },
                (_, Some(expr)) => self.read(query, expr),
                (_, None) => Outline::default(),
            }
        })
    }

    fn read(&self, query: &Query, expr: &Expr) -> Outline {
        let (project, steps) = (&self.evaluation.project, query.steps());
        let positions: HashMap<&str, usize> =
            steps.iter().enumerate().map(|(at, step)| (&*step.name.text, at)).collect();
        let is_global = |name: &Name| !positions.contains_key(&*name.text);
        let result = if let ExprKind::Let { body, .. } = &expr.kind { body } else { expr };
        let (mut outline, mut is_used, mut pending) =
            (Outline::default(), vec![false; steps.len()], vec![(result, None)]);
        let mut mistakes = Vec::new();
        while let Some((piece, own)) = pending.pop() {
            let mut names = free_names(piece);
            names.retain(|name| match positions.get(&*name.text).copied() {
                Some(at) if Some(at) != own => {
                    if !std::mem::replace(&mut is_used[at], true) {
                        pending.push((&steps[at].value, Some(at)));
                    }
                    false
                }
                // In its own step, a name is either `@name` or something outside the `let`.
                _ => true,
            });
            outline.named.extend(project.named_in(query, piece, &names));
            for name in names.iter().filter(|name| is_global(name)) {
                outline.connectors.database |= crate::connectors::is_database_function(&name.text);
                outline.connectors.own_service |= crate::connectors::is_service_function(&name.text);
                outline.connectors.lakehouse |= &*name.text == LAKEHOUSES;
                match LIBRARY.missing_family(&name.text) {
                    Some(Family::Service) => outline.connectors.service = true,
                    family => outline.connectors.foreign |= family.is_some(),
                }
                mistakes.extend(self.undefined(query, name));
            }
        }
        let files = |part| literal::field(part, "Id").and_then(literal::text).filter(|id| id == "Files");
        outline.connectors.files = literal::find(expr, files).is_some();
        outline.mistake = mistakes.into_iter().min_by_key(Error::span);
        for (step, _) in steps.iter().zip(is_used).filter(|(_, is_used)| !is_used) {
            let names = free_names(&step.value).into_iter().filter(is_global);
            outline.idle_mistakes.extend(names.filter_map(|name| self.undefined(query, &name)));
        }
        outline
    }

    fn undefined(&self, query: &Query, name: &Name) -> Option<Error> {
        match self.evaluation.project.meaning(query.scope, Some(query), &name.text) {
            Meaning::Query(_) => None,
            _ if name.text.starts_with('#') => None,
            _ => self.evaluation.globals(query.scope, Some(query)).lookup(name).force().err(),
        }
    }
}
