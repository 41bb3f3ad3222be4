//! Reads the frames of a query's reply as they arrive.
//!
//! A query can fail after its reply has begun, with the status 200. So the last rows are held back until the last frame
//! has said that all is well.

use reqwest::Response;
use serde_json::Value;

use super::cells;
use super::client::{malformed, reported};
use super::json::{self, Stream};
use super::kql::syntax::Kind;
use crate::connect::runtime::BatchSender;
use crate::connect::{Field, Result, refused};
use crate::value::{BATCH_BYTES, BATCH_ROWS, Scalar, Vector, VectorBatch};

/// The level of an event that is an error. Lower ones are worse.
const ERROR_LEVEL: u64 = 2;

/// The one table that is the query's result.
struct Primary<'a> {
    fields: &'a [Field],
    sender: &'a BatchSender,
    /// Its `TableId` and the types of its columns, once it has begun.
    table: Option<(Value, Vec<Kind>)>,
    /// The rows that are not sent yet, and their size.
    columns: Vec<Vec<Scalar>>,
    rows: usize,
    bytes: usize,
    rows_sent: usize,
}

pub async fn read(response: Response, fields: &[Field], sender: &BatchSender) -> Result<()> {
    let (mut stream, columns) = (Stream::new(response), vec![Vec::new(); fields.len()]);
    let mut result = Primary { fields, sender, table: None, columns, rows: 0, bytes: 0, rows_sent: 0 };
    // Of the tables that come in fragments.
    let mut headers: Vec<Value> = Vec::new();
    stream.expect(b'[').await?;
    while stream.has_more(b']').await? {
        let frame = result.frame(&mut stream).await?;
        check(&frame, headers.iter().find(|header| header["TableId"] == frame["TableId"]).unwrap_or(&frame))?;
        let count = frame["RowCount"].as_u64().filter(|_| result.is_own(&frame));
        match frame["FrameType"].as_str() {
            Some("TableHeader") => headers.push(frame),
            Some("TableCompletion") if count.is_some_and(|count| count != (result.rows_sent + result.rows) as u64) => {
                return Err(malformed("it has fewer or more rows than it says"));
            }
            Some("DataSetCompletion") if result.table.is_none() => return Err(refused("the query gives no table")),
            Some("DataSetCompletion") => {
                // Only a connection whose reply was read to its end is used again.
                let _ = stream.expect(b']').await;
                let _ = stream.accept(b']').await;
                result.send().await;
                return Ok(());
            }
            _ => {}
        }
    }
    Err(malformed("its last frame is missing"))
}

/// Fails if a frame tells of a failure. `header` is the frame that has its table's kind and columns.
fn check(frame: &Value, header: &Value) -> Result<()> {
    let rows = frame["Rows"].as_array().map_or(&[][..], Vec::as_slice);
    if let Some(error) = rows.iter().chain([frame]).map(|part| &part["OneApiErrors"][0]).find(|error| !error.is_null())
    {
        return Err(reported(error));
    }
    if frame["HasErrors"] == true || frame["Cancelled"] == true {
        return Err(refused("the cluster ended the query before its result was whole"));
    }
    let position = |name: &str| header["Columns"].as_array()?.iter().position(|column| column["ColumnName"] == name);
    let level = position("Level").filter(|_| header["TableKind"] == "QueryCompletionInformation");
    let is_error = |row: &&Value| level.and_then(|at| row[at].as_u64()).is_some_and(|level| level <= ERROR_LEVEL);
    match rows.iter().find(is_error) {
        Some(row) => Err(reported(position("Payload").map_or(&Value::Null, |at| &row[at]))),
        None => Ok(()),
    }
}

impl Primary<'_> {
    fn is_own(&self, frame: &Value) -> bool {
        self.table.as_ref().is_some_and(|(id, _)| *id == frame["TableId"])
    }

    /// Gives all of a frame but the rows of the result, which it takes.
    async fn frame(&mut self, stream: &mut Stream) -> Result<Value> {
        let (mut frame, mut unread, mut has_begun) = (Value::Object(Default::default()), None, false);
        stream.expect(b'{').await?;
        while stream.has_more(b'}').await? {
            let key: String = json::parse(stream.value().await?)?;
            stream.expect(b':').await?;
            if key != "Rows" {
                frame[key] = json::parse(stream.value().await?)?;
            } else if self.begin(&frame)? {
                has_begun = true;
                self.take_rows(stream).await?;
            } else {
                // The keys that say whose rows these are may come after them.
                unread = Some(stream.value().await?.to_vec());
            }
        }
        match (!has_begun && self.begin(&frame)?, unread) {
            (true, Some(rows)) => self.take_rows(&mut Stream::of(rows)).await?,
            (false, Some(rows)) => frame["Rows"] = json::parse(&rows)?,
            (_, None) => {}
        }
        Ok(frame)
    }

    /// Whether the frame is known to be of the result.
    fn begin(&mut self, frame: &Value) -> Result<bool> {
        match (frame["TableFragmentType"].as_str().filter(|_| self.is_own(frame)), frame["Columns"].as_array()) {
            (Some("DataAppend"), _) => Ok(true),
            (Some(_), _) if self.rows_sent > 0 => Err(refused("the cluster took back rows that it had sent")),
            (Some(_), _) => {
                self.columns.iter_mut().for_each(Vec::clear);
                self.rows = 0;
                Ok(true)
            }
            (None, Some(_)) if frame["TableKind"] == "PrimaryResult" && self.table.is_some() => {
                Err(refused("the query gives several tables").with_help("Remove `fork` or `facet` from it."))
            }
            (None, Some(columns)) if frame["TableKind"] == "PrimaryResult" => {
                self.table = Some((frame["TableId"].clone(), self.kinds(columns)?));
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    fn kinds(&self, columns: &[Value]) -> Result<Vec<Kind>> {
        let changed = |change: String| refused(change).with_help("If its table has just changed, run it again.");
        if columns.len() != self.fields.len() && !self.fields.is_empty() {
            return Err(changed(format!("the query gives {} columns, and not {}", columns.len(), self.fields.len())));
        }
        let kind = |(column, field): (&Value, &Field)| {
            let word = column["ColumnType"].as_str().unwrap_or_default();
            let kind = Kind::named(word).filter(|kind| cells::gives(*kind, field.ty));
            kind.ok_or_else(|| changed(format!("the query gives `{}` as {word}, and not as {}", field.name, field.ty)))
        };
        columns.iter().zip(self.fields).map(kind).collect()
    }

    async fn take_rows(&mut self, stream: &mut Stream) -> Result<()> {
        stream.expect(b'[').await?;
        while stream.has_more(b']').await? {
            if self.rows == BATCH_ROWS || self.bytes >= BATCH_BYTES {
                self.send().await;
            }
            self.add(stream.value().await?)?;
        }
        Ok(())
    }

    fn add(&mut self, row: &[u8]) -> Result<()> {
        if !row.starts_with(b"[") {
            return Err(reported(&json::parse::<Value>(row)?["OneApiErrors"][0]));
        }
        let (mut items, kinds) = (json::items(row), self.table.iter().flat_map(|(_, kinds)| kinds));
        for ((column, field), kind) in self.columns.iter_mut().zip(self.fields).zip(kinds) {
            let item = items.next().ok_or_else(|| malformed("a row is too short"))?;
            column.push(cells::read(item, *kind, field.ty).ok_or_else(|| {
                let (row, shown) =
                    (self.rows_sent + self.rows + 1, String::from_utf8_lossy(&item[..item.len().min(60)]));
                refused(format!("row {row}, column `{}`: {shown} is no {} that M can hold", field.name, kind.word()))
            })?);
        }
        (self.rows, self.bytes) = (self.rows + 1, self.bytes + row.len());
        Ok(())
    }

    async fn send(&mut self) {
        let rows = std::mem::take(&mut self.rows);
        let taken =
            |column: &mut Vec<Scalar>| Vector::from_scalars(std::mem::replace(column, Vec::with_capacity(rows)));
        let columns = self.columns.iter_mut().map(taken).collect();
        (self.rows_sent, self.bytes) = (self.rows_sent + rows, 0);
        if rows > 0 {
            self.sender.send(VectorBatch { columns, rows }).await;
        }
    }
}
