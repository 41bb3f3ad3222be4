//! Surveys the sources and the destination, and hands what it finds to the pure functions that make the plan.

mod buckets;

use std::collections::BTreeSet;

use buckets::Buckets;
use xxhash_rust::xxh3::xxh3_128;

use super::job;
use super::plan::drift::Drift;
use super::plan::key::RowKey;
use super::plan::mapping::{self, Mapped};
use super::plan::shape::Shape;
use super::plan::watermark::{self, Watermark};
use super::plan::{Method, RefreshPlan};
use super::retry::Retry;
use super::state::State;
use super::survey::catalog;
use super::survey::origin::Origin;
use super::survey::stored::Stored;
use super::task::Task;
use crate::connect::TableChange;
use crate::plan::catalog::TextMode;
use crate::value::{Error, FailureKind, Result, Scalar};
use crate::workspace::settings::{self, Incremental, Unit};

/// A plan, and what the survey has opened that its application reads on from.
pub struct Planned {
    pub plan: RefreshPlan,
    pub stored: Option<Stored>,
    /// Set for buckets.
    pub origin: Option<Origin>,
}

/// It voids the fingerprints in `state` that no longer hold.
pub fn plan(task: &Task, state: &mut State) -> Result<Planned> {
    let (job, table) = (task.job, task.plan_table(&task.columns)?);
    let stored = Stored::open(task, &table)?;
    let shape = Shape::of(&task.relation.plan, catalog::of(&job.project, &task.relation.plan)?);
    let date = task.date()?;
    if let Some(settings) = job.incremental() {
        let (definition, calendar) = (definition(task, settings)?, job::calendar(&job.project, settings));
        if table.change != TableChange::Keep || state.definition != definition {
            state.redefine(definition, |bucket| calendar.bucket_of(bucket.start) == bucket);
        }
    }

    let references = stored.as_ref().map_or(&[][..], |stored| &stored.references);
    let updates = job.settings.method == settings::Method::Replace && !references.is_empty();
    let key = key(task, state, &shape, date)?;
    let key = if updates { key.for_updates(references, &table.columns, &job.target())? } else { key };

    let (method, origin) = match (job.incremental().zip(date), job.settings.method) {
        (Some((settings, date)), _) => {
            let needs_baseline = key.is_empty() && stored.is_none() && !task.options.dry_run;
            let buckets = Buckets::new(task, settings, date, needs_baseline, state)?;
            let (plan, origin) = buckets.plan(&shape, stored.as_ref(), state)?;
            (Method::Buckets(Box::new(plan)), Some(origin))
        }
        (None, settings::Method::Replace) => (Method::Replace, None),
        (None, settings::Method::Append) => (Method::Append(watermark(task, &table, stored.as_ref())?), None),
        (None, settings::Method::Merge) => (Method::Merge(watermark(task, &table, stored.as_ref())?), None),
    };
    // Whoever accepts the loss of a table that is not ours has accepted that of its rows.
    let may_shrink = task.options.allow_shrink || task.table.harm_to_others(&table).is_some();
    let covered_rows = match (&method, &stored) {
        (Method::Buckets(plan), _) => plan.covered_rows(),
        (Method::Replace, Some(stored)) if !may_shrink => stored.count()?,
        (Method::Replace, None) if !may_shrink && task.found.has_file => task.destination.rows_in_file()?,
        _ => 0,
    };
    Ok(Planned { plan: RefreshPlan { table, key, method, updates, covered_rows, may_shrink }, stored, origin })
}

fn key(task: &Task, state: &State, shape: &Shape, date: Option<usize>) -> Result<RowKey> {
    let stated = task.job.settings.key.iter().map(|name| task.position("key", name)).collect::<Result<Vec<_>>>()?;
    let is_refuted = state.has_refuted_key || task.retry.has(&Retry::NullKey) || task.retry.has(&Retry::EqualKeys);
    let is_partial = task.partitioning.as_ref().is_some_and(|partitioning| !partitioning.keeps_keys);
    Ok(match stated.is_empty() && !is_refuted && !is_partial {
        true => RowKey::infer(shape, &task.columns, date),
        false => RowKey::stated(stated),
    })
}

fn watermark(task: &Task, table: &Drift, stored: Option<&Stored>) -> Result<Option<Watermark>> {
    let settings = &task.job.settings;
    let Some(name) = &settings.watermark else { return Ok(None) };
    let position = task.position("watermark", name)?;
    watermark::check_order(&task.columns[position], &table.columns[position])?;
    if task.destination.keeps_null_as_empty(&table.columns[position]) && task.columns[position].field.facts.nullable {
        let message =
            format!("the watermark `{name}` may be null, and `{}` would keep that as a text", task.job.target());
        return Err(Error::failure(FailureKind::Settings, message).with_help("Convert it to a date or a number."));
    }
    let reads_all = task.options.full && settings.method == settings::Method::Merge;
    let Some(stored) = stored.filter(|_| !reads_all) else { return Ok(None) };
    let (maximum, now) = (stored.greatest(position)?, task.job.project.now);
    let is_future = match &maximum {
        Scalar::Date(day) => *day > now.local().date(),
        Scalar::DateTime(moment) => *moment > now.local(),
        Scalar::DateTimeZone(moment) => *moment > now,
        Scalar::Text(text) => watermark::day_in(text).is_some_and(|day| day > now.local().date()),
        _ => false,
    };
    let anchor = match is_future.then(|| stored.greatest_below(position, Scalar::DateTimeZone(now))).transpose()? {
        Some(Scalar::Null) => {
            mapping::converted(&Scalar::DateTimeZone(now), maximum.data_type(), task.zone()).unwrap_or(Scalar::Null)
        }
        anchor => anchor.unwrap_or(maximum.clone()),
    };
    Watermark::new(position, name, maximum, &anchor, settings.lookback).map(Some)
}

/// A hash of all that decides which rows a bucket gets, beside the source's rows. It is part of the stored format.
fn definition(task: &Task, settings: &Incremental) -> Result<String> {
    let project = &task.job.project;
    // A project that has moved with its files has the same sources.
    let root = project.root.display().to_string();
    let mut sources = BTreeSet::new();
    for scan in catalog::scans(&task.relation.plan) {
        let identity = project.store(&scan.source.name)?.identity().replacen(&root, "", 1);
        sources.insert((identity, scan.source.text == TextMode::Source));
    }
    // The types that one partition shows may depend on its rows.
    let ty = |column: &Mapped| if task.partitioning.is_some() { String::new() } else { column.ty.to_string() };
    let column = |column: &Mapped| (column.field.name.to_string(), column.name.clone(), ty(column));
    let week_start = (settings.bucket == Unit::Week).then(|| project.settings.week_start().number_from_monday());
    let parts = serde_json::json!([
        project.fingerprint(&task.job.query),
        project.timezone.name(),
        sources,
        [settings.column.clone(), settings.bucket.to_string(), settings.detect.to_string()],
        (week_start, &settings.change_column, &task.job.settings.key),
        task.columns.iter().map(column).collect::<Vec<_>>(),
    ]);
    Ok(format!("{:032x}", xxh3_128(parts.to_string().as_bytes())))
}
