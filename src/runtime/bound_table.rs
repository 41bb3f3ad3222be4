//! Replaces a table of a source where M navigates to it, as in `Source{[Schema = "dbo", Item = "Orders"]}[Data]`.
//!
//! It knows no connector. It watches the keys on the way, and goes on past a level that cannot be reached. So the
//! table needs no connection, and may be behind a connector that pqfold lacks.

use std::rc::Rc;

use super::bound_call::{Access, Mention};
use super::host::unreadable;
use crate::library::sources::key_text;
use crate::plan::catalog::SourceName;
use crate::plan::{Navigator, Operator, Relation};
use crate::value::{
    Batches, Error, FailureKind, Lazy, List, Names, Record, Result, Table, TableSource, Text, Type, Value, print,
};
use crate::workspace::Meaning;

/// The fields of a key that name an item, the most telling first. Without one, its first field does.
const NAME_FIELDS: [&str; 5] = ["Item", "Name", "Id", "entity", "Title"];

/// The way from a connector's call to one level of its tree.
#[derive(Clone)]
pub struct Route {
    mention: Rc<Mention>,
    /// The call's texts and the names of the levels above, each with a dot after it.
    above: String,
    /// What the last key named, with its schema. It is empty at the call.
    name: String,
    level: Level,
    /// The call, without the arguments that may hold a secret.
    call: Rc<str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Level {
    Schema,
    /// A database or a folder.
    Container,
    /// A table, or the result of a statement. A key into it finds a row, and no further level.
    Rows,
    Unknown,
}

impl Route {
    pub fn start(mention: &Rc<Mention>, arguments: &[Value]) -> Route {
        let texts: Vec<&Text> = arguments.iter().map_while(|argument| argument.as_text().ok()).collect();
        let shown = texts.iter().take_while(|text| !text.contains(['=', '@', '?', '\n']));
        let shown: Vec<String> = shown.map(|text| print::text_source(text)).collect();
        let function = &mention.name.text;
        let call = if shown.is_empty() { function.to_string() } else { format!("{function}({})", shown.join(", ")) };
        let above = texts.iter().map(|text| format!("{text}.")).collect();
        let has_statement = |options: &Value| options.as_record().is_ok_and(|own| own.get("Query").is_some());
        let is_statement = function.ends_with(".Query") || arguments.iter().any(has_statement);
        let level = if is_statement { Level::Rows } else { Level::Unknown };
        Route { mention: mention.clone(), above, name: String::new(), level, call: call.into() }
    }

    /// Whether a level has failed for want of a connection, a connector or a file. A server's refusal is passed on.
    fn is_out_of_reach(&self, error: &Error) -> bool {
        use FailureKind::*;
        [NotGiven, Settings, Unsupported, NeedsData, NeedsSchema].into_iter().any(|kind| error.is(kind))
            || (error.is(Store) && self.mention.access != Some(Access::Connector))
    }

    fn step(&self, key: &Record, default_schema: Option<&str>) -> Option<Route> {
        let text = |fields: &[&str]| key_text(key, fields).ok().flatten().map(|text| text.to_string());
        let name = text(&NAME_FIELDS).or_else(|| text(&[key.names().first()?.as_str()]))?;
        let level = match text(&["Kind", "ItemKind", "Signature"]).unwrap_or_default().as_str() {
            _ if self.level == Level::Rows => return None,
            "Schema" => Level::Schema,
            "Database" | "Folder" => Level::Container,
            "Table" | "View" | "table" => Level::Rows,
            _ if key.len() == 1 && key.get("Schema").is_some() => Level::Schema,
            _ if self.name.is_empty() && self.mention.name.text.ends_with(".Databases") => Level::Container,
            _ if self.level == Level::Schema || text(&["Item", "entity"]).is_some() => Level::Rows,
            _ => Level::Unknown,
        };
        let mut next = Route { level, ..self.clone() };
        let schema = match text(&["Schema"]) {
            _ if !next.may_be_table() => None,
            _ if self.level == Level::Schema => Some(std::mem::take(&mut next.name)),
            None => default_schema.filter(|_| !name.contains('.')).map(str::to_owned),
            named => named,
        };
        if !next.name.is_empty() {
            next.above += &format!("{}.", next.name);
        }
        next.name = schema.map_or_else(|| name.clone(), |schema| format!("{schema}.{name}"));
        Some(next)
    }

    fn may_be_table(&self) -> bool {
        matches!(self.level, Level::Rows | Level::Unknown)
    }

    /// The name that tells the table from a query that is called the same.
    fn by_function(&self) -> String {
        format!("{}.{}", self.mention.name.text, self.name)
    }

    pub fn not_given(&self) -> Error {
        let is_taken = || {
            let evaluation = self.mention.evaluation.upgrade();
            evaluation.is_some_and(|own| !matches!(own.project.meaning(0, None, &self.name), Meaning::Other))
        };
        let (message, name) = match &self.name {
            name if name.is_empty() => (format!("The source {} is not given.", self.call), self.call.to_string()),
            name => {
                let message = format!("The source {name} of {} is not given.", self.call);
                (message, if is_taken() { self.by_function() } else { name.clone() })
            }
        };
        let help =
            format!("A test reads no source. Add it to the case: given = [#{} = ...]", print::text_source(&name));
        Error::failure(FailureKind::NotGiven, message).with_help(help).at(self.mention.name.span)
    }

    /// In a test, the deepest name is the one to give.
    fn blame(&self, error: Error) -> Error {
        let is_lack = error.is(FailureKind::NotGiven) || error.is(FailureKind::Unsupported);
        if self.mention.is_closed && is_lack { self.not_given() } else { error }
    }

    /// What this level gives, watched for the keys that follow.
    pub fn follow(&self, level: Result<Value>) -> Result<Value> {
        let value = match level {
            Err(error) if self.is_out_of_reach(&error) => return Ok(self.unreached(error)),
            level => level?,
        };
        let is_list = |table: &Relation| {
            table.navigator().is_some() || (self.name.is_empty() && !matches!(table.plan.operator, Operator::Scan(_)))
        };
        Ok(match Relation::from_value(&value).ok().filter(is_list) {
            Some(table) => table.with_navigator(Watched { route: self.clone(), table: table.clone() }).into(),
            None => value,
        })
    }

    fn unreached(&self, error: Error) -> Value {
        Table(Rc::new(Unreached { route: self.clone(), error: self.blame(error) })).into()
    }

    /// A workbook's `Content` is a table. That of a folder is a file's bytes, or a further folder.
    fn content_is_bytes(&self) -> bool {
        !self.mention.name.text.starts_with("Excel.") && self.mention.access != Some(Access::Contents)
    }

    fn replaced_row(&self, key: &Record) -> Option<Record> {
        let evaluation =
            self.mention.evaluation.upgrade().filter(|_| self.mention.is_replaceable && self.may_be_table())?;
        let replacement = evaluation.replacing_table(&[format!("{}{}", self.above, self.name), self.by_function()])?;
        let value = |wants_bytes| evaluation.supplied(&replacement, self.mention.scope, wants_bytes);
        Some(row(key, value(false), value(self.content_is_bytes())))
    }

    fn unreached_row(&self, key: &Record, error: Error) -> Record {
        let data = self.unreached(error.clone());
        let is_file = self.content_is_bytes() && self.name.contains('.');
        let content = if is_file { unreadable(&self.name, self.blame(error.clone())).into() } else { data.clone() };
        row(key, data.into(), content.into()).partly_known(self.blame(error))
    }
}

fn row(key: &Record, data: Lazy, content: Lazy) -> Record {
    key.merge(&Record::of([("Data", data.clone()), ("Items", data), ("Content", content)]))
}

/// A level that is there.
struct Watched {
    route: Route,
    table: Relation,
}

impl Navigator for Watched {
    fn find(&self, key: &Record) -> Option<Result<Option<Record>>> {
        let Some(next) = self.route.step(key, self.source().and_then(|own| own.default_schema())) else {
            return self.table.navigator()?.find(key);
        };
        if let Some(row) = next.replaced_row(key) {
            return Some(Ok(Some(row)));
        }
        Some(match self.table.navigator()?.find(key)? {
            Ok(Some(row)) => Ok(Some(match row.get("Data").cloned() {
                Some(data) => row.merge(&Record::of([("Data", Lazy::new(move || next.follow(data.force())))])),
                None => row,
            })),
            Err(error) if next.is_out_of_reach(&error) => Ok(Some(next.unreached_row(key, error))),
            other => other,
        })
    }

    fn suggest(&self, key: &Record) -> Option<String> {
        self.table.navigator()?.suggest(key)
    }

    fn source(&self) -> Option<SourceName> {
        self.table.navigator()?.source()
    }
}

/// A level that cannot be reached. All that is done with it fails, except going further.
struct Unreached {
    route: Route,
    error: Error,
}

impl Unreached {
    fn fail<T>(&self) -> Result<T> {
        Err(self.error.clone())
    }
}

impl TableSource for Unreached {
    fn find(self: Rc<Self>, key: &Record) -> Result<Option<Record>> {
        let Some(next) = self.route.step(key, None) else { return self.fail() };
        // If it was a key into a table's rows after all, asking for a cell names that table.
        let unreached = || next.unreached_row(key, self.error.clone()).partly_known(self.error.clone());
        Ok(Some(next.replaced_row(key).unwrap_or_else(unreached)))
    }

    fn suggest(&self, _: &Record) -> Option<String> {
        None
    }

    fn column_names(&self) -> Result<Names> {
        self.fail()
    }

    fn ty(&self) -> Result<Type> {
        self.fail()
    }

    fn batches(self: Rc<Self>) -> Result<Batches> {
        self.fail()
    }

    fn column(self: Rc<Self>, _: &Text, _: bool) -> Result<Option<List>> {
        self.fail()
    }

    fn project(self: Rc<Self>, _: &[Text], _: bool) -> Result<Table> {
        self.fail()
    }

    fn row(self: Rc<Self>, _: usize) -> Result<Option<Record>> {
        self.fail()
    }

    fn combine(self: Rc<Self>, _: &Table) -> Result<Table> {
        self.fail()
    }

    fn with_type(&self, _: &Type) -> Result<Table> {
        self.fail()
    }

    fn confirm(&self) -> Result<()> {
        self.fail()
    }
}
