//! What the name at the cursor means, and where else it stands.

use std::ops::Range;
use std::rc::Rc;

use super::analysis::{Analysis, Context};
use super::document::{Document, Piece};
use super::requests::Cursor;
use crate::syntax::ast::Name;
use crate::syntax::{self, Binder, TokenClass};
use crate::workspace::{Meaning, Query};

pub enum Symbol<'a> {
    Local(Binder<'a>),
    /// Several, if the name is ambiguous.
    Queries(Vec<&'a Rc<Query>>),
    /// The library may have it.
    Other(&'a str),
}

pub struct Named<'a> {
    pub symbol: Symbol<'a>,
    pub piece: &'a Piece,
    /// In the file.
    pub range: Range<usize>,
}

pub struct Occurrence {
    pub document: Rc<Document>,
    pub range: Range<usize>,
}

/// `each` and `[x]` stand for a `_` that nobody wrote.
pub fn is_written(piece: &Piece, name: &Name) -> bool {
    name.span.start < name.span.end && (&*name.text != "_" || piece.written(name.span) == "_")
}

/// The queries that a name means which its expression does not bind.
pub fn queries_called<'a>(
    analysis: &'a Analysis,
    context: Context,
    section: Option<&str>,
    name: &str,
) -> Vec<&'a Rc<Query>> {
    let meaning = match section {
        Some(section) => analysis.project.member(context.scope, context.from, section, name),
        None => analysis.project.meaning(context.scope, context.from, name),
    };
    match meaning {
        Meaning::Query(query) => vec![query],
        Meaning::Ambiguous(queries) => queries,
        Meaning::Other => Vec::new(),
    }
}

pub fn at<'a>(Cursor { analysis, document, offset }: &'a Cursor) -> Option<Named<'a>> {
    let itself = |piece: &'a Piece, range| {
        Some(Named { symbol: Symbol::Queries(vec![analysis.context(document, piece).own?]), piece, range })
    };
    for piece in &document.pieces {
        if let Some((_, range)) = piece.name.as_ref().filter(|(_, range)| (range.start..=range.end).contains(offset)) {
            return itself(piece, range.clone());
        }
    }
    let (piece, offset) = document.piece_at(*offset)?;
    let (resolved, is_there) = (piece.resolve(), |name: &Name| name.span.touches(offset) && is_written(piece, name));
    let named = |name: &Name, symbol| Some(Named { symbol, piece, range: piece.in_file(name.span.range()) });
    if let Some(binder) = resolved.binders.iter().find(|binder| is_there(binder.name)) {
        return named(binder.name, Symbol::Local(*binder));
    }
    let Some(used) = resolved.uses.iter().find(|used| is_there(used.name)) else {
        // The name of a file's query is nowhere in its text, so its first word stands for it.
        let first =
            first_token(piece).filter(|first| piece.is_whole_file() && (first.start..=first.end).contains(&offset));
        return itself(piece, first?);
    };
    let section = used.section.map(|section| &*section.text);
    let global = || match queries_called(analysis, analysis.context(document, piece), section, &used.name.text) {
        none if none.is_empty() => Symbol::Other(&used.name.text),
        queries => Symbol::Queries(queries),
    };
    named(used.name, used.binder.map_or_else(global, |at| Symbol::Local(resolved.binders[at])))
}

fn first_token(piece: &Piece) -> Option<Range<usize>> {
    syntax::tokens(&piece.m.text).find(|(class, _)| *class != TokenClass::Comment).map(|(_, range)| range)
}

/// The file that holds the M of a query, and the position of that among the file's pieces.
pub fn source_of(analysis: &Analysis, query: &Query) -> Option<(Rc<Document>, usize)> {
    let document = analysis.home(query)?;
    let is_own =
        |piece: &Piece| piece.is_whole_file() || piece.name.as_ref().is_some_and(|(name, _)| *name == query.name);
    let is_in_section =
        |piece: &Piece| piece.part.section.as_ref().map(|section| &section.text) == query.section.as_ref();
    let at =
        document.pieces.iter().position(|piece| is_own(piece) && (piece.is_whole_file() || is_in_section(piece)))?;
    Some((document, at))
}

pub fn definitions(cursor: &Cursor) -> Vec<Occurrence> {
    let declaration = |query: &&Rc<Query>| {
        let (document, at) = source_of(cursor.analysis, query)?;
        let piece = &document.pieces[at];
        let range = piece.name.clone().map(|(_, range)| range).or_else(|| first_token(piece)).unwrap_or_default();
        Some(Occurrence { document, range })
    };
    match at(cursor) {
        Some(Named { symbol: Symbol::Local(binder), piece, .. }) => {
            vec![Occurrence { document: cursor.document.clone(), range: piece.in_file(binder.name.span.range()) }]
        }
        Some(Named { symbol: Symbol::Queries(queries), .. }) => queries.iter().filter_map(declaration).collect(),
        _ => Vec::new(),
    }
}

pub fn uses_of_local<'a>(piece: &'a Piece, binder: &Binder) -> Vec<&'a Name> {
    let resolved = piece.resolve();
    let means_it = |at: usize| std::ptr::eq(resolved.binders[at].name, binder.name);
    resolved.uses.iter().filter(|used| used.binder.is_some_and(means_it)).map(|used| used.name).collect()
}

/// Outside its scope, as in a test, a query is named by the end of its id.
pub fn uses_of_query<'a>(analysis: &Analysis, document: &Document, piece: &'a Piece, query: &Query) -> Vec<&'a Name> {
    let means_it = |section: Option<&Name>, name: &Name| {
        let called = queries_called(
            analysis,
            analysis.context(document, piece),
            section.map(|section| &*section.text),
            &name.text,
        );
        matches!(called[..], [only] if only.index == query.index)
    };
    let free =
        piece.resolve().uses.into_iter().filter(|used| used.binder.is_none() && used.name.text.ends_with(&query.name));
    free.filter(|used| means_it(used.section, used.name)).map(|used| used.name).collect()
}

pub fn references(cursor: &Cursor) -> Vec<Occurrence> {
    let mut found = Vec::new();
    let mut add = |document: &Rc<Document>, piece: &Piece, names: Vec<&Name>| {
        let ranges =
            names.into_iter().filter(|name| is_written(piece, name)).map(|name| piece.in_file(name.span.range()));
        found.extend(ranges.map(|range| Occurrence { document: document.clone(), range }));
    };
    let Some(Named { symbol, piece, .. }) = at(cursor) else { return Vec::new() };
    let scope = match &symbol {
        Symbol::Local(binder) => {
            add(&cursor.document, piece, uses_of_local(piece, binder));
            return found;
        }
        Symbol::Queries(queries) => queries.first().map_or(0, |query| query.scope),
        Symbol::Other(_) => cursor.analysis.context(&cursor.document, piece).scope,
    };
    for document in &cursor.analysis.documents_of(scope) {
        for piece in &document.pieces {
            let names = match &symbol {
                Symbol::Queries(queries) => {
                    queries.iter().flat_map(|query| uses_of_query(cursor.analysis, document, piece, query)).collect()
                }
                Symbol::Other(name) => {
                    let free = piece.resolve().uses.into_iter().filter(|used| used.binder.is_none());
                    free.map(|used| used.name).filter(|used| *used.text == **name).collect()
                }
                Symbol::Local(_) => Vec::new(),
            };
            add(document, piece, names);
        }
    }
    found
}
