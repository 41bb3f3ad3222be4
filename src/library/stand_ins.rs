//! What a run that reads no rows puts in the place of tables that it cannot have, so that later steps are still checked.

use std::rc::Rc;

use super::Context;
use super::readers::or_assumed_items;
use super::registry::Call;
use super::sources::key_text;
use super::unsupported::{self, any_arguments};
use crate::plan::catalog::SourceName;
use crate::plan::{Facts, Family, Field, ForeignItem, ForeignSource, GapKind, Mode, Navigator, Relation};
use crate::syntax::Span;
use crate::syntax::ast::Primitive;
use crate::value::{Data, Error, FailureKind, Function, Lazy, Record, Result, Signature, Text, Value, print};

/// Gives a table of a dataflow of the project, by the name or the id of the dataflow and the table's name.
pub type Dataflows = Rc<dyn Fn(&str, &str) -> Result<Option<Value>>>;

fn can_go_on(context: &Context, signature: &Signature, error: &Error) -> bool {
    let is_lacking = [FailureKind::NeedsData, FailureKind::NeedsSchema, FailureKind::Unsupported];
    signature.returns.primitive == Primitive::Table
        && is_lacking.into_iter().any(|kind| error.is(kind))
        && context.engine.mode() == Mode::Offline
}

/// What a table function gets for a table that this run cannot make.
pub(super) fn lost_table(context: &Context, signature: &Signature, index: usize, error: &Error) -> Option<Value> {
    let name = signature.parameters.get(index)?.name.as_str();
    let lost = || Relation::unplanned(&context.engine, &[], (true, true), error.clone(), Span::NONE).into();
    (["table", "table1", "table2"].contains(&name) && can_go_on(context, signature, error)).then(lost)
}

/// What a table function gives if it, or the argument after those of `call`, failed for want of what this run lacks.
pub(super) fn unplanned(call: &Call, signature: &Signature, in_argument: bool, error: Error) -> Result<Value> {
    if !can_go_on(call.context(), signature, &error) {
        return Err(error);
    }
    let parameter = |at: usize| signature.parameters.get(at).map_or("", |parameter| parameter.name.as_str());
    let takes_tables = parameter(0).starts_with("table");
    let mut lacks_table = in_argument && parameter(call.arguments.len()).starts_with("table");
    let mut inputs = Vec::new();
    for (at, argument) in call.arguments.iter().enumerate() {
        match argument.data() {
            Data::List(tables) if parameter(at) == "tables" => {
                let table = |item: Result<Lazy>| Relation::from_value(&item?.force()?);
                let tables: Vec<_> = tables.iter().take(tables.known_count().unwrap_or(0)).map(table).collect();
                lacks_table |= tables.is_empty() || tables.iter().any(Result::is_err);
                inputs.extend(tables.into_iter().flatten());
            }
            _ => inputs.extend(Relation::from_value(argument)),
        }
    }
    let error = error.at(call.span());
    let table = Relation::unplanned(call.engine(), &inputs, (takes_tables, lacks_table), error, call.span());
    Ok(if call.name() == "Excel.Workbook" { or_assumed_items(call, || Ok(table))? } else { table }.into())
}

/// For a connector or a table function that pqfold lacks: one that gives a table with an assumed schema.
pub fn stand_in(name: &str, span: Span, context: &Context, dataflows: Dataflows) -> Option<Value> {
    let family = context.library.missing_family(name);
    let is_step = unsupported::is_step(name);
    if family.is_none() && !is_step {
        return None;
    }
    let (connector, context, error) = (Rc::<str>::from(name), context.clone(), unsupported::error(name, span));
    let body = move |arguments: &[Value]| {
        let Some(family) = family else {
            let inputs: Vec<Relation> = arguments.iter().flat_map(Relation::from_value).collect();
            return Ok(match inputs.first() {
                None => return Err(error.clone()),
                // Choosing from a cube is part of the statement that reads it.
                Some(cube) if connector.starts_with("Cube.") && foreign_source(cube).is_some() => cube.clone(),
                Some(_) => Relation::unplanned(&context.engine, &inputs, (true, false), error.clone(), span),
            }
            .into());
        };
        let has_query = |option: &Value| option.as_record().is_ok_and(|options| options.get("Query").is_some());
        let source = ForeignSource {
            address: arguments.first().map(print::preview).unwrap_or_default().into(),
            is_sealed: connector.ends_with(".Query") || arguments.iter().any(has_query),
            connector: connector.clone(),
            family,
        };
        let (context, error, dataflows) = (context.clone(), error.clone(), dataflows.clone());
        Ok(Catalog { context, source, error, span, dataflows, dataflow: None, item: None }.table().into())
    };
    Some(Function::native(any_arguments(), body).into())
}

/// For a call that leads to a web service of which this run can know nothing, for the reason `error`.
pub fn service_stand_in(call: &Call, error: Error) -> Relation {
    let address = call.arguments.first().map(print::preview).unwrap_or_default().into();
    let source = ForeignSource { address, is_sealed: false, connector: call.name().into(), family: Family::Service };
    let (context, span, dataflows) = (call.context().clone(), call.span(), Rc::new(|_: &str, _: &str| Ok(None)));
    Catalog { context, source, error: error.at(span), span, dataflows, dataflow: None, item: None }.table()
}

fn foreign_source(table: &Relation) -> Option<(&ForeignSource, &Error)> {
    let gap = table.plan.gap()?;
    if let GapKind::Source(source) = &gap.kind { Some((source, &gap.error)) } else { None }
}

/// `Value.NativeQuery`, if `target` is behind a connector that pqfold lacks.
pub(super) fn native_query(target: &Relation, enable_folding: bool, span: Span) -> Option<Relation> {
    let (source, error) = foreign_source(target)?;
    let source = ForeignSource { is_sealed: !enable_folding, ..source.clone() };
    Some(Relation::foreign(&target.engine, source, None, |_| None, error.clone(), span))
}

/// A level of a connector's tree, which has every item that is asked for. It may also be the table itself.
#[derive(Clone)]
struct Catalog {
    context: Context,
    source: ForeignSource,
    error: Error,
    span: Span,
    dataflows: Dataflows,
    /// The name or the id of the dataflow that the keys have led to.
    dataflow: Option<Text>,
    /// The name in the last key, and whether it is certainly a table's.
    item: Option<(Text, bool)>,
}

impl Catalog {
    fn rows(&self, fields: Option<Vec<Field>>) -> Relation {
        let item = |columns| {
            let (name, is_table) = self.item.clone()?;
            Some(ForeignItem { name, is_table, dataflow: self.dataflow.clone(), columns })
        };
        Relation::foreign(&self.context.engine, self.source.clone(), fields, item, self.error.clone(), self.span)
    }

    fn table(&self) -> Relation {
        if self.source.is_sealed { self.rows(None) } else { self.rows(None).with_navigator(self.clone()) }
    }

    /// What a dataflow has stored, which is all that its readers see: its steps are not theirs.
    fn entity(&self, name: &str) -> Result<Relation> {
        let found = self.dataflow.as_ref().map(|dataflow| (self.dataflows)(dataflow, name)).transpose()?.flatten();
        let table = found.and_then(|value| Relation::from_value(&value).ok());
        let stored = |field: &Field| {
            Field::new(field.name.clone(), Facts::of(field.facts.ty, true), field.declared.to_nullable())
        };
        Ok(self.rows(table.as_ref().and_then(|table| Some(table.fields().ok()?.iter().map(stored).collect()))))
    }

    fn data(&self, key: &Record) -> Result<Relation> {
        let text = |names: &[&str]| key_text(key, names).ok().flatten();
        let at = |is_table| {
            let name = text(&["entity", "Item", "Name", "Title", "Id"]);
            Catalog { item: name.map(|name| (name, is_table)), ..self.clone() }
        };
        if let Some(entity) = text(&["entity"]) {
            return at(true).entity(&entity);
        }
        let kind = text(&["Kind", "ItemKind", "Signature"]).unwrap_or_default().to_lowercase();
        if key.get("Item").is_some() || ["table", "view"].contains(&kind.as_str()) {
            return Ok(at(true).rows(None));
        }
        let dataflow = text(&["dataflowId", "dataflowName"]).or_else(|| self.dataflow.clone());
        Ok(Catalog { dataflow, ..at(false) }.table())
    }
}

impl Navigator for Catalog {
    fn find(&self, key: &Record) -> Option<Result<Option<Record>>> {
        let row = |data: Relation| key.merge(&Record::of([("Data", data.clone()), ("Items", data)]));
        Some(self.data(key).map(|data| Some(row(data).partly_known(self.error.clone()))))
    }

    fn suggest(&self, _: &Record) -> Option<String> {
        None
    }

    fn source(&self) -> Option<SourceName> {
        None
    }
}
