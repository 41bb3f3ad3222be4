//! The M functions, the URL, and the commands that need no cluster.

use crate::support::engines::spark::is_sail;
use crate::support::{Folder, Run};
use crate::{Lake, project};

const CATALOGS: &str = r#"Databricks.Catalogs("lake", "/sql/1.0/x", [Catalog = null, Database = null])"#;

fn eval(folder: &Folder, expression: &str) -> Run {
    folder.run(&["eval", "--format", "m", "-e", expression])
}

#[test_on::only(Spark)]
fn a_connection_without_a_database_answers_every_catalog(lake: Lake) {
    lake.fill(&["a", "b"]);
    let (server, schema) = lake.database.url.split_once(";schema=").unwrap();
    let (folder, own) = (project(server), if is_sail() { "sail" } else { "spark_catalog" });
    let catalog = format!(r#"{CATALOGS}{{[Name = "{own}", Kind = "Database"]}}[Data]"#);
    let select = format!("SELECT * FROM {schema}.t WHERE s <> :s OR s IS NULL");
    let tables = [
        format!(r#"{catalog}{{[Name = "{schema}", Kind = "Schema"]}}[Data]{{[Name = "t", Kind = "View"]}}[Data]"#),
        format!(r#"{CATALOGS}{{[Item = "T", Schema = "{schema}", Catalog = "{own}"]}}[Data]"#),
        format!(r#"ApacheSpark.Tables("lake", 2, [BatchSize = null]){{[Schema = "{schema}", Item = "t"]}}[Data]"#),
        format!(r#"Databricks.Query("lake", "")("SELECT * FROM {schema}.t;")"#),
        format!(r#"Value.NativeQuery({catalog}, "{select}", [s = "it's ${{x}}\"], [EnableFolding = true])"#),
        format!(r#"Sql.Database("lake", "{schema}"){{[Schema = "dbo", Item = "t"]}}[Data]"#),
        format!(r#"Value.NativeQuery(Sql.Database("lake", "{schema}"), "SELECT * FROM t")"#),
    ];
    let counts = tables.map(|table| format!("Table.RowCount(Table.SelectRows({table}, each [id] >= 0))"));
    assert_eq!(folder.eval(&format!("{{{}}}", counts.join(", ")), &[]), "{2, 2, 2, 2, 2, 2, 2}");
    assert_eq!(folder.eval(&format!(r#"List.Contains({CATALOGS}[Name], "{own}")"#), &[]), "true");
    let listed = format!(r#"{catalog}{{[Name = "{schema}", Kind = "Schema"]}}[Data][[Name], [Kind]]{{0}}"#);
    assert_eq!(folder.eval(&listed, &[]), r#"[Name = "t", Kind = "View"]"#);
    eval(&folder, &format!(r#"{CATALOGS}{{[Item = "t", Schema = "{schema}", Catalog = "typo"]}}[Data]"#))
        .says(&["no catalog and no schema called `typo`"]);
    eval(&lake.folder, &format!(r#"{}{{[Item = "tt"]}}[Data]"#, crate::SOURCE)).fails(&["Did you mean t?"]);
}

#[test_on::only(Spark)]
fn a_lakehouse_may_be_on_a_cluster(lake: Lake) {
    lake.fill(&["a"]);
    lake.folder.write("pqfold.toml", format!("[connection.l]\nlakehouse = 'Bronze'\nurl = '{}'", lake.database.url));
    let table = r#"Lakehouse.Contents(){[workspaceId = "w"]}[Data]{[lakehouseName = "Bronze"]}[Data]{[Id = "t", ItemKind = "Table"]}[Data]"#;
    assert_eq!(lake.folder.eval(&format!("Table.RowCount({table})"), &[]), "2");
}

#[test_on::only(Spark)]
fn a_native_query_that_writes_is_not_run(lake: Lake) {
    lake.database.create_table("t", &[("id", "integer")]);
    assert!(lake.value(r#"Value.NativeQuery(t, "INSERT INTO t VALUES (1)")"#, true).is_err());
    assert_eq!(lake.database.row("SELECT COUNT(*) FROM t"), "0");
}

#[test_on::only(Spark)]
fn explain_says_offline_which_step_brings_rows_back(lake: Lake) {
    lake.fill(&["a"]);
    let steps = format!(
        r#"let t = {}{{[Item = "t"]}}[Data], Sorted = Table.Sort(t, "id"), Filled = Table.FillDown(Sorted, {{"s"}}),
        Proper = Table.TransformColumns(Filled, {{"s", Text.Proper}}), Rows = Table.Distinct(Proper, "s") in "#,
        crate::SOURCE
    );
    lake.folder.write("Whole.pq", format!("{steps}Filled")).write("Part.pq", format!("{steps}Rows"));
    lake.folder.run(&["doctor"]).ok().says(&["it is accepted", "dialect `spark`"]);
    lake.folder.run(&["lock"]).ok();
    lake.folder.write("pqfold.toml", "[connection.lake]\nserver = 'lake'\nurl = '${UNSET_HERE}'");
    lake.folder.run(&["explain", "Whole"]).ok().says(&["cluster: every step runs there", "last_value"]);
    lake.folder.run(&["explain", "Part"]).ok().says(&["cluster: rows come back to this machine at Proper"]);
    let report = lake.folder.run(&["check", "--format", "json"]);
    assert_eq!(report.query("Part")["cluster"], serde_json::json!({ "runs_all": false, "rows_return_at": "Proper" }));
    assert_eq!(report.query("Whole")["cluster"]["runs_all"], true);
    lake.folder.run(&["explain", "Whole", "--dialect", "postgres"]).ok().never_says("cluster:");
}

#[test]
fn sqlite_stands_in_for_a_cluster_and_other_servers_still_need_a_database() {
    let folder = project("sqlite:lake.db");
    folder.execute("lake.db", "CREATE TABLE t (id integer); INSERT INTO t VALUES (7)");
    let table = format!(
        r#"{CATALOGS}{{[Name = "main"]}}[Data]{{[Name = "sales", Kind = "Schema"]}}[Data]{{[Name = "t"]}}[Data]"#
    );
    assert_eq!(folder.eval(&format!("{table}{{0}}[id]"), &[]), "7");
    folder.write("Q.pq", format!("Table.SelectRows({table}, each [id] > 1)"));
    folder.run(&["sql", "Q"]).ok().says(&["FROM `sales`.`t`"]);
    eval(&folder, r#"Sql.Database("lake", "Sales"){[Item = "t"]}[Data]"#).says(&["has no `database`"]);
}

#[test]
fn a_slip_in_a_url_is_named_and_not_quoted() {
    for (url, message) in [
        ("sc://hunter2:hunter2@localhost:1", "bad host"),
        ("sc://localhost:1/token=hunter2", "bad host"),
        ("sc://localhost:1?token=hunter2", "bad host"),
        ("sc://localhost:1/;tokenhunter2", "without a value"),
        ("sc://localhost:1/;use_ssl=true,token=hunter2", "`use_ssl`"),
        ("sc://localhost:1/;catalog=a&token=hunter2", "one plain name"),
        ("sc://localhost:1/;session_id=hunter2", "no UUID"),
        ("sc://localhost:1/;token=hunter2%0Aa", "as a header"),
    ] {
        eval(&project(url), &crate::over_t("t")).says(&[message]).never_says("hunter2");
    }
    // The refusal comes before any connection.
    let unencrypted = project("sc://lake.invalid/;use_ssl=false;token=hunter2");
    unencrypted.run(&["doctor"]).says(&["would send the token unencrypted"]).never_says("hunter2");
}
