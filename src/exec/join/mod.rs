//! Hash joins. One side is held, and the other streams through in its order: the left, unless
//! the join keeps right rows that match nothing.

mod spilled;
mod table;

use std::rc::Rc;

use arrow::array::UInt32Array;

use super::budget::Budget;
use super::clusters::Clusters;
use super::interner::ABSENT;
use super::{Keyed, Stream, positions, stream};
use crate::plan::{ColumnId, ColumnSet, Expr, Join, JoinKind, Template};
use crate::value::{Batch, Batches, Column, DataType, Lazy, Result};
use table::{Loaded, Table, fate};

/// Where a side's batches have what the join needs.
#[derive(Clone)]
struct Side {
    keys: Vec<usize>,
    /// The columns that the result takes.
    taken: Vec<usize>,
    width: usize,
}

/// The side that is held.
enum Built {
    Fits(Rc<Table>),
    /// All of its rows.
    TooLarge(Batches),
}

/// `keys` pairs each key of this side with the other's.
fn side<'a>(
    input: Stream,
    keys: impl Iterator<Item = (&'a Expr, &'a Expr)> + Clone,
    taken: &[ColumnId],
) -> Result<(Batches, Side)> {
    let taken = positions(&input.layout, taken)?;
    let Keyed { mut batches, keys: mut columns, mut width } = Keyed::new(input, keys.clone().map(|(own, _)| own));
    for (column, (own, other)) in columns.iter_mut().zip(keys) {
        // Several long decimals can equal one double.
        let types = [own.facts.ty, other.facts.ty];
        if types.contains(&DataType::Double) && types.iter().any(|ty| ty.is_wide_decimal()) {
            let exact = std::mem::replace(column, width);
            width += 1;
            batches = stream::map(batches, move |mut batch| {
                batch.columns.push(Column::from_cells(batch.columns[exact].cells().map(as_double).collect()));
                Ok(batch)
            });
        }
    }
    Ok((batches, Side { keys: columns, taken, width }))
}

fn as_double(cell: Lazy) -> Lazy {
    cell.peek().and_then(|value| value.plain_number()).map_or(cell, |number| number.to_f64().into())
}

fn build(mut batches: Batches, side: &Side, budget: &Rc<Budget>) -> Result<Built> {
    let loaded = Loaded::new(&mut batches, side, Rc::default(), budget)?;
    Ok(match loaded.is_whole {
        true => Built::Fits(loaded.into_table(side, true)),
        false => Built::TooLarge(Box::new(loaded.into_rows().into_iter().map(Ok).chain(batches))),
    })
}

pub(super) fn join(
    left: Stream,
    right: Stream,
    join: &Join,
    right_columns: &[(ColumnId, ColumnId)],
    wanted: &ColumnSet,
    budget: &Rc<Budget>,
) -> Result<Stream> {
    let (outer, inner): (Vec<ColumnId>, Vec<ColumnId>) =
        right_columns.iter().filter(|(outer, _)| wanted.contains(outer)).copied().unzip();
    let passed: Vec<ColumnId> = wanted.iter().filter(|id| !outer.contains(id)).copied().collect();
    let left = side(left, join.keys.iter().map(|(left, right)| (left, right)), &passed)?;
    let right = side(right, join.keys.iter().map(|(left, right)| (right, left)), &inner)?;
    let ((rows, streamed), (held_rows, held), layout): (_, _, ColumnSet) = match join.kind.nulls_left() {
        true => (right, left, outer.into_iter().chain(passed).collect()),
        false => (left, right, passed.into_iter().chain(outer).collect()),
    };
    let count = streamed.taken.len();
    let batches = match build(held_rows, &held, budget)? {
        Built::Fits(table) if join.kind == JoinKind::FullOuter => {
            Box::new(table.clone().pairs(rows, streamed, join.kind).chain(table.unmatched(count)))
        }
        Built::Fits(table) => table.pairs(rows, streamed, join.kind),
        Built::TooLarge(held_rows) => {
            let shown: Vec<usize> = (0..=layout.len()).filter(|at| *at != count).collect();
            let pairs = spilled::join((rows, &streamed), (held_rows, &held), join.kind, budget)?;
            stream::map(pairs, move |batch| Ok(batch.select(&shown)))
        }
    };
    Ok(Stream { layout, batches })
}

pub(super) fn nest(
    left: Stream,
    right: Stream,
    join: &Join,
    (column, template): (ColumnId, &Template),
    wanted: &ColumnSet,
    budget: &Rc<Budget>,
) -> Result<Stream> {
    let taken: Vec<ColumnId> =
        template.fields.iter().filter(|_| wanted.contains(&column)).map(|field| field.id).collect();
    let passed: Vec<ColumnId> = left.layout.iter().copied().collect();
    let (rows, streamed) = side(left, join.keys.iter().map(|(left, right)| (left, right)), &passed)?;
    let (held_rows, held) = side(right, join.keys.iter().map(|(left, right)| (right, left)), &taken)?;
    let batches = match build(held_rows, &held, budget)? {
        Built::Fits(table) => nest_from_table(rows, streamed, table, join.kind, template.clone()),
        Built::TooLarge(held_rows) => {
            let pairs = spilled::join((rows, &streamed), (held_rows, &held), join.kind, budget)?;
            nest_from_pairs(pairs, (passed.len(), taken.len()), join.kind, template.clone())
        }
    };
    Ok(Stream { layout: passed.into_iter().chain([column]).collect(), batches })
}

fn nest_from_table(rows: Batches, side: Side, table: Rc<Table>, kind: JoinKind, template: Template) -> Batches {
    stream::map(rows, move |batch| {
        let (mut kept, mut cells) = (Vec::new(), Vec::new());
        for (row, number) in table.probe(&batch, &side)?.into_iter().enumerate() {
            if fate(kind, number != ABSENT).0 {
                let (table, template) = (table.clone(), template.clone());
                kept.push(row as u32);
                cells.push(Lazy::new(move || {
                    // As in Power Query, an anti join nests one row of nulls.
                    let matches = if kind == JoinKind::LeftAnti {
                        UInt32Array::new_null(1)
                    } else {
                        table.matches(number).to_vec().into()
                    };
                    Ok(template.fill(table.rows.take(&matches)).into())
                }));
            }
        }
        let mut batch = batch.select(&side.taken).take(&kept.into());
        batch.columns.push(Column::from_cells(cells));
        Ok(batch)
    })
}

/// Makes one row of each left row's pairs, which have so many columns of the left and of the right side.
fn nest_from_pairs(pairs: Batches, (left, right): (usize, usize), kind: JoinKind, template: Template) -> Batches {
    let (own, nested) = (Vec::from_iter(0..left), Vec::from_iter(left + 1..=left + right));
    let mut clusters = Clusters::new(pairs, left);
    stream::flatten(move || {
        let (mut lefts, mut rights, mut starts, mut count) = (Vec::new(), Vec::new(), Vec::new(), 0);
        let has_rows = clusters.next(|pairs| {
            let is_unmatched =
                |row: usize| pairs.batch.columns[left + right + 1].value(row).is_ok_and(|at| at.is_null());
            starts.extend(pairs.firsts.values().iter().map(|row| (count + *row as usize, is_unmatched(*row as usize))));
            count += pairs.batch.rows;
            lefts.extend((!pairs.firsts.is_empty()).then(|| Ok(pairs.batch.select(&own).take(&pairs.firsts))));
            rights.push(Ok(pairs.batch.select(&nested)));
            Ok(())
        })?;
        let (mut batch, rights) =
            (Batch::collect(lefts.into_iter(), left)?, Batch::collect(rights.into_iter(), right)?);
        let (rights, ends) = (Rc::new(rights), starts.iter().skip(1).map(|(start, _)| *start).chain([count]));
        let cell = |(&(start, is_unmatched), end): (&(usize, bool), usize)| {
            let (rights, template) = (rights.clone(), template.clone());
            let rows = if is_unmatched && kind != JoinKind::LeftAnti { 0 } else { end - start };
            Lazy::new(move || Ok(template.fill(rights.slice(start, rows)).into()))
        };
        batch.columns.push(Column::from_cells(starts.iter().zip(ends).map(cell).collect()));
        Ok(has_rows.then(|| batch.into_stream()))
    })
}
