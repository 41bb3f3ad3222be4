//! A statement, built forwards: each operator joins the current `SELECT` if the order of its clauses
//! allows, and otherwise makes a derived table of it first.
//!
//! An operator that fails leaves the query as it was.

mod combine;
mod group;
mod nested;
mod source;

use std::rc::Rc;

use super::aliases::Aliases;
use super::quote;
use super::scalar::{Columns, Target, Translator};
use super::select::{Item, Limit, OrderKey, Select, parenthesized};
use crate::dialect::Paging;
use crate::dialect::fragment::{BREAK, Binding, Sql, sql};
use crate::dialect::term::{Shape, Term};
use crate::fold::{Code, Context, Outcome, Step};
use crate::plan::catalog::{Collation, ColumnSchema, Dialect, Source};
use crate::plan::{ColumnId, Expr, ScalarOp, SortKey};
use crate::syntax::Span;
use crate::value::{DataType, Number};

/// SQL Server takes 32 levels, and a refresh adds three.
const DEEPEST: usize = 24;
/// SQLite joins at most 64 tables.
const MOST_TABLES: usize = 60;
/// A computed column that is longer is not written out again where it is used.
const LONGEST_REPEATED: usize = 160;

/// A database writes a computed column out wherever it is used, also across derived tables. So columns that build on
/// each other cost it far more than their text shows. Those that weigh more than the first may together weigh the second.
const LIGHT_COLUMN: usize = 200;
const HEAVIEST_COLUMNS: usize = 64_000;

#[derive(Clone)]
pub struct Query {
    target: Rc<Target>,
    select: Select,
    columns: Columns,
    /// Whether a column is numbered by a window, which sees only the rows of this `SELECT`.
    has_window: bool,
    /// The levels of subqueries in it.
    depth: usize,
    tables: usize,
}

/// A finished query.
pub struct Statement {
    pub text: String,
    /// The same rows in any order, and without the casts that only a driver needs.
    pub derived: String,
    pub columns: Vec<(ColumnId, ColumnSchema)>,
}

/// The columns of a `SELECT` that is about to become a derived table.
struct Outputs {
    items: Vec<Item>,
    aliases: Aliases,
    positions: foldhash::HashMap<String, usize>,
    table: String,
    dialect: Dialect,
}

impl Outputs {
    fn new(dialect: Dialect, context: &mut Context) -> Outputs {
        let table = context.table_alias("q");
        Outputs { items: Vec::new(), aliases: Aliases::new(dialect), positions: Default::default(), table, dialect }
    }

    /// Selects `term`, and gives it as the outer query sees it.
    fn add(&mut self, term: &Term, wish: Option<&str>) -> Term {
        if is_star(term) {
            self.items.push(Item { sql: term.sql.clone(), alias: None });
            return term.spelled(Sql::varying(&format!("{}.*", self.table)));
        }
        let next = self.items.len();
        let position = *self.positions.entry(term.text().to_owned()).or_insert(next);
        if position == next {
            self.items
                .push(Item { sql: term.sql.clone(), alias: Some(self.aliases.next(wish.or(term.name.as_deref()))) });
        }
        let alias = self.items[position].alias.as_deref().unwrap_or_default();
        let sql = term.behind(&format!("{}.{}", self.table, quote::identifier(self.dialect, alias)));
        // A constant takes the collation of what it meets, and a column has the database's.
        let collation = if term.constant().is_some() { Collation::Deterministic } else { term.collation };
        Term { sql, shape: Shape::Column, collation, ..term.clone() }
    }
}

/// Whether it stands for the columns of an assumed schema that nothing names.
fn is_star(term: &Term) -> bool {
    term.is_assumed && term.text().ends_with(".*")
}

impl Query {
    pub fn source(&self) -> &Source {
        &self.target.source
    }

    pub fn has(&self, id: ColumnId) -> bool {
        self.columns.contains_key(&id)
    }

    fn translator<'a>(&'a self, step: &'a mut Step) -> Translator<'a> {
        Translator::new(&self.target, &self.columns, step.context, step.errors_are_observed)
    }

    /// Whether it is no more than tables and conditions.
    fn is_plain(&self) -> bool {
        self.select.group.is_none() && self.select.limit.is_none() && !self.has_window
    }

    /// Whether its order can be written only outside it, if just `selected` are sure to be its columns.
    fn hides_its_order(&self, selected: &[ColumnId]) -> bool {
        let is_shown = |key: &OrderKey| {
            let is_selected = selected.iter().any(|id| self.columns.get(id).is_some_and(|it| it.sql == key.term.sql));
            (is_selected && key.is_bare(&self.target)) || (key.term.is_column() && self.select.group.is_none())
        };
        !self.target.dialect.clauses().sorts_by_unselected_totals
            && (self.select.group.is_some() || self.has_window)
            && !self.select.order.iter().all(is_shown)
    }

    /// Whether the expressions would write out a long computed column again. Deep down that is
    /// better than another level.
    fn repeats<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> bool {
        let is_long = |id: &ColumnId| {
            self.columns.get(id).is_some_and(|term| {
                term.varies && !term.is_column() && term.text().len() > LONGEST_REPEATED * (self.depth + 1)
            })
        };
        self.depth < DEEPEST / 2
            && exprs.into_iter().any(|expr| expr.as_column().is_none() && expr.columns().iter().any(is_long))
    }

    /// This query as a derived table with the columns `live`. Constants stay out of it if `keeps_constants`.
    fn wrapped(&self, mut live: Vec<ColumnId>, keeps_constants: bool, context: &mut Context) -> Outcome<Query> {
        live.sort_unstable();
        let mut outputs = Outputs::new(self.target.dialect, context);
        let mut columns = Columns::default();
        for (id, term) in live.into_iter().filter_map(|id| Some((id, self.columns.get(&id)?))) {
            let stays = term.ty == DataType::Null || (keeps_constants && term.constant().is_some());
            columns.insert(
                id,
                if stays { term.clone() } else { outputs.add(term, context.name(id).map(|name| name.as_str())) },
            );
        }
        let order = self
            .select
            .order
            .iter()
            .map(|key| OrderKey { term: outputs.add(&key.term, None), ..key.clone() })
            .collect();
        self.keep_aggregated(&mut outputs.items);
        self.check_limits(self.depth + 1, self.tables, outputs.items.len(), context)?;
        let inner = parenthesized(&self.select.print(&self.target, &outputs.items, false));
        let select = Select { order, ..Select::new(format!("{inner} AS {}", outputs.table)) };
        Ok(Query {
            target: self.target.clone(),
            select,
            columns,
            has_window: false,
            depth: self.depth + 1,
            tables: self.tables,
        })
    }

    /// A group with no keys is one row only as long as an aggregate is selected. To SQLite, one
    /// inside a window function does not count.
    fn keep_aggregated(&self, items: &mut Vec<Item>) {
        let has_aggregate = !self.has_window && items.iter().any(|item| item.sql.varies);
        if self.select.group.as_ref().is_some_and(Vec::is_empty) && !has_aggregate {
            items.push(Item { sql: sql!("COUNT(*)"), alias: Some("pqfold_rows".to_owned()) });
        }
    }

    fn check_limits(&self, depth: usize, tables: usize, columns: usize, context: &Context) -> Outcome<()> {
        let most_columns = self.target.dialect.semantics().limits.columns;
        let excess = match () {
            _ if depth > DEEPEST => format!("{DEEPEST} levels of subqueries"),
            _ if tables > MOST_TABLES => format!("{MOST_TABLES} tables"),
            _ if columns > most_columns => format!("{most_columns} columns"),
            _ => return Ok(()),
        };
        Err(context.refusal(Code::TooComplex, format!("the statement would have more than {excess}"), Span::NONE))
    }

    /// Runs `operator` on this query or, if `wraps`, on a derived table of it.
    fn apply(
        &mut self,
        wraps: bool,
        step: &mut Step,
        operator: impl FnOnce(&mut Query, &mut Step) -> Outcome<()>,
    ) -> Outcome<()> {
        if !wraps {
            return operator(self, step);
        }
        let mut outer = self.wrapped((step.live)(), true, step.context)?;
        operator(&mut outer, step)?;
        *self = outer;
        Ok(())
    }

    pub fn filter(&mut self, predicate: &Expr, step: &mut Step) -> Outcome<()> {
        let has_having = self.target.dialect.clauses().has_keys_in_having;
        let is_sealed_group = self.select.group.as_ref().is_some_and(|keys| keys.is_empty() || !has_having);
        let wraps = self.select.limit.is_some() || self.has_window || is_sealed_group || self.repeats([predicate]);
        self.apply(wraps, step, |query, step| {
            let mut translator = query.translator(step);
            let test = translator.test(predicate, true)?;
            translator.check_size(&test.to_sql(), predicate.span)?;
            let select = &mut query.select;
            if select.group.is_some() {
                select.having.push(test)
            } else {
                select.filters.push(test)
            }
            Ok(())
        })
    }

    pub fn extend(&mut self, column: ColumnId, value: &Expr, step: &mut Step) -> Outcome<()> {
        // A date that is outside M's range still is as a datetime, and the other way round.
        let is_conversion =
            matches!(value.op(), Some(ScalarOp::Convert(_) | ScalarOp::DateOf)) && value.facts.ty.has_date();
        let operand = if is_conversion { value.kind.children()[0] } else { value };
        if operand.as_column().is_none() {
            step.context.keep_errors(column, value.facts, value.span)?;
        }
        self.apply(self.repeats([value]), step, |query, step| {
            let term = query.translator(step).value(value)?;
            query.check_weight(value, step)?;
            let name = if term.is_column() { term.name.clone() } else { None };
            query.columns.insert(column, Term { name, ..term });
            Ok(())
        })
    }

    /// Fails if `value` builds on a heavy column and there are too many of those.
    fn check_weight(&self, value: &Expr, step: &mut Step) -> Outcome<()> {
        let heavy =
            |id: &ColumnId| self.columns.get(id).map(|term| term.weight).filter(|weight| *weight > LIGHT_COLUMN);
        if value.as_column().is_some() || !value.columns().iter().any(|id| heavy(id).is_some()) {
            return Ok(());
        }
        let weights: Vec<usize> = (step.live)().iter().filter_map(heavy).collect();
        // The heaviest is mostly the one that this builds on, and the size of one column has a limit of its own.
        let heaviest = weights.iter().copied().max().unwrap_or(0);
        if weights.iter().sum::<usize>() - heaviest <= HEAVIEST_COLUMNS {
            return Ok(());
        }
        let message = "so many columns build on each other that the database would be slow to compute them";
        Err(step.context.refusal(Code::TooComplex, message, value.span))
    }

    /// Fails if the statement would have too many columns.
    pub fn check_width(&self, columns: usize, context: &Context) -> Outcome<()> {
        self.check_limits(0, 0, columns, context)
    }

    pub fn sort(&mut self, keys: &[SortKey], step: &mut Step) -> Outcome<()> {
        let wraps = self.select.limit.is_some() || self.repeats(keys.iter().map(|key| &key.value));
        self.apply(wraps, step, |query, step| {
            let mut translator = query.translator(step);
            let mut order: Vec<OrderKey> = Vec::new();
            for SortKey { value, descending } in keys {
                let term = translator.value(value)?;
                translator.operand(&term, value.span)?;
                translator.text_mode_matters(&[&term], true, value.span);
                let key = OrderKey { term, descending: *descending, verbatim: None };
                key.value(&query.target).ok_or_else(|| translator.wrong_type("a sort", &[&key.term], value.span))?;
                order.push(key);
            }
            // The sort is stable. T-SQL takes no constant and no column twice.
            let mut seen = foldhash::HashSet::default();
            order.extend(query.select.order.iter().cloned());
            order.retain(|key| key.term.varies && seen.insert(key.term.text().to_owned()));
            query.check_limits(0, 0, order.len(), step.context)?;
            query.select.order = order;
            Ok(())
        })
    }

    pub fn slice(&mut self, skip: u64, take: Option<u64>, step: &mut Step) -> Outcome<()> {
        const MOST_ROWS: u64 = i64::MAX as u64 / 2;
        let before = self.select.limit.unwrap_or(Limit { skip: 0, take: None });
        let left = before.take.map(|before| before.saturating_sub(skip));
        let take = take.into_iter().chain(left).min().map(|take| take.min(MOST_ROWS));
        let limit = Limit { skip: before.skip.saturating_add(skip).min(MOST_ROWS), take };
        if limit.skip == 0 && limit.take.is_none() {
            return Ok(());
        }
        let most = self.target.dialect.clauses().most_rows;
        if limit.skip + take.unwrap_or(0) > most {
            let message = format!("{} counts at most {most} rows in a limit", self.target.dialect);
            return Err(step.context.refusal(Code::TooComplex, message, Span::NONE));
        }
        if self.select.order.is_empty()
            && self.select.group.as_ref().is_none_or(|keys| !keys.is_empty())
            && take != Some(0)
        {
            step.context.note(
                Code::Unordered,
                "the rows have no order, so the database chooses which ones stay",
                Span::NONE,
            );
        }
        if limit.skip == 0 || self.target.dialect.clauses().paging != Paging::Top {
            return self.apply(self.hides_its_order(&[]), step, |query, _| {
                query.select.limit = Some(limit);
                Ok(())
            });
        }
        let (mut outer, number) = self.numbered(step)?;
        let after = |count: u64| number.compared(">", &Sql::constant(&count.to_string()));
        outer.select.filters.push(after(skip));
        outer.select.order = vec![OrderKey::ascending(number)];
        outer.select.limit = take.map(|take| Limit { skip: 0, take: Some(take) });
        *self = outer;
        Ok(())
    }

    /// This query as a derived table, and the column that numbers its rows from 1.
    fn numbered(&self, step: &mut Step) -> Outcome<(Query, Term)> {
        let is_sealed = self.select.limit.is_some() || self.has_window;
        let mut inner = if is_sealed { self.wrapped((step.live)(), true, step.context)? } else { self.clone() };
        let number = Term::new(inner.select.row_number(&inner.target, &[]), DataType::INT64, false);
        inner.select.order.clear();
        inner.with_hidden(number, (step.live)(), step.context)
    }

    /// This query as a derived table with one more column, which is given too.
    fn with_hidden(mut self, term: Term, mut live: Vec<ColumnId>, context: &mut Context) -> Outcome<(Query, Term)> {
        let id = ColumnId::fresh();
        self.columns.insert(id, Term { name: Some("row_number".into()), ..term });
        live.push(id);
        let mut outer = self.wrapped(live, true, context)?;
        let hidden = outer.columns.remove(&id).unwrap_or_else(Term::null);
        Ok((outer, hidden))
    }

    pub fn index(&mut self, column: ColumnId, start: Number, increment: Number, step: &mut Step) -> Outcome<()> {
        if self.select.order.is_empty() {
            return Err(step.context.refusal(Code::NeedsOrder, "an index folds only after a sort", Span::NONE));
        }
        let small = |number: Number, bits: u32| number.to_i64().filter(|integer| integer.unsigned_abs() < 1 << bits);
        let (Some(start), Some(increment)) = (small(start, 50), small(increment, 12)) else {
            return Err(step.context.refusal(
                Code::LocalStep,
                "an index folds only if it counts in small whole numbers",
                Span::NONE,
            ));
        };
        self.apply(self.select.limit.is_some() || self.has_window, step, |query, _| {
            let number = query.select.row_number(&query.target, &[]);
            let constant = |value: i64| Sql::constant(&value.to_string());
            let scaled =
                if increment == 1 { number.clone() } else { number.infix("*", &constant(increment), Binding::Product) };
            let sql = match start - increment {
                0 => scaled,
                offset @ ..0 => scaled.infix("-", &constant(-offset), Binding::Sum),
                offset => scaled.infix("+", &constant(offset), Binding::Sum),
            };
            let index = Term::new(sql, DataType::INT64, false).sized(if start.abs() < 1 << 40 && increment.abs() < 2 {
                42
            } else {
                53
            });
            // Rows that tie must come out in the order in which they were numbered.
            let key = if increment > 0 { index.clone() } else { index.spelled(number) };
            query.select.order = vec![OrderKey::ascending(key)];
            query.columns.insert(column, index);
            query.has_window = true;
            Ok(())
        })
    }

    /// The statement for those of `wanted` that the query has.
    pub fn statement(&self, wanted: &[ColumnId], context: &Context) -> Statement {
        if self.hides_its_order(wanted) {
            let mut names = Context::new(wanted.iter().filter_map(|id| Some((*id, context.name(*id)?.clone()))));
            if let Ok(outer) = self.wrapped(wanted.to_vec(), true, &mut names) {
                return outer.statement(wanted, context);
            }
        }
        let dialect = self.target.dialect;
        let mut aliases = Aliases::new(dialect);
        let (mut items, mut readable, mut columns) = (Vec::new(), Vec::new(), Vec::new());
        for (id, term) in wanted.iter().filter_map(|id| Some((*id, self.columns.get(id)?))) {
            let name = aliases.next(context.name(id).or(term.name.as_ref()).map(|name| name.as_str()));
            let alias = (!is_star(term)).then(|| name.clone());
            let native_type = term.native.as_deref().map(str::to_owned);
            let schema =
                ColumnSchema { name, ty: term.ty, nullable: term.nullable, native_type, collation: term.collation };
            let cast = quote::readable(dialect, term.text(), &schema);
            let cast = match self.target.dialect.operand(term) {
                _ if cast == term.text() => term.sql.clone(),
                Some(operand) => operand.sql,
                None => Sql::varying(&cast),
            };
            readable.push(Item { sql: cast, alias: alias.clone() });
            items.push(Item { sql: term.sql.clone(), alias });
            columns.push((id, schema));
        }
        let print = |mut items: Vec<Item>, is_ordered: bool| {
            self.keep_aggregated(&mut items);
            self.select.print(&self.target, &items, is_ordered).replace(BREAK, "\n")
        };
        Statement { text: print(readable, true), derived: print(items, false), columns }
    }
}
