//! PostgreSQL's rules, constants and clauses.

use sqlparser::ast::Query;
use sqlparser::dialect::PostgreSqlDialect;

use super::Postgres;
use crate::dialect::building::{digits, quoted};
use crate::dialect::{
    Clauses, ColumnSchema, FullJoin, Limits, MixedDecimals, Moments, Names, NullOrder, NumberTypes, Paging, Rows,
    Semantics, Snapshots, Syntax, TextSearch, ZeroDivisor,
};
use crate::sql::quote::{datetime_text, datetimezone_text};
use crate::value::temporal::TICKS_PER_MICROSECOND;
use crate::value::{Duration, Number, Scalar, Time};

impl Syntax for Postgres {
    fn names(&self) -> Names {
        Names { title: "PostgreSQL", language: "postgres", flavor: "postgres" }
    }

    fn semantics(&self) -> Semantics {
        Semantics {
            nulls: NullOrder::Highest,
            zero_divisor: ZeroDivisor::Fails,
            number_types: NumberTypes::ByColumn,
            has_unbounded_decimals: true,
            mixed_decimals: MixedDecimals::Exact,
            has_singles: true,
            moments: Moments::Typed,
            text_search: TextSearch::Exact,
            snapshots: Snapshots::Shared,
            is_cluster: false,
            reshapes_tables: true,
            nulls_joined_moments: true,
            limits: Limits { longest_name: 63, columns: 1500, height: 800, cases: 100, list_items: 20_000, rows: 1000 },
        }
    }

    fn clauses(&self) -> Clauses {
        Clauses {
            quotes: ['"', '"'],
            has_schemas: true,
            has_catalogs: false,
            paging: Paging::Limit { all: None },
            rows: Rows::NamedValues,
            most_rows: u64::MAX,
            any_order: "(SELECT NULL)",
            numbering_frame: "",
            sorts_by_unselected_totals: true,
            full_join: FullJoin::OnEqualities,
            has_keys_in_having: true,
            count: "COUNT",
            whole_division: "/",
            nullable: "",
        }
    }

    fn keeps_name(&self, _name: &str) -> bool {
        true
    }

    fn quoted_text(&self, text: &str) -> String {
        match text.contains('\\') {
            // This form means the same whatever `standard_conforming_strings` is.
            true => format!("E{}", quoted(&text.replace('\\', "\\\\"))),
            false => quoted(text).replace('\0', "' || chr(0) || '"),
        }
    }

    fn constant(&self, value: &Scalar) -> Option<String> {
        Some(match value {
            Scalar::Null => "NULL".to_owned(),
            Scalar::Logical(logical) => if *logical { "TRUE" } else { "FALSE" }.to_owned(),
            Scalar::Number(Number::Integer(integer)) => integer.to_string(),
            Scalar::Number(Number::Decimal(decimal)) => decimal.to_string(),
            Scalar::Number(Number::Double(double)) if double.is_finite() => digits(*double),
            Scalar::Number(Number::Double(double)) if double.is_nan() => "CAST('NaN' AS double precision)".to_owned(),
            Scalar::Number(Number::Double(double)) => {
                format!("CAST('{}Infinity' AS double precision)", sign(*double < 0.0))
            }
            Scalar::Text(text) if text.contains('\0') => return None,
            Scalar::Text(text) => self.quoted_text(text),
            Scalar::Binary(bytes) => format!("decode('{}', 'hex')", hex::encode(bytes)),
            Scalar::Date(date) => format!("DATE '{date}'"),
            Scalar::Time(time) if is_held(*time) => format!("TIME '{time}'"),
            Scalar::DateTime(moment) if is_held(moment.time()) => format!("TIMESTAMP '{}'", datetime_text(*moment)),
            Scalar::DateTimeZone(moment) if is_held(moment.local().time()) => {
                format!("TIMESTAMPTZ '{}'", datetimezone_text(*moment))
            }
            Scalar::Time(_) | Scalar::DateTime(_) | Scalar::DateTimeZone(_) => return None,
            Scalar::Duration(duration) => interval(*duration)?,
        })
    }

    fn readable(&self, _value: &str, _column: &ColumnSchema) -> Option<String> {
        None
    }

    fn placeholder(&self, number: usize) -> String {
        format!("${number}")
    }

    fn grammar(&self) -> &'static dyn sqlparser::dialect::Dialect {
        &PostgreSqlDialect {}
    }

    fn declaration(&self, _name: &str, _value: &Scalar, _constant: &str) -> Option<String> {
        None
    }

    fn objection_to_nesting(&self, _query: &Query) -> Option<&'static str> {
        None
    }
}

fn sign(negative: bool) -> &'static str {
    if negative { "-" } else { "" }
}

fn is_held(time: Time) -> bool {
    time.ticks() % TICKS_PER_MICROSECOND == 0
}

/// In hours, since a PostgreSQL day is not always 24 of them.
fn interval(duration: Duration) -> Option<String> {
    let (days, time) = duration.magnitude();
    let clock = is_held(time).then(|| time.to_string())?;
    let (_, minutes) = clock.split_once(':')?;
    Some(format!("INTERVAL '{}{:02}:{minutes}'", sign(duration.0 < 0), days * 24 + u64::from(time.hour())))
}
