//! An M value as library users see it.

use std::collections::VecDeque;
use std::fmt;
use std::rc::Rc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;

use crate::diagnostic::Problem;
use crate::library;
use crate::plan::Relation;
use crate::runtime::Evaluation;
use crate::value::{self, Batches, DataType, Error, Names, VectorBatch, interchange, print};

/// The result of an evaluation. M is lazy, so whatever looks inside one can still fail.
#[derive(Clone)]
pub struct Value {
    pub(crate) inner: value::Value,
    pub(crate) evaluation: Rc<Evaluation>,
}

/// The rows of a table, read as they are asked for. It ends after its first error.
pub struct RecordBatches {
    schema: SchemaRef,
    sample: VecDeque<VectorBatch>,
    rest: Option<Vectors>,
    rows_given: u64,
    evaluation: Rc<Evaluation>,
}

/// A table's batches with every cell evaluated. An error cell names its row and column.
pub(crate) struct Vectors {
    names: Names,
    batches: Batches,
    rows_read: usize,
}

impl Value {
    pub(crate) fn of(evaluation: &Rc<Evaluation>, result: value::Result<value::Value>) -> Result<Value, Problem> {
        let inner = result.map_err(|error| evaluation.problem(&error))?;
        Ok(Value { inner, evaluation: evaluation.clone() })
    }

    fn explained<T>(&self, result: value::Result<T>) -> Result<T, Problem> {
        result.map_err(|error| self.evaluation.problem(&error))
    }

    /// The name of its primitive type in M, such as `number` or `table`.
    pub fn kind(&self) -> &'static str {
        self.inner.kind().name()
    }

    /// The value, if it is a logical.
    pub fn as_bool(&self) -> Option<bool> {
        self.inner.as_logical().ok()
    }

    /// The nearest double, if it is a number.
    pub fn as_f64(&self) -> Option<f64> {
        self.inner.as_number().ok().map(|number| number.to_f64())
    }

    /// The value, if it is a whole number that fits.
    pub fn as_i64(&self) -> Option<i64> {
        self.inner.as_integer().ok()
    }

    /// The value, if it is a text.
    pub fn as_str(&self) -> Option<&str> {
        self.inner.as_text().ok().map(|text| text.as_str())
    }

    /// A field of a record.
    pub fn field(&self, name: &str) -> Result<Value, Problem> {
        Value::of(&self.evaluation, self.inner.as_record().and_then(|record| record.field(name)))
    }

    /// The items of a list.
    pub fn items(&self) -> Result<Vec<Value>, Problem> {
        let items = self.explained(self.inner.as_list().and_then(|list| list.to_values()))?;
        Ok(items.into_iter().map(|inner| Value { inner, evaluation: self.evaluation.clone() }).collect())
    }

    /// M that evaluates to an equal value. An error inside it is written as one.
    pub fn to_m(&self) -> Result<String, Problem> {
        self.explained(print::source(&self.inner))
    }

    /// What `Json.FromValue` gives.
    pub fn to_json(&self) -> Result<String, Problem> {
        let mut json = Vec::new();
        self.explained(library::json::write(&self.inner, &mut json))?;
        Ok(String::from_utf8_lossy(&json).into_owned())
    }

    /// Starts reading a table as Arrow batches. A cell that holds an error, a list, a record or
    /// a table fails with its row and column.
    pub fn record_batches(&self) -> Result<RecordBatches, Problem> {
        let start = || {
            let table = Relation::from_value(&self.inner)?;
            let (mut vectors, mut sample, mut is_whole) = (Vectors::of(&table)?, Vec::new(), false);
            let mut size = interchange::SampleSize::default();
            while !size.is_full() && !is_whole {
                match vectors.next() {
                    Some(batch) => sample.push(batch.inspect(|batch| size.add(batch))?),
                    None => is_whole = true,
                }
            }
            let columns = table.fields()?.iter().map(|field| match field.facts.ty {
                DataType::Unknown if sample.is_empty() => (field.name.as_str(), field.declared.data_type()),
                ty => (field.name.as_str(), ty),
            });
            let schema = interchange::arrow_schema(columns, &sample, is_whole);
            let (sample, rest) = (sample.into(), (!is_whole).then_some(vectors));
            Ok(RecordBatches { schema, sample, rest, rows_given: 0, evaluation: self.evaluation.clone() })
        };
        self.explained(start())
    }
}

/// A few words, which evaluate nothing.
impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(formatter)
    }
}

impl RecordBatches {
    /// The schema of every batch.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}

impl Iterator for RecordBatches {
    type Item = Result<RecordBatch, Problem>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = self.sample.pop_front().map(Ok).or_else(|| self.rest.as_mut()?.next())?;
        let exported = batch.and_then(|batch| Ok(interchange::export_batch(&batch, &self.schema, self.rows_given)?));
        match &exported {
            Ok(batch) => self.rows_given += batch.num_rows() as u64,
            Err(_) => (self.sample, self.rest) = Default::default(),
        }
        Some(exported.map_err(|error| self.evaluation.problem(&error)))
    }
}

impl Vectors {
    pub(crate) fn of(table: &Relation) -> value::Result<Vectors> {
        Ok(Vectors { names: table.names()?, batches: table.batches()?, rows_read: 0 })
    }
}

impl Iterator for Vectors {
    type Item = value::Result<VectorBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.batches.next()?.and_then(|batch| {
            let rows_before = self.rows_read;
            self.rows_read += batch.rows;
            let columns = batch.columns.iter().zip(self.names.iter()).map(|(column, name)| {
                column.to_vector().map_err(|(row, error): (usize, Error)| {
                    error.with_help(format!("It is in row {}, column '{name}'.", rows_before + row + 1))
                })
            });
            Ok(VectorBatch { columns: columns.collect::<value::Result<_>>()?, rows: batch.rows })
        }))
    }
}
