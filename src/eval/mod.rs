//! Resolves names to slots, and evaluates lazily. It does no I/O.

pub mod code;
mod host;
mod resolve;
mod run;
mod scopes;
mod types;

use std::rc::Rc;

pub use host::{Entry, Globals, Host};
pub use run::{Closure, range};

use crate::syntax::ast::{Expr, ExprKind};
use crate::value::{Lazy, Result, Text, Value};
use code::Code;
use run::Frame;

/// A query, and the steps of its outermost `let`. Nothing in it is evaluated until it is forced.
#[derive(Clone)]
pub struct Steps {
    pub steps: Vec<Step>,
    pub result: Lazy,
}

#[derive(Clone)]
pub struct Step {
    pub name: Text,
    pub value: Lazy,
}

pub fn evaluate(expr: &Expr, globals: &dyn Globals) -> Result<Value> {
    prepare(expr, globals).result.force()
}

pub fn prepare(expr: &Expr, globals: &dyn Globals) -> Steps {
    prepare_replacing(expr, globals, Vec::new())
}

/// With other values for the steps at some positions.
pub fn prepare_replacing(expr: &Expr, globals: &dyn Globals, replaced: Vec<(usize, Lazy)>) -> Steps {
    let mut code = resolve::resolve(expr, globals);
    if let Code::Let { bindings, .. } = &mut code {
        for (position, value) in replaced {
            let unit = code::Unit { captures: Vec::new(), body: Code::Global(value, crate::syntax::Span::NONE) };
            bindings[position] = code::Deferred::Unit(Rc::new(unit));
        }
    }
    let code = Rc::new(code);
    let mut frame = Frame::default();
    if let Code::Let { bindings, .. } = &*code {
        frame.bind(bindings);
    }
    let bindings = match &expr.kind {
        ExprKind::Let { bindings, .. } => &bindings[..],
        _ => &[],
    };
    let steps = bindings
        .iter()
        .zip(&frame.locals)
        .map(|(binding, value)| Step { name: binding.name.text.clone().into(), value: value.clone() });
    let steps = steps.collect();
    let result = Lazy::new(move || {
        let mut frame = Frame { locals: frame.locals.clone(), ..Frame::default() };
        match &*code {
            Code::Let { body, .. } => frame.run(body),
            whole => frame.run(whole),
        }
    });
    Steps { steps, result }
}
