//! A CSV, Parquet or Excel file as a destination. Each load writes a new file and swaps it in, so a file
//! has no schema to keep. It has a state only if it is given one, in a hidden file beside it.

use std::io::{self, Read, Write};
use std::sync::Arc;

use parquet::file::metadata::ParquetMetaDataReader;
use tempfile::NamedTempFile;

use super::{Folder, Format, Formulas, LocalFolder, TableWriter, WriteError, own_rows, segments};
use crate::connect::destination::not_started;
use crate::connect::{Destination, Field, Found, Load, Method, Resolution, Result, Transaction, Written, refused};
use crate::plan::catalog::{Collation, ColumnSchema};
use crate::value::{DataType, Failure, FailureKind, Scalar, VectorBatch};

#[derive(Clone)]
pub struct FileDestination {
    folder: Arc<dyn Folder>,
    path: String,
    format: Format,
}

impl FileDestination {
    /// The format follows from the ending of `path`.
    pub fn new(folder: Arc<dyn Folder>, path: &str, formulas: Formulas) -> Result<FileDestination> {
        segments(path)?;
        let format = match path.rsplit_once('.').map(|(_, ending)| ending.to_ascii_lowercase()).as_deref() {
            Some("csv") => Format::Csv(formulas),
            Some("parquet") => Format::Parquet,
            Some("xlsx") => Format::Xlsx,
            _ => {
                return Err(Failure::new(
                    FailureKind::Settings,
                    format!("`{path}` must end in .csv, .parquet or .xlsx"),
                ));
            }
        };
        Ok(FileDestination { folder, path: path.to_owned(), format })
    }

    fn state_path(&self) -> String {
        let (folder, name) = self.path.rsplit_once('/').unwrap_or(("", &self.path));
        format!("{folder}/{}{name}.json", LocalFolder::HIDDEN)
    }

    fn failure(&self, error: WriteError) -> Failure {
        match error {
            WriteError::Data(failure) => failure,
            WriteError::Io(error) => refused(format!("cannot write `{}`: {error}", self.path)),
        }
    }
}

impl Destination for FileDestination {
    fn column_for(&self, name: &str, ty: DataType) -> Result<ColumnSchema> {
        Ok(ColumnSchema { name: name.to_owned(), ty, nullable: true, native_type: None, collation: Collation::Binary })
    }

    fn resolution(&self, _column: &ColumnSchema) -> Resolution {
        match self.format {
            Format::Parquet => Resolution::of_digits(6),
            Format::Xlsx => Resolution::of_digits(3),
            Format::Csv(_) | Format::Arrow => Resolution::EXACT,
        }
    }

    fn inspect(&self) -> Result<Found> {
        let (folder, name) = self.path.rsplit_once('/').unwrap_or(("", &self.path));
        // A disk may know the file in another case.
        let has_file = self.folder.list(folder)?.iter().any(|entry| entry.name == name)
            || self.local_file().is_some_and(|file| file.exists());
        if has_file && self.format == Format::Xlsx && own_rows(self.folder.open(&self.path)?).is_none() {
            let message = format!(
                "`{}` is a workbook that someone else has saved, and a load would replace all of it",
                self.path
            );
            return Err(refused(message).with_help("Move or delete it, or give the destination another name."));
        }
        // A file without a state that can be read counts as another writer's, which is the safe side.
        let read = || io::read_to_string(self.folder.open(&self.state_path()).ok()?).ok();
        Ok(Found { state: has_file.then(read).flatten(), has_file, ..Found::default() })
    }

    fn local_file(&self) -> Option<std::path::PathBuf> {
        self.folder.local_file(&self.path)
    }

    /// What cannot be read as such a file holds no rows to lose.
    fn rows_in_file(&self) -> Result<u64> {
        let file = self.folder.open(&self.path)?;
        if self.format == Format::Xlsx {
            return Ok(own_rows(file).unwrap_or(0));
        }
        if self.format == Format::Parquet {
            let footer = ParquetMetaDataReader::new().parse_and_finish(&file);
            return Ok(footer.map_or(0, |footer| footer.file_metadata().num_rows().unsigned_abs()));
        }
        let (mut lines, mut is_quoted) = (0_u64, false);
        for byte in io::BufReader::new(file).bytes().map_while(io::Result::ok) {
            is_quoted ^= byte == b'"';
            lines += u64::from(byte == b'\n' && !is_quoted);
        }
        Ok(lines.saturating_sub(1))
    }

    fn begin(&self) -> Result<(Box<dyn Transaction>, Found)> {
        Ok((Box::new(Replacement { target: self.clone(), writer: None, finished: None, rows: 0 }), self.inspect()?))
    }
}

struct Replacement {
    target: FileDestination,
    writer: Option<TableWriter<NamedTempFile>>,
    finished: Option<NamedTempFile>,
    rows: u64,
}

impl Transaction for Replacement {
    fn bounds(&mut self, _column: &ColumnSchema) -> Result<(Scalar, Scalar)> {
        Ok((Scalar::Null, Scalar::Null))
    }

    fn start(&mut self, load: &Load) -> Result<()> {
        let FileDestination { folder, path, format } = &self.target;
        if load.method != Method::Replace {
            return Err(Failure::new(FailureKind::Settings, format!("the file `{path}` can only be replaced whole"))
                .with_help("`append`, `merge` and incremental refresh need a table. Stage the query, and write the file from a second one."));
        }
        let fields: Vec<Field> = load.columns.iter().map(Field::from).collect();
        self.writer = Some(TableWriter::new(*format, &fields, folder.stage(path)?)?);
        Ok(())
    }

    fn insert(&mut self, batch: &VectorBatch) -> Result<()> {
        self.rows += batch.rows as u64;
        self.writer.as_mut().ok_or_else(not_started)?.write(batch).map_err(|error| self.target.failure(error))
    }

    fn departed(&mut self) -> Result<Vec<Vec<Scalar>>> {
        Err(refused("a file has no buckets"))
    }

    fn finish(&mut self) -> Result<Written> {
        let writer = self.writer.take().ok_or_else(not_started)?;
        self.finished = Some(writer.finish().map_err(|error| self.target.failure(error))?);
        Ok(Written { rows: self.rows, displaced: Vec::new() })
    }

    /// The state follows the file, so that after a kill between the two it claims too little and never too much.
    fn commit(self: Box<Self>, state: &str) -> Result<()> {
        let (folder, state_path) = (&self.target.folder, self.target.state_path());
        let write = || -> Result<NamedTempFile> {
            let mut staged = folder.stage(&state_path)?;
            staged.write_all(state.as_bytes()).map_err(|error| self.target.failure(WriteError::Io(error)))?;
            Ok(staged)
        };
        let state = (!state.is_empty()).then(write).transpose()?;
        self.finished.map_or(Ok(()), |staged| folder.publish(staged, &self.target.path))?;
        state.map_or(Ok(()), |staged| folder.publish(staged, &state_path))
    }
}
