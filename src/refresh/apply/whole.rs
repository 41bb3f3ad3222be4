//! Replace, append and merge, for a query that is not incremental.

use super::likeness::Likeness;
use super::overlap::Overlap;
use super::writer::{self, Start, Writer};
use super::{Load, Outcome, in_engine};
use crate::connect::fit::fit;
use crate::connect::{self, Resolution, TableChange, Transaction};
use crate::plan::{Operator, Relation};
use crate::refresh::plan::Method;
use crate::refresh::plan::drift::Drift;
use crate::refresh::plan::fingerprint::exceeds;
use crate::refresh::plan::watermark::Watermark;
use crate::refresh::retry::Stop;
use crate::refresh::rows::{self, Rows};
use crate::refresh::spool::Spool;
use crate::refresh::survey::statement::Statement;
use crate::refresh::survey::stored::Stored;
use crate::refresh::survey::window;
use crate::value::{Result, Scalar};

pub fn load(load: Load, transaction: &mut dyn Transaction) -> Result<Outcome, Stop> {
    let (task, plan) = (load.task, load.plan);
    let watermark = match &plan.method {
        Method::Append(watermark) | Method::Merge(watermark) => watermark.as_ref(),
        Method::Replace | Method::Buckets(_) => None,
    };
    let mut relation = task.selected()?;
    if let Some(watermark) = watermark {
        relation = window::from_on(&relation, watermark.position, &watermark.from, task.zone());
    }
    if let Some(outcome) = load_in_engine(load, &relation, watermark, transaction)? {
        return Ok(outcome);
    }

    let (mut rows, table) = writer::typed(load, rows::evaluated(relation.batches()?, &task.columns, task.zone()))?;
    let mut by_hand = None;
    if let (Method::Append(None), Some(stored)) = (&plan.method, load.stored)
        && task.job.may_be_read_by(task.evaluation)
    {
        (rows, by_hand) = cut_watermark(load, &table, stored, rows)?;
    }
    let compared = watermark.or(by_hand.as_ref()).zip(load.stored);
    let likeness = Likeness::of(task, &table.columns)?;
    let mut overlap =
        compared.map(|(watermark, stored)| Overlap::new(load, watermark, likeness, stored)).transpose()?;
    let (start, mut given) = (start(load, table, false, overlap.is_some())?, 0);
    let mut writer = Writer::start(load, transaction, start)?;
    for batch in rows {
        let batch = writer.fit(&batch?)?;
        given += batch.rows as u64;
        writer.insert(&match &mut overlap {
            Some(overlap) => overlap.sift(batch)?,
            None => batch,
        })?;
    }
    match (overlap, &plan.method) {
        (Some(overlap), Method::Merge(_)) => overlap.merge(&mut writer)?,
        (Some(overlap), _) => overlap.append(&mut writer)?,
        (None, _) => {}
    }
    finish(writer, given)
}

/// `None` if the rows must pass through pqfold.
fn load_in_engine(
    load: Load,
    relation: &Relation,
    watermark: Option<&Watermark>,
    transaction: &mut dyn Transaction,
) -> Result<Option<Outcome>, Stop> {
    let (task, table) = (load.task, &load.plan.table);
    // `INSERT ... SELECT` would not keep the order.
    let is_sorted = task.destination.keeps_order() && has(relation, |step| matches!(step, Operator::Sort { .. }));
    // A database may order texts in another way.
    let may_compare = |watermark: &Watermark| {
        task.destination.finds_lacking_rows()
            && table.change == TableChange::Keep
            && !matches!(watermark.from, Scalar::Text(_))
    };
    let statement = if !is_sorted && watermark.is_none_or(may_compare) { Statement::of(relation)? } else { None };
    let Some((statement, select)) = statement.as_ref().and_then(|it| Some((it, in_engine::select(load, it)?))) else {
        return Ok(None);
    };
    // Only these are cheaper to run twice than to store, and are sure to give the same rows.
    let is_plain =
        |step: &Operator| matches!(step, Operator::Scan(_) | Operator::Filter { .. } | Operator::Extend { .. });
    let may_pin = watermark.is_none() && !has(relation, |step| !is_plain(step));
    let store = task.job.project.store(&statement.request.source.name)?;
    let snapshot = if may_pin { statement.pin(&*store, relation)? } else { None };
    let mut writer = Writer::start(load, transaction, start(load, table.clone(), true, false)?)?;
    let rows =
        writer.insert_in_engine(|transaction| match (watermark, snapshot.and_then(|it| it.pinned(&select))) {
            (Some(Watermark { position, from, .. }), _) => {
                transaction.insert_lacking(&select, &table.columns[*position].name, from)
            }
            (None, Some(pinned)) => transaction.insert_pinned(&[pinned], None),
            (None, None) => transaction.insert_select(&select),
        })?;
    finish(writer, rows).map(Some)
}

fn start(load: Load, table: Drift, in_engine: bool, reads_table: bool) -> Result<Start> {
    let (task, key) = (load.task, load.plan.key.names(&table.columns));
    let method = match load.plan.method {
        Method::Append(_) => connect::Method::Append,
        Method::Merge(_) => {
            let position =
                task.job.settings.watermark.as_ref().map(|name| task.position("watermark", name)).transpose()?;
            connect::Method::Merge { key, watermark: position.map(|position| table.columns[position].name.clone()) }
        }
        _ if load.plan.updates => connect::Method::Update { key },
        _ => connect::Method::Replace,
    };
    Ok(Start { table, method, expected_rows: None, in_engine, reads_table })
}

fn finish(mut writer: Writer, rows: u64) -> Result<Outcome, Stop> {
    writer.check_shrink(rows)?;
    let rows_written = writer.finish()?.rows;
    Ok(Outcome { rows_written, in_engine: writer.in_engine, table: Some(writer.table), ..Outcome::default() })
}

fn has(relation: &Relation, test: impl Fn(&Operator) -> bool) -> bool {
    let mut found = false;
    relation.plan.walk(&mut |node| found |= test(&node.operator));
    found
}

/// For a query that filters on its destination's maximum by hand. Where the table keeps a moment less exactly than
/// the query, the newest row passes that filter again. It shows as a column whose least value is cut to that maximum.
fn cut_watermark<'r>(
    load: Load,
    table: &Drift,
    stored: &Stored,
    rows: Rows<'r>,
) -> Result<(Rows<'r>, Option<Watermark>)> {
    let resolution = |position: usize| load.task.destination.resolution(&table.columns[position]);
    let is_coarse =
        |position: &usize| table.columns[*position].ty.has_date() && resolution(*position) != Resolution::EXACT;
    let mut least: Vec<(usize, Scalar, bool)> =
        (0..table.columns.len()).filter(is_coarse).map(|position| (position, Scalar::Null, false)).collect();
    if least.is_empty() {
        return Ok((rows, None));
    }
    let mut spool = Spool::new();
    for batch in rows {
        let batch = batch?;
        for (position, least, is_cut) in &mut least {
            let exact = &batch.columns[*position];
            let Ok(kept) = fit(exact, &table.columns[*position], resolution(*position)) else { continue };
            for (exact, kept) in exact.iter().zip(kept.iter()).filter(|(exact, _)| *exact != Scalar::Null) {
                if *least == Scalar::Null || exceeds(least, &kept) {
                    (*least, *is_cut) = (kept.clone(), false);
                }
                *is_cut |= *least == kept && exceeds(&exact, &kept);
            }
        }
        spool.push(&batch)?;
    }
    for (position, least, _) in least.into_iter().filter(|(.., is_cut)| *is_cut) {
        if stored.greatest(position)? == least {
            return Ok((spool.into_rows(), Some(Watermark { position, maximum: least.clone(), from: least })));
        }
    }
    Ok((spool.into_rows(), None))
}
