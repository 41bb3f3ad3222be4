//! Finds the column, the table or the query that a user names.

use super::graph::{Dependence, Graph, Kind, Node, Part, Point};
use super::stores::DEFAULT_SCHEMAS;
use crate::diagnostic::{Diagnostic, Problem};

pub struct Subject {
    pub node: usize,
    /// `None` for all of it.
    pub column: Option<usize>,
    /// Whether any query is known to read it.
    pub is_known: bool,
}

/// The ways of writing a node's name, the full one first.
fn spellings(node: &Node) -> Vec<String> {
    let separators: &[char] = if node.kind == Kind::Table { &['.'] } else { &['/', '\\'] };
    let endings = node.name.match_indices(separators).map(|(at, _)| node.name[at + 1..].to_owned());
    let placed = (!node.place.is_empty()).then(|| format!("{}/{}", node.place, node.name));
    let schemas = DEFAULT_SCHEMAS.iter().filter(|_| node.kind == Kind::Table && !node.name.contains('.'));
    let others = placed.into_iter().chain(schemas.map(|schema| format!("{schema}{}", node.name))).chain(endings);
    [node.name.clone()].into_iter().chain(others.filter(|name| !name.is_empty())).collect()
}

/// The column in `table.column` or `table[column]`, and `Some(None)` for the table alone.
fn column_after<'a>(text: &'a str, table: &str) -> Option<Option<&'a str>> {
    let (start, rest) = text.split_at_checked(table.len())?;
    let column = rest.strip_prefix('.').or_else(|| rest.strip_prefix('[')?.strip_suffix(']'));
    (start.to_lowercase() == table.to_lowercase() && (rest.is_empty() || column.is_some())).then_some(column)
}

impl Subject {
    pub fn points(&self, graph: &Graph) -> Vec<Point> {
        let all = (0..graph.nodes[self.node].columns.len()).map(Part::Column).chain([Part::Rows, Part::Text]);
        let parts: Vec<Part> = self.column.map_or_else(|| all.collect(), |column| vec![Part::Column(column)]);
        parts.into_iter().map(|part| part.of(self.node)).collect()
    }
}

impl Graph {
    /// All that `text` fits best. A column of a table whose schema is assumed is added to the graph.
    pub fn find(&mut self, text: &str) -> Result<Vec<Subject>, Problem> {
        let (mut fits, mut lacking) = (Vec::new(), None);
        let named =
            self.nodes.iter().enumerate().filter(|(_, node)| !matches!(node.kind, Kind::Native | Kind::Unknown));
        for (at, node) in named {
            let in_folder = text.strip_prefix(node.name.trim_end_matches(['/', '\\']));
            if node.kind == Kind::File && in_folder.is_some_and(|rest| rest.starts_with(['/', '\\'])) {
                fits.push((1, at, None));
            }
            for (order, spelling) in spellings(node).iter().enumerate() {
                let Some(column) = column_after(text, spelling) else { continue };
                let is_exact = order == 0 && text.starts_with(spelling);
                match column {
                    Some(name) if node.similar(name).is_none() && !node.is_open && !node.columns.is_empty() => {
                        lacking = lacking.or(Some((node, name)));
                    }
                    // That it has the column is only assumed, so a table that is known to have it counts as well.
                    Some(name) if node.similar(name).is_none() => fits.push((1, at, column.filter(|_| node.is_open))),
                    _ => fits.push((u8::from(!is_exact), at, column)),
                }
                break;
            }
        }
        let Some(best) = fits.iter().map(|(rank, ..)| *rank).min() else {
            return match lacking {
                Some((node, name)) => Err(Diagnostic::usage(format!("{} has no column `{name}`", node.label()))
                    .suggest(name, node.columns.iter().map(String::as_str))
                    .into()),
                None => self.unknown(text).map(|subject| vec![subject]),
            };
        };
        let mut subjects = Vec::new();
        for (_, node, name) in fits.into_iter().filter(|(rank, ..)| *rank == best) {
            let own = &mut self.nodes[node];
            let column = name.map(|name| {
                let known = own.position(name).or_else(|| own.similar(name));
                known.unwrap_or_else(|| own.columns.insert_full(name.to_owned()).0)
            });
            subjects.push(Subject { node, column, is_known: true });
        }
        self.spread_names();
        Ok(subjects)
    }

    /// What no query is known to read may still be read under a name that only a run can tell.
    fn unknown(&mut self, text: &str) -> Result<Subject, Problem> {
        let readers = Vec::from_iter((0..self.nodes.len()).filter(|node| self.nodes[*node].kind == Kind::Unknown));
        if readers.is_empty() {
            let names = || self.nodes.iter().filter(|node| node.kind != Kind::Native).map(|node| node.name.as_str());
            let table = text.rsplit_once('.').map(|(table, _)| table);
            let meant = table.filter(|table| crate::value::error::nearest(table, names()).is_some()).unwrap_or(text);
            let unread = Diagnostic::usage(format!("no query reads, loads or is called `{text}`"));
            return Err(unread
                .help("Write it as TABLE, TABLE.COLUMN, QUERY or QUERY.COLUMN.")
                .suggest(meant, names())
                .into());
        }
        let node = self.add(Kind::Table, text, "");
        for reader in readers {
            self.connect(Part::Whole.of(node), Part::Rows.of(reader), Dependence::Maybe);
        }
        Ok(Subject { node, column: None, is_known: false })
    }
}
