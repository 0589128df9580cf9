//! The tables of sampled functions, of calls of MPI and of the gaps between regions, ready to be shown.

use std::hash::BuildHasher;

use accinst_profile::flame::Subject;
use accinst_profile::gaps::Gap;
use accinst_profile::mpi::CallSite;
use accinst_profile::report::whole_run::{estimate, share_of_site};
use accinst_profile::report::{bytes, count, duration, percent, plural};
use accinst_profile::sampled::{Function, Sampled};
use accinst_profile::{Profile, State};
use rustc_hash::FxBuildHasher;
use textwrap::core::display_width;

use super::{Id, id_of};
use crate::listing::Place;

type Headings = &'static [&'static str];

/// The columns are the figures, of which the first is a share, and then the names.
pub(crate) struct Sheet {
    pub(crate) title: String,
    pub(crate) figure_headings: Headings,
    pub(crate) name_headings: Headings,
    pub(crate) rows: Vec<Row>,
    /// That of the widest text in each column.
    pub(crate) widths: Vec<usize>,
    /// Why it is empty, or why it has other rows than its view's name says.
    pub(crate) explanation: Option<String>,
}

pub(crate) struct Row {
    pub(crate) id: Id,
    /// A gap has none.
    pub(crate) subject: Option<Subject>,
    pub(crate) place: Option<Place>,
    pub(crate) figures: Vec<Option<Figure>>,
    pub(crate) names: Vec<String>,
}

pub(crate) struct Figure {
    pub(crate) value: f64,
    pub(crate) text: String,
}

impl Sheet {
    fn new(title: String, figure_headings: Headings, name_headings: Headings, rows: Vec<Row>) -> Sheet {
        let widest = |column| rows.iter().filter_map(|row| row.text(column)).map(display_width).max();
        let columns = 0..figure_headings.len() + name_headings.len();
        let widths = columns.map(|column| widest(column).unwrap_or(0)).collect();
        Sheet { title, figure_headings, name_headings, rows, widths, explanation: None }
    }

    pub(crate) fn headings(&self) -> Vec<&'static str> {
        [self.figure_headings, self.name_headings].concat()
    }

    pub(crate) fn is_figure(&self, column: usize) -> bool {
        column < self.figure_headings.len()
    }
}

impl Row {
    pub(crate) fn value(&self, column: usize) -> f64 {
        self.figures[column].as_ref().map_or(0.0, |figure| figure.value)
    }

    /// `None` for a figure that is zero or was not measured.
    pub(crate) fn text(&self, column: usize) -> Option<&str> {
        match self.figures.get(column) {
            Some(figure) => figure.as_ref().map(|it| it.text.as_str()),
            None => Some(&self.names[column - self.figures.len()]),
        }
    }
}

fn figure(value: f64, write: impl Fn(f64) -> String) -> Option<Figure> {
    (value > 0.0).then(|| Figure { value, text: write(value) })
}

fn whole_figure(number: u64, write: impl Fn(u64) -> String) -> Option<Figure> {
    Some(Figure { value: number as f64, text: write(number) })
}

/// A run that has no samples gets its gaps instead.
pub(super) fn functions(profile: &Profile) -> Sheet {
    let has_functions = |sampled: &&Sampled| sampled.listed_functions().next().is_some();
    let Some(sampled) = profile.sampled.as_deref().filter(has_functions) else { return gaps(profile) };
    let row = |(index, function): (usize, &Function)| Row {
        id: id_of(profile, Subject::Function(index)),
        subject: Some(Subject::Function(index)),
        place: place_of_function(profile, function),
        figures: vec![
            figure(sampled.share(function.self_s), percent),
            figure(function.self_s, estimate),
            figure(function.total_s, estimate),
            figure(function.blocked_s, estimate),
        ],
        names: vec![function.name.clone(), function.place.clone()],
    };
    let title = format!("functions, estimated from {} samples", count(sampled.count()));
    let rows = sampled.listed_functions().map(row).collect();
    Sheet::new(title, &["share", "self", "total", "asleep"], &["function", "place"], rows)
}

/// A function of MPI has no source, so it leads to the most costly call of it.
fn place_of_function(profile: &Profile, function: &Function) -> Option<Place> {
    let of_call = || {
        let site = profile.mpi.iter().find(|site| site.call == function.name)?;
        site.file.as_deref().zip(site.line)
    };
    function.file.as_deref().zip(function.line).or_else(of_call).map(Place::at)
}

fn gaps(profile: &Profile) -> Sheet {
    let row = |gap: &Gap| {
        let ends = [gap.after, gap.before].map(|end| end.map(Subject::Region));
        Row {
            id: FxBuildHasher.hash_one(ends.map(|end| end.map(|region| id_of(profile, region)))),
            subject: None,
            place: ends.into_iter().flatten().find_map(|region| Place::of_subject(profile, region)),
            figures: vec![
                profile.part(gap.seconds).and_then(|share| figure(share, percent)),
                figure(gap.seconds, duration),
                whole_figure(gap.count, count),
            ],
            names: gap.ends(profile).into(),
        }
    };
    let less_mpi = if profile.mpi.is_empty() { "" } else { ", less MPI" };
    let title = format!("gaps between regions, exact{less_mpi}");
    let rows = profile.gaps.iter().map(row).collect();
    let sheet = Sheet::new(title, &["share", "time", "times"], &["after", "before"], rows);
    Sheet { explanation: Some(why_no_samples(profile)), ..sheet }
}

fn why_no_samples(profile: &Profile) -> String {
    match (&profile.info.sampling_refusal, profile.state) {
        (Some(cause), _) => format!("There are no samples, because {cause}."),
        (None, State::Running) if profile.sampled.is_none() => {
            "There are no samples yet. With --no-sample there will be none.".to_owned()
        }
        (None, State::Running) => "There are no samples yet.".to_owned(),
        (None, _) if profile.sampled.is_some() => {
            "There are no samples, because the run was too short.".to_owned()
        }
        (None, _) => {
            "There are no samples, because this run was not sampled, as with --no-sample.".to_owned()
        }
    }
}

pub(super) fn call_sites(profile: &Profile) -> Sheet {
    let row = |(index, site): (usize, &CallSite)| Row {
        id: id_of(profile, Subject::Mpi(index)),
        subject: Some(Subject::Mpi(index)),
        place: Place::of_subject(profile, Subject::Mpi(index)),
        figures: vec![
            share_of_site(profile, site).and_then(|share| figure(share, percent)),
            figure(site.seconds, duration),
            whole_figure(site.calls, count),
            site.bytes.and_then(|moved| whole_figure(moved, bytes)),
        ],
        names: vec![
            site.call.clone(),
            site.place.clone(),
            site.region().map(|region| profile.regions[region].label()).unwrap_or_default(),
        ],
    };
    let title = format!("calls of MPI, summed over {}", plural(profile.ranks, "rank"));
    let rows = profile.mpi.iter().enumerate().map(row).collect();
    let sheet =
        Sheet::new(title, &["share", "time", "calls", "bytes"], &["call", "place", "in region"], rows);
    Sheet {
        explanation: profile.mpi.is_empty().then(|| "No call of MPI has been timed.".to_owned()),
        ..sheet
    }
}
