//! From options to a [`Project`]: the settings, the queries, what replaces them, and the targets.

use std::path::Path;
use std::rc::Rc;

use chrono_tz::Tz;
use indexmap::IndexSet;

use super::discover::Finder;
use super::paths::{keep_in_repository, outside};
use super::settings::{self, Settings};
use super::{
    Connections, Files, Options, Paths, Project, Query, SETTINGS_FILE, binding, fabric, parameters, powerbi, select,
    targets,
};
use crate::diagnostic::{Diagnostic, Problem};
use crate::syntax::ast::Expr;
use crate::value::{self, Culture, DateTime, DateTimeZone, Scalar, Value};

type Result<T> = std::result::Result<T, Problem>;

/// Gives the value of an expression in a query. Loading needs that only for the keys of a destination's address.
pub type Evaluate<'a> = &'a dyn Fn(&Project, &Query, &Expr) -> value::Result<Value>;

impl Project {
    pub fn load(options: &Options, files: Rc<dyn Files>, evaluate: Evaluate) -> Result<Project> {
        let (mut project, selected, addresses) = Project::assemble(options, &files)?;
        fabric::resolve(&mut project, &addresses, evaluate);
        powerbi::find_filters(&mut project);
        project.selected = selected.into_iter().map(|index| project.queries[index].clone()).collect();
        project.warn_of_other_settings();
        Ok(project)
    }

    /// A target in another project is read without that project's settings, which its author may not expect.
    fn warn_of_other_settings(&self) {
        let folders: IndexSet<&Path> = self.selected.iter().filter_map(|query| query.path.parent()).collect();
        let projects: IndexSet<_> =
            folders.into_iter().filter_map(|folder| self.paths.files.project_of(folder)).collect();
        for other in projects.iter().filter(|other| !self.root.starts_with(other)) {
            let folder = self.paths.shown(other);
            self.options.warn(&format!("{folder}/{SETTINGS_FILE} is not used. To use it, pass --project {folder}"));
        }
    }

    /// A project that can be evaluated, the positions of its targets, and the destinations that are yet to be found.
    fn assemble(options: &Options, files: &Rc<dyn Files>) -> Result<(Project, IndexSet<usize>, Vec<fabric::Pending>)> {
        let root = files.real(options.project.as_deref().unwrap_or(Path::new(".")));
        if let Some(folder) = options.project.as_ref().filter(|_| !files.has_folder(&root)) {
            return Err(Diagnostic::usage(format!("there is no folder {}", folder.display())).into());
        }
        if options.within_repository {
            let named = options.bindings.iter().map(|(_, file)| file.as_path()).chain(options.project.as_deref());
            named
                .chain(options.targets.iter().map(Path::new))
                .try_for_each(|path| keep_in_repository(&**files, path))?;
        }
        let settings = read_settings(files, &root, options)?;
        let timezone = settings.timezone.unwrap_or(Tz::UTC);
        let now = now(options.now.as_deref(), timezone)?;

        let mut finder = Finder::new(Paths::new(files, &root, &settings.paths), options.confined);
        if options.within_repository {
            finder.paths.fence_in();
        }
        finder.accepts_data = options.accepts_data;
        finder.scopes[0].workbook = settings.workbook.as_ref().map(|path| files.real(&root.join(path)));
        if options.project.is_some() {
            add_own_queries(&mut finder, &root, &settings)?;
        }
        finder.assign_ids();
        let targets = targets::add(&mut finder, &root, options)?;
        finder.warn_of_namesakes();
        finder.share_variables();
        finder.block_refreshes_of_damaged();
        for query in &mut finder.queries {
            query.settings.require_folding = settings.require_folding.or(query.settings.require_folding);
        }
        for keys in &settings.query_keys {
            let index = select::find(&finder.queries, &finder.damaged, &keys.name, keys.place.as_ref())?;
            let query = &mut finder.queries[index];
            if !query.has_lost_settings() {
                keys.value.apply(&query.name, &mut query.settings)?;
            }
        }
        let bindings = binding::apply(&mut finder, &root, &settings, options)?;
        let selected = targets::selection(&mut finder, &targets)?;

        let Finder { sources, paths, scopes, queries, damaged, item_names, addresses, passed_over, .. } = finder;
        let mut project = Project {
            connections: Connections::new(&settings, item_names, options),
            queries: queries.into_iter().map(Rc::new).collect(),
            selected: Vec::new(),
            options: options.clone(),
            root,
            settings: Rc::new(settings),
            sources: Rc::new(sources),
            scopes,
            damaged,
            bindings,
            passed_over: passed_over.into_iter().map(|(_, warning)| warning).collect(),
            paths,
            timezone,
            now,
        };
        parameters::apply(&mut project)?;
        Ok((project, selected, addresses))
    }
}

/// The settings file, with what the options replace.
pub(super) fn read_settings(files: &Rc<dyn Files>, root: &Path, options: &Options) -> Result<Settings> {
    let path = root.join(SETTINGS_FILE);
    let mut settings = Settings::default();
    if options.project.is_some() && files.has(&path) {
        let paths = Paths::new(files, root, &[]);
        if options.confined && !paths.is_in_project(&path) {
            return Err(outside(SETTINGS_FILE).help("Replace the link with a file of its own.").into());
        }
        let text = paths.read_text(&path).map_err(|problem| Diagnostic::settings(&problem.message))?;
        settings = settings::read(&text)?;
        if options.within_repository {
            settings.stay_off_shares();
        }
    }
    if let Some(name) = &options.timezone {
        settings.timezone = Some(settings::timezone_named(name, None)?);
    }
    if let Some(name) = &options.culture {
        settings.culture = Some(Culture::named(name).map_err(Diagnostic::usage)?);
    }
    let given = options.parameters.iter().cloned();
    let given = given.map(|(name, value)| settings::Named { name, value: Scalar::Text(value.into()), place: None });
    settings.parameters.extend(given);
    Ok(settings)
}

fn now(given: Option<&str>, timezone: Tz) -> Result<DateTimeZone> {
    let moment = match given.map(parameters::read_iso) {
        None => DateTime::from_naive(chrono::Utc::now().naive_utc())
            .and_then(|utc| DateTimeZone::utc(utc).to_zone(timezone)),
        Some(Some(Scalar::Date(date))) => date.midnight().in_zone(timezone),
        Some(Some(Scalar::DateTime(moment))) => moment.in_zone(timezone),
        Some(Some(Scalar::DateTimeZone(moment))) => moment.to_zone(timezone),
        Some(_) => None,
    };
    moment.ok_or_else(|| {
        Diagnostic::usage(format!("`{}` is not a date and time for --now", given.unwrap_or_default()))
            .help("Write it as 2026-03-15T08:00:00.")
            .into()
    })
}

fn add_own_queries(finder: &mut Finder, root: &Path, settings: &Settings) -> Result<()> {
    let Some(entries) = &settings.queries else { return finder.add(root) };
    for (entry, place) in entries {
        let path = finder.paths.files.real(&root.join(entry));
        if finder.confined && !finder.paths.allows(&path) {
            return Err(outside(&entry.to_string_lossy()).at(place.clone()).into());
        }
        if !finder.paths.files.has(&path) {
            let problem = Diagnostic::settings(format!("there is no file or folder {}", entry.display()));
            return Err(problem.at(place.clone()).help("Paths are relative to pqfold.toml.").into());
        }
        finder.add(&path)?;
    }
    Ok(())
}
