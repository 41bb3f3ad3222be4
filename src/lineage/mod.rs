//! Lineage by column: what each column of a query, a destination or a model depends on. It reads no rows of a source.
//!
//! Each query is planned with the queries that it names as if they were stored (`inputs`). Its plan says where each
//! column comes from (`plans`). Where a plan hides that, as in a function that is not lowered, the M says what could be
//! behind it (`text`). The result may name too much, and never too little.

mod build;
mod graph;
mod inputs;
mod names;
mod plans;
mod stores;
mod subject;
mod text;
mod trace;

pub use build::{Access, build};
pub use graph::{Dependence, Graph, Kind, Part, Point, closest};
pub use subject::Subject;
