//! What stands in a plan, in a run that reads no rows, where that run cannot know the real thing.
//!
//! The steps around a gap are planned as usual, so they can still be judged.

use std::cell::RefCell;
use std::rc::Rc;

use super::{ColumnId, Engine, Field, LocalOperator, OpenColumns, Operator, Plan, Relation};
use crate::syntax::Span;
use crate::value::{Batches, Error, Result, Text};

pub struct Gap {
    /// What was missing. Reading the table fails with it.
    pub error: Error,
    pub kind: GapKind,
    /// Of a source, what the M has navigated to.
    pub item: Option<ForeignItem>,
}

pub enum GapKind {
    Step(UnplannedStep),
    Source(ForeignSource),
}

/// A table function that needed rows, a schema or something that pqfold lacks. Its inputs are the tables that it got.
pub struct UnplannedStep {
    /// Whether it works on tables, and does not make one from other values.
    pub takes_tables: bool,
    /// Whether one of those tables is itself not known.
    pub lacks_table: bool,
    /// The listed columns of its inputs.
    pub given: Vec<(Text, ColumnId)>,
    pub result: Rc<OpenColumns>,
}

/// A table behind a connector that pqfold lacks and Power Query folds to.
#[derive(Clone)]
pub struct ForeignSource {
    pub connector: Rc<str>,
    /// Tells it from other sources of that connector.
    pub address: Rc<str>,
    pub family: Family,
    /// Whether it is a native query that nothing folds over.
    pub is_sealed: bool,
}

/// A named item in the tree of a [`ForeignSource`].
#[derive(Clone)]
pub struct ForeignItem {
    pub name: Text,
    /// Whether it is certainly a table, and not a further level of the tree.
    pub is_table: bool,
    /// The name or the id of the dataflow that it is in.
    pub dataflow: Option<Text>,
    pub columns: Rc<OpenColumns>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    /// It takes SQL.
    Database,
    /// It takes statements in a language of its own.
    Cube,
    /// A web service, which takes no statement and may take a filter.
    Service,
}

impl LocalOperator for Gap {
    fn name(&self) -> &'static str {
        "a step that cannot be planned"
    }

    fn run(&self, _: Vec<Batches>, _: &[usize]) -> Result<Batches> {
        Err(self.error.clone())
    }

    fn gap(&self) -> Option<&Gap> {
        Some(self)
    }
}

impl Plan {
    pub fn gap(&self) -> Option<&Gap> {
        if let Operator::Local { operator, .. } = &self.operator { operator.gap() } else { None }
    }
}

impl Relation {
    /// The result of a table function that failed with `error`. It has whatever columns are named.
    pub fn unplanned(
        engine: &Rc<dyn Engine>,
        inputs: &[Relation],
        (takes_tables, lacks_table): (bool, bool),
        error: Error,
        span: Span,
    ) -> Relation {
        Relation::assumed(engine, false, |result| {
            let given = inputs.iter().flat_map(Relation::listed_fields).map(|field| (field.name.clone(), field.id));
            let columns = vec![result.rest];
            let kind = GapKind::Step(UnplannedStep { takes_tables, lacks_table, given: given.collect(), result });
            let inputs = inputs.iter().map(|input| (input.plan.clone(), input.ids())).collect();
            Plan::new(Operator::Local { inputs, columns, operator: Rc::new(Gap { error, kind, item: None }) }, span)
        })
    }

    /// A table of `source` with these columns or, without any, with whatever columns are named.
    pub fn foreign(
        engine: &Rc<dyn Engine>,
        source: ForeignSource,
        fields: Option<Vec<Field>>,
        item: impl FnOnce(Rc<OpenColumns>) -> Option<ForeignItem>,
        error: Error,
        span: Span,
    ) -> Relation {
        let gap = |columns| Gap { error, kind: GapKind::Source(source), item: item(columns) };
        match fields {
            Some(fields) => {
                let named = RefCell::new(fields.iter().map(|field| (field.id, field.name.clone())).collect());
                Relation::local(engine, &[], fields, gap(Rc::new(OpenColumns { rest: ColumnId::fresh(), named })), span)
            }
            None => Relation::assumed(engine, false, |open| {
                let columns = vec![open.rest];
                Plan::new(Operator::Local { inputs: Vec::new(), columns, operator: Rc::new(gap(open)) }, span)
            }),
        }
    }
}
