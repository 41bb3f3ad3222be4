//! Items in memory.
//!
//! A list is a window on a buffer that only grows. When a window touches an end of its buffer,
//! `&` adds there and shares the buffer, which no other window can notice.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use super::ListSource;
use crate::value::{Lazy, Result, guard};

#[derive(Clone)]
pub(super) struct Stored {
    buffer: Rc<RefCell<Buffer>>,
    /// Counted from the buffer's original first item.
    start: isize,
    count: usize,
}

struct Buffer {
    items: VecDeque<Lazy>,
    prepended: usize,
    /// Items that are known to be evaluated, counted as a window's start is.
    evaluated: Range<isize>,
}

impl Stored {
    fn offset(&self) -> usize {
        self.buffer.borrow().prepended.saturating_add_signed(self.start)
    }

    fn to_vec(&self) -> Vec<Lazy> {
        self.buffer.borrow().items.range(self.offset()..).take(self.count).cloned().collect()
    }

    pub(super) fn slice(&self, start: usize, count: Option<usize>) -> Stored {
        let skipped = start.min(self.count);
        let count = count.unwrap_or(usize::MAX).min(self.count - skipped);
        Stored { buffer: self.buffer.clone(), start: self.start.saturating_add_unsigned(skipped), count }
    }

    /// Evaluates each item. An M error stays in its item.
    pub(super) fn evaluate(&self) -> Result<()> {
        let own = self.start..self.start.saturating_add_unsigned(self.count);
        let known = self.buffer.borrow().evaluated.clone();
        let touches = known.start <= own.end && own.start <= known.end;
        let known = if touches { known } else { own.start..own.start };
        for position in (own.start..known.start).chain(known.end..own.end) {
            guard::tick()?;
            Lazy::from_result(self.get(position.abs_diff(own.start))?.unwrap_or_default().force())?;
        }
        self.buffer.borrow_mut().evaluated = own.start.min(known.start)..own.end.max(known.end);
        Ok(())
    }

    /// `None` if it would have to copy both, and they have more than `most_copied` items.
    pub(super) fn concat(&self, other: &Stored, most_copied: usize) -> Result<Option<Stored>> {
        let count = self.count + other.count;
        guard::check_items(count)?;
        if self.count >= other.count && self.offset() + self.count == self.buffer.borrow().items.len() {
            let added = other.to_vec();
            self.buffer.borrow_mut().items.extend(added);
            return Ok(Some(Stored { count, ..self.clone() }));
        }
        if self.count < other.count && other.offset() == 0 {
            let added = self.to_vec();
            let mut buffer = other.buffer.borrow_mut();
            buffer.prepended += added.len();
            added.into_iter().rev().for_each(|item| buffer.items.push_front(item));
            let start = other.start.saturating_sub_unsigned(self.count);
            return Ok(Some(Stored { buffer: other.buffer.clone(), start, count }));
        }
        Ok((count <= most_copied).then(|| [self.to_vec(), other.to_vec()].concat().into()))
    }
}

impl ListSource for Stored {
    fn get(&self, index: usize) -> Result<Option<Lazy>> {
        Ok((index < self.count).then(|| self.buffer.borrow().items.get(self.offset() + index).cloned()).flatten())
    }

    fn count(&self) -> Result<usize> {
        Ok(self.count)
    }

    fn known_count(&self) -> Option<usize> {
        Some(self.count)
    }
}

impl From<Vec<Lazy>> for Stored {
    fn from(items: Vec<Lazy>) -> Stored {
        Stored {
            start: 0,
            count: items.len(),
            buffer: Rc::new(RefCell::new(Buffer { items: items.into(), prepended: 0, evaluated: 0..0 })),
        }
    }
}

/// Lists can nest to any depth.
impl Drop for Buffer {
    fn drop(&mut self) {
        guard::grow(|| self.items.clear());
    }
}
