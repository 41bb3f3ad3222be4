//! Names that Power Query documents and pqfold lacks. They say so, where an unknown name would
//! suggest a misspelling.

use crate::plan::Family;
use crate::syntax::Span;
use crate::value::{Error, Failure, FailureKind, Function, Signature, Value};

/// Connectors and services, of which no function is supported.
const FAMILIES: &str = "AccessControlEntry Access Action ActiveDirectory AdoDotNet AdobeAnalytics AmazonRedshift \
    AnalysisServices AzureCostManagement AzureStorage Cdm Cds CommonDataService Cube \
    Dataflows DB2 DeltaLake DirectQueryCapabilities DocumentDB Embedded Essbase Exchange \
    Extension FabricAI Facebook Geography GeographyPoint Geometry GeometryPoint GoogleAnalytics GoogleBigQuery \
    GoogleSheets Graph Hdfs HdInsight Identity IdentityProvider Impala Informix ItemExpression \
    LimitClauseKind Module ODataOmitValues Odbc OleDb Oracle Pdf PowerBI PowerPlatform Python R RData \
    RowExpression Salesforce SapBusinessWarehouse SapHana Snowflake Soda SqlExpression Sybase Tables \
    Teradata VSTS Web WebAction WebMethod";

/// Functions of families that are otherwise supported.
const FUNCTIONS: &str = "Diagnostics.ActivityId Diagnostics.CorrelationId Excel.ShapeTable \
    Function.InvokeWithErrorContext Function.IsDataSource Parquet.Metadata Progress.DataSourceProgress \
    Table.FilterWithDataTable Table.PartitionKey Table.PartitionValues Table.ReplacePartitionKey Table.ReplaceRelationshipIdentity \
    Table.ViewFunction Table.WithErrorContext Type.ReplaceTablePartitionKey Type.TablePartitionKey Value.Alternates \
    Value.Expression Value.Firewall Value.Lineage Value.Optimize Value.Traits Value.VersionIdentity Value.Versions \
    Value.ViewError Value.ViewFunction";

/// How the entry points of connectors end, those of other vendors included.
const CONNECTOR_ENDINGS: &str = "Blobs BrowserContents Catalogs Contents Cubes Data Database Databases Dataflows DataLake DataSource Feed Files Query Tables";

/// The connectors to which nothing folds, by family or by name: they give files, pages or what a script prints.
const WITHOUT_FOLDING: &str = "AzureResourceGraph AzureStorage DeltaLake GoogleSheets Hdfs HdInsight Html Pdf Python R \
    RData Web";

/// Those that take SQL and do not say so in their names. A dataflow's tables are read through a database too.
const DATABASES: &str = "AdoDotNet Dataflows Odbc OleDb PowerBI PowerPlatform";

const CUBES: &str = "AdobeAnalytics AnalysisServices Essbase GoogleAnalytics SapBusinessWarehouse";

fn is_among(list: &str, name: &str) -> bool {
    let family = name.split_once('.').map(|(family, _)| family);
    list.split_whitespace().any(|known| known == name || Some(known) == family)
}

/// What Power Query folds to through the connector `name`.
pub(super) fn family(name: &str) -> Option<Family> {
    let says_so = ["Catalogs", "Database", "Databases"].into_iter().any(|ending| name.ends_with(ending));
    match name {
        _ if is_among(WITHOUT_FOLDING, name) => None,
        _ if is_among(CUBES, name) => Some(Family::Cube),
        _ if is_among(DATABASES, name) || says_so => Some(Family::Database),
        _ => Some(Family::Service),
    }
}

/// Whether a function that pqfold lacks makes a table from tables.
pub(super) fn is_step(name: &str) -> bool {
    name.starts_with("Cube.") || (name.starts_with("Table.") && name.contains("Fuzzy") && is_documented(name))
}

/// Whether a name is spelt as the functions of connectors are, such as `Vendor.GetData`.
pub(super) fn may_be_of_a_vendor(name: &str) -> bool {
    let is_word = |part: &str| part.starts_with(char::is_uppercase) && part.chars().all(char::is_alphanumeric);
    name.split_once('.').is_some_and(|(vendor, function)| is_word(vendor) && is_word(function))
}

pub(super) fn is_documented(name: &str) -> bool {
    is_among(FAMILIES, name) || is_among(FUNCTIONS, name)
}

pub(super) fn looks_like_connector(name: &str) -> bool {
    name.split_once('.').is_some_and(|(_, ending)| CONNECTOR_ENDINGS.split_whitespace().any(|known| known == ending))
}

pub(super) fn error(name: &str, span: Span) -> Error {
    let failure = Failure::new(FailureKind::Unsupported, format!("pqfold does not support {name}.")).with_help(
        "To run the steps after it, put a sample in the place of its table or its step with [bindings] or --bind.",
    );
    Error::from(failure).at(span)
}

pub(super) fn any_arguments() -> Signature {
    Signature::untyped(&["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"], 0)
}

/// A function that takes any arguments and fails.
pub(super) fn function(name: &str, span: Span) -> Value {
    let error = error(name, span);
    Function::native(any_arguments(), move |_| Err(error.clone())).into()
}
