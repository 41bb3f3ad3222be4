//! A value of any kind, with its metadata.

use std::fmt;
use std::rc::Rc;

use super::{
    Binary, Date, DateTime, DateTimeZone, Duration, Error, Function, List, Number, Record, Result, Scalar, Table, Text,
    Time, Type, print,
};
use crate::syntax::ast::{Assertion, Primitive};

/// Match on [`Value::data`], which leaves the metadata aside.
#[derive(Clone)]
pub struct Value {
    data: Data,
    annotations: Option<Rc<Annotations>>,
}

#[derive(Clone)]
pub enum Data {
    Null,
    Logical(bool),
    Number(Number),
    Text(Text),
    Date(Date),
    Time(Time),
    DateTime(DateTime),
    DateTimeZone(DateTimeZone),
    Duration(Duration),
    Binary(Binary),
    List(List),
    Record(Record),
    Table(Table),
    Function(Function),
    Type(Type),
}

#[derive(Clone, Default)]
struct Annotations {
    metadata: Option<Record>,
    ascribed: Option<Type>,
}

impl Value {
    pub const NULL: Value = Value { data: Data::Null, annotations: None };

    #[inline]
    pub fn data(&self) -> &Data {
        &self.data
    }

    /// The number, if this is one without metadata. Such a value is copied and dropped for free.
    #[inline(always)]
    pub fn plain_number(&self) -> Option<Number> {
        match self {
            Value { data: Data::Number(number), annotations: None } => Some(*number),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn plain_integer(&self) -> Option<i64> {
        match self {
            Value { data: Data::Number(Number::Integer(integer)), annotations: None } => Some(*integer),
            _ => None,
        }
    }

    pub fn kind(&self) -> Primitive {
        match self.data {
            Data::Null => Primitive::Null,
            Data::Logical(_) => Primitive::Logical,
            Data::Number(_) => Primitive::Number,
            Data::Text(_) => Primitive::Text,
            Data::Date(_) => Primitive::Date,
            Data::Time(_) => Primitive::Time,
            Data::DateTime(_) => Primitive::DateTime,
            Data::DateTimeZone(_) => Primitive::DateTimeZone,
            Data::Duration(_) => Primitive::Duration,
            Data::Binary(_) => Primitive::Binary,
            Data::List(_) => Primitive::List,
            Data::Record(_) => Primitive::Record,
            Data::Table(_) => Primitive::Table,
            Data::Function(_) => Primitive::Function,
            Data::Type(_) => Primitive::Type,
        }
    }

    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    pub fn non_null(&self) -> Option<&Value> {
        (!self.is_null()).then_some(self)
    }

    /// M's `is`.
    #[inline]
    pub fn is(&self, ty: Assertion) -> bool {
        match ty.primitive {
            Primitive::Any => true,
            _ if self.is_null() => ty.nullable || ty.primitive == Primitive::Null,
            Primitive::AnyNonNull => true,
            primitive => primitive == self.kind(),
        }
    }

    /// M's `as`.
    #[inline]
    pub fn assert(&self, ty: Assertion) -> Result<()> {
        if self.is(ty) { Ok(()) } else { Err(Error::expected(print::article(ty.primitive), self)) }
    }

    pub fn metadata(&self) -> Record {
        match &self.data {
            Data::Type(ty) => ty.metadata.clone(),
            _ => self.annotations.as_ref().and_then(|annotations| annotations.metadata.clone()),
        }
        .unwrap_or_default()
    }

    /// Replaces the metadata. A type keeps its own, so that it survives inside other types.
    pub fn with_metadata(self, metadata: Record) -> Value {
        let metadata = (!metadata.is_empty()).then_some(metadata);
        match &self.data {
            Data::Type(ty) => ty.edit(|ty| ty.metadata = metadata).into(),
            _ => self.annotate(|annotations| annotations.metadata = metadata),
        }
    }

    /// `Value.Type`.
    pub fn ty(&self) -> Result<Type> {
        if let Some(ascribed) = self.annotations.as_ref().and_then(|annotations| annotations.ascribed.clone()) {
            return Ok(ascribed);
        }
        Ok(match &self.data {
            Data::Record(record) => Type::untyped_record(record.names().iter().cloned()),
            Data::Table(table) => table.ty()?,
            Data::Function(function) => function.ty(),
            _ => Type::primitive(self.kind()),
        })
    }

    /// Makes `ty` this value's type. The caller has checked that its kind and shape fit.
    pub fn ascribe(self, ty: Type) -> Result<Value> {
        Ok(match &self.data {
            Data::Table(table) => Value { data: Data::Table(table.with_type(&ty)?), ..self },
            _ => self.annotate(|annotations| annotations.ascribed = Some(ty)),
        })
    }

    fn annotate(mut self, change: impl FnOnce(&mut Annotations)) -> Value {
        change(Rc::make_mut(self.annotations.get_or_insert_default()));
        self
    }

    /// Whether [`Value::to_scalar`] would lose metadata or an ascribed type.
    pub fn is_annotated(&self) -> bool {
        self.annotations.is_some()
    }

    pub fn is_ascribed(&self) -> bool {
        self.annotations.as_ref().is_some_and(|annotations| annotations.ascribed.is_some())
    }

    /// The value as plain data, unless it is structured or is a binary that was not read.
    pub fn to_scalar(&self) -> Option<Scalar> {
        Some(match &self.data {
            Data::Null => Scalar::Null,
            Data::Logical(logical) => Scalar::Logical(*logical),
            Data::Number(number) => Scalar::Number(*number),
            Data::Text(text) => Scalar::Text(text.clone()),
            Data::Date(date) => Scalar::Date(*date),
            Data::Time(time) => Scalar::Time(*time),
            Data::DateTime(moment) => Scalar::DateTime(*moment),
            Data::DateTimeZone(moment) => Scalar::DateTimeZone(*moment),
            Data::Duration(duration) => Scalar::Duration(*duration),
            Data::Binary(binary) => Scalar::Binary(binary.in_memory()?),
            _ => return None,
        })
    }

    pub fn as_logical(&self) -> Result<bool> {
        match self.data {
            Data::Logical(logical) => Ok(logical),
            _ => Err(Error::expected("true or false", self)),
        }
    }

    pub fn as_number(&self) -> Result<Number> {
        match self.data {
            Data::Number(number) => Ok(number),
            _ => Err(Error::expected("a number", self)),
        }
    }

    pub fn as_integer(&self) -> Result<i64> {
        self.as_number()?.to_i64().ok_or_else(|| Error::expected("a whole number", self))
    }

    /// A count or a position.
    pub fn as_count(&self) -> Result<usize> {
        usize::try_from(self.as_integer()?).map_err(|_| Error::expected("a number that is not negative", self))
    }
}

macro_rules! borrow_as {
    ($($method:ident: $kind:ident),*) => {
        impl Value {$(
            pub fn $method(&self) -> Result<&$kind> {
                match &self.data {
                    Data::$kind(inner) => Ok(inner),
                    _ => Err(Error::expected(print::article(Primitive::$kind), self)),
                }
            }
        )*}
        $(impl From<$kind> for Value {
            #[inline]
            fn from(inner: $kind) -> Value {
                Data::$kind(inner).into()
            }
        })*
    };
}

borrow_as!(
    as_text: Text, as_date: Date, as_time: Time, as_datetime: DateTime, as_datetimezone: DateTimeZone,
    as_duration: Duration, as_binary: Binary, as_list: List, as_record: Record, as_table: Table,
    as_function: Function, as_type: Type
);

macro_rules! convert {
    ($($source:ty => |$name:ident| $data:expr;)*) => {$(
        impl From<$source> for Value {
            #[inline]
            fn from($name: $source) -> Value {
                Value { data: $data, annotations: None }
            }
        }
    )*};
}

convert! {
    Data => |data| data;
    bool => |logical| Data::Logical(logical);
    Number => |number| Data::Number(number);
    f64 => |double| Data::Number(double.into());
    i64 => |integer| Data::Number(integer.into());
    i32 => |integer| Data::Number(i64::from(integer).into());
    u32 => |integer| Data::Number(i64::from(integer).into());
    usize => |count| Data::Number(i64::try_from(count).map_or(Number::Double(count as f64), Number::Integer));
    &str => |text| Data::Text(text.into());
    String => |text| Data::Text(text.into());
    Scalar => |scalar| match scalar {
        Scalar::Null => Data::Null,
        Scalar::Logical(logical) => Data::Logical(logical),
        Scalar::Number(number) => Data::Number(number),
        Scalar::Text(text) => Data::Text(text),
        Scalar::Date(date) => Data::Date(date),
        Scalar::Time(time) => Data::Time(time),
        Scalar::DateTime(moment) => Data::DateTime(moment),
        Scalar::DateTimeZone(moment) => Data::DateTimeZone(moment),
        Scalar::Duration(duration) => Data::Duration(duration),
        Scalar::Binary(bytes) => Data::Binary(bytes.into()),
    };
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Value {
        value.map_or(Value::NULL, Into::into)
    }
}

impl Default for Value {
    fn default() -> Value {
        Value::NULL
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&print::preview(self))
    }
}
