//! Runs the cases of `NAME.test.pq` files. They reach no source: each gives what its queries would read.

mod case;
mod contents;
mod difference;

pub use case::subject;

use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use crate::diagnostic::{Code, Diagnostic, Place, Problem};
use crate::runtime::OpenProject;
use case::TestFile;

pub struct CaseReport {
    pub file: String,
    pub name: String,
    pub place: Option<Place>,
    pub outcome: Outcome,
    pub time: Duration,
}

pub enum Outcome {
    Passed,
    /// The result is not the expected one. The text says how, for a font of fixed width.
    Failed(String),
    /// The case is wrongly written, lacks a source, or met an error that it did not expect.
    Error(Diagnostic),
}

/// Runs the cases of a file that `is_wanted` by their file and name. A file that cannot be read is one case, an error.
pub fn run_file(
    project: &Rc<OpenProject>,
    path: &Path,
    is_wanted: &dyn Fn(&str, &str) -> bool,
    report: &mut dyn FnMut(CaseReport) -> Result<(), Problem>,
) -> Result<(), Problem> {
    let file = project.paths.shown(path);
    let mut tell = |name: String, place, outcome: Result<Outcome, Problem>, start: Instant| {
        let outcome = match outcome {
            Err(problem) if problem.is(Code::Interrupted) => return Err(problem),
            outcome => outcome.unwrap_or_else(|problem| Outcome::Error(problem.into_diagnostic())),
        };
        report(CaseReport { file: file.clone(), name, place, outcome, time: start.elapsed() })
    };
    let start = Instant::now();
    let opened = TestFile::open(project, path).and_then(|test| Ok((test.cases()?, test)));
    let (cases, test) = match opened {
        Ok(opened) => opened,
        // Whatever the filter, since the wanted case may be in it.
        Err(problem) => return tell(case::subject(path), problem.place.clone(), Err(problem), start),
    };
    for case in cases.into_iter().filter(|case| is_wanted(&file, &case.name)) {
        let start = Instant::now();
        let outcome = test.run(&case);
        tell(case.name, project.place(case.span), outcome, start)?;
    }
    Ok(())
}
