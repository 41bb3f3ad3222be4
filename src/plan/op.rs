//! What a library function means to the compiler, beside its body.

use std::rc::Rc;

use crate::eval::Host;
use crate::value::{DataType, DatePart, DateTime, Period, Result};

/// The [tag](crate::value::Function::tag) of a library function.
pub struct Intrinsic {
    pub lowering: Lowering,
    /// Two calls with the same arguments may differ, or a call has an effect.
    pub volatile: bool,
    /// Gives the culture and the time zone that the function's body would use.
    pub host: Rc<dyn Host>,
}

/// The [tag](crate::value::Function::tag) of a function that gives the item of a list at this position, or else null.
pub struct Piece(pub u32);

#[derive(Clone, Copy)]
pub enum Lowering {
    /// Only the body can run it.
    None,
    Scalar(ScalarOp),
    /// Is that operation when its only argument is a number: `Number.ToText` without a format.
    OfNumber(ScalarOp),
    /// Reduces a list, or for `Table.RowCount` a table, to one value.
    Aggregate(AggregateOp),
    /// Narrows a group on its way into an aggregate.
    Narrow(Narrowing),
    /// Tests whether its first argument's wall clock lies in the half-open range that this gives
    /// for its second argument, if it has one: `Date.IsInPreviousNDays`, `Date.IsInCurrentYear`.
    Within(RangeOfClock),
}

type RangeOfClock = fn(&dyn Host, Option<i64>) -> Result<(DateTime, DateTime)>;

/// A function that may have a form in SQL and a vector kernel. Its arguments are those of the M
/// function in their order, without optional ones that are null at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalarOp {
    TextLength,
    TextUpper,
    TextLower,
    TextTrim,
    TextTrimStart,
    TextTrimEnd,
    TextStart,
    TextEnd,
    TextMiddle,
    TextRange,
    TextContains,
    TextStartsWith,
    TextEndsWith,
    TextPositionOf,
    /// `Text.Replace` and `Replacer.ReplaceText`.
    TextReplace,
    TextCombine,
    TextPadStart,
    TextPadEnd,
    TextBeforeDelimiter,
    TextAfterDelimiter,
    TextSplit,

    Abs,
    Sign,
    Round,
    RoundUp,
    RoundDown,
    RoundTowardZero,
    RoundAwayFromZero,
    Mod,
    IntegerDivide,
    IsEven,
    IsOdd,
    Power,
    Sqrt,
    Exp,
    Ln,
    Log10,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,

    /// `Text.From`, `Number.From` (to `Double`), `Int16.From` to `Int64.From`,
    /// `Decimal.From`, `Currency.From`, `Logical.From`, `Date.From`, `DateTime.From`,
    /// `DateTimeZone.From`, `Time.From`, `Duration.From`. A second argument is a culture.
    Convert(DataType),
    /// `Number.FromText`, `Date.FromText` and `DateTime.FromText`.
    FromText(DataType),
    /// `Double.From`. It rounds an exact number, which `Number.From` leaves as it is.
    ToDouble,
    /// `DateTime.Date`.
    DateOf,
    /// `DateTime.Time`.
    TimeOf,
    /// `#date`.
    MakeDate,
    /// `Date.Year`, `Time.Hour` and so on.
    Part(DatePart),
    /// `Date.StartOfMonth`, `Time.StartOfHour` and so on.
    StartOf(Period),
    EndOf(Period),
    /// `Date.AddDays` and so on.
    AddPeriods(Period),
    /// `Duration.Days`, `Duration.Hours`, `Duration.Minutes` and `Duration.Seconds`.
    DurationPart(Period),
    /// `Duration.TotalDays` and so on.
    DurationTotal(Period),

    ListContains,
    /// `Replacer.ReplaceValue`, which is lowered to an `if`.
    ReplaceValue,
    /// `Value.Equals`, `Value.Add`, `Value.Subtract`, `Value.Multiply` and `Value.Divide`, which
    /// are lowered to the operator when they name no precision.
    Operator(crate::syntax::ast::BinaryOp),
    /// `Value.NullableEquals`, which is lowered to an `if`.
    NullableEquals,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AggregateOp {
    /// Rows, nulls included: `List.Count` and `Table.RowCount`.
    Count,
    NonNullCount,
    Sum,
    Average,
    Min,
    Max,
    /// The only value, null if there is none, and an error if there are several.
    Single,
    /// The values as a list.
    List,
    /// The rows as a table.
    Rows,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Narrowing {
    /// `List.Distinct` and `Table.Distinct`.
    Distinct,
    /// `List.RemoveNulls`.
    RemoveNulls,
    /// `List.Select` and `Table.SelectRows`.
    Select,
    /// `Table.Column` of a group, and `Record.Field` of a row.
    Column,
}
