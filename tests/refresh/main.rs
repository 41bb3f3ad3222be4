//! Refreshes through the binary, against real databases.

mod drift;
mod faults;
mod guards;
mod incremental;
mod indexes;
mod methods;
mod model;
mod moves;
mod policies;
mod postgres;
mod project;
mod proxy;
mod reports;
mod spark;
mod staging;
#[path = "../support/mod.rs"]
mod support;
mod types;
mod watermarks;

use support::database;
