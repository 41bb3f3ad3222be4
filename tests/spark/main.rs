//! What is particular to reading from Spark. The corpus, the hazards and the random pipelines run on it too.

#[path = "../support/mod.rs"]
mod support;

mod folding;
mod naming;
mod streams;

use pqfold::{CheckOptions, Session, Verdict};
use support::{Database, Engine, Folder};

const SOURCE: &str = r#"Spark.Tables("lake", SparkProtocol.HTTP)"#;

/// A schema that answers every catalog of the server `lake`.
struct Lake {
    database: Database,
    folder: Folder,
}

impl From<Engine> for Lake {
    fn from(engine: Engine) -> Lake {
        let database = Database::new(engine);
        Lake { folder: project(&database.url), database }
    }
}

fn project(url: &str) -> Folder {
    let folder = Folder::new();
    folder.write("pqfold.toml", format!("[connection.lake]\nserver = \"lake\"\nurl = \"{url}\"\n"));
    folder
}

/// An expression in which the table `t` has its name.
fn over_t(expression: &str) -> String {
    format!(r#"let t = {SOURCE}{{[Item = "t"]}}[Data] in {expression}"#)
}

impl Lake {
    fn value(&self, expression: &str, folds: bool) -> Result<String, String> {
        let mut options = self.folder.options();
        options.no_fold = !folds;
        let value = Session::open(&options).unwrap().evaluate(&over_t(expression));
        value.and_then(|value| value.to_m()).map_err(|error| error.to_string())
    }

    fn verdict(&self, expression: &str) -> Verdict {
        self.folder.write("Q.pq", over_t(expression));
        Session::open(&self.folder.options()).unwrap().check(&CheckOptions::default()).unwrap().queries[0].verdict
    }

    /// The value of an expression that folds fully, which must be the same without folding.
    #[track_caller]
    fn folded(&self, expression: &str) -> String {
        let local = self.value(expression, false).unwrap();
        assert_eq!(self.value(expression, true), Ok(local.clone()), "{expression}");
        assert_eq!(self.verdict(expression), Verdict::Full, "{expression}");
        local.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Makes `t`, with an `id` and the column `s`.
    fn fill(&self, texts: &[&str]) {
        let rows = texts.iter().enumerate().map(|(id, text)| format!("({id}, {})", support::database::text(text)));
        let rows = Vec::from_iter(rows.chain(["(-1, NULL)".to_owned()])).join(", ");
        self.database.execute(&format!("CREATE OR REPLACE VIEW t AS SELECT * FROM (VALUES {rows}) AS v (id, s)"));
    }
}
