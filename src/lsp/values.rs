//! The value of any part of a query, without reading a row.

use std::sync::Arc;

use foldhash::HashMap;

use super::analysis::Context;
use super::document::Piece;
use crate::check::Checker;
use crate::eval::{self, Globals};
use crate::plan::{Field, Relation};
use crate::syntax::ast::{Binding, Expr, ExprKind, Name};
use crate::value::{DataType, Error, FailureKind, Lazy, Type, Value, print};
use crate::workspace::literal;

struct Scope<G> {
    outer: G,
    locals: HashMap<Arc<str>, Lazy>,
}

impl<G: Globals> Globals for Scope<G> {
    fn lookup(&self, name: &Name) -> Lazy {
        self.locals.get(&name.text).cloned().unwrap_or_else(|| self.outer.lookup(name))
    }

    fn section_member(&self, section: &Name, member: &Name) -> Lazy {
        self.outer.section_member(section, member)
    }
}

/// The expressions of a piece that hold `part`, from the outside in.
pub fn around<'a>(piece: &'a Piece, part: &Expr) -> Vec<&'a Expr> {
    let path = piece.part.value.path_to(part.span.start.midpoint(part.span.end + 1) as usize);
    path.into_iter().take_while(|outer| !std::ptr::eq(*outer, part)).collect()
}

pub fn value_of(checker: &Checker, context: Context, piece: &Piece, part: &Expr) -> Lazy {
    let mut scope =
        Scope { outer: checker.evaluation.globals(context.scope, context.from), locals: HashMap::default() };
    for outer in around(piece, part) {
        let (bindings, values): (&[Binding], Vec<Lazy>) = match &outer.kind {
            ExprKind::Let { bindings, .. } => {
                // `[bindings]` may replace a step of the query itself.
                let own = context
                    .own
                    .filter(|own| std::ptr::eq(outer, &piece.part.value) && own.steps().len() == bindings.len());
                let replaced = own.map(|own| checker.evaluation.replaced_steps(own)).unwrap_or_default();
                let steps = eval::prepare_replacing(outer, &scope, replaced).steps;
                (bindings, steps.into_iter().map(|step| step.value).collect())
            }
            ExprKind::Record(fields) => {
                let record = eval::prepare(outer, &scope).result;
                let field = |name: Arc<str>| record.map(move |record| record.as_record()?.field(&name));
                (fields, fields.iter().map(|binding| field(binding.name.text.clone())).collect())
            }
            ExprKind::Function(lambda) => {
                for name in lambda.parameters.iter().map(|parameter| &parameter.name.text) {
                    let why = format!("It depends on the parameter {}.", print::identifier(name));
                    scope.locals.insert(
                        name.clone(),
                        Lazy::new(move || Err(Error::failure(FailureKind::NeedsData, why.clone()))),
                    );
                }
                continue;
            }
            _ => continue,
        };
        for (binding, value) in bindings.iter().zip(values) {
            if std::ptr::eq(&binding.value, part) {
                return value;
            } else if !binding.value.span.contains(part.span) {
                scope.locals.insert(binding.name.text.clone(), value);
            }
        }
    }
    eval::prepare(part, &scope).result
}

/// The columns of a table, or the fields of a record.
#[derive(Default)]
pub struct Columns {
    /// Each name and its type, as M writes it.
    pub known: Vec<(String, String)>,
    /// Whether there may be more, because no lock file describes the source.
    pub is_open: bool,
}

impl Columns {
    pub fn of(value: &Value) -> Option<Columns> {
        if let Ok(record) = value.as_record() {
            return Some(Columns {
                known: record.names().iter().map(|name| (name.to_string(), String::new())).collect(),
                is_open: false,
            });
        }
        Relation::from_value(value).ok().map(|table| Columns::of_table(&table))
    }

    pub fn of_table(table: &Relation) -> Columns {
        let ty = |field: &Field| match field.facts.ty {
            DataType::Unknown => field.declared.kind().name().to_owned(),
            known => print::type_name(&Type::of_column(known, field.facts.nullable)),
        };
        Columns {
            known: table.listed_fields().iter().map(|field| (field.name.to_string(), ty(field))).collect(),
            is_open: table.is_open(),
        }
    }
}

/// The call that takes the last of `path`, alone or in lists: its function, its arguments, and which of them that is.
pub fn table_call<'a>(path: &[&'a Expr]) -> Option<(&'a str, &'a [Expr], usize)> {
    let (inner, outer) = path.split_last()?;
    let call = outer.iter().rfind(|outer| !matches!(outer.kind, ExprKind::List(_)))?;
    let (function, arguments) = literal::call(call).filter(|(function, _)| function.starts_with("Table."))?;
    Some((function, arguments, arguments.iter().position(|argument| argument.span.contains(inner.span))?))
}

/// The columns among which `target[...]` chooses. The parameter of a table function's `each` is a row of its table.
pub fn columns_behind(checker: &Checker, context: Context, piece: &Piece, target: &Expr) -> Option<Columns> {
    let resolved = piece.resolve();
    let binder = match &target.kind {
        ExprKind::Identifier { name, .. } => resolved.uses.iter().find(|used| std::ptr::eq(used.name, name))?.binder,
        _ => None,
    };
    let table = match binder.map(|at| resolved.binders[at]).filter(|binder| binder.value.is_none()) {
        Some(parameter) => {
            let (_, arguments, _) = table_call(&[around(piece, parameter.owner), vec![parameter.owner]].concat())?;
            arguments.first()?
        }
        None => target,
    };
    Columns::of(&value_of(checker, context, piece, table).force().ok()?)
}
