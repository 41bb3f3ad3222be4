//! A Delta table as a destination. A write adds files that nobody sees until its one commit.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;

use super::commit::Commit;
use super::keys::{KeyComparison, Position};
use super::lake::Lake;
use super::read::{End, Reader, extreme, fault};
use super::rewrite::{Edit, Inherited, Ranges, Rows, copy_rest, pick, values};
use super::schema::{self, Column, Schema, batch_schema};
use super::sink::{Drafts, Sink};
use super::statistics::Statistics;
use super::table::{DataFile, Place, Table};
use super::{features, state};
use crate::connect::destination::{not_finished, not_started};
use crate::connect::{
    Destination, Existing, Found, Load, Method, Resolution, Result, TableChange, Transaction, Written, refused, rows_of,
};
use crate::plan::catalog::{ColumnSchema, TableName};
use crate::value::interchange::{export_batch, import};
use crate::value::{DataType, Scalar, Vector, VectorBatch};

const NOT_IN_FABRIC: [char; 8] = ['"', '\'', '#', '%', '+', ':', '?', '`'];

pub struct DeltaDestination {
    pub lake: Lake,
    pub name: TableName,
}

/// The version of the table that a write starts from.
struct Base {
    table: Table,
    files: Vec<DataFile>,
    state_number: Option<i64>,
}

impl Base {
    fn load(place: &Place) -> Result<(Option<Base>, Found)> {
        let Some(table) = Table::load(place)? else { return Ok((None, Found::default())) };
        features::check_writable(&table)?;
        let (files, (state_number, is_untouched)) = (table.files()?, state::number(&table)?);
        let state = state_number.map(|number| state::read(&table.place, number)).transpose()?.flatten();
        let is_rewritten = state.is_some() && !is_untouched && state::is_rewritten(&table, &files)?;
        let is_empty = files.iter().all(|file| Statistics::of(file).rows() == Some(0));
        let existing = Existing { columns: table.schema.describe(), self_filled: Vec::new(), is_empty };
        Ok((
            Some(Base { table, files, state_number }),
            Found { table: Some(existing), state, is_untouched, is_rewritten, ..Found::default() },
        ))
    }
}

impl Destination for DeltaDestination {
    fn column_for(&self, name: &str, ty: DataType) -> Result<ColumnSchema> {
        schema::column_for(name, ty)
    }

    fn resolution(&self, _column: &ColumnSchema) -> Resolution {
        Resolution::of_digits(6)
    }

    fn keeps_versions(&self) -> bool {
        true
    }

    fn keeps_buckets_apart(&self) -> bool {
        true
    }

    fn inspect(&self) -> Result<Found> {
        Ok(Base::load(&self.lake.place(&self.name)?)?.1)
    }

    fn begin(&self) -> Result<(Box<dyn Transaction>, Found)> {
        let place = self.lake.place(&self.name)?;
        let turn = place.storage.take_turn(&place.path, &place.name, &place.options)?;
        let (base, found) = Base::load(&place)?;
        let drafts = Drafts::new(&place);
        Ok((Box::new(Write { place, base, commit: Commit::default(), loading: None, drafts, _turn: turn }), found))
    }
}

/// Its fields are dropped in their order, which is that of cleaning up.
struct Write {
    place: Place,
    base: Option<Base>,
    commit: Commit,
    loading: Option<Loading>,
    drafts: Arc<Drafts>,
    _turn: Box<dyn Send>,
}

struct Loading {
    load: Load,
    /// The table's, after the load has changed it.
    schema: Schema,
    batch_schema: SchemaRef,
    /// For each of the table's columns, its position in the load.
    sources: Vec<Option<usize>>,
    ranges: Option<Arc<Ranges>>,
    sink: Sink,
    /// The files that the sink has closed.
    loaded: Vec<Edit>,
    /// The table's files and the rows that give way in them, once those are known.
    old: Option<Vec<Edit>>,
    rows: u64,
}

impl Write {
    fn change_schema(&mut self, load: &Load) -> Result<Schema> {
        let table = self.base.as_ref().map(|base| &base.table);
        let name = &self.place.name;
        if table.is_none() && self.place.storage.is_onelake() && name.to_string().contains(NOT_IN_FABRIC) {
            let marks = NOT_IN_FABRIC.map(String::from).join(" ");
            return Err(refused(format!(
                "`{name}` cannot be the name of a table in Fabric, which allows none of {marks}"
            ))
            .with_help("Give the destination another `table`."));
        }
        if let Some(table) = table {
            features::check_load(table, load)?;
            if load.change == TableChange::Keep {
                return Ok(table.schema.clone());
            }
        }
        let (metadata, protocol) = schema::change(table.map(|it| (&it.metadata, &it.protocol, &it.schema)), load)?;
        let schema = Schema::parse(&metadata, &protocol)?;
        self.commit.protocol = table.is_none_or(|table| table.protocol != protocol).then_some(protocol);
        self.commit.metadata = Some(metadata);
        Ok(schema)
    }
}

impl Transaction for Write {
    fn bounds(&mut self, column: &ColumnSchema) -> Result<(Scalar, Scalar)> {
        self.commit.has_read_rows = true;
        let Some(Base { table, files, .. }) = &self.base else { return Ok((Scalar::Null, Scalar::Null)) };
        let column = &table.schema.column(&column.name)?.loaded_as(column.ty);
        Ok((extreme(table, files, column, End::Least)?, extreme(table, files, column, End::Greatest)?))
    }

    fn start(&mut self, load: &Load) -> Result<()> {
        let mut schema = self.change_schema(load)?;
        for loaded in &load.columns {
            let position = schema.position(&loaded.name)?;
            schema.columns[position] = schema.columns[position].loaded_as(loaded.ty);
        }
        let source = |column: &Column| match load.columns.iter().position(|loaded| loaded.name == column.name) {
            None if !column.nullable => Err(refused(format!("the query lacks `{}`, which is NOT NULL", column.name))),
            position => Ok(position),
        };
        let ranges = match &load.method {
            Method::Buckets { scope, .. } => Some(Arc::new(Ranges::new(&schema, scope)?)),
            _ => None,
        };
        self.commit.has_read_rows |= load.method != Method::Append || load.shares_database;
        self.commit.method = Some(load.method.clone());
        self.loading = Some(Loading {
            load: load.clone(),
            batch_schema: batch_schema(&schema.columns)?,
            sources: schema.columns.iter().map(source).collect::<Result<_>>()?,
            sink: Sink::new(&self.drafts, &schema, ranges.clone())?,
            schema,
            ranges,
            loaded: Vec::new(),
            old: None,
            rows: 0,
        });
        Ok(())
    }

    fn insert(&mut self, batch: &VectorBatch) -> Result<()> {
        self.place.options.check_interrupt()?;
        let loading = self.loading.as_mut().ok_or_else(not_started)?;
        let vector = |source: &Option<usize>| source.and_then(|position| batch.columns.get(position).cloned());
        let columns = loading.sources.iter().map(|source| vector(source).unwrap_or(Vector::Null(batch.rows))).collect();
        let rows = export_batch(&VectorBatch { columns, rows: batch.rows }, &loading.batch_schema, loading.rows)?;
        let method = &loading.load.method;
        if method.key().iter().filter_map(|name| rows.column_by_name(name)).any(|key| key.null_count() > 0) {
            return Err(method.null_key(&self.place.name));
        }
        loading.rows += batch.rows as u64;
        loading.sink.write(&rows)
    }

    fn departed(&mut self) -> Result<Vec<Vec<Scalar>>> {
        let reader = Reader { place: &self.place, table: self.base.as_ref().map(|base| &base.table) };
        let loading = self.loading.as_mut().ok_or_else(not_started)?;
        let old = loading.settle(reader, self.base.as_ref())?;
        let (method, mut departed) = (&loading.load.method, Vec::new());
        let key: Vec<&Column> = method.key().iter().map(|name| loading.schema.column(name)).collect::<Result<_>>()?;
        if old.iter().any(Edit::is_change) {
            let rows =
                KeyComparison { reader, method, key: key.clone(), watermark: None }.departed(&loading.loaded, &old)?;
            for (edit, rows) in old.iter().zip(rows).filter(|(_, rows)| !rows.is_empty()) {
                for batch in pick(reader, &edit.file, &key, &rows)? {
                    let vector = |array: &arrow::array::ArrayRef| import(array).map_err(|unfit| fault(unfit.reason));
                    let columns = batch.columns().iter().map(vector).collect::<Result<_>>()?;
                    departed.extend(rows_of(&VectorBatch { columns, rows: batch.num_rows() }));
                }
            }
        }
        loading.old = Some(old);
        Ok(departed)
    }

    fn finish(&mut self) -> Result<Written> {
        let mut loading = self.loading.take().ok_or_else(not_started)?;
        let reader = Reader { place: &self.place, table: self.base.as_ref().map(|base| &base.table) };
        let mut old = loading.settle(reader, self.base.as_ref())?;
        let mut loaded = std::mem::take(&mut loading.loaded);
        let Loading { load, schema, ranges, .. } = &loading;

        // Without the feature typeWidening, every file must hold the wider type.
        let widens = matches!(&load.change, TableChange::Evolve { widened, .. } if !widened.is_empty());
        self.commit.has_read_rows |= widens;
        let (displaced, inherited) = loading.replace_by_key(reader, &mut loaded, &mut old)?;
        let rows = loading.rows - loaded.iter().map(|edit| edit.lost.count()).sum::<u64>();

        let mut sink = Sink::new(&self.drafts, schema, ranges.clone())?;
        for edit in old.into_iter().filter(|edit| widens || edit.is_change()) {
            copy_rest(reader, schema, &edit, None, &mut sink)?;
            self.commit.removed.push(edit.file);
        }
        let mut whole = Vec::new();
        for (number, edit) in loaded.into_iter().enumerate() {
            if edit.is_change() || inherited.sources.contains_key(&number) {
                copy_rest(reader, schema, &edit, Some((&inherited, number)), &mut sink)?;
            } else {
                whole.push(edit.file);
            }
        }
        self.commit.added = [sink.finish()?, whole].concat();
        Ok(Written { rows, displaced })
    }

    fn commit(self: Box<Self>, state: &str) -> Result<()> {
        if self.loading.is_some() {
            return Err(not_finished());
        }
        match &self.base {
            Some(base) => self.commit.publish(&self.place, Some(&base.table), base.state_number, state, &self.drafts),
            None if self.commit.metadata.is_some() => self.commit.publish(&self.place, None, None, state, &self.drafts),
            // No table, and so nowhere to keep a state.
            None => Ok(()),
        }
    }
}

impl Loading {
    /// Closes the files of the rows given so far, and gives the table's files with the rows that give way in any case.
    fn settle(&mut self, reader: Reader, base: Option<&Base>) -> Result<Vec<Edit>> {
        self.loaded.extend(self.sink.finish()?.into_iter().map(Edit::new));
        if let Some(old) = self.old.take() {
            return Ok(old);
        }
        let mut old: Vec<Edit> = base.iter().flat_map(|base| base.files.clone()).map(Edit::new).collect();
        for edit in &mut old {
            edit.loses_all = matches!(self.load.method, Method::Replace | Method::Update { .. });
            if let Some(ranges) = &self.ranges {
                ranges.clear(reader, edit)?;
            }
        }
        Ok(old)
    }

    /// Marks the rows that give way to a loaded row of the same key. Of those in the table, it gives
    /// the dates for a load of buckets, and for a merge the values that the new rows inherit.
    fn replace_by_key(
        &self,
        reader: Reader,
        loaded: &mut [Edit],
        old: &mut [Edit],
    ) -> Result<(Vec<Scalar>, Inherited)> {
        let (method, schema) = (&self.load.method, &self.schema);
        let (mut dates, mut inherited) = (Vec::new(), Inherited::default());
        if method.key().is_empty() || loaded.is_empty() {
            return Ok((dates, inherited));
        }
        let mut watermark = None;
        if let Method::Merge { watermark: name, .. } = method {
            watermark = name.as_ref().map(|name| schema.column(name)).transpose()?;
            inherited.columns = (0..self.sources.len()).filter(|position| self.sources[*position].is_none()).collect();
        }
        let key = method.key().iter().map(|name| schema.column(name)).collect::<Result<_>>()?;
        let (mut replaced, mut heirs) = (vec![Rows::default(); old.len()], BTreeMap::<Position, Position>::new());
        KeyComparison { reader, method, key, watermark }.compare(loaded, old, |newer, older| {
            replaced[older.0].insert(older.1);
            if !inherited.columns.is_empty() {
                heirs.insert(older, newer);
            }
        })?;

        let absent: Vec<&Column> = inherited.columns.iter().map(|position| &schema.columns[*position]).collect();
        for (edit, rows) in old.iter_mut().zip(&replaced).filter(|(_, rows)| !rows.is_empty()) {
            edit.lost.add(rows);
            if let Some(ranges) = &self.ranges {
                dates.extend(values(reader, &edit.file, &ranges.column, rows)?);
            }
            if !absent.is_empty() {
                inherited.batches.extend(pick(reader, &edit.file, &absent, rows)?);
            }
        }
        // The picked rows are in the order of `heirs`: by file, and then by row.
        let picked = inherited.batches.iter().enumerate();
        let picked = picked.flat_map(|(number, batch)| (0..batch.num_rows()).map(move |row| (number, row)));
        for ((file, row), source) in heirs.into_values().zip(picked) {
            inherited.sources.entry(file).or_default().insert(row, source);
        }
        Ok((dates, inherited))
    }
}
