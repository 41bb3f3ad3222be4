//! Table functions that keep, drop, count and order rows.

use super::computed::{fields, with_row};
use super::{positions, ranking};
use crate::library::arguments::CountOrCondition;
use crate::library::criteria::{Comparison, Equation};
use crate::library::registry::{Call, Definition, FromValue, define};
use crate::plan::{Aggregate, AggregateOp, Expr, ExprKind, Lowering, Narrowing, Operator, Relation};
use crate::syntax::ast::BinaryOp;
use crate::value::{Data, Function, Record, Result, Text, Value};

#[rustfmt::skip]
pub(in crate::library) static FUNCTIONS: &[Definition] = &[
    define!("Table.SelectRows(table as table, condition as function) as table", select,
        "Keeps the rows for which a condition is true.").lowering(Lowering::Narrow(Narrowing::Select)),
    define!("Table.SelectRowsWithErrors(table as table, optional columns as nullable list) as table", with_errors,
        "Keeps the rows that have an error in some columns, or in any."),
    define!("Table.RemoveRowsWithErrors(table as table, optional columns as nullable list) as table", without_errors,
        "Drops the rows that have an error in some columns, or in any."),
    define!("Table.Distinct(table as table, optional equationCriteria as any) as table", distinct,
        "Keeps the first of the rows that are equal, in all columns or in some.").lowering(Lowering::Narrow(Narrowing::Distinct)),
    define!("Table.Sort(table as table, comparisonCriteria as any) as table", sort,
        "Sorts the rows. Equal ones keep their order."),
    define!("Table.First(table as table, optional default as any) as any", first,
        "The first row, or a default."),
    define!("Table.FirstN(table as table, countOrCondition as any) as table", first_rows,
        "The first rows: so many, or while a condition holds."),
    define!("Table.Skip(table as table, optional countOrCondition as any) as table", skip,
        "Drops the first rows: one, so many, or while a condition holds."),
    define!("Table.RemoveFirstN(table as table, optional countOrCondition as any) as table", skip,
        "Drops the first rows, as `Table.Skip` does."),
    define!("Table.Range(table as table, offset as number, optional count as nullable number) as table", range,
        "So many rows, or all, from a position."),
    define!("Table.RowCount(table as table) as number", row_count,
        "The number of rows.").aggregate(AggregateOp::Count),
    define!("Table.ApproximateRowCount(table as table) as number", row_count,
        "The number of rows, exactly."),
    define!("Table.IsEmpty(table as table) as logical", is_empty,
        "Whether the table has no rows."),
    define!("Table.Combine(tables as list, optional columns as any) as table", combine,
        "Appends tables, matching their columns by name."),
    define!("Table.Buffer(table as table, optional options as nullable record) as table", buffer,
        "Reads the table once and holds it. No later step folds."),
    define!("Table.StopFolding(table as table) as table", stop_folding,
        "Makes all later steps run locally."),
];

fn select(call: &Call, table: Relation, condition: Function) -> Result<Relation> {
    with_row(&table, &condition, |table, predicate| Ok(table.filter(predicate, call.span())))
}

/// Whether a row has an error in these columns, unless none can.
fn has_error(call: &Call, table: &Relation, names: Option<Vec<Text>>) -> Result<Option<Expr>> {
    let fields = names.map_or_else(|| Ok(table.listed_fields().to_vec()), |names| fields(table, &names))?;
    let tests = fields
        .iter()
        .filter(|field| field.facts.may_be_error())
        .map(|field| Expr::new(ExprKind::HasError(field.expr()), call.span()));
    Ok(Expr::chain(BinaryOp::Or, tests, call.span()))
}

fn with_errors(call: &Call, table: Relation, names: Option<Vec<Text>>) -> Result<Relation> {
    Ok(table.filter(has_error(call, &table, names)?.unwrap_or_else(|| Expr::constant(false)), call.span()))
}

fn without_errors(call: &Call, table: Relation, names: Option<Vec<Text>>) -> Result<Relation> {
    Ok(has_error(call, &table, names)?.map_or_else(
        || table.passed_through(call.span()),
        |test| table.filter(Expr::not(test, call.span()), call.span()),
    ))
}

fn distinct(call: &Call, table: Relation, equation: Equation) -> Result<Relation> {
    Ok(table.distinct(equation.key_expressions(&table, call.span())?, call.span()))
}

fn sort(call: &Call, table: Relation, comparison: Comparison) -> Result<Relation> {
    ranking::sorted(call, &table, &comparison)
}

fn first(table: Relation, default: Value) -> Result<Value> {
    Ok(table.row(0)?.map_or(default, Value::from))
}

fn first_rows(call: &Call, table: Relation, rows: CountOrCondition) -> Result<Relation> {
    match rows {
        CountOrCondition::Count(count) => Ok(table.slice(0, Some(count as u64), call.span())),
        CountOrCondition::Condition(condition) => Ok(positions::take_while(call, &table, condition)),
    }
}

fn skip(call: &Call, table: Relation, rows: Option<CountOrCondition>) -> Result<Relation> {
    match rows.unwrap_or(CountOrCondition::ONE) {
        CountOrCondition::Count(count) => Ok(table.slice(count as u64, None, call.span())),
        CountOrCondition::Condition(condition) => Ok(positions::skip_while(call, &table, condition)),
    }
}

fn range(call: &Call, table: Relation, offset: usize, count: Option<usize>) -> Relation {
    table.slice(offset as u64, count.map(|count| count as u64), call.span())
}

fn row_count(call: &Call, table: Relation) -> Result<Value> {
    match table.in_memory() {
        Some(rows) => Ok(rows.count().into()),
        None => table.aggregate(Aggregate::new(AggregateOp::Count, Vec::new(), call.span())),
    }
}

fn is_empty(call: &Call, table: Relation) -> Result<bool> {
    let first = if table.in_memory().is_some() { table } else { table.slice(0, Some(1), call.span()) };
    Ok(row_count(call, first)?.as_count()? == 0)
}

fn combine(call: &Call, tables: Vec<Relation>, columns: Value) -> Result<Value> {
    let names: Option<Vec<Text>> = match columns.data() {
        Data::Type(ty) => Some(ty.fields().iter().map(|field| field.name.clone()).collect()),
        _ => FromValue::from_value(&columns)?,
    };
    let table = Value::from(Relation::union(call.engine(), &tables, names.as_deref(), call.span())?);
    match columns.data() {
        Data::Type(ty) => table.ascribe(ty.clone()),
        _ => Ok(table),
    }
}

fn buffer(call: &Call, table: Relation, _options: Option<Record>) -> Relation {
    if table.in_memory().is_some() && !table.plan.reads_source { table } else { table.buffer(call.span()) }
}

fn stop_folding(call: &Call, table: Relation) -> Relation {
    table.then(call.span(), |input| Operator::Barrier { input })
}
