//! Where the text of a workspace comes from. An editor's buffers or a zip can stand for the disk.

use std::io::{self, Read, Seek};
use std::path::{Component, Path, PathBuf};

use super::{SETTINGS_FILE, Trees};

/// Far above any file of queries or settings that people write.
const MAX_FILE_BYTES: u64 = 64 << 20;

pub trait Files {
    /// What is at `path`, wherever its links lead.
    fn kind(&self, path: &Path) -> Option<FileKind>;

    fn is_link(&self, path: &Path) -> bool;

    /// The absolute path without `.`, `..` and links, if there is something at `path`.
    fn canonical(&self, path: &Path) -> Option<PathBuf>;

    /// The paths of what a folder holds, in any order.
    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>>;

    fn open(&self, path: &Path) -> io::Result<Box<dyn Opened + '_>>;

    /// Where to keep trees, if these files will be loaded again.
    fn trees(&self) -> Option<&Trees> {
        None
    }
}

/// Of an archive, only the parts that are needed are read.
pub trait Opened: Read + Seek {}

impl<T: Read + Seek> Opened for T {}

#[derive(Clone, Copy, PartialEq)]
pub enum FileKind {
    File,
    Folder,
    /// A pipe or a device, which is read only if the user names it.
    Other,
}

pub struct Disk;

impl Files for Disk {
    fn kind(&self, path: &Path) -> Option<FileKind> {
        Some(match path.metadata().ok()? {
            found if found.is_file() => FileKind::File,
            found if found.is_dir() => FileKind::Folder,
            _ => FileKind::Other,
        })
    }

    fn is_link(&self, path: &Path) -> bool {
        path.is_symlink()
    }

    fn canonical(&self, path: &Path) -> Option<PathBuf> {
        crate::connect::disk::canonical(path).ok()
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        folder.read_dir()?.map(|entry| Ok(entry?.path())).collect()
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Opened + '_>> {
        Ok(Box::new(std::fs::File::open(path)?))
    }
}

impl dyn Files {
    pub fn has(&self, path: &Path) -> bool {
        self.kind(path).is_some()
    }

    pub fn has_file(&self, path: &Path) -> bool {
        self.kind(path) == Some(FileKind::File)
    }

    pub fn has_folder(&self, path: &Path) -> bool {
        self.kind(path) == Some(FileKind::Folder)
    }

    /// The text of a file, in whatever encoding an editor saved it, or why there is none.
    pub fn text(&self, path: &Path) -> Result<String, String> {
        crate::syntax::decode(&self.bytes(path)?)
    }

    pub fn bytes(&self, path: &Path) -> Result<Vec<u8>, String> {
        let mut bytes = Vec::new();
        let read = self.open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
        if read.map_err(|error| error.to_string())? as u64 > MAX_FILE_BYTES {
            return Err(format!("it is larger than {} MB", MAX_FILE_BYTES >> 20));
        }
        Ok(bytes)
    }

    /// An absolute path without `.`, `..` and links, as far as it exists.
    pub fn real(&self, path: &Path) -> PathBuf {
        if let Some(real) = self.canonical(path) {
            return real;
        }
        let mut real = PathBuf::new();
        for component in std::path::absolute(path).as_deref().unwrap_or(path).components() {
            if component == Component::ParentDir {
                real.pop();
            } else {
                real.push(component);
                real = self.canonical(&real).unwrap_or(real);
            }
        }
        real
    }

    /// The top of the git repository that `folder` is in.
    pub fn repository_of<'a>(&self, folder: &'a Path) -> Option<&'a Path> {
        folder.ancestors().find(|folder| self.has(&folder.join(".git")))
    }

    /// What a folder holds, in order of name. One that cannot be listed holds nothing.
    pub fn children(&self, folder: &Path) -> Vec<PathBuf> {
        let mut children = self.list(folder).unwrap_or_default();
        children.sort();
        children
    }

    /// Visits `root` and what is under it, in order of name, and gives the folders that cannot be listed. It enters a
    /// folder if `visit` says so, and follows no link below `root`.
    pub fn walk(&self, root: &Path, mut visit: impl FnMut(&Path) -> bool) -> Vec<(PathBuf, io::Error)> {
        let (mut pending, mut unlisted) = (vec![root.to_owned()], Vec::new());
        while let Some(path) = pending.pop() {
            if visit(&path) && self.has_folder(&path) && (path == root || !self.is_link(&path)) {
                match self.list(&path) {
                    Ok(mut children) => {
                        children.sort_by(|left, right| right.cmp(left));
                        pending.extend(children);
                    }
                    Err(error) => unlisted.push((path, error)),
                }
            }
        }
        unlisted
    }

    /// The nearest folder with settings, from `folder` upward.
    pub fn project_of(&self, folder: &Path) -> Option<PathBuf> {
        folder.ancestors().find(|folder| self.has_file(&folder.join(SETTINGS_FILE))).map(Path::to_owned)
    }
}
