//! Lays M out. Only the white space between tokens changes.

mod layout;
mod printer;
mod writer;

use crate::syntax::{self, FileId, SyntaxError, TokenClass};

pub const DEFAULT_WIDTH: usize = 120;
/// The widths that a user may ask for.
pub const WIDTHS: std::ops::RangeInclusive<usize> = 20..=10_000;

#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    #[error("the new layout would change more than white space, which is a fault of pqfold's")]
    Unfaithful,
}

/// An expression or a section document in the one layout, with the line ends that it had.
pub fn format(text: &str, width: usize) -> Result<String, FormatError> {
    let document = syntax::parse(text, FileId::DETACHED)?;
    let mut writer = writer::Writer::new(text);
    writer.document(&document);
    let mut formatted = String::with_capacity(text.len() + text.len() / 4);
    // A byte order mark and a final Ctrl-Z belong to the file.
    formatted.extend(text.chars().next().filter(|first| *first == '\u{FEFF}'));
    writer.print(width, &mut formatted);
    formatted.extend(text.chars().next_back().filter(|last| *last == '\u{1A}'));
    if tokens(text).eq(tokens(&formatted)) { Ok(formatted) } else { Err(FormatError::Unfaithful) }
}

fn tokens(text: &str) -> impl Iterator<Item = (TokenClass, &str)> {
    syntax::tokens(text).map(|(class, range)| (class, &text[range]))
}
