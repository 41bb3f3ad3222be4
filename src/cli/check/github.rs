//! A check's report as workflow commands, which GitHub shows on the lines of a pull request.

use super::{Repository, in_brief, text, with_help};
use crate::check::CheckReport;
use crate::cli::output;
use crate::cli::workflow::{Escape, defused};
use crate::diagnostic::{Problem, Severity};

/// Keeps a text on its line, where it cannot start a command of its own, in the old syntax either.
pub fn data(text: &str) -> String {
    let line = text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    defused(&output::inert(&line), Escape::Space).into_owned()
}

pub fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

pub fn show(report: &CheckReport, repository: &Repository, least: Severity, fails_at: Severity) -> Result<(), Problem> {
    let mut lines = indexmap::IndexSet::new();
    for query in &report.queries {
        for diagnostic in in_brief(query).filter(|found| found.severity >= least) {
            let level = match diagnostic.severity {
                severity if severity >= fails_at => "error",
                Severity::Note => "notice",
                _ => "warning",
            };
            let mut properties = format!("file={}", property(&repository.path(query, diagnostic)));
            if let Some(place) = &diagnostic.place {
                properties += &format!(",line={},col={}", place.line, place.column);
                if place.end_line == place.line {
                    properties += &format!(",endColumn={}", place.end_column);
                }
            }
            lines.insert(format!(
                "::{level} {properties},title={}::{}",
                property(diagnostic.code),
                data(&with_help(diagnostic))
            ));
        }
    }
    lines.extend(report.fixed.iter().map(|entry| data(&text::fixed(entry))));
    lines.insert(text::summary(report, fails_at));
    output::print(&(Vec::from_iter(lines).join("\n") + "\n"))
}
