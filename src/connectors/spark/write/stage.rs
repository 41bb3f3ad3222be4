//! Where the rows of a load wait for its one statement. Their columns are called `c1`, `c2` and so on.

use std::sync::Arc;

use arrow::datatypes::{Field, Schema, SchemaRef};
use arrow::ipc::writer::StreamWriter;

use super::super::dialect::SPARK;
use super::super::proto::Plan;
use super::super::run::Run;
use super::count;
use super::ledger::{Ledger, Turn};
use crate::connect::Result;
use crate::connect::file::cannot_encode;
use crate::plan::catalog::ColumnSchema;
use crate::sql::quote;
use crate::value::VectorBatch;
use crate::value::interchange::{arrow_type, export_batch};

/// The rows that go in one message. The driver holds them in memory.
const UPLOAD_BYTES: usize = 8 << 20;

/// A table that is made when it first gets rows.
struct Heap {
    name: String,
    is_made: bool,
}

pub struct Stage {
    ledger: Ledger,
    width: usize,
    /// The rows of `SELECT`s, with the types that those gave.
    selected: Heap,
    /// The rows that were sent. A small load makes no table, and has only `view`.
    uploaded: Heap,
    /// A temporary view, with the rows of the last message.
    view: Heap,
    unsent: Option<(SchemaRef, StreamWriter<Vec<u8>>)>,
    /// `SELECT`s that give the same rows each time, and so need not be stored.
    pinned: Vec<String>,
    rows_selected: u64,
    pub rows_given: u64,
    rows_pinned: u64,
}

/// `c1, c2, ...`
pub fn numbered(width: usize) -> String {
    (1..=width).map(|number| format!("c{number}")).collect::<Vec<_>>().join(", ")
}

impl Stage {
    pub fn new(ledger: &Ledger, turn: &Turn, width: usize) -> Stage {
        let name = |part: &str| format!("_pqfold_stage_{}_{part}", turn.id);
        let table = |part| Heap { name: quote::table(SPARK, &ledger.beside(&name(part))), is_made: false };
        Stage {
            ledger: ledger.clone(),
            width,
            selected: table("selected"),
            uploaded: table("uploaded"),
            view: Heap { name: name("view"), is_made: false },
            unsent: None,
            pinned: Vec::new(),
            rows_selected: 0,
            rows_given: 0,
            rows_pinned: 0,
        }
    }

    pub fn rows(&self) -> u64 {
        self.rows_selected + self.rows_given + self.rows_pinned
    }

    /// A `SELECT` with the stage's names for its columns.
    pub fn renamed(&self, select: &str) -> String {
        format!("SELECT * FROM (\n{select}\n) AS given ({})", numbered(self.width))
    }

    fn fill(ledger: &Ledger, heap: &mut Heap, select: &str) -> Result<()> {
        ledger.spark.execute(&match std::mem::replace(&mut heap.is_made, true) {
            true => format!("INSERT INTO {}\n{select}", heap.name),
            false => format!("CREATE TABLE {} USING delta AS\n{select}", heap.name),
        })
    }

    pub fn add_select(&mut self, select: &str) -> Result<u64> {
        let (before, select) = (self.rows_selected, self.renamed(select));
        Stage::fill(&self.ledger, &mut self.selected, &select)?;
        self.rows_selected = count(&self.ledger.spark, &self.selected.name)?;
        Ok(self.rows_selected.saturating_sub(before))
    }

    pub fn add_pinned(&mut self, selects: &[String], rows: Option<u64>) -> Result<u64> {
        let selects: Vec<String> = selects.iter().map(|select| self.renamed(select)).collect();
        let counted = || selects.iter().map(|select| count(&self.ledger.spark, &format!("({select})"))).sum();
        let rows = rows.map_or_else(counted, Ok)?;
        self.pinned.extend(selects);
        self.rows_pinned += rows;
        Ok(rows)
    }

    pub fn add_batch(&mut self, batch: &VectorBatch, columns: &[ColumnSchema]) -> Result<()> {
        let (schema, writer) = match &mut self.unsent {
            Some(unsent) => unsent,
            unsent => {
                let field = |(it, at): (&ColumnSchema, usize)| Field::new(format!("c{at}"), arrow_type(it.ty), true);
                let schema = Arc::new(Schema::new(columns.iter().zip(1..).map(field).collect::<Vec<_>>()));
                unsent.insert((schema.clone(), StreamWriter::try_new(Vec::new(), &schema).map_err(cannot_encode)?))
            }
        };
        writer.write(&export_batch(batch, schema, self.rows_given)?).map_err(cannot_encode)?;
        self.rows_given += batch.rows as u64;
        if writer.get_ref().len() >= UPLOAD_BYTES { self.send() } else { Ok(()) }
    }

    fn send(&mut self) -> Result<()> {
        let Some((_, writer)) = self.unsent.take() else { return Ok(()) };
        let (client, view) = (&self.ledger.spark.client, &self.view.name);
        if std::mem::replace(&mut self.view.is_made, true) {
            Stage::fill(&self.ledger, &mut self.uploaded, &format!("SELECT * FROM {view}"))?;
        }
        let rows = writer.into_inner().map_err(cannot_encode)?;
        client.options.log(&format!("CREATE OR REPLACE TEMPORARY VIEW {view} AS [{} bytes of Arrow]", rows.len()));
        Run::start(client, Plan::of_view(view, rows))?.try_for_each(|batch| batch.map(drop))
    }

    /// `SELECT`s that give all the rows between them.
    pub fn selects(&mut self) -> Result<Vec<String>> {
        self.send()?;
        let heaps = [&self.selected, &self.uploaded, &self.view].into_iter().filter(|heap| heap.is_made);
        Ok(heaps.map(|heap| format!("SELECT * FROM {}", heap.name)).chain(self.pinned.iter().cloned()).collect())
    }

    /// The statements that remove what it has made or, for the stage of a run that was killed, may have.
    pub fn removal(&self, is_unknown: bool) -> Vec<String> {
        let heaps = [("TABLE", &self.selected), ("TABLE", &self.uploaded), ("VIEW", &self.view)];
        let made = heaps.into_iter().filter(|(_, heap)| heap.is_made || is_unknown);
        made.map(|(kind, heap)| format!("DROP {kind} IF EXISTS {}", heap.name)).collect()
    }
}
