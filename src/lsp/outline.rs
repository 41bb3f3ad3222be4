//! What the text alone shows: its queries and their steps, and the colour of each word.

use std::ops::Range;

use lsp_types::{DocumentSymbol, Position, SemanticToken, SemanticTokens, SymbolKind};

use super::document::{Document, Language, Piece};
use crate::connectors::LIBRARY;
use crate::syntax::ast::{Binding, ExprKind};
use crate::syntax::{self, TokenClass};
use crate::workspace::steps_of;

pub const TOKEN_TYPES: [&str; 6] = ["keyword", "number", "string", "comment", "function", "variable"];

pub fn symbols(document: &Document) -> Vec<DocumentSymbol> {
    let symbol = |name: &str, kind, at: Range<usize>, end: usize, children| {
        let (range, selection_range) = (document.lines.range(&(at.start..end.max(at.end))), document.lines.range(&at));
        #[expect(deprecated, reason = "the type has no other way to be made")]
        let symbol = DocumentSymbol {
            name: name.into(),
            detail: None,
            kind,
            tags: None,
            deprecated: None,
            range,
            selection_range,
            children,
        };
        (!name.trim().is_empty()).then_some(symbol)
    };
    let of_piece = |piece: &Piece| {
        let body = match &piece.part.value.kind {
            ExprKind::Function(lambda) => &lambda.body,
            _ => &piece.part.value,
        };
        let step = |Binding { name, value }: &Binding| {
            symbol(
                &name.text,
                SymbolKind::VARIABLE,
                piece.in_file(name.span.range()),
                piece.m.in_host(value.span.end as usize),
                None,
            )
        };
        let steps = steps_of(body).iter().filter_map(step).collect();
        match &piece.name {
            Some((name, at)) => {
                Vec::from_iter(symbol(name, SymbolKind::MODULE, at.clone(), piece.extent().end, Some(steps)))
            }
            None => steps,
        }
    };
    document.pieces.iter().flat_map(of_piece).collect()
}

/// A model's file has the colours that its own grammar gives it.
pub fn colours(Document { lines, language, .. }: &Document) -> SemanticTokens {
    let (mut data, mut last) = (Vec::new(), None::<(usize, Position)>);
    for (class, range) in syntax::tokens(&lines.text).take_while(|_| *language == Language::M) {
        let token_type = match class {
            TokenClass::Keyword => 0,
            TokenClass::Number => 1,
            TokenClass::Text => 2,
            TokenClass::Comment => 3,
            TokenClass::Identifier if LIBRARY.find(&lines.text[range.clone()]).is_some() => 4,
            TokenClass::Identifier => 5,
            TokenClass::Punctuation | TokenClass::Invalid => continue,
        };
        let mut start = range.start;
        while start < range.end {
            let line = lines.line_at(start);
            let (before, previous) = last.unwrap_or_default();
            // Counting from the last token keeps a long line from being counted again for each.
            let position = match last.is_some() && before >= line.start {
                true => Position::new(previous.line, previous.character + lines.units(before..start)),
                false => lines.position(start),
            };
            let (delta_line, length) = (position.line - previous.line, lines.units(start..line.end.min(range.end)));
            let delta_start = position.character - if delta_line == 0 { previous.character } else { 0 };
            if length > 0 {
                data.push(SemanticToken { delta_line, delta_start, length, token_type, token_modifiers_bitset: 0 });
                last = Some((start, position));
            }
            start = line.end + 1;
        }
    }
    SemanticTokens { result_id: None, data }
}
