//! `pqfold explain`.

use unicode_width::UnicodeWidthStr;

use super::output::{self, one_line};
use super::planning::{Planning, target_names};
use super::{Flags, Outcome, render};
use crate::check::{CheckOptions, QueryCheck, Verdict};
use crate::diagnostic::{self, Code, Diagnostic, Severity};
use crate::workspace::settings::CheckTarget;

/// A longer name pushes its reason to the right, and not all the others.
const WIDEST_NAME: usize = 36;

const EXAMPLES: &str = "\
## Trying an example

Run `pqfold demo`, go into the folder that it creates, and run `pqfold lock`. In an example, a line `# FILE` names a
file. Add the lines below it to the end of that file, or create the file. A line that starts with `$` is a command to
run. Each example and each fix starts from a fresh demo.";

/// Show, step by step, what folds, what does not and why; or what a diagnostic code means and how to fix it
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pqfold explain Orders\n  pqfold explain queries/Orders.pq --dialect sqlite\n  \
                        pqfold explain pqfold::fold::needs_order")]
pub struct Arguments {
    /// A file, a folder, a query name, or a diagnostic code or the start of one [default: the project]
    target: Option<String>,
    #[command(flatten)]
    planning: Planning,
    /// The engine that will run the queries [default: powerquery for dataflows and models, else pqfold]
    #[arg(long = "target", value_parser = target_names(), value_name = "ENGINE")]
    engine: Option<CheckTarget>,
}

pub fn run(arguments: &Arguments, flags: &Flags) -> Outcome {
    if let Some(code) = arguments.target.as_deref().and_then(as_code) {
        return explain_code(&code);
    }
    let options = CheckOptions { target: arguments.engine, skip_steps: false, ..arguments.planning.options() };
    let report = arguments.planning.open(flags.covering(arguments.target.as_slice())?)?.check(&options)?;
    for (at, query) in report.queries.iter().enumerate() {
        output::line(&format!("{}{}", if at > 0 { "\n" } else { "" }, explanation(query)))?;
        let errors = query.diagnostics.iter().filter(|found| found.severity == Severity::Error);
        errors.filter(|_| query.verdict == Verdict::Error).for_each(render::report);
    }
    Ok(report.queries.iter().all(|query| query.verdict != Verdict::Error))
}

/// A code may lack its prefix, as it does in `allow(...)` and `[levels]`. The name of a query may have `::` too, so
/// then it must be the start of a real code.
fn as_code(target: &str) -> Option<String> {
    let whole = format!("{}{}", Code::PREFIX, target.trim_start_matches(Code::PREFIX));
    let is_short_code = target.contains("::") && Code::all().any(|code| code.name().starts_with(&whole));
    (target.starts_with(Code::PREFIX) || is_short_code).then_some(whole)
}

fn explain_code(start: &str) -> Outcome {
    let manual = diagnostic::manual(start);
    if manual.is_empty() {
        let unknown = Diagnostic::usage(format!("there is no diagnostic code `{start}`"));
        let unknown = unknown.help("`pqfold explain pqfold::` lists them all.");
        return Err(unknown.suggest(start, Code::all().map(|code| -> &str { code.name() })).into());
    }
    output::line(&format!("{manual}\n\n{EXAMPLES}")).map(|()| true)
}

pub fn explanation(query: &QueryCheck) -> String {
    let meaning = match query.verdict {
        Verdict::Full => "one statement gives the whole result",
        Verdict::Partial => "some steps run locally",
        Verdict::None => "it reads no rows from a SQL source",
        Verdict::Unknown => "the plan cannot be known without running it",
        Verdict::Error => "it does not parse or evaluate",
    };
    let mut text = format!("{} ({})\n  {}: {meaning}", one_line(&query.id), one_line(&query.file), query.verdict);
    let is_elsewhere = query.target != CheckTarget::Pqfold;
    text.extend(
        is_elsewhere.then_some("\n  target: Power Query, by published sources. Any statement below is pqfold's own."),
    );
    text.extend(query.cluster.as_ref().map(|cluster| format!("\n  cluster: {}", one_line(&cluster.to_string()))));
    text.extend(query.bucket_filter.map(|place| format!("\n  bucket filter: {place}")));
    let mut section = |title: &str, lines: Vec<String>| {
        if !lines.is_empty() {
            text += &format!("\n\n{title}\n  {}", lines.join("\n  "));
        }
    };
    section("Steps", steps(query));
    for ((source, sql), number) in query.sources.iter().zip(&query.sql).zip(1..) {
        section(&format!("Statement {number}, to {}", one_line(source)), sql.lines().map(str::to_owned).collect());
    }
    section("Then locally", query.remainder.iter().map(|line| one_line(line)).collect());
    let notes = query.diagnostics.iter().filter(|_| query.verdict != Verdict::Error);
    section("Notes", notes.map(|note| one_line(&note.to_string())).collect());
    text
}

fn steps(query: &QueryCheck) -> Vec<String> {
    let width = query.steps.iter().map(|step| step.name.width()).filter(|width| *width <= WIDEST_NAME).max();
    let mut previous = None;
    let lines = query.steps.iter().map(|step| {
        let name = one_line(&step.name);
        let Some(reason) = &step.reason else {
            previous = None;
            return format!("folds  {name}");
        };
        let reason = if previous.replace(reason) == Some(reason) { "as above" } else { reason };
        format!("local  {name}{}  {}", " ".repeat(width.unwrap_or(0).saturating_sub(name.width())), one_line(reason))
    });
    lines.collect()
}
