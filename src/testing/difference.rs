//! Says how a result differs from the expected one.

use unicode_width::UnicodeWidthStr;

use super::contents::{Contents, Rows, TablePair, field};
use crate::value::{Text, print};

const MOST_ROWS: usize = 10;
/// How many actual rows are searched for the one that is most like a missing row.
const MOST_CANDIDATES: usize = 1000;
/// Of a wider table, only the first columns and those that differ are shown.
const MOST_COLUMNS: usize = 8;
const LEADING_COLUMNS: usize = 3;
const LONGEST_CELL: usize = 40;
const LONGEST_VALUE: usize = 200;

/// At most `length` characters, from a little before `focus`.
fn clipped(text: &str, focus: usize, length: usize) -> String {
    let start = if focus < length * 3 / 4 { 0 } else { focus - length / 4 };
    let dots = |is_cut| if is_cut { "…" } else { "" };
    let kept: String = text.chars().skip(start).take(length).collect();
    format!("{}{kept}{}", dots(start > 0), dots(text.chars().count() > start + length))
}

/// Two values as M, cut so that their first difference shows.
fn side_by_side(expected: &Contents, actual: &Contents, length: usize) -> [String; 2] {
    let texts = [expected.to_string(), actual.to_string()];
    let focus = texts[0].chars().zip(texts[1].chars()).take_while(|(left, right)| left == right).count();
    texts.map(|text| clipped(&text, focus, length))
}

/// `None` if `actual` is an error that holds `wanted`, or has one inside.
pub fn of_error(wanted: &str, actual: &Contents) -> Option<String> {
    let mut errors = Vec::new();
    actual.errors(&mut errors);
    if errors.iter().any(|error| error.to_string().contains(wanted)) {
        return None;
    }
    let (headline, shown) = match errors.first() {
        Some(error) => ("The error is another one.", error.to_string()),
        None => ("There was no error.", clipped(&actual.to_string(), 0, LONGEST_VALUE)),
    };
    Some(format!("{headline}\nexpected  an error with {}\nactual    {shown}", print::text_source(wanted)))
}

/// `None` if there is no difference.
pub fn between(expected: &Contents, actual: &Contents) -> Option<String> {
    (!expected.is_met_by(actual)).then(|| describe(expected, actual, "actual"))
}

/// Goes down to the first part that differs. `path` is the M that leads there.
fn describe(expected: &Contents, actual: &Contents, path: &str) -> String {
    let inner = match (expected, actual) {
        (Contents::Table(expected), Contents::Table(actual)) => {
            let place = if path == "actual" { String::new() } else { format!("In {path}: ") };
            return place + &tables(expected, actual);
        }
        (Contents::List(items), Contents::List(own)) if items.len() == own.len() => {
            let at = items.iter().zip(own).position(|(item, own)| !item.is_met_by(own));
            at.map(|at| describe(&items[at], &own[at], &format!("{path}{{{at}}}")))
        }
        (Contents::Record(fields), Contents::Record(own)) => fields.iter().find_map(|(name, value)| {
            let own = field(own, name).filter(|own| !value.is_met_by(own))?;
            Some(describe(value, own, &format!("{path}[{}]", print::field_name(name))))
        }),
        _ => None,
    };
    inner.unwrap_or_else(|| {
        let [expected, actual] = side_by_side(expected, actual, LONGEST_VALUE);
        let what = if path == "actual" { "The value" } else { path };
        format!("{what} differs.\nexpected  {expected}\nactual    {actual}")
    })
}

/// The rows to show together: an expected one, an actual one, or two that are alike.
type Entry = (Option<usize>, Option<usize>);

fn tables(expected: &Rows, actual: &Rows) -> String {
    let (pair, mut sentences) = (TablePair::new(expected, actual), Vec::new());
    for (table, what) in [(expected, "Missing columns"), (actual, "Columns that were not expected")] {
        let alone = table.columns.iter().filter(|name| !pair.columns.contains(name));
        let alone: Vec<String> = alone.map(|name| print::text_source(name)).collect();
        sentences.extend((!alone.is_empty()).then(|| format!("{what}: {}.", alone.join(", "))));
    }
    let (missing, extra) = pair.unmatched();
    let mut entries = pair_off(&pair, &missing, extra);
    if !entries.is_empty() {
        let count = |kind| entries.iter().filter(|(left, right)| (left.is_some(), right.is_some()) == kind).count();
        let counts = [((true, true), "changed"), ((true, false), "missing"), ((false, true), "extra")];
        let counts = counts.iter().filter(|(kind, _)| count(*kind) > 0);
        let counts: Vec<String> = counts.map(|(kind, word)| format!("{} {word}", count(*kind))).collect();
        let (wanted, got) = (expected.rows.len(), actual.rows.len());
        sentences.push(format!("The rows differ: {} ({wanted} expected, {got} actual).", counts.join(", ")));
    } else if let Some(row) = pair.first_out_of_order() {
        sentences.push(format!("The rows are right, but their order is not, from row {} on.", row + 1));
        entries.push((Some(row), Some(row)));
    }
    if !entries.is_empty() && !pair.columns.is_empty() {
        sentences.push(grid(&pair, &entries[..entries.len().min(MOST_ROWS)]));
        sentences.extend((entries.len() > MOST_ROWS).then(|| format!("... and {} more", entries.len() - MOST_ROWS)));
    }
    sentences.join("\n")
}

/// Two rows are one that has changed if their first cells agree, or most of their cells do.
fn pair_off(pair: &TablePair, missing: &[usize], mut extra: Vec<usize>) -> Vec<Entry> {
    let is_only_change = missing.len() == 1 && extra.len() == 1;
    let mut entries = Vec::new();
    for row in missing {
        let likeness = |own: usize| {
            let agree: Vec<bool> =
                pair.expected[*row].iter().zip(&pair.actual[own]).map(|(a, b)| a.is_met_by(b)).collect();
            let count = agree.iter().filter(|agrees| **agrees).count();
            (agree.first() == Some(&true) || count * 2 > agree.len() || is_only_change).then_some(count)
        };
        let candidates = extra.iter().take(MOST_CANDIDATES).enumerate().rev();
        let best = candidates.filter_map(|(at, own)| Some((likeness(*own)?, at))).max_by_key(|(count, _)| *count);
        entries.push((Some(*row), best.map(|(_, at)| extra.remove(at))));
    }
    entries.extend(extra.into_iter().map(|own| (None, Some(own))));
    entries
}

/// The rows under their columns' names, with a mark under each cell that differs.
fn grid(pair: &TablePair, entries: &[Entry]) -> String {
    let differs = |entry: &Entry, column: usize| match *entry {
        (Some(row), Some(own)) => !pair.expected[row][column].is_met_by(pair.actual[own][column]),
        _ => false,
    };
    let has_whole_row = entries.iter().any(|(left, right)| left.is_none() || right.is_none());
    let leading = if pair.columns.len() <= MOST_COLUMNS || has_whole_row { MOST_COLUMNS } else { LEADING_COLUMNS };
    let is_shown = |column: &usize| *column < leading || entries.iter().any(|entry| differs(entry, *column));
    let columns: Vec<usize> = (0..pair.columns.len()).filter(is_shown).collect();
    let line = |label: &str, cell: &dyn Fn(usize) -> String| -> Vec<String> {
        [label.to_owned()].into_iter().chain(columns.iter().map(|column| cell(*column))).collect()
    };
    let short = |cell: &Contents| clipped(&cell.to_string(), 0, LONGEST_CELL);
    let name = |name: &Text| clipped(&name.replace(char::is_control, " "), 0, LONGEST_CELL);
    let mut lines = vec![line("", &|column| name(pair.columns[column]))];
    for entry in entries {
        match *entry {
            (Some(row), Some(own)) => {
                let both = |column: usize| match (pair.expected[row][column], pair.actual[own][column]) {
                    (expected, actual) if differs(entry, column) => side_by_side(expected, actual, 2 * LONGEST_CELL),
                    (expected, actual) => [short(expected), short(actual)],
                };
                let mark = |column| "^".repeat(if differs(entry, column) { both(column)[1].width() } else { 0 });
                lines.push(line("expected", &|column| both(column)[0].clone()));
                lines.push(line("actual", &|column| both(column)[1].clone()));
                lines.push(line("", &mark));
            }
            (Some(row), None) => lines.push(line("missing", &|column| short(pair.expected[row][column]))),
            (None, own) => lines.extend(own.map(|own| line("extra", &|column| short(pair.actual[own][column])))),
        }
    }
    if columns.len() < pair.columns.len() {
        lines[0].push(format!("({} more columns)", pair.columns.len() - columns.len()));
    }
    let width = |at: usize| lines.iter().filter_map(|line| Some(line.get(at)?.width())).max().unwrap_or(0);
    let padded = |(at, cell): (usize, &String)| format!("{cell}{}", " ".repeat(width(at) - cell.width() + 2));
    let text = |line: &Vec<String>| line.iter().enumerate().map(padded).collect::<String>().trim_end().to_owned();
    lines.iter().map(text).collect::<Vec<_>>().join("\n")
}
