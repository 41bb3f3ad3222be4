//! The items of a Fabric workspace or a Power BI project, as git holds them.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::Value as Json;

use super::damaged_files::invalid;
use super::discover::Finder;
use super::settings::CheckTarget;
use super::{Files, Scope, fabric, powerbi};
use crate::diagnostic::{Place, Problem};
use crate::syntax::Span;
use crate::value::{Number, Scalar};

pub const VARIABLES_FILE: &str = "variables.json";

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Dataflow,
    /// A folder, or a `model.bim` on its own.
    Model,
    /// A lakehouse, a warehouse or a SQL database.
    Store,
    Variables,
}

const ENDINGS: [(&str, Kind); 7] = [
    ("Dataflow", Kind::Dataflow),
    ("SemanticModel", Kind::Model),
    ("Dataset", Kind::Model),
    ("Lakehouse", Kind::Store),
    ("Warehouse", Kind::Store),
    ("SQLDatabase", Kind::Store),
    ("VariableLibrary", Kind::Variables),
];

pub fn is_called(path: &Path, name: &str) -> bool {
    path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name))
}

pub fn ends_in(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
}

/// A folder of source code may have such a name too, so an item must also hold what it should.
pub fn kind(files: &Rc<dyn Files>, path: &Path) -> Option<Kind> {
    if is_called(path, powerbi::BIM_FILE) {
        return files.has_file(path).then_some(Kind::Model);
    }
    if powerbi::is_of_pbi_tools(files, path) {
        return Some(Kind::Model);
    }
    let (_, kind) = ENDINGS.into_iter().find(|(ending, _)| ends_in(path, ending))?;
    let marks = [".platform", fabric::MASHUP_FILE, fabric::METADATA_FILE, powerbi::BIM_FILE, powerbi::TMDL_FOLDER];
    let is_gen1 =
        kind == Kind::Dataflow && files.has(&path.join("model.json")) && !files.has(&path.join(fabric::MASHUP_FILE));
    (!is_gen1 && marks.iter().any(|mark| files.has(&path.join(mark)))).then_some(kind)
}

pub fn is_item(files: &Rc<dyn Files>, path: &Path) -> bool {
    kind(files, path).is_some()
}

/// The dataflow or model of which `path` is a part, and without which it cannot be read.
pub fn enclosing(files: &Rc<dyn Files>, path: &Path) -> Option<(PathBuf, Kind)> {
    let parts = [fabric::MASHUP_FILE, powerbi::TMDL_FOLDER, "tables", powerbi::MODEL_FOLDER, powerbi::DATABASE_FILE];
    let is_part = parts.iter().any(|name| is_called(path, name)) || ends_in(path, "tmdl") || ends_in(path, "bim");
    let mut folders = path.ancestors().skip(1).take(3).filter(|_| is_part);
    let folder = folders.find_map(|folder| Some((folder.to_owned(), kind(files, folder)?)));
    folder.or_else(|| (ends_in(path, "bim") && files.has_file(path)).then(|| (path.to_owned(), Kind::Model)))
}

impl Finder {
    pub(super) fn add_item(&mut self, path: &Path, kind: Kind) {
        if !self.is_new(path) {
            return;
        }
        match kind {
            Kind::Dataflow => {
                let (scope, (name, logical)) = (fabric::read(self, path), self.platform(path));
                let ids = logical.iter().flat_map(|logical| item_id(logical).into_iter().chain([logical.clone()]));
                self.scopes[scope].known_as = ids.chain([name]).map(|name| name.to_lowercase()).collect();
                // Its M names the items beside it, even if the targets do not.
                let files = self.paths.files.clone();
                for other in path.parent().into_iter().flat_map(|folder| files.children(folder)) {
                    if let Some(kind @ (Kind::Store | Kind::Variables)) = self::kind(&files, &other) {
                        self.add_item(&other, kind);
                    }
                }
            }
            Kind::Model => powerbi::read(self, path),
            Kind::Store => self.read_store(path),
            Kind::Variables => self.read_variables(path),
        }
    }

    /// Ids name snapshots and staged tables, so those of an item outside the project hold no path of this machine.
    pub(super) fn add_scope(&mut self, item: &Path) -> usize {
        let mut prefix = self.paths.shown(item);
        if Path::new(&prefix).is_absolute() {
            let above = item.ancestors().skip(1).find(|folder| self.searched.starts_with(folder));
            prefix = self.paths.shown(above.and_then(|folder| item.strip_prefix(folder).ok()).unwrap_or(item));
        }
        self.scopes.push(Scope { prefix, is_lenient: true, target: CheckTarget::PowerQuery, ..Scope::default() });
        self.scopes.len() - 1
    }

    /// The text of a file, and the JSON that it is.
    pub(super) fn read_json(&self, path: &Path) -> Result<(String, Json), Problem> {
        let (name, text) = (self.paths.shown(path), self.read(path)?);
        let error = match serde_json::from_str(&text) {
            Ok(json) => return Ok((text, json)),
            Err(error) => error,
        };
        let lines_before = text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let at = (lines_before.map(str::len).sum::<usize>() + error.column().saturating_sub(1)) as u32;
        let span = Span { file: self.sources.add(&*name, text), start: at, end: at };
        Err(invalid(&name, error).at(Place::of(span, &self.sources)).into())
    }

    /// The name and the logical id in an item's `.platform`. Without one, the folder gives the name.
    fn platform(&self, folder: &Path) -> (String, Option<String>) {
        // It is hidden, so only its folder can vouch for it.
        let path = folder.join(".platform");
        let is_allowed = !self.confined || (self.paths.allows(folder) && !self.paths.files.is_link(&path));
        let text = is_allowed.then(|| self.paths.read_text(&path).ok()).flatten();
        let json: Json = text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
        let text = |pointer| json.pointer(pointer).and_then(Json::as_str).map(str::to_owned);
        let stem = || folder.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        (text("/metadata/displayName").unwrap_or_else(stem), text("/config/logicalId"))
    }

    fn read_store(&mut self, folder: &Path) {
        let (name, Some(logical)) = self.platform(folder) else { return };
        let ids = item_id(&logical).into_iter().chain([logical]);
        self.item_names.extend(ids.map(|id| (id.to_lowercase(), name.clone())));
    }

    /// Takes the default values. Which other set is active is known only to the workspace.
    fn read_variables(&mut self, folder: &Path) {
        let (library, path) = (self.platform(folder).0, folder.join(VARIABLES_FILE));
        let json = match self.read_json(&path) {
            Ok((_, json)) => json,
            Err(problem) => {
                let scope = self.add_scope(folder);
                return self.add_damaged(&path, scope, problem);
            }
        };
        for variable in json["variables"].as_array().into_iter().flatten() {
            if let Some((name, value)) = variable["name"].as_str().zip(variable_value(variable)) {
                self.variables.push((folder.to_owned(), format!("{library}/{name}"), value));
            }
        }
    }

    /// Gives each dataflow the variables of the libraries, the nearest first, since workspaces may share names.
    pub(super) fn share_variables(&mut self) {
        for query in self.queries.iter().filter(|query| is_called(&query.path, fabric::MASHUP_FILE)) {
            let scope = &mut self.scopes[query.scope];
            if query.scope > 0 && scope.variables.is_empty() {
                let shared = |folder: &Path| folder.iter().zip(&query.path).take_while(|(a, b)| a == b).count();
                let mut all: Vec<_> = self.variables.iter().collect();
                all.sort_by_key(|(folder, ..)| std::cmp::Reverse(shared(folder)));
                scope.variables = all.into_iter().map(|(_, name, value)| (name.clone(), value.clone())).collect();
            }
        }
    }
}

fn variable_value(variable: &Json) -> Option<Scalar> {
    Some(match &variable["value"] {
        Json::String(text) if variable["type"] == "DateTime" => super::parameters::read_iso(text)?,
        Json::String(text) => Scalar::Text(text.as_str().into()),
        Json::Bool(logical) => Scalar::Logical(*logical),
        Json::Number(number) => Scalar::Number(Number::parse_literal(&number.to_string())?),
        _ => return None,
    })
}

/// The id that M gives an item which was made in its workspace: the logical id `F-E-D-C-BA` is `A-B-C-D-EF`.
fn item_id(logical: &str) -> Option<String> {
    let [f, e, d, c, rest] = logical.split('-').collect::<Vec<_>>()[..] else { return None };
    let (b, a) = rest.split_at_checked(4)?;
    Some(format!("{a}-{b}-{c}-{d}-{e}{f}"))
}
