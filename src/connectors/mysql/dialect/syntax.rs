//! MySQL's rules, constants and clauses. Each means the same in every `sql_mode` that a session keeps.

use sqlparser::ast::Query;
use sqlparser::dialect::MySqlDialect;

use super::MySql;
use crate::dialect::building::{quoted, scientific};
use crate::dialect::{
    Clauses, ColumnSchema, FullJoin, Limits, MixedDecimals, Moments, Names, NullOrder, NumberTypes, Paging, Rows,
    Semantics, Snapshots, Syntax, TextSearch, ZeroDivisor,
};
use crate::sql::quote::datetime_text;
use crate::value::temporal::TICKS_PER_MICROSECOND;
use crate::value::{Number, Scalar, Time};

impl Syntax for MySql {
    fn names(&self) -> Names {
        Names { title: "MySQL", language: "mysql", flavor: "mysql" }
    }

    fn semantics(&self) -> Semantics {
        Semantics {
            nulls: NullOrder::Lowest,
            zero_divisor: ZeroDivisor::GivesNull,
            number_types: NumberTypes::ByColumn,
            has_unbounded_decimals: false,
            mixed_decimals: MixedDecimals::Exact,
            has_singles: true,
            moments: Moments::Typed,
            text_search: TextSearch::ByCollation,
            snapshots: Snapshots::Unshared,
            is_cluster: false,
            reshapes_tables: true,
            // MySQL 9.6 gives `YEAR` of such a constant in every row.
            nulls_joined_moments: false,
            limits: Limits { longest_name: 64, columns: 1000, height: 150, cases: 50, list_items: 20_000, rows: 200 },
        }
    }

    fn clauses(&self) -> Clauses {
        Clauses {
            quotes: ['`', '`'],
            has_schemas: true,
            has_catalogs: false,
            paging: Paging::Limit { all: Some("9223372036854775807") },
            // The two servers spell `VALUES` differently.
            rows: Rows::Selects,
            most_rows: u64::MAX,
            any_order: "(SELECT NULL)",
            numbering_frame: "",
            sorts_by_unselected_totals: true,
            full_join: FullJoin::Absent,
            has_keys_in_having: false,
            count: "COUNT",
            whole_division: "DIV",
            nullable: " NULL",
        }
    }

    fn keeps_name(&self, name: &str) -> bool {
        name.trim() == name && name.chars().all(|character| character.len_utf16() == 1)
    }

    // What a backslash means depends on `sql_mode`.
    fn quoted_text(&self, text: &str) -> String {
        if text.contains(['\\', '\0']) { format!("_utf8mb4 X'{}'", hex::encode_upper(text)) } else { quoted(text) }
    }

    fn constant(&self, value: &Scalar) -> Option<String> {
        let is_held = |time: Time| time.ticks() % TICKS_PER_MICROSECOND == 0;
        Some(match value {
            Scalar::Null => "NULL".to_owned(),
            Scalar::Logical(logical) => u8::from(*logical).to_string(),
            Scalar::Number(Number::Integer(integer)) => integer.to_string(),
            Scalar::Number(Number::Decimal(decimal)) => decimal.to_string(),
            Scalar::Number(Number::Double(double)) => double.is_finite().then(|| scientific(*double))?,
            Scalar::Text(text) => self.quoted_text(text),
            Scalar::Binary(bytes) => format!("X'{}'", hex::encode_upper(bytes)),
            Scalar::Date(date) => format!("DATE '{date}'"),
            Scalar::Time(time) if is_held(*time) => format!("TIME '{time}'"),
            Scalar::DateTime(moment) if is_held(moment.time()) => format!("TIMESTAMP '{}'", datetime_text(*moment)),
            Scalar::Time(_) | Scalar::DateTime(_) | Scalar::DateTimeZone(_) | Scalar::Duration(_) => return None,
        })
    }

    // MariaDB sends a `bit` as its bytes or as its digits, depending on the plan.
    fn readable(&self, value: &str, column: &ColumnSchema) -> Option<String> {
        (column.native_name() == "bit").then(|| format!("CAST({value} AS UNSIGNED)"))
    }

    fn placeholder(&self, number: usize) -> String {
        format!("@p{number}")
    }

    fn grammar(&self) -> &'static dyn sqlparser::dialect::Dialect {
        &MySqlDialect {}
    }

    fn declaration(&self, _name: &str, _value: &Scalar, _constant: &str) -> Option<String> {
        None
    }

    fn objection_to_nesting(&self, _query: &Query) -> Option<&'static str> {
        None
    }
}
