//! From the text of `pqfold.toml` to [`Settings`].

use std::path::PathBuf;

use chrono::Weekday;
use chrono_tz::Tz;
use toml::de::{DeTable, DeValue};

use super::keys::{File, Item, Keys};
use super::overlay::{DestinationKeys, IncrementalKeys, QueryKeys};
use super::{CheckTarget, ColumnMapping, Connection, Detect, Method, Period, Schema, Settings, Target, Unit, tables};
use crate::connect::disk;
use crate::connect::file::Formulas;
use crate::diagnostic::{Code, Diagnostic, Place, Problem, Severity};
use crate::plan::catalog::{TableName, TextMode};
use crate::syntax::Sources;
use crate::value::{Culture, Scalar};
use crate::workspace::SETTINGS_FILE;
use crate::workspace::parameters::read_iso;
use crate::workspace::quoting::unquoted;
use crate::workspace::select::mistake;

type Result<T> = std::result::Result<T, Problem>;

const MAX_JOBS: usize = 256;

const WEEKDAYS: [(&str, Weekday); 7] = [
    ("monday", Weekday::Mon),
    ("tuesday", Weekday::Tue),
    ("wednesday", Weekday::Wed),
    ("thursday", Weekday::Thu),
    ("friday", Weekday::Fri),
    ("saturday", Weekday::Sat),
    ("sunday", Weekday::Sun),
];

pub fn read(text: &str) -> Result<Settings> {
    let sources = Sources::default();
    let file = File { sources: &sources, id: sources.add(SETTINGS_FILE, text) };
    let document = DeTable::parse(text).map_err(|error| {
        Diagnostic::settings(format!("this is not valid TOML: {}", error.message()))
            .at(error.span().and_then(|range| file.place(range)))
            .help(toml_help(error.message()))
    })?;
    let keys = Keys::of(file, document.get_ref(), &tables::PROJECT)?;
    let connections: Vec<Connection> =
        keys.named("connection", connection)?.into_iter().map(|entry| entry.value).collect();
    Ok(Settings {
        queries: keys.get("queries", |item| item.list(|item| Ok((path(item)?, item.place()))))?,
        workbook: keys.get("workbook", path)?,
        timezone: keys.get("timezone", |item| timezone_named(&item.text()?, item.place().as_ref()))?,
        culture: keys.get("culture", |item| Culture::named(&item.text()?).map_err(|why| item.invalid(why).into()))?,
        week_start: keys.get("week_start", |item| item.word(&WEEKDAYS))?,
        jobs: keys.get("jobs", |item| whole_number(item, 1..=MAX_JOBS))?,
        require_folding: keys.get("require_folding", Item::logical)?,
        target: keys.get("target", |item| item.word(CheckTarget::WORDS))?,
        exclude: keys.get("exclude", |item| item.list(pattern))?.unwrap_or_default(),
        line_width: keys.get("line_width", |item| whole_number(item, crate::format::WIDTHS))?,
        levels: keys.named("levels", level)?.into_iter().map(|entry| entry.value).collect(),
        staging: keys.get("staging", |item| connection_name(item, &connections))?,
        parameters: keys.named("parameters", parameter)?,
        bindings: keys.named("bindings", path)?,
        paths: keys.named("paths", path)?,
        query_keys: keys.named("query", |item| query(item, &connections))?,
        connections,
    })
}

/// Under `[paths]`, the key is a path too.
fn path(item: Item) -> Result<PathBuf> {
    let text = item.text()?;
    if text.contains(char::is_control) || item.key.contains(char::is_control) {
        return Err(item.invalid("this path holds a tab or a line break").help(disk::BACKSLASH_HELP).into());
    }
    Ok(text.replace('\\', "/").into())
}

fn toml_help(complaint: &str) -> &'static str {
    if complaint.contains("duplicate") {
        "Write each key and each [table] once."
    } else if complaint.contains("key") {
        "Write `key = value`. A name with spaces, dots or slashes goes in quotes, as in [query.\"Sales Orders\"]."
    } else {
        "Text goes in quotes. Text with backslashes goes in single quotes, as in 'C:\\Data'."
    }
}

/// `place` is where the settings say it.
pub fn timezone_named(name: &str, place: Option<&Place>) -> Result<Tz> {
    let names = || chrono_tz::TZ_VARIANTS.iter().map(|zone| zone.name());
    name.parse().map_err(|_| {
        mistake(format!("`{name}` is not a time zone"), place)
            .help("Use an IANA name, such as UTC, Europe/London or America/New_York.")
            .suggest(name, names())
            .into()
    })
}

fn whole_number(item: Item, range: std::ops::RangeInclusive<usize>) -> Result<usize> {
    let number = item.integer().and_then(|number| usize::try_from(number).ok());
    (number.filter(|number| range.contains(number)))
        .ok_or_else(|| item.must_be(&format!("a whole number from {} to {}", range.start(), range.end())))
}

fn pattern(item: Item) -> Result<glob::Pattern> {
    let text = item.text()?.replace('\\', "/");
    glob::Pattern::new(text.trim_start_matches("./").trim_matches('/'))
        .map_err(|error| item.invalid(format!("this is no pattern of paths: {}", error.msg)).into())
}

fn level(item: Item) -> Result<(Code, Option<Severity>)> {
    let code = Code::written(item.key).map_err(|unknown| unknown.into_diagnostic().at(item.key_place()))?;
    let [note, warning, error] = [Severity::Note, Severity::Warning, Severity::Error].map(Some);
    Ok((code, item.word(&[("off", None), ("note", note), ("warning", warning), ("error", error)])?))
}

fn parameter(item: Item) -> Result<Scalar> {
    let scalar = match item.value.get_ref() {
        DeValue::String(text) => Some(Scalar::Text(text.as_ref().into())),
        DeValue::Boolean(logical) => Some(Scalar::Logical(*logical)),
        DeValue::Integer(_) => item.integer().map(|integer| Scalar::Number(integer.into())),
        DeValue::Float(float) => float.as_str().parse::<f64>().ok().map(|double| Scalar::Number(double.into())),
        DeValue::Datetime(moment) => read_iso(&moment.to_string()),
        DeValue::Array(_) | DeValue::Table(_) => None,
    };
    scalar.ok_or_else(|| item.must_be("text, a number, true, false, a date or a time"))
}

fn connection(item: Item) -> Result<Connection> {
    let keys = item.keys(&tables::CONNECTION)?;
    let lacks = |key: &str, example: &str| {
        Diagnostic::settings(format!("the connection `{}` has no `{key}`", item.key))
            .at(item.key_place())
            .help(format!("Add a line such as: {key} = \"{example}\""))
    };
    let text = keys.get("text", |item| item.word(&[("exact", TextMode::Exact), ("source", TextMode::Source)]))?;
    let flavors: Vec<_> = crate::connectors::flavors().map(|dialect| (dialect.names().flavor, dialect)).collect();
    let formulas = keys.get("formulas", |item| item.word(&[("guard", Formulas::Guard), ("keep", Formulas::Keep)]))?;
    let (server, cluster) = (keys.get("server", Item::text)?, keys.get("cluster", Item::text)?);
    if server.is_some() && cluster.is_some() {
        let message = "a connection has a `server` or a `cluster`, not both";
        return Err(Diagnostic::settings(message).at(item.key_place()).help("Remove one of them.").into());
    }
    let web = super::web::read(item, &keys)?;
    let url = keys.get("url", Item::text)?.or_else(|| Some(web.as_ref()?.web.to_string()));
    let connection = Connection {
        name: item.key.to_owned(),
        url: url.ok_or_else(|| lacks("url", crate::connectors::EXAMPLE_URL))?,
        web,
        server: server.or(cluster),
        database: keys.get("database", Item::text)?,
        lakehouse: keys.get("lakehouse", Item::text)?,
        warehouse: keys.get("warehouse", Item::text)?,
        fabric_sql: keys.get("fabric_sql", Item::text)?,
        text: text.unwrap_or(TextMode::Unset),
        flavor: keys.get("flavor", |item| item.word(&flavors))?,
        formulas: formulas.unwrap_or_default(),
        staging_url: keys.get("staging_url", Item::text)?,
    };
    match (&connection.server, &connection.database) {
        (None, Some(_)) => Err(lacks("server", "erp.example.com").into()),
        _ => Ok(connection),
    }
}

fn connection_name(item: Item, connections: &[Connection]) -> Result<String> {
    let name = item.text()?;
    if connections.iter().any(|connection| connection.name == name) {
        return Ok(name);
    }
    // Someone who writes a URL here must not see its password again.
    let shown = if name.contains([':', '=']) { "NAME".to_owned() } else { super::key(&name) };
    Err(item
        .invalid(format!("`{}` must name a connection, and there is no [connection.{shown}]", item.key))
        .help(format!("Add [connection.{shown}] with a `url`."))
        .suggest(&name, connections.iter().map(|connection| connection.name.as_str()))
        .into())
}

fn query(item: Item, connections: &[Connection]) -> Result<QueryKeys> {
    let keys = item.keys(&tables::QUERY)?;
    Ok(QueryKeys {
        require_folding: keys.get("require_folding", Item::logical)?,
        target: keys.get("target", |item| item.word(CheckTarget::WORDS))?,
        incremental: keys.get("incremental", incremental)?,
        destination: keys.get("destination", |item| destination(item, connections))?,
    })
}

fn incremental(item: Item) -> Result<IncrementalKeys> {
    let keys = item.keys(&tables::INCREMENTAL)?;
    let period = |item: Item| {
        let period = item.value.get_ref().as_str().and_then(Period::parse);
        period.ok_or_else(|| item.must_be("a count of days, weeks, months, quarters or years, such as \"2 years\""))
    };
    Ok(IncrementalKeys {
        place: item.key_place(),
        column: keys.get("column", Item::text)?,
        past: keys.get("past", period)?,
        future: keys.get("future", period)?,
        bucket: keys.get("bucket", |item| item.word(Unit::WORDS))?,
        change_column: keys.get("change_column", Item::text)?,
        concluded_only: keys.get("concluded_only", Item::logical)?,
        detect: keys.get("detect", |item| item.word(Detect::WORDS))?,
    })
}

fn destination(item: Item, connections: &[Connection]) -> Result<DestinationKeys> {
    let keys = item.keys(&tables::DESTINATION)?;
    let (table, file) = (keys.get("table", table)?, keys.get("file", Item::text)?);
    if table.is_some() && file.is_some() {
        let message = "a destination has a `table` or a `file`, not both";
        return Err(Diagnostic::settings(message).at(item.key_place()).help("Remove one of them.").into());
    }
    Ok(DestinationKeys {
        place: item.key_place(),
        connection: keys.get("connection", |item| connection_name(item, connections))?,
        target: table.map(Target::Table).or(file.map(Target::File)),
        method: keys.get("method", |item| item.word(Method::WORDS))?,
        schema: keys.get("schema", |item| item.word(Schema::WORDS))?,
        key: keys.get("key", Item::texts)?,
        watermark: keys.get("watermark", Item::text)?,
        lookback: keys.get("lookback", lookback)?,
        indexes: keys.get("indexes", Item::logical)?,
        exclude: keys.get("exclude", Item::texts)?,
        columns: keys.named("columns", column)?.into_iter().map(|entry| entry.value).collect(),
    })
}

fn lookback(item: Item) -> Result<super::Lookback> {
    let count = item.integer().and_then(|count| count.try_into().ok()).map(super::Lookback::Count);
    let lookback = count.or_else(|| super::Lookback::parse(item.value.get_ref().as_str()?));
    lookback.ok_or_else(|| item.must_be("a time such as \"2 hours\" or \"3 days\", or a whole number such as 500"))
}

fn table(item: Item) -> Result<TableName> {
    match name_parts(&item.text()?).as_deref() {
        Some([name]) => Ok(TableName { schema: None, name: name.clone() }),
        Some([schema, name]) => Ok(TableName { schema: Some(schema.clone()), name: name.clone() }),
        _ => Err(item.must_be("a name such as \"orders\", \"Sales.Orders\" or \"Sales.[Orders v1.2]\"")),
    }
}

/// Splits at each dot that is not in square brackets or double quotes, as SQL does.
fn name_parts(text: &str) -> Option<Vec<String>> {
    let (mut parts, mut rest) = (Vec::new(), text);
    loop {
        let (part, length) = match rest.chars().next()? {
            '[' => unquoted(rest, ']')?,
            '"' => unquoted(rest, '"')?,
            _ => rest.split('.').next().map(|part| (part.to_owned(), part.len()))?,
        };
        parts.push(Some(part).filter(|part| !part.is_empty())?);
        if length == rest.len() {
            return Some(parts);
        }
        rest = rest[length..].strip_prefix('.')?;
    }
}

fn column(item: Item) -> Result<ColumnMapping> {
    let keys = item.keys(&tables::COLUMN)?;
    let is_uuid = keys.get("type", Item::text)?.as_deref() == Some("uuid");
    let ty = |item: Item| match is_uuid {
        true => Ok(crate::value::DataType::Text),
        false => item.text()?.parse().map_err(|why: String| item.invalid(why).into()),
    };
    Ok(ColumnMapping {
        source: item.key.to_owned(),
        name: keys.get("name", Item::text)?,
        ty: keys.get("type", ty)?,
        is_uuid,
    })
}
