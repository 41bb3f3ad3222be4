//! What replaces steps, tables and calls in one evaluation: the project's bindings, and what a test gives.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;

use super::evaluation::Origin;
use super::{Evaluation, Read};
use crate::connectors::LIBRARY;
use crate::eval;
use crate::syntax::ast::{Expr, Primitive};
use crate::value::{Binary, Data, Error, Lazy, Result, Value, ops};
use crate::workspace::{Bindable, Binding, Body, Query, is_ending_of, literal};

pub struct Replacement {
    target: Bindable,
    supply: Supply,
    /// By scope, and by whether bytes are wanted.
    values: RefCell<HashMap<(usize, bool), Lazy>>,
    is_used: Cell<bool>,
}

enum Supply {
    File(Body),
    Given(Lazy),
}

impl Replacement {
    fn new(target: Bindable, supply: Supply) -> Rc<Replacement> {
        Rc::new(Replacement { target, supply, values: RefCell::default(), is_used: Cell::new(false) })
    }

    pub(super) fn of(binding: &Binding) -> Rc<Replacement> {
        Replacement::new(binding.target.clone(), Supply::File(binding.body.clone()))
    }

    pub fn is_used(&self) -> bool {
        self.is_used.get()
    }
}

pub(super) fn gives_bytes(function: &str) -> bool {
    LIBRARY.find(function).is_some_and(|entry| entry.signature().returns.primitive == Primitive::Binary)
}

/// A text stands for its UTF-8, so that a test can give a reply or a file as one.
pub(super) fn as_bytes(value: Value) -> Value {
    match value.data() {
        Data::Text(text) => Binary::from(text.as_bytes().to_vec()).into(),
        _ => value,
    }
}

/// A record of options fits one that has more of them.
fn fits(wanted: &Value, given: &Value) -> Result<bool> {
    let (Data::Record(wanted), Data::Record(given)) = (wanted.data(), given.data()) else {
        return ops::same(wanted, given);
    };
    for (name, value) in wanted.iter() {
        let Some(own) = given.get(name) else { return Ok(false) };
        if !crate::value::guard::deeper(|| fits(&value.force()?, &own.force()?))? {
            return Ok(false);
        }
    }
    Ok(true)
}

impl Evaluation {
    /// Replaces `target`, over any binding. It must come before any query is evaluated.
    pub fn give(&self, target: Bindable, value: Lazy) -> Rc<Replacement> {
        if let Bindable::Query(index) = target {
            self.substitute(&self.project.queries[index], value.clone());
        }
        let replacement = Replacement::new(target, Supply::Given(value));
        self.replacements.borrow_mut().push(replacement.clone());
        replacement
    }

    /// A data file is read as a table, unless its bytes are wanted.
    pub(super) fn supplied(&self, replacement: &Replacement, scope: usize, wants_bytes: bool) -> Lazy {
        replacement.is_used.set(true);
        let make = || {
            let value = match &replacement.supply {
                Supply::Given(value) => value.clone(),
                Supply::File(Body::Data(file)) if wants_bytes => {
                    let (file, reads) = (file.clone(), self.reads.clone());
                    Lazy::new(move || {
                        reads.record(Read::OtherFiles);
                        Ok(file.clone().into())
                    })
                }
                Supply::File(Body::Data(file)) => self.data_file(file, scope),
                Supply::File(Body::M(expr)) => {
                    let expr = expr.clone();
                    self.later(move |this| eval::evaluate(&expr, &this.names(scope, None, Origin::Binding)))
                }
                Supply::File(Body::Parameter(..) | Body::Broken(_)) => Lazy::default(),
            };
            if wants_bytes { value.map(|value| Ok(as_bytes(value))) } else { value }
        };
        replacement.values.borrow_mut().entry((scope, wants_bytes)).or_insert_with(make).clone()
    }

    /// The positions of the steps of a query that are replaced, and their values. Of two for one step, the later counts.
    pub fn replaced_steps(&self, query: &Query) -> Vec<(usize, Lazy)> {
        let step = |replacement: &Rc<Replacement>| match replacement.target {
            Bindable::Step(owner, step) if owner == query.index => {
                let call = literal::call(&query.steps().get(step)?.value);
                Some((step, self.supplied(replacement, query.scope, call.is_some_and(|(name, _)| gives_bytes(name)))))
            }
            _ => None,
        };
        self.replacements.borrow().iter().filter_map(step).collect()
    }

    pub(super) fn replaces(&self, test: impl Fn(&Bindable) -> bool) -> bool {
        self.replacements.borrow().iter().any(|replacement| test(&replacement.target))
    }

    /// What replaces a table that has these dotted names. The longest name wins.
    pub(super) fn replacing_table(&self, paths: &[String]) -> Option<Rc<Replacement>> {
        let length = |replacement: &Rc<Replacement>| match &replacement.target {
            Bindable::Name(name) if paths.iter().any(|path| is_ending_of(path, name)) => Some(name.len()),
            _ => None,
        };
        let all = self.replacements.borrow();
        all.iter().filter(|replacement| length(replacement).is_some()).max_by_key(|own| length(own)).cloned()
    }

    /// What replaces a call. The one that says most about its arguments wins.
    pub(super) fn replacing_call(
        &self,
        scope: usize,
        function: &str,
        given: &[Value],
    ) -> Result<Option<Rc<Replacement>>> {
        let (all, mut best) = (self.replacements.borrow().clone(), None);
        let variable = given.first().filter(|_| function.starts_with("Variable.")).and_then(|name| name.as_text().ok());
        for replacement in all {
            let rank = match &replacement.target {
                Bindable::Name(name) if variable.is_some_and(|own| own.as_str() == name) => Some(1),
                target if target.function() != Some(function) => None,
                Bindable::Call(call) => self.rank(scope, call, given)?,
                _ => Some(0),
            };
            if let Some(rank) = rank.filter(|rank| best.as_ref().is_none_or(|(most, _)| rank >= most)) {
                best = Some((rank, replacement));
            }
        }
        Ok(best.map(|(_, replacement)| replacement))
    }

    /// How many parts the arguments of `call` have, if `given` starts with them.
    fn rank(&self, scope: usize, call: &Expr, given: &[Value]) -> Result<Option<usize>> {
        let (function, wanted) = literal::call(call).unwrap_or_default();
        let unreadable = |error: Error| match error.is_catchable() {
            true => Error::failure(
                crate::value::FailureKind::Settings,
                format!("The arguments of the bound call of {function} cannot be evaluated: {}", error.message()),
            )
            .with_help("Write them as values, or as the names of parameters."),
            false => error,
        };
        for (position, argument) in wanted.iter().enumerate() {
            let value = eval::evaluate(argument, &self.names(scope, None, Origin::Binding)).map_err(unreadable)?;
            if !fits(&value, given.get(position).unwrap_or(&Value::NULL))? {
                return Ok(None);
            }
        }
        let mut parts = 0;
        literal::walk(call, &mut |_| parts += 1);
        Ok(Some(parts))
    }
}
