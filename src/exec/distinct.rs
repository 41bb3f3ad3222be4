//! Keeps the first row for each key. The rows stream through for as long as their keys fit in memory.

use std::rc::Rc;

use super::budget::Budget;
use super::keys::Keys;
use super::order::By;
use super::spill::Runs;
use super::{Keyed, Stream, stream};
use crate::plan::Expr;
use crate::value::{Batch, Batches, Result};

pub(super) fn distinct(input: Stream, keys: &[Expr], budget: &Rc<Budget>) -> Stream {
    let layout = input.layout.clone();
    let (Keyed { mut batches, keys, width }, shown) = (Keyed::new(input, keys), layout.len());
    let mut state = Some(Distinct::new(keys, width, budget));
    let mut firsts = move || loop {
        let Some(distinct) = &mut state else { return batches.next() };
        let error = match batches.next().map(|batch| distinct.push(batch?)) {
            Some(Err(error)) if error.is_catchable() => Some(Err(error)),
            Some(result) => return Some(result),
            None => None,
        };
        // The rows before an M error come first, as they do in memory.
        let rest = state.take()?;
        batches = Box::new(stream::lazily(move || rest.finish()).chain(error));
    };
    let shown = Vec::from_iter(0..shown);
    Stream { layout, batches: Box::new(std::iter::from_fn(move || Some(firsts()?.map(|batch| batch.select(&shown))))) }
}

pub(super) struct Distinct {
    keys: Keys,
    width: usize,
}

impl Distinct {
    pub fn new(keys: Vec<usize>, width: usize, budget: &Rc<Budget>) -> Distinct {
        Distinct { keys: Keys::new(keys, budget), width }
    }

    /// The rows that are already known to be the first of their keys.
    pub fn push(&mut self, batch: Batch) -> Result<Batch> {
        Ok(self.keys.admit(batch, 0)?.first_rows())
    }

    /// The other first rows, which all come later.
    pub fn finish(self) -> Result<Batches> {
        let overflow = self.keys.finish()?;
        let mut runs = Runs::new(vec![By::ascending(self.width)], &overflow.budget);
        overflow.drain(|keys, rows| runs.write(rows.map(|batch| Ok(keys.admit(batch?, 0)?.first_rows()))))?;
        runs.merge(self.width)
    }
}
