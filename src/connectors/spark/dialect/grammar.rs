//! sqlparser's grammar of Spark SQL, with the backslashes that Spark reads in a text.

use std::any::TypeId;

use sqlparser::ast::Expr;
use sqlparser::dialect::{Dialect, SparkSqlDialect};
use sqlparser::parser::{Parser, ParserError};

#[derive(Debug)]
pub struct Grammar;

macro_rules! as_in_spark {
    ($($name:ident($($argument:ident: $ty:ty)?)),*) => {
        $(fn $name(&self $(, $argument: $ty)?) -> bool {
            SparkSqlDialect.$name($($argument)?)
        })*
    };
}

impl Dialect for Grammar {
    fn dialect(&self) -> TypeId {
        SparkSqlDialect.dialect()
    }

    fn supports_string_literal_backslash_escape(&self) -> bool {
        true
    }

    fn supports_table_versioning(&self) -> bool {
        true
    }

    fn parse_infix(&self, parser: &mut Parser, left: &Expr, precedence: u8) -> Option<Result<Expr, ParserError>> {
        SparkSqlDialect.parse_infix(parser, left, precedence)
    }

    as_in_spark!(
        is_delimited_identifier_start(character: char),
        is_identifier_start(character: char),
        is_identifier_part(character: char),
        supports_filter_during_aggregation(),
        supports_group_by_expr(),
        supports_group_by_with_modifier(),
        supports_lambda_functions(),
        supports_select_wildcard_except(),
        supports_struct_literal(),
        supports_nested_comments(),
        supports_long_type_as_bigint(),
        supports_values_as_table_factor(),
        require_interval_qualifier(),
        supports_bang_not_operator(),
        supports_select_item_multi_column_alias(),
        supports_cte_without_as()
    );
}
