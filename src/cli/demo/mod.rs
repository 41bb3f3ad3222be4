//! `pqfold demo`.

mod shop;

use std::path::{Path, PathBuf};

use clap::Parser;

use super::{Cli, Flags, Outcome, output};
use crate::api::Session;
use crate::diagnostic::{Diagnostic, Problem};
use crate::workspace::Options;

const FOLDER: &str = "pqfold-demo";
const DATABASE: &str = "shop.db";

const FILES: [(&str, &str); 6] = [
    ("pqfold.toml", include_str!("pqfold.toml")),
    ("queries/Orders.pq", include_str!("Orders.pq")),
    ("queries/Customers.pq", include_str!("Customers.pq")),
    ("queries/RevenueByCountry.pq", include_str!("RevenueByCountry.pq")),
    ("tests/Orders.test.pq", include_str!("Orders.test.pq")),
    ("tests/RevenueByCountry.test.pq", include_str!("RevenueByCountry.test.pq")),
];

const NEXT: &str = "  \
  pqfold explain Customers           why a step does not fold
  pqfold eval RevenueByCountry       run a query
  pqfold test                        run the tests in tests/, with no connection
  pqfold status                      the buckets that are loaded
  pqfold verify                      compare folded with local, and destination with source
  pqfold snapshot --update           record each query's SQL, so that a change shows in review
  pqfold repl                        try M on these queries";

/// Write a sample project, check it, refresh it, change its source and refresh again
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pqfold demo\n  pqfold demo my-first-project")]
pub struct Arguments {
    /// A new or empty folder [default: pqfold-demo]
    dir: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, flags: &Flags) -> Outcome {
    let folder = arguments.dir.clone().unwrap_or_else(free_folder);
    if !is_free(&folder) {
        let problem = Diagnostic::usage(format!("{} is not empty, and the demo overwrites nothing", folder.display()));
        return Err(problem.help("Name a new folder.").into());
    }
    let now = Session::open(&Options { project: None, ..flags.options(&[])? })?.project.now.local().naive();
    let database = folder.join(DATABASE);
    let unwritten = |error: rusqlite::Error| Diagnostic::file("write", database.display(), error);
    FILES.iter().try_for_each(|(name, text)| write(&folder.join(name), text))?;
    shop::create(&database, now).map_err(unwritten)?;
    output::line(&format!(
        "Wrote {}: three M queries, and a made-up shop with {} orders.\n\
         The queries name a SQL Server, and the SQLite file {DATABASE} stands in for it.",
        folder.display(),
        indicatif::HumanCount(shop::ORDERS.into()),
    ))?;

    let mut flags = flags.clone();
    flags.project = Some(folder.clone());
    let show = |story: &str, command: &str| {
        output::line(&format!("\n{story}\n\n$ {command}"))?;
        let (cli, mut flags) = (Cli::parse_from(command.split(' ')), flags.clone());
        flags.verbose |= cli.flags.verbose;
        super::run(Cli { flags, ..cli })
    };
    let mut is_ok = show("1. The tables' schemas go into a file, so that a check needs no database.", "pqfold lock")?;
    is_ok &= show("2. Which queries fold? This opens no connection.", "pqfold check -v")?;
    is_ok &= show("3. Orders becomes one T-SQL statement, with the filter for its window.", "pqfold sql Orders")?;
    is_ok &= show("4. The first refresh loads every monthly bucket.", "pqfold refresh")?;
    shop::change(&database, now).map_err(unwritten)?;
    is_ok &= show(
        "5. An old order is corrected and a new one arrives. Only their months are read again.",
        "pqfold refresh",
    )?;
    output::line(&format!("\nTry next:\n\n  cd {}\n{NEXT}", folder.display()))?;
    Ok(is_ok)
}

fn is_free(folder: &Path) -> bool {
    !folder.exists() || folder.read_dir().is_ok_and(|mut entries| entries.next().is_none())
}

/// An earlier demo may hold the user's edits, so it stays.
fn free_folder() -> PathBuf {
    let numbered = (2..u32::MAX).map(|number| format!("{FOLDER}-{number}"));
    [FOLDER.to_owned()]
        .into_iter()
        .chain(numbered)
        .map(PathBuf::from)
        .find(|folder| is_free(folder))
        .unwrap_or_default()
}

fn write(path: &Path, text: &str) -> Result<(), Problem> {
    let written = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, text));
    written.map_err(|error| Diagnostic::file("write", path.display(), error).into())
}
