//! Filling nulls from a neighbouring row, and clearing what repeats the row above.

use arrow::array::UInt32Array;

use super::local::{Reads, filling, step};
use crate::library::registry::{Call, Definition, define};
use crate::plan::{Fill, Relation};
use crate::value::{Batch, Column, Key, Lazy, Result, Text};

pub static FUNCTIONS: &[Definition] = &[
    define!(
        "Table.ClearDown(table as table, columns as list) as table",
        clear_down,
        "Makes some columns null in each row where all of them repeat the row above."
    ),
    define!(
        "Table.FillDown(table as table, columns as list) as table",
        fill_down,
        "Replaces each null in some columns with the nearest value above it."
    ),
    define!(
        "Table.FillUp(table as table, columns as list) as table",
        fill_up,
        "Replaces each null in some columns with the nearest value below it."
    ),
];

/// For each listed column, whether it is one of `names`.
fn chosen(table: &Relation, names: &[Text]) -> Result<Vec<bool>> {
    let ids = names.iter().map(|name| Ok(table.field(name)?.id)).collect::<Result<foldhash::HashSet<_>>>()?;
    Ok(table.listed_fields().iter().map(|field| ids.contains(&field.id)).collect())
}

/// An error is a value like any other here: it stays, and it fills.
fn is_null(column: &Column, row: usize) -> Result<bool> {
    match column.as_vector() {
        Some(vector) => Ok(vector.is_null(row)),
        None => Ok(Lazy::from_result(column.value(row))?.peek().is_some_and(|value| value.is_null())),
    }
}

/// Fills each null from the last value before it, in the order of `rows`.
fn filled(column: &Column, rows: impl Iterator<Item = usize>) -> Result<Column> {
    let (mut sources, mut latest) = (vec![None; column.len()], None);
    for row in rows {
        if !is_null(column, row)? {
            latest = Some(row as u32);
        }
        sources[row] = latest;
    }
    Ok(column.take(&UInt32Array::from(sources)))
}

fn fill_down(call: &Call, table: Relation, names: Vec<Text>) -> Result<Relation> {
    let chosen = chosen(&table, &names)?;
    Ok(filling(call, &table, Fill { is_down: true, chosen: chosen.clone() }, move |input, wanted| {
        // For each column to fill, its position and the last cell of the batch before.
        let mut carried: Vec<(usize, Option<Column>)> =
            (0..wanted.len()).filter(|at| chosen[wanted[*at]]).map(|at| (at, None)).collect();
        Ok(Box::new(input.map(move |batch| {
            let mut batch = batch?;
            for (at, last) in carried.iter_mut().filter(|_| batch.rows > 0) {
                let column = &batch.columns[*at];
                let whole = last.as_ref().map_or_else(|| column.clone(), |last| Column::concat(&[last, column]));
                let whole = filled(&whole, 0..whole.len())?;
                *last = Some(whole.slice(whole.len() - 1, 1));
                batch.columns[*at] = whole.slice(whole.len() - batch.rows, batch.rows);
            }
            Ok(batch)
        })))
    }))
}

fn fill_up(call: &Call, table: Relation, names: Vec<Text>) -> Result<Relation> {
    let chosen = chosen(&table, &names)?;
    Ok(filling(call, &table, Fill { is_down: false, chosen: chosen.clone() }, move |input, wanted| {
        let mut all = Batch::collect(input, wanted.len())?;
        for (column, _) in all.columns.iter_mut().zip(wanted).filter(|(_, position)| chosen[**position]) {
            *column = filled(column, (0..all.rows).rev())?;
        }
        Ok(all.into_stream())
    }))
}

fn clear_down(call: &Call, table: Relation, names: Vec<Text>) -> Result<Relation> {
    let chosen = chosen(&table, &names)?;
    let fields = table.listed_fields().iter().zip(&chosen);
    let fields = fields.map(|(field, chosen)| if *chosen { field.reissued().or_null() } else { field.reissued() });
    let (fields, positions) = (fields.collect(), Vec::from_iter((0..chosen.len()).filter(|at| chosen[*at])));
    Ok(step(call, &table, fields, Reads::All, move |input, _| {
        let (positions, mut above) = (positions.clone(), None);
        Ok(Box::new(input.map(move |batch| {
            let mut batch = batch?;
            let source = |row: usize| {
                let key = positions.iter().map(|at| Key::of(&batch.columns[*at].value(row)?));
                let key = key.collect::<Result<Vec<Key>>>()?;
                let is_new = above.as_ref() != Some(&key);
                above = Some(key);
                Ok(is_new.then_some(row as u32))
            };
            let sources = (0..batch.rows).map(source).collect::<Result<UInt32Array>>()?;
            positions.iter().for_each(|at| batch.columns[*at] = batch.columns[*at].take(&sources));
            Ok(batch)
        })))
    }))
}
