//! A value that is evaluated all through, and when two of them count as the same.

use std::cmp::Ordering;
use std::collections::VecDeque;
use std::fmt;

use crate::plan::{Operator, Plan, Relation};
use crate::value::{Data, Error, Key, Lazy, Number, Result, Text, Value, guard, print};

/// Wide enough for the rounding of doubles, and too narrow to hide a cent of a billion.
const TOLERANCE: f64 = 1e-12;
/// Contents are compared, shown and dropped by plain recursion.
const MAX_NESTING: usize = 200;

pub enum Contents {
    /// With the M that writes it.
    Single(Key, Option<Number>, String),
    Error(Error),
    List(Vec<Contents>),
    Record(Vec<(Text, Contents)>),
    Table(Rows),
}

pub struct Rows {
    pub columns: Vec<Text>,
    pub rows: Vec<Vec<Contents>>,
    pub is_ordered: bool,
}

/// Whether a sort decides the order of the rows. A merge, a group and an append promise none.
fn is_sorted(mut plan: &Plan) -> bool {
    use Operator::*;
    loop {
        plan = match &plan.operator {
            Sort { .. } => return true,
            Local { operator, .. } if matches!(operator.name(), "Table.Sort" | "Table.AddRankColumn") => return true,
            Local { inputs, .. } if inputs.len() == 1 => &inputs[0].0,
            Nest { join, .. } => &join.left,
            Filter { input, .. }
            | Extend { input, .. }
            | Slice { input, .. }
            | Distinct { input, .. }
            | Index { input, .. }
            | Unpivot { input, .. }
            | Unnest { input, .. }
            | Barrier { input }
            | Buffer { input, .. } => input,
            _ => return false,
        };
    }
}

fn is_close(left: Number, right: Number) -> bool {
    let (a, b) = (left.to_f64(), right.to_f64());
    let is_rounded = (a.fract() != 0.0 || b.fract() != 0.0) && left.survives_double() && right.survives_double();
    // A decimal is exact, so only the last digit of the double beside it may be off.
    let is_exact = matches!(left, Number::Decimal(_)) || matches!(right, Number::Decimal(_));
    let tolerance = if is_exact { 4.0 * f64::EPSILON } else { TOLERANCE };
    is_rounded && a.is_finite() && b.is_finite() && (a - b).abs() <= tolerance * a.abs().max(b.abs())
}

impl Contents {
    /// An error inside the value stays in its place. One that fails a whole table or list is passed on.
    pub fn of(value: &Value) -> Result<Contents> {
        Contents::nested(value, 0)
    }

    fn nested(value: &Value, depth: usize) -> Result<Contents> {
        guard::tick()?;
        if depth > MAX_NESTING {
            return Err(Error::limit(format!("A value of a test nests more than {MAX_NESTING} levels deep.")));
        }
        let part = |part: &Lazy| match part.force().and_then(|part| Contents::nested(&part, depth + 1)) {
            Err(error) if error.is_catchable() => Ok(Contents::Error(error)),
            contents => contents,
        };
        Ok(match value.data() {
            Data::List(list) => Contents::List(list.to_vec()?.iter().map(part).collect::<Result<_>>()?),
            Data::Record(record) => {
                let fields = record.iter().map(|(name, value)| Ok((name.clone(), part(value)?)));
                Contents::Record(fields.collect::<Result<_>>()?)
            }
            Data::Table(table) => {
                let rows = table.rows()?.map(|row| row?.values().iter().map(part).collect());
                Contents::Table(Rows {
                    columns: table.column_names()?.to_vec(),
                    rows: rows.collect::<Result<_>>()?,
                    is_ordered: is_sorted(&Relation::from_value(value)?.plan),
                })
            }
            Data::Function(_) => Contents::Single(Key::of(value)?, None, print::preview(value)),
            _ => Contents::Single(Key::of(value)?, value.as_number().ok(), print::source(value)?),
        })
    }

    /// `self` is what was expected. An expected error is met by one whose message holds its message.
    pub fn is_met_by(&self, actual: &Contents) -> bool {
        match (self, actual) {
            (Contents::Single(key, number, _), Contents::Single(own_key, own_number, _)) => {
                key == own_key || number.zip(*own_number).is_some_and(|(left, right)| is_close(left, right))
            }
            (Contents::Error(error), Contents::Error(own)) => own.to_string().contains(error.message()),
            (Contents::List(items), Contents::List(own)) => {
                items.len() == own.len() && items.iter().zip(own).all(|(item, own)| item.is_met_by(own))
            }
            (Contents::Record(fields), Contents::Record(own)) => {
                let is_met =
                    |(name, value): &(Text, Contents)| field(own, name).is_some_and(|own| value.is_met_by(own));
                fields.len() == own.len() && fields.iter().all(is_met)
            }
            (Contents::Table(expected), Contents::Table(actual)) => {
                let pair = TablePair::new(expected, actual);
                pair.has_same_columns() && pair.unmatched() == Default::default() && pair.first_out_of_order().is_none()
            }
            _ => false,
        }
    }

    /// Says whether the order of rows counts, in it and in every table that it holds.
    pub fn set_ordered(&mut self, is_ordered: bool) {
        match self {
            Contents::Single(..) | Contents::Error(_) => {}
            Contents::List(items) => items.iter_mut().for_each(|item| item.set_ordered(is_ordered)),
            Contents::Record(fields) => fields.iter_mut().for_each(|(_, value)| value.set_ordered(is_ordered)),
            Contents::Table(table) => {
                table.is_ordered = is_ordered;
                table.rows.iter_mut().flatten().for_each(|cell| cell.set_ordered(is_ordered));
            }
        }
    }

    /// Adds the errors that it is or holds.
    pub fn errors<'a>(&'a self, found: &mut Vec<&'a Error>) {
        match self {
            Contents::Single(..) => {}
            Contents::Error(error) => found.push(error),
            Contents::List(items) => items.iter().for_each(|item| item.errors(found)),
            Contents::Record(fields) => fields.iter().for_each(|(_, value)| value.errors(found)),
            Contents::Table(table) => table.rows.iter().flatten().for_each(|cell| cell.errors(found)),
        }
    }

    /// Any order in which cells that are the same stand together.
    fn order(&self, other: &Contents) -> Ordering {
        let rank = |cell| match cell {
            &Contents::Single(_, Some(number), _) => (0, number.to_f64(), ""),
            Contents::Single(_, None, text) => (1, 0.0, text.as_str()),
            // The longest message is the hardest to meet, so it chooses first.
            Contents::Error(error) => (2, -(error.message().len() as f64), ""),
            _ => (3, 0.0, ""),
        };
        let (left, right) = (rank(self), rank(other));
        left.0.cmp(&right.0).then(left.1.total_cmp(&right.1)).then(left.2.cmp(right.2))
    }
}

pub fn field<'a>(fields: &'a [(Text, Contents)], name: &Text) -> Option<&'a Contents> {
    fields.iter().find(|(own, _)| own == name).map(|(_, value)| value)
}

/// Two tables, seen through the columns that both have.
pub struct TablePair<'a> {
    pub columns: Vec<&'a Text>,
    pub expected: Vec<Vec<&'a Contents>>,
    pub actual: Vec<Vec<&'a Contents>>,
    tables: (&'a Rows, &'a Rows),
}

pub fn is_row_met(expected: &[&Contents], actual: &[&Contents]) -> bool {
    expected.iter().zip(actual).all(|(cell, own)| cell.is_met_by(own))
}

impl<'a> TablePair<'a> {
    pub fn new(expected: &'a Rows, actual: &'a Rows) -> TablePair<'a> {
        let columns: Vec<&Text> = expected.columns.iter().filter(|name| actual.columns.contains(name)).collect();
        let rows = |table: &'a Rows| {
            let positions = columns.iter().filter_map(|name| table.columns.iter().position(|own| own == *name));
            let positions: Vec<usize> = positions.collect();
            table.rows.iter().map(|row| positions.iter().map(|at| &row[*at]).collect()).collect()
        };
        TablePair { expected: rows(expected), actual: rows(actual), columns, tables: (expected, actual) }
    }

    fn has_same_columns(&self) -> bool {
        self.tables.0.columns.len() == self.columns.len() && self.tables.1.columns.len() == self.columns.len()
    }

    /// The positions of the expected rows, and of the actual ones, that the other table lacks.
    pub fn unmatched(&self) -> (Vec<usize>, Vec<usize>) {
        // Sorted, a row finds its match at the front of those that are left.
        let sorted = |rows: &[Vec<&Contents>]| {
            let mut positions: Vec<usize> = (0..rows.len()).collect();
            positions.sort_by(|left, right| {
                let mut orders = rows[*left].iter().zip(&rows[*right]).map(|(left, right)| left.order(right));
                orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
            });
            positions
        };
        let (mut missing, mut extra) = (sorted(&self.expected), VecDeque::from(sorted(&self.actual)));
        missing.retain(|row| {
            let found = extra.iter().position(|own| is_row_met(&self.expected[*row], &self.actual[*own]));
            found.and_then(|at| extra.remove(at)).is_none()
        });
        let mut extra = Vec::from(extra);
        missing.sort_unstable();
        extra.sort_unstable();
        (missing, extra)
    }

    /// If the order counts, the first position at which the rows differ.
    pub fn first_out_of_order(&self) -> Option<usize> {
        let mut rows = self.expected.iter().zip(&self.actual).filter(|_| self.tables.1.is_ordered);
        rows.position(|(expected, actual)| !is_row_met(expected, actual))
    }
}

/// As M.
impl fmt::Display for Contents {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn braced(items: impl Iterator<Item = String>) -> String {
            format!("{{{}}}", items.collect::<Vec<_>>().join(", "))
        }
        let list = |items: &Vec<Contents>| braced(items.iter().map(Contents::to_string));
        formatter.write_str(&match self {
            Contents::Single(_, _, text) => text.clone(),
            Contents::Error(error) => format!("error {}", print::text_source(error.message())),
            Contents::List(items) => list(items),
            Contents::Record(fields) => {
                let fields = fields.iter().map(|(name, value)| format!("{} = {value}", print::field_name(name)));
                format!("[{}]", fields.collect::<Vec<_>>().join(", "))
            }
            Contents::Table(Rows { columns, rows, .. }) => {
                let names = braced(columns.iter().map(|name| print::text_source(name)));
                format!("#table({names}, {})", braced(rows.iter().map(list)))
            }
        })
    }
}
