//! Grouping. Groups come out in the order of their first rows, and each aggregate sees its rows in their order.

use std::rc::Rc;

use arrow::array::Int64Array;

use super::aggregate::{self, Aggregator};
use super::budget::Budget;
use super::clusters::Clusters;
use super::keys::{Keys, Numbered};
use super::order::By;
use super::pile::{Held, Pile};
use super::sort::Sorter;
use super::spill::{Runs, integers};
use super::{BATCH_BYTES, Keyed, Stream, stream};
use crate::plan::{Aggregate, ColumnId, ColumnSet, Expr};
use crate::value::{Batch, Batches, Column, Result, Vector};

struct Grouping {
    layout: ColumnSet,
    keys: Vec<usize>,
    /// The columns of the layout, and then the keys that are computed.
    width: usize,
    aggregates: Vec<Aggregate>,
    budget: Rc<Budget>,
}

/// The groups that are in memory.
struct Groups<'a> {
    layout: &'a ColumnSet,
    /// The columns that are taken from each group's first row.
    shown: Vec<usize>,
    first_rows: Held,
    aggregators: Vec<Aggregator>,
}

pub(super) fn group(
    input: Stream,
    keys: &[(ColumnId, Expr)],
    aggregates: &[(ColumnId, Aggregate)],
    wanted: &ColumnSet,
    budget: &Rc<Budget>,
) -> Result<Stream> {
    let (ids, aggregates): (Vec<_>, Vec<_>) = aggregates.iter().filter(|(id, _)| wanted.contains(id)).cloned().unzip();
    let (layout, input) = (input.layout.clone(), Keyed::new(input, keys.iter().map(|(_, key)| key)));
    let grouping = Grouping { layout, keys: input.keys, width: input.width, aggregates, budget: budget.clone() };
    let batches = match keys {
        [] => grouping.total(input.batches)?,
        _ if grouping.aggregates.iter().any(aggregate::keeps_values) => grouping.by_sorting(input.batches)?,
        _ => grouping.by_hashing(input.batches)?,
    };
    Ok(Stream { layout: ids.into_iter().chain(keys.iter().map(|(id, _)| *id)).collect(), batches })
}

impl Grouping {
    fn start(&self, shown: Vec<usize>) -> Groups<'_> {
        let aggregator = |aggregate| Aggregator::new(aggregate, &self.layout, &self.budget);
        let aggregators = self.aggregates.iter().map(aggregator).collect();
        Groups { layout: &self.layout, shown, first_rows: Held::default(), aggregators }
    }

    /// One row, even of no input.
    fn total(self, batches: Batches) -> Result<Batches> {
        let mut aggregators = self.start(Vec::new()).aggregators;
        for batch in batches {
            let batch = batch?;
            let groups = vec![0; batch.rows];
            aggregators.iter_mut().try_for_each(|aggregator| aggregator.add(&self.layout, &batch, &groups, 1))?;
        }
        let columns = aggregators.into_iter().map(|aggregator| aggregator.finish(1)).collect::<Result<_>>()?;
        Ok(Batch { columns, rows: 1 }.into_stream())
    }

    /// For aggregates that take no more memory as a group grows.
    fn by_hashing(self, batches: Batches) -> Result<Batches> {
        let mut keys = Keys::new(self.keys.clone(), &self.budget);
        let groups = self.start(self.keys.clone()).fill(&mut keys, batches)?;
        let (overflow, mut share) = (keys.finish()?, self.budget.share());
        share.holds(groups.first_rows.rows, groups.bytes());
        let in_memory = stream::holding(groups.finish()?, share);
        if overflow.is_empty() {
            return Ok(in_memory);
        }
        Ok(Box::new(in_memory.chain(stream::lazily(move || {
            let width = self.aggregates.len() + self.keys.len();
            let mut runs = Runs::new(vec![By::ascending(width)], &self.budget);
            let with_position = [&self.keys[..], &[self.width]].concat();
            overflow.drain(|keys, rows| runs.write(self.start(with_position.clone()).fill(keys, rows)?.finish()?))?;
            runs.merge(width)
        }))))
    }

    /// Brings the rows of each group together, so that only a few groups are in memory at once.
    fn by_sorting(self, batches: Batches) -> Result<Batches> {
        let mut sorter = Sorter::new(vec![By::ascending(self.width)], self.width + 1, usize::MAX, &self.budget);
        let mut label_rows = |keys: &mut Keys, rows: Batches| {
            // A group's label is its number or, if it comes from disk, the position of its first row.
            let mut labels: Vec<i64> = Vec::new();
            for batch in rows {
                let Numbered { mut batch, numbers, firsts, count } = keys.admit(batch?, size_of_val(&labels[..]))?;
                match batch.columns.drain(self.width..).next() {
                    Some(own) => labels.extend(firsts.values().iter().map(|row| integers(&own)[*row as usize])),
                    None => labels.extend(labels.len() as i64..count as i64),
                }
                let own = Int64Array::from_iter_values(numbers.iter().map(|number| labels[*number as usize]));
                batch.columns.push(Column::Vector(Vector::Integer(own)));
                sorter.push(batch)?;
            }
            Ok(())
        };
        let mut keys = Keys::new(self.keys.clone(), &self.budget);
        label_rows(&mut keys, batches)?;
        keys.finish()?.drain(label_rows)?;
        let mut clusters = Clusters::new(sorter.finish(self.width + 1)?, self.width);
        Ok(stream::flatten(move || {
            let mut groups = self.start(self.keys.clone());
            clusters.next(|rows| groups.add(&rows))?.then(|| groups.finish()).transpose()
        }))
    }
}

impl Groups<'_> {
    fn bytes(&self) -> usize {
        self.first_rows.bytes + self.aggregators.iter().map(|own| own.bytes(self.first_rows.rows)).sum::<usize>()
    }

    fn fill(mut self, keys: &mut Keys, batches: Batches) -> Result<Self> {
        for batch in batches {
            self.add(&keys.admit(batch?, self.bytes())?)?;
        }
        Ok(self)
    }

    fn add(&mut self, rows: &Numbered) -> Result<()> {
        if !rows.firsts.is_empty() {
            self.first_rows.push(rows.batch.select(&self.shown).take(&rows.firsts));
        }
        self.aggregators.iter_mut().try_for_each(|own| own.add(self.layout, &rows.batch, &rows.numbers, rows.count))
    }

    /// The aggregates, and then the columns that are shown.
    fn finish(self) -> Result<Batches> {
        let rows = self.first_rows.rows;
        let columns = self.aggregators.into_iter().map(|aggregator| aggregator.finish(rows)).collect::<Result<_>>()?;
        let (aggregates, mut start) = (Batch { columns, rows }, 0);
        let first_rows = Pile::new(self.first_rows, self.shown.len());
        Ok(stream::map(first_rows.stream(Vec::from_iter(0..rows as u32).into(), BATCH_BYTES), move |shown| {
            let mut batch = aggregates.slice(start, shown.rows);
            start += shown.rows;
            batch.columns.extend(shown.columns);
            Ok(batch)
        }))
    }
}
