//! Takes rows out of a table. Files never change, so one that loses some of its rows is written again.

use std::collections::HashMap;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Int64Array, RecordBatch};
use arrow::compute::{cast, filter_record_batch, interleave};
use arrow::datatypes::DataType as ArrowType;

use super::read::{Reader, fault};
use super::schema::{Column, Schema};
use super::sink::Sink;
use super::statistics::{Statistics, order};
use super::table::DataFile;
use crate::connect::{Range, Result, Scope};
use crate::syntax::ast::BinaryOp;
use crate::value::interchange::{export, import};
use crate::value::{Scalar, Vector};

/// More buckets than this share files, which would otherwise be many and small.
const MOST_RUNS: usize = 64;

/// Some rows of a file, counted as [`Reader::read`] gives them.
#[derive(Clone, Default)]
pub struct Rows {
    bits: Vec<u64>,
}

impl Rows {
    pub fn insert(&mut self, row: usize) {
        self.bits.resize(self.bits.len().max(row / 64 + 1), 0);
        self.bits[row / 64] |= 1 << (row % 64);
    }

    pub fn contains(&self, row: usize) -> bool {
        self.bits.get(row / 64).is_some_and(|word| word >> (row % 64) & 1 == 1)
    }

    pub fn is_empty(&self) -> bool {
        self.bits.is_empty()
    }

    pub fn count(&self) -> u64 {
        self.bits.iter().map(|word| u64::from(word.count_ones())).sum()
    }

    pub fn add(&mut self, other: &Rows) {
        self.bits.resize(self.bits.len().max(other.bits.len()), 0);
        self.bits.iter_mut().zip(&other.bits).for_each(|(word, other)| *word |= other);
    }
}

/// A file, and the rows that it loses.
pub struct Edit {
    pub file: DataFile,
    pub loses_all: bool,
    pub lost: Rows,
}

impl Edit {
    pub fn new(file: DataFile) -> Edit {
        Edit { file, loses_all: false, lost: Rows::default() }
    }

    pub fn loses(&self, row: usize) -> bool {
        self.loses_all || self.lost.contains(row)
    }

    pub fn is_change(&self) -> bool {
        self.loses_all || !self.lost.is_empty()
    }
}

/// The buckets that a load replaces.
pub struct Ranges {
    pub column: Column,
    position: usize,
    ranges: Vec<Range>,
    takes_nulls: bool,
    /// Each start and each end, in the unit that the column stores.
    edges: Vec<i64>,
}

fn counts(array: &dyn Array) -> Result<Int64Array> {
    Ok(cast(array, &ArrowType::Int64).map_err(fault)?.as_primitive().clone())
}

impl Ranges {
    pub fn new(schema: &Schema, scope: &Scope) -> Result<Ranges> {
        let Scope { column, ranges, takes_nulls } = scope.clone();
        let (position, column) = (schema.position(&column)?, schema.column(&column)?.clone());
        let edges =
            ranges.iter().flat_map(|range| [Some(&range.start), range.end.as_ref()]).flatten().cloned().collect();
        let edges = export(&Vector::from_scalars(edges), column.arrow_type()?).map_err(|unfit| fault(unfit.reason))?;
        Ok(Ranges { column, position, ranges, takes_nulls, edges: counts(&edges)?.values().to_vec() })
    }

    /// Odd inside a range, and even between two.
    fn edges_passed(&self, value: i64) -> usize {
        self.edges.partition_point(|edge| *edge <= value)
    }

    /// For each row of the table's columns, a number that only rows of nearby buckets share.
    pub fn runs(&self, batch: &RecordBatch) -> Result<Vec<usize>> {
        let width = 2 * self.ranges.len().div_ceil(MOST_RUNS).max(1);
        let run = |value: Option<i64>| value.map_or(0, |value| self.edges_passed(value).div_ceil(width));
        Ok(counts(batch.column(self.position))?.iter().map(run).collect())
    }

    /// Marks the rows of a file that lie in a range. Only a file that straddles an edge is read.
    pub fn clear(&self, reader: Reader, edit: &mut Edit) -> Result<()> {
        let bounds = Statistics::of(&edit.file).bounds(&self.column);
        let ends_before = |range: &Range| range.end.as_ref().is_some_and(|end| !bounds.may_pass(BinaryOp::Less, end));
        let later = &self.ranges[self.ranges.partition_point(ends_before)..];
        let touched = &later[..later.partition_point(|range| bounds.may_pass(BinaryOp::GreaterOrEqual, &range.start))];
        if touched.is_empty() && !(self.takes_nulls && bounds.may_hold_null) {
            return Ok(());
        }
        let loses_values = touched.first().zip(touched.last()).is_some_and(|(first, last)| {
            order(&first.start, &bounds.low).is_some_and(|order| order.is_le())
                && last.end.as_ref().is_none_or(|end| order(&bounds.high, end).is_some_and(|order| order.is_lt()))
                && touched.windows(2).all(|pair| pair[0].end.as_ref() == Some(&pair[1].start))
        });
        edit.loses_all = (self.takes_nulls || !bounds.may_hold_null) && (loses_values || !bounds.may_hold_value);
        if edit.loses_all {
            return Ok(());
        }
        let mut row = 0;
        for batch in reader.read(&edit.file, &[&self.column])? {
            for value in &counts(batch?.column(0))? {
                if value.map_or(self.takes_nulls, |value| self.edges_passed(value) % 2 == 1) {
                    edit.lost.insert(row);
                }
                row += 1;
            }
        }
        edit.loses_all = (0..row).all(|row| edit.lost.contains(row));
        Ok(())
    }
}

/// Some columns of some rows of a file.
pub fn pick(reader: Reader, file: &DataFile, columns: &[&Column], rows: &Rows) -> Result<Vec<RecordBatch>> {
    let mut start = 0;
    let pick = |batch: Result<RecordBatch>| {
        let batch = batch?;
        start += batch.num_rows();
        select(&batch, start - batch.num_rows(), |row| rows.contains(row))
    };
    reader.read(file, columns)?.map(pick).collect()
}

/// The values of one column in some rows of a file.
pub fn values(reader: Reader, file: &DataFile, column: &Column, rows: &Rows) -> Result<Vec<Scalar>> {
    let mut values = Vec::new();
    for batch in pick(reader, file, &[column], rows)? {
        values.extend(import(batch.column(0)).map_err(|unfit| fault(unfit.reason))?.iter());
    }
    Ok(values)
}

fn select(batch: &RecordBatch, start: usize, is_kept: impl Fn(usize) -> bool) -> Result<RecordBatch> {
    let mask: BooleanArray = (start..start + batch.num_rows()).map(|row| Some(is_kept(row))).collect();
    filter_record_batch(batch, &mask).map_err(fault)
}

/// The values that merged rows keep in the columns that the query lacks.
#[derive(Default)]
pub struct Inherited {
    /// The positions of those columns in the table.
    pub columns: Vec<usize>,
    pub batches: Vec<RecordBatch>,
    /// For each loaded file and each of its rows that has an older one, a batch and a row in it.
    pub sources: HashMap<usize, HashMap<usize, (usize, usize)>>,
}

impl Inherited {
    fn fill(&self, file: usize, start: usize, batch: RecordBatch) -> Result<RecordBatch> {
        let Some(sources) = self.sources.get(&file) else { return Ok(batch) };
        let source = |row| sources.get(&(start + row)).copied().unwrap_or((self.batches.len(), row));
        let sources: Vec<_> = (0..batch.num_rows()).map(source).collect();
        let mut arrays: Vec<ArrayRef> = batch.columns().to_vec();
        for (index, position) in self.columns.iter().enumerate() {
            let older = self.batches.iter().map(|older| older.column(index).as_ref());
            let parts: Vec<&dyn Array> = older.chain([batch.column(*position).as_ref()]).collect();
            arrays[*position] = interleave(&parts, &sources).map_err(fault)?;
        }
        RecordBatch::try_new(batch.schema(), arrays).map_err(fault)
    }
}

/// Writes the rows that a file keeps. `inherited` comes with the number of a loaded file.
pub fn copy_rest(
    reader: Reader,
    schema: &Schema,
    edit: &Edit,
    inherited: Option<(&Inherited, usize)>,
    sink: &mut Sink,
) -> Result<()> {
    if edit.loses_all {
        return Ok(());
    }
    let mut start = 0;
    for batch in reader.read(&edit.file, &schema.columns.iter().collect::<Vec<_>>())? {
        let mut batch = batch?;
        if let Some((inherited, file)) = inherited {
            batch = inherited.fill(file, start, batch)?;
        }
        sink.write(&select(&batch, start, |row| !edit.lost.contains(row))?)?;
        start += batch.num_rows();
    }
    Ok(())
}
