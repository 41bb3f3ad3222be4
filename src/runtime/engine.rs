//! The [`Engine`] of one evaluation: it describes the project's sources, and runs plans on them.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexSet;

use super::{Lookup, OpenProject, Schemas};
use crate::connect::{self, Store};
use crate::eval::Entry;
use crate::exec;
use crate::fold::{self, Folded};
use crate::plan::catalog::{
    ColumnSchema, Language, Source, SourceKind, SourceName, TableEntry, TableName, TableSchema, TextMode,
};
use crate::plan::{ColumnId, Description, Engine, Mode, NativeQuery, Plan, rewrite};
use crate::value::{Batches, Error, FailureKind, Result};
use crate::workspace::{Bindable, Binding, Mentions, is_ending_of};

#[derive(Clone)]
pub enum Purpose {
    /// Reads rows, and folds unless the options say not to.
    Run,
    /// Reads rows, and runs every step locally.
    Reference,
    /// Reads no rows. It speaks `dialect`, or else the one that the M names.
    Offline { lookup: Lookup, dialect: Option<Language> },
}

pub struct ProjectEngine {
    pub project: Rc<OpenProject>,
    mode: Mode,
    dialect: Option<Language>,
    /// Set when offline.
    pub schemas: Option<Schemas>,
    described: RefCell<HashMap<(SourceName, TableName), Description>>,
    named_tables: RefCell<IndexSet<(SourceName, TableName)>>,
    named_sources: RefCell<IndexSet<SourceName>>,
    native_queries: RefCell<IndexSet<(SourceName, String)>>,
    read_tables: RefCell<IndexSet<(SourceName, TableName)>>,
    pub(super) ignores_bindings: Cell<bool>,
    refused: RefCell<Option<(Plan, Vec<ColumnId>)>>,
}

fn needs_data(what: &str) -> Error {
    Error::failure(FailureKind::NeedsData, format!("This needs {what}."))
}

fn needs_catalog(what: &str) -> Error {
    Error::failure(FailureKind::NeedsSchema, format!("This needs {what}."))
}

impl ProjectEngine {
    pub(super) fn new(project: &Rc<OpenProject>, purpose: Purpose) -> ProjectEngine {
        let (mode, dialect, schemas) = match purpose {
            Purpose::Run if !project.options.no_fold => (Mode::Folding, None, None),
            Purpose::Run | Purpose::Reference => (Mode::Reference, None, None),
            Purpose::Offline { lookup, dialect } => (Mode::Offline, dialect, Some(Schemas::new(project, lookup))),
        };
        ProjectEngine {
            project: project.clone(),
            mode,
            dialect,
            schemas,
            described: RefCell::default(),
            named_tables: RefCell::default(),
            named_sources: RefCell::default(),
            native_queries: RefCell::default(),
            read_tables: RefCell::default(),
            ignores_bindings: Cell::new(false),
            refused: RefCell::default(),
        }
    }

    /// Every table that the M has named so far, whether or not it exists.
    pub fn named_tables(&self) -> Vec<(SourceName, TableName)> {
        self.named_tables.borrow().iter().cloned().collect()
    }

    /// Every source of which the M has asked for a native query, a list of tables or files.
    pub fn named_sources(&self) -> Vec<SourceName> {
        self.named_sources.borrow().iter().cloned().collect()
    }

    /// The SQL of every native query that the M has written so far, whether or not it can run.
    pub fn native_queries(&self) -> Vec<(SourceName, String)> {
        self.native_queries.borrow().iter().cloned().collect()
    }

    /// Every table of which the M has so far read more than a total or a first row.
    pub fn read_tables(&self) -> Vec<(SourceName, TableName)> {
        self.read_tables.borrow().iter().cloned().collect()
    }

    /// Offline, the last plan whose rows were asked for since this was last called.
    pub fn take_refused(&self) -> Option<(Plan, Vec<ColumnId>)> {
        self.refused.take()
    }

    /// A bound table is replaced where a key names it. Reached in another way, it must not give its real rows.
    fn refuse_if_bound(&self, source: &SourceName, table: &TableName) -> Result<()> {
        // A stand-in may have no schemas, and a server may take a name in any letter case.
        let schema = table.schema.as_deref().or(source.default_schema()).map(|schema| format!("{schema}."));
        let path = format!("{source}.{}{}", schema.unwrap_or_default(), table.name).to_lowercase();
        let without_schema = format!("{source}.{}", table.name).to_lowercase();
        let is_bypassed = |binding: &&Binding| match &binding.target {
            Bindable::Name(name)
                if [&path, &without_schema].iter().any(|it| is_ending_of(it, &name.to_lowercase())) =>
            {
                !matches!(source, SourceName::Connection(_)) && !Mentions::of(binding.expr()).may_have(&binding.target)
            }
            _ => false,
        };
        let Some(binding) = self.project.bindings.iter().find(is_bypassed).filter(|_| !self.ignores_bindings.get())
        else {
            return Ok(());
        };
        let message = format!("{} is bound, but this step reaches it without naming it so in a key.", binding.name);
        Err(Error::failure(FailureKind::Settings, message).with_help("Bind this step too, as in Orders/Source."))
    }

    /// The language that the M names, in the flavor that the settings, the lock file or the host name give.
    fn named_language(&self, name: &SourceName) -> Option<Language> {
        let described_by = self.schemas.as_ref().and_then(|schemas| schemas.known_dialect(name)?.dialect());
        let stated = self.project.connections.answering(name).and_then(|connection| connection.flavor);
        let named = crate::connectors::named_language(name, stated.or(described_by));
        // No database can stand in for a web service.
        let chosen = self.dialect.filter(|_| !matches!(name, SourceName::Web { .. }));
        Some(chosen.filter(|chosen| !chosen.is_like(named)).unwrap_or(named))
    }
}

impl Engine for ProjectEngine {
    fn mode(&self) -> Mode {
        self.mode
    }

    fn source(&self, name: &SourceName) -> Result<Source> {
        let connection = self.project.connections.answering(name);
        let language = match connection {
            Some(_) if self.schemas.is_none() => self.project.store(name)?.language()?,
            _ => self.named_language(name),
        };
        // One spelling for one database, so that a join of its tables folds.
        let spelling = connection.and_then(|connection| connection.server.clone().zip(connection.database.clone()));
        let name = match (name, spelling) {
            (SourceName::Database { kind, .. }, Some((server, database))) => {
                SourceName::Database { kind, server: crate::connectors::server_name(kind, &server), database }
            }
            _ => name.clone(),
        };
        let unconfigured = if matches!(name, SourceName::File { .. }) { TextMode::Exact } else { TextMode::Unset };
        Ok(Source { name, language, text: connection.map_or(unconfigured, |connection| connection.text) })
    }

    /// Those that the settings name and, where no stand-in answers, its others.
    fn databases(&self, kind: &'static SourceKind, server: &str) -> Result<Vec<String>> {
        let named = |database: &str| SourceName::Database { kind, server: server.into(), database: database.into() };
        let mut databases = self.project.connections.databases(kind, server);
        let whole = self.project.connections.of_whole_server(kind, server);
        let store = match (databases.first(), &self.schemas) {
            (_, None) if let Some(whole) = whole => self.project.store(&SourceName::Connection(whole.name.clone()))?,
            (None, Some(_)) => return Err(needs_catalog("the server's list of databases")),
            (None, None) => return Err(self.project.connections.unanswered(&named("NAME")).into()),
            (Some(_), Some(_)) => return Ok(databases),
            (Some(first), None) => self.project.store(&named(first))?,
        };
        if store.language()?.is_some_and(|own| own.is_like(crate::connectors::named_language(&named(""), None))) {
            let mut others = store.databases()?;
            others.retain(|other| !databases.iter().any(|own| own.to_lowercase() == other.to_lowercase()));
            databases.extend(others);
        }
        databases.sort();
        Ok(databases)
    }

    fn tables(&self, source: &SourceName) -> Result<Vec<TableEntry>> {
        self.named_sources.borrow_mut().insert(source.clone());
        match &self.schemas {
            Some(schemas) => schemas.tables(source)?.ok_or_else(|| needs_catalog("the source's list of tables")),
            None => Ok(self.project.store(source)?.tables()?),
        }
    }

    fn describe(&self, source: &SourceName, table: &TableName) -> Result<Description> {
        let key = (source.clone(), table.clone());
        if let Some(description) = self.described.borrow().get(&key) {
            return Ok(description.clone());
        }
        self.refuse_if_bound(source, table)?;
        self.named_tables.borrow_mut().insert(key.clone());
        let description = match &self.schemas {
            Some(schemas) => schemas.describe(source, table, self.named_language(source))?,
            None => self
                .project
                .store(source)?
                .describe(table)?
                .map_or(Description::Missing, |schema| Description::Known(schema.into())),
        };
        self.described.borrow_mut().insert(key, description.clone());
        Ok(description)
    }

    fn describe_native(&self, source: &SourceName, query: &NativeQuery) -> Result<Description> {
        self.named_sources.borrow_mut().insert(source.clone());
        self.native_queries.borrow_mut().insert((source.clone(), query.sql.to_string()));
        let ask = |store: &dyn Store| {
            let bound = store.language()?.and_then(|language| crate::connectors::bind(language, query));
            let bound = bound.ok_or_else(|| connect::unsupported(format!("{source} takes no SQL")))?;
            let bound = bound.map_err(|error| connect::refused(error.message()))?;
            if self.schemas.is_some() { store.describe_query(&bound) } else { store.describe_query_to_run(&bound) }
        };
        let columns = match &self.schemas {
            Some(schemas) => schemas.describe_native(source, &query.sql, self.named_language(source), ask)?,
            None => Some(ask(&*self.project.store(source)?)?),
        };
        Ok(columns.map_or(Description::Assumed, |columns| Description::Known(Rc::new(keyless(columns)))))
    }

    fn lakehouse_files(&self, source: &SourceName, path: &str) -> Result<Vec<Entry>> {
        self.named_sources.borrow_mut().insert(source.clone());
        match self.schemas {
            Some(_) => Err(needs_data("the files of a lakehouse")),
            None => connect::file::entries(&self.project.store(source)?.files()?, path, self.project.timezone),
        }
    }

    fn site(&self, source: &SourceName) -> Result<Arc<dyn Any + Send + Sync>> {
        if self.schemas.is_none() {
            return Ok(self.project.site(source)?);
        }
        self.named_sources.borrow_mut().insert(source.clone());
        Err(needs_data(&format!("a reply from {source}")))
    }

    fn run(&self, plan: &Plan, columns: &[ColumnId]) -> Result<Batches> {
        if !plan.reads_source {
            let plan = if self.mode == Mode::Reference { plan.clone() } else { rewrite::optimize(plan, columns) };
            return exec::run(
                &plan,
                columns,
                Rc::new(|_| Err(needs_data("rows from a source"))),
                self.project.budget.clone(),
            );
        }
        if self.mode == Mode::Offline {
            self.refused.replace(Some((plan.clone(), columns.to_vec())));
            return Err(needs_data("rows from a source"));
        }
        let Folded { remainder, requests, .. } =
            fold::fold(plan, columns, &fold::Options::new(self.mode, crate::connectors::begin))?;
        for scan in plan.feeding_scans(false).into_iter().filter(|_| !plan.is_single_row()) {
            if let crate::plan::ScanTarget::Table(table) = &scan.target {
                self.read_tables.borrow_mut().insert((scan.source.name.clone(), table.clone()));
            }
        }
        let project = self.project.clone();
        exec::run(
            &remainder,
            columns,
            Rc::new(move |request| super::fetch::fetch(&project, &requests[request])),
            self.project.budget.clone(),
        )
    }
}

fn keyless(columns: Vec<ColumnSchema>) -> TableSchema {
    let name = TableName { schema: None, name: String::new() };
    TableSchema { name, columns, primary_key: Vec::new(), foreign_keys: Vec::new() }
}
