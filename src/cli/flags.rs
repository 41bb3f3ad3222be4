//! The flags of every command.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::{memory, output, signals};
use crate::api::Session;
use crate::diagnostic::{Code, Diagnostic, Problem};
use crate::workspace::Options;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Options of every command")]
pub struct Flags {
    /// The project's folder [default: the nearest one with a pqfold.toml]
    #[arg(long, global = true, value_name = "DIR")]
    pub project: Option<PathBuf>,
    /// Set a parameter query
    #[arg(long = "param", global = true, value_name = "NAME=VALUE")]
    parameters: Vec<String>,
    /// Replace a query, a step, a source table or a call with an M or data file
    #[arg(long = "bind", global = true, value_name = "NAME=FILE")]
    bindings: Vec<String>,
    /// Stop after this long
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Spill rows to disk beyond this, such as 400MB [default: a third of the machine's]
    #[arg(long, global = true, value_name = "SIZE", value_parser = memory::size)]
    memory: Option<u64>,
    /// Run as if this were the current time, such as 2026-03-15T08:00:00
    #[arg(long, global = true, value_name = "MOMENT")]
    now: Option<String>,
    /// The time zone for the local time and the start of each day, such as Europe/London
    #[arg(long, global = true, value_name = "ZONE")]
    timezone: Option<String>,
    /// The culture of numbers and dates as text, such as en-GB
    #[arg(long, global = true, value_name = "NAME")]
    culture: Option<String>,
    /// Log each SQL statement as it is sent; with check, show notes and every query
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0);
    seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or("give a number of seconds above 0")
}

/// At the first `=`, unless that is inside the call which the argument starts with.
fn split(argument: &str) -> Option<(&str, &str)> {
    let (name, value) = argument.split_once('=')?;
    let call = argument.rfind(")=").filter(|_| name.matches('(').count() > name.matches(')').count());
    Some(call.map_or((name, value), |at| (&argument[..=at], &argument[at + 2..])))
}

/// The error does not repeat the argument, which may be a secret.
fn pairs<T: for<'a> From<&'a str>>(arguments: &[String], form: &str) -> Result<Vec<(String, T)>, Problem> {
    let pair = |argument: &String| split(argument).map(|(name, value)| (name.to_owned(), value.into()));
    let pairs: Option<_> = arguments.iter().map(pair).collect();
    pairs.ok_or_else(|| Diagnostic::usage("an `=` is missing").help(format!("Write it as {form}.")).into())
}

impl Flags {
    /// The options for exactly these targets. From here on, Ctrl-C and `--timeout` set their `interrupt`.
    pub fn options(&self, targets: &[String]) -> Result<Options, Problem> {
        let log = || -> crate::workspace::Log { Arc::new(output::note) };
        Ok(Options {
            project: self.project.clone().or_else(|| Options::find_project(&std::env::current_dir().ok()?)),
            targets: targets.to_vec(),
            parameters: pairs(&self.parameters, "--param NAME=VALUE")?,
            bindings: pairs(&self.bindings, "--bind NAME=FILE")?,
            now: self.now.clone(),
            timezone: self.timezone.clone(),
            culture: self.culture.clone(),
            interrupt: signals::watch(self.timeout),
            on_statement: self.verbose.then(log),
            on_trace: self.verbose.then(log),
            memory: self.memory,
            on_spill: self.verbose.then(log),
            on_warning: Some(Arc::new(output::warn_once)),
            ..Options::default()
        })
    }

    /// The options of a command that covers the project or, where there is none, the current folder.
    pub fn covering(&self, targets: &[String]) -> Result<Options, Problem> {
        let mut options = self.options(targets)?;
        if options.project.is_none() && targets.is_empty() {
            options.project = Some(".".into());
        }
        Ok(options)
    }

    /// For the commands that act on the settings of an export, and so say which of them they ignore.
    pub fn open(&self, targets: &[String]) -> Result<Session, Problem> {
        let session = open_covering(&self.covering(targets)?)?;
        let findings = session.project.selected.iter().flat_map(|query| &query.findings);
        for ignored in findings.filter(|found| found.is(Code::Ignored)) {
            output::warn_once(&ignored.to_string());
        }
        Ok(session)
    }
}

/// A command that covers nothing passes, so it says where queries would be.
pub fn open_covering(options: &Options) -> Result<Session, Problem> {
    let session = Session::open(options)?;
    for warning in &session.project.passed_over {
        output::warn_once(&format!("{}. {}", warning.message, warning.help.as_deref().unwrap_or_default()));
    }
    if session.project.selected.is_empty() && session.project.damaged().next().is_none() {
        output::warn_once(
            "no query was found. pqfold reads .pq, .pqm and .m files, workbooks, templates, and NAME.Dataflow and NAME.SemanticModel folders.",
        );
    }
    Ok(session)
}
