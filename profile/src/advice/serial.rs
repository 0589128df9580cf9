//! The advice for code that one thread runs while the others have nothing to do.

use super::Advice;
use crate::Profile;
use crate::account::Part;
use crate::record::Kind;
use crate::sampled::{Sampled, SerialWork, place_for_people};
use crate::samples::Role;
use crate::wording::{duration, percent};

/// Any program spends about this long on loading and setting up.
const USUAL_SERIAL_S: f64 = 0.05;
/// The part of the run that must be serial.
const WORTHWHILE: f64 = 0.1;
/// A thread is not sampled while it waits for a core.
const MOST_SCALING: f64 = 2.0;

pub(super) fn serial_code(profile: &Profile) -> Option<Advice> {
    if profile.has_threads_of_its_own() {
        return None;
    }
    let outside = outside_regions(profile);
    if let Some(seconds) = outside.filter(|_| profile.is_split_estimated()) {
        return untimed_calls(profile, seconds);
    }
    let named = profile.sampled.as_deref().and_then(|sampled| serial_function(profile, sampled));
    let Some(seconds) = outside else { return named };
    let evidence = format!(
        "Most of the run is outside any region: {} ({})",
        duration(seconds),
        percent(profile.part(seconds)?)
    );
    let advice = match named {
        Some(named) => Advice { evidence: format!("{evidence}. {}", named.evidence), ..named },
        None => longest_gap(profile, evidence),
    };
    Some(Advice { rule: "outside-regions", stake_s: seconds, ..advice })
}

/// The time outside regions, if that is most of the run. MPI and its start-up are not part of it.
fn outside_regions(profile: &Profile) -> Option<f64> {
    let outside = profile.measured_s() - profile.in_regions_s;
    let outside =
        profile.account.as_ref().map_or(outside, |account| account.parts[Part::SerialWork].min(outside));
    (profile.part(outside)? > 0.5 && outside > 0.25 && !profile.regions.is_empty()).then_some(outside)
}

fn untimed_calls(profile: &Profile, seconds: f64) -> Option<Advice> {
    let evidence = format!(
        "About {} ({}) is either outside all regions or in calls that --throttle did not time",
        duration(seconds),
        percent(profile.part(seconds)?)
    );
    let advice = Advice::new("untimed-calls", seconds, evidence, "Run without --throttle to learn which");
    Some(Advice { is_estimate: true, ..advice })
}

fn longest_gap(profile: &Profile, mut evidence: String) -> Advice {
    if let Some(gap) = profile.gaps.first() {
        let [after, before] = gap.ends(profile);
        evidence += &format!(", and {} of that is between {after} and {before}", duration(gap.seconds));
    }
    let remedy = "No directive can speed that up; look there for serial code, and for input and output";
    Advice::new("outside-regions", 0.0, evidence, remedy)
}

fn serial_function(profile: &Profile, sampled: &Sampled) -> Option<Advice> {
    let account = profile.account.as_ref()?;
    let (serial_s, threads) = (account.parts[Part::SerialWork], account.threads());
    // Ranks that have one thread each and no device are parallel in all their code.
    let leaves_cores_idle = threads > 1 || account.parts[Part::Device] > 0.0 || profile.ranks == 1;
    if !leaves_cores_idle || serial_s < USUAL_SERIAL_S || profile.part(serial_s)? < WORTHWHILE {
        return None;
    }
    let work = sampled.serial_work(profile);
    let worst = work.first().filter(|it| it.seconds >= USUAL_SERIAL_S)?;
    // The clocks give the serial time, and the samples divide it, unless they have seen too little of it.
    let seen_s: f64 = work.iter().map(|it| it.seconds).sum();
    let sees_all = sampled.method.sees_kernel
        && sampled.share(sampled.time_in(|it| it.role == Role::UnknownCallers)) < 0.05;
    let scale = (serial_s / seen_s).min(if sees_all { MOST_SCALING } else { 1.0 });
    let seconds = scale * worst.seconds;
    // Amdahl's law, with the work of one rank's threads as the time on one thread.
    let work_s =
        account.ranks.iter().flat_map(|rank| &rank.useful_s).sum::<f64>() / account.ranks.len() as f64;
    let limit = match threads {
        1 => format!("It alone limits any speed-up to {:.1} times", work_s / seconds),
        _ => format!(
            "It alone limits the speed-up over one thread to {:.1} times, and on {threads} threads it would \
             save {}",
            work_s / seconds,
            duration(seconds - seconds / threads as f64)
        ),
    };
    let others: Vec<String> = (work[1..].iter().take(2).filter(|it| it.seconds >= worst.seconds / 4.0))
        .map(|it| format!("{} (~{})", sampled.functions[it.function].name, duration(scale * it.seconds)))
        .collect();
    let evidence = format!(
        "{} runs on one thread for ~{} ({}){}. {limit}{}",
        sampled.functions[worst.function].name,
        duration(seconds),
        percent(profile.part(seconds)?),
        hottest_place(profile, sampled, worst)
            .map(|place| format!(", most of all at {place}"))
            .unwrap_or_default(),
        if others.is_empty() { String::new() } else { format!(". After it: {}", others.join(", ")) }
    );
    let source_line = worst.hottest_line.map(|(file, line)| (sampled.files[file].clone(), line));
    let stake = if threads > 1 { seconds - seconds / threads as f64 } else { seconds / 2.0 };
    Some(Advice {
        source_line,
        is_estimate: true,
        ..Advice::new("serial-code", stake, evidence, remedy(profile, worst))
    })
}

fn hottest_place(profile: &Profile, sampled: &Sampled, work: &SerialWork) -> Option<String> {
    work.hottest_line.map(|(file, line)| place_for_people(&profile.info, &sampled.files[file], line))
}

fn remedy(profile: &Profile, work: &SerialWork) -> &'static str {
    if work.blocked > 0.5 {
        "It mostly sleeps or waits for input or output, so do that less often, or while other work goes on"
    } else if work.region.is_some_and(|region| profile.regions[region].kind == Kind::DoConcurrent) {
        "The compiler runs that DO CONCURRENT on one thread; try -ftree-parallelize-loops=N with GCC, \
         -stdpar with NVHPC or -qopenmp with Intel"
    } else {
        "Share its loops among threads, or make it cheaper"
    }
}
