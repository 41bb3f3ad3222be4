//! Statements whose answers are small, or none.

use arrow::array::{Array, AsArray};
use arrow::compute::cast;

use super::proto::Plan;
use super::run::Run;
use super::store::Spark;
use crate::connect::{Field, Result, Store, rows_of};
use crate::value::{DataType, FailureKind, Scalar};

/// `Ok(None)` if the cluster refuses, and not if it cannot be reached.
pub fn unless_refused<T>(answer: Result<T>) -> Result<Option<T>> {
    match answer {
        Err(failure) if failure.kind == FailureKind::Store => Ok(None),
        answer => answer.map(Some),
    }
}

impl Spark {
    pub fn execute(&self, sql: &str) -> Result<()> {
        self.query(sql, &[])?.try_for_each(|batch| batch.map(drop))
    }

    /// Under an id by which [`Run::interrupt`] can end it.
    pub fn execute_as(&self, sql: &str, operation: String) -> Result<()> {
        self.enter()?;
        self.client.options.log(sql);
        Run::start_as(&self.client, Plan::of_sql(sql), operation)?.try_for_each(|batch| batch.map(drop))
    }

    pub fn rows(&self, sql: &str, types: &[DataType]) -> Result<Vec<Vec<Scalar>>> {
        let batches = self.query(sql, &Field::numbered(types))?.collect::<Result<Vec<_>>>()?;
        Ok(batches.iter().flat_map(rows_of).collect())
    }

    /// Each value as a text, which is empty for a null and for a nested value. Nothing is logged.
    pub fn texts(&self, sql: &str) -> Result<Vec<Vec<String>>> {
        self.enter()?;
        let mut rows = Vec::new();
        for batch in self.client.run(sql)? {
            let batch = batch?;
            let columns = batch.columns().iter().map(|column| cast(column, &arrow::datatypes::DataType::Utf8).ok());
            let columns: Vec<_> = columns.collect();
            for row in 0..batch.num_rows() {
                let filled = columns.iter().map(|column| column.as_ref().filter(|column| column.is_valid(row)));
                rows.push(filled.map(|it| it.map_or("", |it| it.as_string::<i32>().value(row)).to_owned()).collect());
            }
        }
        Ok(rows)
    }
}
