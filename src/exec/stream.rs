//! Adapters for streams of batches.

use crate::value::{Batch, Batches, Result, guard};

enum Lazily<F> {
    Closed(F),
    Open(Batches),
    Ended,
}

/// Opens a stream when its first batch is asked for, and closes it at its end or first error.
/// A plan may be thousands of these deep.
pub(super) fn lazily(open: impl FnOnce() -> Result<Batches> + 'static) -> Batches {
    Box::new(Guarded(Lazily::Closed(open)))
}

struct Guarded<F>(Lazily<F>);

impl<F: FnOnce() -> Result<Batches>> Iterator for Guarded<F> {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        let next = guard::deeper(|| {
            let mut batches = match std::mem::replace(&mut self.0, Lazily::Ended) {
                Lazily::Closed(open) => open()?,
                Lazily::Open(batches) => batches,
                Lazily::Ended => return Ok(None),
            };
            while let Some(batch) = batches.next().transpose()? {
                guard::poll()?;
                if batch.rows > 0 {
                    self.0 = Lazily::Open(batches);
                    return Ok(Some(batch));
                }
            }
            Ok(None)
        });
        next.transpose()
    }
}

impl<F> Drop for Guarded<F> {
    fn drop(&mut self) {
        guard::grow(|| self.0 = Lazily::Ended);
    }
}

pub(super) fn map(batches: Batches, mut transform: impl FnMut(Batch) -> Result<Batch> + 'static) -> Batches {
    Box::new(batches.map(move |batch| transform(batch?)))
}

/// Replaces each batch by a stream.
pub(super) fn flat_map(batches: Batches, mut expand: impl FnMut(Batch) -> Result<Batches> + 'static) -> Batches {
    Box::new(batches.flat_map(move |batch| {
        batch.and_then(&mut expand).unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))
    }))
}

/// The streams that `next` gives, until it gives none.
pub(super) fn flatten(mut next: impl FnMut() -> Result<Option<Batches>> + 'static) -> Batches {
    let failed = |error| Some(Box::new(std::iter::once(Err(error))) as Batches);
    Box::new(std::iter::from_fn(move || next().unwrap_or_else(failed)).flatten())
}

/// Keeps `held` until the stream has ended.
pub(super) fn holding(batches: Batches, held: impl Sized + 'static) -> Batches {
    lazily(|| {
        Ok(Box::new(batches.inspect(move |_| {
            let _held = &held;
        })))
    })
}

/// Stops reading as soon as it has `take` rows.
pub(super) fn slice(mut batches: Batches, mut skip: usize, mut take: usize) -> Batches {
    Box::new(std::iter::from_fn(move || {
        let batch = (take > 0).then(|| batches.next())??;
        Some(batch.map(|batch| {
            let kept = batch.slice(skip, take);
            skip -= skip.min(batch.rows);
            take -= kept.rows;
            kept
        }))
    }))
}
