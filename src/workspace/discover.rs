//! Finds the queries in files and folders.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashSet;

use super::paths::outside;
use super::search::is_test_file;
use super::{Body, DamagedFile, Paths, Query, SETTINGS_FILE, Scope, fabric, items, packed, powerbi};
use crate::connectors::LIBRARY;
use crate::diagnostic::{Code, Diagnostic, Place, Problem};
use crate::syntax::ast::{Document, Expr};
use crate::syntax::{self, BrokenMember, FileId, Sources, Span};
use crate::value::Scalar;

const EXTENSIONS: [&str; 3] = ["pq", "pqm", "m"];
const SKIPPED_FOLDERS: [&str; 1] = ["node_modules"];

/// Gathers scopes and queries. A reader of another format adds its own to these lists.
pub struct Finder {
    pub sources: Sources,
    pub paths: Paths,
    pub confined: bool,
    pub scopes: Vec<Scope>,
    pub queries: Vec<Query>,
    pub damaged: Vec<DamagedFile>,
    /// Files that may hold queries which cannot be read, and a warning for each.
    pub(super) passed_over: Vec<(PathBuf, Diagnostic)>,
    /// See [`Options`](super::Options).
    pub(super) accepts_data: bool,
    /// The attributes of the sections that [`Finder::add_document`] has met, until a reader takes them.
    pub section_attributes: Vec<Expr>,
    /// Ids of Fabric items in lower case, and their names.
    pub item_names: Vec<(String, String)>,
    /// The folder of each variable's library, its name after that library's, and its value.
    pub(super) variables: Vec<(PathBuf, String, Scalar)>,
    pub(super) addresses: Vec<fabric::Pending>,
    /// What [`Finder::add`] was last given.
    pub(super) searched: PathBuf,
    seen: HashSet<PathBuf>,
}

pub fn is_m_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

pub fn is_skipped(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('.') || SKIPPED_FOLDERS.contains(&&*name)
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

impl Finder {
    pub fn new(paths: Paths, confined: bool) -> Finder {
        Finder {
            sources: Sources::default(),
            paths,
            confined,
            scopes: vec![Scope::default()],
            queries: Vec::new(),
            damaged: Vec::new(),
            passed_over: Vec::new(),
            accepts_data: false,
            section_attributes: Vec::new(),
            item_names: Vec::new(),
            variables: Vec::new(),
            addresses: Vec::new(),
            searched: PathBuf::new(),
            seen: HashSet::default(),
        }
    }

    /// Fails if the run is confined, and may not read `path`.
    pub fn admit(&self, path: &Path) -> Result<(), Problem> {
        if self.confined && !self.paths.allows(path) {
            return Err(outside(&self.paths.shown(path)).into());
        }
        Ok(())
    }

    pub fn read(&self, path: &Path) -> Result<String, Problem> {
        self.admit(path)?;
        self.paths.read_text(path)
    }

    /// Adds the queries of a file, or of every file under a folder. Links to folders are not followed.
    pub fn add(&mut self, path: &Path) -> Result<(), Problem> {
        self.searched = path.to_owned();
        let files = self.paths.files.clone();
        if let Some((item, kind)) = items::enclosing(&files, path) {
            if files.has_folder(&item) {
                self.paths.allow(&item);
            }
            self.add_item(&item, kind);
            return Ok(());
        }
        if !files.has_folder(path) {
            match () {
                () if packed::is_packed(path) => return self.add_packed(path, true),
                () if powerbi::is_gen1(self, path) => powerbi::read_gen1(self, path),
                () => self.add_file(path),
            }
            return Ok(());
        }
        let in_project = files.project_of(path).is_some();
        let unlisted = files.walk(path, |entry| {
            let is_other_project = || in_project && files.has_file(&entry.join(SETTINGS_FILE));
            if entry != path && (is_skipped(entry) || is_other_project()) {
                return false;
            }
            if let Some(kind) = items::kind(&files, entry).filter(|_| !files.is_link(entry)) {
                self.add_item(entry, kind);
                return false;
            }
            if is_m_file(entry) && files.has_file(entry) {
                self.add_file(entry);
            } else if packed::is_packed(entry) && files.has_file(entry) {
                // Only a file that is named can fail.
                let _ = self.add_packed(entry, false);
            } else if powerbi::is_gen1(self, entry) {
                powerbi::read_gen1(self, entry);
            }
            true
        });
        match unlisted.first() {
            Some((folder, error)) => Err(Diagnostic::file("list", self.paths.shown(folder), error).into()),
            None => Ok(()),
        }
    }

    /// Whether this is the first time that anyone asks.
    pub(super) fn is_new(&mut self, path: &Path) -> bool {
        self.seen.insert(path.to_owned())
    }

    fn add_file(&mut self, path: &Path) {
        if !is_test_file(path) && self.is_new(path) {
            self.add_document(path, 0);
        }
    }

    /// Adds an M file to a scope: one query named after it, or each member of its sections.
    pub fn add_document(&mut self, path: &Path, scope: usize) {
        let (file, name) = (self.paths.shown(path), stem(path));
        let query = |name: &str, span, body| Query { scope, ..Query::new(name, &file, path.to_owned(), span, body) };
        // A loose file is a query unless it says otherwise. That of an export never is.
        let is_loose = scope == 0;
        let text = match self.read(path) {
            Ok(text) => text,
            Err(problem) if !is_loose => return self.add_damaged(path, scope, problem),
            Err(problem) => {
                let span = Span { file: self.sources.add(&*file, ""), start: 0, end: 0 };
                let problem = problem.into_diagnostic().at(Place::of(span, &self.sources));
                return self.queries.push(query(&name, span, Body::Broken(problem.into())));
            }
        };
        let id = self.sources.add(&*file, &*text);
        let whole = |expr: Rc<Expr>| query(&name, Span { end: expr.span.start, ..expr.span }, Body::M(expr));
        if let Some(expr) = self.known_tree(id) {
            return self.queries.push(whole(expr));
        }
        let (document, broken) = syntax::parse_recovering(&text, id);
        let first = self.queries.len();
        match document {
            Some(Document::Expression(expr)) => self.queries.push(whole(self.keep_tree(id, Rc::new(expr)))),
            Some(Document::Sections(sections)) => {
                for section in sections {
                    self.section_attributes.extend(section.attributes);
                    self.queries.extend(section.members.into_iter().map(|member| Query {
                        section: Some(section.name.text.clone()),
                        shared: member.shared,
                        attributes: member.attributes.map(Rc::new),
                        ..query(&member.name.text, member.name.span, Body::M(Rc::new(member.value)))
                    }));
                }
            }
            None => {}
        }
        for BrokenMember { section, name: member, shared, error } in broken {
            let problem = Diagnostic::syntax(&error, &self.sources).into();
            if member.is_none() && !is_loose {
                self.add_damaged(path, scope, problem);
                continue;
            }
            self.queries.push(Query {
                shared: shared || member.is_none(),
                section: section.map(|section| section.text),
                ..query(member.as_ref().map_or(&name, |member| &member.text), error.span, Body::Broken(problem))
            });
        }
        self.queries[first..].sort_by_key(|query| query.span.start);
    }

    /// The body of a query whose M is `file` of [`Finder::sources`], which may be embedded in another file.
    pub fn parse(&self, file: FileId) -> Body {
        let parse = || parse_expression(&self.sources, file).map(|expr| self.keep_tree(file, expr));
        self.known_tree(file).map_or_else(parse, Ok).map_or_else(Body::Broken, Body::M)
    }

    /// Without a project, a file may name the files beside it. Adds those that the queries from `first` on name.
    pub fn add_siblings(&mut self, folder: &Path, first: usize) {
        let mut siblings = None;
        let mut next = first;
        while let Some(query) = self.queries.get(next) {
            next += 1;
            let names = query.expr().map(syntax::free_names).unwrap_or_default();
            for name in names.iter().filter(|name| !LIBRARY.names().any(|known| known == &*name.text)) {
                let siblings: &Vec<PathBuf> = siblings.get_or_insert_with(|| {
                    let files = &self.paths.files;
                    files.children(folder).into_iter().filter(|path| is_m_file(path) && files.has_file(path)).collect()
                });
                siblings.iter().filter(|path| stem(path) == *name.text).for_each(|path| self.add_file(path));
            }
        }
    }
}

pub fn parse_expression(sources: &Sources, file: FileId) -> Result<Rc<Expr>, Problem> {
    let text = sources.get(file).map(|file| file.text.clone()).unwrap_or_default();
    match syntax::parse(&text, file).map_err(|error| Diagnostic::syntax(&error, sources))? {
        Document::Expression(expr) => Ok(Rc::new(expr)),
        Document::Sections(sections) => {
            Err(Diagnostic::error(Code::Syntax, "expected one expression, but found a section document")
                .at(sections.first().and_then(|section| Place::of(section.name.span, sources)))
                .help("Save the document as a .pq file. Each of its members is then a query.")
                .into())
        }
    }
}
