//! Finds files that are not loaded as queries: tests, and what `fmt` covers.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use indexmap::IndexSet;

use super::discover::{is_m_file, is_skipped, parse_expression};
use super::items::ends_in;
use super::{Paths, Project, SETTINGS_FILE};
use crate::diagnostic::{Diagnostic, Problem};
use crate::syntax::ast::Expr;

/// `NAME.test.pq`.
pub fn is_test_file(path: &Path) -> bool {
    is_m_file(path) && path.file_stem().is_some_and(|stem| ends_in(Path::new(stem), "test"))
}

impl Paths {
    /// The wanted files at or under `start`. Hidden folders, links and the projects inside a project are passed over.
    pub(super) fn search(&self, start: &Path, is_wanted: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>, Problem> {
        let (files, mut found) = (&self.files, Vec::new());
        let in_project = files.project_of(start).is_some();
        let unlisted = files.walk(start, |entry| {
            let is_other_project = || in_project && files.has_file(&entry.join(SETTINGS_FILE));
            let is_searched = entry == start || !(is_skipped(entry) || files.is_link(entry) || is_other_project());
            if is_searched && is_wanted(entry) && files.has_file(entry) {
                found.push(entry.to_owned());
            }
            is_searched
        });
        match unlisted.first() {
            Some((folder, error)) => Err(Diagnostic::file("list", self.shown(folder), error).into()),
            None => Ok(found),
        }
    }
}

impl Project {
    /// The tests under these files and folders or, without any, in the project's folder.
    pub fn test_files(&self, named: &[PathBuf]) -> Result<Vec<PathBuf>, Problem> {
        let mut found = IndexSet::new();
        for path in if named.is_empty() { std::slice::from_ref(&self.root) } else { named } {
            if self.paths.files.has_file(path) && !is_test_file(path) {
                let problem = Diagnostic::usage(format!("{} is not a test", path.display()));
                return Err(problem.help("The name of a test ends in .test.pq.").into());
            }
            found.extend(self.paths.search(&self.paths.files.real(path), is_test_file)?);
        }
        Ok(found.into_iter().collect())
    }

    pub fn read_test(&self, path: &Path) -> Result<Rc<Expr>, Problem> {
        parse_expression(&self.sources, self.sources.add(self.paths.shown(path), self.paths.read_text(path)?))
    }
}
