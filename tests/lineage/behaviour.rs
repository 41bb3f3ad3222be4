//! Random projects, in which each input column is changed in turn. Lineage must name every column that then changes.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use pqfold::{RefreshOptions, Session};

use crate::affected;
use crate::support::Folder;

const TABLES: [(&str, &[&str]); 3] =
    [("a", &["ak", "ax", "ay", "az"]), ("b", &["bk", "bx", "by"]), ("c", &["ck", "cx"])];
const RATES: [&str; 2] = ["rk", "rx"];
const QUERIES: usize = 8;
const ROWS: usize = 7;

const SETTINGS: &str = r#"
[connection.erp]
server = "erp"
database = "Sales"
url = "sqlite:erp.db"
text = "exact"

[connection.mart]
server = "mart"
database = "Mart"
url = "sqlite:mart.db"
text = "exact"
"#;

const TOOLS: [(&str, &str); 4] = [
    ("Erp", r#"Sql.Database("erp", "Sales")"#),
    ("Above", "(t, name, least) => Table.SelectRows(t, each (Record.Field(_, name) ?? 0) >= least)"),
    ("WithTotal", "(t, values, new) => Table.AddColumn(t, new, each List.Sum(values))"),
    ("Fetch", r#"(name) => Erp{[Item = name]}[Data]"#),
];

/// `@T` is the table so far, with the columns `@a`, `@b` and `@c`, and `@O` another with `@p` and `@q`. `@n` and `@m` are new
/// names. After the step come the columns that it adds, or with `=` those that it leaves.
#[rustfmt::skip]
const STEPS: &[(&str, &str)] = &[
    (r#"Table.SelectRows(@T, each [@a] <> 2)"#, ""),
    (r#"Table.AddColumn(@T, "@n", each [@a] * 2 + [@b])"#, "@n"),
    (r#"Table.AddColumn(@T, "@n", each if [@a] = 1 then [@b] else 7)"#, "@n"),
    (r#"Table.TransformColumns(@T, {"@a", each _ + 1})"#, ""),
    (r#"Table.ReplaceValue(@T, null, each [@b], Replacer.ReplaceValue, {"@a"})"#, ""),
    (r#"Table.SelectColumns(@T, {"@a", "@b"})"#, "= @a @b"),
    (r#"Table.SelectColumns(Table.RenameColumns(@T, {{"@a", "@n"}, {"@b", "@a"}}), {"@n", "@a"})"#, "= @n @a"),
    (r#"Table.SelectColumns(Table.FirstN(Table.Sort(@T, {{"@a", Order.Descending}}), 4), {"@b", "@c"})"#, "= @b @c"),
    (r#"Table.AddIndexColumn(Table.Sort(@T, "@a"), "@n")"#, "@n"),
    (r#"Table.Distinct(@T, "@a")"#, ""),
    (r#"Table.Distinct(@T)"#, ""),
    (r#"Table.Buffer(@T)"#, ""),
    (r#"Table.FillDown(@T, {"@a"})"#, ""),
    (r#"Table.FillUp(Table.Sort(@T, "@b"), {"@a"})"#, ""),
    (r#"Table.LastN(Table.ReverseRows(@T), 5)"#, ""),
    (r#"Table.Skip(@T, each [@a] <> 1)"#, ""),
    (r#"Table.AddRankColumn(@T, "@n", {"@a", Order.Descending})"#, "@n"),
    (r#"Table.Group(@T, "@a", {{"@n", each List.Sum([@b])}, {"@m", each Table.RowCount(_)}})"#, "= @a @n @m"),
    (r#"Table.Group(@T, "@a", {"@n", each Table.RowCount(Table.SelectRows(_, each [@b] = 1))})"#, "= @a @n"),
    (r#"Table.Group(@T, "@a", {"@n", each Table.Max(_, "@b")[@c]})"#, "= @a @n"),
    (r#"Table.Group(@T, "@a", {"@n", each List.Max([@b])}, GroupKind.Local)"#, "= @a @n"),
    (r#"Table.ExpandTableColumn(Table.Group(@T, "@a", {"all", each _}), "all", {"@b"}, {"@n"})"#, "= @a @n"),
    (r#"Table.Pivot(Table.TransformColumns(Table.SelectColumns(@T, {"@a", "@b", "@c"}), {"@a", each if _ = 1 then "@n" else "@m"}), {"@n", "@m"}, "@a", "@b", List.Sum)"#, "= @c @n @m"),
    (r#"let t = Table.TransformColumns(Table.SelectColumns(@T, {"@a", "@b", "@c"}), {"@a", each if _ = 1 then "@n" else "@m"}) in Table.SelectColumns(Table.Pivot(t, List.Distinct(t[@a]), "@a", "@b", List.Sum), {"@c", "@n", "@m"}, MissingField.UseNull)"#, "= @c @n @m"),
    (r#"Table.SelectColumns(Table.Unpivot(@T, {"@a", "@b"}, "name", "@n"), {"@c", "@n"})"#, "= @c @n"),
    (r#"Table.SelectColumns(Table.UnpivotOtherColumns(@T, {"@a"}, "name", "@n"), {"@a", "@n"})"#, "= @a @n"),
    (r#"Table.ExpandListColumn(Table.AddColumn(@T, "@n", each if [@a] = 1 then {[@b], 9} else {5}), "@n")"#, "@n"),
    (r#"Table.ExpandRecordColumn(Table.AddColumn(@T, "r", each [u = [@a], v = [@b]]), "r", {"v"}, {"@n"})"#, "@n"),
    (r#"Table.ExpandTableColumn(Table.NestedJoin(@T, "@a", Table.Distinct(@O, "@p"), "@p", "j"), "j", {"@q"}, {"@n"})"#, "@n"),
    (r#"Table.ExpandTableColumn(Table.Buffer(Table.NestedJoin(@T, "@a", Table.FirstN(@O, 5), "@p", "j")), "j", {"@q"}, {"@n"})"#, "@n"),
    (r#"Table.ExpandTableColumn(Table.NestedJoin(@T, "@a", Table.FirstN(@O, 4), "@p", "j", JoinKind.FullOuter), "j", {"@q"}, {"@n"})"#, "@n"),
    (r#"Table.RemoveColumns(Table.NestedJoin(@T, "@a", Table.FirstN(@O, 2), "@p", "j", JoinKind.LeftAnti), "j")"#, ""),
    (r#"Table.AggregateTableColumn(Table.NestedJoin(@T, "@a", @O, "@p", "j"), "j", {{"@q", List.Sum, "@n"}})"#, "@n"),
    (r#"Table.RemoveColumns(Table.AddColumn(Table.NestedJoin(@T, "@a", @O, "@p", "j"), "@n", each Table.RowCount([j])), "j")"#, "@n"),
    (r#"Table.SelectColumns(@T, {"@a", "@b"}) & Table.RenameColumns(Table.SelectColumns(@O, {"@p", "@q"}), {{"@p", "u"}, {"@q", "v"}})"#, "= @a @b u v"),
    (r#"Table.SelectRows(@T, each List.Contains(List.FirstN(@O[@p], 3), [@a]))"#, ""),
    (r#"let wanted = List.Buffer(List.FirstN(@O[@p], 3)) in Table.SelectRows(@T, each List.Contains(wanted, [@a]))"#, ""),
    (r#"Table.AddColumn(@T, "@n", each [@a] + List.Sum(@O[@p]))"#, "@n"),
    (r#"Table.AddColumn(@T, "@n", each [@a] + @Scalar)"#, "@n"),
    (r#"Table.TransformColumns(@T, {"@a", each _ + @Scalar})"#, ""),
    (r#"Table.AddColumn(@T, "@n", each Table.RowCount(Table.SelectRows(@O, each [@p] = 1)))"#, "@n"),
    (r#"Table.AddColumn(@T, "@n", (row) => List.Sum(Table.SelectRows(@O, each [@p] = row[@a])[@q]))"#, "@n"),
    (r#"Table.AddColumn(@T, "@n", each try Table.Distinct(@O, "@p"){[@p = [@a]]}[@q] otherwise 0)"#, "@n"),
    (r#"Table.AddColumn(@T, "@n", each List.Sum(Record.FieldValues(_)))"#, "@n"),
    (r#"Table.AddColumn(@T, "@n", each List.Sum(List.Transform({[@a], 1}, (item) => item * List.Sum(@O[@p]))))"#, "@n"),
    (r#"Table.AddColumn(@T, "@n", each List.Sum(Erp{[Item = if [@a] = 1 then "b" else "b"]}[Data][bx]))"#, "@n"),
    (r#"Table.AddColumn(@T, "@n", each Expression.Evaluate("List.Sum(t[@p])", [t = @O, List.Sum = List.Sum]))"#, "@n"),
    (r#"Table.FirstN(@T, 2 + Number.Mod(List.Sum(@O[@p]) ?? 0, 4))"#, ""),
    (r#"if Number.IsEven(List.Sum(@O[@p]) ?? 0) then @T else Table.Skip(@T, 1)"#, ""),
    (r#"Table.InsertRows(Table.SelectColumns(@T, {"@a", "@b"}), 0, {[@a = List.Sum(@O[@p]), @b = 0]})"#, "= @a @b"),
    (r#"Table.SelectColumns(@T, {"@a", "@b"}) & #table({"@a", "@b"}, {{List.Sum(@O[@p]), 0}})"#, "= @a @b"),
    (r#"Table.FromColumns({@T[@a], List.Reverse(@O[@q])}, {"@n", "@m"})"#, "= @n @m"),
    (r#"Table.FromRecords(Table.TransformRows(@T, each [@n = [@a], @m = [@b] + 1]), {"@n", "@m"})"#, "= @n @m"),
    (r#"Table.Transpose(Table.Transpose(Table.SelectColumns(@T, {"@a", "@b"})), {"@n", "@m"})"#, "= @n @m"),
    (r#"List.Accumulate({1, 2}, @T, (t, i) => Table.TransformColumns(t, {"@a", each _ + i * List.Sum(@O[@p])}))"#, ""),
    (r#"Above(@T, "@a", 1)"#, ""),
    (r#"Above(@T, "@a", Number.Mod(@Scalar ?? 0, 3))"#, ""),
    (r#"WithTotal(@T, @O[@p], "@n")"#, "@n"),
];

#[derive(Clone)]
struct Table {
    m: String,
    columns: Vec<String>,
}

struct Generator {
    random: Rng,
    folder: Folder,
    settings: String,
    tables: Vec<Table>,
    names: usize,
    /// The queries and the destinations' tables, each with the M that reads it.
    outputs: Vec<(String, String)>,
    /// The steps are taken in turn, so that a short run has each of them.
    next_step: usize,
}

fn table(m: impl Into<String>, columns: &[&str]) -> Table {
    Table { m: m.into(), columns: columns.iter().map(|name| name.to_string()).collect() }
}

impl Generator {
    fn name(&mut self, start: &str) -> String {
        self.names += 1;
        format!("{start}{}", self.names)
    }

    fn any_table(&mut self) -> Table {
        let mut table = self.tables[self.random.usize(..self.tables.len())].clone();
        self.random.shuffle(&mut table.columns);
        table
    }

    fn step(&mut self, before: &Table) -> Table {
        let (mut own, other) = (before.columns.clone(), self.any_table());
        self.random.shuffle(&mut own);
        // Seven has no factor in common with the number of steps.
        self.next_step = (self.next_step + 7) % STEPS.len();
        let (mut step, mut made) = STEPS[self.next_step];
        if own.len() < 3 && step.contains("@c") || own.contains(&"u".to_owned()) && made.contains('u') {
            (step, made) = STEPS[1];
        }
        let [n, m, scalar] = ["n", "m", "Scalar"].map(|start| self.name(start));
        if step.contains("@Scalar") {
            self.folder.write(&format!("{scalar}.pq"), format!("List.Sum({}[{}])", other.m, other.columns[0]));
        }
        let values = [
            &before.m,
            &other.m,
            &own[0],
            &own[1],
            &own[own.len() - 1],
            &other.columns[0],
            &other.columns[1],
            &n,
            &m,
            &scalar,
        ];
        let holes = ["@T", "@O", "@a", "@b", "@c", "@p", "@q", "@n", "@m", "@Scalar"];
        let fill = |text: &str| {
            holes.iter().zip(values).fold(text.to_owned(), |text, (hole, value)| text.replace(hole, value))
        };
        let kept = if made.starts_with('=') { &[] } else { &before.columns[..] };
        let made = fill(made.trim_start_matches('='));
        Table {
            m: fill(step),
            columns: kept.iter().cloned().chain(made.split_whitespace().map(String::from)).collect(),
        }
    }

    fn query(&mut self) {
        let (name, mut table) = (self.name("Q"), self.any_table());
        let mut steps = Vec::new();
        for at in 0..=self.random.usize(1..=2) {
            if at > 0 {
                table = self.step(&table);
            }
            steps.push(format!("s{at} = {}", table.m));
            table.m = format!("s{at}");
        }
        self.folder.write(&format!("{name}.pq"), format!("let\n  {}\nin\n  {}", steps.join(",\n  "), table.m));
        self.outputs.push((name.clone(), name.clone()));
        self.tables.push(Table { m: name.clone(), columns: table.columns.clone() });
        if self.random.usize(..4) == 0 {
            let (loaded, renamed) = (self.name("t"), self.name("d"));
            let first = std::mem::replace(&mut table.columns[0], renamed.clone());
            self.settings += &format!(
                "\n[query.{name}.destination]\nconnection = 'mart'\ntable = '{loaded}'\ncolumns = {{ {first} = {{ name = '{renamed}' }} }}\n"
            );
            let m = format!(r#"Sql.Database("mart", "Mart"){{[Item = "{loaded}"]}}[Data]"#);
            self.outputs.push((format!("destination {loaded}"), m.clone()));
            self.tables.push(Table { m, columns: table.columns });
        }
    }
}

/// The values of each input column, by `TABLE.COLUMN`.
type Inputs = BTreeMap<String, Vec<Option<u8>>>;

fn store(folder: &Folder, inputs: &Inputs) {
    let rows = |table: &str, columns: &[&str], brackets: [&str; 2]| {
        let cell =
            |column, row: usize| inputs[&format!("{table}.{column}")][row].map_or("null".into(), |it| it.to_string());
        let row = |row| {
            format!(
                "{}{}{}",
                brackets[0],
                Vec::from_iter(columns.iter().map(|it| cell(it, row))).join(", "),
                brackets[1]
            )
        };
        Vec::from_iter((0..ROWS).map(row)).join(", ")
    };
    let mut sql = "PRAGMA synchronous = OFF;".to_owned();
    for (table, columns) in TABLES {
        let declared = Vec::from_iter(columns.iter().map(|name| format!("\"{name}\" integer"))).join(", ");
        let rows = rows(table, columns, ["(", ")"]);
        sql += &format!(
            "CREATE TABLE IF NOT EXISTS {table} ({declared}); DELETE FROM {table}; INSERT INTO {table} VALUES {rows};"
        );
    }
    folder.execute(
        "erp.db",
        &(sql + "CREATE VIEW IF NOT EXISTS v AS SELECT ak AS vk, ax + ay AS vx FROM a WHERE az <> 2"),
    );
    folder.write("Rates.pq", format!(r#"#table({{"rk", "rx"}}, {{{}}})"#, rows("Rates", &RATES, ["{", "}"])));
}

/// After a refresh, the values of each `NAME.COLUMN`, or under `NAME` that it fails.
fn observe(folder: &Folder, outputs: &[(String, String)]) -> BTreeMap<String, String> {
    let mut refresh = RefreshOptions::default();
    refresh.allow_shrink = true;
    let session = Session::open(&folder.options()).unwrap();
    session.refresh(&refresh).unwrap();
    let mut seen = BTreeMap::new();
    for (name, m) in outputs {
        let cells = r#"each Text.Combine(List.Transform(List.Positions(_), (at) => try Text.From(_{at}) ?? "null" otherwise "error"), " ")"#;
        let columns = format!(
            "let t = Table.Buffer({m}) in Record.FromList(List.Transform(Table.ToColumns(t), {cells}), Table.ColumnNames(t))"
        );
        match session.evaluate(&columns).and_then(|value| value.to_json()) {
            Ok(json) => {
                let columns: BTreeMap<String, String> = serde_json::from_str(&json).unwrap();
                seen.extend(columns.into_iter().map(|(column, cells)| (format!("{name}.{column}"), cells)));
            }
            Err(error) => drop(seen.insert(name.clone(), format!("fails: {error}"))),
        }
    }
    seen
}

#[derive(Default, Debug)]
struct Counts {
    /// Of an input column and an output column.
    pairs: usize,
    changed: usize,
    named: usize,
    failed_outputs: usize,
    outputs: usize,
}

fn try_project(seed: u64, next_step: &mut usize, counts: &mut Counts) {
    let mut tables =
        Vec::from_iter(TABLES.map(|(name, columns)| table(format!(r#"Erp{{[Item = "{name}"]}}[Data]"#), columns)));
    tables.extend([
        table(r#"Fetch("a")"#, TABLES[0].1),
        table("Rates", &RATES),
        table(r#"Erp{[Item = "v"]}[Data]"#, &["vk", "vx"]),
        table(r#"Value.NativeQuery(Erp, "SELECT bk AS sk, cx AS sx FROM b JOIN c ON bx = ck")"#, &["sk", "sx"]),
    ]);
    let (random, folder, settings) = (Rng::with_seed(seed), Folder::new(), SETTINGS.to_owned());
    let mut generator =
        Generator { random, folder, settings, tables, names: 0, outputs: Vec::new(), next_step: *next_step };
    (0..QUERIES).for_each(|_| generator.query());
    let Generator { mut random, folder, settings, outputs, next_step: last_step, .. } = generator;
    *next_step = last_step;
    folder.write("pqfold.toml", settings);
    TOOLS.iter().for_each(|(name, m)| _ = folder.write(&format!("{name}.pq"), m));

    let mut values = || Vec::from_iter((0..ROWS).map(|_| (random.usize(..7) > 0).then(|| random.u8(..4))));
    let columns = TABLES.into_iter().chain([("Rates", &RATES[..])]);
    let columns = columns.flat_map(|(table, columns)| columns.iter().map(move |column| format!("{table}.{column}")));
    let inputs: Inputs = columns.map(|column| (column, values())).collect();
    for column in inputs.keys() {
        // A load that fails leaves the rows of the one before it, so each change starts from the same ones.
        store(&folder, &inputs);
        let before = observe(&folder, &outputs);
        let is_read = folder.run(&["graph", "--affected-by", column]).code == Some(0);
        let lineage = |flags| if is_read { affected(&folder, column, flags) } else { BTreeMap::new() };
        let described = lineage(&[]);
        // Without a connection every schema is assumed, and a view counts as a table.
        let has_view = folder.contents().iter().any(|(_, m)| String::from_utf8_lossy(m).contains(r#"Item = "v""#));
        let assumed = (!has_view || !column.starts_with("a.")).then(|| lineage(&["--offline"]));

        store(
            &folder,
            &inputs
                .iter()
                .map(|(name, old)| (name.clone(), if name == column { values() } else { old.clone() }))
                .collect(),
        );
        let after = observe(&folder, &outputs);
        let outputs_seen: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
        for output in outputs_seen {
            let owner = output.split('.').next().unwrap();
            let is_named = |named: &BTreeMap<String, String>| {
                let has = |key: &str| named.get(key).is_some_and(|how| how != "name");
                // What fails has no columns to compare, and what cannot be planned has none to name.
                let is_whole = before.contains_key(owner)
                    || after.contains_key(owner)
                    || !named.keys().any(|key| key.starts_with(&format!("{owner}.")));
                has(output) || has(&format!("{owner}.*")) || (is_whole && has(owner))
            };
            let has_changed = before.get(output) != after.get(output);
            for named in [&described].into_iter().chain(&assumed).filter(|_| has_changed) {
                let files = folder
                    .contents()
                    .into_iter()
                    .filter(|(path, _)| path.extension().is_some_and(|it| it == "pq" || it == "toml"));
                let files = files
                    .map(|(path, m)| format!("{:?}: {}\n", path.file_name().unwrap(), String::from_utf8_lossy(&m)));
                assert!(
                    is_named(named),
                    "seed {seed}: {column} changes {output}, and lineage gives {named:#?}\n{}",
                    String::from_iter(files)
                );
            }
            counts.pairs += 1;
            counts.changed += usize::from(has_changed);
            counts.named += usize::from(is_named(&described));
        }
        counts.outputs += outputs.len();
        counts.failed_outputs += outputs.iter().filter(|(name, _)| before.contains_key(name)).count();
    }
}

#[test]
fn every_column_that_changes_is_named() {
    let setting = |name: &str, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (first, projects) = (setting("PQFOLD_TEST_SEED", 1), setting("PQFOLD_TEST_PROJECTS", 6));
    assert!(!STEPS.len().is_multiple_of(7));
    let (mut counts, mut next_step) = (Counts::default(), first as usize);
    (first..first + projects).for_each(|seed| try_project(seed, &mut next_step, &mut counts));
    println!("{counts:?}");
    assert!(
        counts.failed_outputs * 10 < counts.outputs && counts.changed * 10 > counts.pairs,
        "too little was tried: {counts:?}"
    );
    assert!(counts.named * 2 < counts.pairs, "lineage names most columns, which says little: {counts:?}");
}
