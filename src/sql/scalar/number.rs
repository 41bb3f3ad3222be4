//! Arithmetic, rounding and conversions. M computes in double precision, so SQL stays with integers
//! only while their size shows that it comes to the same.

use super::{Call, Translator};
use crate::dialect::fragment::{Binding, Sql, sql};
use crate::dialect::term::{EXACT_BITS, Shape, Term};
use crate::dialect::{NumberTypes, ZeroDivisor, integer};
use crate::fold::Outcome;
use crate::plan::{Expr, ScalarOp};
use crate::syntax::Span;
use crate::syntax::ast::{BinaryOp, UnaryOp};
use crate::value::{Culture, DataType, Decimal, Direction, Number, Rounding, Scalar};

const MOST_DECIMALS: i64 = 15;

pub fn decimal_type(decimal: Decimal) -> DataType {
    DataType::Decimal(Some((decimal.digits().max(decimal.scale()).max(1) as u8, decimal.scale() as u8)))
}

/// The precision and scale of an exact number.
pub fn decimal_shape(term: &Term) -> Option<(u8, u8)> {
    match term.ty {
        // As T-SQL counts them, by the type and not by the value.
        DataType::Integer { bits } => Some((if bits <= 32 { 10 } else { 19 }, 0)),
        DataType::Decimal(shape) => shape,
        _ => None,
    }
}

impl Translator<'_> {
    /// The term without the cast that a constant needs only when it stands alone.
    pub(super) fn bare(&self, term: &Term) -> Sql {
        term.constant().and_then(|value| self.dialect().literal(value)).unwrap_or_else(|| term.sql.clone())
    }

    pub fn to_double(&self, number: &Term) -> Term {
        // A choice of numbers may be held as an integer, and an assumed number may be one.
        let is_choice = self.dialect().semantics().number_types == NumberTypes::ByValue && number.native.is_none();
        if number.ty == DataType::Double && (number.size == 0 || !(is_choice || number.is_assumed)) {
            return number.clone();
        }
        let double = number.constant().and_then(|value| match value {
            Scalar::Number(number) => {
                self.dialect().typed_literal(&Scalar::Number(number.to_f64().into()), DataType::Double)
            }
            _ => None,
        });
        let is_decimal = matches!(number.ty, DataType::Decimal(_));
        let double = double.or_else(|| self.dialect().decimal_to_double(number).filter(|_| is_decimal));
        double_of(double.unwrap_or_else(|| self.dialect().cast(number, DataType::Double)), &[number])
    }

    /// Two numbers of which at least one is a double, which makes the database convert the other.
    fn doubles(&self, left: &Term, right: &Term) -> (Sql, Sql) {
        let is_converted_apart = |number: &Term| {
            matches!(number.ty, DataType::Decimal(_)) && self.dialect().decimal_to_double(number).is_some()
        };
        match (self.to_double(left), self.to_double(right)) {
            (first, second) if is_converted_apart(left) || is_converted_apart(right) => (first.sql, second.sql),
            (first, _) if first.sql == left.sql && left.constant().is_none() => (first.sql, self.bare(right)),
            (_, second) if second.sql == right.sql || left.constant().is_some() => (self.bare(left), second.sql),
            (first, _) => (first.sql, self.bare(right)),
        }
    }

    /// An integer in a type in which `bits` cannot overflow.
    fn widened(&self, number: &Term, bits: u32) -> Term {
        let ty = if bits <= 32 { DataType::INT32 } else { DataType::INT64 };
        if number.ty.union(ty) == number.ty {
            number.clone()
        } else {
            Term { ty, ..number.spelled(self.dialect().cast(number, ty)) }
        }
    }

    pub(super) fn signed(&mut self, op: UnaryOp, operand: &Expr, span: Span) -> Outcome<Term> {
        let term = self.value(operand)?;
        let term = self.assume(term, DataType::Double, span);
        let term = self.operand(&term, span)?;
        match term.ty {
            DataType::Null => Ok(term),
            ty if !ty.is_number() && ty != DataType::Duration => Err(self.wrong_type("a sign", &[&term], span)),
            _ if op == UnaryOp::Plus => Ok(term),
            _ => {
                let term = self.with_room_for_sign(term);
                Ok(term.spelled(sql!("-$0", term)))
            }
        }
    }

    /// The negative of the lowest integer of a width does not fit that width.
    fn with_room_for_sign(&self, number: Term) -> Term {
        let size = (number.size + 1).min(64);
        if number.is_integer() { self.widened(&number, size).sized(size) } else { number }
    }

    pub(super) fn arithmetic(&mut self, op: BinaryOp, left: &Term, right: &Term, span: Span) -> Outcome<Term> {
        if left.ty == DataType::Null || right.ty == DataType::Null {
            return Ok(Term::null());
        }
        // Numbers give a number and dates a duration, so the type is still whichever is needed.
        if op == BinaryOp::Subtract && [left, right].iter().all(|term| term.ty == DataType::Unknown && term.is_assumed)
        {
            return Ok(Term::of(left.infix("-", right, Binding::Sum), DataType::Unknown, &[left, right]));
        }
        let partner = |other: &Term| match other.ty {
            DataType::Duration => DataType::DateTime,
            ty if ty.has_date() && op == BinaryOp::Subtract => ty,
            _ => DataType::Double,
        };
        let (first, second) =
            (self.assume(left.clone(), partner(right), span), self.assume(right.clone(), partner(left), span));
        let (left, right) = (self.operand(&first, span)?, self.operand(&second, span)?);
        if !left.ty.is_number() || !right.ty.is_number() {
            return self.temporal_arithmetic(op, &left, &right, span);
        }
        if op == BinaryOp::Divide {
            return self.quotient(&left, &right, span);
        }
        let (binding, bits) = match op {
            BinaryOp::Multiply => (Binding::Product, left.size + right.size),
            _ => (Binding::Sum, left.size.max(right.size) + 1),
        };
        if left.is_integer() && right.is_integer() && bits <= EXACT_BITS {
            let widened = self.widened(&left, bits);
            let first = if right.ty.union(widened.ty) == right.ty { &left } else { &widened };
            let sql = first.infix(op.symbol(), &right, binding);
            return Ok(Term::of(sql, widened.ty.union(right.ty), &[&left, &right]).sized(bits));
        }
        let (first, second) = self.doubles(&left, &right);
        Ok(double_of(first.infix(op.symbol(), &second, binding), &[&left, &right]))
    }

    pub(super) fn quotient(&mut self, left: &Term, right: &Term, span: Span) -> Outcome<Term> {
        let (first, second) = self.doubles(left, right);
        let sql = match self.may_be_zero(right, span)? {
            true => self.dialect().divide(&first, &second).ok_or_else(|| self.no_form("`/`", span))?,
            false => first.infix("/", &second, Binding::Product),
        };
        Ok(double_of(sql, &[left, right]))
    }

    fn may_be_zero(&mut self, divisor: &Term, span: Span) -> Outcome<bool> {
        let may = divisor.constant().is_none_or(|value| *value == Scalar::Number(0.into()));
        if may {
            self.noted("a zero divisor fails the statement, where M gives infinity or NaN", span)?;
        }
        Ok(may)
    }

    pub(super) fn number_function(&mut self, op: ScalarOp, call: &Call, first: Term) -> Outcome<Term> {
        use ScalarOp::*;
        // The type to assume is one for which every dialect has a form.
        let assumed = match op {
            Mod => DataType::INT32,
            RoundUp | RoundDown | RoundTowardZero | RoundAwayFromZero if call.arguments.len() > 1 => DataType::CURRENCY,
            _ => DataType::Double,
        };
        let number = self.expect(call, first, assumed)?;
        let name = match op {
            Abs => {
                let number = self.with_room_for_sign(number);
                return Ok(number.spelled(sql!("ABS(#0)", number)));
            }
            Sign => {
                let sign = self.dialect().cast(&sql!("SIGN(#0)", number), DataType::INT32);
                return Ok(Term::of(sign, DataType::INT32, &[&number]).sized(2));
            }
            Round | RoundUp | RoundDown | RoundTowardZero | RoundAwayFromZero => {
                return self.round_call(op, call, &number);
            }
            Mod | IntegerDivide => return self.whole_division(op, call, &number),
            Power => "power",
            Sqrt => "sqrt",
            Exp => "exp",
            Ln => "ln",
            Log10 => "log10",
            Sin => "sin",
            Cos => "cos",
            Tan => "tan",
            Asin => "asin",
            Acos => "acos",
            Atan => "atan",
            Atan2 => "atan2",
            _ => return Err(self.no_form(call.name, call.span)),
        };
        let mut operands = vec![self.to_double(&number)];
        if matches!(op, Power | Atan2) {
            let second = self.argument(call, 1, DataType::Double)?;
            operands.push(self.to_double(&second));
        }
        self.noted(format!("{} fails the statement outside its domain", call.name), call.span)?;
        let sql = self.given(self.dialect().mathematical(name, &operands), call)?;
        Ok(double_of(sql, &operands.iter().collect::<Vec<_>>()))
    }

    fn whole_division(&mut self, op: ScalarOp, call: &Call, dividend: &Term) -> Outcome<Term> {
        if call.arguments.len() > 2 {
            return Err(self.bad_options(call));
        }
        let divisor = self.argument(call, 1, DataType::INT32)?;
        let operands = [dividend, &divisor];
        let may_be_zero = self.may_be_zero(&divisor, call.span)?;
        let is_loud = !may_be_zero || self.dialect().semantics().zero_divisor == ZeroDivisor::Fails;
        if dividend.is_small_integer() && divisor.is_small_integer() && is_loud {
            let dividend =
                if op == ScalarOp::Mod { dividend.clone() } else { self.with_room_for_sign(dividend.clone()) };
            let operator = if op == ScalarOp::Mod { "%" } else { self.dialect().clauses().whole_division };
            let sql = dividend.infix(operator, &divisor, Binding::Product);
            let size =
                if op == ScalarOp::Mod { dividend.size.min(divisor.size) } else { dividend.size.min(EXACT_BITS) };
            return Ok(Term::of(sql, dividend.ty.union(divisor.ty), &operands).sized(size));
        }
        if op == ScalarOp::IntegerDivide {
            let quotient = self.quotient(dividend, &divisor, call.span)?;
            return self.round(call, &quotient, 0, Rounding::Always(Direction::TowardZero));
        }
        let is_whole = dividend.is_integer() && divisor.is_integer();
        if let Some(sql) =
            self.dialect().remainder(dividend, &divisor).filter(|_| !is_whole || !divisor.is_small_integer())
        {
            return Ok(double_of(sql, &operands));
        }
        if !is_whole {
            return Err(self.wrong_type(call.name, &operands, call.span));
        }
        // M takes a large integer as the nearest double.
        let rounded = |number: &Term| match number.is_small_integer() {
            true => number.sql.clone(),
            false => self.dialect().cast(&self.to_double(number), DataType::INT64),
        };
        let plain = || is_loud.then(|| rounded(dividend).infix("%", &rounded(&divisor), Binding::Product));
        let sql = self.given(self.dialect().whole_remainder(dividend, &divisor).or_else(plain), call)?;
        Ok(Term::of(sql, DataType::INT64, &operands).sized(divisor.size))
    }

    fn round_call(&mut self, op: ScalarOp, call: &Call, number: &Term) -> Outcome<Term> {
        let digits = call.option(1).and_then(|digits| digits.map_or(Some(0), |digits| digits.as_integer().ok()));
        let rounding = match op {
            ScalarOp::RoundUp => Some(Rounding::Always(Direction::Up)),
            ScalarOp::RoundDown => Some(Rounding::Always(Direction::Down)),
            ScalarOp::RoundTowardZero => Some(Rounding::Always(Direction::TowardZero)),
            ScalarOp::RoundAwayFromZero => Some(Rounding::Always(Direction::AwayFromZero)),
            _ => nearest(call, 2),
        };
        match (digits, rounding) {
            (Some(digits @ 0..=MOST_DECIMALS), Some(rounding)) => self.round(call, number, digits as u8, rounding),
            _ => Err(self.bad_options(call)),
        }
    }

    fn round(&self, call: &Call, number: &Term, digits: u8, rounding: Rounding) -> Outcome<Term> {
        let is_enforced = number.is_integer() || self.dialect().semantics().number_types == NumberTypes::ByColumn;
        if is_enforced && decimal_shape(number).is_some_and(|(_, scale)| scale <= digits) {
            return Ok(number.clone());
        }
        let ty = match number.ty {
            DataType::Decimal(shape) => {
                DataType::Decimal(shape.map(|(precision, scale)| ((precision - scale + digits + 1).min(38), digits)))
            }
            ty => ty,
        };
        let sql = self.dialect().round(number, digits.into(), rounding, ty);
        let sql = sql.ok_or_else(|| self.wrong_type(&format!("{} to decimals", call.name), &[number], call.span))?;
        Ok(if matches!(ty, DataType::Decimal(_)) { Term::of(sql, ty, &[number]) } else { number.spelled(sql) })
    }

    /// `Text.From`, `Int64.From` and their kin.
    pub(super) fn convert(&mut self, call: &Call, value: Term, ty: DataType) -> Outcome<Term> {
        let culture = match call.option(1) {
            Some(None) => Some(call.host.culture()),
            name => name.flatten().and_then(|name| Culture::named(name.as_text().ok()?).ok()),
        };
        let (Some(culture), Some(rounding)) = (culture, nearest(call, 2)) else { return Err(self.bad_options(call)) };
        let value = self.assume(value, ty, call.span);
        let is_scaled = self.dialect().semantics().number_types == NumberTypes::ByColumn;
        if value.ty == ty && (ty != DataType::CURRENCY || is_scaled) {
            return Ok(value);
        }
        if value.ty.has_date() && !ty.is_number() {
            return self.convert_moment(call, &value, ty);
        }
        let value = self.operand(&value, call.span)?;
        let refusal = |translator: &Self| translator.wrong_type(call.name, &[&value], call.span);
        if value.ty == DataType::Text {
            return self.parse(call, &value, ty, &culture, rounding);
        }
        let number = match (value.ty, ty, &value.shape) {
            (DataType::Logical, DataType::Text, _) => {
                let word = |holds: bool| {
                    Ok((
                        self.is_logical(&value, holds).ok_or_else(|| refusal(self))?.to_sql(),
                        self.constant(&Scalar::Text(holds.to_string().into()), call.span)?.sql,
                    ))
                };
                let arms: Outcome<Vec<_>> = [true, false].into_iter().map(word).collect();
                return Ok(Term::of(Sql::case(&arms?, None), ty, &[&value]).sized(5));
            }
            (DataType::Integer { .. }, DataType::Text, _)
                if culture.number_text(Number::Integer(-i64::MAX)) == (-i64::MAX).to_string() =>
            {
                return Ok(Term::of(self.dialect().cast(&value, ty), ty, &[&value]).sized(20));
            }
            (DataType::Integer { .. }, DataType::Duration, _) => return self.days(&value, call.span),
            (from, DataType::Logical, _) if from.is_number() => {
                return self.truth(
                    value.compared("<>", &integer(0)),
                    value.compared("=", &integer(0)),
                    value.nullable,
                    call.span,
                );
            }
            _ if !ty.is_number() => return Err(refusal(self)),
            (DataType::Logical, ..) => {
                Term::of(self.dialect().cast(&value, DataType::INT32), DataType::INT32, &[&value]).sized(2)
            }
            (DataType::Duration, _, Shape::Days(days)) => Term::clone(days),
            (DataType::Duration, ..) => self.given(self.total(&value, crate::value::temporal::TICKS_PER_DAY), call)?,
            (DataType::Date, ..) => self.serial(&value, call.span)?,
            (from, ..) if from.is_number() => value.clone(),
            _ => return Err(refusal(self)),
        };
        self.fit(call, number, ty, rounding)
    }

    /// Reads a number or a moment from a text.
    fn parse(&mut self, call: &Call, text: &Term, ty: DataType, culture: &Culture, tie: Rounding) -> Outcome<Term> {
        let dialect = self.dialect();
        let sql = match ty {
            DataType::Decimal(None) => None,
            _ if ty.is_number() => dialect.parse_number(text, culture, call.op == ScalarOp::ToDouble),
            _ => dialect.parse_moment(text, ty, culture),
        };
        let sql = sql.ok_or_else(|| self.wrong_type(call.name, &[text], call.span))?;
        self.noted(
            format!("{} fails the statement for a text that is not spelled in a usual way", call.name),
            call.span,
        )?;
        if !ty.is_number() {
            return Ok(Term { nullable: true, ..Term::of(sql, ty, &[text]) });
        }
        let number = self.fit(call, Term { nullable: true, ..double_of(sql, &[text]) }, ty, tie)?;
        // A key may have more digits than a double.
        Ok(match dialect.parse_integer(text).filter(|_| ty == DataType::INT64) {
            Some(whole) => number.spelled(Sql::case(&[whole], Some(&number))),
            None => number,
        })
    }

    /// A number as one of the type `ty`.
    fn fit(&mut self, call: &Call, number: Term, ty: DataType, rounding: Rounding) -> Outcome<Term> {
        match ty {
            DataType::Integer { bits } if !(number.is_integer() && number.size <= bits.into()) => {
                self.may_not_fit(call)?;
                let whole = self.round(call, &number, 0, rounding)?;
                Ok(Term::of(self.given(self.dialect().narrow(&whole, bits), call)?, ty, &[&number]))
            }
            DataType::Decimal(None) if number.ty == DataType::Double => {
                Err(self.wrong_type(call.name, &[&number], call.span))
            }
            DataType::Decimal(Some((_, scale))) => {
                let fits = decimal_shape(&number).is_some_and(|(precision, scale)| precision - scale <= 14);
                if !fits {
                    self.may_not_fit(call)?;
                }
                let rounded = self.round(call, &number, scale, rounding)?;
                if rounded.ty != DataType::Double {
                    return Ok(rounded);
                }
                Ok(Term::of(self.given(self.dialect().to_decimal(&rounded, ty), call)?, ty, &[&number]))
            }
            _ => Ok(number),
        }
    }

    fn may_not_fit(&mut self, call: &Call) -> Outcome<()> {
        self.noted(format!("a number out of the range of {} gives no error cell", call.name), call.span)
    }
}

/// A result that the database holds as a double, which a size of zero says.
pub fn double_of(sql: Sql, operands: &[&Term]) -> Term {
    Term::of(sql, DataType::Double, operands).sized(0)
}

/// Rounding to the nearest, by the `RoundingMode` at `index`.
fn nearest(call: &Call, index: usize) -> Option<Rounding> {
    use Direction::{AwayFromZero, Down, ToEven, TowardZero, Up};
    let Some(mode) = call.option(index)? else { return Some(Rounding::DEFAULT) };
    [Up, Down, AwayFromZero, TowardZero, ToEven].get(mode.as_count().ok()?).copied().map(Rounding::Nearest)
}
