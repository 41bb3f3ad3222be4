//! Where M and SQL differ. Each case states M's answer, which the statement must give by itself.

use pqfold::{Dialect, Verdict};

use crate::answer::Leeway;
use crate::database::Engine;
use crate::shop::{Shop, with_tables};
use crate::support::engines::spark::is_sail;

/// Each table has one column. Its values are given in their order if it is sorted, and else sorted as text.
#[track_caller]
fn folds(shop: &Shop, cases: &[(String, &str)]) {
    let queries: Vec<String> = cases.iter().map(|(table, _)| with_tables(table)).collect();
    for ((table, expected), check) in cases.iter().zip(shop.check(&queries, shop.dialect())) {
        assert_eq!(check.verdict, Verdict::Full, "{table}: {:?}", check.diagnostics);
        let order = !table.contains("Table.Sort");
        let answer = shop.agreed(table, Leeway { order, rounding: false });
        let mut values: Vec<&str> = answer.rows.iter().map(|row| &row[1..row.len() - 1]).collect();
        if order {
            values.sort_by_key(|value| (value.len(), *value));
        }
        assert_eq!(values.join(" "), *expected, "{:?}: {table}", shop.engine());
    }
}

fn column(table: &str, name: &str) -> String {
    format!(r#"Table.SelectColumns({table}, "{name}")"#)
}

/// The ids of the rows for which `condition` holds.
fn ids(table: &str, condition: &str) -> String {
    column(&format!("Table.SelectRows({table}, each {condition})"), "id")
}

/// `value` for one order.
fn of_order(id: u32, value: &str) -> String {
    column(&format!(r#"Table.AddColumn(Table.SelectRows(orders, each [id] = {id}), "x", each {value})"#), "x")
}

/// `aggregate` over all of `table`.
fn over(table: &str, aggregate: &str) -> String {
    format!(r#"Table.Group({table}, {{}}, {{"x", each {aggregate}}})"#)
}

fn sql(shop: &Shop, expression: &str, dialect: Dialect) -> String {
    shop.check(&[with_tables(expression)], dialect).remove(0).sql.remove(0)
}

fn codes(shop: &Shop, expression: &str) -> Vec<&'static str> {
    shop.plan(expression).diagnostics.iter().filter_map(|finding| finding.code.strip_prefix("pqfold::fold::")).collect()
}

#[test_on::each_source]
fn equality_is_never_null(shop: Shop) {
    folds(
        &shop,
        &[
            (ids("archive", "[quantity] <> 1"), "102 103"),
            (ids("archive", "[quantity] = [reference]"), "101 102"),
            (ids("archive", "not ([quantity] = [customer])"), "102 103"),
            (ids("archive", "[rush] <> true"), "101 102"),
        ],
    );
}

#[test_on::each_source]
fn null_spreads_through_order_and_logic(shop: Shop) {
    folds(
        &shop,
        &[
            (ids("archive", "not ([quantity] < 2)"), "103"),
            (ids("archive", "[quantity] > 1 or [id] = 102"), "102 103"),
            (ids("archive", "not ([rush] and [id] = 102)"), "101 103"),
        ],
    );
}

#[test_on::each_source]
fn different_kinds_are_settled_when_compiling(shop: Shop) {
    folds(&shop, &[(ids("archive", r#"[quantity] = "1""#), ""), (ids("archive", r#"[id] <> "101""#), "101 102 103")]);
    assert!(shop.folded(&ids("archive", r#"[id] < "1""#)).unwrap_err().contains("cannot be applied"));
}

#[test_on::each_source]
fn null_keys_match(shop: Shop) {
    let join = |kind: &str| {
        format!(r#"Table.Join(orders, "customer", Table.PrefixColumns(archive, "a"), "a.customer", JoinKind.{kind})"#)
    };
    folds(
        &shop,
        &[
            (column(&join("Inner"), "id"), "1 2 5 12"),
            (column(&join("RightAnti"), "a.id"), "102"),
            (over(&join("LeftAnti"), "Table.RowCount(_)"), "9"),
        ],
    );
    let full = over(&join("FullOuter"), "Table.RowCount(_)");
    match shop.dialect() {
        Dialect::MySql => assert_eq!(shop.agreed(&full, Leeway::default()).rows, ["{14}"]),
        _ => folds(&shop, &[(full, "14")]),
    }
}

#[test_on::each_source]
fn a_list_may_hold_null_or_nothing(shop: Shop) {
    folds(
        &shop,
        &[
            (ids("archive", "List.Contains({1, null}, [customer])"), "101 103"),
            (ids("archive", "not List.Contains({1, 5}, [customer])"), "102 103"),
            (ids("archive", "not List.Contains({1, null}, [customer])"), "102"),
            (ids("archive", "List.Contains({}, [customer])"), ""),
        ],
    );
}

#[test_on::each_source]
fn case_and_trailing_spaces_count(shop: Shop) {
    folds(
        &shop,
        &[
            (ids("customers", r#"[segment] = "Retail""#), "1 8"),
            (ids("customers", r#"[name] = "Ann""#), "1"),
            (ids("customers", r#"List.Contains({"retail", "Trade"}, [segment])"#), "2 4"),
            (over(r#"Table.Distinct(Table.SelectColumns(customers, "segment"))"#, "Table.RowCount(_)"), "7"),
            (over(r#"Table.Group(customers, "segment", {})"#, "Table.RowCount(_)"), "7"),
            (over("customers", "List.Count(List.Distinct([segment]))"), "7"),
            (ids("visits", r#"Text.Upper([token]) = "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11""#), "1"),
        ],
    );
    // MySQL trims a `char(4)`, SQLite and Sail leave it, and the others pad it.
    let padded = shop.agreed(
        &ids("visits", r#"[code] = "ab  " and Text.Length([code]) = 4"#),
        Leeway { order: true, rounding: false },
    );
    let expected = match shop.dialect() {
        Dialect::MySql => 0,
        Dialect::Sqlite => 1,
        Dialect::Spark if is_sail() => 1,
        _ => 2,
    };
    assert_eq!(padded.rows.len(), expected);
    shop.agreed(
        &ids("visits", r#"[code] = "ab" or [token] = "no guid" or [weight] = 0.1"#),
        Leeway { order: true, rounding: false },
    );
}

#[test_on::each_source]
fn the_source_can_be_left_to_compare_text(engine: Engine) {
    if engine == Engine::Spark && is_sail() {
        return;
    }
    let (query, shop) = (ids("customers", r#"[segment] = "Retail""#), Shop::with_settings(engine, "text = \"source\""));
    assert_eq!(shop.folded(&query).unwrap().rows.len(), 4);
    assert_eq!(codes(&shop, &query), [""; 0]);
    let unset = Shop::with_settings(engine, "");
    assert_eq!(unset.folded(&query).unwrap().rows.len(), 2);
    assert_eq!(codes(&unset, &query), ["text_mode"]);
    assert_eq!(codes(&unset, &ids("customers", "[id] = 1")), [""; 0]);
}

#[test_on::each_source]
fn the_first_of_the_duplicates_stays(shop: Shop) {
    folds(
        &shop,
        &[(column(r#"Table.Distinct(Table.Sort(customers, {"id", Order.Descending}), "country")"#, "id"), "8 7 6 5 4")],
    );
    let shop = Shop::new(Engine::Sqlite);
    assert_eq!(codes(&shop, r#"Table.Distinct(customers, "country")"#), ["unordered"]);
    assert_eq!(codes(&shop, r#"Table.Distinct(Table.SelectColumns(customers, "country"))"#), [""; 0]);
}

#[test_on::each_source]
fn text_is_ordered_by_code_unit_and_null_is_lowest(shop: Shop) {
    folds(
        &shop,
        &[
            (column(r#"Table.Sort(customers, "name")"#, "id"), "6 1 3 8 4 2 7 5"),
            (column(r#"Table.Sort(Table.SelectRows(orders, each [note] > "p"), "note")"#, "id"), "1 13 12 8 9"),
            (column(r#"Table.Sort(archive, "quantity")"#, "id"), "102 101 103"),
            (column(r#"Table.Sort(archive, {"quantity", Order.Descending})"#, "id"), "103 101 102"),
            (over("orders", "List.Max([note])"), "\"smile ｚ\""),
        ],
    );
}

#[test_on::each_source]
fn searches_are_ordinal_and_have_no_wildcards(shop: Shop) {
    folds(
        &shop,
        &[
            (ids("orders", r#"Text.Contains([note], "%")"#), "4"),
            (ids("orders", r#"Text.EndsWith([note], "_")"#), "4"),
            (ids("orders", r#"Text.Contains([note], "[o")"#), "4"),
            (ids("orders", r#"Text.Contains([note], "\")"#), "3"),
            (ids("customers", r#"Text.StartsWith([segment], "re")"#), "2"),
            (ids("archive", r#"not Text.Contains([note], "fir")"#), "102"),
        ],
    );
}

#[test_on::each_source]
fn text_has_units_white_space_and_letters_of_every_kind(shop: Shop) {
    folds(
        &shop,
        &[
            (of_order(8, "Text.Length([note])"), "9"),
            (of_order(12, "Text.Length([note])"), "6"),
            (of_order(7, "Text.Trim([note])"), "\"padded\""),
            (of_order(10, "Text.Upper([note])"), "\"STRAßE ÉÉ\""),
            (of_order(8, "Text.End([note], 3)"), "\"😀!\""),
        ],
    );
    if shop.engine() != Engine::SqlServer {
        assert!(shop.folded(&of_order(8, "Text.End([note], 2)")).unwrap_err().contains("surrogate pair"));
    }
}

#[test_on::each_source]
fn null_spreads_through_concatenation_but_not_through_combine(shop: Shop) {
    folds(
        &shop,
        &[
            (of_order(6, r#""a" & [note]"#), "null"),
            (of_order(6, r#"Text.Combine({[note], "a", [status], "b"}, "-")"#), "\"a-b\""),
        ],
    );
}

#[test_on::each_source]
fn arithmetic_is_in_double_precision(shop: Shop) {
    folds(
        &shop,
        &[
            (of_order(5, "[quantity] / 2"), "3.5"),
            (of_order(1, "[reference] + 0"), "9007199254740992"),
            (of_order(10, "[quantity] * 2000000000 * 2000000000"), "400000000000000000000"),
            (of_order(11, "[amount] * 3"), "0.44999999999999996"),
        ],
    );
    let error = shop.folded(&of_order(3, "[amount] / [quantity]")).unwrap_err();
    assert!(error.contains("by zero"), "{error}");
    assert_eq!(codes(&shop, &of_order(3, "[amount] / [quantity]")), ["noted"]);
}

#[test_on::each_source]
fn a_large_key_never_becomes_a_double(shop: Shop) {
    match shop.folded(&of_order(1, "[reference] ?? [discount]")) {
        Ok(answer) => assert_eq!(answer.rows, ["{9007199254740993}"]),
        Err(error) => {
            let is_overflow = ["overflow", "OUT_OF_RANGE", "too large"].iter().any(|words| error.contains(words));
            assert!(shop.engine() != Engine::Sqlite && is_overflow, "{error}");
        }
    }
}

#[test]
fn a_choice_of_numbers_compares_exactly_where_it_is_an_integer() {
    let shop = Shop::new(Engine::Sqlite);
    let answer = |test: &str| shop.folded(&of_order(1, test)).unwrap().rows;
    assert_eq!(answer("[reference] = ([reference] ?? [discount])"), ["{true}"]);
    assert_eq!(answer("[reference] < ([reference] ?? [discount])"), ["{false}"]);
    assert_eq!(answer("([reference] ?? [discount]) = [reference] + 0"), ["{true}"]);
}

#[test_on::each_source]
fn a_constant_takes_the_type_of_its_column(shop: Shop) {
    folds(
        &shop,
        &[
            (ids("archive", "[quantity] > 1.5"), "103"),
            (ids("archive", "[quantity] <= 1.5"), "101"),
            (ids("archive", "[quantity] <> 1.5"), "101 102 103"),
            (ids("orders", "[reference] > 9007199254740992"), "1"),
            (ids("orders", "[amount] = 0.15"), "11"),
        ],
    );
    let shop = Shop::new(Engine::Sqlite);
    assert!(sql(&shop, &ids("orders", "[quantity] > 2.5"), Dialect::Postgres).ends_with(r#"WHERE o."quantity" >= 3"#));
}

#[test_on::each_source]
fn ties_go_to_even(shop: Shop) {
    let rounded = |value: &str| {
        column(&format!(r#"Table.AddColumn(Table.FirstN(Table.Sort(orders, "id"), 4), "x", each {value})"#), "x")
    };
    folds(
        &shop,
        &[
            (rounded("Number.Round([amount])"), "10 2 4 -2"),
            (rounded("Number.Round([discount])"), "0 2 2 0"),
            (rounded("Int64.From([amount])"), "10 2 4 -2"),
            (rounded("Int64.From([discount])"), "0 2 2 0"),
            (of_order(6, "Number.Round([discount], 2)"), "2.68"),
            (of_order(11, "Number.Round([discount], 2)"), "1"),
        ],
    );
}

#[test_on::each_source]
fn counts_include_nulls_and_the_sum_of_nothing_is_null(shop: Shop) {
    folds(
        &shop,
        &[
            (over("archive", "List.Count([quantity])"), "3"),
            (over("archive", "List.Count(List.Distinct([quantity]))"), "3"),
            (over("archive", "List.NonNullCount([quantity])"), "2"),
            (over("Table.SelectRows(archive, each [id] = 102)", "List.Sum([quantity])"), "null"),
            (over("archive", "List.Average([quantity])"), "1.5"),
            (over(r#"Table.AddColumn(archive, "big", each 2000000000)"#, "List.Sum([big])"), "6000000000"),
        ],
    );
}

#[test_on::each_source]
fn a_bound_may_be_finer_than_its_column(shop: Shop) {
    folds(
        &shop,
        &[
            (ids("orders", "[placed] > #datetime(2024, 12, 31, 23, 59, 59.9999999)"), "9"),
            (ids("orders", "[id] > 7 and [id] < 10 and [placed] <= #datetime(2024, 12, 31, 23, 59, 59.9999999)"), "8"),
            (ids("orders", "[placed] = #datetime(2023, 12, 31, 23, 59, 59.997)"), "5"),
            (ids("archive", "[placed] <= #datetime(9999, 12, 31, 23, 59, 59.9999999)"), "101 102 103"),
            (ids("archive", "Date.Year([placed]) = 9999 or [shipped] <= #date(1, 1, 1)"), "101 102"),
        ],
    );
}

#[test_on::only(SqlServer)]
fn sql_servers_datetime_counts_in_three_hundredths(shop: Shop) {
    shop.database.execute("CREATE TABLE legacy (id int, at datetime); INSERT INTO legacy VALUES (1, '2024-01-01T23:59:59.997'), (2, '2024-01-02')");
    for (bound, count) in [
        ("= #datetime(2024, 1, 1, 23, 59, 59.997)", 1),
        ("<= #datetime(2024, 1, 1, 23, 59, 59.9999)", 1),
        ("> #datetime(1, 1, 1, 0, 0, 0)", 2),
    ] {
        let query = ids(&crate::shop::table("legacy"), &format!("[at] {bound}"));
        assert_eq!(shop.agreed(&query, Leeway { order: true, rounding: false }).rows.len(), count);
    }
}

#[test_on::each_source]
fn every_spelling_of_a_moment_is_the_same_moment(shop: Shop) {
    folds(
        &shop,
        &[
            (ids("orders", "[placed] = #datetime(2024, 1, 5, 0, 0, 0)"), "1 2"),
            (ids("orders", "[id] < 5 and [placed] < #datetime(2024, 1, 5, 9, 45, 0)"), "1 2 3"),
            (column(r#"Table.Sort(Table.SelectRows(orders, each [id] < 5), {"placed", "id"})"#, "id"), "1 2 3 4"),
            (over(r#"Table.Distinct(Table.SelectColumns(visits, "seen"))"#, "Table.RowCount(_)"), "3"),
        ],
    );
}

#[test_on::each_source]
fn weeks_start_by_culture_and_years_become_ranges(shop: Shop) {
    folds(
        &shop,
        &[
            (of_order(11, "Date.WeekOfYear([placed])"), "2"),
            (of_order(11, "Date.WeekOfYear([placed], Day.Monday)"), "1"),
            (of_order(11, "Date.DayOfWeek([placed])"), "0"),
        ],
    );
    let shop = Shop::new(Engine::Sqlite);
    let year = sql(&shop, &ids("orders", "Date.Year([placed]) = 2024"), Dialect::Postgres);
    assert!(year.contains(r#"o."placed" >= TIMESTAMP '2024-01-01 00:00:00'"#) && !year.contains("EXTRACT"), "{year}");
}

#[test_on::each_source(except SqlServer, Spark)]
fn filters_can_use_an_index(shop: Shop) {
    let conditions = [
        ("placed", "Date.Year([placed]) = 2024"),
        ("placed", "Date.From([placed]) >= #date(2024, 3, 1)"),
        ("placed", "[placed] < #datetime(2024, 3, 1, 0, 0, 0)"),
        ("shipped", "[shipped] = #date(2024, 3, 1)"),
        ("quantity", "[quantity] > 2.5"),
        ("amount", "[amount] = 2.5"),
        ("status", r#"[status] = "Open""#),
    ];
    // SQLite must look at every date, since it may be spelled in any way.
    let is_indexed = |name: &str| shop.engine() != Engine::Sqlite || !matches!(name, "placed" | "shipped");
    for (at, (name, condition)) in conditions.into_iter().filter(|(name, _)| is_indexed(name)).enumerate() {
        shop.database.execute(&format!("CREATE INDEX by_{name}_{at} ON orders ({name})"));
        let statement = sql(&shop, &ids("orders", condition), shop.dialect());
        let (explain, sign) = match shop.engine() {
            Engine::Sqlite => ("EXPLAIN QUERY PLAN", "SEARCH"),
            Engine::MariaDb | Engine::MySql => ("EXPLAIN FORMAT = TRADITIONAL", &*format!("by_{name}_{at}")),
            _ => ("SET enable_seqscan = off; EXPLAIN", "Index Cond"),
        };
        let plan = shop.database.rows(&format!("{explain} {statement}")).join("\n");
        assert!(plan.contains(sign), "{statement}\n{plan}");
    }
}

#[test_on::each_source]
fn logical_values_may_be_null(shop: Shop) {
    let value = |value: &str| column(&format!(r#"Table.AddColumn(Table.Sort(archive, "id"), "x", each {value})"#), "x");
    folds(
        &shop,
        &[
            (value("[quantity] > 1"), "false null true"),
            (value("not [rush]"), "true null false"),
            (value("([quantity] > 1) = [rush]"), "true true true"),
        ],
    );
}

#[test_on::each_source]
fn an_order_survives_later_steps(shop: Shop) {
    let top = r#"Table.FirstN(Table.Sort(orders, {"id", Order.Descending}), 6)"#;
    folds(
        &shop,
        &[
            (column(&format!(r#"Table.SelectRows({top}, each [rush] = false)"#), "id"), "11 10 8"),
            (
                column(
                    &format!(r#"Table.Skip(Table.RemoveColumns(Table.AddColumn({top}, "x", each [id] * 2), "id"), 4)"#),
                    "x",
                ),
                "18 16",
            ),
            (
                column(&format!(r#"Table.Combine({{Table.FirstN({top}, 2), Table.Sort(archive, "id")}})"#), "id"),
                "13 12 101 102 103",
            ),
        ],
    );
}

#[test_on::each_source]
fn groups_keep_the_order_of_their_keys(shop: Shop) {
    let sorted = r#"Table.Sort(customers, {"country", Order.Descending})"#;
    let grouped = format!(r#"Table.Group({sorted}, "country", {{"x", each Table.RowCount(Table.Distinct(_))}})"#);
    folds(&shop, &[(column(&grouped, "x"), "2 3 1 1 1")]);
}

#[test_on::each_source]
fn distinct_rows_keep_their_order_under_another_name(shop: Shop) {
    let renamed = r#"Table.RenameColumns(Table.SelectColumns(archive, "quantity"), {"quantity", "x"})"#;
    folds(&shop, &[(format!(r#"Table.Distinct(Table.Sort({renamed}, {{"x", Order.Descending}}))"#), "2 1 null")]);
}

#[test_on::each_source]
fn names_may_be_anything(shop: Shop) {
    let long = "é".repeat(70);
    let names = format!(
        r#"{{"id", "true"}}, {{"customer", "A"}}, {{"placed", "a"}}, {{"status", "{long}1"}}, {{"note", "{long}2"}}, {{"rush", ""}}, {{"amount", "a""b]; --#(lf)"}}"#
    );
    let query = format!(
        r#"Table.SelectRows(Table.FirstN(Table.Sort(Table.RenameColumns(orders, {{{names}}}), "true"), 5), each [A] = 1)"#
    );
    assert_eq!(shop.plan(&query).verdict, Verdict::Full);
    assert_eq!(shop.agreed(&query, Leeway::default()).rows.len(), 2);
}

#[test_on::each_source]
fn a_noted_form_stays_local_when_its_errors_are_observed(shop: Shop) {
    let sized = r#"Table.AddColumn(archive, "x", each if [quantity] > 1 then 1 else 0)"#;
    assert_eq!(codes(&shop, sized), ["noted"]);
    for observer in [
        format!(r#"Table.RemoveRowsWithErrors({sized}, {{"x"}})"#),
        format!(r#"Table.ReplaceErrorValues({sized}, {{"x", -1}})"#),
        format!(r#"Table.AddColumn(Table.AddColumn({sized}, "y", each [x] + 1), "z", each try [y] otherwise -1)"#),
        format!(r#"Table.AddColumn({sized}, "z", each (try [x])[HasError])"#),
    ] {
        let observer = format!(r#"Table.RemoveColumns({observer}, {{"x", "y"}}, MissingField.Ignore)"#);
        assert!(codes(&shop, &observer).contains(&"observed_error") || observer.contains("ReplaceError"), "{observer}");
        shop.agreed(&observer, Leeway { order: true, rounding: false });
    }
    assert_eq!(shop.agreed(&format!("try List.Sum({sized}[x]) otherwise -1"), Leeway::default()).head, "-1");
}

#[test_on::each_source]
fn a_division_whose_errors_are_handled_gives_infinity(shop: Shop) {
    let removed = format!("Table.RemoveRowsWithErrors({})", of_order(3, "[amount] / [quantity]"));
    for query in [of_order(3, "try [amount] / [quantity] otherwise 0"), removed] {
        assert_eq!(shop.agreed(&query, Leeway::default()).rows, ["{#infinity}"]);
    }
}

#[test_on::each_source]
fn what_can_fail_does_not_overtake_a_local_guard(shop: Shop) {
    let query = ids("orders", r#"Text.Proper([status]) <> "Open " and [amount] / [quantity] > 1 and [id] < 9"#);
    assert_eq!(shop.agreed(&query, Leeway { order: true, rounding: false }).rows.len(), 3);
    let statement = sql(&shop, &query, shop.dialect());
    assert!(statement.contains("< 9") && !statement.contains("> 1"), "{statement}");
}

#[test_on::each_source]
fn an_index_alone_keeps_a_group_without_keys_to_one_row(shop: Shop) {
    let constant = r#"Table.AddColumn(orders, "k", each 1)"#;
    let counted = format!(r#"Table.Sort(Table.Group({constant}, "k", {{"n", each List.NonNullCount([note])}}), "n")"#);
    folds(&shop, &[(column(&format!(r#"Table.AddIndexColumn({counted}, "x", 7)"#), "x"), "7")]);
}

#[test_on::each_source]
fn a_constant_date_is_null_where_a_merge_finds_no_row(shop: Shop) {
    let dated = r#"Table.AddColumn(customers, "day", each #date(2020, 1, 1), type date)"#;
    let merged = format!(
        r#"Table.ExpandTableColumn(Table.NestedJoin(archive, "customer", {dated}, "id", "c"), "c", {{"day"}})"#
    );
    let years = format!(r#"Table.AddColumn({merged}, "year", each Date.Year([day]))"#);
    folds(&shop, &[(column(&years, "year"), "2020 2020 null")]);
}

#[test_on::each_source(except Sqlite)]
fn long_decimals_that_one_double_equals_all_match_it_and_group_apart(shop: Shop) {
    shop.database.create_table("near", &[("id", "bigint"), ("n", "decimal(38,30)")]);
    shop.database.insert(
        "near",
        &["1, 0.5", "2, 0.500000000000000000000000000001", "3, 2.499999999999999999999999999999", "4, NULL"],
    );
    let (near, leeway) = (crate::shop::table("near"), Leeway { order: true, rounding: false });
    let half = r#"Table.SelectColumns(Table.SelectRows(orders, each [id] = 1), "discount")"#;
    assert_eq!(shop.agreed(&format!(r#"Table.Join({half}, "discount", {near}, "n")"#), leeway).rows.len(), 2);
    let filled = format!(r#"Table.ReplaceValue({near}, null, 2.5, Replacer.ReplaceValue, {{"n"}})"#);
    assert_eq!(shop.agreed(&format!("Table.Distinct({})", column(&filled, "n")), leeway).rows.len(), 4);
}
