//! Finds the columns whose errors something looks for. A source has no error cells, so a form that
//! would hide one must not compute such a column.

use foldhash::{HashMap, HashSet};

use crate::plan::{ColumnId, Expr, ExprKind, Operator, Piece, Plan, Splitting};
use crate::value::Function;

/// Those whose errors anything may look for.
pub fn columns(plan: &Plan, wanted: &[ColumnId], result_is_observed: bool) -> HashSet<ColumnId> {
    find(plan, wanted, result_is_observed, true)
}

/// Those whose errors a step is known to look for.
pub fn caught(plan: &Plan) -> HashSet<ColumnId> {
    find(plan, &[], false, false)
}

/// With `suspects`, a step that cannot be looked into counts as looking for errors.
fn find(plan: &Plan, wanted: &[ColumnId], result_is_observed: bool, suspects: bool) -> HashSet<ColumnId> {
    let mut pending: Vec<ColumnId> = wanted.iter().copied().filter(|_| result_is_observed).collect();
    let mut computed_from: HashMap<ColumnId, Vec<ColumnId>> = HashMap::default();
    plan.walk(&mut |plan| {
        let (mut derived, mut others): (Vec<(ColumnId, &Expr)>, Vec<&Expr>) = Default::default();
        match &plan.operator {
            Operator::Extend { column, value, .. } => derived.push((*column, value)),
            Operator::Filter { predicate, .. } => others.push(predicate),
            Operator::Sort { keys, .. } => others.extend(keys.iter().map(|key| &key.value)),
            Operator::Distinct { keys, .. } => others.extend(keys),
            Operator::Group { keys, aggregates, .. } => {
                others.extend(keys.iter().map(|(_, key)| key));
                derived.extend(
                    aggregates.iter().flat_map(|(id, aggregate)| aggregate.expressions().map(|expr| (*id, expr))),
                );
            }
            Operator::Join { join, right_columns } => {
                others.extend(join.keys.iter().flat_map(|(left, right)| [left, right]));
                right_columns.iter().for_each(|(outer, inner)| computed_from.entry(*outer).or_default().push(*inner));
            }
            Operator::Nest { join, column, template } => {
                others.extend(join.keys.iter().flat_map(|(left, right)| [left, right]));
                computed_from.entry(*column).or_default().extend(template.fields.iter().map(|field| field.id));
            }
            Operator::Union { columns, .. } => {
                derived.extend(columns.iter().flat_map(|(id, values)| values.iter().map(|value| (*id, value))))
            }
            Operator::Unpivot { cells, value, .. } => derived.extend(cells.iter().map(|(_, cell)| (*value, cell))),
            Operator::Unnest { items, column, .. } => derived.push((*column, items)),
            Operator::Local { inputs, columns, operator } if operator.fill().is_some() => {
                let pairs = columns.iter().zip(inputs.iter().flat_map(|(_, ids)| ids));
                pairs.for_each(|(filled, given)| computed_from.entry(*filled).or_default().push(*given));
            }
            // Its rows are kept for whatever reads them next.
            Operator::Buffer { columns, .. } if suspects => pending.extend(columns.iter()),
            Operator::Local { inputs, .. } if suspects => pending.extend(inputs.iter().flat_map(|(_, ids)| ids)),
            _ => {}
        }
        for expr in others.iter().copied().chain(derived.iter().map(|(_, expr)| *expr)) {
            pending.extend(inspected_by(expr, suspects));
        }
        // An error in these fails the whole table.
        pending.extend(others.into_iter().filter(|_| result_is_observed).flat_map(Expr::columns));
        derived.into_iter().for_each(|(id, expr)| computed_from.entry(id).or_default().extend(expr.columns()));
    });
    let mut observed = HashSet::default();
    while let Some(id) = pending.pop() {
        if observed.insert(id) {
            pending.extend(computed_from.remove(&id).unwrap_or_default());
        }
    }
    observed
}

/// Whether it is one of the library's own, which it has tagged.
fn passes_errors_on(function: &Function) -> bool {
    function.tag::<Piece>().is_some() || function.tag::<Splitting>().is_some()
}

/// The columns under a `try`, or given to a function that may have one.
fn inspected_by(expr: &Expr, suspects: bool) -> Vec<ColumnId> {
    let (mut pending, mut ids) = (vec![expr], Vec::new());
    while let Some(expr) = pending.pop() {
        match &expr.kind {
            ExprKind::Try { body, fallback } => {
                ids.extend(body.columns());
                pending.push(fallback);
            }
            ExprKind::HasError(_) => ids.extend(expr.columns()),
            ExprKind::Opaque { function, .. } if suspects && !passes_errors_on(function) => ids.extend(expr.columns()),
            kind => pending.extend(kind.children()),
        }
    }
    ids
}
