//! What the commands have in common.

use std::io::{ErrorKind, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use accinst_driver::Settings;
use accinst_instrumentor::Kind;
use anyhow::{Context, Result};

/// The exit status for bad usage, or for input that cannot be handled.
pub(crate) const TROUBLE: u8 = 2;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum TextOrJson {
    Text,
    Json,
}

#[derive(Default, clap::Args)]
#[command(next_help_heading = "What to time (also in accinst.toml)")]
pub(crate) struct Filters {
    /// Only the files, or the folders, that match
    #[arg(long, value_name = "GLOB")]
    file: Vec<String>,
    /// Not the files, or the folders, that match
    #[arg(long, value_name = "GLOB")]
    exclude_file: Vec<String>,
    /// Only the functions that match
    #[arg(long, value_name = "GLOB")]
    function: Vec<String>,
    /// Not the functions that match
    #[arg(long, value_name = "GLOB")]
    exclude_function: Vec<String>,
    /// Only these kinds: compute, data, device, parallel, worksharing, sync, task, variant, concurrent, and,
    /// which are otherwise left out, simd, atomic, flush
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    kind: Vec<Kind>,
    /// Not these kinds
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    exclude_kind: Vec<Kind>,
    /// Time the functions that hold regions too
    #[arg(long)]
    time_functions: bool,
}

impl Filters {
    /// These options, over those of the `accinst.toml` that is nearest to `start`.
    pub(crate) fn settings(self, start: &Path) -> Result<Settings> {
        let mut chosen = Settings::default();
        (chosen.files, chosen.exclude_files) = (self.file, self.exclude_file);
        (chosen.functions, chosen.exclude_functions) = (self.function, self.exclude_function);
        (chosen.kinds, chosen.exclude_kinds) = (self.kind, self.exclude_kind);
        chosen.time_functions = self.time_functions;
        Ok(Settings::discover(start)?.overridden_by(chosen))
    }
}

pub(crate) fn has_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty())
}

/// Writes to stdout. A reader that has seen enough, as `head` does, is no error.
pub(crate) fn print(text: impl AsRef<[u8]>) -> Result<()> {
    match std::io::stdout().write_all(text.as_ref()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write the output"),
    }
}

pub(crate) fn finish(command: &str, result: Result<ExitCode>) -> ExitCode {
    result.unwrap_or_else(|error| {
        let lines: Vec<String> =
            format!("{error:#}").lines().map(accinst_profile::report::printable).collect();
        eprintln!("{command}: error: {}", lines.join("\n"));
        ExitCode::from(TROUBLE)
    })
}
