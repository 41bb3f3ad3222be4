//! Every link of the manual leads somewhere, and so does each page and anchor that the source names.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The text files at or under these paths of the repository.
fn files(paths: &[&str]) -> Vec<(PathBuf, String)> {
    let entries = paths.iter().flat_map(|path| walkdir::WalkDir::new(root().join(path)).sort_by_file_name());
    let paths = entries.map(|entry| entry.unwrap().into_path());
    paths.filter_map(|path| std::fs::read_to_string(&path).ok().map(|text| (path, text))).collect()
}

fn pages() -> Vec<(PathBuf, String)> {
    let mut pages = files(&["README.md", "CHANGELOG.md", "docs"]);
    pages.retain(|(path, _)| path.extension().is_some_and(|extension| extension == "md"));
    pages
}

/// The lines outside blocks of code.
fn prose(page: &str) -> impl Iterator<Item = &str> {
    let mut is_code = false;
    page.lines().filter(move |line| {
        let is_fence = line.trim_start().starts_with("```");
        is_code ^= is_fence;
        !is_code && !is_fence
    })
}

/// The anchors that GitHub gives the headings of a page.
fn anchors(page: &str) -> HashSet<String> {
    let mut seen = HashMap::<String, usize>::new();
    let headings = prose(page).filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let mut name = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        name.retain(|c| c.is_alphanumeric() || c == '-' || c == '_');
        let earlier = *seen.entry(name.clone()).and_modify(|count| *count += 1).or_default();
        if earlier == 0 { name } else { format!("{name}-{earlier}") }
    };
    headings.map(anchor).collect()
}

/// Where each `[text](target)` of a page leads, if that is within the repository.
fn links(page: &str) -> Vec<&str> {
    let outside_code = prose(page).flat_map(|line| line.split('`').step_by(2));
    let targets = outside_code.flat_map(|text| text.split("](").skip(1)).filter_map(|rest| rest.split(')').next());
    targets.filter(|target| !target.contains("://")).collect()
}

fn leads_somewhere(from: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let path = if file.is_empty() { from.to_owned() } else { from.with_file_name(file) };
    match anchor {
        "" => path.exists(),
        _ => std::fs::read_to_string(path).is_ok_and(|page| anchors(&page).contains(anchor)),
    }
}

#[test]
fn a_broken_link_is_noticed() {
    let page =
        "# One\n## `a.b`, c!\n# One\n[x](a.md#b) `t[a](1)` [`y`](#one)\n```\n# Code\n[z](no.md)\n```\n[w](https://a.b)";
    assert_eq!(links(page), ["a.md#b", "#one"]);
    assert_eq!(anchors(page), HashSet::from(["one", "ab-c", "one-1"].map(String::from)));
    let readme = root().join("README.md");
    let leads = ["#licence", "docs/ci.md#verdicts", "#verdicts", "docs/ci.md#verdict", "ci.md"];
    assert_eq!(leads.map(|link| leads_somewhere(&readme, link)), [true, true, false, false, false]);
}

#[test]
fn each_link_of_the_manual_leads_somewhere() {
    let mut broken = Vec::new();
    for (path, page) in pages() {
        let links = links(&page).into_iter().filter(|link| !leads_somewhere(&path, link));
        broken.extend(links.map(|link| format!("{}: {link}", path.display())));
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn each_page_and_anchor_that_the_source_names_exists() {
    let (readme, mut named, mut broken) = (root().join("README.md"), 0, Vec::new());
    for (path, text) in files(&["src", "evidence", "examples", "Cargo.toml"]) {
        let words = text.split(|c: char| !c.is_alphanumeric() && !"/.#-_".contains(c));
        for link in words.map(|word| word.trim_end_matches('.')).filter(|word| word.starts_with("docs/")) {
            named += 1;
            if !leads_somewhere(&readme, link) {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert!(named > 0 && broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn the_readme_leads_to_each_page() {
    let readme = std::fs::read_to_string(root().join("README.md")).unwrap();
    let linked = Vec::from_iter(links(&readme).into_iter().map(|link| root().join(link)));
    for (path, _) in pages().into_iter().filter(|(path, _)| !path.ends_with("README.md")) {
        assert!(linked.contains(&path), "the README does not list {}", path.display());
    }
}
