//! Choosing tests, and the reports for CI.

use quick_xml::events::Event;

use crate::support::Folder;

fn project() -> Folder {
    let folder = Folder::new();
    let cases = r##"{
        [name = "Sums", actual = 1, expected = 1],
        [name = "a <b> & ""c""#(lf)::error::#(001B)", actual = "]]> ##[error]x", expected = 2],
        [name = "raises", actual = error "no", expected = 2]
    }"##;
    folder.write("in/pqfold.toml", "").write("in/sales/A.test.pq", cases).write(".git/HEAD", "");
    folder.write("in/B.test.pq", "[actual = 1, expected = 1]");
    folder
}

#[test]
fn paths_and_filters_choose_the_cases() {
    let folder = project();
    let run = |arguments: &[&str]| folder.run(&[&["test", "--project", "in"], arguments].concat());
    run(&[]).fails(&["4 tests: 2 passed, 2 failed"]);
    run(&["--filter", "sums"]).ok().says(&["1 test:"]);
    run(&["sums", "-k", "b.test"]).ok().says(&["2 tests:"]);
    run(&["in/sales"]).fails(&["3 tests:"]);
    run(&["absent"]).exits(2).says(&["no test has `absent`"]);
    run(&["in/pqfold.toml"]).exits(2).says(&["is not a test"]);
    folder.run(&["test", "in/B.test.pq"]).ok().says(&["ok    B.test.pq"]);
    Folder::new().run(&["test"]).exits(2).says(&["no test was found"]);
}

#[test]
fn junit_is_well_formed_whatever_the_names_hold() {
    let run = project()
        .run(&["test", "--project", "in", "--format", "junit"])
        .exits(1)
        .never_says("##[")
        .never_says("::error");
    let (mut reader, mut elements) = (quick_xml::Reader::from_str(&run.stdout), Vec::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) | Event::Empty(tag) => {
                assert!(tag.attributes().all(|attribute| attribute.is_ok()));
                elements.push(format!("{:?}", tag.name()));
            }
            Event::Eof => break,
            _ => {}
        }
    }
    assert_eq!(elements.iter().filter(|name| name.contains("testcase")).count(), 4);
    run.says(&[
        r#"tests="4" failures="1" errors="1""#,
        r#"file="in/sales/A.test.pq" line="3""#,
        "a &lt;b&gt; &amp; &quot;c&quot;",
    ]);
}

#[test]
fn github_gets_one_line_for_each_failure() {
    let run = project().run(&["test", "--project", "in", "--format", "github"]).exits(1).never_says("##[");
    let lines: Vec<&str> = run.stdout.lines().collect();
    assert_eq!(lines.len(), 3, "{lines:?}");
    assert!(lines[0].starts_with("::error file=in/sales/A.test.pq,line=3,title=a <b>"), "{}", lines[0]);
    assert!(lines[1].starts_with("::error file=in/sales/A.test.pq,line=4,title=raises::"), "{}", lines[1]);
}
