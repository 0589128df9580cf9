//! `accview verify`.

use std::path::PathBuf;
use std::process::ExitCode;

use accinst_driver::run::{self, Console, Outcome};
use accinst_driver::{check, verify};
use accinst_profile::{Launch, Profile, report};
use anyhow::{Result, ensure};
use clap::Args;

use super::job::Program;
use crate::shared::{Filters, has_colour};

#[derive(Args)]
#[command(
    after_help = "It needs GCC 12 or later. The exit status is 1 if there is a warning or an error, and \
    otherwise the program's.\n\nExample:\n  accview verify --build 'make -B' -- mpirun -n 2 ./app small.in"
)]
pub(crate) struct Verify {
    #[command(flatten)]
    program: Program,
    /// Where to keep the run [default: a new folder under .accview]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

impl Verify {
    pub(crate) fn run(self) -> Result<ExitCode> {
        ensure!(
            !Launch::of_this_process().is_some_and(Launch::has_other_ranks),
            "one accview verifies all ranks, so put the launcher after it, as in `accview verify -- mpirun ...`"
        );
        let job = self.program.into_job_in(self.output, Filters::default())?;
        let (folder, status) = match verify::verify(&job, &Console::Direct)? {
            Outcome::Ran { folder, status } => (folder, status),
            Outcome::BuildFailed(status) => {
                eprintln!("accview: error: the build failed ({status}), so nothing was run");
                run::exit_as(status)
            }
        };
        let profile = Profile::read(&folder)?;
        let findings = check::Outcome::of_run(&folder, &profile)?;
        let name = report::printable(&folder.to_string_lossy());
        eprint!("\n{}", check::report::text(&findings, has_colour(&std::io::stderr())));
        eprintln!("{}The run is kept in {name}.", report::summary(&profile));
        if findings.fails(true) { Ok(ExitCode::FAILURE) } else { run::exit_as(status) }
    }
}
