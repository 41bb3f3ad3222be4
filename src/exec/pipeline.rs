//! A run of filters and computed columns, done in one pass over each batch.
//!
//! The steps at its start that have kernels run on every core. The query's own thread does the
//! rest, and takes over any batch on which a kernel gives up.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};

use super::buffer::Stored;
use super::computed::Computed;
use super::kernels::{self, Kernel};
use super::{Executor, Stream, positions, size, worker_stopped};
use crate::plan::{ColumnId, ColumnSet, Expr, ExprKind, Operator, Plan};
use crate::syntax::ast::BinaryOp;
use crate::value::{BATCH_BYTES, Batch, Batches, Column, DataType, Key, Result, Vector, VectorBatch};

/// A smaller batch is not worth a trip to another thread.
const FEWEST_ROWS_SENT: usize = 2048;
/// A function may make a long text of a short row, so its first batch is small, and the later ones are as large as fits.
const FIRST_ROWS: usize = 32;
const MOST_GROWTH: usize = 16;
/// A table in memory gets an index when it is filtered by a key this often.
const LOOKUPS_BEFORE_INDEX: usize = 3;

/// What a step does with its expression's values.
#[derive(Clone)]
struct Effect {
    /// The slot to fill, or `None` for a filter.
    slot: Option<usize>,
    /// The slots that no later step needs. An unused slot is an empty vector.
    released: Vec<usize>,
}

struct Pipeline {
    input: Batches,
    /// The input's columns, and then those of the steps.
    layout: ColumnSet,
    steps: Vec<(Computed, Effect)>,
    parallel: Arc<[(Kernel, Effect)]>,
    outputs: Vec<usize>,
    running: VecDeque<Job>,
    batches_given: usize,
    /// Set if a step may widen rows: how many to take at once.
    most_rows: Option<usize>,
    /// What is left of a batch that had more.
    rest: Option<Batch>,
}

enum Job {
    Here(Result<Batch>),
    /// Gives the slots, and the number of steps that were done.
    Away(Receiver<(VectorBatch, usize)>),
}

pub(super) fn open(executor: &Executor, top: &Plan, wanted: &ColumnSet) -> Result<Stream> {
    let (mut plan, mut needed) = (top, wanted.clone());
    let mut steps: Vec<(&Expr, Option<ColumnId>, Vec<ColumnId>)> = Vec::new();
    loop {
        let (input, expr, column) = match &plan.operator {
            Operator::Filter { input, predicate } => (input, predicate, None),
            Operator::Extend { input, column, value } => (input, value, Some(*column)),
            _ => break,
        };
        if column.is_none_or(|column| needed.swap_remove(&column)) {
            let last_used = expr.columns().into_iter().filter(|id| needed.insert(*id)).collect();
            steps.push((expr, column, last_used));
        }
        plan = input;
    }
    steps.reverse();
    let input = match steps.first() {
        Some((predicate, None, _)) => looked_up(executor, plan, predicate, &needed)?,
        _ => None,
    };
    let input = input.unwrap_or_else(|| executor.stream(plan, needed.clone()).batches);
    let mut layout = needed;
    layout.extend(steps.iter().filter_map(|(_, column, _)| *column));
    let step = |(expr, column, last_used): &(&Expr, Option<ColumnId>, Vec<ColumnId>)| {
        let effect =
            Effect { slot: column.and_then(|id| layout.get_index_of(&id)), released: positions(&layout, last_used)? };
        Ok((Computed::new(expr, &layout), effect))
    };
    let is_of_any_size = |expr: &Expr| matches!(expr.facts.ty, DataType::Text | DataType::Binary | DataType::Unknown);
    let any_size: Vec<bool> = steps.iter().map(|(expr, column, _)| column.is_some() && is_of_any_size(expr)).collect();
    let steps = steps.iter().map(step).collect::<Result<Vec<_>>>()?;
    let may_widen = steps.iter().zip(any_size).any(|((computed, _), is_any)| is_any && computed.kernel.is_none());
    let parallel =
        steps.iter().map_while(|(computed, effect)| Some((computed.kernel.clone()?, effect.clone()))).collect();
    let outputs = positions(&layout, wanted)?;
    let (running, most_rows) = (VecDeque::new(), may_widen.then_some(FIRST_ROWS));
    let pipeline =
        Pipeline { input, layout, steps, parallel, outputs, running, batches_given: 0, most_rows, rest: None };
    Ok(Stream { layout: wanted.clone(), batches: Box::new(pipeline) })
}

/// For a table in memory that is filtered by a key again and again, the rows that an index finds.
fn looked_up(executor: &Executor, table: &Plan, predicate: &Expr, needed: &ColumnSet) -> Result<Option<Batches>> {
    let equality = |part: &Expr| match &part.kind {
        ExprKind::Binary(BinaryOp::Equal, left, right) => {
            let (column, value) =
                left.as_column().zip(right.as_constant()).or(right.as_column().zip(left.as_constant()))?;
            Some((column, Key::from(value.to_scalar()?)))
        }
        _ => None,
    };
    let (ids, key): (Vec<ColumnId>, Vec<Key>) = predicate.operands(BinaryOp::And).iter().map_while(equality).unzip();
    if ids.is_empty() || !matches!(table.operator, Operator::Values { .. } | Operator::Buffer { .. }) {
        return Ok(None);
    }
    let (layout, Stored::Memory(rows)) = executor.stored(table, true)? else { return Ok(None) };
    if rows.count_lookup() < LOOKUPS_BEFORE_INDEX {
        return Ok(None);
    }
    match rows.matching(&positions(&layout, &ids)?, &key) {
        Ok(found) => Ok(Some(rows.batch.select(&positions(&layout, needed)?).take(&found.into()).into_stream())),
        // The filter itself says whether it meets that error.
        Err(error) if error.is_catchable() => Ok(None),
        Err(failure) => Err(failure),
    }
}

impl Pipeline {
    fn next_input(&mut self) -> Option<Result<Batch>> {
        let batch = self.rest.take().map(Ok).or_else(|| self.input.next())?;
        Some(batch.map(|batch| match self.most_rows.filter(|most| batch.rows > *most) {
            Some(most) => {
                self.rest = Some(batch.slice(most, usize::MAX));
                batch.slice(0, most)
            }
            None => batch,
        }))
    }

    fn note_width(&mut self, output: &Batch) {
        if let Some(most) = &mut self.most_rows {
            let row_bytes = output.columns.iter().map(size::of_scalars).sum::<usize>() / output.rows.max(1);
            *most = (BATCH_BYTES / row_bytes.max(1)).clamp(1, most.saturating_mul(MOST_GROWTH));
        }
    }

    fn start(&self, batch: Batch) -> Job {
        let is_worthwhile = batch.rows >= FEWEST_ROWS_SENT && !self.parallel.is_empty() && self.batches_given > 0;
        let vectors = is_worthwhile
            .then(|| batch.columns.iter().map(|column| column.as_vector().cloned()).collect::<Option<Vec<_>>>());
        let Some(mut columns) = vectors.flatten() else { return Job::Here(Ok(batch)) };
        columns.resize(self.layout.len(), Vector::Null(0));
        let (steps, (sender, receiver)) = (self.parallel.clone(), sync_channel(1));
        let mut slots = VectorBatch { columns, rows: batch.rows };
        rayon::spawn(move || {
            let done =
                steps.iter().take_while(|(kernel, effect)| run_kernel(kernel, effect, &mut slots).is_some()).count();
            // The reader may have stopped early.
            let _ = sender.send((slots, done));
        });
        Job::Away(receiver)
    }

    fn finish(&self, mut slots: Batch, done: usize) -> Result<Batch> {
        let unused = Column::Vector(Vector::Null(0));
        slots.columns.resize(self.layout.len(), unused.clone());
        for (computed, effect) in &self.steps[done..] {
            let selection = match effect.slot {
                _ if slots.rows == 0 => break,
                Some(slot) => {
                    slots.columns[slot] = computed.column(&self.layout, &slots.columns, slots.rows)?;
                    None
                }
                None => Some(computed.selection(&self.layout, &slots.columns, slots.rows)?),
            };
            effect.released.iter().for_each(|slot| slots.columns[*slot] = unused.clone());
            if let Some(selection) = selection.filter(|selection| selection.len() < slots.rows) {
                slots
                    .columns
                    .iter_mut()
                    .filter(|column| column.len() > 0)
                    .for_each(|column| *column = column.take(&selection));
                slots.rows = selection.len();
            }
        }
        Ok(slots.select(&self.outputs))
    }
}

fn run_kernel(kernel: &Kernel, effect: &Effect, slots: &mut VectorBatch) -> Option<()> {
    let values = kernel.run(&|at| slots.columns.get(at), slots.rows)?;
    let selection = match effect.slot {
        Some(slot) => {
            slots.columns[slot] = values;
            None
        }
        None => Some(kernels::selection(&values)?),
    };
    effect.released.iter().for_each(|slot| slots.columns[*slot] = Vector::Null(0));
    if let Some(selection) = selection.filter(|selection| selection.len() < slots.rows) {
        slots.columns.iter_mut().filter(|column| column.len() > 0).for_each(|column| *column = column.take(&selection));
        slots.rows = selection.len();
    }
    Some(())
}

impl Iterator for Pipeline {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        // Nothing is read ahead for a reader that wants only the first rows.
        while self.running.is_empty()
            || (matches!(self.running.back(), Some(Job::Away(_)))
                && self.running.len() <= 2 * rayon::current_num_threads())
        {
            let Some(batch) = self.next_input() else { break };
            let job = batch.map_or_else(|error| Job::Here(Err(error)), |batch| self.start(batch));
            self.running.push_back(job);
        }
        self.batches_given += 1;
        let output = match self.running.pop_front()? {
            Job::Here(batch) => batch.and_then(|batch| self.finish(batch, 0)),
            Job::Away(receiver) => match receiver.recv() {
                Ok((slots, done)) => self.finish(slots.into(), done),
                Err(_) => Err(worker_stopped()),
            },
        };
        Some(output.inspect(|output| self.note_width(output)))
    }
}
