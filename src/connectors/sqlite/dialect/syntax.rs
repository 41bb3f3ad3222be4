//! SQLite's rules, constants and clauses.

use sqlparser::ast::Query;
use sqlparser::dialect::SQLiteDialect;

use super::Sqlite;
use crate::dialect::building::{digits, quoted};
use crate::dialect::{
    Clauses, ColumnSchema, FullJoin, Limits, MixedDecimals, Moments, Names, NullOrder, NumberTypes, Paging, Rows,
    Semantics, Snapshots, Syntax, TextSearch, ZeroDivisor,
};
use crate::sql::quote::{datetime_text, datetimezone_text};
use crate::value::{Number, Scalar};

impl Syntax for Sqlite {
    fn names(&self) -> Names {
        Names { title: "SQLite", language: "sqlite", flavor: "sqlite" }
    }

    fn semantics(&self) -> Semantics {
        Semantics {
            nulls: NullOrder::Lowest,
            zero_divisor: ZeroDivisor::GivesNull,
            number_types: NumberTypes::ByValue,
            has_unbounded_decimals: true,
            mixed_decimals: MixedDecimals::Exact,
            has_singles: false,
            moments: Moments::Texts,
            text_search: TextSearch::Exact,
            snapshots: Snapshots::Shared,
            is_cluster: false,
            reshapes_tables: true,
            nulls_joined_moments: true,
            limits: Limits {
                longest_name: 128,
                columns: 1900,
                height: 400,
                cases: 100,
                list_items: 20_000,
                rows: 1000,
            },
        }
    }

    fn clauses(&self) -> Clauses {
        Clauses {
            quotes: ['"', '"'],
            has_schemas: false,
            has_catalogs: false,
            paging: Paging::Limit { all: Some("-1") },
            rows: Rows::NumberedValues,
            most_rows: u64::MAX,
            any_order: "(SELECT NULL)",
            numbering_frame: "",
            sorts_by_unselected_totals: true,
            full_join: FullJoin::OnAnything,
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
        if text.contains('\0') {
            format!("({})", quoted(text).replace('\0', "' || char(0) || '"))
        } else {
            quoted(text)
        }
    }

    fn constant(&self, value: &Scalar) -> Option<String> {
        Some(match value {
            Scalar::Null => "NULL".to_owned(),
            Scalar::Logical(logical) => u8::from(*logical).to_string(),
            Scalar::Number(Number::Integer(integer)) => integer.to_string(),
            Scalar::Number(Number::Decimal(decimal)) => decimal.to_string(),
            Scalar::Number(Number::Double(double)) if double.is_nan() => return None,
            Scalar::Number(Number::Double(f64::INFINITY)) => "9e999".to_owned(),
            Scalar::Number(Number::Double(f64::NEG_INFINITY)) => "-9e999".to_owned(),
            Scalar::Number(Number::Double(double)) => digits(*double),
            Scalar::Text(text) => self.quoted_text(text),
            Scalar::Binary(bytes) => format!("X'{}'", hex::encode_upper(bytes)),
            Scalar::Date(date) => format!("'{date}'"),
            Scalar::Time(time) => format!("'{time}'"),
            Scalar::DateTime(moment) => format!("'{}'", datetime_text(*moment)),
            Scalar::DateTimeZone(moment) => format!("'{}'", datetimezone_text(*moment)),
            Scalar::Duration(duration) => duration.0.to_string(),
        })
    }

    fn readable(&self, _value: &str, _column: &ColumnSchema) -> Option<String> {
        None
    }

    fn placeholder(&self, number: usize) -> String {
        format!(":p{number}")
    }

    fn grammar(&self) -> &'static dyn sqlparser::dialect::Dialect {
        &SQLiteDialect {}
    }

    fn declaration(&self, _name: &str, _value: &Scalar, _constant: &str) -> Option<String> {
        None
    }

    fn objection_to_nesting(&self, _query: &Query) -> Option<&'static str> {
        None
    }
}
