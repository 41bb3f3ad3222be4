//! The filters that a refresh adds as a query's last step.

use chrono_tz::Tz;

use crate::connect::ranges::{RANGES_IN_A_STATEMENT, search_tree};
use crate::plan::{Expr, Field, Relation};
use crate::refresh::plan::calendar::{Bucket, Calendar, joined, span};
use crate::refresh::plan::mapping::{self, type_of};
use crate::syntax::ast::BinaryOp;
use crate::syntax::{FileId, Span};
use crate::value::{DataType, Date, Error, FailureKind, Result, Scalar};

/// The place of the bucket filter, by which folding tells whether it has reached the source.
pub const BUCKET_FILTER: Span = Span { file: FileId::DETACHED, start: 1, end: 1 };

/// The column that puts a row into its bucket.
#[derive(Clone)]
pub struct Dated {
    pub field: Field,
    /// `Unknown` if only the values tell.
    pub ty: DataType,
    pub calendar: Calendar,
}

pub fn compare(field: &Field, op: BinaryOp, value: Scalar) -> Expr {
    Expr::binary(op, field.expr(), Expr::constant(value), BUCKET_FILTER)
}

fn is_null(field: &Field) -> Option<Expr> {
    field.facts.nullable.then(|| field.expr().is_null(BUCKET_FILTER))
}

fn any(alternatives: impl IntoIterator<Item = Expr>) -> Expr {
    Expr::chain(BinaryOp::Or, alternatives, BUCKET_FILTER).unwrap_or(Expr::constant(false))
}

/// The rows that pass any of the tests.
pub fn filter(relation: &Relation, alternatives: impl IntoIterator<Item = Expr>) -> Relation {
    relation.filter(any(alternatives), BUCKET_FILTER)
}

/// At least the rows whose column at `position` is null, or from `least` on.
pub fn from_on(relation: &Relation, position: usize, least: &Scalar, zone: Tz) -> Relation {
    let field = &relation.listed_fields()[position];
    let (ty, given) = (type_of(field), least.data_type());
    let is_comparable = ty.primitive() == given.primitive()
        || ty.has_date() && given.has_date() && [ty, given].contains(&DataType::Date);
    match mapping::converted(least, ty, zone).filter(|_| is_comparable && *least != Scalar::Null) {
        Some(least) => {
            filter(relation, [compare(field, BinaryOp::GreaterOrEqual, least)].into_iter().chain(is_null(field)))
        }
        None => relation.clone(),
    }
}

impl Dated {
    pub fn of(field: Field, calendar: Calendar) -> Result<Dated> {
        let ty = type_of(&field);
        if !ty.has_date() && ty != DataType::Unknown {
            let message =
                format!("the bucket column `{}` is {ty}, and not a date, datetime or datetimezone", field.name);
            return Err(Error::failure(FailureKind::Settings, message)
                .with_help("Convert it in the query, or choose another `column`."));
        }
        Ok(Dated { field, ty, calendar })
    }

    pub fn at(relation: &Relation, position: usize, calendar: Calendar) -> Result<Dated> {
        Dated::of(relation.listed_fields()[position].clone(), calendar)
    }

    fn edge(&self, op: BinaryOp, day: Date) -> Expr {
        compare(&self.field, op, self.calendar.edge(day, self.ty))
    }

    fn test(&self, span: &Bucket) -> Expr {
        let from = self.edge(BinaryOp::GreaterOrEqual, span.start);
        match span.end {
            // No day follows, so this one is meant too.
            Date::MAX => from,
            end => Expr::binary(BinaryOp::And, from, self.edge(BinaryOp::Less, end), BUCKET_FILTER),
        }
    }

    /// The rows in any of `spans`, which are sorted, and, if `undated`, those without a date.
    pub fn within(&self, relation: &Relation, spans: &[Bucket], undated: bool) -> Relation {
        let between = |first: &Bucket, last: &Bucket| self.test(&Bucket { start: first.start, end: last.end });
        let refined = |span: Expr, within: Vec<Expr>| Expr::binary(BinaryOp::And, span, any(within), BUCKET_FILTER);
        let dated = search_tree(spans, &between, &refined);
        filter(relation, dated.into_iter().chain(is_null(&self.field).filter(|_| undated)))
    }

    /// At least the rows of [`Dated::within`], for sorted buckets in any number and a column of any type.
    pub fn around(&self, relation: &Relation, buckets: &[Bucket], undated: bool) -> Relation {
        match joined(buckets) {
            _ if self.ty == DataType::Unknown => relation.clone(),
            runs if runs.len() > RANGES_IN_A_STATEMENT => self.within(relation, span(&runs).as_slice(), undated),
            runs => self.within(relation, &runs, undated),
        }
    }

    /// At least the rows that have a date outside `span`.
    pub fn outside(&self, relation: &Relation, span: Bucket) -> Relation {
        match self.ty {
            DataType::Unknown => relation.clone(),
            _ => {
                filter(relation, [self.edge(BinaryOp::Less, span.start), self.edge(BinaryOp::GreaterOrEqual, span.end)])
            }
        }
    }
}
