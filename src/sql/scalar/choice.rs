//! Values that are one of several: `if`, `??`, and the columns of an append.

use super::Translator;
use super::number::{decimal_shape, decimal_type};
use crate::dialect::fragment::{Sql, Test, sql};
use crate::dialect::term::{EXACT_BITS, Term, UNBOUNDED};
use crate::dialect::{MixedDecimals, NumberTypes};
use crate::fold::{Code, Outcome};
use crate::plan::catalog::Collation;
use crate::plan::{Expr, ExprKind};
use crate::syntax::Span;
use crate::syntax::ast::BinaryOp;
use crate::value::{DataType, Scalar};

const MOST_DIGITS: u8 = 38;

impl Translator<'_> {
    pub(super) fn conditional(&mut self, expr: &Expr) -> Outcome<Term> {
        let (mut tests, mut values, mut rest) = (Vec::new(), Vec::new(), expr);
        while let ExprKind::If { condition, then, otherwise } = &rest.kind {
            let test = self.test(condition, true)?;
            if condition.facts.nullable {
                self.noted("`if` takes `else` for a null condition, where M gives an error", condition.span)?;
            }
            rest = if test == Test::ALWAYS { then } else { otherwise };
            if test != Test::ALWAYS && test != Test::NEVER {
                tests.push(test.to_sql());
                values.push(self.value(then)?);
            }
        }
        values.push(self.value(rest)?);
        if values.len() == 1 {
            return Ok(values.remove(0));
        }
        let (mut values, either) = self.unify(values, expr.span)?;
        if either.ty == DataType::Null {
            return Ok(either);
        }
        let otherwise = values.pop().filter(|value| value.text() != "NULL");
        Ok(either.spelled(Sql::case(&tests.into_iter().zip(values).collect::<Vec<_>>(), otherwise.as_ref())))
    }

    pub(super) fn coalesce(&mut self, expr: &Expr) -> Outcome<Term> {
        let mut values: Vec<Term> = Vec::new();
        for operand in expr.operands(BinaryOp::Coalesce) {
            if values.last().is_none_or(|last| last.nullable) {
                values.extend(Some(self.value(&operand)?).filter(|value| value.ty != DataType::Null));
            }
        }
        let nullable = values.iter().all(|value| value.nullable);
        if values.len() < 2 {
            return Ok(values.pop().unwrap_or_else(Term::null));
        }
        let (values, either) = self.unify(values, expr.span)?;
        let mut sql = sql!("COALESCE(#0)", Sql::list(&values));
        // T-SQL rewrites it as a `CASE`.
        sql.cases += 1;
        Ok(Term { nullable, ..either.spelled(sql) })
    }

    /// `try`. A body that has a form here can fail only on a source's value that M cannot hold.
    pub(super) fn attempt(&mut self, body: &Expr, fallback: &Expr, span: Span) -> Outcome<Term> {
        let value = self.observing(|translator| translator.value(body))?;
        let Some(fails) = self.meets_error_cell(body)? else { return Ok(value) };
        let arms = vec![self.value(fallback)?, value];
        let (arms, either) = self.unify(arms, span)?;
        Ok(either.spelled(Sql::case(&[(fails, arms[0].clone())], Some(&arms[1]))))
    }

    /// The test that `expr` reads a value outside M's range, if it can.
    pub(super) fn meets_error_cell(&mut self, expr: &Expr) -> Outcome<Option<Sql>> {
        let mut ids = Vec::new();
        expr.walk(&mut |part| ids.extend(part.as_column().filter(|_| part.facts.may_be_out_of_range)));
        ids.dedup();
        let tests = ids.iter().filter_map(|id| self.dialect().out_of_range(self.columns.get(id)?));
        match Test::any(tests.map(Test::Is)) {
            test if test == Test::NEVER => Ok(None),
            test if expr.reads_every_column() => Ok(Some(test.to_sql())),
            _ => {
                let message = "errors are handled here, and SQL cannot tell which values outside M's range are read";
                Err(self.context.refusal(Code::ObservedError, message, expr.span))
            }
        }
    }

    /// The terms in one type, and what is known of a value that is any of them.
    pub fn unify(&mut self, terms: Vec<Term>, span: Span) -> Outcome<(Vec<Sql>, Term)> {
        let known = terms.iter().map(|term| term.ty).find(|ty| !matches!(ty, DataType::Null | DataType::Unknown));
        let mut operands = Vec::with_capacity(terms.len());
        for term in terms {
            let term = self.assume(term, known.unwrap_or(DataType::Unknown), span);
            operands.push(self.operand(&term, span)?);
        }
        let filled: Vec<&Term> = operands.iter().filter(|term| term.ty != DataType::Null).collect();
        let Some(first) = filled.first() else {
            return Ok((operands.iter().map(|term| term.sql.clone()).collect(), Term::null()));
        };
        if let Some(other) = filled.iter().find(|term| term.ty.primitive() != first.ty.primitive()) {
            let message = format!("a SQL column cannot hold both {} and {}", first.ty, other.ty);
            return Err(self.context.refusal(Code::LocalType, message, span));
        }
        let ty = if first.ty.is_number() { self.common_number(&filled, span)? } else { first.ty };
        let mut either = Term::of(Sql::constant("NULL"), ty, &operands.iter().collect::<Vec<_>>());
        either.size = filled.iter().map(|term| term.size).max().unwrap_or(UNBOUNDED);
        let collation = self.common_collation(filled.iter().copied());
        let has_double = filled.iter().any(|term| term.ty == DataType::Double && term.constant().is_none());
        let is_typed = self.dialect().semantics().number_types == NumberTypes::ByColumn;
        let rounds_mixed = self.dialect().semantics().mixed_decimals == MixedDecimals::Rounded;
        let may_round = |term: &Term| ty == DataType::Double && is_typed && term.ty.is_wide_decimal();
        if filled.iter().any(|term| may_round(term) && !matches!(term.ty, DataType::Decimal(Some((_, ..=4))))) {
            let message = "a SQL column that also takes doubles would round a decimal of more than 15 digits";
            return Err(self.context.refusal(Code::LocalType, message, span));
        }
        let written = |term: &Term| match (ty, term.ty) {
            (_, DataType::Null) => term.sql.clone(),
            (DataType::Text, _)
                if term.varies
                    && let Some(collation) = collation =>
            {
                term.collated(collation)
            }
            // Left to itself, the database might choose a type with fewer decimals.
            (DataType::Decimal(Some((19.., _))), own) if rounds_mixed && own != ty => {
                let exact = self.exact_literal(term).unwrap_or_else(|| term.sql.clone());
                self.dialect().cast(&exact, ty)
            }
            (DataType::Double, DataType::Decimal(_)) if rounds_mixed && !may_round(term) => self.to_double(term).sql,
            (DataType::Decimal(_), DataType::Double) => self.exact_literal(term).unwrap_or_else(|| term.sql.clone()),
            // A key that a double would change fails the statement instead. SQLite keeps it as it is.
            (DataType::Double, DataType::Integer { .. }) if term.size > EXACT_BITS => {
                self.dialect().cast(term, DataType::Decimal(Some((15, 0))))
            }
            (_, DataType::Decimal(Some((_, scale)))) if may_round(term) => {
                let overflow = self.dialect().cast(term, DataType::Decimal(Some((15, scale))));
                let again = self.dialect().to_decimal(&self.to_double(term), term.ty);
                let is_kept = again.map(|again| (again.compared("=", term).to_sql(), term.sql.clone()));
                is_kept.map_or(overflow.clone(), |arm| Sql::case(&[arm], Some(&overflow)))
            }
            (DataType::Double, _) if has_double => self.bare(term),
            _ => term.sql.clone(),
        };
        Ok((operands.iter().map(written).collect(), either))
    }

    /// The collation to give those of the texts that vary, if their own would clash.
    pub(super) fn common_collation<'t>(&self, texts: impl Iterator<Item = &'t Term>) -> Option<&'static str> {
        let collations: Vec<Collation> = texts.filter(|text| text.varies).map(|text| text.collation).collect();
        // What is computed from a column of a foreign collation may have either that or the database's.
        let clashes = |other: &Collation| *other != collations[0] || other.is_foreign();
        self.dialect().common_collation().filter(|_| collations.iter().skip(1).any(clashes))
    }

    /// A double constant as the decimal that it was written as.
    fn exact_literal(&self, term: &Term) -> Option<Sql> {
        let Some(Scalar::Number(number)) = term.constant() else { return None };
        self.dialect().literal(&Scalar::Number(number.to_decimal()?.into()))
    }

    /// The type that keeps the digits of all the numbers.
    fn common_number(&self, numbers: &[&Term], span: Span) -> Outcome<DataType> {
        let ty = numbers.iter().fold(DataType::Null, |ty, number| ty.union(number.ty));
        let outgrows_double = |number: &&Term| match number.ty {
            DataType::Integer { .. } => number.size > EXACT_BITS,
            ty => ty != DataType::Double && decimal_shape(number).is_none_or(|(precision, _)| precision > 15),
        };
        let written = |number: &&Term| match (number.ty, number.constant()) {
            (DataType::Double, Some(Scalar::Number(value))) => value.to_decimal().map(decimal_type),
            (DataType::Double, _) => None,
            (ty, _) => Some(decimal_shape(number).map_or(ty, |shape| DataType::Decimal(Some(shape)))),
        };
        let exact: Option<Vec<DataType>> = numbers.iter().map(written).collect();
        let exact = match (ty, exact) {
            (DataType::Double, Some(exact)) if numbers.iter().any(outgrows_double) => exact,
            (DataType::Decimal(_), Some(exact)) => exact,
            _ => return Ok(ty),
        };
        let (mut whole, mut decimals) = (0, 0);
        for ty in exact {
            let DataType::Decimal(Some((precision, scale))) = ty else { return Ok(DataType::Decimal(None)) };
            (whole, decimals) = (whole.max(precision.saturating_sub(scale)), decimals.max(scale));
        }
        match whole + decimals {
            digits @ ..=MOST_DIGITS => Ok(DataType::Decimal(Some((digits.max(1), decimals)))),
            _ if self.dialect().semantics().has_unbounded_decimals => Ok(DataType::Decimal(None)),
            _ => {
                let message = format!("{} would round these numbers to {MOST_DIGITS} digits", self.dialect());
                Err(self.context.refusal(Code::LocalType, message, span))
            }
        }
    }
}
