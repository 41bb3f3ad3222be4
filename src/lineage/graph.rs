//! The graph of a project's tables and columns.

use std::hash::Hash;
use std::rc::Rc;

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Query,
    Table,
    /// A file or a folder.
    File,
    Web,
    /// A table of a semantic model.
    Model,
    /// A native query.
    Native,
    /// Whatever the M reaches under a name that only a run can tell.
    Unknown,
}

/// How one thing depends on another, from the closest way to the loosest. A path is as loose as its loosest edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Dependence {
    /// Its values are made from it.
    Values,
    /// It decides which rows there are, or their order.
    Rows,
    /// It goes into something that hides what it reads.
    Maybe,
    /// The M names it and uses none of its values.
    Name,
}

pub struct Node {
    pub kind: Kind,
    /// Of a query, its id.
    pub name: String,
    /// The store of a table, or the model.
    pub place: String,
    pub columns: IndexSet<String>,
    /// Whether it may have other columns too.
    pub is_open: bool,
    /// What it is, if it is a parameter, a function, a database or another value that only serves tables.
    pub serves_as: Option<&'static str>,
    /// The queries that load it.
    pub writers: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Part {
    Column(usize),
    /// Which rows there are, and their order. Every column depends on it.
    Rows,
    /// It depends on the rows and on every column. A value that is no table has only this.
    Whole,
    /// The M of a function or of a database. It depends on nothing: what it reads is traced in each query that uses it.
    Text,
    /// The M of a query, as far as it only names a column. Nothing depends on it.
    Mention,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Point {
    pub node: usize,
    pub part: Part,
}

/// Columns that go from one node to another under their own names, whichever they turn out to be.
pub(super) struct Passage {
    pub from: usize,
    pub to: usize,
    pub lets_through: Rc<dyn Fn(&str) -> bool>,
}

#[derive(Default)]
pub struct Graph {
    /// The queries come first, each at its index in the project.
    pub nodes: Vec<Node>,
    /// From an input to what depends on it. Those within a node, which [`Part`] describes, are left out.
    pub edges: IndexMap<(Point, Point), Dependence>,
    /// Each query with each of its destinations, in the order of its settings.
    pub destinations: Vec<(usize, usize)>,
    /// The queries that do not parse, and so may depend on anything.
    pub unreadable: Vec<usize>,
    /// Whether a table was read of which it is not known whether it is a view.
    pub may_hide_views: bool,
    pub(super) passages: Vec<Passage>,
}

impl Part {
    pub fn of(self, node: usize) -> Point {
        Point { node, part: self }
    }
}

impl Node {
    /// The column of this name. Only M tells names apart by their case.
    pub(super) fn position(&self, name: &str) -> Option<usize> {
        self.columns.get_index_of(name).or_else(|| self.similar(name).filter(|_| self.kind != Kind::Query))
    }

    pub(super) fn similar(&self, name: &str) -> Option<usize> {
        let name = name.trim().to_lowercase();
        self.columns.iter().position(|own| own.trim().to_lowercase() == name)
    }

    pub fn label(&self) -> String {
        if self.place.is_empty() { self.name.clone() } else { format!("{} in {}", self.name, self.place) }
    }
}

/// All that `start` leads to, each by its closest path.
pub fn closest<T: Clone + Eq + Hash>(
    start: Vec<(T, Dependence)>,
    mut next: impl FnMut(&T) -> Vec<(T, Dependence)>,
) -> IndexMap<T, Dependence> {
    let (mut found, mut pending) = (IndexMap::new(), [const { Vec::new() }; 4]);
    start.into_iter().for_each(|(item, how)| pending[how as usize].push((item, how)));
    while let Some((item, how)) = pending.iter_mut().find_map(Vec::pop) {
        if found.contains_key(&item) {
            continue;
        }
        for (other, step) in next(&item) {
            pending[how.max(step) as usize].push((other, how.max(step)));
        }
        found.insert(item, how);
    }
    found
}

impl Graph {
    pub(super) fn add(&mut self, kind: Kind, name: &str, place: &str) -> usize {
        let (name, place) = (name.to_owned(), place.to_owned());
        let (columns, writers) = Default::default();
        self.nodes.push(Node { kind, name, place, columns, is_open: false, serves_as: None, writers });
        self.nodes.len() - 1
    }

    /// The column of this name, which is added if it is new.
    pub(super) fn column(&mut self, node: usize, name: &str) -> Point {
        let own = &mut self.nodes[node];
        Part::Column(own.position(name).unwrap_or_else(|| own.columns.insert_full(name.to_owned()).0)).of(node)
    }

    pub(super) fn connect(&mut self, from: Point, to: Point, how: Dependence) {
        self.edges.entry((from, to)).and_modify(|known| *known = how.min(*known)).or_insert(how);
    }

    /// Takes each known name through the passages, in both directions.
    pub(super) fn spread_names(&mut self) {
        let mut touching: HashMap<usize, Vec<usize>> = HashMap::default();
        for (at, passage) in self.passages.iter().enumerate() {
            [passage.from, passage.to].into_iter().for_each(|node| touching.entry(node).or_default().push(at));
        }
        let mut nodes = Vec::from_iter(touching.keys().copied());
        nodes.sort_unstable();
        let columns = |node: usize| self.nodes[node].columns.iter().map(move |name| (node, name.clone()));
        let (mut names, mut next) = (IndexSet::<(usize, String)>::from_iter(nodes.into_iter().flat_map(columns)), 0);
        while let Some((node, name)) = names.get_index(next).cloned() {
            next += 1;
            for &at in &touching[&node] {
                let Passage { from, to, lets_through } = &self.passages[at];
                let (from, to) = (*from, *to);
                if lets_through(&name) && (self.nodes[from].is_open || self.nodes[from].position(&name).is_some()) {
                    let (input, output) = (self.column(from, &name), self.column(to, &name));
                    self.connect(input, output, Dependence::Values);
                    names.extend([(from, name.clone()), (to, name.clone())]);
                }
            }
        }
    }

    /// All that depends on `changed`, which is among it.
    pub fn affected_by(&self, changed: &[Point]) -> IndexMap<Point, Dependence> {
        let mut readers: HashMap<Point, Vec<(Point, Dependence)>> = HashMap::default();
        self.edges.iter().for_each(|((from, to), how)| readers.entry(*from).or_default().push((*to, *how)));
        let unreadable = self.unreadable.iter().map(|node| (Part::Whole.of(*node), Dependence::Maybe));
        let start = changed.iter().map(|point| (*point, Dependence::Values)).chain(unreadable);
        closest(start.collect(), |point| {
            let mut next = readers.get(point).cloned().unwrap_or_default();
            if point.part == Part::Rows {
                let columns = 0..self.nodes[point.node].columns.len();
                next.extend(columns.map(|column| (Part::Column(column).of(point.node), Dependence::Rows)));
            }
            if matches!(point.part, Part::Rows | Part::Column(_)) {
                next.push((Part::Whole.of(point.node), Dependence::Values));
            }
            next
        })
    }
}
