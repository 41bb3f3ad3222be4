//! Reads values out of parsed TOML, and knows where each one stands.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Named;
use super::tables::{Table, home_of};
use crate::diagnostic::{Code, Diagnostic, Place, Problem};
use crate::syntax::{FileId, Sources, Span};

type Result<T> = std::result::Result<T, Problem>;

#[derive(Clone, Copy)]
pub struct File<'a> {
    pub sources: &'a Sources,
    pub id: FileId,
}

/// A value, with its key.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    file: File<'a>,
    pub key: &'a str,
    key_start: usize,
    pub value: &'a Spanned<DeValue<'a>>,
}

/// A table whose keys are all known ones.
pub struct Keys<'a>(Vec<Item<'a>>);

impl File<'_> {
    pub fn place(self, range: Range<usize>) -> Option<Place> {
        let span = Span { file: self.id, start: range.start.try_into().ok()?, end: range.end.try_into().ok()? };
        Place::of(span, self.sources).map(|place| Place { source: None, ..place })
    }
}

/// In the order of the file.
fn items<'a>(file: File<'a>, table: &'a DeTable<'a>) -> Vec<Item<'a>> {
    let items = table.iter().map(|(key, value)| Item { file, key: key.get_ref(), key_start: key.span().start, value });
    let mut items: Vec<Item> = items.collect();
    items.sort_by_key(|item| item.key_start);
    items
}

impl<'a> Keys<'a> {
    pub fn of(file: File<'a>, table: &'a DeTable<'a>, known: &Table) -> Result<Keys<'a>> {
        let items = items(file, table);
        let Some(item) = items.iter().find(|item| !known.has(item.key)) else { return Ok(Keys(items)) };
        let unknown = Diagnostic::error(Code::UnknownKey, format!("unknown key `{}`", item.key));
        let misplaced = home_of(item.key).map(|home| format!("`{}` belongs {home}.", item.key));
        Err(unknown.at(item.key_place()).suggest(item.key, known.keys()).more_help(misplaced).into())
    }

    pub fn get<T>(&self, key: &str, read: impl FnOnce(Item<'a>) -> Result<T>) -> Result<Option<T>> {
        self.0.iter().find(|item| item.key == key).copied().map(read).transpose()
    }

    /// The entries of a table whose keys the user chooses.
    pub fn named<T>(&self, key: &str, read: impl Fn(Item<'a>) -> Result<T>) -> Result<Vec<Named<T>>> {
        let entry =
            |item: Item<'a>| Ok(Named { name: item.key.to_owned(), value: read(item)?, place: item.key_place() });
        self.get(key, Item::entries)?.into_iter().flatten().map(entry).collect()
    }
}

impl<'a> Item<'a> {
    pub fn key_place(self) -> Option<Place> {
        self.file.place(self.key_start..self.key_start + self.key.len())
    }

    pub fn place(self) -> Option<Place> {
        self.file.place(self.value.span())
    }

    pub fn invalid(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::settings(message).at(self.place())
    }

    pub fn must_be(self, wanted: &str) -> Problem {
        self.invalid(format!("`{}` must be {wanted}", self.key)).into()
    }

    fn table(self) -> Result<&'a DeTable<'a>> {
        self.value.get_ref().as_table().ok_or_else(|| self.must_be("a table of keys"))
    }

    pub fn keys(self, known: &Table) -> Result<Keys<'a>> {
        let help = || format!("Keys such as `{}` go {}.", known.keys().next().unwrap_or_default(), known.home);
        Keys::of(self.file, self.table().map_err(|problem| problem.into_diagnostic().help(help()))?, known)
    }

    pub fn entries(self) -> Result<Vec<Item<'a>>> {
        Ok(items(self.file, self.table()?))
    }

    pub fn text(self) -> Result<String> {
        let text = self.value.get_ref().as_str().filter(|text| !text.is_empty());
        text.map(str::to_owned).ok_or_else(|| self.must_be("text in quotes, and not empty"))
    }

    pub fn logical(self) -> Result<bool> {
        self.value.get_ref().as_bool().ok_or_else(|| self.must_be("true or false"))
    }

    pub fn integer(self) -> Option<i64> {
        let integer = self.value.get_ref().as_integer()?;
        i64::from_str_radix(integer.as_str(), integer.radix()).ok()
    }

    /// The items of an array. A single value counts as an array of one.
    pub fn list<T>(self, read: impl Fn(Item<'a>) -> Result<T>) -> Result<Vec<T>> {
        match self.value.get_ref().as_array() {
            Some(array) => array.iter().map(|value| read(Item { value, ..self })).collect(),
            None => Ok(vec![read(self)?]),
        }
    }

    pub fn texts(self) -> Result<Vec<String>> {
        self.list(Item::text)
    }

    pub fn word<T: Copy>(self, words: &[(&str, T)]) -> Result<T> {
        let text = self.text()?;
        let names = || words.iter().map(|(word, _)| *word);
        let found = words.iter().find(|(word, _)| word.eq_ignore_ascii_case(&text)).map(|(_, meaning)| *meaning);
        found.ok_or_else(|| {
            let message = format!("`{}` must be one of: {}", self.key, names().collect::<Vec<_>>().join(", "));
            self.invalid(message).suggest(&text, names()).into()
        })
    }
}
