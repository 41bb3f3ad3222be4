//! The record of runs. A destination's state holds it where it can. The project's folder holds the rest: runs that
//! are going on or were killed, those of files, and failures that never reached the destination.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use chrono::Utc;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::job::Job;
use super::state::{self, RUNS_KEPT, Run, RunOutcome, State};
use crate::value::{DateTime, Failure};

const FOLDER: &str = ".pqfold/runs";
const VERSION: u64 = 1;
const LONGEST_ERROR: usize = 1000;

/// One file for each run, so that runs at the same time cannot overwrite each other.
#[derive(Serialize, Deserialize)]
struct Entry {
    version: u64,
    #[serde(flatten)]
    run: Run,
}

/// A run that has started. Its file is locked for as long as the process lives.
pub struct OpenRun {
    run: Run,
    file: io::Result<(File, PathBuf)>,
}

/// How the names of a job's files start.
fn prefix(job: &Job) -> String {
    let store = job.store().map(|store| store.identity()).unwrap_or_default();
    format!("{:016x}-", xxh3_64(format!("{:?}", (&job.query.id, job.target(), store)).as_bytes()))
}

/// The oldest comes first.
fn paths(job: &Job) -> Vec<PathBuf> {
    let (entries, prefix) = (fs::read_dir(job.project.root.join(FOLDER)).into_iter().flatten().flatten(), prefix(job));
    let own = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(&prefix));
    let mut paths: Vec<PathBuf> = own.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn write(file: &mut File, run: &Run) -> io::Result<()> {
    file.rewind()?;
    file.set_len(0)?;
    io::Write::write_all(file, &serde_json::to_vec(&Entry { version: VERSION, run: run.clone() })?)
}

fn running(job: &Job, time: DateTime, started: chrono::DateTime<Utc>) -> Run {
    Run {
        query: job.query.id.clone(),
        time: state::moment(time),
        started: started.to_rfc3339_opts(chrono::SecondsFormat::Micros, true),
        outcome: RunOutcome::Running,
        rows: 0,
        error: None,
    }
}

/// What the name of its file tells of a run that is going on. On Windows, its lock keeps readers out.
fn running_by_name(job: &Job, path: &Path) -> Option<Run> {
    let started =
        chrono::DateTime::from_timestamp_micros(path.file_stem()?.to_str()?.rsplit('-').next()?.parse().ok()?)?;
    Some(running(job, DateTime::from_naive(started.with_timezone(&job.project.timezone).naive_local())?, started))
}

impl OpenRun {
    pub fn start(job: &Job) -> OpenRun {
        let now = Utc::now();
        let run = running(job, job.project.now.local(), now);
        let create = || {
            let folder = job.project.root.join(FOLDER);
            fs::create_dir_all(&folder)?;
            let path = folder.join(format!("{}{:020}.json", prefix(job), now.timestamp_micros()));
            let mut file = File::create_new(&path)?;
            file.lock()?;
            write(&mut file, &run).map(|()| (file, path))
        };
        OpenRun { file: create(), run }
    }

    pub fn ended(&self, outcome: RunOutcome, rows: u64, error: Option<&str>) -> Run {
        Run { outcome, rows, error: error.map(|error| error.chars().take(LONGEST_ERROR).collect()), ..self.run.clone() }
    }

    /// Keeps `run` in the project's folder or, with `None`, leaves it to the destination.
    pub fn close(self, job: &Job, run: Option<&Run>) -> io::Result<()> {
        let (mut file, path) = match (self.file, run) {
            (Err(_), None) => return Ok(()),
            (file, _) => file?,
        };
        let Some(run) = run else {
            drop(file);
            return fs::remove_file(path);
        };
        write(&mut file, run)?;
        paths(job).iter().rev().skip(RUNS_KEPT).for_each(|old| drop(fs::remove_file(old)));
        Ok(())
    }
}

/// Adds a run that loaded nothing to the state of a table, and says whether it has one.
pub fn store_in_table(job: &Job, run: &Run) -> Result<bool, Failure> {
    let destination = job.destination()?;
    // Locking may create a file, and a state would make another writer's table ours.
    if destination.keeps_versions() || destination.inspect()?.table.is_none() {
        return Ok(false);
    }
    let (transaction, found) = destination.begin()?;
    let Some(mut state) = State::read(found.state.as_deref(), &job.target())? else { return Ok(false) };
    state.add_run(run.clone());
    transaction.commit(&state.text()?).map(|()| true)
}

/// A job's last runs, the newest first.
pub fn last(job: &Job, state: Option<&State>) -> Vec<Run> {
    let read = |path: PathBuf| {
        let file = File::open(&path).ok()?;
        let is_over = file.try_lock_shared().is_ok();
        let Ok(entry) = serde_json::from_reader::<_, Entry>(io::BufReader::new(&file)) else {
            return running_by_name(job, &path).filter(|_| !is_over);
        };
        let killed = || "it was stopped before it could say how it ended".to_owned();
        Some(match entry.run.outcome {
            RunOutcome::Running if is_over => Run { outcome: RunOutcome::Failed, error: Some(killed()), ..entry.run },
            _ => entry.run,
        })
    };
    let stored = state.iter().flat_map(|state| &state.runs).filter(|run| run.query == job.query.id);
    let mut runs: Vec<Run> = stored.cloned().chain(paths(job).into_iter().filter_map(read)).collect();
    // Of two records of one run the destination's stays, since it knows whether a commit in doubt took place.
    runs.sort_by(|left, right| right.started.cmp(&left.started));
    runs.dedup_by(|later, earlier| later.started == earlier.started);
    runs.truncate(RUNS_KEPT);
    runs
}
