//! `Text.*` and `Character.*`, and the families that split and combine text.

mod characters;
pub(super) mod combiner;
mod format;
pub(super) mod lines;
mod search;
pub(super) mod splitter;
pub(super) mod uri;

use std::borrow::Cow;

use super::encoding::Encoding;
use super::registry::{Call, Definition, FromValue, define};
use crate::plan::ScalarOp;
use crate::value::text_rules::{self as rules, Nth, Side};
use crate::value::{Binary, Data, Error, List, Result, Text, Value, guard, text};
use characters::{Character, Characters};

pub(super) static FUNCTIONS: &[Definition] = &[
    define!(
        "Character.FromNumber(number as nullable number) as nullable text",
        characters::from_number,
        "The character with a Unicode code point."
    ),
    define!(
        "Character.ToNumber(character as nullable text) as nullable number",
        characters::to_number,
        "The Unicode code point of the first character."
    ),
    define!(
        "Text.AfterDelimiter(text as nullable text, delimiter as text, optional index as any) as any",
        |text: OrEmpty, delimiter: Text, nth: Nth| Text::from(rules::around_delimiter(&text.0, &delimiter, nth).1),
        "What follows a delimiter. `index` is a number, or a number and a `RelativePosition` in a list."
    )
    .op(ScalarOp::TextAfterDelimiter),
    define!(
        "Text.At(text as nullable text, index as number) as nullable text",
        |text: Text, index: usize| range(text, index, Some(1)),
        "The character at a position, counted from 0."
    ),
    define!(
        "Text.BeforeDelimiter(text as nullable text, delimiter as text, optional index as any) as any",
        |text: OrEmpty, delimiter: Text, nth: Nth| Text::from(rules::around_delimiter(&text.0, &delimiter, nth).0),
        "What precedes a delimiter. `index` is a number, or a number and a `RelativePosition` in a list."
    )
    .op(ScalarOp::TextBeforeDelimiter),
    define!(
        "Text.BetweenDelimiters(text as nullable text, startDelimiter as text, endDelimiter as text, optional startIndex as any, optional endIndex as any) as any",
        between_delimiters,
        "What lies after one delimiter and before another."
    ),
    define!(
        "Text.Clean(text as nullable text) as nullable text",
        |text: Text| text.replace(char::is_control, ""),
        "Removes control characters."
    ),
    define!(
        "Text.Combine(texts as list, optional separator as nullable text) as text",
        combine,
        "Joins texts, and leaves out nulls."
    )
    .op(ScalarOp::TextCombine),
    define!(
        "Text.Contains(text as nullable text, substring as text, optional comparer as nullable function) as nullable logical",
        search::contains,
        "Whether a text occurs in another."
    )
    .op(ScalarOp::TextContains),
    define!(
        "Text.End(text as nullable text, count as number) as nullable text",
        |text: Text, count: usize| text.slice(text.length().saturating_sub(count), count),
        "The last characters."
    )
    .op(ScalarOp::TextEnd),
    define!(
        "Text.EndsWith(text as nullable text, substring as text, optional comparer as nullable function) as nullable logical",
        search::ends_with,
        "Whether a text ends with another."
    )
    .op(ScalarOp::TextEndsWith),
    define!(
        "Text.Format(formatString as text, arguments as any, optional culture as nullable text) as text",
        format::format,
        "Fills each `#{0}` from a list, or each `#[name]` from a record."
    ),
    define!(
        "Text.FromBinary(binary as nullable binary, optional encoding as nullable number) as nullable text",
        |binary: Binary, encoding: Encoding| encoding.decode(&binary),
        "Decodes bytes, as UTF-8 unless a byte order mark or `encoding` says otherwise."
    ),
    define!(
        "Text.Insert(text as nullable text, offset as number, newText as text) as nullable text",
        |text: Text, offset: usize, new: Text| replace_range(text, offset, 0, new),
        "Inserts a text at a position."
    ),
    define!(
        "Text.Length(text as nullable text) as nullable number",
        |text: Text| text.length(),
        "The number of UTF-16 units."
    )
    .op(ScalarOp::TextLength),
    define!(
        "Text.Lower(text as nullable text, optional culture as nullable text) as nullable text",
        lower,
        "The text in lower case."
    )
    .op(ScalarOp::TextLower),
    define!(
        "Text.Middle(text as nullable text, start as number, optional count as nullable number) as nullable text",
        |text: Text, start: usize, count: Option<usize>| text.slice(start, count.unwrap_or(usize::MAX)),
        "At most `count` characters from a position."
    )
    .op(ScalarOp::TextMiddle),
    define!("Text.NewGuid() as text", || uuid::Uuid::new_v4().to_string(), "A random GUID.").volatile(),
    define!(
        "Text.PadEnd(text as nullable text, count as number, optional character as nullable text) as nullable text",
        |text: Text, width: usize, fill: Option<Character>| pad(&text, width, fill, rules::pad_end),
        "Adds spaces or another character at the end, up to a length."
    )
    .op(ScalarOp::TextPadEnd),
    define!(
        "Text.PadStart(text as nullable text, count as number, optional character as nullable text) as nullable text",
        |text: Text, width: usize, fill: Option<Character>| pad(&text, width, fill, rules::pad_start),
        "Adds spaces or another character at the start, up to a length."
    )
    .op(ScalarOp::TextPadStart),
    define!(
        "Text.PositionOf(text as text, substring as text, optional occurrence as nullable number, optional comparer as nullable function) as any",
        search::position_of,
        "The first, the last or every position of a text in another; -1 if there is none."
    )
    .op(ScalarOp::TextPositionOf),
    define!(
        "Text.PositionOfAny(text as text, characters as list, optional occurrence as nullable number) as any",
        search::position_of_any,
        "The first, the last or every position of any of the characters; -1 if there is none."
    ),
    define!(
        "Text.Proper(text as nullable text, optional culture as nullable text) as nullable text",
        proper,
        "Gives each word one capital letter, its first."
    ),
    define!(
        "Text.Range(text as nullable text, offset as number, optional count as nullable number) as nullable text",
        range,
        "Exactly `count` characters from a position, or an error."
    )
    .op(ScalarOp::TextRange),
    define!(
        "Text.Remove(text as nullable text, removeChars as any) as nullable text",
        |text: Text, unwanted: Characters| unwanted.filter(&text, false),
        "Removes a character, or those of a list."
    ),
    define!(
        "Text.RemoveRange(text as nullable text, offset as number, optional count as nullable number) as nullable text",
        |text: Text, offset: usize, count: Option<usize>| replace_range(text, offset, count.unwrap_or(1), "".into()),
        "Removes one character at a position, or `count` of them."
    ),
    define!(
        "Text.Repeat(text as nullable text, count as number) as nullable text",
        |text: Text, count: usize| guard::check_bytes(text.len().saturating_mul(count)).map(|()| text.repeat(count)),
        "The text `count` times over."
    ),
    define!(
        "Text.Replace(text as nullable text, old as text, new as text) as nullable text",
        replace,
        "Replaces every occurrence of a text."
    )
    .op(ScalarOp::TextReplace),
    define!(
        "Text.ReplaceRange(text as nullable text, offset as number, count as number, newText as text) as nullable text",
        replace_range,
        "Replaces `count` characters from a position."
    ),
    define!(
        "Text.Reverse(text as nullable text) as nullable text",
        |text: Text| reversed(&text),
        "The characters in reverse order."
    ),
    define!(
        "Text.Select(text as nullable text, selectChars as any) as nullable text",
        |text: Text, wanted: Characters| wanted.filter(&text, true),
        "Keeps only a character, or those of a list."
    ),
    define!("Text.Split(text as text, separator as text) as list", split, "The pieces between the separators.").op(ScalarOp::TextSplit),
    define!(
        "Text.SplitAny(text as text, separators as text) as list",
        split_any,
        "The pieces between any of the characters of `separators`."
    ),
    define!(
        "Text.Start(text as nullable text, count as number) as nullable text",
        |text: Text, count: usize| owned(rules::start(&text, count)),
        "The first characters."
    )
    .op(ScalarOp::TextStart),
    define!(
        "Text.StartsWith(text as nullable text, substring as text, optional comparer as nullable function) as nullable logical",
        search::starts_with,
        "Whether a text starts with another."
    )
    .op(ScalarOp::TextStartsWith),
    define!(
        "Text.ToBinary(text as nullable text, optional encoding as nullable number, optional includeByteOrderMark as nullable logical) as nullable binary",
        |text: Text, encoding: Encoding, mark: Option<bool>| encoding.encode(&text, mark.unwrap_or(false)),
        "Encodes a text, by default as UTF-8."
    ),
    define!(
        "Text.ToList(text as text) as list",
        |text: Text| list_of(text::units(&text).map(|unit| Text::from_units([unit]))),
        "The characters as a list."
    ),
    define!(
        "Text.Trim(text as nullable text, optional trim as any) as nullable text",
        |text: Text, unwanted: Option<Characters>| trim(&text, Side::Both, unwanted),
        "Removes white space, or the given characters, from both ends."
    )
    .op(ScalarOp::TextTrim),
    define!(
        "Text.TrimEnd(text as nullable text, optional trim as any) as nullable text",
        |text: Text, unwanted: Option<Characters>| trim(&text, Side::End, unwanted),
        "Removes white space, or the given characters, from the end."
    )
    .op(ScalarOp::TextTrimEnd),
    define!(
        "Text.TrimStart(text as nullable text, optional trim as any) as nullable text",
        |text: Text, unwanted: Option<Characters>| trim(&text, Side::Start, unwanted),
        "Removes white space, or the given characters, from the start."
    )
    .op(ScalarOp::TextTrimStart),
    define!(
        "Text.Upper(text as nullable text, optional culture as nullable text) as nullable text",
        upper,
        "The text in upper case."
    )
    .op(ScalarOp::TextUpper),
];

/// A number, or a list of a number and a `RelativePosition`.
impl FromValue for Nth {
    const HOLDS_NULL: bool = true;

    fn from_value(value: &Value) -> Result<Nth> {
        let Data::List(list) = value.data() else {
            return Ok(Nth { index: Option::from_value(value)?.unwrap_or(0), from_end: false });
        };
        match &list.to_values()?[..] {
            [index, side] if matches!(side.as_integer(), Ok(0 | 1)) => {
                Ok(Nth { index: index.as_count()?, from_end: side.as_integer()? == 1 })
            }
            _ => Err(Error::expected("a number and a RelativePosition, such as {0, RelativePosition.FromEnd}", value)),
        }
    }
}

/// A text, where null counts as the empty one.
struct OrEmpty(Text);

impl FromValue for OrEmpty {
    const HOLDS_NULL: bool = true;

    fn from_value(value: &Value) -> Result<OrEmpty> {
        Ok(OrEmpty(Option::from_value(value)?.unwrap_or_else(|| "".into())))
    }
}

fn owned(text: Cow<str>) -> Text {
    text.as_ref().into()
}

fn reversed(text: &str) -> Text {
    Text::from_units(text::units(text).rev())
}

fn list_of<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Result<List> {
    let checked = |(index, item): (usize, T)| guard::tick().and(guard::check_items(index + 1)).map(|()| item.into());
    items.into_iter().enumerate().map(checked).collect()
}

/// Adds to a text that is being built, within the limit on its size.
fn append(built: &mut String, piece: &str) -> Result<()> {
    guard::check_bytes(built.len() + piece.len())?;
    built.push_str(piece);
    Ok(())
}

fn between_delimiters(OrEmpty(text): OrEmpty, opening: Text, closing: Text, first: Nth, second: Nth) -> Text {
    let (_, rest) = rules::around_delimiter(&text, &opening, first);
    rules::around_delimiter(rest, &closing, second).0.into()
}

fn combine(texts: List, separator: Option<Text>) -> Result<Text> {
    // A loop may add to its first text again and again, so that one is not copied.
    let (mut first, mut rest) = (None, String::new());
    for item in texts.values() {
        match (item?.non_null(), &first) {
            (None, _) => {}
            (Some(item), None) => first = Some(item.as_text()?.clone()),
            (Some(item), Some(_)) => {
                append(&mut rest, separator.as_deref().unwrap_or_default())?;
                append(&mut rest, item.as_text()?)?;
            }
        }
    }
    let first = first.unwrap_or_default();
    guard::check_bytes(first.size() + rest.len())?;
    Ok(first.join(&rest.into()))
}

fn lower(call: &Call, text: Text, culture: Option<Text>) -> Result<String> {
    Ok(call.culture(culture.as_deref())?.to_lower(&text))
}

fn upper(call: &Call, text: Text, culture: Option<Text>) -> Result<String> {
    Ok(call.culture(culture.as_deref())?.to_upper(&text))
}

/// A word starts at a letter, and digits and accents do not end it. An apostrophe does, as in Excel.
fn proper(call: &Call, text: Text, culture: Option<Text>) -> Result<String> {
    let culture = call.culture(culture.as_deref())?;
    let mut in_word = false;
    let cased = |character: char| {
        let starts_word = !in_word && character.is_alphabetic();
        let continues = character != '_' && unicode_ident::is_xid_continue(character);
        in_word = character.is_alphabetic() || (in_word && continues);
        if starts_word { culture.upper(culture.lower(character)) } else { culture.lower(character) }
    };
    Ok(text.chars().map(cased).collect())
}

fn pad(text: &str, width: usize, fill: Option<Character>, rule: fn(&str, usize, &str) -> String) -> Result<String> {
    let fill = Text::from_units([fill.map_or(u16::from(b' '), |fill| fill.0)]);
    guard::check_bytes(width.saturating_mul(fill.len()))?;
    Ok(rule(text, width, &fill))
}

fn range(text: Text, offset: usize, count: Option<usize>) -> Result<Text> {
    if offset.checked_add(count.unwrap_or(0)).is_none_or(|end| end > text.length()) {
        return Err(too_short(&text, offset, count.unwrap_or(0)));
    }
    Ok(text.slice(offset, count.unwrap_or(usize::MAX)))
}

fn too_short(text: &Text, offset: usize, count: usize) -> Error {
    let (length, shown) = (text.length(), crate::value::print::preview(&text.clone().into()));
    let wanted = if count == 0 { format!("position {offset}") } else { format!("{count} from position {offset}") };
    Error::expression(format!("The text {shown} has {length} characters, too few for {wanted}."))
        .with_detail(text.clone())
}

fn replace(text: Text, old: Text, new: Text) -> Result<Text> {
    match rules::replace(&text, &old, &new, guard::MAX_BYTES) {
        Some(Cow::Owned(replaced)) => Ok(replaced.into()),
        Some(Cow::Borrowed(_)) => Ok(text),
        None => guard::check_bytes(usize::MAX).map(|()| text),
    }
}

fn replace_range(text: Text, offset: usize, count: usize, new: Text) -> Result<String> {
    let after = rules::range(&text, offset.saturating_add(count), None);
    let after = after.ok_or_else(|| too_short(&text, offset, count))?;
    guard::check_bytes(text.len() + new.len())?;
    Ok([&*rules::start(&text, offset), &*new, &*after].concat())
}

fn split(text: Text, separator: Text) -> Result<List> {
    if separator.is_empty() { list_of([text]) } else { list_of(text.split(separator.as_str())) }
}

fn split_any(text: Text, separators: Text) -> Result<List> {
    let (units, separators): (Vec<u16>, _) = (text::units(&text).collect(), Characters::of(text::units(&separators)));
    list_of(units.split(|unit| separators.contains(*unit)).map(|piece| Text::from_units(piece.iter().copied())))
}

fn trim(text: &str, side: Side, unwanted: Option<Characters>) -> Text {
    match unwanted {
        Some(unwanted) => owned(rules::trim_units(text, side, unwanted.units())),
        None => rules::trim(text, side).into(),
    }
}
