//! The names of a query and its steps in `pqfold.toml` and `pqfold.baseline`.

use std::ops::Range;

use toml::de::{DeTable, DeValue};

use super::edits::Edits;
use super::{Refusal, Renaming};
use crate::check::baseline;
use crate::workspace::SETTINGS_FILE;
use crate::workspace::settings::{key, quoted};

/// The tables whose keys name queries.
const NAMING: [&str; 3] = ["query", "bindings", "parameters"];

fn entry<'a, 'i>(table: &'a DeTable<'i>, name: &str) -> Option<&'a toml::Spanned<DeValue<'i>>> {
    table.iter().find(|(key, _)| key.get_ref() == name).map(|(_, value)| value)
}

/// Each place where a key of `table` is written, as in `[query.A]` and `[query.A.destination]`.
fn places(text: &str, table: &str, name: &str) -> Vec<Range<usize>> {
    let mut text = text.to_owned();
    // The parser gives one place for each key. With that overwritten, it gives the next.
    let next = || {
        let document = DeTable::parse(&text).ok()?;
        let keys = entry(document.get_ref(), table)?.get_ref().as_table()?;
        let place = keys.keys().find(|key| key.get_ref() == name)?.span();
        drop(document);
        let filler = if name.starts_with('-') { "_" } else { "-" };
        text.replace_range(place.clone(), &filler.repeat(place.len()));
        Some(place)
    };
    std::iter::from_fn(next).collect()
}

impl Renaming<'_> {
    pub(super) fn in_settings(&self, edits: &mut Edits) -> Result<(), Refusal> {
        let (project, path) = (&self.analysis.project, self.analysis.path(SETTINGS_FILE));
        let Some(text) = self.analysis.texts.get(SETTINGS_FILE) else { return Ok(()) };
        let Ok(document) = DeTable::parse(text) else { return Ok(()) };
        let table = |name| entry(document.get_ref(), name).and_then(|value| value.get_ref().as_table());
        for (table, name) in NAMING.into_iter().flat_map(|own| {
            table(own).into_iter().flat_map(move |keys| keys.keys().map(move |key| (own, key.get_ref())))
        }) {
            let is_shared = || project.queries.iter().filter(|query| query.name == *name).count() > 1;
            if table == "parameters" && self.step.is_none() && *name == self.query.name && is_shared() {
                return Err(format!(
                    "[parameters] in {SETTINGS_FILE} sets {name} in several places. Give each its id there first."
                ));
            }
            if let Some(new) = self.key(name) {
                places(text, table, name).into_iter().for_each(|place| edits.replace(&path, place, key(&new)));
            }
        }
        let Some((from, to)) = edits.moves.first().cloned() else { return Ok(()) };
        let [old, new] = [&from, &to].map(|file| file.file_name().unwrap_or_default().to_string_lossy());
        let lists = ["queries", "exclude"].into_iter().filter_map(|name| entry(document.get_ref(), name));
        let listed =
            lists.flat_map(|list| list.get_ref().as_array().map_or_else(|| vec![list], |items| items.iter().collect()));
        for item in listed.chain(table("bindings").into_iter().flat_map(|bindings| bindings.values())) {
            let Some(folder) = item.get_ref().as_str().and_then(|written| written.strip_suffix(&*old)) else {
                continue;
            };
            if folder.is_empty() || self.analysis.path(&format!("{folder}{old}").replace('\\', "/")) == from {
                edits.replace(&path, item.span(), quoted(&format!("{folder}{new}")));
            }
        }
        Ok(())
    }

    /// `id` is the query's new one.
    pub(super) fn in_baseline(&self, id: &str, edits: &mut Edits) {
        let Some(Ok(document)) = self.analysis.texts.get(baseline::FILE).map(|text| DeTable::parse(text)) else {
            return;
        };
        let findings = entry(document.get_ref(), "finding").and_then(|findings| findings.get_ref().as_array());
        for finding in
            findings.into_iter().flat_map(|findings| findings.iter()).filter_map(|finding| finding.get_ref().as_table())
        {
            let saying = |name, text: &str| entry(finding, name).filter(|value| value.get_ref().as_str() == Some(text));
            let found = saying("query", &self.query.id).and_then(|query| match self.step {
                Some(step) => Some((saying("step", step)?, self.new)),
                None => Some((query, id)),
            });
            if let Some((value, new)) = found {
                edits.replace(&self.analysis.path(baseline::FILE), value.span(), quoted(new));
            }
        }
    }
}
