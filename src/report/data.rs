//! All that the page shows, as JSON.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use serde_json::{Value, json};

use super::code;
use super::layout::layout;
use super::secrets::Secrets;
use crate::check::{CheckOptions, Checker, QueryCheck};
use crate::diagnostic::{Diagnostic, Problem};
use crate::lineage::{self, Access, Dependence, Graph, Kind, Part, Point, closest};
use crate::refresh::{self, QueryStatus};
use crate::runtime::OpenProject;
use crate::workspace::{Body, Query};

struct Gatherer<'a> {
    project: &'a Rc<OpenProject>,
    graph: &'a Graph,
    /// The nodes that the page has, which it knows by their positions here.
    nodes: IndexSet<usize>,
    secrets: Secrets,
}

pub fn gather(project: &Rc<OpenProject>, options: &CheckOptions, access: Access) -> Result<Value, Problem> {
    let graph = lineage::build(project, access)?;
    let gatherer =
        Gatherer { project, graph: &graph, nodes: covered(project, &graph), secrets: Secrets::of(project, &graph) };
    let checker = Checker::new(project, &CheckOptions { skip_steps: false, ..options.clone() })?;
    let mut nodes = Vec::new();
    for (&index, position) in gatherer.nodes.iter().zip(gatherer.positions()) {
        let (node, query) = (&graph.nodes[index], project.queries.get(index));
        let query = query.map(|query| checker.check(query).map(|check| gatherer.query(query, &check))).transpose()?;
        nodes.push(json!({
            "kind": node.kind,
            "name": gatherer.secrets.scrub(project.queries.get(index).map_or(&node.name, |query| &query.name)),
            "place": gatherer.secrets.scrub(&gatherer.place(index)),
            "columns": Vec::from_iter(&node.columns),
            "isOpen": node.is_open,
            "isLoaded": !node.writers.is_empty(),
            "position": position,
            "query": query,
        }));
    }
    let damaged = project.damaged().map(|file| gatherer.secrets.scrub(&file.problem.to_string()));
    Ok(json!({
        "project": project.root.file_name().and_then(|name| name.to_str()),
        "time": project.now.local().to_string(),
        "version": env!("CARGO_PKG_VERSION"),
        "nodes": nodes,
        "edges": gatherer.edges(),
        "unreadable": Vec::from_iter(graph.unreadable.iter().filter_map(|node| gatherer.nodes.get_index_of(node))),
        "damaged": Vec::from_iter(damaged),
        "mayHideViews": graph.may_hide_views,
        "loads": if access == Access::Offline { Value::Null } else { gatherer.loads() },
    }))
}

/// The selected queries, what they load, and all that they read.
fn covered(project: &OpenProject, graph: &Graph) -> IndexSet<usize> {
    let mut inputs: HashMap<usize, Vec<(usize, Dependence)>> = HashMap::default();
    graph.edges.iter().for_each(|((from, to), how)| inputs.entry(to.node).or_default().push((from.node, *how)));
    let selected: HashSet<usize> = project.selected.iter().map(|query| query.index).collect();
    let is_wanted =
        |node: &usize| selected.contains(node) || graph.nodes[*node].writers.iter().any(|it| selected.contains(it));
    let wanted = (0..graph.nodes.len()).filter(is_wanted).map(|node| (node, Dependence::Values));
    let mut nodes: IndexSet<usize> =
        closest(wanted.collect(), |node| inputs.get(node).cloned().unwrap_or_default()).into_keys().collect();
    nodes.sort_unstable();
    nodes
}

impl Gatherer<'_> {
    fn place(&self, node: usize) -> String {
        match self.project.queries.get(node) {
            Some(query) => query.id.strip_suffix(&query.name).unwrap_or_default().trim_end_matches('/').to_owned(),
            None => self.graph.nodes[node].place.clone(),
        }
    }

    fn edges(&self) -> Vec<Value> {
        let part = |point: &Point| match point.part {
            Part::Column(column) => column as i64,
            Part::Rows => -1,
            Part::Whole => -2,
            Part::Text => -3,
            Part::Mention => -4,
        };
        let edge = |((from, to), how): (&(Point, Point), &Dependence)| {
            let (input, output) = (self.nodes.get_index_of(&from.node)?, self.nodes.get_index_of(&to.node)?);
            Some(json!([input, part(from), output, part(to), *how as u8]))
        };
        self.graph.edges.iter().filter_map(edge).collect()
    }

    /// For each node its layer and its height, unless it is not drawn.
    fn positions(&self) -> Vec<Option<(usize, f64)>> {
        let is_drawn = |node: &usize| self.graph.nodes[*node].serves_as.is_none();
        let drawn: IndexSet<usize> = self.nodes.iter().copied().filter(is_drawn).collect();
        // Every table may lead to an unknown one, which its name says well enough.
        let links = self.graph.edges.keys().filter(|(_, to)| self.graph.nodes[to.node].kind != Kind::Unknown);
        let links = links.filter_map(|(from, to)| drawn.get_index_of(&from.node).zip(drawn.get_index_of(&to.node)));
        let links: IndexSet<(usize, usize)> = links.filter(|(from, to)| from != to).collect();
        let positions = layout(drawn.len(), &Vec::from_iter(links));
        let position = |node| drawn.get_index_of(node).map(|at| (positions[at].layer, positions[at].height));
        self.nodes.iter().map(position).collect()
    }

    fn query(&self, query: &Query, check: &QueryCheck) -> Value {
        let scrub = |text: &String| self.secrets.scrub(text);
        let code = code::of(self.project, query, check, &self.secrets);
        let finding = |(at, found): (usize, &Diagnostic)| {
            let line = code.as_ref().and_then(|code| code.findings[at]);
            json!({
                "code": found.code,
                "severity": found.severity,
                "message": scrub(&found.message),
                "label": found.label.as_ref().map(scrub),
                "help": found.help.as_ref().map(scrub),
                "place": found.place.as_ref().map(ToString::to_string),
                "line": line,
                "isCut": check.is_cut(found),
            })
        };
        let statement = |(source, sql): (_, &String)| json!({ "source": scrub(source), "text": self.secrets.statement(query, sql) });
        json!({
            "id": scrub(&query.id),
            "file": query.file,
            "verdict": check.verdict,
            "target": check.target,
            "servesAs": self.graph.nodes[query.index].serves_as,
            "isBound": matches!(query.body, Body::Data(_)),
            "bucketFilter": check.bucket_filter,
            "code": code.as_ref().map(|it| json!({ "lines": it.lines, "firstLine": it.first_line, "steps": it.steps })),
            "statements": Vec::from_iter(check.sources.iter().zip(&check.sql).map(statement)),
            "cluster": check.cluster.as_ref().map(|cluster| scrub(&cluster.to_string())),
            "remainder": Vec::from_iter(check.remainder.iter().map(scrub)),
            "findings": Vec::from_iter(check.diagnostics.iter().enumerate().map(finding)),
        })
    }

    /// Each destination's buckets and runs. This asks the destinations.
    fn loads(&self) -> Value {
        let by_id: HashMap<&str, usize> = self.project.selected.iter().map(|it| (it.id.as_str(), it.index)).collect();
        let mut destinations: HashMap<usize, Vec<usize>> = HashMap::default();
        self.graph
            .destinations
            .iter()
            .rev()
            .for_each(|(query, node)| destinations.entry(*query).or_default().push(*node));
        let load = |mut status: QueryStatus| {
            let query = by_id.get(status.id.as_str())?;
            let node = destinations.get_mut(query).and_then(Vec::pop).and_then(|node| self.nodes.get_index_of(&node));
            let errors = status.runs.iter_mut().map(|run| &mut run.error).chain([&mut status.error]).flatten();
            errors.chain([&mut status.destination]).for_each(|text| *text = self.secrets.scrub(text));
            Some(json!({ "query": self.nodes.get_index_of(query), "node": node, "status": status }))
        };
        refresh::status(self.project).into_iter().filter_map(load).collect()
    }
}
