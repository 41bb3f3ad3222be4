//! A refresh harms nothing that is not its own, and its report is true.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::project::*;
use crate::support::{Database, Engine};

fn plain_orders(project: &Project) {
    project.orders();
    project.settings(&destination("Loaded", ""));
    project.refresh().ok();
}

fn in_one_database(engine: Engine) -> Project {
    let source = Database::new(engine);
    let target = Database::open(engine, &source.url);
    Project::of(source, target)
}

#[test_on::only(Sqlite, Postgres)]
fn a_change_of_columns_keeps_indexes_and_views(project: &Project) {
    plain_orders(project);
    project.target.execute("CREATE UNIQUE INDEX by_id ON loaded (id); CREATE VIEW report AS SELECT id FROM loaded");
    let without = |column| format!(r#"Table.RemoveColumns({}, "{column}")"#, table("orders"));
    let retyped = format!(r#"Table.TransformColumnTypes({}, {{"amount", type text}})"#, without("placed"));
    project.query("Loaded", &format!(r#"Table.AddColumn({retyped}, "note", each "x", type text)"#));
    project.refresh().ok().says(&["alter the table"]);
    assert_eq!(
        project.target.row("SELECT COUNT(*), MAX(amount), MAX(note) FROM loaded JOIN report USING (id)"),
        "10|90|x"
    );
    assert!(project.target.try_execute("INSERT INTO loaded (id) VALUES (1)").is_err());
    project.query("Loaded", &without("id"));
    project.refresh().fails(&["cannot drop the column `id`"]);
    assert_eq!(project.target.row("SELECT COUNT(*) FROM report"), "10");
}

#[test_on::only(Sqlite, Postgres)]
fn a_table_or_a_column_that_pqfold_did_not_write_waits_for_full(project: &Project) {
    project.orders();
    project.settings(&destination("Loaded", ""));
    project.target.create_table("loaded", &[("note", "text")]);
    project.target.insert("loaded", &["'mine'"; 150]);
    for more in [&["--dry-run"][..], &[], &[]] {
        project.refresh_at(NOW, more).fails(&["did not write `loaded`", "--full"]);
    }
    assert_eq!(project.target.row("SELECT COUNT(note) FROM loaded"), "150");
    project.refresh_at(NOW, &["--full"]).ok();
    project.target.execute("ALTER TABLE loaded ADD remark text");
    project.refresh().fails(&["did not write the column `remark`"]);
}

#[test_on::each_engine]
fn a_query_may_not_overwrite_its_own_source(engine: Engine) {
    let project = in_one_database(engine);
    project.orders();
    project.source.execute("CREATE VIEW seen AS SELECT * FROM orders");
    let over = |method| project.settings(&destination("Loaded", method).replace("'loaded'", "'orders'"));
    for method in ["", "method = 'append'"] {
        over(method);
        project.run(&["check"]).fails(&["the query's own source"]);
        project.refresh().exits(2).says(&["the query's own source"]);
    }
    over("");
    for m in
        [table("seen"), r#"Sql.Database("erp", "sales", [Query = "SELECT * FROM orders WHERE id > 5"])"#.to_owned()]
    {
        project.query("Loaded", &m);
        project.refresh().exits(2).says(&["the query's own source"]);
    }
    assert_eq!(project.source.row("SELECT COUNT(*) FROM orders"), "10");
}

#[test_on::only(Postgres)]
fn names_that_differ_in_case_are_two_tables_where_the_database_says_so(engine: Engine) {
    let project = in_one_database(engine);
    project.orders();
    project.settings(&destination("Loaded", "").replace("'loaded'", "'Orders'"));
    project.run(&["check"]).ok();
    (0..2).for_each(|_| drop(project.refresh().ok()));
    assert_eq!(project.loaded("Orders", "id").len(), 10);
}

#[test_on::each_engine]
fn nothing_cascades_from_rows_that_stay(engine: Engine) {
    for window in [String::new(), incremental("Loaded", DAILY)] {
        let project = Project::from(engine);
        project.orders();
        project.settings(&(window + &destination("Loaded", "")));
        project.refresh().ok();
        project.target.execute("CREATE UNIQUE INDEX by_id ON loaded (id)");
        project
            .target
            .execute("CREATE TABLE notes (id bigint, FOREIGN KEY (id) REFERENCES loaded (id) ON DELETE CASCADE)");
        project.target.insert("notes", &["6", "7", "8"]);
        project.source.execute("DELETE FROM orders WHERE id = 8");
        project
            .source
            .execute("UPDATE orders SET placed = '2024-03-09 00:00:00', modified = NULL, amount = 0 WHERE id = 6");
        project.refresh_at(NOW, &["--full"]).ok();
        assert_eq!(project.loaded("notes", "id"), ["6", "7"]);
        assert_eq!(project.target.row("SELECT amount FROM loaded WHERE id = 6"), "0");
    }
}

#[test_on::only(Sqlite, Postgres)]
fn a_row_that_goes_frees_its_unique_value_and_takes_no_row_that_stays(engine: Engine) {
    let cases = [
        (
            "other bigint unique); CREATE TABLE notes (id bigint REFERENCES loaded",
            "{1, 7}, {2, 8}",
            "{1, 7}, {3, 8}",
            ["1|7", "3|8"],
        ),
        (
            "other bigint REFERENCES loaded ON DELETE CASCADE",
            "{1, 1}, {2, 1}, {3, 2}",
            "{1, 1}, {3, 1}",
            ["1|1", "3|1"],
        ),
    ];
    for (definition, before, after, expected) in cases {
        let project = Project::from(engine);
        project.target.execute(&format!("CREATE TABLE loaded (id bigint primary key, {definition})"));
        project.settings(&destination("Loaded", ""));
        for rows in [before, after] {
            project.query("Loaded", &format!("#table(type table [id = Int64.Type, other = Int64.Type], {{{rows}}})"));
            project.refresh().ok();
        }
        assert_eq!(project.loaded("loaded", "id, other"), expected);
    }
}

#[test_on::each_destination]
fn a_run_that_would_remove_most_rows_needs_to_be_allowed(engine: Engine) {
    for window in [String::new(), incremental("Loaded", DAILY)] {
        let project = Project::from(engine);
        project.orders();
        project.source.execute("DELETE FROM orders");
        project
            .source
            .insert("orders", &(0..400).map(|id| format!("{id}, '2024-03-09 00:00:00', NULL, 0")).collect::<Vec<_>>());
        project.settings(&(window + &destination("Loaded", "")));
        let keep = |rows: u32, more: &[&str]| {
            project.source.execute(&format!("DELETE FROM orders WHERE id >= {rows}"));
            project.refresh_at(NOW, more)
        };
        keep(400, &[]).ok();
        keep(200, &[]).ok();
        keep(99, &["--full"]).fails(&["remove 101 of the 200 rows", "--allow-shrink"]);
        assert_eq!(project.target.row("SELECT COUNT(*) FROM loaded"), "200");
        keep(99, &["--allow-shrink"]).ok();
        keep(0, &[]).ok();
    }
}

#[test]
fn a_file_is_guarded_as_a_table_is() {
    for file in ["orders.csv", "orders.parquet"] {
        let project = Project::from(Engine::Sqlite);
        project.orders();
        project.query("Copy", "Loaded");
        let settings =
            incremental("Loaded", DAILY) + &format!("[query.Copy.destination]\nconnection = 'out'\nfile = '{file}'");
        project.settings_at(&settings, &project.source.url, "file:out");
        project.refresh_at("2024-03-06T12:00:00", &[]).ok();
        project.refresh().ok();
        let content = || std::fs::read(project.path(&format!("out/{file}"))).unwrap();
        let whole = content();
        std::fs::remove_dir_all(project.path(".pqfold")).unwrap();
        project.refresh().fails(&["history", "--full"]);
        // So it is for a file that version 1 wrote.
        project.remove(&format!("out/.pqfold-state-{file}.json"));
        project.refresh().fails(&["history", "--full"]);
        assert_eq!(content(), whole);
        project.refresh_at(NOW, &["--full"]).ok();

        project.query("Copy", r#"#table({"text"}, List.Repeat({{"a#(lf)b"}}, 150))"#);
        project.refresh().ok();
        project.query("Copy", "Loaded");
        project.refresh().fails(&["remove 144 of the 150 rows"]);
    }
}

#[test_on::only(Sqlite, Postgres)]
fn a_trigger_that_drops_rows_fails_the_load(project: &Project) {
    plain_orders(project);
    project.target.execute(match project.target.engine {
        Engine::Sqlite => "CREATE TRIGGER odd BEFORE INSERT ON loaded WHEN NEW.id > 10 BEGIN SELECT RAISE(IGNORE); END",
        _ => "CREATE FUNCTION odd() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN CASE WHEN NEW.id <= 10 THEN NEW END; END $$;
              CREATE TRIGGER odd BEFORE INSERT ON loaded FOR EACH ROW EXECUTE FUNCTION odd()",
    });
    assert_eq!(project.refresh().ok().query("Loaded")["rows_written"], 10);
    project.source.insert("orders", &["11, '2024-03-09 00:00:00', NULL, 0"]);
    let merge = destination("Loaded", "method = 'merge'\nkey = ['id']");
    for settings in [destination("Loaded", ""), destination("Loaded", "method = 'append'"), merge] {
        project.settings(&settings);
        project.refresh().fails(&["has dropped 1 of the 11 rows"]);
        assert_eq!(project.target.row("SELECT COUNT(*) FROM loaded"), "10");
    }
}

#[cfg(unix)]
fn slow_commits(project: &Project) {
    project.orders();
    project.settings(&destination("Loaded", "method = 'append'"));
    project.refresh().ok();
    project.target.execute(
        "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(7); RETURN NEW; END $$;
         CREATE CONSTRAINT TRIGGER slow AFTER INSERT ON _pqfold_state INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION slow()",
    );
}

#[cfg(unix)]
#[test_on::only(Postgres)]
fn a_signal_during_a_commit_waits_for_its_outcome_and_a_second_says_that_it_is_in_doubt(project: &Project) {
    slow_commits(project);
    for (signals, code, words) in [(&["-TERM"][..], 0, "appended 10 rows"), (&["-INT", "-INT"], 1, "in doubt")] {
        let mut command = project.command(&["refresh", "-v"]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        log.find(|line| line == "COMMIT").unwrap();
        for signal in signals {
            std::thread::sleep(std::time::Duration::from_millis(300));
            assert!(
                std::process::Command::new("sh")
                    .args(["-c", &format!("kill {signal} {}", child.id())])
                    .status()
                    .unwrap()
                    .success()
            );
        }
        let stderr = log.collect();
        Run { stderr, ..Run::from(child.wait_with_output().unwrap()) }.exits(code).says(&[words]);
    }
}

#[test]
fn a_column_that_has_gone_is_not_blamed_on_folding() {
    let project = Project::from(Engine::Sqlite);
    project.daily_orders("", "");
    project.query("Loaded", &format!(r#"Table.AddColumn({}, "net", each [amount] * [price])"#, table("orders")));
    project.refresh().fails(&["'price' was not found"]).never_says("fold and");
}

#[test_on::each_engine]
fn order_follows_the_tables_of_native_queries_and_views(project: &Project) {
    project.orders();
    project.query("A", r#"Sql.Database("dw", "mart", [Query = "SELECT COUNT(*) AS n FROM loaded"])"#);
    project.settings(&(destination("A", "") + &destination("Loaded", "")));
    project.refresh().ok();
    project.target.execute("CREATE VIEW inside AS SELECT id FROM loaded");
    project.target.execute("CREATE VIEW outside AS SELECT id FROM inside");
    project.query("B", &target_table("outside"));
    project.settings(&(destination("B", "") + &destination("Loaded", "")));
    project.source.execute("DELETE FROM orders WHERE id > 1");
    project.refresh().ok();
    assert_eq!([project.loaded("a", "n"), project.loaded("b", "id")], [["10"], ["1"]]);
}

fn runs(project: &Project, code: i32) -> Vec<Value> {
    project.run(&["status", "--format", "json"]).exits(code).query("Loaded")["runs"].as_array().unwrap().clone()
}

#[test_on::each_destination]
fn every_run_is_recorded_and_a_failed_one_fails_the_status(project: &Project) {
    project.settings(&destination("Loaded", ""));
    let fail = |why: &str| {
        project.query("Loaded", &format!(r#"error "{why}""#));
        project.refresh().exits(1);
    };
    fail("before the table");
    project.run(&["status"]).fails(&["2024-03-10 12:00:00 failed", "before the table"]);
    plain_orders(project);
    project.refresh_at(NOW, &["--dry-run"]).ok();
    let outcomes =
        |code| runs(project, code).iter().map(|run| json!([run["outcome"], run["rows"]])).collect::<Vec<_>>();
    assert_eq!(outcomes(0), [json!(["ok", 10]), json!(["failed", 0])]);
    fail("with the table");
    // A fresh checkout sees it too, unless it would have been a version of the table.
    if !matches!(project.target.engine, Engine::Delta | Engine::Spark) {
        std::fs::remove_dir_all(project.path(".pqfold")).unwrap();
    }
    assert_eq!(outcomes(1)[..2], [json!(["failed", 0]), json!(["ok", 10])]);
    assert_eq!(project.loaded("loaded", "id").len(), 10);
}

#[test]
fn a_run_of_the_first_format_is_read() {
    let project = Project::from(Engine::Sqlite);
    project.settings(&destination("Loaded", ""));
    project.query("Loaded", "1");
    project.refresh().exits(1);
    let file = std::fs::read_dir(project.path(".pqfold/runs")).unwrap().next().unwrap().unwrap().path();
    let entry = r#"{"version":1,"query":"Loaded","time":"2024-01-02T03:04:05","started":"2024-01-02T03:04:05.000000Z",
                    "outcome":"skipped","rows":0,"error":"why"}"#;
    std::fs::write(file, entry).unwrap();
    project.run(&["status"]).fails(&["2024-01-02 03:04:05 skipped why"]);
}

#[test]
fn a_run_that_is_killed_counts_as_failed() {
    let project = Project::from(Engine::Sqlite);
    plain_orders(&project);
    project.target.execute("BEGIN IMMEDIATE");
    let mut child = project.command(&["refresh", "-v"]).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    log.find(|line| line.contains("BEGIN")).unwrap();
    assert_eq!(runs(&project, 0)[0]["outcome"], "running");
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(runs(&project, 1)[0]["outcome"], "failed");
}

#[test_on::only(Postgres)]
fn a_source_is_not_overwritten_by_a_roundabout_way(engine: Engine) {
    let project = in_one_database(engine);
    project.orders();
    project.source.execute("CREATE TABLE parent (id bigint); ALTER TABLE orders INHERIT parent");
    project.query("Staged", &table("orders"));
    project.settings(&(incremental("Staged", DAILY) + &destination("Loaded", "").replace("'loaded'", "'orders'")));
    for m in [
        table("parent"),
        "Staged".to_owned(),
        r#"Sql.Database("erp", "sales", [Query = "WITH orders AS (SELECT * FROM orders WHERE id > 5) SELECT * FROM orders"])"#.to_owned(),
        format!("Table.FromRecords(List.Skip(Table.ToRecords({})))", table("orders")),
    ] {
        project.query("Loaded", &m);
        project.refresh_at(NOW, &["--full", "Loaded"]).exits(2).says(&["the query's own source"]);
    }
    assert_eq!(project.source.row("SELECT COUNT(*) FROM orders"), "10");

    project.write("rows.csv", "id\n1\n2\n");
    project.query("Loaded", r#"Table.Skip(Table.PromoteHeaders(Csv.Document(File.Contents("rows.csv"))))"#);
    project.settings_at(
        "[query.Loaded.destination]\nconnection = 'out'\nfile = 'rows.csv'",
        &project.source.url,
        "file:.",
    );
    project.refresh().exits(2).says(&["the query's own source"]);
    assert_eq!(project.read("rows.csv"), "id\n1\n2\n");
}

#[test]
fn another_table_is_not_emptied_under_evolve_or_an_old_state() {
    let project = Project::from(Engine::Sqlite);
    plain_orders(&project);
    project.target.execute("DROP TABLE loaded; CREATE TABLE loaded (note text); INSERT INTO loaded VALUES ('mine')");
    project.settings(&destination("Loaded", "schema = 'evolve'"));
    project.refresh().fails(&["did not write `loaded`"]);
}

#[test_on::only(Sqlite, Postgres)]
fn a_referenced_row_stays_if_its_key_or_its_referenced_value_does(project: &Project) {
    project.source.create_table("codes", &[("id", "bigint primary key"), ("code", "text")]);
    project.source.insert("codes", &["1, 'a'", "2, 'b'"]);
    project.target.execute(
        "CREATE TABLE loaded (id bigint primary key, code text unique);
         CREATE TABLE child (code text REFERENCES loaded (code) ON UPDATE CASCADE ON DELETE CASCADE)",
    );
    project.query("Loaded", &table("codes"));
    project.query("Child", &format!(r#"Table.SelectColumns({}, "code")"#, table("codes")));
    project.settings(&(destination("Child", "") + &destination("Loaded", "")));
    project.refresh().ok();
    for change in ["code = 'c' WHERE id = 1", "id = 3 WHERE id = 2"] {
        project.source.execute(&format!("UPDATE codes SET {change}"));
        project.refresh_at(NOW, &["Loaded"]).ok();
        assert_eq!(project.loaded("child", "code"), ["b", "c"]);
    }
}
