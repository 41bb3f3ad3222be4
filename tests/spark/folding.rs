//! The steps that fold only on a cluster, and the types that only it has.

use pqfold::Verdict;

use crate::Lake;
use crate::support::engines::spark::is_sail;

const SORTED: &str = r#"Table.Sort(t, "id")"#;

#[test_on::only(Spark)]
fn a_split_minds_quotes_as_m_does(lake: Lake) {
    let mut random = fastrand::Rng::with_seed(1);
    let parts = ["a", "😀", ",", ", ", "\"", "\"", "\"\"", " ", "|", "\n", "$1", "\\"];
    let mut text = |_| (0..random.usize(..9)).map(|_| parts[random.usize(..parts.len())]).collect::<String>();
    let texts: Vec<String> = (0..300).map(&mut text).collect();
    lake.fill(&Vec::from_iter(texts.iter().map(String::as_str)));
    let mut table = SORTED.to_owned();
    for (at, delimiter) in [",", ", ", "|"].into_iter().enumerate() {
        for quotes in ["Csv", "None"] {
            let each = |from_end| format!(r#"EachDelimiter({{"{delimiter}"}}, QuoteStyle.{quotes}, {from_end})"#);
            let splitters = [format!(r#"Delimiter("{delimiter}", QuoteStyle.{quotes})"#), each(false), each(true)];
            for (kind, splitter) in splitters.iter().enumerate() {
                let name = format!("s{at}{quotes}{kind}");
                let copied = format!(r#"Table.DuplicateColumn({table}, "s", "{name}")"#);
                table = format!(r#"Table.SplitColumn({copied}, "{name}", Splitter.SplitTextBy{splitter}, 4)"#);
            }
        }
    }
    lake.folded(&table);
    lake.folded(&format!(
        r#"Table.ExpandListColumn(Table.TransformColumns({SORTED}, {{"s", Splitter.SplitTextByDelimiter(",")}}), "s")"#
    ));
    lake.folded(&format!(r#"Table.AddColumn({SORTED}, "x", each Text.Split([s] ?? "", "|"))"#));
    for rest in [r#"2, "none""#, "2, null, ExtraValues.List"] {
        let split = format!(r#"Table.SplitColumn(t, "s", Splitter.SplitTextByDelimiter(","), {rest})"#);
        assert_eq!(lake.verdict(&split), Verdict::Partial);
    }
}

fn converted(ty: &str, culture: &str) -> String {
    format!(r#"Table.TransformColumnTypes({SORTED}, {{"s", {ty}}}, "{culture}")"#)
}

#[test_on::only(Spark)]
fn numbers_are_read_by_culture(lake: Lake) {
    let usual =
        ["1", " -2.5\t", "+.5", "3.", "1,234,567.125", "1E3", "2.5e-3", "12.5%", "7 %", "(40)", "", " ", "null"];
    let long = ["$1,200.50", "-$3", "$-3", "($4.25)", "007", "0.30000000000000004", "1.500000000000000000", "3.5"];
    lake.fill(&[&usual[..], &long].concat());
    assert!(lake.folded(&converted("type number", "en-US")).contains("{4, 1234567.125}, {5, 1000}, {6, 0.0025}"));
    for ty in ["Int64.Type", "Int32.Type"] {
        assert!(lake.folded(&converted(ty, "en-US")).contains("{0, 1}, {1, -2}, {2, 0}"));
    }
    let money = format!(r#"Table.TransformColumns({}, {{"s", each _ + 0}})"#, converted("Currency.Type", "en-US"));
    lake.folded(&money);
    lake.fill(&["1.234,5", "1.5", "-0,25", "3,5 €"]);
    assert!(lake.folded(&converted("type number", "de-DE")).contains("{0, 1234.5}, {1, 15}, {2, -0.25}, {3, 3.5}"));
    lake.fill(&["1 234,5", "1\u{202F}000"]);
    lake.folded(&format!(r#"Table.TransformColumns({SORTED}, {{"s", each Number.FromText(_, "fr-FR")}})"#));
    lake.fill(&["9007199254740993", "-9223372036854775807"]);
    assert!(lake.folded(&converted("Int64.Type", "en-US")).contains("9007199254740993"));
    assert!(lake.value(&converted("type number", "en-US"), true).unwrap_err().contains("up to 15 digits"));
}

#[test_on::only(Spark)]
fn dates_are_read_by_culture(lake: Lake) {
    lake.fill(&["2024-02-29", " 0001-01-01 ", "2/3/2024", "02.11.1999", "1-1-9999", ""]);
    assert!(lake.folded(&converted("type date", "en-US")).contains("{2, #date(2024, 2, 3)}"));
    assert!(lake.folded(&converted("type date", "en-GB")).contains("{2, #date(2024, 3, 2)}"));
    lake.folded(&format!(r#"Table.TransformColumns({SORTED}, {{"s", each Date.FromText(_, "de-DE")}})"#));
    lake.fill(&["2024-03-10", "2024-03-10T02:30:00.5", "2024-03-10 23:59", "2/3/2024 4:05:06", "12/11/2024 14:05"]);
    assert!(lake.folded(&converted("type datetime", "en-US")).contains("#datetime(2024, 3, 10, 2, 30, 0.5)"));
}

#[test_on::only(Spark)]
fn a_text_that_spark_would_read_otherwise_fails_the_statement_or_stays_local(lake: Lake) {
    for (text, ty) in
        [("1d", "type number"), ("Infinity", "type number"), ("2024-1", "type date"), ("5 Jan 2024", "type date")]
    {
        lake.fill(&[text]);
        let error = lake.value(&converted(ty, "en-US"), true).unwrap_err();
        assert!(error.contains("cannot read this text") && error.contains(text), "{error}");
    }
    let tried = format!(r#"Table.TransformColumns({SORTED}, {{"s", each try Number.From(_) otherwise 0}})"#);
    assert_eq!(lake.verdict(&tried), Verdict::Partial);
    assert!(lake.value(&tried, true).unwrap().contains("{0, 0}"));
}

#[test_on::only(Spark)]
fn a_fill_follows_a_sort_and_later_steps_see_all_of_it(lake: Lake) {
    lake.fill(&["", "7", "", "", "8", ""]);
    let numbers = converted("Int64.Type", "en-US");
    let (down, up) = (format!(r#"Table.FillDown({numbers}, {{"s"}})"#), format!(r#"Table.FillUp({numbers}, {{"s"}})"#));
    assert!(lake.folded(&down).contains("{0, null}, {1, 7}, {2, 7}, {3, 7}, {4, 8}, {5, 8}"));
    assert!(lake.folded(&up).contains("{0, 7}, {1, 7}, {2, 8}, {3, 8}, {4, 8}, {5, null}"));
    assert!(lake.folded(&format!("Table.SelectRows({down}, each [id] = 3)")).contains("{3, 7}"));
    lake.folded(&format!(r#"Table.Group({down}, "s", {{"n", Table.RowCount}})"#));
    lake.folded(&format!(r#"Table.AddIndexColumn(Table.Skip(Table.FillUp({down}, {{"s"}}), 1), "i")"#));
    assert_eq!(lake.verdict(r#"Table.FillDown(t, {"s"})"#), Verdict::Partial);
}

fn nest(lake: &Lake) {
    let line = |sku: &str| format!("named_struct('sku', '{sku}', 'Due \"on', DATE '2024-01-05', 'price', 2.50)");
    let (first, second) = (line("a"), line("b"));
    let about = "named_struct('at', TIMESTAMP_NTZ '0001-01-01 00:00:00.5', 'w', CAST('NaN' AS DOUBLE), 'b', X'00FF', \
                 'key', 9007199254740993, 'inner', named_struct('n', 1))";
    lake.database.execute(&format!(
        "CREATE TABLE t USING parquet AS SELECT CAST(id AS INT) AS id, \
         CASE WHEN id = 0 THEN array({first}, NULL, {second}) WHEN id = 1 THEN slice(array({first}), 1, 0) END AS lines, \
         CASE WHEN id < 2 THEN {about} END AS about, map('k', DATE '2024-02-29') AS tags FROM range(3) AS r"
    ));
}

#[test_on::only(Spark)]
fn nested_values_keep_their_types(lake: Lake) {
    nest(&lake);
    let all = lake.folded(SORTED);
    for part in [
        r#"{[sku = "a", #"Due ""on" = #date(2024, 1, 5), price = 2.5"#,
        "at = #datetime(1, 1, 1, 0, 0, 0.5), w = #nan",
        "key = 9007199254740993, inner = [n = 1]]",
        r#"{[Key = "k", Value = #date(2024, 2, 29)]}"#,
        "{2, null, null,",
    ] {
        assert!(all.contains(part), "{part} in {all}");
    }
    assert_eq!(lake.value(&format!("Binary.ToList({SORTED}{{0}}[about][b])"), true).unwrap(), "{0, 255}");
    assert_eq!(lake.verdict(r#"Table.Distinct(t, "about")"#), Verdict::Partial);
}

#[test_on::only(Spark)]
fn structs_and_arrays_are_expanded_on_the_cluster(lake: Lake) {
    nest(&lake);
    let lines = format!(r#"Table.ExpandTableColumn({SORTED}, "lines", {{"sku", "price", "SKU", "Due ""on"}})"#);
    let rows = lake.folded(&format!(r#"Table.SelectColumns({lines}, {{"id", "sku", "SKU"}})"#));
    assert!(
        rows.contains(r#"{0, "a", null}, {0, null, null}, {0, "b", null}, {1, null, null}, {2, null, null}"#),
        "{rows}"
    );
    lake.folded(&lines);
    lake.folded(&format!(r#"Table.Group({lines}, "id", {{"total", each List.Sum([price])}})"#));
    let joined = format!(r#"Table.Join({lines}, "id", Table.PrefixColumns(t, "o"), "o.id")"#);
    lake.folded(&format!(r#"Table.Sort(Table.SelectColumns({joined}, {{"sku", "o.id"}}), {{"o.id", "sku"}})"#));
    let about = format!(r#"Table.ExpandRecordColumn({SORTED}, "about", {{"at", "key", "inner"}})"#);
    lake.folded(&format!(r#"Table.SelectRows(Table.ExpandRecordColumn({about}, "inner", {{"n"}}), each [n] = 1)"#));
    lake.folded(&format!("Table.SelectRows({SORTED}, each [about] <> null and [about][inner][n] > 0)"));
}

#[test_on::only(Spark)]
fn the_rarer_types_are_read(lake: Lake) {
    lake.database.execute(
        "CREATE VIEW t AS SELECT CAST(id AS TINYINT) AS id, (INTERVAL '1 02:00:00.5' DAY TO SECOND) AS span, \
         (INTERVAL '3' MONTH) AS months, parse_json('{\"a\": [1]}') AS v, TIMESTAMP '2024-03-10 02:30:00+02:00' AS seen, \
         date_add(DATE '9999-12-31', CAST(id AS INT)) AS far FROM range(2)",
    );
    let row = lake.folded(&format!(r#"Table.AddColumn(Table.FirstN({SORTED}, 1), "h", each Duration.Hours([span]))"#));
    let expected = r#"#duration(1, 2, 0, 0.5), "INTERVAL '3' MONTH", [a = {1}], #datetime(2024, 3, 10, 0, 30, 0)"#;
    assert!(row.contains(expected), "{row}");
    assert!(lake.value(&format!("{SORTED}{{1}}[far]"), true).unwrap_err().contains("outside M's range"));
}

#[test_on::only(Spark)]
fn decimals_that_no_one_type_holds_are_not_rounded_to_be_compared(lake: Lake) {
    let (long, whole) = ("CAST('2.000000000000000000000000000001' AS DECIMAL(38,30))", "CAST(2 AS DECIMAL(38,0))");
    lake.database.execute(&format!("CREATE VIEW t AS SELECT {long} AS a, {whole} AS b"));
    for test in [
        "[a] = [b]",
        "[b] = 2.000000000000000000000000000001",
        "List.Contains({2.000000000000000000000000000001, 3}, [b])",
    ] {
        assert_eq!(lake.value(&format!("Table.RowCount(Table.SelectRows(t, each {test}))"), true).unwrap(), "0");
    }
}

#[test_on::only(Spark)]
fn the_settings_of_a_session_change_no_answer(mut lake: Lake) {
    if !is_sail() {
        lake.database.url += &format!(";session_id={}", uuid::Uuid::new_v4());
        lake.folder = crate::project(&lake.database.url);
    }
    lake.fill(&["${spark.app.name}", "a\\n"]);
    let query = r#"Table.SelectRows(Table.Sort(t, "id"), each [s] = "${spark.app.name}" or [s] = "a\n")"#;
    let moment = r#"Value.NativeQuery(t, "SELECT CAST(timestamp_micros(0) AS TIMESTAMP_NTZ) AS At"){0}[At]"#;
    let spoil = || {
        let settings = [
            ("spark.sql.ansi.enabled", "false"),
            ("spark.sql.session.timeZone", "Asia/Kolkata"),
            ("spark.sql.caseSensitive", "true"),
            ("spark.sql.variable.substitute", "true"),
            ("spark.sql.parser.escapedStringLiterals", "true"),
        ];
        crate::support::engines::spark::configure(&lake.database.url, &settings);
    };
    spoil();
    assert_eq!(lake.value(&format!("Table.RowCount({query})"), true).unwrap(), "2");
    spoil();
    assert_eq!(lake.value(moment, true).unwrap(), "#datetime(1970, 1, 1, 0, 0, 0)");
    spoil();
    assert!(lake.value(r#"Table.AddColumn(t, "x", each 1 / [id])"#, true).unwrap_err().contains("by zero"));
}
