//! Each update method in each schema mode, against each way in which a query's columns change.

use crate::project::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Change {
    Added,
    Removed,
    Renamed,
    Widened,
    Retyped,
}

const CHANGES: [Change; 5] = [Change::Added, Change::Removed, Change::Renamed, Change::Widened, Change::Retyped];

impl Change {
    fn m(self) -> String {
        let orders = table("orders");
        match self {
            Change::Added => format!(r#"Table.AddColumn({orders}, "extra", each "x", type text)"#),
            Change::Removed => format!(r#"Table.RemoveColumns({orders}, "amount")"#),
            Change::Renamed => format!(r#"Table.RenameColumns({orders}, {{"amount", "total"}})"#),
            Change::Widened => format!(r#"Table.TransformColumns({orders}, {{"amount", each _ + 0.5, type number}})"#),
            Change::Retyped => format!(r#"Table.TransformColumns({orders}, {{"amount", each "x", type text}})"#),
        }
    }

    /// The names of the table's columns after the first three, and their values for order 7. `None` is a failure.
    fn outcome(self, schema: &str) -> Option<(&'static str, &'static str)> {
        match (schema, self) {
            ("fixed", _) | ("evolve", Change::Retyped) => None,
            (_, Change::Added) => Some(("amount, extra", "70|x")),
            (_, Change::Widened) => Some(("amount", "70.5")),
            (_, Change::Retyped) => Some(("amount", "x")),
            ("dynamic", Change::Removed) => Some(("", "")),
            ("dynamic", Change::Renamed) => Some(("total", "70")),
            (_, Change::Removed) => Some(("amount", "null")),
            (_, Change::Renamed) => Some(("amount, total", "null|70")),
        }
    }
}

fn settings(query: &str, method: &str, schema: &str) -> String {
    let schema = format!("schema = '{schema}'\n");
    match method {
        "incremental" => incremental(query, DAILY) + &destination(query, &schema),
        "merge" => destination(query, &(schema + "method = 'merge'\nkey = ['id']")),
        _ => destination(query, &format!("{schema}method = '{method}'")),
    }
}

fn names(project: &Project, table: &str) -> String {
    let columns = project.target.columns(table);
    columns.iter().skip(3).map(|column| column.split(' ').next().unwrap()).collect::<Vec<_>>().join(", ")
}

#[test_on::each_destination]
fn every_method_and_schema_meets_every_change(project: &Project) {
    let pairs = ["replace", "incremental", "append", "merge"].map(|method| [(method, "fixed"), (method, "evolve")]);
    // Spark neither reshapes a table nor widens a column.
    let is_spark = project.target.engine == crate::database::Engine::Spark;
    let pairs = [pairs.as_flattened(), if is_spark { &[] } else { &[("replace", "dynamic")] }].concat();
    let cases = pairs.into_iter().flat_map(|(method, schema)| CHANGES.map(|change| (method, schema, change)));
    let cases: Vec<_> = cases
        .map(|(method, schema, change)| {
            (format!("{method}_{schema}_{change:?}").to_lowercase(), method, schema, change)
        })
        .collect();
    project.orders();
    project.source.execute("DELETE FROM orders WHERE id = 7");
    project.settings(&cases.iter().map(|(name, method, schema, _)| settings(name, method, schema)).collect::<String>());
    cases.iter().for_each(|(name, ..)| project.query(name, &table("orders")));
    project.refresh().ok();
    let before: Vec<_> =
        cases.iter().map(|(name, ..)| (project.target.columns(name), project.loaded(name, "*"))).collect();

    project.source.insert("orders", &["7, '2024-03-07 09:00:00', '2024-03-07 10:00:00', 70"]);
    cases.iter().for_each(|(name, .., change)| project.query(name, &change.m()));
    let run = project.refresh().exits(1);
    for ((name, method, schema, change), before) in cases.iter().zip(before) {
        let report = run.query(name);
        let Some((columns, values)) = change.outcome(schema).filter(|_| !(is_spark && *change == Change::Widened))
        else {
            let column = if *change == Change::Added { "`extra`" } else { "`amount`" };
            assert!(report["error"].as_str().is_some_and(|error| error.contains(column)), "{report}");
            assert_eq!((project.target.columns(name), project.loaded(name, "*")), before, "{name}");
            continue;
        };
        assert_eq!(report["status"], "ok", "{report}");
        // Sail describes a table as it was created.
        assert!(is_spark || names(project, name) == columns, "{name}: {}", names(project, name));
        if !columns.is_empty() {
            assert_eq!(project.target.row(&format!("SELECT {columns} FROM {name} WHERE id = 7")), values, "{name}");
        }
        let rows = [("append", 19), ("incremental", 6)]
            .into_iter()
            .find(|(other, _)| other == method)
            .map_or(10, |(_, rows)| rows);
        assert_eq!(project.loaded(name, "id").len(), rows, "{name}");
    }
}

#[test_on::each_destination]
fn evolve_does_not_rename_the_column_by_which_old_rows_are_found(project: &Project) {
    let settings = |column: &str, more: &str| {
        let load = |name, how: &str| destination(name, &format!("schema = 'evolve'\n{how}\n{more}"));
        incremental("Buckets", &DAILY.replace("placed", column))
            + &load("Buckets", "")
            + &load("Merged", &format!("method = 'merge'\nkey = ['id', '{column}']"))
            + &load("Appended", &format!("method = 'append'\nwatermark = '{column}'"))
    };
    let names = ["Buckets", "Merged", "Appended"];
    project.orders();
    names.iter().for_each(|name| project.query(name, "Loaded"));
    project.settings(&settings("placed", ""));
    project.refresh().ok();
    project.query("Loaded", &format!(r#"Table.RenameColumns({}, {{"placed", "sold"}})"#, table("orders")));
    project.settings(&settings("sold", ""));
    project.refresh().fails(&["bucket column `sold`", "key `sold`", "watermark `sold`"]);
    project.settings(&settings("sold", "columns = { sold = { name = 'placed' } }"));
    project.refresh().ok();
    assert_eq!(names.map(|name| project.loaded(&name.to_lowercase(), "id").len()), [6, 10, 10]);
}

#[test]
fn a_dynamic_schema_goes_only_with_a_plain_replace() {
    let project = Project::new(crate::database::Engine::Sqlite, crate::database::Engine::Sqlite);
    project.orders();
    for method in ["incremental", "append", "merge"] {
        project.settings(&settings("Loaded", method, "dynamic"));
        assert_ne!(project.refresh().says(&["dynamic"]).code, Some(0));
        assert_ne!(project.run(&["check"]).says(&["dynamic"]).code, Some(0));
        assert_eq!(project.target.columns("loaded"), [""; 0]);
    }
}

#[test_on::each_engine]
fn a_table_whose_columns_fit_keeps_its_index(project: &Project) {
    project.orders();
    project.settings(&destination("Loaded", ""));
    project.refresh().ok();
    project.target.execute("CREATE UNIQUE INDEX one_each ON loaded (id)");
    project.refresh().ok();
    assert!(project.target.try_execute("INSERT INTO loaded (id) VALUES (1)").is_err());
}

#[test_on::each_destination]
fn a_dry_run_shows_the_difference_and_writes_nothing(project: &Project) {
    project.daily_orders("", "schema = 'evolve'");
    assert_eq!(project.refresh_at(NOW, &["--dry-run"]).ok().replaced().len(), 6);
    assert_eq!(project.target.columns("loaded"), [""; 0]);
    project.refresh().ok();
    project.query("Loaded", &Change::Added.m());
    project.run(&["refresh", "--dry-run", "--now", NOW]).ok().says(&["`extra`"]);
    assert_eq!(names(project, "loaded"), "amount");
}

#[test_on::each_engine]
fn columns_are_mapped_excluded_and_found_in_any_case(project: &Project) {
    let mapping = "exclude = ['modified']\ncolumns = { placed = { name = 'sold_on', type = 'date' }, amount = { type = 'text' } }";
    project.daily_orders("", mapping);
    project.target.create_table(
        "loaded",
        &[("amount", "text"), ("ID", "integer"), ("sold_on", "date"), ("origin", "varchar(9) default 'erp'")],
    );
    project.refresh().ok();
    project.source.execute("UPDATE orders SET amount = 1, modified = '2024-03-10 11:00:00' WHERE id = 10");
    assert_eq!(project.refresh().ok().replaced(), ["2024-03-10"]);
    assert_eq!(project.loaded("loaded", "*")[..2], ["1|10|2024-03-10|erp", "50|5|2024-03-05|erp"]);
    assert_eq!(project.loaded("loaded", "*").len(), 6);
}

#[test_on::each_destination]
fn widening_never_rounds_a_stored_value(project: &Project) {
    project.settings(&destination("Loaded", "method = 'append'\nschema = 'evolve'"));
    project.query("Loaded", "#table(type table [n = Int64.Type], {{9007199254740993}})");
    project.refresh().ok();
    project.query("Loaded", "#table(type table [n = number], {{0.5}})");
    let widens = project.target.engine != crate::database::Engine::Spark;
    project.refresh().fails(&["`n`", if widens { "9007199254740993" } else { "0.5" }]);
    assert_eq!(project.loaded("loaded", "n"), ["9007199254740993"]);
}
