//! A function of the library whose calls may be replaced, or lead to a table that is.

use std::rc::{Rc, Weak};

use super::Evaluation;
use super::bindings::{as_bytes, gives_bytes};
use super::bound_table::Route;
use super::evaluation::Origin;
use super::host::unreadable;
use crate::connectors::{LIBRARY, is_connector_function};
use crate::library;
use crate::syntax::Span;
use crate::syntax::ast::Name;
use crate::value::{Callable, Data, Error, Function, Lazy, Result, Signature, Value};
use crate::workspace::Bindable;

/// How a function leads to data.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Connector,
    Files,
    /// It lists the tables in bytes that it is given.
    Contents,
}

fn access(function: &str) -> Option<Access> {
    match function {
        "File.Contents" | "Folder.Contents" | "Folder.Files" | "Excel.CurrentWorkbook" => Some(Access::Files),
        "Excel.Workbook" | "Access.Database" | "Pdf.Tables" => Some(Access::Contents),
        _ => (is_connector_function(function) || LIBRARY.is_missing_connector(function)).then_some(Access::Connector),
    }
}

/// One place where M names the function.
pub struct Mention {
    pub evaluation: Weak<Evaluation>,
    pub scope: usize,
    pub name: Name,
    pub access: Option<Access>,
    pub is_replaceable: bool,
    /// Whether what it leads to is out of a test's reach.
    pub is_closed: bool,
}

struct Intercepted {
    mention: Rc<Mention>,
    real: Function,
}

impl Evaluation {
    /// What a name of the library means, if a binding or a test may change that.
    pub(super) fn intercepted(&self, scope: usize, name: &Name, origin: Origin) -> Option<Lazy> {
        let is_test = self.project.options.is_test;
        if !is_test && self.replacements.borrow().is_empty() {
            return None;
        }
        let access = access(&name.text);
        // A test reads its own files, whatever it gives to the queries.
        let is_replaceable = origin == Origin::Query || (origin == Origin::Test && access == Some(Access::Connector));
        let is_closed = is_test
            && (access == Some(Access::Connector) || (access == Some(Access::Files) && origin == Origin::Query));
        let may_lead_on = access.is_some() || name.text.starts_with("Variable.");
        let is_concerned = |target: &Bindable| {
            target.function() == Some(&name.text) || (may_lead_on && matches!(target, Bindable::Name(_)))
        };
        if !(is_closed || is_replaceable && self.replaces(is_concerned)) {
            return None;
        }
        let real = self.stand_in(scope, name).or_else(|| library::lookup(&name.text, name.span, self.context(scope)));
        let real = real.or_else(|| LIBRARY.unknown(&name.text, name.span, []).ok());
        let Some(real) = real.as_ref().and_then(|real| real.as_function().ok()).cloned() else {
            let replacement = self.replacing_table(&[name.text.to_string()])?;
            return Some(self.supplied(&replacement, scope, false));
        };
        let mention =
            Mention { evaluation: self.this.clone(), scope, name: name.clone(), access, is_replaceable, is_closed };
        Some(Function::new(Intercepted { mention: Rc::new(mention), real }).into())
    }
}

impl Intercepted {
    fn answer(&self, arguments: &[Value], real: impl FnOnce() -> Result<Value>) -> Result<Value> {
        let Mention { scope, ref name, access, is_replaceable, is_closed, .. } = *self.mention;
        let (evaluation, wants_bytes) = (Evaluation::upgrade(&self.mention.evaluation)?, gives_bytes(&name.text));
        if is_replaceable && let Some(replacement) = evaluation.replacing_call(scope, &name.text, arguments)? {
            let value = evaluation.supplied(&replacement, scope, wants_bytes).force()?;
            let Data::Function(function) = value.data() else { return Ok(value) };
            let taken = &arguments[..arguments.len().min(function.signature().parameters.len())];
            return function.call(taken).map(|result| if wants_bytes { as_bytes(result) } else { result });
        }
        let route = || Route::start(&self.mention, arguments);
        match access {
            // It fails only when it is read, so that a table inside it can still be given.
            Some(_) if wants_bytes && is_closed => Ok(unreadable(&name.text, route().not_given()).into()),
            Some(Access::Files) if is_closed => route().follow(Err(route().not_given())),
            Some(_) if !wants_bytes => route().follow(real()),
            _ => real(),
        }
    }
}

impl Callable for Intercepted {
    fn signature(&self) -> &Signature {
        self.real.signature()
    }

    fn call(&self, arguments: &[Value]) -> Result<Value> {
        self.answer(arguments, || self.real.call(arguments)).map_err(|error| error.at(self.span()))
    }

    fn call_without(&self, earlier: &[Value], error: Error) -> Result<Value> {
        match self.mention.access {
            Some(Access::Contents) => self.answer(earlier, || self.real.call_without(earlier, error)),
            _ => self.real.call_without(earlier, error),
        }
    }

    fn name(&self) -> Option<&'static str> {
        self.real.name()
    }

    fn span(&self) -> Span {
        self.mention.name.span
    }
}
