//! The command line of `accinst`.

mod checking;
mod generating;
mod shared;

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use accinst_driver::tree::{self, Progress, Remarks, Tree};
use accinst_instrumentor::{Entry, Status};
use accinst_profile::report::{plural, printable};
use anyhow::Result;
use clap::{Parser, Subcommand};
use indicatif::{ProgressBar, ProgressStyle};
use shared::{Filters, TextOrJson, print};

/// Checks the OpenACC and OpenMP directives of C, C++ and Fortran, and puts PerfStubs and TaskStubs timers
/// around their regions.
#[derive(Parser)]
#[command(
    name = "accinst",
    version,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    arg_required_else_help = true
)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// The files and folders to instrument
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Where to write the instrumented copy
    #[arg(short, long, value_name = "DIR", default_value = "accinst-out", group = "destination")]
    output: PathBuf,
    /// Print the changes as a patch, and write nothing
    #[arg(long, group = "destination")]
    diff: bool,
    /// Change the files themselves; `accinst strip` undoes it
    #[arg(long, group = "destination")]
    in_place: bool,
    #[command(flatten)]
    filters: Filters,
}

#[derive(Subcommand)]
enum Command {
    /// Find mistakes in directives, with no build
    Check(checking::Arguments),
    /// Say what a rule of `check` means, or list them all
    Explain {
        rule: Option<String>,
        /// Print the manual's page of all rules, as Markdown
        #[arg(long, conflicts_with = "rule")]
        all: bool,
    },
    /// List every directive, and whether it gets a timer
    List {
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        #[arg(long, default_value = "text")]
        format: TextOrJson,
        #[command(flatten)]
        filters: Filters,
    },
    /// Undo --in-place, byte for byte
    Strip {
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Compile or link as COMPILER would, with timers
    Cc {
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true, value_names = ["COMPILER", "ARG"], num_args = 1..)]
        command: Vec<OsString>,
    },
    /// Try the compilers and tools of this machine, and say how to get those that are missing
    Doctor {
        /// The compilers to try [default: all on the path]
        #[arg(value_name = "COMPILER")]
        compilers: Vec<PathBuf>,
        /// Also print the versions, settings and failed compile commands that a bug report needs
        #[arg(long)]
        report: bool,
    },
    /// Print what to add when building an instrumented copy
    #[command(group = clap::ArgGroup::new("which").required(true).multiple(true))]
    Flags {
        /// For compiling C, C++ or Fortran
        #[arg(long, group = "which")]
        cflags: bool,
        /// For linking, after the objects
        #[arg(long, group = "which")]
        libs: bool,
    },
}

/// Draws on stderr, if that is a terminal.
struct Bar(ProgressBar);

impl Bar {
    fn new() -> Bar {
        Bar(ProgressBar::no_length().with_finish(indicatif::ProgressFinish::AndClear))
    }
}

impl Progress for Bar {
    fn begin(&self, stage: &'static str, steps: usize) {
        let template = if steps > 0 { "{msg:10} [{bar:30}] {pos}/{len}" } else { "{msg:10} {spinner}" };
        self.0.set_style(
            ProgressStyle::with_template(template).expect("the templates are valid").progress_chars("=> "),
        );
        self.0.update(|state| (state.set_len(steps as u64), state.set_pos(0)).1);
        self.0.set_message(stage);
        self.0.enable_steady_tick(Duration::from_millis(100));
    }

    fn advance(&self) {
        self.0.inc(1);
    }
}

fn main() -> ExitCode {
    shared::finish("accinst", run(generating::parse()))
}

fn run(arguments: Arguments) -> Result<ExitCode> {
    // The doctor runs programs, and passes signals on to them.
    if !matches!(arguments.command, Some(Command::Doctor { .. })) {
        accinst_driver::remove_temporary_files_on_signals()?;
    }
    match arguments.command {
        None => instrument(arguments),
        Some(Command::Check(arguments)) => checking::check(arguments),
        Some(Command::Explain { rule, all }) => checking::explain(rule.as_deref(), all),
        Some(Command::List { paths, format, filters }) => {
            let tree = Tree::read(&paths, None, &filters.settings(&paths[0])?, &Bar::new())?;
            match format {
                TextOrJson::Json => print(serde_json::to_string_pretty(&tree.entries())? + "\n")?,
                TextOrJson::Text => {
                    print(
                        tree.entries().into_iter().map(|entry| describe(entry) + "\n").collect::<String>(),
                    )?;
                    eprintln!("{}", tally(&tree));
                }
            }
            Ok(conclude(&tree.remarks))
        }
        Some(Command::Strip { paths }) => {
            let (changed, remarks) = tree::strip(&paths, &Bar::new())?;
            let status = conclude(&remarks);
            eprintln!("{} restored", plural(changed, "file"));
            Ok(status)
        }
        Some(Command::Cc { command }) => {
            accinst_driver::run::exit_as(accinst_driver::wrap_compiler(&command[0], &command[1..])?)
        }
        Some(Command::Doctor { compilers, report }) => doctor(&compilers, report),
        Some(Command::Flags { cflags, libs }) => {
            let mut flags = if cflags { accinst_driver::compile_flags()? } else { Vec::new() };
            flags.extend(if libs { accinst_driver::link_flags()? } else { Vec::new() });
            print([shlex::bytes::try_join(flags.iter().map(|flag| flag.as_bytes()))?, vec![b'\n']].concat())?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

fn instrument(arguments: Arguments) -> Result<ExitCode> {
    let Arguments { paths, output, diff, in_place, filters, .. } = arguments;
    let is_copy = !diff && !in_place;
    let bar = Bar::new();
    let mut tree = Tree::read(&paths, is_copy.then_some(&output), &filters.settings(&paths[0])?, &bar)?;
    if is_copy {
        tree.write_copy(&output, &bar)?;
    } else if in_place {
        tree.write_in_place(&bar);
    }
    drop(bar);
    if diff {
        print(tree.diff()?)?;
    }
    tree.entries()
        .into_iter()
        .filter(|entry| entry.status == Status::Skipped)
        .for_each(|entry| eprintln!("{}", describe(entry)));
    let status = conclude(&tree.remarks);
    eprintln!("{}", tally(&tree));
    if !diff {
        let place = if is_copy {
            format!("The copy is in {}. ", printable(&output.to_string_lossy()))
        } else {
            String::new()
        };
        eprintln!("{place}Compile with $(accinst flags --cflags), and link with $(accinst flags --libs).");
    }
    Ok(status)
}

fn doctor(compilers: &[PathBuf], is_for_report: bool) -> Result<ExitCode> {
    let bar = Bar::new();
    bar.begin("trying", 0);
    let examination = accinst_driver::doctor::examine(compilers)?;
    drop(bar);
    print(if is_for_report {
        accinst_driver::doctor::bug_report(&examination)
    } else {
        examination.to_string()
    })?;
    if is_for_report {
        eprintln!("Read the report before you send it: it shows compile commands and flags as they are.");
    }
    if !examination.can_profile {
        eprintln!("accinst: error: no compiler here can build and run a program with timers; install gcc");
    }
    Ok(ExitCode::from(u8::from(!examination.can_profile)))
}

fn describe(entry: &Entry) -> String {
    let status = match entry.status {
        Status::Timed => "timed",
        Status::Skipped => "skipped",
        Status::NotTimed => "not timed",
    };
    let reason = entry.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    printable(&format!("{}:{}: {}: {status}{reason}", entry.file, entry.line, entry.directive))
}

fn tally(tree: &Tree) -> String {
    let entries = tree.entries();
    let count = |status| entries.iter().filter(|entry| entry.status == status).count();
    let files = entries.chunk_by(|a, b| a.file == b.file).count();
    let (timed, skipped, others) = (count(Status::Timed), count(Status::Skipped), count(Status::NotTimed));
    format!(
        "{} timed, {skipped} skipped and {others} not timed, in {}.",
        plural(timed, "region"),
        plural(files, "file")
    )
}

fn conclude(remarks: &Remarks) -> ExitCode {
    remarks.notes.iter().for_each(|note| eprintln!("accinst: note: {}", printable(note)));
    remarks.warnings.iter().for_each(|warning| eprintln!("accinst: warning: {}", printable(warning)));
    remarks.problems.iter().for_each(|problem| eprintln!("accinst: error: {}", printable(problem)));
    ExitCode::from(if remarks.problems.is_empty() { 0 } else { shared::TROUBLE })
}
