//! What all commands share, and the smaller ones.

use crate::folder::*;
use crate::samples::INCREMENTAL;

const ENDLESS: &str = "List.Count(List.Generate(() => 0, each true, each _))";

#[test]
fn the_demo_runs_and_so_does_what_it_suggests() {
    let folder = Folder::new();
    folder.run(&["demo", "--now", "2024-06-15T12:00:00"]).exits(0).says(&[
        "replaced 13 of 13",
        "replaced 2 of 13",
        "Text.Proper",
    ]);
    for command in [&["explain", "Customers"][..], &["eval", "RevenueByCountry"], &["status"], &["verify"], &["lock"]] {
        folder.run(&[command, &["--project", "pqfold-demo", "--now", "2024-06-15T12:00:00"]].concat()).exits(0);
    }
    folder.run(&["demo", "pqfold-demo"]).exits(2).says(&["not empty"]);
}

#[test]
fn parse_reports_every_file_and_evaluates_nothing() {
    let folder = Folder::new();
    folder.write("A.pq", "let a = in a").write("B.pq", "\n{1, 2").write("C.pq", "Undefined");
    folder.run(&["parse", "."]).exits(1).says(&["A.pq:1:9", "B.pq:2:", "2 errors"]);
    folder.run(&["parse", "C.pq"]).exits(0);
    folder.run(&["eval", "A.pq"]).exits(1).says(&["pqfold::syntax::invalid", "A.pq:1:9"]);
}

#[test]
fn an_error_names_its_step_and_its_callers() {
    let folder = Folder::new();
    folder
        .write("Half.pq", "(x) => x / 2")
        .write("A.pq", "let\n  Good = 1,\n  #\"Bad one\" = Half(\"a\")\nin #\"Bad one\"");
    let run =
        folder.run(&["eval", "A"]).exits(1).says(&["Half.pq:1:8", "in the step #\"Bad one\"", "called from A.pq:3:"]);
    assert_eq!(run.stdout, "");
}

#[test]
fn a_timeout_ends_the_run_and_try_cannot_catch_it() {
    Folder::new()
        .run(&["eval", "--timeout", "0.2", "-e", &format!("try {ENDLESS} otherwise 0")])
        .exits(1)
        .says(&["timed out after 0.2 s"]);
    let folder = Folder::new();
    for command in ["check", "init"] {
        folder.write("A.pq", ENDLESS).run(&[command, "--timeout", "0.2"]).exits(1).says(&["timed out"]);
    }
    assert!(!folder.path("pqfold.toml").exists());
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_the_run() {
    use std::io::Read;
    use std::process::Stdio;

    let m = format!("Diagnostics.Trace(TraceLevel.Information, \"started\", () => {ENDLESS}, true)");
    let folder = Folder::new();
    let mut child =
        folder.command(&["eval", "-v", "--timeout", "60", "-e", &m]).stderr(Stdio::piped()).spawn().unwrap();
    child.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    assert!(
        std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success()
    );
    Run::from(child.wait_with_output().unwrap()).exits(1).says(&["was interrupted"]);
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_code() {
    let folder = Folder::new();
    folder.write("A.pq", "Gone");
    for (arguments, code) in
        [(&["eval", "--format", "json", "-e", "{1..2000000000}"][..], 0), (&["check", "--format", "json"], 1)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(arguments).stdout(writer).output().unwrap();
        assert_eq!(Run::from(output).exits(code).stderr, "");
    }
}

#[test]
fn verify_allows_what_folding_may_change_and_nothing_else() {
    let shop = Folder::shop("");
    shop.execute("erp.db", "CREATE TABLE names (name text COLLATE NOCASE); INSERT INTO names VALUES ('ash'), ('Ash')");
    shop.write("Ash.pq", format!("Table.SelectRows({}, each [name] = \"ash\")", ORDERS.replace("orders", "names")));
    shop.write(
        "Noted.pq",
        query(&[("Sized", r#"Table.AddColumn(Source, "size", each if [amount] > 15 then 1 else 0)"#)]),
    );
    shop.write("Total.pq", format!("List.Sum({ORDERS}[amount])")).write("Rate.pq", "1");
    shop.run(&["verify"]).exits(0).says(&["Ash: folded and local agree on 1 row", "No difference in 4 queries"]);
    shop.write("pqfold.toml", CONNECTION.replace("exact", "source"));
    shop.run(&["verify"]).exits(1).says(&["1 row only in the folded result\n    {\"Ash\"}", "1 of 4"]);
}

#[test]
fn verify_finds_the_bucket_that_differs() {
    let shop = Folder::shop(&format!(
        "{INCREMENTAL}[query.Orders.destination]\nconnection = 'out'\n[connection.out]\nurl = 'sqlite:out.db'"
    ));
    let run = |command: &str| shop.run(&[command, "--now", "2024-03-15"]);
    shop.write("Orders.pq", query(&[]));
    run("refresh").exits(0);
    run("verify").exits(0).says(&["equals the query (3 rows)"]);
    shop.execute("out.db", "UPDATE Orders SET amount = 0 WHERE id = 2");
    run("verify").exits(1).says(&["2024-02-01: 1 row", "--from 2024-02-01 --to 2024-03-01"]);
}

#[test]
fn completions_know_the_commands() {
    Folder::new().run(&["completions", "bash"]).exits(0).says(&["snapshot", "--deny-warnings"]);
    Folder::new().run(&["chekc"]).exits(2).says(&["check"]);
}
