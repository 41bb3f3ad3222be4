//! Functions as values.

use std::any::Any;
use std::rc::Rc;

use super::types::{FieldType, Shape};
use super::{Error, Record, Result, Text, Type, Value, guard, print};
use crate::syntax::Span;
use crate::syntax::ast::{Assertion, Primitive};

pub const ANY: Assertion = Assertion { primitive: Primitive::Any, nullable: true };

#[derive(Clone)]
pub struct Function(Rc<dyn Callable>);

pub trait Callable: Any {
    fn signature(&self) -> &Signature;

    /// Whether it takes this argument although its signature does not.
    fn tolerates(&self, _argument: &Value) -> bool {
        false
    }

    /// The arguments fit the signature. Optional ones may be missing.
    fn call(&self, arguments: &[Value]) -> Result<Value>;

    /// What takes the place of the argument at `index`, which has failed, so that the call can go on.
    fn stand_in(&self, _index: usize, _error: &Error) -> Option<Value> {
        None
    }

    /// What a call gives whose argument after `earlier` has failed.
    fn call_without(&self, _earlier: &[Value], error: Error) -> Result<Value> {
        Err(error)
    }

    /// The name of a library function.
    fn name(&self) -> Option<&'static str> {
        None
    }

    /// Where the user wrote the function or, for one of the library, named it.
    fn span(&self) -> Span {
        Span::NONE
    }

    /// The metadata of its type, which is where M keeps a function's documentation.
    fn documentation(&self) -> Option<Record> {
        None
    }

    /// What later stages know about this function, such as its form in SQL.
    fn tag(&self) -> Option<&dyn Any> {
        None
    }
}

#[derive(Clone)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub required: usize,
    pub returns: Assertion,
}

#[derive(Clone)]
pub struct Parameter {
    pub name: Text,
    /// An optional parameter takes null whatever this says.
    pub ty: Assertion,
}

impl Signature {
    /// Untyped parameters, of which the first `required` must be given.
    pub fn untyped(names: &[&str], required: usize) -> Signature {
        let parameters = names.iter().map(|name| Parameter { name: (*name).into(), ty: ANY }).collect();
        Signature { parameters, required, returns: ANY }
    }

    pub fn accepts(&self, count: usize) -> bool {
        (self.required..=self.parameters.len()).contains(&count)
    }

    /// What the argument at `index` must be.
    pub fn assertion(&self, index: usize) -> Assertion {
        let declared = self.parameters.get(index).map_or(ANY, |parameter| parameter.ty);
        Assertion { nullable: declared.nullable || index >= self.required, ..declared }
    }

    pub fn ty(&self) -> Type {
        let parameters = self.parameters.iter().enumerate().map(|(index, parameter)| FieldType {
            name: parameter.name.clone(),
            ty: self.assertion(index).into(),
            optional: index >= self.required,
        });
        Type::new(Shape::Function { parameters: parameters.collect(), returns: self.returns.into() })
    }
}

struct Native<F>(Signature, F);

impl<F: Fn(&[Value]) -> Result<Value> + 'static> Callable for Native<F> {
    fn signature(&self) -> &Signature {
        &self.0
    }

    fn call(&self, arguments: &[Value]) -> Result<Value> {
        (self.1)(arguments)
    }
}

struct Tagged<T>(Function, T);

impl<T: Any> Callable for Tagged<T> {
    fn signature(&self) -> &Signature {
        self.0.signature()
    }

    fn call(&self, arguments: &[Value]) -> Result<Value> {
        self.0.0.call(arguments)
    }

    fn tag(&self) -> Option<&dyn Any> {
        Some(&self.1)
    }
}

impl Function {
    /// A [native](Function::native) function with a [tag](Function::tag), if there is one.
    pub fn tagged(self, tag: Option<impl Any>) -> Function {
        match tag {
            Some(tag) => Function::new(Tagged(self, tag)),
            None => self,
        }
    }

    pub fn new(callable: impl Callable) -> Function {
        Function(Rc::new(callable))
    }

    /// A function that the library makes and returns, such as a splitter.
    pub fn native(signature: Signature, body: impl Fn(&[Value]) -> Result<Value> + 'static) -> Function {
        Function::new(Native(signature, body))
    }

    pub fn downcast<T: Callable>(&self) -> Option<&T> {
        (&*self.0 as &dyn Any).downcast_ref()
    }

    pub fn signature(&self) -> &Signature {
        self.0.signature()
    }

    pub fn ty(&self) -> Type {
        self.signature().ty().edit(|ty| ty.metadata = self.0.documentation())
    }

    pub fn name(&self) -> Option<&'static str> {
        self.0.name()
    }

    pub fn span(&self) -> Span {
        self.0.span()
    }

    pub fn tag<T: Any>(&self) -> Option<&T> {
        self.0.tag()?.downcast_ref()
    }

    /// Two functions are equal when this is.
    pub fn identity(&self) -> usize {
        self.name().map_or(Rc::as_ptr(&self.0).addr(), |name| name.as_ptr().addr())
    }

    #[inline]
    pub fn call(&self, arguments: &[Value]) -> Result<Value> {
        let signature = self.0.signature();
        if !signature.accepts(arguments.len()) {
            return Err(self.wrong_count(arguments.len()));
        }
        for (index, (argument, parameter)) in arguments.iter().zip(&signature.parameters).enumerate() {
            if !argument.is(parameter.ty) && !argument.is(signature.assertion(index)) && !self.0.tolerates(argument) {
                return Err(self.wrong_kind(parameter, argument));
            }
        }
        guard::deeper(|| self.0.call(arguments))
    }

    /// See [`Callable::stand_in`].
    #[cold]
    pub fn stand_in(&self, index: usize, error: &Error) -> Option<Value> {
        self.0.stand_in(index, error)
    }

    /// See [`Callable::call_without`].
    #[cold]
    pub fn call_without(&self, earlier: &[Value], error: Error) -> Result<Value> {
        self.0.call_without(earlier, error)
    }

    /// Calls a predicate. Null counts as false.
    pub fn test(&self, arguments: &[Value]) -> Result<bool> {
        let result = self.call(arguments)?;
        result.non_null().map_or(Ok(false), Value::as_logical).map_err(|error| error.at(self.span()))
    }

    #[cold]
    fn wrong_count(&self, given: usize) -> Error {
        let Signature { parameters, required, .. } = self.signature();
        let expected = match parameters.len() {
            1 if *required == 1 => "1 argument".to_owned(),
            most if most == *required => format!("{most} arguments"),
            most => format!("{required} to {most} arguments"),
        };
        self.blame(Error::expression(format!(
            "{} takes {expected}, but was given {given}.",
            self.name().unwrap_or("The function")
        )))
    }

    #[cold]
    fn wrong_kind(&self, parameter: &Parameter, argument: &Value) -> Error {
        let (name, wanted) = (self.name().unwrap_or("The function"), print::article(parameter.ty.primitive));
        let message =
            format!("{name} needs {wanted} for `{}`, but was given {}.", parameter.name, print::preview(argument));
        self.blame(Error::expression(message).with_detail(argument.clone()))
    }

    /// A bad call is the caller's fault, which is where a library function was named.
    fn blame(&self, error: Error) -> Error {
        if self.name().is_some() { error.at(self.span()) } else { error }
    }
}
