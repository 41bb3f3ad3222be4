//! `pqfold.toml`. It may hold a password on any line, so its errors give a place and quote no line.

mod keys;
mod not_refreshable;
mod overlay;
mod query;
mod read;
mod tables;
mod web;

use std::path::PathBuf;

use chrono::Weekday;
use chrono_tz::Tz;
use toml_writer::{ToTomlKey, ToTomlValue, TomlKeyBuilder, TomlStringBuilder};

pub use not_refreshable::NotRefreshable;
pub use query::{
    CheckTarget, ColumnMapping, Destination, Detect, Incremental, Lookback, Method, Period, QuerySettings, RangeFilter,
    Schema, Target, Unit,
};
pub(super) use read::{read, timezone_named};

use crate::connect::file::Formulas;
use crate::diagnostic::{Code, Place, Severity};
use crate::plan::catalog::{Dialect, TextMode};
use crate::value::{Culture, Scalar};
use overlay::QueryKeys;

const DEFAULT_JOBS: usize = 4;

#[derive(Default)]
pub struct Settings {
    /// Files and folders. `None` is the project's folder.
    pub queries: Option<Vec<(PathBuf, Option<Place>)>>,
    /// What `Excel.CurrentWorkbook` reads in loose M files.
    pub workbook: Option<PathBuf>,
    pub timezone: Option<Tz>,
    pub culture: Option<Culture>,
    week_start: Option<Weekday>,
    pub jobs: Option<usize>,
    pub require_folding: Option<bool>,
    pub target: Option<CheckTarget>,
    /// The files and folders that `check` and `fmt` pass over.
    pub exclude: Vec<glob::Pattern>,
    line_width: Option<usize>,
    /// The severities that replace those of some codes. `None` turns one off.
    pub levels: Vec<(Code, Option<Severity>)>,
    /// The connection that holds staged queries.
    pub staging: Option<String>,
    pub parameters: Vec<Named<Scalar>>,
    pub bindings: Vec<Named<PathBuf>>,
    pub paths: Vec<Named<PathBuf>>,
    pub connections: Vec<Connection>,
    pub(super) query_keys: Vec<Named<QueryKeys>>,
}

/// An entry of a table whose keys the user chooses.
#[derive(Clone)]
pub struct Named<T> {
    pub name: String,
    pub value: T,
    /// `None` if it came from the command line.
    pub place: Option<Place>,
}

#[derive(Clone)]
pub struct Connection {
    pub name: String,
    /// With its `${VARIABLES}` still in it.
    pub url: String,
    pub web: Option<crate::connectors::WebSettings>,
    pub server: Option<String>,
    pub database: Option<String>,
    pub lakehouse: Option<String>,
    pub warehouse: Option<String>,
    pub fabric_sql: Option<String>,
    pub text: TextMode,
    pub flavor: Option<Dialect>,
    pub formulas: Formulas,
    pub staging_url: Option<String>,
}

impl Settings {
    /// Reads `//host/share` as the local `/host/share`, as Linux does. Windows would log in to that host to look.
    pub(super) fn stay_off_shares(&mut self) {
        let named = self.paths.iter_mut().chain(&mut self.bindings).map(|entry| &mut entry.value);
        for path in named.chain(&mut self.workbook).chain(self.queries.iter_mut().flatten().map(|(path, _)| path)) {
            if let Some(rest) = path.to_str().and_then(|text| text.strip_prefix("//")) {
                *path = format!("/{}", rest.trim_start_matches('/')).into();
            }
        }
    }

    pub fn week_start(&self) -> Weekday {
        self.week_start.unwrap_or(Weekday::Mon)
    }

    pub fn line_width(&self) -> usize {
        self.line_width.unwrap_or(crate::format::DEFAULT_WIDTH)
    }

    /// Whether a pattern matches the file or a folder above it. One without a slash matches a name at any depth.
    pub fn excludes(&self, file: &str) -> bool {
        let options =
            glob::MatchOptions { require_literal_separator: true, case_sensitive: false, ..Default::default() };
        self.exclude.iter().any(|pattern| {
            let paths = file.match_indices('/').map(|(at, _)| &file[..at]).chain([file]);
            let names = file.split('/').filter(|_| !pattern.as_str().contains('/'));
            paths.chain(names).any(|path| pattern.matches_with(path, options))
        })
    }

    /// The most statements at once on one source. `exported` is what a dataflow asks for.
    pub fn jobs(&self, exported: Option<usize>) -> usize {
        self.jobs.or(exported).unwrap_or(DEFAULT_JOBS)
    }
}

/// A string as TOML writes it, on one line.
pub fn quoted(text: &str) -> String {
    TomlStringBuilder::new(text).as_basic().to_toml_value()
}

/// A key as TOML writes it.
pub fn key(name: &str) -> String {
    let key = TomlKeyBuilder::new(name);
    key.as_unquoted().unwrap_or_else(|| key.as_basic()).to_toml_key()
}
