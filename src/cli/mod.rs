//! The commands, and all printing.

mod affected;
mod check;
mod demo;
mod destination_check;
mod display;
mod doctor;
mod eval;
mod explain;
mod extract;
mod flags;
mod fmt;
mod graph;
mod init;
mod lock;
mod lsp;
mod memory;
mod output;
mod parse;
mod planning;
mod refresh;
mod render;
mod repl;
mod report;
mod signals;
mod sink;
mod snapshot;
mod sql;
mod status;
mod test;
mod verify;
mod workflow;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::diagnostic::Problem;
use flags::Flags;

/// Deep M grows the stack as it needs to. This spares the libraries that do not.
const STACK_BYTES: usize = 256 << 20;

const EXAMPLES: &str = "\
Examples:
  pqfold demo                        See it all work on made-up data
  pqfold check .                     Does every query here fold?
  pqfold sql Orders                  Print the SQL of a query
  pqfold eval -e 'List.Sum({1..9})'  Evaluate M

Exit codes: 0 done, 1 a check, evaluation or refresh failed, 2 wrong usage or settings.";

/// Runs Power Query M, checks that it folds to SQL, and refreshes tables incrementally.
#[derive(Parser)]
#[command(name = "pqfold", version, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Arguments),
    Init(init::Arguments),
    Extract(extract::Arguments),
    Eval(eval::Arguments),
    Parse(parse::Arguments),
    Fmt(fmt::Arguments),
    Sql(sql::Arguments),
    Explain(explain::Arguments),
    Check(check::Arguments),
    Test(test::Arguments),
    Snapshot(snapshot::Arguments),
    Lock(lock::Arguments),
    Graph(graph::Arguments),
    Report(report::Arguments),
    Refresh(refresh::Arguments),
    Status(status::Arguments),
    Verify(verify::Arguments),
    Doctor(doctor::Arguments),
    Repl(repl::Arguments),
    Lsp(lsp::Arguments),
    /// Print the script that completes pqfold's commands in a shell
    #[command(after_help = "Example:\n  pqfold completions bash > ~/.local/share/bash-completion/completions/pqfold")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Whether the command found all to be well. `false` and an error both exit with 1, or 2 for usage.
type Outcome = Result<bool, Problem>;

/// The `pqfold` program.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !crate::value::decoding::is_decoding() {
            report_panic(panic);
        }
    }));
    memory::watch();
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || match run(cli) {
        Ok(passed) => u8::from(!passed),
        Err(problem) => {
            render::report(&signals::explain(&problem));
            1 + u8::from(problem.is_usage())
        }
    });
    match worker {
        Ok(worker) => worker.join().map_or(ExitCode::FAILURE, ExitCode::from),
        Err(error) => {
            output::note(&format!("pqfold cannot start a thread: {error}"));
            ExitCode::FAILURE
        }
    }
}

fn run(Cli { command, flags }: Cli) -> Outcome {
    match command {
        Some(Command::Eval(arguments)) => eval::run(&arguments, &flags),
        Some(Command::Refresh(arguments)) => refresh::run(&arguments, &flags),
        Some(Command::Status(arguments)) => status::run(&arguments, &flags),
        Some(Command::Parse(arguments)) => parse::run(&arguments, &flags),
        Some(Command::Fmt(arguments)) => fmt::run(&arguments, &flags),
        Some(Command::Sql(arguments)) => sql::run(&arguments, &flags),
        Some(Command::Explain(arguments)) => explain::run(&arguments, &flags),
        Some(Command::Check(arguments)) => check::run(&arguments, &flags),
        Some(Command::Test(arguments)) => test::run(&arguments, &flags),
        Some(Command::Snapshot(arguments)) => snapshot::run(&arguments, &flags),
        Some(Command::Lock(arguments)) => lock::run(&arguments, &flags),
        Some(Command::Init(arguments)) => init::run(&arguments, &flags),
        Some(Command::Extract(arguments)) => extract::run(&arguments, &flags),
        Some(Command::Graph(arguments)) => graph::run(&arguments, &flags),
        Some(Command::Report(arguments)) => report::run(&arguments, &flags),
        Some(Command::Demo(arguments)) => demo::run(&arguments, &flags),
        Some(Command::Verify(arguments)) => verify::run(&arguments, &flags),
        Some(Command::Doctor(arguments)) => doctor::run(&arguments, &flags),
        Some(Command::Repl(arguments)) => repl::run(&arguments, &flags),
        Some(Command::Lsp(arguments)) => lsp::run(&arguments, &flags),
        None if std::io::IsTerminal::is_terminal(&std::io::stdin()) => repl::run(&repl::Arguments::default(), &flags),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "pqfold", &mut script);
            output::print(&String::from_utf8_lossy(&script)).map(|()| true)
        }
        None => {
            Cli::command().error(clap::error::ErrorKind::MissingSubcommand, "name a command; --help lists them").exit()
        }
    }
}
