//! Lists. Their items are lazy, and so may their length be.

mod search;
mod sources;
mod stored;

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::{Lazy, Result, Rope, Value, guard};
use search::Index;
use sources::{Concatenated, Counted, Edited, Streamed};
use stored::Stored;

pub type Items = Box<dyn Iterator<Item = Result<Lazy>>>;

#[derive(Clone)]
pub struct List(Rc<Inner<dyn ListSource>>);

struct Inner<S: ?Sized> {
    searches: Cell<u8>,
    index: RefCell<Option<Box<Index>>>,
    /// What each aggregate has made of it.
    totals: RefCell<Vec<(&'static str, Value)>>,
    source: S,
}

/// Where a list's items come from.
pub trait ListSource: Any {
    fn get(&self, index: usize) -> Result<Option<Lazy>>;

    fn count(&self) -> Result<usize>;

    /// The count, if nothing must be evaluated to know it.
    fn known_count(&self) -> Option<usize>;
}

impl List {
    pub fn from_source(source: impl ListSource) -> List {
        List(Rc::new(Inner { searches: Cell::new(0), index: RefCell::new(None), totals: RefCell::default(), source }))
    }

    /// `count` items that take no memory. `item` must be cheap, as it runs on every access.
    pub fn counted(count: usize, item: impl Fn(usize) -> Result<Lazy> + 'static) -> List {
        List::from_source(Counted { count, item: Box::new(item) })
    }

    /// Items that are pulled as far as someone looks, and then kept. The list may be endless.
    /// `start` runs again only after a failure of the host.
    pub fn streamed(start: impl Fn() -> Result<Items> + 'static) -> List {
        List::from_source(Streamed::new(Box::new(start)))
    }

    /// The source, if it is a `T`.
    pub fn source<T: ListSource>(&self) -> Option<&T> {
        (&self.0.source as &dyn Any).downcast_ref()
    }

    pub fn get(&self, index: usize) -> Result<Option<Lazy>> {
        self.0.source.get(index)
    }

    pub fn count(&self) -> Result<usize> {
        self.0.source.count()
    }

    pub fn known_count(&self) -> Option<usize> {
        self.0.source.known_count()
    }

    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.get(0)?.is_none())
    }

    /// The items, unevaluated. It ends after an error.
    pub fn iter(&self) -> impl Iterator<Item = Result<Lazy>> + use<> {
        let (list, mut next) = (self.clone(), Some(0));
        std::iter::from_fn(move || {
            let index = next.take()?;
            let item = guard::tick().and_then(|()| list.get(index)).transpose()?;
            next = item.is_ok().then_some(index + 1);
            Some(item)
        })
    }

    /// The items, evaluated one at a time.
    pub fn values(&self) -> impl Iterator<Item = Result<Value>> + use<> {
        self.iter().map(|item| item?.force())
    }

    /// All items in memory, unevaluated.
    pub fn to_vec(&self) -> Result<Vec<Lazy>> {
        guard::check_items(self.known_count().unwrap_or(0))?;
        self.iter().collect()
    }

    /// All items in memory, evaluated.
    pub fn to_values(&self) -> Result<Vec<Value>> {
        guard::check_items(self.known_count().unwrap_or(0))?;
        self.values().collect()
    }

    /// `List.Buffer`. Items that an earlier call has evaluated are not visited again.
    pub fn buffered(&self) -> Result<List> {
        match self.source::<Stored>() {
            Some(stored) => stored.evaluate().map(|()| self.clone()),
            None => self.to_vec()?.iter().map(|item| Lazy::from_result(item.force())).collect(),
        }
    }

    /// What the aggregate `name` makes of the list. It is computed once, however many rows ask for it.
    pub fn total(&self, name: &'static str, compute: impl FnOnce() -> Result<Value>) -> Result<Value> {
        if let Some((_, total)) = self.0.totals.borrow().iter().find(|(own, _)| *own == name) {
            return Ok(total.clone());
        }
        compute().inspect(|total| self.0.totals.borrow_mut().push((name, total.clone())))
    }

    /// At most `count` items from `start`, or all the rest. It copies and evaluates nothing.
    pub fn slice(&self, start: usize, count: Option<usize>) -> List {
        match (self.source::<Stored>(), self.source::<Edited>()) {
            (Some(stored), _) => List::from_source(stored.slice(start, count)),
            (_, Some(Edited(rope))) => List::from_source(Edited(rope.slice(start, count.unwrap_or(usize::MAX)))),
            _ => List::from_source(sources::Sliced::new(self, start, count)),
        }
    }

    fn rope(&self) -> Option<Rope<List>> {
        match self.source::<Edited>() {
            Some(Edited(rope)) => Some(rope.clone()),
            None => self.known_count().map(|count| Rope::of(self.clone(), count)),
        }
    }

    /// M's `&`. Adding to either end of a list again and again takes linear time in all.
    pub fn concat(&self, other: &List) -> Result<List> {
        const LONGEST_COPIED: usize = 64;
        let stored = |list: &List| match list.source::<Stored>() {
            Some(stored) => Ok(Some(stored.clone())),
            None if list.known_count().is_some_and(|count| count <= LONGEST_COPIED) => {
                list.to_vec().map(|items| Some(items.into()))
            }
            None => Ok(None),
        };
        let in_place = match (stored(self)?, stored(other)?) {
            (Some(left), Some(right)) => left.concat(&right, LONGEST_COPIED)?.map(List::from_source),
            _ => None,
        };
        let edited = || Some(List::from_source(Edited(self.rope()?.join(&other.rope()?)?)));
        let joined = in_place
            .or_else(edited)
            .unwrap_or_else(|| List::from_source(Concatenated::new(self.clone(), other.clone())));
        // The positions in an index hold for the longer list too, which is the one searched next.
        joined.0.searches.set(self.0.searches.get());
        joined.0.index.swap(&self.0.index);
        Ok(joined)
    }
}

impl Default for List {
    fn default() -> List {
        Vec::new().into()
    }
}

impl From<Vec<Lazy>> for List {
    fn from(items: Vec<Lazy>) -> List {
        List::from_source(Stored::from(items))
    }
}

impl<T: Into<Lazy>> FromIterator<T> for List {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> List {
        items.into_iter().map(Into::into).collect::<Vec<Lazy>>().into()
    }
}
