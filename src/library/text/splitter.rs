//! `Splitter.*`: functions that return a function from a text to its pieces.

use super::characters::Characters;
use super::{list_of, owned, reversed};
use crate::library::csv::{CsvStyle, QuoteStyle};
use crate::library::registry::{Definition, FromValue, define};
use crate::plan::Splitting;
use crate::syntax::ast::{Assertion, Primitive};
use crate::value::function::{ANY, Parameter};
use crate::value::{Data, Error, Function, List, Result, Signature, Text, Value, guard, text, text_rules};

pub(in crate::library) static FUNCTIONS: &[Definition] = &[
    define!(
        "Splitter.SplitByNothing() as function",
        || Function::native(signature(ANY), |arguments| Ok(List::from_iter(arguments.iter().cloned()).into())),
        "A splitter that gives its argument as the only piece."
    ),
    define!(
        "Splitter.SplitTextByAnyDelimiter(delimiters as list, optional quoteStyle as nullable number, optional startAtEnd as nullable logical) as function",
        by_any_delimiter,
        "A splitter that cuts at each of several delimiters."
    ),
    define!(
        "Splitter.SplitTextByCharacterTransition(before as anynonnull, after as anynonnull) as function",
        by_transition,
        "A splitter that cuts where one kind of character follows another. A kind is a list or a test."
    ),
    define!(
        "Splitter.SplitTextByDelimiter(delimiter as text, optional quoteStyle as nullable number, optional csvStyle as nullable number) as function",
        by_delimiter,
        "A splitter that cuts at a delimiter, by default not inside quotes."
    ),
    define!(
        "Splitter.SplitTextByEachDelimiter(delimiters as list, optional quoteStyle as nullable number, optional startAtEnd as nullable logical) as function",
        by_each_delimiter,
        "A splitter that cuts once at each delimiter in turn."
    ),
    define!(
        "Splitter.SplitTextByLengths(lengths as list, optional startAtEnd as nullable logical) as function",
        |lengths: Vec<usize>, from_end: Option<bool>| by_ranges(Range::of_lengths(&lengths), from_end),
        "A splitter that cuts pieces of the given lengths."
    ),
    define!(
        "Splitter.SplitTextByPositions(positions as list, optional startAtEnd as nullable logical) as function",
        |positions: Vec<usize>, from_end: Option<bool>| Range::of_positions(&positions)
            .map(|ranges| by_ranges(ranges, from_end)),
        "A splitter whose pieces start at the given positions."
    ),
    define!(
        "Splitter.SplitTextByRanges(ranges as list, optional startAtEnd as nullable logical) as function",
        by_ranges,
        "A splitter that takes a piece for each position and length. A null length takes the rest."
    ),
    define!(
        "Splitter.SplitTextByRepeatedLengths(length as number, optional startAtEnd as nullable logical) as function",
        by_repeated_lengths,
        "A splitter that cuts pieces of one length."
    ),
    define!(
        "Splitter.SplitTextByWhitespace(optional quoteStyle as nullable number) as function",
        by_whitespace,
        "A splitter that cuts at each run of white space."
    ),
];

/// A piece of a line of fixed widths. Without a length it is the rest.
#[derive(Clone, Copy)]
pub(in crate::library) struct Range {
    pub start: usize,
    pub length: Option<usize>,
}

impl Range {
    pub fn of_lengths(lengths: &[usize]) -> Vec<Range> {
        let range = |next: &mut usize, length: &usize| {
            let start = std::mem::replace(next, next.saturating_add(*length));
            Some(Range { start, length: Some(*length) })
        };
        lengths.iter().scan(0, range).collect()
    }

    pub fn of_positions(positions: &[usize]) -> Result<Vec<Range>> {
        if !positions.is_sorted() {
            return Err(Error::expected("positions in ascending order", &list_of(positions.iter().copied())?.into()));
        }
        let length = |index: usize, start: usize| positions.get(index + 1).map(|next| next - start);
        Ok(positions.iter().enumerate().map(|(index, &start)| Range { start, length: length(index, start) }).collect())
    }

    pub fn cut(self, text: &str) -> Text {
        owned(text_rules::middle(text, self.start, self.length))
    }
}

impl FromValue for Range {
    fn from_value(value: &Value) -> Result<Range> {
        match &value.as_list()?.to_values()?[..] {
            [start, length] => Ok(Range { start: start.as_count()?, length: Option::from_value(length)? }),
            _ => Err(Error::expected("a list of a position and a length", value)),
        }
    }
}

fn signature(line: Assertion) -> Signature {
    let returns = Assertion { primitive: Primitive::List, nullable: false };
    Signature { parameters: vec![Parameter { name: "line".into(), ty: line }], required: 1, returns }
}

/// To split from the end, `split` gets the text reversed. Null is one piece, null.
fn splitter(from_end: Option<bool>, split: impl Fn(&str) -> Result<Vec<Text>> + 'static) -> Function {
    Function::native(signature(Assertion { primitive: Primitive::Text, nullable: true }), move |arguments| {
        let pieces = match arguments.first().map(Value::data) {
            Some(Data::Text(text)) if from_end == Some(true) => {
                list_of(split(&reversed(text))?.iter().rev().map(|piece| reversed(piece)))
            }
            Some(Data::Text(text)) => list_of(split(text)?),
            _ => list_of([Value::NULL]),
        };
        Ok(pieces?.into())
    })
}

/// Where a quote opens a stretch in which delimiters do not count.
fn quoting(quotes: Option<QuoteStyle>, style: Option<CsvStyle>) -> Option<CsvStyle> {
    (quotes != Some(QuoteStyle::None)).then_some(style.unwrap_or(CsvStyle::QuoteAlways))
}

/// `delimiter` gets the rest of the text and the number of pieces so far, and gives the size of
/// the delimiter that the rest starts with.
fn split_at_delimiters(
    text: &str,
    quoting: Option<CsvStyle>,
    delimiter: impl Fn(&str, usize) -> Option<usize>,
) -> Result<Vec<Text>> {
    let (mut pieces, mut piece) = (Vec::new(), String::new());
    let (mut rest, mut quoted, mut at_start) = (text, false, true);
    while let Some(character) = rest.chars().next() {
        guard::tick()?;
        if !quoted && let Some(size) = delimiter(rest, pieces.len()).filter(|size| *size > 0) {
            guard::check_items(pieces.len())?;
            pieces.push(Text::from(piece.as_str()));
            piece.clear();
            (rest, at_start) = (&rest[size..], true);
            continue;
        }
        rest = &rest[character.len_utf8()..];
        match character {
            '"' if quoted && rest.starts_with('"') => {
                piece.push('"');
                rest = &rest[1..];
            }
            '"' if quoted => quoted = false,
            '"' if quoting.is_some_and(|style| at_start || style == CsvStyle::QuoteAlways) => quoted = true,
            _ => piece.push(character),
        }
        at_start = false;
    }
    pieces.push(piece.into());
    Ok(pieces)
}

fn size_at(text: &str, delimiter: &str) -> Option<usize> {
    (!delimiter.is_empty() && text.starts_with(delimiter)).then_some(delimiter.len())
}

fn facing(delimiters: Vec<Text>, from_end: Option<bool>) -> Vec<Text> {
    if from_end == Some(true) { delimiters.iter().map(|delimiter| reversed(delimiter)).collect() } else { delimiters }
}

/// What a source is told of a splitter.
fn splitting(delimiter: &Text, quoting: Option<CsvStyle>, is_once: bool, from_end: Option<bool>) -> Option<Splitting> {
    let (delimiter, has_quotes, from_end) = (delimiter.clone(), quoting.is_some(), from_end == Some(true));
    let how = Splitting { delimiter, has_quotes, is_once, from_end, takes_null: true };
    quoting.is_none_or(|style| style == CsvStyle::QuoteAlways).then_some(how)
}

fn by_delimiter(delimiter: Text, quotes: Option<QuoteStyle>, style: Option<CsvStyle>) -> Function {
    let how = splitting(&delimiter, quoting(quotes, style), false, None);
    splitter(None, move |text| split_at_delimiters(text, quoting(quotes, style), |rest, _| size_at(rest, &delimiter)))
        .tagged(how)
}

fn by_any_delimiter(delimiters: Vec<Text>, quotes: Option<QuoteStyle>, from_end: Option<bool>) -> Function {
    let delimiters = facing(delimiters, from_end);
    let any = move |rest: &str, _: usize| delimiters.iter().find_map(|delimiter| size_at(rest, delimiter));
    splitter(from_end, move |text| split_at_delimiters(text, quoting(quotes, None), &any))
}

fn by_each_delimiter(delimiters: Vec<Text>, quotes: Option<QuoteStyle>, from_end: Option<bool>) -> Function {
    let only = delimiters.first().filter(|_| delimiters.len() == 1);
    let how = only.and_then(|only| splitting(only, quoting(quotes, None), true, from_end));
    let delimiters = facing(delimiters, from_end);
    let next = move |rest: &str, index: usize| size_at(rest, delimiters.get(index)?);
    splitter(from_end, move |text| split_at_delimiters(text, quoting(quotes, None), &next)).tagged(how)
}

fn by_whitespace(quotes: Option<QuoteStyle>) -> Function {
    splitter(None, move |text| {
        split_at_delimiters(text, quoting(quotes, None), |rest, _| Some(rest.len() - rest.trim_start().len()))
    })
}

fn by_ranges(ranges: Vec<Range>, from_end: Option<bool>) -> Function {
    splitter(from_end, move |text| ranges.iter().map(|range| guard::tick().map(|()| range.cut(text))).collect())
}

fn by_repeated_lengths(length: usize, from_end: Option<bool>) -> Result<Function> {
    if length == 0 {
        return Err(Error::expected("a length of at least 1", &length.into()));
    }
    Ok(splitter(from_end, move |text| {
        let units: Vec<u16> = text::units(text).collect();
        guard::check_items(units.len() / length)?;
        let pieces = units.chunks(length).map(|piece| Text::from_units(piece.iter().copied()));
        Ok(pieces.chain(units.is_empty().then(Text::default)).collect())
    }))
}

/// A kind of character.
enum Kind {
    Among(Characters),
    Test(Function),
}

impl FromValue for Kind {
    fn from_value(value: &Value) -> Result<Kind> {
        match value.data() {
            Data::Function(test) => Ok(Kind::Test(test.clone())),
            Data::List(_) => Characters::from_value(value).map(Kind::Among),
            _ => Err(Error::expected("a list of characters or a function", value)),
        }
    }
}

impl Kind {
    fn includes(&self, unit: u16) -> Result<bool> {
        match self {
            Kind::Among(characters) => guard::tick().map(|()| characters.contains(unit)),
            Kind::Test(test) => test.test(&[Text::from_units([unit]).into()]),
        }
    }
}

fn by_transition(before: Kind, after: Kind) -> Function {
    splitter(None, move |text| {
        let units: Vec<u16> = text::units(text).collect();
        let (mut pieces, mut start) = (Vec::new(), 0);
        for end in 1..=units.len() {
            if end == units.len() || (before.includes(units[end - 1])? && after.includes(units[end])?) {
                guard::check_items(pieces.len())?;
                pieces.push(Text::from_units(units[start..end].iter().copied()));
                start = end;
            }
        }
        pieces.extend(units.is_empty().then(Text::default));
        Ok(pieces)
    })
}
