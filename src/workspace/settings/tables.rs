//! The tables of the settings whose keys are fixed.

use super::web::NOT_TEXTS;
use crate::connectors::WEB_KEYS;

pub struct Table {
    keys: &'static [&'static [&'static str]],
    /// Where its keys stand.
    pub home: &'static str,
}

impl Table {
    pub fn keys(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.keys.iter().copied().flatten().copied()
    }

    pub fn has(&self, key: &str) -> bool {
        self.keys().any(|own| own == key)
    }
}

#[rustfmt::skip]
pub const PROJECT: Table = Table {
    keys: &[&[
        "queries", "timezone", "culture", "week_start", "jobs", "require_folding", "staging", "parameters", "bindings",
        "paths", "workbook", "connection", "query", "target", "exclude", "levels", "line_width",
    ]],
    home: "at the top of the file, before the first [table]",
};

#[rustfmt::skip]
pub const CONNECTION: Table = Table {
    keys: &[WEB_KEYS, NOT_TEXTS, &[
        "server", "cluster", "database", "lakehouse", "warehouse", "fabric_sql", "text", "flavor", "formulas", "staging_url",
    ]],
    home: "under [connection.NAME]",
};

pub const QUERY: Table =
    Table { keys: &[&["require_folding", "target", "incremental", "destination"]], home: "under [query.NAME]" };

pub const INCREMENTAL: Table = Table {
    keys: &[&["column", "past", "future", "bucket", "change_column", "concluded_only", "detect"]],
    home: "under [query.NAME.incremental]",
};

pub const DESTINATION: Table = Table {
    keys: &[&[
        "connection",
        "table",
        "file",
        "method",
        "schema",
        "key",
        "watermark",
        "lookback",
        "exclude",
        "columns",
        "indexes",
    ]],
    home: "under [query.NAME.destination]",
};

pub const COLUMN: Table = Table { keys: &[&["name", "type"]], home: "in `columns = { COLUMN = { ... } }`" };

/// Where a key belongs that stands in another table.
pub fn home_of(key: &str) -> Option<String> {
    let tables = [DESTINATION, INCREMENTAL, QUERY, CONNECTION, PROJECT];
    let homes: Vec<&str> = tables.iter().filter(|table| table.has(key)).map(|table| table.home).collect();
    (!homes.is_empty()).then(|| homes.join(", or "))
}
