//! Queries of thousands of steps fold as far as the database allows, and still give their answer.

use pqfold::Verdict;

use crate::answer::Leeway;
use crate::shop::Shop;

const ANY_ORDER: Leeway = Leeway { order: true, rounding: false };

/// Applies `step`, which names the table `t` and the count `i`, so many times.
fn repeated(count: usize, step: &str) -> String {
    format!(r#"List.Accumulate({{1..{count}}}, Table.SelectColumns(archive, {{"id", "discount"}}), (t, i) => {step})"#)
}

#[test_on::each_source]
fn long_chains_give_their_answer_in_bounded_text(shop: Shop) {
    let chains = [
        (3000, "Table.SelectRows(t, each [id] <> -i)", Verdict::Full),
        (3000, r#"Table.Sort(t, {"id", Number.Mod(i, 2)})"#, Verdict::Full),
        (3000, r#"Table.TransformColumns(t, {"discount", each _ + 1})"#, Verdict::Partial),
        (60, r#"Table.TransformColumns(t, {"discount", each _ + _})"#, Verdict::Partial),
        (100, r#"Table.SelectRows(Table.FirstN(Table.Sort(t, "id"), 5), each [id] > i)"#, Verdict::Partial),
        (
            70,
            r#"Table.ExpandTableColumn(Table.NestedJoin(t, "id", archive, "id", "n"), "n", {"id"}, {Text.From(i)})"#,
            Verdict::Partial,
        ),
        (
            500,
            r#"Table.AddColumn(t, Text.From(i), each Record.Field(_, if i = 1 then "id" else Text.From(i - 1)) + 1)"#,
            Verdict::Partial,
        ),
        (2100, "Table.AddColumn(t, Text.From(i), each [id] + i)", Verdict::Partial),
    ];
    for (count, step, verdict) in chains {
        let query = repeated(count, step);
        let check = shop.plan(&query);
        assert_eq!(check.verdict, verdict, "{step}");
        assert!(
            verdict == Verdict::Full || check.diagnostics.iter().any(|cut| cut.code == "pqfold::fold::too_complex"),
            "{step}"
        );
        assert!(check.sql.concat().len() < 300_000, "{step}");
        assert_eq!(shop.agreed(&query, ANY_ORDER).rows.len(), 3, "{step}");
    }
}

#[test_on::each_source]
fn long_conditions_and_lists_fold(shop: Shop) {
    let either =
        (0..1500).map(|at| format!("[id] > {} and [id] < {}", at * 10, at * 10 + 2)).collect::<Vec<_>>().join(" or ");
    for condition in [either.as_str(), "List.Contains({-1800..101}, [id])"] {
        let query = format!("Table.SelectRows(archive, each {condition})");
        assert_eq!(shop.agreed(&query, ANY_ORDER).rows.len(), 1);
    }
}

#[test]
fn tsql_nests_case_only_ten_deep() {
    let shop = Shop::new(crate::database::Engine::Sqlite);
    let nested = |depth: usize| {
        let value = (0..depth).fold("0".to_owned(), |inner, at| format!("(if [id] > {at} then {inner} else {at})"));
        crate::shop::with_tables(&format!(r#"Table.AddColumn(orders, "x", each {value})"#))
    };
    let checks = shop.check(&[nested(10), nested(11)], pqfold::Dialect::Tsql);
    assert_eq!([checks[0].verdict, checks[1].verdict], [Verdict::Full, Verdict::Partial]);
}
