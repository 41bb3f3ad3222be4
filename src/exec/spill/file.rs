//! A temporary file, and the runs of batches in it.
//!
//! The file has no name, or on Windows is deleted on close and shared with nobody. So no other user can open it, and the
//! system removes it however the process ends.

use std::cell::{OnceCell, RefCell};
use std::fmt::Display;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::rc::Rc;
use std::sync::Arc;

use arrow::array::{Array, AsArray, RecordBatch, make_array};
use arrow::datatypes::{DataType, Field, Schema};
use arrow::error::ArrowError;
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;

use super::cells::{self, Aside};
use crate::exec::budget::Budget;
use crate::exec::{pile, size};
use crate::value::{Batch, Batches, Column, Error, Result, Vector, guard};

/// It is made when the first rows are written.
pub struct SpillFile {
    budget: Rc<Budget>,
    file: OnceCell<File>,
    /// Used again for each block.
    bytes: RefCell<Vec<u8>>,
}

/// Batches in the order in which they were written.
#[derive(Clone)]
pub struct Run {
    file: Rc<SpillFile>,
    blocks: Vec<Rc<Block>>,
    pub rows: usize,
}

/// One batch. Each column is its form, its length and its bytes, since it may be stored in another way in the next.
struct Block {
    start: u64,
    length: usize,
    rows: usize,
    aside: Aside,
}

/// The forms of a column. All but the first two are Arrow streams.
const NULLS: u8 = 0;
const CELLS: u8 = 1;
const ARRAY: u8 = 2;
const TIMES: u8 = 3;
const DATETIMES: u8 = 4;
const DURATIONS: u8 = 5;

/// `try` cannot catch it.
fn failure(error: impl Display) -> Error {
    let (folder, variable) = (std::env::temp_dir(), if cfg!(windows) { "TMP" } else { "TMPDIR" });
    Error::limit(format!("Rows that do not fit in memory cannot be kept in {}: {error}.", folder.display()))
        .with_help(format!("Free some space there, set {variable} to a folder on a larger disk, or raise --memory."))
}

impl SpillFile {
    pub fn new(budget: &Rc<Budget>) -> Rc<SpillFile> {
        Rc::new(SpillFile { budget: budget.clone(), file: OnceCell::new(), bytes: RefCell::default() })
    }

    pub fn run(self: &Rc<Self>) -> Run {
        Run { file: self.clone(), blocks: Vec::new(), rows: 0 }
    }

    fn open(&self) -> Result<&File> {
        if let Some(file) = self.file.get() {
            return Ok(file);
        }
        self.budget.announce_spill();
        let file = tempfile::tempfile().map_err(failure)?;
        Ok(self.file.get_or_init(|| file))
    }

    fn write(&self, batch: &Batch) -> Result<Block> {
        guard::poll()?;
        let (mut bytes, mut aside) = (self.bytes.take(), Aside::default());
        bytes.clear();
        for column in &batch.columns {
            let header = bytes.len();
            bytes.extend([0; 1 + size_of::<u64>()]);
            let body = bytes.len();
            bytes[header] = encode(column, &mut bytes, &mut aside).map_err(failure)?;
            let length = (bytes.len() - body) as u64;
            bytes[header + 1..body].copy_from_slice(&length.to_le_bytes());
        }
        let (mut file, length) = (self.open()?, bytes.len());
        let start = file.seek(SeekFrom::End(0)).map_err(failure)?;
        file.write_all(&bytes).map_err(failure)?;
        self.bytes.replace(bytes);
        Ok(Block { start, length, rows: batch.rows, aside })
    }

    /// The columns at the positions `wanted`, or all.
    fn read(&self, block: &Block, wanted: Option<&[usize]>) -> Result<Batch> {
        guard::poll()?;
        if wanted.is_some_and(<[usize]>::is_empty) {
            return Ok(Batch { columns: Vec::new(), rows: block.rows });
        }
        let (mut file, mut bytes) = (self.open()?, self.bytes.take());
        bytes.resize(block.length, 0);
        file.seek(SeekFrom::Start(block.start)).and_then(|_| file.read_exact(&mut bytes)).map_err(failure)?;
        let mut rest = &bytes[..];
        let next_column = || {
            let (form, length) = (*rest.split_off_first()?, rest.split_off(..size_of::<u64>())?);
            Some((form, rest.split_off(..u64::from_le_bytes(length.try_into().ok()?) as usize)?))
        };
        let all: Vec<(u8, &[u8])> = std::iter::from_fn(next_column).collect();
        let column = |at: usize| all.get(at).and_then(|(form, bytes)| decode(*form, bytes, block));
        let columns: Option<_> = match wanted {
            Some(wanted) => wanted.iter().copied().map(column).collect(),
            None => (0..all.len()).map(column).collect(),
        };
        self.bytes.replace(bytes);
        Ok(Batch { columns: columns.ok_or_else(|| failure("the temporary file is damaged"))?, rows: block.rows })
    }
}

/// Gives the column's form.
fn encode(column: &Column, bytes: &mut Vec<u8>, aside: &mut Aside) -> Result<u8, ArrowError> {
    let form = match column.as_vector() {
        Some(Vector::Null(_)) => return Ok(NULLS),
        Some(Vector::Time(_)) => TIMES,
        Some(Vector::DateTime(_)) => DATETIMES,
        Some(Vector::Duration(_)) => DURATIONS,
        _ => ARRAY,
    };
    let Some(array) = column.as_vector().and_then(Vector::array) else {
        column.cells().for_each(|cell| cells::write(cell, bytes, aside));
        return Ok(CELLS);
    };
    let schema = Arc::new(Schema::new(vec![Field::new("", array.data_type().clone(), true)]));
    let mut writer = StreamWriter::try_new(bytes, &schema)?;
    writer.write(&RecordBatch::try_new(schema, vec![make_array(array.to_data())])?)?;
    writer.finish().map(|()| form)
}

fn decode(form: u8, mut bytes: &[u8], block: &Block) -> Option<Column> {
    match form {
        NULLS => return Some(Column::Vector(Vector::Null(block.rows))),
        CELLS => {
            let cells = (0..block.rows).map(|_| cells::read(&mut bytes, &block.aside));
            return cells.collect::<Option<_>>().map(Column::from_cells);
        }
        _ => {}
    }
    let batch = StreamReader::try_new(bytes, None).ok()?.next()?.ok()?;
    let array = batch.columns().first()?;
    Some(Column::Vector(match (form, array.data_type()) {
        (TIMES, _) => Vector::Time(array.as_primitive_opt()?.clone()),
        (DATETIMES, _) => Vector::DateTime(array.as_primitive_opt()?.clone()),
        (DURATIONS, _) => Vector::Duration(array.as_primitive_opt()?.clone()),
        (_, DataType::Boolean) => Vector::Logical(array.as_boolean_opt()?.clone()),
        (_, DataType::Int64) => Vector::Integer(array.as_primitive_opt()?.clone()),
        (_, DataType::Float64) => Vector::Double(array.as_primitive_opt()?.clone()),
        (_, DataType::Date32) => Vector::Date(array.as_primitive_opt()?.clone()),
        (_, DataType::Utf8) => Vector::Text(array.as_string_opt()?.clone()),
        (_, DataType::Binary) => Vector::Binary(array.as_binary_opt()?.clone()),
        _ => Vector::Decimal(array.as_primitive_opt()?.clone()),
    }))
}

impl Run {
    /// Writes the batch as it is.
    pub fn push(&mut self, batch: &Batch) -> Result<()> {
        if batch.rows > 0 {
            self.blocks.push(self.file.write(batch)?.into());
            self.rows += batch.rows;
        }
        Ok(())
    }

    /// Writes the batch in pieces, if it is much larger than a block should be.
    pub fn push_in_blocks(&mut self, batch: &Batch) -> Result<()> {
        let (bytes, most) = (size::of_batch(batch), self.file.budget.block_bytes());
        let step =
            if bytes <= most + most / 2 { batch.rows.max(1) } else { pile::rows_per_batch(batch.rows, bytes, most) };
        (0..batch.rows).step_by(step).try_for_each(|start| self.push(&batch.slice(start, step)))
    }

    /// What a block keeps in memory is let go once it has been read, unless the run has a clone.
    pub fn read(self) -> impl ExactSizeIterator<Item = Result<Batch>> {
        self.blocks.into_iter().map(move |block| self.file.read(&block, None))
    }

    /// The columns at these positions.
    pub fn select(&self, wanted: Vec<usize>) -> Batches {
        let file = self.file.clone();
        Box::new(self.blocks.clone().into_iter().map(move |block| file.read(&block, Some(&wanted))))
    }
}
