//! The nodes for what lies outside the queries: one for each table or file, however it is reached or spelt.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::Access;
use super::graph::{Dependence, Graph, Kind, Part};
use super::inputs::Role;
use crate::connect::disk;
use crate::connect::{Definition, Store};
use crate::plan::catalog::{Source, SourceName, TableName};
use crate::plan::{ForeignItem, ForeignSource};
use crate::refresh::{named_tables, possible_tables};
use crate::runtime::{Evaluation, OpenProject};
use crate::workspace::Meaning;
use crate::workspace::settings::{Destination, Target};

/// The drivers behind which any database may be.
const DRIVERS: [&str; 3] = ["Odbc.", "OleDb.", "AdoDotNet."];
pub const DEFAULT_SCHEMAS: [&str; 4] = ["dbo.", "public.", "main.", "default."];

/// What tells a node from all others. A number is a store's.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Table(usize, String),
    Native(usize, String),
    /// A destination in a store, or else a path of the M.
    File(Option<usize>, String),
    Web(String),
    /// Of one store, or of any.
    AnyTable(Option<usize>),
    AnyFile(Option<usize>),
    AnyDataflow,
}

/// A name in some SQL, which may also mean a table of another schema or database.
struct Named {
    reader: usize,
    store: usize,
    table: TableName,
    words: Rc<[String]>,
}

pub struct Stores<'a> {
    pub project: &'a Rc<OpenProject>,
    pub graph: Graph,
    roles: &'a [Role],
    access: Access,
    /// Asks what is behind a view.
    catalogs: Option<Rc<Evaluation>>,
    nodes: IndexMap<Key, usize>,
    /// Each store's name for people, the name by which SQL in another database would reach it, and whether that may
    /// also be its schema's.
    stores: Vec<(String, String, bool)>,
    by_alias: HashMap<String, usize>,
    by_source: HashMap<SourceName, usize>,
    /// The tables that are read, of which some may be views.
    read: IndexMap<usize, (Source, TableName)>,
    named: Vec<Named>,
    local_files: HashMap<usize, PathBuf>,
}

/// Without the schema that need not be written. Some engines call the database itself a schema.
fn plain(name: &str, database: &str) -> String {
    let (lowered, own) = (name.to_lowercase(), format!("{database}."));
    let mut schemas = DEFAULT_SCHEMAS.into_iter().chain([own.as_str()]);
    schemas.find_map(|schema| lowered.strip_prefix(schema)).unwrap_or(&lowered).to_owned()
}

fn file_name(path: &str) -> String {
    path.rsplit(['/', '\\']).next().unwrap_or(path).to_lowercase()
}

/// Whether SQL calls a procedure, or a function that is named with its schema or stands for a table.
fn calls_code(sql: &str, words: &[String], tables: &[TableName]) -> bool {
    let is_function = |before: &str| {
        let before = before.trim_end().trim_end_matches([']', '"', '`']);
        let start = before.trim_end_matches(|character: char| character.is_alphanumeric() || character == '_');
        let name = &before[start.len()..];
        start.trim_end_matches(['[', '"', '`']).ends_with('.') || tables.iter().any(|table| table.name == name)
    };
    words.iter().any(|word| ["exec", "execute", "call"].contains(&word.as_str()))
        || sql.match_indices('(').any(|(at, _)| is_function(&sql[..at]))
}

impl<'a> Stores<'a> {
    pub fn new(
        project: &'a Rc<OpenProject>,
        roles: &'a [Role],
        access: Access,
        catalogs: Option<Rc<Evaluation>>,
    ) -> Self {
        let mut graph = Graph::default();
        project.queries.iter().for_each(|query| _ = graph.add(Kind::Query, &query.id, ""));
        let (nodes, stores, by_alias, by_source, read, named, local_files) = Default::default();
        Stores { project, graph, roles, access, catalogs, nodes, stores, by_alias, by_source, read, named, local_files }
    }

    /// Whether a node has rows and columns, and not only a value as a whole.
    pub fn has_parts(&self, node: usize) -> bool {
        self.roles.get(node).is_none_or(|role| matches!(role, Role::Table | Role::LocalTable))
    }

    fn node(&mut self, key: Key, kind: Kind, name: &str, store: Option<usize>) -> usize {
        let place = store.map_or("", |store| self.stores[store].0.as_str());
        *self.nodes.entry(key).or_insert_with(|| self.graph.add(kind, name, place))
    }

    /// It connects to nothing.
    fn opened(&self, source: &SourceName) -> Option<Arc<dyn Store>> {
        let needs_variables = self.project.connections.answering(source).is_some_and(|it| it.url.contains("${"));
        let is_closed = matches!(source, SourceName::Web { .. }) || (needs_variables && self.access == Access::Offline);
        if is_closed { None } else { self.project.store(source).ok() }
    }

    fn store(&mut self, source: &SourceName) -> usize {
        if let Some(store) = self.by_source.get(source) {
            return *store;
        }
        let connections = &self.project.connections;
        let (item, connection) = (connections.fabric_item(source), connections.answering(source));
        let shown = item.map_or_else(|| source.to_string(), str::to_owned);
        let is_web = matches!(source, SourceName::Web { .. });
        let mut aliases = vec![format!("named {}", shown.to_lowercase())];
        aliases.extend(connection.filter(|_| !is_web).map(|it| format!("at {} {:?}", it.url, it.database)));
        aliases.extend(self.opened(source).map(|store| format!("is {}", store.identity())));
        let database = if let SourceName::Database { database, .. } = source { database.as_str() } else { &shown };
        let database = item.unwrap_or(database).to_lowercase();
        let store = self.store_called(aliases, (shown, database, item.is_none() && source.default_schema().is_none()));
        self.by_source.insert(source.clone(), store);
        store
    }

    fn store_called(&mut self, aliases: Vec<String>, names: (String, String, bool)) -> usize {
        let store = aliases.iter().find_map(|alias| self.by_alias.get(alias).copied()).unwrap_or(self.stores.len());
        if store == self.stores.len() {
            self.stores.push(names);
        }
        aliases.into_iter().for_each(|alias| _ = self.by_alias.entry(alias).or_insert(store));
        store
    }

    /// It counts as open until its columns are known.
    fn table(&mut self, store: usize, name: &str) -> usize {
        let count = self.graph.nodes.len();
        let (_, database, is_schema) = &self.stores[store];
        let key = Key::Table(store, plain(name, if *is_schema { database } else { "" }));
        let node = self.node(key, Kind::Table, name, Some(store));
        let own = &mut self.graph.nodes[node];
        own.is_open |= node == count;
        if name.len() > own.name.len() {
            name.clone_into(&mut own.name);
        }
        node
    }

    pub fn read_table(&mut self, source: &Source, name: &TableName, is_described: bool) -> usize {
        let store = self.store(&source.name);
        let node = self.table(store, &name.to_string());
        self.graph.nodes[node].is_open &= !is_described;
        self.read.entry(node).or_insert_with(|| (source.clone(), name.clone()));
        node
    }

    pub fn destination(&mut self, destination: &Destination) -> usize {
        let store = self.store(&destination.store);
        let Target::File(path) = &destination.target else {
            return self.table(store, &destination.target.to_string());
        };
        let node = self.node(Key::File(Some(store), path.clone()), Kind::File, path, Some(store));
        let local = self.opened(&destination.store).and_then(|store| store.file_destination(path).ok()?.local_file());
        self.local_files.extend(local.map(|local| (node, local.to_owned())));
        node
    }

    pub fn native(&mut self, source: &Source, sql: &str) -> usize {
        let (store, count) = (self.store(&source.name), self.graph.nodes.len());
        let node = self.node(Key::Native(store, sql.to_owned()), Kind::Native, "Native query", Some(store));
        if node == count {
            self.read_by_sql(node, source, Some(sql));
        }
        node
    }

    /// Makes `reader` depend on all of each table that some SQL could read.
    fn read_by_sql(&mut self, reader: usize, source: &Source, sql: Option<&str>) {
        let (store, text) = (self.store(&source.name), sql.unwrap_or_default());
        let tables = source.dialect().zip(sql).and_then(|(dialect, sql)| named_tables(dialect, sql));
        let words: Rc<[String]> = possible_tables(text).iter().map(|word| word.name.to_lowercase()).collect();
        let mut inputs = Vec::new();
        if tables.as_ref().is_none_or(|tables| calls_code(text, &words, tables)) {
            inputs.push(self.any_table(Some(&source.name)));
        }
        for table in tables.unwrap_or_default() {
            inputs.push(self.read_table(source, &table, false));
            self.named.push(Named { reader, store, table, words: words.clone() });
        }
        inputs.into_iter().for_each(|input| self.may_read(reader, input));
    }

    fn may_read(&mut self, reader: usize, input: usize) {
        if reader != input {
            self.graph.connect(Part::Whole.of(input), Part::Rows.of(reader), Dependence::Maybe);
        }
    }

    fn connector(&mut self, function: &str) -> usize {
        self.store_called(vec![format!("behind {function}")], (function.to_owned(), String::new(), false))
    }

    /// A table behind a connector that pqfold lacks, and what else it could be.
    pub fn foreign(&mut self, source: &ForeignSource, item: Option<&ForeignItem>, scope: usize) -> (usize, Vec<usize>) {
        let Some(item) = item else {
            let mut nodes = self.any_behind(&source.connector);
            return (nodes.remove(0), nodes);
        };
        let dataflow = item.dataflow.as_ref().and_then(|dataflow| self.project.dataflow(dataflow, scope));
        if let Some(Meaning::Query(query)) = dataflow.map(|dataflow| self.project.meaning(dataflow, None, &item.name)) {
            return (query.index, Vec::new());
        }
        let is_uncertain = !item.is_table || DRIVERS.iter().any(|driver| source.connector.starts_with(driver));
        let others = if is_uncertain { self.any_behind(&source.connector) } else { Vec::new() };
        let store = self.connector(&source.connector);
        (self.table(store, &item.name), others)
    }

    /// Whatever a connector leads to. There is at least one.
    pub fn any_behind(&mut self, function: &str) -> Vec<usize> {
        let store = Some(self.connector(function));
        let mut nodes = vec![self.node(Key::AnyTable(store), Kind::Unknown, "Any table", store)];
        if function.contains("Dataflows") {
            nodes.push(self.node(Key::AnyDataflow, Kind::Unknown, "Any dataflow", None));
        } else if DRIVERS.iter().any(|driver| function.starts_with(driver)) {
            nodes.push(self.any_table(None));
        }
        nodes
    }

    pub fn any_table(&mut self, source: Option<&SourceName>) -> usize {
        let store = source.map(|source| self.store(source));
        self.node(Key::AnyTable(store), Kind::Unknown, "Any table", store)
    }

    pub fn any_file(&mut self, source: Option<&SourceName>) -> usize {
        let store = source.map(|source| self.store(source));
        self.node(Key::AnyFile(store), Kind::Unknown, "Any file", store)
    }

    /// Whether an edge from this one on comes from a file whose name is not known.
    pub fn reads_any_file(&self, first_edge: usize) -> bool {
        let any = self.nodes.get(&Key::AnyFile(None));
        self.graph.edges.as_slice()[first_edge..].keys().any(|(from, _)| Some(&from.node) == any)
    }

    pub fn file(&mut self, path: &str) -> usize {
        let node = self.node(Key::File(None, path.to_owned()), Kind::File, path, None);
        self.local_files.extend(self.project.paths.local(path).map(|local| (node, local)));
        node
    }

    pub fn workbook(&mut self, scope: usize) -> usize {
        let path = self.project.scopes[scope].workbook.as_ref().map(|path| self.project.paths.shown(path));
        self.file(path.as_deref().unwrap_or("The current workbook"))
    }

    /// By its host and path, which hold no secret, or else by the function that reads it.
    pub fn web(&mut self, address: Option<&str>, function: &str) -> usize {
        let url = address.and_then(|address| url::Url::parse(address).ok());
        let name =
            url.as_ref().and_then(|url| Some(format!("{}{}", url.host_str()?, url.path().trim_end_matches('/'))));
        let name = name.unwrap_or_else(|| function.to_owned());
        self.node(Key::Web(name.clone()), Kind::Web, &name, None)
    }

    /// Adds the edges between stores, now that all tables and files are known.
    pub fn finish(mut self) -> Graph {
        let mut next = 0;
        while let Some((view, (source, name))) = self.read.get_index(next).map(|(node, it)| (*node, it.clone())) {
            next += 1;
            let schemas = self.catalogs.as_ref().and_then(|catalogs| catalogs.engine.schemas.as_ref());
            let is_loaded = !self.graph.nodes[view].writers.is_empty();
            match schemas.filter(|_| !is_loaded).and_then(|schemas| schemas.definition(&source.name, &name)) {
                Some(Some(Definition::View { sql })) => self.read_by_sql(view, &source, sql.as_deref()),
                Some(_) => {}
                None => self.graph.may_hide_views |= !is_loaded && source.dialect().is_some(),
            }
        }
        let mut links = Vec::new();
        for (key, &node) in self.nodes.iter().filter(|(key, _)| !matches!(key, Key::Table(..) | Key::Native(..))) {
            links.extend(
                self.nodes.iter().filter(|(own, it)| self.covers(key, node, own, **it)).map(|it| (node, *it.1)),
            );
            let is_stored = |query: &&Rc<_>| self.project.is_in_dataflow(query) && self.has_parts(query.index);
            let queries = self.project.queries.iter().filter(|_| *key == Key::AnyDataflow).filter(is_stored);
            links.extend(queries.map(|query| (node, query.index)));
        }
        for named in &self.named {
            links
                .extend(self.nodes.iter().filter(|(key, _)| self.may_mean(named, key)).map(|it| (named.reader, *it.1)));
        }
        links.into_iter().for_each(|(reader, input)| self.may_read(reader, input));
        self.graph
    }

    /// Whether to read the first node may be to read the second.
    fn covers(&self, key: &Key, node: usize, other_key: &Key, other: usize) -> bool {
        match (key, other_key) {
            (Key::AnyTable(store), Key::Table(own, _)) => store.is_none_or(|store| store == *own),
            // The M lists a lakehouse's files beside its tables.
            (Key::AnyFile(store) | Key::AnyTable(store), Key::File(own, _)) => match key {
                Key::AnyFile(None) => true,
                _ => own.is_some() && (store.is_none() || store == own),
            },
            (Key::File(None, path), Key::File(Some(_), written)) => {
                let local = |node| self.local_files.get(&node).map(|path| real(path));
                let is_inside = local(other).zip(local(node)).map(|(file, folder)| file.starts_with(folder));
                is_inside.unwrap_or_else(|| file_name(path) == file_name(written))
            }
            (Key::Web(address), Key::File(Some(_), written)) => file_name(address) == file_name(written),
            _ => false,
        }
    }

    fn may_mean(&self, named: &Named, key: &Key) -> bool {
        let Key::Table(store, name) = key else { return false };
        let is_in_reach = match *store == named.store {
            true => named.table.schema.is_none(),
            false => named.words.contains(&self.stores[*store].1),
        };
        is_in_reach && name.rsplit('.').next() == Some(&named.table.name.to_lowercase())
    }
}

/// A path without links or `..`, as far as it exists.
fn real(path: &Path) -> PathBuf {
    let known =
        path.ancestors().find_map(|start| Some(disk::canonical(start).ok()?.join(path.strip_prefix(start).ok()?)));
    known.unwrap_or_else(|| path.to_owned())
}
