//! `pqfold test`.

mod junit;

use std::path::{Path, PathBuf};

use super::check::{Repository, github};
use super::output::{self, counted, one_line};
use super::{Flags, Outcome, render};
use crate::api::Session;
use crate::connect::disk;
use crate::diagnostic::{Diagnostic, Problem};
use crate::testing::{self, CaseReport};
use crate::workspace::Options;

const EXAMPLES: &str = "\
Examples:
  pqfold test
  pqfold test tests/Orders.test.pq
  pqfold test --filter unpaid
  pqfold test --format junit > report.xml";

/// Run each NAME.test.pq, with no connection
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Files and folders of tests. Any other word is a filter [default: the project]
    targets: Vec<String>,
    /// Run only the cases whose name or file holds this text, in any letter case
    #[arg(short = 'k', long, value_name = "TEXT")]
    filter: Vec<String>,
    /// How to write the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Junit,
    Github,
}

/// Without settings, the queries are those under the current folder or, for a test elsewhere, those beside it.
fn folder_of_queries(first: Option<&PathBuf>) -> PathBuf {
    let Some(path) = first.and_then(|path| disk::canonical(path).ok()) else { return ".".into() };
    let folder = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
    let is_here = disk::canonical(Path::new(".")).is_ok_and(|here| folder.starts_with(here));
    Options::find_project(folder).unwrap_or_else(|| if is_here { ".".into() } else { folder.into() })
}

pub fn run(arguments: &Arguments, flags: &Flags) -> Outcome {
    let (paths, words): (Vec<_>, Vec<_>) = arguments.targets.iter().partition(|target| Path::new(target).exists());
    let paths: Vec<PathBuf> = paths.into_iter().map(PathBuf::from).collect();
    let filters: Vec<String> = words.into_iter().chain(&arguments.filter).map(|word| word.to_lowercase()).collect();
    let mut options = Options { is_test: true, confined: true, within_repository: true, ..flags.options(&[])? };
    options.project.get_or_insert_with(|| folder_of_queries(paths.first()));
    let project = Session::open(&options)?.project;
    let repository = Repository::of(&project.root);

    let is_wanted = |file: &str, name: &str| {
        let whole = format!("{file}: {name}").to_lowercase();
        filters.is_empty() || filters.iter().any(|filter| whole.contains(filter))
    };
    let mut cases = Vec::new();
    for file in project.test_files(&paths)? {
        testing::run_file(&project, &file, &is_wanted, &mut |case| {
            match arguments.format {
                Format::Text => show(&case)?,
                Format::Github => annotate(&case, &repository)?,
                Format::Junit => {}
            }
            cases.push(case);
            Ok(())
        })?;
    }
    // A gate that runs nothing must not pass.
    if cases.is_empty() {
        let problem = match &filters[..] {
            [] => Diagnostic::usage("no test was found").help("A test is a file whose name ends in .test.pq."),
            _ => Diagnostic::usage(format!("no test has `{}` in its name or its path", filters.join("` or `"))),
        };
        return Err(problem.into());
    }
    let failed = cases.iter().filter(|case| !matches!(case.outcome, testing::Outcome::Passed)).count();
    let summary =
        format!("{}: {} passed, {failed} failed.", counted(cases.len(), "test", "tests"), cases.len() - failed);
    if arguments.format == Format::Junit {
        output::print(&junit::report(&cases, &repository))?;
        output::note(&summary);
    } else {
        output::line(&summary)?;
    }
    Ok(failed == 0)
}

fn show(case: &CaseReport) -> Result<(), Problem> {
    let (file, name) = (one_line(&case.file), one_line(&case.name));
    let line = case.place.as_ref().map(|place| format!(":{}", place.line)).unwrap_or_default();
    match &case.outcome {
        testing::Outcome::Passed => output::line(&format!("ok    {file}: {name}")),
        testing::Outcome::Failed(difference) => {
            output::line(&format!("FAIL  {file}{line}: {name}\n      {}\n", difference.replace('\n', "\n      ")))
        }
        testing::Outcome::Error(diagnostic) => {
            output::line(&format!("FAIL  {file}{line}: {name}")).map(|()| render::report(diagnostic))
        }
    }
}

/// Why a case has failed, for a format that has one text.
fn failure(case: &CaseReport) -> Option<String> {
    match &case.outcome {
        testing::Outcome::Passed => None,
        testing::Outcome::Failed(difference) => Some(difference.clone()),
        testing::Outcome::Error(found) => {
            Some(found.help.iter().fold(found.to_string(), |text, help| text + "\n" + help))
        }
    }
}

/// A workflow command, which GitHub shows on the case's line of a pull request.
fn annotate(case: &CaseReport, repository: &Repository) -> Result<(), Problem> {
    let Some(failure) = failure(case) else { return Ok(()) };
    let (file, line) = (github::property(&repository.file(&case.file)), case.place.as_ref().map_or(1, |own| own.line));
    output::print(&format!(
        "::error file={file},line={line},title={}::{}\n",
        github::property(&case.name),
        github::data(&failure)
    ))
}
