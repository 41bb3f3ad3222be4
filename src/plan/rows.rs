//! Rows in memory, with the hash indexes that lookups have asked for.

use std::any::Any;
use std::cell::{Cell, LazyCell, OnceCell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::value::{Batch, Key, Result, Rope, guard};

type Index = HashMap<SmallVec<[Key; 1]>, SmallVec<[u32; 2]>>;

pub struct Rows {
    /// Put together from `pieces` when it is first read, so that a loop which edits a table copies no rows.
    pub batch: LazyCell<Batch, Box<dyn FnOnce() -> Batch>>,
    pub pieces: Rope<Rc<Batch>>,
    indexes: RefCell<HashMap<Vec<usize>, Rc<Index>>>,
    lookups: Cell<usize>,
}

/// What a buffer has read.
#[derive(Default)]
pub struct Kept {
    pub rows: OnceCell<Rc<Rows>>,
    /// The engine's own: the rows' share of its memory, or the file that they are in.
    pub storage: OnceCell<Box<dyn Any>>,
}

impl Rows {
    pub fn new(batch: Batch) -> Rc<Rows> {
        let (width, count) = (batch.columns.len(), batch.rows);
        Rows::of_pieces(Rope::of(Rc::new(batch), count), width)
    }

    /// Each piece has `width` columns.
    pub fn of_pieces(pieces: Rope<Rc<Batch>>, width: usize) -> Rc<Rows> {
        let own = pieces.clone();
        let join = move || {
            Batch::concat(own.pieces().map(|(piece, rows)| piece.slice(rows.start, rows.len())).collect(), width)
        };
        let batch = LazyCell::new(Box::new(join) as Box<dyn FnOnce() -> Batch>);
        Rc::new(Rows { batch, pieces, indexes: RefCell::default(), lookups: Cell::new(0) })
    }

    pub fn count(&self) -> usize {
        self.pieces.count()
    }

    /// Counts a search that an index could serve, and gives the count so far.
    pub fn count_lookup(&self) -> usize {
        self.lookups.update(|count| count.saturating_add(1));
        self.lookups.get()
    }

    /// The rows, in order, whose columns at `positions` equal `key`.
    pub fn matching(&self, positions: &[usize], key: &[Key]) -> Result<Vec<u32>> {
        let known = self.indexes.borrow().get(positions).cloned();
        let index = match known {
            Some(index) => index,
            None => {
                let index = Rc::new(self.index(positions)?);
                self.indexes.borrow_mut().insert(positions.to_vec(), index.clone());
                index
            }
        };
        Ok(index.get(key).map(|rows| rows.to_vec()).unwrap_or_default())
    }

    fn index(&self, positions: &[usize]) -> Result<Index> {
        let mut index = Index::default();
        for row in 0..self.batch.rows {
            guard::tick()?;
            let key =
                positions.iter().map(|at| Key::of(&self.batch.columns[*at].value(row)?)).collect::<Result<_>>()?;
            index.entry(key).or_default().push(row as u32);
        }
        Ok(index)
    }
}
