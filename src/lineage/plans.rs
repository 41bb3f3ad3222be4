//! What a plan says of where its columns and its rows come from.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::graph::Dependence::{self, Maybe, Rows, Values};
use super::graph::{Part, Point};
use super::inputs::stood_for;
use super::stores::Stores;
use super::trace::{Need, Needs, Pick, Piece, Trace, Trust, loosened};
use crate::plan::{
    Aggregate, ColumnId, Expr, ExprKind, GapKind, Join, JoinKind, OpenColumns, Operator, Plan, Relation, ScanTarget,
    Template, lower,
};
use crate::syntax::Span;
use crate::value::{Column, Data, Lazy, Value, guard};

/// How many parts of a constant are looked at, before it is taken to hide something.
const MOST_PARTS: usize = 100_000;

/// Every plan node that has been met, in any query. A column's id is unique among them all.
#[derive(Default)]
pub struct Plans {
    /// By identity, each with the piece of M that was evaluated on its own to make it.
    nodes: HashMap<usize, (Plan, Span)>,
    makers: HashMap<ColumnId, Vec<Plan>>,
    stored: HashMap<ColumnId, Point>,
    /// What the rows of each node that reads a table depend on.
    tables: HashMap<usize, Vec<(Point, Dependence)>>,
}

fn columns_made(operator: &Operator) -> Vec<ColumnId> {
    match operator {
        Operator::Scan(_)
        | Operator::Fetch { .. }
        | Operator::Filter { .. }
        | Operator::Sort { .. }
        | Operator::Slice { .. }
        | Operator::Distinct { .. }
        | Operator::Barrier { .. }
        | Operator::Buffer { .. } => Vec::new(),
        Operator::Values { columns, .. } => columns.to_vec(),
        Operator::Local { columns, .. } => columns.clone(),
        Operator::Extend { column, .. }
        | Operator::Nest { column, .. }
        | Operator::Index { column, .. }
        | Operator::Unnest { column, .. } => vec![*column],
        Operator::Group { keys, aggregates, .. } => {
            keys.iter().map(|(id, _)| *id).chain(aggregates.iter().map(|(id, _)| *id)).collect()
        }
        Operator::Join { right_columns, .. } => right_columns.iter().map(|(outer, _)| *outer).collect(),
        Operator::Union { columns, .. } => columns.iter().map(|(id, _)| *id).collect(),
        Operator::Unpivot { attribute, value, .. } => vec![*attribute, *value],
    }
}

impl Plans {
    /// Takes in a plan, and adds the tables that it reads to the graph. `scope` is that of the query that has it.
    pub fn add(&mut self, root: &Plan, piece: Span, scope: usize, stores: &mut Stores) {
        root.walk(&mut |plan| {
            // An assumed schema grows, so its table is looked at each time.
            self.add_table(plan, scope, stores);
            if let Entry::Vacant(entry) = self.nodes.entry(plan.identity()) {
                entry.insert((plan.clone(), piece));
                for id in columns_made(&plan.operator) {
                    self.makers.entry(id).or_default().push(plan.clone());
                }
            }
        });
    }

    fn add_table(&mut self, plan: &Plan, scope: usize, stores: &mut Stores) {
        let mut inputs = Vec::new();
        let (node, open) = match (&plan.operator, plan.gap().map(|gap| (&gap.kind, &gap.item))) {
            (Operator::Scan(scan), _) => {
                let node = stood_for(scan).unwrap_or_else(|| match &scan.target {
                    ScanTarget::Table(name) => stores.read_table(&scan.source, name, !scan.columns.is_empty()),
                    ScanTarget::Native(query) => stores.native(&scan.source, &query.sql),
                });
                for (id, column) in &scan.columns {
                    self.stored.entry(*id).or_insert_with(|| stores.graph.column(node, &column.name));
                }
                (node, scan.open.as_deref())
            }
            (_, Some((GapKind::Source(source), item))) => {
                let (node, others) = stores.foreign(source, item.as_ref(), scope);
                inputs.extend(others.into_iter().map(|other| (Part::Rows.of(other), Maybe)));
                (node, item.as_ref().map(|item| &*item.columns))
            }
            _ => return,
        };
        if let Some(OpenColumns { rest, named }) = open {
            self.stored.insert(*rest, Part::Whole.of(node));
            for (id, name) in named.borrow().iter() {
                self.stored.entry(*id).or_insert_with(|| stores.graph.column(node, name));
            }
        }
        // A query that could not be planned has no rows to tell from its columns.
        inputs.push((if stores.has_parts(node) { Part::Rows } else { Part::Whole }.of(node), Values));
        self.tables.insert(plan.identity(), inputs);
    }

    /// The node whose further columns an open table has.
    pub fn behind(&self, table: &Relation) -> Option<usize> {
        self.stored.get(table.ids().first().filter(|_| table.is_open())?).map(|point| point.node)
    }

    fn holds_tables(&self, id: ColumnId) -> bool {
        self.makers.get(&id).into_iter().flatten().any(|plan| match &plan.operator {
            Operator::Group { aggregates, .. } => {
                aggregates.iter().any(|(own, aggregate)| *own == id && aggregate.template.is_some())
            }
            operator => matches!(operator, Operator::Nest { .. }),
        })
    }
}

/// Whether nothing in a value can read a table later on.
fn is_inert(value: &Value, budget: &mut usize) -> bool {
    let mut part = |part: Lazy| {
        let Some(left) = budget.checked_sub(1) else { return false };
        *budget = left;
        part.force().map_or_else(|error| error.is_catchable(), |part| guard::grow(|| is_inert(&part, budget)))
    };
    (!value.is_annotated() || value.metadata().values().iter().cloned().all(&mut part))
        && match value.data() {
            Data::List(list) => list.iter().all(|item| item.is_ok_and(&mut part)),
            Data::Record(record) => record.values().iter().cloned().all(part),
            Data::Table(_) => false,
            Data::Function(function) => function.name().is_some(),
            Data::Binary(binary) => binary.name().is_some() || binary.in_memory().is_some(),
            _ => true,
        }
}

fn is_inert_column(column: &Column) -> bool {
    let is_inert = |cell: Lazy| {
        cell.force().map_or_else(|error| error.is_catchable(), |value| is_inert(&value, &mut { MOST_PARTS }))
    };
    column.as_vector().is_some() || column.cells().all(is_inert)
}

/// Whether an expression may read more than the columns that it names.
fn hides(expr: &Expr) -> bool {
    let mut found = false;
    expr.walk(&mut |part| {
        found |= match &part.kind {
            ExprKind::Placeholder | ExprKind::Opaque { .. } | ExprKind::Raise(_) => true,
            ExprKind::Constant(value) => !is_inert(value, &mut { MOST_PARTS }),
            ExprKind::Column(_)
            | ExprKind::Unary(..)
            | ExprKind::Binary(..)
            | ExprKind::If { .. }
            | ExprKind::Call { .. }
            | ExprKind::List(_)
            | ExprKind::Record(..)
            | ExprKind::Field { .. }
            | ExprKind::Is(..)
            | ExprKind::As(..)
            | ExprKind::Try { .. }
            | ExprKind::HasError(_)
            | ExprKind::After { .. } => false,
        }
    });
    found
}

/// The positions in a template that `pick` wants.
fn picked(template: &Template, pick: &Pick) -> Vec<usize> {
    let position = |name: &str| template.fields.iter().position(|field| field.name.as_str() == name);
    match pick {
        Pick::All => (0..template.fields.len()).collect(),
        Pick::Field(name) => Vec::from_iter(position(name).or_else(|| position("*"))),
        Pick::Count => Vec::new(),
    }
}

fn cell<'a>(id: ColumnId, how: Dependence) -> (Need<'a>, Dependence) {
    (Need::Cell(id, Pick::All), how)
}

impl<'a> Trace<'a, '_> {
    /// The columns that an expression names.
    fn columns(&self, expr: &Expr, pick: &Pick) -> Needs<'a> {
        let (mut pending, mut found) = (vec![(expr, pick.clone(), Values)], Vec::new());
        while let Some((expr, pick, how)) = pending.pop() {
            match &expr.kind {
                ExprKind::Column(id) => found.push((Need::Cell(*id, pick), how)),
                ExprKind::As(value, _) => pending.push((value, pick, how)),
                ExprKind::Field { target, name, .. } => pending.push((target, Pick::Field(name.clone()), how)),
                ExprKind::Call { function, arguments } | ExprKind::Opaque { function, arguments, .. } => {
                    // It is handed a whole row or table, and does not say what it takes from it.
                    let is_unsaid = |argument: &Expr| {
                        let is_whole = matches!(argument.kind, ExprKind::Record(..))
                            || argument.as_column().is_some_and(|id| self.plans.holds_tables(id));
                        is_whole && lower::fields_read(function).is_none()
                    };
                    let how = |argument| if is_unsaid(argument) { Maybe } else { how };
                    pending.extend(arguments.iter().map(|argument| (argument, Pick::All, how(argument))));
                }
                kind => pending.extend(kind.children().into_iter().map(|child| (child, Pick::All, how))),
            }
        }
        found
    }

    /// All that the expressions of a node read.
    fn expressions<'e>(&self, plan: &Plan, exprs: impl IntoIterator<Item = &'e Expr>, pick: &Pick) -> Needs<'a> {
        let (mut found, mut is_hiding) = (Vec::new(), false);
        for expr in exprs {
            found.extend(self.columns(expr, pick));
            is_hiding = is_hiding || hides(expr);
        }
        found.extend(self.arguments(plan, 1, is_hiding));
        found
    }

    /// What the arguments of the call that made a node use, from the one at `first` on.
    fn arguments(&self, plan: &Plan, first: usize, is_hiding: bool) -> Needs<'a> {
        let Some(site) = self.pieces.names.site(plan.span) else {
            return if is_hiding { self.everything() } else { Vec::new() };
        };
        let piece = self.plans.nodes.get(&plan.identity()).map_or(Span::NONE, |(_, piece)| *piece);
        let mut found = Vec::new();
        for argument in site.arguments.iter().skip(first) {
            found.push((Need::Constants(Piece(argument)), Values));
            if is_hiding {
                found.push((Need::Tables(Piece(argument), Trust::Plans), Values));
                // Whoever called the function around it may have handed it anything.
                if site.is_in_function && self.pieces.names.uses_parameter(argument, piece) {
                    found.extend(self.everything());
                }
            }
        }
        found
    }

    fn keys(&self, join: &Join) -> Needs<'a> {
        let keys = join.keys.iter().flat_map(|(left, right)| [left, right]);
        keys.flat_map(|key| loosened(self.columns(key, &Pick::All), Rows)).collect()
    }

    fn aggregate(&self, plan: &Plan, aggregate: &Aggregate, pick: &Pick) -> Needs<'a> {
        let arguments = match aggregate.template.as_ref().filter(|_| !aggregate.distinct) {
            Some(template) => picked(template, pick).into_iter().filter_map(|at| aggregate.arguments.get(at)).collect(),
            None => Vec::from_iter(&aggregate.arguments),
        };
        self.expressions(plan, arguments.into_iter().chain(&aggregate.filter), &Pick::All)
    }

    /// What a column's values are made from, given the rows of the node that makes it.
    pub(super) fn cell(&self, id: ColumnId, pick: &Pick) -> Needs<'a> {
        if let Some(point) = self.plans.stored.get(&id) {
            return vec![(Need::Input(*point), if point.part == Part::Whole { Maybe } else { Values })];
        }
        self.plans.makers.get(&id).into_iter().flatten().flat_map(|plan| self.made(plan, id, pick)).collect()
    }

    fn made(&self, plan: &Plan, id: ColumnId, pick: &Pick) -> Needs<'a> {
        match &plan.operator {
            Operator::Scan(_)
            | Operator::Fetch { .. }
            | Operator::Filter { .. }
            | Operator::Sort { .. }
            | Operator::Slice { .. }
            | Operator::Distinct { .. }
            | Operator::Barrier { .. }
            | Operator::Buffer { .. }
            | Operator::Index { .. } => Vec::new(),
            Operator::Values { columns, rows } => {
                let mut own = columns.iter().zip(&rows.batch.columns).filter(|(own, _)| **own == id);
                if own.all(|(_, cells)| is_inert_column(cells)) { Vec::new() } else { self.everything() }
            }
            Operator::Extend { value, .. } => self.expressions(plan, [value], pick),
            Operator::Group { keys, aggregates, .. } => {
                let keys = keys.iter().filter(|(own, _)| *own == id).flat_map(|(_, key)| self.columns(key, pick));
                let aggregates = aggregates.iter().filter(|(own, _)| *own == id);
                keys.chain(aggregates.flat_map(|(_, aggregate)| self.aggregate(plan, aggregate, pick))).collect()
            }
            Operator::Join { right_columns, .. } => {
                let own = right_columns.iter().filter(|(outer, _)| *outer == id);
                own.map(|(_, inner)| (Need::Cell(*inner, pick.clone()), Values)).collect()
            }
            Operator::Nest { join, template, .. } => {
                let fields = picked(template, pick).into_iter().map(|at| cell(template.fields[at].id, Values));
                fields.chain(self.keys(join)).chain([(Need::Rows(join.right.identity()), Rows)]).collect()
            }
            Operator::Union { columns, .. } => {
                let parts = columns.iter().filter(|(own, _)| *own == id).flat_map(|(_, parts)| parts);
                parts.flat_map(|part| self.columns(part, pick)).collect()
            }
            Operator::Unpivot { cells, value, .. } => {
                cells.iter().filter(|_| *value == id).flat_map(|(_, cell)| self.columns(cell, pick)).collect()
            }
            Operator::Unnest { items, .. } => self.columns(items, if *pick == Pick::Count { &Pick::All } else { pick }),
            // The rows of any other depend on all of its inputs.
            Operator::Local { inputs, columns, operator } => {
                let pairs =
                    inputs.iter().filter(|_| operator.is_columnwise()).flat_map(|(_, ids)| ids.iter().zip(columns));
                pairs.filter(|(_, own)| **own == id).map(|(input, _)| cell(*input, Values)).collect()
            }
        }
    }

    /// What decides which rows a node gives, and their order.
    pub(super) fn rows(&self, identity: usize) -> Needs<'a> {
        if let Some(inputs) = self.plans.tables.get(&identity) {
            return inputs.iter().map(|(point, how)| (Need::Input(*point), *how)).collect();
        }
        let Some((plan, _)) = self.plans.nodes.get(&identity) else { return self.everything() };
        let own = match &plan.operator {
            Operator::Scan(_)
            | Operator::Values { .. }
            | Operator::Fetch { .. }
            | Operator::Extend { .. }
            | Operator::Slice { .. }
            | Operator::Union { .. }
            | Operator::Index { .. }
            | Operator::Barrier { .. }
            | Operator::Buffer { .. } => Vec::new(),
            Operator::Filter { predicate, .. } => self.expressions(plan, [predicate], &Pick::All),
            Operator::Sort { keys, .. } => self.expressions(plan, keys.iter().map(|key| &key.value), &Pick::All),
            Operator::Distinct { keys, .. } => self.expressions(plan, keys, &Pick::All),
            Operator::Group { keys, .. } => keys.iter().flat_map(|(_, key)| self.columns(key, &Pick::All)).collect(),
            Operator::Nest { join, .. } if join.kind == JoinKind::LeftOuter => {
                return vec![(Need::Rows(join.left.identity()), Values)];
            }
            Operator::Join { join, .. } | Operator::Nest { join, .. } => self.keys(join),
            Operator::Unpivot { cells, .. } => {
                cells.iter().flat_map(|(_, cell)| self.columns(cell, &Pick::All)).collect()
            }
            Operator::Unnest { items, .. } => self.columns(items, &Pick::Count),
            Operator::Local { operator, .. } if operator.is_columnwise() => self.arguments(plan, 1, true),
            Operator::Local { inputs, .. } => {
                let mut found: Needs = inputs.iter().flat_map(|(_, ids)| ids).map(|id| cell(*id, Maybe)).collect();
                // A gap may lack some of the tables that it was given.
                found.extend(self.arguments(plan, usize::from(plan.gap().is_none() && !inputs.is_empty()), true));
                let listing = self.pieces.names.site(plan.span).filter(|site| super::text::opens_database(site.name));
                found.extend(listing.map(|site| (Need::Tables(Piece(site.call), Trust::Scans), Maybe)));
                found
            }
        };
        let inputs = plan.inputs().into_iter().map(|input| (Need::Rows(input.identity()), Values));
        loosened(own, Rows).into_iter().chain(inputs).collect()
    }
}
