//! `pqfold.toml`.

use pqfold::{CheckOptions, Options, Session};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::folder::*;

const EVERY_KEY: &str = r#"queries = ["."]
timezone = "UTC"
culture = "en-US"
week_start = "monday"
jobs = 4
require_folding = false
staging = "out"
[parameters]
Region = "EMEA"
[bindings]
Budget = "Region.pq"
[paths]
'C:\Data' = "data"
[connection.out]
server = "erp"
database = "Sales"
lakehouse = "Bronze"
warehouse = "Gold"
fabric_sql = "App"
url = "sqlite:out.db"
text = "exact"
flavor = "azure"
[query.Orders]
require_folding = true
[query.Orders.incremental]
column = "placed"
past = "2 years"
future = "0 days"
bucket = "month"
change_column = "modified"
concluded_only = false
detect = "auto"
[query.Orders.destination]
connection = "out"
table = "Sales.Orders"
method = "replace"
schema = "fixed"
key = ["id"]
exclude = ["comment"]
columns = { placed = { name = "order_date", type = "date" } }
"#;

fn project() -> Folder {
    let folder = Folder::new();
    folder.write("Orders.pq", query(&[])).write("Region.pq", "\"x\"").write("Budget.pq", "1");
    folder
}

#[test]
fn every_key_is_accepted() {
    project().write("pqfold.toml", EVERY_KEY).check(&["--offline"]).exits(0);
}

#[test]
fn a_mistake_has_its_place_and_a_remedy() {
    let folder = project();
    for (from, to, phrases) in [
        ("timezone =", "timezon =", ["pqfold.toml:2:1", "Did you mean `timezone`?"]),
        ("change_column", "change_colum", ["pqfold.toml:30:1", "Did you mean `change_column`?"]),
        ("name = \"order_date\"", "nmae = \"x\"", ["pqfold.toml:40:24", "Did you mean `name`?"]),
        ("\"month\"", "\"mnoth\"", ["pqfold.toml:29:10", "Did you mean `month`?"]),
        ("\"2 years\"", "\"-2 years\"", ["pqfold.toml:27:8", "such as \"2 years\""]),
        ("jobs = 4", "jobs = 0", ["pqfold.toml:5:8", "from 1 to"]),
        ("\"UTC\"", "\"Europe/Londn\"", ["pqfold.toml:2:12", "Europe/London"]),
        ("staging = \"out\"", "staging = \"oot\"", ["pqfold.toml:7:11", "Did you mean `out`?"]),
        ("[query.Orders]", "[query.Ordres]", ["pqfold.toml:23:8", "Did you mean `Orders`?"]),
        ("column = \"placed\"", "", ["pqfold.toml:25:15", "`column` is missing"]),
        ("server = \"erp\"", "", ["pqfold.toml:14:13", "no `server`"]),
        ("[\".\"]", "[\"quries\"]", ["pqfold.toml:1:12", "no file or folder quries"]),
        ("'C:\\Data'", "\"C:\\Data\"", ["pqfold.toml:13:", "single quotes"]),
        ("flavor = \"azure\"", "jobs = 2", ["pqfold.toml:22:1", "`jobs` belongs at the top"]),
        ("[connection.out]", "[connection]", ["pqfold.toml:15:10", "under [connection.NAME]"]),
        ("[query.Orders]", "[query.A/Orders]", ["pqfold.toml:23:9", "goes in quotes, as in [query."]),
        ("Sales.Orders", "Mart.Sales.Orders", ["pqfold.toml:35:9", "Sales.[Orders v1.2]"]),
        ("\"replace\"", "\"append\"", ["cannot go with `append`", "Remove `method`"]),
    ] {
        folder
            .write("pqfold.toml", EVERY_KEY.replacen(from, to, 1))
            .run(&["check", "--offline"])
            .exits(2)
            .says(&phrases);
    }
}

#[test]
fn a_table_may_be_named_as_sql_quotes_it() {
    for (written, stored) in [("[dbo].[a b]", "a b"), ("\"v1.2\"", "v1.2"), ("[a]]b]", "a]b"), ("a [b]", "a [b]")] {
        let shop = Folder::shop(&format!("[query.Orders.destination]\nconnection = 'erp'\ntable = '{written}'"));
        shop.write("Orders.pq", query(&[])).run(&["refresh"]).exits(0);
        let table = format!("Sql.Database(\"erp\", \"Sales\"){{[Schema = \"dbo\", Item = \"{stored}\"]}}[Data]");
        assert_eq!(shop.eval(&format!("Table.RowCount({table})"), &[]), "3", "{written}");
    }
}

#[test]
fn two_connections_for_one_source_get_a_warning() {
    let shop = Folder::shop(&CONNECTION.replace("connection.erp", "connection.test"));
    shop.run(&["eval", "-e", "1"]).exits(0).says(&["[connection.test] and [connection.erp] answer one source"]);
}

#[test]
fn a_variable_is_read_when_its_connection_is_opened() {
    let shop = Folder::shop("");
    shop.write("pqfold.toml", CONNECTION.replace("erp.db", "${PQFOLD_TEST_FILE}.db"));
    assert_eq!(shop.eval("1", &[]), "1");
    let count = format!("Table.RowCount({})", ORDERS.replace("\"erp\", \"Sales\"", "\"ERP\", \"sales\""));
    let mut command = shop.command(&["eval", "--format", "m", "-v", "-e", &count]);
    Run::from(command.output().unwrap()).exits(2).says(&["[connection.erp]", "PQFOLD_TEST_FILE is not set"]);
    let run = Run::from(command.env("PQFOLD_TEST_FILE", "erp").output().unwrap()).exits(0);
    assert!(run.stdout == "3\n" && run.stderr.contains("COUNT(*)"), "{run:?}");
}

#[test]
fn an_unanswered_server_prints_lines_that_work() {
    let shop = Folder::shop("");
    shop.remove("pqfold.toml");
    let m = format!("try Table.RowCount({ORDERS}) otherwise 0");
    let stderr = shop.run(&["eval", "-e", &m]).exits(2).stderr;
    shop.write("pqfold.toml", &stderr[stderr.find("[connection.").unwrap()..]);
    let output = shop.command(&["eval", "--format", "m", "-e", &m]).env("SALES_URL", "sqlite:erp.db").output().unwrap();
    assert_eq!(Run::from(output).exits(0).stdout, "3\n");
}

#[rustfmt::skip]
const ODD_VALUES: &[&str] = &[
    "\"\"", "0", "-1", "99999999999999999999", "0x10", "1e999", "nan", "true", "[]", "[[1]]", "{}", "{ a = 1 }", "\"é\\u0000\"",
    "0000-01-01", "9999-12-31T23:59:60Z", "07:32", "\"4294967295 years\"", "\"0 weeks\"", "\".\"", "\"a.b.c\"", "'", "\"${\"",
];

proptest! {
    // PROPTEST_CASES asks for a longer run.
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn damaged_settings_open_or_fail_with_a_place(
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..5, prop::sample::select(ODD_VALUES), "\\PC{0,6}"), 1..4),
    ) {
        let mut lines: Vec<String> = EVERY_KEY.lines().map(str::to_owned).collect();
        for (at, edit, value, noise) in edits {
            let line = at.get_mut(&mut lines);
            let (key, old) = line.split_once('=').unwrap_or((line, ""));
            *line = match edit {
                0 => String::new(),
                1 => format!("\"{noise}\" ={old}"),
                2 => format!("{key}= \"{noise}\""),
                _ => format!("{key}= {value}"),
            };
        }
        let folder = project();
        folder.write("pqfold.toml", lines.join("\n"));
        let (mut options, mut check) = (Options::default(), CheckOptions::default());
        (options.project, options.confined, check.offline) = (Some(folder.path("")), true, true);
        match Session::open(&options) {
            Ok(session) => prop_assert_eq!(session.check(&check).unwrap().queries.len(), session.queries().len()),
            Err(error) => prop_assert!(error.place.as_ref().is_some_and(|place| &*place.file == "pqfold.toml"), "{}", error),
        }
    }
}
