//! Says what a profile lacks, and why.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use accinst_profile::{Profile, RunInfo, Untimed};

use super::survey::list;
use crate::notes::{Note, Step, modified};
use crate::wrapper::{calls_timers, is_static_program};

pub(crate) struct BuildFacts<'a> {
    pub(crate) script: &'a str,
    pub(crate) started: SystemTime,
    pub(crate) steps: Vec<Step>,
}

impl BuildFacts<'_> {
    /// The executables that it linked, as the user would name them. A build's own trials are gone or hidden.
    pub(super) fn programs(&self) -> Vec<String> {
        let here = std::env::current_dir().unwrap_or_default();
        let outputs =
            self.steps.iter().flat_map(|step| &step.outputs).filter(|path| which::which(path).is_ok());
        let names = outputs.map(|path| {
            path.strip_prefix(&here).map_or(path.clone(), |it| Path::new(".").join(it)).display().to_string()
        });
        let names: BTreeSet<String> =
            names.filter(|name| !name.contains("CMakeFiles") && !name.contains(".so")).collect();
        names.into_iter().take(8).collect()
    }
}

/// The regions and files that the wrapper left without timers, of those that the build or the profile names.
pub(super) fn add_untimed(info: &mut RunInfo, profile: &Profile, build: Option<&BuildFacts>) {
    info.skipped.clear();
    let built = build
        .iter()
        .flat_map(|build| &build.steps)
        .flat_map(|step| &step.files)
        .map(|file| info.shorten(file));
    let known: HashSet<String> =
        built.chain(profile.regions.iter().filter_map(|it| it.file.as_deref())).map(str::to_owned).collect();
    for note in Note::read_all() {
        let file = info.shorten(&note.file).to_owned();
        // Nothing in a profile points to a file that has no timers, so being in this folder must do.
        if let Some(cause) = note.failure.filter(|_| known.contains(&file) || file != note.file) {
            let warning = format!("{file} was built without timers: {cause}");
            info.warnings.extend(Some(warning).filter(|it| !info.warnings.contains(it)));
        }
        let skipped = note.skipped.into_iter().filter(|_| known.contains(&file));
        let shortened: Vec<_> =
            skipped.map(|it| Untimed { file: info.shorten(&it.file).to_owned(), ..it }).collect();
        info.skipped.extend(shortened);
    }
}

pub(super) fn annotate(
    info: &mut RunInfo,
    profile: &Profile,
    build: Option<&BuildFacts>,
    program: &Path,
    name: &str,
) {
    add_untimed(info, profile, build);
    let cautions: BTreeSet<&String> =
        build.iter().flat_map(|it| &it.steps).flat_map(|it| &it.cautions).collect();
    info.warnings.extend(cautions.into_iter().cloned());
    // A loss explains an empty profile, except that a static program cannot help lacking the collector.
    let may_lack_timers = profile.loss.is_none() || is_static_program(program);
    if profile.regions.is_empty() && info.control.has_window() && profile.measured_s() < profile.wall_s {
        info.warnings
            .push("no region ran while measuring was on; shorten --delay, or lengthen --duration".to_owned());
    } else if profile.regions.is_empty()
        && profile.counters.is_empty()
        && may_lack_timers
        && !is_whole_without_timers(profile, build)
        && !is_only_a_build(build, program)
    {
        let cause = why_nothing_ran(build, program, name) + &other_cause_in_skips(info).unwrap_or_default();
        info.warnings.push(format!("no instrumented code ran: {cause}"));
    } else if let Some(build) = build {
        let warning = stale_objects(build, info, "have no timers");
        info.warnings.extend(warning);
    }
}

/// Whether `true` stands in for the program, as on a cluster's login node, and the build has added timers.
fn is_only_a_build(build: Option<&BuildFacts>, program: &Path) -> bool {
    program.ends_with("true") && build.is_some_and(|build| build.steps.iter().any(|step| step.timed > 0))
}

/// Whether the build compiled and linked a program that has no directive, whose samples are then all there is
/// to know.
fn is_whole_without_timers(profile: &Profile, build: Option<&BuildFacts>) -> bool {
    let has_no_directive = |step: &Step| {
        step.timed == 0
            && step.missing_flags.is_empty()
            && step.causes.is_empty()
            && step.plain_objects.is_empty()
    };
    let has_lines = profile.sampled.as_ref().is_some_and(|sampled| !sampled.lines.is_empty());
    let was_compiled = |steps: &[Step]| steps.iter().any(|step| !step.files.is_empty());
    has_lines
        && build.is_some_and(|build| was_compiled(&build.steps) && build.steps.iter().all(has_no_directive))
}

/// In seconds since 1970, if the program itself holds timers. One that a script starts cannot be found.
pub(super) fn time_of_building(program: &Path) -> Option<f64> {
    let time = modified(program).filter(|_| calls_timers(program))?;
    Some(time.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs_f64())
}

/// A compiler that fails leaves its old output, and a makefile may hide the failure.
pub(crate) fn hidden_failures(build: &BuildFacts, info: &RunInfo) -> Option<String> {
    let old_outputs = build.steps.iter().flat_map(|step| &step.old_outputs);
    let last_tries: BTreeMap<&PathBuf, SystemTime> = old_outputs.map(|(path, time)| (path, *time)).collect();
    let unmade =
        last_tries.into_iter().filter(|(path, time)| *time < build.started && modified(path) == Some(*time));
    // A build that tries whether a flag works gives the output no name.
    let is_probe =
        |name: &&str| name.ends_with("a.out") && !info.command.iter().any(|it| it.ends_with("a.out"));
    let names = unmade.filter_map(|(path, _)| Some(info.shorten(path.to_str()?)));
    let names: Vec<&str> = names.filter(|name| !is_probe(name)).collect();
    Some(format!(
        "the build went on after it failed to make {}, so the program may have old code; see the build's \
            messages",
        list(&names)?
    ))
}

/// A sentence to follow [`why_nothing_ran`].
fn other_cause_in_skips(info: &RunInfo) -> Option<String> {
    let Untimed { file, line, .. } = info.skipped.first()?;
    Some(format!(". Or it ran only regions that were skipped, such as the one at {file}:{line}"))
}

fn why_nothing_ran(build: Option<&BuildFacts>, program: &Path, name: &str) -> String {
    let steps = build.map_or(&[][..], |build| &build.steps);
    let missing: BTreeSet<&str> =
        steps.iter().flat_map(|step| &step.missing_flags).map(String::as_str).collect();
    let has_timers = steps.iter().any(|step| step.timed > 0);
    let cause = steps.iter().flat_map(|step| &step.causes).next().filter(|_| !has_timers);
    if is_static_program(program) {
        return "a program that is linked with -static cannot load the collector; link it without that flag"
            .to_owned();
    }
    match build {
        Some(_) if !has_timers && !missing.is_empty() => {
            let flags = missing.into_iter().collect::<Vec<_>>().join(" or ");
            format!(
                "the build lacks {flags}, so the compiler ignores the directives; add that to its compile \
                    and link flags"
            )
        }
        _ if let Some(cause) = cause => cause.clone(),
        _ if calls_timers(program) => format!(
            "{name} has timers but reached none, or was last linked without accinst; check its input, or \
                link it again with --build"
        ),
        None => format!(
            "{name} has no timers; build it through accview, as in `accview --build 'make -B' -- {name}`"
        ),
        Some(_) if has_timers => format!(
            "the build made code with timers, but {name} reached none; check that it is the program that \
                the build makes"
        ),
        Some(build) if steps.iter().all(|step| step.files.is_empty()) => {
            match steps.iter().find_map(|step| step.unknown_compiler.as_ref()) {
                Some(compiler) => format!(
                    "the build compiles with `{compiler}`, which accinst does not know by that name; have \
                        the build call `accinst cc {compiler}` in its place"
                ),
                None => format!(
                    "`{}` found nothing to rebuild, or calls no compiler that accinst knows; {}",
                    build.script,
                    rebuild_advice(build.script)
                ),
            }
        }
        Some(build) => format!(
            "none of the files that were compiled has a region to time (see `accinst list`); if others \
                have, {}",
            rebuild_advice(build.script)
        ),
    }
}

pub(crate) fn rebuild_advice(script: &str) -> String {
    let forced = match script.split_whitespace().next() {
        Some("make") if !script.contains([';', '&', '|']) && !script.contains(" -B") => {
            script.replacen("make", "make -B", 1)
        }
        Some("cmake") if script.contains("--build") => {
            script.replacen(" -- ", " --clean-first -- ", 1)
                + if script.contains(" -- ") { "" } else { " --clean-first" }
        }
        Some("ninja") => format!("{script} -t clean && {script}"),
        _ => return "clean the build first, so that every file is compiled again".to_owned(),
    };
    format!("try --build {}", shlex::try_quote(&forced).unwrap_or_default())
}

/// Objects from an earlier, plain build have regions that a run cannot show. `lack` is as in "have no timers".
pub(crate) fn stale_objects(build: &BuildFacts, info: &RunInfo, lack: &str) -> Option<String> {
    let is_old = |path: &&std::path::PathBuf| {
        path.metadata().and_then(|it| it.modified()).is_ok_and(|time| time < build.started)
    };
    let objects = build.steps.iter().flat_map(|step| &step.plain_objects).filter(is_old);
    let names: BTreeSet<&str> = objects.filter_map(|path| Some(info.shorten(path.to_str()?))).collect();
    Some(format!(
        "the regions in {} {lack}, because the build did not compile them again; {}",
        list(&Vec::from_iter(names))?,
        rebuild_advice(build.script)
    ))
}
