//! Cutting and joining tables that are in memory. It adds no step and copies no row, so a loop can do it again and again.

use std::rc::Rc;

use super::{Field, Mode, Operator, Plan, Relation, Rows};
use crate::syntax::Span;
use crate::value::{Batch, Rope, guard};

pub type Pieces = Rope<Rc<Batch>>;

impl Relation {
    /// The rows, if they may be edited in place of a step. An offline run wants the steps.
    pub fn pieces(&self) -> Option<Pieces> {
        let is_plain = self.engine.mode() != Mode::Offline && !self.plan.reads_source;
        is_plain.then(|| self.in_memory()).flatten().map(|rows| rows.pieces.clone())
    }

    /// `pieces` under `fields`, which must be new and hold true of them.
    pub fn of_pieces(&self, fields: Vec<Field>, pieces: Pieces) -> Relation {
        let columns = fields.iter().map(|field| field.id).collect();
        let values = Operator::Values { columns, rows: Rows::of_pieces(pieces, fields.len()) };
        Relation::new(&self.engine, Plan::new(values, Span::NONE), fields)
    }

    /// The same view on some of its rows, if they are in memory.
    pub(super) fn sliced_in_memory(&self, skip: u64, take: Option<u64>) -> Option<Relation> {
        let pieces = self.pieces()?;
        let count = |count: u64| usize::try_from(count).unwrap_or(usize::MAX);
        let rows = Rows::of_pieces(pieces.slice(count(skip), take.map_or(usize::MAX, count)), self.ids().len());
        Some(self.with_plan(Plan::new(Operator::Values { columns: self.ids().into(), rows }, Span::NONE)))
    }
}

/// The rows of each table in turn, if all are in memory with the columns `fields`. Large tables are better read one
/// after the other than copied into one, so only one may be large.
pub(super) fn joined_in_memory(tables: &[Relation], fields: &[Field]) -> Option<Pieces> {
    const MOST_ADDED: usize = 1024;
    let pieces = |table: &Relation| {
        let names = table.listed_fields().iter().map(|field| &field.name);
        table.pieces().filter(|_| names.eq(fields.iter().map(|field| &field.name)))
    };
    let parts: Vec<Pieces> = tables.iter().map(pieces).collect::<Option<_>>()?;
    let all = parts.iter().try_fold(Pieces::default(), |all, part| all.join(part))?;
    (parts.iter().filter(|part| part.count() > MOST_ADDED).count() <= 1 && all.count() <= guard::MAX_ITEMS)
        .then_some(all)
}
