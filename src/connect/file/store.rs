//! `file:FOLDER`, a place for CSV and Parquet destinations.

use std::sync::Arc;

use super::{FileDestination, Folder, Formulas, LocalFolder};
use crate::connect::{Definition, Destination, Options, Result, Store, disk};
use crate::plan::catalog::{Dialect, TableEntry, TableName, TableSchema};
use crate::value::{Failure, FailureKind};

struct Files {
    folder: Arc<LocalFolder>,
    formulas: Formulas,
}

pub fn open(location: &str, options: &Options) -> Result<Arc<dyn Store>> {
    if location.contains('?') {
        return Err(Failure::new(FailureKind::Settings, "a `file:` URL is a folder, and has no options")
            .with_help("Remove the `?` and what follows it."));
    }
    let folder = Arc::new(LocalFolder::new(&options.base, location)?);
    Ok(Arc::new(Files { folder, formulas: options.formulas }))
}

impl Store for Files {
    fn identity(&self) -> String {
        format!("file:{}", self.folder.root().display())
    }

    fn dialect(&self) -> Result<Option<Dialect>> {
        Ok(None)
    }

    fn tables(&self) -> Result<Vec<TableEntry>> {
        Ok(Vec::new())
    }

    fn describe(&self, _table: &TableName) -> Result<Option<TableSchema>> {
        Ok(None)
    }

    fn ignores_case(&self) -> bool {
        disk::IGNORES_CASE
    }

    fn definition(&self, _table: &TableName) -> Result<Definition> {
        Ok(Definition::Table { unique_keys: Vec::new() })
    }

    fn destination(&self, table: &TableName) -> Result<Box<dyn Destination>> {
        self.file_destination(&table.to_string())
    }

    fn files(&self) -> Result<Arc<dyn Folder>> {
        Ok(self.folder.clone())
    }

    fn file_destination(&self, path: &str) -> Result<Box<dyn Destination>> {
        Ok(Box::new(FileDestination::new(self.folder.clone(), path, self.formulas)?))
    }
}
