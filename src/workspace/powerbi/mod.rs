//! A Power BI semantic model, in TMDL, as `model.bim` or as pbi-tools keeps it: its shared expressions and the M of its tables.

mod bim;
mod editing;
pub mod formatting;
mod gen1;
mod node;
mod pbi_tools;
mod policy;
mod range;
mod tmdl;

use std::ops::Range;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

pub use editing::{ModelFile, escaped};
pub use gen1::{is_gen1, read_gen1};
pub use pbi_tools::{DATABASE_FILE, MODEL_FOLDER, is_of_pbi_tools};
pub use range::{Bound, find_filters};

use super::damaged_files::invalid;
use super::discover::Finder;
use super::items::{ends_in, is_called};
use super::{Body, Query};
use crate::diagnostic::{Diagnostic, Place, Problem};
use crate::syntax::{FileId, Span};
use crate::value::print;
use node::{Extract, Node};

pub const BIM_FILE: &str = "model.bim";
pub const TMDL_FOLDER: &str = "definition";

const FOLDERS_WITHOUT_M: [&str; 3] = ["cultures", "perspectives", "roles"];
const KINDS_WITHOUT_M: [&str; 8] =
    ["calculated", "calculationGroup", "entity", "inferred", "none", "parquet", "policyRange", "query"];

struct File {
    path: PathBuf,
    id: FileId,
    root: Node,
}

/// A node, and the file that it is in.
#[derive(Clone, Copy)]
struct Object<'a> {
    file: &'a File,
    node: &'a Node,
}

struct Reader<'a> {
    finder: &'a mut Finder,
    scope: usize,
    default_mode: Option<&'a str>,
    /// Whether the model is inside a template.
    is_packed: bool,
    /// The M that stands in files of its own, by the name of its query.
    m_files: Vec<(String, PathBuf)>,
}

fn span(file: FileId, at: &Range<usize>) -> Span {
    Span { file, start: at.start as u32, end: at.end as u32 }
}

impl<'a> Object<'a> {
    fn span(self) -> Span {
        span(self.file.id, &self.node.at)
    }

    /// The name under which a column that is loaded from M is read. A calculated one has none.
    fn column_of(self, table: &str) -> Option<super::ModelColumn> {
        let is_data = self.node.text("type").is_none_or(|kind| kind.eq_ignore_ascii_case("data"));
        let source = self.node.text("sourceColumn").filter(|_| is_data && self.node.expression().is_none())?;
        let (table, name) = (table.to_owned(), self.node.name.clone());
        Some(super::ModelColumn { table, name, source: source.to_owned(), span: self.span() })
    }

    fn all(self, keyword: &'a str) -> impl Iterator<Item = Object<'a>> {
        self.node.all(keyword).map(move |node| Object { node, ..self })
    }
}

/// `item` is the model's folder, or a `.bim` file.
pub fn read(finder: &mut Finder, item: &Path) {
    let (scope, model) = (finder.add_scope(item), item.join(MODEL_FOLDER));
    let mut files = Vec::new();
    for path in paths(finder, item) {
        match if ends_in(&path, "bim") { read_bim(finder, &path) } else { read_tmdl(finder, &path) } {
            Ok((id, root)) => files.push(File { path, id, root }),
            Err(problem) => finder.add_damaged(&path, scope, problem),
        }
    }
    if finder.paths.files.has_file(&model.join(DATABASE_FILE)) {
        files.append(&mut pbi_tools::files(finder, &model, scope));
    }
    let m_files = pbi_tools::queries(finder, &model);
    add_queries(Reader { finder, scope, default_mode: None, is_packed: false, m_files }, &files);
}

/// `text` is the `model.bim` in the template at `path`.
pub fn read_template(finder: &mut Finder, path: &Path, text: String) {
    let (scope, name) = (finder.add_scope(path), finder.paths.shown(path));
    let root = match serde_json::from_str::<serde_json::Value>(&text) {
        Ok(json) if json["model"].is_object() => bim::parse(&text).ok(),
        _ => None,
    };
    let Some(root) = root else {
        return finder.add_damaged(path, scope, invalid(&name, "it has no valid model").into());
    };
    let file = File { path: path.to_owned(), id: finder.sources.add(name, text), root };
    add_queries(Reader { finder, scope, default_mode: None, is_packed: true, m_files: Vec::new() }, &[file]);
}

fn add_queries<'a>(mut reader: Reader<'a>, files: &'a [File]) {
    let first = reader.finder.queries.len();
    // Objects stand at the top of a file, or inside the model, which may be inside the database.
    let mut levels: Vec<Object> = files.iter().map(|file| Object { file, node: &file.root }).collect();
    for keyword in ["database", "model"] {
        levels.extend(levels.iter().flat_map(|level| level.all(keyword)).collect::<Vec<_>>());
    }
    let setting = |keyword| levels.iter().find_map(|level| Some((level.node.text(keyword)?, &level.file.path)));
    let culture = setting("sourceQueryCulture").or_else(|| setting("culture"));
    let warning = culture.and_then(|(name, file)| reader.finder.set_culture(reader.scope, name, file));

    reader.default_mode = setting("defaultMode").map(|(mode, _)| mode);
    let all = |keyword| levels.iter().flat_map(move |level| level.all(keyword));
    for expression in all("expression") {
        reader.add(&expression.node.name, expression, expression.node.expression());
    }
    all("dataSource").for_each(|source| reader.add_data_source(source));
    // A table may be declared in parts.
    let mut tables: IndexMap<&str, Vec<Object>> = IndexMap::new();
    all("table").for_each(|table| tables.entry(&table.node.name).or_default().push(table));
    tables.values().for_each(|parts| reader.add_table(parts));
    reader.finder.queries[first..].iter_mut().for_each(|query| query.findings.extend(warning.clone()));
}

fn paths(finder: &Finder, item: &Path) -> Vec<PathBuf> {
    let (files, mut paths) = (&finder.paths.files, Vec::new());
    if files.has_file(item) {
        return vec![item.to_owned()];
    }
    let folder = if is_of_pbi_tools(files, item) { MODEL_FOLDER } else { TMDL_FOLDER };
    let unlisted = files.walk(&item.join(folder), |path| {
        paths.extend(ends_in(path, "tmdl").then(|| path.to_owned()));
        !FOLDERS_WITHOUT_M.iter().any(|name| is_called(path, name))
    });
    // What cannot be listed cannot be read either, and is reported then.
    paths.extend(unlisted.into_iter().map(|(folder, _)| folder));
    if paths.is_empty() {
        paths.extend(files.children(item).into_iter().filter(|path| is_called(path, BIM_FILE)));
    }
    paths
}

fn read_tmdl(finder: &Finder, path: &Path) -> Result<(FileId, Node), Problem> {
    let (name, text) = (finder.paths.shown(path), finder.read(path)?);
    // Some editors end each line with a carriage return alone.
    let text = if text.contains('\n') { text } else { text.replace('\r', "\n") };
    let id = finder.sources.add(&*name, &*text);
    let root = tmdl::parse(&text)
        .map_err(|mistake| invalid(&name, mistake.message).at(Place::of(span(id, &mistake.at), &finder.sources)))?;
    if path.parent().is_some_and(|folder| is_called(folder, "tables")) && root.child("table").is_none() {
        return Err(invalid(&name, "it declares no table").into());
    }
    Ok((id, root))
}

fn read_bim(finder: &Finder, path: &Path) -> Result<(FileId, Node), Problem> {
    let name = finder.paths.shown(path);
    let (text, json) = match finder.read_json(path) {
        // Before compatibility level 1200 a model was XML, and had no M.
        Err(_) if finder.read(path)?.contains("schemas.microsoft.com/analysisservices/2003/engine") => {
            return Ok((FileId::DETACHED, Node::default()));
        }
        read => read?,
    };
    if !json["model"].is_object() {
        return Err(invalid(&name, "it has no `model`").into());
    }
    let root = bim::parse(&text).map_err(|error| invalid(&name, error))?;
    Ok((finder.sources.add(name, text), root))
}

impl Reader<'_> {
    fn invalid(&self, object: Object, cause: String) -> Diagnostic {
        invalid(&self.finder.paths.shown(&object.file.path), cause).at(Place::of(object.span(), &self.finder.sources))
    }

    fn parse(&self, object: Object, m: &Extract) -> Body {
        self.finder.parse(self.finder.sources.add_embedded(object.file.id, &*m.text, m.anchors.clone()))
    }

    /// Gives the query's position.
    fn add(&mut self, name: &str, object: Object, m: Option<&Extract>) -> usize {
        if let Some(m) = m.filter(|_| self.is_packed) {
            let query = self.finder.inner_query(&object.file.path, name, &m.text);
            self.finder.queries.push(Query { scope: self.scope, ..query });
            return self.finder.queries.len() - 1;
        }
        if let Some((_, path)) = self.m_files.iter().find(|(own, _)| own == name && m.is_none()) {
            let text = self.finder.read(path).map(|text| self.finder.sources.add(self.finder.paths.shown(path), text));
            return self.add_body(name, object, text.map_or_else(Body::Broken, |file| self.finder.parse(file)));
        }
        let missing = || Body::Broken(self.invalid(object, format!("`{name}` has no M")).into());
        self.add_body(name, object, m.map_or_else(missing, |m| self.parse(object, m)))
    }

    fn add_body(&mut self, name: &str, object: Object, body: Body) -> usize {
        let path = &object.file.path;
        let query = Query::new(name, &self.finder.paths.shown(path), path.clone(), object.span(), body);
        self.finder.queries.push(Query { scope: self.scope, ..query });
        self.finder.queries.len() - 1
    }

    /// In Analysis Services, M names a data source as if it were a query.
    fn add_data_source(&mut self, source: Object) {
        let Some(details) = source.node.child("connectionDetails") else { return };
        let part = |name| details.child("address").and_then(|at| at.text(name)).unwrap_or_default();
        let m = match details.text("protocol").unwrap_or("other") {
            protocol
                if let Some(m) = crate::connectors::source_in_model(protocol, part("server"), part("database")) =>
            {
                m
            }
            "file" => format!("File.Contents({})", print::text_source(part("path"))),
            "folder" => format!("Folder.Files({})", print::text_source(part("path"))),
            other => format!("{}()", print::identifier(&format!("{}.DataSource", other.replace('.', "-")))),
        };
        let anchors = (0..=m.len()).map(|offset| (offset, source.node.at.start)).collect();
        let index = self.add(&source.node.name, source, Some(&Extract { text: m, anchors }));
        self.finder.queries[index].is_helper = true;
    }

    fn add_table(&mut self, parts: &[Object]) {
        let Some(table) = parts.first().copied() else { return };
        let (name, all) = (&table.node.name, |keyword| parts.iter().flat_map(move |part| part.all(keyword)));
        let columns: Vec<_> = all("column").filter_map(|column| column.column_of(name)).collect();
        // The policy's expression is what the service runs, whatever partitions it has made so far.
        let policy = all("refreshPolicy").next();
        if let Some((policy, m)) = policy.and_then(|policy| Some((policy, policy.node.child("sourceExpression")?))) {
            let index = self.add(name, policy, m.value.as_ref());
            self.finder.queries[index].model_columns = columns;
            return self.apply_policy(index, policy);
        }
        let (mut with_m, mut partitions) = (Vec::new(), 0);
        for partition in all("partition") {
            partitions += 1;
            let kind = partition.node.own_text().or_else(|| partition.node.child("source")?.text("type"));
            // JSON leaves out the type of a plain SQL query.
            let kind = kind.or_else(|| partition.node.child("source")?.child("query").map(|_| "query"));
            match KINDS_WITHOUT_M.iter().any(|known| kind.is_some_and(|kind| known.eq_ignore_ascii_case(kind))) {
                true => self.finder.scopes[self.scope].partitions_without_m += 1,
                false => with_m.push(partition),
            }
        }
        if partitions == 0 && all("calculationGroup").next().is_none() {
            let problem = self.invalid(table, format!("the table `{name}` has no partition"));
            self.add_body(name, table, Body::Broken(problem.into()));
        }
        for partition in &with_m {
            let name = if with_m.len() == 1 { name.clone() } else { format!("{name}/{}", partition.node.name) };
            let index = self.add(&name, *partition, partition.node.child("source").and_then(Node::expression));
            self.finder.queries[index].model_columns.clone_from(&columns);
            let own_mode = partition.node.text("mode").filter(|mode| !mode.eq_ignore_ascii_case("default"));
            let mode = own_mode.or(self.default_mode).unwrap_or_default();
            if mode.eq_ignore_ascii_case("directQuery") || mode.eq_ignore_ascii_case("dual") {
                self.finder.queries[index].settings.exported_folding = Some(true);
            }
            policy.into_iter().filter(|_| with_m.len() == 1).for_each(|policy| self.apply_policy(index, policy));
        }
    }
}
