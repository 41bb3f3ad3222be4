//! Hands the tokens of a text to the printer in their order, and with them each comment and blank line.
//!
//! The layout never spells a token. It can only ask for the next one, so it cannot lose a comment.

use super::printer::{Gap, Printer};
use crate::syntax::{self, TokenClass};

const LINE_ENDS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];

/// A token or a comment.
#[derive(Clone, Copy)]
struct Piece<'t> {
    text: &'t str,
    end: usize,
    is_comment: bool,
    /// What the source has before it. A space and nothing are not told apart.
    before: Gap,
    /// For a `(`, where what it holds ends, and where its `)` ends.
    closes: Option<(usize, usize)>,
}

pub struct Writer<'t> {
    pub source: &'t str,
    /// The last one is empty, and stands for the end of the text.
    pieces: Vec<Piece<'t>>,
    next: usize,
    line_end: &'t str,
    pub printer: Printer<'t>,
    /// How many brackets are open.
    pub depth: usize,
}

fn gap_of(blanks: &str) -> Gap {
    match blanks.matches(LINE_ENDS).count() - blanks.matches("\r\n").count() {
        0 => Gap::Space,
        1 => Gap::Newline,
        _ => Gap::BlankLine,
    }
}

fn first_line_end(text: &str) -> Option<&'static str> {
    let rest = &text[text.find(['\n', '\r'])?..];
    ["\r\n", "\n", "\r"].into_iter().find(|end| rest.starts_with(end))
}

impl<'t> Writer<'t> {
    pub fn new(source: &'t str) -> Writer<'t> {
        let mut pieces: Vec<Piece> = Vec::with_capacity(source.len() / 4);
        let (mut end, mut token_end, mut parentheses, mut line_end) = (0, 0, Vec::new(), None);
        for (class, range) in syntax::tokens(source) {
            let (blanks, text) = (&source[end..range.start], &source[range.clone()]);
            match text {
                "(" => parentheses.push(pieces.len()),
                ")" => {
                    parentheses.pop().into_iter().for_each(|open| pieces[open].closes = Some((token_end, range.end)))
                }
                _ => {}
            }
            let is_comment = class == TokenClass::Comment;
            end = range.end;
            token_end = if is_comment { token_end } else { end };
            line_end = line_end.or_else(|| first_line_end(blanks));
            let before = if blanks.len() < 2 && !blanks.contains(LINE_ENDS) { Gap::Space } else { gap_of(blanks) };
            pieces.push(Piece { text, end, is_comment, before, closes: None });
        }
        pieces.push(Piece { text: "", end, is_comment: false, before: Gap::Newline, closes: None });
        let line_end = line_end.or_else(|| first_line_end(&source[end..])).or_else(|| first_line_end(source));
        Writer { source, pieces, next: 0, line_end: line_end.unwrap_or("\n"), printer: Printer::default(), depth: 0 }
    }

    pub fn print(mut self, width: usize, out: &mut String) {
        self.comments();
        self.printer.print(width, self.line_end, out);
    }

    /// The position of the first token from `from` on.
    fn token_from(&self, from: usize) -> usize {
        (from..self.pieces.len()).find(|at| !self.pieces[*at].is_comment).unwrap_or(self.pieces.len() - 1)
    }

    pub fn peek(&self) -> &'t str {
        self.pieces[self.token_from(self.next)].text
    }

    pub fn previous(&self) -> &'t str {
        self.next.checked_sub(1).map_or("", |at| self.pieces[at].text)
    }

    /// If the next token is a `(` whose `)` ends at `end`, where the last token between them ends.
    pub fn inside_parentheses(&self, end: usize) -> Option<usize> {
        self.pieces[self.token_from(self.next)].closes.filter(|(_, close)| *close == end).map(|(inner, _)| inner)
    }

    /// Whether a comment stands between here and the offset `end`.
    pub fn has_comment_before(&self, end: usize) -> bool {
        self.pieces[self.next..].iter().take_while(|piece| piece.end < end).any(|piece| piece.is_comment)
    }

    /// Whether a comment follows the next token.
    pub fn has_comment_inside(&self) -> bool {
        self.pieces.get(self.token_from(self.next) + 1).is_some_and(|piece| piece.is_comment)
    }

    /// Whether a comment follows the token that ends at `end`.
    pub fn has_comment_after(&self, end: usize) -> bool {
        self.pieces.get(self.pieces.partition_point(|piece| piece.end <= end)).is_some_and(|piece| piece.is_comment)
    }

    fn breaks_from(&self, from: usize) -> bool {
        let token = self.token_from(from);
        token > from && self.pieces[from..=token].iter().any(|piece| piece.before >= Gap::Newline)
    }

    /// Whether comments put the next token on a new line.
    pub fn comment_breaks(&self) -> bool {
        self.breaks_from(self.next)
    }

    /// The same, for the token after the next.
    pub fn comment_breaks_later(&self) -> bool {
        self.breaks_from(self.token_from(self.next) + 1)
    }

    /// Whether the source has a blank line here, and no comment.
    pub fn at_blank_line(&self) -> bool {
        let piece = self.pieces[self.next];
        piece.before == Gap::BlankLine && !piece.is_comment
    }

    /// Writes the comments before the next token. Each keeps the line breaks on both its sides.
    pub fn comments(&mut self) {
        let (first, token, is_inline) = (self.next, self.token_from(self.next), !self.comment_breaks());
        if token == first {
            return;
        }
        for at in first..=token {
            let Piece { text, before, is_comment, .. } = self.pieces[at];
            let is_after_opener = at == first && matches!(self.previous(), "(" | "[" | "{" | "let");
            let is_at_edge = is_after_opener || matches!(text, ")" | "]" | "}" | "in");
            let gap = match before {
                Gap::BlankLine if is_at_edge => Gap::Newline,
                Gap::Space if (is_after_opener && is_inline) || matches!(text, ")" | "]" | "}" | "," | ";") => {
                    Gap::Nothing
                }
                other => other,
            };
            self.printer.gap(gap, gap);
            if is_comment {
                self.printer.comment(text);
            }
        }
        self.next = token;
    }

    /// A place where the line may break. A comment in the middle of a line stays with what follows it.
    pub fn gap(&mut self, flat: Gap, broken: Gap) {
        if !self.comment_breaks() {
            self.printer.gap(flat, broken);
        }
        self.comments();
    }

    pub fn token(&mut self) {
        self.comments();
        self.printer.text(self.pieces[self.next].text);
        self.next = (self.next + 1).min(self.pieces.len() - 1);
    }
}
