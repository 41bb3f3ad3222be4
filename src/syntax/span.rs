//! Places in source text.

/// Names one text in [`Sources`](super::Sources).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub u32);

impl FileId {
    /// Text that no report can show, such as the argument of `Expression.Evaluate`.
    pub const DETACHED: FileId = FileId(u32::MAX);
}

/// A half-open range of bytes in one text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The place of something that no user wrote.
    pub const NONE: Span = Span { file: FileId::DETACHED, start: 0, end: 0 };

    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }

    pub fn contains(self, other: Span) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }

    /// Whether a cursor at `offset` is in it or at one of its ends.
    pub fn touches(self, offset: usize) -> bool {
        (self.start as usize..=self.end as usize).contains(&offset)
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The span, if a report can show it.
    pub fn shown(self) -> Option<Span> {
        (self.file != FileId::DETACHED).then_some(self)
    }
}
