//! What counts as the same, and how a difference is shown.

use crate::support::{Folder, Run};

fn compare(actual: &str, expected: &str) -> Run {
    let shorthand = "let T = (rows) => #table({\"a\", \"b\"}, rows), Two = T({{2, \"y\"}, {1, \"x\"}})";
    Folder::new().test(&format!("{shorthand} in [actual = {actual}, expected = {expected}]"))
}

#[test]
fn rows_are_in_any_order_unless_the_query_sorts() {
    compare("Two", r#"T({{1, "x"}, {2, "y"}})"#).ok();
    compare("Two", r#"#table({"b", "a"}, {{"x", 1}, {"y", 2}})"#).ok();
    compare("Two", r#"T({{1, "x"}, {2, "y"}}), ordered = true"#).fails(&["their order is not, from row 1"]);
    compare("[t = {Two}]", r#"[t = {T({{1, "x"}, {2, "y"}})}], ordered = true"#).exits(1);
    let reversed = r#"#table({"a", "b", "r"}, {{2, "y", 2}, {1, "x", 1}})"#;
    compare(r#"Table.AddRankColumn(Two, "r", "a")"#, reversed).fails(&["their order is not"]);
    for sorted in [
        r#"Table.Sort(Two, "a")"#,
        r#"Table.Sort(Two, (x, y) => Value.Compare(x[a], y[a]))"#,
        r#"Table.Buffer(Table.SelectRows(Table.TransformColumnTypes(Table.Sort(Two, "a"), {"a", type number}), each true))"#,
        r#"Table.FillDown(Table.Sort(Two, each [a]), {"b"})"#,
    ] {
        compare(sorted, r#"T({{1, "x"}, {2, "y"}})"#).ok();
        compare(sorted, "Two").fails(&["their order is not"]);
        compare(sorted, "Two, ordered = false").ok();
    }
    compare(r#"Table.Group(Table.Sort(Two, "a"), {"a", "b"}, {})"#, "Two").ok();
}

#[test]
fn each_row_counts_as_often_as_it_is_there() {
    compare("T({{1, 1}, {1, 1}, {2, 2}})", "T({{1, 1}, {2, 2}, {2, 2}})").exits(1);
    compare("T({{1, 1}, {1, 1}})", "T({{1, 1}})").fails(&["1 extra (1 expected, 2 actual)"]);
    compare("T({})", "#table({\"a\"}, {})").fails(&["not expected: \"b\""]);
}

#[test]
fn only_rounding_is_forgiven() {
    compare("T({{0.1 + 0.2, 2}, {0.3, 1}})", "T({{0.3, 2}, {0.1 + 0.2, 1}})").ok();
    compare("{#nan, null, T({{1, error \"too big\"}})}", "{#nan, null, T({{1, error \"big\"}})}").ok();
    compare(r#"T({{1, error "qz"}, {1, error "q"}})"#, r#"T({{1, error "q"}, {1, error "qz"}})"#).ok();
    for (actual, expected) in [
        (r#"Currency.From("12345678901.23")"#, "12345678901.24"),
        ("1000000000.01", "1000000000.02"),
        ("9007199254740993", "9007199254740992"),
        ("#infinity", "0.5"),
        ("1", "\"1\""),
        ("null", "\"\""),
        ("\"a\"", "\"A\""),
        ("#date(2026, 1, 1)", "#datetime(2026, 1, 1, 0, 0, 0)"),
        ("{1, 2}", "{2, 1}"),
        ("[a = 1, b = 2]", "[a = 1]"),
        ("{error \"a\"}", "{null}"),
        ("{error \"one\"}", "{error \"two\"}"),
    ] {
        compare(actual, expected).fails(&["differs"]);
    }
}

#[test]
fn a_difference_shows_the_rows_and_marks_the_cells() {
    let run = compare(r#"T({{4, "new"}, {2, "Ash "}, {1, "x"}})"#, r#"T({{1, "x"}, {2, "Ash"}, {3, null}})"#).exits(1);
    let shown = r#"
      The rows differ: 1 changed, 1 missing, 1 extra (3 expected, 3 actual).
                a  b
      expected  2  "Ash"
      actual    2  "Ash "
                   ^^^^^^
      missing   3  null
      extra     4  "new"
"#;
    run.says(&[shown]);
    compare("[k = {1, Two}]", "[k = {1, T({})}]").fails(&["In actual[k]{1}: The rows differ: 2 extra"]);
    compare("T(List.Transform({1..500}, each {_, 0}))", "T({})").fails(&["500 extra", "... and 490 more"]);
    compare(r#"Text.Repeat("a", 900) & "b""#, r#"Text.Repeat("a", 900) & "c""#).fails(&["aab\"", "aac\""]);
    let wide = |last: u8| format!("#table(30, {{{{1..29, {last}}}}})");
    compare(&wide(98), &wide(99)).fails(&["Column30", "(26 more columns)", "98", "99"]);
}
