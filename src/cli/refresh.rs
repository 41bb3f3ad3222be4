//! `pqfold refresh`.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use chrono::NaiveDate;
use indicatif::{ProgressBar, ProgressStyle};

use super::flags::Flags;
use super::status::Format;
use super::{Outcome, output, render, signals};
use crate::diagnostic::{Diagnostic, Problem};
use crate::refresh::{self, BucketAction, Event, QueryRefresh, RefreshOptions, RefreshReport, RefreshStatus, counted};

const MOST_RUNS_LISTED: usize = 8;

/// Load the destinations, replacing only the buckets that have changed
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pqfold refresh                     Load every query that has a destination
  pqfold refresh Orders --dry-run    See which buckets would be replaced
  pqfold refresh Orders --from 2024-01-01 --to 2025-01-01")]
pub struct Arguments {
    /// Files, folders or query names [default: the project]
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// Say what would be written, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Reload the whole window, ignore the watermark of a merge, and replace a table that pqfold did not write
    #[arg(long)]
    full: bool,
    /// Let a run remove more than half of the rows that it covers
    #[arg(long)]
    allow_shrink: bool,
    /// Reload the buckets from this day on, changed or not [default: the window's start]
    #[arg(long, value_name = "DATE", value_parser = day)]
    from: Option<NaiveDate>,
    /// Reload the buckets before this day, changed or not [default: the window's end]
    #[arg(long, value_name = "DATE", value_parser = day)]
    to: Option<NaiveDate>,
    /// How many statements may run at once on one source
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    jobs: Option<u16>,
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// A bucket's edge in a report is accepted too.
fn day(text: &str) -> Result<NaiveDate, &'static str> {
    let date = text.strip_suffix("T00:00:00").unwrap_or(text).parse().ok();
    date.filter(|date| crate::value::Date::from_naive(*date).is_some()).ok_or("write a day as in 2026-03-15")
}

pub fn run(arguments: &Arguments, flags: &Flags) -> Outcome {
    let session = flags.open(&arguments.targets)?;
    let Arguments { dry_run, full, allow_shrink, from, to, jobs, format, .. } = *arguments;
    let options = RefreshOptions { dry_run, full, allow_shrink, from, to, jobs: jobs.map(usize::from) };
    let progress = Progress::new(dry_run, format, !flags.verbose);
    signals::watch_termination();
    let mut report = refresh::refresh(&session.project, &options, &|event| progress.show(event))?;
    if format == Format::Json {
        // Only the command line knows that an interruption was its timeout.
        let failed = report.queries.iter_mut().filter(|query| query.status == RefreshStatus::Failed);
        for (query, cause) in failed.zip(progress.causes.take()) {
            (query.error, query.help) = (Some(cause.to_string()), cause.help);
        }
        output::json(&report)?;
    } else if !report.queries.is_empty() {
        output::line(&total(&report, dry_run))?;
    }
    if report.queries.is_empty() {
        let problem = Diagnostic::settings("there is nothing to refresh: none of these queries has a destination");
        return Err(problem
            .help("Add [query.NAME.destination], with a `connection` and a `table`, to pqfold.toml.")
            .into());
    }
    progress.problem.into_inner().map_or(Ok(report.is_ok()), Err)
}

/// Shows a refresh as it goes: a bar on a terminal, and plain lines elsewhere.
pub struct Progress {
    is_dry_run: bool,
    format: Format,
    has_bars: bool,
    current: RefCell<Option<(String, Instant, ProgressBar)>>,
    /// What the command ends with, since it decides the exit code.
    problem: RefCell<Option<Problem>>,
    /// Of each query that failed, in turn.
    causes: RefCell<Vec<Diagnostic>>,
}

impl Progress {
    pub fn new(is_dry_run: bool, format: Format, may_draw: bool) -> Progress {
        let has_bars = may_draw && std::io::IsTerminal::is_terminal(&std::io::stderr());
        Progress {
            is_dry_run,
            format,
            has_bars,
            current: RefCell::default(),
            problem: RefCell::default(),
            causes: RefCell::default(),
        }
    }

    pub fn show(&self, event: Event) {
        let style =
            |template| ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner());
        signals::set_committing(matches!(event, Event::Committing));
        match (event, &mut *self.current.borrow_mut()) {
            (Event::Started { id }, current) => {
                current.take().inspect(|(.., bar)| bar.finish_and_clear());
                let bar = if self.has_bars { ProgressBar::new_spinner() } else { ProgressBar::hidden() };
                let bar = bar.with_style(style("{spinner} {prefix}: preparing")).with_prefix(output::one_line(id));
                if self.has_bars {
                    bar.enable_steady_tick(Duration::from_millis(100));
                }
                *current = Some((output::one_line(id), Instant::now(), bar));
            }
            (Event::Loading { rows }, Some((id, ..))) if !self.has_bars => {
                output::note(&format!(
                    "{id}: loading{}",
                    rows.map_or(String::new(), |rows| format!(" {}", counted(rows, "row")))
                ));
            }
            (Event::Loading { rows: Some(rows) }, Some((.., bar))) => {
                bar.set_length(rows);
                bar.set_style(style("{spinner} {prefix} {bar:30} {human_pos} of {human_len} rows, {eta} left"));
            }
            (Event::Loading { rows: None }, Some((.., bar))) => {
                bar.set_style(style("{spinner} {prefix}: {human_pos} rows"))
            }
            (Event::Wrote { rows }, Some((.., bar))) => bar.inc(rows),
            (Event::Retrying { id, cause }, current) => {
                current.take().inspect(|(.., bar)| bar.finish_and_clear());
                output::note(&format!("{id}: {cause}; trying again"));
            }
            (Event::Finished { query, cause }, current) => {
                let elapsed = current.take().map(|(_, started, bar)| {
                    bar.finish_and_clear();
                    started.elapsed()
                });
                self.finish(query, cause, elapsed.unwrap_or_default());
            }
            (Event::Loading { .. } | Event::Wrote { .. }, None) | (Event::Committing, _) => {}
        }
    }

    fn finish(&self, query: &QueryRefresh, cause: Option<&Diagnostic>, elapsed: Duration) {
        let mut problem = self.problem.borrow_mut();
        if self.format == Format::Text
            && let Err(unwritten) = output::line(&describe(query, self.is_dry_run, elapsed))
        {
            problem.get_or_insert(unwritten);
        }
        query.warnings.iter().for_each(|warning| output::note(&format!("warning: {}: {warning}", query.id)));
        let Some(cause) = cause.map(signals::explain) else { return };
        self.causes.borrow_mut().push(cause.clone());
        let cause = Problem::from(Diagnostic { message: format!("{}: {}", query.id, cause.message), ..cause });
        if cause.is_usage() && problem.is_none() { *problem = Some(cause) } else { render::report(&cause) }
    }
}

fn describe(query: &QueryRefresh, is_dry_run: bool, elapsed: Duration) -> String {
    let heading = output::one_line(&format!("{} → {}", query.id, query.destination));
    let with = |action| query.buckets.iter().filter(|bucket| bucket.action == action).collect::<Vec<_>>();
    let (replaced, restored) = (with(BucketAction::Replace), with(BucketAction::Restore));
    let of_all = format!("{} of {}", replaced.len(), counted((query.buckets.len() - restored.len()) as u64, "bucket"));
    let rows =
        counted(if is_dry_run { replaced.iter().map(|bucket| bucket.rows).sum() } else { query.rows_written }, "row");
    let done = match query.method.as_str() {
        "append" => "appended",
        "merge" => "merged",
        _ => "wrote",
    };
    let outcome = match (query.status, query.detect) {
        (RefreshStatus::Failed, _) => return format!("{heading}: failed"),
        (RefreshStatus::Skipped, _) => {
            return format!("{heading}: skipped, since {}", query.error.as_deref().unwrap_or_default());
        }
        (_, Some(_)) if is_dry_run => format!("would replace {of_all}, with {rows}"),
        (_, None) if is_dry_run => format!("would {} its rows", query.method),
        (_, Some(_)) => format!("replaced {of_all}, {done} {rows} ({:.1} s)", elapsed.as_secs_f64()),
        (_, None) => format!("{done} {rows} ({:.1} s)", elapsed.as_secs_f64()),
    };
    let mut lines = vec![format!("{heading}: {outcome}")];
    let runs: Vec<_> =
        replaced.chunk_by(|left, right| left.end == right.start && left.reason == right.reason).collect();
    for run in runs.iter().take(MOST_RUNS_LISTED) {
        let day = |edge: &Option<String>| {
            edge.as_deref().and_then(|edge| edge.split('T').next()).unwrap_or("no date").to_owned()
        };
        let (Some(first), Some(last)) = (run.first(), run.last()) else { continue };
        let days =
            if run.len() == 1 { day(&first.start) } else { format!("{} to {}", day(&first.start), day(&last.start)) };
        lines.push(format!("{days}: {}, {}", first.reason, counted(run.iter().map(|bucket| bucket.rows).sum(), "row")));
    }
    let unlisted: usize = runs.iter().skip(MOST_RUNS_LISTED).map(|run| run.len()).sum();
    lines.extend((unlisted > 0).then(|| format!("and {unlisted} more, which --format json lists")));
    let restore = if is_dry_run { "would restore" } else { "restored" };
    let history = counted(restored.len() as u64, "bucket");
    lines.extend(
        (!restored.is_empty()).then(|| format!("{restore} the rows that were deleted from {history} of history")),
    );
    lines.extend((!query.key.is_empty()).then(|| output::one_line(&format!("key = {}", query.key.join(", ")))));
    lines.extend(
        query
            .reads_from
            .iter()
            .map(|from| output::one_line(&format!("rows from the watermark {from} on, where the table lacks them"))),
    );
    lines.extend(
        query.detect.zip(query.detect_reason.as_ref()).map(|(mode, reason)| format!("detect = {mode}, since {reason}")),
    );
    lines.extend(query.schema_changes.iter().map(|change| format!("schema: {change}")));
    lines.extend(query.in_engine.then(|| "the rows stayed in the engine, by INSERT ... SELECT".to_owned()));
    lines.join("\n  ")
}

fn total(report: &RefreshReport, is_dry_run: bool) -> String {
    let count = |status| report.queries.iter().filter(|query| query.status == status).count();
    let mut text = format!(
        "{} {}",
        output::counted(count(RefreshStatus::Ok), "query", "queries"),
        if is_dry_run { "planned" } else { "refreshed" }
    );
    for (status, word) in [(RefreshStatus::Failed, "failed"), (RefreshStatus::Skipped, "skipped")] {
        if count(status) > 0 {
            text += &format!(", {} {word}", count(status));
        }
    }
    text + if is_dry_run { ". Nothing was written." } else { "." }
}
