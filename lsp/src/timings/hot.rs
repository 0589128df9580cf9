//! The list of a run's most costly regions, functions and lines, each with its place as the text is now.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use accinst_profile::report::whole_run::{estimate, share_of_site};
use accinst_profile::report::{duration, headline, percent, printable, title};
use accinst_profile::{Profile, Region};
use accinst_project::Workspace;
use serde::Serialize;
use tower_lsp::lsp_types::{Location, Position, Range, Url};

use super::lines::lines_of_function;
use super::{calls, own_figures};
use crate::document::prepare;
use crate::drift::{Drift, Lines};
use crate::outline::Outline;

const MOST_IN_A_GROUP: usize = 15;

/// Gives a file as the editor would show it.
pub(super) type PresentText<'a> = &'a dyn Fn(&Path) -> Option<(Url, Vec<u8>)>;

#[derive(Serialize)]
pub(crate) struct HotSpots {
    folder: String,
    /// The program, and how its run went.
    title: String,
    groups: Vec<Group>,
}

#[derive(Serialize)]
struct Group {
    title: &'static str,
    spots: Vec<Spot>,
}

#[derive(Serialize)]
struct Spot {
    name: String,
    figures: String,
    /// From 0 to 1: of the run's time, or for an estimate of the samples.
    share: f64,
    /// `None` if its source is not at hand.
    location: Option<Location>,
}

/// Follows lines from the text that was compiled to the present one.
struct Places<'a> {
    profile: &'a Profile,
    folder: &'a Path,
    present_text: PresentText<'a>,
    workspace: &'a Workspace,
    /// By their names in the report.
    files: HashMap<&'a str, Option<File>>,
}

struct File {
    uri: Url,
    /// `None` if it is as it was compiled, or that text is not known.
    drift: Option<Drift>,
    /// If it has changed, the last line that each region had, by the line of its directive.
    region_ends: HashMap<u64, u64>,
}

pub(super) fn hot_spots(
    profile: &Profile,
    folder: &Path,
    workspace: &Workspace,
    present_text: PresentText,
) -> HotSpots {
    let mut places = Places { profile, folder, present_text, workspace, files: HashMap::new() };
    let groups = [
        Group { title: "Regions", spots: places.regions() },
        Group { title: "Functions, estimated from samples", spots: places.functions() },
        Group { title: "Lines, estimated from samples", spots: places.lines() },
        Group { title: "Calls of MPI", spots: places.calls_of_mpi() },
    ];
    HotSpots {
        folder: folder.to_string_lossy().into_owned(),
        title: printable(&format!("{}: {}", profile.info.command.join(" "), headline(profile))),
        groups: groups.into_iter().filter(|group| !group.spots.is_empty()).collect(),
    }
}

impl<'a> Places<'a> {
    fn regions(&mut self) -> Vec<Spot> {
        let profile = self.profile;
        let mut timed: Vec<(f64, &Region)> =
            profile.regions.iter().filter_map(|region| Some((profile.share(region)?, region))).collect();
        timed.sort_by(|a, b| b.0.total_cmp(&a.0));
        let spot = |(share, region): (f64, &'a Region)| {
            let function = region.function.as_ref().filter(|name| !title(region).contains(*name));
            let name = title(region) + &function.map(|name| format!(" in {name}")).unwrap_or_default();
            let file = region.file.as_deref();
            let end = |(file, first)| self.file(file)?.region_ends.get(&first).copied();
            let last = file.zip(region.line).and_then(end);
            let lines = region.line.map(|first| first..=last.unwrap_or(first));
            self.spot(&name, own_figures(profile, region), share, file, lines)
        };
        timed.into_iter().take(MOST_IN_A_GROUP).map(spot).collect()
    }

    fn functions(&mut self) -> Vec<Spot> {
        let Some(sampled) = self.profile.sampled.as_deref() else { return Vec::new() };
        let busy = sampled.listed_functions().filter(|(_, function)| function.self_s > 0.0);
        let spot = |(index, function): (usize, &'a accinst_profile::sampled::Function)| {
            let share = sampled.share(function.self_s);
            let figures = format!("{} itself · {}", estimate(function.self_s), percent(share));
            self.spot(
                &function.name,
                figures,
                share,
                function.file.as_deref(),
                lines_of_function(sampled, index),
            )
        };
        busy.take(MOST_IN_A_GROUP).map(spot).collect()
    }

    fn lines(&mut self) -> Vec<Spot> {
        let Some(sampled) = self.profile.sampled.as_deref() else { return Vec::new() };
        let spot = |line: &'a accinst_profile::sampled::Line| {
            let (name, share) = (&sampled.functions[line.function].name, sampled.share(line.seconds));
            let figures = format!("{} · {}", estimate(line.seconds), percent(share));
            self.spot(
                &format!("a line of {name}"),
                figures,
                share,
                Some(&line.file),
                Some(line.line..=line.line),
            )
        };
        sampled.hot_lines().take(MOST_IN_A_GROUP).map(spot).collect()
    }

    fn calls_of_mpi(&mut self) -> Vec<Spot> {
        let profile = self.profile;
        let spot = |site: &'a accinst_profile::mpi::CallSite| {
            let share = share_of_site(profile, site).unwrap_or(0.0);
            let figures = format!("{} · {} · {}", duration(site.seconds), percent(share), calls(site.calls));
            self.spot(&site.call, figures, share, site.file.as_deref(), site.line.map(|line| line..=line))
        };
        profile.mpi.iter().take(MOST_IN_A_GROUP).map(spot).collect()
    }

    fn spot(
        &mut self,
        name: &str,
        figures: String,
        share: f64,
        file: Option<&'a str>,
        lines: Option<RangeInclusive<u64>>,
    ) -> Spot {
        let located = file.zip(lines).and_then(|(file, lines)| self.locate(file, &lines));
        let is_stale = located.as_ref().is_some_and(|(_, is_stale)| *is_stale);
        let figures = if is_stale { figures + " · stale" } else { figures };
        Spot { name: printable(name), figures, share, location: located.map(|(location, _)| location) }
    }

    /// The first of some lines, with whether any has changed. One that cannot be followed keeps its number.
    fn locate(&mut self, file: &'a str, lines: &RangeInclusive<u64>) -> Option<(Location, bool)> {
        let File { uri, drift, .. } = self.file(file)?;
        let (line, is_stale) = match drift {
            Some(drift) => drift.follow(lines).unwrap_or((*lines.start(), true)),
            None => (*lines.start(), false),
        };
        let start = Position::new(line.saturating_sub(1) as u32, 0);
        Some((Location::new(uri.clone(), Range::new(start, start)), is_stale))
    }

    fn file(&mut self, name: &'a str) -> Option<&File> {
        let read = || {
            let path: PathBuf = Path::new(&self.profile.info.directory).join(name);
            let (uri, now) = (self.present_text)(&path)?;
            let then = self.profile.source_of_file(self.folder, name);
            let then = then.and_then(|text| accinst_project::original(text.into_bytes()).ok());
            let then = then.filter(|then| *then != now);
            let drift = then.as_ref().map(|then| Drift::new(Lines::of(then).into(), Lines::of(&now)));
            let region_ends = then.and_then(|then| region_ends(self.workspace, &path, then));
            Some(File { uri, drift, region_ends: region_ends.unwrap_or_default() })
        };
        self.files.entry(name).or_insert_with(read).as_ref()
    }
}

fn region_ends(workspace: &Workspace, path: &Path, text: Vec<u8>) -> Option<HashMap<u64, u64>> {
    let prepared = prepare(workspace, path, text, None).ok()?;
    let lines = accinst_project::generated::lines_of(prepared.source().text());
    let line_of = |offset: usize| lines.partition_point(|line| line.start <= offset) as u64;
    let extents = Outline::new(&prepared).regions.into_iter().map(|region| region.extent);
    Some(extents.map(|extent| (line_of(extent.start), line_of(extent.end - 1))).collect())
}
