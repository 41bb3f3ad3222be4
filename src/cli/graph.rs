//! `pqfold graph`.

use std::rc::Rc;

use indexmap::map::Entry;
use indexmap::{IndexMap, IndexSet};

use super::output::{self, one_line};
use super::planning::Planning;
use super::status::Format;
use super::{Flags, Outcome};
use crate::check::{Checker, Input, Lineage, Tracer, Verdict};
use crate::diagnostic::Problem;
use crate::plan::catalog::SourceName;
use crate::runtime::OpenProject;
use crate::workspace::Query;
use crate::workspace::settings::Target;

/// Draw which sources feed which queries and tables, as a Mermaid flowchart; or list what depends on a column
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pqfold graph > graph.mmd\n  pqfold graph Sales.Dataflow\n  \
                        pqfold graph --affected-by dbo.Orders.UnitPrice")]
pub struct Arguments {
    /// Files, folders or query names [default: the project]
    targets: Vec<String>,
    /// List all that depends on a table or a query, or on one column of it
    #[arg(long, value_name = "NAME[.COLUMN]")]
    affected_by: Option<String>,
    /// How to print that list
    #[arg(long, value_enum, default_value_t, requires = "affected_by")]
    format: Format,
    #[command(flatten)]
    planning: Planning,
}

struct Graph<'a> {
    project: &'a Rc<OpenProject>,
    lineages: IndexMap<usize, Lineage>,
    /// Tables, files and connectors, by what makes two the same. Each is a line of the chart.
    data: IndexMap<String, String>,
    edges: IndexSet<String>,
}

fn colours(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Full => "fill:#d3f0d3,stroke:#2e7d32",
        Verdict::Partial => "fill:#ffefc2,stroke:#b26a00",
        Verdict::None => "fill:#eeeeee,stroke:#757575",
        Verdict::Unknown => "fill:#dbe7fb,stroke:#3563b0",
        Verdict::Error => "fill:#fbd5d5,stroke:#c62828",
    }
}

/// Text that Mermaid shows as it is, whatever it holds.
fn label(text: &str) -> String {
    let escaped = |character: char| match character {
        '"' | '#' | '&' | '<' | '>' | '`' | '%' | '\\' | '$' => format!("#{};", u32::from(character)),
        _ => character.to_string(),
    };
    format!("\"{}\"", one_line(text).chars().map(escaped).collect::<String>())
}

pub fn run(arguments: &Arguments, flags: &Flags) -> Outcome {
    let project = &arguments.planning.open(flags.covering(&arguments.targets)?)?.project;
    super::render::damaged_files(project);
    if let Some(subject) = &arguments.affected_by {
        return super::affected::run(project, arguments.planning.access(), subject, arguments.format);
    }
    let mut graph = Graph { project, lineages: IndexMap::new(), data: IndexMap::new(), edges: IndexSet::new() };
    let (checker, tracer) = (Checker::new(project, &arguments.planning.options())?, Tracer::new(project));
    for query in project.selected.iter().flat_map(|query| project.reached_by(query)) {
        if let Entry::Vacant(entry) = graph.lineages.entry(query.index) {
            entry.insert(tracer.lineage(&query)?);
        }
    }
    graph.lineages.sort_keys();
    let drawn: Vec<&Rc<Query>> =
        graph.lineages.keys().map(|index| &project.queries[*index]).filter(|query| graph.is_drawn(query)).collect();
    drawn.iter().for_each(|query| graph.connect(query));

    let mut lines: Vec<String> = graph.data.into_values().collect();
    lines.extend(query_lines(&checker, &drawn)?);
    lines.extend(graph.edges);
    lines.extend(Verdict::ALL.map(|verdict| format!("classDef {verdict} {},color:#000000", colours(verdict))));
    output::line(&format!("flowchart LR\n    {}", lines.join("\n    "))).map(|()| true)
}

/// The queries, with those of each dataflow and model in a box.
fn query_lines(checker: &Checker, queries: &[&Rc<Query>]) -> Result<Vec<String>, Problem> {
    let mut lines = Vec::new();
    for (position, scope) in checker.project.scopes.iter().enumerate() {
        let mut nodes = Vec::new();
        for query in queries.iter().filter(|query| query.scope == position) {
            let verdict = checker.check(query)?.verdict;
            nodes.push(format!("q{}[{}]:::{verdict}", query.index, label(&format!("{} ({verdict})", query.name))));
        }
        if scope.prefix.is_empty() || nodes.is_empty() {
            lines.extend(nodes);
        } else {
            lines.push(format!("subgraph s{position}[{}]", label(&scope.prefix)));
            lines.extend(nodes.iter().map(|node| format!("    {node}")).chain(["end".to_owned()]));
        }
    }
    Ok(lines)
}

impl Graph<'_> {
    fn is_drawn(&self, query: &Query) -> bool {
        !query.is_helper && self.lineages.get(&query.index).is_some_and(|lineage| !lineage.is_auxiliary)
    }

    /// The drawn queries that `query` names, directly or through others that are not drawn.
    fn feeders(&self, query: &Query) -> Vec<usize> {
        let (mut met, mut next) = (IndexSet::from([query.index]), 0);
        while let Some(other) = met.get_index(next).map(|index| &self.project.queries[*index]) {
            if next == 0 || !self.is_drawn(other) {
                met.extend(self.project.named_by(other).iter().map(|named| named.index));
            }
            next += 1;
        }
        met.into_iter().skip(1).filter(|index| self.is_drawn(&self.project.queries[*index])).collect()
    }

    fn connect(&mut self, query: &Query) {
        let feeders = self.feeders(query);
        let is_own = |input: &&Input| !feeders.iter().any(|feeder| self.lineages[feeder].inputs.contains(*input));
        for input in Vec::from_iter(self.lineages[&query.index].inputs.iter().filter(is_own).cloned()) {
            let node = match &input {
                Input::Table(source, table) => self.stored(source, &table.to_string()),
                Input::Source(source) => self.stored(source, ""),
                Input::Path(name) | Input::Connector(name) => self.node(name.clone(), format!("([{}])", label(name))),
            };
            self.edges.insert(format!("{node} --> q{}", query.index));
        }
        self.edges.extend(feeders.iter().map(|feeder| format!("q{feeder} --> q{}", query.index)));
        for destination in query.settings.known_destinations() {
            let node = match &destination.target {
                Target::Table(table) => self.stored(&destination.store, &table.to_string()),
                Target::File(path) => self.stored(&destination.store, &format!("Files/{path}")),
            };
            let method =
                query.settings.incremental.as_ref().map_or(destination.method.to_string(), |_| "incremental".into());
            self.edges.insert(format!("q{} ==>|{method}| {node}", query.index));
        }
    }

    /// One node for one table, by whichever connector and in whichever spelling it is reached.
    fn stored(&mut self, source: &SourceName, name: &str) -> String {
        let connections = &self.project.connections;
        let shown = connections.fabric_item(source).map_or_else(|| source.to_string(), str::to_owned);
        let store = connections.answering(source).map_or(&shown, |connection| &connection.name);
        let lowered = name.to_lowercase();
        let bare = ["dbo.", "public.", "main."].iter().find_map(|schema| lowered.strip_prefix(schema));
        let key = format!("{}\n{}", store.to_lowercase(), bare.unwrap_or(&lowered));
        let text = if name.is_empty() { shown } else { format!("{shown}: {name}") };
        self.node(key, format!("[({})]", label(&text)))
    }

    fn node(&mut self, key: String, shape: String) -> String {
        let entry = self.data.entry(key);
        let id = format!("d{}", entry.index());
        entry.or_insert_with(|| format!("{id}{shape}"));
        id
    }
}
