//! Says what to change. Each rule needs measured evidence, and estimates the time at stake, by which all are
//! ranked.

mod allocation;
mod bandwidth;
mod ranks;
mod regions;
mod serial;
mod waits;
mod whole_run;

use regions::{fine_tasks, overhead, repeated_transfers, repeated_work, short_region, tuned};
use whole_run::{long_chain, shared_cores};

use crate::flame::Subject;
use crate::wording::{duration, percent, plural, title};
use crate::{Finding, Profile, Region};

/// Advice must concern this part of the run, unless its rule says otherwise.
const WORTHWHILE: f64 = 0.03;
/// A region joins others in a piece of advice if it has this part of the run at stake.
const NOTICEABLE: f64 = 0.001;

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Advice {
    pub rule: &'static str,
    /// An index into the profile's regions, unless it is about the whole run.
    pub region: Option<usize>,
    /// The regions that earn the same, and have less at stake.
    pub other_regions: Vec<usize>,
    /// Roughly how much of the run's time is at stake, in all its regions.
    pub stake_s: f64,
    /// Whether it rests on times that throttling only sampled.
    pub is_estimate: bool,
    /// What was measured.
    pub evidence: String,
    pub remedy: String,
    /// The finding of `accinst check` that agrees.
    pub finding: Option<Finding>,
    /// A file's name in the report and a line, if it is about code that is no region.
    #[doc(hidden)]
    pub source_line: Option<(String, u64)>,
}

impl Advice {
    fn new(rule: &'static str, stake_s: f64, evidence: String, remedy: impl Into<String>) -> Advice {
        let (other_regions, remedy) = (Vec::new(), remedy.into());
        Advice {
            rule,
            region: None,
            other_regions,
            stake_s,
            is_estimate: false,
            evidence,
            remedy,
            finding: None,
            source_line: None,
        }
    }

    /// The file and the line that it is about.
    #[doc(hidden)]
    pub fn line<'a>(&'a self, profile: &'a Profile) -> Option<(&'a str, u64)> {
        let of_region = self.region.and_then(|index| profile.line_of(Subject::Region(index)));
        of_region.or(self.source_line.as_ref().map(|(file, line)| (file.as_str(), *line)))
    }

    /// The text, after the place and the directive that it is about.
    pub fn placed_text(&self, profile: &Profile) -> String {
        let about = self
            .region
            .iter()
            .flat_map(|&index| [profile.regions[index].place(), title(&profile.regions[index])]);
        about.filter(|it| !it.is_empty()).chain([self.text()]).collect::<Vec<_>>().join(": ")
    }

    /// The evidence, the remedy and the finding, as sentences.
    pub fn text(&self) -> String {
        let finding = self.finding.as_ref();
        let agreement = finding
            .map(|it| format!(" accinst check agrees ({}, line {}): {}.", it.rule, it.line, it.message));
        format!("{}. {}.{}", self.evidence, self.remedy, agreement.unwrap_or_default())
    }
}

/// All that the run earns, the most valuable first. What many regions earn is given once, with their total.
pub fn advise(profile: &Profile) -> Vec<Advice> {
    groups(profile).into_iter().map(|group| merge(profile, group)).collect()
}

/// The same advice, with a piece of its own for each region.
#[doc(hidden)]
pub fn advise_each(profile: &Profile) -> Vec<Advice> {
    groups(profile).concat()
}

/// The pieces that have one rule and one remedy, if together they are worth a user's time. Each list is
/// ranked.
fn groups(profile: &Profile) -> Vec<Vec<Advice>> {
    if profile.is_simulated() {
        return Vec::new();
    }
    let mut pieces = pieces(profile);
    pieces
        .sort_by(|a, b| (a.rule, &a.remedy).cmp(&(b.rule, &b.remedy)).then(b.stake_s.total_cmp(&a.stake_s)));
    let groups = pieces.chunk_by(|a, b| (a.rule, &a.remedy) == (b.rule, &b.remedy)).map(<[Advice]>::to_vec);
    let mut groups: Vec<Vec<Advice>> =
        groups.filter(|group| is_at_least(profile, total_stake(group), least_part(group[0].rule))).collect();
    // Until threads have cores of their own, no other figure can be trusted.
    let is_about_cores = |group: &[Advice]| group[0].rule == "shared-cores";
    if groups.iter().any(|group| is_about_cores(group)) {
        groups.retain(|group| !is_explained_by_too_few_cores(profile, group));
    }
    groups.sort_by(|a, b| {
        is_about_cores(b).cmp(&is_about_cores(a)).then(total_stake(b).total_cmp(&total_stake(a)))
    });
    groups
}

fn pieces(profile: &Profile) -> Vec<Advice> {
    let nesting = waits::Nesting::of(profile);
    let mut all = Vec::new();
    for (index, region) in profile.regions.iter().enumerate() {
        let rules = [short_region, fine_tasks, repeated_transfers, repeated_work, overhead];
        let of_waits =
            [waits::uneven_threads, waits::lock_contention].map(|rule| rule(profile, &nesting, index));
        let earned = rules.map(|rule| rule(profile, region)).into_iter().chain(of_waits).flatten();
        all.extend(earned.map(|advice| Advice { region: advice.region.or(Some(index)), ..advice }));
        all.extend(bandwidth::memory_bound(profile, region).map(|it| Advice { region: Some(index), ..it }));
    }
    if profile.directives.iter().any(|it| it.tuned.is_some()) {
        for (index, advice) in
            profile.regions.iter().enumerate().filter_map(|(at, it)| Some((at, tuned(profile, it)?)))
        {
            // What has been measured to help takes the place of a guess at the same.
            all.retain(|it| {
                it.region != Some(index) || !["uneven-threads", "short-region"].contains(&it.rule)
            });
            all.push(Advice { region: Some(index), ..advice });
        }
    }
    all.extend(
        [
            shared_cores,
            long_chain,
            ranks::uneven_ranks,
            ranks::small_collectives,
            serial::serial_code,
            allocation::allocation_in_loop,
        ]
        .iter()
        .filter_map(|rule| rule(profile)),
    );
    all.retain(|advice| is_at_least(profile, advice.stake_s, NOTICEABLE.min(least_part(advice.rule))));
    for advice in all.iter_mut().filter(|advice| rests_on_estimate(profile, advice)) {
        advice.is_estimate = true;
        advice.evidence += ", by the estimate of --throttle";
    }
    all
}

/// The part of the run that must be at stake, over all regions.
fn least_part(rule: &str) -> f64 {
    match rule {
        // These are measured or certain, or cost time only on a device.
        "tuned" | "repeated-transfers" => 0.0,
        "timer-overhead" => 0.01,
        // Its stake is half of the region's time.
        "unshared-loop" => WORTHWHILE / 2.0,
        // Taking a lock that nobody holds takes time too.
        "lock-contention" | "ordered-wait" => 2.0 * WORTHWHILE,
        _ => WORTHWHILE,
    }
}

fn is_at_least(profile: &Profile, seconds: f64, least_part: f64) -> bool {
    profile.part(seconds).unwrap_or(0.0) >= least_part
}

fn total_stake(group: &[Advice]) -> f64 {
    group.iter().map(|advice| advice.stake_s).sum()
}

/// A timer's cost comes from its count of calls, which is exact.
fn rests_on_estimate(profile: &Profile, advice: &Advice) -> bool {
    advice.rule != "timer-overhead" && advice.region.is_some_and(|index| profile.regions[index].is_estimate)
}

/// Whether the advice blames the code for waits that are no longer than the threads' own for a core.
fn is_explained_by_too_few_cores(profile: &Profile, group: &[Advice]) -> bool {
    let is_about_waits =
        ["uneven-threads", "short-region", "lock-contention", "ordered-wait"].contains(&group[0].rule);
    let crowded = profile.cores.filter(|cores| cores.too_few().is_some());
    is_about_waits && crowded.is_some_and(|cores| total_stake(group) <= cores.queued_s * cores.threads as f64)
}

/// One piece, at the region that has most at stake.
fn merge(profile: &Profile, group: Vec<Advice>) -> Advice {
    const PLACES_NAMED: usize = 3;
    let mut merged = Advice { stake_s: total_stake(&group).min(profile.measured_s()), ..group[0].clone() };
    merged.is_estimate = group.iter().any(|advice| advice.is_estimate);
    let mut seen = std::collections::BTreeSet::from_iter(merged.region);
    merged.other_regions =
        group.iter().filter_map(|it| it.region).filter(|&index| seen.insert(index)).collect();
    let others = &merged.other_regions;
    if !others.is_empty() {
        let mut places: Vec<String> =
            others.iter().take(PLACES_NAMED).map(|&index| profile.regions[index].place_or_name()).collect();
        places.extend((others.len() > PLACES_NAMED).then(|| "...".to_owned()));
        merged.evidence +=
            &format!(". The same holds for {} ({})", plural(others.len(), "more region"), places.join(", "));
        if let Some(part) = profile.part(merged.stake_s).filter(|&part| part > 0.0) {
            merged.evidence +=
                &format!(", with {} at stake in all ({})", duration(merged.stake_s), percent(part));
        }
    }
    merged
}

/// The busy time of its busiest thread, in the mean of the ranks.
fn busiest(profile: &Profile, region: &Region) -> f64 {
    region.by_thread.iter().map(|thread| thread.busy).fold(0.0, f64::max) / profile.ranks as f64
}

fn is_team(region: &Region) -> bool {
    region.imbalance.is_some() && region.kind.has_parallel() && region.by_thread.len() > 1
}
