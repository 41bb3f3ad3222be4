//! What differs between Windows, macOS and Linux: the case and the form of paths, line ends, and open files.

use crate::folder::{Folder, ORDERS};

const ROW: &str = r#"#table(type table [n = number], {{1}})"#;

fn ignores_case(folder: &Folder) -> bool {
    folder.write("probe", "").path("PROBE").exists()
}

/// A project whose query `Q` goes to `target` at `url`.
fn loading(url: &str, target: &str) -> Folder {
    let folder = Folder::new();
    let settings = format!("[connection.out]\nurl = '{url}'\n[query.Q.destination]\nconnection = 'out'\n{target}\n");
    folder.write("Q.pq", ROW).write("pqfold.toml", settings);
    folder
}

#[test]
fn a_checkout_with_other_line_ends_changes_nothing() {
    let folder = Folder::shop("");
    folder.write("Bad.pq", format!("Table.TransformColumns(\n{ORDERS},\n{{\"customer\", Text.Proper}})\n"));
    folder.write("Good.pq", format!("Table.SelectRows({ORDERS}, each [customer] = \"two\nlines\")\n"));
    for command in [&["lock"][..], &["snapshot", "--update"], &["check", "--write-baseline"]] {
        folder.run(command).ok();
    }
    for (path, bytes) in folder.contents().into_iter().filter(|(path, _)| !path.ends_with("erp.db")) {
        std::fs::write(path, String::from_utf8(bytes).unwrap().replace('\n', "\r\n")).unwrap();
    }
    for command in [&["lock", "--check"][..], &["snapshot"], &["check"]] {
        folder.run(command).ok();
    }
    folder.run(&["check", "--no-baseline"]).fails(&["Text.Proper"]);
}

#[test]
fn a_url_takes_an_absolute_path_in_each_spelling() {
    let elsewhere = Folder::new();
    let mut kinds = vec![("sqlite", "table = 't'", ""), ("file", "file = 't.csv'", "/t.csv")];
    kinds.extend(cfg!(feature = "delta").then_some(("delta", "table = 't'", "/t/_delta_log")));
    for (scheme, target, made) in kinds {
        for spelling in 0..3 {
            let name = format!("{scheme} é {spelling}");
            let native = elsewhere.path(&name).display().to_string();
            let slashed = native.replace('\\', "/");
            let paths = [native, format!("///{}", slashed.trim_start_matches('/')), slashed];
            loading(&format!("{scheme}:{}", paths[spelling]), target).run(&["refresh"]).ok();
            assert!(elsewhere.path(&(name + made)).exists(), "{scheme}:{}", paths[spelling]);
        }
    }
}

#[test]
fn backslashes_in_double_quotes_are_named_as_the_cause() {
    let folder = loading("file:out", "file = 'a.csv'");
    let settings = folder.read("pqfold.toml");
    for wrong in [
        settings.replace("'file:out'", r#""file:C:\temp\new""#),
        settings.replace("'file:out'", r#""sqlite:C:\temp\new.db""#),
        format!("{settings}[paths]\n\"C:\\temp\" = 'data'"),
        format!("workbook = \"books\\new.xlsx\"\n{settings}"),
        format!("workbook = \"C:\\Data\\a.xlsx\"\n{settings}"),
    ] {
        let run = folder.write("pqfold.toml", wrong).run(&["refresh"]).says(&["single quotes"]);
        assert_ne!(run.code, Some(0));
    }
}

#[test]
fn a_file_is_guarded_in_whatever_case_it_is_named() {
    let folder = loading("file:.", "file = 'Book.xlsx'");
    let run = folder.write("book.xlsx", "someone's work").run(&["refresh"]);
    assert_eq!(folder.read("book.xlsx"), "someone's work");
    if ignores_case(&folder) {
        run.fails(&["someone else has saved"])
    } else {
        run.ok()
    };
}

#[test]
fn two_queries_share_a_destination_if_the_disk_takes_their_names_for_one() {
    let mut kinds = vec![("file:out", "file = 'rows.csv'")];
    kinds.extend(cfg!(feature = "delta").then_some(("delta:out", "table = 'rows'")));
    for (url, target) in kinds {
        let other = format!("[query.R.destination]\nconnection = 'out'\n{}", target.replace("rows", "Rows"));
        let folder = loading(url, &format!("{target}\n{other}"));
        let run = folder.write("R.pq", ROW).run(&["refresh"]);
        assert_eq!(run.stderr.contains("each replaces the other's rows"), ignores_case(&folder), "{run:#?}");
    }
}

#[test]
fn a_query_that_is_renamed_only_in_case_keeps_a_snapshot() {
    let folder = Folder::shop("");
    folder.write("Orders.pq", ORDERS).run(&["snapshot", "--update"]).ok();
    folder.remove("Orders.pq");
    folder.write("orders.pq", ORDERS).run(&["snapshot", "--update"]).ok();
    let names = folder.path("snapshots").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(Vec::from_iter(names), ["orders.sql"]);
}

#[test]
fn a_target_in_another_case_is_the_project_s_own_query() {
    let folder = Folder::shop("");
    let run = folder.write("queries/Orders.pq", ORDERS).run(&["check", "--format=json", "QUERIES/orders.pq"]);
    match ignores_case(&folder) {
        true => assert_eq!(run.ok().json()["queries"][0]["id"], "Orders"),
        false => drop(run.exits(2)),
    }
}

#[test]
fn a_path_of_any_length_stays_inside_the_project() {
    let (folder, deep) = (Folder::shop(""), "a folder with a long name/".repeat(11));
    folder.write(&format!("{deep}Deep.Dataflow/mashup.pq"), "section S; shared Deep = 1;");
    folder.write(&format!("{deep}Deep.Dataflow/queryMetadata.json"), "{}");
    assert_eq!(folder.check(&[]).ok().query("Deep")["file"], format!("{deep}Deep.Dataflow/mashup.pq"));
    folder.run(&["snapshot", "--update"]).ok();
    folder.run(&["init"]).says(&["already there"]).never_says(r"\\?\");
}

#[test]
fn a_file_can_be_replaced_by_what_is_read_from_it() {
    let folder = Folder::new();
    folder.write("a.csv", "1\n2\n");
    folder.run(&["eval", "-e", r#"Table.Skip(Csv.Document(File.Contents("a.csv")))"#, "--output", "a.csv"]).ok();
    assert_eq!(folder.read("a.csv"), "Column1\n2\n");
}

#[cfg(windows)]
mod windows {
    use std::fs::File;
    use std::os::windows::fs::OpenOptionsExt;

    use super::*;

    #[test]
    fn a_file_that_is_open_in_excel_stays_and_the_cause_is_named() {
        const OTHERS_MAY_READ: u32 = 1;
        let folder = loading("file:out", "file = 'a.csv'");
        let path = folder.write("out/a.csv", "n\n7\n").path("out/a.csv");
        let excel = File::options().read(true).share_mode(OTHERS_MAY_READ).open(path).unwrap();
        folder.run(&["refresh"]).fails(&["open in another program"]);
        assert_eq!(folder.read("out/a.csv"), "n\n7\n");
        assert_eq!(folder.path("out").read_dir().unwrap().count(), 1);
        drop(excel);
        folder.run(&["refresh"]).ok();
        assert_eq!(folder.read("out/a.csv"), "n\n1\n");
    }

    #[test]
    fn a_name_that_would_mean_something_else_is_refused() {
        for name in ["nul.csv", "Com1.csv", "sales.csv:2025.csv", "dot./a.csv"] {
            loading("file:out", &format!("file = '{name}'")).run(&["refresh"]).fails(&["Windows does not allow"]);
        }
    }

    #[test]
    fn a_file_that_is_marked_as_hidden_says_so() {
        const HIDDEN: u32 = 2;
        let folder = Folder::new();
        folder.write("data/a.csv", "");
        File::options().write(true).create_new(true).attributes(HIDDEN).open(folder.path("data/desktop.ini")).unwrap();
        let shown = r#"Table.SelectRows(Folder.Files("data"), each [Attributes]?[Hidden]? <> true)[Name]"#;
        assert_eq!(folder.eval(shown, &[]), r#"{"a.csv"}"#);
    }
}
