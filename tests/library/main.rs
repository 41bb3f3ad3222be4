//! M's library, through the public API. Each family has a file.

mod arbitrary;
mod binary;
mod conversion;
mod csv;
mod culture;
mod date;
mod date_text;
mod evaluation;
mod format_properties;
mod fuzzy;
mod html;
mod json;
mod language;
mod leniency;
mod lists;
mod local_tables;
mod loops;
mod manual;
mod number;
mod number_text;
mod records;
mod registry;
mod splitters;
mod support;
mod text;
mod time;
mod types;
mod xml;

pub use support::*;
