//! Lists, tables, records and texts that a loop edits are kept in other forms than short ones, and must not differ.

use crate::{check, printed};

fn accumulated(count: usize, seed: &str, step: &str) -> String {
    format!("List.Accumulate({{1..{count}}}, {seed}, (s, i) => {step})")
}

fn listed(items: &[usize]) -> String {
    format!("{{{}}}", items.iter().map(usize::to_string).collect::<Vec<_>>().join(", "))
}

#[test]
fn a_state_may_wait_on_any_number_of_earlier_ones() {
    check(&(accumulated(110_000, "[c = 0]", "[c = s[c] + 1]") + "[c]"), "110000");
    check(&(accumulated(110_000, "{0}", "{Number.Abs(s{0}) + 1}") + "{0}"), "110000");
    let states = "List.Generate(() => [i = 0, t = 0], each [i] <= 110000, each [i = [i] + 1, t = Number.Abs([t]) + 2])";
    check(&format!("List.Last({states})[t]"), "220000");
}

#[test]
fn a_field_that_nobody_reads_is_not_evaluated() {
    let step = r#"[c = s[c] + 1, endless = List.Count(List.Generate(() => 0, each true, each _)), wrong = s[c] + "x"]"#;
    check(&(accumulated(5, "[c = 0]", step) + "[c]"), "5");
    check("let a = b + 1, b = 2, r = [b = b + 1, c = b + a] in r", "[b = 3, c = 6]");
}

#[test]
fn random_edits_of_lists_and_tables() {
    let mut random = fastrand::Rng::with_seed(7);
    let (mut items, mut edits): (Vec<usize>, _) = ((0..200).collect(), Vec::new());
    for step in 0..400 {
        let at = [0, items.len(), random.usize(..=items.len())][random.usize(..3)];
        let removed = random.usize(..=2.min(items.len() - at));
        let added: Vec<usize> = (0..random.usize(..4)).map(|item| 1000 + 4 * step + item).collect();
        edits.push(format!("[at = {at}, removed = {removed}, added = {}]", listed(&added)));
        items.splice(at..at + removed, added);
    }
    let (edits, expected) = (edits.join(", "), listed(&items));
    let edited = |seed: &str, step: &str| format!("List.Accumulate({{{edits}}}, {seed}, (s, e) => {step})");
    for step in [
        "List.ReplaceRange(s, e[at], e[removed], e[added])",
        "List.Buffer(List.FirstN(s, e[at]) & e[added] & List.Skip(s, e[at] + e[removed]))",
    ] {
        check(&edited("{0..199}", step), &expected);
    }
    let rows = "List.Transform(e[added], each [a = _])";
    for step in [
        format!("Table.ReplaceRows(s, e[at], e[removed], {rows})"),
        format!("Table.InsertRows(Table.RemoveRows(s, e[at], e[removed]), e[at], {rows})"),
        r#"Table.FirstN(s, e[at]) & Table.FromColumns({e[added]}, {"a"}) & Table.Skip(s, e[at] + e[removed])"#.into(),
    ] {
        let table = edited(r#"Table.FromColumns({{0..199}}, {"a"})"#, &step);
        check(
            &format!("let t = {table} in {{Table.RowCount(t), t{{17}}[a], Table.Last(t)[a], t[a]}}"),
            &format!("{{{}, {}, {}, {expected}}}", items.len(), items[17], items[items.len() - 1]),
        );
    }
}

#[test]
fn an_edit_leaves_the_earlier_value_as_it_was() {
    let list = "let l = List.Buffer({1..100}), a = l & {1}, b = l & {2}, c = List.Buffer(a & {3})";
    check(&format!("{list} in List.Transform({{l, a, b, c, l}}, List.Sum)"), "{5050, 5051, 5052, 5054, 5050}");
    check(&format!("{list} in {{List.Sum(l), List.Max(l), List.Min(l), List.Max(l)}}"), "{5050, 100, 1, 100}");
}

#[test]
fn a_wide_record_is_counted_and_transformed_in_a_loop() {
    let record = accumulated(300, "[]", "Record.AddField(s, Text.From(i), Record.FieldCount(s))");
    let changed = accumulated(300, &record, "Record.TransformFields(s, {Text.From(301 - i), each _ + 1})");
    check(&format!("Record.FieldValues({changed})"), "{1..300}");
    check(&format!("Record.FieldNames(Record.Combine({{{changed}, [1 = 0, x = 0]}})){{300}}"), r#""x""#);
}

#[test]
fn every_position_of_a_long_text() {
    let units = r##"{"a", "é", "#(D83D)", "#(DE00)", "€"}"##;
    let text =
        format!(r#"let units = List.Repeat({units}, 300), t = Text.Combine(units), all = List.Positions(units) in"#);
    check(&format!("{text} List.Transform(all, each Text.At(t, _)) = units"), "true");
    check(&format!("{text} List.MatchesAll(all, each Text.Start(t, _) & Text.End(t, 1500 - _) = t)"), "true");
    check(&format!("{text} List.Distinct(List.Transform(all, each Text.Length(Text.Middle(t, _)) + _))"), "{1500}");
    let grown = accumulated(700, r#""""#, r#"Text.Combine({s, null, Text.From(Text.Length(s) > 0)}, ",")"#);
    assert_eq!(printed(&grown), format!("\",false{}\"", ",true".repeat(699)));
}
