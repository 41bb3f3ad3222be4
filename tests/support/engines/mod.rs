//! What the tests need of each engine. They are listed in `test-on/src/lib.rs`.

pub mod delta;
mod mariadb;
mod mysql;
mod postgres;
pub mod spark;
mod sqlite;
mod sqlserver;

use pqfold::Dialect;

use super::database::{Database, text};

test_on::engines!();

/// Removes a database when it is dropped.
pub type Owner = Box<dyn Send>;

/// One open connection, through the engine's own driver and not through pqfold.
pub trait Connection: Send {
    /// Runs statements, and gives the rows of the last as texts. Names stand in double quotes.
    fn run(&self, sql: &str) -> Result<Vec<Vec<Option<String>>>, String>;
}

/// How a source is spoken to.
pub struct Language {
    pub dialect: Dialect,
    /// As `--dialect` and the headers of the corpus write it.
    pub name: &'static str,
    /// As the manual writes it.
    pub title: &'static str,
    /// Parses each statement again.
    pub grammar: &'static dyn sqlparser::dialect::Dialect,
}

pub trait Driver {
    /// The URL of a new, empty database.
    fn create(&self) -> (String, Owner);

    fn connect(&self, url: &str) -> Box<dyn Connection>;

    /// `None` if it is only a destination.
    fn language(&self) -> Option<Language>;

    /// Its spelling of a column type, with any constraints, that is written for PostgreSQL.
    fn column_type(&self, ty: &str) -> String {
        ty.to_owned()
    }

    /// The type of a text column that compares without regard to case.
    fn caseless_text(&self, _database: &Database) -> &'static str {
        "varchar(20)"
    }

    /// Gives `name type` for each column of a table in the default schema.
    fn columns_query(&self, table: &str) -> String {
        format!(
            "SELECT concat(column_name, ' ', data_type) FROM information_schema.columns WHERE table_name = {} \
             ORDER BY ordinal_position",
            text(table)
        )
    }
}

impl Engine {
    /// Each language once, whether or not a server that speaks it is there.
    pub fn languages() -> Vec<Language> {
        let mut languages: Vec<Language> = Engine::SOURCES.iter().map(|engine| engine.language()).collect();
        languages.dedup_by_key(|language| language.dialect);
        languages
    }

    pub fn language(self) -> Language {
        self.driver().language().unwrap_or_else(|| panic!("{self:?} is no source"))
    }

    /// The source from which tests load it.
    pub fn source(self) -> Engine {
        if Engine::SOURCES.contains(&self) && self != Engine::Spark { self } else { Engine::Sqlite }
    }
}
