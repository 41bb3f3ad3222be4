//! SQL as a [`Pushdown`]. It takes an operator exactly, or not at all.

use std::any::Any;

use super::native;
use super::query::Query;
use crate::dialect::Dialect;
use crate::fold::{Answer, Beginning, Context, Outcome, Pushdown, Read, ResultColumn, Step};
use crate::plan::catalog::Source;
use crate::plan::{ColumnId, Operator, Scan, ScanTarget};
use crate::value::Result;

pub fn begin(scan: &Scan, dialect: Dialect, context: &mut Context) -> Result<Beginning> {
    Ok(match &scan.target {
        ScanTarget::Table(table) => Beginning::Table(Box::new(Query::table(scan, table, dialect, context))),
        ScanTarget::Native(query) => {
            let text = native::bind(dialect, query)?;
            let wrapped = Query::native(scan, query, &text, dialect, context).map(|query| Box::new(query) as _);
            Beginning::Native { as_written: Read::Statement { text, derived: None }, wrapped }
        }
    })
}

impl Query {
    /// The query that an operator with columns of its own makes of `inputs`, the first of which is this one.
    fn reshaped(&self, operator: &Operator, inputs: &[&Query], step: &mut Step) -> Outcome<Query> {
        let (needs, refusal) = (step.needs, step.context.no_equivalent(operator, self.language()));
        let query = match (operator, inputs, needs) {
            (Operator::Values { columns, rows }, ..) => self.values(columns, &rows.batch, step)?,
            (Operator::Group { keys, aggregates, .. }, ..) => {
                let mut query = self.clone();
                query.group(keys, aggregates, step.is_observed, step)?;
                query
            }
            (Operator::Unpivot { cells, attribute, value, .. }, ..) => {
                let mut query = self.clone();
                query.unpivot(cells, *attribute, *value, step)?;
                query
            }
            (Operator::Join { join, right_columns }, [left, right], [of_left, of_right]) => {
                Query::join([left, right], [of_left, of_right], join, right_columns, step)?
            }
            (Operator::Union { columns, .. }, ..) if inputs.len() == needs.len() => {
                Query::union(inputs, needs, columns, step)?
            }
            (Operator::Unnest { items, column, .. }, ..) => self.unnest(items, *column, refusal, step)?,
            (Operator::Local { inputs, columns, operator }, ..)
                if let (Some(fill), [(_, given)]) = (operator.fill(), inputs.as_slice()) =>
            {
                self.fill(given.iter().copied().zip(columns.iter().copied()), fill, refusal, step)?
            }
            _ => return Err(refusal),
        };
        query.check_width(step.width, step.context).map(|()| query)
    }
}

impl Pushdown for Query {
    fn language(&self) -> &'static str {
        "SQL"
    }

    fn source(&self) -> &Source {
        Query::source(self)
    }

    fn has(&self, column: ColumnId) -> bool {
        Query::has(self, column)
    }

    fn offer(&mut self, operator: &Operator, others: &[&dyn Pushdown], step: &mut Step) -> Answer {
        Answer::from(match operator {
            Operator::Filter { predicate, .. } => self.filter(predicate, step),
            Operator::Extend { column, value, .. } => {
                self.check_width(step.width, step.context).and_then(|()| self.extend(*column, value, step))
            }
            Operator::Sort { keys, .. } => self.sort(keys, step),
            Operator::Distinct { keys, .. } => self.distinct(keys, step),
            Operator::Index { column, start, step: increment, .. } => self.index(*column, *start, *increment, step),
            Operator::Slice { skip, take, .. } => self.slice(*skip, *take, step),
            _ => {
                let others = others.iter().filter_map(|other| (*other as &dyn Any).downcast_ref::<Query>());
                let inputs: Vec<&Query> = [&*self].into_iter().chain(others).collect();
                self.reshaped(operator, &inputs, step).map(|query| *self = query)
            }
        })
    }

    fn finish(&self, wanted: &[ColumnId], context: &Context) -> (Read, Vec<ResultColumn>) {
        let statement = self.statement(wanted, context);
        let columns = statement.columns.into_iter().map(|(id, schema)| ResultColumn { id, schema }).collect();
        (Read::Statement { text: statement.text, derived: Some(statement.derived) }, columns)
    }

    fn duplicate(&self) -> Box<dyn Pushdown> {
        Box::new(self.clone())
    }
}
