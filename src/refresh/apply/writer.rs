//! A write that has started: it fits rows to the table, and counts what the destination keeps.

use super::Load;
use crate::connect::fit::{check_digits, fit, show};
use crate::connect::{self, Definition, Resolution, TableChange, Transaction, Written, refused};
use crate::plan::ScanTarget;
use crate::plan::catalog::ColumnSchema;
use crate::refresh::plan::drift::Drift;
use crate::refresh::plan::mapping::Mapped;
use crate::refresh::plan::{Method, shrink};
use crate::refresh::report::Event;
use crate::refresh::retry::{Retry, Stop};
use crate::refresh::rows::{self, Rows};
use crate::refresh::survey::catalog;
use crate::value::number::MAX_EXACT_INTEGER;
use crate::value::{DataType, Failure, FailureKind, Result, Scalar, VectorBatch, guard};
use crate::workspace::settings::Schema;

pub struct Writer<'a> {
    load: Load<'a>,
    pub transaction: &'a mut dyn Transaction,
    pub table: Drift,
    /// What each value must fit. A stated key takes no null.
    fits: Vec<(ColumnSchema, Resolution)>,
    /// The positions of the key, if it is inferred and the destination compares it.
    inferred_key: &'a [usize],
    pub in_engine: bool,
    rows_fitted: u64,
}

/// How a write is to go.
pub struct Start {
    pub table: Drift,
    pub method: connect::Method,
    pub expected_rows: Option<u64>,
    pub in_engine: bool,
    /// Whether the table's old rows are read while it lasts.
    pub reads_table: bool,
}

/// Plans the table again once the values have shown the types of the columns that had none. A fixed table gives them.
pub fn typed<'r>(load: Load, rows: Rows<'r>) -> Result<(Rows<'r>, Drift)> {
    let (task, mut columns) = (load.task, load.task.columns.clone());
    let is_given = task.table.schema == Schema::Fixed && task.found.table.is_some();
    // A store may need a scale for every decimal. A column that keeps old rows keeps its own.
    let usual_scale = |column: &Mapped| {
        let new = task.destination.column_for(&column.name, DataType::Decimal(None)).ok()?;
        let DataType::Decimal(Some((_, usual))) = new.ty else { return None };
        let is_remade = task.table.schema == Schema::Dynamic && matches!(load.plan.method, Method::Replace);
        let mut old = task.found.table.iter().flat_map(|table| &table.columns);
        match old.find(|old| old.name == column.name).map(|old| old.ty) {
            Some(DataType::Decimal(Some((38, scale)))) => is_remade.then_some(scale),
            _ => Some(usual),
        }
    };
    let rows = if is_given { rows } else { rows::detect_types(rows, &mut columns, usual_scale)? };
    Ok((rows, task.plan_table(&columns)?))
}

impl<'a> Writer<'a> {
    pub fn start(load: Load<'a>, transaction: &'a mut dyn Transaction, start: Start) -> Result<Writer<'a>, Stop> {
        let (task, Start { table, method, expected_rows, in_engine, reads_table }) = (load.task, start);
        if let TableChange::Evolve { widened, .. } = &table.change {
            let mut floats = widened.iter().filter(|column| column.ty == DataType::Double);
            floats.try_for_each(|column| check_exact(load, transaction, &column.name))?;
        }
        let scans = catalog::scans(&task.relation.plan);
        let shares_database = reads_table
            || task.evaluation.engine.named_tables().iter().any(|(source, _)| task.job.is_in(source))
            || scans.iter().any(|scan| task.job.is_in(&scan.source.name));
        let key = &load.plan.key;
        let fit = |column: &ColumnSchema| {
            let nullable = column.nullable && (key.is_inferred || !method.key().contains(&column.name));
            (ColumnSchema { nullable, ..column.clone() }, task.destination.resolution(column))
        };
        let fits = table.columns.iter().map(fit).collect();
        let inferred_key = if key.is_inferred && !method.key().is_empty() { &key.columns[..] } else { &[] };
        let selects_itself = in_engine && may_read_itself(load)?;
        let refers_to_itself = load.stored.is_some_and(|stored| stored.refers_to_itself);
        let is_loaded =
            |names: &Vec<String>| names.iter().all(|name| table.columns.iter().any(|column| column.name == *name));
        let references = load.stored.iter().flat_map(|stored| &stored.references);
        let referenced = references.map(|key| key.columns.clone()).filter(is_loaded).collect();
        let (columns, change) = (table.columns.clone(), table.change.clone());
        let indexes = indexes(load, &columns, &method)?;
        let writer = Writer { load, transaction, table, fits, inferred_key, in_engine, rows_fitted: 0 };
        writer.transaction.start(&connect::Load {
            columns,
            change,
            method,
            shares_database,
            selects_itself,
            referenced,
            refers_to_itself,
            indexes,
        })?;
        (load.tell)(Event::Loading { rows: expected_rows });
        Ok(writer)
    }

    /// The rows as the table will have them.
    pub fn fit(&mut self, batch: &VectorBatch) -> Result<VectorBatch> {
        let vector = |((vector, (column, resolution)), loaded): ((_, &(ColumnSchema, Resolution)), &Mapped)| {
            check_digits(vector, loaded.ty, column, self.rows_fitted)?;
            fit(vector, column, *resolution).map_err(|unfit| unfit.failure(column, self.rows_fitted))
        };
        let columns =
            batch.columns.iter().zip(&self.fits).zip(&self.load.task.columns).map(vector).collect::<Result<_, _>>()?;
        self.rows_fitted += batch.rows as u64;
        Ok(VectorBatch { columns, rows: batch.rows })
    }

    /// Takes rows that [`Writer::fit`] has given.
    pub fn insert(&mut self, batch: &VectorBatch) -> Result<(), Stop> {
        guard::poll()?;
        let has_null = |position: &usize| match batch.columns[*position].array() {
            Some(array) => array.null_count() > 0,
            None => (0..batch.rows).any(|row| batch.columns[*position].is_null(row)),
        };
        if self.inferred_key.iter().any(has_null) {
            return Err(Retry::NullKey.because("a row has a null in its key"));
        }
        self.transaction.insert(batch)?;
        (self.load.tell)(Event::Wrote { rows: batch.rows as u64 });
        Ok(())
    }

    /// Has the database load itself. `insert` counts the rows.
    pub fn insert_in_engine(
        &mut self,
        insert: impl FnOnce(&mut dyn Transaction) -> connect::Result<u64>,
    ) -> Result<u64, Stop> {
        let rows = insert(self.transaction).map_err(|failure| self.stop(failure))?;
        (self.load.tell)(Event::Wrote { rows });
        Ok(rows)
    }

    /// Fails if the destination would have only `rows` of those that the load covers, and so lose most.
    pub fn check_shrink(&self, rows: u64) -> Result<()> {
        let plan = self.load.plan;
        if plan.may_shrink { Ok(()) } else { shrink::check(&self.load.task.job.target(), plan.covered_rows, rows) }
    }

    pub fn finish(&mut self) -> Result<Written, Stop> {
        self.transaction.finish().map_err(|failure| self.stop(failure))
    }

    pub fn stop(&self, failure: Failure) -> Stop {
        match failure.kind {
            FailureKind::Store | FailureKind::Duplicate if self.in_engine => {
                Stop::Retry(Retry::OutsideEngine, failure.into())
            }
            FailureKind::Duplicate if !self.inferred_key.is_empty() => Stop::Retry(Retry::EqualKeys, failure.into()),
            _ => failure.into(),
        }
    }
}

/// What later loads find the table's rows by: the bucket column or the watermark, and the key.
fn indexes(load: Load, columns: &[ColumnSchema], method: &connect::Method) -> Result<Vec<Vec<String>>> {
    let (task, key) = (load.task, &load.plan.key);
    let watermark = task.job.settings.watermark.as_ref().map(|name| task.position("watermark", name)).transpose()?;
    let ranged = task.date()?.or(watermark).map(|position| vec![columns[position].name.clone()]);
    let key = if key.is_inferred { method.key().to_vec() } else { key.names(columns) };
    let ranged = ranged.filter(|ranged| !key.starts_with(ranged));
    Ok(ranged.into_iter().chain([key]).filter(|index| task.job.settings.indexes && !index.is_empty()).collect())
}

/// Fails if a column of whole numbers holds one that a floating-point number would round.
fn check_exact(load: Load, transaction: &mut dyn Transaction, name: &str) -> Result<()> {
    let mut columns = load.task.found.table.iter().flat_map(|table| &table.columns);
    let Some(column) = columns.find(|column| column.name == name) else { return Ok(()) };
    let is_large = |bound: &Scalar| match bound {
        Scalar::Number(number) => number.to_i64().is_some_and(|whole| whole.unsigned_abs() > MAX_EXACT_INTEGER as u64),
        _ => false,
    };
    let Some(large) = <[Scalar; 2]>::from(transaction.bounds(column)?).into_iter().find(is_large) else {
        return Ok(());
    };
    let message = format!("`{name}` cannot be widened to number, which would round the stored {}", show(&large));
    Err(refused(message).with_help("Give the column a whole or a decimal type in the query.").into())
}

/// A view or a native query may read any table.
fn may_read_itself(load: Load) -> Result<bool> {
    let (job, store) = (load.task.job, load.task.job.store()?);
    Ok(catalog::scans(&load.task.relation.plan).iter().any(|scan| match &scan.target {
        ScanTarget::Table(name) => {
            job.writes(&scan.source.name, name) || !matches!(store.definition(name), Ok(Definition::Table { .. }))
        }
        ScanTarget::Native(_) => true,
    }))
}
