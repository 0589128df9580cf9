//! The figures of the whole run in words and tables: where its time went, its functions and its calls of MPI.

use super::table::table;
use super::text::or_dash;
use super::{bytes, count, duration, percent, plural};
use crate::account::{Account, Efficiency, Part, RankAccount};
use crate::mpi::CallSite;
use crate::sampled::{Function, Line, Sampled};
use crate::samples::Role;
use crate::wording::number_of_calls;
use crate::{Profile, Region, State};

const BAR_WIDTH: usize = 72;
/// How many rows each table has in a summary, and at most in a report. The JSON has them all.
const SUMMARY_ROWS: usize = 5;
const REPORT_ROWS: usize = 30;
/// With fewer, the order of the functions is a matter of chance, and a summary leaves them out.
const ENOUGH_SAMPLES: u64 = 20;

/// The part of the samples from which a flaw in them is told of.
const NOTICEABLE: f64 = 0.05;

/// What fills a part of the bar where there are no colours.
pub fn symbol(part: Part) -> char {
    match part {
        Part::ParallelWork => '#',
        Part::SerialWork => '=',
        Part::OpenMpWaits => '.',
        Part::Mpi => 'M',
        Part::Device => 'D',
        Part::StartUp => '-',
    }
}

/// The parts that are large enough to be worth naming, each with its share of the run.
pub fn shares(account: &Account) -> impl Iterator<Item = (Part, f64)> {
    let share = |part| (part, account.parts[part] / account.parts.total());
    Part::ALL.into_iter().map(share).filter(|(_, share)| *share >= 0.0005)
}

/// A time that comes from samples.
pub fn estimate(seconds: f64) -> String {
    format!("~{}", duration(seconds))
}

/// Nothing for a run of one thread, where it could say nothing.
pub fn efficiency_line(profile: &Profile) -> Option<String> {
    let account = profile.account.as_ref().filter(|it| it.threads() > 1 || it.ranks.len() > 1)?;
    let efficiency: Efficiency = account.efficiency?;
    let [parallel, balance, communication] =
        [efficiency.parallel(), efficiency.load_balance, efficiency.communication].map(percent);
    let mut line =
        format!("Parallel efficiency {parallel} = load balance {balance} x communication {communication}");
    if account.threads() > 1 && account.ranks.len() > 1 {
        let [mpi, openmp] = [efficiency.mpi_parallel(), efficiency.openmp_parallel()].map(percent);
        line += &format!(" = MPI {mpi} x OpenMP {openmp}");
    }
    Some(line)
}

/// The bar, its parts and the efficiencies.
pub(super) fn opening(profile: &Profile, is_full: bool) -> Vec<String> {
    let Some(account) = &profile.account else { return Vec::new() };
    let cells = account.parts.cells(BAR_WIDTH).map(|(part, cells)| symbol(part).to_string().repeat(cells));
    let entry = |(part, share): (Part, f64)| match is_full {
        true => format!(
            " {} {:>6}  {:>8}  {}",
            symbol(part),
            percent(share),
            duration(account.parts[part]),
            part.name()
        ),
        false => format!(" {} {} {}", symbol(part), part.name(), percent(share)),
    };
    let entries: Vec<String> = shares(account).map(entry).collect();
    let legend = entries.chunks(if is_full { 1 } else { 3 }).map(|entries| entries.join("  "));
    [format!("[{}]", cells.concat())].into_iter().chain(legend).chain(efficiency_line(profile)).collect()
}

/// Each has its title first, or is empty.
pub(crate) fn tables(profile: &Profile, is_full: bool) -> Vec<Vec<String>> {
    let rows = if is_full { REPORT_ROWS } else { SUMMARY_ROWS };
    let sampled = profile.sampled.as_deref().filter(|it| is_full || it.count() >= ENOUGH_SAMPLES);
    let lacks_samples = profile.sampled.is_none();
    let mut tables =
        vec![sampled.map(|it| functions(it, rows)).unwrap_or_default(), call_sites(profile, rows)];
    tables.extend(super::resources::tables(profile, rows));
    tables.extend(sampled.filter(|_| is_full).map(|it| lines(profile, it)));
    tables.extend((is_full || lacks_samples && has_long_gap(profile)).then(|| gaps(profile, rows)));
    tables.extend(profile.account.as_ref().filter(|_| is_full).map(ranks));
    tables
}

fn has_long_gap(profile: &Profile) -> bool {
    const LONG_S: f64 = 0.01;
    profile.gaps.first().is_some_and(|gap| gap.seconds >= LONG_S)
}

pub(super) fn titled(
    title: &str,
    headings: &[&str],
    numeric: usize,
    mut rows: Vec<Vec<String>>,
    most: usize,
) -> Vec<String> {
    if rows.is_empty() {
        return Vec::new();
    }
    let rest = rows.split_off(most.min(rows.len())).len();
    let rest =
        (rest > 0 && most > SUMMARY_ROWS).then(|| format!("... and {rest} more; `--format json` has all"));
    [title.to_owned()].into_iter().chain(table(headings, numeric, rows)).chain(rest).collect()
}

fn functions(sampled: &Sampled, most: usize) -> Vec<String> {
    let time = |seconds: f64| or_dash(Some(seconds).filter(|&it| it > 0.0), estimate);
    let row = |(_, it): (usize, &Function)| {
        let share = or_dash(Some(sampled.share(it.self_s)).filter(|&it| it > 0.0), percent);
        vec![share, time(it.self_s), time(it.total_s), time(it.blocked_s), it.name.clone(), it.place.clone()]
    };
    let title =
        format!("Functions (estimates from {} samples; sums over threads and ranks)", count(sampled.count()));
    let headings = ["share", "self", "total", "asleep", "function", "place"];
    let matters = |(_, it): &(usize, &Function)| {
        sampled.share(it.self_s) >= 0.001 || sampled.share(it.total_s + it.blocked_s) >= 0.01
    };
    titled(&title, &headings, 4, sampled.listed_functions().filter(matters).map(row).collect(), most)
}

fn lines(profile: &Profile, sampled: &Sampled) -> Vec<String> {
    const MOST: usize = 15;
    let row = |it: &Line| {
        let region = it.region.map(|index| profile.regions[index].label()).unwrap_or_default();
        let function = sampled.functions[it.function].name.clone();
        vec![percent(sampled.share(it.seconds)), estimate(it.seconds), it.place.clone(), function, region]
    };
    let title = "Hot lines (estimates, with the libraries that they call)";
    let rows = sampled.hot_lines().take(MOST).map(row).collect();
    titled(title, &["share", "time", "place", "function", "in region"], 2, rows, MOST)
}

/// The part of the run's time that a call site takes, in the mean of the ranks.
pub fn share_of_site(profile: &Profile, site: &CallSite) -> Option<f64> {
    profile.part(site.seconds / profile.ranks as f64)
}

fn call_sites(profile: &Profile, most: usize) -> Vec<String> {
    let row = |it: &CallSite| {
        vec![
            or_dash(share_of_site(profile, it), percent),
            duration(it.seconds),
            count(it.calls),
            or_dash(it.bytes, bytes),
            it.call.clone(),
            it.place.clone(),
            it.region().map(|index| profile.regions[index].label()).unwrap_or_default(),
        ]
    };
    let headings = ["share", "time", "calls", "bytes", "call", "place", "in region"];
    titled(
        "MPI (sums over ranks; share is their mean)",
        &headings,
        4,
        profile.mpi.iter().map(row).collect(),
        most,
    )
}

fn gaps(profile: &Profile, most: usize) -> Vec<String> {
    let row = |it: &crate::gaps::Gap| {
        let figures = [or_dash(profile.part(it.seconds), percent), duration(it.seconds), count(it.count)];
        figures.into_iter().chain(it.ends(profile)).collect()
    };
    let title = "Gaps between regions (exact, less MPI; the mean of the ranks)";
    let title = if profile.ranks > 1 { title } else { "Gaps between regions (exact)" };
    titled(
        title,
        &["share", "time", "times", "after", "before"],
        3,
        profile.gaps.iter().map(row).collect(),
        most,
    )
}

fn ranks(account: &Account) -> Vec<String> {
    const MOST_THREADS: usize = 8;
    let row = |rank: &RankAccount| {
        let parts = Part::ALL
            .map(|part| or_dash(Some(rank.parts[part]).filter(|_| account.parts[part] > 0.0), duration));
        let mut useful: Vec<String> =
            rank.useful_s.iter().take(MOST_THREADS).copied().map(duration).collect();
        useful.extend((rank.useful_s.len() > MOST_THREADS).then(|| "...".to_owned()));
        [rank.number.to_string()].into_iter().chain(parts).chain([useful.join(", ")]).collect()
    };
    let headings =
        ["rank", "parallel", "serial", "waits", "MPI", "device", "start-up", "useful time of each thread"];
    let rows = account.ranks.iter().filter(|_| account.ranks.len() > 1).map(row).collect();
    titled("Where each rank's time went", &headings, 7, rows, REPORT_ROWS)
}

/// One line for its calls of MPI and one for its hottest lines, if it has any.
pub(super) fn inside_region(profile: &Profile, region: &Region) -> Vec<String> {
    const MOST_LINES: usize = 3;
    let is_it =
        |index: Option<usize>| index.is_some_and(|index| std::ptr::eq(&profile.regions[index], region));
    let calls: Vec<_> =
        profile.mpi.iter().flat_map(|site| &site.regions).filter(|it| is_it(it.region)).collect();
    let mpi = (!calls.is_empty()).then(|| {
        let (calls, seconds) = (
            calls.iter().map(|it| it.calls).fold(0, u64::saturating_add),
            calls.iter().map(|it| it.seconds).sum(),
        );
        format!("MPI: {} in {}, which is not its own time", duration(seconds), number_of_calls(calls))
    });
    let lines = profile.sampled.iter().flat_map(|it| it.hot_lines()).filter(|line| is_it(line.region));
    let lines: Vec<String> =
        lines.take(MOST_LINES).map(|it| format!("{} ({})", it.line, estimate(it.seconds))).collect();
    mpi.into_iter()
        .chain((!lines.is_empty()).then(|| format!("hottest lines: {}", lines.join(", "))))
        .collect()
}

/// A call site's figures, as one line.
pub fn describe_site(profile: &Profile, site: &CallSite) -> String {
    let moved = site.bytes.filter(|&it| it > 0).map(|it| format!(", {}", bytes(it))).unwrap_or_default();
    let ranks = match profile.ranks {
        1 => String::new(),
        ranks => {
            format!("; {} to {} on each of {ranks} ranks", duration(site.least_s), duration(site.most_s))
        }
    };
    format!("{}: {} in {}{moved}{ranks}", site.call, duration(site.seconds), number_of_calls(site.calls))
}

/// What a reader must know to trust the samples and the bar, without the word `note`.
pub(super) fn remarks(profile: &Profile) -> Vec<String> {
    let refusal = profile.info.sampling_refusal.as_ref();
    let mut remarks = Vec::from_iter(
        refusal.map(|cause| format!("there are no samples, because {cause}. --no-sample silences this")),
    );
    if profile.account.as_ref().is_some_and(|account| !account.knows_waits) {
        remarks
            .push("the OpenMP runtime did not tell of its waits, so they count as parallel work".to_owned());
    }
    remarks.extend(super::resources::remarks(profile).map(str::to_owned));
    let Some(sampled) = profile.sampled.as_deref() else { return remarks };
    let has_ended = profile.state != State::Running;
    // A short rank may have no sample by chance.
    let is_long = profile.measured_s() * f64::from(sampled.method.hertz) > 100.0;
    let unsampled =
        if is_long && profile.ranks > 1 { profile.ranks.saturating_sub(sampled.ranks) } else { 0 };
    let uncalled = sampled.share(sampled.time_in(|it| it.role == Role::UnknownCallers));
    let is_untimed_call = |it: &Function| {
        it.role == Role::Mpi
            && it.name.starts_with("MPI_")
            && profile.mpi.iter().all(|site| site.call != it.name)
    };
    let untimed_mpi_s = sampled.time_in(is_untimed_call);
    let asleep = sampled.share(sampled.blocked_s);
    let conditional = [
        (
            is_long && asleep >= NOTICEABLE,
            format!(
                "the shares of functions and lines are parts of all the sampled time, and {} of that was \
                 spent asleep",
                percent(asleep)
            ),
        ),
        (
            is_long && uncalled >= NOTICEABLE,
            format!(
                "the callers of {} of the samples are unknown, as under a function with over 32 kB of local \
                 arrays, so the totals of outer functions are too low",
                percent(uncalled)
            ),
        ),
        (
            is_long && sampled.share(untimed_mpi_s) >= NOTICEABLE,
            format!(
                "{} is in functions of MPI that are not timed, so the bar and the efficiencies count it as \
                 work",
                estimate(untimed_mpi_s)
            ),
        ),
        (
            profile.account.is_some() && profile.has_threads_of_its_own(),
            "threads that are not OpenMP's do much of the work. The bar follows only the first thread and \
             its teams"
                .to_owned(),
        ),
        (
            has_ended && unsampled > 0,
            format!(
                "{} had no samples. accview samples only what it starts on its own host, so give each \
                 rank one, as in `srun accview run -o DIR -- PROGRAM`",
                plural(unsampled, "rank")
            ),
        ),
        (
            sampled.lost > 0,
            format!(
                "the kernel dropped {} samples, so sampled times are too low; lower --sample",
                count(sampled.lost)
            ),
        ),
        (has_ended && !sampled.is_final, "the samples of the last 2 s or less were not saved".to_owned()),
        (
            !sampled.method.sees_kernel && is_long,
            "samples leave out the time in the kernel, as for page faults; kernel.perf_event_paranoid=1 \
             allows it"
                .to_owned(),
        ),
    ];
    remarks.extend(conditional.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text));
    remarks
}
