//! What `graph --affected-by` says, and what it leaves out.

use crate::support::Folder;
use crate::{affected, example_workspace};

const SETTINGS: &str = "[connection.erp]\nserver = 'erp'\ndatabase = 'Sales'\nurl = 'sqlite:erp.db'\n\
                        [connection.mart]\nurl = 'sqlite:mart.db'\n";

fn shop(queries: &[(&str, &str)]) -> Folder {
    let folder = Folder::new();
    folder.write("pqfold.toml", SETTINGS).execute(
        "erp.db",
        "CREATE TABLE Customers (id integer PRIMARY KEY, name text, country text);
         CREATE TABLE Orders (id integer PRIMARY KEY, customer integer REFERENCES Customers, qty integer, price real, day date);
         CREATE VIEW Dear AS SELECT id FROM Orders WHERE price > 9",
    );
    let table = |m: &str, name: &str| {
        m.replace(&format!("@{name}"), &format!(r#"Erp{{[Schema = "dbo", Item = "{name}"]}}[Data]"#))
    };
    for (name, m) in queries.iter().chain(&[("Erp", r#"Sql.Database("erp", "Sales")"#)]) {
        folder.write(&format!("{name}.pq"), table(&table(&table(m, "Orders"), "Customers"), "Dear"));
    }
    folder
}

/// The shortest way to say it: the columns that only follow from the rows are left out.
#[track_caller]
fn said(folder: &Folder, subject: &str, flags: &[&str]) -> String {
    let all = affected(folder, subject, flags);
    let is_implied =
        |key: &String, how: &String| match key.rsplit_once('.').filter(|(owner, _)| all.contains_key(*owner)) {
            Some((owner, column)) => column != "*" && all.get(&format!("{owner}.*")) == Some(how),
            None => all.keys().any(|other| other.starts_with(&format!("{key}."))),
        };
    Vec::from_iter(all.iter().filter(|(key, how)| !is_implied(key, how)).map(|(key, how)| format!("{key} {how}")))
        .join(", ")
}

#[test]
fn a_column_is_followed_through_queries_to_destinations() {
    let folder = Folder::new();
    folder.run(&["demo", "."]).ok();
    let run = folder.run(&["graph", "--affected-by", "dbo.Orders.Quantity"]).ok();
    insta::assert_snapshot!(run.stdout);
    assert_eq!(
        said(&folder, "orders[unitprice]", &[]),
        "Orders.Revenue values, RevenueByCountry.* rows, RevenueByCountry.Revenue values, destination orders.Revenue values, \
         destination revenue_by_country.* rows, destination revenue_by_country.Revenue values"
    );
    assert_eq!(said(&folder, "Customers.Name", &[]), "destination customers.Name values");
    assert!(said(&folder, "dbo.Orders.Modified", &[]).contains("destination orders.* rows"));
    folder.run(&["graph", "--affected-by", "dbo.Orders.UnitPrize"]).exits(2).says(&["Did you mean `UnitPrice`?"]);
    folder.run(&["graph", "--affected-by", "dbo.Ordres.UnitPrice"]).exits(2).says(&["no query reads"]);
    folder.run(&["graph", "Customers", "--affected-by", "dbo.Customers"]).ok().says(&["1 query and 1 destination"]);
}

#[test]
fn a_value_of_another_query_reaches_only_the_column_that_uses_it() {
    let folder = shop(&[
        ("Rate", "0.2 meta [IsParameterQuery = true]"),
        ("Dearest", "List.Max(@Orders[price])"),
        ("Shout", "(text) => Text.Upper(text)"),
        (
            "Q",
            r#"Table.AddColumn(Table.AddColumn(@Customers, "top", each Dearest * Rate), "loud", each Shout([name]))"#,
        ),
        (
            "Spent",
            r#"Table.AddColumn(@Customers, "spent", (c) => List.Sum(Table.SelectRows(@Orders, each [customer] = c[id])[qty]))"#,
        ),
    ]);
    assert_eq!(said(&folder, "dbo.Orders.price", &[]), "Dearest values, Q.top values");
    assert_eq!(said(&folder, "Rate", &[]), "Q.top values");
    assert_eq!(said(&folder, "Shout", &[]), "Q.loud values");
    assert_eq!(said(&folder, "dbo.Orders.qty", &[]), "Spent.spent values");
    assert_eq!(said(&folder, "dbo.Orders.customer", &[]), "Spent.spent rows");
    folder.run(&["graph", "--affected-by", "dbo.Orders.day"]).ok().says(&["Nothing depends on day of"]);
}

#[test]
fn what_hides_its_inputs_may_depend_on_them() {
    let folder = shop(&[
        ("Row", r#"Table.SelectColumns(Table.AddColumn(@Orders, "json", each Json.FromValue(_)), {"id", "json"})"#),
        ("Native", r#"Value.NativeQuery(Erp, "SELECT id FROM Orders")"#),
        ("Other", r#"Value.NativeQuery(Erp, "SELECT id FROM Customers")"#),
        ("Procedure", r#"Sql.Database("erp", "Sales", [Query = "EXEC dbo.Totals"])"#),
        ("Viewed", "@Dear"),
        ("Broken", "let a = in"),
    ]);
    let expected = "Broken maybe, Native.* maybe, Procedure.* maybe, Row.json maybe, Viewed.* maybe, view Dear.* maybe";
    assert_eq!(said(&folder, "dbo.Orders.price", &[]), expected);
    assert_eq!(said(&folder, "dbo.Refunds.amount", &[]), "Broken maybe, Procedure.* maybe");

    folder.remove("Procedure.pq");
    folder.remove("Broken.pq");
    folder.run(&["lock"]).ok();
    folder.run(&["graph", "--affected-by", "dbo.Orders.price"]).ok().never_says("Viewed").says(&["With --connect"]);
    folder.run(&["graph", "--affected-by", "dbo.Orders.price", "--connect"]).ok().says(&["Viewed"]).never_says("hint");
}

#[test]
fn a_column_that_is_only_named_is_listed() {
    let folder = shop(&[("Q", r#"Table.RemoveColumns(@Orders, "price")"#), ("Next", "Q")]);
    assert_eq!(said(&folder, "dbo.Orders.price", &[]), "Q name");
}

#[test]
fn an_assumed_schema_passes_on_a_column_that_no_query_names() {
    let folder = shop(&[
        ("All", "Table.SelectRows(@Orders, each [qty] > 0)"),
        ("Less", r#"Table.RemoveColumns(All, "day")"#),
        ("Renamed", r#"Table.RenameColumns(Less, {"price", "cost"})"#),
    ]);
    assert_eq!(
        said(&folder, "dbo.Orders.note", &["--offline"]),
        "All.note values, Less.note values, Renamed.note values"
    );
    assert_eq!(said(&folder, "dbo.Orders.day", &["--offline"]), "All.day values, Less name");
    assert_eq!(said(&folder, "All.price", &["--offline"]), "Less.price values, Renamed.cost values");
}

#[test]
fn a_foreign_key_is_followed_from_another_query() {
    let folder = shop(&[
        ("Base", "@Orders"),
        ("Q", r#"Table.SelectColumns(Table.ExpandRecordColumn(Base, "Customers", {"country"}), {"id", "country"})"#),
        (
            "Hidden",
            r#"Table.FromRecords(List.Transform({1}, each [name = Base[Customers]{0}[name] & Text.From(Table.RowCount(Base))]))"#,
        ),
    ]);
    assert!(said(&folder, "dbo.Customers.country", &[]).contains("Q.country values"));
    assert!(said(&folder, "dbo.Customers.name", &[]).starts_with("Hidden"));
}

#[test]
fn the_buckets_of_a_staged_query_decide_the_rows_of_its_readers() {
    let folder = shop(&[("Staged", "@Orders"), ("Q", r#"Table.SelectColumns(Staged, "qty")"#)]);
    assert_eq!(said(&folder, "dbo.Orders.day", &[]), "Staged.day values");
    folder.write(
        "pqfold.toml",
        format!("{SETTINGS}[query.Staged.incremental]\ncolumn = 'day'\npast = '1 year'\nbucket = 'month'"),
    );
    assert_eq!(said(&folder, "dbo.Orders.day", &[]), "Q.* rows, Staged.* rows, Staged.day values");
}

#[test]
fn a_destination_is_found_by_another_address_and_as_a_file() {
    let folder = shop(&[
        ("Load", r#"Table.SelectColumns(@Orders, {"id", "price"})"#),
        ("Export", r#"Table.SelectColumns(@Orders, {"id", "qty"})"#),
        ("Reader", r#"Table.SelectColumns(Sqlite.Database("mart.db"){[Name = "facts"]}[Data], "cost")"#),
        ("Import", r#"Csv.Document(File.Contents("out/qty.csv"))"#),
    ]);
    let loads = "[connection.out]\nurl = 'file:out'\n[query.Export.destination]\nconnection = 'out'\nfile = 'qty.csv'\n\
                 [query.Load.destination]\nconnection = 'mart'\ntable = 'facts'\ncolumns = { price = { name = 'cost' } }";
    folder.write("pqfold.toml", format!("{SETTINGS}{loads}"));
    // Neither table is there before the first refresh.
    assert!(said(&folder, "dbo.Orders.price", &[]).contains("Reader"));
    folder.run(&["refresh"]).ok();
    assert_eq!(
        said(&folder, "dbo.Orders.price", &[]),
        "Load.price values, Reader.cost values, destination facts.cost values"
    );
    assert_eq!(
        said(&folder, "dbo.Orders.qty", &[]),
        "Export.qty values, Import.* maybe, destination qty.csv.qty values"
    );
}

#[test]
fn a_destination_is_found_under_the_name_of_its_database() {
    let reader = r#"MySQL.Database("m", "mart"){[Schema = "mart", Item = "facts"]}[Data][[price]]"#;
    let folder = shop(&[("Load", r#"@Orders[[price]]"#), ("Reader", reader)]);
    let load = "server = 'm'\ndatabase = 'mart'\n[query.Load.destination]\nconnection = 'mart'\ntable = 'facts'";
    folder.write("pqfold.toml", format!("{SETTINGS}{load}"));
    assert!(said(&folder, "dbo.Orders.price", &["--offline"]).contains("Reader.price values"));
}

#[test]
fn files_and_the_queries_on_them_are_subjects() {
    let folder = shop(&[
        ("Rates", r#"Table.PromoteHeaders(Csv.Document(File.Contents("rates.csv")))"#),
        ("Config", r#"#table({"server"}, {{"erp"}})"#),
        ("Q", r#"Table.AddColumn(@Customers, "top", each List.Max(Rates[rate]))"#),
        (
            "Configured",
            r#"Table.SelectColumns(Sql.Database(Config{0}[server], "Sales"){[Item = "Orders"]}[Data], "qty")"#,
        ),
    ]);
    folder.write("rates.csv", "country,rate\nFR,2\n");
    assert_eq!(said(&folder, "Rates.rate", &[]), "Q.top values");
    assert_eq!(said(&folder, "Rates.country", &[]), "");
    assert_eq!(said(&folder, "rates.csv", &[]), "Q.top rows, Rates.* rows");
    assert_eq!(said(&folder, "Config.server", &[]), "Configured.* maybe");
    assert_eq!(said(&folder, "dbo.Orders.qty", &[]), "Configured.qty values");
}

#[test]
fn a_workspace_is_followed_through_its_lakehouse_and_into_its_models() {
    let folder = example_workspace();
    let reader = r#"Table.SelectColumns(PowerPlatform.Dataflows(null){[Id = "Workspaces"]}[Data]{[workspaceId = "w"]}[Data]
        {[dataflowName = "Aggregate"]}[Data]{[entity = "Revenue", version = ""]}[Data], "Revenue")"#;
    folder.write("Reader.pq", reader);
    let amount = affected(&folder, "dbo.Orders.Amount", &[]);
    for column in ["destination orders.amount", "Aggregate.Dataflow/Revenue.Revenue", "Reader.Revenue"] {
        assert_eq!(amount.get(column).map(String::as_str), Some("values"), "{column}: {amount:#?}");
    }
    assert_eq!(affected(&folder, "dbo.Orders.OrderDate", &[])["model Sales.Sold"], "values");
    assert!(!amount.contains_key("Sales.SemanticModel/Countries"));
}

#[test]
fn a_binding_does_not_hide_the_source_behind_it() {
    let folder = Folder::new();
    let table = r#"Sql.Database("erp", "shop"){[Schema = "dbo", Item = "Sales"]}[Data]"#;
    folder.write("Net.pq", format!(r#"let Rows = {table} in Table.AddColumn(Rows, "net", each [price] * 2)"#));
    folder.write("sample.csv", "price\n1\n");
    for bound in ["dbo.Sales=sample.csv", "Net/Rows=sample.csv"] {
        assert_eq!(affected(&folder, "dbo.Sales.price", &["--bind", bound])["Net.net"], "values", "{bound}");
    }
}
