//! A query that is loaded, and where it goes.

use std::rc::Rc;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use super::plan::calendar::Calendar;
use crate::connect::{self, Store};
use crate::plan::catalog::{Language, SourceName, TableName};
use crate::runtime::{Evaluation, OpenProject};
use crate::value::{Date, Failure};
use crate::workspace::Query;
use crate::workspace::settings::{Destination, Incremental, NotRefreshable, Schema, Target};

/// Whether a store may be opened that needs the environment's variables.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Online,
    Offline,
}

#[derive(Clone)]
pub struct Job {
    pub project: Rc<OpenProject>,
    pub query: Rc<Query>,
    /// For a staged query, its table in the staging store.
    pub settings: Destination,
    pub schema: Schema,
    /// Why it cannot be loaded.
    pub not_refreshable: Option<NotRefreshable>,
    pub access: Access,
}

impl Job {
    /// One for each destination of a query, or one for its staging, or none.
    pub fn all(project: &Rc<OpenProject>, query: &Rc<Query>) -> Vec<Job> {
        let job = |settings: &Destination, schema, not_refreshable: Option<&NotRefreshable>| Job {
            project: project.clone(),
            query: query.clone(),
            settings: settings.clone(),
            schema,
            not_refreshable: not_refreshable.cloned(),
            access: Access::Online,
        };
        if query.settings.is_staged() {
            let table = Target::Table(TableName { schema: None, name: staged_name(query) });
            let settings = Destination::new(project.connections.staging(), table);
            return vec![job(&settings, Schema::Evolve, query.settings.not_refreshable.as_ref())];
        }
        let destinations = query.settings.destinations();
        destinations
            .map(|(settings, not_refreshable)| job(settings, query.settings.schema_of(settings), not_refreshable))
            .collect()
    }

    pub fn incremental(&self) -> Option<&Incremental> {
        self.query.settings.incremental.as_ref()
    }

    pub fn store(&self) -> Result<Arc<dyn Store>, Failure> {
        match &self.not_refreshable {
            Some(not_refreshable) => Err(not_refreshable.failure(&self.query)),
            None => self.project.store(&self.settings.store),
        }
    }

    pub fn destination(&self) -> Result<Box<dyn connect::Destination>, Failure> {
        match &self.settings.target {
            Target::Table(table) => self.store()?.destination(table),
            Target::File(path) => self.store()?.file_destination(path),
        }
    }

    /// The table or the file.
    pub fn target(&self) -> String {
        self.settings.target.to_string()
    }

    /// As reports name the destination.
    pub fn label(&self) -> String {
        match self.project.connections.answering(&self.settings.store) {
            _ if self.not_refreshable.is_some() => self.target(),
            _ if self.query.settings.is_staged() => "the staging store".to_owned(),
            Some(connection) => format!("{} in {}", self.target(), connection.name),
            None => format!("{} in {}", self.target(), self.settings.store),
        }
    }

    /// The command that refreshes this query alone, as a shell takes it.
    pub fn command(&self) -> String {
        let id = &self.query.id;
        if id.chars().all(|character| character.is_alphanumeric() || "_./".contains(character)) {
            return format!("pqfold refresh {id}");
        }
        format!("pqfold refresh '{}'", id.replace('\'', r"'\''"))
    }

    pub fn today(&self) -> Date {
        self.project.now.local().date()
    }

    /// The store behind a source, if it can be opened.
    fn opened(&self, source: &SourceName) -> Option<Arc<dyn Store>> {
        let has_variables =
            self.project.connections.answering(source).is_some_and(|connection| connection.url.contains("${"));
        if self.access == Access::Offline && has_variables { None } else { self.project.store(source).ok() }
    }

    /// The title of the destination's language, if it can only be added to. Offline, its URL or else the M may tell.
    pub fn only_appends(&self) -> Option<&'static str> {
        let source = &self.settings.store;
        let url = self.project.connections.answering(source).map(|connection| &connection.url);
        let language = match self.opened(source) {
            Some(store) => Language::Own(store.own_language()?),
            None => (url.and_then(|url| crate::connectors::own_language(url)))
                .unwrap_or_else(|| crate::connectors::named_language(source, None)),
        };
        crate::connectors::only_appends(language).then(|| language.names().title)
    }

    /// Whether `source` is the database of the destination, as far as can be told.
    pub fn is_in(&self, source: &SourceName) -> bool {
        let own = &self.settings.store;
        let address = |source| {
            self.project.connections.answering(source).map(|connection| (&connection.url, &connection.database))
        };
        let identity = |source| self.opened(source).map(|store| store.identity());
        self.not_refreshable.is_none()
            && (source == own
                || address(source).is_some_and(|other| Some(other) == address(own))
                || identity(source).is_some_and(|other| Some(other) == identity(own)))
    }

    fn shares_cluster_with(&self, source: &SourceName) -> bool {
        let cluster = |source| self.opened(source)?.cluster();
        self.not_refreshable.is_none() && cluster(&self.settings.store).is_some_and(|own| Some(own) == cluster(source))
    }

    /// Whether `source` may hold the destination table, under some name.
    pub fn is_reached_by(&self, source: &SourceName) -> bool {
        self.is_in(source) || self.shares_cluster_with(source)
    }

    /// Whether this is the destination table, if both are in one cluster and that can be asked.
    fn is_table_in_cluster(&self, source: &SourceName, table: &TableName) -> Option<bool> {
        let Target::Table(own) = &self.settings.target else { return None };
        let name = |source, table| self.opened(source)?.name_in_cluster(table);
        let may_ask = self.access == Access::Online && own.name.to_lowercase() == table.name.to_lowercase();
        (may_ask && self.shares_cluster_with(source))
            .then(|| Some(name(&self.settings.store, own)? == name(source, table)?))?
    }

    /// Whether a statement on the destination's connection sees the rows of `source` that the query would see.
    pub fn shares_login_with(&self, source: &SourceName) -> bool {
        let login = |source| self.project.store(source).ok()?.login();
        self.is_reached_by(source) && login(source).is_some_and(|other| Some(other) == login(&self.settings.store))
    }

    /// Whether this is certainly the destination table, however the default schema is written.
    pub fn writes(&self, source: &SourceName, table: &TableName) -> bool {
        let Target::Table(own) = &self.settings.target else { return false };
        self.is_table_in_cluster(source, table).unwrap_or_else(|| {
            self.is_same(&without_default_schema(own), &without_default_schema(table)) && self.is_in(source)
        })
    }

    /// Whether the destination's store takes two names for one.
    fn is_same(&self, own: &str, other: &str) -> bool {
        let ignores_case = || self.opened(&self.settings.store).is_some_and(|store| store.ignores_case());
        own == other || (own.to_lowercase() == other.to_lowercase() && ignores_case())
    }

    /// As [`Job::writes`], for a name that a store may find in another case or schema.
    pub fn may_write(&self, source: &SourceName, table: &TableName) -> bool {
        let Target::Table(own) = &self.settings.target else { return false };
        let plain = |table| without_default_schema(table).to_lowercase();
        let is_found = || match self.opened(source).map(|store| [own, table].map(|name| store.describe(name))) {
            Some([Ok(Some(own)), Ok(Some(other))]) => own.name == other.name,
            _ => own.schema.is_none() || table.schema.is_none(),
        };
        let has_name = own.name.to_lowercase() == table.name.to_lowercase();
        self.is_table_in_cluster(source, table).unwrap_or_else(|| {
            (has_name || plain(own) == plain(table)) && self.is_in(source) && (plain(own) == plain(table) || is_found())
        })
    }

    /// Whether the M has so far named the destination table.
    pub fn is_named_by(&self, evaluation: &Evaluation) -> bool {
        evaluation.engine.named_tables().iter().any(|(source, table)| self.may_write(source, table))
    }

    /// As [`Job::is_named_by`], or in a native query, which may read any table.
    pub fn may_be_read_by(&self, evaluation: &Evaluation) -> bool {
        self.is_named_by(evaluation)
            || evaluation.engine.named_sources().iter().any(|source| self.is_reached_by(source))
    }

    pub fn has_destination_of(&self, other: &Job) -> bool {
        match &other.settings.target {
            Target::Table(table) => self.writes(&other.settings.store, table),
            Target::File(file) => {
                matches!(&self.settings.target, Target::File(own) if self.is_same(own, file))
                    && self.is_in(&other.settings.store)
            }
        }
    }
}

fn without_default_schema(table: &TableName) -> String {
    let is_default =
        |schema: &String| ["dbo", "public", "main"].iter().any(|default| schema.eq_ignore_ascii_case(default));
    if table.schema.as_ref().is_some_and(is_default) { table.name.clone() } else { table.to_string() }
}

/// A name that every store allows, and that neither a user's table nor another query's has. It is part
/// of the stored format.
fn staged_name(query: &Query) -> String {
    let readable: String = query.name.chars().filter(char::is_ascii_alphanumeric).take(32).collect();
    format!("_pqfold_staged_{}_{:08x}", readable.to_ascii_lowercase(), xxh3_64(query.id.as_bytes()) >> 32)
}

pub fn calendar(project: &OpenProject, settings: &Incremental) -> Calendar {
    Calendar { unit: settings.bucket, week_start: project.settings.week_start(), zone: project.timezone }
}
