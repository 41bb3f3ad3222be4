//! One `SELECT`, and how it is laid out.

use super::quote;
use super::scalar::Target;
use crate::dialect::fragment::{BREAK, Sql, Test, indented, sql};
use crate::dialect::term::Term;
use crate::dialect::{Dialect, NullOrder, Paging};
use crate::value::DataType;

/// All of a `SELECT` but its columns, which are those that the reader turns out to want.
#[derive(Clone)]
pub struct Select {
    pub from: String,
    pub is_join: bool,
    pub filters: Vec<Test>,
    pub group: Option<Vec<Sql>>,
    pub having: Vec<Test>,
    /// The order of the rows, which is written only at the root and with a limit.
    pub order: Vec<OrderKey>,
    pub limit: Option<Limit>,
}

#[derive(Clone)]
pub struct OrderKey {
    pub term: Term,
    pub descending: bool,
    /// For a native query's own order, which is the database's: what follows the key in it.
    pub verbatim: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub struct Limit {
    pub skip: u64,
    pub take: Option<u64>,
}

/// A column of a `SELECT`. `*` has no alias.
pub struct Item {
    pub sql: Sql,
    pub alias: Option<String>,
}

impl OrderKey {
    pub fn ascending(term: Term) -> OrderKey {
        OrderKey { term, descending: false, verbatim: None }
    }

    /// What sorts as the term does in M.
    pub fn value(&self, target: &Target) -> Option<Sql> {
        let operand = target.dialect.operand(&self.term)?;
        match self.term.ty {
            _ if self.verbatim.is_some() => Some(self.term.sql.clone()),
            DataType::Text if target.is_exact() => Some(target.dialect.text_order(&operand, false)),
            DataType::Text if !target.dialect.can_seek(&self.term) => Some(operand.sql),
            DataType::Duration => Some(operand.sql),
            _ => target.dialect.comparable(&self.term),
        }
    }

    /// A key to sort by first, if the database would put NaN last. M puts it just after null.
    fn nan_first(&self, target: &Target) -> Option<Sql> {
        let number = target.dialect.operand(&self.term).filter(|_| self.verbatim.is_none())?;
        Some(number.compared("<>", &target.dialect.nan(&number)?).to_sql())
    }

    /// Whether it sorts by no more than the term itself.
    pub fn is_bare(&self, target: &Target) -> bool {
        self.nan_first(target).is_none() && self.value(target).is_some_and(|value| value == self.term.sql)
    }

    /// Null is lowest, as in M.
    fn direction(&self, dialect: Dialect) -> &'static str {
        let moves_nulls = self.term.nullable && dialect.semantics().nulls == NullOrder::Highest;
        self.verbatim.unwrap_or(match (self.descending, moves_nulls) {
            (false, false) => "",
            (false, true) => " NULLS FIRST",
            (true, false) => " DESC",
            (true, true) => " DESC NULLS LAST",
        })
    }
}

impl Select {
    pub fn new(from: String) -> Select {
        Select {
            from,
            is_join: false,
            filters: Vec::new(),
            group: None,
            having: Vec::new(),
            order: Vec::new(),
            limit: None,
        }
    }

    /// The keys of `ORDER BY`. A computed one that is among `items` goes by its alias.
    fn order_keys(&self, target: &Target, items: &[Item]) -> Vec<Sql> {
        let sees_only_items = !target.dialect.clauses().sorts_by_unselected_totals && self.is_distinct(target, items);
        let written = |key: &OrderKey| {
            let (value, direction) = (key.value(target)?, key.direction(target.dialect));
            let is_plain = key.term.is_column() && value == key.term.sql && !sees_only_items;
            let alias = items.iter().find(|item| item.sql == value && !is_plain).and_then(|item| item.alias.as_deref());
            let value = alias.map_or(value, |alias| Sql::varying(&quote::identifier(target.dialect, alias)));
            Some(key.nan_first(target).into_iter().chain([value]).map(move |value| sql!("#0{direction}", value)))
        };
        self.order.iter().filter_map(written).flatten().collect()
    }

    /// Numbers the rows of each partition from 1, in their order.
    pub fn row_number(&self, target: &Target, partition: &[Sql]) -> Sql {
        let mut order = self.order_keys(target, &[]);
        if order.is_empty() {
            order.push(Sql::constant(target.dialect.clauses().any_order));
        }
        let frame = target.dialect.clauses().numbering_frame;
        let mut number = match partition {
            [] => sql!("ROW_NUMBER() OVER (ORDER BY #0{frame})", Sql::list(&order)),
            _ => {
                sql!("ROW_NUMBER() OVER (PARTITION BY #0 ORDER BY #1{frame})", Sql::list(partition), Sql::list(&order))
            }
        };
        number.varies = true;
        target.dialect.row_number(&number)
    }

    pub fn print(&self, target: &Target, items: &[Item], is_ordered: bool) -> String {
        let dialect = target.dialect;
        let is_ordered = is_ordered || self.limit.is_some();
        let is_distinct = self.is_distinct(target, items);
        let mut text = String::from(if is_distinct { "SELECT DISTINCT" } else { "SELECT" });
        let mut tail = Vec::new();
        let mut order = if is_ordered { self.order_keys(target, items) } else { Vec::new() };
        match (self.limit, dialect.clauses().paging) {
            (None, _) => {}
            (Some(Limit { skip, take }), Paging::Limit { all }) => {
                tail.extend(take.map(|take| format!("LIMIT {take}")).or(all.map(|all| format!("LIMIT {all}"))));
                tail.extend((skip > 0).then(|| format!("OFFSET {skip}")));
            }
            (
                Some(Limit { skip: 0, take: Some(take) } | Limit { take: Some(take @ 0), .. }),
                Paging::Top | Paging::TopOrOffset,
            ) => {
                text += &format!(" TOP ({take})");
            }
            (Some(Limit { skip, take }), Paging::Top | Paging::TopOrOffset) => {
                order.extend(order.is_empty().then(|| sql!("(SELECT NULL)")));
                tail.push(format!("OFFSET {skip} ROWS"));
                tail.extend(take.map(|take| format!("FETCH NEXT {take} ROWS ONLY")));
            }
        }
        let mut lines: Vec<String> = items.iter().map(|item| item.print(dialect)).collect();
        if lines.is_empty() {
            lines.push("1 AS one".to_owned());
        }
        text += &listed(&lines);
        text += &format!("{BREAK}FROM {}", self.from);
        let mut clause = |word: &str, body: String| text += &format!("{BREAK}{word}{body}");
        let condition = |tests: &[Test]| Some(Test::all(tests.iter().cloned())).filter(|test| *test != Test::ALWAYS);
        let keys = |keys: &[Sql]| match Sql::list(keys) {
            all if all.text().len() <= 80 => format!(" {}", all.text()),
            _ => listed(&keys.iter().map(|key| key.text().to_owned()).collect::<Vec<_>>()),
        };
        if let Some(test) = condition(&self.filters) {
            clause("WHERE ", test.to_clause().text().to_owned());
        }
        if let Some(group) = self.group.as_ref().filter(|group| !group.is_empty() && !is_distinct) {
            clause("GROUP BY", keys(group));
        }
        if let Some(test) = condition(&self.having) {
            clause("HAVING ", test.to_clause().text().to_owned());
        }
        if !order.is_empty() {
            clause("ORDER BY", keys(&order));
        }
        if !tail.is_empty() {
            clause(&tail.join(" "), String::new());
        }
        text
    }

    /// Whether it groups by just its columns.
    fn is_distinct(&self, target: &Target, items: &[Item]) -> bool {
        let Some(group) = self.group.as_ref().filter(|group| !group.is_empty()) else { return false };
        let needs_dummy_order = self.order.is_empty() && self.limit.is_some_and(|limit| limit.skip > 0);
        self.having.is_empty()
            && !needs_dummy_order
            && items.iter().all(|item| group.contains(&item.sql))
            && group.iter().all(|key| items.iter().any(|item| item.sql == *key))
            && self.order.iter().all(|key| key.nan_first(target).is_none())
            && self.order.iter().all(|key| key.value(target).is_some_and(|value| group.contains(&value)))
    }
}

impl Item {
    fn print(&self, dialect: Dialect) -> String {
        let text = self.sql.text();
        let is_named = |name: &String| {
            text.split_once('.')
                .is_some_and(|(table, column)| column == name && table.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        };
        match self.alias.as_deref().map(|alias| quote::identifier(dialect, alias)).filter(|name| !is_named(name)) {
            Some(name) => format!("{text} AS {name}"),
            None => text.to_owned(),
        }
    }
}

/// One short item stays on its line, and several get one each.
fn listed(items: &[String]) -> String {
    match items {
        [only] if !only.contains(BREAK) => format!(" {only}"),
        _ => indented(&items.join(",\0")),
    }
}

/// A subquery in its parentheses.
pub fn parenthesized(select: &str) -> String {
    format!("({}{BREAK})", indented(select))
}
