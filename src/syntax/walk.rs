//! The children of a node.

use super::ast::{Expr, ExprKind, Handler, ListItem, TypeExpr};
use super::nesting::with_stack;

impl Expr {
    /// This expression, and each one inside it that touches `offset`, from the outside in.
    pub fn path_to(&self, offset: usize) -> Vec<&Expr> {
        let inner = |outer| {
            let mut found = None;
            Expr::for_each_child(outer, &mut |child| found = found.or(child.span.touches(offset).then_some(child)));
            found
        };
        std::iter::successors(Some(self), |outer| inner(*outer)).collect()
    }

    /// Calls `f` on each expression directly inside this one, in the order written, those inside a type included.
    pub fn for_each_child<'a>(&'a self, f: &mut dyn FnMut(&'a Expr)) {
        match &self.kind {
            ExprKind::Null
            | ExprKind::Logical(_)
            | ExprKind::Number(_)
            | ExprKind::Text(_)
            | ExprKind::Verbatim(_)
            | ExprKind::Identifier { .. }
            | ExprKind::SectionAccess { .. }
            | ExprKind::NotImplemented => {}
            ExprKind::Field { target: only, .. }
            | ExprKind::Projection { target: only, .. }
            | ExprKind::Unary { operand: only, .. }
            | ExprKind::Is { value: only, .. }
            | ExprKind::As { value: only, .. }
            | ExprKind::Error(only) => f(only),
            ExprKind::Item { target: left, selector: right, .. } | ExprKind::Binary { left, right, .. } => {
                f(left);
                f(right);
            }
            ExprKind::List(items) => {
                for item in items {
                    match item {
                        ListItem::One(only) => f(only),
                        ListItem::Range(low, high) => {
                            f(low);
                            f(high);
                        }
                    }
                }
            }
            ExprKind::Record(fields) => fields.iter().for_each(|field| f(&field.value)),
            ExprKind::Let { bindings, body } => {
                bindings.iter().for_each(|binding| f(&binding.value));
                f(body);
            }
            ExprKind::If { condition, then, otherwise } => {
                f(condition);
                f(then);
                f(otherwise);
            }
            ExprKind::Function(lambda) => f(&lambda.body),
            ExprKind::Call { callee, arguments } => {
                f(callee);
                arguments.iter().for_each(f);
            }
            ExprKind::Try { body, handler } => {
                f(body);
                if let Some(Handler::Otherwise(fallback) | Handler::Catch(fallback)) = handler.as_deref() {
                    f(fallback);
                }
            }
            ExprKind::Type(ty) => ty.for_each_value(f),
        }
    }
}

impl TypeExpr {
    /// Calls `f` on each type directly inside this one.
    pub(super) fn for_each_part<'a>(&'a self, f: &mut dyn FnMut(&'a TypeExpr)) {
        match self {
            TypeExpr::Primitive(_) | TypeExpr::Value(_) => {}
            TypeExpr::Nullable(inner) | TypeExpr::List(inner) | TypeExpr::Table(inner) => f(inner),
            TypeExpr::Record { fields, .. } => fields.iter().filter_map(|field| field.ty.as_ref()).for_each(f),
            TypeExpr::Function { parameters, returns } => {
                parameters.iter().filter_map(|parameter| parameter.ty.as_ref()).chain([&**returns]).for_each(f);
            }
        }
    }

    fn for_each_value<'a>(&'a self, f: &mut dyn FnMut(&'a Expr)) {
        match self {
            TypeExpr::Value(expr) => f(expr),
            _ => with_stack(|| self.for_each_part(&mut |part| part.for_each_value(f))),
        }
    }
}
