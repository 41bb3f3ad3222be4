//! One file of a model as an editor sees it: all its M, also what is no query, and the places that name an expression.

use std::ops::Range;

use serde_json::Value as Json;

use super::node::{Extract, Node};
use super::{KINDS_WITHOUT_M, bim, tmdl};
use crate::workspace::quoting::unquoted;

pub struct ModelFile {
    root: Node,
    is_json: bool,
}

/// M in a file of a model.
pub struct ModelM<'a> {
    /// That of the shared expression, or of the table.
    pub name: &'a str,
    /// Where the file gives that name.
    pub at: Range<usize>,
    pub is_of_table: bool,
    pub m: &'a Extract,
}

impl ModelFile {
    /// `None` if it is damaged.
    pub fn read(text: &str, is_json: bool) -> Option<ModelFile> {
        let root = match is_json {
            true => serde_json::from_str::<Json>(text).ok().and_then(|_| bim::parse(text).ok()),
            false => tmdl::parse(text).ok(),
        };
        Some(ModelFile { root: root?, is_json })
    }

    /// Each node, and the table that it is in.
    fn nodes(&self) -> Vec<(&Node, &Node)> {
        let (mut all, mut pending) = (Vec::new(), vec![(&self.root, &self.root)]);
        while let Some((node, table)) = pending.pop() {
            all.push((node, table));
            pending
                .extend(node.children.iter().rev().map(|child| (child, if node.is("table") { node } else { table })));
        }
        all
    }

    pub fn expressions(&self) -> Vec<ModelM<'_>> {
        let found = self.nodes().into_iter().filter_map(|(node, table)| {
            let (owner, m) = match () {
                () if is_shared(node) => (node, node.expression()?),
                () if node.is("sourceExpression") || node.is("pollingExpression") => (table, node.value.as_ref()?),
                () if node.is("partition") => {
                    let source = node.child("source")?;
                    let kind = node.own_text().or_else(|| source.text("type")).unwrap_or_default();
                    let has_m = !KINDS_WITHOUT_M.iter().any(|known| known.eq_ignore_ascii_case(kind));
                    (table, source.expression().filter(|_| has_m)?)
                }
                () => return None,
            };
            Some(ModelM { name: &owner.name, at: owner.at.clone(), is_of_table: !is_shared(node), m })
        });
        found.filter(|found| !found.m.anchors.is_empty()).collect()
    }

    /// The edits outside M that give the shared expression `old` the name `new`.
    pub fn renaming(&self, old: &str, new: &str) -> Vec<(Range<usize>, String)> {
        let json = |text: &str| Json::from(text).to_string();
        let is_old = |text: &str| {
            text == old || (text.starts_with('\'') && unquoted(text, '\'').is_some_and(|(name, _)| name == old))
        };
        let is_bare = new.chars().all(|character| character.is_alphanumeric() || character == '_');
        let name = if self.is_json || is_bare { new.to_owned() } else { format!("'{}'", new.replace('\'', "''")) };
        let mut edits = Vec::new();
        for (node, _) in self.nodes() {
            let value = node.value.as_ref().or_else(|| node.child("value")?.value.as_ref());
            if is_shared(node) && node.name == old {
                edits.push((node.at.clone(), if self.is_json { json(new) } else { name.clone() }));
            } else if node.is("ref") && node.name.strip_prefix("expression ").is_some_and(is_old) {
                edits.push((node.at.clone(), format!("expression {name}")));
            } else if let Some(value) = value.filter(|value| node.is("expressionSource") && is_old(&value.text)) {
                edits.push((in_file(value, 0..value.text.len()), escaped(&name, self.is_json)));
            } else if let Some(value) = value.filter(|_| node.is("annotation") && node.name == "PBI_QueryOrder") {
                for (at, item) in value.text.match_indices(&json(old)) {
                    edits.push((in_file(value, at..at + item.len()), escaped(&json(new), self.is_json)));
                }
            }
        }
        edits
    }
}

/// Text as it stands inside a value of the file.
pub fn escaped(text: &str, is_json: bool) -> String {
    let quoted = Json::from(text).to_string();
    if is_json { &quoted[1..quoted.len() - 1] } else { text }.to_owned()
}

fn is_shared(node: &Node) -> bool {
    node.is("expression") && !node.name.is_empty()
}

fn in_file(value: &Extract, range: Range<usize>) -> Range<usize> {
    let place = |offset: usize| {
        let anchor = value.anchors.iter().rfind(|(inner, _)| *inner <= offset);
        anchor.map_or(offset, |(inner, outer)| outer + (offset - inner))
    };
    place(range.start)..place(range.end)
}
