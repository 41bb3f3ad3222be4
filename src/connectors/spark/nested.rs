//! Structs, arrays and maps, as records and lists.
//!
//! No vector holds those, so they cross threads as JSON, and their Spark type then gives back what JSON lacks. A map
//! is a list of records with a `Key` and a `Value`.

use std::rc::Rc;

use arrow::array::{Array, AsArray, StructArray};
use arrow::compute::cast;
use arrow::datatypes::DataType as ArrowType;
use arrow::util::display::array_value_to_string;

use super::{read, types};
use crate::connect::{Typing, iso};
use crate::value::interchange::{Unfit, data_type};
use crate::value::{Column, DataType, Decimal, Duration, List, Number, Record, Scalar, Text, Vector};

const ENTRY: [&str; 2] = ["Key", "Value"];

pub fn to_json(array: &dyn Array) -> Result<Vector, Unfit> {
    let cell = |(row, json): (usize, String)| if array.is_null(row) { Scalar::Null } else { Scalar::Text(json.into()) };
    Ok(Vector::from_scalars(rows(array)?.into_iter().enumerate().map(cell).collect()))
}

fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn objects<'a>(array: &StructArray, names: impl Iterator<Item = &'a str>) -> Result<Vec<String>, Unfit> {
    let parts = names.zip(array.columns()).map(|(name, part)| Ok((string(name), rows(part)?)));
    let parts = parts.collect::<Result<Vec<_>, _>>()?;
    let members = |row: usize| Vec::from_iter(parts.iter().map(|(name, part)| format!("{name}:{}", part[row])));
    Ok((0..array.len()).map(|row| format!("{{{}}}", members(row).join(","))).collect())
}

/// The JSON of each value.
fn rows(array: &dyn Array) -> Result<Vec<String>, Unfit> {
    let unreadable = |error: arrow::error::ArrowError| Unfit { row: 0, reason: error.to_string() };
    let lists = |offsets: &[i32], items: &dyn Fn(usize, usize) -> Result<Vec<String>, Unfit>| {
        // A slice of an array still has the items of the whole.
        let (first, last) = (offsets[0] as usize, offsets[offsets.len() - 1] as usize);
        let items = items(first, last - first)?;
        let list = |ends: &[i32]| format!("[{}]", items[ends[0] as usize - first..ends[1] as usize - first].join(","));
        Ok::<Vec<String>, Unfit>(offsets.windows(2).map(list).collect())
    };
    let mut rows = match array.data_type() {
        ArrowType::Struct(_) => objects(array.as_struct(), array.as_struct().column_names().into_iter())?,
        ArrowType::List(_) => {
            let list = array.as_list::<i32>();
            lists(list.value_offsets(), &|start, count| rows(&list.values().slice(start, count)))?
        }
        ArrowType::LargeList(item) | ArrowType::FixedSizeList(item, _) => {
            rows(&cast(array, &ArrowType::List(item.clone())).map_err(unreadable)?)?
        }
        ArrowType::Map(..) => {
            let map = array.as_map();
            lists(map.value_offsets(), &|start, count| objects(&map.entries().slice(start, count), ENTRY.into_iter()))?
        }
        ty if data_type(ty).is_some() => read::vector(array, DataType::Unknown)?.iter().map(leaf).collect(),
        _ => {
            let shown = |row| array_value_to_string(array, row).map(|text| string(&text)).map_err(unreadable);
            (0..array.len()).map(shown).collect::<Result<_, _>>()?
        }
    };
    rows.iter_mut().enumerate().filter(|(row, _)| array.is_null(*row)).for_each(|(_, json)| *json = "null".to_owned());
    Ok(rows)
}

fn leaf(value: Scalar) -> String {
    match value {
        Scalar::Null => "null".to_owned(),
        Scalar::Logical(logical) => logical.to_string(),
        Scalar::Number(Number::Integer(whole)) | Scalar::Duration(Duration(whole)) => whole.to_string(),
        Scalar::Number(Number::Decimal(decimal)) => format!("\"{decimal}\""),
        Scalar::Number(Number::Double(double)) => format!("\"{double:e}\""),
        Scalar::Text(text) => string(&text),
        Scalar::Binary(bytes) => format!("\"{}\"", hex::encode(bytes)),
        Scalar::Date(date) => format!("\"{date}\""),
        Scalar::Time(time) => format!("\"{time}\""),
        Scalar::DateTime(moment) => format!("\"{} {}\"", moment.date(), moment.time()),
        Scalar::DateTimeZone(moment) => format!("\"{moment}\""),
    }
}

/// Gives a value of the Spark type `ty` its dates, decimals and the like.
pub fn typing(ty: &str) -> Typing {
    let own: Typing = match (types::fields(ty), types::item(ty), types::entry(ty)) {
        (Some(fields), ..) => of_records(fields.iter().map(|(_, ty)| typing(ty)).collect()),
        (_, Some(item), _) => of_lists(typing(item)),
        (.., Some((key, value))) => of_lists(of_records(vec![typing(key), typing(value)])),
        _ => of_leaves(types::data_type(ty)),
    };
    Rc::new(move |value| if value.is_null() { Ok(value) } else { own(value) })
}

fn of_records(fields: Vec<Typing>) -> Typing {
    Rc::new(move |value| {
        let record = value.as_record()?;
        let typed = record.values().iter().cloned().zip(fields.iter().cloned());
        let cells = typed.map(|(cell, typed)| cell.map(move |value| typed(value)));
        Ok(Record::new(record.names().clone(), cells.collect()).into())
    })
}

fn of_lists(item: Typing) -> Typing {
    Rc::new(move |value| {
        let items = value.as_list()?.to_vec()?.into_iter().map(|cell| (cell, item.clone()));
        Ok(items.map(|(cell, typed)| cell.map(move |value| typed(value))).collect::<List>().into())
    })
}

fn of_leaves(ty: DataType) -> Typing {
    Rc::new(move |value| {
        let text: Text = match (value.to_scalar(), ty) {
            (Some(Scalar::Number(Number::Integer(ticks))), DataType::Duration) => return Ok(Duration(ticks).into()),
            (Some(Scalar::Text(text)), _) => text,
            _ => return Ok(value),
        };
        let read = match ty {
            DataType::Double => text.parse().ok().map(|double| Scalar::Number(Number::Double(double))),
            DataType::Decimal(_) => Decimal::parse(&text).map(|decimal| Scalar::Number(decimal.into())),
            DataType::Binary => hex::decode(text.as_str()).ok().map(|bytes| Scalar::Binary(bytes.into())),
            DataType::Date => iso::datetime(&text).map(|moment| Scalar::Date(moment.date())),
            DataType::Time => iso::time(&text).map(Scalar::Time),
            DataType::DateTime => iso::datetime(&text).map(Scalar::DateTime),
            _ => return Ok(value),
        };
        // What is still a text is outside M's range.
        read.map_or_else(
            || Column::of_source(Vector::from_scalars(vec![Scalar::Text(text)]), ty).value(0),
            |it| Ok(it.into()),
        )
    })
}
