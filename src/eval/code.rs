//! An expression whose names are resolved.
//!
//! A function body and a lazy value are each a [`Unit`], which captures only the variables that it
//! names. So a `let` holds no reference to itself, and is freed with the row that it was made for.

use std::rc::Rc;

use crate::syntax::Span;
use crate::syntax::ast::{Assertion, BinaryOp, Primitive, UnaryOp};
use crate::value::{Lazy, Names, Signature, Text, Value, guard};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Argument(usize),
    /// A variable of a `let` or a field of a record, by its position on the unit's stack.
    Local(usize),
    Captured(usize),
}

pub struct Unit {
    /// Where the enclosing unit keeps each captured variable.
    pub captures: Vec<Slot>,
    pub body: Code,
}

pub struct Lambda {
    pub unit: Unit,
    pub signature: Signature,
    /// The number of its parameters, if neither they nor its result have a type.
    pub untyped_count: Option<usize>,
    /// The fields that the body takes from the first argument, or `None` if it uses it whole.
    pub fields_read: Option<Vec<Text>>,
    pub span: Span,
}

pub enum Deferred {
    Ready(Value),
    Unit(Rc<Unit>),
}

pub enum Item {
    One(Deferred),
    Range(Code, Code, Span),
}

pub enum Handler {
    None,
    Otherwise(Box<Code>),
    Catch(Box<Code>),
}

pub enum Code {
    Constant(Value),
    Global(Lazy, Span),
    Variable(Slot, Span),
    List(Vec<Item>),
    Record {
        names: Names,
        bindings: Vec<Deferred>,
    },
    Let {
        bindings: Vec<Deferred>,
        body: Box<Code>,
    },
    If {
        condition: Box<Code>,
        then: Box<Code>,
        otherwise: Box<Code>,
        span: Span,
    },
    Function(Rc<Lambda>),
    Call {
        callee: Box<Code>,
        arguments: Vec<Code>,
        span: Span,
    },
    Item {
        target: Box<Code>,
        selector: Box<Code>,
        optional: bool,
        span: Span,
    },
    Field {
        target: Box<Code>,
        name: Text,
        optional: bool,
        span: Span,
    },
    Projection {
        target: Box<Code>,
        names: Names,
        optional: bool,
        span: Span,
    },
    Unary {
        op: UnaryOp,
        operand: Box<Code>,
        span: Span,
    },
    Binary {
        op: BinaryOp,
        left: Box<Code>,
        right: Box<Code>,
        span: Span,
    },
    Is {
        value: Box<Code>,
        ty: Assertion,
        span: Span,
    },
    As {
        value: Box<Code>,
        ty: Assertion,
        span: Span,
    },
    Raise(Box<Code>, Span),
    Try {
        body: Box<Code>,
        handler: Handler,
        span: Span,
    },
    /// A type, and the values that its form needs, in order.
    Type {
        form: TypeForm,
        parts: Vec<Code>,
        span: Span,
    },
    /// Marks every few levels of nesting, where the stack may have to grow.
    Deep(Box<Nested>),
}

pub enum TypeForm {
    Primitive(Primitive),
    Nullable,
    List,
    /// The names of the fields, and whether each is optional.
    Record {
        fields: Vec<(Text, bool)>,
        open: bool,
    },
    Table,
    /// The last part is the return type.
    Function(Vec<(Text, bool)>),
}

pub struct Nested(pub Code);

impl Drop for Nested {
    fn drop(&mut self) {
        guard::grow(|| self.0 = Code::Constant(Value::NULL));
    }
}
