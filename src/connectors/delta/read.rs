//! Reads the rows of a table's files.

use std::cmp::Ordering;
use std::fmt::Display;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, RecordBatch, RecordBatchOptions, UInt32Array, make_array, new_null_array};
use arrow::compute::{self, CastOptions, cast_with_options};
use arrow::datatypes::{DataType as ArrowType, Schema as ArrowSchema, TimeUnit};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder, RowSelection,
};
use parquet::basic::Type as PhysicalType;
use parquet::file::metadata::ParquetMetaDataReader;
use parquet::schema::types::TypePtr;

use super::schema::{Column, batch_schema};
use super::statistics::{Statistics, order, partition_value};
use super::table::{DataFile, Place, Table};
use crate::connect::fit::fit;
use crate::connect::{Batches, Resolution, Result, refused};
use crate::plan::catalog::{ScanFilter, TableSchema};
use crate::syntax::ast::BinaryOp;
use crate::value::decoding::contained;
use crate::value::interchange::{corrected_footer, export, import, import_leniently, rows_in_a_batch};
use crate::value::{Failure, FailureKind, Scalar, VectorBatch};

/// The end of a file that is fetched in the hope that it holds all the metadata.
const TAIL: u64 = 256 << 10;

/// Where a column's values come from.
enum Origin {
    /// By its position among those that are read.
    Stored(usize),
    /// A partition value, or null for a column that is newer than the file.
    Constant(ArrayRef),
}

/// Reads files of a table as `columns`, whatever types and columns each was written with.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub place: &'a Place,
    /// `None` while the table is being made.
    pub table: Option<&'a Table>,
}

impl Reader<'_> {
    /// The rows that no deletion vector removes, always in the same order.
    pub fn read(
        self,
        file: &DataFile,
        columns: &[&Column],
    ) -> Result<impl Iterator<Item = Result<RecordBatch>> + Send + use<>> {
        let (place, path, schema) = (self.place.clone(), file.path.clone(), batch_schema(columns.iter().copied())?);
        let (mut batches, origins) = decoding(&place, &path, || self.open(file, columns))?;
        let columns: Vec<Column> = columns.iter().copied().cloned().collect();
        let mut next = move || {
            place.options.check_interrupt()?;
            let decode = || batches.next().transpose().map_err(|error| unreadable(&place, &path, error));
            let Some(stored) = decoding(&place, &path, decode)? else { return Ok(None) };
            let rows = stored.num_rows();
            let array = |(origin, column): (&Origin, &Column)| match origin {
                Origin::Stored(position) => conform(stored.column(*position), column),
                Origin::Constant(value) => compute::take(value, &UInt32Array::from_value(0, rows), None).map_err(fault),
            };
            let arrays = origins.iter().zip(&columns).map(array).collect::<Result<_>>();
            let options = RecordBatchOptions::new().with_row_count(Some(rows));
            arrays
                .and_then(|arrays| RecordBatch::try_new_with_options(schema.clone(), arrays, &options).map_err(fault))
                .map(Some)
                .map_err(|error| unreadable(&place, &path, error))
        };
        Ok(std::iter::from_fn(move || next().transpose()))
    }

    fn open(self, file: &DataFile, columns: &[&Column]) -> Result<(ParquetRecordBatchReader, Vec<Origin>)> {
        let (storage, path) = (&self.place.storage, file.locate(self.place)?);
        let unreadable = |error: &dyn Display| unreadable(self.place, &file.path, error);
        let handle = storage.open_in_parts(&path, file.size)?;
        let tail = file.size.saturating_sub(TAIL);
        storage.fetch(&path, &handle, tail..file.size)?;
        let footer = footer_length(&handle).map_err(|error| unreadable(&error))?;
        storage.fetch(&path, &handle, file.size.saturating_sub(footer)..tail)?;
        let metadata = metadata(&handle).map_err(|error| unreadable(&error))?;

        let layout = metadata.parquet_schema();
        let fields = layout.root_schema().get_fields();
        let by_id = self.table.is_some_and(|table| table.schema.finds_by_id);
        if by_id && !fields.iter().any(|field| field.get_basic_info().has_id()) {
            return Err(unreadable(&"the table maps columns by id, and the file has no ids"));
        }
        let found: Vec<Option<usize>> = columns.iter().map(|column| find(fields, column, by_id)).collect();
        let mut wanted: Vec<usize> = found.iter().flatten().copied().collect();
        wanted.sort_unstable();
        wanted.dedup();
        let origin = |(found, column): (&Option<usize>, &&Column)| {
            Ok(match found {
                Some(field) => Origin::Stored(wanted.partition_point(|other| other < field)),
                None if column.is_partition => Origin::Constant(partition_value(file, column)?),
                None => Origin::Constant(new_null_array(column.arrow_type()?, 1)),
            })
        };
        let origins = found.iter().zip(columns).map(origin).collect::<Result<_>>()?;

        let mask = ProjectionMask::roots(layout, wanted);
        for group in metadata.metadata().row_groups() {
            for (_, chunk) in group.columns().iter().enumerate().filter(|(leaf, _)| mask.leaf_included(*leaf)) {
                let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
                let (Ok(start), Ok(length)) = (u64::try_from(start), u64::try_from(chunk.compressed_size())) else {
                    return Err(unreadable(&"a column has a negative position"));
                };
                storage.fetch(&path, &handle, start..(start + length).min(tail))?;
            }
        }
        let rows = usize::try_from(metadata.metadata().file_metadata().num_rows()).unwrap_or_default();
        let mut builder = ParquetRecordBatchReaderBuilder::new_with_metadata(handle, metadata);
        if let Some(table) = self.table.filter(|_| file.deletion_vector.is_some()) {
            builder = builder.with_row_selection(without(&table.deleted_rows(file)?, rows));
        }
        let size = rows_in_a_batch(builder.metadata(), &mask);
        let batches = builder.with_projection(mask).with_batch_size(size).build();
        Ok((batches.map_err(|error| unreadable(&error))?, origins))
    }
}

fn unreadable(place: &Place, path: &str, error: impl Display) -> Failure {
    place.unreadable(format!("{path}: {error}"))
}

/// The Parquet reader may panic on a damaged file.
fn decoding<T>(place: &Place, path: &str, step: impl FnOnce() -> Result<T>) -> Result<T> {
    contained(step).unwrap_or_else(|| Err(unreadable(place, path, "it is damaged")))
}

pub fn fault(error: impl Display) -> Failure {
    refused(error.to_string())
}

/// With the eight bytes that state it.
fn footer_length(mut file: &File) -> std::io::Result<u64> {
    let mut length = [0; 4];
    file.seek(SeekFrom::End(-8))?;
    file.read_exact(&mut length)?;
    Ok(u64::from(u32::from_le_bytes(length)) + 8)
}

/// Spark's INT96 timestamps are read as microseconds, since nanoseconds end in the year 2262.
fn metadata(file: &File) -> parquet::errors::Result<ArrowReaderMetadata> {
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let footer = ParquetMetaDataReader::new().parse_and_finish(file)?;
    let footer = corrected_footer(&footer, footer.file_metadata().schema_descr_ptr());
    let plain = ArrowReaderMetadata::try_new(footer, options.clone())?;
    let is_int96 = |field: &TypePtr| field.is_primitive() && field.get_physical_type() == PhysicalType::INT96;
    let stored = plain.parquet_schema().root_schema().get_fields();
    if !stored.iter().any(is_int96) {
        return Ok(plain);
    }
    let fields = plain.schema().fields().iter().zip(stored).map(|(field, stored)| match is_int96(stored) {
        true => Arc::new(field.as_ref().clone().with_data_type(ArrowType::Timestamp(TimeUnit::Microsecond, None))),
        false => field.clone(),
    });
    let schema = Arc::new(ArrowSchema::new(fields.collect::<Vec<_>>()));
    ArrowReaderMetadata::try_new(plain.metadata().clone(), options.with_schema(schema))
}

fn find(fields: &[TypePtr], column: &Column, by_id: bool) -> Option<usize> {
    let id = |field: &TypePtr| field.get_basic_info().has_id().then(|| i64::from(field.get_basic_info().id()));
    let named = |same: fn(&str, &str) -> bool| fields.iter().position(|field| same(field.name(), &column.stored_name));
    match by_id {
        _ if column.is_partition || column.is_void() => None,
        true => fields.iter().position(|field| id(field) == column.id),
        false => named(str::eq).or_else(|| named(|left, right| left.to_lowercase() == right.to_lowercase())),
    }
}

fn without(deleted: &[u64], rows: usize) -> RowSelection {
    let gaps = deleted.iter().filter_map(|row| usize::try_from(*row).ok().filter(|row| *row < rows)).chain([rows]);
    let kept = gaps.scan(0, |start, gap| Some(std::mem::replace(start, gap + 1)..gap));
    RowSelection::from_consecutive_ranges(kept.filter(|range| !range.is_empty()), rows)
}

/// The same counts as timestamps of another zone.
pub fn relabel(array: &ArrayRef, ty: &ArrowType) -> Result<ArrayRef> {
    if array.data_type() == ty {
        return Ok(array.clone());
    }
    array.to_data().into_builder().data_type(ty.clone()).build().map(make_array).map_err(fault)
}

/// A file's values in the type that their column has now.
fn conform(array: &ArrayRef, column: &Column) -> Result<ArrayRef> {
    let ty = column.arrow_type()?;
    let cast = |array: &ArrayRef| {
        cast_with_options(array, ty, &CastOptions { safe: false, ..CastOptions::default() }).map_err(fault)
    };
    match (array.data_type(), ty) {
        (stored, _) if stored == ty => Ok(array.clone()),
        (ArrowType::Timestamp(unit, _), ArrowType::Timestamp(_, zone)) => {
            cast(&relabel(array, &ArrowType::Timestamp(*unit, zone.clone()))?)
        }
        (ArrowType::Binary, ArrowType::Utf8) | (ArrowType::Decimal128(..), ArrowType::Decimal128(..)) => cast(array),
        _ => {
            let values = import(array).map_err(|unfit| unfit.failure(&column.name, 0))?;
            let described = column.describe();
            let fitted = fit(&values, &described, Resolution::EXACT).map_err(|unfit| unfit.failure(&described, 0))?;
            export(&fitted, ty).map_err(|unfit| unfit.failure(&column.name, 0))
        }
    }
}

/// Reads only the files in which some row may pass every filter.
pub fn scan(table: Arc<Table>, described: &TableSchema, names: &[String], filters: &[ScanFilter]) -> Result<Batches> {
    let columns = names.iter().map(|name| table.schema.column(name).cloned()).collect::<Result<Vec<_>>>()?;
    let is_as_described =
        |column: &Column| described.columns.iter().any(|it| it.name == column.name && it.ty == column.ty);
    if !columns.iter().all(is_as_described) {
        let message = format!("the columns of `{}` changed while the query was running", described.name);
        return Err(Failure::new(FailureKind::Transient, message));
    }
    batch_schema(&columns)?;
    let tests = filters.iter().map(|filter| Ok((table.schema.column(&filter.column)?, filter)));
    let tests = tests.collect::<Result<Vec<_>>>()?;
    let mut files = table.files()?;
    let all = files.len();
    files.retain(|file| {
        let statistics = Statistics::of(file);
        tests.iter().all(|(column, filter)| statistics.bounds(column).may_pass(filter.op, &filter.value))
    });
    table.place.options.log(&format!("-- scan {}: {} of {all} files", described.name, files.len()));

    let batches = files.into_iter().flat_map(move |file| {
        let reader = Reader { place: &table.place, table: Some(&table) };
        let (batches, failure) = match reader.read(&file, &columns.iter().collect::<Vec<_>>()) {
            Ok(batches) => (Some(batches), None),
            Err(failure) => (None, Some(Err(failure))),
        };
        batches.into_iter().flatten().chain(failure)
    });
    Ok(Box::new(batches.scan(Some(0), |rows_before, batch| {
        let before = rows_before.take()?;
        let batch = batch.and_then(|batch| import_batch(&batch, before));
        *rows_before = batch.as_ref().ok().map(|batch| before + batch.rows as u64);
        Some(batch)
    })))
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Least,
    Greatest,
}

/// The least or the greatest value of a column, exactly, or null if it has none. Where statistics
/// give only a bound, they still name the few files that can hold the answer.
pub fn extreme(table: &Table, files: &[DataFile], column: &Column, end: End) -> Result<Scalar> {
    let (better, beats) = match end {
        End::Least => (Ordering::Less, BinaryOp::Less),
        End::Greatest => (Ordering::Greater, BinaryOp::Greater),
    };
    let stated = |file| {
        let bounds = Statistics::of(file).bounds(column);
        (if end == End::Least { bounds.low.clone() } else { bounds.high.clone() }, bounds, file)
    };
    let (mut known, unknown): (Vec<_>, Vec<_>) =
        files.iter().map(stated).partition(|(stated, ..)| *stated != Scalar::Null);
    known.sort_by(|left, right| order(&left.0, &right.0).unwrap_or(Ordering::Equal));
    if end == End::Greatest {
        known.reverse();
    }
    let (mut best, mut files_read) = (Scalar::Null, 0);
    for (stated, bounds, file) in unknown.into_iter().chain(known) {
        if !bounds.may_pass(beats, &best) {
            continue;
        }
        let mut offer = |value: Scalar| {
            if best == Scalar::Null || order(&value, &best) == Some(better) {
                best = value;
            }
        };
        if bounds.is_exact && stated != Scalar::Null {
            offer(stated);
            continue;
        }
        files_read += 1;
        for batch in (Reader { place: &table.place, table: Some(table) }).read(file, &[column])? {
            import(batch?.column(0)).map_err(|unfit| unfit.failure(&column.name, 0))?.iter().for_each(&mut offer);
        }
    }
    let (word, name) = (if end == End::Least { "minimum" } else { "maximum" }, &table.place.name);
    table.place.options.log(&format!("-- {word} of {name}[{}]: {files_read} of {} files", column.name, files.len()));
    Ok(best)
}

/// `rows_before` is the number of rows in earlier batches, for errors.
fn import_batch(batch: &RecordBatch, rows_before: u64) -> Result<VectorBatch> {
    let columns = batch.columns().iter().zip(batch.schema_ref().fields());
    let columns =
        columns.map(|(array, field)| import_leniently(array).map_err(|unfit| unfit.failure(field.name(), rows_before)));
    Ok(VectorBatch { columns: columns.collect::<Result<_>>()?, rows: batch.num_rows() })
}
