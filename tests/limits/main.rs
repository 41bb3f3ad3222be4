//! Each limit of `docs/limits.md` gives a short refusal, and ordinary sizes are far from it.

use std::process::Command;

/// The exit code, standard output and standard error.
fn run(mut command: Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).trim().to_owned();
    (output.status.code().expect("a signal ended it"), text(output.stdout), text(output.stderr))
}

fn eval(source: &str, options: &[&str]) -> (i32, String, String) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("q.pq"), source).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_pqfold"));
    command.current_dir(folder.path()).args(["eval", "q.pq", "--format", "m"]).args(options);
    run(command)
}

#[track_caller]
fn assert_refused((code, _, error): (i32, String, String), fragment: &str) {
    assert!(code == 1 && error.contains(fragment) && error.len() < 2000, "{code}: {error}");
}

#[track_caller]
fn refused(source: &str, fragment: &str) {
    assert_refused(eval(source, &[]), fragment);
}

#[track_caller]
fn gives(source: &str, expected: &str) {
    assert_eq!(eval(source, &[]), (0, expected.to_owned(), String::new()));
}

#[test]
fn nesting_of_source() {
    let nested = |depth: usize| format!("{}1{}", "Number.Abs(".repeat(depth), ")".repeat(depth));
    gives(&nested(3000), "1");
    refused(&nested(200_000), "nested");
}

#[test]
fn size_of_a_file_of_m() {
    refused(&" ".repeat((64 << 20) + 1), "larger than 64 MB");
}

#[test]
fn recursion() {
    let count = |to: usize| format!("let f = (n) => if n = {to} then n else @f(n + 1) in try f(0) otherwise 0");
    gives(&count(50_000), "50000");
    refused(&count(usize::MAX), "100000 levels deep");
    refused("let f = (n) => [x = @f(n + 1)[x]] in f(0)[x]", "100000 levels deep");
}

#[test]
fn size_of_a_text_or_a_binary() {
    refused(r#"try Text.Repeat("ab", 2000000000) otherwise 0"#, "512 MB");
    refused(r#"List.Accumulate({1..60}, "ab", (all, _) => all & all)"#, "512 MB");
    refused(r#"Text.PadStart("", 2000000000)"#, "512 MB");
}

#[test]
fn items_of_a_list() {
    gives("List.Count({1..2000000000})", "2000000000");
    gives(
        "{List.Last({1..2000000000}), List.Count(List.Transform({1..2000000000}, each 0) & {1})}",
        "{2000000000, 2000000001}",
    );
    refused("List.Sort({1..2000000000})", "40000000 items");
    refused("List.Buffer({1..2000000000})", "40000000 items");
}

#[test]
fn decompressed_size() {
    use std::io::Write;
    // Deflate blocks that were flushed can follow each other.
    let mut block = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::best());
    block.write_all(&[0; 1 << 20]).and_then(|()| block.flush()).unwrap();
    let bomb = format!(
        r#"Binary.Combine(List.Repeat({{Binary.FromText("{}", BinaryEncoding.Hex)}}, 4000))"#,
        hex::encode(block.get_ref())
    );
    refused(&format!("Binary.Length(Binary.Decompress({bomb}, Compression.Deflate))"), "512 MB");
}

#[test]
fn nesting_of_documents_and_values() {
    refused(r#"Json.Document(Text.Repeat("[", 100000))"#, "1000");
    refused(r#"Xml.Tables(Text.Repeat("<a>", 100000))"#, "1000");
    refused("List.Accumulate({1..50000}, {}, (inner, _) => {inner})", "1000 levels deep");
    refused("List.Distinct({List.Accumulate({1..5000}, {}, (inner, _) => {inner})})", "200 levels deep");
    gives("List.Count(List.Accumulate({1..300000}, {}, (inner, _) => {inner}))", "1");
}

#[test]
fn columns_of_a_table() {
    refused("#table(2000000000, {})", "columns");
    refused(r#"Table.SplitColumn(#table({"a"}, {}), "a", each {}, 2000000000)"#, "columns");
}

#[test]
fn cyclic_values_and_references() {
    refused("let a = b, b = a in a", "cyclic reference");
    refused("let l = {0, @l} in l", "may contain itself");
    refused("let l = {0, @l} in l = l", "levels deep");
    refused("let r = [self = @r] in r", "may contain itself");
}

#[test]
fn a_query_of_three_thousand_steps() {
    let steps = (1..=3000).map(|n| format!(r#"s{n} = Table.TransformColumns(s{}, {{"a", each _ + 1}})"#, n - 1));
    gives(
        &format!(r#"let s0 = #table({{"a"}}, {{{{0}}}}), {} in s3000{{0}}[a]"#, steps.collect::<Vec<_>>().join(",\n")),
        "3000",
    );
}

#[test]
fn a_timeout_ends_any_loop_and_no_try_catches_it() {
    for endless in
        ["List.Sum({1..9000000000000})", "let f = (n) => if n = 0 then 0 else @f(n - 1) + @f(n - 1) in f(99)"]
    {
        assert_refused(eval(&format!("try ({endless}) otherwise 0"), &["--timeout", "0.2"]), "timed out after 0.2 s");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn many_large_values_under_a_memory_cap() {
    let texts = r#"List.Count(List.Buffer(List.Transform({1..1000}, each Text.Repeat("0123456789", 2000000) & "")))"#;
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -v 4000000 && exec "$0" eval -e "$1""#, env!("CARGO_BIN_EXE_pqfold"), texts]);
    assert_refused(run(command), "memory that it may use");
}

const SPILLING: &str =
    r#"try Table.Sort(Table.FromColumns({{1..50000}}), {"Column1", Order.Descending})[Column1]{0} otherwise 0"#;

#[test]
fn the_budget_is_a_size_with_its_unit() {
    for size in ["100KB", "0.1 MiB", "100k"] {
        let (code, output, log) = eval(SPILLING, &["--memory", size, "-v"]);
        assert!(code == 0 && output == "50000" && log.contains("Rows spill to"), "{size}: {output} {log}");
    }
    assert_eq!(eval(SPILLING, &["--memory", "1GB", "-v"]), (0, "50000".into(), String::new()));
    for size in ["400", "0MB", "MB", "4 apples", "nanMB"] {
        let (code, _, error) = eval("1", &["--memory", size]);
        assert!(code == 2 && error.contains("such as 400MB"), "{size}: {error}");
    }
}

/// A limit on the size of files fails a write as a full disk does.
#[cfg(unix)]
#[test]
fn a_spill_that_cannot_be_written() {
    let folder = tempfile::tempdir().unwrap();
    for (setup, temporary) in [("trap '' XFSZ; ulimit -f 20", folder.path().into()), ("", folder.path().join("absent"))]
    {
        let (mut command, script) =
            (Command::new("sh"), format!("{setup}\n{}", r#"exec "$0" eval -e "$1" --memory 100KB"#));
        command.args(["-c", &script, env!("CARGO_BIN_EXE_pqfold"), SPILLING]).env("TMPDIR", temporary);
        assert_refused(run(command), "Rows that do not fit in memory");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_spill_has_no_name_and_does_not_outlast_a_kill() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_pqfold"));
    command.args(["eval", "-e", r#"Table.Sort(Table.FromColumns({{1..200000}}), "Column1")"#, "--memory", "1MB"]);
    command.args(["--format", "csv"]).env("TMPDIR", folder.path()).stdout(std::process::Stdio::piped());
    let mut child = command.spawn().unwrap();
    // It stops in the middle of the merge, since nobody reads on.
    std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0; 100]).unwrap();
    let open = std::fs::read_dir(format!("/proc/{}/fd", child.id())).unwrap().flatten();
    let spills = open.filter(|file| file.path().read_link().is_ok_and(|path| path.starts_with(folder.path()))).count();
    let named = folder.path().read_dir().unwrap().count();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(spills > 0 && named == 0 && folder.path().read_dir().unwrap().count() == 0, "{spills} {named}");
}

#[test]
fn buckets_of_a_query() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("Days.pq"), r#"#table(type table [day = date], {{#date(2025, 1, 1)}})"#).unwrap();
    let refresh = |past: &str, options: &[&str]| {
        let settings = format!(
            "require_folding = false\n[query.Days.incremental]\ncolumn = 'day'\npast = '{past}'\nbucket = 'day'"
        );
        std::fs::write(folder.path().join("pqfold.toml"), settings).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_pqfold"));
        command.current_dir(folder.path()).args(["refresh", "--now", "2025-06-01T00:00:00"]).args(options);
        let (code, output, error) = run(command);
        (code, output + &error)
    };
    assert_eq!(refresh("30 years", &[]).0, 0);
    for (code, said) in [refresh("2000 years", &[]), refresh("1 year", &["--from", "0001-01-01"])] {
        assert!(code != 0 && said.contains("more than 100000 buckets"), "{code}: {said}");
    }
}

#[test]
fn wide_rows_come_in_small_batches() {
    let folder = tempfile::tempdir().unwrap();
    let computed =
        r#"Table.AddColumn(Table.FromColumns({{1..200}}), "x", each Text.Repeat("x", 200000 + 0 * [Column1]))"#;
    let mut command = Command::new(env!("CARGO_BIN_EXE_pqfold"));
    command.current_dir(folder.path()).args(["eval", "-e", computed, "--output", "wide.parquet"]);
    assert_eq!(run(command).0, 0);
    let mut options = pqfold::Options::default();
    std::fs::write(folder.path().join("pqfold.toml"), "").unwrap();
    options.project = Some(folder.path().into());
    let session = pqfold::Session::open(&options).unwrap();
    for table in [computed, r#"Parquet.Document(File.Contents("wide.parquet"))"#] {
        let batches = session.evaluate(table).unwrap().record_batches().unwrap();
        let rows: Vec<usize> = batches.map(|batch| batch.unwrap().num_rows()).collect();
        assert!(rows.iter().sum::<usize>() == 200 && rows.iter().all(|rows| *rows <= 32), "{rows:?}");
    }
}
