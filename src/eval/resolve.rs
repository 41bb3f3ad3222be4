//! The syntax tree to [`Code`].

use std::rc::Rc;

use super::Globals;
use super::code::{Code, Deferred, Handler, Item, Lambda, Nested, TypeForm, Unit};
use super::scopes::Scopes;
use crate::syntax::Span;
use crate::syntax::ast::{self, Binding, Expr, ExprKind, FieldSpec, Name, Primitive, TypeExpr, UnaryOp};
use crate::value::function::{ANY, Parameter};
use crate::value::{Data, Number, Signature, Text, Value, guard};

const LEVELS_BETWEEN_STACK_CHECKS: usize = 12;

pub(super) fn resolve(expr: &Expr, globals: &dyn Globals) -> Code {
    Resolver { globals, scopes: Scopes::new(), depth: 0 }.expr(expr)
}

struct Resolver<'a> {
    globals: &'a dyn Globals,
    scopes: Scopes,
    depth: usize,
}

impl Resolver<'_> {
    fn nested(&mut self, resolve: impl FnOnce(&mut Self) -> Code) -> Code {
        self.depth += 1;
        let code = guard::grow(|| resolve(self));
        let is_deep = self.depth.is_multiple_of(LEVELS_BETWEEN_STACK_CHECKS) && !matches!(code, Code::Constant(_));
        self.depth -= 1;
        if is_deep { Code::Deep(Box::new(Nested(code))) } else { code }
    }

    fn expr(&mut self, expr: &Expr) -> Code {
        self.nested(|resolver| resolver.kind(&expr.kind, expr.span))
    }

    fn boxed(&mut self, expr: &Expr) -> Box<Code> {
        Box::new(self.expr(expr))
    }

    fn kind(&mut self, kind: &ExprKind, span: Span) -> Code {
        let raise = |message: String| Code::Raise(Box::new(Code::Constant(message.into())), span);
        match kind {
            ExprKind::Null => Code::Constant(Value::NULL),
            ExprKind::Logical(logical) => Code::Constant((*logical).into()),
            ExprKind::Number(literal) => match &**literal {
                "#nan" => Code::Constant(f64::NAN.into()),
                "#infinity" => Code::Constant(f64::INFINITY.into()),
                _ => Number::parse_literal(literal).map_or_else(
                    || raise(format!("{literal} is not a number.")),
                    |number| Code::Constant(number.into()),
                ),
            },
            ExprKind::Text(units) => Code::Constant(Text::from_units(units.iter().copied()).into()),
            ExprKind::Verbatim(text) => raise(format!("The verbatim text {text} cannot be evaluated.")),
            ExprKind::NotImplemented => raise("Value was not specified".into()),
            ExprKind::Identifier { name, inclusive } => self.variable(name, *inclusive, None),
            ExprKind::SectionAccess { section, member } => {
                Code::Global(self.globals.section_member(section, member), span)
            }
            ExprKind::List(items) => Code::List(items.iter().map(|item| self.item(item)).collect()),
            ExprKind::Record(fields) => {
                let bindings = self.open_block(fields);
                self.scopes.leave_block();
                Code::Record { names: fields.iter().map(|field| text(&field.name)).collect(), bindings }
            }
            ExprKind::Let { bindings, body } => {
                let code = Code::Let { bindings: self.open_block(bindings), body: self.boxed(body) };
                self.scopes.leave_block();
                code
            }
            ExprKind::If { condition, then, otherwise } => Code::If {
                condition: self.boxed(condition),
                then: self.boxed(then),
                otherwise: self.boxed(otherwise),
                span: condition.span,
            },
            ExprKind::Function(lambda) => Code::Function(Rc::new(self.lambda(lambda, span))),
            ExprKind::Call { callee, arguments } => Code::Call {
                callee: self.boxed(callee),
                arguments: arguments.iter().map(|argument| self.expr(argument)).collect(),
                span,
            },
            ExprKind::Item { target, selector, optional } => {
                Code::Item { target: self.boxed(target), selector: self.boxed(selector), optional: *optional, span }
            }
            ExprKind::Field { target, name, optional } => Code::Field {
                target: self.owner_of(target, std::slice::from_ref(name)),
                name: text(name),
                optional: *optional,
                span,
            },
            ExprKind::Projection { target, names, optional } => Code::Projection {
                target: self.owner_of(target, names),
                names: names.iter().map(text).collect(),
                optional: *optional,
                span,
            },
            ExprKind::Unary { op, operand } => {
                let operand = self.boxed(operand);
                if let (UnaryOp::Minus, Code::Constant(value)) = (op, &*operand)
                    && let Data::Number(number) = value.data()
                {
                    return Code::Constant((-*number).into());
                }
                Code::Unary { op: *op, operand, span }
            }
            ExprKind::Binary { op, left, right } => {
                Code::Binary { op: *op, left: self.boxed(left), right: self.boxed(right), span }
            }
            ExprKind::Is { value, ty } => Code::Is { value: self.boxed(value), ty: *ty, span },
            ExprKind::As { value, ty } => Code::As { value: self.boxed(value), ty: *ty, span },
            ExprKind::Error(value) => Code::Raise(self.boxed(value), span),
            ExprKind::Try { body, handler } => {
                let handler = match handler.as_deref() {
                    None => Handler::None,
                    Some(ast::Handler::Otherwise(fallback)) => Handler::Otherwise(self.boxed(fallback)),
                    Some(ast::Handler::Catch(function)) => Handler::Catch(self.boxed(function)),
                };
                Code::Try { body: self.boxed(body), handler, span }
            }
            ExprKind::Type(ty) => self.type_expr(ty, span),
        }
    }

    fn variable(&mut self, name: &Name, inclusive: bool, fields: Option<&[Name]>) -> Code {
        match self.scopes.find(&name.text, inclusive, fields) {
            Some(slot) => Code::Variable(slot, name.span),
            None => Code::Global(self.globals.lookup(name), name.span),
        }
    }

    fn owner_of(&mut self, target: &Expr, fields: &[Name]) -> Box<Code> {
        match &target.kind {
            ExprKind::Identifier { name, inclusive } => Box::new(self.variable(name, *inclusive, Some(fields))),
            _ => self.boxed(target),
        }
    }

    fn item(&mut self, item: &ast::ListItem) -> Item {
        match item {
            ast::ListItem::One(value) => Item::One(self.deferred(value)),
            ast::ListItem::Range(first, last) => {
                Item::Range(self.expr(first), self.expr(last), first.span.to(last.span))
            }
        }
    }

    fn deferred(&mut self, expr: &Expr) -> Deferred {
        self.scopes.enter_unit(std::iter::empty());
        let body = self.expr(expr);
        let captures = self.scopes.leave_unit().captures;
        match body {
            Code::Constant(value) => Deferred::Ready(value),
            body => Deferred::Unit(Rc::new(Unit { captures, body })),
        }
    }

    /// Resolves variables that see each other. The caller leaves the block.
    fn open_block(&mut self, bindings: &[Binding]) -> Vec<Deferred> {
        let first = self.scopes.enter_block(bindings.iter().map(|binding| &binding.name));
        let resolved = bindings.iter().zip(first..).map(|(binding, local)| {
            self.scopes.set_defining(Some(local));
            self.deferred(&binding.value)
        });
        let resolved = resolved.collect();
        self.scopes.set_defining(None);
        resolved
    }

    fn lambda(&mut self, lambda: &ast::Lambda, span: Span) -> Lambda {
        self.scopes.enter_unit(lambda.parameters.iter().map(|parameter| &parameter.name));
        let body = self.expr(&lambda.body);
        let mut scope = self.scopes.leave_unit();
        scope.fields_read.sort();
        scope.fields_read.dedup();
        let parameter =
            |parameter: &ast::Parameter| Parameter { name: text(&parameter.name), ty: parameter.ty.unwrap_or(ANY) };
        let is_untyped = lambda.returns.is_none() && lambda.parameters.iter().all(|parameter| parameter.ty.is_none());
        Lambda {
            unit: Unit { captures: scope.captures, body },
            untyped_count: is_untyped.then_some(lambda.parameters.len()),
            signature: Signature {
                parameters: lambda.parameters.iter().map(parameter).collect(),
                required: lambda.parameters.iter().filter(|parameter| !parameter.optional).count(),
                returns: lambda.returns.unwrap_or(ANY),
            },
            fields_read: (!scope.uses_whole_argument).then_some(scope.fields_read),
            span,
        }
    }

    fn type_expr(&mut self, ty: &TypeExpr, span: Span) -> Code {
        static ANY_TYPE: TypeExpr = TypeExpr::Primitive(Primitive::Any);
        let labels = |fields: &[FieldSpec]| fields.iter().map(|field| (text(&field.name), field.optional)).collect();
        fn types(fields: &[FieldSpec]) -> impl Iterator<Item = &TypeExpr> {
            fields.iter().map(|field| field.ty.as_ref().unwrap_or(&ANY_TYPE))
        }
        let (form, parts): (TypeForm, Vec<&TypeExpr>) = match ty {
            TypeExpr::Value(expr) => return self.expr(expr),
            TypeExpr::Primitive(primitive) => (TypeForm::Primitive(*primitive), Vec::new()),
            TypeExpr::Nullable(inner) => (TypeForm::Nullable, vec![inner]),
            TypeExpr::List(item) => (TypeForm::List, vec![item]),
            TypeExpr::Record { fields, open } => {
                (TypeForm::Record { fields: labels(fields), open: *open }, types(fields).collect())
            }
            TypeExpr::Table(row) => (TypeForm::Table, vec![row]),
            TypeExpr::Function { parameters, returns } => {
                (TypeForm::Function(labels(parameters)), types(parameters).chain([&**returns]).collect())
            }
        };
        let parts = parts.into_iter().map(|part| self.nested(|resolver| resolver.type_expr(part, span))).collect();
        Code::Type { form, parts, span }
    }
}

fn text(name: &Name) -> Text {
    name.text.clone().into()
}
