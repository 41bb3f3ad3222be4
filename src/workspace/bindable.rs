//! What the name of a binding stands for: a query, a step, a table of a source, or calls of a function.

use std::borrow::Borrow;
use std::rc::Rc;

use foldhash::HashSet;

use super::{Query, literal, select};
use crate::connectors::is_default_schema;
use crate::diagnostic::{Diagnostic, Place, Problem};
use crate::syntax::ast::{Document, Expr, ExprKind};
use crate::syntax::{self, FileId};

/// What can be replaced. Queries and steps go by their positions.
#[derive(Clone)]
pub enum Bindable {
    Query(usize),
    Step(usize, usize),
    /// A table of a source, or every call of a function. Only running the M tells which.
    Name(String),
    /// The calls whose arguments start with those of this one.
    Call(Rc<Expr>),
}

/// Whether `ending` is all of a dotted name, or its last parts.
pub fn is_ending_of(path: &str, ending: &str) -> bool {
    path.strip_suffix(ending).is_some_and(|start| start.is_empty() || start.ends_with(['.', '/']))
}

impl Bindable {
    /// Several, if queries of several dataflows or models have the name. `place` is where the settings say it.
    pub fn named<Q: Borrow<Query>>(queries: &[Q], name: &str, place: Option<&Place>) -> Result<Vec<Bindable>, Problem> {
        let whole = select::matching(queries, name);
        if !whole.is_empty() {
            return Ok(whole.into_iter().map(Bindable::Query).collect());
        }
        if let Ok(Document::Expression(call)) = syntax::parse(name, FileId::DETACHED)
            && literal::call(&call).is_some()
        {
            return Ok(vec![Bindable::Call(Rc::new(call))]);
        }
        let (mut steps, mut mistake) = (Vec::new(), None);
        for (slash, _) in name.match_indices('/') {
            let step = &name[slash + 1..];
            let step = step.strip_prefix("#\"").and_then(|rest| rest.strip_suffix('"')).unwrap_or(step);
            for query in select::matching(queries, &name[..slash]).into_iter().map(|index| queries[index].borrow()) {
                let names = || query.steps().iter().map(|own| &*own.name.text);
                steps.extend(names().position(|own| own == step).map(|at| Bindable::Step(query.index, at)));
                let lacks = || select::mistake(format!("`{}` has no step `{step}`", query.id), place);
                mistake = Some(query.problem().cloned().unwrap_or_else(|| lacks().suggest(step, names()).into()));
            }
        }
        match mistake {
            _ if !steps.is_empty() => Ok(steps),
            Some(mistake) => Err(mistake),
            None => Ok(vec![Bindable::Name(name.to_owned())]),
        }
    }

    /// The function whose calls it may replace.
    pub fn function(&self) -> Option<&str> {
        match self {
            Bindable::Name(name) => name.contains('.').then_some(name),
            Bindable::Call(call) => Some(literal::call(call)?.0),
            Bindable::Query(_) | Bindable::Step(..) => None,
        }
    }
}

/// Whether `text` can be cut into pieces that all pass.
fn is_made_of(text: &str, is_piece: impl Fn(&str) -> bool) -> bool {
    const LONGEST: usize = 2000;
    let mut cuts = vec![0];
    for end in (1..=text.len().min(LONGEST)).filter(|end| text.is_char_boundary(*end)) {
        if cuts.iter().any(|start| is_piece(&text[*start..end])) {
            cuts.push(end);
        }
    }
    cuts.last() == Some(&text.len())
}

/// The words of some M, which tell a binding that may replace something in it from a typing slip.
#[derive(Default)]
pub struct Mentions<'a> {
    free_names: HashSet<String>,
    pub texts: HashSet<String>,
    /// The texts in `table{[Name = "text"]}`.
    keys: HashSet<String>,
    calls: Vec<(&'a str, &'a [Expr])>,
}

impl<'a> Mentions<'a> {
    pub fn of(expressions: impl IntoIterator<Item = &'a Expr>) -> Mentions<'a> {
        let mut found = Mentions::default();
        for expr in expressions {
            found.free_names.extend(syntax::free_names(expr).iter().map(|name| name.text.to_string()));
            literal::walk(expr, &mut |part| {
                found.texts.extend(literal::text(part));
                found.calls.extend(literal::call(part));
                if let ExprKind::Item { selector, .. } = &part.kind {
                    let fields = literal::fields(selector).unwrap_or_default();
                    found.keys.extend(fields.iter().filter_map(|field| literal::text(&field.value)));
                }
            });
        }
        found
    }

    /// For a table, it does not ask for the schema, which other M may name.
    pub fn may_have(&self, target: &Bindable) -> bool {
        match target {
            Bindable::Query(_) | Bindable::Step(..) => false,
            Bindable::Name(name) if !name.contains('.') => self.keys.iter().any(|key| is_ending_of(key, name)),
            Bindable::Name(name) => {
                self.free_names.contains(name) || self.texts.iter().any(|text| is_ending_of(name, text))
            }
            Bindable::Call(call) => literal::call(call).is_some_and(|(function, wanted)| {
                let differ = |(left, right): (&Expr, &Expr)| {
                    literal::text(left).zip(literal::text(right)).is_some_and(|(a, b)| a != b)
                };
                let fits = |given: &[Expr]| given.len() >= wanted.len() && !given.iter().zip(wanted).any(differ);
                function.contains('.') && self.calls.iter().any(|(own, given)| *own == function && fits(given))
            }),
        }
    }

    pub fn has(&self, target: &Bindable) -> bool {
        match target {
            Bindable::Query(_) | Bindable::Step(..) => true,
            Bindable::Name(name) if name.contains('.') => {
                let is_word = |word: &str| self.texts.contains(word) || self.free_names.contains(word);
                // Only a word that has another after it may be a schema that the M leaves out.
                is_made_of(name, |piece| match piece.strip_suffix('.') {
                    Some(word) => is_word(word) || is_default_schema(word),
                    None => {
                        is_word(piece) && name.strip_suffix(piece).is_some_and(|it| it.is_empty() || it.ends_with('.'))
                    }
                })
            }
            Bindable::Name(_) => self.may_have(target),
            // An argument that the M computes is put together from its texts, and from numbers.
            Bindable::Call(call) => {
                let is_piece = |piece: &str| self.texts.contains(piece) || piece.parse::<u8>().is_ok();
                let mut texts = literal::call(call).unwrap_or_default().1.iter().filter_map(literal::text);
                self.may_have(target) && texts.all(|text| self.texts.contains(&text) || is_made_of(&text, is_piece))
            }
        }
    }

    /// What to say of a name that [`Mentions::has`] not found.
    pub fn help(&self, name: &str, mistake: Diagnostic) -> Diagnostic {
        let (start, last) = name.split_at(name.rfind('.').map_or(0, |dot| dot + 1));
        let near =
            crate::value::error::nearest(last, self.keys.iter().map(String::as_str)).filter(|near| *near != last);
        let table = near.map(|near| format!("Did you mean the table `{start}{near}`?"));
        let forms = "Nor does any query name such a table, or make such a call. If the M computes such a name, \
                     replace its step, as in Orders/Source.";
        mistake.more_help(table).more_help(Some(forms.to_owned()))
    }
}
