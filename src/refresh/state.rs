//! What a destination remembers between runs. It is stored there as one JSON text, in the same commit as the rows.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::plan::calendar::Bucket;
use crate::connect::{Found, Result, refused};
use crate::value::{Date, DateTime};

/// Version 1 lacks the fields that say so, and reads as it is.
pub const VERSION: u64 = 2;

/// Of each query that writes the table.
pub const RUNS_KEPT: usize = 10;

/// Dates and times are ISO 8601 texts, on the clocks of the project's time zone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct State {
    version: u64,
    /// New whenever the table starts again from nothing.
    pub id: String,
    /// Since version 2: the version that gave it its `id`.
    #[serde(default)]
    pub first_version: u64,
    /// The query that wrote the table last.
    pub query: String,
    /// A hash of all that the fingerprints rest on, beside the rows.
    #[serde(default)]
    pub definition: String,
    /// When the last successful run took place.
    pub refreshed: Option<String>,
    /// The latest day on which a run loaded the whole window.
    window_loaded: Option<String>,
    /// What [`State::last_run`] was when this run started.
    #[serde(skip)]
    pub resumes_from: Option<Date>,
    /// The rows that the last run wrote.
    #[serde(default)]
    pub rows_written: u64,
    /// Whether the table held rows, as far as the runs since `id` know.
    #[serde(default)]
    pub has_rows: bool,
    /// The columns that the last run loaded. Version 1 has them only for a staged query.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    /// Since version 2: the columns that tell the table's rows apart, for the queries that read it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub key: Vec<String>,
    /// Since version 2: whether the key that the query seems to have was seen to be null or repeated.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_refuted_key: bool,
    /// Whether a local step was seen to read something beside its row, which no probe can watch.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reads_outside: bool,
    /// Since version 2: whether this commit has compared every bucket's row count with the table's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_counted: bool,
    /// For each staged query that filled the table, the `id` of its store.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub filled_from: BTreeMap<String, String>,
    /// By their first day.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    buckets: BTreeMap<String, Loaded>,
    /// Since version 2: the bucket of the rows without a date.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    undated: Option<Loaded>,
    /// Since version 2: if the table has rows that moved to after the window, the fingerprint of all the source's there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ahead: Option<String>,
    /// Since version 2, and only without a key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Baseline>,
    /// Since version 2. The oldest comes first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<Run>,
}

/// For each day outside the window, the source's row count and fingerprint when they were last looked at.
pub type Baseline = BTreeMap<String, (u64, String)>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Loaded {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    end: String,
    /// `None` makes the next run replace the bucket.
    pub fingerprint: Option<String>,
    pub rows: u64,
    pub loaded: String,
}

/// One refresh of one query.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub query: String,
    /// The run's "now".
    pub time: String,
    /// By the machine's clock in UTC, which orders runs and tells them apart.
    pub started: String,
    pub outcome: RunOutcome,
    /// The rows that it wrote.
    pub rows: u64,
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RunOutcome {
    Ok,
    Failed,
    Skipped,
    Running,
}

fn day(text: &str) -> Option<Date> {
    Date::from_naive(text.get(..10)?.parse().ok()?)
}

/// Without the fraction of a second.
pub fn moment(now: DateTime) -> String {
    now.to_string().split('.').next().unwrap_or_default().to_owned()
}

impl State {
    fn new() -> State {
        State { version: VERSION, first_version: VERSION, id: uuid::Uuid::new_v4().to_string(), ..State::default() }
    }

    /// The stored state, which may have outlived its table or its rows.
    pub fn read(text: Option<&str>, table: &str) -> Result<Option<State>> {
        let Some(text) = text else { return Ok(None) };
        let unreadable = |error: serde_json::Error| {
            refused(format!("the refresh state of `{table}` cannot be read: {error}"))
                .with_help("Run `pqfold refresh --full`, which reloads the window and writes a new state.")
        };
        let document: serde_json::Value = serde_json::from_str(text).map_err(unreadable)?;
        if let Some(version) =
            document.get("version").and_then(serde_json::Value::as_u64).filter(|found| *found > VERSION)
        {
            let message =
                format!("the refresh state of `{table}` has version {version}, and this pqfold reads {VERSION}");
            return Err(
                crate::connect::unsupported(message).with_help("A newer pqfold has refreshed this table. Upgrade.")
            );
        }
        Ok(Some(State { version: VERSION, ..State::deserialize(document).map_err(unreadable)? }))
    }

    /// A state that holds for the destination whichever of its doubtful loads have landed.
    pub fn settled(found: &Found, table: &str) -> Result<Option<State>> {
        let mut state = State::read(found.state.as_deref(), table)?;
        for text in &found.doubtful {
            state = State::read(Some(text), table)?.map(|after| after.or_else(state.unwrap_or_default()));
        }
        Ok(state)
    }

    /// Keeps of the state after a load only what is also true if the table is still as it was `before`.
    fn or_else(mut self, before: State) -> State {
        let is_alike = self.definition == before.definition && self.id == before.id;
        let doubt = |after: &mut Loaded, before: Option<&Loaded>| {
            let before = before.filter(|before| before.end == after.end);
            if !is_alike || before.is_none_or(|before| before.fingerprint != after.fingerprint) {
                after.fingerprint = None;
            }
            after.rows = after.rows.min(before.map_or(0, |before| before.rows));
        };
        self.buckets.iter_mut().for_each(|(start, loaded)| doubt(loaded, before.buckets.get(start)));
        self.undated.iter_mut().for_each(|loaded| doubt(loaded, before.undated.as_ref()));
        self.undated = self.undated.or(before.undated.map(|loaded| Loaded { fingerprint: None, ..loaded }));
        // The rows after the window may have been deleted and found again, so no fingerprint describes them.
        self.ahead = self.ahead.or(before.ahead).map(|_| String::new());
        if before.has_rows {
            let agrees =
                |day: &String, count: &mut _| before.baseline.as_ref().and_then(|it| it.get(day)) == Some(count);
            self.baseline.iter_mut().for_each(|baseline| baseline.retain(agrees));
        }
        self.key.retain(|_| is_alike);
        self.filled_from.extend(before.filled_from);
        State {
            window_loaded: before.window_loaded.or(self.window_loaded),
            refreshed: before.refreshed,
            rows_written: before.rows_written,
            has_rows: self.has_rows && before.has_rows,
            is_counted: false,
            runs: before.runs,
            ..self
        }
    }

    /// Whether the destination is there, and has not been emptied or rewritten since.
    pub fn describes(&self, found: &Found) -> bool {
        found.table.as_ref().map_or(found.has_file, |table| !(table.is_empty && self.has_rows || found.is_rewritten))
    }

    /// The stored state, if it describes the destination.
    pub fn of(found: &Found, table: &str) -> Result<Option<State>> {
        Ok(State::read(found.state.as_deref(), table)?.filter(|state| state.describes(found)))
    }

    /// The state with which a run of `query` starts. A table that was dropped starts from nothing. One that was emptied
    /// or rewritten keeps its buckets, so that their rows come back.
    pub fn resume(stored: Option<State>, found: &Found, query: &str, now: DateTime) -> State {
        let mut state = match stored {
            Some(stored) if stored.describes(found) => stored,
            Some(stored) if found.table.is_some() => {
                let State { id, first_version, filled_from, .. } = State::new();
                // No query has this definition, so every fingerprint is void.
                let definition = if found.is_rewritten { String::new() } else { stored.definition };
                State { id, first_version, filled_from, definition, has_rows: false, ..stored }
            }
            stored => State { runs: stored.map(|stored| stored.runs).unwrap_or_default(), ..State::new() },
        };
        state.resumes_from = state.last_run(now.date());
        (state.query, state.refreshed) = (query.to_owned(), Some(moment(now)));
        state
    }

    pub fn text(&self) -> Result<String> {
        serde_json::to_string(self).map_err(|error| refused(format!("cannot write the refresh state: {error}")))
    }

    /// The day to which a window must reach back, so that an outage leaves no hole.
    pub fn last_run(&self, today: Date) -> Option<Date> {
        let latest = day(self.window_loaded.as_ref()?)?;
        // One run with a "now" in the future must not hide every outage until then.
        if latest > today { day(self.refreshed.as_ref()?) } else { Some(latest) }
    }

    /// A run with an earlier "now" than another's is no outage.
    pub fn complete_window(&mut self, today: Date) {
        self.window_loaded = self.window_loaded.take().max(Some(today.to_string()));
    }

    pub fn add_run(&mut self, run: Run) {
        let mut too_many =
            (self.runs.iter().filter(|old| old.query == run.query).count() + 1).saturating_sub(RUNS_KEPT);
        self.runs.retain(|old| {
            let goes = old.query == run.query && too_many > 0;
            too_many -= usize::from(goes);
            !goes
        });
        self.runs.push(run);
    }

    /// `None` is the bucket of the rows without a date.
    pub fn loaded(&self, bucket: Option<Bucket>) -> Option<&Loaded> {
        let Some(bucket) = bucket else { return self.undated.as_ref() };
        self.buckets.get(&bucket.start.to_string()).filter(|loaded| day(&loaded.end) == Some(bucket.end))
    }

    /// The buckets that have dates, in order.
    pub fn all_loaded(&self) -> impl Iterator<Item = (Bucket, &Loaded)> {
        self.buckets
            .iter()
            .filter_map(|(start, loaded)| Some((Bucket { start: day(start)?, end: day(&loaded.end)? }, loaded)))
    }

    /// The bucket of the rows without a date is forgotten once it is empty.
    pub fn record(&mut self, bucket: Option<Bucket>, fingerprint: Option<String>, rows: u64) {
        let end = bucket.map(|bucket| bucket.end.to_string()).unwrap_or_default();
        let loaded = Loaded { end, fingerprint, rows, loaded: self.refreshed.clone().unwrap_or_default() };
        match bucket {
            Some(bucket) => drop(self.buckets.insert(bucket.start.to_string(), loaded)),
            None => self.undated = (rows > 0).then_some(loaded),
        }
    }

    /// Notes that rows have come into or left the bucket that holds `day`, which so no longer equals its fingerprint.
    pub fn add_rows(&mut self, day: Option<Date>, rows: i64) {
        let loaded = match day.map(|day| day.to_string()) {
            Some(day) => {
                let before = self.buckets.range_mut(..=day.clone()).next_back();
                before.map(|(_, loaded)| loaded).filter(|loaded| loaded.end > day)
            }
            None if self.undated.is_none() => return self.record(None, None, rows.try_into().unwrap_or(0)),
            None => self.undated.as_mut(),
        };
        if let Some(loaded) = loaded {
            (loaded.fingerprint, loaded.rows) = (None, loaded.rows.saturating_add_signed(rows));
        }
    }

    /// Voids every fingerprint, and forgets the buckets that the calendar no longer has.
    pub fn redefine(&mut self, definition: String, is_bucket: impl Fn(Bucket) -> bool) {
        (self.definition, self.reads_outside, self.has_refuted_key, self.baseline) = (definition, false, false, None);
        self.ahead.iter_mut().for_each(String::clear);
        self.undated.iter_mut().for_each(|loaded| loaded.fingerprint = None);
        self.buckets.retain(|start, loaded| {
            loaded.fingerprint = None;
            day(start).zip(day(&loaded.end)).is_some_and(|(start, end)| is_bucket(Bucket { start, end }))
        });
    }

    /// For a load that has no buckets.
    pub fn forget_buckets(&mut self) {
        self.redefine(String::new(), |_| false);
        (self.undated, self.ahead, self.is_counted) = (None, None, false);
    }
}
