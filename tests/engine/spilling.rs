//! A tiny memory budget changes no answer and no order. The tables are seeded, and come in many batches.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use fastrand::Rng;
use pqfold::{Options, Session};

/// Each makes a value of the number `n`. These have an order.
const SCALARS: [&str; 20] = [
    "n - 20",
    "n / 4 - 3",
    r#""key " & Text.From(n)"#,
    "null",
    r#"Text.Repeat("long ", 30) & Text.From(n)"#,
    r##"{"", "a", "a#(0000)", "#(E000)", "#(0001F600)", "#(FFFD)", "é", "elevenbytes", "elevenbytes+"}{Number.Mod(n, 9)}"##,
    "n > 7",
    "Date.AddDays(#date(1969, 12, 20), n)",
    "#datetime(2024, 1, 1, 0, 0, 0) + #duration(0, n, 0, 0.5)",
    "#datetimezone(2024, 1, 1, Number.Mod(n, 24), 0, 0, Number.Mod(n, 5), 0)",
    "#time(Number.Mod(n, 24), 0, 0)",
    "#duration(n - 9, 0, 0, 0)",
    "Binary.FromList({Number.Mod(n * 17, 256), 238})",
    "Currency.From(n / 8)",
    "{#nan, #infinity, -#infinity, -0, 0, 1e-300}{Number.Mod(n, 6)}",
    "Value.Add(1152921504606846970, n, Precision.Decimal)",
    "Int64.From(Value.Add(1152921504606846970, n, Precision.Decimal))",
    r#"Decimal.From("9000000000000000000000000000000" & Text.From(n))"#,
    "n meta [unit = n + 1]",
    r#"Text.From(n) meta Json.Document("{""from"": [1, 2]}")"#,
];
/// These can be keys, but have no order.
const NESTED: [&str; 5] = [
    "{n, {n}}",
    "[a = n, b = [c = null]]",
    r#"Json.Document("{""a"": [" & Text.From(n) & ", 1.5, ""x"", null, {""b"": true}]}")"#,
    r#"#table({"a"}, {{n}})"#,
    "Text.Upper",
];
/// These can only be carried along.
const OTHERS: [&str; 7] = [
    r#"Number.From("bad " & Text.From(n))"#,
    r#"error [Reason = "Mine", Message = Text.From(n), Detail = [n = n]]"#,
    r##"error [Message.Format = "#{0}!", Message.Parameters = {n}, ErrorCode = "7"]"##,
    r#"error Error.Record("Own", "m", n)"#,
    "Value.ReplaceType(n, Int32.Type)",
    "type text meta [n = n]",
    r#"[fine = n, broken = error "inside"]"#,
];

/// Tells apart all that M can: errors, metadata, types and nested values.
const SHOW: &str = r#"
    Cell = (tried) => if tried[HasError] then tried[Error] else let value = tried[Value] in {
        if value is table then @Show(value)
        else if value is record then List.Transform(Record.FieldNames(value), each {_, @Cell(try Record.Field(value, _))})
        else if value is list then List.Transform(List.Positions(value), each @Cell(try value{_}))
        else if value is function then value("f")
        else value,
        Value.Metadata(value),
        value is number and Value.Type(value) = Int32.Type},
    Show = (table) => List.Transform(Table.ToRecords(table), (row) =>
        List.Transform(Record.FieldNames(row), each Cell(try Record.Field(row, _))))"#;

/// A table with the columns `id`, `a` and `b`, which are made by the first `key_kinds` makers, `v` and `n`.
fn table(random: &mut Rng, suffix: &str, key_kinds: usize, rows: usize) -> String {
    let all_kinds = SCALARS.len() + NESTED.len() + OTHERS.len();
    let mut kinds = |count| Vec::from_iter((0..[1, 1, 2, 8][random.usize(..4)]).map(|_| random.usize(..count)));
    let kinds = [kinds(key_kinds), kinds(key_kinds), kinds(all_kinds)];
    let (spread, skew) = ([6, 40, 300][random.usize(..3)], [0.0, 0.0, 0.7][random.usize(..3)]);
    let (mut batches, mut id) = (Vec::new(), 0);
    while id < rows {
        let (is_uniform, pick) = (random.bool(), random.usize(..));
        let batch = Vec::from_iter((0..random.usize(1..30)).map(|_| {
            let is_heavy = random.f64() < skew;
            let cells = kinds.iter().zip([spread, 3, 50]).map(|(kinds, spread)| {
                let kind = kinds[if is_uniform { pick } else { random.usize(..) } % kinds.len()];
                if is_heavy && spread != 50 { "3, 0".into() } else { format!("{kind}, {}", random.usize(..spread)) }
            });
            id += 1;
            format!("{{{id}, {}}}", Vec::from_iter(cells).join(", "))
        }));
        batches.push(format!("Table.StopFolding(#table(7, {{{}}}))", batch.join(", ")));
    }
    format!(
        r#"Table.SelectColumns(List.Accumulate(
            {{{{"id", each [Column1]}}, {{"a", each Make{{[Column2]}}([Column3])}}, {{"b", each Make{{[Column4]}}([Column5])}},
              {{"v", each Make{{[Column6]}}([Column7])}}}},
            Table.AddIndexColumn(Table.Combine({{{}}}), "n{suffix}", 0.1, 0.7),
            (t, column) => Table.AddColumn(t, column{{0}} & "{suffix}", column{{1}})),
            List.Transform({{"id", "a", "b", "v", "n"}}, each _ & "{suffix}"))"#,
        batches.join(", ")
    )
}

/// The result or its error, and whether rows went to disk.
fn answer(expression: &str, memory: Option<u64>, no_fold: bool) -> (Result<String, String>, bool) {
    let (mut options, spilled) = (Options::default(), Arc::new(AtomicBool::new(false)));
    let flag = spilled.clone();
    (options.memory, options.no_fold) = (memory, no_fold);
    options.on_spill = Some(Arc::new(move |_| flag.store(true, Ordering::Relaxed)));
    let printed = Session::open(&options).unwrap().evaluate(expression).and_then(|value| value.to_m());
    (printed.map_err(|error| error.message.clone()), spilled.load(Ordering::Relaxed))
}

fn with_tables(seed: u64, key_kinds: usize, body: &str) -> String {
    let makers = Vec::from_iter([&SCALARS[..], &NESTED, &OTHERS].concat().iter().map(|body| format!("(n) => {body}")));
    // The same seed gives both tables the same kinds of keys, so that some match.
    let left = table(&mut Rng::with_seed(seed), "", key_kinds, 150);
    let right = format!("Table.Skip({}, 120)", table(&mut Rng::with_seed(seed), "2", key_kinds, 200));
    format!("let Make = {{{}}}, {SHOW}, T = {left}, U = {right} in {body}", makers.join(", "))
}

fn seeds(count: usize) -> std::ops::Range<u64> {
    0..count as u64 * std::env::var("PQFOLD_TEST_SPILL_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap())
}

#[track_caller]
fn same_on_disk(key_kinds: usize, rounds: usize, steps: &[String]) {
    let mut spills = vec![0; steps.len()];
    for seed in seeds(rounds * steps.len()) {
        let (at, no_fold) = (seed as usize % steps.len(), seed % 5 == 4);
        let expression = with_tables(seed, key_kinds, &format!("Show({})", steps[at]));
        let (expected, spilled) = answer(&expression, None, no_fold);
        assert!(expected.is_ok() && !spilled, "seed {seed}: {expected:?}");
        for memory in [1, 12_000] {
            let (found, spilled) = answer(&expression, Some(memory), no_fold);
            assert!(found == expected, "seed {seed}, {memory} bytes: {}\n{found:?}\n{expected:?}", steps[at]);
            spills[at] += usize::from(spilled);
        }
    }
    assert!(!spills.contains(&0), "a step never spilled: {spills:?}");
}

const KEYS: usize = SCALARS.len() + NESTED.len();

#[test]
fn sorts() {
    let steps = [
        r#"Table.Sort(T, "a")"#,
        r#"Table.Sort(T, {{"b", Order.Descending}, "a"})"#,
        r#"Table.Sort(T, {each Number.Mod([id], 3), {"a", Order.Descending}})"#,
        r#"Table.Range(Table.Sort(T, {"b", "a"}), 5, 40)"#,
    ];
    same_on_disk(SCALARS.len(), 5, &steps.map(String::from));
}

/// A comparer takes the library's own merge sort, which shares no code with the engine's.
#[test]
fn a_sort_agrees_with_its_comparer() {
    for seed in seeds(25) {
        let sorted =
            |by: &str| answer(&with_tables(seed, SCALARS.len(), &format!("Table.Sort(T, {by})[id]")), None, false);
        let by_comparer =
            r#"(x, y) => let b = Value.Compare(y[b], x[b]) in if b = 0 then Value.Compare(x[a], y[a]) else b"#;
        let expected = sorted(by_comparer).0.unwrap();
        assert_eq!(sorted(r#"{{"b", Order.Descending}, "a"}"#).0.unwrap(), expected, "seed {seed}");
    }
}

#[test]
fn distinct_rows_and_buffers() {
    let steps = [
        r#"Table.Distinct(T, "a")"#,
        r#"Table.Distinct(T, {"a", "b"})"#,
        r#"Table.Distinct(T, {each {[b], Number.Mod([id], 40)}})"#,
        r#"let B = Table.Buffer(T) in B & Table.SelectColumns(B, {"v", "id"}) & Table.FromRecords({B{90}, B{[id = 7]}})"#,
        r#"let B = Table.Buffer(T) in Table.AddColumn(U, "w", (row) => Table.SelectRows(B, each [id] = row[id2] - 99)[v])"#,
    ];
    same_on_disk(KEYS, 3, &steps.map(String::from));
}

#[test]
fn groups_and_pivots() {
    let running = r#"{"count", Table.RowCount}, {"sum", each List.Sum([n])}, {"most", each List.Max([v])},
        {"kinds", each List.Count(List.Distinct([v]))}, {"mean", each List.Average(Table.SelectRows(_, each [v] <> 3)[n])}"#;
    let kept = r#"{"rows", each _}, {"total", each List.Sum([v])}, {"values", each List.Distinct([b])}"#;
    let attributes = r#"Table.RemoveColumns(Table.AddColumn(T, "c", each Text.From([id] > 60)), {"id", "n"})"#;
    let steps = [
        format!(r#"Table.Group(T, {{"a", "b"}}, {{{running}}})"#),
        format!(r#"Table.Group(T, "a", {{{running}, {kept}}})"#),
        format!(r#"Table.Group(T, {{}}, {{{running}, {{"ids", each List.Count(List.Distinct([id]))}}}})"#),
        format!(r#"Table.Pivot({attributes}, {{"true", "false"}}, "c", "v")"#),
        format!(r#"Table.Pivot({attributes}, {{"true", "false"}}, "c", "v", List.Count)"#),
    ];
    same_on_disk(KEYS, 4, &steps);
}

#[test]
fn joins() {
    let kinds = ["Inner", "LeftOuter", "RightOuter", "FullOuter", "LeftAnti", "RightAnti", "LeftSemi", "RightSemi"];
    let steps = kinds.into_iter().flat_map(|kind| {
        let nested = format!(r#"Table.NestedJoin(Table.FirstN(T, 20), "a", U, "a2", "m", JoinKind.{kind})"#);
        [
            format!(r#"Table.Join(Table.FirstN(T, 20)[[id], [a], [b]], {{"a", "b"}}, U[[id2], [a2], [b2]], {{"a2", "b2"}}, JoinKind.{kind})"#),
            format!(r#"Table.ExpandTableColumn({nested}, "m", {{"id2", "v2"}})[[id], [id2], [v2]]"#),
            format!(r#"Table.TransformColumns({nested}, {{"m", each try [id2] otherwise _}})"#),
        ]
    });
    same_on_disk(KEYS, 1, &Vec::from_iter(steps));
}

#[test]
fn the_rows_before_an_error_are_given() {
    let broken = r#"Table.StopFolding(T & #table({"a"}, {{error "late"}}))"#;
    let steps = [
        format!(r#"Table.FirstN(Table.Distinct({broken}, {{"id", "a"}}), 150)"#),
        format!(r#"Table.FirstN(Table.Join(U, "a2", {broken}, "a", JoinKind.FullOuter)[[id], [id2]], 150)"#),
        format!(r#"Table.FirstN(Table.NestedJoin({broken}, {{"id", "a"}}, U, {{"id2", "a2"}}, "m"), 150)"#),
    ];
    same_on_disk(KEYS, 1, &steps);
    for step in steps {
        let whole = with_tables(0, KEYS, &format!("Show({})", step.replace("150)", "1000000)")));
        assert_eq!(answer(&whole, Some(1), false), (Err("Expression.Error: late".into()), true));
    }
}

/// So many rows are sorted and gathered on several threads.
#[test]
fn a_large_sort() {
    let expression = r#"let
        T = Table.AddColumn(Table.FromColumns({{0..99999}}, {"id"}), "k", each Number.Mod([id] * 7919, 50000)),
        Sorted = Table.Sort(Table.AddColumn(T, "half", each [k] >= 25000), {"half", "k", {"id", Order.Descending}}),
        Placed = Table.AddIndexColumn(Sorted, "at"),
        Wrong = Table.SelectRows(Placed, each [k] <> Number.RoundDown([at] / 2) or ([id] < 50000) = ([k] * 2 = [at]))
    in {Table.RowCount(Sorted), Table.RowCount(Wrong)}"#;
    for memory in [None, Some(2 << 20)] {
        assert_eq!(answer(expression, memory, false), (Ok("{100000, 0}".into()), memory.is_some()));
    }
}

#[test]
fn a_long_integer_keeps_its_digits_beside_a_fraction() {
    super::check(r#"Table.Sort(#table({"a"}, {{1152921504606846976}, {0.5}}), "a")[a]"#, "{0.5, 1152921504606846976}");
}
