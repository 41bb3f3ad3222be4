//! Equality and order, written so that an index on a column stays usable.

use chrono::Weekday;

use super::Translator;
use super::number::{decimal_shape, decimal_type};
use crate::dialect::fragment::{Sql, Test, sql};
use crate::dialect::term::{EXACT_BITS, Shape, Term};
use crate::dialect::{Collation, MixedDecimals, NumberTypes};
use crate::fold::{Code, Outcome};
use crate::syntax::Span;
use crate::syntax::ast::BinaryOp;
use crate::value::number::MAX_EXACT_INTEGER;
use crate::value::{DataType, Date, DateTime, DateTimeZone, Number, Period, Scalar, ops};

use Relation::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};

/// Two decimals of up to this many digits are never the same double.
const DOUBLE_DIGITS: u8 = 15;

#[derive(Clone, Copy, PartialEq)]
pub enum Relation {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

const OPERATORS: [(Relation, BinaryOp); 6] = [
    (Equal, BinaryOp::Equal),
    (NotEqual, BinaryOp::NotEqual),
    (Less, BinaryOp::Less),
    (LessOrEqual, BinaryOp::LessOrEqual),
    (Greater, BinaryOp::Greater),
    (GreaterOrEqual, BinaryOp::GreaterOrEqual),
];

impl Relation {
    pub fn of(op: BinaryOp) -> Option<Relation> {
        OPERATORS.into_iter().find(|(_, own)| *own == op).map(|(relation, _)| relation)
    }

    fn op(self) -> BinaryOp {
        OPERATORS[self as usize].1
    }

    pub fn negated(self) -> Relation {
        [NotEqual, Equal, GreaterOrEqual, Greater, LessOrEqual, Less][self as usize]
    }

    /// The relation of the right operand to the left.
    pub fn mirrored(self) -> Relation {
        [Equal, NotEqual, Greater, GreaterOrEqual, Less, LessOrEqual][self as usize]
    }

    fn is_order(self) -> bool {
        !matches!(self, Equal | NotEqual)
    }

    fn between(self, left: &Sql, right: &Sql) -> Test {
        left.compared(self.op().symbol(), right)
    }
}

impl Translator<'_> {
    /// The test that M's operator gives `holds`.
    pub(super) fn operate(&mut self, operator: Relation, holds: bool, terms: [Term; 2], span: Span) -> Outcome<Test> {
        let relation = if holds { operator } else { operator.negated() };
        let [left, right] = terms;
        let related = self.compare(relation, left.clone(), right.clone(), span)?;
        let nan_test = |number: &Term, operator: &str| {
            let number = self.dialect().operand(number).filter(|_| left.ty.is_number() && right.ty.is_number())?;
            Some(number.compared(operator, &self.dialect().nan(&number)?))
        };
        // With NaN on either side, M gives true only for `<>`.
        let passes_nan = (operator == NotEqual) == holds;
        let (lesser, greater) = if matches!(relation, Less | LessOrEqual) { (&left, &right) } else { (&right, &left) };
        Ok(match (relation, nan_test(&left, "=").zip(nan_test(&right, "="))) {
            (Equal | NotEqual, None) => related,
            (NotEqual, Some(both)) => Test::any([related, Test::all([both.0, both.1])]),
            (Equal, Some(_)) => {
                Test::all([related, Test::any(nan_test(&left, "<>").into_iter().chain([left.null_test(true)]))])
            }
            _ if passes_nan => Test::any(
                [related]
                    .into_iter()
                    .chain(nan_test(lesser, "=").map(|nan| Test::all([nan, greater.null_test(false)]))),
            ),
            _ => Test::all([related].into_iter().chain(nan_test(greater, "<>"))),
        })
    }

    /// The test that they are so related, where NaN equals itself as it does in a key.
    pub(super) fn compare(&mut self, relation: Relation, left: Term, right: Term, span: Span) -> Outcome<Test> {
        let (left, right) = self.alike(left, right, span);
        let related = self.relate(relation, &left, &right, span)?;
        let nulls = |first: bool, second: bool| Test::all([left.null_test(first), right.null_test(second)]);
        Ok(match relation {
            Equal => Test::any([related, nulls(true, true)]),
            NotEqual => Test::any([related, nulls(true, false), nulls(false, true)]),
            _ => related,
        })
    }

    /// The test that two keys of a join are equal, as null is to null.
    pub fn keys_match(&mut self, left: Term, right: Term, span: Span) -> Outcome<Test> {
        let (left, right) = self.alike(left, right, span);
        if left.nullable && right.nullable && left.ty.primitive() == right.ty.primitive() && left.ty != DataType::Null {
            let (first, second) = (self.to_compare(&left, span)?, self.to_compare(&right, span)?);
            let keys = match left.ty {
                DataType::Text if self.target.is_exact() => {
                    self.dialect().text_keys(&first).into_iter().zip(self.dialect().text_keys(&second)).collect()
                }
                _ => vec![self.comparables(&first, &second, span)?],
            };
            if let Some(test) = self.dialect().join_nullable(&left, &right, &keys) {
                self.text_mode_matters(&[&left, &right], false, span);
                return Ok(test);
            }
        }
        self.compare(Equal, left, right, span)
    }

    /// The operand, or the column itself if it holds whole numbers that compare as they are.
    fn to_compare(&self, term: &Term, span: Span) -> Outcome<Term> {
        let is_whole = decimal_shape(term).is_some_and(|(_, scale)| scale == 0);
        if is_whole && self.dialect().compares_as_stored(term) { Ok(term.clone()) } else { self.operand(term, span) }
    }

    fn alike(&mut self, left: Term, right: Term, span: Span) -> (Term, Term) {
        let loosened = |ty: DataType| if ty.is_number() { DataType::Double } else { ty };
        let left = self.assume(left, loosened(right.ty), span);
        let right = self.assume(right, loosened(left.ty), span);
        (left, right)
    }

    /// The test that neither is null and that they are so related.
    fn relate(&mut self, relation: Relation, left: &Term, right: &Term, span: Span) -> Outcome<Test> {
        if left.ty == DataType::Null || right.ty == DataType::Null {
            return Ok(Test::NEVER);
        }
        if left.ty.primitive() != right.ty.primitive() {
            [left, right]
                .into_iter()
                .filter(|term| term.ty == DataType::Unknown)
                .try_for_each(|term| self.operand(term, span).map(drop))?;
            return match relation {
                Equal => Ok(Test::NEVER),
                NotEqual => Ok(Test::all([left.null_test(false), right.null_test(false)])),
                _ => Err(self.context.refusal(
                    Code::LocalType,
                    format!("M cannot order {} and {}", left.ty, right.ty),
                    span,
                )),
            };
        }
        match (left.constant(), right.constant()) {
            (Some(first), Some(second)) => {
                let result = ops::binary(relation.op(), &first.clone().into(), &second.clone().into());
                return Ok(Test::known(result.is_ok_and(|result| result.as_logical().unwrap_or(false))));
            }
            (Some(_), None) => return self.relate(relation.mirrored(), right, left, span),
            (None, Some(value)) if let Some(test) = self.relate_to_constant(relation, left, value, span)? => {
                return Ok(test);
            }
            _ => {}
        }
        if left.ty == DataType::Text {
            return self.relate_texts(relation, left, right, span);
        }
        let is_same_type = left.native.is_some() && left.native == right.native;
        let (first, second) = (self.to_compare(left, span)?, self.to_compare(right, span)?);
        let (first, second) = if is_same_type && left.ty.has_date() {
            self.comparables(left, right, span)?
        } else {
            self.comparables(&first, &second, span)?
        };
        Ok(relation.between(&first, &second))
    }

    /// Whether the database would drop decimals to give a number and one of the shape `other` one type.
    fn would_round(&self, number: &Term, other: Option<(u8, u8)>) -> bool {
        // A 64-bit integer may count as 20 digits.
        let whole = |(precision, scale): (u8, u8)| if (precision, scale) == (19, 0) { 20 } else { precision - scale };
        self.dialect().semantics().mixed_decimals == MixedDecimals::Rounded
            && decimal_shape(number).zip(other).is_some_and(|(a, b)| whole(a).max(whole(b)) + a.1.max(b.1) > 38)
    }

    /// Two operands of one kind. A double makes M compare in double precision.
    fn comparables(&self, left: &Term, right: &Term, span: Span) -> Outcome<(Sql, Sql)> {
        if self.would_round(left, decimal_shape(right)) {
            let message = format!("{} would round these numbers to 38 digits to compare them", self.dialect());
            return Err(self.context.refusal(Code::LocalType, message, span));
        }
        // Where each value has its type, a choice of numbers is an integer in some rows, and any two compare exactly.
        let is_choice = |term: &Term| {
            self.dialect().semantics().number_types == NumberTypes::ByValue
                && term.ty == DataType::Double
                && term.native.is_none()
                && term.size > 0
        };
        let may_be_large = |term: &Term| {
            term.size > EXACT_BITS
                && (matches!(term.ty, DataType::Integer { .. }) || is_choice(term))
                && term.constant().is_none()
        };
        let form = |term: &Term, other: &Term| match (term.ty, other.ty) {
            _ if may_be_large(term) && is_choice(other) && !term.is_assumed && other.constant().is_none() => {
                let is_exact = self.dialect().is_held_as_integer(other);
                let is_exact = is_exact.ok_or_else(|| self.wrong_type("a comparison", &[term, other], span))?;
                Ok(Sql::case(&[(is_exact, term.sql.clone())], Some(&self.to_double(term).sql)))
            }
            (DataType::Double, DataType::Double)
                if may_be_large(term) && !term.is_assumed && !is_choice(other) && other.constant().is_none() =>
            {
                Ok(self.to_double(term).sql)
            }
            (DataType::Double, DataType::Double) => Ok(self.bare(term)),
            (_, DataType::Double) if !term.is_small_integer() => Ok(self.to_double(term).sql),
            _ => self.dialect().comparable(term).ok_or_else(|| self.wrong_type("a comparison", &[term], span)),
        };
        Ok((form(left, right)?, form(right, left)?))
    }

    /// `None` if there is no better form than for any two values.
    fn relate_to_constant(
        &mut self,
        relation: Relation,
        term: &Term,
        value: &Scalar,
        span: Span,
    ) -> Outcome<Option<Test>> {
        let moment = match value {
            Scalar::Date(date) => Some(date.midnight()),
            Scalar::DateTime(moment) => Some(*moment),
            _ => None,
        };
        match (&term.shape, value, moment) {
            (_, Scalar::Logical(value), _) if !relation.is_order() => {
                return Ok(self.is_logical(term, *value == (relation == Equal)));
            }
            (Shape::Start(inner, period, first_day), _, Some(moment)) => {
                return self.relate_period(relation, inner, (*period, *first_day), moment, span);
            }
            (Shape::InUtc(zoned), Scalar::DateTime(moment), _) => {
                let instant = self.constant(&Scalar::DateTimeZone(DateTimeZone::utc(*moment)), span)?;
                return self.relate(relation, zoned, &instant, span).map(Some);
            }
            (Shape::Year(inner), Scalar::Number(Number::Integer(year)), _) => {
                let Some(day) = i32::try_from(*year).ok().and_then(|year| Date::new(year, 1, 1)) else {
                    return Ok(None);
                };
                return self.relate_period(relation, inner, (Period::Year, Weekday::Sun), day.midnight(), span);
            }
            _ => {}
        }
        let Some((bound, is_exact)) = self.bound(term, value) else { return Ok(None) };
        Ok(Some(match (relation, value) {
            _ if is_exact => relation.between(term, &bound),
            (Equal, _) => Test::NEVER,
            (NotEqual, _) => term.null_test(false),
            (Less | LessOrEqual, _) => LessOrEqual.between(term, &bound),
            (_, Scalar::Number(number)) => {
                GreaterOrEqual.between(term, &Sql::constant(&(number.to_f64().ceil() + 0.0).to_string()))
            }
            _ => Greater.between(term, &bound),
        }))
    }

    /// The last value up to `value` that the term can hold, in its type, and whether that is `value`.
    fn bound(&self, term: &Term, value: &Scalar) -> Option<(Sql, bool)> {
        let literal = |number: Number, is_exact: bool| {
            let DataType::Decimal(shape) = decimal_type(number.to_decimal()?) else { return None };
            let literal = self.dialect().literal(&Scalar::Number(number));
            Some((literal.filter(|_| !self.would_round(term, shape))?, is_exact))
        };
        let is_stored_as_computed =
            || term.ty.is_number() && self.dialect().operand(term).is_some_and(|operand| operand.sql == term.sql);
        match (term.ty, value) {
            (_, Scalar::Number(_)) if self.dialect().operand(term).is_none() => None,
            (DataType::Time | DataType::DateTime | DataType::DateTimeZone, _) => {
                self.dialect().moment_bound(term, value)
            }
            (DataType::Duration, _) if term.native.is_none() => self.dialect().moment_bound(term, value),
            (_, Scalar::Number(_)) if !is_stored_as_computed() && !self.dialect().compares_as_stored(term) => None,
            (DataType::Integer { .. }, Scalar::Number(number @ Number::Integer(_))) => literal(*number, true),
            (DataType::Integer { .. }, Scalar::Number(Number::Double(double)))
                if double.abs() < MAX_EXACT_INTEGER as f64 =>
            {
                literal(Number::Integer(double.floor() as i64), double.fract() == 0.0)
            }
            (DataType::Decimal(_), Scalar::Number(number @ Number::Double(_))) => {
                let decimal = number.to_decimal()?;
                let DataType::Decimal(Some((precision, own_scale))) = decimal_type(decimal) else { return None };
                let scale = decimal_shape(term)?.1.max(own_scale);
                (precision - own_scale + scale <= DOUBLE_DIGITS).then(|| literal(decimal.into(), true))?
            }
            (DataType::Decimal(_), Scalar::Number(number)) => literal(*number, true),
            _ => None,
        }
    }

    /// Relates the start of the period that holds `inner` to `moment`, as a range of `inner`.
    fn relate_period(
        &mut self,
        relation: Relation,
        inner: &Term,
        (period, first_day): (Period, Weekday),
        moment: DateTime,
        span: Span,
    ) -> Outcome<Option<Test>> {
        let start = period.start(moment, first_day);
        let (Some(start), Some(next)) = (start, start.and_then(|start| period.add(start, 1))) else { return Ok(None) };
        let mut edge = |relation: Relation, edge: DateTime| {
            let edge = if inner.ty == DataType::Date { Scalar::Date(edge.date()) } else { Scalar::DateTime(edge) };
            let edge = self.constant(&edge, span)?;
            self.relate(relation, inner, &edge, span)
        };
        let first = if start == moment { start } else { next };
        Ok(Some(match relation {
            Equal if start != moment => Test::NEVER,
            NotEqual if start != moment => inner.null_test(false),
            Equal => Test::all([edge(GreaterOrEqual, start)?, edge(Less, next)?]),
            NotEqual => Test::any([edge(Less, start)?, edge(GreaterOrEqual, next)?]),
            Less | GreaterOrEqual => edge(relation, first)?,
            LessOrEqual => edge(Less, next)?,
            Greater => edge(GreaterOrEqual, next)?,
        }))
    }

    fn relate_texts(&mut self, relation: Relation, left: &Term, right: &Term, span: Span) -> Outcome<Test> {
        let dialect = self.dialect();
        if let Some(test) = self.relate_guids(relation, left, right) {
            return Ok(test);
        }
        let (first, second) = (self.operand(left, span)?, self.operand(right, span)?);
        let stored = |column: &Term, operand: &Term| {
            if dialect.can_seek(column) { column.sql.clone() } else { operand.sql.clone() }
        };
        let loosely = match right.constant() {
            Some(Scalar::Text(text)) => relation.between(&stored(left, &first), &dialect.sought(left, text)),
            _ if (left.collation.is_foreign() || right.collation.is_foreign())
                && !dialect.shares_collation(left, right)
                && let Some(common) = dialect.common_collation() =>
            {
                relation.between(&first.collated(common), &second.collated(common))
            }
            _ if left.native_name() == right.native_name() => {
                relation.between(&stored(left, &first), &stored(right, &second))
            }
            _ => relation.between(&first, &second),
        };
        if !self.target.is_exact() {
            return Ok(loosely);
        }
        self.text_mode_matters(&[left, right], relation.is_order(), span);
        if relation.is_order() {
            let by_code_point =
                matches!(right.constant(), Some(Scalar::Text(text)) if text.chars().all(|unit| unit < '\u{E000}'));
            return Ok(relation
                .between(&dialect.text_order(&first, by_code_point), &dialect.text_order(&second, by_code_point)));
        }
        let keys = dialect.text_keys(&first).into_iter().zip(dialect.text_keys(&second));
        let exactly: Vec<Test> = keys.map(|(left, right)| relation.between(&left, &right)).collect();
        // Columns of different collations cannot be compared without naming one.
        let may_seek = left.is_column()
            && (right.constant().is_some() || (right.is_column() && dialect.shares_collation(left, right)));
        let seek = (relation == Equal && may_seek && !exactly.contains(&loosely)).then_some(loosely);
        Ok(Test::chain(relation == Equal, seek.into_iter().chain(exactly)))
    }

    /// A GUID is read as a text in one spelling, but is found faster as what it is.
    fn relate_guids(&self, relation: Relation, left: &Term, right: &Term) -> Option<Test> {
        let is_upper = self.dialect().guids_are_upper(left)?;
        let is_guid = match right.constant() {
            Some(Scalar::Text(text)) => {
                let spelling = uuid::Uuid::try_parse(text).ok()?.to_string();
                let matches = if is_upper { spelling.to_uppercase() } else { spelling } == text.as_str();
                matches || !self.target.is_exact()
            }
            _ => left.native == right.native,
        };
        (is_guid && !relation.is_order()).then(|| relation.between(left, right))
    }

    /// The test that a term is not null and equals one of `values`, which are of its kind, or else
    /// that it equals none. `None` if it cannot equal any.
    pub(super) fn is_listed(
        &mut self,
        term: &Term,
        values: &[Scalar],
        holds: bool,
        span: Span,
    ) -> Outcome<Option<Test>> {
        let constants = values.iter().map(|value| self.constant(value, span)).collect::<Outcome<Vec<Term>>>()?;
        let listed = |value: &Sql, items: &[Sql]| {
            value.compared(if holds { "IN" } else { "NOT IN" }, &sql!("(#0)", Sql::list(items)))
        };
        let dialect = self.dialect();
        if constants.is_empty() {
            return Ok(None);
        }
        if term.ty == DataType::Text && constants.len() > 1 {
            let operand = self.operand(term, span)?;
            let sought =
                |value: &Scalar| if let Scalar::Text(text) = value { Some(dialect.sought(term, text)) } else { None };
            let stored = if dialect.can_seek(term) { term } else { &operand };
            let loosely = listed(stored, &values.iter().filter_map(sought).collect::<Vec<_>>());
            if !self.target.is_exact() {
                return Ok(Some(loosely));
            }
            self.text_mode_matters(&[term], false, span);
            let exactly = listed(
                &dialect.text_key(&operand),
                &constants.iter().map(|text| dialect.text_key(text)).collect::<Vec<_>>(),
            );
            return Ok(Some(if holds && term.is_column() && loosely != exactly {
                Test::all([loosely, exactly])
            } else {
                exactly
            }));
        }
        let bound = |constant: &Term| self.bound(term, constant.constant()?);
        // The items of a list are given one type too.
        let are_alike = !matches!(term.ty, DataType::Decimal(Some((20.., _))) | DataType::Decimal(None))
            && constants.iter().all(|constant| !matches!(constant.ty, DataType::Decimal(_)))
            || dialect.semantics().mixed_decimals == MixedDecimals::Exact;
        if let Some(bounds) = constants.iter().map(bound).collect::<Option<Vec<_>>>().filter(|_| are_alike) {
            let items: Vec<Sql> = bounds.into_iter().filter(|(_, is_exact)| *is_exact).map(|(item, _)| item).collect();
            return Ok((!items.is_empty()).then(|| listed(term, &items)));
        }
        if constants.len() > 1 && (term.ty == DataType::Double || term.ty == DataType::Date) {
            let operand = self.operand(term, span)?;
            let pairs = constants
                .iter()
                .map(|constant| self.comparables(&operand, constant, span))
                .collect::<Outcome<Vec<_>>>()?;
            let (lefts, items): (Vec<Sql>, Vec<Sql>) = pairs.into_iter().unzip();
            return Ok(Some(listed(&lefts[0], &items)));
        }
        let relation = if holds { Equal } else { NotEqual };
        let tests = constants
            .iter()
            .map(|constant| self.relate(relation, term, constant, span))
            .collect::<Outcome<Vec<_>>>()?;
        Ok(Some(Test::chain(!holds, tests)))
    }

    /// What to group by so that equal values, and only they, fall together; and the group's value.
    pub fn grouping(&mut self, term: &Term, span: Span) -> Outcome<(Term, Vec<Sql>)> {
        let operand = self.operand(term, span)?;
        if term.ty != DataType::Text {
            let value = if term.ty == DataType::Duration { operand } else { term.clone() };
            let key = self.dialect().comparable(&value).ok_or_else(|| self.wrong_type("a grouping", &[term], span))?;
            return Ok((value, vec![key]));
        }
        let is_guid = self.dialect().guids_are_upper(term).is_some() && term.collation == Collation::Unknown;
        let value = if self.dialect().can_seek(term) || is_guid { term.clone() } else { operand.clone() };
        let mut keys = vec![value.sql.clone()];
        if self.target.is_exact() && !is_guid {
            self.text_mode_matters(&[term], false, span);
            keys.extend(self.dialect().text_keys(&operand).into_iter().filter(|key| *key != value.sql));
        }
        Ok((value, keys))
    }
}
