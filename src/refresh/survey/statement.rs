//! A query that one statement feeds, whose rows each depend on one row of that statement.

use std::rc::Rc;
use std::sync::Arc;

use super::catalog;
use super::window::BUCKET_FILTER;
use crate::connect::{self, Store};
use crate::exec;
use crate::fold::{self, Folded, Read, Request};
use crate::plan::catalog::{ColumnSchema, Language};
use crate::plan::{ColumnId, Field, Operator, Plan, Relation, Scan, ScanTarget};
use crate::runtime::cells_of;
use crate::sql::quote;
use crate::value::{Batches, Result, Text, VectorBatch};

pub struct Statement {
    pub request: Request,
    pub language: Language,
    text: String,
    /// As the body of a derived table.
    pub derived: String,
    remainder: Plan,
    wanted: Vec<ColumnId>,
}

pub fn folded(relation: &Relation) -> Result<Folded> {
    let names: Vec<Text> = relation.fields()?.iter().map(|field| field.name.clone()).collect();
    let options = fold::Options {
        names: &names,
        marker: Some(BUCKET_FILTER),
        ..fold::Options::new(relation.engine.mode(), crate::connectors::begin)
    };
    fold::fold(&relation.plan, &relation.ids(), &options)
}

fn is_row_by_row(mut plan: &Plan) -> bool {
    loop {
        plan = match &plan.operator {
            Operator::Filter { input, .. } | Operator::Extend { input, .. } | Operator::Sort { input, .. } => input,
            other => return matches!(other, Operator::Fetch { .. }),
        }
    }
}

impl Statement {
    pub fn of(relation: &Relation) -> Result<Option<Statement>> {
        let Folded { remainder, requests, .. } = folded(relation)?;
        let Ok([request]) = <[Request; 1]>::try_from(requests) else { return Ok(None) };
        let (Read::Statement { text, derived: Some(derived) }, Some(language)) =
            (request.read.clone(), request.source.language)
        else {
            return Ok(None);
        };
        Ok(is_row_by_row(&remainder).then(|| Statement {
            request,
            language,
            text,
            derived,
            remainder,
            wanted: relation.ids(),
        }))
    }

    pub fn has_local_steps(&self) -> bool {
        !matches!(self.remainder.operator, Operator::Fetch { .. })
    }

    /// The position and the description of a column of the query, if the statement gives it as it is.
    pub fn column(&self, field: &Field) -> Option<(usize, &ColumnSchema)> {
        let found = self.request.columns.iter().enumerate().find(|(_, column)| column.id == field.id);
        found.map(|(position, column)| (position, &column.schema))
    }

    /// A `SELECT` of these columns, if the statement gives the whole result.
    pub fn select<'a>(&self, fields: impl Iterator<Item = &'a Field>) -> Option<String> {
        let dialect = self.language.dialect()?;
        let name = |field| {
            let (_, column) = self.column(field)?;
            let name = format!("q.{}", quote::identifier(dialect, &column.name));
            Some(dialect.copied(&name, column))
        };
        let list = fields.map(name).collect::<Option<Vec<_>>>().filter(|_| !self.has_local_steps())?;
        Some(format!("SELECT {} FROM (\n{}\n) AS q", list.join(", "), self.derived))
    }

    /// A snapshot of the tables of `relation`, whose statement this is, if `store` keeps their versions.
    pub fn pin(&self, store: &dyn Store, relation: &Relation) -> Result<Option<Arc<dyn Store>>> {
        let table = |scan: &Rc<Scan>| match &scan.target {
            ScanTarget::Table(name) if scan.source.name == self.request.source.name => Some(name.clone()),
            _ => None,
        };
        let tables: Option<Vec<_>> = catalog::scans(&relation.plan).iter().map(table).collect();
        Ok(tables.map_or(Ok(None), |tables| store.snapshot_of(&tables))?)
    }

    /// Sends the statement at once. `watch` sees its rows before the local steps do.
    pub fn read(
        &self,
        store: &dyn Store,
        budget: &Rc<exec::Budget>,
        watch: impl Fn(&VectorBatch) + 'static,
    ) -> Result<Batches> {
        let fields: Vec<connect::Field> = self.request.columns.iter().map(|column| (&column.schema).into()).collect();
        let cells = cells_of(store, &self.request);
        let batches = store.query(&self.text, &fields)?.map(move |batch| Ok(cells(batch.inspect(&watch)?)));
        let batches = std::cell::Cell::new(Some(Box::new(batches) as Batches));
        let fetch = move |_| batches.take().ok_or_else(|| connect::refused("a statement was read twice").into());
        exec::run(&self.remainder, &self.wanted, Rc::new(fetch), budget.clone())
    }
}
