//! One aggregate, for all groups at once. Only those that need a group's values keep them.

use std::cmp::Ordering;
use std::rc::Rc;

use arrow::array::{Int64Array, UInt32Array};
use foldhash::HashMap;

use super::budget::Budget;
use super::computed::{self, Computed};
use super::distinct::Distinct;
use super::spill::integers;
use crate::plan::{Aggregate, AggregateOp, ColumnSet};
use crate::value::{Batch, Column, Data, Error, Key, Lazy, List, Number, Result, Value, Vector, ops};

pub(super) struct Aggregator {
    aggregate: Aggregate,
    arguments: Vec<Computed>,
    filter: Option<Computed>,
    /// Of the arguments, and then the group.
    distinct: Option<Distinct>,
    state: State,
    /// What the texts among the extremes take.
    text_bytes: usize,
    errors: Errors,
}

/// The M error that is each group's result: the first of the earliest stage, wherever the batches end.
type Errors = HashMap<u32, (Stage, Error)>;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Stage {
    Filter,
    Distinct,
    Aggregate,
}

enum State {
    Counts(Vec<i64>),
    /// With the number of values.
    Sums(Vec<(Number, i64)>),
    Extremes(Vec<Value>, Ordering),
    /// The arguments, and the group of each of their rows. They come in the order of their groups.
    Kept(Vec<Batch>, Vec<u32>),
}

impl State {
    fn of(aggregate: &Aggregate) -> State {
        let is_number = aggregate.arguments.first().is_some_and(|argument| argument.facts.ty.is_number());
        match aggregate.op {
            AggregateOp::Count | AggregateOp::NonNullCount => State::Counts(Vec::new()),
            AggregateOp::Sum | AggregateOp::Average if is_number => State::Sums(Vec::new()),
            AggregateOp::Min => State::Extremes(Vec::new(), Ordering::Less),
            AggregateOp::Max => State::Extremes(Vec::new(), Ordering::Greater),
            _ => State::Kept(Vec::new(), Vec::new()),
        }
    }
}

/// Whether it needs all values of a group at once. If so, it must be given one group's rows after the other's.
pub(super) fn keeps_values(aggregate: &Aggregate) -> bool {
    matches!(State::of(aggregate), State::Kept(..))
}

impl Aggregator {
    pub fn new(aggregate: &Aggregate, layout: &ColumnSet, budget: &Rc<Budget>) -> Aggregator {
        let width = aggregate.arguments.len() + 1;
        Aggregator {
            aggregate: aggregate.clone(),
            arguments: Computed::all(&aggregate.arguments, layout),
            filter: aggregate.filter.as_ref().map(|filter| Computed::new(filter, layout)),
            distinct: aggregate.distinct.then(|| Distinct::new((0..width).collect(), width, budget)),
            state: State::of(aggregate),
            text_bytes: 0,
            errors: HashMap::default(),
        }
    }

    /// About what it takes for so many groups, unless it [keeps values](keeps_values).
    pub fn bytes(&self, count: usize) -> usize {
        const ERROR_BYTES: usize = 256;
        count * 2 * size_of::<Value>() + self.text_bytes + self.errors.len() * ERROR_BYTES
    }

    /// Takes in a batch, whose rows belong to `groups`, of which there are now `count`.
    pub fn add(&mut self, layout: &ColumnSet, batch: &Batch, groups: &[u32], count: usize) -> Result<()> {
        let mut rows = (batch.clone(), groups.to_vec());
        if let Some(filter) = &self.filter {
            let tests = filter.column(layout, &batch.columns, batch.rows)?;
            rows = keep(&rows, &mut self.errors, Stage::Filter, |row| filter.holds(&tests.value(row)?))?;
        }
        rows.0 = Batch { columns: computed::columns(&self.arguments, layout, &rows.0)?, rows: rows.0.rows };
        if let Some(distinct) = &mut self.distinct {
            if rows.0.columns.iter().any(|column| column.as_vector().is_none()) {
                rows = keep(&rows, &mut self.errors, Stage::Distinct, |row| {
                    rows.0.columns.iter().try_for_each(|column| Key::of(&column.value(row)?).map(drop)).map(|()| true)
                })?;
            }
            let groups = Int64Array::from_iter_values(rows.1.iter().map(|group| i64::from(*group)));
            rows.0.columns.push(Column::Vector(Vector::Integer(groups)));
            rows = without_groups(distinct.push(rows.0)?);
        }
        self.accumulate(rows, count)
    }

    fn accumulate(&mut self, (arguments, groups): (Batch, Vec<u32>), count: usize) -> Result<()> {
        let first = arguments.columns.first();
        let errors = &mut self.errors;
        let mut each_value = |visit: &mut dyn FnMut(usize, Value) -> Result<()>| {
            groups.iter().enumerate().try_for_each(|(row, group)| {
                let value = first.map_or(Ok(Value::NULL), |column| column.value(row));
                let visited =
                    value.and_then(|value| if value.is_null() { Ok(()) } else { visit(*group as usize, value) });
                visited.or_else(|error| note(errors, *group, Stage::Aggregate, error))
            })
        };
        match &mut self.state {
            State::Counts(counts) => {
                counts.resize(count, 0);
                if self.aggregate.op == AggregateOp::Count {
                    groups.iter().for_each(|group| counts[*group as usize] += 1);
                    return Ok(());
                }
                each_value(&mut |group, _| {
                    counts[group] += 1;
                    Ok(())
                })
            }
            State::Sums(sums) => {
                sums.resize(count, (Number::Integer(0), 0));
                let mut add = |group: usize, number: Number| sums[group] = (sums[group].0 + number, sums[group].1 + 1);
                match first.and_then(Column::as_vector) {
                    Some(Vector::Double(array)) => add_all(&groups, array.iter(), add),
                    Some(Vector::Integer(array)) => add_all(&groups, array.iter(), add),
                    _ => each_value(&mut |group, value| value.as_number().map(|number| add(group, number)))?,
                }
                Ok(())
            }
            State::Extremes(best, wanted) => {
                best.resize(count, Value::NULL);
                each_value(&mut |group, value| {
                    if best[group].is_null() || ops::compare(&value, &best[group])? == *wanted {
                        self.text_bytes = self.text_bytes + text_bytes(&value) - text_bytes(&best[group]);
                        best[group] = value;
                    }
                    Ok(())
                })
            }
            State::Kept(batches, owners) => {
                owners.extend(&groups);
                batches.push(arguments.clone());
                crate::value::guard::check_items(owners.len())
            }
        }
    }

    pub fn finish(mut self, count: usize) -> Result<Column> {
        for batch in self.distinct.take().map(Distinct::finish).transpose()?.into_iter().flatten() {
            self.accumulate(without_groups(batch?), count)?;
        }
        let mut cells: Vec<Lazy> = match self.state {
            State::Counts(counts) => (0..count).map(|group| counts.get(group).copied().unwrap_or(0).into()).collect(),
            State::Sums(sums) => {
                let result = |(sum, values): (Number, i64)| {
                    if self.aggregate.op == AggregateOp::Average { sum / values.into() } else { sum }
                };
                (0..count)
                    .map(|group| sums.get(group).copied().filter(|(_, values)| *values > 0).map(result).into())
                    .collect()
            }
            State::Extremes(best, _) => (0..count).map(|group| best.get(group).cloned().into()).collect(),
            State::Kept(batches, owners) => {
                let sorted = Rc::new(Batch::collect(batches.into_iter().map(Ok), self.arguments.len())?);
                let (aggregate, mut end) = (Rc::new(self.aggregate.clone()), 0);
                let cell = |group: usize| {
                    let start = end;
                    end += owners[start..].iter().take_while(|owner| **owner as usize == group).count();
                    of_rows(&aggregate, &sorted, start..end)
                };
                (0..count).map(cell).collect::<Result<_>>()?
            }
        };
        for (group, (_, error)) in self.errors {
            cells[group as usize] = Lazy::from_result(Err(error.at(self.aggregate.span)))?;
        }
        Ok(Column::from_cells(cells))
    }
}

fn text_bytes(value: &Value) -> usize {
    if let Data::Text(text) = value.data() { text.size() } else { 0 }
}

/// Takes off the last column, which has each row's group.
fn without_groups(mut batch: Batch) -> (Batch, Vec<u32>) {
    let groups = batch.columns.pop().map(|groups| integers(&groups).iter().map(|group| *group as u32).collect());
    (batch, groups.unwrap_or_default())
}

fn add_all<T: Into<Number>>(
    groups: &[u32],
    numbers: impl Iterator<Item = Option<T>>,
    mut add: impl FnMut(usize, Number),
) {
    for (group, number) in groups.iter().zip(numbers) {
        if let Some(number) = number {
            add(*group as usize, number.into());
        }
    }
}

/// The aggregate of one group, whose arguments are the rows `range` of `sorted`.
fn of_rows(aggregate: &Rc<Aggregate>, sorted: &Rc<Batch>, range: std::ops::Range<usize>) -> Result<Lazy> {
    let (aggregate, sorted, start, count) = (aggregate.clone(), sorted.clone(), range.start, range.len());
    if let Some(template) = aggregate.template.clone() {
        return Ok(Lazy::new(move || Ok(template.fill(sorted.slice(start, count)).into())));
    }
    let items = List::counted(count, move |index| Ok(sorted.columns[0].cell(start + index)));
    match (aggregate.op, &aggregate.function) {
        (AggregateOp::Single, _) if count > 1 => {
            let error = Error::expression("Several values belong in one cell.")
                .with_help("Give Table.Pivot an aggregation function, such as List.Sum.");
            Lazy::from_result(Err(error.at(aggregate.span)))
        }
        (AggregateOp::Single, _) => Ok(items.get(0)?.unwrap_or_default()),
        (AggregateOp::Sum | AggregateOp::Average, Some(function)) => Lazy::from_result(function.call(&[items.into()])),
        _ => Ok(items.into()),
    }
}

/// The rows that pass a test. One for which it gives an M error passes that to its group.
fn keep(
    (batch, groups): &(Batch, Vec<u32>),
    errors: &mut Errors,
    stage: Stage,
    mut test: impl FnMut(usize) -> Result<bool>,
) -> Result<(Batch, Vec<u32>)> {
    let mut kept = Vec::new();
    for (row, group) in groups.iter().enumerate() {
        if test(row).or_else(|error| note(errors, *group, stage, error).map(|()| false))? {
            kept.push(row as u32);
        }
    }
    let groups = kept.iter().map(|row| groups[*row as usize]).collect();
    Ok((batch.take(&UInt32Array::from(kept)), groups))
}

fn note(errors: &mut Errors, group: u32, stage: Stage, error: Error) -> Result<()> {
    if !error.is_catchable() {
        return Err(error);
    }
    if errors.get(&group).is_none_or(|(known, _)| stage < *known) {
        errors.insert(group, (stage, error));
    }
    Ok(())
}
