//! Which files are formatted, and what is kept of them.

use std::path::Path;

use crate::support::{Folder, Run};

const LOOSE: &str = "let a=\"é\" in a";
const TIDY: &str = "let\n    a = \"é\"\nin\n    a\n";

#[test]
fn check_and_diff_write_nothing_and_fail() {
    let folder = Folder::new();
    folder.write("A.pq", LOOSE).write("B.m", TIDY);
    folder.run(&["fmt", "--check"]).fails(&["Would format A.pq", "1 of 2 files"]).never_says("B.m");
    folder.run(&["fmt", "--diff"]).fails(&["-let a=", "+    a = "]);
    assert_eq!(folder.read("A.pq"), LOOSE);
    folder.run(&["fmt"]).ok().says(&["Formatted A.pq"]);
    folder.run(&["fmt", "--check"]).ok().says(&["0 of 2 files"]);
}

#[test]
fn a_file_that_does_not_parse_is_left_alone_and_the_others_are_not() {
    let (folder, broken) = (Folder::new(), "section S;\nA=1;\nB=(;\n");
    folder.write("A.pq", broken).write("B.pq", LOOSE);
    folder.run(&["fmt"]).fails(&["pqfold::syntax", "A.pq:3:4", "Left 1 alone"]);
    assert_eq!((&*folder.read("A.pq"), &*folder.read("B.pq")), (broken, TIDY));
}

#[test]
fn the_encoding_and_the_line_ends_are_kept() {
    type Save = fn(&str) -> Vec<u8>;
    let ways: [Save; 7] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{FEFF}{text}").into(),
        |text| format!("{text}\u{1A}").into(),
        |text| format!("\u{FEFF}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| text.chars().map(|character| character as u8).collect(),
    ];
    for save in ways {
        let folder = Folder::new();
        folder.write("Q.pq", save("let a=\"café\"\nin a")).run(&["fmt"]).ok();
        assert_eq!(std::fs::read(folder.path("Q.pq")).unwrap(), save("let\n    a = \"café\"\nin\n    a\n"));
    }
    let folder = Folder::new();
    folder.write("Q.pq", "{\"a\nb\",\r\n1}").run(&["fmt"]).ok();
    assert_eq!(folder.read("Q.pq"), "{\r\n    \"a\nb\", 1\r\n}\r\n");
}

#[test]
fn the_settings_give_the_width_and_what_to_pass_over() {
    let (folder, list) = (Folder::new(), "{1000000,2000000,3000000}");
    folder.write("pqfold.toml", "line_width = 20\nexclude = ['vendor']").write("inner/pqfold.toml", "");
    let others = ["vendor/V.pq", ".hidden/H.pq", "inner/I.pq"];
    for name in others.into_iter().chain(["Q.pq"]) {
        folder.write(name, list);
    }
    folder.run(&["fmt"]).ok();
    folder.run(&["fmt", "vendor/V.pq"]).ok();
    assert_eq!(folder.read("Q.pq"), "{\n    1000000,\n    2000000, 3000000\n}\n");
    assert!(others.iter().all(|name| folder.read(name) == list));
    folder.run(&["fmt", "--line-width", "80"]).ok();
    assert_eq!(folder.read("Q.pq"), "{1000000, 2000000, 3000000}\n");
    folder.run(&["fmt", "--line-width", "3"]).exits(2).says(&["from 20"]);
    folder.run(&["fmt", "Absent.pq"]).exits(2).says(&["no file or folder Absent.pq"]);
    folder.run(&["fmt", "pqfold.toml"]).exits(2).says(&["cannot format pqfold.toml"]);
}

#[test]
fn standard_input_goes_to_standard_output() {
    let folder = Folder::new();
    let input = std::fs::File::open(folder.write("Q.pq", LOOSE).path("Q.pq")).unwrap();
    assert_eq!(Run::of(folder.command(&["fmt", "-"]).stdin(input)).ok().stdout, TIDY);
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_only_if_it_is_named_and_a_read_only_file_stays() {
    let (folder, other) = (Folder::new(), Folder::new());
    std::os::unix::fs::symlink(other.write("Q.pq", LOOSE).path("Q.pq"), folder.path("Link.pq")).unwrap();
    folder.run(&["fmt"]).ok();
    assert_eq!(other.read("Q.pq"), LOOSE);
    folder.run(&["fmt", "Link.pq"]).ok();
    assert!(other.read("Q.pq") == TIDY && folder.path("Link.pq").is_symlink());
    let permissions = std::os::unix::fs::PermissionsExt::from_mode(0o444);
    std::fs::set_permissions(folder.write("Q.pq", LOOSE).path("Q.pq"), permissions).unwrap();
    folder.run(&["fmt"]).fails(&["read-only"]);
}

#[test]
fn in_tmdl_only_the_m_changes() {
    let parameter = format!("\"{}\" meta [", "x".repeat(120));
    let model = |[inline, grown, fenced, source]: [&str; 4]| {
        format!(
            "expression P = {parameter}{inline}]\n\tlineageTag: 1\n\nexpression G ={grown}\n\n\
             expression F = ```\n{fenced}\n\t\t```\n\tqueryGroup: A\n\ntable T\n\tmeasure M = SUM( T[a] )+1\n\n\
             \tpartition C = calculated\n\t\tsource = ROW(\"a\",1)\n\n\
             \tpartition T = m\n\t\tmode: import\n\t\tsource =\n{source}\n\n\tannotation A = {{\"a\":1}}\n"
        )
    };
    let loose = model(["A=1", " let a=1 in a", "\t\tf(\"a \n\n\t\t b\",1)", "\t\t\t\tlet a=1,\n\n\t\t\t\tb=2 in b"]);
    let tidy = model([
        "A = 1",
        "\n\t\tlet\n\t\t    a = 1\n\t\tin\n\t\t    a",
        "\t\tf(\n\t\t    \"a \n\n\t\t b\",\n\t\t    1\n\t\t)",
        "\t\t\t\tlet\n\t\t\t\t    a = 1,\n\n\t\t\t\t    b = 2\n\t\t\t\tin\n\t\t\t\t    b",
    ]);
    for line_end in ["\n", "\r\n"] {
        let folder = Folder::new();
        folder.write("model.tmdl", loose.replace('\n', line_end)).run(&["fmt"]).ok();
        assert_eq!(folder.read("model.tmdl"), tidy.replace('\n', line_end));
        folder.run(&["fmt", "--check"]).ok();
    }
    let (folder, broken) = (Folder::new(), loose.replace("b=2", "b=)"));
    folder.write("model.tmdl", &broken).run(&["fmt"]).fails(&["model.tmdl:24:7"]);
    assert_eq!(folder.read("model.tmdl"), broken);
}

#[test]
fn in_a_gen1_dataflow_only_the_m_changes() {
    let export = |m: &str| format!("{{ \"name\":\"D\",\n\"pbi:mashup\":{{\"document\" : \"{m}\"}} }}");
    let folder = Folder::new();
    folder.write("D.json", export(r#"section S;\r\nshared A=\"a\";"#)).write("data.json", "[1]").run(&["fmt"]).ok();
    assert_eq!(folder.read("D.json"), export(r#"section S;\r\nshared A = \"a\";\r\n"#));
}

#[test]
fn a_workspace_gives_the_same_sql_afterwards() {
    let (folder, example) = (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/workspace"));
    for file in walkdir::WalkDir::new(&example).into_iter().map(Result::unwrap).filter(|file| file.path().is_file()) {
        folder
            .write(file.path().strip_prefix(&example).unwrap().to_str().unwrap(), std::fs::read(file.path()).unwrap());
    }
    let sql = || folder.run(&["sql", "--offline", "--now", "2026-03-15"]).says(&["SELECT"]).stdout;
    let before = sql();
    folder.run(&["fmt", "--line-width", "40"]).ok().says(&["mashup.pq", "Sales.tmdl"]);
    assert_eq!(sql(), before);
}
