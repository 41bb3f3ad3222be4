//! Evaluations in which a query sees the tables of other queries as stored ones, so that its plan ends at them.

use std::rc::Rc;

use crate::plan::catalog::{Collation, ColumnSchema, Source, SourceName, TableName, TextMode};
use crate::plan::{Facts, Field, Operator, Plan, Relation, Scan, ScanTarget};
use crate::runtime::{Evaluation, OpenProject, Purpose};
use crate::syntax::Span;
use crate::value::{Data, Error, FailureKind, Lazy, Result, Value};
use crate::workspace::Query;

/// What a query is to those that name it.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// A table whose rows this run cannot read.
    Table,
    /// A table in the M or in a file, which M may read while it is being planned.
    LocalTable,
    /// A function or a database. What it reads depends on how it is used.
    Tool,
    /// Any other value, or one that cannot be known without rows.
    Value,
}

pub struct Evaluations {
    /// Here a [`Role::LocalTable`] is itself, so what is read of it leaves no trace.
    pub plain: Rc<Evaluation>,
    /// Here it cannot be read either.
    pub sealed: Rc<Evaluation>,
}

impl Role {
    pub fn of(value: &Result<Value>) -> Role {
        let Ok(value) = value else { return Role::Value };
        match Relation::from_value(value) {
            Ok(table) if table.navigator().is_some() => Role::Tool,
            Ok(table) if table.plan.reads_source || table.is_open() || has_gap(&table.plan) => Role::Table,
            Ok(_) => Role::LocalTable,
            Err(_) if matches!(value.data(), Data::Function(_)) => Role::Tool,
            Err(_) => Role::Value,
        }
    }
}

fn has_gap(plan: &Plan) -> bool {
    let mut found = false;
    plan.walk(&mut |node| found |= node.gap().is_some());
    found
}

impl Evaluations {
    pub fn new(project: &Rc<OpenProject>, purpose: &Purpose) -> Evaluations {
        let [plain, sealed] = [(); 2].map(|()| Evaluation::as_written(project, purpose.clone()));
        for (evaluation, is_sealed) in [(&plain, false), (&sealed, true)] {
            for query in &project.queries {
                let (plain, own, named) = (Rc::downgrade(&plain), Rc::downgrade(evaluation), query.clone());
                let stand_in = move || {
                    let ended = || Error::failure(FailureKind::Interrupted, "The evaluation has ended.");
                    let (plain, own) = plain.upgrade().zip(own.upgrade()).ok_or_else(ended)?;
                    let value = plain.value(&named);
                    match Role::of(&value) {
                        Role::Table => stored(&named, &value?, false),
                        Role::LocalTable if is_sealed => stored(&named, &value?, true),
                        Role::Tool if is_sealed => own.value(&named),
                        _ => value,
                    }
                };
                evaluation.substitute(query, Lazy::new(stand_in));
            }
        }
        Evaluations { plain, sealed }
    }
}

/// The query that a scan stands for. No M can name a connection, so no other scan is of one.
pub fn stood_for(scan: &Scan) -> Option<usize> {
    if let SourceName::Connection(index) = &scan.source.name { index.parse().ok() } else { None }
}

/// A scan with the columns of `value`. The facts of a local table are those of today's rows, so they are forgotten.
fn stored(query: &Query, value: &Value, is_local: bool) -> Result<Value> {
    let table = Relation::from_value(value)?;
    let new = |field: &Field| match is_local {
        true => Field::new(field.name.clone(), Facts::UNKNOWN, field.declared.clone()),
        false => field.reissued(),
    };
    let fields: Vec<Field> = table.listed_fields().iter().map(new).collect();
    let column = |field: &Field| {
        let (name, Facts { ty, nullable, .. }) = (field.name.to_string(), field.facts);
        (field.id, ColumnSchema { name, ty, nullable, native_type: None, collation: Collation::Unknown })
    };
    let plan = |open| {
        let source =
            Source { name: SourceName::Connection(query.index.to_string()), language: None, text: TextMode::Exact };
        let target = ScanTarget::Table(TableName { schema: None, name: query.id.clone() });
        let scan = Scan { source, target, columns: fields.iter().map(column).collect(), open };
        Plan::new(Operator::Scan(Rc::new(scan)), Span::NONE)
    };
    let stored = match table.is_open() {
        true => Relation::assumed(&table.engine, true, |open| plan(Some(open))).reordered(fields.clone()),
        false => Relation::new(&table.engine, plan(None), fields.clone()),
    };
    let stored = stored.with_keys(table.keys().to_vec()).with_navigation_columns(table.navigation_columns().to_vec());
    Ok(Value::from(stored).with_metadata(value.metadata()))
}
