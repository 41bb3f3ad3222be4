//! The one list of engines. All that is particular to one is in its folder, and no code outside names it.

mod connector;
mod declared;
#[cfg_attr(not(feature = "delta"), path = "delta/absent.rs")]
mod delta;
mod fabric;
mod files;
mod kusto;
mod lookup;
mod mysql;
mod odata;
mod postgres;
mod services;
mod sharepoint;
mod spark;
mod sqlite;
mod sqlserver;
mod storage;
mod web;

use crate::dialect::Language;
use connector::{Connector, NonSql, Sources, Urls};
pub use declared::declared_type;
pub use fabric::{INCREMENTAL_DESTINATIONS, LAKEHOUSES, WAREHOUSES};
pub use lookup::{
    LIBRARY, begin, bind, flavors, has_catalogs, is_connector_function, is_database_function, is_default_schema,
    languages, named_language, only_appends, open, open_file, own_language, probe, refuse_misspelt, server_function,
    server_key, server_name, source_in_model, stand_in_examples,
};
use services::{Service, Tables};
pub use services::{is_service_function, is_web_function, open_service, service};
/// The engine that needs no server, and so holds staged rows unless the settings say otherwise.
pub use sqlite::{EXAMPLE_URL, url_of_file as embedded_url};
pub use web::{Site, WEB_KEYS, WebSettings};

static CONNECTORS: &[&Connector] = &[
    &sqlite::CONNECTOR,
    &postgres::CONNECTOR,
    &mysql::CONNECTOR,
    &sqlserver::CONNECTOR,
    &spark::CONNECTOR,
    &kusto::CONNECTOR,
    &delta::CONNECTOR,
    &files::CONNECTOR,
    &fabric::CONNECTOR,
];

static SERVICES: &[&Service] = &[&web::SERVICE, &odata::SERVICE, &sharepoint::SERVICE, &storage::SERVICE];

/// A language that queries fold to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DialectName {
    /// SQL Server, Azure SQL, Synapse and Fabric.
    Tsql,
    /// PostgreSQL.
    Postgres,
    /// SQLite.
    Sqlite,
    /// MySQL and MariaDB.
    MySql,
    /// Azure Data Explorer and KQL databases.
    Kql,
    /// Apache Spark, Databricks and Sail.
    Spark,
}

impl DialectName {
    pub(crate) const ALL: &[DialectName] = &[
        DialectName::Tsql,
        DialectName::Postgres,
        DialectName::Sqlite,
        DialectName::MySql,
        DialectName::Kql,
        DialectName::Spark,
    ];

    pub(crate) fn dialect(self) -> Language {
        Language::Sql(match self {
            DialectName::Tsql => sqlserver::dialect::Flavor::SqlServer.dialect(),
            DialectName::Postgres => postgres::dialect::POSTGRES,
            DialectName::Sqlite => sqlite::dialect::SQLITE,
            DialectName::MySql => mysql::dialect::MYSQL,
            DialectName::Spark => spark::dialect::SPARK,
            DialectName::Kql => return Language::Own(&kusto::KQL),
        })
    }
}
