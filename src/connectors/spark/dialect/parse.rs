//! Reads numbers and dates from texts.
//!
//! Spark's casts take other spellings than M does. So a text is first matched against the spellings that both read
//! alike, and any other fails the statement: M may have a value for it, and null would be a different one.

use super::text::{constant, escaped, matches, replaced, rewritten, trim};
use crate::dialect::Place;
use crate::dialect::fragment::{Sql, sql};
use crate::value::{Culture, DataType};

/// A number of up to this many digits is a double in M too.
const DOUBLE_DIGITS: usize = 15;
/// The usual white space. The text is written out many times, so the rest would make a statement long.
const SPACES: &str = " \t\r\n\u{A0}";

/// The value of the first arm that fits the trimmed `text`, which is null if that is empty.
fn first_of(text: &Sql, arms: Vec<(Sql, Sql)>, ty: &str, what: &str) -> Sql {
    let blank = (sql!("COALESCE(#0, '') IN ('', 'null')", text), sql!("CAST(NULL AS {ty})"));
    let problem = constant(&format!("pqfold: the cluster cannot read this text as {what}: "));
    let advice = constant(". Clean it in an earlier step, or use Table.StopFolding before this one.");
    let failure = sql!("CAST(raise_error(#0 || $1 || #2) AS {ty})", problem, text, advice);
    Sql::case(&[vec![blank], arms].concat(), Some(&failure))
}

/// The test that `text` is just digits and a sign, and its value then.
pub fn integer(text: &Sql) -> (Sql, Sql) {
    (matches(text, r"\A[+-]?[0-9]+\z"), sql!("CAST(#0 AS BIGINT)", text))
}

/// With `rounds`, a number of any length is read as the nearest double.
pub fn number(text: &Sql, culture: &Culture, rounds: bool) -> Sql {
    let (point, group, currency) = culture.number_marks();
    let fraction = if point == "." { r"(?:\.[0-9]{1,6})?" } else { "" };
    let usual = (matches(text, &format!(r"\A-?[0-9]{{1,9}}{fraction}\z")), sql!("CAST(#0 AS DOUBLE)", text));
    let text = trim(text, Some(SPACES), Place::Anywhere);
    let groups = if group.trim().is_empty() { " \u{A0}\u{202F}" } else { group };
    let (dot, gap, money) = (escaped(point), escaped(groups), escaped(currency));
    let digits = format!("(?:[0-9][0-9{gap}]*(?:{dot}[0-9]*)?|{dot}[0-9]+)");
    let mut layouts = vec![format!("[+-]?{digits}(?:[eE][+-]?[0-9]{{1,2}}| ?%)?"), format!(r"\({digits}\)")];
    let mut bare = text.clone();
    if !currency.is_empty() && !currency.contains(['e', 'E']) {
        let space = "[ \u{A0}]?";
        layouts.push(format!(
            r"[+-]?(?:{money}{space}{digits}|{digits}{space}{money})|\({money}{digits}\)|{money}-{digits}"
        ));
        bare = replaced(&bare, currency, "");
    }
    // What has no counterpart is removed.
    let (marks, plain) = (constant(&format!("({point}){groups} \u{A0}")), constant("-."));
    let literal = replaced(&sql!("translate(#0, #1, #2)", bare, marks, plain), "%", "e-2");
    let value = sql!("CAST(#0 AS DOUBLE)", literal);
    let mut fits = matches(&text, &format!(r"\A(?:{})\z", layouts.join("|")));
    if !rounds {
        // M keeps every digit of a longer one, unless they are just what a double prints.
        let needless = r"\A[-+0.]+|e.*|E.*";
        let kept = replaced(&rewritten(&rewritten(&literal, r"(\.[0-9]*?)0*\z", "$1"), needless, ""), ".", "");
        let is_printed =
            sql!("#0 AND CAST(try_cast(#1 AS DOUBLE) AS STRING) = #1", matches(&literal, r"\.[0-9]{5}"), literal);
        fits = sql!("#0 AND (length(#1) <= {DOUBLE_DIGITS} OR #2)", fits, kept, is_printed);
    }
    let what = if rounds { "a number" } else { "a number of up to 15 digits" };
    Sql::case(&[usual], Some(&first_of(&text, vec![(fits, value)], "DOUBLE", what)))
}

/// ISO 8601, or the culture's order of day and month before a year of four digits.
pub fn moment(text: &Sql, ty: DataType, culture: &Culture) -> Option<Sql> {
    let text = trim(text, Some(SPACES), Place::Anywhere);
    let (name, what, clock) = match ty {
        DataType::Date => ("DATE", "a date", ""),
        DataType::DateTime => ("TIMESTAMP_NTZ", "a datetime", ":[0-5][0-9](?::[0-5][0-9]FRACTION)?"),
        _ => return None,
    };
    let time = |start: &str, fraction: &str| match clock {
        "" => String::new(),
        _ => format!("(?:{start}{})?", clock.replace("FRACTION", fraction)),
    };
    let cast = |text: &Sql| sql!("CAST(#0 AS {name})", text);
    let iso = format!(r"\A[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}{}\z", time("[T ][0-2][0-9]", r"(?:\.[0-9]{1,6})?"));
    let mut arms = vec![(matches(&text, &iso), cast(&text))];
    if let Some(is_day_first) = culture.is_day_first() {
        let padded = rewritten(&text, r"\b([0-9])\b", "0$1");
        let order = if is_day_first { "$3-$2-$1" } else { "$3-$1-$2" };
        let reordered = rewritten(&padded, r"\A([0-9]{2})[-/.]([0-9]{2})[-/.]([0-9]{4})", order);
        let local = format!(r"\A[0-9]{{1,2}}[-/.][0-9]{{1,2}}[-/.][0-9]{{4}}{}\z", time(" [0-2]?[0-9]", ""));
        arms.push((matches(&text, &local), cast(&reordered)));
    }
    Some(first_of(&text, arms, name, what))
}
