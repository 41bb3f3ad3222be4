//! The texts that spans point into.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::{FileId, Span};

/// Every text that has been loaded. It only grows, so a [`FileId`] stays good.
#[derive(Debug, Default)]
pub struct Sources {
    files: RefCell<Vec<Arc<SourceFile>>>,
}

#[derive(Debug)]
pub struct SourceFile {
    /// For embedded M, the name of the file that holds it.
    pub name: Arc<str>,
    pub text: Arc<str>,
    embedding: Option<Embedding>,
    line_starts: OnceLock<Vec<usize>>,
}

#[derive(Debug)]
struct Embedding {
    host: Arc<SourceFile>,
    anchors: Vec<(usize, usize)>,
}

/// A place in a file that the user can open. Lines and columns count from 1, and columns count characters.
#[derive(Clone, Debug)]
pub struct Location {
    pub name: Arc<str>,
    /// The whole file.
    pub text: Arc<str>,
    /// Bytes of `text`, on character boundaries.
    pub range: Range<usize>,
    pub line: usize,
    pub column: usize,
    /// The place just after the last character.
    pub end_line: usize,
    pub end_column: usize,
}

impl Sources {
    pub fn add(&self, name: impl Into<Arc<str>>, text: impl Into<Arc<str>>) -> FileId {
        self.push(name.into(), text.into(), None)
    }

    /// Adds M that was taken out of the file `host`.
    ///
    /// `anchors` pairs offsets in `text` with offsets in the host, in rising order. From each anchor to the next, the
    /// two texts advance together; so give one for each line, and one after each escape.
    pub fn add_embedded(&self, host: FileId, text: impl Into<Arc<str>>, anchors: Vec<(usize, usize)>) -> FileId {
        let host = self.get(host);
        let name = host.as_ref().map(|host| host.name.clone()).unwrap_or_default();
        self.push(name, text.into(), host.map(|host| Embedding { host, anchors }))
    }

    fn push(&self, name: Arc<str>, text: Arc<str>, embedding: Option<Embedding>) -> FileId {
        let mut files = self.files.borrow_mut();
        let id = u32::try_from(files.len()).map_or(FileId::DETACHED, FileId);
        files.push(Arc::new(SourceFile { name, text, embedding, line_starts: OnceLock::new() }));
        id
    }

    pub fn get(&self, file: FileId) -> Option<Arc<SourceFile>> {
        self.files.borrow().get(file.0 as usize).cloned()
    }

    /// The M that a span covers.
    pub fn snippet(&self, span: Span) -> Option<String> {
        self.get(span.file)?.text.get(span.start as usize..span.end as usize).map(str::to_owned)
    }

    /// Where a span lies in the user's file, which for embedded M is the host.
    pub fn locate(&self, span: Span) -> Option<Location> {
        let innermost = self.get(span.file)?;
        let (mut file, mut start, mut end) = (&innermost, span.start as usize, span.end as usize);
        while let Some(embedding) = &file.embedding {
            (file, start, end) = (&embedding.host, embedding.in_host(start), embedding.in_host(end));
        }
        let range = file.text.floor_char_boundary(start)..file.text.ceil_char_boundary(end.max(start));
        let (line, column) = file.line_and_column(range.start);
        let (end_line, end_column) = file.line_and_column(range.end);
        Some(Location { name: file.name.clone(), text: file.text.clone(), range, line, column, end_line, end_column })
    }
}

impl SourceFile {
    /// Where an offset of embedded M lies in the file that holds it.
    pub fn in_host(&self, offset: usize) -> usize {
        self.embedding.as_ref().map_or(offset, |embedding| embedding.in_host(offset))
    }

    /// The reverse of [`SourceFile::in_host`]. What the M lacks, such as a margin, counts as the place after it.
    pub fn in_embedded(&self, offset: usize) -> usize {
        let anchors = self.embedding.as_ref().map_or(&[(0, 0)][..], |embedding| &embedding.anchors);
        let passed = anchors.partition_point(|(_, outer)| *outer <= offset);
        let Some((inner, outer)) = anchors[..passed].last() else { return 0 };
        let next = anchors.get(passed).map_or(self.text.len(), |(inner, _)| *inner);
        self.text.floor_char_boundary(next.min(inner + (offset - outer)))
    }

    fn line_and_column(&self, offset: usize) -> (usize, usize) {
        let starts = self.line_starts.get_or_init(|| {
            [0].into_iter().chain(memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|newline| newline + 1)).collect()
        });
        let line = starts.partition_point(|start| *start <= offset);
        (line, self.text[starts[line - 1]..offset].chars().count() + 1)
    }
}

impl Embedding {
    fn in_host(&self, offset: usize) -> usize {
        let passed = self.anchors.partition_point(|(inner, _)| *inner <= offset);
        let (inner, outer) = self.anchors[..passed].last().copied().unwrap_or_default();
        outer.saturating_add(offset.saturating_sub(inner))
    }
}
