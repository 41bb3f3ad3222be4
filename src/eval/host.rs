//! What an evaluation asks of the world.

use std::rc::Rc;

use chrono_tz::Tz;

use crate::office::CurrentWorkbook;
use crate::syntax::ast::Name;
use crate::value::{Binary, Culture, DateTime, DateTimeZone, Lazy, Result, Value};

/// The names that an expression does not define itself.
pub trait Globals {
    /// A query, or something of the library. An unknown name gives an error when it is forced.
    /// It is asked while the expression is resolved, so it must evaluate nothing.
    fn lookup(&self, name: &Name) -> Lazy;

    /// `section!member`.
    fn section_member(&self, section: &Name, member: &Name) -> Lazy;
}

pub trait Host {
    fn culture(&self) -> Culture;

    fn timezone(&self) -> Tz;

    /// The one instant of this run, on the clocks of [`Host::timezone`].
    fn now(&self) -> DateTimeZone;

    /// A variable of a dataflow, by the identifier that the M gives.
    fn variable(&self, identifier: &str) -> Result<Option<Value>>;

    /// The file at a path as the M writes it. Nothing is read until the binary is.
    fn file(&self, path: &str) -> Result<Binary>;

    /// What a folder holds, in order of name. `recursive` lists the files of all its folders too.
    fn folder(&self, path: &str, recursive: bool) -> Result<Vec<Entry>>;

    /// The workbook that holds the queries, or that the settings name.
    fn workbook(&self) -> Result<Rc<CurrentWorkbook>>;

    /// Whether the settings put a folder of this machine in the place of a web address.
    fn maps(&self, address: &str) -> bool;

    /// `Diagnostics.Trace`.
    fn trace(&self, message: &str);
}

/// A file or a folder.
#[derive(Clone)]
pub struct Entry {
    pub name: String,
    /// The folder that holds it, as the M would write it, with a separator at the end.
    pub folder: String,
    /// `None` for a folder.
    pub content: Option<Binary>,
    pub size: Option<u64>,
    pub created: Option<DateTime>,
    pub modified: Option<DateTime>,
    pub accessed: Option<DateTime>,
    /// By a mark of the disk, whatever its name.
    pub is_hidden: bool,
}
