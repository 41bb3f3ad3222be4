//! Reading a table's rows, and remembering those of a table that is read again and again.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;

use super::column_list::ColumnList;
use super::relation::RelationData;
use super::{Expr, Field, Kept, Mode, Operator, Plan, Relation, Rows};
use crate::syntax::Span;
use crate::syntax::ast::BinaryOp;
use crate::value::types::Shape;
use crate::value::{
    Batch, Batches, Error, FailureKind, Key, List, Names, Record, Result, Table, TableSource, Text, Type, Value, guard,
    print,
};

/// A table is kept in memory once it has been used this often from a function that runs per row...
const USES_PER_ROW: u32 = 2;
/// ...or this often from anywhere. Until then each use is a plan of its own, which can fold.
const USES: u32 = 24;

#[derive(Default)]
pub(super) struct Memory {
    uses: Cell<u32>,
    uses_per_row: Cell<u32>,
    kept: Rc<Kept>,
    buffered: OnceCell<Relation>,
    names: OnceCell<Names>,
    lists: RefCell<HashMap<Text, List>>,
}

impl Relation {
    /// Starts reading the rows.
    pub fn batches(&self) -> Result<Batches> {
        self.fields()?;
        match self.in_memory() {
            Some(rows) => Ok(rows.batch.clone().into_stream()),
            None => self.engine.run(&self.plan, &self.ids()),
        }
    }

    /// Every row, in one batch.
    pub fn read_all(&self) -> Result<Batch> {
        match self.in_memory() {
            Some(rows) => Ok(rows.batch.clone()),
            None => Batch::collect(self.batches()?, self.fields()?.len()),
        }
    }

    /// The rows, if they are in memory with exactly this table's columns.
    pub fn in_memory(&self) -> Option<Rc<Rows>> {
        if self.memory.kept.rows.get().is_none() {
            let (columns, rows) = match &self.plan.operator {
                Operator::Values { columns, rows } => (columns, rows),
                Operator::Buffer { columns, kept, .. } => (columns, kept.rows.get()?),
                _ => return None,
            };
            let ids = self.ids();
            if ids[..] == columns[..] {
                return Some(self.memory.kept.rows.get_or_init(|| rows.clone()).clone());
            }
            let positions: Vec<usize> =
                ids.iter().map(|id| columns.iter().position(|own| own == id)).collect::<Option<_>>()?;
            self.memory.kept.rows.get_or_init(|| Rows::new(rows.batch.select(&positions)));
        }
        self.memory.kept.rows.get().cloned()
    }

    fn keep(&self) -> Result<Rc<Rows>> {
        let rows = match self.in_memory() {
            Some(rows) => rows,
            None => Rows::new(self.read_all()?),
        };
        Ok(self.memory.kept.rows.get_or_init(|| rows).clone())
    }

    /// Counts a use, and says whether there have been enough to keep the rows.
    fn is_hot(&self) -> bool {
        let count = |counter: &Cell<u32>| {
            counter.set(counter.get().saturating_add(1));
            counter.get()
        };
        let per_row = guard::is_per_row();
        (count(&self.memory.uses) > USES) | (per_row && count(&self.memory.uses_per_row) > USES_PER_ROW)
    }

    /// The table for a step to build on: itself or, if it is used again and again, its buffer.
    pub fn for_step(&self) -> Relation {
        let is_stored = matches!(self.plan.operator, Operator::Values { .. } | Operator::Buffer { .. });
        // Outside a row loop, however many steps name a source's table, each should still fold.
        let may_keep = !is_stored
            && !self.is_open()
            && self.navigator.is_none()
            && (!self.plan.reads_source || guard::is_per_row());
        if may_keep && self.is_hot() {
            self.memory.buffered.get_or_init(|| self.buffer(self.plan.span)).clone()
        } else {
            self.clone()
        }
    }

    /// `Table.Buffer`. The rows are read when they are first needed.
    pub fn buffer(&self, span: Span) -> Relation {
        let buffer =
            Operator::Buffer { input: self.plan.clone(), columns: self.ids().into(), kept: self.memory.kept.clone() };
        // Only the listed columns are kept, so the keys of nested joins and navigation columns are out of reach.
        let fields = self.listed_fields().iter().map(|field| field.edit(|field| field.nested = None)).collect();
        self.with_plan(Plan::new(buffer, span)).reordered(fields).out_of_reach_of(std::slice::from_ref(self))
    }

    fn record(&self, batch: &Batch, row: usize) -> Result<Record> {
        let names = match self.memory.names.get() {
            Some(names) => names,
            None => {
                let names = self.names()?;
                self.memory.names.get_or_init(|| names)
            }
        };
        Ok(batch.record(names, row))
    }

    fn rows_for_lookup(&self) -> Result<Option<Rc<Rows>>> {
        // Reading a buffer fills it, in memory if it fits there.
        if matches!(self.plan.operator, Operator::Buffer { .. }) && self.in_memory().is_none() {
            self.batches()?.next().transpose()?;
        }
        (self.in_memory().is_some() || self.is_hot()).then(|| self.keep()).transpose()
    }

    /// The row at `index`, if there is one.
    pub fn row(&self, index: usize) -> Result<Option<Record>> {
        if let Some(rows) = self.rows_for_lookup()? {
            return rows.pieces.get(index).map(|(piece, row)| self.record(piece, row)).transpose();
        }
        let found = self.slice(index as u64, Some(1), self.plan.span).read_all()?;
        (found.rows > 0).then(|| self.record(&found, 0)).transpose()
    }

    fn find(&self, key: &Record) -> Result<Option<Record>> {
        if let Some(answer) = self.navigator.as_ref().and_then(|navigator| navigator.find(key)) {
            return answer;
        }
        let cells = key
            .iter()
            .map(|(name, value)| Ok((self.field(name)?, value.force()?)))
            .collect::<Result<Vec<(Field, Value)>>>()?;
        let (batch, matches) = match self.rows_for_lookup()? {
            Some(rows) => {
                let positions: Vec<usize> = cells.iter().filter_map(|(field, _)| self.position(&field.name)).collect();
                let wanted = cells.iter().map(|(_, value)| Key::of(value)).collect::<Result<Vec<_>>>()?;
                (rows.batch.clone(), rows.matching(&positions, &wanted)?)
            }
            None => {
                let equals = |(field, value): (Field, Value)| {
                    Expr::binary(BinaryOp::Equal, field.expr(), Expr::constant(value), Span::NONE)
                };
                let predicate = Expr::chain(BinaryOp::And, cells.into_iter().map(equals), Span::NONE)
                    .unwrap_or_else(|| Expr::constant(true));
                let found = self.filter(predicate, self.plan.span).slice(0, Some(2), self.plan.span).read_all()?;
                let matches = (0..found.rows as u32).collect();
                (found, matches)
            }
        };
        match matches[..] {
            [] => Ok(None),
            [row] => self.record(&batch, row as usize).map(Some),
            _ => Err(Error::expression(format!(
                "The key {} matches more than one row of the table.",
                print::preview(&key.clone().into())
            ))),
        }
    }

    /// A column as a list, which reads nothing yet.
    pub fn column(&self, name: &Text) -> Result<List> {
        if let Some(list) = self.memory.lists.borrow().get(name) {
            return Ok(list.clone());
        }
        let table = self.revealing([name])?;
        let list = ColumnList::of(table.select(vec![table.field(name)?])?);
        self.memory.lists.borrow_mut().insert(name.clone(), list.clone());
        Ok(list)
    }
}

impl TableSource for RelationData {
    fn column_names(&self) -> Result<Names> {
        Relation::of(&self.engine, self.plan.clone(), self.view.clone()).names()
    }

    fn ty(&self) -> Result<Type> {
        Relation::of(&self.engine, self.plan.clone(), self.view.clone()).ty()
    }

    fn batches(self: Rc<Self>) -> Result<Batches> {
        Relation(self).for_step().batches()
    }

    fn column(self: Rc<Self>, name: &Text, optional: bool) -> Result<Option<List>> {
        let table = Relation(self);
        (!optional || table.find_field(name).is_some() || table.has_navigation_column(name))
            .then(|| table.column(name))
            .transpose()
    }

    fn project(self: Rc<Self>, names: &[Text], optional: bool) -> Result<Table> {
        let mut table = Relation(self).revealing(names)?;
        for name in names.iter().filter(|_| optional) {
            if table.find_field(name).is_none() {
                table = table.add_column(name.clone(), Expr::constant(Value::NULL), Type::any(), Span::NONE)?;
            }
        }
        Ok(table.select(names.iter().map(|name| table.field(name)).collect::<Result<_>>()?)?.into())
    }

    fn row(self: Rc<Self>, index: usize) -> Result<Option<Record>> {
        Relation(self).row(index)
    }

    fn find(self: Rc<Self>, key: &Record) -> Result<Option<Record>> {
        Relation(self).find(key)
    }

    fn suggest(&self, key: &Record) -> Option<String> {
        self.navigator.as_ref()?.suggest(key)
    }

    fn combine(self: Rc<Self>, other: &Table) -> Result<Table> {
        let tables = [Relation(self).for_step(), Relation::from_value(&other.clone().into())?.for_step()];
        let engine = &tables[0].engine;
        Ok(match Relation::union(engine, &tables, None, Span::NONE) {
            Err(error) if error.is(FailureKind::NeedsSchema) => {
                Relation::unplanned(engine, &tables, (true, false), error, Span::NONE)
            }
            union => union?,
        }
        .into())
    }

    fn confirm(&self) -> Result<()> {
        let mut lack = None;
        if self.engine.mode() == Mode::Offline {
            self.plan.walk(&mut |node| lack = node.gap().map(|gap| gap.error.clone()).or(lack.take()));
        }
        lack.map_or(Ok(()), Err)
    }

    fn with_type(&self, ty: &Type) -> Result<Table> {
        let table = Relation::of(&self.engine, self.plan.clone(), self.view.clone());
        let Shape::Table { keys, .. } = &ty.shape else { return Ok(table.into()) };
        let (own, wanted) = (table.fields()?, ty.fields());
        if own.len() != wanted.len() {
            return Err(Error::expression(format!(
                "The table has {} columns, but the type has {}.",
                own.len(),
                wanted.len()
            )));
        }
        let fields = own
            .iter()
            .zip(wanted)
            .map(|(field, wanted)| field.renamed(wanted.name.clone()).edit(|field| field.declared = wanted.ty.clone()));
        let retyped = table.with_view(|view| {
            (view.fields, view.keys, view.metadata) = (fields.collect(), keys.clone(), ty.metadata.clone())
        });
        Ok(retyped.into())
    }
}
