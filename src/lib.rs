//! A Power Query M interpreter with a query-folding compiler and incremental refresh.
//!
//! A [`Session`] is a loaded project. It evaluates M to a [`Value`], whose tables stream as Arrow
//! batches; it [checks](Session::check) how far queries fold; and it [refreshes](Session::refresh)
//! their destinations. [`parse`] needs no project.
//!
//! ```
//! use pqfold::{Options, Session};
//!
//! let session = Session::open(&Options::default())?;
//! let squares = session.evaluate(r#"Table.AddColumn(#table({"N"}, {{2}, {3}}), "Square", each [N] * [N])"#)?;
//! for batch in squares.record_batches()? {
//!     let batch = batch?;
//!     assert_eq!((batch.num_rows(), batch.num_columns()), (2, 2));
//! }
//! # Ok::<(), pqfold::Error>(())
//! ```
//!
//! Options and reports may gain fields, so start from an option's `default()` and set what you need.

#![warn(missing_docs)]

mod api;
mod check;
mod cli;
mod connect;
mod connectors;
mod diagnostic;
mod dialect;
mod doctor;
mod eval;
mod exec;
mod fold;
mod format;
mod library;
mod lineage;
mod lsp;
mod office;
mod plan;
mod refresh;
mod report;
mod runtime;
mod sql;
mod syntax;
mod testing;
mod value;
mod workspace;

pub use api::{RecordBatches, Session, Value, parse};
/// The version of Arrow in which [`Value::record_batches`] gives its batches.
pub use arrow;
pub use check::{BaselineEntry, BucketFilter, CheckOptions, CheckReport, ClusterCheck, QueryCheck, StepCheck, Verdict};
/// The type of [`RefreshOptions::from`] and [`RefreshOptions::to`].
pub use chrono::NaiveDate;
#[doc(hidden)]
pub use cli::main as run_command_line;
pub use connectors::DialectName as Dialect;
pub use diagnostic::{Diagnostic, Place, Problem as Error, Severity};
pub use refresh::{BucketAction, BucketRefresh, QueryRefresh, RefreshOptions, RefreshReport, RefreshStatus};
pub use workspace::settings::CheckTarget;
pub use workspace::{Log, Options};
