//! Windows, buckets and change detection.

use crate::database::Engine;
use crate::project::*;

const NONE: [&str; 0] = [];

fn sqlite() -> Project {
    Project::new(Engine::Sqlite, Engine::Sqlite)
}

#[test_on::each_destination]
fn only_changed_buckets_are_replaced(project: &Project) {
    project.daily_orders("", "");
    let first = project.refresh().ok();
    assert_eq!(first.replaced().len(), 6);
    let bucket = &first.query("Loaded")["buckets"][0];
    assert_eq!([&bucket["start"], &bucket["end"]], ["2024-03-05T00:00:00", "2024-03-06T00:00:00"]);
    assert_eq!(project.refresh().ok().days("skip").len(), 6);
    project.source.execute("UPDATE orders SET amount = 1, modified = '2024-03-10 11:00:00' WHERE id = 6");
    project.source.execute("DELETE FROM orders WHERE id = 8");
    assert_eq!(project.refresh().ok().replaced(), ["2024-03-06", "2024-03-08"]);
    project.assert_mirrored();
}

#[test_on::each_destination]
fn hundreds_of_scattered_buckets_are_replaced(project: &Project) {
    project.orders();
    let first = chrono::NaiveDate::from_ymd_opt(2022, 4, 1).unwrap();
    let row = |(day, id)| format!("{id}, '{day} 09:00:00', '2024-01-01 00:00:00', {}", id % 2);
    project.source.insert("orders", &first.iter_days().zip(100..700).map(row).collect::<Vec<_>>());
    project.settings(&(incremental("Loaded", &DAILY.replace("5 days", "730 days")) + &destination("Loaded", "")));
    project.refresh().ok();
    project.source.execute("UPDATE orders SET modified = '2024-02-02 00:00:00' WHERE amount = 1");
    assert_eq!(project.refresh().ok().replaced().len(), 300);
    let source = project.source.rows(&format!("SELECT {ORDER_COLUMNS} FROM orders"));
    assert_eq!(project.loaded("loaded", ORDER_COLUMNS), sorted(source));
}

#[test_on::only(Postgres)]
fn a_first_load_fingerprints_rows_as_the_probe_would(project: &Project) {
    project.orders();
    let stamps = ["'1999-12-31 23:59:59.999999'", "'0001-01-01'", "'9999-12-31 01:02:03.456'", "'2000-01-01'"];
    let row = |(stamp, id)| format!("{id}, '2024-03-0{} 12:00:00', {stamp}, 0", 5 + id % 3);
    project.source.insert("orders", &stamps.into_iter().zip(20..).map(row).collect::<Vec<_>>());
    project.source.insert("orders", &["30, NULL, '2024-01-01', 0", "31, '2025-01-01', '2024-01-01', 0"]);
    for (mode, has_null) in [("stamps", false), ("max", false), ("stamps", true)] {
        project.target.execute("DROP TABLE IF EXISTS loaded, _pqfold_state");
        if has_null {
            project.source.insert("orders", &["32, '2024-03-06', NULL, 0"]);
        }
        let window = incremental("Loaded", &format!("{DAILY}\ndetect = '{mode}'"));
        project.settings(&(window + &destination("Loaded", "key = ['id']")));
        let first = project.refresh_at(NOW, &["-v"]).ok();
        // One probe is for the rows without a date, and those after the window.
        assert_eq!(first.stderr.matches("GROUP BY p.bucket_day").count(), 1 + usize::from(has_null));
        assert!(first.stdout.contains("no bucket takes 1 row dated after the window"), "{}", first.stdout);
        assert_eq!(first.replaced().len(), 7);
        assert_eq!(project.refresh().ok().replaced(), NONE);
    }
}

#[test_on::each_destination]
fn each_mode_misses_what_the_manual_says(project: &Project) {
    let changes = [
        "UPDATE orders SET amount = 1, modified = '2024-03-10 11:00:00' WHERE id = 5",
        "DELETE FROM orders WHERE id = 16",
        "UPDATE orders SET amount = 1, modified = '2024-01-02 00:00:00' WHERE id = 17",
        "UPDATE orders SET amount = 1 WHERE id = 8",
    ];
    let modes = [("max", 1), ("stamps", 3), ("auto", 3), ("checksum", 4)];
    project.orders();
    project
        .source
        .insert("orders", &[6, 7].map(|day| format!("1{day}, '2024-03-0{day} 00:00:00', '2024-01-01 00:00:00', 0")));
    let mut settings = String::new();
    for ((mode, _), buffered) in modes.iter().flat_map(|mode| [(mode, false), (mode, true)]) {
        let name = format!("{mode}_{buffered}");
        project.query(&name, &if buffered { format!("Table.Buffer({})", table("orders")) } else { table("orders") });
        settings += &(may_run_locally(&name)
            + &incremental(&name, &format!("{DAILY}\ndetect = '{mode}'"))
            + &destination(&name, ""));
    }
    project.settings(&settings);
    project.refresh().ok();
    changes.iter().for_each(|change| project.source.execute(change));
    let run = project.refresh().ok();
    for ((mode, seen), buffered) in modes.iter().flat_map(|mode| [(mode, false), (mode, true)]) {
        let report = run.query(&format!("{mode}_{buffered}"));
        let replaced: Vec<bool> =
            report["buckets"].as_array().unwrap().iter().map(|bucket| bucket["action"] == "replace").collect();
        assert_eq!(replaced, (0..6).map(|bucket| bucket < *seen).collect::<Vec<_>>(), "{report}");
    }
}

#[test]
fn auto_takes_a_checksum_where_stamps_would_miss() {
    let project = sqlite();
    project.daily_orders("", "");
    let orders = table("orders");
    for (m, mode) in [
        (orders.clone(), "stamps"),
        (format!(r#"Table.AddColumn({orders}, "seen", each DateTime.LocalNow())"#), "checksum"),
        (
            format!("let most = List.Max({orders}[amount]) in Table.SelectRows({orders}, each [amount] < most)"),
            "checksum",
        ),
        (format!(r#"Table.Join({orders}, "id", Table.PrefixColumns({orders}, "o"), "o.id")"#), "checksum"),
    ] {
        project.query("Loaded", &m);
        assert_eq!(project.refresh_at(NOW, &["--dry-run"]).ok().query("Loaded")["detect"], mode, "{m}");
    }
}

#[test]
fn what_a_local_step_reads_is_part_of_each_fingerprint() {
    let project = sqlite();
    project.orders();
    project.source.execute("CREATE TABLE rates (id integer, rate integer); INSERT INTO rates VALUES (1, 2)");
    project.write("rate.txt", "2");
    project.settings(
        &(may_run_locally("Loaded")
            + &incremental("Loaded", &format!("{DAILY}\ndetect = 'stamps'"))
            + &destination("Loaded", "")),
    );
    let from_table = format!("{}{{[id = [id] * 0 + 1]}}[rate]", table("rates"));
    for (rate, read) in [(3, r#"Number.From(Text.FromBinary(File.Contents("rate.txt")))"#), (4, &from_table)] {
        let column = format!(r#"each if Text.Proper(Text.From([id])) = "" then 0 else [amount] * {read}"#);
        project.query("Loaded", &format!(r#"Table.AddColumn({}, "local", {column}, Int64.Type)"#, table("orders")));
        project.refresh().ok();
        project.refresh().ok();
        assert_eq!(project.refresh().ok().replaced(), NONE);
        project.write("rate.txt", &rate.to_string());
        project.source.execute(&format!("UPDATE rates SET rate = {rate}"));
        project.refresh().ok();
        assert_eq!(project.target.row("SELECT local FROM loaded WHERE id = 10"), (100 * rate).to_string());
    }
}

#[test]
fn what_a_step_looks_up_row_by_row_is_watched_when_rows_are_fingerprinted_locally() {
    for detect in ["auto", "stamps", "max"] {
        let project = sqlite();
        project.daily_orders("", "");
        project.source.execute("CREATE TABLE rates AS SELECT id, 2 AS rate FROM orders");
        let rate = format!("each {}{{[id = [id]]}}[rate]", table("rates"));
        project.query("Loaded", &format!(r#"Table.AddColumn(Table.Buffer({}), "rate", {rate})"#, table("orders")));
        let window = incremental("Loaded", &format!("{DAILY}\ndetect = '{detect}'"));
        project.settings(&(may_run_locally("Loaded") + &window + &destination("Loaded", "")));
        project.refresh().ok();
        project.source.execute("UPDATE rates SET rate = 3 WHERE id = 7");
        project.refresh().ok();
        assert_eq!(project.target.rows("SELECT id FROM loaded WHERE rate = 3"), ["7"], "{detect}");
        assert_eq!(project.refresh().ok().replaced(), NONE);
    }
}

#[test_on::each_destination]
fn three_years_of_days_need_one_probe_and_an_idle_run_reads_no_rows(project: &Project) {
    project.orders();
    project.settings(&(incremental("Loaded", &DAILY.replace("5 days", "3 years")) + &destination("Loaded", "")));
    assert_eq!(project.refresh().ok().replaced().len(), 1097);
    let idle = project.refresh_at(NOW, &["-v"]).ok();
    assert_eq!(idle.replaced(), NONE);
    let reads = idle.stderr.lines().filter(|line| line.contains("FROM") && line.contains("orders"));
    assert_eq!(reads.count(), 1, "{}", idle.stderr);
}

#[test]
fn windows_follow_the_calendar() {
    let project = sqlite();
    project.orders();
    for (top, settings, now, first, last, count) in [
        ("", "past = '1 year'\nbucket = 'month'", "2024-02-29", "2023-02-01", "2024-02-01", 13),
        ("", "past = '1 month'\nbucket = 'day'", "2024-03-31", "2024-02-29", "2024-03-31", 32),
        ("", "past = '1 week'\nbucket = 'week'", "2025-01-01", "2024-12-23", "2024-12-30", 2),
        ("week_start = 'sunday'\n", "past = '0 days'\nbucket = 'week'", "2025-01-01", "2024-12-29", "2024-12-29", 1),
        (
            "",
            "past = '2 quarters'\nbucket = 'quarter'\nconcluded_only = true",
            "2024-01-01",
            "2023-07-01",
            "2023-10-01",
            2,
        ),
        ("", "past = '1 day'\nfuture = '1 day'\nbucket = 'year'", "2024-12-31", "2024-01-01", "2025-01-01", 2),
    ] {
        project.settings(
            &(top.to_owned()
                + &incremental("Loaded", &format!("column = 'placed'\n{settings}"))
                + &destination("Loaded", "")),
        );
        let days = project.refresh_at(&format!("{now}T00:00:00"), &["--dry-run"]).ok().replaced();
        assert_eq!((days[0].as_str(), days[days.len() - 1].as_str(), days.len()), (first, last, count), "{settings}");
    }
}

#[test_on::only(Sqlite, Postgres, SqlServer, Delta)]
fn a_datetimezone_is_bucketed_in_the_time_zone_across_daylight_saving(project: &Project) {
    project.source.create_table("events", &[("id", "bigint"), ("seen", "timestamptz")]);
    // London's 31 March 2024 lasts 23 hours, and its 27 October 25.
    let moments =
        ["03-30 23:59:59+00", "03-31 00:00:00+00", "03-31 22:59:59+00", "03-31 23:00:00+00", "07-01 01:30:00+03"];
    let moments = [&moments[..], &["10-26 23:00:00+00", "10-27 23:59:59+00", "10-27 19:00:00-05"]].concat();
    project.source.insert(
        "events",
        &moments.iter().enumerate().map(|(id, moment)| format!("{id}, '2024-{moment}:00'")).collect::<Vec<_>>(),
    );
    let window = "column = 'seen'\npast = '1 year'\nbucket = 'day'";
    project.settings(&format!(
        "timezone = 'Europe/London'\n{}{}{}",
        may_run_locally("Loaded"),
        incremental("Loaded", window),
        destination("Loaded", "")
    ));
    for m in [format!("Table.Buffer({})", table("events")), table("events")] {
        project.query("Loaded", &m);
        let report = project.refresh_at("2024-11-01T00:00:00", &[]).ok().query("Loaded");
        let filled = report["buckets"].as_array().unwrap().iter().filter(|bucket| bucket["rows"] != 0);
        let filled: Vec<String> =
            filled.map(|bucket| format!("{} {}", &bucket["start"].as_str().unwrap()[5..10], bucket["rows"])).collect();
        assert_eq!(filled, ["03-30 1", "03-31 2", "04-01 1", "06-30 1", "10-27 2", "10-28 1"]);
    }
    project.source.execute("DELETE FROM events WHERE id IN (1, 5)");
    assert_eq!(project.refresh_at("2024-11-01T00:00:00", &[]).ok().replaced(), ["2024-03-31", "2024-10-27"]);
    assert_eq!(project.loaded("loaded", "id"), ["0", "2", "3", "4", "6", "7"]);
}

#[test]
fn sqlite_dates_are_bucketed_in_any_spelling() {
    let project = sqlite();
    project.daily_orders("", "");
    let spellings =
        ["2024-03-05", "2024-03-05T00:00:00", "2024-03-05T23:59:59.9999999", "2024-03-04T23:59", "2024-03-11"];
    project.source.insert("orders", &spellings.map(|placed| format!("0, '{placed}', NULL, 0")));
    assert_eq!(project.refresh().ok().query("Loaded")["buckets"][0]["rows"], 4);
    assert_eq!(project.loaded("loaded", "id").len(), 9);
}

#[test_on::each_destination]
fn rows_without_a_date_have_a_bucket_and_those_after_the_window_a_warning(project: &Project) {
    project.daily_orders("", "");
    project.source.insert("orders", &["11, NULL, NULL, 0", "12, NULL, NULL, 0", "13, '2024-03-11 00:00:00', NULL, 0"]);
    let undated =
        || project.refresh().ok().says(&["1 row dated after the window"]).query("Loaded")["buckets"][6].clone();
    let bucket = |action, reason, rows| serde_json::json!({"start": null, "end": null, "action": action, "reason": reason, "rows": rows});
    assert_eq!(undated(), bucket("replace", "new", 2));
    assert_eq!(undated(), bucket("skip", "unchanged", 2));
    assert_eq!(project.target.row("SELECT COUNT(*), COUNT(placed) FROM loaded"), "8|6");
    project.run(&["verify", "--now", NOW]).ok();
    project.source.execute("DELETE FROM orders WHERE placed IS NULL");
    project.run(&["verify", "--now", NOW]).fails(&["the rows without a date: 2 rows"]);
    assert_eq!(undated(), bucket("replace", "emptied", 0));
    assert!(undated().is_null());
    project.assert_mirrored();
}

#[test]
fn an_outage_leaves_no_hole_and_history_stays() {
    let project = sqlite();
    project.daily_orders("", "");
    project.refresh_at("2024-03-03T08:00:00", &[]).ok();
    project.source.execute("DELETE FROM orders WHERE id = 1");
    assert_eq!(project.refresh_at("2024-04-01T08:00:00", &[]).ok().replaced()[0], "2024-03-04");
    assert_eq!(project.loaded("loaded", "id").len(), 10);
    assert_eq!(project.refresh_at("2024-04-01T09:00:00", &[]).ok().days("skip")[0], "2024-03-27");
}

#[test]
fn a_run_in_the_future_hides_no_later_outage() {
    let project = sqlite();
    project.daily_orders("", "");
    project.refresh_at("2030-01-01T00:00:00", &[]).ok();
    project.refresh_at("2024-03-02T08:00:00", &[]).ok();
    let status = project.run(&["status", "--format", "json", "--now", NOW]).ok().query("Loaded");
    assert_eq!(status["buckets"].as_array().unwrap().iter().filter(|bucket| bucket["due"] == true).count(), 8);
    project.refresh().ok();
    assert_eq!(project.loaded("loaded", "id").len(), 10);
}

#[test]
fn a_run_in_the_past_is_no_outage() {
    let project = sqlite();
    project.daily_orders("", "");
    for now in [NOW, "2024-03-01T08:00:00", "2024-03-02T08:00:00"] {
        project.refresh_at(now, &[]).ok();
    }
    assert_eq!(project.refresh().ok().days("skip")[0], "2024-03-05");
}

#[test]
fn a_query_that_becomes_incremental_carries_on_from_its_last_plain_load() {
    let project = sqlite();
    project.orders();
    project.query("Loaded", &format!("Table.SelectRows({}, each [id] < 3)", table("orders")));
    project.settings(&destination("Loaded", ""));
    project.refresh_at("2024-03-02T12:00:00", &[]).ok();
    project.query("Loaded", &table("orders"));
    project.settings(&(incremental("Loaded", DAILY) + &destination("Loaded", "")));
    project.refresh().ok();
    assert_eq!(project.loaded("loaded", "id").len(), 10);
}

#[test_on::each_engine]
fn a_unique_key_accepts_a_row_that_moves_between_buckets(project: &Project) {
    project.daily_orders("", "");
    project.refresh().ok();
    project.target.execute("CREATE UNIQUE INDEX one_each ON loaded (id)");
    project.source.execute("UPDATE orders SET placed = '2024-03-05 01:00:00' WHERE id = 9");
    project.source.execute("UPDATE orders SET placed = '2024-03-10 01:00:00' WHERE id = 6");
    project.refresh().ok();
    project.assert_mirrored();
}

#[test_on::each_engine]
fn a_row_that_moves_in_from_history_needs_a_key_or_a_reload(project: &Project) {
    project.daily_orders("", "");
    project.refresh_at(NOW, &["--from", "2024-03-01", "--to", "2024-03-11"]).ok();
    project.target.execute("CREATE UNIQUE INDEX one_each ON loaded (id)");
    project.source.execute("UPDATE orders SET placed = '2024-03-09 01:00:00' WHERE id = 2");
    project.refresh().fails(&["`key`", "--from 2024-03-01"]);
    project.refresh_at(NOW, &["--from", "2024-03-01"]).ok();
    project.settings(&(incremental("Loaded", DAILY) + &destination("Loaded", "key = ['id']")));
    project.source.execute("UPDATE orders SET placed = '2024-03-09 01:00:00' WHERE id = 3");
    project.refresh().ok();
    assert_eq!(project.loaded("loaded", "*"), sorted(project.source.rows("SELECT * FROM orders")));
}

#[test_on::each_destination]
fn a_key_that_two_rows_of_the_window_share_is_an_error(project: &Project) {
    project.daily_orders("", "key = ['id']");
    project.refresh().ok();
    let old = project.loaded("loaded", "*");
    project.source.insert("orders", &["6, '2024-03-09 01:00:00', NULL, 0"]);
    project.refresh().fails(&["same key"]);
    project.refresh_at(NOW, &["--full"]).fails(&["same key", "id = 6"]);
    assert_eq!(project.loaded("loaded", "*"), old);
}

#[test]
fn fingerprints_are_void_after_a_change_of_meaning_and_only_then() {
    let project = sqlite();
    project.daily_orders("", "");
    let replaced = |more: &[&str]| project.refresh_at(NOW, more).ok().replaced().len();
    project.query("Least", "0 meta [IsParameterQuery = true]");
    project.query("Loaded", &format!("Table.SelectRows({}, each [amount] > Least)", table("orders")));
    assert_eq!(replaced(&[]), 6);
    project.query("Loaded", &format!("// paid\nTable.SelectRows(\n  {},\n  each [amount]>Least)", table("orders")));
    project.query("Unrelated", "1");
    assert_eq!(replaced(&[]), 0);
    project.query("Least", "1 meta [IsParameterQuery = true]");
    assert_eq!([replaced(&[]), replaced(&[])], [6, 0]);
    for flags in [["--param", "Least=2"], ["--culture", "de-DE"], ["--timezone", "Asia/Tokyo"]] {
        assert_eq!([replaced(&flags), replaced(&flags), replaced(&[])], [6, 0, 6], "{flags:?}");
    }
    for statement in ["DELETE FROM loaded", "DROP TABLE loaded"] {
        project.target.execute(statement);
        assert_eq!(replaced(&[]), 6);
        project.assert_mirrored();
    }
    assert_eq!(replaced(&["--full"]), 6);
}

#[test]
fn a_query_that_must_fold_and_does_not_is_refused() {
    let project = sqlite();
    project.daily_orders("", "");
    project.query("Loaded", &format!("Table.Buffer({})", table("orders")));
    project.refresh().fails(&["require_folding"]);
    assert_eq!(project.target.columns("loaded"), NONE);
}

#[test_on::each_destination]
fn large_loads_are_read_in_parallel_and_arrive_whole(project: &Project) {
    project.daily_orders("", "key = ['id']");
    for _ in 0..13 {
        project.source.execute(
            "INSERT INTO orders SELECT id + (SELECT MAX(id) FROM orders), placed, modified, amount FROM orders",
        );
    }
    let run = project.refresh_at(NOW, &["-v", "--jobs", "2"]).ok();
    // The probe, two shares and, where they can share no snapshot, the probe again.
    let statements = if matches!(project.source.engine, Engine::Sqlite | Engine::Postgres) { 3 } else { 4 };
    assert_eq!(run.stderr.lines().filter(|line| line.contains("FROM") && line.contains("orders")).count(), statements);
    assert_eq!(project.target.row("SELECT COUNT(*), COUNT(DISTINCT id) FROM loaded"), "49152|49152");
    assert_eq!(project.refresh().ok().replaced(), NONE);
}

#[test_on::each_destination]
fn status_shows_each_bucket_and_when_it_was_loaded(project: &Project) {
    project.daily_orders("", "");
    project.run(&["status", "--now", NOW]).ok().says(&["Loaded", "never"]);
    project.refresh().ok();
    let status = project.run(&["status", "--format", "json", "--now", "2024-03-11T00:00:00"]).ok().query("Loaded");
    let loaded: Vec<_> = status["buckets"].as_array().unwrap().iter().map(|bucket| bucket["loaded"].as_str()).collect();
    assert_eq!(loaded, [[Some(NOW); 6].as_slice(), &[None]].concat());
}

#[test_on::each_engine]
fn verify_names_the_buckets_that_differ_and_the_repair(project: &Project) {
    project.daily_orders("", "");
    project.refresh().ok();
    project.run(&["verify", "--now", NOW]).ok();
    project.target.execute("UPDATE loaded SET amount = 0 WHERE id = 7");
    project.run(&["verify", "--now", NOW]).fails(&["pqfold refresh Loaded --from 2024-03-07 --to 2024-03-08"]);
    assert_eq!(
        project.refresh_at(NOW, &["Loaded", "--from", "2024-03-07", "--to", "2024-03-08"]).ok().replaced(),
        ["2024-03-07"]
    );
    project.run(&["verify", "--now", NOW]).ok();
}

#[test_on::each_engine]
fn a_key_mends_a_bucket_whose_change_the_stamps_have_missed(project: &Project) {
    project.daily_orders("", "key = ['id']");
    project.refresh().ok();
    project.source.execute("INSERT INTO orders SELECT 11, placed, modified, 0 FROM orders WHERE id = 6");
    project.source.execute("UPDATE orders SET placed = '2024-03-09 01:00:00' WHERE id = 6");
    assert_eq!(project.refresh().ok().replaced(), ["2024-03-06", "2024-03-09"]);
    project.assert_mirrored();
}

#[test_on::each_engine]
fn a_list_from_another_table_is_watched_too(project: &Project) {
    project.daily_orders("", "");
    project.source.create_table("chosen", &[("id", "bigint")]);
    project
        .source
        .execute("UPDATE orders SET placed = '2024-03-06 09:00:00', modified = NULL; INSERT INTO chosen VALUES (1)");
    project.query(
        "Loaded",
        &format!("Table.SelectRows({}, each List.Contains({}[id], [id]))", table("orders"), table("chosen")),
    );
    project.refresh().ok();
    project.source.execute("UPDATE chosen SET id = 2");
    project.refresh().ok();
    assert_eq!(project.loaded("loaded", "id"), ["2"]);
}
