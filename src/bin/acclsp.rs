//! The command line of `acclsp`.

mod generating;

use std::process::ExitCode;

use clap::Parser;

/// The language server for OpenACC and OpenMP directives. An editor starts it, and talks to it on stdin and
/// stdout.
#[derive(Parser)]
#[command(name = "acclsp", version)]
struct Arguments {
    /// Accepted for the editors that pass it; there is no other transport
    #[arg(long)]
    stdio: bool,
}

fn main() -> std::io::Result<ExitCode> {
    generating::parse::<Arguments>();
    accinst_lsp::serve()
}
