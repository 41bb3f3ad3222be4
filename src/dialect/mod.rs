//! What an engine states about its SQL. Each engine implements [`SqlDialect`] in its own folder.
//!
//! Nothing here has a default that writes SQL, so no engine inherits another's rule: what every
//! statement needs is a compile error to leave out, and any other form that is left out does not fold.

pub mod building;
mod forms;
pub mod fragment;
mod language;
mod refresh;
mod schema;
mod semantics;
mod syntax;
pub mod term;

use std::fmt;
use std::ops::Deref;

pub use building::integer;
pub use forms::{Place, Splitting, SqlDialect};
pub use language::Language;
pub use refresh::RefreshSql;
pub use schema::{Collation, ColumnSchema, TableName};
pub use semantics::{
    Limits, MixedDecimals, Moments, NullOrder, NumberTypes, Semantics, Snapshots, TextSearch, ZeroDivisor,
};
pub use syntax::{Clauses, FullJoin, Names, Paging, Rows, Syntax};

/// The SQL that a source speaks.
#[derive(Clone, Copy)]
pub struct Dialect(pub &'static dyn SqlDialect);

impl Dialect {
    pub fn is_like(self, other: Dialect) -> bool {
        Language::Sql(self).is_like(Language::Sql(other))
    }
}

impl Deref for Dialect {
    type Target = dyn SqlDialect;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl PartialEq for Dialect {
    fn eq(&self, other: &Dialect) -> bool {
        self.names().flavor == other.names().flavor
    }
}

impl Eq for Dialect {}

impl fmt::Debug for Dialect {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.names().flavor)
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.names().title)
    }
}
