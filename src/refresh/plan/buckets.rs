//! Which buckets a run covers, and what it does with each.

use std::collections::BTreeSet;

use super::calendar::{Bucket, Calendar, MAX_BUCKETS, position, span};
use super::detect::{Detection, Mode};
use super::fingerprint::{BucketCounts, DayCounts, rows_in};
use crate::connect::ranges::RANGES_IN_A_STATEMENT;
use crate::refresh::report::RefreshOptions;
use crate::refresh::state::{Loaded, State};
use crate::value::{Date, Error, FailureKind, Result};
use crate::workspace::settings::Incremental;

pub struct BucketPlan {
    pub calendar: Calendar,
    /// The position of the bucket column among the loaded columns.
    pub date: usize,
    pub detection: Detection,
    /// The buckets that are compared with the source, in order.
    pub covered: Vec<Bucket>,
    /// One for each of `covered`, and then one for the rows without a date, if there are or were any.
    pub steps: Vec<BucketStep>,
    /// The buckets of history from which rows have gone in the destination.
    pub restores: Vec<Shortfall>,
    /// All buckets that were loaded and are not replaced.
    pub unreplaced: Vec<Bucket>,
    pub ahead: Ahead,
    /// Whether the covered buckets are only counted and fingerprinted as they are loaded.
    pub counts_later: bool,
}

pub struct BucketStep {
    /// `None` holds the rows without a date.
    pub bucket: Option<Bucket>,
    /// Why it is replaced, if it is.
    pub reason: Option<&'static str>,
    pub fingerprint: String,
    /// In the source.
    pub rows: u64,
    /// In the destination.
    pub stored_rows: u64,
}

pub struct Shortfall {
    pub bucket: Bucket,
    pub stored_rows: u64,
    pub missing_rows: u64,
}

/// The source's rows after the window. The destination has only those that moved there after they were loaded.
pub struct Ahead {
    /// The first day after every bucket that is or was loaded.
    pub from: Date,
    pub rows: u64,
    pub fingerprint: String,
    /// Whether the destination's must be looked up again.
    pub is_replaced: bool,
}

/// The window, or the range that the options ask for in its place.
pub fn covered(
    settings: &Incremental,
    calendar: &Calendar,
    today: Date,
    last_run: Option<Date>,
    options: &RefreshOptions,
) -> Result<Vec<Bucket>> {
    let window = calendar.window(settings, today, last_run.or_else(|| calendar.start_of_history(settings, today)));
    if !options.is_range() {
        return Ok(window);
    }
    let span = span(&window).unwrap_or(Bucket { start: today, end: today });
    let [from, to] = [(options.from, span.start), (options.to, span.end)]
        .map(|(chosen, edge)| chosen.and_then(Date::from_naive).unwrap_or(edge));
    if from >= to {
        return Err(Error::failure(FailureKind::Settings, format!("there is no day from {from} up to {to}")));
    }
    let buckets = calendar.buckets(from, to);
    if buckets.len() > MAX_BUCKETS {
        return Err(Error::limit(format!("there are more than {MAX_BUCKETS} buckets from {from} up to {to}")));
    }
    Ok(buckets)
}

/// What the destination holds, and what this run must not trust.
pub struct Held<'a> {
    pub state: &'a State,
    pub days: &'a DayCounts,
    pub options: &'a RefreshOptions,
    /// Days whose buckets are replaced, whatever their fingerprints say.
    pub suspects: &'a BTreeSet<Option<Date>>,
}

impl Held<'_> {
    /// Why a bucket must be replaced, if it must.
    pub fn reason(&self, bucket: Option<Bucket>, fingerprint: &str, rows: u64) -> Option<&'static str> {
        let is_suspect = match bucket {
            Some(Bucket { start, end }) => self.suspects.range(Some(start)..Some(end)).next().is_some(),
            None => self.suspects.contains(&None),
        };
        match self.state.loaded(bucket) {
            _ if self.options.full || self.options.is_range() => Some("requested"),
            None => Some("new"),
            Some(Loaded { fingerprint: None, .. }) => Some("no fingerprint"),
            Some(loaded) if loaded.fingerprint.as_deref() == Some(fingerprint) && !is_suspect => {
                (loaded.rows != rows_in(self.days, bucket)).then_some("destination changed")
            }
            Some(Loaded { rows: 1.., .. }) if rows == 0 => Some("emptied"),
            Some(_) => Some("changed"),
        }
    }
}

impl BucketPlan {
    /// `polled` has the fingerprint of each bucket, if a polling expression gives those.
    pub fn new(
        (calendar, date): (Calendar, usize),
        detection: Detection,
        covered: Vec<Bucket>,
        (source, polled): (&BucketCounts, &[String]),
        held: &Held,
    ) -> BucketPlan {
        let (state, mode, is_range) = (held.state, detection.mode, held.options.is_range());
        let step = |bucket: Option<Bucket>, fingerprint: String, rows| BucketStep {
            reason: held.reason(bucket, &fingerprint, rows),
            stored_rows: rows_in(held.days, bucket),
            bucket,
            fingerprint,
            rows,
        };
        let mut steps = Vec::new();
        for (index, (bucket, count)) in covered.iter().zip(&source.buckets).enumerate() {
            let fingerprint = polled.get(index).cloned().unwrap_or_else(|| count.fingerprint(mode));
            steps.push(step(Some(*bucket), fingerprint, count.rows));
        }
        let sees_all = !is_range && !covered.is_empty();
        if sees_all && (source.undated.rows > 0 || state.loaded(None).is_some()) {
            steps.push(step(None, source.undated.fingerprint(mode), source.undated.rows));
        }

        let history = state.all_loaded().filter(|(bucket, _)| !is_range && position(&covered, bucket.start).is_none());
        let shortfall = |(bucket, loaded): (Bucket, &Loaded)| {
            let stored_rows = rows_in(held.days, Some(bucket));
            (stored_rows < loaded.rows).then(|| Shortfall {
                bucket,
                stored_rows,
                missing_rows: loaded.rows - stored_rows,
            })
        };
        let restores = history.filter_map(shortfall).collect();

        let stays =
            |bucket: &Bucket| position(&covered, bucket.start).is_none_or(|index| steps[index].reason.is_none());
        let unreplaced = state.all_loaded().map(|(bucket, _)| bucket).filter(stays).collect();

        let ends = state.all_loaded().map(|(bucket, _)| bucket).chain(span(&covered)).map(|bucket| bucket.end);
        let fingerprint = source.ahead.fingerprint(mode);
        let has_changed = state.ahead.as_ref().is_some_and(|old| *old != fingerprint || held.options.full);
        let from = ends.max().unwrap_or(Date::MAX);
        let ahead = Ahead { from, rows: source.ahead.rows, fingerprint, is_replaced: sees_all && has_changed };
        BucketPlan { calendar, date, detection, covered, steps, restores, unreplaced, ahead, counts_later: false }
    }

    /// Takes in the counts that [`BucketPlan::counts_later`] has left open.
    pub fn settle(&mut self, counts: &BucketCounts) {
        for (step, count) in self.steps.iter_mut().zip(&counts.buckets) {
            (step.rows, step.fingerprint) = (count.rows, count.fingerprint(self.detection.mode));
        }
    }

    pub fn replaced(&self) -> impl Iterator<Item = &BucketStep> {
        self.steps.iter().filter(|step| step.reason.is_some())
    }

    /// The position among the steps of the bucket that holds a day.
    pub fn step_of(&self, day: Option<Date>) -> Option<usize> {
        match day {
            Some(day) => position(&self.covered, day),
            None => (self.steps.len() > self.covered.len()).then_some(self.covered.len()),
        }
    }

    /// Whether the source's rows of a day are read with the changed buckets.
    pub fn replaces(&self, day: Option<Date>) -> bool {
        self.step_of(day).is_some_and(|index| self.steps[index].reason.is_some())
    }

    /// Whether the destination's rows of a day are deleted.
    pub fn clears(&self, day: Option<Date>) -> bool {
        self.replaces(day) || self.ahead.is_replaced && day >= Some(self.ahead.from)
    }

    pub fn restore_of(&self, day: Option<Date>) -> Option<&Shortfall> {
        let index = self.restores.partition_point(|shortfall| Some(shortfall.bucket.end) <= day);
        self.restores.get(index).filter(|shortfall| Some(shortfall.bucket.start) <= day)
    }

    /// Whether a row that was loaded can be lost to this run, and so must be looked for.
    pub fn removes_rows(&self) -> bool {
        self.ahead.is_replaced || self.replaced().any(|step| step.stored_rows > 0)
    }

    pub fn has_work(&self) -> bool {
        self.replaced().next().is_some() || self.ahead.is_replaced || !self.restores.is_empty()
    }

    pub fn covered_rows(&self) -> u64 {
        self.steps.iter().map(|step| step.stored_rows).sum()
    }

    /// The rows of the buckets that stay.
    pub fn kept_rows(&self) -> u64 {
        self.steps.iter().filter(|step| step.reason.is_none()).map(|step| step.stored_rows).sum()
    }

    /// A displaced row of a bucket that stays shows that its fingerprint has missed a change, which only these may.
    pub fn may_miss_changes(&self) -> bool {
        matches!(self.detection.mode, Mode::Max | Mode::Polling)
    }

    /// Splits the replaced buckets that have dates among statements: at most `jobs` of about equal size, or more where
    /// one would have too many ranges. A bucket without rows is read only where it joins two others.
    pub fn shares(&self, jobs: usize) -> Vec<Vec<Bucket>> {
        const FEWEST_ROWS: u64 = 20_000;
        let rows = |step: &BucketStep| if self.counts_later { FEWEST_ROWS } else { step.rows };
        let buckets: Vec<(Bucket, u64)> = self.replaced().filter_map(|step| Some((step.bucket?, rows(step)))).collect();
        let total: u64 = buckets.iter().map(|(_, rows)| rows).sum();
        let count = (total / FEWEST_ROWS).clamp(1, jobs.max(1) as u64);
        let mut shares: Vec<Vec<Bucket>> = Vec::new();
        let (mut before, mut current) = (0, None);
        for run in buckets.chunk_by(|left, right| left.0.end == right.0.start) {
            let mut continues = false;
            for (bucket, rows) in run.iter().filter(|(_, rows)| *rows > 0) {
                let part = Some(u128::from(before + rows / 2) * u128::from(count) / u128::from(total));
                match shares.last_mut().filter(|_| part == current) {
                    Some(share) if continues => share.last_mut().into_iter().for_each(|last| last.end = bucket.end),
                    Some(share) if share.len() < RANGES_IN_A_STATEMENT => share.push(*bucket),
                    _ => shares.push(vec![*bucket]),
                }
                (before, current, continues) = (before + rows, part, true);
            }
        }
        shares
    }
}
