//! Native queries, the flavors of T-SQL, and sources that nothing describes.

use pqfold::{Dialect, Verdict};

use crate::answer::Leeway;
use crate::database::Engine;
use crate::shop::{Shop, with_tables};

const ANY_ORDER: Leeway = Leeway { order: true, rounding: false };

fn native(sql: &str, parameters: &str, folding: bool) -> String {
    format!(
        r#"Value.NativeQuery(Sql.Database("localhost", "Shop"), "{sql}", {parameters}, [EnableFolding = {folding}])"#
    )
}

fn filtered(table: &str) -> String {
    format!("Table.SelectRows({table}, each [id] > 11)")
}

#[test_on::each_source]
fn steps_fold_over_a_single_select_if_they_are_allowed_to(shop: Shop) {
    let sql = "SELECT id, note FROM orders -- all of them#(lf);";
    for (folding, verdict) in [(true, Verdict::Full), (false, Verdict::Partial)] {
        let query = filtered(&native(sql, "null", folding));
        assert_eq!(shop.plan(&query).verdict, verdict);
        assert_eq!(shop.agreed(&query, ANY_ORDER).rows.len(), 2);
    }
    let alone = shop.plan(&native("SELECT id FROM orders", "null", false));
    assert_eq!((alone.verdict, alone.sql), (Verdict::Full, vec!["SELECT id FROM orders".to_owned()]));
}

#[test_on::each_source]
fn its_own_order_is_kept(shop: Shop) {
    for order in ["id DESC", "-id"] {
        let query = filtered(&native(&format!("SELECT id FROM orders ORDER BY {order}"), "null", true));
        assert_eq!(shop.agreed(&query, Leeway::default()).rows, ["{13}", "{12}"]);
        let folds = order == "id DESC" && shop.engine() != Engine::SqlServer;
        assert_eq!(shop.plan(&query).verdict == Verdict::Full, folds);
    }
}

#[test_on::each_source]
fn parameters_stay_values(shop: Shop) {
    let sql = "SELECT id FROM orders WHERE note = @note OR quantity = 0-@low OR status = '@note' /* @low */";
    let by_name = native(sql, r#"[note = "it's", low = -100]"#, true);
    assert_eq!(shop.agreed(&by_name, ANY_ORDER).sorted().rows, ["{10}", "{2}"]);
    let sql = if shop.engine() == Engine::Sqlite {
        "SELECT id FROM orders WHERE note = ? OR id = ?"
    } else {
        "SELECT id FROM orders WHERE note = @P1 OR id = $2"
    };
    assert_eq!(shop.agreed(&native(sql, r#"{"x' OR '1' = '1", 3}"#, false), ANY_ORDER).rows, ["{3}"]);
}

#[test_on::each_source(except SqlServer)]
fn what_writes_is_not_folded_over_or_run_by_a_check(shop: Shop) {
    let check = shop.plan(&filtered(&native("DELETE FROM orders RETURNING id", "null", true)));
    assert!(check.diagnostics.iter().any(|cut| cut.code == "pqfold::fold::native_query"), "{check:?}");
    assert_eq!(shop.database.row("SELECT COUNT(*) FROM orders"), "13");
}

/// A page of rows, some of which the query enters itself.
fn page_in(flavor: &str) -> String {
    let query = with_tables(
        r#"Table.Range(Table.Sort(Table.Combine({Table.SelectColumns(orders, "id"), #table({"id"}, {{0}, {-1}})}), "id"), 2, 3)"#,
    );
    let shop = Shop::with_settings(Engine::Sqlite, &format!("flavor = \"{flavor}\""));
    shop.check(&[query], Dialect::Tsql).remove(0).sql.remove(0)
}

#[test]
fn synapse_gets_no_offset_and_no_values() {
    let (azure, synapse) = (page_in("azure"), page_in("synapse"));
    assert!(azure.contains("OFFSET 2 ROWS") && azure.contains("VALUES"), "{azure}");
    assert!(!synapse.contains("OFFSET") && !synapse.contains("VALUES"), "{synapse}");
}

#[test_on::only(SqlServer)]
fn the_statement_for_synapse_gives_the_same_page(shop: Shop) {
    assert_eq!(shop.database.rows(&page_in("synapse").replace("[orders]", "[dbo].[orders]")), ["1", "2", "3"]);
}

#[test]
fn without_a_catalog_types_are_assumed_and_data_is_a_placeholder() {
    let table = |name: &str| format!(r#"Sql.Database("elsewhere", "Shop"){{[Schema = "dbo", Item = "{name}"]}}[Data]"#);
    let (sales, regions) = (table("Sales"), table("Regions"));
    let conditions = [
        "Duration.Days([shipped] - [placed]) > 2".to_owned(),
        "Date.EndOfMonth([shipped]) = #date(2024, 1, 31)".to_owned(),
        "Number.RoundDown([amount], 2) > [quantity] / 2".to_owned(),
        format!("[placed] > List.Max({regions}[seen]) and List.Contains({regions}[id], [region])"),
    ];
    let queries = conditions.map(|condition| format!("Table.SelectRows({sales}, each {condition})"));
    let shop = Shop::new(Engine::Sqlite);
    for language in Engine::languages() {
        for check in shop.check(&queries, language.dialect) {
            assert_eq!((check.verdict, check.assumed_schema), (Verdict::Full, true), "{check:?}");
        }
    }
}
