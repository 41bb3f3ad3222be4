//! A file, and the M in it as it is written, whether or not that parses.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::lines::{Lines, encloses, touch};
use crate::syntax::ast::Expr;
use crate::syntax::{self, Part, Resolved, SourceFile, Sources, Span};
use crate::workspace::{ModelFile, ends_in};

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    M,
    Tmdl,
    /// A model, or a part of one.
    Json,
    /// Settings, a lock file or a baseline.
    Toml,
}

impl Language {
    pub fn of(path: &Path) -> Language {
        let is = |endings: &[&str]| endings.iter().any(|ending| ends_in(path, ending));
        match () {
            () if is(&["tmdl"]) => Language::Tmdl,
            () if is(&["bim", "json"]) => Language::Json,
            () if is(&["toml", "lock", "baseline"]) => Language::Toml,
            () => Language::M,
        }
    }
}

pub struct Document {
    pub path: PathBuf,
    pub language: Language,
    pub lines: Rc<Lines>,
    pub pieces: Vec<Piece>,
}

/// One expression of a file.
pub struct Piece {
    pub part: Part,
    /// The text that the part's spans point into. In a model it is not that of the file.
    pub m: Arc<SourceFile>,
    /// The name of the member, the shared expression or the table, and where the file gives it.
    pub name: Option<(String, Range<usize>)>,
    pub is_of_table: bool,
}

impl Document {
    /// `name` is the file as reports show it.
    pub fn new(path: &Path, name: &str, lines: Rc<Lines>, sources: &Sources) -> Document {
        let (language, text) = (Language::of(path), &lines.text);
        let host = sources.add(name, text.clone());
        let parts = |file| {
            let m = sources.get(file);
            let parts = m.as_ref().map(|m| syntax::parse_tolerantly(&m.text, file)).unwrap_or_default();
            parts.into_iter().zip(m.into_iter().cycle())
        };
        let mut pieces = Vec::new();
        match language {
            Language::M => pieces.extend(parts(host).map(|(part, m)| {
                let name = part.name.as_ref().map(|name| (name.text.to_string(), name.span.range()));
                Piece { part, m, name, is_of_table: false }
            })),
            Language::Tmdl | Language::Json => {
                let model = ModelFile::read(text, language == Language::Json);
                for found in model.iter().flat_map(ModelFile::expressions) {
                    let name = Some((found.name.to_owned(), found.at));
                    let parts = parts(sources.add_embedded(host, &*found.m.text, found.m.anchors.clone()));
                    pieces.extend(parts.map(|(part, m)| Piece {
                        part,
                        m,
                        name: name.clone(),
                        is_of_table: found.is_of_table,
                    }));
                }
            }
            Language::Toml => {}
        }
        Document { path: path.to_owned(), language, lines, pieces }
    }

    /// The position of the piece whose M holds all of `range`.
    pub fn piece_around(&self, range: &Range<usize>) -> Option<usize> {
        self.pieces.iter().position(|piece| encloses(&piece.extent(), range))
    }

    /// The piece at an offset of the file, and the offset in its M.
    pub fn piece_at(&self, offset: usize) -> Option<(&Piece, usize)> {
        let piece = &self.pieces[self.piece_around(&(offset..offset))?];
        Some((piece, piece.m.in_embedded(offset)))
    }
}

impl Piece {
    /// From bytes of its M to bytes of the file.
    pub fn in_file(&self, range: Range<usize>) -> Range<usize> {
        self.m.in_host(range.start)..self.m.in_host(range.end)
    }

    pub fn extent(&self) -> Range<usize> {
        self.in_file(self.part.range.clone())
    }

    pub fn written(&self, span: Span) -> &str {
        self.m.text.get(span.range()).unwrap_or_default()
    }

    pub fn resolve(&self) -> Resolved<'_> {
        syntax::resolve(&self.part.value, &|name| &name.text)
    }

    /// Whether it is all that its file holds, and so is named after that.
    pub fn is_whole_file(&self) -> bool {
        self.name.is_none() && self.part.section.is_none()
    }

    /// Whether a typo is in `expr`, or in a step that it is made from. Its value then says nothing.
    pub fn is_guessed(&self, expr: &Expr) -> bool {
        if self.part.guesses.is_empty() {
            return false;
        }
        let resolved = self.resolve();
        let (mut pending, mut is_seen) = (vec![expr], vec![false; resolved.binders.len()]);
        while let Some(expr) = pending.pop() {
            if self.part.guesses.iter().any(|guess| touch(guess, &expr.span.range())) {
                return true;
            }
            let first = resolved.uses.partition_point(|used| used.name.span.start < expr.span.start);
            let inside = resolved.uses[first..].iter().take_while(|used| used.name.span.start < expr.span.end);
            let new = inside.filter_map(|used| used.binder).filter(|at| !std::mem::replace(&mut is_seen[*at], true));
            pending.extend(new.filter_map(|at| resolved.binders[at].value));
        }
        false
    }
}
