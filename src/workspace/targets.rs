//! What the files, folders and names on the command line stand for.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::discover::{Finder, is_m_file};
use super::{Options, items, packed, select};
use crate::diagnostic::{Diagnostic, Problem};

type Result<T> = std::result::Result<T, Problem>;

pub enum Target<'a> {
    Path(PathBuf),
    Name(&'a str),
}

/// Loads what the targets name beyond the project's own queries.
pub fn add<'a>(finder: &mut Finder, root: &Path, options: &'a Options) -> Result<Vec<Target<'a>>> {
    let (first_guest, mut targets) = (finder.queries.len(), Vec::new());
    for target in &options.targets {
        let path = [PathBuf::from(target), root.join(target)].into_iter().find(|path| finder.paths.files.has(path));
        match path.filter(|_| select::matching(&finder.queries, target).is_empty()) {
            Some(path) => targets.push(Target::Path(add_path(finder, &path, options)?)),
            None if (is_m_file(Path::new(target)) || packed::is_packed(Path::new(target)))
                && select::matching(&finder.queries, target).is_empty() =>
            {
                return Err(Diagnostic::usage(format!("there is no file {target}")).into());
            }
            None => {
                if options.project.is_none() {
                    finder.add(root)?;
                }
                targets.push(Target::Name(target));
            }
        }
    }
    if finder.queries.len() > first_guest {
        let is_target = |file: &Path| targets.iter().any(|target| matches!(target, Target::Path(path) if path == file));
        for query in &mut finder.queries[first_guest..] {
            query.is_guest = options.project.is_some() || is_target(&query.path);
        }
        finder.assign_ids();
    }
    Ok(targets)
}

fn add_path(finder: &mut Finder, path: &Path, options: &Options) -> Result<PathBuf> {
    let files = finder.paths.files.clone();
    if files.has_folder(path) {
        let folder = files.real(path);
        // In a project, a folder chooses among the project's own queries if it holds any.
        if options.project.is_none() || !finder.queries.iter().any(|query| query.path.starts_with(&folder)) {
            finder.paths.allow(&folder);
            finder.add(&folder)?;
        }
        return Ok(folder);
    }
    let others = [
        ("pbip", "Name its NAME.SemanticModel folder, which Power BI Desktop writes beside it."),
        ("xls", "Save it from Excel as .xlsx."),
    ];
    if let Some((_, help)) = others.into_iter().find(|(ending, _)| items::ends_in(path, ending)) {
        return Err(Diagnostic::usage(format!("pqfold cannot read queries from {}", path.display())).help(help).into());
    }
    // A link keeps its own name, and a confined run still asks where it leads.
    let folder = files.real(path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new(".")));
    let file = folder.join(path.file_name().unwrap_or_default());
    // The name may be typed in another case than the disk has it.
    let file = if files.is_link(&file) { file } else { files.real(&file) };
    if !finder.queries.iter().any(|query| query.path == file) {
        let first = finder.queries.len();
        if options.project.is_none() {
            finder.paths.allow(&folder);
        } else if !files.is_link(&file) {
            finder.paths.allow(&file);
        }
        finder.add(&file)?;
        if options.project.is_none() {
            finder.add_siblings(&folder, first);
        }
    }
    Ok(file)
}

/// The positions of the queries that the targets cover. It marks the damaged files that they cover.
pub fn selection(finder: &mut Finder, targets: &[Target]) -> Result<IndexSet<usize>> {
    for file in &mut finder.damaged {
        let covers = |target: &Target| match target {
            Target::Path(path) => file.path.starts_with(path),
            Target::Name(name) => file.is_called(name),
        };
        file.is_selected = targets.is_empty() || targets.iter().any(covers);
    }
    let is_covered =
        |file: &Path| targets.iter().any(|target| matches!(target, Target::Path(path) if file.starts_with(path)));
    finder.passed_over.retain(|(file, _)| targets.is_empty() || is_covered(file));
    let under = |path: &Path| {
        let queries = finder.queries.iter().filter(|query| !query.is_helper && query.path.starts_with(path));
        queries.map(|query| query.index).collect::<IndexSet<_>>()
    };
    if targets.is_empty() {
        return Ok(under(Path::new("")));
    }
    let mut selected = IndexSet::new();
    for target in targets {
        match target {
            Target::Path(path) => selected.extend(under(path)),
            Target::Name(name) if finder.damaged.iter().any(|file| file.is_called(name)) => {}
            Target::Name(name) => selected.extend([select::find(&finder.queries, &finder.damaged, name, None)?]),
        }
    }
    Ok(selected)
}
