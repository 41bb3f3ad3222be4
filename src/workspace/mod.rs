//! What the user's files say: settings, queries, dataflows and models, read into a [`Project`].

mod bindable;
mod binding;
mod connections;
mod damaged_files;
mod discover;
pub mod extraction;
mod fabric;
mod files;
pub mod formatting;
mod items;
pub mod literal;
mod load;
pub mod lock;
mod names;
mod options;
mod own_files;
mod packed;
mod parameters;
mod paths;
mod powerbi;
mod query;
mod quoting;
mod search;
mod select;
pub mod settings;
mod targets;
#[cfg(test)]
mod tests;
mod trees;
mod variables;

use std::path::PathBuf;
use std::rc::Rc;

use chrono_tz::Tz;

pub use bindable::{Bindable, Mentions, is_ending_of};
pub use binding::Binding;
pub use connections::{Connections, Proposal};
pub use damaged_files::DamagedFile;
pub use discover::{is_m_file, is_skipped, parse_expression};
pub use fabric::METADATA_FILE;
pub use files::{Disk, FileKind, Files, Opened};
pub use items::{ends_in, is_item};
pub use load::Evaluate;
pub use names::Meaning;
pub use options::{Log, Options};
pub use own_files::draft_of;
pub use paths::Paths;
pub use powerbi::{Bound, ModelFile, escaped};
pub use query::{Body, ModelColumn, Query, Scope, steps_of};
pub use search::is_test_file;
pub use trees::Trees;

use crate::diagnostic::Diagnostic;
use crate::syntax::Sources;
use crate::value::DateTimeZone;

pub const SETTINGS_FILE: &str = "pqfold.toml";

/// A description of the workspace. It does not change once it is loaded, and holds no connection.
#[derive(Clone)]
pub struct Project {
    /// The folder of the settings or, without a project, the current folder.
    pub root: PathBuf,
    pub options: Options,
    pub settings: Rc<settings::Settings>,
    pub sources: Rc<Sources>,
    /// The first is that of loose M files.
    pub scopes: Vec<Scope>,
    pub queries: Vec<Rc<Query>>,
    /// What the targets name or, without targets, every query. Helpers are left out unless named.
    pub selected: Vec<Rc<Query>>,
    /// The files of exports that cannot be read. See [`Project::damaged`].
    damaged: Vec<DamagedFile>,
    /// Warnings of the files that a search of the targets met, and that may hold queries which cannot be read.
    pub passed_over: Vec<Diagnostic>,
    /// Those of steps, tables and calls.
    pub bindings: Vec<Binding>,
    pub connections: Connections,
    pub paths: Paths,
    pub timezone: Tz,
    /// Read once, on the clocks of `timezone`.
    pub now: DateTimeZone,
}
