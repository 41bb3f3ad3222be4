//! A join whose held side does not fit: both sides are split by their keys, and joined partition by partition.

use std::cell::RefCell;
use std::rc::Rc;

use super::Side;
use super::table::{Loaded, fate};
use crate::exec::budget::Budget;
use crate::exec::interner::{Interner, Lookup};
use crate::exec::order::By;
use crate::exec::spill::{self, Partitions, Run, Runs};
use crate::plan::JoinKind;
use crate::value::{Batch, Batches, Result};

/// The position of the first held row. Those that match nothing come after all of the other side.
const FIRST_HELD: i64 = 1 << 62;

struct Join {
    /// Both take their positions too.
    streamed: Side,
    held: Side,
    kind: JoinKind,
    gives_unmatched: bool,
    budget: Rc<Budget>,
    runs: Runs,
}

/// Gives the columns that are taken from the streamed side, its position, those taken from the held side, and its
/// position, which is null where there is no match.
pub fn join(
    (mut streamed_rows, streamed): (Batches, &Side),
    (held_rows, held): (Batches, &Side),
    kind: JoinKind,
    budget: &Rc<Budget>,
) -> Result<Batches> {
    let mut next = FIRST_HELD;
    let held_runs = split(held_rows.map(|batch| Ok(spill::add_positions(batch?, &mut next))), held, 0, budget)?;
    let (mut partitions, mut next) = (Partitions::new(&streamed.keys, 0, budget), 0);
    // The rows before an M error come first, as they do in memory.
    let error = match streamed_rows.try_for_each(|batch| partitions.push(spill::add_positions(batch?, &mut next))) {
        Err(failure) if !failure.is_catchable() => return Err(failure),
        outcome => outcome.err(),
    };
    drop(streamed_rows);
    let with_position = |side: &Side| Side { taken: [&side.taken[..], &[side.width]].concat(), ..side.clone() };
    let mut join = Join {
        streamed: with_position(streamed),
        held: with_position(held),
        kind,
        gives_unmatched: kind == JoinKind::FullOuter && error.is_none(),
        budget: budget.clone(),
        runs: Runs::new(vec![By::ascending(streamed.taken.len())], budget),
    };
    join.each(partitions.finish()?, held_runs, 1)?;
    Ok(Box::new(join.runs.merge(usize::MAX)?.chain(error.map(Err))))
}

fn split(
    mut batches: impl Iterator<Item = Result<Batch>>,
    side: &Side,
    level: u64,
    budget: &Rc<Budget>,
) -> Result<Vec<Run>> {
    let mut partitions = Partitions::new(&side.keys, level, budget);
    batches.try_for_each(|batch| partitions.push(batch?))?;
    partitions.finish()
}

impl Join {
    fn each(&mut self, streamed: Vec<Run>, held: Vec<Run>, level: u64) -> Result<()> {
        let all: usize = held.iter().map(|run| run.rows).sum();
        for (streamed, held) in streamed.into_iter().zip(held) {
            if streamed.rows == 0 && !self.gives_unmatched {
                continue;
            }
            let loaded = Loaded::new(&mut held.clone().read(), &self.held, Rc::default(), &self.budget)?;
            if loaded.held.rows == held.rows {
                self.pair(streamed, loaded, true)?;
                continue;
            }
            drop(loaded);
            // If splitting has done so little, most of the rows have one key.
            if held.rows > all / 4 * 3 {
                self.in_parts(&streamed, held)?;
            } else {
                let streamed = split(streamed.read(), &self.streamed, level, &self.budget)?;
                let held = split(held.read(), &self.held, level, &self.budget)?;
                self.each(streamed, held, level + 1)?;
            }
        }
        Ok(())
    }

    /// Pairs all streamed rows with one part of the held rows after the other.
    fn in_parts(&mut self, streamed: &Run, held: Run) -> Result<()> {
        let mut interner = Interner::default();
        held.select(self.held.keys.clone()).try_for_each(|keys| interner.numbers(&keys?, Lookup::Add).map(drop))?;
        let (interner, mut rest, mut is_first) = (Rc::new(RefCell::new(interner)), held.read(), true);
        while rest.len() > 0 && (is_first || fate(self.kind, true).1) {
            let part = Loaded::new(&mut rest, &self.held, interner.clone(), &self.budget)?;
            self.pair(streamed.clone(), part, std::mem::take(&mut is_first))?;
        }
        Ok(())
    }

    fn pair(&mut self, streamed: Run, held: Loaded, is_first_part: bool) -> Result<()> {
        let table = held.into_table(&self.held, is_first_part);
        self.runs.write(table.clone().pairs(Box::new(streamed.read()), self.streamed.clone(), self.kind))?;
        if !self.gives_unmatched {
            return Ok(());
        }
        let nulls = self.streamed.taken.len();
        self.runs.write(table.unmatched(nulls).map(|batch| {
            let mut batch = batch?;
            batch.columns[nulls - 1] = batch.columns[batch.columns.len() - 1].clone();
            Ok(batch)
        }))
    }
}
