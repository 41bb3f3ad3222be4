//! Delta tables on a cluster, which has no transaction over two statements.

mod faults;
mod inside;

use crate::database::{Engine, text};
use crate::project::*;

/// Gives the destination's cluster an empty table with the columns of one of the source's.
pub fn create_like(project: &Project, table: &str) {
    let columns = project.source.columns(table);
    let columns: Vec<_> = columns.iter().map(|column| column.split_once(' ').unwrap()).collect();
    project.target.create_table(table, &columns);
}

/// Gives that table the source's rows, with one statement.
pub fn copy_to_cluster(project: &Project, table: &str) {
    let constant = |cell: &Option<String>| cell.as_deref().map_or("CAST(NULL AS string)".to_owned(), text);
    let row = |row: &Vec<Option<String>>| format!("({})", row.iter().map(constant).collect::<Vec<_>>().join(", "));
    let rows: Vec<String> = project.source.cells(&format!("SELECT * FROM {table}")).iter().map(row).collect();
    let rows = match rows.is_empty() {
        true => format!("{table} WHERE false"),
        false => format!("VALUES {}", rows.join(", ")),
    };
    project.target.execute(&format!("INSERT INTO {table} REPLACE WHERE true SELECT * FROM {rows}"));
}

/// Changes the orders in the source, which shows what is to be loaded, and in their copy.
fn change(project: &Project, sql: &str) {
    project.source.execute(sql);
    copy_to_cluster(project, "orders");
}

/// [`Project::orders`], with a copy on the cluster.
fn orders_on_cluster(project: &Project) {
    project.orders();
    create_like(project, "orders");
    copy_to_cluster(project, "orders");
}

fn daily(more: &str) -> String {
    incremental("Loaded", DAILY) + &destination("Loaded", more)
}

/// The tables and views that a load has left behind, beside the ledger.
fn leftovers(project: &Project) -> Vec<String> {
    project.target.rows("SHOW TABLES").into_iter().filter(|table| table.contains("_pqfold_stage")).collect()
}

#[test_on::only(Spark)]
fn only_a_delta_table_is_loaded(project: &Project) {
    project.orders();
    project.target.execute("CREATE TABLE files USING parquet AS SELECT 1 AS id");
    project.target.execute("CREATE VIEW seen AS SELECT id FROM files");
    for (table, method, kind) in [
        ("Files", "replace", "a parquet table"),
        ("Files", "append", "a parquet table"),
        ("Seen", "replace", "no Delta"),
    ] {
        project.query(table, "#table(type table [id = Int32.Type], {{2}})");
        project.settings(&destination(table, &format!("method = '{method}'")));
        project.refresh().fails(&[kind, "atomically"]);
        project.refresh_at(NOW, &["--dry-run"]).fails(&[kind]);
        assert_eq!(project.loaded("files", "id"), ["1"]);
    }
}

#[test_on::only(Spark)]
fn a_catalog_that_ends_with_the_session_is_refused(project: &Project) {
    project.orders();
    let server = project.target.url.split(';').next().unwrap();
    project.settings_at(&daily(""), &project.source.url, &format!("{server};schema=forgotten"));
    project.refresh().exits(2).says(&["forgets its tables", "session_id"]);
}

#[test_on::only(Spark)]
fn values_and_names_of_every_kind_arrive(project: &Project) {
    let m = r##"#table(
        type table [#"Order Date" = date, #"a`b" = text, At = datetime, Zoned = datetimezone, Sum = Currency.Type,
            Real = number, Small = Int16.Type, Flag = logical, Bytes = binary],
        {{#date(1, 1, 1), "it's \ ${x} #(lf)😀", #datetime(9999, 12, 31, 23, 59, 59.999999),
            #datetimezone(2024, 3, 10, 1, 0, 0, 5, 30), 12.3456, #infinity, -32768, true, #binary({0, 255})},
         {null, null, null, null, null, null, null, null, null}})"##;
    project.query("Loaded", m);
    project.settings(&destination("Loaded", "").replace("'loaded'", "'Sales.Loaded'"));
    for _ in 0..2 {
        project.refresh().ok();
    }
    let rows = "null|null|null|null|null|null|null|null|null";
    let values =
        "0001-01-01|it's \\ ${x} \n😀|9999-12-31 23:59:59.999999|2024-03-09 19:30:00|12.3456|inf|-32768|t|\\x00ff";
    assert_eq!(sorted(project.target.rows("SELECT * FROM sales.loaded")), [values, rows]);
    project.query("Loaded", "#table(type table [Taken = duration], {{#duration(1, 0, 0, 0)}})");
    project.settings(&destination("Loaded", ""));
    project.refresh().fails(&["`Taken`", "Delta has no type"]);
}

#[test_on::only(Spark)]
fn a_load_of_several_messages_is_one_version(project: &Project) {
    let row = r#"each {_, Text.Repeat("x", 1000)}"#;
    project.query(
        "Loaded",
        &format!("#table(type table [n = Int64.Type, t = text], List.Transform({{1..30000}}, {row}))"),
    );
    project.settings(&destination("Loaded", "method = 'merge'\nkey = ['n']"));
    project.refresh_at(NOW, &["-v"]).ok().says(&["_uploaded"]);
    assert_eq!(project.target.row("SELECT COUNT(*), SUM(n) FROM loaded VERSION AS OF 1"), "30000|450015000");
    assert_eq!(leftovers(project), [""; 0]);
}

#[test_on::only(Spark)]
fn a_dynamic_schema_is_refused_and_a_changed_query_is_told_what_to_do(project: &Project) {
    project.orders();
    project.settings(&destination("Loaded", "schema = 'dynamic'"));
    project.refresh().exits(2).says(&["no `dynamic` schema"]);
    project.settings(&destination("Loaded", ""));
    project.refresh().ok();
    project.query("Loaded", &format!(r#"Table.RemoveColumns({}, "amount")"#, table("orders")));
    project.refresh().fails(&["`amount`", "evolve"]);
}

#[test_on::only(Spark)]
fn a_table_that_has_gained_many_columns_is_still_known_as_delta(project: &Project) {
    project.settings(&destination("Loaded", "schema = 'evolve'"));
    for width in [1, 12, 12] {
        project.query("Loaded", &format!("#table({width}, {{{{1..{width}}}}})"));
        project.refresh().ok();
    }
    assert_eq!(project.loaded("loaded", "Column1, Column12"), ["1|12"]);
}

#[test_on::only(Spark)]
fn the_ledger_stays_small(project: &Project) {
    project.daily_orders("", "");
    for _ in 0..12 {
        project.refresh().ok();
    }
    assert_eq!(project.target.row("SELECT MIN(turn) > 10, MAX(turn) FROM _pqfold_loads_v1"), "t|12");
    assert_eq!(project.refresh().ok().replaced(), [""; 0]);
}

#[test_on::only(Spark)]
fn a_ledger_of_version_1_is_read(engine: Engine) {
    let project = Project::from(engine);
    project.orders();
    project.settings(&destination("Loaded", "method = 'append'"));
    project.target.execute(include_str!("ledger-v1.sql"));
    let rows_of_runs = || {
        let status = project.run(&["status", "--format", "json"]).ok().query("Loaded");
        status["runs"].as_array().unwrap().iter().map(|run| run["rows"].as_u64().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(rows_of_runs(), [2, 1]);
    project.refresh().ok();
    assert_eq!(rows_of_runs(), [10, 2, 1]);
}
