//! Text to tokens, with the little context that the grammar cannot supply.

use std::ops::Range;

use logos::Logos;

use super::names::{continues_word, field_length, starts_word, word_length};
use super::token::{Kind, Token, TokenClass};

/// Every token and comment of `text`, in order, whether or not it parses.
pub fn tokens(text: &str) -> impl Iterator<Item = (TokenClass, Range<usize>)> {
    Lexer::new(text).map(|(kind, range)| (kind.class(), range))
}

/// The tokens that the grammar reads. The length of `text` must fit a `u32`.
pub(super) fn significant_tokens(text: &str) -> Vec<Token> {
    collect(text, Lexer::new(text), Vec::with_capacity(text.len() / 4), |_| false)
}

/// The same of a part of `text`, which follows `before`, up to and with the first token that `is_last` accepts.
pub(super) fn tokens_in(
    text: &str,
    part: Range<usize>,
    before: &[Token],
    is_last: impl FnMut(Token) -> bool,
) -> Vec<Token> {
    let mut lexer = Lexer::new(&text[..part.end]);
    before.iter().for_each(|token| lexer.track(token.kind));
    lexer.raw.bump(part.start.min(lexer.raw.remainder().len()));
    collect(text, lexer, Vec::new(), is_last)
}

fn collect(text: &str, lexer: Lexer, mut tokens: Vec<Token>, mut is_last: impl FnMut(Token) -> bool) -> Vec<Token> {
    let mut open_parens = Vec::new();
    let mut last_parens = None;
    for (kind, range) in lexer {
        match kind {
            Kind::LineComment | Kind::BlockComment => continue,
            Kind::ParenOpen => open_parens.push(tokens.len()),
            Kind::ParenClose => last_parens = open_parens.pop().map(|open| (open, tokens.len())),
            Kind::Arrow => {
                if let Some((open, close)) = last_parens.take() {
                    mark_function(text, &mut tokens, open, close);
                }
            }
            _ => {}
        }
        let token = Token { kind, start: range.start as u32, end: range.end as u32 };
        tokens.push(token);
        if is_last(token) {
            break;
        }
    }
    tokens
}

/// Called at `=>`: the last parentheses were parameters if no more than a return type has followed them.
fn mark_function(text: &str, tokens: &mut [Token], open: usize, close: usize) {
    if !matches!(tokens[close + 1..], [] | [Token { kind: Kind::As, .. }, _] | [Token { kind: Kind::As, .. }, _, _]) {
        return;
    }
    tokens[open].kind = Kind::ParametersOpen;
    mark_catch(text, &mut tokens[..open]);
}

/// Reads the end of `tokens` as the start of a function, if it can be one.
pub(super) fn mark_unfinished_function(text: &str, tokens: &mut [Token]) -> Option<()> {
    mark_catch(text, tokens).or_else(|| {
        let open = tokens.iter().rposition(|token| token.kind == Kind::ParenOpen)?;
        tokens[open].kind = Kind::ParametersOpen;
        mark_catch(text, &mut tokens[..open]);
        Some(())
    })
}

fn mark_catch(text: &str, before_function: &mut [Token]) -> Option<()> {
    before_function.last_mut().filter(|last| last.slice(text) == "catch")?.kind = Kind::Catch;
    Some(())
}

struct Lexer<'t> {
    raw: logos::Lexer<'t, Kind>,
    /// The closer of each open bracket and `let`, which tells whether a comma separates fields.
    closers: Vec<Kind>,
    at_field_name: bool,
    /// The `??` that ends a `???`.
    held: Option<Range<usize>>,
}

impl<'t> Lexer<'t> {
    fn new(text: &'t str) -> Self {
        let text = text.strip_suffix('\u{1A}').unwrap_or(text);
        Lexer { raw: Kind::lexer(text), closers: Vec::new(), at_field_name: false, held: None }
    }

    /// Reads the rest of a token whose start logos has matched.
    fn complete(&mut self, start: Kind) -> Kind {
        let rest = self.raw.remainder();
        match start {
            Kind::Name | Kind::Number if self.at_field_name => {
                self.raw.bump(field_length(rest));
                Kind::Field
            }
            Kind::Name => {
                self.raw.bump(word_length(rest));
                Kind::of_word(self.raw.slice())
            }
            Kind::Intrinsic => Kind::of_hash_word(self.raw.slice()),
            Kind::QuotedName => self.quoted(if self.at_field_name { Kind::Field } else { Kind::Name }),
            Kind::Text | Kind::Verbatim => self.quoted(start),
            Kind::LineComment => {
                self.raw.bump(rest.find(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}']).unwrap_or(rest.len()));
                start
            }
            Kind::BlockComment => {
                let end = rest.find("*/");
                self.raw.bump(end.map_or(rest.len(), |end| end + 2));
                if end.is_some() { start } else { Kind::UnclosedComment }
            }
            _ => start,
        }
    }

    fn quoted(&mut self, kind: Kind) -> Kind {
        while let Some(quote) = memchr::memchr(b'"', self.raw.remainder().as_bytes()) {
            self.raw.bump(quote + 1);
            if !self.raw.remainder().starts_with('"') {
                return kind;
            }
            self.raw.bump(1);
        }
        self.raw.bump(self.raw.remainder().len());
        Kind::UnclosedText
    }

    /// The kind of token that starts with a character unknown to logos, or nothing for a blank.
    fn unmatched(&self) -> Option<Kind> {
        match self.raw.slice().chars().next()? {
            c if c.is_whitespace() || c == '\u{FEFF}' => None,
            c if starts_word(c) || (self.at_field_name && continues_word(c)) => Some(Kind::Name),
            _ => Some(Kind::Invalid),
        }
    }

    fn track(&mut self, kind: Kind) {
        if let Some(closer) = kind.closer() {
            self.closers.push(closer);
        } else if kind.is_closer() {
            self.closers.pop();
        }
        self.at_field_name = match kind {
            Kind::BracketOpen => true,
            Kind::Comma => self.closers.last() == Some(&Kind::BracketClose),
            Kind::Field => self.raw.slice() == "optional",
            Kind::LineComment | Kind::BlockComment => self.at_field_name,
            _ => false,
        };
    }
}

impl Iterator for Lexer<'_> {
    type Item = (Kind, Range<usize>);

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(range) = self.held.take() {
            return Some((Kind::Coalesce, range));
        }
        let start = loop {
            if let Some(kind) = self.raw.next()?.ok().or_else(|| self.unmatched()) {
                break kind;
            }
        };
        let kind = self.complete(start);
        self.track(kind);
        let range = self.raw.span();
        if kind == Kind::Coalesce && self.raw.remainder().starts_with('?') {
            self.raw.bump(1);
            self.held = Some(range.start + 1..range.end + 1);
            return Some((Kind::Question, range.start..range.start + 1));
        }
        Some((kind, range))
    }
}
