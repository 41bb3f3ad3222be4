//! Offsets in a text, and the editor's positions: lines, and columns in UTF-16 units.
//!
//! The text is a decoded one, in which CRLF is LF. That moves no position.

use std::ops::Range;
use std::sync::Arc;

use lsp_types::Position;

pub struct Lines {
    pub text: Arc<str>,
    starts: Vec<usize>,
    is_ascii: bool,
    /// Whether the editor's text starts with a byte order mark, which this one lacks.
    has_mark: bool,
}

impl Lines {
    pub fn new(text: Arc<str>, has_mark: bool) -> Lines {
        let ends = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes());
        let starts = [0].into_iter().chain(ends.map(|end| end + 1)).collect();
        Lines { is_ascii: text.is_ascii(), text, starts, has_mark }
    }

    /// The bytes of the line that holds `offset`, without its end.
    pub fn line_at(&self, offset: usize) -> Range<usize> {
        self.line(self.starts.partition_point(|start| *start <= offset) - 1)
    }

    fn line(&self, line: usize) -> Range<usize> {
        let end = self.starts.get(line + 1).map_or(self.text.len(), |next| next - 1);
        self.starts.get(line).copied().unwrap_or(end)..end
    }

    pub fn units(&self, range: Range<usize>) -> u32 {
        (if self.is_ascii { range.len() } else { self.text[range].encode_utf16().count() }) as u32
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.starts.partition_point(|start| *start <= offset) - 1;
        Position::new(line as u32, self.units(self.starts[line]..offset) + u32::from(line == 0 && self.has_mark))
    }

    pub fn range(&self, range: &Range<usize>) -> lsp_types::Range {
        lsp_types::Range::new(self.position(range.start), self.position(range.end))
    }

    /// A position past the end of its line, or of the text, is that end.
    pub fn offset(&self, Position { line, character }: Position) -> usize {
        let column = character.saturating_sub(u32::from(line == 0 && self.has_mark)) as usize;
        let (line, mut units) = (self.line(line as usize), 0);
        let passes = |(_, character): &(usize, char)| {
            units += character.len_utf16();
            units > column
        };
        self.text[line.clone()].char_indices().find(passes).map_or(line.end, |(at, _)| line.start + at)
    }
}

/// The one stretch in which two texts differ.
#[derive(Clone)]
pub struct Change {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

impl Change {
    pub fn between(old: &str, new: &str) -> Option<Change> {
        if old == new {
            return None;
        }
        let start = old.floor_char_boundary(old.bytes().zip(new.bytes()).take_while(|(old, new)| old == new).count());
        let ends = old[start..].bytes().rev().zip(new[start..].bytes().rev());
        let kept = old.len() - old.ceil_char_boundary(old.len() - ends.take_while(|(old, new)| old == new).count());
        Some(Change { old: start..old.len() - kept, new: start..new.len() - kept })
    }

    /// Where an offset of the old text is in the new one.
    pub fn moved(&self, offset: usize) -> usize {
        if offset >= self.old.end { offset - self.old.end + self.new.end } else { offset.min(self.new.end) }
    }
}

/// Whether two ranges overlap or meet.
pub fn touch(left: &Range<usize>, right: &Range<usize>) -> bool {
    left.start <= right.end && right.start <= left.end
}

pub fn encloses(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
