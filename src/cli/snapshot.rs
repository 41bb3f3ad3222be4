//! `pqfold snapshot`.

use std::path::Path;

use super::output::{self, counted, one_line};
use super::planning::{Planning, hint_at_lock};
use super::{Flags, Outcome, render};
use crate::check::{Verdict, snapshot};
use crate::diagnostic::{Code, Diagnostic, Problem, Severity};
use crate::workspace::{Options, Project};

/// Compare each query's verdict and SQL with the file under snapshots/
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pqfold snapshot --update\n  pqfold snapshot\n  pqfold snapshot Orders")]
pub struct Arguments {
    /// Files, folders or query names [default: the project]
    targets: Vec<String>,
    /// Write the snapshots, and delete those of queries that are gone
    #[arg(long)]
    update: bool,
    #[command(flatten)]
    planning: Planning,
}

pub fn run(arguments: &Arguments, flags: &Flags) -> Outcome {
    let planning = arguments.planning.as_gate();
    let session =
        planning.open(Options { now: Some(snapshot::NOW.to_owned()), ..flags.covering(&arguments.targets)? })?;
    let (project, report) = (&session.project, session.check(&planning.options())?);
    hint_at_lock(&report);
    let mut wanted = Vec::new();
    for (query, report) in project.selected.iter().zip(&report.queries) {
        let is_shown = |found: &&Diagnostic| match report.verdict {
            Verdict::Error => found.severity == Severity::Error,
            _ => found.is(Code::CatalogUnreachable),
        };
        report.diagnostics.iter().filter(is_shown).for_each(render::report);
        // On a faster machine it might have ended, so this is no verdict to record.
        if !report.has_timed_out {
            wanted.push((snapshot::path(project, query), Some(snapshot::text(report))));
        }
    }
    // The snapshots of a damaged file's queries would pass for orphans.
    let is_whole = render::damaged_files(project) == 0;
    if arguments.targets.is_empty() && is_whole {
        // They go first: after a rename from `Orders` to `orders`, a disk may take the new file for the old one.
        wanted.splice(..0, snapshot::orphans(project).into_iter().map(|path| (path, None)));
    }
    let (mut changed, mut is_ok) = (0, is_whole && !report.queries.iter().any(|query| query.has_timed_out));
    for (path, text) in &wanted {
        match settle(project, path, text.as_deref(), arguments.update) {
            Ok(differs) => changed += usize::from(differs),
            Err(problem) => {
                render::report(&problem);
                is_ok = false;
            }
        }
    }
    let all = counted(wanted.len(), "snapshot", "snapshots");
    match changed {
        0 if is_ok => output::line(&format!("{all} unchanged."))?,
        0 => {}
        _ if arguments.update => output::line(&format!("Updated {changed} of {all}."))?,
        _ => {
            let stale = Diagnostic::error(Code::SnapshotChanged, format!("{changed} of {all} changed"));
            return Err(stale.help("If that is intended, run `pqfold snapshot --update` and commit the files.").into());
        }
    }
    Ok(is_ok)
}

/// Says whether the file differs from `wanted`, and shows or mends that. `None` wants no file.
fn settle(project: &Project, path: &Path, wanted: Option<&str>, update: bool) -> Result<bool, Problem> {
    let (found, name) = (snapshot::read(project, path)?, one_line(&project.paths.shown(path)));
    match wanted {
        _ if found.as_deref() == wanted => return Ok(false),
        _ if !update => output::diff(&name, found.as_deref().unwrap_or_default(), wanted.unwrap_or_default())?,
        Some(text) => project.write_own_file(path, text).and_then(|()| output::line(&format!("Wrote {name}")))?,
        None => {
            std::fs::remove_file(path).map_err(|error| Diagnostic::file("delete", &name, error))?;
            // A folder that still holds something stays.
            let _ = path.parent().map(std::fs::remove_dir);
            output::line(&format!("Deleted {name}"))?;
        }
    }
    Ok(true)
}
