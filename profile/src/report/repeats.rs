//! What a run's own report says of its repeats.

use serde_json::{Value, json};

use super::duration;
use crate::Profile;
use crate::exact::ExactFigure;
use crate::repeats::Repeat;

/// Which repeat the figures are those of, and how far the others were from it.
pub(super) fn notes(profile: &Profile) -> Vec<String> {
    let Some(repeats) = &profile.info.repeats else { return Vec::new() };
    let (finished, asked) = (repeats.finished.len(), repeats.asked);
    let mut notes = vec![match repeats.were_cut_short() {
        true => format!(
            "warning: only {finished} of the {asked} repeats succeeded. These are the figures of the last \
             that ran."
        ),
        false => format!("note: these are the figures of one run, the last of {asked} repeats."),
    }];
    if let Some([least, median, most]) = spread(profile).filter(|_| finished > 1).map(|it| it.map(duration)) {
        notes.push(format!("note: the repeats took from {least} to {most}, with a median of {median}."));
    }
    let calls = |it: &Repeat| it.whole.counts.get(ExactFigure::Calls);
    if repeats.finished.windows(2).any(|pair| calls(&pair[0]) != calls(&pair[1])) {
        notes.push(
            "note: the repeats differ in their numbers of calls, so their work was not the same.".into(),
        );
    }
    notes
}

/// The least, the median and the greatest of the repeats' times.
fn spread(profile: &Profile) -> Option<[f64; 3]> {
    let mut times = Vec::from_iter(profile.repeats().iter().filter_map(|it| it.whole.wall_s));
    times.sort_by(f64::total_cmp);
    let last = times.len().checked_sub(1)?;
    Some([times[0], times[last / 2].midpoint(times[last.div_ceil(2)]), times[last]])
}

pub(super) fn json(profile: &Profile) -> Value {
    let Some(repeats) = &profile.info.repeats else { return Value::Null };
    let run = |it: &Repeat| {
        json!({
            "measured_s": it.whole.wall_s,
            "processor_s": it.processor_s,
            "work_s": it.whole.work_s,
            "queued_s": it.queued_s,
        })
    };
    let [least, median, most] = spread(profile).map_or([None; 3], |it| it.map(Some));
    json!({
        "asked": repeats.asked,
        "runs": repeats.finished.iter().map(run).collect::<Value>(),
        "min_s": least,
        "median_s": median,
        "max_s": most,
    })
}
