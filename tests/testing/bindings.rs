//! `--bind` and `[bindings]`.

use crate::support::Folder;

/// Ways to a table `T`, and the name by which a test asks for it.
pub const NAVIGATIONS: [(&str, &str); 13] = [
    (r#"Sql.Database("s", "d"){[Schema = "dbo", Item = "T"]}[Data]"#, "dbo.T"),
    (r#"Sql.Database("s", "d"){[Name = "T"]}[Data]"#, "dbo.T"),
    (r#"Sql.Databases("s"){[Name = "T"]}[Data]{[Schema = "x", Item = "T"]}[Data]"#, "x.T"),
    (r#"Sql.Database("s", "d", [HierarchicalNavigation = true]){[Schema = "x"]}[Data]{[Name = "T"]}[Data]"#, "x.T"),
    (r#"PostgreSQL.Database("s", "d"){[Schema = "public", Item = "T"]}[Data]"#, "public.T"),
    (
        r#"Lakehouse.Contents(){[workspaceId = "w"]}[Data]{[lakehouseId = "l"]}[Data]{[Id = "T", ItemKind = "Table"]}[Data]"#,
        "T",
    ),
    (r#"OData.Feed("http://127.0.0.1/odata"){[Name = "T", Signature = "table"]}[Data]"#, "T"),
    (r#"Kusto.Contents("c"){[Name = "d"]}[Data]{[Name = "T"]}[Data]"#, "T"),
    (r#"Oracle.Database("s"){[Schema = "HR"]}[Data]{[Name = "T"]}[Data]"#, "HR.T"),
    (
        r#"Snowflake.Databases("s", "w"){[Name = "D", Kind = "Database"]}[Data]{[Name = "S", Kind = "Schema"]}[Data]
            {[Name = "T", Kind = "Table"]}[Data]"#,
        "S.T",
    ),
    (
        r#"PowerPlatform.Dataflows(null){[Id = "Workspaces"]}[Data]{[dataflowId = "f"]}[Data]{[entity = "T"]}[Data]"#,
        "T",
    ),
    (r#"Excel.CurrentWorkbook(){[Name = "T"]}[Content]"#, "T"),
    (r#"Excel.Workbook(File.Contents("Z:\absent.xlsx"), null, true){[Item = "T", Kind = "Sheet"]}[Data]"#, "T"),
];

#[test]
fn a_table_a_step_and_a_call_replace_the_real_source() {
    let folder = Folder::shop();
    let tables =
        r#"#table({"Schema", "Item", "Data"}, {{"dbo", "Orders", #table({"id", "qty", "price"}, {{1, 2, 3}})}})"#;
    folder.write("tables.pq", tables);
    assert_eq!(folder.eval("Orders[net]", &[]), "{100}");
    for binding in [
        "dbo.Orders=sample.csv",
        "Shop.dbo.Orders=sample.csv",
        "Orders/Rows=sample.csv",
        "Orders/Source=tables.pq",
        "Sql.Database=tables.pq",
        r#"Sql.Database("erp")=tables.pq"#,
    ] {
        assert_eq!(folder.eval("Orders[net]", &["--bind", binding]), "{6}", "{binding}");
    }
    folder.write("net.csv", "id,net\n1,7\n").settings("[bindings]\n'Orders/Added net' = 'net.csv'");
    assert_eq!(folder.eval("Orders[net]", &[]), "{7}");
    folder.write("other.csv", "id,net\n1,8\n").remove("net.csv");
    assert_eq!(folder.eval("Orders[net]", &["--bind", "Orders/Added net=other.csv"]), "{8}");
}

#[test]
fn a_table_is_bound_behind_any_connector_without_a_connection() {
    for (navigation, name) in NAVIGATIONS {
        let folder = Folder::new();
        folder.write("Q.pq", format!("Table.FirstN({navigation}, 1)")).write("t.csv", "a,b\n1,2\n3,4\n");
        folder.write("pqfold.toml", format!("[bindings]\n'{name}' = 't.csv'"));
        assert_eq!(folder.eval("Q[a]", &[]), "{1}", "{navigation}");
        assert_ne!(folder.run(&["check", "--format", "json"]).query("Q")["verdict"], "error", "{navigation}");
    }
}

#[test]
fn the_other_tables_of_the_source_are_read_and_still_fold() {
    let folder = Folder::shop();
    let customers = r#"Sql.Database("erp", "Shop"){[Schema = "dbo", Item = "Customers"]}[Data]"#;
    folder.write("queries/Names.pq", format!("Table.SelectRows({customers}, each [id] = 1)"));
    let flags = ["--bind", "dbo.Orders=sample.csv"];
    assert_eq!(folder.eval("Names[name] & Orders[net]", &flags), r#"{"real", 6}"#);
    folder.check(&flags).verdicts(&[("Names", "full")]);
    folder.write("queries/Lacking.pq", r#"Sql.Database("other", "Shop"){[Schema = "dbo", Item = "Lines"]}[Data]"#);
    let run = folder.run(&["eval", "-e", "try Table.RowCount(Lacking) otherwise 0", flags[0], flags[1]]);
    run.exits(2).says(&["other/Shop"]);
}

#[test]
fn a_name_that_fits_nothing_is_refused() {
    let folder = Folder::shop();
    for (name, phrase) in [
        ("dbo.Ordrs", "the table `dbo.Orders`?"),
        ("dob.Orders", "no query called"),
        ("Shpo.dbo.Orders", "no query called"),
        ("Shop.Orders", "Shop.Orders is bound"),
        ("dbo.orders", "the table `dbo.Orders`?"),
        ("net", "no query called"),
        ("Orders/Row", "`Rows`?"),
        ("Web.Contents", "no query called"),
        (r#"Sql.Database("crm")"#, "no query called"),
    ] {
        folder.run(&["eval", "Orders", "--bind", &format!("{name}=sample.csv")]).exits(2).says(&[phrase]);
    }
}

#[test]
fn a_slip_in_an_argument_that_the_m_computes_is_refused() {
    let folder = Folder::shop();
    let query = r#"let name = "real" in Text.FromBinary(File.Contents(name & ".txt"))"#;
    folder.write("queries/Note.pq", query).write("real.txt", "real").write("fake.txt", "fake");
    let bound = |name: &str| folder.run(&["eval", "Note", "--bind", &format!(r#"File.Contents("{name}")=fake.txt"#)]);
    assert!(bound("real.txt").ok().stdout.contains("fake"));
    bound("rael.txt").exits(2).says(&["no query called"]);
}

#[test]
fn a_bound_table_that_is_reached_in_another_way_gives_no_real_row() {
    let (folder, database) = (Folder::shop(), r#"Sql.Database("erp", "Shop")"#);
    for m in [
        format!(r#"{database}{{[Item = "orders"]}}[Data]"#),
        format!(r#"Table.SelectRows({database}, each [Item] = "Orders"){{0}}[Data]"#),
        format!(r#"Table.ExpandTableColumn({database}{{[Item = "Customers"]}}[Data], "Orders", {{"qty"}})"#),
    ] {
        folder.run(&["eval", "-e", &m]).ok();
        folder.run(&["eval", "-e", &m, "--bind", "dbo.Orders=sample.csv"]).exits(2).says(&["dbo.Orders is bound"]);
    }
}

#[test]
fn bound_m_sees_the_table_that_it_replaces() {
    let folder = Folder::shop();
    let real = r#"Sql.Database("erp", "Shop"){[Schema = "dbo", Item = "Orders"]}[Data]"#;
    folder.write("twice.pq", format!("Table.Repeat({real}, 2)"));
    assert_eq!(folder.eval("Orders[net]", &["--bind", "dbo.Orders=twice.pq"]), "{100, 100}");
}

#[test]
fn a_call_is_chosen_by_its_arguments_and_may_want_bytes() {
    let folder = Folder::new();
    folder.write("a=1/a.txt", "a").write("b.txt", "b").write("echo.pq", "(url) => Text.End(url, 1)");
    let get = |arguments: &str| format!("Text.FromBinary(Web.Contents({arguments}))");
    let calls = [r#""http://x/" & "1", [RelativePath = "b", Timeout = null]"#, r#""http://x/1""#, r#""http://x/c""#];
    let flags = [
        ["--bind", r#"Web.Contents("http://x/1", [RelativePath = "b"])=b.txt"#],
        ["--bind", r#"Web.Contents("http://x/1")=a=1/a.txt"#],
        ["--bind", "Web.Contents=echo.pq"],
    ];
    assert_eq!(folder.eval(&calls.map(get).join(" & "), flags.as_flattened()), r#""bac""#);
}

#[test]
fn a_refresh_loads_again_when_a_bound_step_changes() {
    let folder = Folder::shop();
    folder.execute("erp.db", "ALTER TABLE Orders ADD day date; UPDATE Orders SET day = '2026-03-01'");
    let rows = r#"Sql.Database("erp", "Shop"){[Item = "Orders"]}[Data]"#;
    folder.write(
        "queries/Daily.pq",
        format!(
            "let Rate = 1, Out = Table.AddColumn({rows}, \"v\", each Text.Proper(Text.From(Rate)), type text) in Out"
        ),
    );
    folder.settings(
        "[connection.out]\nurl = 'sqlite:out.db'\n[query.Daily]\nrequire_folding = false\n\
         [query.Daily.incremental]\ncolumn = 'day'\npast = '1 year'\nbucket = 'month'\n\
         [query.Daily.destination]\nconnection = 'out'\ntable = 'daily'",
    );
    for rate in ["2", "3"] {
        folder.write("rate.pq", rate).run(&["refresh", "--now", "2026-03-15", "--bind", "Daily/Rate=rate.pq"]).ok();
        assert_eq!(
            folder.eval(r#"Sqlite.Database("out.db"){[Item = "daily"]}[Data][v]"#, &[]),
            format!("{{\"{rate}\"}}")
        );
    }
}
