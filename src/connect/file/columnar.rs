//! Rows as Parquet or as Arrow IPC, both of which need a schema before their first row.

use std::fmt::Display;
use std::io::Write;
use std::mem::take;

use arrow::datatypes::SchemaRef;
use arrow::ipc::writer::FileWriter;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use crate::connect::{Field, Result, refused};
use crate::value::interchange::{SampleSize, arrow_schema, export_batch};
use crate::value::{Failure, VectorBatch};

/// A row group is built in memory.
const ROW_GROUP_BYTES: usize = 32 << 20;

#[derive(Clone, Copy)]
pub enum Layout {
    Parquet,
    Arrow,
}

/// Each writes into a buffer, which is drained as it goes.
enum Writer {
    Parquet(ArrowWriter<Vec<u8>>),
    Arrow(FileWriter<Vec<u8>>),
}

pub struct ColumnarEncoder {
    layout: Layout,
    fields: Vec<Field>,
    /// The first rows are held back, to settle what the fields' types leave open.
    held: Vec<VectorBatch>,
    size: SampleSize,
    started: Option<(SchemaRef, Writer)>,
    rows: u64,
}

impl ColumnarEncoder {
    pub fn new(layout: Layout, fields: &[Field]) -> ColumnarEncoder {
        ColumnarEncoder {
            layout,
            fields: fields.to_vec(),
            held: Vec::new(),
            size: SampleSize::default(),
            started: None,
            rows: 0,
        }
    }

    /// The next bytes of the file.
    pub fn encode(&mut self, batch: &VectorBatch) -> Result<Vec<u8>> {
        self.held.push(batch.clone());
        self.size.add(batch);
        if !self.size.is_full() {
            return Ok(Vec::new());
        }
        Ok(take(match self.write_held(false)? {
            Writer::Parquet(writer) => writer.inner_mut(),
            Writer::Arrow(writer) => writer.get_mut(),
        }))
    }

    pub fn finish(mut self) -> Result<Vec<u8>> {
        Ok(take(match self.write_held(true)? {
            Writer::Parquet(writer) => {
                writer.finish().map_err(cannot_encode)?;
                writer.sync().map_err(cannot_encode)?;
                writer.inner_mut()
            }
            Writer::Arrow(writer) => {
                writer.finish().map_err(cannot_encode)?;
                writer.get_mut()
            }
        }))
    }

    fn write_held(&mut self, is_last: bool) -> Result<&mut Writer> {
        let started = match self.started.take() {
            Some(started) => started,
            None => self.start(is_last)?,
        };
        let (schema, writer) = self.started.insert(started);
        for batch in take(&mut self.held) {
            let exported = export_batch(&batch, schema, self.rows).map_err(|failure| {
                failure
                    .with_help("Give the column one type that holds all its values, with Table.TransformColumnTypes.")
            })?;
            match writer {
                Writer::Parquet(writer) => writer.write(&exported).map_err(cannot_encode)?,
                Writer::Arrow(writer) => writer.write(&exported).map_err(cannot_encode)?,
            }
            self.rows += batch.rows as u64;
        }
        Ok(writer)
    }

    fn start(&self, is_whole: bool) -> Result<(SchemaRef, Writer)> {
        let columns = self.fields.iter().map(|field| (field.name.as_str(), field.ty));
        let schema = arrow_schema(columns, &self.held, is_whole);
        let writer = match self.layout {
            Layout::Parquet if self.fields.is_empty() => return Err(refused("a Parquet file needs a column")),
            Layout::Parquet => Writer::Parquet(parquet_writer(Vec::new(), schema.clone())?),
            Layout::Arrow => Writer::Arrow(FileWriter::try_new(Vec::new(), &schema).map_err(cannot_encode)?),
        };
        Ok((schema, writer))
    }
}

pub fn parquet_writer<W: Write + Send>(output: W, schema: SchemaRef) -> Result<ArrowWriter<W>> {
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_max_row_group_bytes(Some(ROW_GROUP_BYTES))
        // A dictionary pays only for few distinct values, so give up on one early.
        .set_dictionary_page_size_limit(128 << 10)
        .build();
    ArrowWriter::try_new(output, schema, Some(properties)).map_err(cannot_encode)
}

pub fn cannot_encode(error: impl Display) -> Failure {
    refused(format!("cannot write the rows: {error}"))
}
