//! Confirms the winners with fresh runs, in turns with the original: first each region's time, and then the
//! whole program's in two builds that have no timers. Timers move code, which alone can make a loop a tenth
//! slower.

use accinst_profile::Tuned;
use accinst_profile::report::duration;
use accinst_tuner::Gain;
use anyhow::{Context, Result, bail};

use super::builds::{Builds, Program};
use super::numbers::Rounding;
use super::output::{Output, difference};
use super::search::{Bench, Found};
use super::space::{Setting, describe};
use super::trials::Trial;
use super::variants::{self, Variant};
use super::{Outcome, Progress, Report, Verdict};

/// A region's gain counts if all of its interval is above the first, and the whole program's above the
/// second.
const LEAST_GAINS: (f64, f64) = (0.03, 0.005);
const PAIRS: std::ops::RangeInclusive<usize> = 6..=30;

struct Side<'a> {
    program: &'a Program,
    variables: Vec<(String, String)>,
    /// `None` if it has no timers, so that the whole run's time counts.
    variant: Option<&'a Variant>,
}

/// What pairs of runs have shown, or why the second side failed.
type Duel = Result<Pairs, String>;

#[derive(Default)]
struct Pairs {
    count: usize,
    /// Of each thing that was timed.
    gains: Vec<Option<Gain>>,
    /// Without timers, what the original printed in each run, and the other side in its second, which the
    /// original's runs surround.
    outputs: (Vec<Output>, Option<Output>),
}

impl Bench<'_> {
    /// Returns what is proposed for each target.
    pub(super) fn confirm(
        &self,
        builds: &mut Builds,
        found: Vec<Found>,
        report: &mut Report,
    ) -> Result<Vec<Option<Tuned>>> {
        let mut settings: Vec<Setting> = found.iter().map(|it| it.best.clone()).collect();
        let changes = self.compare_outputs(builds.original(), &settings, report)?;
        settings
            .iter_mut()
            .zip(&changes)
            .filter(|it| it.1.is_some())
            .for_each(|(setting, _)| setting.clear());
        let verdicts = self.confirm_regions(builds.original(), &settings)?.into_iter().zip(changes);
        let mut verdicts: Vec<Verdict> =
            verdicts.map(|(verdict, change)| change.map_or(verdict, Verdict::LeftAlone)).collect();
        let kept = |verdict: &Verdict| matches!(verdict, Verdict::Faster { .. });
        settings.iter_mut().zip(&verdicts).filter(|it| !kept(it.1)).for_each(|(setting, _)| setting.clear());
        if let Some(doubt) = verdicts
            .iter()
            .any(kept)
            .then(|| self.confirm_whole(builds, &settings, report))
            .transpose()?
            .flatten()
        {
            for (verdict, setting) in verdicts.iter_mut().zip(&settings).filter(|it| kept(it.0)) {
                *verdict =
                    Verdict::LeftAlone(format!("{} was faster with timers, but {doubt}", describe(setting)));
            }
        }
        let tuned = |(verdict, setting): (&Verdict, &Setting)| {
            let Verdict::Faster { gain, .. } = verdict else { return None };
            let clauses =
                setting.iter().rev().map(|(keyword, argument)| ((*keyword).to_owned(), argument.clone()));
            Some(Tuned { clauses: clauses.collect(), gain: gain.mean, interval: (gain.least, gain.most) })
        };
        let proposed = verdicts.iter().zip(&settings).map(tuned).collect();
        let outcomes = self.targets.iter().zip(found).zip(verdicts);
        let outcomes = outcomes.map(|((target, found), verdict)| Outcome {
            tried: found.tried,
            dropped: found.dropped,
            ..Outcome::new(&target.region, verdict)
        });
        report.regions.splice(..0, outcomes);
        Ok(proposed)
    }

    /// Runs each winner alone, between runs of the original. For each that must be dropped, it says why.
    fn compare_outputs(
        &self,
        original: &Program,
        settings: &[Setting],
        report: &mut Report,
    ) -> Result<Vec<Option<String>>> {
        const RUNS_ON_EACH_SIDE: usize = 2;
        let winners: Vec<usize> = (0..settings.len()).filter(|&at| !settings[at].is_empty()).collect();
        let mut reasons = vec![None; settings.len()];
        if winners.is_empty() {
            return Ok(reasons);
        }
        (self.progress)(Progress::Stage("comparing", 2 * RUNS_ON_EACH_SIDE + winners.len()));
        let output_of =
            |name: &str, program: &Program, variables: &[(String, String)]| -> Result<Option<Output>> {
                let trial = self.trials.run(program, variables, true)?;
                (self.progress)(Progress::Ran(format!("the output of the {name}")));
                let Trial::Passed(profile) = trial else { return Ok(None) };
                self.trials.printed_by(program, &profile).map(Some)
            };
        let run_originals =
            || (0..RUNS_ON_EACH_SIDE).filter_map(|_| output_of("original", original, &[]).transpose());
        let mut originals = run_originals().collect::<Result<Vec<Output>>>()?;
        let mut outputs = Vec::new();
        for &winner in &winners {
            let mut alone = vec![Setting::new(); settings.len()];
            alone[winner] = settings[winner].clone();
            outputs.push(output_of("winner", self.program, &self.variant.environment(self.targets, &alone))?);
        }
        originals.extend(run_originals().collect::<Result<Vec<Output>>>()?);
        // A run that fails is tried again, and reported, when the gains are confirmed.
        for (winner, output) in winners.into_iter().zip(outputs) {
            let rounding = self.rounding(std::slice::from_ref(&winner));
            let Some(change) = output.and_then(|it| difference(&originals, &it, rounding)) else { continue };
            let (clauses, place) = (describe(&settings[winner]), self.targets[winner].region.place());
            match self.options.verify {
                Some(_) => report.notes.push(format!(
                    "With {clauses} at {place} the program prints {change}. --verify accepts that."
                )),
                None => {
                    reasons[winner] = Some(format!(
                        "with {clauses} the program prints {change}; if that is right too, give a --verify \
                            that accepts it"
                    ))
                }
            }
        }
        Ok(reasons)
    }

    fn rounding(&self, changed: &[usize]) -> Rounding {
        if changed.iter().any(|&at| self.targets[at].may_round_differently) {
            Rounding::Reordered
        } else {
            Rounding::Alike
        }
    }

    fn confirm_regions(&self, original: &Program, settings: &[Setting]) -> Result<Vec<Verdict>> {
        let changed: Vec<usize> = (0..settings.len()).filter(|&at| !settings[at].is_empty()).collect();
        let tunable = |settings: &[Setting]| Side {
            program: self.program,
            variables: self.variant.environment(self.targets, settings),
            variant: Some(self.variant),
        };
        // No value of a device's clause is the same as leaving it out.
        let unchanged = Variant::original(self.targets)?;
        let first = match changed.iter().any(|&at| self.targets[at].region.device.is_some()) {
            true => Side { program: original, variables: Vec::new(), variant: Some(&unchanged) },
            false => tunable(&vec![Setting::new(); settings.len()]),
        };
        let duel = if changed.is_empty() {
            Ok(Pairs::default())
        } else {
            self.duel([first, tunable(settings)], &changed, LEAST_GAINS.0)?
        };
        let verdict = |(at, setting): (usize, &Setting)| {
            let (clauses, may_round_differently) =
                (describe(setting), self.targets[at].may_round_differently);
            match duel.as_ref().map(|pairs| pairs.gains.get(at).copied().flatten()) {
                _ if setting.is_empty() => Verdict::AlreadyBest,
                Ok(Some(gain)) if gain.least > LEAST_GAINS.0 => {
                    Verdict::Faster { clauses, gain, may_round_differently }
                }
                Ok(Some(gain)) if gain.mean > 0.0 => Verdict::WithinNoise { clauses, gain },
                Ok(Some(_)) => Verdict::AlreadyBest,
                Ok(None) => Verdict::LeftAlone("its time could not be measured again".to_owned()),
                Err(cause) => {
                    Verdict::LeftAlone(format!("in a later run with {clauses}, the program {cause}"))
                }
            }
        };
        Ok(settings.iter().enumerate().map(verdict).collect())
    }

    /// Puts the patch in the report, or else says why there is none.
    fn confirm_whole(
        &self,
        builds: &mut Builds,
        settings: &[Setting],
        report: &mut Report,
    ) -> Result<Option<String>> {
        (self.progress)(Progress::Stage("building", 0));
        let variant = variants::patched(self.targets, settings)?;
        let original = builds.build(&Variant::original(self.targets)?, false)?;
        let patched = builds.build(&variant, false).context("the patched program does not build")?;
        let sides =
            [&original, &patched].map(|program| Side { program, variables: Vec::new(), variant: None });
        Ok(match self.duel(sides, &[0], LEAST_GAINS.1)? {
            Ok(Pairs { count, gains, outputs: (originals, patched) }) => {
                let changed: Vec<usize> =
                    (0..settings.len()).filter(|&at| !settings[at].is_empty()).collect();
                let change = patched.and_then(|it| difference(&originals, &it, self.rounding(&changed)));
                if let Some(change) = change.filter(|_| self.options.verify.is_none()) {
                    return Ok(Some(format!("the patched program prints {change}")));
                }
                report.whole = gains[0].map(|gain| (gain, count));
                let holds = gains[0].is_some_and(|gain| gain.least > LEAST_GAINS.1);
                if holds {
                    (report.patch, report.patch_root) = variant.patch(self.targets)?;
                }
                (!holds).then(|| "without them the whole program gains nothing beyond noise".to_owned())
            }
            Err(cause) => Some(format!("the patched program {cause}")),
        })
    }

    /// Runs pairs until each of the `wanted` times has clearly gained `least`, or clearly has not.
    fn duel(&self, sides: [Side; 2], wanted: &[usize], least: f64) -> Result<Duel> {
        (self.progress)(Progress::Stage("confirming", 2 * PAIRS.end()));
        let mut pairs: Vec<[Vec<Option<f64>>; 2]> = Vec::new();
        let (mut originals, mut other) = (Vec::new(), None);
        loop {
            let mut pair = <[_; 2]>::default();
            for at in if pairs.len().is_multiple_of(2) { [0, 1] } else { [1, 0] } {
                let cause = match self.trials.run(
                    sides[at].program,
                    &sides[at].variables,
                    sides[at].variant.is_some(),
                )? {
                    Trial::Passed(profile) => {
                        let (has_timers, is_original) = (sides[at].variant.is_some(), at == 0);
                        // Its run in the second pair lies between two of the original.
                        let is_between_originals = !is_original && pairs.len() == 1;
                        if !has_timers && is_original {
                            originals.push(self.trials.printed_by(sides[at].program, &profile)?);
                        } else if !has_timers && is_between_originals {
                            other = Some(self.trials.printed_by(sides[at].program, &profile)?);
                        }
                        pair[at] = sides[at]
                            .variant
                            .map_or(vec![Some(profile.wall_s)], |it| it.costs(self.targets, &profile));
                        (self.progress)(Progress::Ran(format!(
                            "{} {}",
                            ["original", "winner"][at],
                            duration(profile.wall_s)
                        )));
                        continue;
                    }
                    Trial::TimedOut(_) => "times out; raise --timeout".to_owned(),
                    Trial::Failed(cause) => cause,
                };
                if at == 0 {
                    bail!("in a later run the original {cause}");
                }
                return Ok(Err(cause));
            }
            pairs.push(pair);
            let gain = |at: usize| {
                Gain::of(&pairs.iter().map(|[a, b]| a[at].zip(b[at])).collect::<Option<Vec<_>>>()?)
            };
            let gains: Vec<Option<Gain>> = (0..pairs[0][0].len()).map(gain).collect();
            // Stopping at the first good look would favour luck, so an early end needs a wider margin.
            let is_hopeless =
                |it: Gain| it.most < least || (it.mean < least && pairs.len() >= 2 * PAIRS.start());
            let is_clear =
                |&at: &usize| gains[at].is_none_or(|it| it.least > least + 0.03 || is_hopeless(it));
            if pairs.len() >= *PAIRS.end() || (pairs.len() >= *PAIRS.start() && wanted.iter().all(is_clear)) {
                return Ok(Ok(Pairs { count: pairs.len(), gains, outputs: (originals, other) }));
            }
        }
    }
}
