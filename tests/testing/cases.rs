//! What a case can say, and what it cannot reach.

use crate::bindings::NAVIGATIONS;
use crate::support::Folder;
use crate::{GIVEN, ORDERS};

#[test]
fn the_examples_of_the_manual_pass_and_fail_as_it_shows() {
    let page = include_str!("../../docs/unit-tests.md").replace("\r\n", "\n");
    let blocks = |language: &str| -> Vec<String> {
        let opening = format!("```{language}\n");
        page.split(&opening)
            .skip(1)
            .map(|rest| rest.split("```").next().unwrap().replace("$ pqfold test\n", ""))
            .collect()
    };
    let (folder, m, printed) = (Folder::new(), blocks("powerquery"), blocks("text"));
    folder.write("Orders.pq", &m[0]).write("Orders.test.pq", &m[1]);
    assert_eq!(folder.run(&["test"]).ok().stdout, printed[0]);
    assert_eq!(folder.write("Orders.pq", m[0].replace('*', "+")).run(&["test"]).exits(1).stdout, printed[1]);
    folder.write("Orders.pq", &m[0]).write("Orders.test.pq", &m[2]).run(&["test"]).ok().says(&["2 passed"]);
}

#[test]
fn the_demo_has_tests_that_notice_a_change() {
    let folder = Folder::new();
    folder.run(&["demo", "."]).ok();
    folder.remove("shop.db");
    folder.run(&["test"]).ok().says(&["4 passed"]);
    folder.run(&["fmt", "--check", "tests"]).ok();
    folder.write("queries/Orders.pq", folder.read("queries/Orders.pq").replace("] * [", "] + ["));
    folder.run(&["test"]).fails(&[
        "Orders.test.pq:8: revenue is quantity times price",
        "7.5",
        "5.5",
        "3 passed, 1 failed",
    ]);
}

#[test]
fn a_test_is_no_query() {
    let folder = Folder::shop();
    folder.write("queries/Orders.Test.PQ", "[actual = Absent, expected = 1]");
    assert_eq!(folder.check(&[]).ok().json()["queries"].as_array().unwrap().len(), 1);
    folder.run(&["test"]).fails(&["'Absent' is not defined"]);
}

#[test]
fn a_source_that_is_not_given_is_named_though_it_could_be_read() {
    let folder = Folder::shop();
    let run = folder.test("[actual = try Table.RowCount(Orders) otherwise 1, expected = 1]");
    run.fails(&[
        "pqfold::test::not_given",
        r#"dbo.Orders of Sql.Database("erp", "Shop")"#,
        r#"#"dbo.Orders" ="#,
        "Orders.pq:2",
    ]);
    folder.test(r#"[actual = Orders, error = "given"]"#).fails(&["pqfold::test::not_given"]);
    for (m, name) in [
        (r#"Csv.Document(File.Contents("sample.csv"))"#, r#"File.Contents("sample.csv")"#),
        (r#"Folder.Files("queries")"#, r#"Folder.Files("queries")"#),
        (r#"Sqlite.Database("erp.db")"#, "erp.db"),
        (
            r#"Sql.Database("erp", "Shop", [Query = "select 'a' as Name"]){[Name = "a"]}[b]?"#,
            r#"Sql.Database("erp", "Shop")"#,
        ),
        (r#"Value.NativeQuery(Sql.Database("erp", "Shop"), "select 1 as a")"#, "erp/Shop"),
        (r#"Json.Document(Web.Contents("http://127.0.0.1/?key=" & Text.Upper("secret")))"#, "Web.Contents"),
        (r#"Expression.Evaluate("Csv.Document(File.Contents(""sample.csv""))", #shared)"#, "sample.csv"),
    ] {
        let run = folder.write("queries/Q.pq", m).test("[actual = Q, expected = 1]");
        run.fails(&["is not given", name]).never_says("SECRET");
    }
}

#[test]
fn the_name_that_the_error_offers_works_for_any_connector() {
    for (navigation, name) in NAVIGATIONS {
        let folder = Folder::new();
        let run =
            folder.write("Q.pq", format!("Table.FirstN({navigation}, 1)")).test("[actual = Q[a], expected = {1}]");
        let offered = run
            .fails(&["is not given"])
            .stderr
            .split("given = [")
            .nth(1)
            .unwrap()
            .split(" = ...")
            .next()
            .unwrap()
            .to_owned();
        assert!(
            offered == format!("#\"{name}\"") || navigation.contains("File.Contents"),
            "{offered} for {navigation}"
        );
        folder
            .test(&format!(
                "[given = [#\"{name}\" = #table({{\"a\"}}, {{{{1}}, {{2}}}})], actual = Q[a], expected = {{1}}]"
            ))
            .ok();
    }
    let folder = Folder::new();
    folder.write("T.pq", r#"Table.RowCount(Excel.CurrentWorkbook(){[Name = "T"]}[Content])"#);
    folder.test("[actual = T, expected = 0]").fails(&[r#"#"Excel.CurrentWorkbook.T""#]);
    folder.test(r#"[given = [#"Excel.CurrentWorkbook.T" = #table({}, {})], actual = T, expected = 0]"#).ok();
}

#[test]
fn each_kind_of_name_can_be_given_and_no_case_sees_anothers() {
    let folder = Folder::shop();
    folder.write("queries/Rate.pq", "1 meta [IsParameterQuery = true]").settings("[parameters]\nRate = 2");
    folder.write("queries/Gross.pq", r#"List.Sum(Orders[net]) * Rate + Variable.ValueOrDefault("Fee", 0)"#);
    folder.write("queries/Reply.pq", r#"Json.Document(Web.Contents("http://x/" & "a"))[n]"#);
    folder.write("queries/Lines.pq", r#"Lines.FromBinary(File.Contents("C:\a.txt")){0}"#);
    let cases = r##"let Net = #table({"id", "net"}, {{1, 5}}) in {
        [GIVEN, actual = Gross, expected = 12],
        [given = [Orders = Net, Rate = 3], actual = Gross, expected = 15],
        [given = [Orders = Net, Fee = 1], actual = Gross, expected = 11],
        [given = [#"Orders/Added net" = Net], actual = Gross, expected = 10],
        [GIVEN, actual = #"Orders/Added net"{0}, expected = [id = 1, qty = 2, price = 3, net = 6]],
        [given = [#"Web.Contents(""http://x/a"")" = "{""n"": 4}"], actual = Reply, expected = 4],
        [given = [#"File.Contents" = File.Contents("sample.csv")], actual = Lines, expected = "id,qty,price"],
        [now = #date(2020, 2, 3), actual = Date.From(DateTime.LocalNow()), expected = #date(2020, 2, 3)],
        [actual = Date.Year(DateTime.LocalNow()), expected = 2031]
    }"##;
    let run = folder.write("T.test.pq", cases.replace("GIVEN", GIVEN)).run(&["test", "--now", "2031-01-01"]);
    run.ok().says(&["9 passed", "T.test.pq: T 9"]);
}

#[test]
fn the_bindings_of_the_settings_hold_unless_the_case_gives_the_name() {
    let folder = Folder::shop();
    folder.write("other.csv", "id,qty,price\n1,5,5\n").settings("[bindings]\n'dbo.Orders' = 'other.csv'");
    folder
        .test(&format!(
            "{{[actual = Orders[net], expected = {{25}}], [{GIVEN}, actual = Orders[net], expected = {{6}}]}}"
        ))
        .ok();
}

#[test]
fn the_queries_of_a_dataflow_are_tested_by_their_ids() {
    let folder = Folder::new();
    for name in ["A", "B"] {
        folder.write(&format!("{name}.Dataflow/mashup.pq"), format!("section Section1; shared Orders = {ORDERS};"));
    }
    folder.test(&format!("[{GIVEN}, actual = #\"A.Dataflow/Orders\"[net], expected = {{6}}]")).ok();
    folder.write("B.Dataflow/T.test.pq", format!("[{GIVEN}, actual = Orders[net], expected = {{6}}]"));
    folder.run(&["test"]).ok().says(&["2 passed"]);
}

#[test]
fn an_error_can_be_expected() {
    let folder = Folder::new();
    folder.test(r#"[actual = error "no such day", error = "such day"]"#).ok();
    folder.test(r#"[actual = #table({"a"}, {{1}, {Number.From("x")}}), error = "DataFormat.Error"]"#).ok();
    folder.test(r#"[actual = 1, error = "day"]"#).fails(&["There was no error", "actual    1"]);
    folder.test(r#"[actual = error "night", error = "day"]"#).fails(&["another one", "night"]);
    folder.test(r#"[actual = Typo, error = "Expression.Error"]"#).fails(&["'Typo' is not defined"]);
    folder.test(r#"[actual = error "day", expected = 1]"#).fails(&["pqfold::eval::error", "day"]);
}

#[test]
fn a_case_that_could_not_fail_is_refused() {
    let folder = Folder::shop();
    folder.write("queries/Rate.pq", "1");
    for (m, phrase) in [
        ("[actual = 1]", "neither `expected` nor `error`"),
        ("[expected = 1]", "no `actual`"),
        ("[actual = 1, expect = 1]", "`expected`?"),
        (r#"[actual = 1, expected = 1, error = "a"]"#, "both"),
        (r#"[actual = error "a", error = ""]"#, "`error` must be a text"),
        ("[actual = 1, expected = 1, now = 5]", "`now` must be"),
        ("[given = [Rte = 2], actual = Rate, expected = 1]", "`Rate`?"),
        (r#"[given = [#"dbo.Order" = 2], actual = Orders, expected = 1]"#, "`dbo.Orders`?"),
        (r#"[given = [#"Orders/Row" = 2], actual = 1, expected = 1]"#, "`Rows`?"),
        ("{}", "empty"),
        ("true", "must be a record"),
        ("[actual = ", "pqfold::syntax"),
    ] {
        folder.test(m).fails(&[phrase, "0 passed, 1 failed"]);
    }
}

#[test]
fn a_test_reads_only_the_files_of_its_project() {
    let (folder, other) = (Folder::shop(), Folder::new());
    let outside = other.write("a.txt", "private").path("a.txt");
    for path in [outside.to_str().unwrap(), "pqfold.toml"] {
        let run = folder.test(&format!("[actual = Text.FromBinary(File.Contents(\"{path}\")), expected = 1]"));
        run.fails(&["outside the project"]).never_says("private").never_says("sqlite:");
    }
}
