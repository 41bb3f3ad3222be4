//! `pqfold report`.

use std::path::PathBuf;

use super::output::{self, counted};
use super::planning::Planning;
use super::{Flags, Outcome, sink};
use crate::diagnostic::Diagnostic;
use crate::report;

/// Write one HTML page with the verdicts, the lineage, the SQL and the last runs
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pqfold report\n  pqfold report Sales.Dataflow --offline --output sales.html")]
pub struct Arguments {
    /// Files, folders or query names [default: the project]
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// The file to write
    #[arg(short, long, value_name = "FILE", default_value = "pqfold-report.html")]
    output: PathBuf,
    #[command(flatten)]
    planning: Planning,
}

pub fn run(arguments: &Arguments, flags: &Flags) -> Outcome {
    let (planning, path) = (&arguments.planning, &arguments.output);
    let project = &planning.open(flags.covering(&arguments.targets)?)?.project;
    super::render::damaged_files(project);
    let page = report::page(project, &planning.options(), planning.access())?;
    let failed = |error| Diagnostic::file("write", path.display(), error).into();
    sink::to_file(path, |file| file.write_all(page.as_bytes()).map_err(failed))?;
    let queries = counted(project.selected.len(), "query", "queries");
    output::note(&format!("Wrote {}, with {queries}. Open it in a browser.", path.display()));
    Ok(true)
}
