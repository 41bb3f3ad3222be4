//! What Delta needs of the place where a lakehouse is kept.

use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use deltalake::logstore::object_store::ObjectStore;
use deltalake::logstore::object_store::path::Path;
use deltalake::logstore::object_store::prefix::PrefixStore;
use deltalake::logstore::{LogStoreRef, StorageConfig, default_logstore};
use tempfile::NamedTempFile;
use url::Url;

use crate::connect::file::{FileEntry, Folder, segments};
use crate::connect::{Options, Result, refused};
use crate::plan::catalog::TableName;

pub trait Storage: Folder {
    /// Where it is, without any secret.
    fn identity(&self) -> String;

    /// Whether two names that differ only in case mean one folder.
    fn ignores_case(&self) -> bool {
        false
    }

    fn has_folder(&self, path: &str) -> Result<bool>;

    /// `None` when there is no such file.
    fn read(&self, path: &str) -> Result<Option<Bytes>>;

    /// Writes a file in one step, or gives `false` if it exists. It fails with `InDoubt` when it
    /// cannot tell whether the file was written.
    fn create(&self, path: &str, bytes: Bytes) -> Result<bool>;

    fn delete(&self, path: &str) -> Result<()>;

    /// A file of `size` bytes, of which only the parts given to [`Storage::fetch`] may be read.
    fn open_in_parts(&self, path: &str, size: u64) -> Result<File>;

    fn fetch(&self, _path: &str, _file: &File, _part: Range<u64>) -> Result<()> {
        Ok(())
    }

    fn log_store(&self, table: &str) -> Result<LogStoreRef>;

    /// Waits for the other refreshes of a table, where the storage has locks. The turn ends when the
    /// result is dropped. Commits are safe without it: it only spares a retry.
    fn take_turn(&self, _table: &str, _name: &TableName, _options: &Options) -> Result<Box<dyn Send>> {
        Ok(Box::new(()))
    }

    /// A message of a library, without this storage's secrets.
    fn redact(&self, message: String) -> String {
        message
    }

    /// Whether these tables are Fabric's.
    fn is_onelake(&self) -> bool {
        false
    }
}

/// The log of the table at `url`, whose path is that within `store`.
pub fn log_store(store: Arc<dyn ObjectStore>, url: &Url) -> Result<LogStoreRef> {
    let prefix = Path::from_url_path(url.path()).map_err(|error| refused(error.to_string()))?;
    Ok(default_logstore(Arc::new(PrefixStore::new(store.clone(), prefix)), store, url, &StorageConfig::default()))
}

/// A lakehouse's `Files`.
pub struct Files(pub Arc<dyn Storage>);

impl Files {
    fn within(path: &str) -> Result<String> {
        Ok(format!("Files/{}", segments(path)?.join("/")))
    }
}

impl Folder for Files {
    fn list(&self, path: &str) -> Result<Vec<FileEntry>> {
        self.0.list(&Files::within(path)?)
    }

    fn open(&self, path: &str) -> Result<File> {
        self.0.open(&Files::within(path)?)
    }

    fn stage(&self, path: &str) -> Result<NamedTempFile> {
        self.0.stage(&Files::within(path)?)
    }

    fn publish(&self, staged: NamedTempFile, path: &str) -> Result<()> {
        self.0.publish(staged, &Files::within(path)?)
    }
}
