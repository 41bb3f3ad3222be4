//! Finds the tables of a lakehouse: `NAME` or `SCHEMA/NAME`, under `Tables` if there is such a folder.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::azure::Azure;
use super::read::{self, End};
use super::storage::{Files, Storage};
use super::table::{LOG, Place, Table};
use super::write::DeltaDestination;
use crate::connect::file::{FileDestination, Folder, LocalFolder};
use crate::connect::{Batches, Definition, Destination, Options, Result, Store, refused};
use crate::plan::catalog::{Dialect, ScanFilter, TableEntry, TableName, TableSchema};
use crate::value::Scalar;

const TABLES: &str = "Tables";
const DEFAULT_SCHEMA: &str = "dbo";

type Pinned = Mutex<HashMap<TableName, Option<Arc<Table>>>>;

#[derive(Clone)]
pub struct Lake {
    pub storage: Arc<dyn Storage>,
    options: Options,
    /// In a snapshot, each table as it was when it was first read.
    pinned: Option<Arc<Pinned>>,
}

pub fn open(location: &str, options: &Options) -> Result<Arc<dyn Store>> {
    let storage: Arc<dyn Storage> = match location.split_once("://") {
        Some((scheme, _)) if !scheme.is_empty() => Arc::new(Azure::new(location, options)?),
        _ => Arc::new(LocalFolder::new(&options.base, location)?),
    };
    Ok(Arc::new(Lake { storage, options: options.clone(), pinned: None }))
}

impl Lake {
    fn is_table(&self, path: &str) -> Result<bool> {
        self.storage.has_folder(&format!("{path}/{LOG}"))
    }

    /// Empty, or with a `/` at its end.
    fn tables_folder(&self) -> Result<String> {
        let has_tables = self.storage.has_folder(TABLES)? && !self.is_table(TABLES)?;
        Ok(if has_tables { format!("{TABLES}/") } else { String::new() })
    }

    fn folders(&self, path: &str) -> Result<Vec<String>> {
        let folders = self.storage.list(path)?.into_iter().filter(|entry| entry.size.is_none());
        Ok(folders.map(|entry| entry.name).filter(|name| !name.starts_with('.')).collect())
    }

    /// Where a table is, or else where it would be made.
    pub fn place(&self, name: &TableName) -> Result<Place> {
        let is_unfit = |part: &String| part.is_empty() || part.starts_with('.') || part.contains(['/', '\\']);
        if name.schema.iter().chain([&name.name]).any(is_unfit) {
            return Err(refused(format!("`{name}` cannot be the name of a Delta table, which is that of its folder")));
        }
        let (root, table) = (self.tables_folder()?, &name.name);
        let (plain, in_default) = (format!("{root}{table}"), format!("{root}{DEFAULT_SCHEMA}/{table}"));
        let parts = name.schema.as_deref().map(|schema| (schema, table.as_str())).or_else(|| table.split_once('.'));
        let (usual, other) = match parts {
            Some((DEFAULT_SCHEMA, table)) => (format!("{root}{DEFAULT_SCHEMA}/{table}"), format!("{root}{table}")),
            Some((schema, table)) => (format!("{root}{schema}/{table}"), format!("{root}{schema}.{table}")),
            None if self.storage.has_folder(&format!("{root}{DEFAULT_SCHEMA}"))? => (in_default, plain),
            None => (plain.clone(), plain),
        };
        let path = if other != usual && !self.is_table(&usual)? && self.is_table(&other)? { other } else { usual };
        if let Some((schema, _)) = path.rsplit_once('/')
            && self.is_table(schema)?
        {
            return Err(refused(format!(
                "`{name}` would lie inside the table `{schema}`, whose VACUUM would delete it"
            )));
        }
        Ok(Place { storage: self.storage.clone(), options: self.options.clone(), name: name.clone(), path })
    }

    fn table(&self, name: &TableName) -> Result<Option<Arc<Table>>> {
        let load = || Ok(Table::load(&self.place(name)?)?.map(Arc::new));
        let Some(pinned) = &self.pinned else { return load() };
        let mut pinned = pinned.lock().unwrap_or_else(PoisonError::into_inner);
        if !pinned.contains_key(name) {
            pinned.insert(name.clone(), load()?);
        }
        Ok(pinned.get(name).cloned().flatten())
    }

    fn existing(&self, name: &TableName) -> Result<Arc<Table>> {
        self.table(name)?.ok_or_else(|| refused(format!("{} has no table `{name}`", self.identity())))
    }
}

impl Store for Lake {
    fn identity(&self) -> String {
        format!("delta:{}", self.storage.identity())
    }

    fn dialect(&self) -> Result<Option<Dialect>> {
        Ok(None)
    }

    fn tables(&self) -> Result<Vec<TableEntry>> {
        let (root, mut names) = (self.tables_folder()?, Vec::new());
        for outer in self.folders(&root)? {
            let path = format!("{root}{outer}");
            if self.is_table(&path)? {
                names.push(TableName { schema: None, name: outer });
            } else if path != "Files" {
                for name in self.folders(&path)? {
                    if self.is_table(&format!("{path}/{name}"))? {
                        names.push(TableName { schema: Some(outer.clone()), name });
                    }
                }
            }
        }
        names.sort();
        Ok(names.into_iter().map(|name| TableEntry { name, is_view: false }).collect())
    }

    fn describe(&self, name: &TableName) -> Result<Option<TableSchema>> {
        Ok(self.table(name)?.map(|table| TableSchema {
            name: name.clone(),
            columns: table.schema.describe(),
            primary_key: Vec::new(),
            foreign_keys: Vec::new(),
        }))
    }

    fn ignores_case(&self) -> bool {
        self.storage.ignores_case()
    }

    fn definition(&self, _table: &TableName) -> Result<Definition> {
        Ok(Definition::Table { unique_keys: Vec::new() })
    }

    fn scan(&self, described: &TableSchema, columns: &[String], filters: &[ScanFilter]) -> Result<Batches> {
        read::scan(self.existing(&described.name)?, described, columns, filters)
    }

    fn maximum(&self, name: &TableName, column: &str) -> Result<Option<Scalar>> {
        let table = self.existing(name)?;
        read::extreme(&table, &table.files()?, table.schema.column(column)?, End::Greatest).map(Some)
    }

    fn snapshot(&self, _readers: usize) -> Result<Option<Arc<dyn Store>>> {
        Ok(Some(Arc::new(Lake { pinned: Some(Arc::default()), ..self.clone() })))
    }

    fn destination(&self, table: &TableName) -> Result<Box<dyn Destination>> {
        Ok(Box::new(DeltaDestination { lake: self.clone(), name: table.clone() }))
    }

    fn files(&self) -> Result<Arc<dyn Folder>> {
        Ok(Arc::new(Files(self.storage.clone())))
    }

    fn file_destination(&self, path: &str) -> Result<Box<dyn Destination>> {
        Ok(Box::new(FileDestination::new(self.files()?, path, self.options.formulas)?))
    }
}
