//! Where an evaluation learns the schemas of tables: from the source, from the lock file, or nowhere.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::OpenProject;
use crate::connect::{Definition, Existing, Store};
use crate::plan::Description;
use crate::plan::catalog::{ColumnSchema, Language, SourceName, TableEntry, TableName, TableSchema};
use crate::value::{Failure, FailureKind, guard};
use crate::workspace::lock::{Lock, LockedSource, Scripts, forget_the_store, forget_what_is_native};

/// How a run that reads no rows learns schemas.
#[derive(Clone)]
pub enum Lookup {
    /// From this alone. No connection is opened.
    Locked(Rc<Lock>),
    /// From the catalogs of the connections that answer.
    Catalogs,
    /// The same, and a source may describe a native query, which it does without running it.
    ForLock,
    /// From `CREATE TABLE` scripts. No connection is opened.
    Scripts(Rc<Scripts>),
}

/// Why a source's schemas are assumed.
#[derive(Clone, Debug)]
pub enum WhyAssumed {
    NotLocked,
    NoConnection,
    Unreachable(Failure),
}

/// Schemas for a run that reads no rows. Each is asked for once.
pub struct Schemas {
    project: Rc<OpenProject>,
    lookup: Lookup,
    /// What the catalogs have said.
    learned: RefCell<Lock>,
    assumed: RefCell<HashMap<SourceName, WhyAssumed>>,
}

impl Schemas {
    pub(super) fn new(project: &Rc<OpenProject>, lookup: Lookup) -> Schemas {
        Schemas { project: project.clone(), lookup, learned: RefCell::default(), assumed: RefCell::default() }
    }

    pub fn learned(&self) -> Lock {
        self.learned.borrow().clone()
    }

    /// The sources whose catalogs could not be read, by name.
    pub fn assumed(&self) -> Vec<(SourceName, WhyAssumed)> {
        let mut assumed: Vec<_> = self.assumed.borrow().clone().into_iter().collect();
        assumed.sort_by(|left, right| left.0.cmp(&right.0));
        assumed
    }

    pub fn why_assumed(&self, source: &SourceName) -> WhyAssumed {
        self.assumed.borrow().get(source).cloned().unwrap_or(WhyAssumed::NotLocked)
    }

    /// The dialect of the store that described a source for the lock file. Without one it is not
    /// known, as it must be the same before and after the catalog is read.
    pub(super) fn known_dialect(&self, source: &SourceName) -> Option<Language> {
        if let Lookup::Locked(lock) = &self.lookup { lock.source(source)?.dialect } else { None }
    }

    fn known<T>(&self, source: &SourceName, read: impl FnOnce(&LockedSource) -> Option<T>) -> Option<T> {
        match &self.lookup {
            Lookup::Locked(lock) => read(lock.source(source)?),
            _ => read(self.learned.borrow().source(source)?),
        }
    }

    /// Asks the source, unless the lock file is in charge or the source has failed before.
    fn ask<T>(
        &self,
        source: &SourceName,
        question: impl FnOnce(&dyn Store) -> Result<T, Failure>,
    ) -> Result<Option<T>, Failure> {
        if matches!(self.lookup, Lookup::Locked(_) | Lookup::Scripts(_)) || self.assumed.borrow().contains_key(source) {
            return Ok(None);
        }
        let answer = self.store(source).and_then(|store| {
            let dialect = guard::untimed(|| store.language()).map_err(WhyAssumed::Unreachable)?;
            let answer = guard::untimed(|| question(&*store)).map_err(WhyAssumed::Unreachable)?;
            self.learned.borrow_mut().source_mut(source).dialect = dialect;
            Ok(answer)
        });
        match answer {
            Ok(answer) => Ok(Some(answer)),
            Err(WhyAssumed::Unreachable(failure)) if failure.kind == FailureKind::Interrupted => Err(failure),
            Err(why) => {
                self.assumed.borrow_mut().insert(source.clone(), why);
                Ok(None)
            }
        }
    }

    fn store(&self, source: &SourceName) -> Result<Arc<dyn Store>, WhyAssumed> {
        let project = &self.project;
        match source {
            SourceName::File { path, .. }
                if !project.paths.local(path).is_some_and(|path| project.paths.allows(&path)) =>
            {
                let message = format!("{path} is outside the project and its [paths]");
                return Err(WhyAssumed::Unreachable(Failure::new(FailureKind::Settings, message)));
            }
            SourceName::File { .. } => {}
            _ if project.connections.answering(source).is_none() => return Err(WhyAssumed::NoConnection),
            _ => {}
        }
        project.store(source).map_err(WhyAssumed::Unreachable)
    }

    pub(super) fn tables(&self, source: &SourceName) -> Result<Option<Vec<TableEntry>>, Failure> {
        if self.known(source, |known| known.listing.as_ref().map(drop)).is_none()
            && let Some(listing) = self.ask(source, |store| store.tables())?
        {
            self.learned.borrow_mut().source_mut(source).listing = Some(listing);
        }
        Ok(self.known(source, |known| known.listing.clone()))
    }

    /// What stands behind a name, if its source can be asked.
    pub fn definition(&self, source: &SourceName, table: &TableName) -> Option<Option<Definition>> {
        // What the login may not see of one table says nothing about the others.
        let ask = |store: &dyn Store| store.describe(table)?.map(|table| store.definition(&table.name)).transpose();
        self.ask(source, |store| Ok(ask(store))).ok().flatten()?.ok()
    }

    pub fn locked_destination(&self, store: &SourceName, table: &TableName) -> Option<Existing> {
        self.known(store, |known| known.destinations.get(table)?.clone())
    }

    pub fn learn_destination(&self, store: &SourceName, table: &TableName) -> Result<(), Failure> {
        if let Some(found) = self.ask(store, |store| store.destination(table)?.inspect())? {
            self.learned.borrow_mut().source_mut(store).destinations.insert(table.clone(), found.table);
        }
        Ok(())
    }

    /// A table as far as its description holds for a database that speaks `dialect`.
    pub(super) fn describe(
        &self,
        source: &SourceName,
        table: &TableName,
        dialect: Option<Language>,
    ) -> Result<Description, Failure> {
        let known = || self.known(source, |known| known.tables.get(table).cloned());
        if known().is_none()
            && let Some(schema) = self.ask(source, |store| store.describe(table))?
        {
            self.learned.borrow_mut().source_mut(source).tables.insert(table.clone(), schema.map(Rc::new));
        }
        if let Lookup::Scripts(scripts) = &self.lookup
            && let Some(schema) = scripts.describe(&self.project, source, table)
        {
            self.learned.borrow_mut().source_mut(source).tables.insert(table.clone(), Some(Rc::new(schema)));
        }
        let mut schema = match known() {
            Some(Some(schema)) => TableSchema::clone(&schema),
            Some(None) => return Ok(Description::Missing),
            None => return Ok(Description::Assumed),
        };
        for key in &mut schema.foreign_keys {
            key.other_table.schema = key.other_table.schema.take().or_else(|| table.schema.clone());
        }
        if self.is_stand_in(source, dialect) {
            forget_the_store(&mut schema, table);
        }
        Ok(Description::Known(Rc::new(schema)))
    }

    pub(super) fn describe_native(
        &self,
        source: &SourceName,
        sql: &str,
        dialect: Option<Language>,
        ask: impl FnOnce(&dyn Store) -> Result<Vec<ColumnSchema>, Failure>,
    ) -> Result<Option<Vec<ColumnSchema>>, Failure> {
        let known = || self.known(source, |known| known.queries.get(sql).cloned());
        // A query that the source refuses says nothing about its other tables.
        if matches!(self.lookup, Lookup::ForLock)
            && known().is_none()
            && let Some(columns) = self.ask(source, |store| Ok(ask(store)))?.transpose()?
        {
            self.learned.borrow_mut().source_mut(source).queries.insert(sql.to_owned(), columns);
        }
        let mut columns = known();
        if self.is_stand_in(source, dialect) {
            columns.iter_mut().flatten().for_each(forget_what_is_native);
        }
        Ok(columns)
    }

    fn is_stand_in(&self, source: &SourceName, dialect: Option<Language>) -> bool {
        let kind = |dialect: Option<Language>| dialect.map(|dialect| dialect.names().language);
        kind(self.known(source, |known| known.dialect)) != kind(dialect)
    }
}
