//! Numbers the distinct keys of rows, from zero in the order of their first appearance.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::size;
use crate::value::{Batch, Column, Data, Decimal, Key, Number, Result, Scalar, Value, Vector};

/// The number of a key that was looked for and is not there.
pub(super) const ABSENT: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lookup {
    /// A new key gets the next number.
    Add,
    /// A key that would be added is [`ABSENT`].
    Known,
    /// As `Known`, but a double and the long decimal that is nearest to it find each other.
    Search,
}

/// Each column is numbered on its own, and then each further one in a pair with those before it.
#[derive(Default)]
pub(super) struct Interner {
    columns: Vec<ColumnInterner>,
    pairs: Vec<HashMap<(u32, u32), u32>>,
    has_rows: bool,
}

/// Batches may store equal values in different ways, so a value's table depends only on the value.
#[derive(Default)]
struct ColumnInterner {
    count: u32,
    integers: HashMap<i64, u32>,
    texts: HashTable<(std::ops::Range<usize>, u32)>,
    text_bytes: Vec<u8>,
    hasher: RandomState,
    others: HashMap<Key, u32>,
    bytes_behind_others: usize,
    /// Decimals that differ only beyond a double's digits, and would all collide as keys.
    wide: HashMap<Decimal, u32>,
    /// The first of those that is nearest to each double, which M holds equal to it. A search finds it so,
    /// but the two stay apart as keys: else groups would depend on the order of the rows.
    nearest: HashMap<Key, u32>,
}

impl Interner {
    /// The number of each row's key.
    pub fn numbers(&mut self, keys: &Batch, lookup: Lookup) -> Result<Vec<u32>> {
        self.has_rows |= lookup == Lookup::Add && keys.rows > 0;
        self.columns.resize_with(keys.columns.len(), ColumnInterner::default);
        self.pairs.resize_with(keys.columns.len().saturating_sub(1), HashMap::default);
        let mut each = keys.columns.iter().zip(&mut self.columns).map(|(column, own)| own.numbers(column, lookup));
        let mut numbers = each.next().unwrap_or_else(|| Ok(vec![if self.has_rows { 0 } else { ABSENT }; keys.rows]))?;
        for (next, pairs) in each.zip(&mut self.pairs) {
            for (number, next) in numbers.iter_mut().zip(next?) {
                let (pair, fresh) = ((*number, next), pairs.len() as u32);
                *number = match lookup {
                    Lookup::Add => *pairs.entry(pair).or_insert(fresh),
                    _ if *number == ABSENT || next == ABSENT => ABSENT,
                    _ => pairs.get(&pair).copied().unwrap_or(ABSENT),
                };
            }
        }
        Ok(numbers)
    }

    pub fn bytes(&self) -> usize {
        let of_column = |own: &ColumnInterner| {
            let of_keys =
                bytes_of(&own.others) + own.bytes_behind_others + bytes_of(&own.wide) + bytes_of(&own.nearest);
            bytes_of(&own.integers) + own.texts.allocation_size() + own.text_bytes.len() + of_keys
        };
        self.columns.iter().map(of_column).chain(self.pairs.iter().map(bytes_of)).sum()
    }
}

/// A table keeps an eighth of its slots free, and has a byte of its own for each.
fn bytes_of<K>(table: &HashMap<K, u32>) -> usize {
    table.capacity() * 8 / 7 * (size_of::<(K, u32)>() + 1)
}

impl ColumnInterner {
    fn numbers(&mut self, column: &Column, lookup: Lookup) -> Result<Vec<u32>> {
        let add = lookup == Lookup::Add;
        Ok(match column.as_vector() {
            Some(Vector::Integer(array)) => array
                .iter()
                .map(|integer| match integer {
                    Some(integer) => self.integer(integer, add),
                    None => self.other(Key::Null, add),
                })
                .collect(),
            Some(Vector::Text(array)) => array
                .iter()
                .map(|text| match text {
                    Some(text) => self.text(text, add),
                    None => self.other(Key::Null, add),
                })
                .collect(),
            _ => (0..column.len()).map(|row| self.value(&column.value(row)?, lookup)).collect::<Result<_>>()?,
        })
    }

    fn value(&mut self, value: &Value, lookup: Lookup) -> Result<u32> {
        let (add, is_search) = (lookup == Lookup::Add, lookup == Lookup::Search);
        Ok(match value.data() {
            Data::Text(text) => self.text(text, add),
            Data::Number(number) if let Some(integer) = number.to_i64() => self.integer(integer, add),
            Data::Number(number @ Number::Decimal(decimal)) if !number.survives_double() => self.wide(*decimal, lookup),
            Data::Number(Number::Double(_)) if is_search && let Some(number) = self.nearest.get(&Key::of(value)?) => {
                *number
            }
            _ => self.other(Key::of(value)?, add),
        })
    }

    fn wide(&mut self, decimal: Decimal, lookup: Lookup) -> u32 {
        let key = Key::from(Scalar::Number(decimal.into()));
        let known =
            self.wide.get(&decimal).or_else(|| self.others.get(&key).filter(|_| lookup == Lookup::Search)).copied();
        if known.is_some() || lookup != Lookup::Add {
            return known.unwrap_or(ABSENT);
        }
        let number = Self::fresh(&mut self.count);
        self.wide.insert(decimal, number);
        self.nearest.entry(Scalar::Number(Number::from(decimal).to_f64().into()).into()).or_insert(number);
        number
    }

    fn fresh(count: &mut u32) -> u32 {
        *count += 1;
        *count - 1
    }

    #[inline]
    fn integer(&mut self, integer: i64, add: bool) -> u32 {
        if add {
            *self.integers.entry(integer).or_insert_with(|| Self::fresh(&mut self.count))
        } else {
            self.integers.get(&integer).copied().unwrap_or(ABSENT)
        }
    }

    fn other(&mut self, key: Key, add: bool) -> u32 {
        if add {
            *self.others.entry(key).or_insert_with_key(|key| {
                self.bytes_behind_others += size::behind_key(key);
                Self::fresh(&mut self.count)
            })
        } else {
            self.others.get(&key).copied().unwrap_or(ABSENT)
        }
    }

    #[inline]
    fn text(&mut self, text: &str, add: bool) -> u32 {
        let hash = self.hasher.hash_one(text.as_bytes());
        if let Some((_, number)) =
            self.texts.find(hash, |(range, _)| self.text_bytes[range.clone()] == *text.as_bytes())
        {
            return *number;
        }
        if !add {
            return ABSENT;
        }
        let (start, number) = (self.text_bytes.len(), Self::fresh(&mut self.count));
        self.text_bytes.extend(text.as_bytes());
        self.texts.insert_unique(hash, (start..self.text_bytes.len(), number), |(range, _)| {
            self.hasher.hash_one(&self.text_bytes[range.clone()])
        });
        number
    }
}

/// Rows sorted by the number of their key.
pub(super) struct Buckets {
    pub rows: Vec<u32>,
    starts: Vec<usize>,
}

impl Buckets {
    pub fn new(numbers: &[u32]) -> Buckets {
        let mut starts = vec![0; numbers.iter().max().map_or(0, |last| *last as usize + 1) + 1];
        numbers.iter().for_each(|number| starts[*number as usize + 1] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let (mut rows, mut next) = (vec![0; numbers.len()], starts.clone());
        for (row, number) in numbers.iter().enumerate() {
            rows[next[*number as usize]] = row as u32;
            next[*number as usize] += 1;
        }
        Buckets { rows, starts }
    }

    /// Where the rows with this number are in [`Buckets::rows`].
    pub fn range(&self, number: u32) -> std::ops::Range<usize> {
        match self.starts.get(number as usize..) {
            Some([start, end, ..]) => *start..*end,
            _ => 0..0,
        }
    }
}
