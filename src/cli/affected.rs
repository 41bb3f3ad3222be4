//! `pqfold graph --affected-by`.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashSet;
use serde::Serialize;

use super::Outcome;
use super::output::{self, counted, one_line};
use super::status::Format;
use crate::lineage::{self, Access, Dependence, Graph, Kind, Part, Subject};
use crate::runtime::OpenProject;

const WORDS: [(Dependence, &str, &str); 4] = [
    (Dependence::Values, "values", "made from it"),
    (Dependence::Rows, "rows", "it decides which rows there are, or their order: a filter, a join, a group or a sort"),
    (Dependence::Maybe, "maybe", "it goes into a function or a native query that hides what it reads"),
    (Dependence::Name, "name", "the M names it and uses none of its values"),
];

const HEADINGS: [(Role, &str, &str); 4] = [
    (Role::Query, "query", "queries"),
    (Role::View, "view", "views"),
    (Role::Destination, "destination", "destinations"),
    (Role::Model, "model table", "model tables"),
];

#[derive(Serialize)]
struct Answer<'a> {
    subjects: Vec<Named<'a>>,
    affected: Vec<Affected<'a>>,
    /// Whether no table that is read could be a view whose inputs are not known.
    views_known: bool,
}

#[derive(Serialize)]
struct Named<'a> {
    kind: Kind,
    name: &'a str,
    place: Option<&'a str>,
    column: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    Query,
    View,
    Destination,
    Model,
}

#[derive(Serialize)]
struct Affected<'a> {
    kind: Role,
    name: &'a str,
    place: Option<&'a str>,
    /// The closest of all its parts.
    dependence: Dependence,
    /// Set if its rows depend on the subject, and so every column, also one that an assumed schema does not list.
    rows: Option<Dependence>,
    columns: Vec<AffectedColumn<'a>>,
    #[serde(skip)]
    label: String,
}

#[derive(Serialize)]
struct AffectedColumn<'a> {
    name: &'a str,
    dependence: Dependence,
}

pub fn run(project: &Rc<OpenProject>, access: Access, subject: &str, format: Format) -> Outcome {
    let mut graph = lineage::build(project, access)?;
    let subjects = graph.find(subject)?;
    if subjects.iter().any(|subject| !subject.is_known) {
        output::warn_once(&format!("no query is known to read `{subject}`, so these are only those that could"));
    }
    let answer = answer(project, &graph, &subjects);
    match format {
        Format::Json => output::json(&answer)?,
        Format::Text => output::line(&describe(&answer))?,
    }
    if graph.may_hide_views && access != Access::Connect {
        output::note(
            "hint: a view counts as a table here. With --connect, the sources are asked what their views read.",
        );
    } else if graph.may_hide_views {
        output::warn_once("a source could not be asked what its views read, so they count as tables");
    }
    Ok(true)
}

fn answer<'a>(project: &OpenProject, graph: &'a Graph, subjects: &[Subject]) -> Answer<'a> {
    let changed: Vec<_> = subjects.iter().flat_map(|subject| subject.points(graph)).collect();
    let mut by_node: BTreeMap<usize, BTreeMap<Part, Dependence>> = BTreeMap::new();
    let is_subject: HashSet<_> =
        changed.iter().copied().chain(subjects.iter().map(|it| Part::Whole.of(it.node))).collect();
    for (point, how) in graph.affected_by(&changed).into_iter().filter(|(point, _)| !is_subject.contains(point)) {
        by_node.entry(point.node).or_default().insert(point.part, how);
    }
    let selected: HashSet<usize> = project.selected.iter().map(|query| query.index).collect();
    let place = |node: usize| Some(graph.nodes[node].place.as_str()).filter(|place| !place.is_empty());
    let affected = |(at, parts): (usize, BTreeMap<Part, Dependence>)| {
        let node = &graph.nodes[at];
        let is_loaded = node.writers.iter().any(|writer| selected.contains(writer));
        let kind = match node.kind {
            Kind::Query if selected.contains(&at) => Role::Query,
            Kind::Model if is_loaded => Role::Model,
            Kind::Table | Kind::File if is_loaded => Role::Destination,
            Kind::Table if node.writers.is_empty() => Role::View,
            _ => return None,
        };
        let column = |(part, dependence): (&Part, &Dependence)| match part {
            Part::Column(column) => Some(AffectedColumn { name: &node.columns[*column], dependence: *dependence }),
            _ => None,
        };
        Some(Affected {
            kind,
            name: &node.name,
            place: place(at),
            dependence: *parts.iter().filter(|(part, _)| **part != Part::Rows).map(|(_, how)| how).min()?,
            rows: parts.get(&Part::Rows).map(|how| Dependence::Rows.max(*how)),
            columns: parts.iter().filter_map(column).collect(),
            label: node.label(),
        })
    };
    let mut affected: Vec<Affected> = by_node.into_iter().filter_map(affected).collect();
    affected.sort_by_key(|entry| entry.kind);
    let named = |subject: &Subject| {
        let node = &graph.nodes[subject.node];
        let column = subject.column.map(|column| node.columns[column].as_str());
        Named { kind: node.kind, name: &node.name, place: place(subject.node), column }
    };
    Answer { subjects: subjects.iter().map(named).collect(), affected, views_known: !graph.may_hide_views }
}

/// For each way in which it depends on the subject, the columns that do.
fn ways(entry: &Affected) -> Vec<(Dependence, String)> {
    let is_only_way = |how| entry.columns.iter().all(|column| column.dependence == how);
    let way = |(how, ..): &(Dependence, &str, &str)| {
        let names = Vec::from_iter(entry.columns.iter().filter(|it| it.dependence == *how).map(|it| one_line(it.name)));
        let columns = match entry.rows == Some(*how) {
            true if is_only_way(*how) => "every column".to_owned(),
            true => "every other column".to_owned(),
            false if !names.is_empty() => names.join(", "),
            false if entry.rows.is_some() || !entry.columns.is_empty() || entry.dependence != *how => return None,
            false if *how == Dependence::Name => "no column".to_owned(),
            false => "its result".to_owned(),
        };
        Some((*how, columns))
    };
    WORDS.iter().filter_map(way).collect()
}

fn describe(answer: &Answer) -> String {
    let subject = |Named { kind, name, place, column }: &Named| {
        let lead = if *kind == Kind::Query { "the query " } else { "" };
        let place = place.map(|place| format!(" in {place}")).unwrap_or_default();
        one_line(&column.map_or_else(|| format!("{lead}{name}{place}"), |it| format!("{it} of {lead}{name}{place}")))
    };
    let subjects = Vec::from_iter(answer.subjects.iter().map(subject)).join(", or on ");
    let count = |(role, one, many): &(Role, &str, &str)| {
        let count = answer.affected.iter().filter(|entry| entry.kind == *role).count();
        (count > 0).then(|| counted(count, one, many))
    };
    let mut counts: Vec<String> = HEADINGS.iter().filter_map(count).collect();
    let Some(last) = counts.pop() else { return format!("Nothing depends on {subjects}.") };
    let all = if counts.is_empty() { last } else { format!("{} and {last}", counts.join(", ")) };
    let verb = if answer.affected.len() == 1 { "depends" } else { "depend" };
    let (mut lines, mut used) = (vec![format!("{all} {verb} on {subjects}."), String::new()], HashSet::default());
    for entry in &answer.affected {
        let heading = HEADINGS.iter().filter(|(role, ..)| *role == entry.kind);
        lines.extend(heading.map(|(_, role, _)| format!("{role} {}", one_line(&entry.label))));
        for (how, columns) in ways(entry) {
            used.insert(how);
            lines.push(format!("  {:6}  {columns}", WORDS[how as usize].1));
        }
    }
    lines.push(String::new());
    lines.extend(
        WORDS.iter().filter(|(how, ..)| used.contains(how)).map(|(_, word, meaning)| format!("{word}: {meaning}")),
    );
    lines.join("\n")
}
