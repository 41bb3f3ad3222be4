//! Opens the store behind each source, once.

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::HashMap;

use super::OpenProject;
use crate::connect::{self, Store};
use crate::plan::catalog::SourceName;
use crate::value::{Failure, FailureKind};
use crate::workspace::Paths;
use crate::workspace::settings::{Connection, key, quoted};

pub(super) type Stores = RefCell<HashMap<SourceName, Arc<dyn Store>>>;

impl OpenProject {
    /// The store behind a source, which every evaluation shares. Its URL's variables are read now; it
    /// connects when it is used.
    pub fn store(&self, source: &SourceName) -> Result<Arc<dyn Store>, Failure> {
        self.refuse_in_test(source)?;
        let connection = self.connections.answering(source);
        let catalog = match (connection, source) {
            (Some(connection), SourceName::Database { kind, database, .. }) if connection.database.is_none() => {
                let url = with_variables(&connection.url).ok();
                if url.is_some_and(|url| !crate::connectors::has_catalogs(kind, &url)) {
                    let message = format!("the connection `{}` has no `database`", connection.name);
                    let help = format!("Add a line such as: database = {}", quoted(database));
                    return Err(Failure::new(FailureKind::Settings, message).with_help(help));
                }
                Some(database)
            }
            _ => None,
        };
        let name = match (connection, source) {
            _ if catalog.is_some() => source.clone(),
            (_, SourceName::Web { .. }) => source.clone(),
            (Some(connection), _) => SourceName::Connection(connection.name.clone()),
            (None, SourceName::File { kind, path }) => {
                let local = self.paths.local(path).ok_or_else(|| {
                    connect::refused(format!("the {} file {path} is not on this machine", kind.title))
                        .with_help(Paths::help(path))
                })?;
                SourceName::File { kind, path: local.to_string_lossy().into_owned() }
            }
            (None, _) => source.clone(),
        };
        if let Some(store) = self.stores.borrow().get(&name) {
            return Ok(store.clone());
        }
        let store = match (connection, &name) {
            (_, SourceName::Web { kind, address, options }) => {
                crate::connectors::open_service(kind, self.site(source)?, address, options)?
            }
            (Some(connection), _) if connection.web.is_some() => {
                let message = format!("[connection.{}] is to the web, where pqfold only reads", key(&connection.name));
                return Err(Failure::new(FailureKind::Settings, message));
            }
            (Some(connection), _) => self.open(connection, catalog).map_err(|failure| Failure {
                message: format!("[connection.{}]: {}", key(&connection.name), failure.message),
                ..failure
            })?,
            (None, SourceName::File { kind, path }) => crate::connectors::open_file(kind, path, &self.store_options())?,
            (None, _) => return Err(self.connections.unanswered(source)),
        };
        self.stores.borrow_mut().insert(name, store.clone());
        Ok(store)
    }

    pub(super) fn refuse_in_test(&self, source: &SourceName) -> Result<(), Failure> {
        if !self.options.is_test {
            return Ok(());
        }
        Err(Failure::new(FailureKind::NotGiven, format!("The source {source} is not given.")).with_help(
            "A test reads no source. Give the step that reads it, as in given = [#\"Orders/Source\" = ...].",
        ))
    }

    /// Has a store that is already open answer a connection, in place of its `url`.
    pub fn adopt(&self, connection: &str, store: Arc<dyn Store>) {
        self.stores.borrow_mut().insert(SourceName::Connection(connection.to_owned()), store);
    }

    pub(super) fn store_options(&self) -> connect::Options {
        connect::Options {
            base: self.root.clone(),
            log: self.options.on_statement.clone(),
            on_warning: self.options.on_warning.clone(),
            interrupt: self.options.interrupt.clone(),
            ..connect::Options::default()
        }
    }

    fn open(&self, connection: &Connection, catalog: Option<&String>) -> Result<Arc<dyn Store>, Failure> {
        let expanded =
            |url: &str| with_variables(url).and_then(|url| crate::connectors::refuse_misspelt(&url).map(|()| url));
        let options = connect::Options {
            staging_url: connection.staging_url.as_deref().map(expanded).transpose()?,
            database: connection.database.clone(),
            catalog: catalog.cloned(),
            flavor: connection.flavor,
            formulas: connection.formulas,
            ..self.store_options()
        };
        crate::connectors::open(&expanded(&connection.url)?, &options)
    }
}

/// Replaces each `${NAME}`. What only looks like one, as in a password, stays.
pub(super) fn with_variables(url: &str) -> Result<String, Failure> {
    let mut pieces = url.split("${");
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let Some((name, rest)) = piece.split_once('}').filter(|(name, _)| is_name(name)) else {
            expanded += &format!("${{{piece}");
            continue;
        };
        let value = std::env::var(name).ok().filter(|value| !value.is_empty()).ok_or_else(|| {
            Failure::new(FailureKind::Settings, format!("the environment variable {name} is not set"))
                .with_help(format!("Set {name}, or change the connection's `url`."))
        })?;
        expanded += &(value + rest);
    }
    Ok(expanded)
}
