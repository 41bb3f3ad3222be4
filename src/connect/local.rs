//! Files and folders of this machine, as `File.Contents` and `Folder.Files` see them.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use chrono_tz::Tz;
use walkdir::WalkDir;

use crate::eval::Entry;
use crate::value::{Binary, BinarySource, DateTime, Error, FailureKind, Result, guard};

struct LocalFile {
    path: PathBuf,
    shown: String,
}

/// The file at `path`, which errors call `shown`. Nothing is read until the binary is.
pub fn file(path: impl Into<PathBuf>, shown: impl Into<String>) -> Binary {
    Binary::from_source(LocalFile { path: path.into(), shown: shown.into() })
}

impl LocalFile {
    fn handle(&self) -> Result<File> {
        if self.path.is_dir() {
            return Err(Error::raised("DataSource.Error", format!("'{}' is a folder, not a file.", self.shown))
                .with_help("Folder.Files lists the files of a folder."));
        }
        File::open(&self.path).map_err(|error| unreadable("file", &self.path, &self.shown, &error))
    }
}

impl BinarySource for LocalFile {
    fn open(&self) -> Result<Box<dyn Read + Send>> {
        Ok(Box::new(self.handle()?))
    }

    fn open_file(&self) -> Result<Option<File>> {
        self.handle().map(Some)
    }

    fn name(&self) -> Option<String> {
        Some(self.shown.clone())
    }

    fn length(&self) -> Result<Option<u64>> {
        let metadata = fs::metadata(&self.path).map_err(|error| unreadable("file", &self.path, &self.shown, &error))?;
        Ok(metadata.is_file().then_some(metadata.len()))
    }
}

/// What the folder at `path` holds, in order of name, with each folder's files before those of
/// its folders. The M calls it `shown`, and times are on the clocks of `zone`.
pub fn folder(path: &Path, shown: &str, recursive: bool, zone: Tz) -> Result<Vec<Entry>> {
    let failed = |error: io::Error| unreadable("folder", path, shown, &error);
    if !fs::metadata(path).map_err(failed)?.is_dir() {
        return Err(Error::raised("DataSource.Error", format!("'{shown}' is a file, not a folder.")));
    }
    let separator = if shown.contains('\\') || shown.ends_with(':') { '\\' } else { '/' };
    let root =
        if shown.is_empty() || shown.ends_with(['/', '\\']) { shown.into() } else { format!("{shown}{separator}") };
    let walk = WalkDir::new(path).min_depth(1).max_depth(if recursive { usize::MAX } else { 1 }).follow_links(true);
    // Windows lists names without regard to case.
    let walk = walk.sort_by_key(move |found| {
        let name = found.file_name();
        (recursive && found.path().is_dir(), name.to_string_lossy().to_uppercase(), name.to_owned())
    });
    let mut entries = Vec::new();
    for found in walk {
        guard::tick()?;
        guard::check_items(entries.len())?;
        let found = found.map_err(|error| failed(io::Error::other(error)))?;
        let metadata = found.metadata().map_err(|error| failed(io::Error::other(error)))?;
        let mut folder = root.clone();
        for part in found.path().strip_prefix(path).ok().and_then(Path::parent).into_iter().flatten() {
            folder += &part.to_string_lossy();
            folder.push(separator);
        }
        let name = found.file_name().to_string_lossy().into_owned();
        if name.starts_with(super::file::LocalFolder::STAGED) {
            continue;
        }
        let is_file = !metadata.is_dir();
        entries.push(Entry {
            content: is_file.then(|| file(found.path(), format!("{folder}{name}"))),
            size: is_file.then_some(metadata.len()),
            created: wall_clock(metadata.created(), zone),
            modified: wall_clock(metadata.modified(), zone),
            accessed: wall_clock(metadata.accessed(), zone),
            is_hidden: super::disk::is_hidden(&metadata),
            name,
            folder,
        });
    }
    Ok(entries)
}

fn wall_clock(time: io::Result<SystemTime>, zone: Tz) -> Option<DateTime> {
    let since = time.ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()?;
    let utc = chrono::DateTime::from_timestamp(since.as_secs().try_into().ok()?, since.subsec_nanos())?;
    DateTime::from_naive(utc.with_timezone(&zone).naive_local())
}

/// That a file is absent is a fact, which `try` may test as in Power Query. Any other trouble is
/// the host's.
fn unreadable(what: &str, path: &Path, shown: &str, error: &io::Error) -> Error {
    let error = match error.kind() {
        ErrorKind::NotFound => {
            Error::raised("DataSource.NotFound", format!("The {what} '{shown}' was not found.")).with_detail(shown)
        }
        _ => Error::failure(FailureKind::Store, format!("Cannot read the {what} '{shown}': {error}")),
    };
    if path == Path::new(shown) { error } else { error.with_help(format!("It was looked for at {}.", path.display())) }
}
