//! Follows one query's columns back to its inputs, through its plan and its M.

use std::hash::{Hash, Hasher};

use foldhash::{HashMap, HashSet};

use super::graph::{Dependence, Point, closest};
use super::inputs::Role;
use super::names::Pieces;
use super::plans::Plans;
use super::stores::Stores;
use crate::plan::ColumnId;
use crate::syntax::Span;
use crate::syntax::ast::Expr;
use crate::value::Text;
use crate::workspace::Query;

/// What is wanted of a column that holds tables or records.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Pick {
    All,
    Field(Text),
    /// Only how many rows each table has.
    Count,
}

/// A piece of M, which equals only itself.
#[derive(Clone, Copy)]
pub struct Piece<'a>(pub &'a Expr);

/// How far the plans of the tables in a piece of M are trusted to say what it reads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Trust {
    Plans,
    /// Only a stored table ends the search.
    Scans,
}

/// Something that a column can depend on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Need<'a> {
    /// Outside the query, where the search ends.
    Input(Point),
    Cell(ColumnId, Pick),
    /// Of the plan node with this identity.
    Rows(usize),
    /// The tables that a piece of M could read once rows arrive.
    Tables(Piece<'a>, Trust),
    /// The values and files that it uses, which have become constants by the time there is a plan.
    Constants(Piece<'a>),
}

pub type Needs<'a> = Vec<(Need<'a>, Dependence)>;

pub struct Trace<'a, 't> {
    pub query: &'a Query,
    pub roles: &'a [Role],
    pub pieces: Pieces<'a>,
    /// Whether local tables were read in planning it.
    pub reads_local_tables: bool,
    /// The texts and field names in its M and in that of its tools.
    pub words: &'t HashSet<String>,
    /// The calls of `Table.AddColumn` whose function can reach the result only through that column.
    pub added: HashSet<Span>,
    pub plans: &'t mut Plans,
    pub stores: &'t mut Stores<'a>,
    pub known: HashMap<Need<'a>, Needs<'a>>,
}

impl PartialEq for Piece<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Piece<'_> {}

impl Hash for Piece<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

pub fn loosened(needs: Needs, how: Dependence) -> Needs {
    needs.into_iter().map(|(need, own)| (need, own.max(how))).collect()
}

impl<'a> Trace<'a, '_> {
    /// Gives `output` an edge from each input that `start` leads to.
    pub fn connect(&mut self, start: Needs<'a>, output: Point) {
        for (need, how) in closest(start, |need| self.needs(need)) {
            if let Need::Input(input) = need {
                self.stores.graph.connect(input, output, how);
            }
        }
    }

    fn needs(&mut self, need: &Need<'a>) -> Needs<'a> {
        if let Some(known) = self.known.get(need) {
            return known.clone();
        }
        let found = match need {
            Need::Input(_) => return Vec::new(),
            Need::Cell(id, pick) => self.cell(*id, pick),
            Need::Rows(node) => self.rows(*node),
            Need::Tables(Piece(expr), trust) => self.tables(expr, *trust),
            Need::Constants(Piece(expr)) => self.constants(expr),
        };
        self.known.insert(need.clone(), found.clone());
        found
    }

    /// Every table that the query's M leads to.
    pub fn everything(&self) -> Needs<'a> {
        Vec::from_iter(self.query.expr().map(|expr| (Need::Tables(Piece(expr), Trust::Scans), Dependence::Maybe)))
    }
}
