//! What each name in a project's M stands for, and the value of any piece of that M.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use crate::eval::{self, Globals};
use crate::runtime::Evaluation;
use crate::syntax::ast::{Binding, Expr, ExprKind, Name};
use crate::syntax::{Span, free_names};
use crate::value::{Error, FailureKind, Lazy, Result, Value, guard};
use crate::workspace::{Meaning, Project, Query};

#[derive(Clone, Copy)]
pub enum Binder<'a> {
    /// A variable of a `let` or a field of a record. `step` is set in the outermost `let` of a query.
    Variable { value: &'a Expr, step: Option<(&'a Query, usize)> },
    /// Of the function at this place.
    Parameter(Span),
    /// Something outside the query `from`: the query `named`, or else a name of the library.
    Global { from: &'a Query, named: Option<&'a Query> },
}

/// A call of a function by its name.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub call: &'a Expr,
    pub name: &'a str,
    pub arguments: &'a [Expr],
    pub is_in_function: bool,
}

#[derive(Default)]
pub struct Names<'a> {
    binders: HashMap<(Span, &'a str), Binder<'a>>,
    /// By the place of the function's name, which is also that of the plan nodes that it makes.
    sites: HashMap<Span, Site<'a>>,
}

struct Indexer<'a, 'n> {
    project: &'a Project,
    query: &'a Query,
    names: &'n mut Names<'a>,
    /// For each name, its binders from the outermost on, and whether each is being defined.
    visible: HashMap<&'a str, Vec<(Binder<'a>, bool)>>,
    functions: usize,
}

impl<'a> Names<'a> {
    pub fn of(project: &'a Project) -> Names<'a> {
        let mut names = Names::default();
        for query in &project.queries {
            let mut indexer = Indexer { project, query, names: &mut names, visible: HashMap::default(), functions: 0 };
            query.expr().into_iter().for_each(|expr| indexer.visit(expr));
        }
        names
    }

    fn binder_of(&self, name: &Name) -> Option<Binder<'a>> {
        // The keys outlive `name`, which a shorter view of the map allows for.
        let binders: &HashMap<(Span, &str), Binder<'a>> = &self.binders;
        binders.get(&(name.span, &*name.text)).copied()
    }

    /// What `expr` stands for, if it is a name.
    pub fn binder<'e>(&self, expr: &'e Expr) -> Option<(&'e str, Binder<'a>)> {
        let (ExprKind::Identifier { name, .. } | ExprKind::SectionAccess { member: name, .. }) = &expr.kind else {
            return None;
        };
        Some((&name.text, self.binder_of(name)?))
    }

    pub fn site(&self, span: Span) -> Option<Site<'a>> {
        self.sites.get(&span).copied()
    }

    /// The call that `expr` is, if it calls a function of the library by its name.
    pub fn library_call(&self, expr: &Expr) -> Option<Site<'a>> {
        let ExprKind::Call { callee, .. } = &expr.kind else { return None };
        let ExprKind::Identifier { name, .. } = &callee.kind else { return None };
        self.site(name.span)
    }

    /// Whether `expr` uses a parameter of a function around it, other than one around `excused`.
    pub fn uses_parameter(&self, expr: &'a Expr, excused: Span) -> bool {
        let (mut pending, mut seen) = (vec![expr], HashSet::default());
        while let Some(expr) = pending.pop() {
            for binder in free_names(expr).iter().filter_map(|name| self.binder_of(name)) {
                match binder {
                    Binder::Parameter(function) if !function.contains(excused) => return true,
                    Binder::Variable { value, step: None } if seen.insert(value.span) => pending.push(value),
                    _ => {}
                }
            }
        }
        false
    }
}

impl<'a> Indexer<'a, '_> {
    fn visit(&mut self, expr: &'a Expr) {
        guard::grow(|| match &expr.kind {
            ExprKind::Identifier { name, inclusive } => {
                let mut own = self.visible.get(&*name.text).into_iter().flatten().rev();
                let own = own.find(|(_, is_being_defined)| *inclusive || !is_being_defined).map(|(binder, _)| *binder);
                let global = || self.global(self.project.meaning(self.query.scope, Some(self.query), &name.text));
                let binder = own.unwrap_or_else(global);
                self.names.binders.insert((name.span, &name.text), binder);
            }
            ExprKind::SectionAccess { section, member } => {
                let binder =
                    self.global(self.project.member(self.query.scope, Some(self.query), &section.text, &member.text));
                self.names.binders.insert((member.span, &member.text), binder);
            }
            ExprKind::Record(fields) => self.block(fields, None, false),
            ExprKind::Let { bindings, body } => {
                self.block(bindings, Some(body), self.query.expr().is_some_and(|whole| std::ptr::eq(whole, expr)));
            }
            ExprKind::Function(lambda) => {
                let names = || lambda.parameters.iter().map(|parameter| &parameter.name);
                names().for_each(|name| self.binders(name).push((Binder::Parameter(expr.span), false)));
                self.functions += 1;
                self.visit(&lambda.body);
                self.functions -= 1;
                names().for_each(|name| _ = self.binders(name).pop());
            }
            _ => {
                expr.for_each_child(&mut |child| self.visit(child));
                if let ExprKind::Call { callee, arguments } = &expr.kind
                    && let ExprKind::Identifier { name, .. } = &callee.kind
                    && let Some(Binder::Global { named: None, .. }) = self.names.binder_of(name)
                {
                    let site = Site { call: expr, name: &name.text, arguments, is_in_function: self.functions > 0 };
                    self.names.sites.insert(name.span, site);
                }
            }
        });
    }

    fn global(&self, meaning: Meaning<'a>) -> Binder<'a> {
        let named = if let Meaning::Query(query) = meaning { Some(&**query) } else { None };
        Binder::Global { from: self.query, named }
    }

    fn binders(&mut self, name: &'a Name) -> &mut Vec<(Binder<'a>, bool)> {
        self.visible.entry(&name.text).or_default()
    }

    fn block(&mut self, bindings: &'a [Binding], body: Option<&'a Expr>, has_steps: bool) {
        for (at, Binding { name, value }) in bindings.iter().enumerate() {
            let binder = Binder::Variable { value, step: has_steps.then_some((self.query, at)) };
            self.binders(name).push((binder, false));
        }
        for Binding { name, value } in bindings {
            self.binders(name).last_mut().into_iter().for_each(|own| own.1 = true);
            self.visit(value);
            self.binders(name).last_mut().into_iter().for_each(|own| own.1 = false);
        }
        body.into_iter().for_each(|body| self.visit(body));
        bindings.iter().for_each(|binding| _ = self.binders(&binding.name).pop());
    }
}

/// Evaluates pieces of M where they stand. A parameter of a function around them is a value that needs data.
pub struct Pieces<'a> {
    pub names: &'a Names<'a>,
    evaluation: Rc<Evaluation>,
    variables: RefCell<HashMap<Span, Lazy>>,
}

fn unknown() -> Lazy {
    Lazy::new(|| Err(Error::failure(FailureKind::NeedsData, "This needs the arguments of a function.")))
}

impl<'a> Pieces<'a> {
    pub fn new(names: &'a Names<'a>, evaluation: &Rc<Evaluation>) -> Pieces<'a> {
        Pieces { names, evaluation: evaluation.clone(), variables: RefCell::default() }
    }

    pub fn value(&self, expr: &Expr) -> Result<Value> {
        eval::evaluate(expr, self)
    }
}

impl Globals for Pieces<'_> {
    fn lookup(&self, name: &Name) -> Lazy {
        match self.names.binder_of(name) {
            Some(Binder::Variable { step: Some((query, at)), .. }) => {
                self.evaluation.steps(query).steps.get(at).map_or_else(unknown, |step| step.value.clone())
            }
            Some(Binder::Variable { value, step: None }) => {
                if let Some(known) = self.variables.borrow().get(&value.span) {
                    return known.clone();
                }
                let variable = Lazy::declared();
                self.variables.borrow_mut().insert(value.span, variable.clone());
                let result = guard::grow(|| eval::prepare(value, self).result);
                variable.define(move || result.force());
                variable
            }
            Some(Binder::Global { from, .. }) => self.evaluation.globals(from.scope, Some(from)).lookup(name),
            Some(Binder::Parameter(_)) | None => unknown(),
        }
    }

    fn section_member(&self, section: &Name, member: &Name) -> Lazy {
        let Some(Binder::Global { from, .. }) = self.names.binder_of(member) else { return unknown() };
        self.evaluation.globals(from.scope, Some(from)).section_member(section, member)
    }
}
