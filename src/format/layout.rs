//! The layout of each form: where its lines may break, and what is indented.

use super::printer::Gap;
use super::writer::Writer;
use crate::syntax::ast::{
    Assertion, BinaryOp, Binding, Document, Expr, ExprKind, FieldSpec, Handler, Lambda, ListItem, TypeExpr, UnaryOp,
};
use crate::value::guard;

/// What may stand between the items of a list.
#[derive(Clone, Copy, PartialEq)]
enum Spacing {
    /// One to a line, and a blank line where the source has any.
    Column,
    /// As many to a line as fit.
    Filled,
}

/// The operators that make one chain, whose operands each get a line. The others never break.
fn chain_of(op: BinaryOp) -> Option<BinaryOp> {
    use BinaryOp::*;
    match op {
        Add | Subtract | Combine => Some(Add),
        Multiply | Divide => Some(Multiply),
        And | Or | Coalesce => Some(op),
        Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | Meta => None,
    }
}

fn is_literal(expr: &Expr) -> bool {
    let expr = if let ExprKind::Unary { operand, .. } = &expr.kind { operand } else { expr };
    matches!(expr.kind, ExprKind::Null | ExprKind::Logical(_) | ExprKind::Number(_) | ExprKind::Text(_))
}

/// How many tokens `as nullable text` has.
fn annotation_length(ty: Option<Assertion>) -> usize {
    ty.map_or(0, |ty| 2 + usize::from(ty.nullable))
}

impl Writer<'_> {
    pub fn document(&mut self, document: &Document) {
        self.comments();
        let sections = match document {
            Document::Expression(expr) => return self.expr(expr),
            Document::Sections(sections) => sections,
        };
        for section in sections {
            self.start_declaration(section.attributes.as_ref());
            self.words(2);
            self.token();
            for member in &section.members {
                self.start_declaration(member.attributes.as_ref());
                self.words(2 + usize::from(member.shared));
                match member.value.kind {
                    // As Fabric and Excel write it.
                    ExprKind::Let { .. } => self.spaced(&member.value),
                    _ => self.body(&member.value),
                }
                self.token();
            }
        }
    }

    fn start_declaration(&mut self, attributes: Option<&Expr>) {
        let gap = if self.at_blank_line() { Gap::BlankLine } else { Gap::Newline };
        self.gap(gap, gap);
        if let Some(attributes) = attributes {
            self.expr(attributes);
            self.gap(Gap::Newline, Gap::Newline);
        }
    }

    fn space(&mut self) {
        self.gap(Gap::Space, Gap::Space);
    }

    fn line(&mut self) {
        self.gap(Gap::Space, Gap::Newline);
    }

    fn words(&mut self, count: usize) {
        for position in 0..count {
            if position > 0 {
                self.space();
            }
            self.token();
        }
    }

    fn group(&mut self, write: impl FnOnce(&mut Self)) {
        self.printer.open();
        write(self);
        self.printer.close();
    }

    fn indented(&mut self, write: impl FnOnce(&mut Self)) {
        self.printer.indent();
        write(self);
        self.printer.dedent();
    }

    fn spaced(&mut self, expr: &Expr) {
        self.space();
        self.expr(expr);
    }

    /// On this line if all of it fits, and else from the next.
    fn hanging(&mut self, expr: &Expr) {
        self.group(|this| {
            this.indented(|this| {
                this.line();
                this.alone(expr);
            })
        });
    }

    /// What follows `=`, `each` and the like. A call or a list starts on the same line.
    fn body(&mut self, expr: &Expr) {
        let is_block = matches!(expr.kind, ExprKind::Let { .. } | ExprKind::If { .. } | ExprKind::Try { .. });
        if (is_block && !self.starts_with_parenthesis(expr)) || self.comment_breaks() {
            self.hanging(expr)
        } else {
            self.spaced(expr)
        }
    }

    fn starts_with_parenthesis(&self, expr: &Expr) -> bool {
        self.source.as_bytes().get(expr.span.start as usize) == Some(&b'(')
    }

    fn is_parenthesized(&self, expr: &Expr) -> bool {
        self.inside_parentheses(expr.span.end as usize).is_some()
    }

    /// An opening bracket, what `write` gives, and a closing one.
    fn bracketed(&mut self, write: impl FnOnce(&mut Self)) {
        self.comments();
        self.depth += 1;
        self.group(|this| {
            this.token();
            this.indented(|this| {
                this.gap(Gap::Nothing, Gap::Newline);
                write(this);
                this.comments();
            });
            this.gap(Gap::Nothing, Gap::Newline);
            this.token();
        });
        self.depth -= 1;
    }

    /// `count` items between brackets.
    fn items(&mut self, count: usize, spacing: Spacing, write: impl FnMut(&mut Self, usize)) {
        if count == 0 && !self.has_comment_inside() {
            self.token();
            return self.token();
        }
        self.bracketed(|this| this.separated(count, spacing, write));
    }

    fn separated(&mut self, count: usize, spacing: Spacing, mut write: impl FnMut(&mut Self, usize)) {
        for position in 0..count {
            if position > 0 {
                self.comma(spacing);
            }
            write(self, position);
        }
    }

    fn comma(&mut self, spacing: Spacing) {
        let (is_leading, was_blank) = (self.comment_breaks(), self.at_blank_line());
        self.token();
        match spacing {
            // The comma cannot pass the comment before it, so it leads the next item.
            _ if is_leading => self.space(),
            Spacing::Filled => self.group(Self::line),
            Spacing::Column if was_blank || self.at_blank_line() => self.gap(Gap::Space, Gap::BlankLine),
            Spacing::Column => self.line(),
        }
    }

    fn expr(&mut self, expr: &Expr) {
        self.within(expr, expr.span.end as usize, false);
    }

    /// An expression that shares its lines with nothing, so that a chain needs no indent to stand out.
    fn alone(&mut self, expr: &Expr) {
        self.within(expr, expr.span.end as usize, true);
    }

    /// The tree has no node for parentheses. `end` is where the outermost pair that is still to be written ends.
    fn within(&mut self, expr: &Expr, end: usize, is_alone: bool) {
        self.comments();
        guard::grow(|| match self.inside_parentheses(end) {
            Some(end) => self.bracketed(|this| this.within(expr, end, true)),
            None => self.bare(expr, is_alone),
        });
    }

    fn bare(&mut self, expr: &Expr, is_alone: bool) {
        match &expr.kind {
            ExprKind::Null
            | ExprKind::Logical(_)
            | ExprKind::Number(_)
            | ExprKind::Text(_)
            | ExprKind::Verbatim(_)
            | ExprKind::NotImplemented => self.token(),
            ExprKind::Identifier { inclusive, .. } => self.tokens(1 + usize::from(*inclusive)),
            ExprKind::SectionAccess { .. } => self.tokens(3),
            ExprKind::List(items) => self.list(items, expr.span.end as usize),
            ExprKind::Record(fields) => self.items(fields.len(), Spacing::Column, |this, at| this.binding(&fields[at])),
            ExprKind::Let { bindings, body } => self.steps(bindings, body),
            ExprKind::If { .. } => self.group(|this| this.branches(expr)),
            ExprKind::Function(lambda) => self.function(lambda),
            ExprKind::Call { callee, arguments } => {
                self.expr(callee);
                self.arguments(arguments);
            }
            ExprKind::Item { target, selector, optional } => {
                self.expr(target);
                self.token();
                self.expr(selector);
                self.tokens(1 + usize::from(*optional));
            }
            ExprKind::Field { target, optional, .. } => {
                self.target(target);
                self.tokens(3 + usize::from(*optional));
            }
            ExprKind::Projection { target, names, optional } => {
                self.target(target);
                self.items(names.len(), Spacing::Column, |this, _| this.tokens(3));
                self.tokens(usize::from(*optional));
            }
            ExprKind::Unary { op, operand } => {
                self.token();
                if *op == UnaryOp::Not { self.spaced(operand) } else { self.expr(operand) }
            }
            ExprKind::Binary { op, left, right } => match chain_of(*op) {
                Some(chain) => self.chain(chain, left, right, is_alone),
                None => {
                    self.expr(left);
                    self.space();
                    self.token();
                    self.body(right);
                }
            },
            ExprKind::Is { value, ty } | ExprKind::As { value, ty } => {
                self.expr(value);
                self.space();
                self.words(annotation_length(Some(*ty)));
            }
            ExprKind::Error(raised) => {
                self.token();
                self.body(raised);
            }
            ExprKind::Try { body, handler } => self.group(|this| {
                this.token();
                this.body(body);
                if let Some(Handler::Otherwise(fallback) | Handler::Catch(fallback)) = handler.as_deref() {
                    this.line();
                    this.token();
                    this.body(fallback);
                }
            }),
            ExprKind::Type(ty) => {
                self.token();
                self.space();
                self.type_expr(ty);
            }
        }
    }

    fn tokens(&mut self, count: usize) {
        (0..count).for_each(|_| self.token());
    }

    /// The `_` of `[x]` is in the tree, and not in the text.
    fn target(&mut self, target: &Expr) {
        if !(matches!(target.kind, ExprKind::Identifier { .. }) && self.peek() == "[") {
            self.expr(target);
        }
    }

    fn binding(&mut self, binding: &Binding) {
        self.words(2);
        self.body(&binding.value);
    }

    fn list(&mut self, items: &[ListItem], end: usize) {
        let is_plain = |item: &ListItem| matches!(item, ListItem::One(one) if is_literal(one));
        let is_filled = items.iter().all(is_plain) && !self.has_comment_before(end);
        let spacing = if is_filled { Spacing::Filled } else { Spacing::Column };
        self.items(items.len(), spacing, |this, at| match &items[at] {
            ListItem::One(one) => this.expr(one),
            ListItem::Range(low, high) => {
                this.expr(low);
                // `1 .. .5` must not become `1...5`.
                let meets_dot =
                    this.previous().ends_with('.') || this.source[high.span.start as usize..].starts_with('.');
                let gap = if meets_dot { Gap::Space } else { Gap::Nothing };
                this.gap(gap, gap);
                this.token();
                this.gap(gap, gap);
                this.expr(high);
            }
        });
    }

    /// A list or a record at the end opens on the line of the call.
    fn arguments(&mut self, arguments: &[Expr]) {
        let has_tail = arguments.last().is_some_and(|last| {
            let has_items = match &last.kind {
                ExprKind::List(items) => !items.is_empty(),
                ExprKind::Record(fields) => !fields.is_empty(),
                _ => false,
            };
            has_items && !self.starts_with_parenthesis(last) && !self.has_comment_after(last.span.end as usize)
        });
        self.items(arguments.len(), Spacing::Column, |this, at| {
            if has_tail && at + 1 == arguments.len() {
                this.printer.start_tail();
            }
            this.expr(&arguments[at]);
        });
    }

    /// Only a `let` of one variable inside brackets, as Power Query writes for a table's type, may stay on a line.
    fn steps(&mut self, bindings: &[Binding], body: &Expr) {
        let flat = if bindings.len() > 1 || self.depth == 0 { Gap::Newline } else { Gap::Space };
        self.group(|this| {
            this.token();
            this.indented(|this| {
                this.gap(flat, Gap::Newline);
                this.separated(bindings.len(), Spacing::Column, |this, at| this.binding(&bindings[at]));
                this.comments();
            });
            this.line();
            this.token();
            this.indented(|this| {
                this.line();
                this.alone(body);
            });
        });
    }

    /// Each `else` starts a line.
    fn branches(&mut self, mut rest: &Expr) {
        while let ExprKind::If { condition, then, otherwise } = &rest.kind {
            self.group(|this| {
                this.token();
                this.body(condition);
                this.line();
                this.token();
            });
            self.result(then);
            self.line();
            self.token();
            if self.peek() != "if" || !matches!(otherwise.kind, ExprKind::If { .. }) {
                return self.result(otherwise);
            }
            self.space();
            rest = otherwise;
        }
    }

    /// What follows `then`, `else` or `=>`. Only a bracket starts on the same line if the rest does not fit there.
    fn result(&mut self, expr: &Expr) {
        match expr.kind {
            ExprKind::List(_) | ExprKind::Record(_) => self.body(expr),
            _ if self.is_parenthesized(expr) => self.body(expr),
            _ => self.hanging(expr),
        }
    }

    fn function(&mut self, Lambda { parameters, returns, body }: &Lambda) {
        if self.peek() == "each" {
            self.token();
            return self.body(body);
        }
        self.items(parameters.len(), Spacing::Column, |this, at| {
            this.words(1 + usize::from(parameters[at].optional) + annotation_length(parameters[at].ty));
        });
        self.space();
        self.words(annotation_length(*returns) + 1);
        self.result(body);
    }

    /// Each operator starts a line, unless a comment after it ends that line.
    fn chain<'e>(&mut self, chain: BinaryOp, mut first: &'e Expr, last: &'e Expr, is_alone: bool) {
        let mut operands = vec![last];
        while let ExprKind::Binary { op, left, right } = &first.kind
            && chain_of(*op) == Some(chain)
            && !self.is_parenthesized(first)
        {
            operands.push(right);
            first = left;
        }
        let rest = |this: &mut Self| {
            for operand in operands.into_iter().rev() {
                if this.comment_breaks_later() {
                    this.space()
                } else {
                    this.line()
                }
                this.token();
                this.spaced(operand);
            }
        };
        self.group(|this| {
            this.expr(first);
            if is_alone { rest(this) } else { this.indented(rest) }
        });
    }

    fn type_expr(&mut self, ty: &TypeExpr) {
        guard::grow(|| match ty {
            TypeExpr::Primitive(_) => self.token(),
            TypeExpr::Value(expr) => self.expr(expr),
            TypeExpr::Nullable(inner) | TypeExpr::Table(inner) => {
                self.token();
                self.space();
                self.type_expr(inner);
            }
            TypeExpr::List(item) => {
                self.token();
                self.type_expr(item);
                self.token();
            }
            TypeExpr::Record { fields, open } => {
                self.items(fields.len() + usize::from(*open), Spacing::Column, |this, at| match fields.get(at) {
                    Some(field) => this.field_type(field),
                    None => this.token(),
                });
            }
            TypeExpr::Function { parameters, returns } => {
                self.token();
                self.space();
                self.items(parameters.len(), Spacing::Column, |this, at| {
                    this.words(1 + usize::from(parameters[at].optional));
                    parameters[at].ty.iter().for_each(|ty| this.after_word(ty));
                });
                self.after_word(returns);
            }
        });
    }

    fn field_type(&mut self, field: &FieldSpec) {
        self.token();
        // `optional x` is one token, which a space would make of two that stood apart.
        if !matches!(self.peek(), "=" | "," | "]") {
            let gap = if self.peek().starts_with('#') { Gap::Space } else { Gap::Newline };
            self.gap(gap, gap);
            self.token();
        }
        field.ty.iter().for_each(|ty| self.after_word(ty));
    }

    /// `= text` or `as text`.
    fn after_word(&mut self, ty: &TypeExpr) {
        self.space();
        self.token();
        self.space();
        self.type_expr(ty);
    }
}
