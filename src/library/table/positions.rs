//! Keeping, dropping and inserting rows by where they stand.

use std::collections::VecDeque;
use std::iter;
use std::rc::Rc;

use super::construct::cells_of;
use super::local::{Reads, keeping_columns, or_assumed, rows_at, step, stream};
use crate::library::arguments::CountOrCondition::{self, Condition, Count};
use crate::library::list::selection::is_kept_in_turn;
use crate::library::registry::{Call, Definition, define};
use crate::plan::{Facts, Field, Relation};
use crate::value::{Batch, Batches, Error, Function, Names, Record, Result, Rope, Value, guard};

pub static FUNCTIONS: &[Definition] = &[
    define!(
        "Table.AlternateRows(table as table, offset as number, skip as number, take as number) as table",
        alternate,
        "Keeps `offset` rows, and then in turn drops `skip` and keeps `take`."
    ),
    define!(
        "Table.FirstValue(table as table, optional default as any) as any",
        first_value,
        "Gives the first cell of the first row, or the default if there is none."
    ),
    define!(
        "Table.InsertRows(table as table, offset as number, rows as list) as table",
        |call: &Call, table: Relation, offset: usize, rows: Vec<Record>| replace(call, table, offset, 0, rows),
        "Puts records in as rows at a position."
    ),
    define!(
        "Table.Last(table as table, optional default as any) as any",
        last,
        "Gives the last row, or the default if there is none."
    ),
    define!(
        "Table.LastN(table as table, countOrCondition as any) as table",
        |call: &Call, table: Relation, which: CountOrCondition| at_end(call, &table, which, true),
        "Keeps so many rows from the end, or those after the last that fails a condition."
    ),
    define!(
        "Table.RemoveLastN(table as table, optional countOrCondition as any) as table",
        |call: &Call, table: Relation, which: Option<CountOrCondition>| {
            at_end(call, &table, which.unwrap_or(CountOrCondition::ONE), false)
        },
        "Drops the last row, or so many, or those after the last that fails a condition."
    ),
    define!(
        "Table.RemoveRows(table as table, offset as number, optional count as nullable number) as table",
        remove,
        "Drops `count` rows, or one, from a position."
    ),
    define!("Table.Repeat(table as table, count as number) as table", repeat, "Combines `count` copies of a table."),
    define!(
        "Table.ReplaceRows(table as table, offset as number, count as number, rows as list) as table",
        replace,
        "Puts records in the place of `count` rows from a position."
    ),
    define!("Table.ReverseRows(table as table) as table", reverse, "Lists the rows from last to first."),
    define!(
        "Table.SingleRow(table as table) as record",
        single_row,
        "Gives the only row, and fails if there is none or more than one."
    ),
];

fn first_value(table: Relation, default: Value) -> Result<Value> {
    let Some(first) = table.fields()?.first() else { return Ok(default) };
    table.select(vec![first.clone()])?.row(0)?.map_or(Ok(default), |row| row.field(&first.name))
}

fn single_row(call: &Call, table: Relation) -> Result<Record> {
    let rows = table.slice(0, Some(2), call.span()).read_all()?;
    match rows.rows {
        1 => Ok(rows.record(&table.names()?, 0)),
        0 => Err(Error::expression("The table has no row.")),
        _ => Err(Error::expression("The table has more than one row.")),
    }
}

fn last(call: &Call, table: Relation, default: Value) -> Result<Value> {
    let row = match table.in_memory() {
        Some(rows) => table.row(rows.count().saturating_sub(1))?,
        None => at_end(call, &table, CountOrCondition::ONE, true).row(0)?,
    };
    Ok(row.map_or(default, Value::from))
}

/// A step that gives each row at most once, so that the table's keys still hold.
pub fn subset(
    call: &Call,
    table: &Relation,
    reads: Reads,
    run: impl Fn(Batches, &[usize]) -> Result<Batches> + 'static,
) -> Relation {
    keeping_columns(call, table, reads, run).with_keys(table.keys().to_vec())
}

/// The names of the columns, for a step's closure. That of an assumed schema never runs.
pub fn listed_names(table: &Relation) -> Names {
    table.listed_fields().iter().map(|field| field.name.clone()).collect()
}

fn keep_positions(call: &Call, table: &Relation, is_kept: impl Fn(usize) -> bool + Copy + 'static) -> Relation {
    subset(call, table, Reads::Wanted, move |input, _| {
        let mut before = 0;
        Ok(Box::new(input.map(move |batch| {
            let batch = batch?;
            let kept = rows_at(&batch, (0..batch.rows).filter(|row| is_kept(before + row)));
            before += batch.rows;
            Ok(kept)
        })))
    })
}

fn alternate(call: &Call, table: Relation, offset: usize, skip: usize, take: usize) -> Relation {
    keep_positions(call, &table, move |position| is_kept_in_turn(position, offset, skip, take))
}

fn remove(call: &Call, table: Relation, offset: usize, count: Option<usize>) -> Relation {
    let count = count.unwrap_or(1);
    if offset == 0 {
        return table.slice(count as u64, None, call.span());
    }
    let kept = |all: Rope<_>| all.slice(0, offset).join(&all.slice(offset.saturating_add(count), usize::MAX));
    if let Some(kept) = table.pieces().and_then(kept) {
        let fields = table.listed_fields().iter().map(Field::reissued).collect();
        return table.of_pieces(fields, kept).with_keys(table.keys().to_vec());
    }
    keep_positions(call, &table, move |position| position < offset || position - offset >= count)
}

/// How many of `rows` meet the condition before one does not.
fn count_while(batch: &Batch, rows: impl Iterator<Item = usize>, names: &Names, condition: &Function) -> Result<usize> {
    let mut count = 0;
    for row in rows {
        if !guard::for_rows(|| condition.test(&[batch.record(names, row).into()]))? {
            break;
        }
        count += 1;
    }
    Ok(count)
}

/// The rows before the first that fails a condition.
pub fn take_while(call: &Call, table: &Relation, condition: Function) -> Relation {
    let names = listed_names(table);
    subset(call, table, Reads::All, move |mut input, _| {
        let (names, condition, mut has_ended) = (names.clone(), condition.clone(), false);
        stream(move || {
            let Some(batch) = (!has_ended).then(|| input.next()).flatten().transpose()? else { return Ok(None) };
            let count = count_while(&batch, 0..batch.rows, &names, &condition)?;
            has_ended = count < batch.rows;
            Ok(Some(batch.slice(0, count)))
        })
    })
}

/// The rows from the first that fails a condition.
pub fn skip_while(call: &Call, table: &Relation, condition: Function) -> Relation {
    let names = listed_names(table);
    subset(call, table, Reads::All, move |input, _| {
        let (names, condition, mut is_skipping) = (names.clone(), condition.clone(), true);
        Ok(Box::new(input.map(move |batch| {
            let batch = batch?;
            let count = if is_skipping { count_while(&batch, 0..batch.rows, &names, &condition)? } else { 0 };
            is_skipping &= count == batch.rows;
            Ok(batch.slice(count, usize::MAX))
        })))
    })
}

/// Keeps only the last rows, or all but those.
fn at_end(call: &Call, table: &Relation, which: CountOrCondition, keep: bool) -> Relation {
    let names = listed_names(table);
    match which {
        Count(count) => subset(call, table, Reads::Wanted, move |input, _| hold_back(input, count, keep)),
        Condition(condition) => subset(call, table, Reads::All, move |input, wanted| {
            let all = Batch::collect(input, wanted.len())?;
            let start = all.rows - count_while(&all, (0..all.rows).rev(), &names, &condition)?;
            Ok(if keep { all.slice(start, usize::MAX) } else { all.slice(0, start) }.into_stream())
        }),
    }
}

/// Holds the last `count` rows that it has seen, and gives either those or the ones that it lets go.
fn hold_back(input: Batches, count: usize, give_held: bool) -> Result<Batches> {
    let (mut input, mut held, mut rows) = (input.fuse(), VecDeque::<Batch>::new(), 0);
    stream(move || {
        loop {
            if let Some(oldest) = held.pop_front_if(|_| rows > count) {
                let released = oldest.slice(0, rows - count);
                if released.rows < oldest.rows {
                    held.push_front(oldest.slice(released.rows, usize::MAX));
                }
                rows -= released.rows;
                if !give_held {
                    return Ok(Some(released));
                }
            } else if let Some(batch) = input.next().transpose()? {
                guard::poll()?;
                guard::check_items(rows)?;
                rows += batch.rows;
                held.push_back(batch);
            } else {
                return Ok(held.pop_front().filter(|_| give_held));
            }
        }
    })
}

fn reverse(call: &Call, table: Relation) -> Relation {
    subset(call, &table, Reads::Wanted, |input, wanted| {
        let all = Batch::collect(input, wanted.len())?;
        Ok(rows_at(&all, (0..all.rows).rev()).into_stream())
    })
}

fn repeat(call: &Call, table: Relation, times: usize) -> Relation {
    keeping_columns(call, &table, Reads::Wanted, move |input, wanted| {
        let all = Batch::collect(input, wanted.len())?;
        let copies = if all.rows == 0 { 0 } else { times };
        Ok(Box::new(iter::repeat_n(all, copies).flat_map(Batch::into_stream)))
    })
}

/// The fields of a step that gives the rows of `table` and those of `added`.
pub fn fields_with(table: &Relation, added: &Batch) -> Vec<Field> {
    let widened = |(field, column): (&Field, _)| {
        field.reissued().edit(|field| field.facts = field.facts.union(Facts::of_column(column)))
    };
    table.listed_fields().iter().zip(&added.columns).map(widened).collect()
}

/// Records as rows of a table, which must have each of their fields.
pub fn as_rows(table: &Relation, records: &[Record]) -> Result<Batch> {
    let names = table.names()?;
    let row = |record: &Record| {
        record.names().iter().try_for_each(|name| names.position(name).map(drop).ok_or_else(|| table.missing(name)))?;
        cells_of(record, &names, false)
    };
    Ok(Batch::from_rows(records.iter().map(row).collect::<Result<_>>()?, names.len()))
}

fn replace(call: &Call, table: Relation, offset: usize, count: usize, records: Vec<Record>) -> Result<Relation> {
    or_assumed(call, &[&table], as_rows(&table, &records).and_then(|rows| splice(call, &table, offset, count, rows)))
}

/// Puts `added` in the place of `count` rows from `offset`. It reads the table once.
pub fn splice(call: &Call, table: &Relation, offset: usize, count: usize, added: Batch) -> Result<Relation> {
    let fields = fields_with(table, &added);
    if let Some(rows) = table.in_memory().filter(|rows| offset <= rows.count()) {
        let (pieces, new_rows) = (&rows.pieces, added.rows);
        let start = pieces.slice(0, offset).join(&Rope::of(Rc::new(added.clone()), new_rows));
        if let Some(all) = start.and_then(|start| start.join(&pieces.slice(offset.saturating_add(count), usize::MAX))) {
            return Ok(table.of_pieces(fields, all));
        }
    }
    Ok(step(call, table, fields, Reads::Wanted, move |mut input, wanted| {
        let (mut added, mut pushed_back) = (Some(added.select(wanted)), None);
        let (mut to_keep, mut to_drop) = (offset, count);
        stream(move || {
            if let Some(added) = added.take_if(|_| to_keep == 0) {
                return Ok(Some(added));
            }
            let Some(batch) = pushed_back.take().map(Ok).or_else(|| input.next()).transpose()? else {
                let past_end = || Error::expression(format!("The position {offset} is past the end of the table."));
                return added.take().map_or(Ok(None), |_| Err(past_end()));
            };
            let batch: Batch = batch;
            if to_keep > 0 {
                let kept = batch.slice(0, to_keep);
                to_keep -= kept.rows;
                pushed_back = (kept.rows < batch.rows).then(|| batch.slice(kept.rows, usize::MAX));
                return Ok(Some(kept));
            }
            let dropped = to_drop.min(batch.rows);
            to_drop -= dropped;
            Ok(Some(batch.slice(dropped, usize::MAX)))
        })
    }))
}
