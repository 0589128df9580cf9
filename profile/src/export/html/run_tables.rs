//! The tables of what is not a region: sampled lines and functions, calls of MPI, gaps and ranks.

use maud::html;

use super::document::Section;
use super::sources::Sources;
use super::summary::{key, time_bar};
use super::table::{Cell, table};
use crate::Profile;
use crate::account::{Part, RankAccount};
use crate::gaps::Gap;
use crate::mpi::CallSite;
use crate::report::whole_run::{estimate, share_of_site};
use crate::report::{count, printable};
use crate::sampled::{Function, Line};

/// The region that something ran in, if any.
fn in_region(profile: &Profile, sources: &Sources, region: Option<usize>) -> Cell {
    region.map_or(Cell::text(""), |index| Cell::markup(sources.place_of(&profile.regions[index])))
}

pub(super) fn hot_lines(profile: &Profile, sources: &Sources) -> Option<Section> {
    let sampled = profile.sampled.as_deref()?;
    let row = |it: &Line| {
        let place = sources.place(&it.place, Some(&it.file), Some(it.line));
        let code = sources.code(&it.file, it.line);
        vec![
            Cell::subject(place, html! { (printable(&sampled.functions[it.function].name)) }),
            Cell::share(Some(sampled.share(it.seconds)), true),
            Cell::figure(Some(it.seconds), estimate),
            code.map_or(Cell::text(""), |code| Cell::markup(html! { code.excerpt { (code.trim()) } })),
        ]
    };
    let legend = format!(
        "Estimates from {} samples, summed over threads and ranks. Share is a part of all the sampled time. \
         A line's time includes the libraries that it calls, except MPI.",
        count(sampled.count())
    );
    let rows = table(&["line", "share", "time", "code"], sampled.hot_lines().map(row));
    Section::with_legend("Hot lines", &legend, rows)
}

pub(super) fn functions(profile: &Profile, sources: &Sources) -> Option<Section> {
    /// A function with less of the samples, with all that it calls, is left out.
    const NOTICEABLE: f64 = 0.001;
    let sampled = profile.sampled.as_deref()?;
    let seen = |seconds: f64| Some(seconds).filter(|&it| it > 0.0);
    let row = |it: &Function| {
        let place = sources.place(&it.place, it.file.as_deref(), it.line);
        vec![
            Cell::subject(html! { code.name { (printable(&it.name)) } }, place),
            Cell::share(seen(it.self_s).map(|seconds| sampled.share(seconds)), true),
            Cell::figure(seen(it.self_s), estimate),
            Cell::figure(seen(it.total_s), estimate),
            Cell::figure(seen(it.blocked_s), estimate),
        ]
    };
    let listed = sampled.listed_functions().map(|(_, function)| function);
    let rows = listed.filter(|it| sampled.share(it.total_s + it.blocked_s) >= NOTICEABLE).map(row);
    let legend = format!(
        "Estimates from {} samples, summed over threads and ranks. Self is the time in a function's own \
         code, and share is that as a part of all the sampled time, running or asleep. Total includes what \
         it calls.",
        count(sampled.count())
    );
    Section::with_legend("Functions", &legend, table(&["function", "share", "self", "total", "asleep"], rows))
}

pub(super) fn call_sites(profile: &Profile, sources: &Sources) -> Option<Section> {
    let row = |it: &CallSite| {
        let place = sources.place(&it.place, it.file.as_deref(), it.line);
        let of_one_rank = |seconds| Cell::seconds(Some(seconds).filter(|_| profile.ranks > 1));
        vec![
            Cell::subject(html! { code.name { (printable(&it.call)) } }, place),
            Cell::share(share_of_site(profile, it), false),
            Cell::seconds(it.seconds),
            of_one_rank(it.least_s),
            of_one_rank(it.most_s),
            Cell::count(it.calls),
            Cell::bytes(it.bytes),
            in_region(profile, sources, it.region()),
        ]
    };
    let headings = ["call", "share", "time", "least", "most", "calls", "bytes", "in region"];
    let legend = "Time, calls and bytes are sums over the ranks. Share is the mean of the ranks, and least \
        and most are the times of single ranks.";
    Section::with_legend("MPI", legend, table(&headings, profile.mpi.iter().map(row)))
}

pub(super) fn gaps(profile: &Profile, sources: &Sources) -> Option<Section> {
    let end = |region: Option<usize>, otherwise| match region {
        Some(_) => in_region(profile, sources, region),
        None => Cell::text(otherwise),
    };
    let row = |it: &Gap| {
        vec![
            end(it.after, "the start"),
            end(it.before, "the end"),
            Cell::share(profile.part(it.seconds), false),
            Cell::seconds(it.seconds),
            Cell::count(it.count),
        ]
    };
    let legend = "The exact time from one region to the next, less that in MPI, in the mean of the ranks.";
    let rows = table(&["after", "before", "share", "time", "times"], profile.gaps.iter().map(row));
    Section::with_legend("Between regions", legend, rows)
}

pub(super) fn ranks(profile: &Profile) -> Option<Section> {
    let account = profile.account.as_ref().filter(|it| it.ranks.len() > 1)?;
    let longest_s = account.ranks.iter().map(|it| it.parts.total()).fold(0.0, f64::max);
    let is_used = |part: Part| account.parts[part] > 0.0;
    let row = |rank: &RankAccount| {
        let first = [
            Cell::integer(Some(rank.number), |it| it.to_string()),
            Cell::markup(time_bar(&rank.parts, longest_s)),
        ];
        let parts = Part::ALL.map(|part| Cell::seconds(is_used(part).then_some(rank.parts[part])));
        let useful =
            [f64::min, f64::max].map(|pick| Cell::seconds(rank.useful_s.iter().copied().reduce(pick)));
        first.into_iter().chain(parts).chain(useful).collect()
    };
    let headings = [
        "rank",
        "",
        "parallel",
        "serial",
        "waits",
        "MPI",
        "device",
        "start-up",
        "least useful",
        "most useful",
    ];
    let legend = "Where each rank's time went. The last two columns are the least and the most useful time \
        of any of its threads, which is time outside MPI and the OpenMP runtime.";
    let body = html! { (key(is_used)) (table(&headings, account.ranks.iter().map(row))) };
    Section::with_legend("Ranks", legend, body)
}
