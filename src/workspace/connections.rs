//! Which connection answers a source.

use std::fmt;

use super::Options;
use super::settings::{Connection, Settings, key, quoted};
use crate::plan::catalog::{SourceKind, SourceName, TextMode};
use crate::value::{Failure, FailureKind};

/// No key of the settings is this name, unless someone quotes it on purpose.
const OWN_STAGING: &str = ".pqfold/staging.db";

#[derive(Clone)]
pub struct Connections {
    all: Vec<Connection>,
    staging: String,
    item_names: Vec<(String, String)>,
}

/// A connection that the settings lack. It prints as the lines to add.
pub struct Proposal {
    pub name: String,
    /// All but `url`.
    pub keys: Vec<(&'static str, String)>,
    /// For a connection to the web, which needs no `url`: comments that show how to log in.
    logins: Option<&'static str>,
}

fn same(setting: &Option<String>, name: &str) -> bool {
    setting.as_ref().is_some_and(|setting| setting.to_lowercase() == name.to_lowercase())
}

fn is_on(connection: &Connection, kind: &SourceKind, server: &str) -> bool {
    let spelt = |server: &str| crate::connectors::server_name(kind, server);
    same(&connection.server.as_deref().map(spelt), &spelt(server))
}

fn answer_the_same(one: &Connection, other: &Connection) -> bool {
    let agree = |one: &Option<String>, other: &Option<String>| other.as_ref().is_some_and(|other| same(one, other));
    (agree(&one.server, &other.server) && (agree(&one.database, &other.database) || one.database == other.database))
        || one.web.as_ref().zip(other.web.as_ref()).is_some_and(|(one, other)| one.web == other.web)
        || agree(&one.lakehouse, &other.lakehouse)
        || agree(&one.warehouse, &other.warehouse)
        || agree(&one.fabric_sql, &other.fabric_sql)
}

impl Connections {
    pub(super) fn new(settings: &Settings, item_names: Vec<(String, String)>, options: &Options) -> Connections {
        let mut all = settings.connections.clone();
        for (at, later) in all.iter().enumerate() {
            if let Some(first) = all[..at].iter().find(|first| answer_the_same(first, later)) {
                let (first, later) = (key(&first.name), key(&later.name));
                options
                    .warn(&format!("[connection.{first}] and [connection.{later}] answer one source, so {first} does"));
            }
        }
        all.push(Connection {
            name: OWN_STAGING.to_owned(),
            url: crate::connectors::embedded_url(OWN_STAGING),
            web: None,
            server: None,
            database: None,
            lakehouse: None,
            warehouse: None,
            fabric_sql: None,
            text: TextMode::Exact,
            flavor: None,
            formulas: Default::default(),
            staging_url: None,
        });
        let staging = settings.staging.clone().unwrap_or_else(|| OWN_STAGING.to_owned());
        Connections { all, staging, item_names }
    }

    /// The store of staged queries.
    pub fn staging(&self) -> SourceName {
        SourceName::Connection(self.staging.clone())
    }

    /// The name of the Fabric item with this id, if a folder of the project gives it.
    fn item_name(&self, id: &str) -> Option<&str> {
        self.item_names.iter().find(|(known, _)| known.eq_ignore_ascii_case(id)).map(|(_, name)| name.as_str())
    }

    /// The name of the Fabric item that a source is, or whose SQL endpoint it is.
    pub fn fabric_item<'a>(&'a self, source: &'a SourceName) -> Option<&'a str> {
        match source {
            SourceName::Lakehouse(id) | SourceName::Warehouse(id) | SourceName::FabricSql(id) => {
                Some(self.item_name(id).unwrap_or(id))
            }
            SourceName::Database { server, database, .. }
                if server.to_lowercase().contains(".fabric.microsoft.com") =>
            {
                Some(self.item_name(database).unwrap_or(database))
            }
            _ => None,
        }
    }

    pub fn answering(&self, source: &SourceName) -> Option<&Connection> {
        if let SourceName::Web { address, .. } = source {
            let answering = self.all.iter().filter_map(|it| Some((it.web.as_ref()?.distance(address)?, it)));
            return answering.min_by_key(|(distance, _)| *distance).map(|(_, connection)| connection);
        }
        let is_item = |setting: &Option<String>, id: &str| {
            same(setting, id) || self.item_name(id).is_some_and(|name| same(setting, name))
        };
        let exact = self.all.iter().find(|connection| match source {
            SourceName::Database { kind, server, database } => {
                is_on(connection, kind, server) && same(&connection.database, database)
            }
            SourceName::Lakehouse(id) => is_item(&connection.lakehouse, id),
            SourceName::Warehouse(id) => is_item(&connection.warehouse, id),
            SourceName::FabricSql(id) => is_item(&connection.fabric_sql, id),
            SourceName::Connection(name) => connection.name == *name,
            SourceName::File { .. } | SourceName::Web { .. } => false,
        });
        let SourceName::Database { kind, server, .. } = source else { return exact };
        exact.or_else(|| self.of_whole_server(kind, server))
    }

    /// The connection that names a server and no database, and so answers each of its catalogs.
    pub fn of_whole_server(&self, kind: &SourceKind, server: &str) -> Option<&Connection> {
        self.all.iter().find(|connection| is_on(connection, kind, server) && connection.database.is_none())
    }

    /// The databases of a server that some connection answers.
    pub fn databases(&self, kind: &SourceKind, server: &str) -> Vec<String> {
        let on_server = self.all.iter().filter(|connection| is_on(connection, kind, server));
        on_server.filter_map(|connection| connection.database.clone()).collect()
    }

    pub fn unanswered(&self, source: &SourceName) -> Failure {
        Failure::new(FailureKind::Settings, format!("no connection answers {source}"))
            .with_help(format!("Add these lines to pqfold.toml:\n\n{}", self.proposal(source)))
    }

    /// A connection that would answer `source`, under a name that is still free.
    pub fn proposal(&self, source: &SourceName) -> Proposal {
        let item = |setting, id: &str| {
            let name = self.item_name(id).unwrap_or(id);
            (name.to_owned(), vec![(setting, name.to_owned())])
        };
        let service = source.kind().and_then(crate::connectors::service);
        let (name, keys) = match source {
            SourceName::Web { address, .. } => {
                let parts: Vec<&str> = address.splitn(4, '/').take(3).collect();
                let web = if service.is_some_and(|it| it.is_by_origin) { parts.join("/") } else { address.clone() };
                let labels = parts.last().into_iter().flat_map(|host| host.split('.'));
                let name = labels.into_iter().find(|label| !["www", "api"].contains(label)).unwrap_or("web");
                let others = service.iter().flat_map(|it| it.keys).map(|(key, value)| (*key, (*value).to_owned()));
                (name.to_owned(), [("web", web)].into_iter().chain(others).collect())
            }
            SourceName::Database { kind, server, database } => (
                database.clone(),
                vec![(crate::connectors::server_key(kind), server.clone()), ("database", database.clone())],
            ),
            SourceName::Lakehouse(id) => item("lakehouse", id),
            SourceName::Warehouse(id) => item("warehouse", id),
            SourceName::FabricSql(id) => item("fabric_sql", id),
            SourceName::File { path: name, .. } | SourceName::Connection(name) => (name.clone(), Vec::new()),
        };
        let words: Vec<&str> =
            name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let mut name = words.join("_").to_lowercase();
        if !name.starts_with(char::is_alphabetic) {
            name.insert_str(0, "source_");
        }
        while self.all.iter().any(|connection| connection.name == name) {
            name += "_2";
        }
        Proposal { name, keys, logins: service.map(|service| service.logins) }
    }
}

impl Proposal {
    /// The environment variable that is to hold its URL, if it needs one.
    pub fn variable(&self) -> Option<String> {
        self.logins.is_none().then(|| format!("{}_URL", self.name.to_uppercase()))
    }
}

impl fmt::Display for Proposal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "[connection.{}]", self.name)?;
        self.keys.iter().try_for_each(|(key, value)| writeln!(formatter, "{key} = {}", quoted(value)))?;
        let lines = self.logins.unwrap_or("url = \"${NAME_URL}\"");
        formatter.write_str(&lines.replace("NAME", &self.name.to_uppercase()))
    }
}
