//! `pqfold eval`.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use super::display::Viewport;
use super::workflow::Escape;
use super::{Flags, Outcome, output, sink};
use crate::api::{Session, Value, Vectors};
use crate::connect::{
    self,
    file::{self, TableWriter, WriteError},
};
use crate::diagnostic::{Diagnostic, Problem};
use crate::library;
use crate::plan::Relation;
use crate::syntax::Span;
use crate::value::{self, Data};
use crate::workspace::Options;

const EXAMPLES: &str = "\
Examples:
  pqfold eval -e 'Text.Upper(\"hello\")'
  pqfold eval Orders --limit 10
  pqfold eval queries/Orders.pq --format json --output orders.json";

/// Endings that promise what the default format is not.
const OTHER_FORMATS: [&str; 9] = ["xlsm", "xlsb", "xls", "tsv", "jsonl", "ndjson", "xml", "gz", "zip"];

/// How many rows a terminal is shown without `--limit`.
const ROWS_ON_A_TERMINAL: usize = 40;

/// Evaluate a query, a file or an expression
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A file or a query name
    #[arg(required_unless_present_any = ["expression", "query"], conflicts_with = "expression")]
    target: Option<String>,
    /// M to evaluate, which sees the project's queries
    #[arg(short, long, value_name = "EXPR", allow_hyphen_values = true, conflicts_with = "query")]
    expression: Option<String>,
    /// The member to evaluate, when the target holds several
    #[arg(long, value_name = "NAME")]
    query: Option<String>,
    /// How to write the result [default: by the ending of --output, or else table]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// In CSV, what becomes of a text that a spreadsheet would run as a formula
    #[arg(long, value_enum, default_value_t = Formulas::Guard)]
    formulas: Formulas,
    /// Write to this file, which is replaced only if all goes well
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Take only the first rows of a table, or items of a list
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Run every step locally
    #[arg(long)]
    no_fold: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    M,
    Json,
    Csv,
    Parquet,
    Arrow,
    Xlsx,
}

impl Format {
    fn escape(self) -> Escape {
        match self {
            Format::Table | Format::Csv => Escape::Space,
            Format::M => Escape::M,
            Format::Json => Escape::Json,
            Format::Parquet | Format::Arrow | Format::Xlsx => Escape::Refuse,
        }
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Formulas {
    /// Put an apostrophe before it
    Guard,
    /// Write it as it is
    Keep,
}

pub fn run(arguments: &Arguments, flags: &Flags) -> Outcome {
    let format = arguments.format()?;
    let target = arguments.target.as_ref().or(arguments.query.as_ref());
    let options = flags.options(target.cloned().as_slice())?;
    let session =
        Session::open(&Options { no_fold: arguments.no_fold, expression: arguments.expression.clone(), ..options })?;
    let value = match &arguments.expression {
        Some(expression) => session.evaluate(expression)?,
        None => session.query(&chosen(&session, arguments.query.as_deref())?)?,
    };
    let value = Value::of(&value.evaluation, limited(&value.inner, arguments.limit))?;
    match &arguments.output {
        Some(path) => sink::to_file(path, |out| write(&value, format, arguments, out))?,
        None => sink::to_stdout(format.escape(), |out| write(&value, format, arguments, out))?,
    }
    Ok(true)
}

/// The id of the one query that the target and `--query` leave.
fn chosen(session: &Session, name: Option<&str>) -> Result<String, Problem> {
    let selected = &session.project.selected;
    let names = || selected.iter().map(|query| query.name.as_str());
    let is_named =
        |id: &str, name: &str| id.strip_suffix(name).is_some_and(|start| start.is_empty() || start.ends_with('/'));
    let mut matching = selected.iter().filter(|query| name.is_none_or(|name| is_named(&query.id, name)));
    let (first, second) = (matching.next(), matching.next());
    if let Some(file) = session.project.damaged().find(|_| first.is_none() || name.is_none()) {
        return Err(file.problem.clone());
    }
    match (first, second, name) {
        (Some(only), None, _) => Ok(only.id.clone()),
        (None, _, Some(name)) => {
            Err(Diagnostic::usage(format!("the target has no query called `{name}`")).suggest(name, names()).into())
        }
        (None, _, None) => Err(Diagnostic::usage("the target holds no query").into()),
        (Some(first), Some(_), _) => {
            let problem = Diagnostic::usage("the target holds several queries, so --query must choose one");
            Err(problem.help(format!("For example: --query '{}'", first.id)).suggest("", names()).into())
        }
    }
}

fn limited(value: &value::Value, limit: Option<usize>) -> value::Result<value::Value> {
    Ok(match (value.data(), limit) {
        (Data::Table(_), Some(limit)) => Relation::from_value(value)?.slice(0, Some(limit as u64), Span::NONE).into(),
        (Data::List(list), Some(_)) => list.slice(0, limit).into(),
        _ => value.clone(),
    })
}

impl Arguments {
    fn format(&self) -> Result<Format, Problem> {
        let ending = self.output.as_ref().and_then(|path| path.extension()?.to_str()).map(str::to_lowercase);
        let format = match (self.format, ending.as_deref().unwrap_or_default()) {
            (Some(format), _) => format,
            (None, "pq") => Format::M,
            (None, ending) if OTHER_FORMATS.contains(&ending) => {
                let problem = Diagnostic::usage(format!("pqfold writes no .{ending} files"));
                return Err(problem
                    .help("End the name in .csv, .json, .parquet, .arrow or .xlsx, or give --format.")
                    .into());
            }
            (None, ending) => clap::ValueEnum::from_str(ending, false).unwrap_or(Format::Table),
        };
        let is_workbook = matches!(ending.as_deref(), Some("xlsx" | "xlsm" | "xlsb"));
        if let Some(path) =
            self.output.as_ref().filter(|path| is_workbook && path.metadata().is_ok_and(|old| old.len() > 0))
            && std::fs::File::open(path).ok().and_then(file::own_rows).is_none()
        {
            let problem = Diagnostic::usage(format!("{} is a workbook that someone else has saved", path.display()));
            return Err(problem.help("All of it would be replaced. Give another name, or delete it first.").into());
        }
        if matches!(format, Format::Parquet | Format::Arrow | Format::Xlsx) && self.goes_to_a_terminal() {
            return Err(Diagnostic::usage("this format is not text").help("Name a file with --output.").into());
        }
        Ok(format)
    }

    fn goes_to_a_terminal(&self) -> bool {
        self.output.is_none() && std::io::stdout().is_terminal()
    }
}

fn write(value: &Value, format: Format, arguments: &Arguments, out: &mut dyn Write) -> Result<(), Problem> {
    let explained = |error: value::Error| value.evaluation.problem(&error);
    let (text, error) = match format {
        Format::Table => {
            let viewport = match arguments.goes_to_a_terminal() {
                true => Viewport::of_stdout(arguments.limit.or(Some(ROWS_ON_A_TERMINAL))),
                false => Viewport { width: None, rows: None },
            };
            match value.as_str() {
                Some(text) => (output::inert(text).into_owned(), None),
                None => viewport
                    .show(&value.inner)
                    .map(|shown| (output::inert(&shown.text).into_owned(), shown.error))
                    .map_err(explained)?,
            }
        }
        Format::M => (value.to_m()?, None),
        Format::Json => library::json::write(&value.inner, out).map(|()| (String::new(), None)).map_err(explained)?,
        Format::Csv => {
            let formulas = match arguments.formulas {
                Formulas::Guard => file::Formulas::Guard,
                Formulas::Keep => file::Formulas::Keep,
            };
            return write_rows(value, file::Format::Csv(formulas), out);
        }
        Format::Parquet => return write_rows(value, file::Format::Parquet, out),
        Format::Arrow => return write_rows(value, file::Format::Arrow, out),
        Format::Xlsx => return write_rows(value, file::Format::Xlsx, out),
    };
    writeln!(out, "{text}")
        .and_then(|()| out.flush())
        .map_err(|error| Diagnostic::file("write", "the result", error))?;
    error.map_or(Ok(()), |error| Err(explained(error)))
}

fn write_rows(value: &Value, format: file::Format, out: &mut dyn Write) -> Result<(), Problem> {
    let failed = |error: WriteError| value::Error::from(value::Failure::from(error));
    let write = || {
        let table = Relation::from_value(&value.inner)
            .map_err(|error| error.with_help("This format holds a table. Table.FromValue makes one of any value."))?;
        let fields: Vec<connect::Field> = table
            .fields()?
            .iter()
            .map(|field| connect::Field { name: field.name.to_string(), ty: field.facts.ty })
            .collect();
        let mut writer = TableWriter::new(format, &fields, out)?;
        for batch in Vectors::of(&table)? {
            writer.write(&batch?).map_err(failed)?;
        }
        writer.finish().map(drop).map_err(failed)
    };
    write().map_err(|error: value::Error| value.evaluation.problem(&error))
}
