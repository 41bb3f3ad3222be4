//! Spark's rules, constants and clauses.

use std::fmt::Write;

use sqlparser::ast::Query;

use super::Spark;
use super::grammar::Grammar;
use crate::connectors::spark::types;
use crate::dialect::building::scientific;
use crate::dialect::{
    Clauses, ColumnSchema, FullJoin, Limits, MixedDecimals, Moments, Names, NullOrder, NumberTypes, Paging, Rows,
    Semantics, Snapshots, Syntax, TextSearch, ZeroDivisor,
};
use crate::sql::quote::datetime_text;
use crate::value::temporal::TICKS_PER_MICROSECOND;
use crate::value::{Number, Scalar};

impl Syntax for Spark {
    fn names(&self) -> Names {
        Names { title: "Spark SQL", language: "spark", flavor: "spark" }
    }

    fn semantics(&self) -> Semantics {
        Semantics {
            nulls: NullOrder::Lowest,
            zero_divisor: ZeroDivisor::Fails,
            number_types: NumberTypes::ByColumn,
            has_unbounded_decimals: false,
            mixed_decimals: MixedDecimals::Rounded,
            has_singles: true,
            moments: Moments::Typed,
            text_search: TextSearch::Exact,
            snapshots: Snapshots::Unshared,
            is_cluster: true,
            reshapes_tables: false,
            nulls_joined_moments: true,
            limits: Limits { longest_name: 255, columns: 2000, height: 100, cases: 30, list_items: 20_000, rows: 1000 },
        }
    }

    fn clauses(&self) -> Clauses {
        Clauses {
            quotes: ['`', '`'],
            has_schemas: true,
            has_catalogs: true,
            paging: Paging::Limit { all: None },
            most_rows: i32::MAX as u64,
            any_order: "1",
            // Sail's usual frame cannot sort by bytes.
            numbering_frame: " ROWS UNBOUNDED PRECEDING",
            sorts_by_unselected_totals: false,
            rows: Rows::NamedValues,
            full_join: FullJoin::OnAnything,
            has_keys_in_having: false,
            count: "COUNT",
            whole_division: "DIV",
            nullable: "",
        }
    }

    // A cluster may replace `${name}` anywhere in a statement.
    fn keeps_name(&self, name: &str) -> bool {
        !name.contains("${")
    }

    // Two quotes are not one before Spark 4.1: they end a text and start the next.
    fn quoted_text(&self, text: &str) -> String {
        let mut quoted = String::from("'");
        for character in text.chars() {
            let is_hidden = character.is_control()
                || (character.is_whitespace() && character != ' ')
                || matches!(character, '\u{FDD0}'..='\u{FDEF}');
            let _ = match character {
                '\'' | '\\' => write!(quoted, "\\{character}"),
                _ if is_hidden || (character == '{' && quoted.ends_with('$')) => {
                    write!(quoted, "\\u{:04X}", u32::from(character))
                }
                '\u{10FFFF}' => quoted.write_str(r"\U0010FFFF"),
                _ => quoted.write_char(character),
            };
        }
        quoted + "'"
    }

    fn constant(&self, value: &Scalar) -> Option<String> {
        Some(match value {
            Scalar::Null => "NULL".to_owned(),
            Scalar::Logical(logical) => if *logical { "TRUE" } else { "FALSE" }.to_owned(),
            Scalar::Number(Number::Integer(integer)) => integer.to_string(),
            Scalar::Number(Number::Decimal(decimal)) => decimal.to_string(),
            Scalar::Number(Number::Double(double)) => double.is_finite().then(|| scientific(*double))?,
            Scalar::Text(text) => self.quoted_text(text),
            Scalar::Binary(bytes) => format!("X'{}'", hex::encode_upper(bytes)),
            Scalar::Date(date) => format!("DATE '{date}'"),
            Scalar::DateTime(moment) if moment.ticks() % TICKS_PER_MICROSECOND == 0 => {
                format!("TIMESTAMP_NTZ '{}'", datetime_text(*moment))
            }
            Scalar::Time(_) | Scalar::DateTime(_) | Scalar::DateTimeZone(_) | Scalar::Duration(_) => return None,
        })
    }

    fn readable(&self, value: &str, column: &ColumnSchema) -> Option<String> {
        match column.native_name() {
            "variant" => Some(format!("to_json({value})")),
            types::OTHER => Some(format!("CAST({value} AS STRING)")),
            _ => None,
        }
    }

    fn placeholder(&self, number: usize) -> String {
        format!(":p{number}")
    }

    fn grammar(&self) -> &'static dyn sqlparser::dialect::Dialect {
        &Grammar
    }

    fn declaration(&self, _name: &str, _value: &Scalar, _constant: &str) -> Option<String> {
        None
    }

    fn objection_to_nesting(&self, _query: &Query) -> Option<&'static str> {
        None
    }
}
