//! The local engine: runs what did not fold, on batches that stream.
//!
//! Sorts, groups, buffers and the right side of a join hold their input, and spill it to disk when it passes the
//! [`Budget`]. Nothing else holds any.

mod aggregate;
mod budget;
mod buffer;
mod clusters;
mod computed;
mod distinct;
mod group;
mod interner;
mod interpret;
mod join;
mod kernels;
mod keys;
mod order;
mod pile;
mod pipeline;
mod reshape;
mod size;
mod sort;
mod spill;
mod stream;

use std::rc::Rc;

use crate::plan::{ColumnId, ColumnSet, Expr, LocalOperator, Operator, Plan};
use crate::value::{BATCH_BYTES, Batch, Batches, Column, Error, FailureKind, Result, Vector, guard};
pub use budget::{Budget, MACHINE};
use buffer::Stored;
use computed::Computed;
use stream::{lazily, map};

/// Starts reading the rows of an [`Operator::Fetch`].
pub type Fetch = Rc<dyn Fn(usize) -> Result<Batches>>;

/// Streams the columns `wanted`, which are distinct, of a plan that has no scans left in it.
pub fn run(plan: &Plan, wanted: &[ColumnId], fetch: Fetch, budget: Rc<Budget>) -> Result<Batches> {
    Ok(Executor { fetch, budget }.stream(plan, wanted.iter().copied().collect()).batches)
}

#[derive(Clone)]
struct Executor {
    fetch: Fetch,
    budget: Rc<Budget>,
}

/// Batches, and the ids of their columns.
struct Stream {
    layout: ColumnSet,
    batches: Batches,
}

/// Batches of `width` columns: those of a stream, and then the keys that are not among them.
struct Keyed {
    batches: Batches,
    keys: Vec<usize>,
    width: usize,
}

impl Executor {
    /// Nothing happens until the first batch is asked for.
    fn stream(&self, plan: &Plan, wanted: ColumnSet) -> Stream {
        let (executor, plan, layout) = (self.clone(), plan.clone(), wanted.clone());
        Stream { layout, batches: lazily(move || executor.open(&plan, &wanted)?.select(&wanted)) }
    }

    /// Gives at least the columns `wanted`, in any order.
    fn open(&self, plan: &Plan, wanted: &ColumnSet) -> Result<Stream> {
        let input =
            |index: usize| self.stream(plan.inputs()[index], plan.inputs_for(wanted.clone()).swap_remove(index));
        let budget = &self.budget;
        Ok(match &plan.operator {
            Operator::Scan(_) => return Err(Error::failure(FailureKind::NeedsData, "This needs rows from a source.")),
            Operator::Values { .. } | Operator::Buffer { .. } => {
                let (layout, stored) = self.stored(plan, guard::is_per_row())?;
                let batches = match (stored, positions(&layout, wanted)?) {
                    (Stored::Memory(rows), places) => rows.batch.select(&places).into_stream(),
                    (Stored::Disk(run), places) => run.select(places),
                };
                Stream { layout: wanted.clone(), batches }
            }
            Operator::Fetch { request, columns } => {
                Stream { layout: columns.iter().copied().collect(), batches: (self.fetch)(*request)? }
            }
            Operator::Filter { .. } | Operator::Extend { .. } => pipeline::open(self, plan, wanted)?,
            Operator::Sort { keys, .. } => sort::sort(input(0), keys, usize::MAX, budget)?,
            Operator::Slice { input: below, skip, take } => {
                let (skip, take) = (clamp(*skip), take.map_or(usize::MAX, clamp));
                let rows = match &below.operator {
                    Operator::Sort { input, keys } if take < usize::MAX => sort::sort(
                        self.stream(input, below.inputs_for(wanted.clone()).remove(0)),
                        keys,
                        skip.saturating_add(take),
                        budget,
                    )?,
                    _ => input(0),
                };
                Stream { batches: stream::slice(rows.batches, skip, take), ..rows }
            }
            Operator::Distinct { keys, .. } => distinct::distinct(input(0), keys, budget),
            Operator::Group { keys, aggregates, .. } => group::group(input(0), keys, aggregates, wanted, budget)?,
            Operator::Join { join, right_columns } => {
                join::join(input(0), input(1), join, right_columns, wanted, budget)?
            }
            Operator::Nest { join, column, template } => {
                join::nest(input(0), input(1), join, (*column, template), wanted, budget)?
            }
            Operator::Union { .. } => self.union(plan, wanted),
            Operator::Index { column, start, step, .. } => reshape::index(input(0), *column, *start, *step),
            Operator::Unpivot { cells, attribute, value, .. } => {
                reshape::unpivot(input(0), cells, *attribute, *value, wanted)?
            }
            Operator::Unnest { items, column, .. } => reshape::unnest(input(0), items, *column, wanted)?,
            Operator::Barrier { .. } => input(0),
            Operator::Local { columns, operator, .. } => self.local(plan, columns, &**operator, wanted)?,
        })
    }

    /// The rows of a `Values` or a `Buffer`.
    fn stored(&self, plan: &Plan, is_search: bool) -> Result<(ColumnSet, Stored)> {
        match &plan.operator {
            Operator::Values { columns, rows } => Ok((columns.iter().copied().collect(), Stored::Memory(rows.clone()))),
            Operator::Buffer { input, columns, kept } => {
                let layout: ColumnSet = columns.iter().copied().collect();
                let read = || self.stream(input, layout.clone()).batches;
                let stored = buffer::stored(kept, layout.len(), is_search, &self.budget, read)?;
                Ok((layout, stored))
            }
            _ => Err(lost_column()),
        }
    }

    /// A union of unions is flattened, so that a batch does not pass through each of them.
    fn union(&self, plan: &Plan, wanted: &ColumnSet) -> Stream {
        let executor = self.clone();
        let mut pending: Vec<(Plan, Vec<Option<ColumnId>>)> =
            vec![(plan.clone(), wanted.iter().copied().map(Some).collect())];
        let parts = std::iter::from_fn(move || {
            loop {
                let (plan, ids) = pending.pop()?;
                let Operator::Union { inputs, columns } = &plan.operator else {
                    let part = executor.stream(&plan, ids.iter().flatten().copied().collect());
                    let places: Vec<Option<usize>> = ids.iter().map(|id| part.layout.get_index_of(&(*id)?)).collect();
                    return Some(map(part.batches, move |batch| {
                        let column = |at: &Option<usize>| {
                            at.map_or(Column::Vector(Vector::Null(batch.rows)), |at| batch.columns[at].clone())
                        };
                        Ok(Batch { columns: places.iter().map(column).collect(), rows: batch.rows })
                    }));
                };
                let sources: Vec<Option<&Vec<Expr>>> =
                    ids.iter().map(|id| Some(&columns.iter().find(|(own, _)| Some(*own) == *id)?.1)).collect();
                for (at, input) in inputs.iter().enumerate().rev() {
                    pending.push((input.clone(), sources.iter().map(|values| (*values)?[at].as_column()).collect()));
                }
            }
        });
        Stream { layout: wanted.clone(), batches: Box::new(parts.flatten()) }
    }

    fn local(
        &self,
        plan: &Plan,
        columns: &[ColumnId],
        operator: &dyn LocalOperator,
        wanted: &ColumnSet,
    ) -> Result<Stream> {
        let inputs = plan
            .inputs()
            .into_iter()
            .zip(plan.inputs_for(wanted.clone()))
            .map(|(input, ids)| self.stream(input, ids).batches);
        let (places, layout): (Vec<usize>, ColumnSet) =
            columns.iter().copied().enumerate().filter(|(_, id)| wanted.contains(id)).unzip();
        let span = plan.span;
        let batches = operator.run(inputs.collect(), &places).map_err(|error| error.at(span))?;
        Ok(Stream { layout, batches: Box::new(batches.map(move |batch| batch.map_err(|error| error.at(span)))) })
    }
}

impl Stream {
    fn select(self, wanted: &ColumnSet) -> Result<Batches> {
        if self.layout.as_slice() == wanted.as_slice() {
            return Ok(self.batches);
        }
        let places = positions(&self.layout, wanted)?;
        Ok(map(self.batches, move |batch| Ok(batch.select(&places))))
    }
}

impl Keyed {
    fn new<'a>(Stream { layout, batches }: Stream, keys: impl IntoIterator<Item = &'a Expr>) -> Keyed {
        let mut computed = Vec::new();
        let place = |key: &Expr| {
            key.as_column().and_then(|id| layout.get_index_of(&id)).unwrap_or_else(|| {
                computed.push(Computed::new(key, &layout));
                layout.len() + computed.len() - 1
            })
        };
        let keys = keys.into_iter().map(place).collect();
        let width = layout.len() + computed.len();
        let batches = map(batches, move |mut batch| {
            batch.columns.extend(computed::columns(&computed, &layout, &batch)?);
            Ok(batch)
        });
        Keyed { batches, keys, width }
    }
}

fn positions<'a>(layout: &ColumnSet, ids: impl IntoIterator<Item = &'a ColumnId>) -> Result<Vec<usize>> {
    ids.into_iter().map(|id| layout.get_index_of(id).ok_or_else(lost_column)).collect()
}

/// Only a table whose schema is assumed has columns that no operator gives.
fn lost_column() -> Error {
    Error::failure(FailureKind::NeedsData, "This needs a column of a table whose rows are not read.")
}

fn worker_stopped() -> Error {
    Error::failure(FailureKind::Interrupted, "A worker thread stopped.")
}

fn clamp(count: u64) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}
