//! `pqfold fmt`.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rayon::prelude::*;

use super::output::{self, counted, one_line};
use super::{Flags, Outcome, render};
use crate::diagnostic::{Diagnostic, Problem};
use crate::format::WIDTHS;
use crate::workspace::formatting::{Formatted, Formatting};
use crate::workspace::{Disk, Files, draft_of};

const STANDARD_INPUT: &str = "-";

/// Lay out M files, and the M in TMDL and dataflow files. Only white space changes
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pqfold fmt\n  pqfold fmt --check\n  pqfold fmt --diff Orders.pq")]
pub struct Arguments {
    /// Files and folders, or - for standard input [default: the project]
    paths: Vec<String>,
    /// Write nothing, and fail if a file would change
    #[arg(long)]
    check: bool,
    /// Write nothing, show each change, and fail if there is any
    #[arg(long)]
    diff: bool,
    /// The longest line [default: line_width in pqfold.toml, or 120]
    #[arg(long, value_name = "COLUMNS", value_parser = width)]
    line_width: Option<usize>,
}

fn width(text: &str) -> Result<usize, String> {
    let width = text.parse().ok().filter(|width| WIDTHS.contains(width));
    width.ok_or_else(|| format!("give a whole number from {} to {}", WIDTHS.start(), WIDTHS.end()))
}

pub fn run(arguments: &Arguments, flags: &Flags) -> Outcome {
    let options = flags.covering(&arguments.paths)?;
    let is_dry = arguments.check || arguments.diff;
    let formatting = Formatting::open(&options, Rc::new(Disk))?;
    let width = arguments.line_width.unwrap_or(formatting.width());
    if arguments.paths == [STANDARD_INPUT] {
        return filter(arguments, width);
    }
    let files = formatting.files()?;
    let settle = |(path, name): &(PathBuf, String)| -> Result<Option<Formatted>, Problem> {
        let bytes = (&Disk as &dyn Files).bytes(path).map_err(|cause| Diagnostic::file("read", name, cause))?;
        let changed = Some(Formatted::of(name, &bytes, width)?).filter(|file| file.old != file.new);
        if let Some(file) = changed.as_ref().filter(|_| !is_dry) {
            replace(path, &file.bytes()).map_err(|error| Diagnostic::file("write", name, error))?;
        }
        Ok(changed)
    };
    let outcomes: Vec<_> = files.par_iter().map(settle).collect();
    let (mut changed, mut refused) = (0, 0);
    for ((_, name), outcome) in files.iter().zip(outcomes) {
        match outcome {
            Ok(None) => {}
            Ok(Some(file)) => {
                changed += 1;
                show(arguments, &one_line(name), &file)?;
            }
            Err(problem) => {
                refused += 1;
                render::report(&problem);
            }
        }
    }
    let all = counted(files.len(), "file", "files");
    let verb = if is_dry { "Would format" } else { "Formatted" };
    let left = if refused > 0 { format!(" Left {refused} alone for errors.") } else { String::new() };
    output::line(&format!("{verb} {changed} of {all}.{left}"))?;
    Ok(refused == 0 && !(is_dry && changed > 0))
}

fn show(arguments: &Arguments, name: &str, file: &Formatted) -> Result<(), Problem> {
    match arguments {
        Arguments { diff: true, .. } => output::diff(name, &file.old, &file.new),
        Arguments { check: true, .. } => output::line(&format!("Would format {name}")),
        _ => output::line(&format!("Formatted {name}")),
    }
}

/// From standard input to standard output, for an editor.
fn filter(arguments: &Arguments, width: usize) -> Outcome {
    let (name, mut bytes) = ("standard input", Vec::new());
    io::stdin().read_to_end(&mut bytes).map_err(|error| Diagnostic::file("read", name, error))?;
    let file = Formatted::of(name, &bytes, width)?;
    if !arguments.check && !arguments.diff {
        io::stdout().write_all(&file.bytes()).map_err(|error| Diagnostic::file("write", "the result", error))?;
        return Ok(true);
    }
    if file.old != file.new {
        show(arguments, name, &file)?;
    }
    Ok(file.old == file.new)
}

/// Replaces the file in one step, so that no failure leaves half of it.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if path.metadata()?.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let mut draft = draft_of(path)?;
    draft.write_all(bytes)?;
    crate::connect::disk::replace(draft, path)
}
