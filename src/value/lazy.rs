//! A value that is computed when it is first needed, and then kept.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Data, Error, Function, Result, Value, guard};

/// An item of a list, a field of a record, a cell of a table or a variable of a `let`.
#[derive(Clone)]
pub enum Lazy {
    Ready(Value),
    Deferred(Rc<Thunk>),
}

pub struct Thunk(RefCell<State>);

enum State {
    /// With the depth at which it was made.
    Pending(Box<dyn Fn() -> Result<Value>>, usize),
    Running,
    Done(Result<Value>),
}

impl Lazy {
    /// `compute` runs again only after a failure of the host, which is not kept.
    pub fn new(compute: impl Fn() -> Result<Value> + 'static) -> Lazy {
        Lazy::in_state(State::Pending(Box::new(compute), guard::depth()))
    }

    /// Keeps a value or an M error. A failure of the host is passed on.
    pub fn from_result(result: Result<Value>) -> Result<Lazy> {
        match result {
            Ok(value) => Ok(Lazy::Ready(value)),
            Err(error) if error.is_catchable() => Ok(Lazy::in_state(State::Done(Err(error)))),
            Err(failure) => Err(failure),
        }
    }

    /// A value that others can name before [`Lazy::define`] says how to compute it.
    pub fn declared() -> Lazy {
        Lazy::in_state(State::Running)
    }

    pub fn define(&self, compute: impl Fn() -> Result<Value> + 'static) {
        if let Lazy::Deferred(thunk) = self {
            thunk.0.replace(State::Pending(Box::new(compute), guard::depth()));
        }
    }

    fn in_state(state: State) -> Lazy {
        Lazy::Deferred(Rc::new(Thunk(RefCell::new(state))))
    }

    #[inline]
    pub fn force(&self) -> Result<Value> {
        match self {
            Lazy::Ready(value) => Ok(value.clone()),
            Lazy::Deferred(thunk) => thunk.force(),
        }
    }

    /// The value, if it is known without evaluating anything.
    pub fn peek(&self) -> Option<Value> {
        match self {
            Lazy::Ready(value) => Some(value.clone()),
            Lazy::Deferred(thunk) => match &*thunk.0.borrow() {
                State::Done(Ok(value)) => Some(value.clone()),
                _ => None,
            },
        }
    }

    /// The M error, if it is known without evaluating anything.
    pub fn peek_error(&self) -> Option<Error> {
        let Lazy::Deferred(thunk) = self else { return None };
        if let State::Done(Err(error)) = &*thunk.0.borrow() { Some(error.clone()) } else { None }
    }

    /// The value, if it is known and is a function.
    #[inline]
    pub fn peek_function(&self) -> Option<Function> {
        let function =
            |value: &Value| if let Data::Function(function) = value.data() { Some(function.clone()) } else { None };
        match self {
            Lazy::Ready(value) => function(value),
            Lazy::Deferred(thunk) => match &*thunk.0.borrow() {
                State::Done(Ok(value)) => function(value),
                _ => None,
            },
        }
    }

    /// Applies `transform` to the value, when the result is needed.
    pub fn map(&self, transform: impl Fn(Value) -> Result<Value> + 'static) -> Lazy {
        let input = self.clone();
        Lazy::new(move || transform(input.force()?))
    }
}

impl Thunk {
    fn force(&self) -> Result<Value> {
        if let State::Done(result) = &*self.0.borrow() {
            return result.clone();
        }
        let State::Pending(compute, depth) = self.0.replace(State::Running) else {
            return Err(Error::expression("A cyclic reference was encountered during evaluation."));
        };
        let result = guard::resumed(depth, &compute);
        self.0.replace(match &result {
            Err(error) if !error.is_catchable() => State::Pending(compute, depth),
            _ => State::Done(result.clone()),
        });
        result
    }
}

/// Thunks can form chains of any length.
impl Drop for Thunk {
    fn drop(&mut self) {
        guard::grow(|| *self.0.get_mut() = State::Running);
    }
}

impl Default for Lazy {
    fn default() -> Lazy {
        Lazy::Ready(Value::NULL)
    }
}

impl<T: Into<Value>> From<T> for Lazy {
    fn from(value: T) -> Lazy {
        Lazy::Ready(value.into())
    }
}
