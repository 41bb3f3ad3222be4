//! Apache Spark, Databricks clusters and Sail, through Spark Connect.
//!
//! The dialect and the M functions need no client, so a build without the feature `spark` still checks queries.

#[cfg(feature = "spark")]
mod address;
#[cfg(feature = "spark")]
mod asking;
#[cfg(feature = "spark")]
mod catalog;
#[cfg(feature = "spark")]
mod client;
mod connector;
pub mod dialect;
#[cfg(feature = "spark")]
mod nested;
#[cfg(feature = "spark")]
mod proto;
#[cfg(feature = "spark")]
mod read;
#[cfg(feature = "spark")]
mod run;
#[cfg_attr(not(feature = "spark"), path = "absent.rs")]
mod store;
pub(super) mod types;
#[cfg(feature = "spark")]
mod versions;
#[cfg(feature = "spark")]
mod write;

pub use self::connector::CONNECTOR;
