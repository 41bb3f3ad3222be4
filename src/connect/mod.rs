//! Databases and lakehouses as sources and destinations: async drivers behind a blocking face.
//!
//! A [`Store`] reads, and a store gives the [`Destination`] for one of its
//! tables, which writes.

pub mod destination;
pub mod disk;
#[cfg_attr(not(feature = "entra"), path = "entra/absent.rs")]
pub mod entra;
pub mod examination;
pub mod file;
pub mod fit;
pub mod iso;
pub mod local;
pub mod login;
pub mod ranges;
pub mod runtime;
pub mod scans;
mod store;
pub mod table;
pub mod tls;

pub use destination::{
    Destination, Existing, Found, Load, Method, Range, Resolution, Scope, TableChange, Transaction, Written,
};
pub use store::{Batches, Definition, Field, Options, Store, Typing};

use crate::value::{Failure, FailureKind, Scalar, VectorBatch};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// A store refused, or cannot be reached or read.
pub fn refused(message: impl Into<String>) -> Failure {
    Failure::new(FailureKind::Store, message)
}

pub fn unsupported(message: impl Into<String>) -> Failure {
    Failure::new(FailureKind::Unsupported, message)
}

pub fn rows_of(batch: &VectorBatch) -> impl Iterator<Item = Vec<Scalar>> + '_ {
    (0..batch.rows).map(|row| batch.columns.iter().map(|column| column.get(row)).collect())
}
