//! T-SQL's rules, constants and clauses.

use std::fmt::Write;

use sqlparser::ast::{Query, SetExpr};
use sqlparser::dialect::MsSqlDialect;

use super::{Flavor, Tsql};
use crate::dialect::building::scientific;
use crate::dialect::{
    Clauses, ColumnSchema, FullJoin, Limits, MixedDecimals, Moments, Names, NullOrder, NumberTypes, Paging, Rows,
    Semantics, Snapshots, Syntax, TextSearch, ZeroDivisor,
};
use crate::sql::quote::{datetime_text, datetimezone_text};
use crate::value::{Number, Scalar, text};

impl Syntax for Tsql {
    fn names(&self) -> Names {
        let flavor = match self.0 {
            Flavor::SqlServer => "sqlserver",
            Flavor::Azure => "azure",
            Flavor::Synapse => "synapse",
            Flavor::Fabric => "fabric",
        };
        Names { title: "T-SQL", language: "tsql", flavor }
    }

    fn semantics(&self) -> Semantics {
        Semantics {
            nulls: NullOrder::Lowest,
            zero_divisor: ZeroDivisor::Fails,
            number_types: NumberTypes::ByColumn,
            has_unbounded_decimals: false,
            mixed_decimals: MixedDecimals::Exact,
            has_singles: true,
            moments: Moments::Typed,
            text_search: TextSearch::ByCollation,
            snapshots: Snapshots::Unshared,
            is_cluster: false,
            reshapes_tables: self.0 != Flavor::Fabric,
            nulls_joined_moments: true,
            limits: Limits {
                longest_name: 128,
                columns: 1000,
                height: 250,
                cases: 10,
                list_items: 2000,
                rows: if self.0 == Flavor::Synapse { 200 } else { 1000 },
            },
        }
    }

    fn clauses(&self) -> Clauses {
        Clauses {
            quotes: ['[', ']'],
            has_schemas: true,
            has_catalogs: false,
            paging: if self.0 == Flavor::Synapse { Paging::Top } else { Paging::TopOrOffset },
            rows: if self.0 == Flavor::Synapse { Rows::Selects } else { Rows::NamedValues },
            most_rows: u64::MAX,
            any_order: "(SELECT NULL)",
            numbering_frame: "",
            sorts_by_unselected_totals: true,
            full_join: FullJoin::OnAnything,
            has_keys_in_having: true,
            count: "COUNT_BIG",
            whole_division: "/",
            nullable: " NULL",
        }
    }

    fn keeps_name(&self, _name: &str) -> bool {
        true
    }

    fn quoted_text(&self, value: &str) -> String {
        let mut sql = String::from("N'");
        let mut pieces = 1;
        let mut previous = None;
        for (_, read) in text::characters(value) {
            let character = read.unwrap_or('\0');
            let unit = (character == '\0').then(|| read.err().unwrap_or(0));
            match unit {
                Some(unit) => {
                    let _ = write!(sql, "' + NCHAR({unit}) + N'");
                    pieces += 1;
                }
                // T-SQL drops a backslash together with the line break after it.
                None if previous == Some('\\') && matches!(character, '\r' | '\n') => {
                    let _ = write!(sql, "' + N'{character}");
                    pieces += 1;
                }
                None if character == '\'' => sql.push_str("''"),
                None => sql.push(character),
            }
            previous = Some(character);
        }
        sql.push('\'');
        match pieces {
            1 => sql,
            // Without an unbounded operand, `+` cuts its result at 4,000 units.
            _ if text::length(value) > 4000 => {
                let unbounded = if self.0 == Flavor::Fabric { "varchar(max)" } else { "nvarchar(max)" };
                format!("(CAST(N'' AS {unbounded}) + {sql})")
            }
            _ => format!("({sql})"),
        }
    }

    fn constant(&self, value: &Scalar) -> Option<String> {
        Some(match value {
            Scalar::Null => "NULL".to_owned(),
            Scalar::Logical(logical) => u8::from(*logical).to_string(),
            Scalar::Number(Number::Integer(integer)) => integer.to_string(),
            Scalar::Number(Number::Decimal(decimal)) => decimal.to_string(),
            Scalar::Number(Number::Double(double)) => double.is_finite().then(|| scientific(*double))?,
            Scalar::Text(text) => self.quoted_text(text),
            Scalar::Binary(bytes) => format!("0x{}", hex::encode_upper(bytes)),
            Scalar::Date(date) => format!("CAST('{date}' AS date)"),
            Scalar::Time(time) => format!("CAST('{time}' AS time)"),
            Scalar::DateTime(moment) => format!("CAST('{}' AS datetime2)", datetime_text(*moment)),
            Scalar::DateTimeZone(moment) => format!("CAST('{}' AS datetimeoffset)", datetimezone_text(*moment)),
            Scalar::Duration(_) => return None,
        })
    }

    // The driver rounds `money`, misreads UTF-8 and cannot decode a spatial type.
    fn readable(&self, value: &str, column: &ColumnSchema) -> Option<String> {
        match column.native_name() {
            "money" | "smallmoney" => Some(format!("CAST({value} AS decimal(19,4))")),
            "char" | "varchar" | "text" | "hierarchyid" | "geography" | "geometry" => {
                Some(format!("CAST({value} AS nvarchar(max))"))
            }
            _ => None,
        }
    }

    fn placeholder(&self, number: usize) -> String {
        format!("@p{number}")
    }

    fn grammar(&self) -> &'static dyn sqlparser::dialect::Dialect {
        &MsSqlDialect {}
    }

    fn declaration(&self, name: &str, value: &Scalar, constant: &str) -> Option<String> {
        Some(format!("DECLARE @{name} {} = {constant};\n", variable_type(value)))
    }

    fn objection_to_nesting(&self, query: &Query) -> Option<&'static str> {
        let is_limited =
            query.limit_clause.is_some() || matches!(&*query.body, SetExpr::Select(select) if select.top.is_some());
        (query.with.is_some() || query.for_clause.is_some() || (query.order_by.is_some() && !is_limited))
            .then_some("T-SQL takes no WITH, FOR or bare ORDER BY in a subquery")
    }
}

fn variable_type(value: &Scalar) -> String {
    let name = match value {
        Scalar::Logical(_) => "bit",
        Scalar::Number(Number::Integer(_)) => "bigint",
        Scalar::Number(Number::Decimal(decimal)) => return format!("decimal(38,{})", decimal.scale()),
        Scalar::Number(_) => "float",
        Scalar::Date(_) => "date",
        Scalar::Time(_) => "time",
        Scalar::DateTime(_) => "datetime2",
        Scalar::DateTimeZone(_) => "datetimeoffset",
        Scalar::Binary(_) => "varbinary(max)",
        Scalar::Null | Scalar::Text(_) | Scalar::Duration(_) => "nvarchar(max)",
    };
    name.to_owned()
}
