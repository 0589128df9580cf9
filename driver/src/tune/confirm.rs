//! Builds the winners as the patch would have them, and runs that program and the original in turns.

use accinst_profile::Tuned;
use accinst_tuner::Gain;
use anyhow::{Context, Result, bail};

use super::builds::{Builds, Program};
use super::search::Found;
use super::space::{Setting, describe};
use super::targets::Target;
use super::trials::{Trial, Trials};
use super::variants::{self, Variant};
use super::{Outcome, Progress, Report, Verdict};

/// A gain counts if all of its interval is above this. Moving code alone can change a loop's time by less.
const LEAST_GAIN: f64 = 0.03;
const PAIRS: std::ops::RangeInclusive<usize> = 6..=20;

struct Duel {
    whole: Gain,
    regions: Vec<Option<Gain>>,
    pairs: usize,
}

/// Returns what is proposed for each target.
pub(super) fn confirm(
    builds: &mut Builds,
    trials: &Trials,
    targets: &[Target],
    found: Vec<Found>,
    report: &mut Report,
    progress: &dyn Fn(Progress),
) -> Result<Vec<Option<Tuned>>> {
    let mut settings: Vec<Setting> = found.iter().map(|it| it.best.clone()).collect();
    let mut verdicts: Vec<Verdict> = targets.iter().map(|_| Verdict::AlreadyBest).collect();
    let mut proposed = vec![None; targets.len()];
    // Each round drops the changes that it cannot confirm, so the last has measured exactly the patch.
    while settings.iter().any(|it| !it.is_empty()) {
        progress(Progress::Stage("confirming", 2 * PAIRS.end()));
        let variant = variants::patched(targets, &settings)?;
        let program = builds.build(&variant).context("the patched program does not build")?;
        let sides = [(builds.original(), &Variant::original(targets)?), (&program, &variant)];
        let duel = match duel(trials, targets, &settings, sides, progress)? {
            Ok(duel) => duel,
            Err(cause) => {
                let changed = verdicts.iter_mut().zip(&settings).filter(|it| !it.1.is_empty());
                changed.for_each(|(verdict, setting)| {
                    *verdict = Verdict::LeftAlone(format!(
                        "with {} in the patch, the program {cause}",
                        describe(setting)
                    ))
                });
                break;
            }
        };
        let holds = |at: usize| duel.regions[at].is_some_and(|it| it.least > LEAST_GAIN);
        let changed: Vec<usize> = (0..targets.len()).filter(|&at| !settings[at].is_empty()).collect();
        let all_hold = changed.iter().all(|&at| holds(at));
        for &at in &changed {
            let (clauses, may_round_differently) =
                (describe(&settings[at]), targets[at].may_round_differently);
            verdicts[at] = match duel.regions[at] {
                None => Verdict::LeftAlone("its time could not be measured again".to_owned()),
                Some(gain) if !holds(at) => Verdict::WithinNoise { clauses, gain },
                Some(_) if all_hold && duel.whole.mean <= 0.0 => {
                    Verdict::LeftAlone(format!("{clauses} makes it faster, but not the whole run"))
                }
                Some(gain) => Verdict::Faster { clauses, gain, may_round_differently },
            };
            if !matches!(verdicts[at], Verdict::Faster { .. }) {
                settings[at].clear();
            }
        }
        if all_hold && duel.whole.mean > 0.0 {
            (report.patch, report.patch_root) = variant.patch(targets)?;
            report.whole = Some((duel.whole, duel.pairs));
            for at in changed {
                let clauses = settings[at]
                    .iter()
                    .rev()
                    .map(|(keyword, argument)| ((*keyword).to_owned(), argument.clone()))
                    .collect();
                proposed[at] = duel.regions[at].map(|gain| Tuned {
                    clauses,
                    gain: gain.mean,
                    interval: (gain.least, gain.most),
                });
            }
            break;
        }
    }
    let outcome = |((target, found), verdict): ((&Target, Found), _)| Outcome {
        tried: found.tried,
        dropped: found.dropped,
        ..Outcome::new(&target.region, verdict)
    };
    report.regions.splice(..0, targets.iter().zip(found).zip(verdicts).map(outcome));
    Ok(proposed)
}

/// Runs pairs until each change is clearly a gain or clearly none. The inner error is why the patched program failed.
fn duel(
    trials: &Trials,
    targets: &[Target],
    settings: &[Setting],
    sides: [(&Program, &Variant); 2],
    progress: &dyn Fn(Progress),
) -> Result<Result<Duel, String>> {
    // For each pair and side, the run's time and each target's.
    let mut pairs: Vec<[(f64, Vec<Option<f64>>); 2]> = Vec::new();
    loop {
        let mut pair = <[_; 2]>::default();
        for side in if pairs.len().is_multiple_of(2) { [0, 1] } else { [1, 0] } {
            let cause = match trials.run(sides[side].0, &[])? {
                Trial::Passed(profile) => {
                    pair[side] = (profile.wall_s, sides[side].1.costs(targets, &profile));
                    progress(Progress::Ran(format!(
                        "{} {}",
                        ["original", "patched"][side],
                        accinst_profile::report::duration(profile.wall_s)
                    )));
                    continue;
                }
                Trial::TimedOut(_) => "times out; raise --timeout".to_owned(),
                Trial::Failed(cause) => cause,
            };
            if side == 0 {
                bail!("in a later run the original {cause}");
            }
            return Ok(Err(cause));
        }
        pairs.push(pair);
        let of_region = |at: usize| {
            Gain::of(&pairs.iter().map(|[a, b]| a.1[at].zip(b.1[at])).collect::<Option<Vec<_>>>()?)
        };
        let regions: Vec<Option<Gain>> = (0..targets.len()).map(of_region).collect();
        let whole = Gain::of(&pairs.iter().map(|[a, b]| (a.0, b.0)).collect::<Vec<_>>());
        let is_clear = |(gain, setting): (&Option<Gain>, &Setting)| {
            setting.is_empty() || gain.is_none_or(|it| it.least > 2.0 * LEAST_GAIN || it.mean < LEAST_GAIN)
        };
        let is_decided = pairs.len() >= *PAIRS.start() && regions.iter().zip(settings).all(is_clear);
        if let Some(whole) = whole.filter(|_| is_decided || pairs.len() >= *PAIRS.end()) {
            return Ok(Ok(Duel { whole, regions, pairs: pairs.len() }));
        }
    }
}
