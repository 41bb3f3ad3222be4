//! Steps that only some dialects have: expanding a list, and filling from a neighbouring row.

use super::Query;
use crate::dialect::fragment::{BREAK, Sql, sql};
use crate::dialect::term::{Shape, Term};
use crate::fold::{Code, Finding, Outcome, Step};
use crate::plan::{ColumnId, Expr, Fill};
use crate::sql::scalar::Translator;
use crate::sql::select::OrderKey;
use crate::syntax::Span;
use crate::value::DataType;

impl Query {
    /// `refusal` is for a dialect that has no such step.
    pub fn unnest(&self, items: &Expr, column: ColumnId, refusal: Box<Finding>, step: &mut Step) -> Outcome<Query> {
        let is_listed = |query: &Query| query.columns.get(&items.as_column()?).cloned();
        if is_listed(self).is_none_or(|list| self.target.dialect.item(&list, 0).is_none()) {
            return Err(refusal);
        }
        let mut live = (step.live)();
        let mut query = if self.is_plain() { self.clone() } else { self.wrapped(live.clone(), true, step.context)? };
        let alias = step.context.table_alias("list");
        let (clause, place, item) =
            is_listed(&query).and_then(|list| query.target.dialect.unnest(&list, &alias)).ok_or(refusal)?;
        let mut translator = Translator::new(&query.target, &query.columns, step.context, (step.is_observed)(column));
        let item = translator.taken_out(item, items.span)?;
        query.select.from += &format!("{BREAK}{}", clause.text());
        if !query.select.order.is_empty() {
            query.select.order.push(OrderKey::ascending(Term::new(place, DataType::INT32, true).shaped(Shape::Column)));
        }
        query.columns.insert(column, item);
        live.push(column);
        // No join may follow the clause.
        query.wrapped(live, true, step.context)
    }

    /// `columns` pairs each column of the input with the one that it becomes.
    pub fn fill(
        &self,
        columns: impl Iterator<Item = (ColumnId, ColumnId)>,
        fill: &Fill,
        refusal: Box<Finding>,
        step: &mut Step,
    ) -> Outcome<Query> {
        let (dialect, any) = (self.target.dialect, Sql::constant("NULL"));
        dialect.last_filled(&any, &any).ok_or(refusal)?;
        if self.select.order.is_empty() {
            return Err(step.context.refusal(Code::NeedsOrder, "a fill folds only after a sort", Span::NONE));
        }
        // Rows that tie must come out in the order in which they were filled.
        let (mut query, number) = self.numbered(step)?;
        let order = if fill.is_down { number.sql.clone() } else { sql!("#0 DESC", number) };
        let inputs = std::mem::take(&mut query.columns);
        for ((input, output), is_chosen) in columns.zip(&fill.chosen) {
            let Some(term) = inputs.get(&input) else { continue };
            let filled = dialect.last_filled(term, &order).filter(|_| *is_chosen && term.nullable && term.varies);
            query.has_window |= filled.is_some();
            let filled = filled.map(|sql| Term { sql, shape: Shape::Computed, ..term.clone() });
            query.columns.insert(output, filled.unwrap_or_else(|| term.clone()));
        }
        query.select.order = vec![OrderKey::ascending(number)];
        Ok(query)
    }
}
