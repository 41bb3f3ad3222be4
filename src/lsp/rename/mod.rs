//! Gives a step, a parameter or a query another name everywhere, or says why that would change what the project does.

mod edits;
mod mentions;
mod settings;

use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use super::analysis::Analysis;
use super::document::{Document, Language, Piece};
use super::requests::Cursor;
use super::symbols::{self, Named, Symbol, is_written, queries_called, source_of, uses_of_local, uses_of_query};
use crate::check::snapshot;
use crate::connectors::LIBRARY;
use crate::syntax::ast::{Document as Parsed, Name};
use crate::syntax::{self, Binder, FileId, Role};
use crate::testing;
use crate::value::print;
use crate::workspace::{Bound, Files, Query, is_skipped, literal, steps_of};
use edits::Edits;

/// A sentence for the user.
type Refusal = String;

/// What some file system forbids in a name.
const NOT_IN_FILE_NAME: [char; 9] = ['/', '\\', ':', '*', '?', '"', '<', '>', '|'];

enum Subject<'a> {
    Local(Binder<'a>, &'a Piece),
    Query(&'a Rc<Query>),
}

/// A query or one of its steps, as settings and tests name it, and its new name.
pub struct Renaming<'a> {
    analysis: &'a Analysis,
    query: &'a Query,
    step: Option<&'a str>,
    new: &'a str,
}

fn subject<'a>(cursor: &'a Cursor) -> Result<(Subject<'a>, Range<usize>, &'a str), Refusal> {
    let Named { symbol, piece, range } =
        symbols::at(cursor).ok_or("Only steps, parameters and queries can be renamed.")?;
    if let Some(problem) = &cursor.analysis.problem {
        return Err(format!("Mend this first: {problem}"));
    }
    match symbol {
        Symbol::Local(binder) if binder.role == Role::Field => {
            Err("A field cannot be renamed, since the text does not show all that reads it.".into())
        }
        Symbol::Local(binder) if &*binder.name.text == "_" => {
            Err("`_` cannot be renamed, since `[Name]` reads it too.".into())
        }
        Symbol::Local(binder) => Ok((Subject::Local(binder, piece), range, &binder.name.text)),
        Symbol::Other(name) => Err(format!("{name} is not a step or a query of this project.")),
        Symbol::Queries(queries) => match queries[..] {
            [query] => renamable(cursor.analysis, query).map(|()| (Subject::Query(query), range, &*query.name)),
            _ => Err("Several queries have this name. Rename one of them where it is defined.".into()),
        },
    }
}

fn renamable(analysis: &Analysis, query: &Query) -> Result<(), Refusal> {
    let (name, source) = (&query.name, source_of(analysis, query));
    let is_in_model = Language::of(&query.path) != Language::M;
    let has_policy = || {
        analysis.project.queries.iter().any(|other| other.scope == query.scope && other.settings.range_filter.is_some())
    };
    let why = match analysis.document(&query.path).filter(|_| source.is_some()) {
        None => format!("it is defined in {}, in a form that pqfold does not edit", query.file),
        Some(document) => {
            match document.pieces.iter().find(|piece| piece.name.as_ref().is_some_and(|(own, _)| own == name)) {
                None if is_in_model => "the model keeps its M in a file of its own".into(),
                Some(piece) if piece.is_of_table => {
                    "it is a table, which DAX, relationships and reports name too. Rename it in Power BI Desktop".into()
                }
                _ if Bound::BOTH.iter().any(|bound| bound.name() == name) && has_policy() => {
                    "a refresh policy needs that name".into()
                }
                _ if query.settings.is_staged() => {
                    "its staged rows are kept under its name, and would be left behind".into()
                }
                _ => return Ok(()),
            }
        }
    };
    Err(format!("{name} cannot be renamed here: {why}."))
}

/// The name at the cursor, and what it is now.
pub fn prepare(cursor: &Cursor) -> Result<(Range<usize>, String), Refusal> {
    subject(cursor).map(|(_, range, name)| (range, name.to_owned()))
}

/// `typed` is the new name, with or without `#"..."`.
pub fn edits(cursor: &Cursor, typed: &str) -> Result<Edits, Refusal> {
    let new = match syntax::parse(typed, FileId::DETACHED) {
        Ok(Parsed::Expression(expr)) if typed.trim_start().starts_with("#\"") => {
            literal::identifier(&expr).unwrap_or(typed).to_owned()
        }
        _ => typed.trim().to_owned(),
    };
    if new.is_empty() || new.starts_with('#') || new.contains(char::is_control) {
        return Err("Give a name of one line that does not start with #.".into());
    }
    match subject(cursor)? {
        (.., old) if old == new => Ok(Edits::default()),
        (Subject::Local(binder, piece), ..) => of_local(cursor, piece, binder, &new),
        (Subject::Query(query), ..) => of_query(&Renaming { analysis: cursor.analysis, query, step: None, new: &new }),
    }
}

fn of_local(
    Cursor { analysis, document, .. }: &Cursor,
    piece: &Piece,
    binder: Binder,
    new: &str,
) -> Result<Edits, Refusal> {
    let is_sibling = |other: &Binder| std::ptr::eq(other.owner, binder.owner) && *other.name.text == *new;
    if piece.resolve().binders.iter().any(is_sibling) {
        return Err(format!("{} is defined there already.", print::identifier(new)));
    }
    let mut edits = Edits::default();
    let names = [vec![binder.name], uses_of_local(piece, &binder)].concat();
    respell(analysis, document, piece, &names, (&binder.name.text, new), &mut edits)?;
    let is_step = steps_of(&piece.part.value).iter().any(|step| std::ptr::eq(&step.name, binder.name));
    if let Some(query) = analysis.context(document, piece).own.filter(|_| is_step) {
        let renaming = Renaming { analysis, query, step: Some(&binder.name.text), new };
        renaming.in_attributes(document, piece, &mut edits);
        renaming.in_tests(&mut edits);
        renaming.in_settings(&mut edits)?;
        renaming.in_baseline(&query.id, &mut edits);
        reloaded(analysis, &edits)?;
    }
    Ok(edits)
}

/// Writes `new` for the `old` that ends each of `names`, unless some name would then mean something else.
fn respell(
    analysis: &Analysis,
    document: &Document,
    piece: &Piece,
    names: &[&Name],
    (old, new): (&str, &str),
    edits: &mut Edits,
) -> Result<(), Refusal> {
    let place = |offset: usize| {
        format!(
            "line {} of {}",
            document.lines.position(piece.m.in_host(offset)).line + 1,
            analysis.name(&document.path)
        )
    };
    let hides_name = |guess: &&Range<usize>| {
        piece.m.text.get((*guess).clone()).is_some_and(|text| text.contains(old) || text.contains(new))
    };
    if let Some(guess) = piece.part.guesses.iter().find(hides_name) {
        return Err(format!("Mend the syntax error in {} first.", place(guess.start)));
    }
    let renamed: foldhash::HashSet<*const Name> = names.iter().map(|name| std::ptr::from_ref(*name)).collect();
    let after = syntax::resolve(&piece.part.value, &|name| {
        if renamed.contains(&std::ptr::from_ref(name)) { new } else { &name.text }
    });
    if let Some((used, _)) =
        piece.resolve().uses.iter().zip(&after.uses).find(|(before, after)| before.binder != after.binder)
    {
        return Err(format!(
            "In {}, {} would then mean something else.",
            place(used.name.span.start as usize),
            print::identifier(new)
        ));
    }
    for name in names.iter().filter(|name| is_written(piece, name)) {
        let start = name.text.strip_suffix(old).unwrap_or_default();
        edits.replace_m(document, piece, name.span, &print::identifier(&format!("{start}{new}")));
    }
    Ok(())
}

fn of_query(renaming @ Renaming { analysis, query, new, .. }: &Renaming) -> Result<Edits, Refusal> {
    let (project, old, mut edits) = (&analysis.project, &query.name, Edits::default());
    // File systems and Power Query cannot tell `Orders` from `orders`.
    let is_namesake = |other: &&Rc<Query>| {
        other.scope == query.scope && other.index != query.index && other.name.to_lowercase() == new.to_lowercase()
    };
    if let Some(other) = project.queries.iter().find(is_namesake) {
        return Err(format!("There is a query {} already, in {}.", other.name, other.file));
    } else if LIBRARY.names().any(|known| known == *new) {
        return Err(format!("{new} is a name of the library, which the query would hide."));
    } else if project.is_damaged(query.scope) {
        return Err("A file of this dataflow or model cannot be read, and may name the query. Mend that first.".into());
    }
    for document in &analysis.documents_of(query.scope) {
        for piece in &document.pieces {
            let names = uses_of_query(analysis, document, piece, query);
            let context = analysis.context(document, piece);
            let is_free = |used: &Name| *used.text == **new && !queries_called(analysis, context, None, new).is_empty();
            if syntax::free_names(&piece.part.value).iter().any(is_free) {
                return Err(format!("{} uses the name {new} for another query.", analysis.name(&document.path)));
            }
            respell(analysis, document, piece, &names, (old, new), &mut edits)?;
            renaming.in_attributes(document, piece, &mut edits);
            if let Some(name) =
                piece.part.name.as_ref().filter(|_| context.own.is_some_and(|own| own.index == query.index))
            {
                edits.replace_m(document, piece, name.span, &print::identifier(new));
            }
        }
    }
    let mut path = query.path.clone();
    if query.scope == 0 && query.section.is_none() {
        path = query.path.with_file_name(new).with_added_extension(query.path.extension().unwrap_or_default());
        check_file_name(analysis, &query.path, &path, new)?;
        edits.moves.push((query.path.clone(), path.clone()));
        for test in analysis.tests().iter().filter(|test| testing::subject(&test.path) == *old) {
            let moved = test
                .path
                .with_file_name(format!("{new}.test"))
                .with_added_extension(test.path.extension().unwrap_or_default());
            check_file_name(analysis, &test.path, &moved, new)?;
            edits.moves.push((test.path.clone(), moved));
        }
    }
    renaming.refuse_hidden_uses()?;
    renaming.in_export(&mut edits);
    renaming.in_tests(&mut edits);
    renaming.in_settings(&mut edits)?;

    let after = reloaded(analysis, &edits)?;
    let is_it = |other: &&Rc<Query>| other.name == *new && other.path == path && other.section == query.section;
    let renamed = after
        .project
        .queries
        .iter()
        .find(is_it)
        .ok_or_else(|| format!("{} would not be read as a query.", analysis.name(&path)))?;
    let targets = |query: &Query| {
        Vec::from_iter(query.settings.destinations().map(|(destination, _)| destination.target.clone()))
    };
    if targets(query) != targets(renamed) {
        let key = crate::workspace::settings::key(&query.id);
        return Err(format!(
            "{old} is loaded into a table of its own name, and would then be loaded into a new one. First set `table` under [query.{key}.destination] in pqfold.toml."
        ));
    }
    renaming.in_baseline(&renamed.id, &mut edits);
    let snapshots = (snapshot::path(project, query), snapshot::path(&after.project, renamed));
    if analysis.buffers.kind(&snapshots.0).is_some() && snapshots.0 != snapshots.1 {
        check_file_name(analysis, &snapshots.0, &snapshots.1, "")?;
        edits.moves.push(snapshots);
    }
    Ok(edits)
}

fn check_file_name(analysis: &Analysis, from: &Path, to: &Path, name: &str) -> Result<(), Refusal> {
    if name.contains(NOT_IN_FILE_NAME) || is_skipped(to) {
        return Err(format!("The query is named after its file, and a file cannot be called {name}."));
    }
    let is_same = from.as_os_str().eq_ignore_ascii_case(to);
    match analysis.buffers.kind(to).filter(|_| !is_same) {
        Some(_) => Err(format!("There is a file {} already.", analysis.name(to))),
        None => Ok(()),
    }
}

/// The project after the edits, which must still load.
fn reloaded(analysis: &Analysis, edits: &Edits) -> Result<Analysis, Refusal> {
    let after = analysis.with_buffers(&edits.applied(analysis), &edits.moves);
    after
        .and_then(|mut after| after.problem.take().map_or(Ok(after), Err))
        .map_err(|problem| format!("The project would no longer load: {problem}"))
}

impl Renaming<'_> {
    fn is_called(&self, name: &str) -> bool {
        name.ends_with(&self.query.name)
            && self.analysis.project.query(name).is_ok_and(|found| found.index == self.query.index)
    }

    /// The new form of a name such as `Orders` or `Orders/Source`, if it changes.
    fn key(&self, key: &str) -> Option<String> {
        if let Some(step) = self.step {
            let start = key.strip_suffix(step).or_else(|| key.strip_suffix(&format!("#\"{step}\"")))?;
            let query = start.strip_suffix('/').filter(|query| self.is_called(query))?;
            return Some(format!("{query}/{}", self.new));
        }
        let mut ends = [key.len()].into_iter().chain(key.match_indices('/').map(|(at, _)| at));
        let end = ends.find(|end| self.is_called(&key[..*end]))?;
        Some([&key[..end - self.query.name.len()], self.new, &key[end..]].concat())
    }
}
