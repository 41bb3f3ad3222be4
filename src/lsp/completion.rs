//! What may be written at the cursor: a step, a query, a function or a column.

use std::ops::Range;
use std::rc::Rc;

use indexmap::IndexMap;
use lsp_types::{CompletionItem, CompletionItemKind as Kind, CompletionTextEdit, Documentation, TextEdit};

use super::analysis::{Analysis, Context};
use super::document::{Document, Language, Piece};
use super::hover::field_at;
use super::lines::Lines;
use super::requests::Cursor;
use super::symbols::queries_called;
use super::values::{Columns, columns_behind, table_call, value_of};
use crate::connectors::LIBRARY;
use crate::plan::Relation;
use crate::syntax::ast::{Expr, ExprKind};
use crate::value::print;
use crate::workspace::{escaped, literal};

/// The text is parsed with this at the cursor, so that the tree has a word there.
const MARKER: &str = "_x_";

const KEYWORDS: [&str; 20] = [
    "and",
    "as",
    "catch",
    "each",
    "else",
    "error",
    "false",
    "if",
    "in",
    "is",
    "let",
    "meta",
    "not",
    "null",
    "or",
    "otherwise",
    "then",
    "true",
    "try",
    "type",
];

struct Offer {
    /// As M writes it at the cursor.
    written: String,
    kind: Kind,
    detail: Option<String>,
    summary: Option<&'static str>,
}

/// By name, the likeliest first.
type Offers = IndexMap<String, Offer>;

/// The cursor in the marked text.
struct Site<'a> {
    analysis: &'a Analysis,
    context: Context<'a>,
    piece: &'a Piece,
    /// Where the marker starts in the piece's M.
    at: usize,
    path: Vec<&'a Expr>,
}

pub fn at(Cursor { analysis, document, offset }: &Cursor) -> Option<Vec<CompletionItem>> {
    let (before, after) = document.lines.text.split_at(*offset);
    let lines = Rc::new(Lines::new([before, MARKER, after].concat().into(), false));
    let marked = Document::new(&document.path, &analysis.name(&document.path), lines, &analysis.project.sources);
    let (piece, inside) = marked.piece_at(offset + 1)?;
    let (context, path) = (analysis.context(document, piece), piece.part.value.path_to(inside));
    let site = Site { analysis, context, piece, at: inside.checked_sub(1)?, path };
    let (word, offers) = site.offers()?;

    let is_quoted = piece.m.text[word.start..site.at].starts_with(['#', '"']);
    let word = piece.in_file(word);
    let range = document.lines.range(&(word.start..word.end.saturating_sub(MARKER.len()).max(*offset)));
    let item = |(rank, (label, Offer { written, kind, detail, summary })): (usize, (String, Offer))| {
        let new_text = escaped(&written, document.language == Language::Json);
        // The editor matches this with what has been typed of the word.
        let filter = match is_quoted {
            true if !written.starts_with(['#', '"']) => format!("#\"{label}\""),
            true => new_text.clone(),
            false => label.clone(),
        };
        CompletionItem {
            label,
            kind: Some(kind),
            detail,
            documentation: summary.map(|summary| Documentation::String(summary.into())),
            sort_text: Some(format!("{rank:05}")),
            filter_text: Some(filter),
            text_edit: Some(CompletionTextEdit::Edit(TextEdit { range, new_text })),
            ..Default::default()
        }
    };
    Some(offers.into_iter().enumerate().map(item).collect())
}

impl Site<'_> {
    /// The bytes that an offer replaces, and the offers.
    fn offers(&self) -> Option<(Range<usize>, Offers)> {
        let (text, marked) = (&*self.piece.m.text, self.at + MARKER.len());
        // A quote that is still open runs on, and what follows the cursor is then no part of the word.
        let word = |range: Range<usize>| {
            let rest = text.get(marked..range.end)?;
            let is_closed =
                rest.strip_suffix('"').is_some_and(|inner| !inner.contains(['"', '\n', ',', ')', ']', '}']));
            let is_one_line = !text.get(range.start..self.at)?.contains('\n');
            is_one_line.then_some(range.start..if is_closed { range.end } else { marked })
        };
        let leaf = self.path.last()?;
        if let Some((target, name)) = field_at(self.piece, self.at + 1) {
            let columns = columns_behind(&self.analysis.checker(), self.context, self.piece, target);
            let unknown = Columns { known: Vec::new(), is_open: true };
            return Some((word(name.span.range())?, self.columns(columns.unwrap_or(unknown), print::field_name)));
        }
        match &leaf.kind {
            ExprKind::Text(_) => {
                Some((word(leaf.span.range())?, self.columns(self.columns_in_text()?, print::text_source)))
            }
            ExprKind::Identifier { name, .. } if name.span.touches(self.at) => {
                let start =
                    text[..name.span.start as usize].trim_end_matches(|c: char| c.is_alphanumeric() || c == '#').len();
                let follows_value =
                    text[..start].ends_with(['"', ')', ']', '}', '.']) || text[start..].starts_with(char::is_numeric);
                Some((word(start..name.span.end as usize).filter(|_| !follows_value)?, self.names()))
            }
            _ => None,
        }
    }

    /// The columns that a text among the arguments of a table function may name.
    fn columns_in_text(&self) -> Option<Columns> {
        let (function, arguments, position) = table_call(&self.path)?;
        let checker = self.analysis.checker();
        let is_literal =
            |argument: &&Expr| matches!(argument.kind, ExprKind::Text(_) | ExprKind::List(_) | ExprKind::Function(_));
        let table =
            |argument| Relation::from_value(&value_of(&checker, self.context, self.piece, argument).force().ok()?).ok();
        let parameter = LIBRARY.find(function).and_then(|entry| entry.signature().parameters.get(position));
        if parameter.is_some_and(|parameter| parameter.name.starts_with("new")) {
            return None;
        }
        let table = arguments[..position].iter().rev().filter(|argument| !is_literal(argument)).find_map(table)?;
        if !function.starts_with("Table.Expand") || position < 2 {
            return Some(Columns::of_table(&table));
        }
        let column = table.find_field(&literal::text(&arguments[1])?)?;
        Some(Columns::of_table(&column.nested.as_ref()?.right))
    }

    fn columns(&self, Columns { mut known, is_open }: Columns, write: fn(&str) -> String) -> Offers {
        // Without a schema, the best guess is what the query reads elsewhere.
        literal::walk(&self.piece.part.value, &mut |part| match &part.kind {
            ExprKind::Field { name, target, .. }
                if is_open && literal::identifier(target) == Some("_") && !name.span.touches(self.at) =>
            {
                known.extend((!name.text.is_empty()).then(|| (name.text.to_string(), String::new())));
            }
            _ => {}
        });
        let mut offers = Offers::new();
        for (name, ty) in known {
            let offer = Offer {
                written: write(&name),
                kind: Kind::FIELD,
                detail: Some(ty).filter(|ty| !ty.is_empty()),
                summary: None,
            };
            offers.entry(name).or_insert(offer);
        }
        offers
    }

    fn names(&self) -> Offers {
        let mut offers = Offers::new();
        let mut offer = |name: &str, written: String, kind, detail: &str, summary| {
            offers.entry(name.to_owned()).or_insert_with(|| Offer {
                written,
                kind,
                detail: Some(detail.to_owned()),
                summary,
            });
        };
        for outer in self.path.iter().rev() {
            let (names, detail): (Vec<&str>, _) = match &outer.kind {
                ExprKind::Let { bindings, .. } | ExprKind::Record(bindings) => {
                    // The step before is nearly always the one that is wanted.
                    let own = bindings
                        .iter()
                        .position(|binding| binding.value.span.touches(self.at + 1))
                        .unwrap_or(bindings.len());
                    let others = bindings[..own].iter().rev().chain(bindings.iter().skip(own + 1));
                    let is_step = matches!(outer.kind, ExprKind::Let { .. });
                    (others.map(|binding| &*binding.name.text).collect(), if is_step { "step" } else { "field" })
                }
                ExprKind::Function(lambda) => {
                    (lambda.parameters.iter().map(|parameter| &*parameter.name.text).collect(), "parameter")
                }
                _ => continue,
            };
            for name in names.into_iter().filter(|name| !name.is_empty()) {
                offer(name, print::identifier(name), Kind::VARIABLE, detail, None);
            }
        }
        let is_other = |index| self.context.own.is_none_or(|own| own.index != index);
        for query in self
            .analysis
            .project
            .queries
            .iter()
            .filter(|query| query.scope == self.context.scope && is_other(query.index))
        {
            if !queries_called(self.analysis, self.context, None, &query.name).is_empty() {
                offer(
                    &query.name,
                    print::identifier(&query.name),
                    Kind::MODULE,
                    &format!("query in {}", query.file),
                    None,
                );
            }
        }
        KEYWORDS.iter().for_each(|word| offer(word, (*word).to_owned(), Kind::KEYWORD, "keyword", None));
        for name in LIBRARY.names() {
            match LIBRARY.find(name).map(|entry| entry.definition) {
                Some(function) => {
                    offer(name, name.to_owned(), Kind::FUNCTION, function.signature, Some(function.summary))
                }
                None => offer(name, name.to_owned(), Kind::CONSTANT, "constant", None),
            }
        }
        offers
    }
}
