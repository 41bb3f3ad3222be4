//! Makes a plan cheaper without changing its rows.
//!
//! Where the original gives a value, the result gives the same. It may give one where the original
//! fails on a row or a cell that nobody asked for, as lazy evaluation may.

mod filters;
mod sharing;

use foldhash::HashMap;

use super::{ColumnId, ColumnSet, Expr, ExprKind, Join, JoinKind, Operator, Plan, ScalarOp};
use crate::syntax::Span;
use crate::value::{DataType, guard};
use filters::Predicate;

/// Drops what `wanted` does not need, and moves filters, sorts and limits toward the sources.
pub fn optimize(plan: &Plan, wanted: &[ColumnId]) -> Plan {
    let wanted: ColumnSet = wanted.iter().copied().collect();
    let plan = sharing::buffer_shared(plan, &wanted);
    Rewriter::default().rewrite(&plan, wanted, Vec::new())
}

#[derive(Default)]
struct Rewriter {
    buffers: HashMap<usize, Plan>,
}

impl Rewriter {
    /// `plan`, filtered by `pending` in their order. `wanted` includes what they read.
    fn rewrite(&mut self, plan: &Plan, wanted: ColumnSet, mut pending: Vec<Predicate>) -> Plan {
        let mut plan = plan.clone();
        while let Some(simpler) = simplified(&plan, &wanted) {
            plan = simpler;
        }
        if let Operator::Filter { input, predicate } = &plan.operator {
            pending.splice(0..0, Predicate::split(predicate, plan.span));
            let wanted = plan.inputs_for(wanted).remove(0);
            return guard::grow(|| self.rewrite(input, wanted, pending));
        }
        if let Some(done) = self.buffers.get(&plan.identity()) {
            return filters::apply(done.clone(), pending);
        }
        let (staying, moving) = filters::route(&plan, pending);
        let inputs = plan.inputs().into_iter().zip(plan.inputs_for(wanted)).zip(moving);
        let inputs =
            inputs.map(|((input, wanted), pending)| guard::grow(|| self.rewrite(input, wanted, pending))).collect();
        let rewritten = sink(&plan.with_inputs(inputs));
        if matches!(plan.operator, Operator::Buffer { .. }) {
            self.buffers.insert(plan.identity(), rewritten.clone());
        }
        filters::apply(rewritten, staying)
    }
}

/// What can take the place of a node of which only `wanted` is read.
fn simplified(plan: &Plan, wanted: &ColumnSet) -> Option<Plan> {
    let operator = match &plan.operator {
        Operator::Extend { input, column, .. } | Operator::Index { input, column, .. } if !wanted.contains(column) => {
            return Some(input.clone());
        }
        Operator::Nest { join, column, .. } if !wanted.contains(column) => match join.kind {
            JoinKind::LeftOuter => return Some(join.left.clone()),
            JoinKind::LeftAnti => Operator::Join { join: join.clone(), right_columns: Vec::new() },
            _ => Operator::Join { join: Join { kind: JoinKind::LeftSemi, ..join.clone() }, right_columns: Vec::new() },
        },
        Operator::Group { input, keys, aggregates } if aggregates.iter().any(|(id, _)| !wanted.contains(id)) => {
            let aggregates = aggregates.iter().filter(|(id, _)| wanted.contains(id)).cloned().collect();
            Operator::Group { input: input.clone(), keys: keys.clone(), aggregates }
        }
        Operator::Union { inputs, columns } if columns.iter().any(|(id, _)| !wanted.contains(id)) => Operator::Union {
            inputs: inputs.clone(),
            columns: columns.iter().filter(|(id, _)| wanted.contains(id)).cloned().collect(),
        },
        Operator::Buffer { columns, kept, .. } => {
            Operator::Values { columns: columns.clone(), rows: kept.rows.get()?.clone() }
        }
        _ => return None,
    };
    Some(Plan::new(operator, plan.span))
}

/// Moves a limit below the columns that are computed under it, and a sort below those that
/// cannot fold.
fn sink(plan: &Plan) -> Plan {
    let (mut below, keys): (&Plan, Vec<ColumnId>) = match &plan.operator {
        Operator::Slice { input, .. } => (input, Vec::new()),
        Operator::Sort { input, keys } if input.reads_source => {
            (input, keys.iter().flat_map(|key| key.value.columns()).collect())
        }
        _ => return plan.clone(),
    };
    let (mut passed, mut worthwhile) = (Vec::new(), 0);
    while let Operator::Extend { input, column, value } = &below.operator
        && !keys.contains(column)
    {
        passed.push(below);
        if matches!(plan.operator, Operator::Slice { .. }) || !may_fold(value) {
            worthwhile = passed.len();
        }
        below = input;
    }
    passed.truncate(worthwhile);
    let Some(lowest) = passed.last() else { return plan.clone() };
    let sunk = plan.with_inputs(vec![lowest.inputs()[0].clone()]);
    passed.into_iter().rev().fold(sunk, |input, extend| extend.with_inputs(vec![input]))
}

/// Whether some dialect may have a form for the expression. One that has none is not moved below
/// steps that fold, which it would keep from folding.
fn may_fold(expr: &Expr) -> bool {
    let mut may = !expr.is_opaque;
    expr.walk(&mut |part| {
        may &= match (&part.kind, part.op()) {
            (ExprKind::Call { arguments, .. }, Some(ScalarOp::ToDouble)) => {
                arguments.first().is_some_and(|argument| argument.facts.ty != DataType::Text)
            }
            (ExprKind::Call { arguments, .. }, Some(ScalarOp::Convert(target))) => {
                target == DataType::Text
                    || arguments.first().is_some_and(|argument| argument.facts.ty != DataType::Text)
            }
            (ExprKind::Call { .. }, op) => op.is_some(),
            (
                ExprKind::Record(..)
                | ExprKind::Field { .. }
                | ExprKind::Raise(_)
                | ExprKind::Try { .. }
                | ExprKind::HasError(_),
                _,
            ) => false,
            _ => true,
        }
    });
    may
}

fn filtered(input: Plan, predicate: Expr, span: Span) -> Plan {
    Plan::new(Operator::Filter { input, predicate }, span)
}
