//! Lineage by column, and the report that shows it.

mod affected;
mod behaviour;
mod report;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeMap;
use std::path::Path;

use support::Folder;

fn example_workspace() -> Folder {
    let (folder, root) = (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/workspace"));
    for entry in walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap).filter(|entry| entry.path().is_file()) {
        folder.write(entry.path().strip_prefix(&root).unwrap().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
    }
    folder
}

/// How each `NAME.COLUMN` depends on the subject. `NAME.*` stands for the rows, and `NAME` for all of it.
fn affected(folder: &Folder, subject: &str, flags: &[&str]) -> BTreeMap<String, String> {
    let answer = folder.run(&[&["graph", "--affected-by", subject, "--format", "json"], flags].concat()).ok().json();
    let mut found = BTreeMap::new();
    for entry in answer["affected"].as_array().unwrap() {
        let name = entry["name"].as_str().unwrap().trim_start_matches("dbo.");
        let name = if entry["kind"] == "query" {
            name.to_owned()
        } else {
            format!("{} {name}", entry["kind"].as_str().unwrap())
        };
        found.insert(name.clone(), entry["dependence"].as_str().unwrap().to_owned());
        found.extend(entry["rows"].as_str().map(|how| (format!("{name}.*"), how.to_owned())));
        for column in entry["columns"].as_array().unwrap() {
            found.insert(
                format!("{name}.{}", column["name"].as_str().unwrap()),
                column["dependence"].as_str().unwrap().to_owned(),
            );
        }
    }
    found
}
