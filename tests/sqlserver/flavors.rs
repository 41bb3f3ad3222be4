//! All that each flavor is sent, as snapshots, and what it refuses.

use crate::peer::reply::{Reply, bytes, int};
use crate::peer::{Peer, Request};
use crate::project::{Project, table};

/// Each flavor, and the `EngineEdition` by which it is known.
const FLAVORS: [(&str, i32); 4] = [("sqlserver", 3), ("azure", 5), ("synapse", 6), ("fabric", 11)];

const TYPED_ROWS: &str = r#"#table(
    type table [Id = Int64.Type, Name = text, Paid = logical, Price = Currency.Type, Weight = number,
        Day = date, Opens = time, At = datetime, Photo = binary],
    {
        {1, "Zoë's", true, 9.5, 0.1, #date(2026, 3, 1), #time(8, 0, 0), #datetime(2026, 3, 1, 23, 59, 59.9999999), #binary({1})},
        {2, null, null, null, null, null, null, null, null}
    })"#;

fn start(edition: i32) -> (Peer, Project) {
    let peer = Peer::start();
    peer.set_edition(edition);
    peer.add_table(
        "Orders",
        &["Id int", "Region varchar(20)", "Total decimal(19,4)", "Day date", "Changed datetime2(3)"],
    );
    let project = Project::new(&peer.url());
    (peer, project)
}

/// The statements that read or change more than the catalog.
fn transcript(peer: &Peer) -> String {
    let statement = |request: &Request| match request {
        _ if request.has("sys.") || request.has("SERVERPROPERTY") || request.has("SELECT SCHEMA_") => None,
        Request::Sql(sql) => Some(format!("{};\n", redact(sql))),
        Request::Bulk(tokens) => Some(format!("-- {} bytes of rows\n", tokens.len())),
        Request::Login(_) => None,
    };
    peer.requests().iter().filter_map(statement).collect::<Vec<_>>().join("\n")
}

/// Hides the refresh state, and the random ids of a write and of an index.
fn redact(sql: &str) -> String {
    let hide = |part| match part {
        _ if uuid::Uuid::try_parse(part).is_ok() => "<id>",
        _ if str::starts_with(part, '{') => "<state>",
        _ => part,
    };
    let sql = sql.split('\'').map(hide).collect::<Vec<_>>().join("'");
    match sql.split_once("_pqfold_index_") {
        Some((before, after)) => format!("{before}_pqfold_index_<id>{}", &after[16..]),
        None => sql,
    }
}

fn snapshot_each_flavor(name: &str, run: impl Fn(&Peer, &Project)) {
    for (flavor, edition) in FLAVORS {
        let (peer, project) = start(edition);
        run(&peer, &project);
        let mut settings = insta::Settings::clone_current();
        settings.set_snapshot_path("../../snapshots/flavors");
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.bind(|| insta::assert_snapshot!(format!("{flavor}_{name}"), transcript(&peer)));
    }
}

#[test]
fn queries() {
    snapshot_each_flavor("queries", |_, project| {
        for steps in [
            r#"Table.SelectRows(Orders, each [Region] = "West" and [Changed] >= #datetime(2026, 1, 1, 0, 0, 0))"#,
            r#"Table.Group(Orders, {"Region"}, {{"Sum", each List.Sum([Total])}, {"Count", Table.RowCount}})"#,
            r#"Table.Range(Table.Sort(Orders, {{"Day", Order.Descending}, "Id"}), 10, 5)"#,
        ] {
            project.eval(&format!("let Orders = {} in {steps}", table("Orders"))).ok();
        }
    });
}

#[test]
fn a_number_that_the_server_takes_for_zero_is_not_sent() {
    let (peer, project) = start(3);
    peer.add_table("Readings", &["x float"]);
    for (bound, comparisons) in [("Number.Epsilon", 0), ("1e-300", 1)] {
        project.eval(&format!("Table.SelectRows({}, each [x] < {bound})", table("Readings"))).ok();
        assert_eq!(peer.count("[x] <"), comparisons, "{bound}");
    }
}

#[test]
fn a_constant_text_is_cut_by_units_too() {
    let (peer, project) = start(11);
    let cut = r#"each Text.Start("😀a", [Id]) & Text.End("a😀", [Id])"#;
    project.eval(&format!(r#"Table.AddColumn({}, "x", {cut})"#, table("Orders"))).ok();
    for call in ["LEFT(N'😀a'", "RIGHT(N'a😀'"] {
        assert_eq!(peer.count(&format!("{call} COLLATE Latin1_General_100_BIN2")), 1, "{call}");
    }
}

#[test]
fn a_new_table() {
    snapshot_each_flavor("create", |_, project| drop(project.load(TYPED_ROWS, "Items", "schema = 'fixed'").ok()));
}

#[test]
fn a_new_table_with_a_key() {
    let rows = r#"#table(type table [Code = text, Line = Int32.Type, Changed = date], {{"a", 1, #date(2026, 3, 1)}})"#;
    let settings = "method = 'merge'\nkey = ['Code', 'Line']\nwatermark = 'Changed'";
    snapshot_each_flavor("indexes", |_, project| drop(project.load(rows, "Lines", settings).ok()));
}

#[test]
fn a_warehouse_is_sent_only_what_its_documents_list() {
    for (flavor, edition) in FLAVORS {
        let (peer, project) = start(edition);
        peer.add_table("Trips", &["Day date", "Miles float", "Left datetimeoffset(7)", "Back datetimeoffset(7)"]);
        project.eval(&format!(r#"Table.AddColumn({}, "x", each [Back] - [Left])"#, table("Trips"))).ok();
        assert_eq!([peer.count("DATEDIFF"), peer.count("DATEDIFF_BIG")], [1, usize::from(flavor != "synapse")]);
        let incremental = "[query.Load.incremental]\ncolumn = 'Day'\npast = '1 month'\nbucket = 'month'";
        project.load(&format!("{}[[Day], [Miles]]", table("Trips")), "Copy", incremental).ok();
        let (is_warehouse, as_bytes) = (edition >= 6, peer.count("AS float) AS varbinary(8))") > 0);
        assert_eq!((as_bytes, peer.count("AS float), 3)") > 0), (is_warehouse, !is_warehouse), "{flavor}");
    }
}

#[test]
fn a_checksum_takes_the_bytes_of_a_variant() {
    let (peer, project) = start(3);
    peer.add_table("Notes", &["Day date", "x sql_variant"]);
    project
        .load(&table("Notes"), "Copy", "[query.Load.incremental]\ncolumn = 'Day'\npast = '1 day'\nbucket = 'day'")
        .ok();
    assert!(peer.count("q.[x] AS varbinary(max))") > 0 && peer.count("q.[x] AS nvarchar") == 0);
}

#[test]
fn texts_of_two_collations_are_given_one() {
    let (peer, project) = start(3);
    let foreign = "nvarchar(9) COLLATE Japanese_CI_AS";
    peer.add_table("T", &["own nvarchar(9)", "own2 nvarchar(9)", &format!("a {foreign}"), &format!("b {foreign}")]);
    let sent = |text: &str, steps: &str| {
        project.write("pqfold.toml", project.read("pqfold.toml").replace("'exact'", text));
        project.eval(&format!("let T = {} in {steps}", table("T"))).ok();
        project.configure("");
        let Some(Request::Sql(sql)) = peer.requests().pop() else { panic!() };
        sql
    };
    for (steps, is_collated) in [
        (r#"Table.AddColumn(T, "x", each [own] & [own2])"#, false),
        (r#"Table.AddColumn(T, "x", each [own] & [a])"#, true),
        (r#"Table.AddColumn(T, "x", each if [own] = null then [a] & "x" else [own] & "y")"#, true),
        (r#"T[[own]] & Table.RenameColumns(T[[a]], {"a", "own"})"#, true),
        (r#"T[[b]] & Table.RenameColumns(T[[a]], {"a", "b"})"#, false),
        ("Table.SelectRows(T, each [own] = [a])", true),
        ("Table.SelectRows(T, each [a] = [b])", false),
    ] {
        let sql = sent("'source'", steps);
        assert_eq!(sql.contains("COLLATE DATABASE_DEFAULT"), is_collated, "{sql}");
    }
    assert!(!sent("'exact'", "Table.SelectRows(T, each [own] = [a])").contains("[own] = t"));
    // The lock file tells them apart too.
    project.write("Q.pq", format!(r#"Table.AddColumn({}, "x", each [own] & [a])"#, table("T")));
    project.run(&["lock"]).ok();
    project.run(&["sql", "--offline", "Q"]).ok().says(&["COLLATE DATABASE_DEFAULT"]);
}

#[test]
fn a_masked_table_is_fingerprinted_here() {
    for is_masked in [false, true] {
        let (peer, project) = start(3);
        let masks = Reply::table(&["one int"]).rows(is_masked.then(|| vec![int(1)]));
        peer.answer_sql("sys.masked_columns", usize::MAX, masks.done());
        let incremental = "[query.Load.incremental]\ncolumn = 'Day'\npast = '1 month'\nbucket = 'month'";
        project.load(&table("Orders"), "Copy", incremental).ok();
        assert_eq!(peer.count("HASHBYTES") == 0, is_masked);
    }
}

#[test]
fn a_merge_that_adds_a_column() {
    snapshot_each_flavor("merge", |peer, project| {
        peer.add_table("Stock", &["Code varchar(9)", "Changed date"]);
        let rows =
            r#"#table(type table [Code = text, Changed = date, Count = Int32.Type], {{"a", #date(2026, 3, 1), 7}})"#;
        project.load(rows, "Stock", "method = 'merge'\nschema = 'evolve'\nkey = ['Code']\nwatermark = 'Changed'").ok();
    });
}

#[test]
fn an_incremental_refresh_within_one_database() {
    let (first_of_march, one) = (Some(bytes(739_675, 3)), Some(bytes(1, 8)));
    let stamps = Reply::table(&["day date", "count bigint", "latest datetime2(3)", "hash bigint"]).rows([vec![
        first_of_march.clone(),
        one.clone(),
        None,
        one.clone(),
    ]]);
    let checksum =
        Reply::table(&["day date", "count bigint", "hash bigint"]).rows([vec![first_of_march, one.clone(), one]]);
    for (name, change, probe) in [("stamps", "change_column = 'Changed'", stamps), ("checksum", "", checksum)] {
        snapshot_each_flavor(name, |peer, project| {
            peer.answer_sql("bucket_day", 1, probe.clone().done());
            peer.add_table(
                "Copy",
                &["Id int", "Region varchar(20)", "Total decimal(19,4)", "Day date", "Changed datetime2(3)"],
            );
            let incremental =
                format!("[query.Load.incremental]\ncolumn = 'Day'\npast = '1 month'\nbucket = 'month'\n{change}");
            project.load(&table("Orders"), "Copy", &incremental).ok();
        });
    }
}

#[test]
fn rows_stay_in_the_database_only_if_it_would_change_none() {
    for (from, to, select) in [
        ("datetime2(3)", "datetime2(3)", Some("q.[x] FROM")),
        ("datetime", "datetime2(7)", Some("CAST(q.[x] AS datetime2(3)) FROM")),
        ("datetime2(7)", "datetime", None),
        ("varchar(9)", "nvarchar(9)", Some("q.[x] FROM")),
        ("nvarchar(9)", "varchar(9)", None),
        ("varchar(9)", "varchar(9)", Some("q.[x] FROM")),
        ("varchar(9) COLLATE Japanese_CI_AS", "varchar(9)", None),
        ("float", "real", None),
    ] {
        let (peer, project) = start(3);
        peer.add_table("From", &[&format!("x {from}")]);
        peer.add_table("To", &[&format!("x {to}")]);
        project.load(&table("From"), "To", "schema = 'fixed'").ok();
        assert_eq!(peer.count(select.unwrap_or("q.[x]")), usize::from(select.is_some()), "{from} to {to}");
    }
}

#[test]
fn the_settings_overrule_the_server() {
    let (peer, project) = start(3);
    project.write("Load.pq", TYPED_ROWS);
    project.configure(
        "flavor = 'fabric'\n[query.Load.destination]\nconnection = 'erp'\ntable = 'Items'\nschema = 'fixed'",
    );
    project.run(&["refresh"]).ok();
    assert_eq!([peer.count("[Name] varchar(max)"), peer.count("sp_getapplock")], [1, 0]);
}

#[test]
fn a_flavor_refuses_what_it_lacks_before_it_changes_the_table() {
    let one = |ty: &str, value: &str| format!("#table(type table [Id = {ty}], {{{{{value}}}}})");
    let zoned = one("datetimezone", "#datetimezone(2026, 1, 1, 0, 0, 0, 1, 0)");
    for (edition, rows, table, schema, code, words) in [
        (3, one("duration", "#duration(1, 0, 0, 0)"), "New", "fixed", 1, "this database has no type for duration"),
        (11, zoned, "New", "fixed", 1, "this database has no type for datetimezone"),
        (11, one("Int64.Type", "1"), "Small", "evolve", 1, "cannot widen a column"),
        (11, one("text", r#""a""#), "Small", "dynamic", 2, "takes no `dynamic` schema"),
        (6, one("text", r#""a""#), "Small", "dynamic", 1, "a warehouse cannot drop or retype a column"),
    ] {
        let (peer, project) = start(edition);
        peer.add_table("Small", &["Id smallint"]);
        project.load(&rows, table, &format!("schema = '{schema}'")).exits(code).says(&[words]);
        assert_eq!(peer.count("TABLE [dbo].[Small]") + peer.count("TABLE [dbo].[New]") + peer.count("DELETE"), 0);
    }
}
