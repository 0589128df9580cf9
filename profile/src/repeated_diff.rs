//! Compares the repeats of two runs, by a clock that suits how busy the machine was.

use crate::diff::{Change, LEAST_SHARE};
use crate::interval::{Interval, Sample};
use crate::repeats::{Figures, Repeat};
use crate::{Profile, Region};

/// A machine is busy if a typical repeat waited for a core for more than this part of its time.
const BUSY: f64 = 0.03;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Clock {
    Wall,
    /// What the samples say that all threads spent outside the OpenMP runtime and MPI.
    Work,
    /// All the processor time. It stands in for work where there are no samples, and knows no regions.
    Processor,
}

/// How the whole run, or one region, has changed.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Verdict {
    /// By the comparison's clock.
    pub(crate) interval: Option<Interval>,
    /// The wall time, less all that the later run can have waited for a core. Other clocks miss that a
    /// program has lost its parallelism, and this finds it unless the machine is very busy.
    pub(crate) without_waits: Option<Interval>,
}

pub(crate) struct RepeatedDiff {
    pub(crate) clock: Clock,
    /// The part of a typical repeat that was spent waiting for a core, on the side where that is greater.
    pub(crate) queued: f64,
    pub(crate) whole: Verdict,
    /// For each of the changes that it was made with.
    pub(crate) regions: Vec<Verdict>,
}

impl RepeatedDiff {
    /// `None` unless both runs have two repeats or more. With no `clock`, the machine's load chooses.
    pub(crate) fn of(runs: [&Profile; 2], changes: &[Change], clock: Option<Clock>) -> Option<RepeatedDiff> {
        let queued = queued_part(runs[0])?.max(queued_part(runs[1])?);
        let has_samples = runs.iter().flat_map(|run| run.repeats()).all(|it| it.whole.work_s.is_some());
        let clock = match clock.unwrap_or(if queued > BUSY { Clock::Work } else { Clock::Wall }) {
            Clock::Work if !has_samples => Clock::Processor,
            clock => clock,
        };
        let whole = verdict(runs.map(|run| Subject { run, region: None }), clock, 1);
        let in_both = |change: &Change| {
            let subject =
                |run: usize, at: usize| Subject { run: runs[run], region: Some(&runs[run].regions[at]) };
            Some([subject(0, change.before?), subject(1, change.after?)])
        };
        // Each region that is large enough to fail is one more chance of a false alarm.
        let is_large = |[_, later]: &[Subject; 2]| {
            let times = later.sample(clock).zip(whole.interval);
            times.is_some_and(|(own, whole)| own.mean >= LEAST_SHARE * whole.before_s)
        };
        let family = changes.iter().filter_map(in_both).filter(is_large).count().max(1);
        let region = |change| in_both(change).map(|it| verdict(it, clock, family)).unwrap_or_default();
        Some(RepeatedDiff { clock, queued, whole, regions: changes.iter().map(region).collect() })
    }

    pub(crate) fn was_busy(&self) -> bool {
        self.queued > BUSY
    }

    /// The interval by which it is surely slower than the threshold allows, and whether that is of the wall
    /// time without waits. A region must also surely add enough to matter to the run.
    pub(crate) fn regression(&self, verdict: Verdict, threshold: f64) -> Option<(Interval, bool)> {
        let is_past = |own: &Interval, whole: Option<Interval>| {
            let matters = |whole: Interval| own.least * own.before_s >= LEAST_SHARE * whole.before_s;
            own.least > threshold && whole.is_some_and(|whole| *own == whole || matters(whole))
        };
        let by_clock = verdict.interval.filter(|it| is_past(it, self.whole.interval));
        let by_wall = verdict.without_waits.filter(|it| is_past(it, self.whole.without_waits));
        by_clock.map(|it| (it, false)).or(by_wall.map(|it| (it, true)))
    }
}

fn queued_part(run: &Profile) -> Option<f64> {
    let part = |it: &Repeat| {
        let queued_s = it.queued_s.unwrap_or(0.0).max(it.machine_queued_s.unwrap_or(0.0));
        it.whole.wall_s.filter(|&wall_s| wall_s > 0.0).map_or(0.0, |wall_s| (queued_s / wall_s).min(1.0))
    };
    Some(Sample::of(run.repeats().iter().map(part).collect(), 0.0)?.mean)
}

fn verdict([before, after]: [Subject; 2], clock: Clock, family: usize) -> Verdict {
    let between = |old: Option<Sample>, new: Option<Sample>| Interval::between(&old?, &new?, family);
    Verdict {
        interval: between(before.sample(clock), after.sample(clock)),
        without_waits: between(before.sample(Clock::Wall), after.without_waits())
            .filter(|_| clock != Clock::Wall),
    }
}

/// The whole of a run, or one region of it.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub(crate) run: &'a Profile,
    pub(crate) region: Option<&'a Region>,
}

impl<'a> Subject<'a> {
    /// `None` if that repeat did not reach the region.
    pub(crate) fn figures(self, repeat: &'a Repeat) -> Option<&'a Figures> {
        self.region.map_or(Some(&repeat.whole), |region| repeat.regions.get(&region.name))
    }

    /// One for each repeat, or `None` if the clock measured it in none.
    fn times(self, clock: Clock) -> Option<Vec<f64>> {
        let time = |repeat| match clock {
            Clock::Wall => self.figures(repeat)?.wall_s,
            Clock::Work => self.figures(repeat)?.work_s,
            Clock::Processor => self.region.is_none().then_some(repeat.processor_s),
        };
        let times: Vec<Option<f64>> = self.run.repeats().iter().map(time).collect();
        times.iter().any(Option::is_some).then(|| times.iter().map(|it| it.unwrap_or(0.0)).collect())
    }

    pub(crate) fn sample(self, clock: Clock) -> Option<Sample> {
        let sampled = self.run.sampled.as_ref().filter(|_| clock == Clock::Work);
        Sample::of(self.times(clock)?, sampled.map_or(0.0, |it| 1.0 / f64::from(it.method.hertz)))
    }

    /// At worst, each thread's wait for a core has held up all the others.
    fn without_waits(self) -> Option<Sample> {
        let threads = self.run.working_threads as f64;
        let less_waits = |(wall_s, repeat): (f64, &Repeat)| {
            let waits = [repeat.queued_s.map(|queued_s| threads * queued_s), repeat.machine_queued_s];
            Some((wall_s - waits.into_iter().flatten().reduce(f64::max)?).max(0.0))
        };
        let times = self.times(Clock::Wall)?.into_iter().zip(self.run.repeats());
        Sample::of(times.map(less_waits).collect::<Option<_>>()?, 0.0)
    }
}
