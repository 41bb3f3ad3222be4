//! The formats and the files that `eval` writes.

use crate::folder::Folder;

#[test]
fn every_format_is_written() {
    let (folder, table) = (Folder::new(), r#"#table({"a", "b"}, {{1, "=x,y"}, {22, null}})"#);
    let eval = |options: &[&str]| folder.run(&[&["eval", "-e", table], options].concat()).exits(0).stdout;
    assert_eq!(eval(&[]), "  a  b\nany  any\n───  ────\n  1  =x,y\n 22  null\n2 rows\n");
    assert_eq!(eval(&["--format", "csv"]).replace('\r', ""), "a,b\n1,\"'=x,y\"\n22,\n");

    assert_eq!(["t.parquet", "t.arrow"].map(|file| eval(&["--output", file])), ["", ""]);
    assert_eq!(folder.eval(&format!(r#"Parquet.Document(File.Contents("t.parquet")) = {table}"#), &[]), "true");
    let arrow = arrow::ipc::reader::FileReader::try_new(std::fs::File::open(folder.path("t.arrow")).unwrap(), None);
    assert_eq!(arrow.unwrap().map(|batch| batch.unwrap().num_rows()).sum::<usize>(), 2);
}

#[test]
fn an_error_cell_is_shown_in_its_place_and_fails_the_command() {
    let run = Folder::new().run(&["eval", "-e", r#"#table({"a"}, {{1}, {error "bad"}})"#]).exits(1);
    assert!(run.stdout.contains("Error") && run.stderr.contains("row 2, column 'a'"), "{run:?}");
}

#[test]
fn an_output_file_is_replaced_only_if_all_goes_well() {
    let folder = Folder::new();
    let write = |m: &str| folder.run(&["eval", "--format", "json", "--output", "out.json", "--limit", "2", "-e", m]);
    write("{1..9}").exits(0);
    write(r#"#table({"a"}, {{1}, {error "no"}})"#).exits(1).says(&["row 2", "'a'"]);
    assert_eq!(folder.contents(), [(folder.path("out.json"), b"[1,2]\n".to_vec())]);
}

#[cfg(unix)]
#[test]
fn an_output_goes_through_a_link_and_never_over_a_read_only_file() {
    let folder = Folder::new();
    std::os::unix::fs::symlink(folder.write("real.json", "1").path("real.json"), folder.path("link.json")).unwrap();
    folder.run(&["eval", "-e", "2", "-o", "link.json"]).exits(0);
    let read_only = std::os::unix::fs::PermissionsExt::from_mode(0o444);
    std::fs::set_permissions(folder.path("real.json"), read_only).unwrap();
    folder.run(&["eval", "-e", "3", "-o", "real.json"]).exits(1).says(&["read-only"]);
    folder.run(&["eval", "-e", "4", "-o", "out.xls"]).exits(2).says(&["no .xls files"]);
    assert_eq!(folder.contents(), [(folder.path("real.json"), b"2\n".to_vec())]);
}

#[test]
fn csv_has_every_row_in_order_with_padded_dates_and_decimals() {
    let table = r#"Table.AddIndexColumn(Table.Repeat(#table(5, {{#date(7, 1, 2), #datetime(2024, 12, 31, 3, 4, 5),
        #datetime(987, 6, 5, 23, 0, 0.25), Currency.From(-0.05), Currency.From(12.5)}}), 3000), "n")"#;
    let written = Folder::new().run(&["eval", "--format", "csv", "-e", table]).exits(0).stdout;
    let expected = (0..3000).map(|n| format!("0007-01-02,2024-12-31T03:04:05,0987-06-05T23:00:00.25,-0.05,12.5,{n}"));
    assert!(written.lines().skip(1).eq(expected));
}
