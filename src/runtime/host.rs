//! The [`Host`] of one scope: its culture, the clock, and the files that it may read.

use std::io::Read;
use std::path::PathBuf;
use std::rc::Rc;

use chrono_tz::Tz;

use super::ProjectEngine;
use super::workbooks::NAME_A_WORKBOOK;
use crate::connect::local;
use crate::eval::{Entry, Host};
use crate::office::CurrentWorkbook;
use crate::value::{Binary, BinarySource, Culture, DateTimeZone, Error, FailureKind, Result, Value};
use crate::workspace::Paths;

pub struct ScopeHost {
    pub engine: Rc<ProjectEngine>,
    pub scope: usize,
}

/// A file that fails when it is read, so that naming it costs nothing.
struct Unreadable {
    name: String,
    error: Error,
}

impl BinarySource for Unreadable {
    fn open(&self) -> Result<Box<dyn Read + Send>> {
        Err(self.error.clone())
    }

    fn name(&self) -> Option<String> {
        Some(self.name.clone())
    }
}

pub(super) fn unreadable(name: &str, error: Error) -> Binary {
    Binary::from_source(Unreadable { name: name.to_owned(), error })
}

fn not_read(name: &str) -> Error {
    Error::failure(
        FailureKind::NeedsData,
        format!("This needs '{name}', which is absent, hidden or outside the project."),
    )
}

impl ScopeHost {
    fn is_offline(&self) -> bool {
        self.engine.schemas.is_some() || self.engine.project.options.is_test
    }

    /// Where to read what the M calls `written`. Offline, what is absent and what is out of
    /// bounds look alike, so that a query cannot probe the machine.
    fn locate(&self, written: &str, help: fn(&str) -> String) -> Result<PathBuf> {
        let paths = &self.engine.project.paths;
        let found = paths.local(written).filter(|path| !self.is_offline() || (paths.allows(path) && path.exists()));
        found.ok_or_else(|| {
            let absent = || Error::failure(FailureKind::Store, format!("'{written}' is not on this machine."));
            if self.is_offline() { not_read(written) } else { absent() }.with_help(help(written))
        })
    }
}

impl Host for ScopeHost {
    fn culture(&self) -> Culture {
        self.engine.project.culture(self.scope)
    }

    fn timezone(&self) -> Tz {
        self.engine.project.timezone
    }

    fn now(&self) -> DateTimeZone {
        self.engine.project.now
    }

    fn variable(&self, identifier: &str) -> Result<Option<Value>> {
        Ok(self.engine.project.variable(self.scope, identifier).map(Value::from))
    }

    fn file(&self, path: &str) -> Result<Binary> {
        Ok(match self.locate(path, Paths::help) {
            Ok(found) => local::file(found, path),
            Err(error) => unreadable(path, error),
        })
    }

    fn folder(&self, path: &str, recursive: bool) -> Result<Vec<Entry>> {
        let (found, paths) = (self.locate(path, Paths::lines_for)?, &self.engine.project.paths);
        if !self.is_offline() {
            return local::folder(&found, path, recursive, self.timezone());
        }
        let walk = walkdir::WalkDir::new(&found).follow_links(true).max_depth(if recursive { usize::MAX } else { 1 });
        if walk.into_iter().flatten().any(|entry| entry.path_is_symlink() && !paths.allows(entry.path())) {
            return Err(not_read(path).with_help("A link in that folder leads outside the project."));
        }
        let mut entries = local::folder(&found, path, recursive, self.timezone())?;
        for entry in entries.iter_mut().filter(|entry| entry.content.is_some()) {
            entry.content = Some(self.file(&format!("{}{}", entry.folder, entry.name))?);
        }
        Ok(entries)
    }

    fn workbook(&self) -> Result<Rc<CurrentWorkbook>> {
        let project = &self.engine.project;
        match &project.scopes[self.scope].workbook {
            Some(path) if self.is_offline() && !(project.paths.allows(path) && path.exists()) => {
                Err(not_read(&project.paths.shown(path)))
            }
            None if self.is_offline() => Err(not_read("the current workbook").with_help(NAME_A_WORKBOOK)),
            _ => project.workbook(self.scope),
        }
    }

    fn maps(&self, address: &str) -> bool {
        self.engine.project.paths.local(address).is_some()
    }

    fn trace(&self, message: &str) {
        if let Some(log) = &self.engine.project.options.on_trace {
            log(message);
        }
    }
}
