//! Steps that only run locally, each made from a closure over batches.

use std::iter;
use std::rc::Rc;

use arrow::array::UInt32Array;

use crate::library::registry::Call;
use crate::plan::{Field, Fill, LocalOperator, Operator, Plan, Relation};
use crate::value::{Batch, Batches, Error, FailureKind, Result};

/// The columns that a step must be given.
#[derive(Clone, Copy, PartialEq)]
pub enum Reads {
    /// Only those that are wanted of it, since it makes each from that column alone.
    Wanted,
    All,
}

struct Step<F> {
    name: &'static str,
    reads: Reads,
    width: usize,
    fill: Option<Fill>,
    run: F,
}

impl<F: Fn(Batches, &[usize]) -> Result<Batches>> LocalOperator for Step<F> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn run(&self, mut inputs: Vec<Batches>, wanted: &[usize]) -> Result<Batches> {
        let input = inputs.pop().unwrap_or_else(|| Box::new(iter::empty()));
        if self.reads == Reads::Wanted {
            return (self.run)(input, wanted);
        }
        let (all, wanted) = (Vec::from_iter(0..self.width), wanted.to_vec());
        Ok(Box::new((self.run)(input, &all)?.map(move |batch| Ok(batch?.select(&wanted)))))
    }

    fn is_columnwise(&self) -> bool {
        self.reads == Reads::Wanted
    }

    fn fill(&self) -> Option<&Fill> {
        self.fill.as_ref()
    }
}

/// A step whose result has `fields`, which must be new. `run` gets the input's rows, and the
/// positions of the columns to give.
pub fn step(
    call: &Call,
    table: &Relation,
    fields: Vec<Field>,
    reads: Reads,
    run: impl Fn(Batches, &[usize]) -> Result<Batches> + 'static,
) -> Relation {
    if table.is_open() {
        return assumed(call, &[table], fields);
    }
    let step = Step { name: call.name(), reads, width: fields.len(), fill: None, run };
    Relation::local(call.engine(), &[table], fields, step, call.span())
}

/// A [`step`] whose result has the columns of its input, with values that occur in them.
pub fn keeping_columns(
    call: &Call,
    table: &Relation,
    reads: Reads,
    run: impl Fn(Batches, &[usize]) -> Result<Batches> + 'static,
) -> Relation {
    step(call, table, table.listed_fields().iter().map(Field::reissued).collect(), reads, run)
}

/// A step that is [`keeping_columns`], and that a source may do in its place.
pub fn filling(
    call: &Call,
    table: &Relation,
    fill: Fill,
    run: impl Fn(Batches, &[usize]) -> Result<Batches> + 'static,
) -> Relation {
    let fields: Vec<Field> = table.listed_fields().iter().map(Field::reissued).collect();
    if table.is_open() {
        return assumed(call, &[table], fields);
    }
    let step = Step { name: call.name(), reads: Reads::Wanted, width: fields.len(), fill: Some(fill), run };
    Relation::local(call.engine(), &[table], fields, step, call.span())
}

/// A table whose rows come from somewhere other than a plan.
pub fn source(call: &Call, fields: Vec<Field>, start: impl Fn() -> Result<Batches> + 'static) -> Relation {
    let step = Step {
        name: call.name(),
        reads: Reads::All,
        width: fields.len(),
        fill: None,
        run: move |_, _: &[usize]| start(),
    };
    Relation::local(call.engine(), &[], fields, step, call.span())
}

/// Whether an offline run failed only because it reads no rows, or knows no schema.
pub fn is_unreadable(error: &Error) -> bool {
    error.is(FailureKind::NeedsData) || error.is(FailureKind::NeedsSchema)
}

/// Stands, in an offline run, for a step whose columns only rows could tell. It has `fields`,
/// and whatever others the later steps name.
pub fn assumed(call: &Call, inputs: &[&Relation], fields: Vec<Field>) -> Relation {
    let name = call.name();
    let refuse = move |_, _: &[usize]| {
        Err(Error::failure(FailureKind::NeedsData, format!("{name} needs rows, and this run reads none.")))
    };
    let table = Relation::assumed(call.engine(), true, |open| {
        let operator = Operator::Local {
            inputs: inputs.iter().map(|input| (input.plan.clone(), input.ids())).collect(),
            columns: iter::once(open.rest).chain(fields.iter().map(|field| field.id)).collect(),
            operator: Rc::new(Step { name, reads: Reads::All, width: 0, fill: None, run: refuse }),
        };
        Plan::new(operator, call.span())
    });
    table.reordered(fields)
}

/// `table`, or an [`assumed`] one if making it needed what an offline run does not have.
pub fn or_assumed(call: &Call, inputs: &[&Relation], table: Result<Relation>) -> Result<Relation> {
    table.or_else(|error| if is_unreadable(&error) { Ok(assumed(call, inputs, Vec::new())) } else { Err(error) })
}

/// The rows of a batch at some positions.
pub fn rows_at(batch: &Batch, rows: impl Iterator<Item = usize>) -> Batch {
    batch.take(&UInt32Array::from_iter_values(rows.map(|row| row as u32)))
}

/// The batches that `next` gives, until it gives none.
pub fn stream(mut next: impl FnMut() -> Result<Option<Batch>> + 'static) -> Result<Batches> {
    Ok(Box::new(iter::from_fn(move || next().transpose())))
}
