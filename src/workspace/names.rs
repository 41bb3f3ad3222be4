//! What a name means, and so which queries a query depends on.

use std::rc::Rc;

use sha2::{Digest, Sha256};

use super::{Bindable, Body, Project, Query, literal, select};
use crate::connectors::LIBRARY;
use crate::syntax::ast::{Expr, ExprKind, Name};
use crate::syntax::{self, TokenClass};
use crate::value::print;

/// The section of the queries that are written in none, as in Power Query.
const DEFAULT_SECTION: &str = "Section1";

pub enum Meaning<'a> {
    Query(&'a Rc<Query>),
    /// Several queries have the name.
    Ambiguous(Vec<&'a Rc<Query>>),
    /// No query has it. The library may.
    Other,
}

impl Query {
    pub fn section_name(&self) -> &str {
        self.section.as_deref().unwrap_or(DEFAULT_SECTION)
    }
}

impl Project {
    fn called<'a>(&'a self, scope: usize, name: &str) -> impl Iterator<Item = &'a Rc<Query>> + use<'a> {
        self.scopes[scope].by_name.get(name).into_iter().flatten().map(|index| &self.queries[*index])
    }

    /// What `name` means in a scope, to the query `from` or to an expression that is in no query.
    pub fn meaning(&self, scope: usize, from: Option<&Query>, name: &str) -> Meaning<'_> {
        let is_beside = |query: &Query| from.is_some_and(|from| from.path == query.path && from.section.is_some());
        let rank = |query: &Query| match (is_beside(query), query.shared) {
            (true, _) if from.is_some_and(|from| from.section == query.section) => Some(0),
            (true, true) => Some(1),
            // M keeps a member from the other sections of its document unless it is shared.
            (true, false) => None,
            (false, true) => Some(2 + u8::from(query.is_guest)),
            (false, false) => Some(4),
        };
        match self.called(scope, name).filter_map(|query| rank(query)).min() {
            Some(best) => Meaning::of(self.called(scope, name).filter(|query| rank(query) == Some(best)).collect()),
            None if from.is_none() => self.meaning_as_target(name),
            None => Meaning::Other,
        }
    }

    /// What is typed in reaches into dataflows and models, as a target does. They cannot hide the library from it.
    fn meaning_as_target(&self, name: &str) -> Meaning<'_> {
        let mut matching = select::matching(&self.queries, name);
        matching.retain(|_| !LIBRARY.names().any(|known| known == name));
        Meaning::of(matching.into_iter().map(|index| &self.queries[index]).collect())
    }

    /// What `section!member` means.
    pub fn member(&self, scope: usize, from: Option<&Query>, section: &str, member: &str) -> Meaning<'_> {
        let all: Vec<_> = self.called(scope, member).filter(|query| query.section_name() == section).collect();
        let beside = all.iter().find(|query| from.is_some_and(|from| from.path == query.path));
        beside.copied().map_or_else(|| Meaning::of(all), Meaning::Query)
    }

    /// The queries that a piece of `query` names. `free` is its [`syntax::free_names`].
    pub fn named_in(&self, query: &Query, expr: &Expr, free: &[Name]) -> Vec<usize> {
        let mut meanings: Vec<Meaning> =
            free.iter().map(|name| self.meaning(query.scope, Some(query), &name.text)).collect();
        literal::walk(expr, &mut |part| {
            if let ExprKind::SectionAccess { section, member } = &part.kind {
                meanings.push(self.member(query.scope, Some(query), &section.text, &member.text));
            }
        });
        let index = |meaning: Meaning| if let Meaning::Query(named) = meaning { Some(named.index) } else { None };
        meanings.into_iter().filter_map(index).collect()
    }

    /// The queries that `query` names itself. With `#shared` or `#sections`, that is its whole scope.
    pub fn named_by(&self, query: &Query) -> Vec<Rc<Query>> {
        let named = query.named.get_or_init(|| {
            let Some(expr) = query.expr() else { return Vec::new() };
            let free = syntax::free_names(expr);
            let mut named = self.named_in(query, expr, &free);
            for bound in self.bindings_in(query).iter().filter_map(|binding| binding.expr()) {
                named.extend(self.named_in(query, bound, &syntax::free_names(bound)));
            }
            if free.iter().any(|name| matches!(&*name.text, "#shared" | "#sections")) {
                named.extend(self.queries.iter().filter(|other| other.scope == query.scope).map(|other| other.index));
            }
            named.retain(|index| *index != query.index);
            named.sort_unstable();
            named.dedup();
            named
        });
        named.iter().map(|index| self.queries[*index].clone()).collect()
    }

    /// `query`, and then every query that it names directly or through others.
    pub fn reached_by(&self, query: &Query) -> Vec<Rc<Query>> {
        let mut reached = indexmap::IndexSet::from([query.index]);
        let mut next = 0;
        while let Some(index) = reached.get_index(next).copied() {
            reached.extend(self.named_by(&self.queries[index]).iter().map(|named| named.index));
            next += 1;
        }
        reached.into_iter().map(|index| self.queries[index].clone()).collect()
    }

    /// Changes with the tokens of the query or of one that it reaches, with their parameters,
    /// variables and bindings, and with the culture. Comments and layout do not change it.
    pub fn fingerprint(&self, query: &Query) -> String {
        let mut hash = Sha256::new();
        let mut add = |text: &str| {
            hash.update((text.len() as u64).to_le_bytes());
            hash.update(text);
        };
        add(self.culture(query.scope).name());
        let mut reached = self.reached_by(query);
        reached[1..].sort_by(|left, right| left.id.cmp(&right.id));
        // The M may compute the name of a bound table, so each name counts.
        let unplaced = self.bindings.iter().filter(|binding| !matches!(binding.target, Bindable::Step(..)));
        unplaced.for_each(|binding| add(&binding.name));
        let parts = reached.iter().flat_map(|query| {
            let bound = self.bindings_in(query).into_iter().map(|binding| (&binding.name, &binding.body));
            [(&query.name, &query.body)].into_iter().chain(bound).map(move |(name, body)| (query, name, body))
        });
        for (query, name, body) in parts {
            add(name);
            match body {
                Body::M(expr) => {
                    let text = self.sources.snippet(expr.span).unwrap_or_default();
                    for (class, range) in syntax::tokens(&text).filter(|(class, _)| *class != TokenClass::Comment) {
                        let token = &text[range];
                        add(token);
                        let variable = (class == TokenClass::Text && token.starts_with("\"$("))
                            .then(|| self.variable(query.scope, token.trim_matches('"')));
                        variable.flatten().iter().for_each(|value| add(&print::scalar_source(value)));
                    }
                }
                Body::Parameter(value, _) => add(&print::scalar_source(value)),
                Body::Data(file) => {
                    add(&file.bytes().map(|bytes| hex::encode(Sha256::digest(bytes))).unwrap_or_default())
                }
                Body::Broken(problem) => add(&problem.message),
            }
        }
        hex::encode(hash.finalize())
    }
}

impl<'a> Meaning<'a> {
    fn of(queries: Vec<&'a Rc<Query>>) -> Meaning<'a> {
        match queries[..] {
            [] => Meaning::Other,
            [only] => Meaning::Query(only),
            _ => Meaning::Ambiguous(queries),
        }
    }
}
