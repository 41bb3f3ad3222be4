//! A tree of files, on this machine or in object storage. Paths within it are separated by `/`.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use tempfile::NamedTempFile;

use crate::connect::{Result, disk, refused};
use crate::value::{DateTime, Failure};

#[derive(Clone, Debug)]
pub struct FileEntry {
    pub name: String,
    /// `None` for a folder.
    pub size: Option<u64>,
    /// In UTC.
    pub modified: Option<DateTime>,
}

pub trait Folder: Send + Sync {
    /// What the folder at `path` holds, by name. One that is missing holds nothing.
    fn list(&self, path: &str) -> Result<Vec<FileEntry>>;

    /// The file, or a copy of it on this machine.
    fn open(&self, path: &str) -> Result<File>;

    /// Where `path` is on this machine, if it is.
    fn local_file(&self, _path: &str) -> Option<PathBuf> {
        None
    }

    /// An empty file that can become `path`. Dropping it deletes it.
    fn stage(&self, path: &str) -> Result<NamedTempFile>;

    /// Puts a staged file in the place of `path`, in one step.
    fn publish(&self, staged: NamedTempFile, path: &str) -> Result<()>;
}

/// The names in a path, which cannot lead out of its folder.
pub fn segments(path: &str) -> Result<Vec<&str>> {
    let is_name = |segment: &&str| {
        let mut parts = Path::new(segment).components();
        !segment.contains('\\') && matches!((parts.next(), parts.next()), (Some(Component::Normal(_)), None))
    };
    let segments: Vec<&str> = path.split('/').filter(|segment| !segment.is_empty()).collect();
    if !segments.iter().all(is_name) {
        return Err(refused(format!("`{path}` is not a path within the connection's folder"))
            .with_help("Separate names with `/`, and use neither `.` nor `..`."));
    }
    Ok(segments)
}

#[derive(Clone)]
pub struct LocalFolder {
    root: PathBuf,
}

impl LocalFolder {
    /// How the name of every staged file starts.
    pub const STAGED: &str = ".pqfold-";
    /// How the name of the state of a file starts. No listing shows either.
    pub const HIDDEN: &str = ".pqfold-state-";

    /// The folder need not exist. Its path is the same before and after it is made.
    pub fn new(base: &Path, location: &str) -> Result<LocalFolder> {
        let given = base.join(disk::path_in_url(location)?).join(".");
        let given = std::path::absolute(&given).map_err(|error| LocalFolder::failure("find", &given, &error))?;
        let resolve = |ancestor: &Path| {
            let rest = given.strip_prefix(ancestor).ok()?;
            Some(rest.components().fold(disk::canonical(ancestor).ok()?, |mut path, component| {
                match component {
                    Component::ParentDir => drop(path.pop()),
                    name => path.push(name),
                }
                path
            }))
        };
        Ok(LocalFolder { root: given.ancestors().find_map(resolve).unwrap_or(given) })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn locate(&self, path: &str) -> Result<PathBuf> {
        let names = segments(path)?;
        if let Some(name) = names.iter().find(|name| cfg!(windows) && !disk::suits_windows(name)) {
            return Err(refused(format!("Windows does not allow `{name}` as the name of a file or a folder")));
        }
        Ok(names.into_iter().fold(self.root.clone(), |folder, name| folder.join(name)))
    }

    pub fn failure(verb: &str, path: &Path, error: &io::Error) -> Failure {
        refused(format!("cannot {verb} {}: {error}", path.display()))
    }

    /// Gives a staged file its name once its bytes are on the disk, so that a power cut leaves no half of it.
    pub fn settle(
        staged: NamedTempFile,
        target: &Path,
        rename: impl FnOnce(NamedTempFile, &Path) -> io::Result<()>,
    ) -> io::Result<()> {
        staged.as_file().sync_all()?;
        rename(staged, target)?;
        // Not every system can sync a folder.
        let _ = target.parent().map(|folder| File::open(folder)?.sync_all());
        Ok(())
    }
}

impl Folder for LocalFolder {
    fn local_file(&self, path: &str) -> Option<PathBuf> {
        self.locate(path).ok()
    }

    fn list(&self, path: &str) -> Result<Vec<FileEntry>> {
        let folder = self.locate(path)?;
        let listing = match fs::read_dir(&folder).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Vec::new(),
            listing => listing.map_err(|error| LocalFolder::failure("list", &folder, &error))?,
        };
        let describe = |entry: fs::DirEntry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            let about = fs::metadata(entry.path()).ok().filter(|_| !name.starts_with(LocalFolder::STAGED))?;
            let modified = about.modified().ok().map(chrono::DateTime::<chrono::Utc>::from);
            let modified = modified.and_then(|moment| DateTime::from_naive(moment.naive_utc()));
            Some(FileEntry { name, size: (!about.is_dir()).then_some(about.len()), modified })
        };
        let mut entries: Vec<FileEntry> = listing.into_iter().filter_map(describe).collect();
        entries.sort_by(|left, right| left.name.cmp(&right.name));
        Ok(entries)
    }

    fn open(&self, path: &str) -> Result<File> {
        let path = self.locate(path)?;
        File::open(&path).map_err(|error| LocalFolder::failure("read", &path, &error))
    }

    fn stage(&self, path: &str) -> Result<NamedTempFile> {
        let target = self.locate(path)?;
        let folder = target.parent().unwrap_or(&self.root);
        // Unlike tempfile's own files, this one gets the permissions of any new file.
        let create = |path: &Path| File::create_new(path);
        fs::create_dir_all(folder)
            .and_then(|()| tempfile::Builder::new().prefix(LocalFolder::STAGED).make_in(folder, create))
            .map_err(|error| LocalFolder::failure("write", &target, &error))
    }

    fn publish(&self, staged: NamedTempFile, path: &str) -> Result<()> {
        let target = self.locate(path)?;
        let inherit = |old: fs::Metadata| staged.as_file().set_permissions(old.permissions());
        fs::metadata(&target)
            .map_or(Ok(()), inherit)
            .and_then(|()| LocalFolder::settle(staged, &target, disk::replace))
            .map_err(|error| LocalFolder::failure("write", &target, &error))
    }
}
