//! Reads rows that are sorted by a label, in pieces that never part two rows with one label.

use super::keys::Numbered;
use super::spill::integers;
use crate::value::{Batch, Batches, Result};

pub(super) struct Clusters {
    batches: std::iter::Fuse<Batches>,
    label: usize,
    rest: Option<Result<Batch>>,
}

impl Clusters {
    /// The column at `label` has integers.
    pub fn new(batches: Batches, label: usize) -> Clusters {
        Clusters { batches: batches.fuse(), label, rest: None }
    }

    /// Gives `add` a batch, and then the rows that have its last label. Their labels are numbered from zero. Says
    /// whether there were any rows.
    pub fn next(&mut self, mut add: impl FnMut(Numbered) -> Result<()>) -> Result<bool> {
        let (mut last, mut count) = (None, 0);
        while let Some(batch) = self.rest.take().or_else(|| self.batches.next()) {
            let batch = match batch {
                // An M error comes after the last row of a label.
                Err(error) if error.is_catchable() && count > 0 => {
                    self.rest = Some(Err(error));
                    break;
                }
                batch => batch?,
            };
            let labels = integers(&batch.columns[self.label]);
            let end = last.map_or(batch.rows, |last| labels.partition_point(|label| *label == last));
            let mut next = count;
            let numbers = labels[..end].iter().map(|label| {
                next += u32::from(last.replace(*label) != Some(*label));
                next - 1
            });
            add(Numbered::new(batch.slice(0, end), numbers.collect(), &mut count))?;
            if end < batch.rows {
                self.rest = Some(Ok(batch.slice(end, usize::MAX)));
                break;
            }
        }
        Ok(count > 0)
    }
}
