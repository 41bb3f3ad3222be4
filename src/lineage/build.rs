//! Traces every query of a project, and joins them to their destinations and models.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::graph::Dependence::{Maybe, Name, Rows, Values};
use super::graph::{Graph, Kind, Part, Passage};
use super::inputs::{Evaluations, Role};
use super::names::{Names, Pieces};
use super::plans::Plans;
use super::stores::Stores;
use super::trace::{Need, Pick, Piece, Trace, Trust};
use crate::check::{Input, Tracer};
use crate::diagnostic::Problem;
use crate::plan::{Operator, Relation};
use crate::runtime::{Evaluation, Lookup, OpenProject, Purpose};
use crate::syntax::Span;
use crate::syntax::ast::ExprKind;
use crate::value::{Data, Result, Value, guard};
use crate::workspace::settings::Destination;
use crate::workspace::{Body, Query, literal};

/// When a source may be asked for its schemas and its views.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Offline,
    UnlessLocked,
    /// The lock file has no views, so those are asked for even with one.
    Connect,
}

struct Builder<'a> {
    project: &'a Rc<OpenProject>,
    names: &'a Names<'a>,
    roles: &'a [Role],
    evaluations: &'a Evaluations,
    plans: Plans,
    stores: Stores<'a>,
    /// By scope and name.
    models: HashMap<(usize, &'a str), usize>,
}

/// It fails only if it is interrupted, or if the lock file cannot be read.
pub fn build(project: &Rc<OpenProject>, access: Access) -> Result<Graph, Problem> {
    let offline = |lookup| Purpose::Offline { lookup, dialect: None };
    let lock = project.read_lock()?.or_else(|| (access == Access::Offline).then(Default::default));
    let asks_views = lock.is_none() || access == Access::Connect;
    let catalogs = asks_views.then(|| Evaluation::as_written(project, offline(Lookup::Catalogs)));
    let evaluations =
        Evaluations::new(project, &offline(lock.map_or(Lookup::Catalogs, |it| Lookup::Locked(it.into()))));
    let stop_if_interrupted = || guard::poll().map_err(|error| evaluations.plain.problem(&error));

    let value = |query: &Rc<Query>| project.options.timed(&query.id, || evaluations.plain.value(query));
    let values: Vec<Result<Value>> = project.queries.iter().map(value).collect();
    let (names, roles) = (Names::of(project), Vec::from_iter(values.iter().map(Role::of)));
    let table = |(value, role): (&Result<Value>, &Role)| {
        Relation::from_value(value.as_ref().ok().filter(|_| *role != Role::Tool)?).ok()
    };
    let tables: Vec<Option<Relation>> = values.iter().zip(&roles).map(table).collect();
    let stores = Stores::new(project, &roles, access, catalogs);
    let (plans, models) = Default::default();
    let mut builder =
        Builder { project, names: &names, roles: &roles, evaluations: &evaluations, plans, stores, models };

    let all = || project.queries.iter().zip(&tables);
    all().for_each(|(query, table)| table.iter().for_each(|table| builder.add_columns(query, table)));
    // A navigation column takes its keys from the scan of the query that first named the table.
    for (query, table) in all() {
        table.iter().for_each(|table| builder.plans.add(&table.plan, Span::NONE, query.scope, &mut builder.stores));
    }
    let mut words = Vec::new();
    for (query, table) in all() {
        stop_if_interrupted()?;
        let (named, first_edge) = (builder.named_by(query), builder.stores.graph.edges.len());
        words.push(words_of(
            named.iter().filter(|other| other.index == query.index || roles[other.index] == Role::Tool),
        ));
        let reads_local = named[1..].iter().any(|other| roles[other.index] == Role::LocalTable);
        project.options.timed(&query.id, || builder.trace(query, table.as_ref(), reads_local, &words[query.index]));
        if builder.stores.reads_any_file(first_edge) {
            builder.add_files_read(query)?;
        }
        builder.add_loads(query, table.as_ref());
    }
    let mut graph = builder.stores.finish();
    stop_if_interrupted()?;
    graph.spread_names();
    add_mentions(&mut graph, &words);
    mark_auxiliary(&mut graph, &roles, &values);
    Ok(graph)
}

/// The texts and the field names in some queries.
fn words_of<'a>(queries: impl Iterator<Item = &'a Rc<Query>>) -> HashSet<String> {
    let mut words = HashSet::default();
    for expr in queries.filter_map(|query| query.expr()) {
        literal::walk(expr, &mut |part| match &part.kind {
            ExprKind::Field { name, .. } => _ = words.insert(name.text.to_string()),
            ExprKind::Projection { names, .. } => words.extend(names.iter().map(|name| name.text.to_string())),
            _ => words.extend(literal::text(part)),
        });
    }
    words
}

/// A step that only removes a column, or changes its type, still fails once the column is gone.
fn add_mentions(graph: &mut Graph, words: &[HashSet<String>]) {
    let of_queries = || graph.edges.keys().filter(|(from, to)| to.node < words.len() && from.node != to.node);
    let used: HashSet<_> = of_queries().map(|(from, to)| (*from, to.node)).collect();
    let inputs: IndexSet<_> = of_queries().map(|(from, to)| (from.node, to.node)).collect();
    for (input, query) in inputs {
        for column in 0..graph.nodes[input].columns.len() {
            let from = Part::Column(column).of(input);
            if words[query].contains(&graph.nodes[input].columns[column]) && !used.contains(&(from, query)) {
                graph.connect(from, Part::Mention.of(query), Name);
            }
        }
    }
}

/// Tools, and the values that no table or file leads to.
fn mark_auxiliary(graph: &mut Graph, roles: &[Role], values: &[Result<Value>]) {
    let may_be_table = |node: usize| match roles.get(node) {
        Some(Role::Tool) => false,
        Some(Role::Value) => values[node].is_err(),
        Some(Role::Table | Role::LocalTable) | None => true,
    };
    let tables: Vec<_> = (0..graph.nodes.len()).filter(|node| may_be_table(*node)).collect();
    let fed = graph.affected_by(&Vec::from_iter(tables.iter().map(|node| Part::Rows.of(*node))));
    let is_loaded: HashSet<usize> = graph.nodes.iter().flat_map(|node| node.writers.clone()).collect();
    for (at, node) in graph.nodes.iter_mut().enumerate().take(roles.len()) {
        let Some(value) = values[at].as_ref().ok().filter(|_| !is_loaded.contains(&at)) else { continue };
        node.serves_as = match value.data() {
            Data::Function(_) => Some("function"),
            _ if roles[at] == Role::Tool => Some("navigation"),
            _ if fed.contains_key(&Part::Whole.of(at)) => None,
            _ if value.metadata().get("IsParameterQuery").is_some() => Some("parameter"),
            _ => Some("value"),
        };
    }
}

fn gaps(table: &Relation) -> usize {
    let mut count = 0;
    table.plan.walk(&mut |node| count += usize::from(node.gap().is_some()));
    count
}

/// Whether a query is planned as well without reading its local tables.
fn is_as_good(sealed: &Relation, plain: &Relation) -> bool {
    let names = |table: &Relation| Vec::from_iter(table.listed_fields().iter().map(|field| field.name.clone()));
    sealed.is_open() == plain.is_open() && names(sealed) == names(plain) && gaps(sealed) <= gaps(plain)
}

impl<'a> Builder<'a> {
    fn add_columns(&mut self, query: &Query, table: &Relation) {
        let node = &mut self.stores.graph.nodes[query.index];
        node.columns = table.listed_fields().iter().map(|field| field.name.to_string()).collect();
        node.is_open = table.is_open();
    }

    /// The query, and then those that it names itself or through its tools.
    fn named_by(&self, query: &Query) -> Vec<Rc<Query>> {
        let (mut met, mut next) = (IndexSet::from([query.index]), 0);
        while let Some(other) = met.get_index(next).map(|index| &self.project.queries[*index]) {
            if next == 0 || self.roles[other.index] == Role::Tool {
                met.extend(self.project.named_by(other).iter().map(|named| named.index));
            }
            next += 1;
        }
        met.into_iter().map(|index| self.project.queries[index].clone()).collect()
    }

    fn trace(&mut self, query: &'a Query, plain: Option<&Relation>, reads_local: bool, words: &HashSet<String>) {
        let node = query.index;
        let whole = if plain.is_some() { Part::Rows } else { Part::Whole }.of(node);
        let expr = match &query.body {
            Body::M(expr) => &**expr,
            Body::Parameter(..) => return,
            Body::Broken(_) => return self.stores.graph.unreadable.push(node),
            Body::Data(file) => {
                let file = self.stores.file(&file.name().unwrap_or_default());
                return self.stores.graph.connect(Part::Rows.of(file), whole, Values);
            }
        };
        let sealed = plain.filter(|_| reads_local).and_then(|plain| {
            Relation::from_value(&self.evaluations.sealed.value(query).ok()?).ok().filter(|it| is_as_good(it, plain))
        });
        let is_sealed = sealed.is_some() || (reads_local && plain.is_none());
        let evaluation = if is_sealed { &self.evaluations.sealed } else { &self.evaluations.plain };
        // A level of a connector that pqfold lacks may be a table after all.
        let lists_tables = |value| Relation::from_value(&value).is_ok_and(|table| table.plan.gap().is_none());
        let is_database = self.roles[node] == Role::Tool && evaluation.value(query).is_ok_and(lists_tables);
        let mut trace = Trace {
            query,
            roles: self.roles,
            pieces: Pieces::new(self.names, evaluation),
            reads_local_tables: !is_sealed,
            words,
            added: HashSet::default(),
            plans: &mut self.plans,
            stores: &mut self.stores,
            known: HashMap::default(),
        };
        let Some(table) = sealed.as_ref().or(plain) else {
            let tables = (!is_database).then_some(Need::Tables(Piece(expr), Trust::Plans));
            let needs = tables.into_iter().chain([Need::Constants(Piece(expr))]);
            return trace.connect(needs.map(|need| (need, Values)).collect(), whole);
        };
        trace.plans.add(&table.plan, Span::NONE, query.scope, trace.stores);
        table.plan.walk(&mut |plan| {
            let is_unread = plan.reads_source && matches!(plan.operator, Operator::Extend { .. });
            let site = self.names.site(plan.span).filter(|site| site.name == "Table.AddColumn" && !site.is_in_function);
            trace.added.extend(site.filter(|_| is_unread).map(|site| site.call.span));
        });
        // A constant may have chosen the steps themselves.
        let constants = if table.plan.reads_source { Maybe } else { Rows };
        let rows = vec![(Need::Rows(table.plan.identity()), Rows), (Need::Constants(Piece(expr)), constants)];
        trace.connect(rows, whole);
        for field in table.listed_fields() {
            let column = trace.stores.graph.column(node, &field.name);
            trace.connect(vec![(Need::Cell(field.id, Pick::All), Values)], column);
        }
        if let Some(from) = self.plans.behind(table) {
            let table = table.clone();
            let lets_through = Rc::new(move |name: &str| table.position(name).is_none() && table.may_have(name));
            self.stores.graph.passages.push(Passage { from, to: node, lets_through });
        }
    }

    /// For a query whose functions work out the names of files: those that it turns out to open.
    fn add_files_read(&mut self, query: &Query) -> Result<(), Problem> {
        let part = if self.stores.has_parts(query.index) { Part::Rows } else { Part::Whole };
        for input in Tracer::new(self.project).lineage(query)?.inputs {
            if let Input::Path(path) = input {
                let file = self.stores.file(&path);
                self.stores.graph.connect(Part::Rows.of(file), part.of(query.index), Maybe);
            }
        }
        Ok(())
    }

    fn add_loads(&mut self, query: &'a Query, table: Option<&Relation>) {
        let incremental = query.settings.incremental.iter();
        let buckets: Vec<&String> = incremental.flat_map(|it| it.change_column.iter().chain([&it.column])).collect();
        // Those that name a staged query get the rows of its buckets.
        if query.settings.is_staged() {
            self.decide_rows(query, &buckets, query.index);
        }
        for destination in query.settings.destinations().map(|(destination, _)| destination) {
            let node = self.stores.destination(destination);
            self.stores.graph.destinations.push((query.index, node));
            self.add_load(query, node);
            self.decide_rows(query, &buckets, node);
            let keys = destination.key.iter().chain(&destination.watermark);
            let renamed = |name: &String| destination.columns.iter().find(|it| it.name.as_ref() == Some(name));
            let keys: Vec<&String> =
                keys.flat_map(|name| renamed(name).map(|it| &it.source).into_iter().chain([name])).collect();
            self.decide_rows(query, &keys, node);
            table.into_iter().for_each(|table| self.add_mapping(query, table, destination, node));
        }
        for column in &query.model_columns {
            let graph = &mut self.stores.graph;
            let place = &self.project.scopes[query.scope].prefix;
            let model = self.models.entry((query.scope, &column.table));
            let node = *model.or_insert_with(|| graph.add(Kind::Model, &column.table, place));
            let to = graph.column(node, &column.name);
            self.add_load(query, node);
            let bare = column.source.strip_prefix('[').and_then(|name| name.strip_suffix(']'));
            for name in bare.into_iter().chain([column.source.as_str()]) {
                self.use_column(query, name, to, Values);
            }
        }
    }

    fn add_load(&mut self, query: &Query, node: usize) {
        let (part, how) = if self.stores.has_parts(query.index) { (Part::Rows, Values) } else { (Part::Whole, Maybe) };
        self.stores.graph.connect(part.of(query.index), Part::Rows.of(node), how);
        let writers = &mut self.stores.graph.nodes[node].writers;
        writers.extend(Some(query.index).filter(|index| !writers.contains(index)));
    }

    fn decide_rows(&mut self, query: &Query, columns: &[&String], node: usize) {
        columns.iter().for_each(|name| self.use_column(query, name, Part::Rows.of(node), Rows));
    }

    /// Makes `to` depend on the query's column of this name, if it may have one.
    fn use_column(&mut self, query: &Query, name: &str, to: super::Point, how: super::Dependence) {
        let graph = &mut self.stores.graph;
        let node = &graph.nodes[query.index];
        let from = match node.position(name).or_else(|| node.similar(name)) {
            Some(column) => Part::Column(column).of(query.index),
            None if node.is_open => graph.column(query.index, name),
            None => return,
        };
        graph.connect(from, to, how);
    }

    fn add_mapping(&mut self, query: &Query, table: &Relation, destination: &Destination, node: usize) {
        for mapping in destination.columns.iter().filter(|mapping| !destination.exclude.contains(&mapping.source)) {
            let to = self.stores.graph.column(node, mapping.name.as_ref().unwrap_or(&mapping.source));
            self.use_column(query, &mapping.source, to, Values);
        }
        let graph = &mut self.stores.graph;
        graph.nodes[node].is_open = table.is_open() && !destination.only_listed;
        if !destination.only_listed {
            let listed = destination
                .columns
                .iter()
                .flat_map(|it| it.name.iter().chain([&it.source]))
                .chain(&destination.exclude);
            let (listed, table): (HashSet<String>, _) = (listed.cloned().collect(), table.clone());
            let has = move |name: &str| table.position(name).is_some() || table.may_have(name);
            let lets_through = Rc::new(move |name: &str| !listed.contains(name) && has(name));
            graph.passages.push(Passage { from: query.index, to: node, lets_through });
        }
    }
}
