//! The URLs and M functions of Spark and Databricks.

use super::dialect::SPARK;
use crate::connectors::{Connector, Sources, Urls};
use crate::library::registry::{Call, Definition, define};
use crate::library::sources::{Database, Found, Level, Place, Row, key_text, native};
use crate::plan::catalog::{SourceKind, SourceName};
use crate::plan::{NativeQuery, Relation};
use crate::value::{Function, Record, Result, Signature, Text, Value};

pub static CONNECTOR: Connector = Connector {
    urls: Some(Urls {
        schemes: &["sc"],
        example: "sc://HOST:15002",
        is_connection_string: None,
        open: super::store::open,
    }),
    sources: Some(Sources {
        functions: FUNCTIONS,
        kind: Some(&KIND),
        protocol: None,
        non_sql: None,
        dialect: |source, _| (source.kind() == Some(&KIND)).then_some(SPARK),
    }),
    dialects: &[SPARK],
};

static KIND: SourceKind = SourceKind { key: "spark", title: "Spark", default_schema: None };

/// Spark's name for its built-in catalog. It stands for the one in which a session starts.
pub const OWN_CATALOG: &str = "spark_catalog";

#[rustfmt::skip]
static FUNCTIONS: &[Definition] = &[
    define!("Databricks.Catalogs(host as text, httpPath as text, optional options as nullable record) as table", catalogs,
        "The catalogs of a Databricks workspace, their schemas, and the tables of those."),
    define!("DatabricksMultiCloud.Catalogs(host as text, httpPath as text, optional options as nullable record) as table", catalogs,
        "The same as `Databricks.Catalogs`."),
    define!("Databricks.Contents(host as text, httpPath as text, optional options as nullable record) as table", contents,
        "The tables of one catalog of a Databricks workspace."),
    define!("Databricks.Query(host as text, httpPath as text, optional options as nullable record) as function", query,
        "A function from the text of a query in Spark SQL to its result."),
    define!("DatabricksMultiCloud.Query(host as text, httpPath as text, optional options as nullable record) as function", query,
        "The same as `Databricks.Query`."),
    define!("Spark.Tables(host as text, optional protocol as nullable number, optional options as nullable record) as table", contents,
        "The tables of a Spark cluster."),
    define!("ApacheSpark.Tables(host as text, optional protocol as nullable number, optional options as nullable record) as table", contents,
        "The same as `Spark.Tables`."),
    define!("AzureSpark.Tables(host as text, optional options as nullable record) as table",
        |call: &Call, host: Text, options: Option<Record>| contents(call, host, Value::NULL, options),
        "The same as `Spark.Tables`, for HDInsight."),
];

/// The connection's URL says how the cluster is reached, so a path or a protocol in the M is not used.
#[derive(Clone)]
struct Cluster {
    place: Place,
    host: Text,
    /// The option `Catalog`.
    chosen: Option<Text>,
}

impl Cluster {
    fn new(call: &Call, host: Text, options: &Record) -> Result<Cluster> {
        let chosen = options.option("Catalog")?.map(|name| name.as_text().cloned()).transpose()?;
        Ok(Cluster { place: Place::of(call), host, chosen: chosen.filter(|name| !name.is_empty()) })
    }

    fn named(&self, catalog: Option<&str>) -> SourceName {
        let database = catalog.or(self.chosen.as_deref()).unwrap_or(OWN_CATALOG).to_owned();
        SourceName::Database { kind: &KIND, server: self.host.to_string(), database }
    }

    fn schemas(&self, catalog: Option<&str>) -> Result<Database> {
        Database::new(&self.place, self.named(catalog), &Record::of([("HierarchicalNavigation", true)]))
    }

    fn row(&self, catalog: &str) -> Result<Row> {
        let (data, none) = (self.place.table(self.schemas(Some(catalog))?), || Value::NULL.into());
        Ok(vec![catalog.into(), data.into(), none(), none(), "Database".into()])
    }
}

fn catalogs(call: &Call, host: Text, _path: Value, options: Option<Record>) -> Result<Relation> {
    Ok(Place::of(call).table(Cluster::new(call, host, &options.unwrap_or_default())?))
}

fn contents(call: &Call, host: Text, _route: Value, options: Option<Record>) -> Result<Relation> {
    let source = Cluster::new(call, host, &options.clone().unwrap_or_default())?.named(None);
    Database::open(call, source, options)
}

fn query(call: &Call, host: Text, _path: Value, options: Option<Record>) -> Result<Function> {
    let cluster = Cluster::new(call, host, &options.unwrap_or_default())?;
    Ok(Function::native(Signature::untyped(&["sqlQuery"], 1), move |arguments| {
        let query = NativeQuery { sql: arguments[0].as_text()?.clone(), parameters: Vec::new(), enable_folding: true };
        Ok(native(&cluster.place, &cluster.named(None), query)?.into())
    }))
}

impl Level for Cluster {
    fn columns(&self) -> &'static [&'static str] {
        &["Name", "Data", "Schema", "Item", "Kind"]
    }

    fn list(&self) -> Result<Vec<Row>> {
        match &self.chosen {
            Some(only) => Ok(vec![self.row(only)?]),
            None => self.place.context.engine.databases(&KIND, &self.host)?.iter().map(|it| self.row(it)).collect(),
        }
    }

    /// A key may also name a table at once, by its `Catalog`, `Schema` and `Item`.
    fn find(&self, key: &Record) -> Result<Found> {
        if key.get("Item").is_some() {
            return self.schemas(key_text(key, &["Catalog"])?.as_deref())?.find(key);
        }
        key_text(key, &["Name"])?.map_or(Ok(Found::Unknown), |catalog| self.row(&catalog).map(Found::Row))
    }

    fn suggest(&self, key: &Record) -> Option<String> {
        self.schemas(key_text(key, &["Catalog"]).ok()?.as_deref()).ok()?.suggest(key)
    }

    fn source(&self) -> Option<SourceName> {
        Some(self.named(None))
    }
}
