//! Where the rows of an incremental query come from, once its buckets have been fingerprinted.

use std::sync::Arc;

use arrow::array::UInt32Array;

use super::partitions;
use super::passing::Passing;
use super::probe::{FingerprintSpec, Prober};
use super::statement::Statement;
use crate::connect::fit::show;
use crate::connect::{Store, refused};
use crate::plan::{Field, Relation};
use crate::refresh::plan::calendar::Bucket;
use crate::refresh::plan::detect::Mode;
use crate::refresh::plan::fingerprint::DayCounts;
use crate::refresh::plan::mapping::Mapped;
use crate::refresh::retry::{Retry, Stop};
use crate::refresh::rows::{self, Rows};
use crate::refresh::spool::Spool;
use crate::refresh::task::Task;
use crate::value::{Date, Result};

pub struct Origin {
    pub spec: FingerprintSpec,
    pub kind: OriginKind,
}

pub enum OriginKind {
    /// The source has been probed, and is asked for rows as they are needed.
    Probed(Box<Probed>),
    /// The query has run, and its rows are kept as [`rows::lenient`] gives them.
    Kept(Spool, Rest),
}

pub struct Probed {
    pub store: Arc<dyn Store>,
    pub is_snapshot: bool,
    pub prober: Prober,
    /// The probe's answer, if it has counted every day of UTC.
    pub all_days: Option<DayCounts>,
    /// Set if the probe has left out the window, whose rows are fingerprinted as they are loaded.
    pub passing: Option<Passing>,
}

/// Where the rows outside the covered buckets are, if the query has run.
#[derive(Clone, Copy, PartialEq)]
pub enum Rest {
    Kept,
    /// The query must run again.
    InSource,
    /// Another run may choose other rows, so none may be mixed with those that are kept.
    Undetermined,
    InPartitions,
}

/// Adds a filter to the query with its loaded columns.
pub type Narrowing<'a> = &'a dyn Fn(&Relation) -> Result<Relation>;

/// Runs a query once, counts its rows and keeps them.
pub struct Reading {
    pub counts: DayCounts,
    pub spool: Spool,
    rows_before: u64,
}

impl Reading {
    pub fn new() -> Reading {
        Reading { counts: DayCounts::new(), spool: Spool::new(), rows_before: 0 }
    }

    /// `counted` starts with the loaded `columns`. `is_due` says whether the rows of a day must be loadable, and may
    /// refuse them. The others may hold errors, and are kept if `keeps_all`.
    pub fn add(
        &mut self,
        spec: &FingerprintSpec,
        (counted, batches): (&Relation, crate::value::Batches),
        columns: &[Mapped],
        is_due: impl Fn(Option<Date>) -> Result<bool>,
        keeps_all: bool,
    ) -> Result<()> {
        let at = |field: &Field| counted.position(&field.name).unwrap_or(0);
        let (calendar, name) = (&spec.dated.calendar, &spec.dated.field.name);
        for batch in batches {
            let (batch, rows_before) = (batch?, self.rows_before);
            let dates = rows::evaluate(&batch.columns[at(&spec.dated.field)], name, |row| rows_before + row as u64)?;
            let (mut due, mut others) = (Vec::new(), Vec::new());
            let days = rows::days(&dates, calendar);
            for (row, day) in days.iter().enumerate() {
                if day.is_none() && !dates.is_null(row) {
                    let (row, value) = (rows_before + row as u64 + 1, show(&dates.get(row)));
                    return Err(refused(format!("row {row}, column `{name}`: {value} is no date")).into());
                }
                if is_due(*day)? { &mut due } else { &mut others }.push(row as u32);
            }
            let days_of = |rows: &[u32]| rows.iter().map(|row| days[*row as usize]).collect::<Vec<_>>();
            let (inside, row_of) =
                (batch.take(&UInt32Array::from(due.clone())), |row: usize| rows_before + u64::from(due[row]));
            let loaded = rows::evaluate_batch(&inside, columns, calendar.zone, row_of)?;
            let stamps =
                spec.stamp.as_ref().map(|stamp| rows::evaluate(&inside.columns[at(stamp)], &stamp.name, row_of));
            spec.count(&mut self.counts, &loaded, &days_of(&due), stamps.transpose()?.as_ref());
            self.spool.push(&rows::without_errors(loaded))?;

            let outside = rows::lenient(&batch.take(&UInt32Array::from(others.clone())), columns, calendar.zone)?;
            let whole_rows = FingerprintSpec { mode: Mode::Checksum, stamp: None, ..spec.clone() };
            whole_rows.count(&mut self.counts, &outside, &days_of(&others), None);
            if keeps_all {
                self.spool.push(&outside)?;
            }
            self.rows_before += batch.rows as u64;
        }
        Ok(())
    }
}

impl Origin {
    /// Whether all that it gives is as of one moment.
    pub fn is_consistent(&self) -> bool {
        match &self.kind {
            OriginKind::Probed(probed) => probed.is_snapshot,
            OriginKind::Kept(_, rest) => *rest != Rest::InPartitions,
        }
    }

    pub fn is_partitioned(&self) -> bool {
        matches!(self.kind, OriginKind::Kept(_, Rest::InPartitions))
    }

    /// Stops if rows outside the covered buckets could only come from another result.
    pub fn require_rest(&self) -> Result<(), Stop> {
        match self.kind {
            OriginKind::Kept(_, Rest::Undetermined) => {
                Err(Retry::WholeResult.because("the rows outside the window were not read"))
            }
            _ => Ok(()),
        }
    }

    /// At least the rows that `narrow` lets pass, of any date, as [`rows::lenient`] gives them. If the query runs
    /// for each partition, only those of `partitions`.
    pub fn rows<'a>(
        &'a mut self,
        task: &'a Task,
        narrow: Narrowing<'a>,
        partitions: Vec<Bucket>,
    ) -> Result<Rows<'a>, Stop> {
        self.require_rest()?;
        let batches = match &mut self.kind {
            OriginKind::Kept(spool, Rest::Kept) => return Ok(spool.replay()),
            OriginKind::Kept(_, Rest::InPartitions) => return Ok(partitions::rows(task, narrow, partitions)),
            OriginKind::Kept(..) => narrow(&task.selected()?)?.batches()?,
            OriginKind::Probed(probed) => {
                let relation = narrow(&task.selected()?)?;
                match Statement::of(&relation)? {
                    Some(statement) => statement.read(&*probed.store, &task.job.project.budget, |_| {})?,
                    None => relation.batches()?,
                }
            }
        };
        Ok(Box::new(batches.map(|batch| rows::lenient(&batch?, &task.columns, task.zone()))))
    }

    /// The count of each day of UTC, for the rows that have a date outside `span`.
    pub fn days_outside(&mut self, task: &Task, date: usize, span: Bucket) -> Result<DayCounts> {
        let is_outside = |day: Option<Date>| day.is_some_and(|day| day < span.start || day >= span.end);
        if let OriginKind::Probed(probed) = &mut self.kind
            && let Some(days) = probed.all_days.take()
        {
            return Ok(days.into_iter().filter(|(day, _)| is_outside(*day)).collect());
        }
        let (dated, spec) = (self.spec.dated.clone(), self.spec.in_utc());
        let loaded: Vec<Field> = task.columns.iter().map(|column| column.field.clone()).collect();
        let outside = dated.outside(&task.relation, span);
        if let OriginKind::Probed(probed) = &self.kind
            && let Some(prober) = spec.prober(&spec.counted(&outside, &loaded)?, Bucket::ALL)?
        {
            return prober.run(&*probed.store);
        }
        let batches: Rows = match &mut self.kind {
            OriginKind::Kept(spool, Rest::Kept) => spool.replay(),
            _ => Box::new(
                outside.select(loaded)?.batches()?.map(|batch| rows::lenient(&batch?, &task.columns, task.zone())),
            ),
        };
        let (spec, mut counts) = (FingerprintSpec { mode: Mode::Checksum, stamp: None, ..spec }, DayCounts::new());
        for batch in batches {
            let batch = batch?;
            let days = rows::days(&batch.columns[date], &dated.calendar);
            let batch = rows::keep(batch, |row| is_outside(days[row]));
            spec.count(&mut counts, &batch, &rows::days(&batch.columns[date], &spec.dated.calendar), None);
        }
        Ok(counts)
    }
}
