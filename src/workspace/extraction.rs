//! The queries of a workbook or a template as plain files, which give the same results.

use std::path::{Component, Path, PathBuf};

use foldhash::HashSet;

use super::settings::quoted;
use super::{Project, Query, SETTINGS_FILE};
use crate::connect::disk;
use crate::diagnostic::{Diagnostic, Problem};
use crate::syntax::{self, TokenClass};
use crate::value::print;

/// Holds the queries whose names no file can have.
const OTHERS_FILE: &str = "Section1.pq";

pub struct Extracted {
    /// Each file's name and text.
    pub files: Vec<(String, String)>,
    pub warnings: Vec<String>,
}

fn text_of(project: &Project, query: &Query) -> Result<String, Problem> {
    let Some(text) = &query.text else {
        let problem = Diagnostic::usage(format!("the queries of {} are text already", query.file));
        return Err(problem
            .help("Name a workbook, a .pbit, .pbix or .pqt file, or the export of a Dataflow Gen1.")
            .into());
    };
    let text = text.replace("\r\n", "\n").trim_end().to_owned();
    // Outside its template, a blanked parameter would be plain null.
    let default = project.blank_parameter(query).flatten().and_then(|default| project.sources.snippet(default.span));
    Ok(match (default, text.trim_start().strip_prefix("null")) {
        (Some(default), Some(metadata)) => format!("{default}{metadata}"),
        _ => text,
    })
}

fn section<'a>(project: &Project, queries: impl IntoIterator<Item = &'a Query>) -> Result<String, Problem> {
    let mut document = "section Section1;\n".to_owned();
    for query in queries {
        let text = text_of(project, query)?;
        let ends_in_comment = syntax::tokens(&text).last().is_some_and(|(class, _)| class == TokenClass::Comment);
        let end = if ends_in_comment { "\n" } else { "" };
        document += &format!("\nshared {} = {text}{end};\n", print::identifier(&query.name));
    }
    Ok(document)
}

pub fn document(project: &Project) -> Result<String, Problem> {
    if project.selected.is_empty() {
        Ok(String::new())
    } else {
        section(project, project.selected.iter().map(|query| &**query))
    }
}

/// Whether every system can keep a file of this name, and a search for queries finds it.
fn can_name_a_file(name: &str) -> bool {
    disk::suits_windows(&format!("{name}.pq"))
        && !name.trim_start().is_empty()
        && !name.starts_with('.')
        && name.len() <= 200
}

/// `folder` is where they will be, and is absolute.
pub fn files(project: &Project, folder: &Path) -> Result<Extracted, Problem> {
    let (mut files, mut others, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    // Windows and macOS take names that differ in case for one.
    let mut taken = HashSet::from_iter([OTHERS_FILE.to_lowercase()]);
    for query in &project.selected {
        let name = format!("{}.pq", query.name);
        match can_name_a_file(&query.name) && taken.insert(name.to_lowercase()) {
            true => files.push((name, text_of(project, query)? + "\n")),
            false => others.push(&**query),
        }
        if matches!(project.blank_parameter(query), Some(None)) {
            warnings
                .push(format!("the template holds no value for {}, so it is null until you give it one", query.name));
        }
        if query.settings.incremental.is_some() {
            warnings.push(format!(
                "the refresh policy of {} is not extracted, so it reads only from RangeStart to RangeEnd",
                query.name
            ));
        }
    }
    if !others.is_empty() {
        files.push((OTHERS_FILE.to_owned(), section(project, others)?));
    }
    let scope = &project.scopes[project.selected.first().map_or(0, |query| query.scope)];
    let mut settings =
        "# As in the file that these queries came from, they need not fold.\nrequire_folding = false\n".to_owned();
    settings.extend(scope.culture.iter().map(|culture| format!("culture = {}\n", quoted(culture.name()))));
    let reads_itself = files.iter().any(|(_, text)| text.contains("Excel.CurrentWorkbook"));
    if let Some(workbook) = scope.workbook.as_ref().filter(|_| reads_itself) {
        let path = relative(workbook, folder).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        settings += &format!("# What Excel.CurrentWorkbook() reads.\nworkbook = {}\n", quoted(&path));
    }
    files.push((SETTINGS_FILE.to_owned(), settings));
    Ok(Extracted { files, warnings })
}

fn relative(path: &Path, folder: &Path) -> PathBuf {
    match path.components().zip(folder.components()).take_while(|(left, right)| left == right).count() {
        0 => path.to_owned(),
        shared => {
            let up = folder.components().skip(shared).map(|_| Component::ParentDir);
            up.chain(path.components().skip(shared)).collect()
        }
    }
}
