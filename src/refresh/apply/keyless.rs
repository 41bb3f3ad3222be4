//! Finds the rows that have left the window, or were deleted from history by hand, when no key names them.
//!
//! A baseline tells on which days outside the window the source has changed. On those days, a row that the
//! destination lacks is loaded if it resembles one that has vanished from the window. If some vanished row resembles
//! none, all that are lacking on days that have gained rows are loaded: a true row too many is better than one lost.

use std::collections::{BTreeMap, BTreeSet};

use chrono_tz::Tz;
use foldhash::HashSet;

use super::Load;
use super::likeness::{Likeness, Print, is_unique, pair_off};
use crate::connect::refused;
use crate::plan::{Field, Relation};
use crate::refresh::plan::buckets::BucketPlan;
use crate::refresh::plan::calendar::{Bucket, Calendar, span};
use crate::refresh::plan::detect::Mode;
use crate::refresh::plan::fingerprint::BucketCount;
use crate::refresh::retry::Stop;
use crate::refresh::rows;
use crate::refresh::spool::Spool;
use crate::refresh::state::Baseline;
use crate::refresh::survey::origin::Origin;
use crate::refresh::survey::probe::FingerprintSpec;
use crate::refresh::survey::window::Dated;
use crate::value::{DataType, Date, FailureKind, Result, VectorBatch};
use crate::workspace::settings::Unit;

/// The levels of a print.
const EXACT: usize = 0;
const UNDATED: usize = 1;
const ID: usize = 2;

/// Of a row outside the changed buckets.
#[derive(Clone, Copy)]
struct Place {
    row: usize,
    /// As the baseline has it, and in the project's time zone.
    utc_day: Option<Date>,
    day: Option<Date>,
}

type Prints = Vec<Print<Place>>;

#[derive(Clone, Copy)]
pub struct Baselines<'a> {
    pub before: Option<&'a Baseline>,
    pub now: Option<&'a Baseline>,
}

pub struct Search<'a> {
    load: Load<'a>,
    plan: &'a BucketPlan,
    baselines: Baselines<'a>,
    /// The days of UTC outside the window on which to look.
    days: BTreeSet<Date>,
    utc: Calendar,
    likeness: Likeness,
    /// The columns of each level.
    levels: [Vec<usize>; 3],
    /// The rows that the load deletes, and those that it has loaded in their place.
    deleted: Prints,
    loaded: Prints,
}

/// The source outside the window, as it is now. Every run that loads takes this anew, or a row that left a day and
/// came back would leave no trace.
pub fn baseline(load: Load, plan: &BucketPlan, origin: &mut Origin) -> Result<Option<Baseline>, Stop> {
    let Some(window) = span(&plan.covered).filter(|_| !origin.is_partitioned()) else { return Ok(None) };
    if plan.removes_rows() {
        origin.require_rest()?;
    }
    let entry = |(day, count): (Option<Date>, BucketCount)| {
        Some((day?.to_string(), (count.rows, count.fingerprint(Mode::Checksum))))
    };
    match origin.days_outside(load.task, plan.date, window) {
        // A history that cannot be read matters only if rows may have gone there.
        Err(error) if !plan.removes_rows() && (error.is(FailureKind::Store) || error.is_catchable()) => Ok(None),
        days => Ok(Some(days?.into_iter().filter_map(entry).collect())),
    }
}

/// Whether the destination has just the source's rows on `days`, as it mostly has on those that have become history.
/// Then none can have moved there, and no row need leave the database to show that.
fn holds_as_source(
    load: Load,
    plan: &BucketPlan,
    spec: &FingerprintSpec,
    days: &BTreeSet<Date>,
    source: &Baseline,
) -> Result<bool> {
    let Some(stored) = load.stored else { return Ok(false) };
    let (spec, fields) = (spec.in_utc(), stored.relation.listed_fields());
    let own = |field: &Field| load.task.columns.iter().position(|column| column.field.id == field.id);
    let stamp = spec.stamp.as_ref().map_or(Some(None), |stamp| Some(Some(fields[own(stamp)?].clone())));
    let calendar = Calendar { unit: Unit::Day, ..spec.dated.calendar };
    let (Some(stamp), Ok(dated)) = (stamp, Dated::at(&stored.relation, plan.date, calendar)) else { return Ok(false) };
    let buckets: Vec<Bucket> = days.iter().map(|day| calendar.bucket_of(*day)).collect();
    let narrowed = dated.around(&stored.relation, &buckets, false);
    let prober = FingerprintSpec { dated, stamp, mode: spec.mode }.prober(&narrowed, Bucket::ALL)?;
    let Some(prober) = prober.filter(|prober| !prober.statement.has_local_steps()) else { return Ok(false) };
    let held = prober.run(&*load.task.job.store()?)?;
    let entry = |day: &Date| held.get(&Some(*day)).map(|count| (count.rows, count.fingerprint(Mode::Checksum)));
    Ok(days.iter().all(|day| entry(day).as_ref() == source.get(&day.to_string())))
}

impl<'a> Search<'a> {
    /// `None` if there is nothing to find. `alike` is the source's probe, if it makes the same of the destination's rows.
    pub fn new(
        load: Load<'a>,
        plan: &'a BucketPlan,
        baselines: Baselines<'a>,
        alike: Option<&FingerprintSpec>,
    ) -> Result<Option<Search<'a>>> {
        let Baselines { before, now } = baselines;
        let changed =
            now.into_iter().flatten().filter(|(day, count)| before.and_then(|before| before.get(*day)) != Some(count));
        let days: BTreeSet<Date> = changed.filter_map(|(day, _)| Date::from_naive(day.parse().ok()?)).collect();
        let mut follows = plan.removes_rows() && !days.is_empty();
        if let (true, Some(spec), Some(now)) = (follows, alike, now) {
            follows = !holds_as_source(load, plan, spec, &days, now)?;
        }
        follows |= plan.ahead.is_replaced;
        if !follows && plan.restores.is_empty() {
            return Ok(None);
        }
        let likeness = Likeness::of(load.task, &load.plan.table.columns)?;
        let undated = likeness.all().filter(|position| !likeness.column(*position).ty.has_date()).collect();
        let levels =
            [likeness.all().collect(), undated, Vec::from_iter(likeness.likely_id(&load.task.index_columns()))];
        let utc = Calendar { unit: Unit::Day, zone: Tz::UTC, ..plan.calendar };
        let mut search =
            Search { load, plan, baselines, days, utc, likeness, levels, deleted: Vec::new(), loaded: Vec::new() };
        if let Some(stored) = load.stored.filter(|_| follows) {
            let ahead = plan.ahead.is_replaced.then_some(Bucket { start: plan.ahead.from, end: Date::MAX });
            let cleared: Vec<Bucket> = plan.replaced().filter_map(|step| step.bucket).chain(ahead).collect();
            let dated = Dated::at(&stored.relation, plan.date, plan.calendar)?;
            for batch in stored.rows(&dated.around(&stored.relation, &cleared, plan.replaces(None)))? {
                let prints = search.prints(&batch?, 0);
                search.deleted.extend(prints.into_iter().filter(|print| plan.clears(print.about.day)));
            }
        }
        Ok(Some(search))
    }

    fn prints(&self, batch: &VectorBatch, first_row: usize) -> Vec<Print<Place>> {
        let dates = &batch.columns[self.plan.date];
        let days = rows::days(dates, &self.utc).into_iter().zip(rows::days(dates, &self.plan.calendar));
        let places = days.zip(first_row..).map(|((utc_day, day), row)| Place { row, utc_day, day });
        let hashes = self.likeness.hashes(batch, self.levels.each_ref().map(Vec::as_slice));
        hashes.into_iter().zip(places).map(|(hashes, about)| Print { hashes, about }).collect()
    }

    pub fn note_loaded(&mut self, batch: &VectorBatch) {
        if !self.deleted.is_empty() {
            self.loaded.append(&mut self.prints(batch, 0));
        }
    }

    /// Gives the rows that it finds to `insert`.
    pub fn run(
        mut self,
        origin: &mut Origin,
        insert: &mut dyn FnMut(&VectorBatch) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let (plan, window_rows) = (self.plan, self.deleted.len());
        let has_ids =
            !self.levels[ID].is_empty() && is_unique(&mut self.deleted, ID) && is_unique(&mut self.loaded, ID);
        pair_off(&mut self.loaded, &mut self.deleted, EXACT);
        if self.deleted.is_empty() {
            self.days.clear();
        }
        // Rows after the window are deleted to be found again, changed or not.
        let ahead = self.deleted.iter().filter(|print| !plan.replaces(print.about.day));
        self.days.extend(ahead.filter_map(|print| print.about.utc_day));
        if self.days.is_empty() && plan.restores.is_empty() {
            return Ok(());
        }
        let (stored, mut source, mut spool) = self.read(origin)?;
        let has_ids = has_ids && is_unique(&mut source, ID);
        let is_trusted = has_ids && self.shows_ids(window_rows + source.len());
        let (found, mut rows_before) = (self.choose(stored, source, has_ids, is_trusted)?, 0);
        for batch in spool.replay() {
            let (batch, first) = (batch?, rows_before);
            rows_before += batch.rows;
            insert(&rows::pick(batch, |row| found.contains(&(first + row)))?)?;
        }
        Ok(())
    }

    /// The numbers of the source's rows to load.
    fn choose(
        &mut self,
        mut stored: Prints,
        mut lacking: Prints,
        has_ids: bool,
        is_trusted: bool,
    ) -> Result<HashSet<usize>, Stop> {
        let (plan, gaining) = (self.plan, self.gaining_days(&stored));
        let daily_id = |print: &Print<Place>| print.hashes[ID] ^ print.about.utc_day.map_or(0, |day| day.days() as u64);
        let has_daily_ids =
            !self.levels[ID].is_empty() && lacking.iter().map(daily_id).collect::<HashSet<_>>().len() == lacking.len();
        pair_off(&mut stored, &mut lacking, EXACT);
        let mut found = pair_off(&mut self.deleted, &mut lacking, EXACT);
        if !has_ids {
            // Beside rows that the source no longer has, one that merely resembles another may be one of them changed.
            let stale: HashSet<_> = stored.iter().map(|print| print.about.utc_day).collect();
            let may_be_new = |Place { utc_day, day, .. }: &Place| {
                !stale.contains(utc_day) || gaining.contains(utc_day) || plan.restore_of(*day).is_some()
            };
            lacking.retain(|print| may_be_new(&print.about));
        }
        let levels = if has_ids { &[UNDATED, ID][..] } else { &[UNDATED] };
        levels.iter().for_each(|level| found.append(&mut pair_off(&mut self.deleted, &mut lacking, *level)));
        levels.iter().for_each(|level| drop(pair_off(&mut self.loaded, &mut self.deleted, *level)));

        let takes_gains = !self.deleted.is_empty() && !is_trusted;
        let is_due =
            |place: &Place| plan.restore_of(place.day).is_some() || takes_gains && gaining.contains(&place.utc_day);
        lacking.retain(|print| is_due(&print.about));
        if has_daily_ids {
            // History that has changed in the source stays as it is.
            stored.iter_mut().chain(&mut lacking).for_each(|print| print.hashes[ID] = daily_id(print));
            pair_off(&mut stored, &mut lacking, ID);
        }
        let due: HashSet<_> = lacking.iter().map(|print| print.about.utc_day).collect();
        let is_told_apart = has_daily_ids && (is_trusted || self.shows_ids(0));
        if let Some(stale) = stored.iter().find(|print| !is_told_apart && due.contains(&print.about.utc_day)) {
            return Err(self.ambiguous(stale.about.day));
        }
        Ok(found.iter().chain(&lacking).map(|print| print.about.row).collect())
    }

    /// The days on which the source has more rows than at the baseline. One that was then in the window had `stored`.
    fn gaining_days(&self, stored: &Prints) -> HashSet<Option<Date>> {
        let Baselines { before: Some(before), now: Some(now) } = self.baselines else { return HashSet::default() };
        let mut held = BTreeMap::new();
        stored.iter().for_each(|print| *held.entry(print.about.utc_day).or_insert(0) += 1);
        let has_gained = |day: &Option<Date>| {
            let rows = |baseline: &Baseline| baseline.get(&(*day)?.to_string()).map(|(rows, _)| *rows);
            rows(now).unwrap_or(0) > rows(before).or(held.get(day).copied()).unwrap_or(0)
        };
        self.days.iter().copied().map(Some).filter(has_gained).collect()
    }

    fn shows_ids(&self, rows: usize) -> bool {
        self.levels[ID].iter().any(|position| self.likeness.shows_ids(*position, rows))
    }

    /// The destination's and the source's rows of the changed days and of the buckets to restore, and the source's themselves.
    fn read(&self, origin: &mut Origin) -> Result<(Prints, Prints, Spool), Stop> {
        let (task, plan, days) = (self.load.task, self.plan, &self.days);
        let restored: Vec<Bucket> = plan.restores.iter().map(|shortfall| shortfall.bucket).collect();
        let margin = i64::from(self.likeness.column(plan.date).ty == DataType::DateTimeZone);
        let near = |day: &Date| {
            let days = i64::from(day.days());
            (days - margin..=days + margin).filter_map(Date::from_days).map(|day| self.utc.bucket_of(day))
        };
        let near: BTreeSet<Bucket> =
            days.iter().flat_map(near).filter(|day| plan.restore_of(Some(day.start)).is_none()).collect();
        let buckets = Vec::from_iter(&near | &restored.iter().copied().collect());
        let narrow =
            |relation: &Relation| Ok(Dated::at(relation, plan.date, plan.calendar)?.around(relation, &buckets, false));
        let is_wanted = |Place { utc_day, day, .. }: &Place| {
            plan.restore_of(*day).is_some()
                || utc_day.is_some_and(|utc_day| days.contains(&utc_day)) && plan.step_of(*day).is_none()
        };

        let (mut stored, mut source, mut spool) = (Vec::new(), Vec::<Print<Place>>::new(), Spool::new());
        if let Some(table) = self.load.stored {
            for batch in table.rows(&narrow(&table.relation)?)? {
                let prints = self.prints(&batch?, 0).into_iter();
                stored.extend(prints.filter(|print| is_wanted(&print.about) && !plan.clears(print.about.day)));
            }
        }
        for batch in origin.rows(task, &narrow, restored)? {
            let batch = batch?;
            let prints = self.prints(&batch, 0);
            spool.push(&rows::keep(batch, |row| is_wanted(&prints[row].about)))?;
            let wanted = prints.into_iter().filter(|print| is_wanted(&print.about)).zip(source.len()..);
            source.extend(wanted.map(|(print, row)| Print { about: Place { row, ..print.about }, ..print }));
        }
        Ok((stored, source, spool))
    }

    fn ambiguous(&self, day: Option<Date>) -> Stop {
        let (job, bucket) = (self.load.task.job, self.plan.calendar.bucket_of(day.unwrap_or(Date::MIN)));
        let message = format!(
            "`{}` lacks rows of the bucket from {}, whose other rows have changed in the source, and no key tells them apart",
            job.target(),
            bucket.start
        );
        let help = format!(
            "Set `key`, or reload that bucket with `{} --from {} --to {}`.",
            job.command(),
            bucket.start,
            bucket.end
        );
        refused(message).with_help(help).into()
    }
}
