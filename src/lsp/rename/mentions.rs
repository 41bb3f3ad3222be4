//! The places in M, dataflows and models that name a query or a step in text, where no scope rule finds them.

use jsonc_parser::common::Ranged;
use serde_json::Value as Json;

use super::edits::Edits;
use super::{Refusal, Renaming};
use crate::lsp::document::{Document, Language, Piece};
use crate::syntax::ast::{Binding, Expr, ExprKind};
use crate::syntax::free_names;
use crate::value::print;
use crate::workspace::{METADATA_FILE, ModelFile, is_item, literal};

/// The attributes of a dataflow whose text is the name of a query.
const QUERY_ATTRIBUTES: [&str; 2] = ["QueryName", "TransformationQueryName"];

fn json(text: &str) -> String {
    Json::from(text).to_string()
}

impl Renaming<'_> {
    pub(super) fn in_attributes(&self, document: &Document, piece: &Piece, edits: &mut Edits) {
        let mut replace = |text: &Expr, old: &str, new: &str| {
            if literal::text(text).is_some_and(|text| text == old) {
                edits.replace_m(document, piece, text.span, &print::text_source(new));
            }
        };
        if let Some(step) = self.step {
            let listed =
                piece.part.attributes.as_ref().and_then(|attributes| literal::field(attributes, "PreviewOnlySteps"));
            return listed
                .and_then(literal::items)
                .into_iter()
                .flatten()
                .for_each(|text| replace(text, step, self.new));
        }
        // A function that is made from a sample query names it in JSON.
        let sample = |name: &str| format!("\"exemplarFormulaName\":{}", json(name));
        let (old, new) = (sample(&self.query.name), sample(self.new));
        if let Some(attributes) = &piece.part.attributes {
            literal::walk(attributes, &mut |part| {
                for text in QUERY_ATTRIBUTES.iter().filter_map(|name| literal::field(part, name)) {
                    replace(text, &self.query.name, self.new);
                }
            });
        }
        for expr in piece.part.attributes.iter().chain([&piece.part.value]) {
            literal::walk(expr, &mut |part| {
                if let Some(text) = literal::text(part).filter(|text| text.contains(&old)) {
                    replace(part, &text, &text.replace(&old, &new));
                }
            });
        }
    }

    /// What a test gives in place of the query or the step, and the steps that it reads as `#"Query/Step"`.
    pub(super) fn in_tests(&self, edits: &mut Edits) {
        for document in &self.analysis.tests() {
            for piece in &document.pieces {
                let steps = piece
                    .resolve()
                    .uses
                    .into_iter()
                    .filter(|used| used.binder.is_none() && used.name.text.contains('/'));
                for (span, new) in steps.filter_map(|used| Some((used.name.span, self.key(&used.name.text)?))) {
                    edits.replace_m(document, piece, span, &print::identifier(&new));
                }
                // `given` may be a step that several cases share, so any record may be one.
                let is_shared = |given: &Expr| literal::fields(given).is_none();
                let has_shared = literal::find(&piece.part.value, |part| {
                    literal::field(part, "given").filter(|given| is_shared(given))
                })
                .is_some();
                literal::walk(&piece.part.value, &mut |part| {
                    let steps = match &part.kind {
                        ExprKind::Let { bindings, .. } if has_shared => &bindings[..],
                        _ => &[],
                    };
                    let records = steps
                        .iter()
                        .map(|step| &step.value)
                        .chain(literal::field(part, "given"))
                        .flat_map(merged_records);
                    for field in records.flatten() {
                        if let Some(new) = self.key(&field.name.text) {
                            edits.replace_m(document, piece, field.name.span, &print::field_name(&new));
                        }
                    }
                });
            }
        }
    }

    /// A dataflow's list of its queries, and a model's own references to a shared expression.
    pub(super) fn in_export(&self, edits: &mut Edits) {
        let (analysis, old, files) = (self.analysis, &self.query.name, self.analysis.buffers.files());
        if analysis.project.is_dataflow(self.query.scope) {
            let path = self.query.path.with_file_name(METADATA_FILE);
            let ranges = analysis.lines(&path).and_then(|lines| listed_in_metadata(&lines.text, old));
            ranges.into_iter().flatten().for_each(|range| edits.replace(&path, range, json(self.new)));
        } else if Language::of(&self.query.path) != Language::M {
            let item = self.query.path.ancestors().take(5).find(|item| is_item(&files, item));
            files.walk(item.unwrap_or(&self.query.path), |path| {
                let is_json = path == self.query.path && Language::of(path) == Language::Json;
                let text = (is_json || Language::of(path) == Language::Tmdl).then(|| analysis.lines(path)).flatten();
                let model = text.and_then(|lines| ModelFile::read(&lines.text, is_json));
                for (range, text) in model.iter().flat_map(|model| model.renaming(old, self.new)) {
                    edits.replace(path, range, text);
                }
                true
            });
        }
    }

    /// Fails if M may reach the query by its name as text: through `#shared`, or as a table of its dataflow.
    pub(super) fn refuse_hidden_uses(&self) -> Result<(), Refusal> {
        let (project, old) = (&self.analysis.project, self.query.name.as_str());
        let mentions = |part: &Expr| match &part.kind {
            ExprKind::Field { name, .. } => *name.text == *old,
            _ => literal::text(part).is_some_and(|text| text.contains(old)),
        };
        let is_entity =
            |part: &Expr| literal::field(part, "entity").and_then(literal::text).is_some_and(|text| text == old);
        for (query, expr) in project.queries.iter().filter_map(|query| Some((query, query.expr()?))) {
            let has = |test: &dyn Fn(&Expr) -> bool| literal::find(expr, |part| test(part).then_some(())).is_some();
            let lists_all = || free_names(expr).iter().any(|name| matches!(&*name.text, "#shared" | "#sections"));
            let how = match query.scope == self.query.scope {
                true if lists_all() && has(&mentions) => "by its name as text, through #shared or #sections",
                false if project.is_dataflow(self.query.scope) && has(&is_entity) => "as a table of the dataflow",
                _ => continue,
            };
            return Err(format!("{} may read {old} {how}, and would lose it.", query.id));
        }
        Ok(())
    }
}

/// The fields of a record, or of those that `&` merges.
fn merged_records(expr: &Expr) -> Vec<&[Binding]> {
    let (mut found, mut pending) = (Vec::new(), vec![expr]);
    while let Some(expr) = pending.pop() {
        match &expr.kind {
            ExprKind::Binary { left, right, .. } => pending.extend([&**left, &**right]),
            _ => found.extend(literal::fields(expr)),
        }
    }
    found
}

/// The key and the `queryName` of a query in `queryMetadata.json`.
fn listed_in_metadata(text: &str, name: &str) -> Option<Vec<std::ops::Range<usize>>> {
    // That limits its depth.
    serde_json::from_str::<Json>(text).ok()?;
    let root = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default()).ok()?.value?;
    let entry = root.as_object()?.get_object("queriesMetadata")?.get(name)?;
    let own = entry.value.as_object().and_then(|entry| entry.get_string("queryName")).filter(|own| own.value == name);
    Some([entry.name.range()].into_iter().chain(own.map(Ranged::range)).map(|range| range.start..range.end).collect())
}
