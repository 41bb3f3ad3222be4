//! `pqfold check`.

pub(super) mod github;
mod sarif;
mod text;

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use super::planning::{Planning, hint_at_lock, target_names};
use super::{Flags, Outcome, output};
use crate::check::{CheckOptions, QueryCheck, baseline};
use crate::diagnostic::{Diagnostic, Severity};
use crate::workspace::settings::CheckTarget;
use crate::workspace::{Disk, Files};

pub(super) use text::report_diagnostics;

const EXAMPLES: &str = "\
Examples:
  pqfold check
  pqfold check Orders queries/sales
  pqfold check --write-baseline
  pqfold check --target powerquery --format github";

/// Check that queries parse, evaluate and fold, without reading a row
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Files, folders or query names [default: the project]
    targets: Vec<String>,
    /// How to write the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    planning: Planning,
    /// The engine that will run the queries [default: powerquery for dataflows and models, else pqfold]
    #[arg(long, value_parser = target_names(), value_name = "ENGINE")]
    target: Option<CheckTarget>,
    /// Record today's errors and warnings in pqfold.baseline, so that only new ones fail
    #[arg(long, conflicts_with = "format")]
    write_baseline: bool,
    /// Report what pqfold.baseline has recorded too
    #[arg(long)]
    no_baseline: bool,
    /// Fail on warnings too
    #[arg(long)]
    deny_warnings: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    Github,
}

pub fn run(arguments: &Arguments, flags: &Flags) -> Outcome {
    let planning = arguments.planning.as_gate();
    let session = planning.open(flags.covering(&arguments.targets)?)?;
    let report = session.check(&CheckOptions {
        target: arguments.target,
        skip_steps: arguments.format != Format::Json && !flags.verbose,
        unfiltered: false,
        skip_baseline: arguments.no_baseline || arguments.write_baseline,
        ..planning.options()
    })?;
    let conflicts = |query: &&QueryCheck| query.has_conflicts && query.has(Severity::Error);
    let conflicting = report.queries.iter().find(conflicts);
    if arguments.write_baseline && conflicting.is_none() {
        let recorded = output::counted(baseline::write(&session.project, &report)?, "finding", "findings");
        return output::line(&format!("Wrote {}, with {recorded}.", baseline::FILE)).map(|()| true);
    }
    let fails_at = if arguments.deny_warnings { Severity::Warning } else { Severity::Error };
    let least = if flags.verbose { Severity::Note } else { Severity::Warning };
    match arguments.format {
        Format::Text => text::show(&report, fails_at, flags.verbose)?,
        Format::Json => output::json(&report)?,
        Format::Sarif => output::json(&sarif::log(&report, &Repository::of(&session.project.root), least))?,
        Format::Github => github::show(&report, &Repository::of(&session.project.root), least, fails_at)?,
    }
    hint_at_lock(&report);
    if let Some(query) = conflicting {
        return Err(Diagnostic::settings(format!("the settings of {} cannot go together", query.id)).into());
    }
    Ok(!report.queries.iter().any(|query| query.has(fails_at)))
}

/// Code hosts want paths from the top of the repository, which may lie above the project.
pub(super) struct Repository {
    top: PathBuf,
    project: PathBuf,
}

impl Repository {
    pub fn of(project: &Path) -> Repository {
        let top = <dyn Files>::repository_of(&Disk, project).map(Path::to_owned);
        let current = || Disk.canonical(Path::new(".")).filter(|folder| project.starts_with(folder));
        Repository { top: top.or_else(current).unwrap_or_else(|| project.to_owned()), project: project.to_owned() }
    }

    /// The file that a diagnostic of `query` is about. It is absolute if it is outside the repository.
    fn path(&self, query: &QueryCheck, diagnostic: &Diagnostic) -> String {
        self.file(diagnostic.place.as_ref().map_or(query.file.as_str(), |place| &place.file))
    }

    pub fn file(&self, in_project: &str) -> String {
        let file = self.project.join(in_project);
        file.strip_prefix(&self.top).unwrap_or(&file).to_string_lossy().replace(MAIN_SEPARATOR, "/")
    }
}

/// A query's diagnostics with only the first note of each kind. `explain` and the other reports have them all.
fn in_brief(query: &QueryCheck) -> impl Iterator<Item = &Diagnostic> {
    let mut kinds = foldhash::HashSet::default();
    query.diagnostics.iter().filter(move |found| found.severity > Severity::Note || kinds.insert(found.code))
}

/// The message and the help, for a format that has one text.
fn with_help(diagnostic: &Diagnostic) -> String {
    diagnostic.help.iter().fold(diagnostic.message.clone(), |message, help| message + "\n" + help)
}
