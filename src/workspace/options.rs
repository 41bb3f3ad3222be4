//! What a caller chooses, over and above the settings file.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::value::guard;

/// Is given one piece of text at a time, from any thread.
pub type Log = Arc<dyn Fn(&str) + Send + Sync>;

/// How to open a [`Session`](crate::Session). The default has no project, and so no queries.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The folder of the project. See [`Options::find_project`].
    pub project: Option<PathBuf>,
    /// The files, folders and query names to cover. With none, the whole project is covered.
    pub targets: Vec<String>,
    /// Names of parameter queries, and values that are read as each parameter's type.
    pub parameters: Vec<(String, String)>,
    /// Names of queries, steps, source tables or calls, and the M or data files that replace them.
    pub bindings: Vec<(String, PathBuf)>,
    /// The moment to take for now, in ISO 8601. Without an offset it is in `timezone`.
    pub now: Option<String>,
    /// An IANA name, such as `Europe/London`.
    pub timezone: Option<String>,
    /// A name such as `en-GB`.
    pub culture: Option<String>,
    /// Runs every step locally.
    pub no_fold: bool,
    /// Loads no file outside the project, its `[paths]` and what these options name.
    pub confined: bool,
    /// With `confined`, follows `[paths]` and links only as far as the project's git repository reaches.
    pub within_repository: bool,
    /// How long the check of one query may take, not counting waits for a server. Then its verdict is an error.
    pub query_timeout: Option<Duration>,
    /// The bytes that sorts, groups, joins and buffers may hold between them. Further rows spill to temporary files.
    /// The default is a third of the machine's memory.
    pub memory: Option<u64>,
    /// Once this is set, whatever is running stops with an error.
    pub interrupt: Arc<AtomicBool>,
    /// Is given each SQL statement as it is sent.
    pub on_statement: Option<Log>,
    /// Is given each message of `Diagnostics.Trace`.
    pub on_trace: Option<Log>,
    /// Is told when rows first spill to a temporary file.
    pub on_spill: Option<Log>,
    /// Is given each warning about the input that stops nothing and is in no report, perhaps more than once.
    pub on_warning: Option<Log>,
    /// Whether a target may be a workbook without queries, as an earlier version of one in git may be.
    pub(crate) accepts_data: bool,
    /// Whether the run is `pqfold test`, which reaches no source.
    pub(crate) is_test: bool,
    /// M that will be evaluated, and may name a table or a call that is bound.
    pub(crate) expression: Option<String>,
    /// The id of the query that is being timed, and since when, for another thread to watch.
    pub(crate) timing: Arc<Mutex<Option<(String, Instant)>>>,
}

impl Options {
    /// The nearest folder with a `pqfold.toml`, from `folder` upward.
    pub fn find_project(folder: &Path) -> Option<PathBuf> {
        <dyn super::Files>::project_of(&super::Disk, folder)
    }

    /// Runs the check of a query, or a part of it, within `query_timeout`.
    pub(crate) fn timed<T>(&self, id: &str, work: impl FnOnce() -> T) -> T {
        let publish = |timing| *self.timing.lock().unwrap_or_else(PoisonError::into_inner) = timing;
        publish(Some((id.to_owned(), Instant::now())));
        let result = guard::within(self.query_timeout, work);
        publish(None);
        result
    }

    pub(crate) fn warn(&self, message: &str) {
        self.on_warning.iter().for_each(|log| log(message));
    }
}
