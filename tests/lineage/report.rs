//! `pqfold report`. `browser.js` has what is done with each page in Chromium.

use std::process::Command;

use crate::example_workspace;
use crate::support::{Folder, Run, server};

const PAGE: &str = "pqfold-report.html";

fn in_browser(folder: &Folder, scenario: &str, flags: &[&str]) {
    folder.run(&[&["report"], flags].concat()).ok();
    let mut node = Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lineage/browser.js")).arg(scenario).arg(folder.path(PAGE));
    Run::of(node.env("NODE_PATH", format!("{}/node_modules", server("BROWSER")))).ok();
}

#[test_on::only(Browser)]
fn the_demo_is_explored_by_mouse_and_by_keyboard() {
    let folder = Folder::new();
    folder.run(&["demo", "."]).ok();
    in_browser(&folder, "demo", &[]);
}

#[test_on::only(Browser)]
fn the_place_where_folding_stops_is_found_in_a_dataflow() {
    in_browser(&example_workspace(), "workspace", &["--offline"]);
}

#[test_on::only(Browser)]
fn names_and_m_stay_text() {
    let (folder, markup) = (Folder::new(), "</script><img src=x onerror=alert(1)><!--&amp;");
    let table = format!(r#"Sql.Database("{markup}", "d"){{[Item = "{markup}"]}}[Data]"#);
    let m = format!(
        r#"shared #"{markup}" = Table.SelectRows({table}, each [#"{markup}"] = "{markup}" /* {markup} */ and [__proto__] = 1);"#
    );
    folder.write("All.pq", format!("section S; {m}"));
    in_browser(&folder, "markup", &["--offline"]);
}

#[test_on::only(Browser)]
fn a_thousand_queries_are_searched_and_drawn() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    for at in 0..1000 {
        let (layer, place) = (at / 250, at % 250);
        let mut input = || format!("Query{}", (layer - 1) * 250 + (place + random.usize(..12)) % 250);
        let m = match layer {
            0 => format!(
                r#"Table.SelectColumns(Sql.Database("erp", "Sales"){{[Item = "Table{}"]}}[Data], {{"id", "name", "amount"}})"#,
                place / 2
            ),
            _ if at % 9 == 0 => format!(r#"Table.TransformColumns({}, {{"name", Text.Proper}})"#, input()),
            _ => format!("Table.SelectRows({} & {}, each [id] > {at})", input(), input()),
        };
        folder.write(&format!("Query{at}.pq"), m);
    }
    in_browser(&folder, "large", &["--offline"]);
}

#[test]
fn the_page_holds_no_secret() {
    let folder = Folder::new().with_variable("ERP_PASSWORD", "hunter2a");
    let web = |options: &str| format!(r#"Json.Document(Web.Contents("https://api.example.com/v1", {options}))"#);
    let queries = [
        ("ApiKey", r#""hunter2b" meta [IsParameterQuery = true]"#.to_owned()),
        ("Plain", r#""hunter2c" meta [IsParameterQuery = true]"#.to_owned()),
        (
            "Header",
            web(r#"[Headers = [Authorization = "Bearer " & Plain, #"X-Id" = "hunter2d", Accept = "text/visible"]]"#),
        ),
        (
            "Step",
            format!(
                r#"let k = "hunter2e", h = [X = k] in {}"#,
                web(r#"[Headers = h, Query = [api_key = "hunter2f"]]"#)
            ),
        ),
        ("Address", r#"Web.Contents("https://ann:hunter2g@api.example.com/v1?code=hunter2h&k=hunter2i")"#.to_owned()),
        ("Joined", r#"let k = "hunter2j" in Web.Contents("https://api.example.com/v1?appid=1&token=" & k)"#.to_owned()),
        ("Body", web(r#"[Content = Text.ToBinary("{""user"": ""ann"", ""password"": ""hunter2k""}")]"#)),
        ("Driver", "// pwd=hunter2l\nOdbc.Query(\"dsn=erp;Pwd={hunter2m;};uid=ann\", \"SELECT 1\")".to_owned()),
        ("Login", r#"(user, password) => user & password"#.to_owned()),
        ("Called", r#"Login("ann", "hunter2n")"#.to_owned()),
        (
            "Folded",
            r#"Table.SelectRows(Sql.Database("erp", "Sales"){[Item = "t"]}[Data], each [k] = ApiKey)"#.to_owned(),
        ),
        ("Keyed", r#"let Key = "hunter2r", key = "visible_id" in #table({key}, {{Key}})"#.to_owned()),
        (
            "Escaped",
            r#"Table.SelectRows(Folded, each Text.StartsWith([k], Text.Lower(Text.Upper(ApiKey)) & "_"))"#.to_owned(),
        ),
        ("Function", web(r#"[Query = [code = "hunter2s"], Headers = Record.FromList({"hunter2t"}, {"X-Own"})]"#)),
        ("Code", r#"let k = "hunter2u" in Web.Contents("https://api.example.com/v1?code=" & k)"#.to_owned()),
        ("Slash", r#""postgres://ann:a/hunter2v@example.com/db""#.to_owned()),
        ("Broken", r#"let a = "hunter2o" b in a"#.to_owned()),
    ];
    queries.iter().for_each(|(name, m)| _ = folder.write(&format!("{name}.pq"), m));
    // Its URL is refused as it is read, so the destination reports an error and nothing is sent.
    let settings = "[connection.mart]\nurl = 'nothing://ann:${ERP_PASSWORD}@host/hunter2p'\n\
                    [query.Folded.destination]\nconnection = 'mart'\ntable = 't'";
    folder.write("pqfold.toml", settings).run(&["report", "--param", "ApiKey=hunter2q"]).ok();
    let page = folder.read(PAGE);
    let leaks = Vec::from_iter(page.match_indices("hunter2").map(|(at, _)| &page[at..at + 8]));
    assert_eq!(leaks, [""; 0]);
    assert!(
        ["text/visible", "api.example.com/v1", "dsn=erp", r#"\"visible_id\""#, "of no kind", "uses a secret"]
            .iter()
            .all(|shown| page.contains(shown))
    );
}

#[test]
fn a_report_is_the_same_each_time_and_writes_only_its_page() {
    let folder = example_workspace();
    let before = folder.contents();
    let page = || {
        folder.run(&["report", "--now", "2026-03-15T08:00:00"]).ok().says(&[PAGE]);
        folder.read(PAGE)
    };
    assert!(page() == page());
    folder.remove(PAGE);
    assert!(folder.contents() == before);
    folder.run(&["report", "Aggregate.Dataflow", "--output", "part.html"]).ok();
    assert!(
        folder.read("part.html").contains("Aggregate.Dataflow/Revenue")
            && !folder.read("part.html").contains("Contacts")
    );
    folder.run(&["report", "--output", "absent/page.html"]).fails(&["cannot write"]);
}
