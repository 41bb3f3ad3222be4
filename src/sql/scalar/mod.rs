//! M expressions as SQL values and conditions.
//!
//! Every form gives M's value or fails the statement. One that may give a value where M gives an
//! error says so with [`Translator::noted`], which refuses it if something looks for that error.

mod choice;
mod compare;
mod logic;
mod nested;
mod number;
mod temporal;
mod text;

use std::rc::Rc;

use foldhash::HashMap;

use crate::dialect::fragment::Sql;
use crate::dialect::term::{Shape, Term};
use crate::eval::Host;
use crate::fold::{Code, Context, Finding, Outcome};
use crate::plan::catalog::{Collation, Dialect, Language, Source, TextMode};
use crate::plan::{ColumnId, Expr, ExprKind, Intrinsic, ScalarOp};
use crate::syntax::Span;
use crate::syntax::ast::{BinaryOp, Primitive, UnaryOp};
use crate::value::number::MAX_EXACT_INTEGER;
use crate::value::{DataType, Number, Scalar, Value, guard, print};

pub use compare::Relation;

/// The most characters in an expression, with all the columns that it uses written out.
const HEAVIEST: usize = 400_000;
/// A logical value is translated once for true and once for false, which nesting multiplies.
const MOST_STEPS: usize = 200_000;

pub type Columns = HashMap<ColumnId, Term>;

/// A source that takes SQL.
pub struct Target {
    pub source: Source,
    pub dialect: Dialect,
}

impl Target {
    pub fn new(source: &Source, dialect: Dialect) -> Rc<Target> {
        Rc::new(Target { source: Source { language: Some(Language::Sql(dialect)), ..source.clone() }, dialect })
    }

    /// Whether texts must compare as in M.
    pub fn is_exact(&self) -> bool {
        self.source.text != TextMode::Source
    }
}

pub struct Translator<'a> {
    pub target: &'a Target,
    pub context: &'a mut Context,
    columns: &'a Columns,
    /// Whether the errors of what is being translated are observed.
    is_observed: bool,
    steps: usize,
}

/// A call to a library function.
struct Call<'a> {
    op: ScalarOp,
    name: &'static str,
    arguments: &'a [Expr],
    host: &'a dyn Host,
    span: Span,
}

impl Call<'_> {
    /// The optional argument at `index`: `Some(None)` if it is null, and `None` if it is no constant.
    fn option(&self, index: usize) -> Option<Option<&Value>> {
        self.arguments.get(index).map_or(Some(None), |argument| argument.as_constant().map(Value::non_null))
    }
}

impl<'a> Translator<'a> {
    pub fn new(
        target: &'a Target,
        columns: &'a Columns,
        context: &'a mut Context,
        is_observed: bool,
    ) -> Translator<'a> {
        Translator { target, context, columns, is_observed, steps: 0 }
    }

    fn dialect(&self) -> Dialect {
        self.target.dialect
    }

    /// The value. A source's column stays as it is stored: see [`Translator::operand`].
    pub fn value(&mut self, expr: &Expr) -> Outcome<Term> {
        self.step(expr)?;
        let term = guard::grow(|| self.translate(expr))?;
        self.check_size(&term, expr.span)?;
        Ok(term)
    }

    fn step(&mut self, expr: &Expr) -> Outcome<()> {
        self.steps += 1;
        if self.steps.max(expr.size) > MOST_STEPS { Err(self.too_complex(expr.span)) } else { Ok(()) }
    }

    pub fn check_size(&self, sql: &Sql, span: Span) -> Outcome<()> {
        let limits = self.dialect().semantics().limits;
        let fits = sql.weight <= HEAVIEST && sql.height <= limits.height && sql.cases <= limits.cases;
        if fits { Ok(()) } else { Err(self.too_complex(span)) }
    }

    fn too_complex(&self, span: Span) -> Box<Finding> {
        let message = format!("the expression is too large or too deeply nested for {}", self.target.dialect);
        self.context.refusal(Code::TooComplex, message, span)
    }

    fn translate(&mut self, expr: &Expr) -> Outcome<Term> {
        use BinaryOp::{Add, Coalesce, Combine, Divide, Meta, Multiply, Subtract};
        let span = expr.span;
        match &expr.kind {
            ExprKind::Column(id) => self.columns.get(id).cloned().ok_or_else(|| {
                self.context.refusal(Code::LocalStep, "it needs a column that is computed locally", span)
            }),
            ExprKind::Constant(value) => match value.to_scalar() {
                Some(scalar) => self.constant(&scalar, span),
                None => Err(self.no_such_value(print::article(value.kind()), span)),
            },
            ExprKind::Placeholder => {
                let name = self.dialect().placeholder(self.context.placeholder(span));
                let term = Term::new(Sql::constant(&name), DataType::Unknown, true);
                Ok(Term { is_assumed: true, collation: Collation::Deterministic, ..term })
            }
            ExprKind::Unary(op @ (UnaryOp::Plus | UnaryOp::Minus), operand) => self.signed(*op, operand, span),
            ExprKind::Binary(op @ (Add | Subtract | Multiply | Divide), left, right) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                self.arithmetic(*op, &left, &right, span)
            }
            ExprKind::Binary(Combine, ..) => self.combination(expr),
            ExprKind::Binary(Coalesce, ..) => self.coalesce(expr),
            ExprKind::Binary(Meta, ..) => Err(self.no_form("`meta`", span)),
            ExprKind::Unary(..) | ExprKind::Binary(..) | ExprKind::Is(..) | ExprKind::HasError(_) => self.logical(expr),
            ExprKind::If { .. } => self.conditional(expr),
            ExprKind::Call { .. } => self.call(expr),
            ExprKind::Opaque { function, arguments, .. }
                if let Some(term) = self.splitter_call(function, arguments, span) =>
            {
                Ok(term)
            }
            ExprKind::Opaque { function, cause, .. } => Err(match function.name() {
                Some(name) => self.no_form(name, span),
                None => self.context.refusal(Code::LocalFunction, *cause, span),
            }),
            ExprKind::List(_) => Err(self.no_such_value("a list", span)),
            ExprKind::Field { target, name, optional } => self.field(target, name, *optional, span),
            ExprKind::Record(..) => Err(self.no_such_value("a record", span)),
            ExprKind::As(value, assertion) => {
                let term = self.value(value)?;
                let is_record = assertion.primitive == Primitive::Record && self.dialect().field_names(&term).is_some();
                if is_record && assertion.nullable {
                    return Ok(term);
                }
                let term = self.assume(term, DataType::of_primitive(assertion.primitive), span);
                let facts = crate::plan::Facts::of(term.ty, term.nullable);
                if !(crate::plan::Facts { nullable: false, ..facts }).satisfies(*assertion) {
                    return Err(self.wrong_type("`as`", &[&term], span));
                }
                if !facts.satisfies(*assertion) {
                    self.noted("a null passes this type check, where M gives an error", span)?;
                }
                Ok(term)
            }
            ExprKind::Raise(_) => Err(self.context.refusal(Code::LocalFunction, "SQL has no error values", span)),
            ExprKind::Try { body, fallback } => self.attempt(body, fallback, span),
            ExprKind::After { check, result } => self.value(check).and_then(|_| self.value(result)),
        }
    }

    /// What translates while its errors are observed has none.
    fn observing<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.is_observed, true);
        let result = work(self);
        self.is_observed = before;
        result
    }

    fn call(&mut self, expr: &Expr) -> Outcome<Term> {
        use ScalarOp::*;
        let (op, call) = self.as_call(expr)?;
        match op {
            TextContains | TextStartsWith | TextEndsWith | ListContains | IsEven | IsOdd => self.logical(expr),
            TextCombine => self.combine_texts(&call),
            ReplaceValue | Operator(_) | NullableEquals => Err(self.bad_options(&call)),
            _ => {
                let first = match self.value(&call.arguments[0])? {
                    first if first.ty != DataType::Null || op == MakeDate => first,
                    _ if matches!(op, TextBeforeDelimiter | TextAfterDelimiter) => self.text("", call.span)?,
                    _ => return self.null_result(&call),
                };
                match op {
                    Convert(ty) => self.convert(&call, first, ty),
                    FromText(ty) => {
                        self.expect(&call, first, DataType::Text).and_then(|text| self.convert(&call, text, ty))
                    }
                    ToDouble => self.convert(&call, first, DataType::Double).map(|number| self.to_double(&number)),
                    TextLength | TextUpper | TextLower | TextTrim | TextTrimStart | TextTrimEnd | TextStart
                    | TextEnd | TextMiddle | TextRange | TextPositionOf | TextReplace | TextPadStart | TextPadEnd
                    | TextBeforeDelimiter | TextAfterDelimiter | TextSplit => self.text_function(op, &call, first),
                    DateOf | TimeOf | MakeDate | Part(_) | StartOf(_) | EndOf(_) | AddPeriods(_) | DurationPart(_)
                    | DurationTotal(_) => self.temporal_function(op, &call, first),
                    _ => self.number_function(op, &call, first),
                }
            }
        }
    }

    /// The call has at least one argument, and a null where none is allowed is noted.
    fn as_call<'e>(&mut self, expr: &'e Expr) -> Outcome<(ScalarOp, Call<'e>)> {
        let ExprKind::Call { function, arguments } = &expr.kind else { return Err(self.no_form("this", expr.span)) };
        let name = function.name().unwrap_or("this function");
        let (Some(op), Some(intrinsic)) = (expr.op(), function.tag::<Intrinsic>()) else {
            return Err(self.no_form(name, expr.span));
        };
        let (call, signature) =
            (Call { op, name, arguments, host: &*intrinsic.host, span: expr.span }, function.signature());
        if arguments.is_empty() || !signature.accepts(arguments.len()) {
            return Err(self.bad_options(&call));
        }
        let rejects_null = |(index, argument): (usize, &Expr)| {
            argument.facts.nullable
                && !signature.assertion(index).nullable
                && !matches!(argument.kind, ExprKind::Placeholder)
        };
        if arguments.iter().take(signature.required).enumerate().any(rejects_null) {
            self.noted(format!("{name} gives null for a null argument, where M gives an error"), expr.span)?;
        }
        Ok((op, call))
    }

    fn null_result(&mut self, call: &Call) -> Outcome<Term> {
        if call.arguments.len() > 1 && self.is_observed {
            return Err(self.bad_options(call));
        }
        Ok(Term::null())
    }

    pub fn constant(&self, value: &Scalar, span: Span) -> Outcome<Term> {
        let value = match value {
            Scalar::Null => return Ok(Term::null()),
            Scalar::Number(number) if !number.is_finite() => {
                return Err(self.no_such_value("a number that is not finite", span));
            }
            Scalar::Number(Number::Double(double)) if double.abs() >= MAX_EXACT_INTEGER as f64 => value.clone(),
            Scalar::Number(number) => Scalar::Number(number.to_i64().map_or(*number, Number::Integer)),
            Scalar::Text(text) if crate::value::text::has_half_pair(text) => {
                return Err(self.no_such_value("half of a surrogate pair", span));
            }
            _ => value.clone(),
        };
        let (ty, size) = match &value {
            Scalar::Number(Number::Integer(integer)) => {
                let bits = 65 - integer.unsigned_abs().leading_zeros();
                (if bits <= 32 { DataType::INT32 } else { DataType::INT64 }, bits.min(64))
            }
            Scalar::Number(Number::Decimal(decimal)) => (number::decimal_type(*decimal), 0),
            Scalar::Text(text) => (DataType::Text, u32::try_from(text.length()).unwrap_or(u32::MAX)),
            _ => (value.data_type(), 0),
        };
        let sql = self.dialect().typed_literal(&value, ty).ok_or_else(|| {
            let message = format!("{} cannot hold {}", self.target.dialect, print::preview(&value.clone().into()));
            self.context.refusal(Code::LocalType, message, span)
        })?;
        Ok(Term {
            collation: Collation::Binary,
            ..Term::new(sql, ty, false).sized(size).shaped(Shape::Constant(value))
        })
    }

    /// The term in a type that computes as M's does.
    pub fn operand(&self, term: &Term, span: Span) -> Outcome<Term> {
        let is_mixed = term.ty == DataType::Unknown && !term.is_assumed;
        self.dialect().operand(term).filter(|_| !is_mixed).ok_or_else(|| {
            let name = term.name.as_deref().map_or("a value".to_owned(), |name| format!("the column {name}"));
            let ty = term.native.as_deref().filter(|native| !native.is_empty()).unwrap_or("any");
            self.context.refusal(
                Code::LocalType,
                format!("{name} is of the type {ty}, which SQL cannot compute with"),
                span,
            )
        })
    }

    /// Gives the type `ty` to a term that is assumed to have whichever is needed.
    pub fn assume(&mut self, term: Term, ty: DataType, span: Span) -> Term {
        if term.ty != DataType::Unknown || !term.is_assumed || matches!(ty, DataType::Unknown | DataType::Null) {
            return term;
        }
        if let Some(name) = term.name.as_ref().filter(|_| term.is_column()) {
            let kind = print::article(ty.primitive());
            self.context.note(Code::AssumedType, format!("this folds if the column {name} holds {kind}"), span);
        }
        Term { ty, size: Term::new(term.sql.clone(), ty, true).size, ..term }
    }

    /// An argument that must be of the kind of `ty`.
    fn expect(&mut self, call: &Call, term: Term, ty: DataType) -> Outcome<Term> {
        let term = self.assume(term, ty, call.span);
        if term.ty.primitive() != ty.primitive() {
            return Err(self.wrong_type(call.name, &[&term], call.span));
        }
        self.operand(&term, call.span)
    }

    fn argument(&mut self, call: &Call, index: usize, ty: DataType) -> Outcome<Term> {
        let term = self.value(call.arguments.get(index).ok_or_else(|| self.bad_options(call))?)?;
        self.expect(call, term, ty)
    }

    fn integer_argument(&mut self, call: &Call, index: usize) -> Outcome<Term> {
        let term = self.argument(call, index, DataType::INT32)?;
        if term.is_integer() { Ok(term) } else { Err(self.wrong_type(call.name, &[&term], call.span)) }
    }

    /// Says how the form differs where M gives an error or a number that is not finite.
    pub fn noted(&mut self, difference: impl Into<String>, span: Span) -> Outcome<()> {
        let difference = difference.into();
        if self.is_observed {
            let message = format!("errors are handled here or in a later step, and in SQL {difference}");
            return Err(self.context.refusal(Code::ObservedError, message, span));
        }
        self.context.note(Code::Noted, format!("in SQL {difference}"), span);
        Ok(())
    }

    /// Warns, if nobody has chosen how texts compare and the database would do it otherwise than M.
    pub fn text_mode_matters(&mut self, terms: &[&Term], is_order: bool, span: Span) {
        let differs = |term: &&&Term| {
            let is_alike =
                term.collation == Collation::Binary || (term.collation == Collation::Deterministic && !is_order);
            term.ty == DataType::Text && term.is_column() && !term.is_assumed && !is_alike
        };
        if let Some(term) = terms.iter().find(differs).filter(|_| self.target.source.text == TextMode::Unset) {
            let name = term.name.as_deref().unwrap_or("a column");
            let message = format!("the database may compare {name} differently from M, so the SQL follows M");
            self.context.note(Code::TextMode, message, span);
        }
    }

    pub fn no_form(&self, what: &str, span: Span) -> Box<Finding> {
        self.context.refusal(Code::LocalFunction, format!("{what} has no {} equivalent", self.target.dialect), span)
    }

    /// The dialect's form for a call, if it gives one.
    fn given<T>(&self, form: Option<T>, call: &Call) -> Outcome<T> {
        form.ok_or_else(|| self.no_form(call.name, call.span))
    }

    fn bad_options(&self, call: &Call) -> Box<Finding> {
        self.no_form(&format!("{} with these arguments", call.name), call.span)
    }

    pub fn wrong_type(&self, what: &str, terms: &[&Term], span: Span) -> Box<Finding> {
        let types: Vec<String> = terms.iter().map(|term| term.ty.to_string()).collect();
        self.no_form(&format!("{what} of {}", types.join(" and ")), span)
    }

    fn no_such_value(&self, what: &str, span: Span) -> Box<Finding> {
        self.context.refusal(Code::LocalType, format!("a SQL column cannot hold {what}"), span)
    }
}
