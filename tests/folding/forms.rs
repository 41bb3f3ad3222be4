//! Each example in `forms.txt` gives M's answer, and the manual says what the compiler does with it.

use std::fmt::Write;

use pqfold::Verdict;

use crate::answer::{Answer, is_close, is_irregular};
use crate::database::Engine;
use crate::shop::{Shop, with_tables};

const FORMS: &str = include_str!("forms.txt");
const START: &str =
    "<!-- The rest of this page is written by: PQFOLD_UPDATE_DOCS=1 cargo test --test folding manual -->\n";

/// The label, and an expression for a table.
fn example(line: &str) -> Option<(&str, String)> {
    let (label, example) = line.split_once(" | ")?;
    Some(match example.split_once(": ").filter(|(table, _)| table.bytes().all(|byte| byte.is_ascii_lowercase())) {
        Some((table, value)) => {
            (label, format!(r#"Table.SelectColumns(Table.AddColumn({table}, "x", each {value}), {{"id", "x"}})"#))
        }
        None => (label, example.to_owned()),
    })
}

#[test_on::each_source]
fn each_form_gives_the_local_value_wherever_there_is_one(shop: Shop) {
    let mut wrong = Vec::new();
    for (label, expression) in FORMS.lines().filter_map(example) {
        let local = Answer::of(shop.local.evaluate(&with_tables(&expression)))
            .unwrap_or_else(|error| panic!("{label}: {error}"));
        let may_round = expression.contains("List.Sum");
        let regular: Vec<&String> = local.rows.iter().filter(|row| !is_irregular(row)).collect();
        assert!(regular.len() * 2 > local.rows.len(), "{label}: {:?}", local.rows);
        shop.take_sent();
        let problem = shop.folded(&expression).map_or_else(Some, |folded| {
            let is_missing =
                |row: &&&String| !folded.rows.iter().any(|other| other == **row || (may_round && is_close(row, other)));
            let missing = regular.iter().find(is_missing).map(|row| format!("expected {row} in {:?}", folded.rows));
            missing.or_else(|| (folded.rows.len() != local.rows.len()).then(|| format!("{} rows", folded.rows.len())))
        });
        wrong.extend(
            problem.map(|problem| format!("{:?}, {label}: {problem}\n{}", shop.engine(), shop.take_sent().join("\n"))),
        );
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn the_manual_lists_what_folds() {
    let shop = Shop::new(Engine::Sqlite);
    let queries: Vec<String> =
        FORMS.lines().filter_map(example).map(|(_, expression)| with_tables(&expression)).collect();
    let languages = Engine::languages();
    let mut checks =
        Vec::from_iter(languages.iter().map(|language| shop.check(&queries, language.dialect).into_iter()));
    let titles: String = languages.iter().map(|language| format!(" {} |", language.title)).collect();
    let mut tables = String::new();
    for line in FORMS.lines() {
        if let Some(heading) = line.strip_prefix("## ") {
            write!(tables, "\n### {heading}\n\n| |{titles}\n|---|{}\n", "---|".repeat(languages.len())).unwrap();
        }
        if let Some((label, _)) = example(line) {
            let grades = checks.iter_mut().map(|checks| checks.next().unwrap()).map(|check| match check.verdict {
                Verdict::Full if check.diagnostics.iter().any(|finding| finding.code == "pqfold::fold::noted") => {
                    "noted"
                }
                Verdict::Full => "exact",
                Verdict::Partial => "local",
                other => panic!("{label} is {other}: {:?}", check.diagnostics),
            });
            writeln!(tables, "| {label} | {} |", Vec::from_iter(grades).join(" | ")).unwrap();
        }
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/folding.md");
    let page = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let (prose, written) = page.split_once(START).unwrap();
    if std::env::var_os("PQFOLD_UPDATE_DOCS").is_some() {
        return std::fs::write(path, [prose, START, &tables].concat()).unwrap();
    }
    assert!(written == tables, "docs/folding.md is out of date. {START}");
}
