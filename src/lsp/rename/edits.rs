//! Changes to several files, to be tried and then handed to the editor.

use std::ops::Range;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use lsp_types::{
    DocumentChangeOperation, DocumentChanges, OneOf, OptionalVersionedTextDocumentIdentifier, RenameFile, ResourceOp,
    TextDocumentEdit, TextEdit, WorkspaceEdit,
};

use super::Refusal;
use crate::lsp::analysis::Analysis;
use crate::lsp::buffers::Buffers;
use crate::lsp::client::Client;
use crate::lsp::document::{Document, Language, Piece};
use crate::syntax::Span;
use crate::workspace::escaped;

#[derive(Default)]
pub struct Edits {
    texts: IndexMap<PathBuf, Vec<(Range<usize>, String)>>,
    /// They follow the changes of text.
    pub moves: Vec<(PathBuf, PathBuf)>,
}

impl Edits {
    pub fn replace(&mut self, path: &Path, range: Range<usize>, text: String) {
        let edits = self.texts.entry(path.to_owned()).or_default();
        if let Err(at) = edits.binary_search_by_key(&range.start, |(known, _)| known.start) {
            edits.insert(at, (range, text));
        }
    }

    pub fn replace_m(&mut self, document: &Document, piece: &Piece, span: Span, m: &str) {
        self.replace(&document.path, piece.in_file(span.range()), escaped(m, document.language == Language::Json));
    }

    /// The files as they would be.
    pub fn applied(&self, analysis: &Analysis) -> Buffers {
        let edited = |path: &Path| {
            let mut text = analysis.lines(path).map(|lines| lines.text.to_string()).unwrap_or_default();
            self.texts
                .get(path)
                .into_iter()
                .flatten()
                .rev()
                .for_each(|(range, new)| text.replace_range(range.clone(), new));
            text
        };
        let mut buffers = analysis.buffers.clone();
        self.texts.keys().for_each(|path| buffers.set(path, &edited(path)));
        for (from, to) in &self.moves {
            buffers.hide(from);
            buffers.set(to, &edited(from));
        }
        buffers
    }

    pub fn for_editor(&self, analysis: &Analysis, client: &Client) -> Result<WorkspaceEdit, Refusal> {
        let uri = |path: &Path| client.uri(path).ok_or_else(|| format!("{} has no URI.", path.display()));
        let mut changes = Vec::new();
        for (path, edits) in &self.texts {
            let lines = analysis.lines(path).ok_or_else(|| format!("{} cannot be read.", path.display()))?;
            let edits =
                Vec::from_iter(edits.iter().map(|(range, text)| TextEdit::new(lines.range(range), text.clone())));
            changes.push((uri(path)?, client.version(path), edits));
        }
        if let Some((from, _)) = self.moves.first().filter(|_| !client.can.renames_files) {
            return Err(format!(
                "{} must get a new name too, and this editor cannot rename files.",
                analysis.name(from)
            ));
        } else if !client.can.edits_versions && !client.can.renames_files {
            return Ok(WorkspaceEdit::new(changes.into_iter().map(|(uri, _, edits)| (uri, edits)).collect()));
        }
        let edit = |(uri, version, edits): (_, _, Vec<TextEdit>)| {
            let text_document = OptionalVersionedTextDocumentIdentifier { uri, version };
            DocumentChangeOperation::Edit(TextDocumentEdit {
                text_document,
                edits: edits.into_iter().map(OneOf::Left).collect(),
            })
        };
        let mut operations = Vec::from_iter(changes.into_iter().map(edit));
        for (from, to) in &self.moves {
            let rename = RenameFile { old_uri: uri(from)?, new_uri: uri(to)?, options: None, annotation_id: None };
            operations.push(DocumentChangeOperation::Op(ResourceOp::Rename(rename)));
        }
        Ok(WorkspaceEdit { document_changes: Some(DocumentChanges::Operations(operations)), ..Default::default() })
    }
}
