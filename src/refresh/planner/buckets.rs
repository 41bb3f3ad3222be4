//! The survey for an incremental query: the fingerprints of the source's buckets, and the counts of the destination's.

use std::collections::BTreeSet;

use crate::dialect::Snapshots;
use crate::refresh::job;
use crate::refresh::plan::buckets::{self, BucketPlan, Held};
use crate::refresh::plan::calendar::{Bucket, Calendar, position, span};
use crate::refresh::plan::detect::{self, Detection, Mode};
use crate::refresh::plan::fingerprint::{BucketCounts, DayCounts};
use crate::refresh::plan::mapping;
use crate::refresh::plan::shape::Shape;
use crate::refresh::retry::Retry;
use crate::refresh::state::State;
use crate::refresh::survey::origin::{Origin, OriginKind, Probed, Reading, Rest};
use crate::refresh::survey::partitions;
use crate::refresh::survey::passing::Passing;
use crate::refresh::survey::probe::FingerprintSpec;
use crate::refresh::survey::statement::Statement;
use crate::refresh::survey::stored::Stored;
use crate::refresh::survey::window::Dated;
use crate::refresh::task::Task;
use crate::runtime::Mark;
use crate::value::{Date, Result};
use crate::workspace::settings::{Detect, Incremental};

pub struct Buckets<'a> {
    task: &'a Task<'a>,
    settings: &'a Incremental,
    calendar: Calendar,
    date: usize,
    covered: Vec<Bucket>,
    /// Whether the days outside the window are sure to be probed too, so that one statement can do both.
    needs_baseline: bool,
}

impl<'a> Buckets<'a> {
    pub fn new(
        task: &'a Task<'a>,
        settings: &'a Incremental,
        date: usize,
        needs_baseline: bool,
        state: &State,
    ) -> Result<Buckets<'a>> {
        let calendar = job::calendar(&task.job.project, settings);
        let covered = buckets::covered(settings, &calendar, task.job.today(), state.resumes_from, task.options)?;
        Ok(Buckets { task, settings, calendar, date, covered, needs_baseline })
    }

    pub fn plan(self, shape: &Shape, stored: Option<&Stored>, state: &mut State) -> Result<(BucketPlan, Origin)> {
        let task = self.task;
        let counting = self.count_stored(stored, state)?;
        let outside = task.evaluation.reads.since(Mark::START).first().map(|read| read.what());
        let outside = outside.or(state.reads_outside.then_some("other data"));
        let stamp =
            self.settings.change_column.as_ref().map(|name| mapping::named(&task.relation, "change_column", name));
        let stamp = stamp.transpose()?;
        let is_local = task.partitioning.is_some()
            || Statement::of(&task.selected()?)?.is_none_or(|whole| whole.has_local_steps());
        let polling = task.job.query.settings.range_filter.as_ref().and_then(|filter| filter.polling(self.settings));
        let mut detection = match (polling, &task.partitioning, self.settings.detect) {
            (Some(_), Some(_), _) => {
                Detection { mode: Mode::Polling, reason: "the policy has a polling expression".to_owned() }
            }
            (_, Some(_), Detect::Auto) => {
                Detection { mode: Mode::Checksum, reason: "the query runs for each partition".to_owned() }
            }
            _ => detect::choose(self.settings, stamp.as_ref(), shape, outside, is_local),
        };
        let dated = Dated::of(task.columns[self.date].field.clone(), self.calendar)?;
        let stamp = stamp.filter(|_| matches!(detection.mode, Mode::Max | Mode::Stamps));
        let spec = FingerprintSpec { dated, mode: detection.mode, stamp };

        let mut polled = Vec::new();
        let days;
        let (counts, kind) = if task.partitioning.is_some() {
            days = counting()?;
            let held = Held { state, days: &days, options: task.options, suspects: &task.retry.suspects };
            let mut reading = Reading::new();
            for bucket in self.covered.iter().copied() {
                polled.extend(polling.map(|polling| partitions::poll(task, polling, bucket)).transpose()?);
                if polled.last().is_none_or(|fingerprint| held.reason(Some(bucket), fingerprint, 0).is_some()) {
                    partitions::read(task, &spec, bucket, &mut reading)?;
                }
            }
            (reading.counts, OriginKind::Kept(reading.spool, Rest::InPartitions))
        } else {
            let is_determined = shape.is_determined(task.columns.iter().map(|column| column.field.id).collect());
            let surveyed = self.fingerprint(&spec, is_determined, outside.is_some(), state)?;
            if let OriginKind::Kept(..) = surveyed.1 {
                detection.reason += "; the rows were fingerprinted locally";
            }
            days = counting()?;
            surveyed
        };
        let held = Held { state, days: &days, options: task.options, suspects: &task.retry.suspects };
        let counts = BucketCounts::of(&counts, &self.covered);
        let mut plan = BucketPlan::new((self.calendar, self.date), detection, self.covered, (&counts, &polled), &held);
        plan.counts_later = matches!(&kind, OriginKind::Probed(probed) if probed.passing.is_some());
        Ok((plan, Origin { spec, kind }))
    }

    /// Starts to count the destination's rows in every bucket that is covered or was loaded.
    fn count_stored<'s>(
        &self,
        stored: Option<&'s Stored>,
        state: &State,
    ) -> Result<Box<dyn FnOnce() -> Result<DayCounts> + 's>> {
        let mut known = DayCounts::new();
        let is_known = self.covered.iter().all(|bucket| state.loaded(Some(*bucket)).is_some());
        let history = state.all_loaded().map(|(bucket, _)| bucket).filter(|_| !self.task.options.is_range());
        let all: BTreeSet<Bucket> = history.chain(self.covered.iter().copied()).collect();
        match stored.zip(span(&Vec::from_iter(all))) {
            Some(_) if self.task.found.is_untouched && state.is_counted && is_known => {
                let dated = state.all_loaded().map(|(bucket, loaded)| (Some(bucket.start), loaded));
                for (day, loaded) in dated.chain(state.loaded(None).map(|loaded| (None, loaded))) {
                    known.entry(day).or_default().add(loaded.rows, None, 0);
                }
            }
            Some((stored, span)) => return stored.count_days(self.date, self.calendar, span),
            None => {}
        }
        Ok(Box::new(move || Ok(known)))
    }

    /// With a probe where one can stand for the rows, and else by running the query once.
    fn fingerprint(
        &self,
        spec: &FingerprintSpec,
        is_determined: bool,
        reads_outside: bool,
        state: &mut State,
    ) -> Result<(DayCounts, OriginKind)> {
        let (task, mut reading) = (self.task, Reading::new());
        let (is_range, keeps_all) =
            (task.options.is_range(), !task.filter_folds || task.retry.has(&Retry::WholeResult));
        let Some(span) = span(&self.covered) else {
            return Ok((reading.counts, OriginKind::Kept(reading.spool, Rest::InSource)));
        };
        let loaded: Vec<_> = task.columns.iter().map(|column| column.field.clone()).collect();
        let asked = if is_range { span } else { Bucket { end: Date::MAX, ..span } };
        let narrowed =
            if keeps_all { task.relation.clone() } else { spec.dated.around(&task.relation, &[asked], !is_range) };
        let counted = spec.counted(&narrowed, &loaded)?;

        let may_probe = is_determined && !keeps_all && !task.retry.has(&Retry::OneStatement);
        let probes_all = self.needs_baseline && spec.is_as_in_utc();
        let prober = match (may_probe, probes_all) {
            (false, _) => None,
            (true, false) => spec.prober(&counted, span)?,
            (true, true) => spec.prober(&spec.counted(&task.relation, &loaded)?, Bucket::ALL)?,
        };
        // No probe can tell what a local step makes of the clock or of other data.
        if let Some(prober) = prober.filter(|prober| !reads_outside || !prober.statement.has_local_steps()) {
            let store = task.job.project.store(&prober.statement.request.source.name)?;
            let snapshots = prober.statement.language.dialect().map(|dialect| dialect.semantics().snapshots);
            let may_share = snapshots == Some(Snapshots::Shared) && !task.options.dry_run;
            let snapshot = match may_share {
                true => store.snapshot(task.jobs().min(self.covered.len()))?,
                false if task.options.dry_run => None,
                false => prober.statement.pin(&*store, &task.relation)?,
            };
            let (is_snapshot, store) = (snapshot.is_some(), snapshot.unwrap_or(store));
            // A database that loads itself sends no rows.
            let takes_all = task.found.table.is_none()
                && state.all_loaded().next().is_none()
                && !task.job.is_in(&prober.statement.request.source.name);
            let may_pass = takes_all && is_snapshot && !is_range && !probes_all;
            let passing = Passing::of(&prober, &task.columns, self.date).filter(|_| may_pass);
            let rest = spec.dated.within(&task.relation, &[Bucket { start: span.end, end: Date::MAX }], true);
            let rest = passing.map(|_| spec.prober(&spec.counted(&rest, &loaded)?, span)).transpose()?.flatten();
            let days = rest.as_ref().unwrap_or(&prober).run(&*store)?;
            let (all_days, passing) = (probes_all.then(|| days.clone()), passing.filter(|_| rest.is_some()));
            let probed = Probed { store, is_snapshot, prober, all_days, passing };
            return Ok((days, OriginKind::Probed(Box::new(probed))));
        }
        let batches = counted.batches()?;
        // The query's own requests are recorded by now, and none of its local steps has run.
        let mark = task.evaluation.reads.mark();
        let is_due = |day: Option<Date>| Ok(day.map_or(!is_range, |day| position(&self.covered, day).is_some()));
        reading.add(spec, (&counted, batches), &task.columns, is_due, keeps_all)?;
        state.reads_outside |= !task.evaluation.reads.since(mark).is_empty();
        let rest = match (keeps_all, is_determined) {
            (true, _) => Rest::Kept,
            (false, true) => Rest::InSource,
            (false, false) => Rest::Undetermined,
        };
        Ok((reading.counts, OriginKind::Kept(reading.spool, rest)))
    }
}
