//! The files as the editor has them: its unsaved texts, over a disk that is read once.

use std::cell::RefCell;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashMap;

use crate::workspace::{Disk, FileKind, Files, Opened, Trees, is_item, is_m_file};

/// A larger file is probably data, of which only a part is read.
const MOST_BYTES_KEPT: u64 = 1 << 20;

type Answers<T> = RefCell<HashMap<PathBuf, T>>;

#[derive(Default)]
struct Remembered {
    kinds: Answers<Option<FileKind>>,
    links: Answers<bool>,
    canonical: Answers<Option<PathBuf>>,
    lists: Answers<Vec<PathBuf>>,
    contents: Answers<Option<Rc<[u8]>>>,
}

/// A clone shares what is remembered of the disk, and has texts of its own.
#[derive(Clone, Default)]
pub struct Buffers {
    /// `None` hides a file of the disk.
    texts: HashMap<PathBuf, Option<Rc<[u8]>>>,
    disk: Rc<Remembered>,
    /// A folder of which only the M files, dataflows and models are listed.
    shallow: Option<PathBuf>,
    pub trees: Rc<Trees>,
}

fn recall<T: Clone>(answers: &Answers<T>, path: &Path, ask: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    if let Some(known) = answers.borrow().get(path) {
        return Ok(known.clone());
    }
    ask().inspect(|answer| drop(answers.borrow_mut().insert(path.to_owned(), answer.clone())))
}

impl Buffers {
    pub fn set(&mut self, path: &Path, text: &str) {
        self.texts.insert(path.to_owned(), Some(text.as_bytes().into()));
    }

    pub fn hide(&mut self, path: &Path) {
        self.texts.insert(path.to_owned(), None);
    }

    pub fn close(&mut self, path: &Path) {
        self.texts.remove(path);
    }

    pub fn forget_disk(&mut self) {
        self.disk = Rc::default();
    }

    /// Whether both have the same disk, and the same texts at `paths`.
    pub fn agrees_with(&self, other: &Buffers, paths: &[PathBuf]) -> bool {
        Rc::ptr_eq(&self.disk, &other.disk) && paths.iter().all(|path| self.texts.get(path) == other.texts.get(path))
    }

    pub fn shallow(&self, folder: &Path) -> Buffers {
        Buffers { shallow: Some(folder.to_owned()), ..self.clone() }
    }

    pub fn files(&self) -> Rc<dyn Files> {
        Rc::new(self.clone())
    }

    /// Most editors keep a byte order mark to themselves. One that does not counts it as a character.
    pub fn has_mark(&self, path: &Path) -> bool {
        self.texts
            .get(path)
            .is_some_and(|text| text.as_ref().is_some_and(|text| text.starts_with("\u{FEFF}".as_bytes())))
    }

    /// That of the first line of an open text.
    pub fn line_end(&self, path: &Path) -> &'static str {
        let text = self.texts.get(path).and_then(Option::as_deref).unwrap_or_default();
        if memchr::memchr(b'\n', text).is_some_and(|end| text[..end].ends_with(b"\r")) { "\r\n" } else { "\n" }
    }

    fn kind_on_disk(&self, path: &Path) -> Option<FileKind> {
        recall(&self.disk.kinds, path, || Ok(Disk.kind(path))).ok()?
    }

    /// The texts at or under `path` that have never been saved.
    fn new_under<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        let is_under = move |own: &Path| own.as_os_str().len() >= path.as_os_str().len() && own.starts_with(path);
        let under = self.texts.iter().filter(move |(own, text)| text.is_some() && is_under(own));
        under.map(|(own, _)| own).filter(|own| self.kind_on_disk(own).is_none())
    }
}

impl Files for Buffers {
    fn trees(&self) -> Option<&Trees> {
        Some(&self.trees)
    }

    fn kind(&self, path: &Path) -> Option<FileKind> {
        match self.texts.get(path) {
            Some(text) => text.as_ref().map(|_| FileKind::File),
            None => self.kind_on_disk(path).or_else(|| self.new_under(path).next().map(|_| FileKind::Folder)),
        }
    }

    fn is_link(&self, path: &Path) -> bool {
        recall(&self.disk.links, path, || Ok(Disk.is_link(path))).unwrap_or_default()
    }

    fn canonical(&self, path: &Path) -> Option<PathBuf> {
        recall(&self.disk.canonical, path, || Ok(Disk.canonical(path))).ok()?
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let new = self.new_under(folder).filter_map(|own| own.ancestors().find(|part| part.parent() == Some(folder)));
        let mut new: Vec<PathBuf> =
            new.filter(|child| self.kind_on_disk(child).is_none()).map(Path::to_owned).collect();
        new.sort();
        new.dedup();
        let mut all = match recall(&self.disk.lists, folder, || Disk.list(folder)) {
            Err(_) if !new.is_empty() => new,
            listed => [listed?, new].concat(),
        };
        if self.texts.values().any(Option::is_none) {
            all.retain(|path| self.kind(path).is_some());
        }
        if self.shallow.as_deref() == Some(folder) {
            let files = self.files();
            all.retain(|path| (is_m_file(path) && files.has_file(path)) || is_item(&files, path));
        }
        Ok(all)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Opened + '_>> {
        let read_if_small = || {
            let (mut file, mut bytes) = (Disk.open(path)?, Vec::new());
            if file.seek(SeekFrom::End(0))? > MOST_BYTES_KEPT {
                return Ok(None);
            }
            file.rewind()?;
            file.read_to_end(&mut bytes).map(|_| Some(bytes.into()))
        };
        let kept = match self.texts.get(path) {
            Some(text) => Some(text.clone().ok_or(io::ErrorKind::NotFound)?),
            None => recall(&self.disk.contents, path, read_if_small)?,
        };
        kept.map_or_else(|| Disk.open(path), |bytes| Ok(Box::new(Cursor::new(bytes))))
    }
}
