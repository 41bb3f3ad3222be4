//! Evaluates [`Code`].

use std::rc::Rc;

use smallvec::SmallVec;

use super::code::{Code, Deferred, Handler, Item, Lambda, Slot, Unit};
use crate::syntax::Span;
use crate::syntax::ast::{BinaryOp, Primitive};
use crate::value::{
    Callable, Data, Error, FailureKind, Function, Lazy, List, Number, Record, Result, Signature, Text, Value, guard,
    ops, text,
};

fn to_function(callee: &Value) -> Result<Function> {
    match callee.data() {
        // Without a catalog, all that a database holds is taken for a table.
        Data::Table(table) if table.column_names().is_err_and(|error| error.is(FailureKind::NeedsSchema)) => {
            Err(Error::failure(FailureKind::Unsupported, "pqfold does not support calling a database's function.")
                .with_help("Call it in a native query."))
        }
        _ => callee.as_function().cloned(),
    }
}

/// [`Function::call`], without its checks for a function of the user's that has no types to check.
#[inline(always)]
fn apply(function: &Function, arguments: &[Value]) -> Result<Value> {
    match function.downcast::<Closure>() {
        Some(Closure { lambda, captured }) if lambda.untyped_count == Some(arguments.len()) => {
            guard::deeper(|| Frame { captured, arguments, locals: Vec::new() }.compound(&lambda.unit.body))
        }
        _ => function.call(arguments),
    }
}

/// A function that the user wrote, with the variables that it names.
pub struct Closure {
    pub lambda: Rc<Lambda>,
    pub captured: Box<[Lazy]>,
}

impl Callable for Closure {
    fn signature(&self) -> &Signature {
        &self.lambda.signature
    }

    fn call(&self, arguments: &[Value]) -> Result<Value> {
        let mut frame = Frame { captured: &self.captured, arguments, locals: Vec::new() };
        let Lambda { unit, signature, .. } = &*self.lambda;
        if signature.returns.primitive == Primitive::Any {
            return frame.compound(&unit.body);
        }
        frame.run(&unit.body).and_then(|result| result.assert(signature.returns).map(|()| result))
    }

    fn span(&self) -> Span {
        self.lambda.span
    }
}

/// Closures can capture each other to any depth.
impl Drop for Closure {
    fn drop(&mut self) {
        guard::grow(|| self.captured = Box::default());
    }
}

impl Unit {
    /// Evaluates a unit that takes no arguments.
    pub fn run(&self, captured: &[Lazy]) -> Result<Value> {
        Frame { captured, ..Frame::default() }.run(&self.body)
    }
}

#[derive(Default)]
pub(super) struct Frame<'a> {
    pub captured: &'a [Lazy],
    pub arguments: &'a [Value],
    pub locals: Vec<Lazy>,
}

impl Frame<'_> {
    /// The commonest operands are handled here, without a call.
    #[inline(always)]
    pub fn run(&mut self, code: &Code) -> Result<Value> {
        match self.at_hand(code) {
            Some(value) => Ok(value.plain_number().map_or_else(|| value.clone(), Value::from)),
            None if let Code::Call { callee, arguments, span } = code => self.call(callee, arguments, *span),
            None => self.compound(code),
        }
    }

    /// A constant or an argument, which need not be copied to be looked at.
    #[inline(always)]
    fn at_hand<'a>(&'a self, code: &'a Code) -> Option<&'a Value> {
        match code {
            Code::Constant(value) => Some(value),
            Code::Variable(Slot::Argument(index), _) => self.arguments.get(*index),
            _ => None,
        }
    }

    /// The parts of an operation on two whole numbers that are at hand, such as `n - 1`.
    #[inline(always)]
    fn on_numbers(&self, code: &Code) -> Option<(BinaryOp, Number, Number)> {
        let Code::Binary { op, left, right, .. } = code else { return None };
        let (left, right) = (self.at_hand(left)?.plain_integer()?, self.at_hand(right)?.plain_integer()?);
        Some((*op, Number::Integer(left), Number::Integer(right)))
    }

    fn compound(&mut self, mut code: &Code) -> Result<Value> {
        while let Code::If { condition, then, otherwise, span } = code {
            let holds =
                match self.on_numbers(condition).and_then(|(op, left, right)| ops::relate_numbers(op, left, right)) {
                    Some(holds) => holds,
                    None => self.test(condition, *span)?,
                };
            code = if holds { then } else { otherwise };
        }
        match code {
            Code::Binary { op, left, right, span } => self.binary(*op, left, right, *span),
            Code::Call { callee, arguments, span } => self.call(callee, arguments, *span),
            _ => match self.at_hand(code).and_then(Value::plain_integer) {
                Some(integer) => Ok(integer.into()),
                None => self.variable_or_other(code),
            },
        }
    }

    #[inline(never)]
    fn test(&mut self, condition: &Code, span: Span) -> Result<bool> {
        self.run(condition)?.as_logical().map_err(|error| error.at(span))
    }

    #[inline(never)]
    fn binary(&mut self, op: BinaryOp, left: &Code, right: &Code, span: Span) -> Result<Value> {
        let left = self.run(left)?;
        if ops::short_circuits(op, &left).map_err(|error| error.at(span))? {
            return Ok(left);
        }
        let right = self.run(right)?;
        if let Some(number) =
            left.plain_number().zip(right.plain_number()).and_then(|(left, right)| ops::calculate(op, left, right))
        {
            // Neither owns anything, and the call that would find that out is a tenth of the work.
            std::mem::forget((left, right));
            return Ok(number.into());
        }
        ops::binary(op, &left, &right).map_err(|error| error.at(span))
    }

    #[inline(never)]
    fn call(&mut self, callee: &Code, arguments: &[Code], span: Span) -> Result<Value> {
        let known = match callee {
            Code::Variable(Slot::Captured(index), _) => self.captured[*index].peek_function(),
            Code::Global(value, _) => value.peek_function(),
            _ => None,
        };
        let function = match known {
            Some(function) => function,
            None => to_function(&self.run(callee)?).map_err(|error| error.at(span))?,
        };
        match arguments {
            [only] => match self.on_numbers(only).and_then(|(op, left, right)| ops::calculate(op, left, right)) {
                Some(number) => apply(&function, &*std::mem::ManuallyDrop::new([number.into()])),
                None => match self.run(only) {
                    Ok(only) => apply(&function, &[only]),
                    Err(error) => match function.stand_in(0, &error) {
                        Some(only) => function.call(&[only]),
                        None => return function.call_without(&[], error),
                    },
                },
            },
            _ => {
                let mut values = SmallVec::<[Value; 3]>::with_capacity(arguments.len());
                for argument in arguments {
                    match self.run(argument) {
                        Ok(value) => values.push(value),
                        Err(error) => match function.stand_in(values.len(), &error) {
                            Some(value) => values.push(value),
                            None => return function.call_without(&values, error),
                        },
                    }
                }
                apply(&function, &values)
            }
        }
        .map_err(|error| error.through(span))
    }

    #[inline(never)]
    fn variable_or_other(&mut self, code: &Code) -> Result<Value> {
        match code {
            Code::Constant(value) => Ok(value.clone()),
            Code::Variable(Slot::Argument(index), _) => Ok(self.arguments.get(*index).cloned().unwrap_or_default()),
            Code::Variable(Slot::Captured(index), span) => {
                self.captured[*index].force().map_err(|error| error.at(*span))
            }
            Code::Variable(Slot::Local(index), span) => self.locals[*index].force().map_err(|error| error.at(*span)),
            Code::Global(value, span) => value.force().map_err(|error| error.at(*span)),
            Code::Field { target, name, optional, span } => match self.at_hand(target) {
                Some(target) => ops::field(target, name, *optional),
                None => ops::field(&self.run(target)?, name, *optional),
            }
            .map_err(|error| error.at(*span)),
            _ => self.uncommon(code),
        }
    }

    fn all(&mut self, codes: &[Code]) -> Result<SmallVec<[Value; 3]>> {
        let mut values = SmallVec::with_capacity(codes.len());
        for code in codes {
            values.push(self.run(code)?);
        }
        Ok(values)
    }

    /// Kept apart so that the common cases have a small stack frame.
    #[inline(never)]
    fn uncommon(&mut self, code: &Code) -> Result<Value> {
        let (result, span) = match code {
            Code::Let { bindings, body } => {
                let first = self.bind(bindings);
                let result = self.run(body);
                self.locals.truncate(first);
                return result;
            }
            Code::Record { names, bindings } => {
                let first = self.bind(bindings);
                return Ok(Record::new(names.clone(), self.locals.split_off(first)).into());
            }
            Code::Function(lambda) => {
                return Ok(
                    Function::new(Closure { lambda: lambda.clone(), captured: self.capture(&lambda.unit) }).into()
                );
            }
            Code::List(items) => return self.list(items).map(Value::from),
            Code::Deep(nested) => return guard::deeper(|| self.run(&nested.0)),
            Code::Item { target, selector, optional, span } => {
                (ops::item(&self.run(target)?, &self.run(selector)?, *optional), span)
            }
            Code::Projection { target, names, optional, span } => {
                (ops::projection(&self.run(target)?, names, *optional), span)
            }
            Code::Unary { op, operand, span } => (ops::unary(*op, &self.run(operand)?), span),
            Code::Is { value, ty, span } => (Ok(self.run(value)?.is(*ty).into()), span),
            Code::As { value, ty, span } => (self.run(value).and_then(|value| value.assert(*ty).map(|()| value)), span),
            Code::Raise(value, span) => (Error::from_value(&self.run(value)?).and_then(Err), span),
            Code::Try { body, handler, span } => (self.attempt(body, handler), span),
            Code::Type { form, parts, span } => (form.build(&self.all(parts)?), span),
            _ => return self.run(code),
        };
        result.map_err(|error| error.at(*span))
    }

    fn attempt(&mut self, body: &Code, handler: &Handler) -> Result<Value> {
        let outcome = |failed: bool, name: &str, value: Value| {
            Ok(Record::of([("HasError", failed.into()), (name, value)]).into())
        };
        let result = guard::observing_errors(|| self.run(body));
        // Whether an assumed table would have failed is not known, and a loop over pages would wait for that forever.
        if let Ok(Data::Table(table)) = result.as_ref().map(Value::data) {
            table.confirm()?;
        }
        match (result, handler) {
            (Ok(value), Handler::None) => outcome(false, "Value", value),
            (Ok(value), _) => Ok(value),
            (Err(failure), _) if !failure.is_catchable() => Err(failure),
            (Err(error), Handler::None) => outcome(true, "Error", error.catch()?.into()),
            (Err(_), Handler::Otherwise(fallback)) => self.run(fallback),
            (Err(error), Handler::Catch(function)) => {
                let (function, caught) = (self.run(function)?, [error.catch()?.into()]);
                let function = function.as_function()?;
                function.call(&caught[..function.signature().required.min(1)])
            }
        }
    }

    fn capture(&self, unit: &Unit) -> Box<[Lazy]> {
        let variable = |slot: &Slot| match *slot {
            Slot::Argument(index) => Lazy::Ready(self.arguments.get(index).cloned().unwrap_or_default()),
            Slot::Local(index) => self.locals[index].clone(),
            Slot::Captured(index) => self.captured[index].clone(),
        };
        unit.captures.iter().map(variable).collect()
    }

    fn suspend(&self, unit: &Rc<Unit>) -> impl Fn() -> Result<Value> + use<> {
        let (unit, captured) = (unit.clone(), self.capture(unit));
        move || unit.run(&captured)
    }

    /// Pushes variables that may name each other, and gives the position of the first.
    pub fn bind(&mut self, bindings: &[Deferred]) -> usize {
        let first = self.locals.len();
        self.locals.reserve(bindings.len());
        for binding in bindings {
            self.locals.push(match binding {
                Deferred::Ready(value) => Lazy::Ready(value.clone()),
                Deferred::Unit(unit) => self.known(unit, &unit.body).map_or_else(Lazy::declared, Lazy::Ready),
            });
        }
        for (binding, variable) in bindings.iter().zip(&self.locals[first..]) {
            if let (Deferred::Unit(unit), Lazy::Deferred(_)) = (binding, variable) {
                variable.define(self.suspend(unit));
            }
        }
        first
    }

    /// The value of `code` in `unit`, if it is only arithmetic on what has been evaluated. That costs less than
    /// putting it off, and the counters and totals of a loop's state then leave no chain of lazy values.
    fn known(&self, unit: &Unit, code: &Code) -> Option<Value> {
        match code {
            Code::Constant(value) => Some(value.clone()),
            Code::Variable(Slot::Captured(index), _) => match *unit.captures.get(*index)? {
                Slot::Argument(index) => self.arguments.get(index).cloned(),
                Slot::Local(index) => self.locals.get(index)?.peek(),
                Slot::Captured(index) => self.captured.get(index)?.peek(),
            },
            Code::Field { target, name, .. } => match self.known(unit, target)?.data() {
                Data::Record(record) => record.peek(name),
                _ => None,
            },
            Code::Binary { op, left, right, .. } => {
                let number = |operand| self.known(unit, operand)?.plain_number();
                ops::calculate(*op, number(left)?, number(right)?).map(Value::from)
            }
            _ => None,
        }
    }

    fn list(&mut self, items: &[Item]) -> Result<List> {
        let mut before: Option<List> = None;
        let mut singles = Vec::with_capacity(items.len());
        let join = |before: Option<List>, next: List| match before {
            Some(before) if next.known_count() == Some(0) => Ok(before),
            Some(before) if before.known_count() != Some(0) => before.concat(&next),
            _ => Ok(next),
        };
        for item in items {
            match item {
                Item::One(Deferred::Ready(value)) => singles.push(Lazy::Ready(value.clone())),
                Item::One(Deferred::Unit(unit)) => singles.push(match (&unit.body, &unit.captures[..]) {
                    (Code::Variable(..), [Slot::Argument(index)]) => self.arguments.get(*index).cloned().into(),
                    _ => Lazy::new(self.suspend(unit)),
                }),
                Item::Range(first, last, span) => {
                    let range = range(&self.run(first)?, &self.run(last)?).map_err(|error| error.at(*span))?;
                    before = Some(join(Some(join(before, std::mem::take(&mut singles).into())?), range)?);
                }
            }
        }
        join(before, singles.into())
    }
}

/// `{1..5}` or `{"a".."e"}`.
pub fn range(first: &Value, last: &Value) -> Result<List> {
    let is_text = matches!(first.data(), Data::Text(_));
    let bound = |value: &Value| match value.data() {
        Data::Text(text) if is_text && text.length() == 1 => Ok(text::units(text).map(i64::from).sum()),
        _ if is_text => Err(Error::expected("a single character", value)),
        _ => value.as_integer(),
    };
    let (first, last): (i64, i64) = (bound(first)?, bound(last)?);
    let count = (i128::from(last) - i128::from(first) + 1).max(0);
    let count = isize::try_from(count).map_err(|_| Error::expression("The range has too many items."))?;
    Ok(List::counted(count.unsigned_abs(), move |index| {
        let position = first + index as i64;
        Ok(if is_text { Text::from_units([position as u16]).into() } else { position.into() })
    }))
}
