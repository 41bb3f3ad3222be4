//! A store's files as M sees them.

use std::fs::File;
use std::io::Read;
use std::sync::Arc;

use chrono_tz::Tz;

use super::{FileEntry, Folder};
use crate::eval::Entry;
use crate::value::{Binary, BinarySource, DateTimeZone, Result};

struct StoredFile {
    folder: Arc<dyn Folder>,
    path: String,
    size: u64,
}

impl BinarySource for StoredFile {
    fn open(&self) -> Result<Box<dyn Read + Send>> {
        Ok(Box::new(self.folder.open(&self.path)?))
    }

    fn open_file(&self) -> Result<Option<File>> {
        Ok(Some(self.folder.open(&self.path)?))
    }

    fn name(&self) -> Option<String> {
        Some(self.path.clone())
    }

    fn length(&self) -> Result<Option<u64>> {
        Ok(Some(self.size))
    }
}

/// What the folder at `path` holds, with times on the clocks of `zone`. `path` is empty or ends in `/`.
pub fn entries(folder: &Arc<dyn Folder>, path: &str, zone: Tz) -> Result<Vec<Entry>> {
    let entry = |FileEntry { name, size, modified }| {
        let file =
            |size| Binary::from_source(StoredFile { folder: folder.clone(), path: format!("{path}{name}"), size });
        let modified = modified.and_then(|utc| DateTimeZone::utc(utc).to_zone(zone)).map(DateTimeZone::local);
        Entry {
            content: size.map(file),
            name,
            folder: path.to_owned(),
            size,
            created: None,
            modified,
            accessed: None,
            is_hidden: false,
        }
    };
    Ok(folder.list(path)?.into_iter().map(entry).collect())
}
