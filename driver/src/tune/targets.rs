//! Picks the regions that matter, and works out what may be tried on each.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use accinst_checker::{Severity, TunableClauses, freedom};
use accinst_grammars::{LineIndex, Span};
use accinst_profile::{Profile, Region};
use accinst_project::Calls;
use anyhow::{Result, ensure};

use super::builds::First;
use super::reach;
use super::space::Space;
use super::{Options, Outcome, Verdict, variants};
use accinst_project::{Prepared, Workspace};

/// A region is worth tuning from this part of the run, and at most so many are.
const LEAST_SHARE: f64 = 0.02;
const MOST_REGIONS: usize = 16;

pub(super) struct Target {
    /// In the first profile.
    pub(super) region: Region,
    pub(super) path: PathBuf,
    pub(super) file: Rc<Prepared>,
    /// Its index among its file's regions, which edits do not change.
    pub(super) index: usize,
    pub(super) space: Space,
    pub(super) may_round_differently: bool,
    /// A region is searched after the tuned regions inside it, since their times are part of its own.
    pub(super) phase: usize,
}

pub(super) struct Targets {
    pub(super) chosen: Vec<Target>,
    pub(super) left_alone: Vec<Outcome>,
}

/// What a region costs the run, in seconds: its kernels' time on a device, and otherwise its slowest
/// thread's.
pub(super) fn cost(region: &Region) -> Option<f64> {
    let on_device = region.device.filter(|it| it.launches > 0).and_then(|it| it.kernel_s);
    let ranks = region.by_rank.len().max(1) as f64;
    let slowest = region.by_thread.iter().map(|it| it.busy + it.waits.total()).reduce(f64::max);
    let on_host = if region.threads as f64 > ranks { slowest } else { region.times.map(|it| it.inclusive) };
    Some(on_device.or(on_host.filter(|_| !region.is_launch()))? / ranks)
}

pub(super) fn choose(profile: &Profile, first: &First, options: &Options) -> Result<Targets> {
    let is_named = |region: &Region, name: &String| {
        region.place() == *name || region.place().ends_with(&format!("/{}", name.trim_start_matches("./")))
    };
    for name in &options.regions {
        ensure!(
            profile.regions.iter().any(|it| is_named(it, name)),
            "no region ran at {name}; `accview report` lists those that did"
        );
    }
    let has_clauses = |region: &Region| region.kind.has_tunable_clauses() && region.file.is_some();
    let matters = |region: &Region| match options.regions.is_empty() {
        true => {
            has_clauses(region)
                && cost(region).or(region.times.map(|it| it.inclusive)).and_then(|it| profile.part(it))
                    >= Some(LEAST_SHARE)
        }
        false => options.regions.iter().any(|name| is_named(region, name)),
    };
    let mut wanted: Vec<usize> =
        (0..profile.regions.len()).filter(|&at| matters(&profile.regions[at])).collect();
    wanted.sort_by(|&a, &b| {
        cost(&profile.regions[b]).unwrap_or(0.0).total_cmp(&cost(&profile.regions[a]).unwrap_or(0.0))
    });

    let workspace = Workspace::new(Vec::new());
    let paths =
        first.sources.iter().cloned().chain(profile.regions.iter().filter_map(|it| profile.path_of(it)));
    let prepare = |path: PathBuf| {
        Some((path.clone(), Rc::new(workspace.prepare(&path, std::fs::read(&path).ok()?, None).ok()?)))
    };
    let files: BTreeMap<PathBuf, Rc<Prepared>> =
        paths.collect::<std::collections::BTreeSet<_>>().into_iter().filter_map(prepare).collect();
    let calls = Calls::among(&files.values().map(|it| &**it).collect::<Vec<_>>());
    let chooser = Chooser { profile, files, calls, options, is_from_gcc: first.is_from_gcc };

    let (mut chosen, mut left_alone) = (Vec::<(usize, Target)>::new(), Vec::new());
    for at in wanted {
        match chooser.target(at).and_then(|it| {
            if chosen.len() < MOST_REGIONS {
                Ok(it)
            } else {
                Err("costlier regions come first; name it with --region".to_owned())
            }
        }) {
            Ok(target) => chosen.push((at, target)),
            Err(reason) => left_alone.push(Outcome::new(&profile.regions[at], Verdict::LeftAlone(reason))),
        }
    }
    let is_inside = |inner: usize, outer: usize| callers(profile, inner).contains(&outer);
    let indices: Vec<usize> = chosen.iter().map(|it| it.0).collect();
    let depth = |region: usize| indices.iter().filter(|&&outer| is_inside(region, outer)).count();
    for (at, target) in &mut chosen {
        target.phase = indices
            .iter()
            .filter(|&&inner| is_inside(inner, *at))
            .map(|&inner| depth(inner).saturating_sub(depth(*at)))
            .max()
            .unwrap_or(0);
    }
    Ok(Targets { chosen: chosen.into_iter().map(|it| it.1).collect(), left_alone })
}

/// The regions that one has run inside.
fn callers(profile: &Profile, region: usize) -> Vec<usize> {
    let (mut path, mut all) = (Vec::new(), Vec::new());
    for call in &profile.calls {
        path.truncate(call.depth);
        all.extend(path.iter().filter(|_| call.region == region));
        path.push(call.region);
    }
    all
}

impl Outcome {
    pub(super) fn new(region: &Region, verdict: Verdict) -> Outcome {
        Outcome {
            region: format!("{}: {}", region.place(), region.directive),
            verdict,
            tried: 0,
            dropped: Vec::new(),
        }
    }
}

struct Chooser<'a> {
    profile: &'a Profile,
    files: BTreeMap<PathBuf, Rc<Prepared>>,
    calls: Calls,
    options: &'a Options,
    is_from_gcc: bool,
}

impl Chooser<'_> {
    /// A region's file, and its index and its span there.
    fn locate(&self, region: &Region) -> Option<(PathBuf, &Rc<Prepared>, usize, Span)> {
        let path = self.profile.path_of(region)?;
        let file = self.files.get(&path)?;
        let (lines, regions) = (
            LineIndex::new(file.source()),
            file.source().outline(&file.surroundings().headers).ok()?.regions,
        );
        let is_it = |it: &accinst_grammars::Region| {
            Some(lines.line(it.directive.span.start) as u64) == region.line
                && it.directive.name() == region.directive
        };
        let index = regions
            .iter()
            .position(is_it)
            .filter(|_| !accinst_instrumentor::is_instrumented(file.source().text()))?;
        Some((path, file, index, regions[index].directive.span.start..regions[index].span.end))
    }

    fn target(&self, at: usize) -> Result<Target, String> {
        let region = &self.profile.regions[at];
        let (path, file, index, span) =
            self.locate(region).ok_or("its source cannot be found, or has timers in place")?;
        if file.source().is_template() {
            return Err("it comes from a template".to_owned());
        }
        let tunable = freedom(file.source(), &file.surroundings(), span.start)
            .ok_or("its source cannot be followed")?;
        let is_fault = |it: &accinst_checker::Finding| {
            it.severity > Severity::Hint && tunable.outermost.contains(&it.span.start)
        };
        if let Some(finding) = file.checked().findings.into_iter().find(is_fault) {
            return Err(format!("accinst check finds {} in it; mend that first", finding.rule));
        }
        let is_for_device = region.kind.is_for_device();
        if is_for_device && !region.device.is_some_and(|it| it.launches > 0 && it.calls_on_host == 0) {
            return Err("it did not run on a device".to_owned());
        }
        cost(region).ok_or("its own time is not measured")?;
        let needs_matching = self.check_team(at, file, &tunable)?;
        let mut clauses = tunable.clauses;
        for (keyword, state) in &mut clauses {
            match *keyword {
                "schedule" if needs_matching => {
                    *state = Err("it may rely on another loop giving each thread the same iterations")
                }
                "vector_length" if self.is_from_gcc => *state = Err("GCC takes no vector length at run time"),
                _ if state.is_ok() && !variants::can_set(file, index, keyword) => {
                    *state = Err("its line has no room for a clause")
                }
                _ => {}
            }
        }
        let obstacle = clauses.iter().find_map(|(_, state)| state.clone().err());
        let free = clauses.into_iter().filter_map(|(keyword, state)| Some((keyword, state.ok()?))).collect();
        let space = Space::new(free, region.by_thread.len(), &self.options.choices);
        if space.written.is_empty()
            || (!is_for_device && region.by_thread.len() < 2 && space.original("schedule") == Some("static"))
        {
            return Err(obstacle.unwrap_or("it has no clause to tune, or ran on one thread").to_owned());
        }
        Ok(Target {
            region: region.clone(),
            path,
            file: Rc::clone(file),
            index,
            space,
            may_round_differently: tunable.may_round_differently,
            phase: 0,
        })
    }

    /// Looks at all that the region's team runs. Returns whether a `nowait` in another function may bear on
    /// it.
    fn check_team(&self, at: usize, file: &Prepared, tunable: &TunableClauses) -> Result<bool, String> {
        let mut parts = vec![(file, tunable.outermost.clone())];
        let teams = callers(self.profile, at)
            .into_iter()
            .map(|it| &self.profile.regions[it])
            .filter(|it| tunable.is_orphan && it.kind.has_parallel());
        for team in teams {
            let (_, file, _, span) =
                self.locate(team).ok_or("the source of its parallel region cannot be found")?;
            parts.push((file, span));
        }
        if tunable.is_orphan && parts.len() == 1 {
            return Err("it ran in no timed parallel region".to_owned());
        }
        if let Some(name) =
            parts.iter().find_map(|(file, span)| reach::thread_sign(&self.calls, file.source(), span.clone()))
        {
            return Err(format!("it may depend on which thread runs what, through `{name}`"));
        }
        Ok(parts
            .iter()
            .any(|(file, span)| reach::reaches_nowait(&self.calls, file, span.clone(), tunable.is_orphan)))
    }
}
