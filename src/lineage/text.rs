//! What a piece of M could read, where its plan does not say.

use foldhash::HashSet;

use super::graph::Dependence::{self, Maybe, Rows, Values};
use super::graph::Part;
use super::inputs::Role;
use super::names::{Binder, Site};
use super::trace::{Need, Needs, Pick, Piece, Trace, Trust};
use crate::connectors::{self, LAKEHOUSES, LIBRARY};
use crate::plan::{ColumnId, ColumnList, GapKind, Operator, Plan, Relation};
use crate::syntax::ast::{Expr, ExprKind};
use crate::value::{Text, Value};
use crate::workspace::{Query, literal};

/// They read the rows of a table and none of its columns.
const COUNTS: [&str; 3] = ["Table.RowCount", "Table.ApproximateRowCount", "Table.IsEmpty"];
const FILES: [&str; 3] = ["File.Contents", "Folder.Contents", "Folder.Files"];
const WORKBOOK: &str = "Excel.CurrentWorkbook";

pub fn opens_database(name: &str) -> bool {
    connectors::is_database_function(name) || name == LAKEHOUSES
}

fn input<'a>(part: Part, node: usize, how: Dependence) -> Needs<'a> {
    vec![(Need::Input(part.of(node)), how)]
}

fn is_foreign(plan: &Plan) -> bool {
    plan.gap().is_some_and(|gap| matches!(gap.kind, GapKind::Source(_)))
}

impl Trust {
    fn accepts(self, plan: &Plan) -> bool {
        let mut is_whole = true;
        plan.walk(&mut |node| is_whole &= node.gap().is_none() || is_foreign(node));
        match self {
            Trust::Plans => is_whole,
            Trust::Scans => matches!(plan.operator, Operator::Scan(_)) || is_foreign(plan),
        }
    }
}

/// The columns that `table{selector}` compares, if the M spells them out.
fn key_columns(selector: &Expr) -> Option<Vec<&str>> {
    match &selector.kind {
        ExprKind::Record(fields) => Some(fields.iter().map(|field| &*field.name.text).collect()),
        ExprKind::Number(_) => Some(Vec::new()),
        _ => None,
    }
}

impl<'a> Trace<'a, '_> {
    /// The value of a piece that could be a table or a column.
    fn value(&self, expr: &Expr) -> Option<Value> {
        let may_be_table = match self.pieces.names.binder(expr) {
            Some((_, Binder::Parameter(_) | Binder::Global { named: None, .. })) => false,
            Some(_) => true,
            None => matches!(
                expr.kind,
                ExprKind::Call { .. } | ExprKind::Field { .. } | ExprKind::Item { .. } | ExprKind::Projection { .. }
            ),
        };
        may_be_table.then(|| self.pieces.value(expr).ok())?
    }

    fn table(&self, expr: &Expr, trust: Trust) -> Option<Relation> {
        let table = Relation::from_value(&self.value(expr)?).ok()?;
        (table.navigator().is_none() && trust.accepts(&table.plan)).then_some(table)
    }

    /// The rows and some columns of the table that `expr` gives.
    fn read(&mut self, expr: &Expr, table: &Relation, columns: Vec<(ColumnId, Dependence)>) -> Needs<'a> {
        self.plans.add(&table.plan, expr.span, self.query.scope, self.stores);
        let cells = columns.into_iter().map(|(id, how)| (Need::Cell(id, Pick::All), how));
        cells.chain([(Need::Rows(table.plan.identity()), Rows)]).collect()
    }

    /// All of a table, and of those that its foreign keys lead to if the M names them.
    fn read_all(&mut self, expr: &Expr, table: Relation) -> Needs<'a> {
        let (mut pending, mut followed, mut found) = (vec![table], HashSet::<Text>::default(), Vec::new());
        while let Some(table) = pending.pop() {
            let links = table.navigation_columns().iter().map(|link| link.name.clone());
            let links: Vec<Text> =
                links.filter(|name| self.words.contains(name.as_str()) && followed.insert(name.clone())).collect();
            let table = table.revealing(&links).unwrap_or(table);
            pending
                .extend(links.iter().filter_map(|name| Some(table.find_field(name)?.nested.as_ref()?.right.clone())));
            found.extend(self.read(expr, &table, table.ids().into_iter().map(|id| (id, Maybe)).collect()));
        }
        found
    }

    /// For the forms that take only a part of a table.
    fn part_of_table(&mut self, expr: &'a Expr, trust: Trust) -> Option<Needs<'a>> {
        if let Some(Site { name, arguments: [table], .. }) = self.pieces.names.library_call(expr)
            && COUNTS.contains(&name)
        {
            return Some(self.read(expr, &self.table(table, trust)?, Vec::new()));
        }
        let ExprKind::Field { target, name, .. } = &expr.kind else { return None };
        let ExprKind::Item { target, selector, .. } = &target.kind else { return None };
        let mut found = vec![(Need::Tables(Piece(selector), trust), Rows)];
        if literal::field(selector, "Id").and_then(literal::text).is_some_and(|id| id == "Files")
            && let Some(source) =
                Relation::from_value(&self.value(target)?).ok()?.navigator().and_then(|it| it.source())
        {
            found.extend(input(Part::Rows, self.stores.any_file(Some(&source)), Maybe));
            return Some(found);
        }
        let (keys, table) = (key_columns(selector)?, self.table(target, trust)?);
        let names = keys.into_iter().map(|key| (key, Rows)).chain([(&*name.text, Values)]);
        let columns = names.map(|(name, how)| Some((table.find_field(name)?.id, how))).collect::<Option<_>>()?;
        found.extend(self.read(expr, &table, columns));
        Some(found)
    }

    pub(super) fn tables(&mut self, expr: &'a Expr, trust: Trust) -> Needs<'a> {
        if let Some(found) = self.part_of_table(expr, trust) {
            return found;
        }
        let value = self.value(expr).unwrap_or_default();
        if let Some(column) = value.as_list().ok().and_then(ColumnList::unread_table)
            && trust.accepts(&column.plan)
        {
            return self.read(expr, column, column.ids().into_iter().map(|id| (id, Values)).collect());
        }
        if let Ok(table) = Relation::from_value(&value) {
            match table.navigator().map(|navigator| navigator.source()) {
                Some(Some(source)) => return input(Part::Rows, self.stores.any_table(Some(&source)), Maybe),
                Some(None) if !is_foreign(&table.plan) => {}
                _ if trust.accepts(&table.plan) => return self.read_all(expr, table),
                _ => {}
            }
        }
        match self.pieces.names.binder(expr) {
            Some((_, Binder::Variable { value, .. })) => vec![(Need::Tables(Piece(value), trust), Values)],
            // Its argument is met where the function is called.
            Some((_, Binder::Parameter(_))) => Vec::new(),
            Some((_, Binder::Global { named: Some(query), .. })) => self.tables_of(query, trust),
            Some(("#shared" | "#sections", Binder::Global { from, .. })) => {
                let mut found = input(Part::Rows, self.stores.any_table(None), Values);
                self.beside(from).for_each(|query| found.extend(self.tables_of(query, trust)));
                super::trace::loosened(found, Maybe)
            }
            Some((name, _)) if opens_database(name) => input(Part::Rows, self.stores.any_table(None), Maybe),
            Some((name, _)) if LIBRARY.missing_family(name).is_some() || connectors::is_service_function(name) => {
                self.stores.any_behind(name).into_iter().flat_map(|node| input(Part::Rows, node, Maybe)).collect()
            }
            Some(_) => Vec::new(),
            None => {
                let mut found = Vec::new();
                parts(expr, &mut |part| found.push((Need::Tables(Piece(part), trust), Values)));
                found
            }
        }
    }

    fn tables_of(&self, query: &'a Query, trust: Trust) -> Needs<'a> {
        match self.roles[query.index] {
            Role::Tool => Vec::from_iter(query.expr().map(|expr| (Need::Tables(Piece(expr), trust), Values))),
            Role::Value => input(Part::Whole, query.index, Values),
            Role::Table | Role::LocalTable => input(Part::Whole, query.index, Maybe),
        }
    }

    /// The other queries that `#shared` lists.
    fn beside(&self, from: &'a Query) -> impl Iterator<Item = &'a Query> + use<'a> {
        let queries = self.stores.project.queries.iter().map(|query| &**query);
        queries.filter(move |query| query.scope == from.scope && query.index != from.index)
    }

    pub(super) fn constants(&mut self, expr: &'a Expr) -> Needs<'a> {
        let (mut pending, mut found) = (vec![expr], Vec::new());
        while let Some(expr) = pending.pop() {
            match (self.pieces.names.binder(expr), self.pieces.names.library_call(expr)) {
                (Some((_, Binder::Variable { value, .. })), _) => found.push((Need::Constants(Piece(value)), Values)),
                (Some((_, Binder::Global { named: Some(query), .. })), _) => found.extend(self.constants_of(query)),
                (Some(("#shared" | "#sections", Binder::Global { from, .. })), _) => {
                    let all = self.beside(from).flat_map(|query| self.constants_of(query)).collect();
                    found.extend(super::trace::loosened(all, Maybe));
                }
                (Some((name, Binder::Global { .. })), _) => found.extend(self.outside(name, None)),
                (_, Some(Site { name, arguments, .. })) => {
                    found.extend(self.outside(name, arguments.first()));
                    let is_added = self.added.contains(&expr.span);
                    pending.extend(arguments.iter().enumerate().filter(|(at, _)| !is_added || *at != 2).map(|it| it.1));
                }
                _ => parts(expr, &mut |part| pending.push(part)),
            }
        }
        found
    }

    fn constants_of(&self, query: &'a Query) -> Needs<'a> {
        match self.roles[query.index] {
            Role::Tool => {
                let body = query.expr().map(|expr| (Need::Constants(Piece(expr)), Values));
                input(Part::Text, query.index, Values).into_iter().chain(body).collect()
            }
            Role::Value => input(Part::Whole, query.index, Values),
            Role::LocalTable if self.reads_local_tables => input(Part::Whole, query.index, Maybe),
            Role::Table | Role::LocalTable => Vec::new(),
        }
    }

    /// The file or the address that the library's function `name` reads, if it reads one.
    fn outside(&mut self, name: &str, argument: Option<&Expr>) -> Needs<'a> {
        let text = || Some(self.pieces.value(argument?).ok()?.as_text().ok()?.to_string());
        let node = match name {
            WORKBOOK => self.stores.workbook(self.query.scope),
            _ if FILES.contains(&name) => match text() {
                Some(path) => self.stores.file(&path),
                None => return input(Part::Rows, self.stores.any_file(None), Maybe),
            },
            // The tables of a service are in the plan.
            _ if connectors::is_web_function(name) && !connectors::is_service_function(name) => {
                let address = text();
                self.stores.web(address.as_deref(), name)
            }
            _ if LIBRARY.is_missing_connector(name) && LIBRARY.missing_family(name).is_none() => {
                self.stores.web(None, name)
            }
            _ => return Vec::new(),
        };
        input(Part::Rows, node, Values)
    }
}

/// The pieces of `expr` that are evaluated for its sake. A variable of a `let` is one only if it is named.
fn parts<'a>(expr: &'a Expr, visit: &mut dyn FnMut(&'a Expr)) {
    match &expr.kind {
        ExprKind::Let { body, .. } => visit(body),
        _ => expr.for_each_child(visit),
    }
}
