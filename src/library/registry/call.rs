//! A library function as a value, and one call of it.

use std::any::Any;
use std::rc::Rc;

use super::Entry;
use crate::eval::Host;
use crate::library::{Context, stand_ins};
use crate::plan::{ColumnList, Engine, Intrinsic, Lowering, Mode, Narrowing};
use crate::syntax::Span;
use crate::value::{Callable, Culture, Data, Error, Function, Record, Result, Signature, Value, guard};

/// Each mention of a function's name makes one, so that errors and plans know their place.
pub(super) struct Builtin {
    entry: &'static Entry,
    name: &'static str,
    context: Context,
    intrinsic: Intrinsic,
    span: Span,
}

pub struct Call<'a> {
    builtin: &'a Builtin,
    pub arguments: &'a [Value],
}

impl Builtin {
    pub(super) fn function(entry: &'static Entry, context: &Context, span: Span) -> Function {
        let definition = entry.definition;
        let intrinsic =
            Intrinsic { lowering: definition.lowering, volatile: definition.volatile, host: context.host.clone() };
        Function::new(Builtin { entry, name: definition.name(), context: context.clone(), intrinsic, span })
    }

    #[cold]
    fn unplanned(&self, arguments: &[Value], in_argument: bool, error: Error) -> Result<Value> {
        stand_ins::unplanned(&Call { builtin: self, arguments }, self.signature(), in_argument, error)
    }

    /// Keeps `List.Max(table[column])` and its kin a plan, so that they fold and stream. Of any other long list,
    /// it computes them once.
    fn on_list(&self, arguments: &[Value]) -> Option<Result<Value>> {
        const LONGEST_RECOMPUTED: usize = 32;
        let [only] = arguments else { return None };
        let Data::List(list) = only.data() else { return None };
        match (self.entry.definition.lowering, list.source::<ColumnList>()) {
            _ if self.context.engine.mode() == Mode::Reference => None,
            (Lowering::Aggregate(op), Some(column)) => {
                Some(column.aggregate(op, Some(self.entry.function(&self.context, self.span)), self.span))
            }
            (Lowering::Aggregate(_), None) if list.known_count()? > LONGEST_RECOMPUTED => {
                Some(list.total(self.name, || self.run(arguments)))
            }
            (Lowering::Narrow(Narrowing::Distinct), Some(column)) => Some(Ok(column.distinct(self.span).into())),
            _ => None,
        }
    }

    fn run(&self, arguments: &[Value]) -> Result<Value> {
        (self.entry.definition.body)(&Call { builtin: self, arguments })
    }
}

impl Callable for Builtin {
    fn signature(&self) -> &Signature {
        self.entry.signature()
    }

    fn tolerates(&self, argument: &Value) -> bool {
        self.entry.definition.takes_tables && matches!(argument.data(), Data::Table(_))
    }

    fn call(&self, arguments: &[Value]) -> Result<Value> {
        if self.entry.definition.volatile {
            guard::note_volatile_call();
        }
        let result = self.on_list(arguments).unwrap_or_else(|| self.run(arguments));
        result.or_else(|error| self.unplanned(arguments, false, error.at(self.span)))
    }

    fn stand_in(&self, index: usize, error: &Error) -> Option<Value> {
        stand_ins::lost_table(&self.context, self.signature(), index, error)
    }

    fn call_without(&self, earlier: &[Value], error: Error) -> Result<Value> {
        self.unplanned(earlier, true, error)
    }

    fn name(&self) -> Option<&'static str> {
        Some(self.name)
    }

    fn span(&self) -> Span {
        self.span
    }

    fn documentation(&self) -> Option<Record> {
        let definition = self.entry.definition;
        Some(Record::of([
            ("Documentation.Name", self.name),
            ("Documentation.Syntax", definition.signature),
            ("Documentation.Description", definition.summary),
        ]))
    }

    fn tag(&self) -> Option<&dyn Any> {
        Some(&self.intrinsic)
    }
}

impl Call<'_> {
    pub fn name(&self) -> &'static str {
        self.builtin.name
    }

    /// Where the user named the function.
    pub fn span(&self) -> Span {
        self.builtin.span
    }

    /// Clone it to use the host or the engine from a lazy value.
    pub fn context(&self) -> &Context {
        &self.builtin.context
    }

    pub fn host(&self) -> &dyn Host {
        &*self.context().host
    }

    pub fn engine(&self) -> &Rc<dyn Engine> {
        &self.context().engine
    }

    /// The culture that an argument names, or else the host's.
    pub fn culture(&self, name: Option<&str>) -> Result<Culture> {
        match name {
            Some(name) => Culture::named(name).map_err(|message| Error::expression(message).with_detail(name)),
            None => Ok(self.host().culture()),
        }
    }

    /// Another library function, as if the user had named it in this one's place.
    pub fn function(&self, name: &str) -> Result<Function> {
        let entry = self
            .context()
            .library
            .find(name)
            .ok_or_else(|| Error::expression(format!("The library has no function {name}.")))?;
        Ok(entry.function(self.context(), self.span()))
    }

    /// Says which argument a conversion failed for.
    #[cold]
    pub(super) fn blame(&self, index: usize, error: Error) -> Error {
        match self.builtin.signature().parameters.get(index) {
            Some(parameter) if error.is_catchable() && error.help().is_none() && error.span().is_none() => {
                error.with_help(format!("This is the `{}` argument of {}.", parameter.name, self.name()))
            }
            _ => error,
        }
    }
}
