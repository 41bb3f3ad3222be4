//! A stable sort. It writes a sorted run to disk whenever its rows pass the budget, and merges the runs at the end.
//! With a limit, it holds only the best rows so far.

use std::rc::Rc;

use arrow::array::UInt32Array;

use super::budget::{Budget, Share};
use super::order::{self, By};
use super::pile::{Held, Pile};
use super::spill::Runs;
use super::{BATCH_BYTES, Keyed, Stream, stream};
use crate::plan::SortKey;
use crate::value::{BATCH_ROWS, Batch, Batches, Result, ops};

pub(super) fn sort(input: Stream, keys: &[SortKey], limit: usize, budget: &Rc<Budget>) -> Result<Stream> {
    let layout = input.layout.clone();
    let input = Keyed::new(input, keys.iter().map(|key| &key.value));
    let by = input.keys.iter().zip(keys).map(|(column, key)| By { column: *column, descending: key.descending });
    let (mut sorter, mut batches) = (Sorter::new(by.collect(), input.width, limit, budget), input.batches.peekable());
    while let Some(mut batch) = batches.next().transpose()? {
        // One row is in order, whatever its key is.
        if batch.rows == 1 && sorter.is_empty() && batches.peek().is_none() {
            batch.columns.truncate(layout.len());
            return Ok(Stream { layout, batches: batch.into_stream() });
        }
        check_keys(&batch, &input.keys, keys)?;
        sorter.push(batch)?;
    }
    Ok(Stream { batches: sorter.finish(layout.len())?, layout })
}

/// Fails at the first row with a key that is an error, or that has no order.
fn check_keys(batch: &Batch, columns: &[usize], keys: &[SortKey]) -> Result<()> {
    let cells = columns.iter().map(|at| &batch.columns[*at]).zip(keys);
    let cells: Vec<_> = cells.filter(|(column, _)| column.as_vector().is_none()).collect();
    for row in (0..batch.rows).take_while(|_| !cells.is_empty()) {
        for (column, key) in &cells {
            // Every pair is in order if each value is with itself.
            let order = column.value(row).and_then(|value| ops::compare(&value, &value));
            order.map_err(|error| error.at(key.value.span))?;
        }
    }
    Ok(())
}

pub(super) struct Sorter {
    keys: Vec<By>,
    width: usize,
    limit: usize,
    held: Held,
    share: Share,
    runs: Runs,
}

impl Sorter {
    /// Rows beyond the first `limit` may be left out.
    pub fn new(keys: Vec<By>, width: usize, limit: usize, budget: &Rc<Budget>) -> Sorter {
        let runs = Runs::new(keys.clone(), budget);
        Sorter { keys, width, limit, held: Held::default(), share: budget.share(), runs }
    }

    fn is_empty(&self) -> bool {
        self.held.rows == 0 && self.runs.is_empty()
    }

    pub fn push(&mut self, batch: Batch) -> Result<()> {
        self.held.push(batch);
        if self.held.rows > self.limit.saturating_mul(2).max(BATCH_ROWS) {
            let (pile, order) = self.sorted()?;
            self.held.push(pile.take(&order));
        }
        if !self.share.holds(self.held.rows, self.held.bytes + self.held.rows * order::BYTES_PER_ROW) {
            self.spill()?;
        }
        Ok(())
    }

    fn sorted(&mut self) -> Result<(Pile, UInt32Array)> {
        let pile = Pile::new(std::mem::take(&mut self.held), self.width);
        let order = order::order(&pile, &self.keys, self.limit)?;
        Ok((pile, order))
    }

    fn spill(&mut self) -> Result<()> {
        let (pile, order) = self.sorted()?;
        self.runs.write(pile.stream(order, self.share.budget.block_bytes()))
    }

    /// The first `width` columns of the rows, in order.
    pub fn finish(mut self, width: usize) -> Result<Batches> {
        if !self.runs.is_empty() {
            self.spill()?;
            return self.runs.merge(width);
        }
        let (mut pile, order) = self.sorted()?;
        pile.truncate(width);
        Ok(stream::holding(pile.stream(order, BATCH_BYTES), self.share))
    }
}
