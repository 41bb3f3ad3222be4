//! From a path that the M names to a file here, and which files a confined run may read.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::settings::{Named, key};
use super::{Files, SETTINGS_FILE};
use crate::diagnostic::{Code, Diagnostic, Problem};

#[derive(Clone)]
pub struct Paths {
    pub files: Rc<dyn Files>,
    root: PathBuf,
    /// The parts of each `[paths]` key in lower case, longest first, and its folder.
    mapped: Vec<(Vec<String>, PathBuf)>,
    /// The project, and what the user has named.
    allowed: Vec<PathBuf>,
    /// If `[paths]` is not trusted, the folder that it cannot lead out of.
    fence: Option<PathBuf>,
}

fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.split(['/', '\\']).filter(|part| !part.is_empty() && *part != ".")
}

/// Follows `parts` from `folder`, and takes a name in another case where there is no exact one.
fn descend<'a>(files: &(dyn Files + 'static), folder: &Path, parts: impl Iterator<Item = &'a str>) -> PathBuf {
    parts.fold(folder.to_owned(), |folder, part| {
        let (exact, wanted) = (folder.join(part), part.to_lowercase());
        if files.has(&exact) || files.is_link(&exact) {
            return exact;
        }
        let is_alike =
            |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().to_lowercase() == wanted);
        files.children(&folder).into_iter().find(is_alike).unwrap_or(exact)
    })
}

/// Fails if a link that is kept in a git repository leads a path that the user named out of it.
pub(super) fn keep_in_repository(files: &(dyn Files + 'static), path: &Path) -> Result<(), Problem> {
    let leaves = |link: &Path| {
        let folder = files.real(link.parent().unwrap_or(link));
        files.is_link(link) && files.repository_of(&folder).is_some_and(|top| !files.real(link).starts_with(top))
    };
    match path.components().collect::<PathBuf>().ancestors().any(|link| leaves(&Path::new(".").join(link))) {
        true => Err(outside(&path.to_string_lossy()).help("Name the place that the link leads to.").into()),
        false => Ok(()),
    }
}

pub fn outside(name: &str) -> Diagnostic {
    Diagnostic::error(Code::Outside, format!("{name} is hidden or leads outside the project, so it is not used"))
        .help("Move it into the project, or name its folder under [paths] in pqfold.toml. A folder outside the git repository also needs --connect.")
}

impl Paths {
    pub(super) fn new(files: &Rc<dyn Files>, root: &Path, entries: &[Named<PathBuf>]) -> Paths {
        let entry = |entry: &Named<PathBuf>| {
            (parts(&entry.name).map(str::to_lowercase).collect::<Vec<_>>(), files.real(&root.join(&entry.value)))
        };
        let mut mapped: Vec<_> = entries.iter().map(entry).collect();
        mapped.sort_by_key(|(parts, _)| std::cmp::Reverse(parts.len()));
        Paths { files: files.clone(), root: root.to_owned(), mapped, allowed: vec![root.to_owned()], fence: None }
    }

    /// From now on `[paths]` opens to a confined run only what is in the project's git repository.
    pub(super) fn fence_in(&mut self) {
        self.fence = Some(self.files.repository_of(&self.root).unwrap_or(&self.root).to_owned());
    }

    /// Lets a confined run read a file or folder that the user named.
    pub(super) fn allow(&mut self, path: &Path) {
        self.allowed.push(self.files.real(path));
    }

    /// Whether a confined run may read `path`, wherever its links and `..` lead. The settings and
    /// hidden files, such as `.env` and `.git/config`, are where passwords are kept, so it may not.
    pub fn allows(&self, path: &Path) -> bool {
        let real = self.files.real(path);
        let is_private =
            |part: &OsStr| part.as_encoded_bytes().starts_with(b".") || part.eq_ignore_ascii_case(SETTINGS_FILE);
        let is_under = |folder: &PathBuf| real.strip_prefix(folder).is_ok_and(|rest| !rest.iter().any(is_private));
        self.allowed.iter().any(is_under)
            || (self.mapped.iter().any(|(_, folder)| is_under(folder)) && self.fence.iter().all(is_under))
    }

    /// Whether `path` is in the project's own folder, wherever its links and `..` lead.
    pub fn is_in_project(&self, path: &Path) -> bool {
        self.files.real(path).starts_with(&self.root)
    }

    /// The text of a file, in whatever encoding an editor saved it. The caller sees to it that it may be read.
    pub(super) fn read_text(&self, path: &Path) -> Result<String, Problem> {
        self.files.text(path).map_err(|cause| Diagnostic::file("read", self.shown(path), cause).into())
    }

    /// Where a path of the M is found here. `None` for one on another machine.
    pub fn local(&self, written: &str) -> Option<PathBuf> {
        let lowered: Vec<String> = parts(written).map(str::to_lowercase).collect();
        if let Some((prefix, folder)) = self.mapped.iter().find(|(prefix, _)| lowered.starts_with(prefix)) {
            return Some(descend(&*self.files, folder, parts(written).skip(prefix.len())));
        }
        match written.as_bytes() {
            // M text alone opens no network connection, so a share needs its line in `[paths]`.
            [b'/' | b'\\', b'/' | b'\\', ..] => None,
            // On Windows, `/data` is on the project's drive.
            _ if Path::new(written).has_root() => Some(self.root.join(written)),
            [drive, b':', ..] if drive.is_ascii_alphabetic() => None,
            _ if written.contains("://") => None,
            _ => Some(descend(&*self.files, &self.root, parts(written))),
        }
    }

    /// The lines that would say where the file at `path` is.
    pub fn help(path: &str) -> String {
        Paths::lines_for(path.rsplit_once(['/', '\\']).map_or(path, |(folder, _)| folder))
    }

    /// The lines that would say where `folder` is.
    pub fn lines_for(folder: &str) -> String {
        let is_plain = !folder.contains(|character: char| character == '\'' || character.is_control());
        let name = if is_plain { format!("'{folder}'") } else { key(folder) };
        format!("Say in pqfold.toml where that folder is here:\n\n[paths]\n{name} = \"data\"")
    }

    /// A path as reports show it: relative to the project if it is inside, with forward slashes.
    pub fn shown(&self, path: &Path) -> String {
        let relative = path.strip_prefix(&self.root).unwrap_or(path);
        relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }
}
