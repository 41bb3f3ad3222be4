//! Reads a table once, and keeps its rows: in memory if they fit the budget, and else on disk.

use std::cell::Cell;
use std::rc::Rc;

use super::budget::Budget;
use super::pile::{self, Held};
use super::spill::{Run, SpillFile};
use crate::plan::{Kept, Rows};
use crate::value::{Batch, Batches, Lazy, Result};

/// A table on disk that is searched this often is loaded after all, or each search would read all of it.
const SEARCHES_BEFORE_LOADING: usize = 24;

pub(super) enum Stored {
    Memory(Rc<Rows>),
    Disk(Run),
}

struct OnDisk {
    run: Run,
    searches: Cell<usize>,
}

/// What is kept of a table of `width` columns, which `read` gives if nothing is kept yet. `is_search` says that more
/// reads like this one will probably follow.
pub(super) fn stored(
    kept: &Kept,
    width: usize,
    is_search: bool,
    budget: &Rc<Budget>,
    read: impl FnOnce() -> Batches,
) -> Result<Stored> {
    if let Some(rows) = kept.rows.get() {
        return Ok(Stored::Memory(rows.clone()));
    }
    let Some(OnDisk { run, searches }) = kept.storage.get().and_then(|storage| storage.downcast_ref()) else {
        return fill(kept, width, budget, read());
    };
    searches.update(|count| count + usize::from(is_search));
    if searches.get() <= SEARCHES_BEFORE_LOADING {
        return Ok(Stored::Disk(run.clone()));
    }
    let rows = Rows::new(Batch::collect(run.clone().read(), width)?);
    Ok(Stored::Memory(kept.rows.get_or_init(|| rows).clone()))
}

fn fill(kept: &Kept, width: usize, budget: &Rc<Budget>, mut batches: Batches) -> Result<Stored> {
    let (mut held, mut share, mut fits) = (Held::default(), budget.share(), true);
    while fits && let Some(batch) = batches.next() {
        held.push(batch?);
        fits = share.holds(held.rows, held.bytes);
    }
    // In one batch, a column that is not stored alike throughout takes a cell for each row.
    let is_irregular = |at: &usize| pile::common_array(held.batches.iter().map(|batch| &batch.columns[*at])).is_none();
    let cells = (0..width).filter(is_irregular).count() * held.rows;
    if fits && share.holds(held.rows, held.bytes + cells * size_of::<Lazy>()) {
        let rows = Rows::new(Batch::collect(held.batches.into_iter().map(Ok), width)?);
        kept.storage.get_or_init(|| Box::new(share));
        return Ok(Stored::Memory(kept.rows.get_or_init(|| rows).clone()));
    }
    let mut run = SpillFile::new(budget).run();
    held.batches.into_iter().try_for_each(|batch| run.push(&batch))?;
    drop(share);
    batches.try_for_each(|batch| run.push(&batch?))?;
    kept.storage.get_or_init(|| Box::new(OnDisk { run: run.clone(), searches: Cell::new(0) }));
    Ok(Stored::Disk(run))
}
