//! `pqfold fmt`.

mod files;
mod layout;
mod random;
#[path = "../support/mod.rs"]
mod support;
