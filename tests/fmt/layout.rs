//! The layout of each form.

use crate::support::Folder;

/// `expected` must also be steady.
#[track_caller]
fn check(width: usize, written: &str, expected: &str) {
    let (folder, width) = (Folder::new(), width.to_string());
    folder.write("Q.pq", written).run(&["fmt", "--line-width", &width]).ok();
    assert_eq!(folder.read("Q.pq"), expected.strip_prefix('\n').unwrap_or(expected));
    folder.run(&["fmt", "--check", "--line-width", &width]).ok();
}

#[test]
fn steps_get_a_line_each_and_keep_one_blank_line() {
    let expected = r#"
let
    Source = Sql.Database("erp", "Sales"){[Schema = "dbo", Item = "Orders"]}[Data],

    Kept = Table.SelectRows(Source, each [Order Date]? <> null and not [Held]),
    Few = {1..3}{0}? ?? -1
in
    Kept
"#;
    let written = "\n\nlet\n\n\tSource=Sql.Database(\"erp\",\"Sales\") {[Schema=\"dbo\",Item=\"Orders\"]} [Data]\n\n\n,\
        Kept=Table.SelectRows( Source,each[Order Date] ?<>null\nand not[Held]),Few={1 .. 3}{0}??? - 1 in Kept";
    check(120, written, expected);
}

#[test]
fn a_last_list_opens_on_the_line_of_its_call_and_other_arguments_get_a_line_each() {
    let expected = r#"
let
    Typed = Table.TransformColumnTypes(Source, {
        {"id", Int64.Type},
        {"name", type nullable text}
    }),
    Few = Table.SelectColumns(Typed, {
        "first name", "last name", "street", "town",
        "country"
    }),
    Band = Table.AddColumn(
        Few,
        "Band",
        each
            if [id] > 1000 then "large"
            else if [id] > 100 then "medium"
            else "small",
        type text
    ),
    Kept = Table.SelectRows(
        Band,
        each [town] = "Leeds"
            or [town] = "York" and [id] > 1
            or [street] = null
    )
in
    Kept
"#;
    check(56, &expected.split_whitespace().collect::<Vec<_>>().join(" "), expected);
}

#[test]
fn functions_types_and_handlers() {
    let expected = r#"
(x as nullable text, optional y) as any =>
    let
        Safe =
            try Number.From(x, "en-GB")
            catch (e) => error e[Message],
        Row = type [optional a = {text}, b, ...],
        F = type function (n as number) as any,
        T = f(let t = type text in t)
    in
        @Safe is number
"#;
    check(50, &expected.split_whitespace().collect::<Vec<_>>().join(" "), expected);
}

#[test]
fn a_member_is_laid_out_as_fabric_writes_it() {
    let expected = "section S;\n[Hidden = true]\nshared A = let\n    x = 1\nin\n    x;\n\nB = S!A;\n";
    check(120, "section S;[Hidden=true]shared A=let x=1 in x;\n\n\nB=S ! A ;", expected);
}

#[test]
fn comments_stay_beside_what_they_are_about() {
    let written = "// head\n\nlet // why\na = f(/* one */1, 2 /* two */), // first\n\n// second\nb = // how\ng(1)\n\
        // , c = 3\n, d = a and // both\nb\n// last\nin d // done\n/* end\n  of all */";
    let expected = "
// head

let // why
    a = f(/* one */ 1, 2 /* two */), // first

    // second
    b = // how
        g(1)
    // , c = 3
    , d = a and // both
        b
    // last
in
    d // done
/* end
  of all */
";
    check(120, written, expected);
}

#[test]
fn a_text_of_several_lines_is_not_touched() {
    check(120, "f(1,[Query=\"select 1 \n\tfrom t\"])", "f(1, [\n    Query = \"select 1 \n\tfrom t\"\n])\n");
}

#[test]
fn tokens_that_would_merge_stay_apart() {
    check(120, "{1 .. .5,... .. 2}", "{1 .. .5, ... .. 2}\n");
    check(120, "type [optional\tx]", "type [\n    optional\n    x\n]\n");
}

#[test]
fn width_is_counted_in_columns() {
    check(20, "{\"éééééé\", \"éééééé\"}", "{\"éééééé\", \"éééééé\"}\n");
    check(20, "{\"売上売上\", \"売上売上\"}", "{\n    \"売上売上\",\n    \"売上売上\"\n}\n");
}

#[test]
fn deep_nesting_neither_overflows_nor_swells() {
    let folder = Folder::new();
    folder.write("Q.pq", format!("{}1{}", "(".repeat(20_000), ")".repeat(20_000))).run(&["fmt"]).ok();
    assert!(folder.read("Q.pq").len() < 8_000_000);
}
