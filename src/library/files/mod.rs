//! `File.*` and `Folder.*`, and the formats that only files have.

pub(super) mod content_type;
mod current;
pub mod detect;
mod excel;
mod parquet;

use std::rc::Rc;

use super::readers::or_assumed;
use super::registry::{Call, Definition, define};
use crate::eval::Entry;
use crate::plan::{Engine, Facts, Field, Relation};
use crate::syntax::ast::Primitive;
use crate::value::decoding::decoding;
use crate::value::{Batch, Lazy, Record, Result, Text, Type, Value};

pub(super) static FUNCTIONS: &[Definition] = &[
    define!(
        "Excel.CurrentWorkbook() as table",
        current::current_workbook,
        "Lists the tables and named ranges of the workbook that holds the query."
    ),
    define!(
        "Excel.Workbook(workbook as binary, optional useHeaders as any, optional delayTypes as nullable logical) as table",
        excel::workbook,
        "Lists the sheets, tables and named ranges of a workbook, each with its data."
    ),
    define!(
        "File.Contents(path as text, optional options as nullable record) as binary",
        |call: &Call, path: Text| call.host().file(&path),
        "The bytes of a file."
    ),
    define!(
        "Folder.Contents(path as text, optional options as nullable record) as table",
        |call: &Call, path: Text| or_assumed(call, || contents(call.context(), &path)),
        "Lists the files and folders in a folder."
    ),
    define!(
        "Folder.Files(path as text, optional options as nullable record) as table",
        files,
        "Lists the files in a folder and in all of its folders."
    ),
    define!(
        "Parquet.Document(binary as binary, optional options as nullable record) as any",
        |call: &Call, binary: crate::value::Binary| or_assumed(call, || parquet::read(
            call.engine(),
            binary,
            call.span()
        )),
        "Reads a Parquet file as a table."
    ),
];

fn files(call: &Call, path: Text) -> Result<Relation> {
    or_assumed(call, || {
        let files = call.host().folder(&path, true)?.into_iter().filter(|entry| entry.content.is_some());
        Ok(listing(call.engine(), files.collect(), |_| Lazy::default()))
    })
}

fn contents(context: &super::Context, path: &str) -> Result<Relation> {
    Ok(listing(&context.engine, context.host.folder(path, false)?, |folder| {
        let (context, path) = (context.clone(), format!("{}{}", folder.folder, folder.name));
        Lazy::new(move || contents(&context, &path).map(Value::from))
    }))
}

/// The table of `Folder.Contents`. `open` gives the `Content` of an entry that is a folder.
pub fn listing(engine: &Rc<dyn Engine>, entries: Vec<Entry>, open: impl Fn(&Entry) -> Lazy) -> Relation {
    let has_folders = entries.iter().any(|entry| entry.content.is_none());
    let columns = [
        ("Content", if has_folders { Primitive::Any } else { Primitive::Binary }),
        ("Name", Primitive::Text),
        ("Extension", Primitive::Text),
        ("Date accessed", Primitive::DateTime),
        ("Date modified", Primitive::DateTime),
        ("Date created", Primitive::DateTime),
        ("Attributes", Primitive::Record),
        ("Folder Path", Primitive::Text),
    ];
    let row = |entry: Entry| {
        let dot = entry.name.rfind('.').filter(|_| entry.content.is_some());
        let extension = dot.map_or("", |dot| &entry.name[dot..]);
        vec![
            entry.content.clone().map_or_else(|| open(&entry), Lazy::from),
            entry.name.as_str().into(),
            extension.into(),
            entry.accessed.into(),
            entry.modified.into(),
            entry.created.into(),
            attributes(&entry, extension).into(),
            entry.folder.as_str().into(),
        ]
    };
    let fields = columns.map(|(name, kind)| Field::new(name, Facts::UNKNOWN, Type::primitive(kind).to_nullable()));
    Relation::stored(engine, fields.into(), Batch::from_rows(entries.into_iter().map(row).collect(), columns.len()))
}

fn attributes(entry: &Entry, extension: &str) -> Record {
    let (is_folder, mime) = (entry.content.is_none(), content_type::of_extension(extension));
    // Excel's lock files are hidden on Windows, and the editor's queries rely on that to skip them.
    let is_hidden = entry.is_hidden || entry.name.starts_with('.') || entry.name.starts_with("~$");
    Record::of([
        ("Content Type", Value::from(mime.map(|(mime, _)| mime))),
        ("Kind", if is_folder { "Folder" } else { mime.map_or("File", |(_, kind)| kind) }.into()),
        ("Size", entry.size.map(|size| size as f64).into()),
        ("Hidden", is_hidden.into()),
        ("Directory", is_folder.into()),
    ])
}
