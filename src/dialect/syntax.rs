//! How an engine spells names, constants and the clauses of a statement.

use sqlparser::ast::Query;

use super::{ColumnSchema, Semantics};
use crate::value::Scalar;

#[derive(Clone, Copy)]
pub struct Names {
    /// For messages.
    pub title: &'static str,
    /// The word for `--dialect`.
    pub language: &'static str,
    /// The word in the lock file, and for the setting `flavor`. No two dialects share it.
    pub flavor: &'static str,
}

pub struct Clauses {
    /// What goes before and after a name. The second is doubled within it.
    pub quotes: [char; 2],
    /// Without schemas, `s.t` is one name.
    pub has_schemas: bool,
    /// With catalogs, the schema `c.s` is two names.
    pub has_catalogs: bool,
    pub paging: Paging,
    /// The most that a limit and an offset may add up to.
    pub most_rows: u64,
    /// What a window is sorted by if any order will do.
    pub any_order: &'static str,
    /// What follows the order in the window of `ROW_NUMBER`.
    pub numbering_frame: &'static str,
    /// Whether `ORDER BY` takes an aggregate or a window that is not one of the columns, and after `DISTINCT` a
    /// column by the name that it had.
    pub sorts_by_unselected_totals: bool,
    pub rows: Rows,
    pub full_join: FullJoin,
    /// Whether `HAVING` takes the expressions that are grouped by.
    pub has_keys_in_having: bool,
    /// The aggregate that counts in 64 bits.
    pub count: &'static str,
    /// The operator that divides integers and drops the remainder.
    pub whole_division: &'static str,
    /// What follows the type of a column that takes null.
    pub nullable: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Paging {
    /// `LIMIT` and `OFFSET`. `all` is the limit that stands for none, if `OFFSET` needs one.
    Limit { all: Option<&'static str> },
    /// `TOP`, or else `OFFSET` and `FETCH` after an `ORDER BY`.
    TopOrOffset,
    /// `TOP` alone.
    Top,
}

/// How rows are written into a statement.
#[derive(Clone, Copy, PartialEq)]
pub enum Rows {
    /// `VALUES`, with the names of the columns after the alias.
    NamedValues,
    /// `VALUES`, whose columns are called `column1` and so on.
    NumberedValues,
    /// A `UNION ALL` of one `SELECT` for each.
    Selects,
}

#[derive(Clone, Copy, PartialEq)]
pub enum FullJoin {
    OnAnything,
    /// Only on what can be hashed or merged.
    OnEqualities,
    Absent,
}

pub trait Syntax: Sync {
    fn names(&self) -> Names;

    fn semantics(&self) -> Semantics;

    fn clauses(&self) -> Clauses;

    /// Whether a derived table keeps this name for a column, if it is not too long and has no control character.
    fn keeps_name(&self, name: &str) -> bool;

    /// A text constant. If the engine cannot hold the text, it fails the statement.
    fn quoted_text(&self, text: &str) -> String;

    /// The constant, or `None` when the engine has none of exactly that value.
    fn constant(&self, value: &Scalar) -> Option<String>;

    /// A cast of `value`, if the driver does not read `column` exactly without one.
    fn readable(&self, value: &str, column: &ColumnSchema) -> Option<String>;

    /// How a statement that is only shown marks a value that is not known yet.
    fn placeholder(&self, number: usize) -> String;

    /// For reading native queries.
    fn grammar(&self) -> &'static dyn sqlparser::dialect::Dialect;

    /// The statement that gives a batch the variable `@name`, if batches have variables.
    fn declaration(&self, name: &str, value: &Scalar, constant: &str) -> Option<String>;

    /// Why a native `SELECT` cannot be a derived table, if it cannot.
    fn objection_to_nesting(&self, query: &Query) -> Option<&'static str>;
}
