//! `pqfold lsp`.

use std::process::Command;

use super::{Flags, Outcome};
use crate::diagnostic::Diagnostic;
use crate::lsp;
use crate::workspace::Options;

/// Serve an editor: diagnostics, SQL on hover, completion, rename and formatting
#[derive(clap::Args)]
#[command(
    after_help = "An editor starts it, and speaks the Language Server Protocol on its standard input and output.\n\n\
                        Example, for Neovim:\n  \
                        vim.lsp.config('pqfold', { cmd = { 'pqfold', 'lsp' }, filetypes = { 'powerquery', 'tmdl' } })"
)]
pub struct Arguments {
    /// Many editors pass it to every server.
    #[arg(long, hide = true)]
    stdio: bool,
    #[arg(long, hide = true)]
    worker: bool,
}

pub fn run(arguments: &Arguments, flags: &Flags) -> Outcome {
    let options = Options { project: flags.project.clone(), ..flags.options(&[])? };
    let served = match arguments.worker {
        true => lsp::work(options).map(|()| true),
        false => std::env::current_exe().and_then(|program| {
            let mut worker = Command::new(program);
            worker.args(std::env::args_os().skip(1)).arg("--worker");
            lsp::serve(worker)
        }),
    };
    served.map_err(|error| Diagnostic::usage(format!("the conversation with the editor has failed: {error}")).into())
}
