//! The SQL that Spark and Sail share, in a session that has ANSI mode on and is in UTC.
//!
//! A time and a duration are their ticks, and there is no datetimezone.

mod grammar;
mod parse;
mod refresh;
mod syntax;
mod text;

use chrono::Weekday;

use super::types;
use crate::dialect::building::{piped, round_double};
use crate::dialect::fragment::{Binding, Sql, Test, sql};
use crate::dialect::term::{Shape, Term};
use crate::dialect::{Collation, Dialect, Place, Splitting, SqlDialect, Syntax, integer};
use crate::sql::quote;
use crate::value::temporal::{
    TICKS_PER_DAY, TICKS_PER_HOUR, TICKS_PER_MICROSECOND, TICKS_PER_MINUTE, TICKS_PER_SECOND,
};
use crate::value::{Culture, DataType, DatePart, DateTime, Direction, Duration, Period, Rounding, Scalar};

pub const SPARK: Dialect = Dialect(&Spark);

struct Spark;

/// A sum has ten digits more, and Sail lets one of more than 38 wrap round.
const LONGEST_SUMMED: u8 = 28;

/// A value of the type `ty` that fails the statement.
fn raise(problem: &str, ty: &str) -> Sql {
    sql!("CAST(raise_error('pqfold {problem}') AS {ty})")
}

/// Functions take no `BIGINT` for a count, and `DIV` gives one.
fn int(number: &Sql) -> Sql {
    if number.text().parse::<i32>().is_ok() { number.clone() } else { sql!("CAST(#0 AS INT)", number) }
}

fn long(number: &Sql) -> Sql {
    sql!("CAST(#0 AS BIGINT)", number)
}

fn datetime(moment: &Sql) -> Sql {
    sql!("CAST(#0 AS TIMESTAMP_NTZ)", moment)
}

fn date_of(moment: &Term) -> Sql {
    if moment.ty == DataType::Date { moment.sql.clone() } else { sql!("CAST(#0 AS DATE)", moment) }
}

fn microseconds(moment: &Sql) -> Sql {
    sql!("unix_micros(CAST(#0 AS TIMESTAMP))", moment)
}

fn after(moment: &Sql, count: &Sql) -> Sql {
    datetime(&sql!("timestamp_micros(#0 + $1)", microseconds(moment), count))
}

fn day_of_week(moment: &Sql, first_day: Weekday) -> Sql {
    // Sail's `weekday` gives -1 for a Sunday.
    let shift = 6 + Weekday::Sun.days_since(first_day);
    sql!("(dayofweek(#0) + {shift}) % 7", moment)
}

// Sail's `trunc` and `date_trunc` work only in the years that nanoseconds reach.
fn first_day_of(moment: &Term, period: Period, first_day: Weekday) -> Sql {
    let back = |days: Sql| sql!("date_sub(#0, #1)", date_of(moment), days);
    match period {
        Period::Week => back(day_of_week(moment, first_day)),
        Period::Month => back(sql!("day(#0) - 1", moment)),
        Period::Quarter => sql!("make_date(year(#0), quarter(#0) * 3 - 2, 1)", moment),
        Period::Year => back(sql!("dayofyear(#0) - 1", moment)),
        _ => date_of(moment),
    }
}

/// A part of a nested value, which has the Spark type `ty`.
fn part_of(sql: Sql, ty: &str) -> Term {
    let part = Term::column(sql, &types::column(String::new(), ty, true));
    Term { name: None, shape: Shape::Computed, ..part }
}

impl SqlDialect for Spark {
    fn operand(&self, term: &Term) -> Option<Term> {
        let native = term.native.as_deref().unwrap_or_default();
        let sql = match term.native_name() {
            // A comparison would pad the other side.
            "char" => sql!("concat(#0, '')", term),
            _ if types::is_collated(native) => term.collated("UTF8_BINARY"),
            types::OTHER => sql!("CAST(#0 AS STRING)", term),
            "float" => self.cast(term, DataType::Double),
            "timestamp" => datetime(term),
            "time" => {
                long(&sql!("(hour(#0) * 3600 + minute(#0) * 60 + extract(SECOND FROM #0)) * {TICKS_PER_SECOND}", term))
            }
            "interval" => long(&sql!("CAST(CAST(#0 AS INTERVAL SECOND) AS DECIMAL(20,6)) * {TICKS_PER_SECOND}", term)),
            _ if term.ty == DataType::Unknown && term.native.is_some() => return None,
            _ => return Some(term.clone()),
        };
        Some(Term { collation: Collation::Binary, ..term.spelled(sql) })
    }

    fn comparable(&self, term: &Term) -> Option<Sql> {
        Some(term.sql.clone())
    }

    fn compares_as_stored(&self, _number: &Term) -> bool {
        false
    }

    fn literal(&self, value: &Scalar) -> Option<Sql> {
        match value {
            Scalar::Time(time) => Some(long(&integer(time.ticks()))),
            Scalar::Duration(duration) => Some(long(&integer(duration.0))),
            _ => self.constant(value).map(|text| Sql::constant(&text)),
        }
    }

    fn typed_literal(&self, value: &Scalar, _ty: DataType) -> Option<Sql> {
        self.literal(value)
    }

    fn typed_null(&self, _ty: DataType) -> Sql {
        Sql::constant("NULL")
    }

    fn is_logical(&self, term: &Term, value: bool) -> Test {
        Test::Is(if value { term.sql.clone() } else { sql!("NOT $0", term) })
    }

    fn cast(&self, value: &Sql, ty: DataType) -> Sql {
        let name = match ty {
            DataType::Integer { bits: ..=16 } => "SMALLINT",
            DataType::Integer { bits: ..=32 } => "INT",
            DataType::Integer { .. } => "BIGINT",
            DataType::Decimal(shape) => {
                let (precision, scale) = shape.unwrap_or((38, 18));
                &format!("DECIMAL({precision},{scale})")
            }
            DataType::Double => "DOUBLE",
            _ => "STRING",
        };
        sql!("CAST(#0 AS {name})", value)
    }

    // Sail's cast rounds twice if the digits are more than a double holds.
    fn decimal_to_double(&self, decimal: &Term) -> Option<Sql> {
        let direct = self.cast(decimal, DataType::Double);
        let through_text = self.cast(&self.cast(decimal, DataType::Text), DataType::Double);
        Some(match decimal.ty {
            DataType::Decimal(Some((16.., scale @ ..=6))) => {
                let whole_digits = 15 - scale;
                let is_short = sql!("ABS(#0) < 1e{whole_digits}", direct);
                Sql::case(&[(is_short, direct)], Some(&through_text))
            }
            DataType::Decimal(Some((16.., _))) => through_text,
            _ => direct,
        })
    }

    fn row_number(&self, window: &Sql) -> Sql {
        long(window)
    }

    fn can_seek(&self, column: &Term) -> bool {
        column.native_name() != types::OTHER
    }

    fn sought(&self, _column: &Term, value: &str) -> Sql {
        text::constant(value)
    }

    fn shares_collation(&self, left: &Term, right: &Term) -> bool {
        left.native == right.native
    }

    fn text_keys(&self, text: &Term) -> Vec<Sql> {
        vec![text.sql.clone()]
    }

    fn text_key(&self, text: &Term) -> Sql {
        text.sql.clone()
    }

    fn text_order(&self, operand: &Term, by_code_point: bool) -> Sql {
        if by_code_point { operand.sql.clone() } else { text::utf16(operand) }
    }

    fn common_collation(&self) -> Option<&'static str> {
        None
    }

    fn may_be_composite(&self, _column: &Term) -> bool {
        false
    }

    fn nan(&self, number: &Term) -> Option<Sql> {
        (number.may_be_nan && number.ty == DataType::Double).then(|| sql!("CAST('NaN' AS DOUBLE)"))
    }

    fn out_of_range(&self, value: &Term) -> Option<Sql> {
        Some(match (value.ty, value.native_name()) {
            (DataType::Date | DataType::DateTime, _) => {
                sql!("$0 NOT BETWEEN DATE '0001-01-01' AND DATE '9999-12-31'", date_of(value))
            }
            (_, "interval") => {
                sql!("ABS(CAST(CAST(#0 AS INTERVAL SECOND) AS DECIMAL(20,6))) > 922337203685.47758", value)
            }
            _ => return None,
        })
    }

    // A constant of the column's own type lets a scan skip files.
    fn moment_bound(&self, column: &Term, moment: &Scalar) -> Option<(Sql, bool)> {
        let Scalar::DateTime(moment) = moment else { return None };
        let bound = DateTime::from_ticks(moment.ticks() - moment.ticks().rem_euclid(TICKS_PER_MICROSECOND))?;
        let ty = if column.native_name() == "timestamp" { "TIMESTAMP" } else { "TIMESTAMP_NTZ" };
        Some((Sql::constant(&format!("{ty} '{}'", quote::datetime_text(bound))), bound == *moment))
    }

    fn join_nullable(&self, _left: &Term, _right: &Term, keys: &[(Sql, Sql)]) -> Option<Test> {
        Some(Test::all(keys.iter().map(|(left, right)| left.compared("<=>", right))))
    }

    fn narrow(&self, whole: &Term, bits: u8) -> Option<Sql> {
        Some(self.cast(whole, DataType::Integer { bits }))
    }

    fn to_decimal(&self, rounded: &Term, ty: DataType) -> Option<Sql> {
        Some(self.cast(rounded, ty))
    }

    fn divide(&self, dividend: &Sql, divisor: &Sql) -> Option<Sql> {
        Some(dividend.infix("/", divisor, Binding::Product))
    }

    fn remainder(&self, dividend: &Term, divisor: &Term) -> Option<Sql> {
        let double = |number: &Term| match number.ty {
            DataType::Double => Some(number.sql.clone()),
            DataType::Decimal(_) => self.decimal_to_double(number),
            _ => Some(self.cast(number, DataType::Double)),
        };
        Some(double(dividend)?.infix("%", &double(divisor)?, Binding::Product))
    }

    // `FLOOR` of a double is a `BIGINT`, and Sail's `BROUND` of a decimal is a double.
    fn round(&self, number: &Term, digits: u32, rounding: Rounding, ty: DataType) -> Option<Sql> {
        use Direction::{AwayFromZero, Down, ToEven, TowardZero, Up};
        let is_double = number.ty == DataType::Double;
        if is_double && digits > 0 {
            let Rounding::Nearest(tie) = rounding else { return None };
            return round_double(
                number,
                digits,
                tie,
                raise("has a number that is out of range for rounding", "DOUBLE"),
            );
        }
        let typed = |value: Sql| if is_double { value } else { self.cast(&value, ty) };
        let nearest = typed(sql!("ROUND(#0, {digits})", number));
        let either = |test: Sql, then: &Sql, otherwise: &Sql| Sql::case(&[(test, then.clone())], Some(otherwise));
        let (floor, ceiling) = match is_double {
            true => (
                sql!("#0 - CASE WHEN #0 > $1 THEN 1 ELSE 0 END", nearest, number),
                sql!("#0 + CASE WHEN #0 < $1 THEN 1 ELSE 0 END", nearest, number),
            ),
            false => (typed(sql!("FLOOR(#0, {digits})", number)), typed(sql!("CEIL(#0, {digits})", number))),
        };
        let toward = |direction: Direction| match direction {
            Up => ceiling.clone(),
            Down => floor.clone(),
            AwayFromZero => either(sql!("$0 < 0", number), &floor, &ceiling),
            TowardZero | ToEven if is_double => sql!("$0 - $0 % 1", number),
            TowardZero | ToEven => either(sql!("$0 < 0", number), &ceiling, &floor),
        };
        Some(match rounding {
            Rounding::Always(direction) => toward(direction),
            Rounding::Nearest(AwayFromZero) => nearest,
            Rounding::Nearest(ToEven) if is_double => sql!("BROUND(#0)", number),
            Rounding::Nearest(direction) => {
                // Halfway above an even number is the only tie that `ROUND` does not take to even.
                let (zeros, exponent) = ("0".repeat(digits as usize), if is_double { "e0" } else { "" });
                let step = if direction == ToEven { 2 } else { 1 };
                let step = zeros.get(1..).map_or(step.to_string(), |fewer| format!("0.{fewer}{step}"));
                either(sql!("ABS($0 % {step}) = 0.{zeros}5{exponent}", number), &toward(direction), &nearest)
            }
        })
    }

    fn mathematical(&self, name: &str, arguments: &[Term]) -> Option<Sql> {
        let number = arguments.first().filter(|_| name == "sqrt")?;
        let negative = (sql!("$0 < 0", number), raise("has a number that is out of range for a root", "DOUBLE"));
        Some(Sql::case(&[negative], Some(&sql!("SQRT(#0)", number))))
    }

    fn integer_sum(&self, number: &Term, sum: &dyn Fn(&Sql) -> Sql) -> Option<Sql> {
        Some(sum(number))
    }

    fn exact_sum(&self, number: &Term, sum: &dyn Fn(&Sql) -> Sql) -> Option<Sql> {
        match number.ty {
            DataType::Integer { .. } => Some(sum(&self.cast(number, DataType::Decimal(Some((20, 0)))))),
            DataType::Decimal(Some((..=LONGEST_SUMMED, _))) => Some(sum(number)),
            _ => None,
        }
    }

    fn extreme(&self, function: &str, term: &Term) -> Option<Sql> {
        Some(match (term.ty, self.nan(term)) {
            (DataType::Text, _) => sql!("decode({function}(#0), 'UTF-16BE')", text::utf16(term)),
            // M's order has NaN first.
            (_, Some(nan)) if function == "MIN" => {
                Sql::case(&[(sql!("bool_or(isnan(#0))", term), nan)], Some(&sql!("MIN(#0)", term)))
            }
            (_, Some(_)) => sql!("COALESCE(MAX(CASE WHEN NOT isnan(#0) THEN #0 END), MAX(#0))", term),
            _ => sql!("{function}(#0)", term),
        })
    }

    fn last_filled(&self, value: &Sql, order: &Sql) -> Option<Sql> {
        Some(sql!(
            "last_value(#0, TRUE) OVER (ORDER BY #1 ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)",
            value,
            order
        ))
    }

    fn concatenate(&self, parts: &[Term], _size: u32) -> Option<Sql> {
        Some(piped(parts))
    }

    fn length(&self, operand: &Term) -> Option<Sql> {
        Some(sql!("length(#0)", text::units(operand)))
    }

    fn position(&self, operand: &Term, part: &Term) -> Option<Sql> {
        Some(sql!("instr(#0, #1) - 1", text::units(operand), text::units(part)))
    }

    fn slice(&self, operand: &Term, start: Option<&Sql>, count: Option<&Sql>) -> Option<Sql> {
        Some(text::slice(operand, start, count))
    }

    fn find(&self, text: &Term, part: &Term) -> Option<Sql> {
        Some(sql!("instr(#0, #1)", text, part))
    }

    fn substring(&self, text: &Term, start: &Sql, count: Option<&Sql>) -> Option<Sql> {
        Some(match count {
            Some(count) => sql!("substr(#0, #1, #2)", text, start, count),
            None => sql!("substr(#0, #1)", text, start),
        })
    }

    fn contains(&self, text: &Term, part: &Term, place: Place, holds: bool, _is_exact: bool) -> Option<Test> {
        let function = match place {
            Place::Anywhere => "contains",
            Place::Start => "startswith",
            Place::End => "endswith",
        };
        let not = if holds { "" } else { "NOT " };
        Some(Test::Is(sql!("{not}{function}(#0, #1)", text, part)))
    }

    fn change_case(&self, operand: &Term, to_upper: bool, culture: &Culture) -> Option<Sql> {
        (!culture.has_dotless_i() && !culture.name().is_empty()).then(|| text::change_case(operand, to_upper))
    }

    fn trim(&self, operand: &Term, characters: Option<&str>, place: Place) -> Option<Sql> {
        Some(text::trim(operand, characters, place))
    }

    fn replace(&self, text: &Term, old: &Term, new: &Term, _size: u32) -> Option<Sql> {
        Some(sql!("replace(#0, #1, #2)", text, old, new))
    }

    fn split(&self, operand: &Term, how: &Splitting) -> Option<Term> {
        let mut pieces = text::split(operand, how)?;
        if operand.nullable && how.takes_null {
            pieces = sql!("COALESCE(#0, array(CAST(NULL AS STRING)))", pieces);
        }
        Some(part_of(pieces, "array<string>"))
    }

    fn parse_integer(&self, text: &Term) -> Option<(Sql, Sql)> {
        Some(parse::integer(text))
    }

    fn parse_number(&self, text: &Term, culture: &Culture, rounds: bool) -> Option<Sql> {
        Some(parse::number(text, culture, rounds))
    }

    fn parse_moment(&self, text: &Term, ty: DataType, culture: &Culture) -> Option<Sql> {
        parse::moment(text, ty, culture)
    }

    fn field_names(&self, record: &Term) -> Option<Vec<String>> {
        Some(types::fields(record.native.as_deref()?)?.into_iter().map(|(name, _)| name).collect())
    }

    fn field(&self, record: &Term, name: &str) -> Option<Term> {
        let mut fields = types::fields(record.native.as_deref()?)?;
        fields.retain(|(own, _)| own.to_lowercase() == name.to_lowercase());
        let [(_, ty)] = fields.as_slice() else { return None };
        let field = sql!("$0.#1", record, Sql::constant(&quote::identifier(SPARK, name)));
        self.keeps_name(name).then(|| Term { name: Some(name.into()), ..part_of(field, ty) })
    }

    fn item(&self, list: &Term, index: u32) -> Option<Term> {
        Some(part_of(sql!("get(#0, {index})", list), types::item(list.native.as_deref()?)?))
    }

    fn unnest(&self, list: &Term, alias: &str) -> Option<(Sql, Sql, Term)> {
        let item = part_of(Sql::varying(&format!("{alias}.item")), types::item(list.native.as_deref()?)?);
        let clause = sql!("LATERAL VIEW OUTER posexplode(#0) {alias} AS place, item", list);
        Some((clause, Sql::varying(&format!("{alias}.place")), item))
    }

    fn convert_moment(&self, moment: &Term, ty: DataType) -> Option<Sql> {
        let day = TICKS_PER_DAY / TICKS_PER_MICROSECOND;
        Some(match ty {
            DataType::Date => date_of(moment),
            DataType::Time if moment.ty == DataType::Time => moment.sql.clone(),
            DataType::Time => sql!("pmod(#0, {day}) * {TICKS_PER_MICROSECOND}", microseconds(moment)),
            _ => datetime(moment),
        })
    }

    fn combine(&self, date: &Term, time: &Term) -> Option<Sql> {
        let is_finer = matches!(time.constant(), Some(Scalar::Time(it)) if it.ticks() % TICKS_PER_MICROSECOND != 0);
        (!is_finer).then(|| after(&datetime(date), &sql!("$0 DIV {TICKS_PER_MICROSECOND}", time)))
    }

    fn make_date(&self, year: &Term, month: &Term, day: &Term) -> Option<Sql> {
        Some(sql!("make_date(#0, #1, #2)", int(year), int(month), int(day)))
    }

    fn part(&self, moment: &Term, part: DatePart, first_day: Weekday) -> Option<Sql> {
        let ticks = || self.convert_moment(moment, DataType::Time);
        let is_time = moment.ty == DataType::Time;
        Some(match part {
            DatePart::Year => sql!("year(#0)", moment),
            DatePart::Quarter => sql!("quarter(#0)", moment),
            DatePart::Month => sql!("month(#0)", moment),
            DatePart::Day => sql!("day(#0)", moment),
            DatePart::DayOfYear => sql!("dayofyear(#0)", moment),
            DatePart::DayOfWeek => day_of_week(moment, first_day),
            DatePart::Hour if is_time => sql!("$0 DIV {TICKS_PER_HOUR}", moment),
            DatePart::Hour => sql!("hour(#0)", moment),
            DatePart::Minute if is_time => sql!("($0 % {TICKS_PER_HOUR}) DIV {TICKS_PER_MINUTE}", moment),
            DatePart::Minute => sql!("minute(#0)", moment),
            DatePart::Second => sql!("CAST($0 % {TICKS_PER_MINUTE} AS DOUBLE) / {TICKS_PER_SECOND}", ticks()?),
            DatePart::WeekOfYear | DatePart::DaysInMonth => return None,
        })
    }

    fn start_of(&self, moment: &Term, period: Period, first_day: Weekday) -> Option<Sql> {
        let day = first_day_of(moment, period, first_day);
        let hour = TICKS_PER_HOUR / TICKS_PER_MICROSECOND;
        Some(match (moment.ty, period) {
            (DataType::Date, _) => day,
            (DataType::Time, _) | (_, Period::Minute | Period::Second) => return None,
            (_, Period::Hour) => after(&datetime(&day), &sql!("hour(#0) * {hour}", moment)),
            _ => datetime(&day),
        })
    }

    // A datetime's end is a tick before midnight, which is finer than a microsecond.
    fn end_of(&self, moment: &Term, period: Period, first_day: Weekday) -> Option<Sql> {
        let first = first_day_of(moment, period, first_day);
        (moment.ty == DataType::Date).then(|| match period {
            Period::Week => sql!("date_add(#0, 6)", first),
            Period::Month => sql!("last_day(#0)", moment),
            Period::Quarter => sql!("last_day(add_months(#0, 2))", first),
            Period::Year => sql!("last_day(add_months(#0, 11))", first),
            _ => first,
        })
    }

    fn add_periods(&self, moment: &Term, count: &Term, is_days: bool) -> Option<Sql> {
        let function = if is_days { "date_add" } else { "add_months" };
        let day = sql!("{function}(#0, #1)", date_of(moment), int(count));
        let clock = sql!("pmod(#0, #1)", microseconds(moment), integer(TICKS_PER_DAY / TICKS_PER_MICROSECOND));
        Some(if moment.ty == DataType::Date { day } else { after(&datetime(&day), &clock) })
    }

    fn add_duration(&self, moment: &Term, Duration(ticks): Duration) -> Option<Sql> {
        (ticks % TICKS_PER_MICROSECOND == 0).then(|| after(moment, &integer(ticks / TICKS_PER_MICROSECOND)))
    }

    fn days_between(&self, later: &Term, earlier: &Term) -> Option<Sql> {
        Some(sql!("datediff(#0, #1)", later, earlier))
    }

    fn difference(&self, later: &Term, earlier: &Term) -> Option<Sql> {
        Some(match later.ty {
            DataType::Time => later.infix("-", earlier, Binding::Sum),
            _ => sql!("(#0 - #1) * {TICKS_PER_MICROSECOND}", microseconds(later), microseconds(earlier)),
        })
    }

    fn duration_of_days(&self, days: &Term) -> Option<Sql> {
        Some(sql!("$0 * {TICKS_PER_DAY}", days))
    }

    fn ticks(&self, duration: &Term) -> Option<Sql> {
        Some(duration.sql.clone())
    }
}
