//! `Record.*`. No function evaluates a field that it only moves.

use super::arguments::{MissingField, pairs};
use super::registry::{Definition, FromValue, OneOrMany, define};
use crate::plan::{Lowering, Narrowing};
use crate::value::types::Shape;
use crate::value::{Data, Error, Function, Lazy, List, Names, Record, Result, Text, Value};

pub(super) static FUNCTIONS: &[Definition] = &[
    define!(
        "Record.AddField(record as record, fieldName as text, value as any, optional delayed as nullable logical) as record",
        add_field,
        "Adds a field at the end. If `delayed`, the value is a function that is called when the field is needed."
    ),
    define!(
        "Record.Combine(records as list) as record",
        combine,
        "Merges records. A later field replaces an earlier one of its name."
    ),
    define!(
        "Record.Field(record as record, field as text) as any",
        |record: Record, name: Text| record.field(&name),
        "Gives the value of a field."
    )
    .lowering(Lowering::Narrow(Narrowing::Column)),
    define!("Record.FieldCount(record as record) as number", |record: Record| record.count(), "Counts the fields."),
    define!(
        "Record.FieldNames(record as record) as list",
        |record: Record| listed(record, |record, at| record.names()[at].clone().into()),
        "Lists the names of the fields."
    ),
    define!(
        "Record.FieldOrDefault(record as nullable record, field as text, optional defaultValue as any) as any",
        |record: Option<Record>, name: Text, default: Value| record.unwrap_or_default().field_or(&name, default),
        "Gives the value of a field, or the default if there is no such field."
    ),
    define!("Record.FieldValues(record as record) as list", to_list, "Lists the values of the fields."),
    define!(
        "Record.FromList(list as list, fields as any) as record",
        from_list,
        "Makes a record from values, and a list of names or a record type."
    ),
    define!(
        "Record.HasFields(record as record, fields as any) as logical",
        |record: Record, fields: Value| {
            names(&fields).map(|names| names.iter().all(|name| record.find(name).is_some()))
        },
        "Whether the record has a field, or each of a list of them."
    ),
    define!(
        "Record.RemoveFields(record as record, fields as any, optional missingField as nullable number) as record",
        remove_fields,
        "Drops a field, or a list of them."
    ),
    define!(
        "Record.RenameFields(record as record, renames as list, optional missingField as nullable number) as record",
        rename_fields,
        "Renames fields by a pair `{old, new}` or a list of pairs."
    ),
    define!(
        "Record.ReorderFields(record as record, fieldOrder as list, optional missingField as nullable number) as record",
        reorder_fields,
        "Puts the named fields in the given order, in the places that they had. The others stay where they are."
    ),
    define!(
        "Record.SelectFields(record as record, fields as any, optional missingField as nullable number) as record",
        select_fields,
        "Keeps a field, or a list of them in that order."
    ),
    define!("Record.ToList(record as record) as list", to_list, "Lists the values of the fields."),
    define!(
        "Record.TransformFields(record as record, transformOperations as list, optional missingField as nullable number) as record",
        transform_fields,
        "Applies functions to fields, by a pair `{name, function}` or a list of pairs."
    ),
];

fn names(fields: &Value) -> Result<Vec<Text>> {
    Ok(OneOrMany::from_value(fields)?.0)
}

fn to_list(record: Record) -> List {
    listed(record, |record, at| record.values()[at].clone())
}

/// One item for each field. A wide record is not copied, since a loop may ask for this again and again.
fn listed(record: Record, item: fn(&Record, usize) -> Lazy) -> List {
    const WIDEST_COPIED: usize = 64;
    match record.len() {
        count @ ..=WIDEST_COPIED => (0..count).map(|at| item(&record, at)).collect(),
        count => List::counted(count, move |at| Ok(item(&record, at))),
    }
}

fn add_field(record: Record, name: Text, value: Value, delayed: Option<bool>) -> Result<Record> {
    if record.find(&name).is_some() {
        return Err(Error::expression(format!("The field '{name}' already exists.")).with_detail(name));
    }
    let value = match delayed {
        Some(true) => {
            let compute = value.as_function()?.clone();
            Lazy::new(move || compute.call(&[]))
        }
        _ => value.into(),
    };
    Ok(record.merge(&Record::of([(name, value)])))
}

fn combine(records: Vec<Record>) -> Record {
    if let [grown, added] = &records[..] {
        return grown.merge(added);
    }
    let fields = records.iter().flat_map(Record::iter).map(|(name, value)| (name.clone(), value.clone()));
    Record::of(fields.collect::<indexmap::IndexMap<Text, Lazy, foldhash::fast::RandomState>>())
}

fn from_list(list: List, fields: Value) -> Result<Value> {
    let names = match fields.data() {
        Data::List(_) => Vec::from_value(&fields)?,
        Data::Type(ty) if matches!(ty.shape, Shape::Record { .. }) => {
            ty.fields().iter().map(|field| field.name.clone()).collect()
        }
        _ => return Err(Error::expected("a list of names or a record type", &fields)),
    };
    let (names, values) = (Names::checked(names, "field")?, list.to_vec()?);
    if names.len() != values.len() {
        return Err(Error::expression(format!("There are {} names for {} values.", names.len(), values.len())));
    }
    let record = Value::from(Record::new(names, values));
    match fields.data() {
        Data::Type(ty) => record.ascribe(ty.to_non_nullable()),
        _ => Ok(record),
    }
}

/// The record with a null for each of `names` that it lacks, if `missing` asks for that.
fn completed<'a>(
    record: Record,
    names: impl IntoIterator<Item = &'a Text>,
    missing: Option<MissingField>,
) -> Result<Record> {
    let absent: Vec<&Text> = names.into_iter().filter(|name| record.find(name).is_none()).collect();
    match (absent.first(), missing.unwrap_or(MissingField::Error)) {
        (None, _) | (_, MissingField::Ignore) => Ok(record),
        (Some(name), MissingField::Error) => Err(record.missing(name)),
        (_, MissingField::UseNull) => {
            absent.iter().try_for_each(|name| record.confirm_absent(name))?;
            Ok(record.merge(&Record::checked(absent.into_iter().map(|name| (name.clone(), Lazy::default())))?))
        }
    }
}

fn select_fields(record: Record, fields: Value, missing: Option<MissingField>) -> Result<Record> {
    let names = names(&fields)?;
    let record = completed(record, &names, missing)?;
    Record::checked(names.into_iter().filter_map(|name| record.get(&name).map(|value| (name, value.clone()))))
}

fn remove_fields(record: Record, fields: Value, missing: Option<MissingField>) -> Result<Record> {
    let names: foldhash::HashSet<Text> = names(&fields)?.into_iter().collect();
    let record = completed(record, &names, missing)?;
    let kept = record.iter().filter(|(name, _)| !names.contains(*name));
    Ok(Record::of(kept.map(|(name, value)| (name.clone(), value.clone()))))
}

/// Pairs whose first items are the names of distinct fields.
fn by_field<T: FromValue>(list: &List) -> Result<(Names, Vec<T>)> {
    let pair = |(name, value): (Lazy, Lazy)| Ok((Text::from_value(&name.force()?)?, T::from_value(&value.force()?)?));
    let (names, values) = pairs(list)?.into_iter().map(pair).collect::<Result<(Vec<Text>, Vec<T>)>>()?;
    Ok((Names::checked(names, "field")?, values))
}

fn rename_fields(record: Record, renames: List, missing: Option<MissingField>) -> Result<Record> {
    let (old, new) = by_field::<Text>(&renames)?;
    let record = completed(record, old.iter(), missing)?;
    let renamed = |name: &Text| old.position(name).map_or(name, |position| &new[position]).clone();
    Record::checked(record.iter().map(|(name, value)| (renamed(name), value.clone())))
}

fn reorder_fields(record: Record, order: Vec<Text>, missing: Option<MissingField>) -> Result<Record> {
    let order = Names::checked(order, "field")?;
    let record = completed(record, order.iter(), missing)?;
    let mut moved = order.iter().filter_map(|name| Some((name, record.get(name)?)));
    let fields =
        record.iter().filter_map(|field| if order.position(field.0).is_some() { moved.next() } else { Some(field) });
    Ok(Record::of(fields.map(|(name, value)| (name.clone(), value.clone()))))
}

fn transform_fields(record: Record, operations: List, missing: Option<MissingField>) -> Result<Record> {
    let (names, transforms) = by_field::<Function>(&operations)?;
    let record = completed(record, names.iter(), missing)?;
    let transformed = |(name, transform): (&Text, Function)| {
        Some((name.clone(), record.find(name)?.map(move |value| transform.call(&[value]))))
    };
    Ok(record.merge(&Record::of(names.iter().zip(transforms).filter_map(transformed))))
}
