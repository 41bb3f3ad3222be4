//! The files that pqfold keeps in a project. A link in their place cannot lead it anywhere else.

use std::io::{self, Write};
use std::path::Path;

use super::Project;
use super::paths::outside;
use crate::connect::disk;
use crate::diagnostic::{Diagnostic, Problem};

/// A hidden file beside `path`, to be written and then moved into its place.
pub fn draft_of(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Made like any other new file, and not private as a temporary one would be.
    let draft = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    if let Ok(old) = path.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    Ok(draft)
}

impl Project {
    fn keep_inside(&self, path: &Path) -> Result<(), Problem> {
        if self.paths.is_in_project(path) {
            return Ok(());
        }
        Err(outside(&self.paths.shown(path)).help("Replace the link with a file or folder of its own.").into())
    }

    pub fn read_own_file(&self, path: &Path) -> Result<Option<String>, Problem> {
        self.keep_inside(path)?;
        self.paths.files.has(path).then(|| self.paths.read_text(path)).transpose()
    }

    /// Replaces the file in one step, and makes its folder if need be.
    pub fn write_own_file(&self, path: &Path, text: &str) -> Result<(), Problem> {
        self.keep_inside(path)?;
        let write = || {
            path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
            let mut draft = draft_of(path)?;
            draft.write_all(text.as_bytes())?;
            disk::replace(draft, path)
        };
        write().map_err(|error| Diagnostic::file("write", self.paths.shown(path), error).into())
    }
}
