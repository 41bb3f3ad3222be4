//! `Parquet.Document`.

mod leaves;

use std::rc::Rc;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array, make_array};
use arrow::compute::cast;
use arrow::datatypes::{DataType as ArrowType, FieldRef, Int64Type, Schema, TimeUnit};
use arrow::error::ArrowError;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::file::reader::ChunkReader;
use parquet::schema::types::SchemaDescriptor;

use self::leaves::Leaf;
use super::decoding;
use crate::library::readers::{malformed, table_of};
use crate::plan::{Engine, Facts, Field, LocalOperator, Relation};
use crate::syntax::Span;
use crate::value::interchange::{Unfit, corrected_footer, rows_in_a_batch};
use crate::value::{Batch, Batches, Binary, Column, Lazy, List, Names, Record, Result, Text, Type};

const FORMAT: &str = "a Parquet file";

pub(super) fn read(engine: &Rc<dyn Engine>, binary: Binary, span: Span) -> Result<Relation> {
    let name = binary.name();
    let (metadata, leaves) = match binary.open_file()? {
        Some(file) => decoding(name.as_deref(), FORMAT, || load(&file))?,
        None => binary.bytes().and_then(|bytes| decoding(name.as_deref(), FORMAT, || load(&bytes)))?,
    };
    let mut chunks = metadata.metadata().row_groups().iter().flat_map(|group| group.columns());
    if chunks.any(|chunk| {
        chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset()) < 0 || chunk.compressed_size() < 0
    }) {
        return Err(malformed(name.as_deref(), FORMAT, "its footer is damaged"));
    }
    let columns = metadata.schema().fields().clone();
    Names::checked(columns.iter().map(|column| column.name().as_str().into()).collect(), "column")?;
    let fields = columns.iter().zip(&leaves).map(|(column, leaves)| field(column, leaves)).collect();
    Ok(Relation::local(engine, &[], fields, Reader { engine: engine.clone(), binary, metadata, leaves }, span))
}

/// The footer as the reader is to take it, and the leaves of each column.
fn load(source: &impl ChunkReader) -> parquet::errors::Result<(ArrowReaderMetadata, Vec<Vec<Leaf>>)> {
    let written = ArrowReaderMetadata::load(source, ArrowReaderOptions::new())?;
    let stored = written.parquet_schema();
    let mut leaves = vec![Vec::new(); stored.root_schema().get_fields().len()];
    for (index, leaf) in Leaf::all(stored, written.schema()).into_iter().enumerate() {
        leaves[stored.get_column_root_idx(index)].push(leaf);
    }
    let schema = SchemaDescriptor::new(leaves::as_bytes(&stored.root_schema_ptr())?);
    let footer = corrected_footer(written.metadata(), Arc::new(schema));
    let hinted = ArrowReaderMetadata::try_new(footer.clone(), ArrowReaderOptions::new())?;
    // The reader cannot build a dictionary of every type, and no vector is one.
    let plain = |field: &FieldRef| match field.data_type() {
        ArrowType::Dictionary(_, values) => Arc::new(field.as_ref().clone().with_data_type(*values.clone())),
        _ => field.clone(),
    };
    let schema = Schema::new(hinted.schema().fields().iter().map(plain).collect::<Vec<_>>());
    let options = ArrowReaderOptions::new().with_schema(Arc::new(schema));
    Ok((ArrowReaderMetadata::try_new(footer, options).unwrap_or(hinted), leaves))
}

fn field(column: &FieldRef, leaves: &[Leaf]) -> Field {
    let (name, nullable) = (column.name().as_str(), column.is_nullable());
    match leaves.first().and_then(|leaf| leaf.data_type(column.data_type())) {
        Some(ty) => Field::new(
            name,
            Facts { can_fail: ty.has_limits(), ..Facts::of(ty, nullable) },
            Type::of_column(ty, nullable),
        ),
        None => Field::untyped(name),
    }
}

struct Reader {
    engine: Rc<dyn Engine>,
    binary: Binary,
    metadata: ArrowReaderMetadata,
    leaves: Vec<Vec<Leaf>>,
}

impl Reader {
    fn start(&self, source: impl ChunkReader + 'static, wanted: &[usize]) -> Result<ParquetRecordBatchReader> {
        decoding(self.binary.name().as_deref(), FORMAT, || {
            let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(source, self.metadata.clone());
            let mask = ProjectionMask::roots(builder.parquet_schema(), wanted.iter().copied());
            let size = rows_in_a_batch(builder.metadata(), &mask);
            builder.with_projection(mask).with_batch_size(size).build()
        })
    }
}

impl LocalOperator for Reader {
    fn name(&self) -> &'static str {
        "Parquet.Document"
    }

    fn run(&self, _: Vec<Batches>, wanted: &[usize]) -> Result<Batches> {
        let mut reader = Some(match self.binary.open_file()? {
            Some(file) => self.start(file, wanted)?,
            None => self.start(self.binary.bytes()?, wanted)?,
        });
        let (engine, name, mut rows_before) = (self.engine.clone(), self.binary.name(), 0);
        let leaves: Vec<Leaf> = wanted.iter().filter_map(|at| self.leaves.get(*at)).flatten().cloned().collect();
        let mut next = move || {
            // After an error the reader is not asked again.
            let Some(mut running) = reader.take() else { return Ok(None) };
            let Some(batch) = decoding(name.as_deref(), FORMAT, || running.next().transpose())? else {
                return Ok(None);
            };
            let mut leaves = leaves.iter();
            let convert = |(array, field): (&ArrayRef, &FieldRef)| {
                column(&engine, array, &mut leaves)
                    .map_err(|unfit| malformed(name.as_deref(), FORMAT, unfit.failure(field.name(), rows_before)))
            };
            let columns =
                batch.columns().iter().zip(batch.schema_ref().fields()).map(convert).collect::<Result<_>>()?;
            rows_before += batch.num_rows() as u64;
            reader = Some(running);
            Ok(Some(Batch { columns, rows: batch.num_rows() }))
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }
}

/// A struct becomes a record, a list a list, and a map a table of keys and values. It takes its
/// own leaves from the front of `leaves`.
fn column(engine: &Rc<dyn Engine>, array: &dyn Array, leaves: &mut std::slice::Iter<Leaf>) -> Result<Column, Unfit> {
    let nested = |cell: &dyn Fn(usize) -> Lazy| {
        Column::from_cells(
            (0..array.len()).map(|row| if array.is_null(row) { Lazy::default() } else { cell(row) }).collect(),
        )
    };
    let mut lists = |values: &ArrayRef, span: &dyn Fn(usize) -> std::ops::Range<usize>| {
        let items = column(engine, values, leaves)?;
        Ok(nested(&|row| span(row).map(|item| items.cell(item)).collect::<List>().into()))
    };
    let between = |offsets: &[i32], row: usize| offsets[row] as usize..offsets[row + 1] as usize;
    match array.data_type() {
        ArrowType::Struct(fields) => {
            let names = fields.iter().map(|field| Text::from(field.name().as_str())).collect();
            let names =
                Names::checked(names, "field").map_err(|error| Unfit { row: 0, reason: error.message().into() })?;
            let parts = array
                .as_struct()
                .columns()
                .iter()
                .map(|part| column(engine, part, leaves))
                .collect::<Result<Vec<_>, _>>()?;
            Ok(nested(&|row| Record::new(names.clone(), parts.iter().map(|part| part.cell(row)).collect()).into()))
        }
        ArrowType::List(_) => {
            let list = array.as_list::<i32>();
            lists(list.values(), &|row| between(list.value_offsets(), row))
        }
        ArrowType::LargeList(_) => {
            let (list, offsets) = (array.as_list::<i64>(), array.as_list::<i64>().value_offsets());
            lists(list.values(), &|row| offsets[row] as usize..offsets[row + 1] as usize)
        }
        ArrowType::ListView(item) | ArrowType::LargeListView(item) => {
            column(engine, &cast(array, &ArrowType::LargeList(item.clone())).map_err(unreadable)?, leaves)
        }
        ArrowType::Dictionary(_, values) => column(engine, &cast(array, values).map_err(unreadable)?, leaves),
        ArrowType::FixedSizeList(_, size) => {
            let size = size.unsigned_abs() as usize;
            lists(array.as_fixed_size_list().values(), &|row| row * size..(row + 1) * size)
        }
        ArrowType::Map(..) => {
            let map = array.as_map();
            let (keys, values) = (column(engine, map.keys(), leaves)?, column(engine, map.values(), leaves)?);
            Ok(nested(&|row| {
                let entries = between(map.value_offsets(), row).map(|entry| vec![keys.cell(entry), values.cell(entry)]);
                table_of(engine, ["Key", "Value"], entries.collect()).into()
            }))
        }
        ArrowType::Timestamp(TimeUnit::Nanosecond, _)
        | ArrowType::Time64(TimeUnit::Nanosecond)
        | ArrowType::Duration(TimeUnit::Nanosecond) => {
            let ticks = in_whole_ticks(array).map_err(unreadable)?;
            leaves.next().unwrap_or(&Leaf::Plain).read(&ticks)
        }
        _ => leaves.next().unwrap_or(&Leaf::Plain).read(array),
    }
}

fn unreadable(error: ArrowError) -> Unfit {
    Unfit { row: 0, reason: error.to_string() }
}

/// Drops the nanoseconds that M's ticks of 100 cannot hold.
fn in_whole_ticks(array: &dyn Array) -> Result<ArrayRef, ArrowError> {
    let counts = cast(array, &ArrowType::Int64)?;
    let whole: Int64Array = counts.as_primitive::<Int64Type>().unary(|count| count - count % 100);
    Ok(make_array(whole.into_data().into_builder().data_type(array.data_type().clone()).build()?))
}
