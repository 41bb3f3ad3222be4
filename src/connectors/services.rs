//! The connectors that reach their data through a connection to the web, and what the rest of pqfold asks of them.

use std::sync::Arc;

use super::web::Site;
use super::{NonSql, SERVICES};
use crate::connect::{Result, Store, unsupported};
use crate::library::registry::Definition;
use crate::plan::catalog::SourceKind;

pub struct Service {
    pub functions: &'static [Definition],
    pub kind: &'static SourceKind,
    /// Whether a proposed connection answers the whole host, and not only the address that the M names.
    pub is_by_origin: bool,
    /// The keys of a proposed connection, beside `web`.
    pub keys: &'static [(&'static str, &'static str)],
    /// Comments for a proposed connection, in which `NAME` stands for its name.
    pub logins: &'static str,
    pub tables: Option<Tables>,
}

/// For a service that has a catalog, and to which steps fold.
pub struct Tables {
    pub engine: &'static NonSql,
    pub open: Open,
}

/// It is given the address and the options of the source's name.
type Open = fn(Arc<Site>, &str, &str) -> Result<Arc<dyn Store>>;

pub fn service(kind: &SourceKind) -> Option<&'static Service> {
    SERVICES.iter().copied().find(|service| service.kind == kind)
}

/// The store of a [`SourceName::Web`](crate::plan::catalog::SourceName::Web).
pub fn open_service(kind: &SourceKind, site: Arc<Site>, address: &str, options: &str) -> Result<Arc<dyn Store>> {
    let tables = service(kind).and_then(|service| service.tables.as_ref());
    (tables.ok_or_else(|| unsupported(format!("{address} has no tables")))?.open)(site, address, options)
}

/// Whether a function leads to a web service to which Power Query may fold a filter.
pub fn is_service_function(name: &str) -> bool {
    let with_tables = SERVICES.iter().filter(|service| service.tables.is_some());
    name == super::sharepoint::LISTS || with_tables.flat_map(|service| service.functions).any(|own| own.name() == name)
}

/// Whether a function reads the address that it is given first.
pub fn is_web_function(name: &str) -> bool {
    SERVICES.iter().flat_map(|service| service.functions).any(|own| own.name() == name)
}
