//! Finds out what a plan needs to know, by reading the sources and the destination. Nothing here writes.

pub mod catalog;
pub mod origin;
pub mod partitions;
pub mod passing;
pub mod probe;
pub mod statement;
pub mod stored;
pub mod window;
