//! Values survive the trip into a destination and back, or the refresh says which one would not.

use crate::database::{Database, Engine};
use crate::project::*;

const EVERY_TYPE: &str = r#"#table(
    type table [l = logical, i = Int64.Type, n = number, c = Currency.Type, #"t ""'];" = text, b = binary, d = date, h = time,
                m = datetime, z = datetimezone],
    {{true, 9007199254740993, 0.1, 1234.5678, "it's ""\ #(lf)😀 ", #binary({0, 255}), #date(1, 1, 1), #time(23, 59, 59.5),
      #datetime(9999, 12, 31, 23, 59, 59.999999), #datetimezone(2024, 3, 1, 0, 30, 0, 2, 0)},
     {false, -9223372036854775807, -1e300, -0.0001, "", #binary({}), #date(1969, 12, 31), #time(0, 0, 0),
      #datetime(1969, 12, 31, 23, 59, 59.000001), #datetimezone(1900, 1, 1, 0, 0, 0, 0, 0)},
     {null, null, null, null, null, null, null, null, null, null}})"#;

#[track_caller]
fn assert_reads_back(project: &Project, table: &str, by: &str, expected: &str) {
    let sort = |table: &str| format!(r#"Table.ToRows(Table.Sort({table}, "{by}"))"#);
    let found = project.run(&["eval", "-e", &sort(&target_table(table))]).ok().stdout;
    let same =
        project.run(&["eval", "-e", &format!("{} = {}", sort(&target_table(table)), sort(expected))]).ok().stdout;
    assert_eq!(same.trim(), "true", "{found}");
}

#[test_on::each_engine]
fn every_type_survives_a_round_trip(project: &Project) {
    project.query("Loaded", EVERY_TYPE);
    project.query("Copied", &format!("Table.StopFolding({})", target_table("loaded")));
    project.settings(&(destination("Loaded", "") + &destination("Copied", "")));
    if matches!(project.target.engine, Engine::MariaDb | Engine::MySql) {
        project.refresh().fails(&["column `z`", "no type for datetimezone"]);
        project.query("Loaded", &format!(r#"Table.RemoveColumns({EVERY_TYPE}, "z")"#));
    }
    project.refresh().ok();
    assert_reads_back(project, "copied", "i", "Loaded");
    project.run(&["verify", "Loaded"]).ok();
}

#[test_on::only(Postgres)]
fn a_decimal_keeps_38_digits_when_it_waits_in_the_spool_or_changes_its_scale() {
    let project = Project::new(Engine::Postgres, Engine::Postgres);
    project.source.create_table("sums", &[("placed", "date"), ("n", "numeric(38,18)")]);
    project.source.insert("sums", &["'2024-03-09', 12345678901234.123456789012340008", "'2024-03-09', NULL"]);
    project.query("Loaded", &format!("Table.Buffer({})", table("sums")));
    let window =
        may_run_locally("Loaded") + &incremental("Loaded", "column = 'placed'\npast = '5 days'\nbucket = 'day'");
    project.settings(&(window + &destination("Loaded", "")));
    project.target.create_table("loaded", &[("placed", "date"), ("n", "numeric(38,16)")]);
    project.refresh().fails(&["row 1", "does not fit"]);
    project.target.execute("ALTER TABLE loaded ALTER n TYPE numeric(38,19)");
    project.refresh().ok();
    assert_eq!(project.loaded("loaded", "n"), ["12345678901234.1234567890123400080", "null"]);
}

#[test_on::only(Postgres)]
fn padding_survives_a_load_within_the_engine() {
    let source = Database::new(Engine::Postgres);
    let target = Database::open(Engine::Postgres, &source.url);
    let project = Project::of(source, target);
    project.source.execute("CREATE TABLE codes (code char(4)); INSERT INTO codes VALUES ('ab'), (NULL)");
    project.query("Loaded", &table("codes"));
    project.settings(&destination("Loaded", ""));
    assert_eq!(project.refresh().ok().query("Loaded")["in_engine"], true);
    assert_eq!(project.loaded("loaded", "code"), ["ab  ", "null"]);
}

#[test_on::each_engine]
fn a_checksum_sees_a_change_in_a_column_of_any_type(project: &Project) {
    let columns = [
        ("bigint", "1", "4294967296"),
        ("double precision", "0.3", "0.30000000000000004"),
        ("numeric(19,4)", "1.0001", "1.0002"),
        ("varchar(9)", "'a'", "'A'"),
        ("varchar(9)", "'a'", "'a '"),
        ("varchar(9)", "''", "NULL"),
        ("date", "'2024-01-01'", "'2024-01-02'"),
        ("time", "'10:00:00'", "'10:00:00.000001'"),
        ("timestamp", "'2024-01-01 10:00:00'", "'2024-01-01 10:00:00.000001'"),
        ("boolean", "'0'", "'1'"),
    ];
    let names: Vec<String> = (0..columns.len()).map(|index| format!("c{index}")).collect();
    let typed = names.iter().zip(columns).map(|(name, (ty, ..))| (name.as_str(), ty));
    project.source.create_table("things", &typed.chain([("placed", "date")]).collect::<Vec<_>>());
    let row = |day| format!("{}, '2024-03-{day:02}'", columns.map(|(_, old, _)| old).join(", "));
    project.source.insert("things", &(1..=columns.len()).map(row).collect::<Vec<_>>());
    project.query("Loaded", &table("things"));
    project.settings(
        &(incremental("Loaded", "column = 'placed'\npast = '9 days'\nbucket = 'day'") + &destination("Loaded", "")),
    );
    project.refresh().ok();
    for (index, (.., new)) in columns.iter().enumerate() {
        project
            .source
            .execute(&format!("UPDATE things SET c{index} = {new} WHERE placed = '2024-03-{:02}'", index + 1));
    }
    assert_eq!(project.refresh().ok().days("skip"), [""; 0]);
}

#[test_on::each_destination]
fn a_column_without_a_type_gets_one_from_all_its_values(project: &Project) {
    project.query(
        "Loaded",
        r#"Table.FromRows(List.Transform({1..9000}, each {_, if _ = 9000 then 0.5 else 1, null}), {"i", "n", "x"})"#,
    );
    project.settings(&destination("Loaded", ""));
    project.refresh().ok();
    assert_eq!(project.target.row("SELECT MAX(i), SUM(n), COUNT(x) FROM loaded"), "9000|8999.5|0");
    if project.target.engine == crate::database::Engine::Spark {
        project.settings(&destination("Loaded", "").replace("'loaded'", "'other'"));
    }
    project.query("Loaded", r#"#table({"mixed"}, {{1}, {"one"}})"#);
    project.refresh().fails(&["row 2", "`mixed`"]);
    project.query("Loaded", r#"#table({"nested"}, {{[a = 1]}})"#);
    project.refresh().fails(&["row 1", "`nested`"]);
}

#[test_on::each_engine]
fn a_value_that_does_not_fit_is_named_by_row_and_column(project: &Project) {
    project.target.create_table("loaded", &[("i", "integer not null"), ("money", "numeric(5,2)")]);
    project.settings(&destination("Loaded", "schema = 'fixed'"));
    project.query("Loaded", r#"#table({"i", "money"}, {{1, 0.1 + 0.2}})"#);
    project.refresh().ok();
    for (row, column) in
        [("1.5, 0", "i"), ("null, 0", "i"), (r#""1", 0"#, "i"), ("1, 1000", "money"), ("1, 1.005", "money")]
    {
        project.query("Loaded", &format!(r#"#table({{"i", "money"}}, {{{{2, 2}}, {{{row}}}}})"#));
        project.refresh().fails(&[&format!("row 2, column `{column}`")]);
    }
    assert_eq!(project.loaded("loaded", "i, CAST(money * 100 AS integer)"), ["1|30"]);
}

#[test]
fn sqlite_says_which_stored_value_is_not_of_its_columns_type() {
    let project = Project::new(Engine::Sqlite, Engine::Sqlite);
    project.orders();
    project.settings(&destination("Loaded", ""));
    project.source.execute("UPDATE orders SET amount = 'many' WHERE id = 4");
    project.refresh().fails(&["row 4, column `amount`", "many"]);
}

#[test]
fn a_missing_sqlite_source_is_not_created() {
    let project = Project::new(Engine::Sqlite, Engine::Sqlite);
    project.orders();
    project.settings_at(&destination("Loaded", ""), "sqlite:missing.db", "sqlite:new.db");
    project.refresh().fails(&["missing.db", "does not exist"]);
    assert!(!project.path("missing.db").exists() && !project.path("new.db").exists());
}

#[test_on::only(Postgres)]
fn postgres_types_that_m_lacks_travel_as_text_and_numerics_keep_their_digits() {
    let project = Project::of(Database::new(Engine::Postgres), Database::new(Engine::Postgres));
    let create = "CREATE TYPE mood AS ENUM ('glad'); CREATE DOMAIN positive AS integer CHECK (VALUE > 0);
        CREATE TABLE things (u uuid, j jsonb, e mood, a integer[], p positive, r real, s smallint, c char(3), i interval, m money);
        CREATE TABLE numbers (free numeric, fixed numeric(38, 9))";
    project.source.execute(create);
    project.target.execute(create);
    project.source.execute(
        r#"INSERT INTO things VALUES (gen_random_uuid(), '{"a": "\"b\""}', 'glad', '{1,2}', 3, 0.1, -4, 'x', '-01:00:01.5', 12.34);
           INSERT INTO things DEFAULT VALUES;
           INSERT INTO numbers SELECT n, n FROM unnest('{0, 0.00001, -10000, 100000000.10, 123456789012345678.123456789}'::numeric[]) n;
           INSERT INTO numbers VALUES (1, 12345678901234567890123456789.123456789)"#,
    );
    project.query("Things", &table("things"));
    project.query("Numbers", &table("numbers"));
    project.settings(&["Things", "Numbers"].map(|name| destination(name, "schema = 'fixed'")).concat());
    project.refresh().ok();
    for table in ["things", "numbers"] {
        assert_eq!(project.loaded(table, "*"), sorted(project.source.rows(&format!("SELECT * FROM {table}"))));
    }
    project.source.execute("ALTER TABLE things ADD d date DEFAULT 'infinity'");
    project.run(&["eval", "Things"]).fails(&["'infinity' is outside M's range", "row 1, column 'd'"]);
}

#[test_on::only(Sqlite, Postgres)]
fn no_error_shows_a_password(project: &Project) {
    project.orders();
    let malformed = [
        "postgres://u:hunter2@127.0.0.1:port/d",
        "postgres://u:a/hunter2@127.0.0.1/d",
        "postgres://u:a@hunter2@127.0.0.1/d",
    ];
    let mut urls = [&malformed[..], &["postgres:u:hunter2", "oracle://u:hunter2@127.0.0.1", "hunter2"]].concat();
    let missing = url::Url::parse(&project.target.url).ok().and_then(|mut url| {
        url.set_password(Some("hunter2")).ok()?;
        url.set_path("no_such_database");
        Some(url.to_string())
    });
    urls.extend(missing.as_deref());
    for url in urls {
        project.settings_at(&destination("Loaded", ""), &project.source.url, url);
        let run = project.refresh_at(NOW, &["-v"]);
        assert!(run.code != Some(0) && !format!("{run:?}").contains("hunter2"), "{run:#?}");
    }
}
