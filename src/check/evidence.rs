//! The table of what Power Query folds, by published sources.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use foldhash::HashMap;
use serde::Deserialize;

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Folds {
    Yes,
    No,
    Disputed,
}

/// The file explains each key.
#[derive(Deserialize)]
pub struct Row {
    forms: Vec<String>,
    #[serde(default)]
    case: String,
    pub folds: Folds,
    sources: Vec<String>,
    #[serde(default)]
    pub options: usize,
    #[serde(default)]
    pub anywhere: bool,
    #[serde(default)]
    pub as_a_whole: bool,
    #[serde(alias = "column", alias = "total", alias = "table")]
    example: String,
    instead: Option<String>,
    given: Option<String>,
}

#[derive(Deserialize)]
struct Evidence {
    sources: BTreeMap<String, Source>,
    topic: Vec<Topic>,
}

#[derive(Deserialize)]
struct Source {
    title: String,
}

#[derive(Deserialize)]
struct Topic {
    row: Vec<Row>,
}

static EVIDENCE: LazyLock<Evidence> = LazyLock::new(|| {
    toml::from_str(include_str!("../../evidence/power-query.toml")).expect("tests/gate reads the same file")
});

static BY_FORM: LazyLock<HashMap<(&str, &str), &Row>> = LazyLock::new(|| {
    let rows = EVIDENCE.topic.iter().flat_map(|topic| &topic.row);
    rows.flat_map(|row| row.forms.iter().map(move |form| ((form.as_str(), row.case.as_str()), row))).collect()
});

pub fn find(form: &str, case: &str) -> Option<&'static Row> {
    let rows: &HashMap<(&str, &str), &'static Row> = &BY_FORM;
    rows.get(&(form, case)).copied()
}

impl Row {
    /// The title of the source that weighs most or, in a dispute, of the one that says no.
    pub fn source(&self) -> &'static str {
        self.sources.first().and_then(|key| EVIDENCE.sources.get(key)).map_or("", |source| &source.title)
    }

    /// A sentence that shows what folds in the place of `form`, if something does.
    pub fn rewrite(&self, form: &str) -> Option<String> {
        let (before, after) = (self.example.replace("FORM", form), self.instead.as_ref()?);
        let given = self.given.as_ref().map(|given| format!(", {given}")).unwrap_or_default();
        Some(format!("In place of `{before}`, write `{after}`. It folds, and gives the same result{given}."))
    }
}
