//! M's text, which counts UTF-16 units and compares ordinally.
//!
//! It is stored as UTF-8, so that it moves to and from Arrow and SQL as it is. M can cut a
//! surrogate pair in half and glue it again, which UTF-8 cannot say. A half is therefore kept as
//! two code points: a noncharacter, which Unicode reserves for a program's own use, and a stand-in
//! for the half. Halves that meet are joined. Without that mark, a stand-in is the character it seems.

use std::borrow::{Borrow, Cow};
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

const FIRST_SURROGATE: u32 = 0xD800;
const FIRST_STAND_IN: u32 = 0x10_F800;
const MARK: char = '\u{FDEF}';
/// The first UTF-8 byte of every stand-in, and of little else.
const STAND_IN_LEAD: u8 = 0xF4;

/// Below this many bytes, copying two texts into one is cheaper than remembering both, and so is counting units anew.
const SHORTEST_LONG: usize = 1024;
const UNITS_BETWEEN_MARKS: usize = 64;

#[derive(Clone)]
pub struct Text(Storage);

#[derive(Clone)]
enum Storage {
    Short(Arc<str>),
    Long(Arc<Long>),
}

/// It remembers what a loop over it, or one that adds to it, would work out again and again.
struct Long {
    /// The operands of `&`, until the result is first read and `whole` is set.
    parts: Mutex<Vec<Text>>,
    whole: OnceLock<Box<str>>,
    bytes: usize,
    units: OnceLock<usize>,
    /// The unit and the byte at which some characters start.
    marks: OnceLock<Vec<(usize, usize)>>,
}

impl Text {
    /// `text` has no halves that meet.
    fn of(text: &str) -> Text {
        Text(match text.len() {
            ..SHORTEST_LONG => Storage::Short(text.into()),
            bytes => Storage::Long(Arc::new(Long::new(Vec::new(), Box::<str>::from(text).into(), bytes))),
        })
    }

    #[inline]
    pub fn as_str(&self) -> &str {
        match &self.0 {
            Storage::Short(text) => text,
            Storage::Long(long) => match long.whole.get() {
                Some(whole) => whole,
                None => long.join_parts(),
            },
        }
    }

    /// M's `&`.
    pub fn join(&self, other: &Text) -> Text {
        match self.size() + other.size() {
            _ if self.size() == 0 => other.clone(),
            _ if other.size() == 0 => self.clone(),
            ..SHORTEST_LONG => [self.as_str(), other.as_str()].concat().into(),
            bytes => {
                let long = Long::new(vec![self.clone(), other.clone()], OnceLock::new(), bytes);
                long.units.get_or_init(|| self.length() + other.length());
                Text(Storage::Long(Arc::new(long)))
            }
        }
    }

    /// The number of bytes, without putting the text together. Halves of surrogate pairs that are
    /// yet to be joined count up to four times.
    pub fn size(&self) -> usize {
        match &self.0 {
            Storage::Short(text) => text.len(),
            Storage::Long(long) => long.bytes,
        }
    }

    pub fn from_units(units: impl IntoIterator<Item = u16>) -> Text {
        Text::of(&spelled(units))
    }

    /// The number of UTF-16 units.
    pub fn length(&self) -> usize {
        match &self.0 {
            Storage::Short(text) => length(text),
            Storage::Long(long) => *long.units.get_or_init(|| length(self)),
        }
    }

    /// At most `count` units, from the unit at `start`.
    pub fn slice(&self, start: usize, count: usize) -> Text {
        let (unit, byte) = match &self.0 {
            Storage::Long(_) if start < UNITS_BETWEEN_MARKS => (0, 0),
            Storage::Long(_) if self.length() == self.len() => (start, start.min(self.len())),
            Storage::Long(long) => {
                let marks = long.marks.get_or_init(|| marks(self));
                marks[..marks.partition_point(|(unit, _)| *unit <= start)].last().copied().unwrap_or_default()
            }
            Storage::Short(_) => (0, 0),
        };
        super::text_rules::middle(&self[byte..], start - unit, Some(count)).as_ref().into()
    }
}

fn spelled(units: impl IntoIterator<Item = u16>) -> String {
    let mut text = String::new();
    for decoded in char::decode_utf16(units) {
        match decoded.map_err(|half| u32::from(half.unpaired_surrogate()) - FIRST_SURROGATE + FIRST_STAND_IN) {
            Ok(character) => text.push(character),
            Err(stand_in) => text.extend([MARK].into_iter().chain(char::from_u32(stand_in))),
        }
    }
    text
}

fn marks(text: &str) -> Vec<(usize, usize)> {
    let (mut marks, mut unit) = (Vec::new(), 0);
    for (byte, character) in characters(text) {
        if unit >= marks.len() * UNITS_BETWEEN_MARKS {
            marks.push((unit, byte));
        }
        unit += character.map_or(1, char::len_utf16);
    }
    marks
}

impl Long {
    fn new(parts: Vec<Text>, whole: OnceLock<Box<str>>, bytes: usize) -> Long {
        Long { parts: parts.into(), whole, bytes, units: OnceLock::new(), marks: OnceLock::new() }
    }

    fn parts(&self) -> std::sync::MutexGuard<'_, Vec<Text>> {
        self.parts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[cold]
    fn join_parts(&self) -> &str {
        let whole = self.whole.get_or_init(|| {
            let mut whole = String::with_capacity(self.bytes);
            let mut pending: Vec<Text> = self.parts().iter().rev().cloned().collect();
            while let Some(part) = pending.pop() {
                let before = pending.len();
                if let Storage::Long(inner) = &part.0 {
                    pending.extend(inner.parts().iter().rev().cloned());
                }
                if pending.len() == before {
                    whole += &part;
                }
            }
            if has_stand_ins(whole.as_bytes()) { spelled(units(&whole)) } else { whole }.into()
        });
        self.parts().clear();
        whole
    }
}

/// A chain of `&` may be of any length.
impl Drop for Long {
    fn drop(&mut self) {
        super::guard::grow(|| self.parts().clear());
    }
}

impl Default for Text {
    fn default() -> Text {
        Text(Storage::Short(Arc::default()))
    }
}

impl PartialEq for Text {
    #[inline]
    fn eq(&self, other: &Text) -> bool {
        // `if all = "" then ...` must not put a long text together.
        self.size().max(other.size()) <= 4 * self.size().min(other.size()) && self.as_str() == other.as_str()
    }
}

impl Eq for Text {}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

/// The characters of `text` with the byte at which each starts. Half of a surrogate pair is an `Err`.
pub fn characters(text: &str) -> impl DoubleEndedIterator<Item = (usize, Result<char, u16>)> + '_ {
    let half_at = move |at: usize| {
        let offset = u32::from(text.get(at..)?.strip_prefix(MARK)?.chars().next()?).checked_sub(FIRST_STAND_IN)?;
        u16::try_from(FIRST_SURROGATE + offset).ok()
    };
    text.char_indices().filter_map(move |(at, character)| match character {
        MARK => Some((at, half_at(at).map_or(Ok(MARK), Err))),
        _ if u32::from(character) >= FIRST_STAND_IN && text[..at].ends_with(MARK) => None,
        _ => Some((at, Ok(character))),
    })
}

/// Whether `text` holds half of a surrogate pair, which no file or database can.
pub fn has_half_pair(text: &str) -> bool {
    has_stand_ins(text.as_bytes()) && characters(text).any(|(_, character)| character.is_err())
}

/// The text with `filler` for each half of a surrogate pair.
pub fn without_half_pairs(text: &str, filler: char) -> Cow<'_, str> {
    match has_half_pair(text) {
        true => characters(text).map(|(_, character)| character.unwrap_or(filler)).collect(),
        false => text.into(),
    }
}

/// Whether UTF-8 may hold the half of a surrogate pair.
pub fn has_stand_ins(bytes: &[u8]) -> bool {
    memchr::memchr(STAND_IN_LEAD, bytes).is_some()
}

/// The UTF-16 units of `text`.
pub fn units(text: &str) -> impl DoubleEndedIterator<Item = u16> + '_ {
    characters(text).flat_map(|(_, character)| {
        let mut pair = [0; 2];
        let count = match character {
            Err(half) => {
                pair[0] = half;
                1
            }
            Ok(character) => character.encode_utf16(&mut pair).len(),
        };
        pair.into_iter().take(count)
    })
}

/// The number of UTF-16 units in `text`.
pub fn length(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { units(text).count() }
}

/// Compares by UTF-16 units, in which an emoji sorts before U+E000 and not after U+FFFF.
pub fn compare(left: &str, right: &str) -> Ordering {
    const FIRST_MISORDERED_LEAD: u8 = 0xEE;
    match left.bytes().zip(right.bytes()).find(|(a, b)| a != b) {
        None => left.len().cmp(&right.len()),
        Some((a, b)) if a.max(b) < FIRST_MISORDERED_LEAD => a.cmp(&b),
        Some(_) => units(left).cmp(units(right)),
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Text {
        if has_stand_ins(text.as_bytes()) { Text::from_units(units(text)) } else { Text::of(text) }
    }
}

impl From<String> for Text {
    fn from(text: String) -> Text {
        text.as_str().into()
    }
}

impl From<Arc<str>> for Text {
    fn from(text: Arc<str>) -> Text {
        if text.len() < SHORTEST_LONG { Text(Storage::Short(text)) } else { Text::of(&text) }
    }
}

impl Deref for Text {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl Borrow<str> for Text {
    fn borrow(&self) -> &str {
        self.as_str()
    }
}

impl Ord for Text {
    fn cmp(&self, other: &Text) -> Ordering {
        compare(self, other)
    }
}

impl PartialOrd for Text {
    fn partial_cmp(&self, other: &Text) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(formatter)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(formatter)
    }
}
