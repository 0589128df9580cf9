//! Searches the spaces of independent regions side by side, with one setting of each in every run.

use std::time::Instant;

use accinst_profile::report::duration;
use accinst_tuner::{Problem, points};
use anyhow::{Result, bail};

use super::builds::Program;
use super::cache::{Cache, Measured};
use super::space::{Setting, describe};
use super::targets::{Target, cost};
use super::trials::{Trial, Trials};
use super::variants::Variant;
use super::{Options, Progress, Report};

/// One run's time is too noisy to choose by. Those within `CLOSE` times the best are measured again, and by
/// their rank so often in all.
const RUNS_BY_RANK: [usize; 10] = [7, 7, 7, 4, 4, 2, 2, 2, 2, 2];
const CLOSE: f64 = 1.4;
/// A setting that changes more clauses must be faster by this much for each.
const COST_OF_A_CLAUSE: f64 = 0.015;

pub(super) struct Bench<'a> {
    pub(super) trials: &'a Trials<'a>,
    pub(super) program: &'a Program,
    pub(super) variant: &'a Variant,
    pub(super) targets: &'a [Target],
    pub(super) options: &'a Options,
    pub(super) progress: &'a dyn Fn(Progress),
}

/// What the search found for one target.
pub(super) struct Found {
    /// Empty if nothing beat the original.
    pub(super) best: Setting,
    pub(super) tried: usize,
    pub(super) dropped: Vec<String>,
}

/// Noise only ever adds time, so the lower quartile says most.
fn typical(seconds: &[f64]) -> f64 {
    let mut sorted = seconds.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.get(sorted.len() / 4).copied().unwrap_or(f64::INFINITY)
}

/// Each setting of the target's space that has been measured.
fn measured<'a>(target: &Target, cache: &'a Cache) -> Vec<(Setting, &'a Measured)> {
    let settings: std::collections::BTreeSet<Setting> =
        points(&target.space.axes()).map(|point| target.space.setting(&point)).collect();
    settings.into_iter().filter_map(|setting| cache.get(target, &setting).map(|it| (setting, it))).collect()
}

/// The best first, each with its score and how often it has been measured.
fn ranking(target: &Target, cache: &Cache) -> Vec<(f64, Setting, usize)> {
    let score = |(setting, result): (Setting, &Measured)| match result {
        Measured::Seconds(all) => {
            Some((typical(all) * (1.0 + COST_OF_A_CLAUSE * setting.len() as f64), setting, all.len()))
        }
        Measured::Dropped(_) => None,
    };
    let mut all: Vec<_> = measured(target, cache).into_iter().filter_map(score).collect();
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    all
}

impl Bench<'_> {
    fn with_problem<T>(&self, target: &Target, cache: &Cache, ask: impl FnOnce(&Problem) -> T) -> T {
        let known = |point: &[usize]| match cache.get(target, &target.space.setting(point))? {
            // Later runs of a point must not change the path of a search that is run again from its start.
            Measured::Seconds(all) => all.first().copied(),
            Measured::Dropped(_) => Some(f64::INFINITY),
        };
        let (axes, start) = (target.space.axes(), target.space.start());
        ask(&Problem {
            axes: &axes,
            start: &start,
            seed: self.options.seed,
            budget: self.options.most_runs,
            known: &known,
        })
    }

    fn next(&self, target: &Target, cache: &Cache) -> Option<Setting> {
        let point = self.with_problem(target, cache, |problem| self.options.strategy.next(problem));
        point.map(|point| target.space.setting(&point)).or_else(|| {
            let mut close = ranking(target, cache);
            close.truncate(close.partition_point(|it| it.0 <= CLOSE * close[0].0));
            let has_rival = close.len() > 1;
            let wanting =
                close.into_iter().zip(RUNS_BY_RANK).filter(|((.., runs), most)| has_rival && runs < most);
            wanting.min_by_key(|((.., runs), _)| *runs).map(|((_, setting, _), _)| setting)
        })
    }

    pub(super) fn search(&self, cache: &mut Cache, report: &mut Report) -> Result<Vec<Found>> {
        let phases: std::collections::BTreeSet<usize> = self.targets.iter().map(|it| it.phase).collect();
        let most = |phase: &usize| {
            let own = self.targets.iter().filter(|it| it.phase == *phase);
            own.map(|it| self.with_problem(it, cache, |problem| self.options.strategy.budget(problem)))
                .max()
                .unwrap_or(0)
                + RUNS_BY_RANK.iter().map(|runs| runs - 1).sum::<usize>()
        };
        (self.progress)(Progress::Stage(
            "searching",
            phases.iter().map(most).sum::<usize>().min(self.options.most_runs.unwrap_or(usize::MAX)),
        ));
        let (start, mut settled) = (Instant::now(), vec![Setting::new(); self.targets.len()]);
        report.cached = cache.count(self.targets);
        for phase in phases {
            let own: Vec<usize> =
                (0..self.targets.len()).filter(|&at| self.targets[at].phase == phase).collect();
            loop {
                let wanted: Vec<(usize, Setting)> =
                    own.iter().filter_map(|&at| Some((at, self.next(&self.targets[at], cache)?))).collect();
                let is_spent = self.options.most_runs.is_some_and(|it| report.runs >= it)
                    || self.options.most_seconds.is_some_and(|it| start.elapsed().as_secs_f64() >= it);
                if is_spent && !wanted.is_empty() && report.notes.is_empty() {
                    report.notes.push(
                        "The budget ended the search early; the same command goes on from there.".to_owned(),
                    );
                }
                if is_spent || wanted.is_empty() {
                    break;
                }
                self.try_together(&settled, &wanted, cache, report)?;
            }
            own.iter().for_each(|&at| {
                settled[at] = ranking(&self.targets[at], cache).into_iter().next().unwrap_or_default().1
            });
        }
        let found = |(target, best): (&Target, Setting)| {
            let all = measured(target, cache);
            let cause = |(setting, result): &(Setting, &Measured)| {
                if let Measured::Dropped(cause) = result {
                    Some(format!("{} {cause}", describe(setting)))
                } else {
                    None
                }
            };
            Found { best, tried: all.len(), dropped: all.iter().filter_map(cause).collect() }
        };
        Ok(self.targets.iter().zip(settled).map(found).collect())
    }

    /// Measures some targets' settings in one run. If that fails, it finds whose fault that is.
    fn try_together(
        &self,
        settled: &[Setting],
        wanted: &[(usize, Setting)],
        cache: &mut Cache,
        report: &mut Report,
    ) -> Result<()> {
        let mut settings = settled.to_vec();
        wanted.iter().for_each(|(at, setting)| settings[*at] = setting.clone());
        let trial =
            self.trials.run(self.program, &self.variant.environment(self.targets, &settings), true)?;
        report.runs += 1;
        let (at, first) = &wanted[0];
        let tell = |result: &str| {
            (self.progress)(Progress::Ran(format!(
                "{}: {} {result}",
                self.targets[*at].region.place(),
                describe(first)
            )))
        };
        let (cause, suspects): (String, Vec<&(usize, Setting)>) = match trial {
            Trial::Passed(profile) => {
                let costs = self.variant.costs(self.targets, &profile);
                tell(&costs[*at].map(duration).unwrap_or_default());
                return wanted.iter().try_for_each(|(at, setting)| {
                    cache.add(&self.targets[*at], setting, costs[*at].ok_or("did not run".to_owned()))
                });
            }
            Trial::TimedOut(profile) => {
                let costs = self.variant.costs(self.targets, &profile);
                let is_slow = |(at, _): &&(usize, Setting)| {
                    costs[*at] > cost(&self.targets[*at].region).map(|it| 3.0 * it + 0.05 * profile.wall_s)
                };
                ("times out".to_owned(), wanted.iter().filter(is_slow).collect())
            }
            Trial::Failed(cause) => (cause, Vec::new()),
        };
        tell(&cause);
        if settings.iter().all(Setting::is_empty) && self.targets.iter().all(|it| it.region.device.is_none())
        {
            bail!("the program {cause} with its original clauses; it must give the same result in every run");
        }
        match (wanted, &suspects[..]) {
            ([(at, setting)], _) => cache.add(&self.targets[*at], setting, Err(cause)),
            (_, [_, ..]) => suspects
                .iter()
                .try_for_each(|(at, setting)| cache.add(&self.targets[*at], setting, Err(cause.clone()))),
            _ => wanted
                .chunks(wanted.len().div_ceil(2))
                .try_for_each(|half| self.try_together(settled, half, cache, report)),
        }
    }
}
