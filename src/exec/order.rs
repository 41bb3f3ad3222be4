//! The stable order of rows in memory.
//!
//! An entry is one integer: a row's number, and above it a word, which is the start of its key in a form that sorts as
//! the key does. Only rows whose words tie go on to the next word, and then to the next key. So the sort itself moves
//! and compares plain integers, and never looks at a column.

use std::cmp::Ordering;

use arrow::array::{Array, UInt32Array};
use rayon::prelude::*;

use super::pile::{FEWEST_ROWS_SHARED, Pile};
use crate::value::{Data, Result, Scalar, Value, Vector, guard, ops, text};

type Entry = u128;

/// What sorting takes for each row, beside the row.
pub(super) const BYTES_PER_ROW: usize = size_of::<Entry>() + size_of::<u32>();

const ROW_BITS: u32 = u32::BITS;
/// Above the word of a null, which is zero.
const PRESENT: u128 = 1 << 64;
/// A text's word has this many of its bytes, and then a byte that tells how many are left.
const TEXT_BYTES: usize = 11;
const TEXT_GOES_ON: u8 = TEXT_BYTES as u8 + 2;
/// Texts that tie on so many words are compared whole.
const MOST_WORDS: usize = 8;
/// The mantissas beyond this share a word.
const LARGEST_MANTISSA: i128 = 1 << 94;

/// A column to sort by.
#[derive(Clone, Copy)]
pub(super) struct By {
    pub column: usize,
    pub descending: bool,
}

impl By {
    pub fn ascending(column: usize) -> By {
        By { column, descending: false }
    }

    pub fn directed(self, order: Ordering) -> Ordering {
        if self.descending { order.reverse() } else { order }
    }
}

struct Key {
    by: By,
    vector: Vector,
    /// Not if it mixes kinds, or has half of a surrogate pair.
    has_words: bool,
}

/// What can tell rows with one word apart.
enum Tie {
    NextKey,
    NextWord,
    Comparison,
}

/// The first `limit` rows in order. Every key is a scalar.
pub(super) fn order(pile: &Pile, keys: &[By], limit: usize) -> Result<UInt32Array> {
    let keys = keys.iter().map(|by| Ok(Key::new(*by, pile.vector(by.column)?))).collect::<Result<Vec<_>>>()?;
    let mut entries: Vec<Entry> = (0..pile.rows as u128).collect();
    if let Some(first) = keys.first().filter(|_| limit < pile.rows) {
        first.fill(&mut entries, 0);
        let last = *entries.select_nth_unstable(limit).1 >> ROW_BITS;
        entries.retain(|entry| entry >> ROW_BITS <= last);
    }
    refine(&mut entries, &keys, 0);
    Ok(UInt32Array::from_iter_values(entries.iter().take(limit).map(|entry| *entry as u32)))
}

/// Sorts entries that tie on all before the word `depth` of the first of `keys`.
fn refine(entries: &mut [Entry], keys: &[Key], depth: usize) {
    let [key, later @ ..] = keys else { return sort(entries, |entry| *entry as u32) };
    key.fill(entries, depth);
    sort(entries, |entry| entry >> ROW_BITS);
    let same_word = |left: &Entry, right: &Entry| (left ^ right) >> ROW_BITS == 0;
    let untie = |tied: &mut [Entry]| {
        guard::grow(|| match key.tie(tied[0], depth) {
            Tie::NextKey => refine(tied, later, 0),
            Tie::NextWord => refine(tied, keys, depth + 1),
            Tie::Comparison => {
                tied.sort_unstable_by(|left, right| key.compare(*left, *right));
                let equal = tied.chunk_by_mut(|left, right| key.compare(*left, *right).is_eq());
                equal.filter(|tied| tied.len() > 1).for_each(|tied| refine(tied, later, 0));
            }
        });
    };
    if entries.len() < FEWEST_ROWS_SHARED {
        entries.chunk_by_mut(same_word).filter(|tied| tied.len() > 1).for_each(untie);
    } else {
        entries.par_chunk_by_mut(same_word).filter(|tied| tied.len() > 1).for_each(untie);
    }
}

/// Rayon's own sort is slower on two cores than the standard library's is on one.
fn sort<K: Ord>(entries: &mut [Entry], key: impl Fn(&Entry) -> K + Copy + Send + Sync) {
    fn halve<K: Ord>(entries: &mut [Entry], key: impl Fn(&Entry) -> K + Copy + Send + Sync, threads: usize) {
        if threads < 2 || entries.len() < FEWEST_ROWS_SHARED {
            return entries.sort_unstable_by_key(key);
        }
        let (low, _, high) = entries.select_nth_unstable_by_key(entries.len() / 2, key);
        rayon::join(move || halve(low, key, threads / 2), move || halve(high, key, threads / 2));
    }
    if entries.len() < FEWEST_ROWS_SHARED {
        entries.sort_unstable_by_key(key);
    } else if !entries.is_sorted_by_key(key) {
        halve(entries, key, rayon::current_num_threads());
    }
}

impl Key {
    fn new(by: By, vector: Vector) -> Key {
        let has_words = match &vector {
            Vector::Text(texts) => {
                let offsets = texts.value_offsets();
                !text::has_stand_ins(&texts.value_data()[offsets[0] as usize..offsets[texts.len()] as usize])
            }
            Vector::Mixed(scalars) => {
                scalars.iter().all(|scalar| matches!(scalar, Scalar::Null | Scalar::Number(_)))
                    || scalars.iter().all(|scalar| matches!(scalar, Scalar::Null | Scalar::DateTimeZone(_)))
            }
            _ => true,
        };
        Key { by, vector, has_words }
    }

    /// What turns a word around, if the key descends.
    fn flip(&self) -> Entry {
        if self.by.descending { Entry::MAX << ROW_BITS } else { 0 }
    }

    fn fill(&self, entries: &mut [Entry], depth: usize) {
        match &self.vector {
            _ if !self.has_words => self.fill_with(entries, |_| 0),
            Vector::Null(_) => self.fill_with(entries, |_| 0),
            Vector::Logical(array) => self.fill_with(entries, |row| of_integer(array.value(row).into())),
            Vector::Date(array) => self.fill_with(entries, |row| of_integer(array.value(row).into())),
            Vector::Integer(array) | Vector::Time(array) | Vector::DateTime(array) | Vector::Duration(array) => {
                self.fill_with(entries, |row| of_integer(array.value(row)));
            }
            Vector::Double(array) => self.fill_with(entries, |row| of_double(array.value(row))),
            Vector::Decimal(array) => self.fill_with(entries, |row| of_mantissa(array.value(row))),
            Vector::Text(array) => self.fill_with(entries, |row| of_text(array.value(row).as_bytes(), depth)),
            Vector::Binary(array) => self.fill_with(entries, |row| of_bytes(array.value(row), depth)),
            Vector::Mixed(scalars) => self.fill_with(entries, |row| match &scalars[row] {
                Scalar::Number(number) => of_double(number.to_f64()),
                Scalar::DateTimeZone(moment) => of_integer(moment.utc_ticks()),
                _ => 0,
            }),
        }
    }

    fn fill_with(&self, entries: &mut [Entry], word: impl Fn(usize) -> u128 + Sync) {
        let (nulls, flip) = (self.vector.array().and_then(Array::nulls), self.flip());
        let fill = |entries: &mut [Entry]| {
            for entry in entries {
                let row = *entry as u32;
                let word = if nulls.is_some_and(|nulls| nulls.is_null(row as usize)) { 0 } else { word(row as usize) };
                *entry = (word << ROW_BITS ^ flip) | Entry::from(row);
            }
        };
        if entries.len() < FEWEST_ROWS_SHARED {
            fill(entries);
        } else {
            entries.par_chunks_mut(FEWEST_ROWS_SHARED).for_each(fill);
        }
    }

    fn tie(&self, entry: Entry, depth: usize) -> Tie {
        let word = (entry ^ self.flip()) >> ROW_BITS;
        match &self.vector {
            _ if !self.has_words => Tie::Comparison,
            Vector::Text(_) | Vector::Binary(_) if word as u8 == TEXT_GOES_ON => {
                if depth < MOST_WORDS {
                    Tie::NextWord
                } else {
                    Tie::Comparison
                }
            }
            Vector::Decimal(_) if word == of_mantissa(i128::MIN) || word == of_mantissa(i128::MAX) => Tie::Comparison,
            Vector::Mixed(_) => Tie::Comparison,
            _ => Tie::NextKey,
        }
    }

    fn compare(&self, left: Entry, right: Entry) -> Ordering {
        let (left, right) = (left as u32 as usize, right as u32 as usize);
        self.by.directed(match &self.vector {
            Vector::Text(texts) if texts.is_valid(left) && texts.is_valid(right) => {
                text::compare(texts.value(left), texts.value(right))
            }
            vector => total_order(&vector.get(left).into(), &vector.get(right).into()),
        })
    }
}

fn of_integer(integer: i64) -> u128 {
    PRESENT | u128::from((integer ^ i64::MIN) as u64)
}

/// NaN is lowest, and the two zeros are one.
fn of_double(double: f64) -> u128 {
    let bits = (double + 0.0).to_bits() as i64;
    if double.is_nan() { PRESENT } else { of_integer(if bits < 0 { bits ^ i64::MAX } else { bits }) }
}

fn of_mantissa(mantissa: i128) -> u128 {
    (mantissa.clamp(-LARGEST_MANTISSA, LARGEST_MANTISSA) + LARGEST_MANTISSA + 1) as u128
}

fn of_bytes(bytes: &[u8], depth: usize) -> u128 {
    let rest = bytes.get(depth * TEXT_BYTES..).unwrap_or_default();
    let (mut word, count) = ([0; 16], rest.len().min(TEXT_BYTES));
    word[..count].copy_from_slice(&rest[..count]);
    word[TEXT_BYTES] = rest.len().min(TEXT_BYTES + 1) as u8 + 1;
    u128::from_be_bytes(word) >> ROW_BITS
}

/// In UTF-16, the characters that start with these two bytes in UTF-8 sort after all others.
fn of_text(bytes: &[u8], depth: usize) -> u128 {
    let raised = |byte: u8| if matches!(byte, 0xEE | 0xEF) { byte + 0x10 } else { byte };
    u128::from_ne_bytes(of_bytes(bytes, depth).to_ne_bytes().map(raised))
}

/// The order of two scalars. Two long integers that differ may both equal one double, which a sort cannot abide.
pub(super) fn total_order(left: &Value, right: &Value) -> Ordering {
    let order = ops::compare(left, right).unwrap_or(Ordering::Equal);
    match (left.data(), right.data()) {
        (Data::Number(left), Data::Number(right))
            if order.is_eq() && std::mem::discriminant(left) != std::mem::discriminant(right) =>
        {
            left.to_decimal().cmp(&right.to_decimal())
        }
        _ => order,
    }
}
