//! What the rest of pqfold asks of the list of engines.

use std::sync::{Arc, LazyLock};

use super::{CONNECTORS, Connector, NonSql, SERVICES, Sources, Urls};
use crate::connect::{Options, Result, Store};
use crate::dialect::{Dialect, Language};
use crate::fold::{Beginning, Context};
use crate::library::Library;
use crate::library::registry::Definition;
use crate::plan::catalog::{SourceKind, SourceName};
use crate::plan::{NativeQuery, Scan};
use crate::sql::probe::Probe;
use crate::value::{Failure, FailureKind, print};

/// M's functions, with those of every connector.
pub static LIBRARY: LazyLock<Library> = LazyLock::new(|| Library::with(functions()));

fn functions() -> impl Iterator<Item = &'static Definition> {
    let of_services = SERVICES.iter().flat_map(|service| service.functions);
    sources().flat_map(|sources| sources.functions).chain(of_services)
}

fn urls() -> impl Iterator<Item = &'static Urls> {
    CONNECTORS.iter().filter_map(|connector| connector.urls.as_ref())
}

fn sources() -> impl Iterator<Item = &'static Sources> {
    CONNECTORS.iter().filter_map(|connector| connector.sources.as_ref())
}

fn scheme_of(url: &str) -> String {
    url.trim().split_once(':').map_or("", |(scheme, _)| scheme).to_ascii_lowercase()
}

/// A URL of each engine that holds tables.
pub fn stand_in_examples() -> Vec<&'static str> {
    urls().filter(|urls| !urls.schemes.contains(&super::files::SCHEME)).map(|urls| urls.example).collect()
}

/// Checks the URL. Nothing connects until the store is used. A URL may hold a secret anywhere, so no
/// error quotes any part of one.
pub fn open(url: &str, options: &Options) -> Result<Arc<dyn Store>> {
    let url = url.trim();
    let scheme = scheme_of(url);
    if let Some(urls) = urls().find(|urls| urls.schemes.contains(&scheme.as_str())) {
        return (urls.open)(url, options);
    }
    match urls().find(|urls| urls.is_connection_string.is_some_and(|tells| tells(url))) {
        Some(urls) => (urls.open)(url, options),
        None => {
            Err(Failure::new(FailureKind::Settings, "the `url` is of no kind that pqfold knows").with_help(format!(
                "Use {} or an ADO.NET connection string.",
                urls().map(|urls| urls.example).collect::<Vec<_>>().join(", ")
            )))
        }
    }
}

/// Refuses a URL in which a slip has made a login a part of something that is shown.
pub fn refuse_misspelt(url: &str) -> Result<()> {
    // Its options follow a `;`, and it checks them itself.
    let is_apart = super::spark::CONNECTOR.urls.iter().any(|urls| urls.schemes.contains(&&*scheme_of(url)));
    if is_apart { Ok(()) } else { crate::connect::login::refuse_misspelt(url) }
}

/// Whether one connection can answer all the databases of a server, since the M or the URL is that of a cluster.
pub fn has_catalogs(kind: &SourceKind, url: &str) -> bool {
    let is_meant = |connector: &&&Connector| {
        connector.sources.iter().any(|sources| sources.kind == Some(kind))
            || connector.urls.iter().any(|urls| urls.schemes.contains(&&*scheme_of(url)))
    };
    CONNECTORS.iter().filter(is_meant).flat_map(|connector| connector.dialects).any(|it| it.clauses().has_catalogs)
}

/// The store of a [`SourceName::File`], whose kind is its URL's scheme.
pub fn open_file(kind: &SourceKind, path: &str, options: &Options) -> Result<Arc<dyn Store>> {
    open(&format!("{}:{path}", kind.key), options)
}

fn non_sql_engines() -> impl Iterator<Item = &'static NonSql> {
    let of_services = SERVICES.iter().filter_map(|service| Some(service.tables.as_ref()?.engine));
    sources().filter_map(|sources| sources.non_sql).chain(of_services)
}

/// The engine whose own language this is.
fn speaking(language: Language) -> Option<&'static NonSql> {
    non_sql_engines().find(|engine| Language::Own(engine.names) == language)
}

/// The engine of this kind of source, unless it takes SQL.
fn non_sql(kind: &SourceKind) -> Option<&'static NonSql> {
    match super::service(kind) {
        Some(service) => Some(service.tables.as_ref()?.engine),
        None => sources().find(|sources| sources.kind == Some(kind))?.non_sql,
    }
}

/// Starts the request for a scan, in the language of the store that answers. That may be a stand-in.
pub fn begin(scan: &Scan, context: &mut Context) -> crate::value::Result<Beginning> {
    match (scan.source.dialect(), scan.source.language.and_then(speaking)) {
        (Some(dialect), _) => crate::sql::begin(scan, dialect, context),
        (None, Some(engine)) => (engine.begin)(scan, context),
        (None, None) => crate::connect::scans::begin(scan),
    }
}

/// The text of a native query, with its parameters written in.
pub fn bind(language: Language, query: &NativeQuery) -> Option<crate::value::Result<String>> {
    match language {
        Language::Sql(dialect) => Some(crate::sql::native::bind(dialect, query)),
        Language::Own(_) => Some((speaking(language)?.bind)(query)),
    }
}

/// The statement of a probe, if the language can spell it.
pub fn probe(language: Language, probe: &Probe) -> Option<String> {
    match language {
        Language::Sql(dialect) => probe.sql(dialect),
        Language::Own(_) => (speaking(language)?.probe)(probe),
    }
}

/// The language of a URL's engine, if it has one of its own. The rest of the URL need not be known yet.
pub fn own_language(url: &str) -> Option<Language> {
    let is_meant = |connector: &&&Connector| connector.urls.iter().any(|urls| urls.schemes.contains(&&*scheme_of(url)));
    Some(Language::Own(CONNECTORS.iter().find(is_meant)?.sources.as_ref()?.non_sql?.names))
}

/// Whether the stores that speak this language can only be added to.
pub fn only_appends(language: Language) -> bool {
    speaking(language).is_some_and(|engine| engine.only_appends)
}

/// The key of the settings that names a server of this kind.
pub fn server_key(kind: &SourceKind) -> &'static str {
    non_sql(kind).map_or("server", |engine| engine.server_key)
}

/// One spelling for all the names of a server, but for their case.
pub fn server_name(kind: &SourceKind, name: &str) -> String {
    non_sql(kind).map_or_else(|| name.to_owned(), |engine| (engine.server_name)(name))
}

pub fn languages() -> impl Iterator<Item = Language> {
    let own = non_sql_engines().map(|engine| Language::Own(engine.names));
    CONNECTORS.iter().flat_map(|connector| connector.dialects).copied().map(Language::Sql).chain(own)
}

/// The dialects between which the setting `flavor` chooses.
pub fn flavors() -> impl Iterator<Item = Dialect> {
    CONNECTORS.iter().filter(|connector| connector.dialects.len() > 1).flat_map(|connector| connector.dialects).copied()
}

/// The language that the M names, in the flavor that is `stated` if the source can have that.
pub fn named_language(source: &SourceName, stated: Option<Dialect>) -> Language {
    if let Some(engine) = source.kind().and_then(non_sql) {
        return Language::Own(engine.names);
    }
    let dialect = sources().find_map(|sources| (sources.dialect)(source, stated));
    Language::Sql(dialect.unwrap_or(super::sqlite::dialect::SQLITE))
}

/// Whether a function leads to a database, and so to tables over which a query can fold.
pub fn is_database_function(name: &str) -> bool {
    name != super::fabric::LAKEHOUSES && sources().flat_map(|sources| sources.functions).any(|own| own.name() == name)
}

/// Whether a function reaches a server, a database file or the web.
pub fn is_connector_function(name: &str) -> bool {
    functions().any(|own| own.name() == name)
}

/// Whether some engine's tables in this schema go by their bare names.
pub fn is_default_schema(name: &str) -> bool {
    sources().any(|sources| sources.kind.is_some_and(|kind| kind.default_schema == Some(name)))
}

fn takes_database(function: &Definition) -> bool {
    function.signature.split(',').nth(1).is_some_and(|second| second.contains("database as"))
}

/// For a function whose first argument is a server: its kind of source, and whether the second is a database.
pub fn server_function(name: &str) -> Option<(&'static SourceKind, bool)> {
    sources().find_map(|sources| {
        let (kind, function) = (sources.kind?, sources.functions.iter().find(|own| own.name() == name)?);
        let first = function.signature.split(',').next()?;
        first.contains(&format!("{} as", server_key(kind))).then(|| (kind, takes_database(function)))
    })
}

/// The M for a data source of a semantic model. `database` is empty if it names none.
pub fn source_in_model(protocol: &str, server: &str, database: &str) -> Option<String> {
    let functions = sources().find(|sources| sources.protocol == Some(protocol))?.functions;
    let [server_text, database_text] = [server, database].map(print::text_source);
    Some(match functions.iter().find(|function| !takes_database(function)).filter(|_| database.is_empty()) {
        Some(lister) => format!("{}({server_text})", lister.name()),
        None => format!("{}({server_text}, {database_text})", functions.iter().find(|own| takes_database(own))?.name()),
    })
}
