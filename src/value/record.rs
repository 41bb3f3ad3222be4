//! Records, and the lists of names that many of them share.

use std::cell::{OnceCell, RefCell};
use std::ops::Deref;
use std::rc::Rc;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::{Error, Failure, FailureKind, Lazy, Result, Text, Value, guard};

/// The field that marks a record as [partly known](Record::partly_known).
const OTHER_FIELDS: &str = "\0other fields";

/// Up to here, comparing every name is faster than hashing one.
const LONGEST_SEARCHED: usize = 16;

/// Distinct names in an order. All rows of a table share one.
#[derive(Clone, Default)]
pub struct Names(Rc<Listed>);

#[derive(Default)]
struct Listed {
    names: Vec<Text>,
    positions: OnceCell<Positions>,
    /// Columns that Power Query's rows have and these lack. To take one for absent would give a wrong null.
    withheld: Vec<Text>,
}

type Positions = HashMap<Text, usize>;

impl Names {
    pub fn withholding(names: Vec<Text>, withheld: Vec<Text>) -> Names {
        Names(Rc::new(Listed { names, positions: OnceCell::new(), withheld }))
    }

    /// Whether one can stand for the other.
    pub fn is_like(&self, other: &Names) -> bool {
        Rc::ptr_eq(&self.0, &other.0) || (self[..] == other[..] && self.0.withheld == other.0.withheld)
    }

    /// What asking for a withheld column gives. `try` cannot catch it.
    pub fn out_of_reach(name: &str) -> Error {
        let message = format!("pqfold cannot give the navigation column '{name}' here");
        let help = "Expand it in an earlier step, before rows are buffered, combined or taken as records.";
        Failure::new(FailureKind::Unsupported, message).with_help(help).into()
    }

    /// Fails if a name occurs twice. `what` is "field" or "column".
    pub fn checked(names: Vec<Text>, what: &str) -> Result<Names> {
        let names = Names::from_iter(names);
        match names.iter().enumerate().find(|(index, name)| names.position(name) != Some(*index)) {
            Some((_, name)) => {
                Err(Error::expression(format!("The {what} '{name}' already exists.")).with_detail(name.clone()))
            }
            None => Ok(names),
        }
    }

    #[inline]
    pub fn position(&self, name: &str) -> Option<usize> {
        if self.len() <= LONGEST_SEARCHED {
            return self.iter().position(|known| known.as_str() == name);
        }
        self.0.positions.get_or_init(|| self.iter().cloned().zip(0..).collect()).get(name).copied()
    }
}

impl Deref for Names {
    type Target = [Text];

    fn deref(&self) -> &[Text] {
        &self.0.names
    }
}

/// The caller knows the names to be distinct.
impl FromIterator<Text> for Names {
    fn from_iter<I: IntoIterator<Item = Text>>(names: I) -> Names {
        Names::withholding(names.into_iter().collect(), Vec::new())
    }
}

#[derive(Clone)]
pub struct Record(Rc<Fields>);

struct Fields {
    whole: OnceCell<(Names, Vec<Lazy>)>,
    /// The operands of `&`, until they are merged when the result is first read. So adding to a
    /// wide record again and again does not copy it each time.
    parts: RefCell<Option<[Record; 2]>>,
    /// The fields of `parts`, once one has been looked up. The next `&` takes it over, so a loop
    /// that both looks into a record and adds to it merges nothing.
    index: RefCell<Option<Box<Index>>>,
}

type Index = HashMap<Text, Lazy>;

impl Record {
    /// There is one value for each name.
    pub fn new(names: Names, values: Vec<Lazy>) -> Record {
        debug_assert_eq!(names.len(), values.len());
        let whole = OnceCell::from((names, values));
        Record(Rc::new(Fields { whole, parts: RefCell::new(None), index: RefCell::new(None) }))
    }

    #[inline]
    fn whole(&self) -> &(Names, Vec<Lazy>) {
        self.0.whole.get_or_init(|| {
            self.0.index.take();
            let mut fields: IndexMap<Text, Lazy, foldhash::fast::RandomState> = IndexMap::default();
            let mut pending: Vec<Record> = self.0.parts.take().into_iter().flatten().rev().collect();
            while let Some(part) = pending.pop() {
                let parts = part.0.parts.borrow().clone();
                match parts {
                    Some(parts) => pending.extend(parts.into_iter().rev()),
                    None => fields.extend(part.cloned_fields()),
                }
            }
            (fields.keys().cloned().collect(), fields.into_values().collect())
        })
    }

    /// The caller knows the names to be distinct.
    pub fn of<N: Into<Text>, V: Into<Lazy>>(fields: impl IntoIterator<Item = (N, V)>) -> Record {
        let (names, values): (Vec<Text>, _) =
            fields.into_iter().map(|(name, value)| (name.into(), value.into())).unzip();
        Record::new(Names::from_iter(names), values)
    }

    /// Fails if a name occurs twice.
    pub fn checked(fields: impl IntoIterator<Item = (Text, Lazy)>) -> Result<Record> {
        let (names, values) = fields.into_iter().unzip();
        Ok(Record::new(Names::checked(names, "field")?, values))
    }

    pub fn names(&self) -> &Names {
        &self.whole().0
    }

    pub fn values(&self) -> &[Lazy] {
        &self.whole().1
    }

    pub fn len(&self) -> usize {
        self.values().len()
    }

    pub fn is_empty(&self) -> bool {
        self.values().is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Text, &Lazy)> {
        self.names().iter().zip(self.values())
    }

    #[inline]
    pub fn get(&self, name: &str) -> Option<&Lazy> {
        self.values().get(self.names().position(name)?)
    }

    fn cloned_fields(&self) -> impl Iterator<Item = (Text, Lazy)> {
        self.iter().map(|(name, value)| (name.clone(), value.clone()))
    }

    /// Asks the fields of a waiting `&`, if there is one, and leaves its operands unmerged.
    fn indexed<T>(&self, ask: impl FnOnce(&Index) -> T) -> Option<T> {
        let parts = self.0.parts.borrow();
        let parts = parts.as_ref()?;
        let build = || Box::new(parts.iter().flat_map(Record::cloned_fields).collect());
        Some(ask(self.0.index.borrow_mut().get_or_insert_with(build)))
    }

    /// Like [`Record::get`], for a record that may yet grow.
    pub fn find(&self, name: &str) -> Option<Lazy> {
        self.indexed(|index| index.get(name).cloned()).unwrap_or_else(|| self.get(name).cloned())
    }

    /// Like [`Record::len`], for a record that may yet grow.
    pub fn count(&self) -> usize {
        self.indexed(Index::len).unwrap_or_else(|| self.len())
    }

    /// A field's value, if it is known without any work.
    pub fn peek(&self, name: &str) -> Option<Value> {
        let (names, values) = self.0.whole.get()?;
        values.get(names.position(name)?)?.peek()
    }

    /// M's `record[name]`.
    #[inline]
    pub fn field(&self, name: &str) -> Result<Value> {
        match self.0.whole.get() {
            Some((names, values)) => names.position(name).and_then(|at| values.get(at)).map(Lazy::force),
            None => self.find(name).map(|value| value.force()),
        }
        .unwrap_or_else(|| Err(self.missing(name)))
    }

    /// A field of an options record: `None` if it is absent or null.
    pub fn option(&self, name: &str) -> Result<Option<Value>> {
        Ok(self.get(name).map(Lazy::force).transpose()?.filter(|value| !value.is_null()))
    }

    /// For a field that was not found: fails if that is only because it is withheld.
    pub fn confirm_absent(&self, name: &str) -> Result<()> {
        let is_withheld = |(names, _): &(Names, _)| names.0.withheld.iter().any(|own| own.as_str() == name);
        if self.0.whole.get().is_some_and(is_withheld) { Err(Names::out_of_reach(name)) } else { Ok(()) }
    }

    /// M's `record[name]?`, with `default` for null.
    pub fn field_or(&self, name: &str, default: Value) -> Result<Value> {
        self.find(name).map_or_else(|| self.confirm_absent(name).map(|()| default), |value| value.force())
    }

    #[cold]
    pub fn missing(&self, name: &str) -> Error {
        let unknown = self.get(OTHER_FIELDS).and_then(|others| others.force().err());
        let unknown = unknown.or_else(|| self.confirm_absent(name).err());
        unknown.unwrap_or_else(|| Error::missing("field", name, self.names().iter()))
    }

    /// Stands for a record of which only these fields are known. Asking for another fails with `lack`.
    pub fn partly_known(&self, lack: Error) -> Record {
        self.merge(&Record::of([(OTHER_FIELDS, Lazy::new(move || Err(lack.clone())))]))
    }

    /// M's `&`: the fields of `other` replace or follow these.
    pub fn merge(&self, other: &Record) -> Record {
        const WIDEST_COPIED: usize = 128;
        // Only one operand may wait, or `r & r` would double the work at every step.
        if self.0.whole.get().is_none_or(|(names, _)| names.len() > WIDEST_COPIED) && other.len() <= WIDEST_COPIED {
            let mut index = self.0.index.take();
            if let Some(index) = &mut index {
                index.extend(other.cloned_fields());
            }
            let parts = RefCell::new(Some([self.clone(), other.clone()]));
            return Record(Rc::new(Fields { whole: OnceCell::new(), parts, index: RefCell::new(index) }));
        }
        let mut values = self.values().to_vec();
        let mut added = Vec::new();
        for (name, value) in other.iter() {
            match self.names().position(name) {
                Some(position) => values[position] = value.clone(),
                None => {
                    added.push(name.clone());
                    values.push(value.clone());
                }
            }
        }
        let names = match added.is_empty() {
            true => self.names().clone(),
            false => Names::withholding([&self.names()[..], &added].concat(), self.names().0.withheld.clone()),
        };
        Record::new(names, values)
    }
}

impl Default for Record {
    fn default() -> Record {
        Record::new(Names::default(), Vec::new())
    }
}

/// Records can nest to any depth.
impl Drop for Fields {
    fn drop(&mut self) {
        guard::grow(|| drop((self.whole.take(), self.parts.take(), self.index.take())));
    }
}
