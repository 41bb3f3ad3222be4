//! Puts a file in the place of a query, a step, a table of a source or a call.

use std::path::Path;

use indexmap::IndexMap;

use super::bindable::{Bindable, Mentions};
use super::discover::{Finder, is_m_file};
use super::settings::{Named, Settings};
use super::{Body, Options, Project, Query, select};
use crate::connect::local;
use crate::diagnostic::Problem;
use crate::syntax::ast::{Document, Expr};
use crate::syntax::{self, FileId};
use crate::value::Scalar;

/// A file that replaces less than a query. One that replaces a query becomes its body.
#[derive(Clone)]
pub struct Binding {
    pub name: String,
    pub target: Bindable,
    pub body: Body,
}

impl Binding {
    pub fn expr(&self) -> Option<&Expr> {
        if let Body::M(expr) = &self.body { Some(expr) } else { None }
    }
}

pub fn apply(
    finder: &mut Finder,
    root: &Path,
    settings: &Settings,
    options: &Options,
) -> Result<Vec<Binding>, Problem> {
    let written = settings.bindings.iter().map(|entry| Named { value: root.join(&entry.value), ..entry.clone() });
    let given =
        options.bindings.iter().map(|(name, path)| Named { name: name.clone(), value: path.clone(), place: None });
    // The last binding of a name wins, and the file of an earlier one need not exist.
    let (mut of_queries, mut of_parts) = (IndexMap::new(), IndexMap::new());
    for binding in written.chain(given) {
        if select::matching(&finder.queries, &binding.name).is_empty() {
            of_parts.shift_remove(&binding.name);
            of_parts.insert(binding.name.clone(), binding);
        } else {
            let index = select::find(&finder.queries, &finder.damaged, &binding.name, binding.place.as_ref())?;
            of_queries.insert(index, binding);
        }
    }
    for (index, binding) in of_queries {
        finder.queries[index].body = body(finder, &binding)?;
    }
    let mut bindings = Vec::new();
    for binding in of_parts.into_values() {
        let target = target(finder, settings, options, &binding)?;
        match body(finder, &binding)? {
            Body::Broken(problem) => return Err(problem),
            body => bindings.push(Binding { name: binding.name, target, body }),
        }
    }
    Ok(bindings)
}

/// A name that fits nothing is an error, or a typing slip would let the real source be read.
fn target<T>(finder: &Finder, settings: &Settings, options: &Options, binding: &Named<T>) -> Result<Bindable, Problem> {
    let (name, place) = (&binding.name, binding.place.as_ref());
    let targets = Bindable::named(&finder.queries, name, place)?;
    let [target] = &targets[..] else {
        let problem = select::mistake(format!("`{name}` could be any of {} steps", targets.len()), place);
        return Err(problem.help("Give more of the query's id.").into());
    };
    let typed = options.expression.as_ref().and_then(|text| syntax::parse(text, FileId::DETACHED).ok());
    let typed = if let Some(Document::Expression(expr)) = &typed { Some(expr) } else { None };
    let mut mentions = Mentions::of(finder.queries.iter().filter_map(Query::expr).chain(typed));
    for parameter in &settings.parameters {
        if let Scalar::Text(text) = &parameter.value {
            mentions.texts.insert(text.to_string());
        }
    }
    mentions.texts.extend(options.parameters.iter().map(|(_, value)| value.clone()));
    // A query that does not parse may be the one that names it, and has its own error.
    let is_excused = place.is_some() && name.contains('.') && finder.queries.iter().any(|own| own.problem().is_some());
    if is_excused || mentions.has(target) {
        return Ok(target.clone());
    }
    Err(mentions.help(name, select::no_such_query(&finder.queries, &finder.damaged, name, place)).into())
}

fn body(finder: &mut Finder, Named { name, value: path, place }: &Named<std::path::PathBuf>) -> Result<Body, Problem> {
    let file = finder.paths.shown(path);
    if !finder.paths.files.has_file(path) {
        return Err(select::mistake(format!("there is no file {file} to bind to `{name}`"), place.as_ref()).into());
    }
    if place.is_none() {
        finder.paths.allow(path);
    }
    finder.admit(path)?;
    if !is_m_file(path) {
        return Ok(Body::Data(local::file(path, file)));
    }
    Ok(finder.parse(finder.sources.add(file, finder.read(path)?)))
}

impl Project {
    /// The bindings that may replace a part of a query.
    pub fn bindings_in(&self, query: &Query) -> Vec<&Binding> {
        let mut mentions = Mentions::of(query.expr().filter(|_| !self.bindings.is_empty()));
        if let Body::Parameter(Scalar::Text(text), _) = &query.body {
            mentions.texts.insert(text.to_string());
        }
        let is_inside = |binding: &&Binding| match binding.target {
            Bindable::Step(owner, _) => owner == query.index,
            _ => mentions.may_have(&binding.target),
        };
        self.bindings.iter().filter(is_inside).collect()
    }
}
