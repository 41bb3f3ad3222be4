//! The commands, run as a user runs them, and the public API.

mod api;
mod check;
mod commands;
mod disks;
mod doctor;
mod eval;
mod folder;
mod formats;
mod links;
mod lock;
mod manual;
mod projects;
mod safety;
mod samples;
mod settings;
mod snapshot;
#[path = "../support/mod.rs"]
mod support;
mod tutorial;

use support::database;
