//! `accview verify`: builds a program so that each access is seen, runs it with a simulated device, and makes
//! findings of what that device has recorded. The device itself is in runtime/verify.

mod build;
mod declared;
mod faults;
mod findings;
mod places;
mod readers;
mod records;
mod stack;
mod traffic;
mod wording;

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use accinst_profile::verification::Verification;
use accinst_profile::{Ending, RunInfo};
use anyhow::{Context, Result, ensure};
use build::Built;
use declared::{Declared, Kind};
use places::Places;
use records::Process;

use crate::cache::Builder;
use crate::notes::VERIFYING_VARIABLE;
use crate::run::{Console, Job, Outcome, hidden_failures, stale_objects};

/// Tells the simulated device which folder to write to.
const FOLDER_VARIABLE: &str = "ACCVIEW_VERIFY";

/// The findings are in the run's folder afterwards.
pub fn verify(job: &Job, console: &Console) -> Result<Outcome> {
    ensure!(!job.command.is_empty(), "there is no program to run; name it after `--`");
    let library = Builder::native()?.verifier()?;
    let variables = [(VERIFYING_VARIABLE, "1".to_owned())];
    let mut build = job.build.as_deref().map(|script| job.build(script, &variables, console)).transpose()?;
    let built = match &build {
        Some((status, facts)) => match Built::after(facts, status.success(), &job.executable())? {
            Some(built) => built,
            None => return Ok(Outcome::BuildFailed(*status)),
        },
        None => Built::earlier(&job.executable())?,
    };
    if let Some((_, facts)) = &mut build {
        built.excuse_old_dates(facts);
    }
    let facts = build.as_ref().map(|(_, facts)| facts);
    let (folder, mut recording) = job.start_recording(facts)?;
    recording.info.simulated_device = true;
    if let Some(facts) = facts {
        let warnings = [
            hidden_failures(facts, &recording.info),
            stale_objects(facts, &recording.info, "were not verified"),
        ];
        recording.info.warnings.extend(warnings.into_iter().flatten());
    }
    recording.save()?;

    // Ranks on other hosts reach the run's folder, and may not reach a temporary one.
    let records = tempfile::TempDir::with_prefix_in("records-", recording.folder())
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    let declared = declare_variables(&built, records.path())?;
    let variables: Vec<(_, OsString)> =
        vec![(FOLDER_VARIABLE, records.path().into()), ("OMP_TARGET_OFFLOAD", "default".into())];
    stack::enlarge();
    recording.start_clock();
    let status =
        job.run_program(&mut recording, &folder, (&library, variables), Path::new("/dev/null"), console)?;

    let processes = Process::read_all(records.path())?;
    let verification = conclude(&built, &declared, &processes, &mut recording.info, &folder)?;
    recording.info.save_sources(&folder, verification.files())?;
    verification.save(&folder)?;
    recording.save()?;
    Ok(Outcome::Ran { folder, status })
}

/// Writes the list that runtime/verify/declared.c reads. Records name a variable by its place in it.
fn declare_variables(built: &Built, records: &Path) -> Result<Vec<Declared>> {
    let mut declared = declared::find(&built.sources, &built.binaries);
    declared.retain(|it| it.kind != Kind::Link && !it.binary.to_string_lossy().contains('\n'));
    let identity = |it: &Declared| (it.binary.clone(), it.file.clone(), it.line, it.name.clone());
    let mut symbol_counts = HashMap::new();
    declared.iter().for_each(|it| *symbol_counts.entry(identity(it)).or_insert(0) += 1);
    let line = |it: &Declared| {
        let kind = match it.kind {
            _ if symbol_counts[&identity(it)] > 1 => 'E',
            Kind::Allocatable if it.is_openacc => 'A',
            Kind::Allocatable => 'E',
            _ => 'S',
        };
        format!("{kind} {} {} {} {}\n", it.address, it.size, it.name, it.binary.display())
    };
    fs::write(records.join("declared"), declared.iter().map(line).collect::<String>())?;
    Ok(declared)
}

fn conclude(
    built: &Built,
    declared: &[Declared],
    processes: &[Process],
    info: &mut RunInfo,
    folder: &Path,
) -> Result<Verification> {
    info.warnings.extend(caveats(built, processes));
    info.warnings.extend(stack::hint(info.ending));
    let places = Places::new(built, declared, processes);
    let has_ended_well = info.ending == Some(Ending::Exit(0));
    let mut drafts = faults::drafts(processes, &places, built, has_ended_well);
    let (directives, hints) = traffic::tally(processes, &places, built, info);
    drafts.extend(hints);
    let sites = || processes.iter().flat_map(|process| &process.sites);
    Ok(Verification {
        findings: findings::finish(drafts, info, folder)?,
        directives,
        peak_bytes: processes.iter().map(|it| it.peak_bytes).max().unwrap_or(0),
        launches: sites().map(|it| it.launches).sum(),
        watched_launches: sites().map(|it| it.watched_launches).sum(),
        ranks: processes.iter().filter(|it| !it.sites.is_empty()).count(),
    })
}

fn caveats(built: &Built, processes: &[Process]) -> Vec<String> {
    let unseen_launches: u64 = processes.iter().map(|it| it.unseen_launches).sum();
    let missing_flags = Vec::from_iter(built.missing_flags.iter().map(String::as_str)).join(" and ");
    let has_reached_site = processes.iter().any(|it| !it.sites.is_empty());
    let caveats = [
        (
            processes.is_empty(),
            "no rebuilt code ran; check that the command runs what the build made".to_owned(),
        ),
        (
            !missing_flags.is_empty(),
            format!("some directives are ignored, because the build lacks {missing_flags}"),
        ),
        (
            built.directives.is_empty() && !has_reached_site && !processes.is_empty(),
            "nothing was checked, because the build compiled no directive that uses a device; if they are \
             under an `#if`, add -fopenacc or -fopenmp, or the macro that it tests"
                .to_owned(),
        ),
        (
            unseen_launches > 0,
            format!(
                "{unseen_launches} launches ran code that was not rebuilt, and their data counts as correct"
            ),
        ),
        (
            processes.iter().any(|it| it.is_incomplete),
            "a process could not write all that it found; make room in the run's folder".to_owned(),
        ),
        (
            built.shares_memory,
            "the program requires unified shared memory, so only races and queues were checked".to_owned(),
        ),
    ];
    caveats.into_iter().filter_map(|(applies, text)| applies.then_some(text)).collect()
}
