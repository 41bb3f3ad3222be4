//! Batches that a step holds, and from which it then takes rows in any order.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::sync_channel;

use arrow::array::{UInt32Array, new_null_array};
use rayon::prelude::*;

use super::{size, worker_stopped};
use crate::value::{BATCH_ROWS, Batch, Batches, Column, Result, Vector};

/// Fewer rows are not worth a trip to another thread.
pub(super) const FEWEST_ROWS_SHARED: usize = 4 * BATCH_ROWS;

/// Batches as they came, and their size.
#[derive(Default)]
pub(super) struct Held {
    pub batches: Vec<Batch>,
    pub rows: usize,
    pub bytes: usize,
}

/// Unlike one large batch, it does not turn a whole column into cells for the sake of one error.
pub(super) struct Pile {
    columns: Vec<Stored>,
    /// The first row of each batch.
    starts: Vec<usize>,
    pub rows: usize,
    bytes: usize,
}

enum Stored {
    Whole(Vector),
    /// One for each batch, since they are not stored alike.
    Parts(Vec<Column>),
}

impl Held {
    pub fn push(&mut self, batch: Batch) {
        if batch.rows > 0 {
            self.rows += batch.rows;
            self.bytes += size::of_batch(&batch);
            self.batches.push(batch);
        }
    }
}

/// How many of `rows`, which take `bytes`, make a batch of at most `most_bytes`.
pub(super) fn rows_per_batch(rows: usize, bytes: usize, most_bytes: usize) -> usize {
    (most_bytes / (bytes / rows.max(1)).max(1)).clamp(1, BATCH_ROWS)
}

/// An array among the parts, if each of the others is stored like it or has only nulls.
pub(super) fn common_array<'a>(parts: impl Iterator<Item = &'a Column>) -> Option<Vector> {
    let mut filled = parts.map(Column::as_vector).filter(|part| !matches!(part, Some(Vector::Null(_))));
    let Some(first) = filled.next() else { return Some(Vector::Null(0)) };
    let first = first.filter(|first| first.array().is_some())?;
    filled.all(|part| part.is_some_and(|part| part.is_stored_like(first))).then(|| first.clone())
}

/// The parts as vectors that make one array, or else as they are.
fn aligned(parts: Vec<Column>) -> Result<Vec<Vector>, Vec<Column>> {
    let Some(like) = common_array(parts.iter()) else { return Err(parts) };
    let nulls = |rows: usize| like.with_array(&new_null_array(like.array()?.data_type(), rows));
    let vector = |part: &Column| match part.as_vector() {
        Some(Vector::Null(_)) | None => nulls(part.len()).unwrap_or(Vector::Null(part.len())),
        Some(vector) => vector.clone(),
    };
    Ok(parts.iter().map(vector).collect())
}

fn joined(parts: Vec<Vector>) -> Vector {
    match &parts[..] {
        [only] => only.clone(),
        [] | [Vector::Null(_), ..] => Vector::Null(parts.iter().map(Vector::len).sum()),
        _ => Vector::concat(&parts),
    }
}

impl Pile {
    /// The batches have `width` columns.
    pub fn new(Held { batches, rows, bytes }: Held, width: usize) -> Pile {
        let (mut starts, mut next, mut parts) = (Vec::new(), 0, vec![Vec::new(); width]);
        for batch in batches {
            starts.push(next);
            next += batch.rows;
            parts.iter_mut().zip(batch.columns).for_each(|(parts, column)| parts.push(column));
        }
        let (mut regular, mut irregular) = (Vec::new(), Vec::new());
        for parts in parts {
            irregular.push(aligned(parts).map(|vectors| regular.push(vectors)).err());
        }
        // A column's parts are freed as soon as it is joined.
        let whole: Vec<Vector> = match rows < FEWEST_ROWS_SHARED {
            true => regular.into_iter().map(joined).collect(),
            false => regular.into_par_iter().with_max_len(1).map(joined).collect(),
        };
        let mut whole = whole.into_iter().map(Stored::Whole);
        let columns = irregular.into_iter().filter_map(|parts| parts.map(Stored::Parts).or_else(|| whole.next()));
        Pile { columns: columns.collect(), starts, rows, bytes }
    }

    /// A column's values, without their metadata.
    pub fn vector(&self, at: usize) -> Result<Vector> {
        match &self.columns[at] {
            Stored::Whole(vector) => Ok(vector.clone()),
            Stored::Parts(parts) => {
                let vectors = parts.iter().map(|part| part.to_vector().map_err(|(_, error)| error));
                Ok(Vector::concat(&vectors.collect::<Result<Vec<_>>>()?))
            }
        }
    }

    pub fn truncate(&mut self, width: usize) {
        self.columns.truncate(width);
    }

    pub fn rows_per_batch(&self, most_bytes: usize) -> usize {
        rows_per_batch(self.rows, self.bytes, most_bytes)
    }

    /// A null index gives a row of nulls.
    pub fn take(&self, rows: &UInt32Array) -> Batch {
        self.complete(rows, Vec::new())
    }

    /// `taken` has the rows of the first whole columns.
    fn complete(&self, rows: &UInt32Array, taken: Vec<Vector>) -> Batch {
        let mut taken = taken.into_iter();
        let column = |stored: &Stored| match stored {
            Stored::Whole(Vector::Null(_)) => Column::Vector(taken.next().unwrap_or(Vector::Null(rows.len()))),
            Stored::Whole(vector) => Column::Vector(taken.next().unwrap_or_else(|| vector.take(rows))),
            Stored::Parts(parts) => {
                let cell = |row: u32| {
                    let part = self.starts.partition_point(|start| *start <= row as usize) - 1;
                    parts[part].cell(row as usize - self.starts[part])
                };
                Column::from_cells(rows.iter().map(|row| row.map(cell).unwrap_or_default()).collect())
            }
        };
        Batch { columns: self.columns.iter().map(column).collect(), rows: rows.len() }
    }

    /// The rows at `order`, in batches of about `most_bytes` at most. Other threads gather the next few meanwhile.
    pub fn stream(self, order: UInt32Array, most_bytes: usize) -> Batches {
        let (rows, step) = (order.len(), self.rows_per_batch(most_bytes));
        let mut slices = (0..rows).step_by(step).map(move |start| order.slice(start, step.min(rows - start)));
        if rows < FEWEST_ROWS_SHARED {
            return Box::new(slices.map(move |rows| Ok(self.take(&rows))));
        }
        let whole = |stored: &Stored| if let Stored::Whole(vector) = stored { Some(vector.clone()) } else { None };
        let (whole, mut running): (Arc<[Vector]>, _) =
            (self.columns.iter().filter_map(whole).collect(), VecDeque::new());
        let ahead = 2 * rayon::current_num_threads().min(4);
        Box::new(std::iter::from_fn(move || {
            for rows in slices.by_ref().take(ahead - running.len()) {
                let (whole, (sender, receiver)) = (whole.clone(), sync_channel(1));
                rayon::spawn(move || {
                    let taken = whole.iter().map(|vector| vector.take(&rows)).collect();
                    // The reader may have stopped early.
                    let _ = sender.send((rows, taken));
                });
                running.push_back(receiver);
            }
            let gathered = running.pop_front()?.recv().map_err(|_| worker_stopped());
            Some(gathered.map(|(rows, taken)| self.complete(&rows, taken)))
        }))
    }
}
