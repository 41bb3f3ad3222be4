//! The tables of the settings whose keys are fixed.

pub struct Table {
    pub keys: &'static [&'static str],
    /// Where its keys stand.
    pub home: &'static str,
}

#[rustfmt::skip]
pub const PROJECT: Table = Table {
    keys: &[
        "queries", "timezone", "culture", "week_start", "jobs", "require_folding", "staging", "parameters", "bindings",
        "paths", "workbook", "connection", "query", "target", "exclude", "levels", "line_width",
    ],
    home: "at the top of the file, before the first [table]",
};

pub const CONNECTION: Table = Table {
    keys: &[
        "url",
        "web",
        "graph",
        "headers",
        "user",
        "password",
        "token",
        "api_key",
        "token_url",
        "client_id",
        "client_secret",
        "scope",
        "tenant_id",
        "authentication",
        "account_key",
        "sas",
        "proxy",
        "authority",
        "max_reply_mb",
        "server",
        "cluster",
        "database",
        "lakehouse",
        "warehouse",
        "fabric_sql",
        "text",
        "flavor",
        "formulas",
        "staging_url",
    ],
    home: "under [connection.NAME]",
};

pub const QUERY: Table =
    Table { keys: &["require_folding", "target", "incremental", "destination"], home: "under [query.NAME]" };

pub const INCREMENTAL: Table = Table {
    keys: &["column", "past", "future", "bucket", "change_column", "concluded_only", "detect"],
    home: "under [query.NAME.incremental]",
};

pub const DESTINATION: Table = Table {
    keys: &[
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
    ],
    home: "under [query.NAME.destination]",
};

pub const COLUMN: Table = Table { keys: &["name", "type"], home: "in `columns = { COLUMN = { ... } }`" };

/// Where a key belongs that stands in another table.
pub fn home_of(key: &str) -> Option<String> {
    let tables = [DESTINATION, INCREMENTAL, QUERY, CONNECTION, PROJECT];
    let homes: Vec<&str> = tables.iter().filter(|table| table.keys.contains(&key)).map(|table| table.home).collect();
    (!homes.is_empty()).then(|| homes.join(", or "))
}
