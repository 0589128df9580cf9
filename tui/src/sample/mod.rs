//! One reading of a run, with all that is worked out from it. It is made off the thread that draws.

mod sheets;
mod tiles;

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::path::PathBuf;
use std::sync::Arc;

use accinst_profile::advice::{Advice, advise, advise_each};
use accinst_profile::diff::compare;
use accinst_profile::flame::Subject;
use accinst_profile::marks::LineMark;
use accinst_profile::report::{self, Comparison, duration, percent};
use accinst_profile::{Ending, Profile, Region, State};
use rustc_hash::{FxBuildHasher, FxHashMap};
pub(crate) use sheets::{Row, Sheet};
pub(crate) use tiles::Tiles;

use crate::findings;
use crate::listing::Place;

/// Tells a region, a function, a call site or a path of those from the others in all readings of one run.
pub(crate) type Id = u64;

/// The part of each recent interval that a region took, the latest last.
pub(crate) type Activity = [f32; 12];

pub(crate) struct Sample {
    pub(crate) folder: PathBuf,
    pub(crate) profile: Arc<Profile>,
    /// These two are in the order of the profile's regions.
    pub(crate) ids: Vec<Id>,
    pub(crate) activity: Vec<Activity>,
    /// The greatest activity and the greatest share, which fill a sparkline and a bar.
    pub(crate) peak: (f32, f64),
    /// The widest title, place, place without its folders, and function.
    pub(crate) widths: [usize; 4],
    pub(crate) call_ids: Vec<Id>,
    pub(crate) tiles: Tiles,
    pub(crate) functions: Sheet,
    pub(crate) call_sites: Sheet,
    /// The hot lines and the calls of MPI, by the file and the line.
    pub(crate) marks: BTreeMap<String, BTreeMap<u64, LineMark>>,
    /// With a piece for each region.
    pub(crate) advice: Vec<Advice>,
    pub(crate) contrast: Option<Contrast>,
    pub(crate) notes: Vec<Entry>,
    pub(crate) tasks: Vec<Entry>,
}

#[derive(Clone)]
pub(crate) struct Baseline {
    pub(crate) name: String,
    pub(crate) profile: Arc<Profile>,
}

/// How a run differs from its baseline.
pub(crate) struct Contrast {
    pub(crate) name: String,
    /// Of the whole run, if both ran to their end. Otherwise totals do not compare, and `regions` has the
    /// change per call.
    pub(crate) whole: Option<f64>,
    pub(crate) regions: Vec<Verdict>,
    /// What `accview diff` prints, once the run has ended.
    pub(crate) report: String,
    /// Each region's index in the baseline.
    partners: FxHashMap<Id, usize>,
}

#[derive(Clone, Copy)]
pub(crate) enum Verdict {
    New,
    Unknown,
    Changed { ratio: f64, matters: bool },
}

/// A paragraph in a list, which may point to the source.
pub(crate) struct Entry {
    pub(crate) section: &'static str,
    pub(crate) text: String,
    pub(crate) place: Option<Place>,
}

impl Sample {
    /// `earlier` is the reading before this one, of the same run.
    pub(crate) fn new(
        folder: PathBuf,
        profile: Profile,
        earlier: Option<&Sample>,
        baseline: Option<&Baseline>,
    ) -> Sample {
        let ids: Vec<Id> =
            (0..profile.regions.len()).map(|index| id_of(&profile, Subject::Region(index))).collect();
        let mut path = Vec::new();
        let call_id = |call: &accinst_profile::Call| {
            path.truncate(call.depth);
            path.push(FxBuildHasher.hash_one((path.last(), ids[call.region])));
            path[path.len() - 1]
        };
        let (call_ids, advice) = (profile.calls.iter().map(call_id).collect(), advise_each(&profile));
        let activity = activity(&profile, &ids, earlier);
        let shares = profile.regions.iter().filter_map(|region| profile.share(region));
        let marks_in = |file: &str| (file.to_owned(), profile.marks_in(file));
        Sample {
            folder,
            peak: (activity.iter().flatten().copied().fold(0.05, f32::max), shares.fold(0.05, f64::max)),
            activity,
            widths: widths(&profile.regions),
            contrast: baseline.map(|baseline| contrast(baseline, &profile, &ids, earlier)),
            notes: notes(&profile),
            tasks: tasks(&profile),
            tiles: Tiles::of(&profile),
            functions: sheets::functions(&profile),
            call_sites: sheets::call_sites(&profile),
            marks: profile.files_with_hot_lines().into_iter().map(marks_in).collect(),
            profile: Arc::new(profile),
            ids,
            call_ids,
            advice,
        }
    }

    pub(crate) fn is_live(&self) -> bool {
        self.profile.state == State::Running
    }

    /// The regions that are running with no other running inside, those that have lasted longest first.
    pub(crate) fn innermost_running(&self) -> Vec<(usize, f64)> {
        let (regions, calls) = (&self.profile.regions, &self.profile.calls);
        let mut open: Vec<Option<f64>> = regions.iter().map(|region| region.open_for_s).collect();
        for (at, call) in calls.iter().enumerate() {
            let is_inside = |inner: &accinst_profile::Call| {
                regions[inner.region]
                    .open_for_s
                    .zip(regions[call.region].open_for_s)
                    .is_some_and(|(inner, outer)| inner <= outer)
            };
            if open[call.region].is_some() && calls[self.profile.calls_inside(at)].iter().any(is_inside) {
                open[call.region] = None;
            }
        }
        let mut running: Vec<(usize, f64)> =
            (0..).zip(open).filter_map(|(index, it)| Some((index, it?))).collect();
        running.sort_by(|a, b| b.1.total_cmp(&a.1));
        running
    }

    /// Of the hot lines and the calls of MPI, the one with the greatest share.
    pub(crate) fn costliest_line(&self) -> Option<Place> {
        let marks = self.marks.iter().flat_map(|(file, marks)| marks.iter().map(move |mark| (file, mark)));
        let (file, (&line, _)) = marks.max_by(|(_, (_, a)), (_, (_, b))| a.share.total_cmp(&b.share))?;
        Some(Place::at((file, line)))
    }

    /// How many findings a run of `accview verify` has, once it has ended.
    pub(crate) fn findings(&self) -> Option<usize> {
        self.profile.verification.as_ref().map(|it| it.findings.len())
    }

    pub(crate) fn is_same_run(&self, other: &Sample) -> bool {
        self.folder == other.folder && self.profile.info.started == other.profile.info.started
    }

    pub(crate) fn name(&self) -> String {
        name_of(&self.folder)
    }
}

pub(crate) fn id_of(profile: &Profile, subject: Subject) -> Id {
    match subject {
        Subject::Region(index) => {
            let region = &profile.regions[index];
            FxBuildHasher.hash_one((&region.file, region.line, &region.directive, &region.function))
        }
        Subject::Mpi(index) => FxBuildHasher.hash_one((&profile.mpi[index].call, &profile.mpi[index].place)),
        Subject::Function(index) => {
            let function = profile.sampled.as_ref().map(|it| &it.functions[index]);
            FxBuildHasher.hash_one(function.map(|it| (&it.name, &it.place, &it.binary, it.role)))
        }
    }
}

/// The bytes that a region moved to a device, and those from it.
pub(crate) fn bytes_moved(region: &Region) -> [u64; 2] {
    region.device.and_then(|it| it.transfers).map_or([0; 2], |both| both.map(|it| it.bytes))
}

pub(crate) fn name_of(folder: &std::path::Path) -> String {
    report::printable(&folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy())
}

fn widths(regions: &[Region]) -> [usize; 4] {
    regions.iter().fold([0; 4], |widest, region| {
        let (title, place) = (report::title(region), region.place());
        let texts = [
            &title,
            &place,
            place.rsplit('/').next().unwrap_or_default(),
            region.function.as_deref().unwrap_or_default(),
        ];
        std::array::from_fn(|at| widest[at].max(textwrap::core::display_width(texts[at])))
    })
}

fn activity(profile: &Profile, ids: &[Id], earlier: Option<&Sample>) -> Vec<Activity> {
    let Some(earlier) = earlier else { return vec![Activity::default(); ids.len()] };
    let indices: FxHashMap<Id, usize> = earlier.ids.iter().copied().zip(0..).collect();
    let seconds = |region: &Region| region.times.map_or(0.0, |times| times.busiest_exclusive);
    let interval = (profile.wall_s - earlier.profile.wall_s).max(1e-3);
    let follow = |(region, id): (&Region, &Id)| {
        let before = indices.get(id).map(|&at| (earlier.activity[at], seconds(&earlier.profile.regions[at])));
        let (mut recent, before_s) = before.unwrap_or_default();
        recent[0] = ((seconds(region) - before_s) / interval).clamp(0.0, 1.0) as f32;
        recent.rotate_left(1);
        recent
    };
    profile.regions.iter().zip(ids).map(follow).collect()
}

fn contrast(baseline: &Baseline, after: &Profile, ids: &[Id], earlier: Option<&Sample>) -> Contrast {
    let before = &*baseline.profile;
    let are_whole =
        [before, after].iter().all(|run| run.is_complete() && run.info.ending == Some(Ending::Exit(0)));
    // While a run goes on, its regions are matched again only when there are more.
    let unchanged = earlier.filter(|it| after.state == State::Running && it.ids.len() == ids.len());
    let partners = match unchanged.and_then(|it| it.contrast.as_ref()).filter(|it| it.name == baseline.name) {
        Some(earlier) => earlier.partners.clone(),
        None => compare(before, after).iter().filter_map(|it| Some((ids[it.after?], it.before?))).collect(),
    };
    let cost = |region: &Region| {
        // A call that has not ended would pass for a short one.
        let is_settled =
            region.calls > if region.open_for_s.is_some() { 20 * region.threads as u64 } else { 0 };
        let calls = if are_whole { Some(1) } else { is_settled.then_some(region.calls) };
        Some(region.times?.busiest_exclusive / calls? as f64)
    };
    let verdict = |(new, id): (&Region, &Id)| {
        let Some(old) = partners.get(id).map(|&at| &before.regions[at]) else { return Verdict::New };
        let share = after.share(new).unwrap_or(0.0).max(before.share(old).unwrap_or(0.0));
        let ratio = cost(new).zip(cost(old)).map(|(new, old)| new / old - 1.0).filter(|it| it.is_finite());
        ratio.map_or(Verdict::Unknown, |ratio| Verdict::Changed {
            ratio,
            matters: ratio.abs() > 0.05 && share > 0.01 && !new.is_estimate && !old.is_estimate,
        })
    };
    let regions = after.regions.iter().zip(ids).map(verdict).collect();
    Contrast {
        name: baseline.name.clone(),
        whole: are_whole.then(|| after.measured_s() / before.measured_s() - 1.0).filter(|it| it.is_finite()),
        regions,
        partners,
        report: if after.state == State::Running {
            String::new()
        } else {
            Comparison::new(before, after, None).text()
        },
    }
}

fn notes(profile: &Profile) -> Vec<Entry> {
    let advice = advise(profile).into_iter().map(|it| Entry {
        section: "Advice",
        text: it.placed_text(profile),
        place: it.line(profile).map(Place::at),
    });
    let notes = report::notes(profile)
        .into_iter()
        .chain(report::ranks_line(profile))
        .chain(report::memory_line(profile))
        .chain(report::overhead_line(profile));
    let values = report::values(profile).into_iter().map(|text| Entry {
        section: "From the program",
        text,
        place: None,
    });
    let skipped = profile.info.skipped.iter().map(|it| Entry {
        section: "Skipped regions",
        text: format!("{}:{}: {}: {}", it.file, it.line, it.directive, it.reason),
        place: Some(Place { file: it.file.clone(), line: it.line }),
    });
    notes
        .map(|text| Entry { section: "About this run", text, place: None })
        .chain(profile.verification.as_deref().into_iter().flat_map(findings::entries))
        .chain(advice)
        .chain(skipped)
        .chain(values)
        .collect()
}

fn tasks(profile: &Profile) -> Vec<Entry> {
    let entry =
        |section, region: usize, text| Entry { section, text, place: Place::of(&profile.regions[region]) };
    let total = report::tasks_line(profile).map(|text| Entry { section: "Work and span", text, place: None });
    let tree = report::task_tree(profile)
        .into_iter()
        .map(|(region, text)| entry("Tasks, under those that create them", region, text));
    let path = profile.graph.span.iter().flat_map(|span| {
        span.path.iter().map(move |&(region, seconds)| {
            let (part, place) = (percent(seconds / span.seconds), profile.regions[region].place_or_name());
            entry("Critical path", region, format!("{:>8}  {part:>6}  {place}", duration(seconds)))
        })
    });
    total.into_iter().chain(tree).chain(path).collect()
}
