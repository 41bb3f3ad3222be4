//! Infers what is certain about an expression from what is certain about its parts.

use super::Period;
use super::expr::{Expr, ExprKind};
use super::op::{Intrinsic, Lowering, ScalarOp};
use crate::syntax::ast::{Assertion, BinaryOp, Primitive, UnaryOp};
use crate::value::{Column, DataType, DatePart, Function, Vector};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facts {
    /// The type of the values that are neither null nor errors.
    pub ty: DataType,
    pub nullable: bool,
    /// Whether it may give an M error.
    pub can_fail: bool,
    /// Whether it may be the error that stands for a source's value outside M's range, such as an
    /// infinite date. It is apart from `can_fail`, since it must not keep a filter on a date from moving.
    pub may_be_out_of_range: bool,
}

impl Facts {
    pub const UNKNOWN: Facts = Facts { can_fail: true, ..Facts::of(DataType::Unknown, true) };

    /// Values of one type, with no errors among them.
    pub const fn of(ty: DataType, nullable: bool) -> Facts {
        Facts { ty, nullable, can_fail: false, may_be_out_of_range: false }
    }

    /// Whether `try` may have something to catch.
    pub fn may_be_error(self) -> bool {
        self.can_fail || self.may_be_out_of_range
    }

    pub fn of_column(column: &Column) -> Facts {
        match column.as_vector() {
            Some(vector @ Vector::Mixed(_)) => Facts::of(vector.data_type(), true),
            Some(vector) => Facts::of(vector.data_type(), vector.array().is_none_or(|array| array.null_count() > 0)),
            None => Facts::UNKNOWN,
        }
    }

    /// What holds of a value that is one or the other.
    pub fn union(self, other: Facts) -> Facts {
        Facts {
            ty: self.ty.union(other.ty),
            nullable: self.nullable || other.nullable,
            can_fail: self.can_fail || other.can_fail,
            may_be_out_of_range: self.may_be_out_of_range || other.may_be_out_of_range,
        }
    }

    fn failing_if(self, condition: bool) -> Facts {
        Facts { can_fail: self.can_fail || condition, ..self }
    }

    /// Whether every value passes `as`.
    pub fn satisfies(self, assertion: Assertion) -> bool {
        let kind_fits = matches!(assertion.primitive, Primitive::AnyNonNull)
            || [assertion.primitive, Primitive::Null].contains(&self.ty.primitive());
        assertion.primitive == Primitive::Any || (kind_fits && (assertion.nullable || !self.nullable))
    }

    fn is_logical(self) -> bool {
        matches!(self.ty, DataType::Logical | DataType::Null)
    }
}

pub(super) fn infer(kind: &ExprKind) -> Facts {
    let may_be_out_of_range = match kind {
        ExprKind::Try { fallback, .. } => fallback.facts.may_be_out_of_range,
        ExprKind::HasError(_) => false,
        _ => kind.children().iter().any(|child| child.facts.may_be_out_of_range),
    };
    Facts { may_be_out_of_range, ..of_kind(kind) }
}

fn of_kind(kind: &ExprKind) -> Facts {
    let logical = Facts::of(DataType::Logical, false);
    match kind {
        ExprKind::Column(_) | ExprKind::Field { .. } => Facts::UNKNOWN,
        ExprKind::Constant(value) => {
            Facts::of(value.to_scalar().map_or(DataType::Unknown, |scalar| scalar.data_type()), value.is_null())
        }
        ExprKind::Placeholder => Facts::of(DataType::Unknown, true),
        ExprKind::Unary(UnaryOp::Not, operand) => {
            Facts { ty: DataType::Logical, ..operand.facts }.failing_if(!operand.facts.is_logical())
        }
        ExprKind::Unary(_, operand) => match operand.facts.ty {
            // The negative of the lowest integer of a width does not fit that width.
            DataType::Integer { bits: 64 } => Facts { ty: DataType::Double, ..operand.facts },
            DataType::Integer { .. } => Facts { ty: DataType::INT64, ..operand.facts },
            ty => operand.facts.failing_if(!ty.is_number()),
        },
        ExprKind::Binary(op, left, right) => binary(*op, left, right),
        ExprKind::If { condition, then, otherwise } => {
            let Facts { ty, nullable, can_fail, .. } = condition.facts;
            either(then, otherwise).failing_if(can_fail || nullable || ty != DataType::Logical)
        }
        ExprKind::Call { function, arguments } => call(function, arguments),
        ExprKind::Opaque { function, .. } => declared_result(function),
        ExprKind::List(_) | ExprKind::Record(..) => Facts::of(DataType::Unknown, false),
        ExprKind::Is(value, _) => logical.failing_if(value.facts.can_fail),
        ExprKind::As(value, assertion) => Facts {
            ty: if value.facts.ty == DataType::Unknown {
                DataType::of_primitive(assertion.primitive)
            } else {
                value.facts.ty
            },
            nullable: value.facts.nullable
                && (assertion.nullable || matches!(assertion.primitive, Primitive::Any | Primitive::Null)),
            can_fail: value.facts.can_fail || !value.facts.satisfies(*assertion),
            ..value.facts
        },
        ExprKind::Raise(_) => Facts::of(DataType::Null, false).failing_if(true),
        ExprKind::Try { body, fallback } => Facts { can_fail: fallback.facts.can_fail, ..either(body, fallback) },
        ExprKind::HasError(_) => logical,
        ExprKind::After { check, result } => result.facts.failing_if(check.facts.can_fail),
    }
}

/// Whether it is a decimal that is wider than money, and so must not be stored as a double.
fn is_long(ty: DataType) -> bool {
    matches!(ty, DataType::Decimal(None | Some((20.., _))))
}

/// What holds of a value that is one or the other. Beside a long decimal, a constant such as 0.5 is a decimal too.
fn either(first: &Expr, second: &Expr) -> Facts {
    let is_exact = |other: &Expr| other.as_constant().and_then(|value| value.plain_number()?.to_decimal()).is_some();
    let both = first.facts.union(second.facts);
    match is_long(first.facts.ty) && is_exact(second) || is_long(second.facts.ty) && is_exact(first) {
        true => Facts { ty: DataType::Decimal(None), ..both },
        false => both,
    }
}

fn binary(op: BinaryOp, left: &Expr, right: &Expr) -> Facts {
    use DataType::{Date, DateTime, Double, Duration, Logical, Null, Text, Time, Unknown};
    // A placeholder stands for a value of whatever type its place needs.
    let type_of = |own: &Expr, other: &Expr| {
        if matches!(own.kind, ExprKind::Placeholder) { other.facts.ty } else { own.facts.ty }
    };
    let (first, second) = (left.facts.ty, right.facts.ty);
    let both = left.facts.union(right.facts);
    let typed = |ty: DataType, can_fail: bool| Facts { ty, ..both }.failing_if(can_fail);
    let is_moment = |ty: DataType| ty.has_date() || ty == Time;
    match op {
        BinaryOp::Equal | BinaryOp::NotEqual => Facts { nullable: false, ..typed(Logical, false) },
        BinaryOp::Less | BinaryOp::LessOrEqual | BinaryOp::Greater | BinaryOp::GreaterOrEqual => {
            let (first, second) = (type_of(left, right), type_of(right, left));
            typed(
                Logical,
                first != Null && second != Null && (first.primitive() != second.primitive() || first == Unknown),
            )
        }
        BinaryOp::And | BinaryOp::Or => typed(Logical, !left.facts.is_logical() || !right.facts.is_logical()),
        BinaryOp::Coalesce => Facts { nullable: left.facts.nullable && right.facts.nullable, ..either(left, right) },
        BinaryOp::Meta => left.facts.failing_if(true),
        BinaryOp::Combine => match (first, second) {
            (Text, Text | Null) | (Null, Text) => typed(Text, false),
            (Text, _) | (_, Text) => typed(Text, true),
            (Date, Time) | (Time, Date) => typed(DateTime, false),
            _ => typed(Unknown, true),
        },
        _ if first == Null || second == Null => typed(Null, false),
        // A zero divisor gives infinity, but fails a statement: a `try` or a guard around it must stay.
        BinaryOp::Divide if second.is_number() && first.is_number() => typed(Double, right.as_constant().is_none()),
        _ if first.is_number() && second.is_number() => typed(Double, false),
        BinaryOp::Subtract if first == second && is_moment(first) => typed(Duration, false),
        BinaryOp::Add | BinaryOp::Subtract if second == Duration && (is_moment(first) || first == Duration) => {
            typed(first, true)
        }
        BinaryOp::Add if first == Duration && is_moment(second) => typed(second, true),
        BinaryOp::Add | BinaryOp::Subtract if first.is_number() || second.is_number() => typed(Double, true),
        BinaryOp::Divide if first == Duration && second == Duration => typed(Double, false),
        BinaryOp::Multiply | BinaryOp::Divide if first == Duration && second.is_number() => typed(Duration, true),
        BinaryOp::Multiply if first.is_number() && second == Duration => typed(Duration, true),
        _ => typed(Unknown, true),
    }
}

fn declared_result(function: &Function) -> Facts {
    Facts { ty: DataType::of_primitive(function.signature().returns.primitive), ..Facts::UNKNOWN }
}

fn call(function: &Function, arguments: &[Expr]) -> Facts {
    use ScalarOp::*;
    let declared = declared_result(function);
    let (Some(Lowering::Scalar(op)), Some(first)) =
        (function.tag::<Intrinsic>().map(|tag| tag.lowering), arguments.first())
    else {
        return declared;
    };
    let (input, op) = (first.facts.ty, if op == ToDouble { Convert(DataType::Double) } else { op });
    let ty = match op {
        Abs if is_long(input) => input,
        Round | RoundUp | RoundDown | RoundTowardZero | RoundAwayFromZero if is_long(input) => DataType::Decimal(None),
        TextLength | TextPositionOf | Sign => DataType::INT32,
        Part(DatePart::Second) | DurationPart(Period::Second) => DataType::Double,
        Part(_) | DurationPart(_) => DataType::INT32,
        Convert(ty) => ty,
        StartOf(_) | EndOf(_) | AddPeriods(_) => input,
        _ => declared.ty,
    };
    let nullable = match op {
        ListContains | TextCombine => false,
        // An empty text converts to null.
        FromText(_) => true,
        Convert(target) if target != DataType::Text && matches!(input, DataType::Text | DataType::Unknown) => true,
        _ => arguments.iter().any(|argument| argument.facts.nullable),
    };
    let signature = function.signature();
    let arguments_fit = arguments.iter().enumerate().all(|(index, argument)| {
        let is_list = matches!(argument.kind, ExprKind::List(_) | ExprKind::Placeholder)
            || argument.as_constant().is_some_and(|value| value.as_list().is_ok());
        let has_failing_item = argument.kind.children().iter().any(|item| item.facts.can_fail);
        !argument.facts.can_fail
            && if op == ListContains && index == 0 {
                is_list && !has_failing_item
            } else {
                argument.facts.satisfies(signature.assertion(index))
            }
    });
    Facts::of(ty, nullable)
        .failing_if(!(arguments_fit && arguments.len() == signature.required && is_total(op, arguments)))
}

/// Whether a call with only its required arguments, of the declared kinds, always gives a value.
fn is_total(op: ScalarOp, arguments: &[Expr]) -> bool {
    use ScalarOp::*;
    let input = arguments[0].facts.ty;
    let counts_are_valid =
        || arguments[1..].iter().all(|count| count.as_constant().is_some_and(|count| count.as_count().is_ok()));
    let has_clock = matches!(input, DataType::Time | DataType::DateTime | DataType::DateTimeZone);
    match op {
        TextLength | TextUpper | TextLower | TextTrim | TextTrimStart | TextTrimEnd | TextContains | TextStartsWith
        | TextEndsWith | TextPositionOf | TextBeforeDelimiter | TextAfterDelimiter | ListContains | DurationPart(_)
        | DurationTotal(_) => true,
        Abs | Round | RoundUp | RoundDown | RoundTowardZero | RoundAwayFromZero | Sin | Cos | Tan | Atan | Atan2 => {
            true
        }
        TextStart | TextEnd | TextMiddle => counts_are_valid(),
        TextReplace => arguments[1].as_constant().is_some_and(|old| old.as_text().is_ok_and(|old| !old.is_empty())),
        Part(DatePart::Hour | DatePart::Minute | DatePart::Second)
        | TimeOf
        | StartOf(Period::Hour)
        | EndOf(Period::Hour) => has_clock,
        StartOf(Period::Week) | EndOf(Period::Week) => false,
        Part(_) | DateOf | StartOf(_) | EndOf(_) => input.has_date(),
        Convert(target) => match (input, target) {
            (DataType::Integer { bits }, DataType::Integer { bits: wanted }) => bits <= wanted,
            (DataType::Date | DataType::DateTime, DataType::Date | DataType::DateTime) => true,
            (_, DataType::Double) => input.is_number() || input == DataType::Logical,
            (_, DataType::Text) => input != DataType::Unknown,
            _ => input == target,
        },
        _ => false,
    }
}
