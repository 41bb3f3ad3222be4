//! Loads queries into their destinations, and replaces only the buckets that have changed.
//!
//! `schedule` orders the jobs and retries them. In each `attempt`, the `planner` has `survey` read what the pure
//! functions of `plan` need, and gets a `RefreshPlan`. `apply` carries that out in one transaction, and `record`
//! derives the new state and the report from the plan and its outcome.

mod advice;
mod apply;
mod attempt;
mod check;
mod conflicts;
mod job;
mod own_source;
mod plan;
mod planner;
mod policy;
mod record;
mod report;
mod retry;
mod rows;
mod runs;
mod schedule;
mod spool;
mod staging;
mod state;
mod status;
mod survey;
mod task;
mod verify;

pub use check::{check_destinations, local_range_test, missing_column, window_of, with_bucket_filter};
pub use conflicts::conflicts;
pub use job::Access;
pub use plan::sql_text::{named_tables, possible_tables};
pub use report::{
    BucketAction, BucketRefresh, Event, QueryRefresh, RefreshOptions, RefreshReport, RefreshStatus, counted,
};
pub use schedule::refresh;
pub use staging::read_staged;
pub use state::{Run, RunOutcome};
pub use status::{BucketStatus, QueryStatus, status};
pub use survey::window::BUCKET_FILTER;
pub use verify::{Comparison, verify};
