//! A project as it is at one moment. An edit makes a new one from the files in memory, which is quick.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

use super::buffers::Buffers;
use super::client::Client;
use super::document::{Document, Language, Piece};
use super::lines::Lines;
use crate::check::{Checker, baseline};
use crate::diagnostic::Problem;
use crate::runtime::OpenProject;
use crate::syntax::FileId;
use crate::workspace::lock::{LOCK_FILE, Lock};
use crate::workspace::{Body, Options, Query, SETTINGS_FILE, is_item, is_test_file};

/// For the M that says where a dataflow's destination is.
const LOADING_LIMIT: Duration = Duration::from_secs(1);

/// The folder in which `pqfold check` would be run for a file.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Root {
    pub folder: PathBuf,
    pub kind: RootKind,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum RootKind {
    /// It has settings, or `--project` names it.
    Project,
    /// The editor has it open.
    Folder,
    /// It only happens to hold the file, and may be a whole disk. So it is not searched.
    Beside,
}

impl Root {
    pub fn of(path: &Path, buffers: &Buffers, client: &Client, options: &Options) -> Root {
        let (files, parent) = (buffers.files(), path.parent().unwrap_or(path));
        let project = options.project.as_ref().map(|folder| files.real(folder)).or_else(|| files.project_of(parent));
        if let Some(folder) = project {
            return Root { folder, kind: RootKind::Project };
        }
        // A part of a dataflow or a model cannot be read without the rest.
        let item = path.ancestors().take(5).filter(|folder| is_item(&files, folder)).last();
        let beside = item.and_then(Path::parent).unwrap_or(parent);
        match client.folders.iter().filter(|folder| beside.starts_with(folder)).max() {
            Some(folder) => Root { folder: folder.clone(), kind: RootKind::Folder },
            None => Root { folder: beside.to_owned(), kind: RootKind::Beside },
        }
    }
}

pub struct Analysis {
    pub project: Rc<OpenProject>,
    pub buffers: Buffers,
    /// What keeps `pqfold check` from checking anything. The project is then loaded without its settings.
    pub problem: Option<Problem>,
    /// The open files of this root.
    pub open: Vec<PathBuf>,
    /// Those that the project does not cover, and that are checked as if they were named on the command line.
    guests: Vec<PathBuf>,
    /// Every text that the diagnostics depend on, by its name in reports.
    pub texts: HashMap<Arc<str>, Arc<str>>,
    lock: Rc<Lock>,
    /// The positions of the queries that each file declares or holds the M of.
    homes: HashMap<Arc<str>, Vec<usize>>,
    lines: RefCell<HashMap<PathBuf, Rc<Lines>>>,
    documents: RefCell<HashMap<PathBuf, Rc<Document>>>,
}

/// What the names in a piece of M are looked up in.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub scope: usize,
    /// The query that the piece is.
    pub own: Option<&'a Rc<Query>>,
    /// That, or else another of its file.
    pub from: Option<&'a Query>,
}

impl Analysis {
    /// `before` is the last analysis of this root.
    pub fn load(
        root: &Root,
        buffers: &Buffers,
        open: Vec<PathBuf>,
        options: &Options,
        before: Option<&Analysis>,
    ) -> Result<Analysis, Problem> {
        let mut buffers = if root.kind == RootKind::Beside { buffers.shallow(&root.folder) } else { buffers.clone() };
        buffers.trees = before.map(|before| before.buffers.trees.clone()).unwrap_or_default();
        let options = Options {
            project: Some(root.folder.clone()),
            confined: true,
            within_repository: true,
            query_timeout: Some(LOADING_LIMIT),
            interrupt: Arc::default(),
            on_warning: None,
            ..options.clone()
        };
        let load = |guests| Analysis::with_guests(&options, &buffers, &open, guests, before);
        let known = before.filter(|before| {
            before.buffers.agrees_with(&buffers, &[])
                && before.texts.get(SETTINGS_FILE).map(|text| &**text)
                    == buffers.files().text(&root.folder.join(SETTINGS_FILE)).ok().as_deref()
        });
        let known =
            known.into_iter().flat_map(|before| &before.guests).filter(|guest| open.contains(guest)).cloned().collect();
        let analysis = load(known)?;
        let is_guest = |path: &&PathBuf| {
            Language::of(path) == Language::M
                && !is_test_file(path)
                && !analysis.texts.contains_key(&*analysis.name(path))
        };
        match Vec::from_iter(open.iter().filter(is_guest).cloned()) {
            new if new.is_empty() => Ok(analysis),
            new => load([analysis.guests, new].concat()),
        }
    }

    /// The same project with other texts, and with files that have moved.
    pub fn with_buffers(&self, buffers: &Buffers, moves: &[(PathBuf, PathBuf)]) -> Result<Analysis, Problem> {
        let moved = |guest: &PathBuf| moves.iter().find(|(from, _)| from == guest).map_or(guest, |(_, to)| to).clone();
        let guests = self.guests.iter().map(moved).collect();
        Analysis::with_guests(&self.project.options, buffers, &self.open, guests, Some(self))
    }

    fn with_guests(
        options: &Options,
        buffers: &Buffers,
        open: &[PathBuf],
        guests: Vec<PathBuf>,
        before: Option<&Analysis>,
    ) -> Result<Analysis, Problem> {
        let targets = options.project.iter().filter(|_| !guests.is_empty()).chain(&guests);
        let options =
            Options { targets: targets.map(|path| path.to_string_lossy().into()).collect(), ..options.clone() };
        let (project, mut problem) = match OpenProject::load(&options, buffers.files()) {
            Ok(project) => (project, None),
            Err(problem) => {
                let mut bare = buffers.clone();
                options.project.iter().for_each(|folder| bare.set(&folder.join(SETTINGS_FILE), ""));
                let options = Options { parameters: Vec::new(), bindings: Vec::new(), ..options };
                (OpenProject::load(&options, bare.files())?, Some(problem))
            }
        };
        let (mut texts, mut homes) = (HashMap::<Arc<str>, _>::default(), HashMap::<Arc<str>, Vec<usize>>::default());
        // Embedded M has the name of its file, and comes after that.
        for source in (0..).map_while(|at| project.sources.get(FileId(at))) {
            texts.entry(source.name.clone()).or_insert_with(|| source.text.clone());
        }
        for name in [SETTINGS_FILE, LOCK_FILE, baseline::FILE] {
            texts.extend(buffers.files().text(&project.root.join(name)).ok().map(|text| (name.into(), text.into())));
        }
        for query in project.queries.iter().filter(|query| query.text.is_none()) {
            let holder = match &query.body {
                Body::M(expr) | Body::Parameter(_, expr) => project.sources.get(expr.span.file).map(|m| m.name.clone()),
                _ => query.problem().and_then(|problem| Some(problem.place.as_ref()?.file.clone())),
            };
            for file in holder.into_iter().filter(|holder| **holder != *query.file).chain([query.file.as_str().into()])
            {
                homes.entry(file).or_default().push(query.index);
            }
        }
        let lock = match before
            .filter(|before| before.problem.is_none() && before.texts.get(LOCK_FILE) == texts.get(LOCK_FILE))
        {
            Some(before) => before.lock.clone(),
            None => Rc::new(
                project.read_lock().unwrap_or_else(|damage| problem.replace(damage).and(None)).unwrap_or_default(),
            ),
        };
        let (lines, documents) = Default::default();
        Ok(Analysis {
            project,
            buffers: buffers.clone(),
            problem,
            open: open.to_vec(),
            guests,
            texts,
            lock,
            homes,
            lines,
            documents,
        })
    }

    /// Whether loading it again would give the same.
    pub fn is_current(&self, buffers: &Buffers, open: &[PathBuf]) -> bool {
        self.open == open && self.buffers.agrees_with(buffers, open)
    }

    pub fn shows_closed_files(&self) -> bool {
        self.texts.contains_key(SETTINGS_FILE)
    }

    pub fn checker(&self) -> Checker {
        Checker::offline(&self.project, self.lock.clone())
    }

    /// A file's name in reports.
    pub fn name(&self, path: &Path) -> String {
        self.project.paths.shown(path)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.project.root.join(name).components().collect()
    }

    pub fn lines(&self, path: &Path) -> Option<Rc<Lines>> {
        if let Some(known) = self.lines.borrow().get(path) {
            return Some(known.clone());
        }
        let read = || self.buffers.files().text(path).ok().map(Arc::from);
        let text = self.texts.get(&*self.name(path)).cloned().or_else(read)?;
        let lines = Rc::new(Lines::new(text, self.buffers.has_mark(path)));
        self.lines.borrow_mut().insert(path.to_owned(), lines.clone());
        Some(lines)
    }

    pub fn document(&self, path: &Path) -> Option<Rc<Document>> {
        if let Some(known) = self.documents.borrow().get(path) {
            return Some(known.clone());
        }
        let document = Rc::new(Document::new(path, &self.name(path), self.lines(path)?, &self.project.sources));
        self.documents.borrow_mut().insert(path.to_owned(), document.clone());
        Some(document)
    }

    pub fn open_document(&self, path: &Path) -> Option<Rc<Document>> {
        self.open.iter().find(|open| *open == path).and_then(|path| self.document(path))
    }

    pub fn queries_in(&self, name: &str) -> impl Iterator<Item = &Rc<Query>> + use<'_> {
        self.homes.get(name).into_iter().flatten().map(|index| &self.project.queries[*index])
    }

    pub fn context(&self, document: &Document, piece: &Piece) -> Context<'_> {
        let file = self.name(&document.path);
        let Some(first) = self.queries_in(&file).next() else {
            return Context { scope: self.project.scope_around(&file), own: None, from: None };
        };
        let section = piece.part.section.as_ref().map(|section| &section.text);
        let own = match &piece.name {
            None => Some(first).filter(|_| piece.is_whole_file()),
            Some((name, _)) => {
                let called = self.project.scopes[first.scope].by_name.get(name).into_iter().flatten();
                let mut called = called.map(|index| &self.project.queries[*index]);
                called.find(|query| query.file == file && query.section.as_ref() == section)
            }
        };
        Context { scope: first.scope, own, from: Some(own.unwrap_or(first)) }
    }

    /// The file that holds the M of a query. That is not always the one that declares it.
    pub fn home(&self, query: &Query) -> Option<Rc<Document>> {
        let holds =
            |(name, queries): &(&Arc<str>, &Vec<usize>)| ***name != *query.file && queries.contains(&query.index);
        let other = self.homes.iter().find(holds).map(|(name, _)| self.path(name));
        self.document(other.as_ref().unwrap_or(&query.path)).filter(|_| query.text.is_none())
    }

    /// The files whose M can name the queries of a scope.
    pub fn documents_of(&self, scope: usize) -> Vec<Rc<Document>> {
        let in_scope = |queries: &[usize]| queries.iter().any(|index| self.project.queries[*index].scope == scope);
        let mut paths =
            Vec::from_iter(self.homes.iter().filter(|(_, all)| in_scope(all)).map(|(name, _)| self.path(name)));
        let bound =
            self.project.bindings.iter().filter_map(|binding| self.project.sources.get(binding.expr()?.span.file));
        paths.extend(bound.map(|file| self.path(&file.name)));
        paths.sort();
        paths.dedup();
        paths.iter().filter_map(|path| self.document(path)).chain(self.tests()).collect()
    }

    pub fn tests(&self) -> Vec<Rc<Document>> {
        self.project.test_files(&[]).unwrap_or_default().iter().filter_map(|path| self.document(path)).collect()
    }
}
