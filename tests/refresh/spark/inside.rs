//! Loads whose source is on the cluster too.

use super::faults::through;
use super::{change, daily, leftovers, orders_on_cluster};
use crate::database::{Database, Engine};
use crate::project::*;
use crate::proxy::Action;

fn inside(project: &Project, settings: &str) {
    project.settings_at(settings, &project.target.url, &project.target.url);
}

/// Refreshes, and asserts that no row was sent to the cluster.
#[track_caller]
fn refresh_inside(project: &Project, now: &str) -> Run {
    let run = project.refresh_at(now, &["-v"]).ok().never_says("bytes of Arrow");
    assert_eq!(run.query("Loaded")["in_engine"], true, "{}", run.stderr);
    assert_eq!(leftovers(project), [""; 0]);
    run
}

#[test_on::only(Spark)]
fn one_probe_and_one_statement_replace_the_changed_buckets(project: &Project) {
    orders_on_cluster(project);
    inside(project, &daily(""));
    refresh_inside(project, NOW);
    change(project, "UPDATE orders SET placed = NULL WHERE id = 6; DELETE FROM orders WHERE id = 9");
    let run = refresh_inside(project, NOW).never_says("_pqfold_stage");
    assert_eq!(run.replaced(), ["2024-03-06", "2024-03-09", "null"]);
    assert_eq!(project.loaded("loaded", "id"), ["10", "5", "6", "7", "8"]);
    assert_eq!(run.stderr.matches("REPLACE WHERE").count(), 1);
    assert_eq!(run.stderr.matches("`orders`").count(), run.stderr.matches("`orders` VERSION AS OF 2").count());
    assert!(project.target.try_execute("SELECT * FROM loaded VERSION AS OF 3").is_err());

    // The table's version shows that nobody has changed it, so its rows are not counted.
    let idle = project.refresh_at(NOW, &["-v"]).ok();
    assert_eq!((idle.replaced().len(), idle.stderr.matches("GROUP BY").count()), (0, 1), "{}", idle.stderr);
    project.target.execute("DELETE FROM loaded WHERE id = 7");
    assert_eq!(refresh_inside(project, NOW).replaced(), ["2024-03-07"]);
    assert_eq!(project.loaded("loaded", "id"), ["10", "5", "6", "7", "8"]);
}

#[test_on::only(Spark)]
fn a_window_that_slides_brings_no_rows_back(project: &Project) {
    orders_on_cluster(project);
    inside(project, &daily(""));
    refresh_inside(project, NOW);
    refresh_inside(project, "2024-03-11T12:00:00");
    change(project, "UPDATE orders SET amount = 1, modified = NULL WHERE id = 9");
    assert_eq!(refresh_inside(project, "2024-03-12T12:00:00").replaced(), ["2024-03-09", "2024-03-12"]);
    project.assert_mirrored();
}

#[test_on::only(Spark)]
fn a_source_that_changes_after_the_probe_is_read_as_it_was(project: &Project) {
    orders_on_cluster(project);
    let (url, mut is_due) = (project.target.url.clone(), true);
    let both = through(&project.target, move |sent| {
        if sent.contains("'intent'") && std::mem::take(&mut is_due) {
            Database::open(Engine::Spark, &url).execute("DELETE FROM orders WHERE id = 6");
        }
        Action::Pass
    });
    project.settings_at(&daily(""), &both, &both);
    refresh_inside(project, NOW);
    project.assert_mirrored();
    assert_eq!(project.refresh().ok().replaced(), ["2024-03-06"]);
    assert_eq!(project.loaded("loaded", "id"), ["10", "5", "7", "8", "9"]);
}

#[test_on::only(Spark)]
fn a_text_that_looks_like_the_table_gets_no_version(project: &Project) {
    orders_on_cluster(project);
    let schema = project.target.row("SELECT current_database()");
    let text = format!("\\' FROM `sail`.`{schema}`.`orders`");
    project.query("Loaded", &format!(r#"Table.AddColumn({}, "orders", each "{text}", type text)"#, table("orders")));
    inside(project, &destination("Loaded", ""));
    refresh_inside(project, NOW).says(&["VERSION AS OF"]);
    assert_eq!(project.target.row("SELECT DISTINCT orders FROM loaded"), text);
}

#[test_on::only(Spark)]
fn a_source_without_versions_is_stored_first_and_probed_again(project: &Project) {
    project.orders();
    project.target.execute(
        "CREATE TABLE orders USING parquet AS SELECT id, make_timestamp_ntz(2024, 3, CAST(id AS int), 9, 0, 0) AS placed, \
         make_timestamp_ntz(2024, 3, CAST(id AS int), 10, 0, 0) AS modified, id * 10 AS amount FROM range(1, 11) AS numbers",
    );
    inside(project, &daily(""));
    refresh_inside(project, NOW).says(&["_selected"]);
    project.assert_mirrored();
}

#[test_on::only(Spark)]
fn a_row_that_moves_in_from_history_is_there_once(project: &Project) {
    orders_on_cluster(project);
    project.source.execute("INSERT INTO orders VALUES (11, '2024-03-05 09:00:00', NULL, 0)");
    change(project, "INSERT INTO orders VALUES (12, NULL, NULL, 0)");
    inside(project, &daily("key = ['id']"));
    refresh_inside(project, NOW);
    refresh_inside(project, "2024-03-12T12:00:00");
    change(project, "UPDATE orders SET placed = '2024-03-12 00:00:00' WHERE id = 5");
    assert_eq!(refresh_inside(project, "2024-03-12T13:00:00").replaced(), ["2024-03-12"]);
    let expected = project.source.rows(&format!("SELECT {ORDER_COLUMNS} FROM orders WHERE id >= 5"));
    assert_eq!(project.loaded("loaded", ORDER_COLUMNS), sorted(expected));
}

#[test_on::only(Spark)]
fn a_sorted_summary_stays_inside(project: &Project) {
    orders_on_cluster(project);
    let keyed = format!(r#"Table.AddColumn({}, "big", each [id] > 7, type logical)"#, table("orders"));
    let grouped = format!(r#"Table.Group({keyed}, "big", {{"n", Table.RowCount, Int64.Type}})"#);
    project.query("Loaded", &format!(r#"Table.Sort({grouped}, "n")"#));
    inside(project, &destination("Loaded", ""));
    for _ in 0..2 {
        refresh_inside(project, NOW);
        assert_eq!(project.loaded("loaded", "*"), ["f|7", "t|3"]);
    }
}

#[test_on::only(Spark)]
fn an_append_finds_its_new_rows_inside(project: &Project) {
    orders_on_cluster(project);
    inside(project, &destination("Loaded", "method = 'append'\nwatermark = 'modified'"));
    refresh_inside(project, NOW);
    let late = "(11, NULL, '2024-03-10 08:00:00', 1)";
    change(
        project,
        &format!("INSERT INTO orders VALUES {late}, {late}, (12, NULL, NULL, 1), (13, NULL, '2024-03-10 11:00:00', 1)"),
    );
    assert_eq!(refresh_inside(project, NOW).query("Loaded")["rows_written"], 4);
    change(project, &format!("INSERT INTO orders VALUES {late}"));
    assert_eq!(refresh_inside(project, NOW).query("Loaded")["rows_written"], 1);
    assert_eq!(refresh_inside(project, NOW).query("Loaded")["rows_written"], 0);
    let all = sorted(project.source.rows("SELECT * FROM orders"));
    assert_eq!(project.loaded("loaded", ORDER_COLUMNS), all);

    // Only pqfold's own comparison knows this row again.
    change(project, "DELETE FROM orders WHERE id = 11; UPDATE orders SET amount = 2 WHERE id = 13");
    project.target.execute("DELETE FROM loaded WHERE id = 11");
    let report = project.refresh().ok().query("Loaded");
    assert_eq!((&report["in_engine"], &report["rows_written"]), (&false.into(), &0.into()));
}

#[test_on::only(Spark)]
fn a_merge_finds_its_new_rows_inside(project: &Project) {
    orders_on_cluster(project);
    inside(project, &destination("Loaded", "method = 'merge'\nkey = ['id']\nwatermark = 'modified'"));
    refresh_inside(project, NOW);
    let versions = "(3, NULL, '2024-03-10 11:00:00', 1), (3, NULL, '2024-03-10 07:00:00', 2), (10, NULL, '2024-03-10 07:00:00', 3)";
    change(project, &format!("INSERT INTO orders VALUES {versions}"));
    refresh_inside(project, NOW);
    assert_eq!(sorted(project.target.rows("SELECT id, amount FROM loaded WHERE id IN (3, 10)")), ["10|100", "3|1"]);
    assert_eq!(project.loaded("loaded", "id").len(), 10);
}

#[test_on::only(Spark)]
fn two_connections_to_one_cluster_know_each_others_tables(project: &Project) {
    orders_on_cluster(project);
    let (url, schema) = (&project.target.url, project.target.row("SELECT current_database()"));
    let elsewhere = url.replace(&format!("schema={schema}"), "schema=mart");
    let into = |table: &str| destination("Loaded", "").replace("'loaded'", &format!("'{table}'"));
    project.query("Loaded", &format!("Table.SelectRows({}, each [id] > 1)", table("orders")));
    project.settings_at(&into(&format!("{schema}.ORDERS")), url, &elsewhere);
    project.refresh().exits(2).says(&["own source"]);

    // It comes first by its name, and needs the other.
    project.query("Counted", r#"Sql.Database("erp", "sales"){[Schema = "mart", Item = "orders"]}[Data]"#);
    project.settings_at(&(into("orders") + &destination("Counted", "")), url, &elsewhere);
    refresh_inside(project, NOW);
    let count = |table| project.target.row(&format!("SELECT COUNT(*) FROM {table}"));
    assert_eq!(["orders", "mart.orders", "mart.counted"].map(count), ["10", "9", "9"]);
}
