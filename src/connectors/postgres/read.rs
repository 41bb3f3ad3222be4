//! One statement's rows, through `COPY ... TO STDOUT`.

use std::pin::Pin;

use futures_util::TryStreamExt;
use tokio_postgres::CopyOutStream;
use tokio_postgres::types::Type;

use super::COPY_SIGNATURE;
use super::client::{Client, failure};
use super::decode::Decoder;
use crate::connect::{Field, Result, refused};
use crate::value::{BATCH_BYTES, BATCH_ROWS, DataType, Failure, Scalar, Vector, VectorBatch};

pub struct Reader<'a> {
    client: &'a Client,
    fields: &'a [Field],
    /// `None` once it has ended.
    stream: Option<Pin<Box<CopyOutStream>>>,
    /// Each column's decoder, or `None` if its type is not its field's, so that it may only be null.
    decoders: Vec<Option<Decoder>>,
    types: Vec<Type>,
    started: bool,
    rows: usize,
    /// For each column, the values of this batch that M cannot hold, as a row and a text. While it is
    /// empty, such a value fails the read.
    outside: Vec<Vec<(usize, String)>>,
}

impl<'a> Reader<'a> {
    /// The client is in a transaction.
    pub async fn start(client: &'a Client, sql: &str, fields: &'a [Field]) -> Result<Reader<'a>> {
        let sql = sql.trim_end_matches(|last: char| last == ';' || last.is_whitespace());
        client.set_busy(true);
        let statement = client.prepare(sql).await?;
        let mut types: Vec<Type> = statement.columns().iter().map(|column| column.type_().clone()).collect();
        if types.len() < fields.len() {
            return Err(refused(format!("a statement gave {} columns, and not {}", types.len(), fields.len())));
        }
        let stream = if types.is_empty() && fields.is_empty() {
            // A procedure may commit, which it cannot within a transaction.
            drop(statement);
            client.end().await?;
            client.inner.execute_typed(sql, &[]).await.map_err(failure)?;
            client.set_busy(false);
            None
        } else {
            let copy = format!("COPY (\n{}\n) TO STDOUT (FORMAT binary)", with_casts(sql, &mut types));
            Some(Box::pin(client.inner.copy_out(&copy).await.map_err(failure)?))
        };
        let decoder = |(ty, field): (&Type, &Field)| {
            let (decoder, given) = Decoder::of(ty)?;
            (field.ty == DataType::Unknown || field.ty.primitive() == given.primitive()).then_some(decoder)
        };
        let decoders = types.iter().zip(fields).map(decoder).collect();
        Ok(Reader { client, fields, stream, decoders, types, started: false, rows: 0, outside: Vec::new() })
    }

    /// Gives a value that M cannot hold as its text.
    pub fn lenient(self) -> Reader<'a> {
        Reader { outside: vec![Vec::new(); self.fields.len()], ..self }
    }

    pub fn has_ended(&self) -> bool {
        self.stream.is_none()
    }

    pub async fn next(&mut self) -> Result<Option<VectorBatch>> {
        let (rows_before, mut bytes) = (self.rows, 0);
        while self.rows - rows_before < BATCH_ROWS
            && bytes < BATCH_BYTES
            && let Some(stream) = &mut self.stream
        {
            match stream.try_next().await.map_err(failure)? {
                Some(message) => {
                    bytes += message.len();
                    self.decode(&message)?;
                }
                None => {
                    self.stream = None;
                    self.client.set_busy(false);
                }
            }
        }
        let rows = self.rows - rows_before;
        if rows == 0 {
            return Ok(None);
        }
        let finish = |decoder: &mut Option<Decoder>| match decoder {
            Some(decoder) => decoder.finish().ok_or_else(malformed),
            None => Ok(Vector::Null(rows)),
        };
        let mut columns: Vec<Vector> = self.decoders.iter_mut().map(finish).collect::<Result<_>>()?;
        for (column, outside) in columns.iter_mut().zip(&mut self.outside).filter(|(_, outside)| !outside.is_empty()) {
            let mut values: Vec<Scalar> = column.iter().collect();
            outside.drain(..).for_each(|(row, text)| values[row - rows_before] = Scalar::Text(text.into()));
            *column = Vector::from_scalars(values);
        }
        Ok(Some(VectorBatch { columns, rows }))
    }

    /// The server sends whole rows in a message, the first after the header and the last before a -1.
    fn decode(&mut self, mut message: &[u8]) -> Result<()> {
        if !std::mem::replace(&mut self.started, true) {
            message = message.strip_prefix(COPY_SIGNATURE).and_then(|rest| rest.get(8..)).ok_or_else(malformed)?;
        }
        while let Some((count, mut rest)) = message.split_first_chunk()
            && let Ok(count) = usize::try_from(i16::from_be_bytes(*count))
        {
            self.rows += 1;
            for index in 0..count {
                let (length, after) = rest.split_first_chunk().ok_or_else(malformed)?;
                let length = usize::try_from(i32::from_be_bytes(*length)).ok();
                let (cell, after) = after.split_at_checked(length.unwrap_or(0)).ok_or_else(malformed)?;
                rest = after;
                let pushed = match (self.decoders.get_mut(index), length) {
                    (Some(Some(decoder)), Some(_)) => decoder.push(cell).is_some(),
                    (Some(Some(decoder)), None) => {
                        decoder.push_null();
                        true
                    }
                    (Some(None), Some(_)) => false,
                    (Some(None), None) | (None, _) => true,
                };
                if !pushed && self.note_outside(index, cell).is_none() {
                    return Err(self.unfit(index));
                }
            }
            message = rest;
        }
        Ok(())
    }

    #[cold]
    fn note_outside(&mut self, index: usize, cell: &[u8]) -> Option<()> {
        let decoder = self.decoders.get_mut(index)?.as_mut()?;
        self.outside.get_mut(index)?.push((self.rows - 1, decoder.spell(cell)?));
        decoder.push_null();
        Some(())
    }

    #[cold]
    fn unfit(&self, index: usize) -> Failure {
        let (Some(field), Some(ty)) = (self.fields.get(index), self.types.get(index)) else { return malformed() };
        let place = format!("row {}, column `{}`", self.rows, field.name);
        match self.decoders.get(index) {
            Some(Some(_)) => refused(format!("{place}: PostgreSQL holds a {ty} that is outside M's range"))
                .with_help("M has the years 1 to 9999, no infinite date, no 24:00 and at most 38 digits."),
            _ => refused(format!("{place}: PostgreSQL gave a {ty}, which is no {}", field.ty))
                .with_help("If the table has changed, run `pqfold lock`."),
        }
    }
}

fn malformed() -> Failure {
    refused("PostgreSQL sent rows that cannot be read")
}

/// The statement with a cast for each column that has no decoder. It updates `types`.
fn with_casts(sql: &str, types: &mut [Type]) -> String {
    if types.iter().all(|ty| Decoder::of(ty).is_some()) {
        return sql.to_owned();
    }
    let names: Vec<String> = (0..types.len()).map(|index| format!("c{index}")).collect();
    let cast = |(ty, name): (&mut Type, &String)| {
        *ty = match *ty {
            _ if Decoder::of(ty).is_some() => return name.clone(),
            Type::MONEY => Type::NUMERIC,
            Type::OID => Type::INT8,
            _ => Type::TEXT,
        };
        format!("CAST({name} AS {})", ty.name())
    };
    let list: Vec<String> = types.iter_mut().zip(&names).map(cast).collect();
    format!("SELECT {} FROM (\n{sql}\n) AS q ({})", list.join(", "), names.join(", "))
}
