//! A catalog of a cluster, as a source and a destination.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use super::address::Address;
use super::catalog::{self, Home};
use super::client::Client;
use super::dialect::SPARK;
use super::versions::Pins;
use super::{nested, read, write};
use crate::connect::examination::Finding;
use crate::connect::{Batches, Definition, Destination, Field, Options, Result, Store, Typing};
use crate::plan::catalog::{ColumnSchema, Dialect, TableEntry, TableName, TableSchema};
use crate::value::DataType;

#[derive(Clone)]
pub struct Spark {
    pub client: Arc<Client>,
    home: Arc<OnceLock<Home>>,
    /// Only a native query names tables that depend on the session.
    has_native_queries: Arc<AtomicBool>,
    /// Those of a snapshot.
    pins: Pins,
}

pub fn open(url: &str, options: &Options) -> Result<Arc<dyn Store>> {
    let client = Client::new(Address::parse(url)?, options.clone());
    Ok(Arc::new(Spark { client, home: Arc::default(), has_native_queries: Arc::default(), pins: Pins::default() }))
}

impl Spark {
    fn database(&self) -> Option<&str> {
        self.client.options.database.as_deref().or(self.client.options.catalog.as_deref())
    }

    fn home(&self) -> Result<&Home> {
        match self.home.get() {
            Some(home) => Ok(home),
            None => Home::find(&self.client, self.database()).map(|home| self.home.get_or_init(|| home)),
        }
    }

    /// The table with its catalog and its schema.
    pub fn resolved(&self, table: &TableName) -> Result<TableName> {
        self.home()?.resolved(&self.client, table)
    }

    /// For tidying up after Ctrl-C.
    pub fn uninterrupted(&self) -> Spark {
        Spark { client: self.client.uninterrupted(), ..self.clone() }
    }

    /// Puts the session where the tables of a native query are.
    pub fn enter(&self) -> Result<()> {
        if self.has_native_queries.load(Ordering::Relaxed) { self.home()?.enter(&self.client) } else { Ok(()) }
    }
}

impl Store for Spark {
    fn identity(&self) -> String {
        let address = &self.client.address;
        let database = self.database().filter(|_| address.schema.is_none());
        let parts = [address.catalog.as_deref().or(database), address.schema.as_deref()];
        parts.into_iter().flatten().fold(address.server(), |path, part| format!("{path}/{}", part.to_lowercase()))
    }

    fn login(&self) -> Option<String> {
        let place = self.has_native_queries.load(Ordering::Relaxed).then(|| self.identity());
        Some(format!("{:x} {}", self.client.address.login(), place.unwrap_or_default()))
    }

    fn cluster(&self) -> Option<String> {
        Some(self.client.address.server())
    }

    fn name_in_cluster(&self, table: &TableName) -> Option<String> {
        Some(self.resolved(table).ok()?.to_string().to_lowercase())
    }

    fn examine_login(&self) -> Vec<Finding> {
        self.client.address.endpoint().examine(&self.client.options, self.client.log_in())
    }

    fn ignores_case(&self) -> bool {
        true
    }

    fn dialect(&self) -> Result<Option<Dialect>> {
        Ok(Some(SPARK))
    }

    fn gives_json(&self, column: &ColumnSchema) -> bool {
        column.ty == DataType::Unknown && column.native_type.is_some()
    }

    fn typing(&self, _statement: &str, column: &ColumnSchema) -> Option<Typing> {
        column.native_type.as_deref().filter(|_| self.gives_json(column)).map(nested::typing)
    }

    fn databases(&self) -> Result<Vec<String>> {
        catalog::catalogs(&self.client)
    }

    fn tables(&self) -> Result<Vec<TableEntry>> {
        self.home()?.tables(&self.client)
    }

    fn describe(&self, table: &TableName) -> Result<Option<TableSchema>> {
        catalog::describe(&self.client, self.resolved(table)?)
    }

    fn definition(&self, table: &TableName) -> Result<Definition> {
        let table = self.resolved(table)?;
        let views = catalog::views(&self.client, table.schema.as_deref().unwrap_or_default())?;
        let is_view = views.iter().any(|view| view.to_lowercase() == table.name.to_lowercase());
        Ok(if is_view { Definition::View { sql: None } } else { Definition::Table { unique_keys: Vec::new() } })
    }

    /// As a subquery, since some versions of Spark run a command that they are asked to describe.
    fn describe_query(&self, sql: &str) -> Result<Vec<ColumnSchema>> {
        self.has_native_queries.store(true, Ordering::Relaxed);
        self.enter()?;
        let query = sql.trim_end_matches(|character: char| character == ';' || character.is_whitespace());
        catalog::columns(&self.client, &format!("SELECT * FROM (\n{query}\n) AS native"))
    }

    fn query(&self, sql: &str, fields: &[Field]) -> Result<Batches> {
        self.enter()?;
        let pinned = self.pins.apply(sql);
        let sql = pinned.as_deref().unwrap_or(sql);
        self.client.options.log(sql);
        Ok(read::batches(self.client.run(sql)?, fields.to_vec()))
    }

    fn snapshot_of(&self, tables: &[TableName]) -> Result<Option<Arc<dyn Store>>> {
        Ok(Pins::of(self, tables)?.map(|pins| Arc::new(Spark { pins, ..self.clone() }) as _))
    }

    fn pinned(&self, sql: &str) -> Option<String> {
        self.pins.apply(sql)
    }

    fn refresh_state(&self, table: &TableName) -> Result<Option<String>> {
        write::Table { spark: self.clone(), name: table.clone() }.state()
    }

    fn destination(&self, table: &TableName) -> Result<Box<dyn Destination>> {
        Ok(Box::new(write::Table { spark: self.clone(), name: table.clone() }))
    }
}
