//! Carries a plan out, inside the destination's transaction and up to its commit.

mod buckets;
mod in_engine;
mod keyless;
pub mod likeness;
mod lookup;
mod overlap;
mod whole;
mod writer;

use std::collections::BTreeMap;

use super::plan::Method;
use super::plan::drift::Drift;
use super::plan::fingerprint::BucketCounts;
use super::planner::Planned;
use super::report::Event;
use super::retry::Stop;
use super::state::Baseline;
use super::task::Task;
use crate::connect::Transaction;
use crate::value::Date;

/// What a load did.
#[derive(Default)]
pub struct Outcome {
    /// The rows that the destination has kept.
    pub rows_written: u64,
    pub in_engine: bool,
    /// The table as it was planned once the values had shown their types. `None` if nothing was loaded.
    pub table: Option<Drift>,
    pub buckets: BucketsOutcome,
}

#[derive(Default)]
pub struct BucketsOutcome {
    /// For each step of the plan, the rows that were loaded, and whether its fingerprint describes them.
    pub loaded: Vec<(u64, bool)>,
    /// By day, the rows that were found outside the replaced buckets and loaded.
    pub found: BTreeMap<Option<Date>, u64>,
    /// By day, the rows outside the replaced buckets that gave way to a loaded row of their key.
    pub displaced: BTreeMap<Option<Date>, u64>,
    pub baseline: Option<Baseline>,
    /// The counts that the plan has left for later.
    counted: Option<BucketCounts>,
    /// Whether a local step has read something beside its row.
    pub reads_outside: bool,
}

/// What every step of a load works with.
#[derive(Clone, Copy)]
struct Load<'a> {
    task: &'a Task<'a>,
    plan: &'a super::plan::RefreshPlan,
    stored: Option<&'a super::survey::stored::Stored>,
    tell: &'a dyn Fn(Event),
}

/// `baseline` is the stored one, for a query without a key.
pub fn apply(
    task: &Task,
    planned: &mut Planned,
    baseline: Option<&Baseline>,
    transaction: &mut dyn Transaction,
    tell: &dyn Fn(Event),
) -> Result<Outcome, Stop> {
    let load = Load { task, plan: &planned.plan, stored: planned.stored.as_ref(), tell };
    let outcome = match (&planned.plan.method, planned.origin.take()) {
        (Method::Buckets(buckets), Some(origin)) => buckets::load(load, buckets, origin, baseline, transaction),
        _ => whole::load(load, transaction),
    }?;
    if let (Method::Buckets(buckets), Some(counted)) = (&mut planned.plan.method, &outcome.buckets.counted) {
        buckets.settle(counted);
    }
    Ok(outcome)
}
