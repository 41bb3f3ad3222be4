//! Which step, field or parameter each name in an expression means.

use foldhash::HashMap;

use super::ast::{Binding, Expr, ExprKind, Name};
use super::nesting::with_stack;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Step,
    Field,
    Parameter,
}

/// What gives a name its meaning.
#[derive(Clone, Copy)]
pub struct Binder<'a> {
    pub name: &'a Name,
    pub role: Role,
    /// `None` for a parameter.
    pub value: Option<&'a Expr>,
    /// The `let`, the record or the function.
    pub owner: &'a Expr,
}

pub struct Use<'a> {
    pub name: &'a Name,
    /// What stands before the `!` of `section!member`.
    pub section: Option<&'a Name>,
    /// A position in [`Resolved::binders`], or `None` for a name from outside the expression.
    pub binder: Option<usize>,
}

#[derive(Default)]
pub struct Resolved<'a> {
    pub binders: Vec<Binder<'a>>,
    /// In the order written.
    pub uses: Vec<Use<'a>>,
}

/// Resolves `expr` as if each name were written as `spelling` says, so that a change of names can be tried.
pub fn resolve<'a>(expr: &'a Expr, spelling: &dyn Fn(&'a Name) -> &'a str) -> Resolved<'a> {
    let mut resolver =
        Resolver { spelling, visible: HashMap::default(), defining: Vec::new(), all: Resolved::default() };
    resolver.visit(expr);
    resolver.all
}

struct Resolver<'a, 's> {
    spelling: &'s dyn Fn(&'a Name) -> &'a str,
    /// The binders of each name, from the outside in.
    visible: HashMap<&'a str, Vec<usize>>,
    /// For each binder, whether its own value is being read. Only `@name` sees it then.
    defining: Vec<bool>,
    all: Resolved<'a>,
}

impl<'a> Resolver<'a, '_> {
    fn visit(&mut self, expr: &'a Expr) {
        let binder =
            |role, Binding { name, value }: &'a Binding| Binder { name, role, value: Some(value), owner: expr };
        with_stack(|| match &expr.kind {
            ExprKind::Identifier { name, inclusive } => {
                let visible = self.visible.get((self.spelling)(name)).into_iter().flatten().copied();
                let binder = visible.rev().find(|binder| *inclusive || !self.defining[*binder]);
                self.all.uses.push(Use { name, section: None, binder });
            }
            ExprKind::SectionAccess { section, member } => {
                self.all.uses.push(Use { name: member, section: Some(section), binder: None });
            }
            ExprKind::Record(fields) => self.block(fields.iter().map(|field| binder(Role::Field, field)), None),
            ExprKind::Let { bindings, body } => {
                self.block(bindings.iter().map(|step| binder(Role::Step, step)), Some(body));
            }
            ExprKind::Function(lambda) => {
                let names = lambda.parameters.iter().map(|parameter| &parameter.name);
                let binders = names.map(|name| Binder { name, role: Role::Parameter, value: None, owner: expr });
                self.block(binders, Some(&lambda.body));
            }
            _ => expr.for_each_child(&mut |child| self.visit(child)),
        });
    }

    fn block(&mut self, binders: impl Iterator<Item = Binder<'a>>, body: Option<&'a Expr>) {
        let first = self.all.binders.len();
        for binder in binders {
            self.visible.entry((self.spelling)(binder.name)).or_default().push(self.all.binders.len());
            self.all.binders.push(binder);
            self.defining.push(false);
        }
        let own = first..self.all.binders.len();
        for at in own.clone() {
            self.defining[at] = true;
            self.all.binders[at].value.into_iter().for_each(|value| self.visit(value));
            self.defining[at] = false;
        }
        body.into_iter().for_each(|body| self.visit(body));
        for at in own {
            self.visible.entry((self.spelling)(self.all.binders[at].name)).or_default().pop();
        }
    }
}
