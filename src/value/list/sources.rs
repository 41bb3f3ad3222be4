//! Lists whose items are not all in memory.

use std::cell::RefCell;

use super::{Items, List, ListSource};
use crate::value::{Error, Lazy, Result, Rope, guard};

pub(super) struct Counted {
    pub count: usize,
    pub item: Box<dyn Fn(usize) -> Result<Lazy>>,
}

impl ListSource for Counted {
    fn get(&self, index: usize) -> Result<Option<Lazy>> {
        (index < self.count).then(|| guard::deeper(|| (self.item)(index))).transpose()
    }

    fn count(&self) -> Result<usize> {
        Ok(self.count)
    }

    fn known_count(&self) -> Option<usize> {
        Some(self.count)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        guard::grow(|| self.item = Box::new(|_| Ok(Lazy::default())));
    }
}

type Start = Box<dyn Fn() -> Result<Items>>;

pub(super) struct Streamed {
    seen: RefCell<Vec<Lazy>>,
    state: RefCell<Stream>,
}

enum Stream {
    Idle(Start),
    Open(Start, Items),
    Pulling,
    Ended(Result<()>),
}

impl Streamed {
    pub(super) fn new(start: Start) -> Streamed {
        Streamed { seen: RefCell::default(), state: RefCell::new(Stream::Idle(start)) }
    }

    fn pull_to(&self, index: usize) -> Result<()> {
        let (start, items) = match self.state.replace(Stream::Pulling) {
            Stream::Idle(start) => (start, None),
            Stream::Open(start, items) => (start, Some(items)),
            Stream::Pulling => return Err(Error::expression("A cyclic reference was encountered during evaluation.")),
            Stream::Ended(outcome) => {
                self.state.replace(Stream::Ended(outcome.clone()));
                return outcome;
            }
        };
        let pulled = guard::deeper(|| {
            let seen = self.seen.borrow().len();
            let mut items = match items {
                Some(items) => items,
                None => Box::new(
                    start()?.enumerate().filter(move |(at, item)| *at >= seen || item.is_err()).map(|(_, item)| item),
                ),
            };
            for count in seen..=index {
                let Some(item) = items.next().transpose()? else { return Ok(None) };
                guard::tick()?;
                guard::check_items(count + 1)?;
                self.seen.borrow_mut().push(item);
            }
            Ok(Some(items))
        });
        let outcome = pulled.as_ref().map(drop).map_err(Error::clone);
        self.state.replace(match pulled {
            Ok(Some(items)) => Stream::Open(start, items),
            Err(error) if !error.is_catchable() => Stream::Idle(start),
            _ => Stream::Ended(outcome.clone()),
        });
        outcome
    }
}

impl ListSource for Streamed {
    fn get(&self, index: usize) -> Result<Option<Lazy>> {
        if index >= self.seen.borrow().len() {
            self.pull_to(index)?;
        }
        Ok(self.seen.borrow().get(index).cloned())
    }

    fn count(&self) -> Result<usize> {
        self.pull_to(usize::MAX - 1)?;
        Ok(self.seen.borrow().len())
    }

    fn known_count(&self) -> Option<usize> {
        matches!(*self.state.borrow(), Stream::Ended(Ok(()))).then(|| self.seen.borrow().len())
    }
}

impl Drop for Streamed {
    fn drop(&mut self) {
        guard::grow(|| drop((self.seen.take(), self.state.replace(Stream::Pulling))));
    }
}

pub(super) struct Sliced {
    list: List,
    start: usize,
    limit: usize,
}

impl Sliced {
    pub(super) fn new(list: &List, start: usize, count: Option<usize>) -> Sliced {
        let limit = count.unwrap_or(usize::MAX);
        match list.source::<Sliced>() {
            Some(inner) => Sliced {
                list: inner.list.clone(),
                start: inner.start.saturating_add(start),
                limit: if inner.limit == usize::MAX { limit } else { limit.min(inner.limit.saturating_sub(start)) },
            },
            None => Sliced { list: list.clone(), start, limit },
        }
    }
}

impl ListSource for Sliced {
    fn get(&self, index: usize) -> Result<Option<Lazy>> {
        match self.start.checked_add(index) {
            Some(position) if index < self.limit => self.list.get(position),
            _ => Ok(None),
        }
    }

    fn count(&self) -> Result<usize> {
        // A limit lets a slice of an endless list be counted.
        if self.limit == 0 || (self.limit < usize::MAX && self.get(self.limit - 1)?.is_some()) {
            return Ok(self.limit);
        }
        Ok(self.list.count()?.saturating_sub(self.start))
    }

    fn known_count(&self) -> Option<usize> {
        Some(self.list.known_count()?.saturating_sub(self.start).min(self.limit))
    }
}

/// Parts of lists of known length.
pub(super) struct Edited(pub Rope<List>);

impl ListSource for Edited {
    fn get(&self, index: usize) -> Result<Option<Lazy>> {
        self.0.get(index).map_or(Ok(None), |(list, index)| guard::deeper(|| list.get(index)))
    }

    fn count(&self) -> Result<usize> {
        Ok(self.0.count())
    }

    fn known_count(&self) -> Option<usize> {
        Some(self.0.count())
    }
}

impl Drop for Edited {
    fn drop(&mut self) {
        guard::grow(|| self.0 = Rope::default());
    }
}

/// Two lists, of which one is of unknown length.
pub(super) struct Concatenated {
    /// Taken when dropping.
    parts: Vec<List>,
    /// The lists at the leaves, and where those that have been counted end. A chain of `&` is
    /// flattened on first use, so that reading it does not walk the chain for every item.
    flat: RefCell<(Vec<List>, Vec<usize>)>,
    known_count: Option<usize>,
}

impl Concatenated {
    pub(super) fn new(left: List, right: List) -> Concatenated {
        let known_count = left.known_count().zip(right.known_count()).and_then(|(left, right)| left.checked_add(right));
        Concatenated { parts: vec![left, right], flat: RefCell::default(), known_count }
    }

    /// The first leaf that may hold `index`, with its position among the leaves and its offset.
    fn leaf(&self, index: usize) -> Result<Option<(usize, List, usize)>> {
        let (leaves, ends) = &mut *self.flat.borrow_mut();
        let mut pending: Vec<List> =
            if leaves.is_empty() { self.parts.iter().rev().cloned().collect() } else { Vec::new() };
        while let Some(list) = pending.pop() {
            match list.source::<Concatenated>() {
                Some(inner) => pending.extend(inner.parts.iter().rev().cloned()),
                None => leaves.push(list),
            }
            guard::check_items(leaves.len())?;
        }
        let position = ends.partition_point(|end| *end <= index);
        let offset = position.checked_sub(1).map_or(0, |previous| ends[previous]);
        Ok(leaves.get(position).map(|leaf| (position, leaf.clone(), offset)))
    }

    fn note_end(&self, position: usize, leaf: &List, offset: usize) -> Result<()> {
        let end = offset.checked_add(leaf.count()?).ok_or_else(|| Error::limit("A list is too long to count."))?;
        let ends = &mut self.flat.borrow_mut().1;
        if ends.len() == position {
            ends.push(end);
        }
        Ok(())
    }
}

impl ListSource for Concatenated {
    fn get(&self, index: usize) -> Result<Option<Lazy>> {
        while let Some((position, leaf, offset)) = self.leaf(index)? {
            match guard::deeper(|| leaf.get(index - offset))? {
                Some(item) => return Ok(Some(item)),
                None => self.note_end(position, &leaf, offset)?,
            }
        }
        Ok(None)
    }

    fn count(&self) -> Result<usize> {
        if let Some(count) = self.known_count {
            return Ok(count);
        }
        while let Some((position, leaf, offset)) = self.leaf(usize::MAX)? {
            guard::deeper(|| self.note_end(position, &leaf, offset))?;
        }
        Ok(self.flat.borrow().1.last().copied().unwrap_or(0))
    }

    fn known_count(&self) -> Option<usize> {
        self.known_count
    }
}

impl Drop for Concatenated {
    fn drop(&mut self) {
        guard::grow(|| drop((std::mem::take(&mut self.parts), self.flat.take())));
    }
}
