//! A lakehouse in a folder of this machine.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use deltalake::logstore::object_store::local::LocalFileSystem;
use deltalake::logstore::{LogStoreRef, StorageConfig, logstore_for};
use tempfile::NamedTempFile;
use url::Url;

use super::storage::{self, Storage};
use super::{state, table};
use crate::connect::file::{Folder, LocalFolder};
use crate::connect::{Options, Result, disk, refused};
use crate::plan::catalog::TableName;

const LOCK: &str = "lock";
const LOCK_POLL: Duration = Duration::from_millis(25);

impl Storage for LocalFolder {
    fn identity(&self) -> String {
        self.root().display().to_string()
    }

    fn ignores_case(&self) -> bool {
        disk::IGNORES_CASE
    }

    fn has_folder(&self, path: &str) -> Result<bool> {
        let path = self.locate(path)?;
        match fs::metadata(&path) {
            Ok(about) => Ok(about.is_dir()),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(false),
            Err(error) => Err(LocalFolder::failure("read", &path, &error)),
        }
    }

    fn read(&self, path: &str) -> Result<Option<Bytes>> {
        let path = self.locate(path)?;
        match fs::read(&path) {
            Ok(bytes) => Ok(Some(bytes.into())),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(LocalFolder::failure("read", &path, &error)),
        }
    }

    fn create(&self, path: &str, bytes: Bytes) -> Result<bool> {
        let (mut staged, target) = (self.stage(path)?, self.locate(path)?);
        let written = staged.write_all(&bytes);
        let rename = |file: NamedTempFile, target: &Path| Ok(file.persist_noclobber(target).map(drop)?);
        match written.and_then(|()| LocalFolder::settle(staged, &target, rename)) {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
            Err(error) => Err(LocalFolder::failure("write", &target, &error)),
        }
    }

    fn delete(&self, path: &str) -> Result<()> {
        let path = self.locate(path)?;
        fs::remove_file(&path).map_err(|error| LocalFolder::failure("delete", &path, &error))
    }

    fn open_in_parts(&self, path: &str, _size: u64) -> Result<File> {
        self.open(path)
    }

    fn log_store(&self, table: &str) -> Result<LogStoreRef> {
        let folder = self.locate(table)?;
        let url = Url::from_directory_path(&folder)
            .map_err(|()| refused(format!("{} cannot hold a Delta table", folder.display())))?;
        if url.has_host() {
            // A network share of Windows, which a plain `LocalFileSystem` cannot reach.
            return logstore_for(&url, StorageConfig::default()).map_err(|error| refused(error.to_string()));
        }
        storage::log_store(Arc::new(LocalFileSystem::new()), &url)
    }

    fn take_turn(&self, table: &str, name: &TableName, options: &Options) -> Result<Box<dyn Send>> {
        let (folder, started) = (self.locate(table)?, Instant::now());
        loop {
            match lock(&folder.join(state::FOLDER)) {
                Ok(Some(file)) => {
                    sweep(&folder);
                    return Ok(Box::new(Turn { folder, lock: Some(file) }));
                }
                Ok(None) if started.elapsed() >= options.lock_wait => return Err(options.locked(name)),
                Ok(None) => options.check_interrupt().map(|()| std::thread::sleep(LOCK_POLL))?,
                Err(error) if error.kind() == ErrorKind::Unsupported => return Ok(Box::new(())),
                Err(error) => return Err(LocalFolder::failure("write in", &folder, &error)),
            }
        }
    }
}

/// `None` while another holds it.
fn lock(folder: &Path) -> io::Result<Option<File>> {
    fs::create_dir_all(folder)?;
    // Windows locks no file that is open only for appending.
    let file = File::options().read(true).append(true).create(true).open(folder.join(LOCK))?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// Deletes what a killed refresh had staged, which is hidden from VACUUM.
fn sweep(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(LocalFolder::STAGED) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

struct Turn {
    folder: PathBuf,
    lock: Option<File>,
}

/// A first load that failed leaves no folder.
impl Drop for Turn {
    fn drop(&mut self) {
        if !self.folder.join(table::LOG).exists() {
            let ours = self.folder.join(state::FOLDER);
            let _ = fs::remove_file(ours.join(LOCK));
            // Windows may keep the file until it is closed.
            drop(self.lock.take());
            let _ = fs::remove_dir(ours).and(fs::remove_dir(&self.folder));
        }
    }
}
