//! `pqfold fmt` for an open file.

use lsp_types::TextEdit;

use super::document::Language;
use super::lines::Change;
use super::requests::Cursor;
use crate::workspace::formatting::Formatted;

/// `None` for a file that `pqfold fmt` leaves alone. Its diagnostics say why, so saving it need not complain.
pub fn edits(Cursor { analysis, document, .. }: &Cursor) -> Option<Vec<TextEdit>> {
    let (name, settings, old) = (analysis.name(&document.path), &analysis.project.settings, &document.lines.text);
    if !matches!(document.language, Language::M | Language::Tmdl)
        || settings.excludes(&name)
        || analysis.problem.is_some()
    {
        return None;
    }
    let new = Formatted::of(&name, old.as_bytes(), settings.line_width()).ok()?.new;
    let edit = |change: Change| {
        TextEdit::new(
            document.lines.range(&change.old),
            new[change.new].replace('\n', analysis.buffers.line_end(&document.path)),
        )
    };
    Some(Change::between(old, &new).map(edit).into_iter().collect())
}
