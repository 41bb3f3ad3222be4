//! Fingerprints rows as they pass. A first load takes all rows of the window, so it need not probe them beforehand.

use arrow::array::Array;

use super::probe::Prober;
use crate::refresh::plan::detect::Mode;
use crate::refresh::plan::fingerprint::DayCounts;
use crate::refresh::plan::mapping::Mapped;
use crate::value::{DataType, Date, Scalar, Vector, VectorBatch};

#[derive(Clone, Copy)]
pub struct Passing {
    /// The position of the change column among the loaded ones.
    stamp: usize,
    hash: fn(i64) -> i64,
}

impl Passing {
    /// `None` unless the loaded `columns` are enough to give what `prober` would.
    pub fn of(prober: &Prober, columns: &[Mapped], date: usize) -> Option<Passing> {
        let field = prober.spec.stamp.as_ref().filter(|field| field.facts.ty == DataType::DateTime)?;
        let stamp = columns.iter().position(|column| column.field.id == field.id)?;
        let hash = prober.statement.language.dialect()?.datetime_hash()?;
        let hash = match prober.spec.mode {
            Mode::Max => |_| 0,
            Mode::Stamps => hash,
            Mode::Checksum | Mode::Polling => return None,
        };
        let is_changed =
            prober.statement.has_local_steps() || columns[stamp].is_converted || columns[date].is_converted;
        (!is_changed).then_some(Passing { stamp, hash })
    }

    /// Adds rows that have these days. `None` if one has no stamp, since only the source can hash such a row.
    pub fn count(self, mut counts: DayCounts, batch: &VectorBatch, days: &[Option<Date>]) -> Option<DayCounts> {
        let stamps = &batch.columns[self.stamp];
        let Vector::DateTime(array) = stamps else { return None };
        let (ticks, mut first) = ((array.null_count() == 0).then_some(array.values())?, 0);
        for run in days.chunk_by(|left, right| left == right) {
            let rows = first..first + run.len();
            let greatest = rows.clone().max_by_key(|row| ticks[*row]).map_or(Scalar::Null, |row| stamps.get(row));
            let hashes = ticks[rows].iter().map(|ticks| i128::from((self.hash)(*ticks))).sum();
            counts.entry(run[0]).or_default().add(run.len() as u64, Some(greatest), hashes);
            first += run.len();
        }
        Some(counts)
    }
}
