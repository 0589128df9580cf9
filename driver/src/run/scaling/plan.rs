//! Which sizes a scaling study runs, and the command for each.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use accinst_profile::scaling::Size;
use anyhow::{Result, ensure};
use bstr::ByteSlice;

use super::Options;
use crate::run::Job;

const RANKS: &str = "{ranks}";
const THREADS: &str = "{threads}";

pub(super) struct Plan {
    /// The program and its arguments, with the placeholders.
    pub(super) command: Vec<OsString>,
    /// By their ranks, and then by their threads.
    pub(super) sizes: Vec<Size>,
}

impl Plan {
    pub(super) fn new(job: &Job, options: &Options, cores: usize) -> Result<Plan> {
        let (mut command, varies_ranks) = (job.command.clone(), !options.ranks.is_empty());
        // The command of loose files is ours, so the user has nowhere to write a launcher.
        if varies_ranks && !job.sources.is_empty() {
            command.splice(..0, ["mpiexec", "-n", RANKS].map(OsString::from));
        }
        let names_ranks = command.iter().any(|word| word.as_bytes().contains_str(RANKS));
        ensure!(
            names_ranks || !varies_ranks,
            "--ranks needs {RANKS} in the command, as in `-- mpirun -n {RANKS} ./app`"
        );
        ensure!(
            varies_ranks || !names_ranks,
            "the command has {RANKS}; give its values, as in --ranks 1,2,4"
        );
        let threads = match &options.threads[..] {
            [] if varies_ranks => vec![threads_from_environment().unwrap_or(1)],
            [] => doubling_up_to(cores.max(2)),
            chosen => in_order(chosen),
        };
        let ranks = if varies_ranks { in_order(&options.ranks) } else { vec![1] };
        let sizes: Vec<Size> = ranks
            .iter()
            .flat_map(|&ranks| threads.iter().map(move |&threads| Size { threads, ranks }))
            .collect();
        ensure!(sizes.len() > 1, "a speed-up needs two points or more, as in --threads 1,2,4 or --ranks 1,2");
        Ok(Plan { command, sizes })
    }

    pub(super) fn command_at(&self, size: Size) -> Vec<OsString> {
        let (ranks, threads) = (size.ranks.to_string(), size.threads.to_string());
        let filled = |word: &OsString| word.as_bytes().replace(RANKS, &ranks).replace(THREADS, &threads);
        self.command.iter().map(|word| OsString::from_vec(filled(word))).collect()
    }
}

fn threads_from_environment() -> Option<usize> {
    let list = std::env::var("OMP_NUM_THREADS").ok()?;
    list.split(',').next()?.trim().parse().ok().filter(|&threads| threads > 0)
}

fn doubling_up_to(most: usize) -> Vec<usize> {
    (0..).map(|power| 1 << power).take_while(|&threads| threads < most).chain([most]).collect()
}

fn in_order(numbers: &[usize]) -> Vec<usize> {
    std::collections::BTreeSet::from_iter(numbers.iter().copied()).into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_threads_double_and_end_at_the_cores() {
        assert_eq!([doubling_up_to(8), doubling_up_to(6)], [[1, 2, 4, 8], [1, 2, 4, 6]]);
    }
}
