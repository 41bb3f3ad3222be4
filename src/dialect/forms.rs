//! The SQL for M's operators and functions.

use chrono::Weekday;

use super::fragment::{Sql, Test};
use super::term::Term;
use super::{RefreshSql, Syntax};
use crate::value::{Culture, DataType, DatePart, Duration, Period, Rounding, Scalar, Text};

/// Where in a text another is looked for.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Anywhere,
    Start,
    End,
}

/// How a text is cut at a delimiter.
#[derive(Clone)]
pub struct Splitting {
    pub delimiter: Text,
    /// Whether a quote anywhere opens a stretch in which delimiters do not count, as in CSV.
    pub has_quotes: bool,
    /// Whether only the first delimiter counts, or with `from_end` the last.
    pub is_once: bool,
    pub from_end: bool,
    /// Whether null is one piece, null.
    pub takes_null: bool,
}

/// A form gives M's value or fails the statement. One that gives `None` does not fold.
///
/// Unless a method says otherwise, its terms have been through [`SqlDialect::operand`], and its result
/// is null when one of them is.
pub trait SqlDialect: Syntax + RefreshSql {
    // What every engine states.

    /// A source's column as a value of a type that computes as M's does.
    fn operand(&self, term: &Term) -> Option<Term>;

    /// A column or an operand that is no text, as something that compares as it does in M.
    fn comparable(&self, term: &Term) -> Option<Sql>;

    /// Whether a column of numbers that needs a cast to compute with can be compared without it, and so by its index.
    fn compares_as_stored(&self, number: &Term) -> bool;

    /// The constant as the database writes it where something else gives it its type.
    fn literal(&self, value: &Scalar) -> Option<Sql>;

    /// The constant with the type `ty`, whatever is around it.
    fn typed_literal(&self, value: &Scalar, ty: DataType) -> Option<Sql>;

    /// A null that can stand for a value of `ty` in any part of a `UNION`.
    fn typed_null(&self, ty: DataType) -> Sql;

    fn is_logical(&self, term: &Term, value: bool) -> Test;

    /// Casts to a type of number, or a whole number to text.
    fn cast(&self, value: &Sql, ty: DataType) -> Sql;

    /// `ROW_NUMBER() OVER (...)` as a signed integer.
    fn row_number(&self, window: &Sql) -> Sql;

    /// Whether a source's column equals a text at least when they are identical, so that an index
    /// can find the candidates.
    fn can_seek(&self, column: &Term) -> bool;

    /// A constant that an index on `column` can find.
    fn sought(&self, column: &Term, text: &str) -> Sql;

    /// Whether two columns of text can be compared as they are stored.
    fn shares_collation(&self, left: &Term, right: &Term) -> bool;

    /// Values that are all equal just when two texts are identical.
    fn text_keys(&self, text: &Term) -> Vec<Sql>;

    /// One such value.
    fn text_key(&self, text: &Term) -> Sql;

    /// A value that sorts as the text does in M. `by_code_point` says that the other side has no
    /// character that UTF-8 and UTF-16 sort differently.
    fn text_order(&self, text: &Term, by_code_point: bool) -> Sql;

    /// The collation to give texts of different ones, if they would clash in one expression.
    fn common_collation(&self) -> Option<&'static str>;

    // Values that only some engines have. Each says whether it does.

    /// Whether a source's column may be of a type with fields.
    fn may_be_composite(&self, column: &Term) -> bool;

    /// The constant NaN, if `number` may be that. The engine takes it for the greatest number, and equal to itself.
    fn nan(&self, number: &Term) -> Option<Sql>;

    /// The test that a read gives an error cell for the value, as for a date after the year 9999.
    /// `None` if the engine has no such values of that type.
    fn out_of_range(&self, value: &Term) -> Option<Sql>;

    // Faster ways to compare.

    /// The last value up to `moment` that a column can hold, and whether it is `moment` itself.
    fn moment_bound(&self, _column: &Term, _moment: &Scalar) -> Option<(Sql, bool)> {
        None
    }

    /// Keys that are equal or both null, in a form that a join can hash or seek. `left` and `right` are as stored.
    fn join_nullable(&self, _left: &Term, _right: &Term, _keys: &[(Sql, Sql)]) -> Option<Test> {
        None
    }

    /// If a source's column is of a type for GUIDs, whether a read spells them in upper case.
    fn guids_are_upper(&self, _column: &Term) -> Option<bool> {
        None
    }

    // Numbers.

    /// Where each value has its own type, the test that this one is an integer.
    fn is_held_as_integer(&self, _number: &Sql) -> Option<Sql> {
        None
    }

    /// The nearest double, if neither a cast nor arithmetic with a double can be trusted to give it.
    fn decimal_to_double(&self, _decimal: &Term) -> Option<Sql> {
        None
    }

    /// Fails the statement for a number that does not fit in `bits`.
    fn narrow(&self, _whole: &Term, _bits: u8) -> Option<Sql> {
        None
    }

    /// A double that has been rounded to the scale of the decimal `ty`, as that.
    fn to_decimal(&self, _rounded: &Term, _ty: DataType) -> Option<Sql> {
        None
    }

    /// Divides doubles, and fails the statement for a zero divisor.
    fn divide(&self, _dividend: &Sql, _divisor: &Sql) -> Option<Sql> {
        None
    }

    /// The remainder of any two numbers in double precision. It fails the statement for a zero divisor.
    fn remainder(&self, _dividend: &Term, _divisor: &Term) -> Option<Sql> {
        None
    }

    /// The same of two integers, as an integer.
    fn whole_remainder(&self, _dividend: &Term, _divisor: &Term) -> Option<Sql> {
        None
    }

    /// Of a decimal or a double, as a value of the type `ty`.
    fn round(&self, _number: &Term, _digits: u32, _rounding: Rounding, _ty: DataType) -> Option<Sql> {
        None
    }

    /// A function of doubles, such as `ln` or `atan2`, if it gives M's result to the last digit. Of a server's
    /// own functions, IEEE 754 promises that only for `sqrt`. It fails the statement where M gives NaN.
    fn mathematical(&self, _name: &str, _arguments: &[Term]) -> Option<Sql> {
        None
    }

    /// The total of integers of up to 32 bits, in 64. `sum` writes the aggregate of a value.
    fn integer_sum(&self, _number: &Term, _sum: &dyn Fn(&Sql) -> Sql) -> Option<Sql> {
        None
    }

    /// The total of decimals or larger integers, with every digit.
    fn exact_sum(&self, _number: &Term, _sum: &dyn Fn(&Sql) -> Sql) -> Option<Sql> {
        None
    }

    /// `MIN` or `MAX` in M's order.
    fn extreme(&self, _function: &str, _term: &Term) -> Option<Sql> {
        None
    }

    /// The last `value` that is not null, up to this row in `order`.
    fn last_filled(&self, _value: &Sql, _order: &Sql) -> Option<Sql> {
        None
    }

    // Texts.

    /// `size` is the most units that the result may have.
    fn concatenate(&self, _parts: &[Term], _size: u32) -> Option<Sql> {
        None
    }

    /// In UTF-16 units, as are the next two.
    fn length(&self, _text: &Term) -> Option<Sql> {
        None
    }

    /// -1 if it is not there.
    fn position(&self, _text: &Term, _part: &Term) -> Option<Sql> {
        None
    }

    /// `count` units, or all, from `start` or else from the end.
    fn slice(&self, _text: &Term, _start: Option<&Sql>, _count: Option<&Sql>) -> Option<Sql> {
        None
    }

    /// From 1, in the database's own characters, and 0 if it is not there. `part` is not empty.
    fn find(&self, _text: &Term, _part: &Term) -> Option<Sql> {
        None
    }

    /// From 1, in the database's own characters.
    fn substring(&self, _text: &Term, _start: &Sql, _count: Option<&Sql>) -> Option<Sql> {
        None
    }

    /// The test that `part` is in `text`, or else that it is not.
    fn contains(&self, _text: &Term, _part: &Term, _place: Place, _holds: bool, _is_exact: bool) -> Option<Test> {
        None
    }

    fn change_case(&self, _text: &Term, _to_upper: bool, _culture: &Culture) -> Option<Sql> {
        None
    }

    /// Removes `characters`, or else white space.
    fn trim(&self, _text: &Term, _characters: Option<&str>, _place: Place) -> Option<Sql> {
        None
    }

    fn replace(&self, _text: &Term, _old: &Term, _new: &Term, _size: u32) -> Option<Sql> {
        None
    }

    /// The list of the pieces.
    fn split(&self, _text: &Term, _how: &Splitting) -> Option<Term> {
        None
    }

    // Values that are spelled as texts. A blank text is null, and one that a form cannot read fails the statement.

    /// The test that the text is a whole number that is plain to read, and that number in 64 bits.
    fn parse_integer(&self, _text: &Term) -> Option<(Sql, Sql)> {
        None
    }

    /// As a double. Unless it `rounds`, it does not read a number of which M would keep more digits.
    fn parse_number(&self, _text: &Term, _culture: &Culture, _rounds: bool) -> Option<Sql> {
        None
    }

    fn parse_moment(&self, _text: &Term, _ty: DataType, _culture: &Culture) -> Option<Sql> {
        None
    }

    // Records and lists. These terms are as they are stored, and a part of null is null.

    /// `None` if it is no record.
    fn field_names(&self, _record: &Term) -> Option<Vec<String>> {
        None
    }

    /// One of [`SqlDialect::field_names`].
    fn field(&self, _record: &Term, _name: &str) -> Option<Term> {
        None
    }

    /// Counted from 0, and null after the end. `None` if it is no list.
    fn item(&self, _list: &Term, _index: u32) -> Option<Term> {
        None
    }

    /// What ends a `FROM` to give a row for each item, or one row if there is none; the item's place; and the item.
    fn unnest(&self, _list: &Term, _alias: &str) -> Option<(Sql, Sql, Term)> {
        None
    }

    // Dates and times. A moment is a date or a datetime.

    /// A datetimezone as a datetime: on its own clock, or else in UTC.
    fn wall_clock(&self, _zoned: &Term, _is_own: bool) -> Option<Sql> {
        None
    }

    /// A moment as a date, a datetime or a time.
    fn convert_moment(&self, _moment: &Term, _ty: DataType) -> Option<Sql> {
        None
    }

    fn combine(&self, _date: &Term, _time: &Term) -> Option<Sql> {
        None
    }

    /// Fails the statement if there is no such day.
    fn make_date(&self, _year: &Term, _month: &Term, _day: &Term) -> Option<Sql> {
        None
    }

    /// Of a moment or a time. The week of the year and the days in a month are built from others.
    fn part(&self, _moment: &Term, _part: DatePart, _first_day: Weekday) -> Option<Sql> {
        None
    }

    fn start_of(&self, _moment: &Term, _period: Period, _first_day: Weekday) -> Option<Sql> {
        None
    }

    fn end_of(&self, _moment: &Term, _period: Period, _first_day: Weekday) -> Option<Sql> {
        None
    }

    /// Adds an integer number of days, or else of months.
    fn add_periods(&self, _moment: &Term, _count: &Term, _is_days: bool) -> Option<Sql> {
        None
    }

    /// Of a datetime.
    fn add_duration(&self, _moment: &Term, _duration: Duration) -> Option<Sql> {
        None
    }

    fn days_between(&self, _later: &Term, _earlier: &Term) -> Option<Sql> {
        None
    }

    /// The duration between two times, datetimes or datetimezones.
    fn difference(&self, _later: &Term, _earlier: &Term) -> Option<Sql> {
        None
    }

    fn duration_of_days(&self, _days: &Term) -> Option<Sql> {
        None
    }

    fn ticks(&self, _duration: &Term) -> Option<Sql> {
        None
    }
}
