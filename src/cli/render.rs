//! Diagnostics for people, through miette.

use std::fmt::{self, Display};
use std::io::IsTerminal;
use std::ops::Range;

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan,
    SpanContents,
};

use super::output::{self, inert, one_line};
use crate::diagnostic::{Diagnostic, Place, Severity};

/// A longer line is cut down to what stands around the place.
const LONGEST_LINE: usize = 400;
const MARGIN: usize = 50;
/// Off a terminal, a message stays on one line, where a search finds it.
const UNWRAPPED: usize = 10_000;

pub fn use_colour() -> bool {
    std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        // The console of Windows shows colour codes as text until it is asked to obey them.
        && anstyle_query::windows::enable_ansi_colors().unwrap_or(true)
}

/// Writes a diagnostic to standard error.
pub fn report(diagnostic: &Diagnostic) {
    output::styled(&render(diagnostic));
}

pub fn render(diagnostic: &Diagnostic) -> String {
    let theme = if use_colour() { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
    let width = terminal_size::terminal_size_of(std::io::stderr()).map_or(UNWRAPPED, |(width, _)| width.0.into());
    let handler =
        GraphicalReportHandler::new_themed(theme).with_width(width.max(40)).with_links(false).with_break_words(false);
    let mut text = String::new();
    let shown = Shown { diagnostic, excerpt: diagnostic.place.as_ref().and_then(Excerpt::of) };
    if handler.render_report(&mut text, &shown).is_err() {
        text = format!("{}\n", inert(&diagnostic.to_string()));
    }
    for caller in &diagnostic.callers {
        text += &format!("  called from {}\n", one_line(&caller.to_string()));
    }
    text
}

/// The first line of a place, made safe to print. It knows where in its file it stands.
#[derive(Debug)]
struct Excerpt {
    place: Place,
    text: String,
    marked: Range<usize>,
}

impl Excerpt {
    fn of(place: &Place) -> Option<Excerpt> {
        let (source, range) = place.source.as_ref().filter(|(source, _)| !source.is_empty())?;
        // The end of a file is shown on its last line with text.
        let start = range.start.min(source.trim_end().len());
        let line_start = source[..start].rfind('\n').map_or(0, |at| at + 1);
        let line_end = source[start..].find('\n').map_or(source.len(), |at| start + at);
        let (mut from, mut end, mut to) = (line_start, range.end.clamp(start, line_end), line_end);
        if to - from > LONGEST_LINE {
            from = source.floor_char_boundary(start.saturating_sub(MARGIN).max(from));
            end = source.floor_char_boundary(end.min(start + 2 * MARGIN));
            to = source.floor_char_boundary(to.min(end + MARGIN));
        }
        let cut = |is_cut: bool| if is_cut { "…" } else { "" };
        let before = format!("{}{}", cut(from > line_start), inert(&source[from..start]));
        let (marked, after) = (inert(&source[start..end]), inert(&source[end..to]));
        let room = if start == to { " " } else { "" };
        let lines_back = source[start..range.start].matches('\n').count();
        Some(Excerpt {
            place: Place { line: place.line - lines_back, ..place.clone() },
            marked: before.len()..before.len() + marked.len(),
            text: format!("{before}{marked}{after}{}{room}", cut(to < line_end)),
        })
    }
}

impl SourceCode for Excerpt {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let Place { file, line, column, .. } = &self.place;
        let whole = (0..self.text.len()).into();
        Ok(Box::new(MietteSpanContents::new_named(
            one_line(file),
            self.text.as_bytes(),
            whole,
            line - 1,
            column - 1,
            1,
        )))
    }
}

#[derive(Debug)]
struct Shown<'a> {
    diagnostic: &'a Diagnostic,
    excerpt: Option<Excerpt>,
}

impl Display for Shown<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Diagnostic { message, label, .. } = self.diagnostic;
        if self.excerpt.is_none() {
            return formatter.write_str(&inert(&self.diagnostic.to_string()));
        }
        // What the label will say beside the source is not said twice.
        let lead = label.as_ref().and_then(|label| message.strip_suffix(label)?.strip_suffix(": "));
        formatter.write_str(&inert(lead.unwrap_or(message)))
    }
}

impl std::error::Error for Shown<'_> {}

impl miette::Diagnostic for Shown<'_> {
    fn code<'a>(&'a self) -> Option<Box<dyn Display + 'a>> {
        Some(Box::new(self.diagnostic.code))
    }

    fn severity(&self) -> Option<miette::Severity> {
        Some(match self.diagnostic.severity {
            Severity::Note => miette::Severity::Advice,
            Severity::Warning => miette::Severity::Warning,
            Severity::Error => miette::Severity::Error,
        })
    }

    fn help<'a>(&'a self) -> Option<Box<dyn Display + 'a>> {
        Some(Box::new(inert(self.diagnostic.help.as_ref()?)))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self.excerpt.as_ref()?)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let label = self.diagnostic.label.as_deref().map(one_line);
        Some(Box::new(std::iter::once(LabeledSpan::new_primary_with_span(
            label,
            self.excerpt.as_ref()?.marked.clone(),
        ))))
    }
}

/// Reports the damaged files that the targets cover, and gives their number.
pub fn damaged_files(project: &crate::workspace::Project) -> usize {
    project.damaged().inspect(|file| report(&file.problem)).count()
}
