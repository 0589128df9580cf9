//! The command lines of `accinst check` and `accinst explain`.

use std::path::PathBuf;
use std::process::ExitCode;

use accinst_checker::{RULES, Rule};
use accinst_driver::check::{self, Fixing, Workspace, report};
use anyhow::{Result, anyhow};
use clap::ValueEnum;

use crate::conclude;
use crate::shared::{has_colour, print};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The files and folders to check
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[arg(long, default_value = "text")]
    format: Format,
    /// Apply the fixes that cannot change what valid code means
    #[arg(long)]
    fix: bool,
    /// With --fix, apply the suggestions too, such as a missing clause; review the result
    #[arg(long, requires = "fix")]
    unsafe_fixes: bool,
    /// Exit with 1 on a warning too
    #[arg(long)]
    deny_warnings: bool,
    /// Define a macro, as the compiler's -D does
    #[arg(short = 'D', long = "define", value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// With source lines, for people
    Text,
    /// One line each, for an editor's quickfix list
    Gcc,
    Json,
    Sarif,
}

pub(crate) fn check(arguments: Arguments) -> Result<ExitCode> {
    let fixing = match (arguments.fix, arguments.unsafe_fixes) {
        (false, _) => Fixing::None,
        (true, false) => Fixing::Safe,
        (true, true) => Fixing::All,
    };
    let outcome = check::check(&arguments.paths, &Workspace::new(arguments.defines), fixing)?;
    print(match arguments.format {
        Format::Text => report::text(&outcome, has_colour(&std::io::stdout())),
        Format::Gcc => report::gcc(&outcome),
        Format::Json => report::json(&outcome),
        Format::Sarif => report::sarif(&outcome),
    })?;
    let status = conclude(&outcome.remarks);
    if arguments.format == Format::Text {
        eprintln!("{}", report::summary(&outcome));
    }
    let fails = outcome.remarks.problems.is_empty() && outcome.fails(arguments.deny_warnings);
    Ok(if fails { ExitCode::FAILURE } else { status })
}

pub(crate) fn explain(rule: Option<&str>, all: bool) -> Result<ExitCode> {
    let line = |rule: &&Rule| format!("{:26} {:8} {}\n", rule.name, rule.severity.name(), rule.summary);
    print(match rule {
        _ if all => accinst_checker::manual(),
        None => RULES.iter().map(line).collect(),
        Some(name) => {
            let rule =
                accinst_checker::rule(&name.to_ascii_lowercase()).map_err(|message| anyhow!(message))?;
            let Rule { name, summary, example, .. } = rule;
            let text = textwrap::fill(&format!("{summary} {}", rule.explanation), 79);
            format!(
                "{name} ({})\n\n{text}\n\nFrom the mistake (-) to its mend (+):\n{example}",
                rule.severity.name()
            )
        }
    })?;
    Ok(ExitCode::SUCCESS)
}
