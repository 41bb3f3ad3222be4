//! Rows of a table, held by column.

use std::rc::Rc;

use arrow::array::UInt32Array;

use super::{DataType, Error, Lazy, Names, Record, Result, Scalar, Text, Value, Vector, VectorBatch, guard};

pub type Batches = Box<dyn Iterator<Item = Result<Batch>>>;

#[derive(Clone)]
pub struct Batch {
    pub columns: Vec<Column>,
    pub rows: usize,
}

#[derive(Clone)]
pub enum Column {
    Vector(Vector),
    /// What a vector cannot hold: errors, nested and unevaluated values, metadata.
    Cells(Rc<Cells>),
}

pub struct Cells(Vec<Lazy>);

impl Column {
    /// Makes a vector if every cell is a plain scalar that is already evaluated.
    pub fn from_cells(cells: Vec<Lazy>) -> Column {
        let scalar = |cell: &Lazy| cell.peek().filter(|value| !value.is_annotated())?.to_scalar();
        match cells.iter().map(scalar).collect() {
            Some(scalars) => Column::Vector(Vector::from_scalars(scalars)),
            None => Column::Cells(Rc::new(Cells(cells))),
        }
    }

    /// A source's column of the type `ty`. A source gives a value that M cannot hold as its text, and
    /// that becomes an error cell.
    pub fn of_source(vector: Vector, ty: DataType) -> Column {
        let has_text = match &vector {
            Vector::Mixed(values) => values.iter().any(|value| matches!(value, Scalar::Text(_))),
            other => matches!(other, Vector::Text(_)),
        };
        if !has_text || !ty.has_limits() {
            return Column::Vector(vector);
        }
        let cell = |value: Scalar| match value {
            Scalar::Text(spelling) => Lazy::new(move || Err(out_of_range(&spelling, ty))),
            value => value.into(),
        };
        Column::from_cells(vector.iter().map(cell).collect())
    }

    pub fn len(&self) -> usize {
        match self {
            Column::Vector(vector) => vector.len(),
            Column::Cells(cells) => cells.0.len(),
        }
    }

    pub fn cell(&self, row: usize) -> Lazy {
        match self {
            Column::Vector(vector) => vector.get(row).into(),
            Column::Cells(cells) => cells.0[row].clone(),
        }
    }

    pub fn value(&self, row: usize) -> Result<Value> {
        match self {
            Column::Vector(vector) => Ok(vector.get(row).into()),
            Column::Cells(cells) => cells.0[row].force(),
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = Lazy> + '_ {
        (0..self.len()).map(|row| self.cell(row))
    }

    pub fn as_vector(&self) -> Option<&Vector> {
        match self {
            Column::Vector(vector) => Some(vector),
            Column::Cells(_) => None,
        }
    }

    /// Evaluates every cell to a scalar, or gives the first row that has none, and why.
    pub fn to_vector(&self) -> Result<Vector, (usize, Error)> {
        let scalar = |row: usize| {
            let value = self.value(row)?;
            match (value.to_scalar(), value.data()) {
                (Some(scalar), _) => Ok(scalar),
                (None, super::Data::Binary(binary)) => Ok(Scalar::Binary(binary.bytes()?)),
                (None, _) => Err(Error::expected("a value that a column can store", &value)),
            }
        };
        match self {
            Column::Vector(vector) => Ok(vector.clone()),
            Column::Cells(_) => {
                let scalars = (0..self.len()).map(|row| scalar(row).map_err(|error| (row, error)));
                scalars.collect::<Result<_, _>>().map(Vector::from_scalars)
            }
        }
    }

    pub fn slice(&self, start: usize, count: usize) -> Column {
        match self {
            Column::Vector(vector) => Column::Vector(vector.slice(start, count)),
            Column::Cells(cells) => Column::from_cells(cells.0[start..start + count].to_vec()),
        }
    }

    /// The cells at `rows`. A null index gives a null.
    pub fn take(&self, rows: &UInt32Array) -> Column {
        match self {
            Column::Vector(vector) => Column::Vector(vector.take(rows)),
            Column::Cells(_) => Column::from_cells(
                rows.iter().map(|row| row.map(|row| self.cell(row as usize)).unwrap_or_default()).collect(),
            ),
        }
    }

    pub fn concat(parts: &[&Column]) -> Column {
        match parts.iter().map(|part| part.as_vector().cloned()).collect::<Option<Vec<_>>>() {
            Some(vectors) => Column::Vector(Vector::concat(&vectors)),
            None => Column::from_cells(parts.iter().flat_map(|part| part.cells()).collect()),
        }
    }
}

fn out_of_range(spelling: &Text, ty: DataType) -> Error {
    let (fault, help) = match ty {
        DataType::Decimal(_) => {
            ("has more than 38 digits", "Round it, or change its type to number, in a step that folds.")
        }
        _ => ("is outside M's range", "Use Table.ReplaceErrorValues or Table.RemoveRowsWithErrors on the column."),
    };
    let shown: String = spelling.chars().take(100).collect();
    Error::data_format(format!("The {ty} '{shown}' {fault}.")).with_detail(spelling.clone()).with_help(help)
}

impl Batch {
    /// A source's rows, whose columns have these types. See [`Column::of_source`].
    pub fn of_source(batch: VectorBatch, types: impl IntoIterator<Item = DataType>) -> Batch {
        let columns = batch.columns.into_iter().zip(types).map(|(vector, ty)| Column::of_source(vector, ty));
        Batch { columns: columns.collect(), rows: batch.rows }
    }

    /// Each row has `width` cells.
    pub fn from_rows(rows: Vec<Vec<Lazy>>, width: usize) -> Batch {
        let mut columns: Vec<Vec<Lazy>> = (0..width).map(|_| Vec::with_capacity(rows.len())).collect();
        let count = rows.len();
        for row in rows {
            let cells = row.into_iter().chain(std::iter::repeat_with(Lazy::default));
            columns.iter_mut().zip(cells).for_each(|(column, cell)| column.push(cell));
        }
        Batch { columns: columns.into_iter().map(Column::from_cells).collect(), rows: count }
    }

    /// Joins a stream of `width` columns into one batch.
    pub fn collect(batches: impl Iterator<Item = Result<Batch>>, width: usize) -> Result<Batch> {
        let (mut parts, mut rows) = (Vec::new(), 0);
        for batch in batches {
            let batch = batch?;
            rows += batch.rows;
            guard::poll()?;
            guard::check_items(rows)?;
            parts.push(batch);
        }
        Ok(Batch::concat(parts, width))
    }

    pub fn concat(mut parts: Vec<Batch>, width: usize) -> Batch {
        if parts.len() == 1 {
            return parts.remove(0);
        }
        let column = |index: usize| Column::concat(&parts.iter().map(|part| &part.columns[index]).collect::<Vec<_>>());
        Batch { columns: (0..width).map(column).collect(), rows: parts.iter().map(|part| part.rows).sum() }
    }

    pub fn row(&self, row: usize) -> Vec<Lazy> {
        self.columns.iter().map(|column| column.cell(row)).collect()
    }

    pub fn record(&self, names: &Names, row: usize) -> Record {
        Record::new(names.clone(), self.row(row))
    }

    /// The columns at `positions`.
    pub fn select(&self, positions: &[usize]) -> Batch {
        Batch { columns: positions.iter().map(|position| self.columns[*position].clone()).collect(), rows: self.rows }
    }

    /// At most `count` rows from `start`.
    pub fn slice(&self, start: usize, count: usize) -> Batch {
        let start = start.min(self.rows);
        match count.min(self.rows - start) {
            rows if rows == self.rows => self.clone(),
            rows => Batch { columns: self.columns.iter().map(|column| column.slice(start, rows)).collect(), rows },
        }
    }

    /// The rows at `rows`. A null index gives a row of nulls.
    pub fn take(&self, rows: &UInt32Array) -> Batch {
        Batch { columns: self.columns.iter().map(|column| column.take(rows)).collect(), rows: rows.len() }
    }

    /// The rows as a stream of batches of the usual size.
    pub fn into_stream(self) -> Batches {
        Box::new((0..self.rows).step_by(super::BATCH_ROWS).map(move |start| Ok(self.slice(start, super::BATCH_ROWS))))
    }
}

impl From<VectorBatch> for Batch {
    fn from(batch: VectorBatch) -> Batch {
        Batch { columns: batch.columns.into_iter().map(Column::Vector).collect(), rows: batch.rows }
    }
}

/// Tables can nest to any depth.
impl Drop for Cells {
    fn drop(&mut self) {
        guard::grow(|| self.0.clear());
    }
}
