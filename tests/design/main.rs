//! The rules of `docs/architecture.md` that can be read off the source.

use std::path::{Path, PathBuf};

/// The modules, in the order of the table in the manual.
fn layers() -> Vec<String> {
    let manual = std::fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let table =
        manual.lines().skip_while(|line| !line.starts_with("| Module")).take_while(|line| line.starts_with('|'));
    table.filter_map(|row| Some(row.strip_prefix("| `")?.split_once('`')?.0.to_owned())).collect()
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Each file of a module, without its comments.
fn code_of(module: &str) -> Vec<(PathBuf, String)> {
    let files = walkdir::WalkDir::new(root().join("src").join(module)).into_iter().map(Result::unwrap);
    let code = |path: PathBuf| {
        let text = std::fs::read_to_string(&path).unwrap();
        (path, text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n"))
    };
    files.filter(|file| file.file_type().is_file()).map(|file| code(file.into_path())).collect()
}

/// What follows each `crate::`, also inside `crate::{a, b}`.
fn imports(code: &str) -> Vec<&str> {
    let is_separator = |character: char| !character.is_alphanumeric() && character != '_';
    let first_names = |path: &'_ str| -> usize {
        if path.starts_with('{') { path.find(';') } else { path.find(is_separator) }.unwrap_or(0)
    };
    code.split("crate::").skip(1).flat_map(|path| path[..first_names(path)].split(is_separator)).collect()
}

#[test]
fn the_manual_lists_every_module() {
    let folders = std::fs::read_dir(root().join("src")).unwrap().map(|entry| entry.unwrap().path());
    let mut folders: Vec<String> = folders
        .filter(|path| path.is_dir())
        .map(|path| path.file_name().unwrap().to_str().unwrap().to_owned())
        .collect();
    let mut listed = layers();
    folders.sort();
    listed.sort();
    assert_eq!(listed, folders);
}

#[test]
fn imports_are_found_in_both_spellings() {
    assert_eq!(imports("use crate::plan::Expr;"), ["plan"]);
    assert!(imports("use crate::{exec, fold::Cut};").contains(&"fold"));
}

#[test]
fn a_module_imports_only_from_those_above_it() {
    let layers = layers();
    for (position, module) in layers.iter().enumerate() {
        for (file, code) in code_of(module) {
            let product = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let below =
                imports(product).into_iter().find(|name| layers[position + 1..].iter().any(|layer| layer == name));
            assert_eq!(below, None, "in {}", file.display());
        }
    }
}

fn is_test(file: &Path) -> bool {
    file.strip_prefix(root()).unwrap().iter().any(|part| part.to_string_lossy().starts_with("tests"))
}

fn assert_absent(modules: &[String], words: &[&str]) {
    assert!(!modules.is_empty());
    for (file, code) in modules.iter().flat_map(|module| code_of(module)) {
        let product = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
        assert_eq!(
            words.iter().find(|word| !is_test(&file) && product.contains(**word)),
            None,
            "in {}",
            file.display()
        );
    }
}

#[test]
fn the_compiler_does_no_io() {
    let pure: Vec<String> = layers().into_iter().take_while(|module| module != "connect").collect();
    assert_absent(&pure, &["fs::read", "fs::write", "File::", "OpenOptions", "std::net", "std::env", "std::process"]);
}

#[test]
fn the_library_reaches_data_only_through_the_host_and_the_engine() {
    assert_absent(&["library".into()], &["crate::exec", "crate::fold", "std::net", "std::env"]);
}

#[test]
fn the_splitter_knows_no_language() {
    assert_absent(&["fold".into()], &["Dialect", "dialect", "SELECT"]);
}

#[test]
fn a_workspace_is_read_only_through_files() {
    let of_the_disk =
        ["fs::", "read_dir", "WalkDir", ".exists()", ".is_file()", ".is_dir()", "symlink", "canonicalize"];
    // The second writes the lock file and the snapshots.
    let is_exempt = |file: &Path| is_test(file) || file.ends_with("files.rs") || file.ends_with("own_files.rs");
    for (file, code) in code_of("workspace").iter().filter(|(file, _)| !is_exempt(file)) {
        assert_eq!(of_the_disk.iter().find(|word| code.contains(**word)), None, "in {}", file.display());
    }
}

#[test]
fn only_the_command_line_prints() {
    let quiet: Vec<String> = layers().into_iter().filter(|module| module != "cli").collect();
    assert_absent(&quiet, &["println!", "print!", "dbg!"]);
}

#[test]
fn nothing_assumes_unix() {
    assert_absent(&layers(), &["os::unix", "\"/tmp", "\"/dev/"]);
}

/// On Windows they give paths that start with `\\?\`, and cannot replace an open file. `connect::disk` has both.
#[test]
fn only_one_file_resolves_and_replaces_paths() {
    let code = layers().into_iter().flat_map(|module| code_of(&module));
    let users =
        code.filter(|(file, code)| !is_test(file) && (code.contains("canonicalize(") || code.contains(".persist(")));
    assert_eq!(Vec::from_iter(users.map(|(file, _)| file)), [root().join("src/connect/disk.rs")]);
}

/// Other words for the engines than the names of their folders.
const ENGINE_WORDS: [&str; 12] = [
    "kusto",
    "kql",
    "dataexplorer",
    "sql server",
    "sql.database",
    "mssql",
    "tsql",
    "t-sql",
    "synapse",
    "tiberius",
    "mariadb",
    "deltalake::",
];

/// The first word for an engine in some code. Delta is also a word of its own, and a cargo feature.
fn engine_named(code: &str) -> Option<String> {
    let folders = std::fs::read_dir(root().join("src/connectors")).unwrap().map(|entry| entry.unwrap().path());
    let with_dialects = folders.filter(|folder| folder.join("dialect").is_dir());
    let names = with_dialects.map(|folder| folder.file_name().unwrap().to_str().unwrap().to_owned());
    let code = code.to_lowercase();
    names
        .chain(ENGINE_WORDS.map(String::from))
        .chain(["delta:\"".into(), "::delta".into()])
        .find(|word| code.contains(word))
}

#[test]
fn engines_are_found_by_any_of_their_names() {
    assert_eq!(engine_named("if dialect == POSTGRES {").as_deref(), Some("postgres"));
    assert_eq!(engine_named(r#"names().language == "tsql""#).as_deref(), Some("tsql"));
    assert_eq!(engine_named("TimeDelta::seconds(1)"), None);
}

#[test]
fn no_code_outside_connectors_names_an_engine() {
    let mut named = Vec::new();
    for (file, code) in layers().iter().filter(|module| *module != "connectors").flat_map(|module| code_of(module)) {
        // The sample project, the examples in `--help` and M's enumerations are what a user would write.
        if is_test(&file) || file.starts_with(root().join("src/cli/demo")) {
            continue;
        }
        let product = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let is_exempt = |line: &str| line.contains("Examples:") || line.contains("(\"SparkProtocol.");
        let lines = product.lines().filter(|line| !is_exempt(line) && engine_named(line).is_some());
        named.extend(lines.map(|line| format!("{}: {}", file.display(), line.trim())));
    }
    assert!(named.is_empty(), "{}", named.join("\n"));
}
