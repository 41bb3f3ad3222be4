//! The relational operators.
//!
//! A node does not list its columns. Whoever reads it says which ids are wanted, and
//! [`Plan::inputs_for`] says what that takes from each input, so unused columns cost nothing.
//! Unless an operator says otherwise, its input's columns pass through it.

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use super::catalog::{ColumnSchema, Source, TableName};
use super::{AggregateOp, ColumnId, ColumnSet, Expr, Facts, Kept, Rows, Template};
use crate::syntax::Span;
use crate::value::{Batches, DataType, Function, Number, Result, Scalar, Text, guard};

#[derive(Clone)]
pub struct Plan(Rc<Node>);

pub struct Node {
    pub operator: Operator,
    /// Where the user named the function that made it.
    pub span: Span,
    /// Whether there is a [`Scan`] at or below it.
    pub reads_source: bool,
}

#[derive(Clone)]
pub enum Operator {
    Scan(Rc<Scan>),
    /// Rows in memory.
    Values {
        columns: Rc<[ColumnId]>,
        rows: Rc<Rows>,
    },
    /// The rows of one of the requests that folding has cut out of the plan.
    Fetch {
        request: usize,
        columns: Vec<ColumnId>,
    },
    /// Keeps the rows for which the predicate is true. Null drops a row; an error fails the table.
    Filter {
        input: Plan,
        predicate: Expr,
    },
    /// Adds a column. An error stays in its cell.
    Extend {
        input: Plan,
        column: ColumnId,
        value: Expr,
    },
    /// Stable, so an earlier order breaks ties. Null is lowest.
    Sort {
        input: Plan,
        keys: Vec<SortKey>,
    },
    Slice {
        input: Plan,
        skip: u64,
        take: Option<u64>,
    },
    /// Keeps the first row for each key.
    Distinct {
        input: Plan,
        keys: Vec<Expr>,
    },
    /// One row for each key, with only these columns. With no keys it gives one row even of no
    /// input, as SQL does.
    Group {
        input: Plan,
        keys: Vec<(ColumnId, Expr)>,
        aggregates: Vec<(ColumnId, Aggregate)>,
    },
    /// `right_columns` pairs each id that the right side has above the join with its own id below,
    /// so that a table can be joined with itself.
    Join {
        join: Join,
        right_columns: Vec<(ColumnId, ColumnId)>,
    },
    /// `Table.NestedJoin`: each left row gets the table of its matches in `column`. The kind is one
    /// that never nulls the left side.
    Nest {
        join: Join,
        column: ColumnId,
        template: Template,
    },
    /// The rows of each input in turn, with only these columns. Each has one expression, a column
    /// or null, for each input.
    Union {
        inputs: Vec<Plan>,
        columns: Vec<(ColumnId, Vec<Expr>)>,
    },
    Index {
        input: Plan,
        column: ColumnId,
        start: Number,
        step: Number,
    },
    /// One row for each of `cells` that is not null, with its name and its value.
    Unpivot {
        input: Plan,
        cells: Vec<(Text, Expr)>,
        attribute: ColumnId,
        value: ColumnId,
    },
    /// One row for each item of a list, or for each row of a table as a record. An empty one, or
    /// null, gives one row with null.
    Unnest {
        input: Plan,
        items: Expr,
        column: ColumnId,
    },
    /// `Table.StopFolding`.
    Barrier {
        input: Plan,
    },
    /// Reads these columns of its input once, however often it runs.
    Buffer {
        input: Plan,
        columns: Rc<[ColumnId]>,
        kept: Rc<Kept>,
    },
    /// An operator of the library's own, with only these columns.
    Local {
        inputs: Vec<(Plan, Vec<ColumnId>)>,
        columns: Vec<ColumnId>,
        operator: Rc<dyn LocalOperator>,
    },
}

pub struct Scan {
    pub source: Source,
    pub target: ScanTarget,
    /// Empty if the schema is assumed.
    pub columns: Vec<(ColumnId, ColumnSchema)>,
    /// Set if the schema is assumed. SQL over such a scan is shown, never run.
    pub open: Option<Rc<OpenColumns>>,
}

pub enum ScanTarget {
    Table(TableName),
    Native(NativeQuery),
}

#[derive(Clone)]
pub struct NativeQuery {
    pub sql: Text,
    /// Named if the M gave a record, and by position if it gave a list.
    pub parameters: Vec<(Option<Text>, Scalar)>,
    pub enable_folding: bool,
}

/// The columns of a table that nothing describes. Naming one adds it.
pub struct OpenColumns {
    /// Stands for all the columns that were not named: `*`.
    pub rest: ColumnId,
    pub named: RefCell<Vec<(ColumnId, Text)>>,
}

#[derive(Clone)]
pub struct SortKey {
    pub value: Expr,
    pub descending: bool,
}

#[derive(Clone)]
pub struct Join {
    pub left: Plan,
    pub right: Plan,
    pub kind: JoinKind,
    /// Pairs over the left and over the right side's own ids. Null matches null.
    pub keys: Vec<(Expr, Expr)>,
}

/// In an anti or semi join, the columns of the other side are null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    LeftOuter,
    RightOuter,
    FullOuter,
    LeftAnti,
    RightAnti,
    LeftSemi,
    RightSemi,
}

#[derive(Clone)]
pub struct Aggregate {
    pub op: AggregateOp,
    /// One value; none for a plain count; one for each column for `Rows` and a distinct row count.
    pub arguments: Vec<Expr>,
    /// Only the rows for which this is true.
    pub filter: Option<Expr>,
    /// Equal arguments count once, and null is a value like any other.
    pub distinct: bool,
    /// The M function, which is the reference for `Sum` and `Average`.
    pub function: Option<Function>,
    /// The columns of `Rows`.
    pub template: Option<Template>,
    pub span: Span,
}

/// Gives each null the nearest value above it, or else below.
pub struct Fill {
    pub is_down: bool,
    /// For each column, whether it is filled.
    pub chosen: Vec<bool>,
}

/// A step that the library runs itself.
pub trait LocalOperator {
    /// The M function, for reports.
    fn name(&self) -> &'static str;

    /// Gives the columns at the positions `wanted`, which are distinct and ascending.
    fn run(&self, inputs: Vec<Batches>, wanted: &[usize]) -> Result<Batches>;

    /// Whether it has one input, and makes each column from that input's column at the same
    /// position alone. If so, the input has only the wanted columns too.
    fn is_columnwise(&self) -> bool {
        false
    }

    /// Set if it is a fill, which a source may have too.
    fn fill(&self) -> Option<&Fill> {
        None
    }

    /// Set if it only stands in for what an offline run cannot know.
    fn gap(&self) -> Option<&super::Gap> {
        None
    }
}

impl JoinKind {
    /// Whether a row of the result may have no left row.
    pub fn nulls_left(self) -> bool {
        matches!(self, JoinKind::RightOuter | JoinKind::FullOuter | JoinKind::RightAnti | JoinKind::RightSemi)
    }

    /// Whether a row of the result may have no right row.
    pub fn nulls_right(self) -> bool {
        matches!(self, JoinKind::LeftOuter | JoinKind::FullOuter | JoinKind::LeftAnti | JoinKind::LeftSemi)
    }
}

impl Aggregate {
    pub fn new(op: AggregateOp, arguments: Vec<Expr>, span: Span) -> Aggregate {
        Aggregate { op, arguments, filter: None, distinct: false, function: None, template: None, span }
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.arguments.iter().chain(&self.filter)
    }

    pub fn facts(&self) -> Facts {
        let input = self.arguments.first().map_or(Facts::UNKNOWN, |argument| argument.facts);
        let filter_fails =
            self.filter.as_ref().is_some_and(|filter| filter.facts.can_fail || filter.facts.ty != DataType::Logical);
        let can_fail = filter_fails || self.arguments.iter().any(|argument| argument.facts.can_fail);
        let may_be_out_of_range = input.may_be_out_of_range;
        match self.op {
            AggregateOp::Count | AggregateOp::NonNullCount => {
                Facts { ty: DataType::INT64, nullable: false, can_fail, may_be_out_of_range }
            }
            AggregateOp::Sum | AggregateOp::Average if input.ty.is_number() => {
                Facts { ty: DataType::Double, nullable: true, can_fail, may_be_out_of_range }
            }
            AggregateOp::Sum | AggregateOp::Average | AggregateOp::Single => Facts { ty: input.ty, ..Facts::UNKNOWN },
            AggregateOp::Min | AggregateOp::Max => Facts {
                ty: input.ty,
                nullable: true,
                can_fail: can_fail || input.ty == DataType::Unknown,
                may_be_out_of_range,
            },
            AggregateOp::List | AggregateOp::Rows => {
                Facts { can_fail: filter_fails || self.distinct, ..Facts::of(DataType::Unknown, false) }
            }
        }
    }
}

/// The inputs of an `Operator`, borrowed as it is.
macro_rules! inputs {
    ($operator:expr) => {
        match $operator {
            Operator::Scan(_) | Operator::Values { .. } | Operator::Fetch { .. } => Vec::new(),
            Operator::Filter { input, .. }
            | Operator::Extend { input, .. }
            | Operator::Sort { input, .. }
            | Operator::Slice { input, .. }
            | Operator::Distinct { input, .. }
            | Operator::Group { input, .. }
            | Operator::Index { input, .. }
            | Operator::Unpivot { input, .. }
            | Operator::Unnest { input, .. }
            | Operator::Barrier { input }
            | Operator::Buffer { input, .. } => vec![input],
            Operator::Join { join: Join { left, right, .. }, .. }
            | Operator::Nest { join: Join { left, right, .. }, .. } => vec![left, right],
            Operator::Union { inputs, .. } => Vec::from_iter(inputs),
            Operator::Local { inputs, .. } => Vec::from_iter(inputs).into_iter().map(|(input, _)| input).collect(),
        }
    };
}

impl Plan {
    pub fn new(operator: Operator, span: Span) -> Plan {
        let inputs: Vec<&Plan> = inputs!(&operator);
        let reads_source = matches!(operator, Operator::Scan(_)) || inputs.iter().any(|input| input.reads_source);
        Plan(Rc::new(Node { operator, span, reads_source }))
    }

    pub fn inputs(&self) -> Vec<&Plan> {
        inputs!(&self.operator)
    }

    /// The same operator over other inputs, given in the order of [`Plan::inputs`].
    pub fn with_inputs(&self, inputs: Vec<Plan>) -> Plan {
        if self.inputs().iter().zip(&inputs).all(|(old, new)| old.identity() == new.identity()) {
            return self.clone();
        }
        let mut operator = self.operator.clone();
        let slots: Vec<&mut Plan> = inputs!(&mut operator);
        slots.into_iter().zip(inputs).for_each(|(slot, input)| *slot = input);
        Plan::new(operator, self.span)
    }

    /// The same for every handle on one node.
    pub fn identity(&self) -> usize {
        Rc::as_ptr(&self.0).addr()
    }

    /// Visits every node once, parents first.
    pub fn walk(&self, visit: &mut dyn FnMut(&Plan)) {
        let (mut pending, mut seen) = (vec![self], foldhash::HashSet::default());
        while let Some(plan) = pending.pop() {
            if seen.insert(plan.identity()) {
                visit(plan);
                pending.extend(plan.inputs().into_iter().rev());
            }
        }
    }

    /// The scans whose rows reach it, and not only a total of them. With `skips_lookups`, not those in which a join only
    /// looks rows up.
    pub fn feeding_scans(&self, skips_lookups: bool) -> Vec<&Scan> {
        let (mut pending, mut seen, mut scans) = (vec![self], foldhash::HashSet::default(), Vec::new());
        while let Some(plan) = pending.pop() {
            match &plan.operator {
                _ if !seen.insert(plan.identity()) => {}
                Operator::Scan(scan) => scans.push(&**scan),
                Operator::Group { keys, .. } if keys.is_empty() && plan.identity() != self.identity() => {}
                Operator::Join { join, .. } | Operator::Nest { join, .. }
                    if skips_lookups && join.kind != JoinKind::FullOuter =>
                {
                    pending.push(if join.kind.nulls_left() { &join.right } else { &join.left });
                }
                _ => pending.extend(plan.inputs()),
            }
        }
        scans
    }

    /// Whether it gives at most one row, as a total or a first row does.
    pub fn is_single_row(&self) -> bool {
        match &self.operator {
            Operator::Group { keys, .. } => keys.is_empty(),
            Operator::Slice { take, .. } => take.is_some_and(|rows| rows <= 1),
            Operator::Extend { input, .. } | Operator::Filter { input, .. } => guard::grow(|| input.is_single_row()),
            _ => false,
        }
    }

    /// The columns that each input must give, for this node to give `wanted`. A computed column
    /// passes the set on in another order, since a copy for each of thousands would take quadratic time.
    pub fn inputs_for(&self, mut wanted: ColumnSet) -> Vec<ColumnSet> {
        fn reading<'a>(mut ids: ColumnSet, exprs: impl IntoIterator<Item = &'a Expr>) -> ColumnSet {
            exprs.into_iter().for_each(|expr| expr.walk(&mut |part| ids.extend(part.as_column())));
            ids
        }
        let without = |own: &[ColumnId]| wanted.iter().copied().filter(|id| !own.contains(id)).collect::<ColumnSet>();
        let sides = |join: &Join, left: ColumnSet, right: ColumnSet| {
            vec![reading(left, join.keys.iter().map(|key| &key.0)), reading(right, join.keys.iter().map(|key| &key.1))]
        };
        vec![match &self.operator {
            Operator::Scan(_) | Operator::Values { .. } | Operator::Fetch { .. } => return Vec::new(),
            Operator::Filter { predicate, .. } => reading(wanted, [predicate]),
            Operator::Extend { column, value, .. } => {
                let is_used = wanted.swap_remove(column);
                reading(wanted, is_used.then_some(value))
            }
            Operator::Sort { keys, .. } => reading(wanted, keys.iter().map(|key| &key.value)),
            Operator::Slice { .. } | Operator::Barrier { .. } => wanted,
            Operator::Distinct { keys, .. } => reading(wanted, keys),
            Operator::Group { keys, aggregates, .. } => {
                let used = aggregates
                    .iter()
                    .filter(|(id, _)| wanted.contains(id))
                    .flat_map(|(_, aggregate)| aggregate.expressions());
                reading(ColumnSet::default(), keys.iter().map(|(_, key)| key).chain(used))
            }
            Operator::Join { join, right_columns } => {
                let outer: Vec<ColumnId> = right_columns.iter().map(|(outer, _)| *outer).collect();
                let right = right_columns.iter().filter(|(outer, _)| wanted.contains(outer)).map(|(_, inner)| *inner);
                return sides(join, without(&outer), right.collect());
            }
            Operator::Nest { join, column, template } => {
                let right = template.fields.iter().filter(|_| wanted.contains(column)).map(|field| field.id);
                return sides(join, without(&[*column]), right.collect());
            }
            Operator::Union { inputs, columns } => {
                let used = || columns.iter().filter(|(id, _)| wanted.contains(id));
                return (0..inputs.len())
                    .map(|at| reading(ColumnSet::default(), used().map(|(_, values)| &values[at])))
                    .collect();
            }
            Operator::Index { column, .. } => without(&[*column]),
            Operator::Unpivot { cells, attribute, value, .. } => {
                reading(without(&[*attribute, *value]), cells.iter().map(|(_, cell)| cell))
            }
            Operator::Unnest { items, column, .. } => reading(without(&[*column]), [items]),
            Operator::Buffer { columns, .. } => columns.iter().copied().collect(),
            Operator::Local { inputs, columns, operator } => {
                let is_needed =
                    |at: usize| !operator.is_columnwise() || columns.get(at).is_some_and(|id| wanted.contains(id));
                let needed = |ids: &[ColumnId]| {
                    ids.iter().enumerate().filter(|(at, _)| is_needed(*at)).map(|(_, id)| *id).collect()
                };
                return inputs.iter().map(|(_, ids)| needed(ids)).collect();
            }
        }]
    }
}

impl Deref for Plan {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}

/// A query may have thousands of steps.
impl Drop for Node {
    fn drop(&mut self) {
        guard::grow(|| self.operator = Operator::Fetch { request: 0, columns: Vec::new() });
    }
}
