//! Texts. Spark counts and sorts by code points, where M uses UTF-16 units.
//!
//! Each regular expression means the same to Java and to Rust, in which Sail is written.

use super::{Spark, int, raise};
use crate::dialect::building::{constant_text, white_space};
use crate::dialect::fragment::{Binding, Sql, sql};
use crate::dialect::term::Term;
use crate::dialect::{Place, Splitting, Syntax, integer};

/// The characters of two units.
const PAIRS: &str = r"[\x{10000}-\x{10FFFF}]";
/// No character, so it can stand for the second unit of a pair.
const SECOND_UNIT: char = '\u{10FFFF}';
/// No characters either. They stand for a delimiter, and for a place to cut.
const DELIMITER: &str = "\u{FDD0}";
const CUT: &str = "\u{FDD1}";

pub fn constant(text: &str) -> Sql {
    Sql::constant(&Spark.quoted_text(text))
}

/// As a regular expression that matches just it, also within brackets.
pub fn escaped(text: &str) -> String {
    let escape = |character: char| match character {
        '\\' | '.' | '+' | '*' | '?' | '(' | ')' | '|' | '[' | ']' | '{' | '}' | '^' | '$' | '-' | '&' | '~' => {
            format!("\\{character}")
        }
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}

pub fn matches(text: &Sql, pattern: &str) -> Sql {
    text.compared("RLIKE", &constant(pattern)).to_sql()
}

pub fn rewritten(text: &Sql, pattern: &str, replacement: &str) -> Sql {
    sql!("regexp_replace(#0, #1, #2)", text, constant(pattern), constant(replacement))
}

pub fn replaced(text: &Sql, old: &str, new: &str) -> Sql {
    sql!("replace(#0, #1, #2)", text, constant(old), constant(new))
}

pub fn utf16(text: &Sql) -> Sql {
    sql!("encode(#0, 'UTF-16BE')", text)
}

/// The text with one character for each unit.
pub fn units(text: &Term) -> Sql {
    match constant_text(text) {
        Some(value) if value.chars().all(|character| character.len_utf16() == 1) => text.sql.clone(),
        _ => rewritten(text, &format!("({PAIRS})"), &format!("$1{SECOND_UNIT}")),
    }
}

pub fn slice(text: &Term, start: Option<&Sql>, count: Option<&Sql>) -> Sql {
    let (units, count) = (units(text), count.map(int));
    let after = |offset: &Sql| match offset.text().parse::<i64>() {
        Ok(fixed) => integer(fixed + 1),
        Err(_) => int(offset).infix("+", &integer(1), Binding::Sum),
    };
    let cut = match (start, count) {
        (Some(start), Some(count)) => sql!("substr(#0, #1, #2)", units, after(start), count),
        (Some(start), None) => sql!("substr(#0, #1)", units, after(start)),
        (None, Some(count)) => sql!("right(#0, #1)", units, count),
        (None, None) => return text.sql.clone(),
    };
    let splits = matches(&cut, r"\A\x{10FFFF}|[\x{10000}-\x{10FFFE}]\z");
    let whole = rewritten(&cut, &format!(r"({PAIRS})\x{{10FFFF}}"), "$1");
    Sql::case(&[(splits, raise("cannot cut a surrogate pair", "STRING"))], Some(&whole))
}

// Spark expands some letters and looks at their neighbours, which M never does.
pub fn change_case(text: &Sql, to_upper: bool) -> Sql {
    if !to_upper {
        return sql!("lower(translate(#0, 'İΣ', 'iσ'))", text);
    }
    let hidden = constant("\u{FDD0}\u{FDD1}\u{FDD2}");
    let upper = sql!("translate(upper(translate(#0, 'ßµſ', #1)), #1, 'ßµſ')", text, hidden);
    let expanding =
        r"[\x{149}\x{1F0}\x{390}\x{3B0}\x{587}\x{1E96}-\x{1E9A}\x{1F50}\x{1F52}\x{1F54}\x{1F56}\x{1F80}-\x{1FAF}";
    let expanding = format!(r"{expanding}\x{{1FB2}}-\x{{1FFC}}\x{{FB00}}-\x{{FB17}}\x{{FDD0}}-\x{{FDD2}}]");
    // Most texts are ASCII, for which all this would double the cost.
    let ascii = (sql!("octet_length(#0) = length(#0)", text), sql!("upper(#0)", text));
    Sql::case(&[ascii, (matches(text, &expanding), raise("cannot capitalize a ligature", "STRING"))], Some(&upper))
}

pub fn trim(text: &Sql, characters: Option<&str>, place: Place) -> Sql {
    let characters = constant(&characters.map_or_else(|| white_space().collect(), str::to_owned));
    let side = match place {
        Place::Anywhere => "BOTH",
        Place::Start => "LEADING",
        Place::End => "TRAILING",
    };
    sql!("trim({side} #1 FROM #0)", text, characters)
}

/// Marks the places to cut, takes the quotes off, and then splits at the marks.
pub fn split(text: &Term, how: &Splitting) -> Option<Sql> {
    let Splitting { delimiter, has_quotes, is_once, from_end, .. } = how;
    if delimiter.is_empty()
        || crate::value::text::has_half_pair(delimiter)
        || (*has_quotes && delimiter.contains('"'))
        || [DELIMITER, CUT].iter().any(|mark| delimiter.contains(mark))
    {
        return None;
    }
    if !has_quotes && !is_once {
        return Some(sql!("split(#0, #1)", text, constant(&escaped(delimiter))));
    }
    let facing = |text: Sql| if *from_end { sql!("reverse(#0)", text) } else { text };
    let delimiter: String = if *from_end { delimiter.chars().rev().collect() } else { delimiter.to_string() };
    let is_long = delimiter.chars().count() > 1;
    let (mut marked, own) = (facing(text.sql.clone()), if is_long { DELIMITER } else { &delimiter });
    if is_long {
        marked = replaced(&marked, &delimiter, DELIMITER);
    }
    let stop = escaped(own);
    marked = match (has_quotes, is_once) {
        (false, _) => rewritten(&marked, &format!(r"\A([^{stop}]*){stop}"), &format!("$1{CUT}")),
        (true, true) => {
            rewritten(&marked, &format!(r#"\A([^"{stop}]*(?:"[^"]*"[^"{stop}]*)*){stop}"#), &format!("$1{CUT}"))
        }
        // Each match starts with a delimiter, so the first piece is given one.
        (true, false) => {
            let piece = format!(r#"{stop}([^"{stop}]*(?:"[^"]*"?[^"{stop}]*)*)"#);
            sql!("substr(#0, 2)", rewritten(&sql!("#0 || $1", constant(own), marked), &piece, &format!("{CUT}$1")))
        }
    };
    if *has_quotes {
        marked = replaced(&rewritten(&marked, r#""([^"]*(?:""[^"]*)*)"?"#, "$1"), "\"\"", "\"");
    }
    if is_long {
        marked = replaced(&marked, DELIMITER, &delimiter);
    }
    let has_mark =
        (matches(text, &format!("[{DELIMITER}{CUT}]")), raise("cannot split a text with U+FDD0 or U+FDD1", "STRING"));
    Some(sql!("split(#0, #1)", Sql::case(&[has_mark], Some(&facing(marked))), constant(CUT)))
}
