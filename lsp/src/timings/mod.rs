//! The latest run's figures, on the directives and the lines that they belong to.

mod hot;
mod lines;
mod matching;
mod runs;

use std::fmt::Write;

use accinst_profile::advice::Advice;
use accinst_profile::report::{count, details, duration, percent, time_of};
use accinst_profile::{Profile, Region, State, Tuned};
use lines::as_prose;
pub(crate) use lines::as_text;
pub(crate) use runs::Runs;
use tower_lsp::lsp_types::{InlayHint, InlayHintLabel, InlayHintTooltip};

use crate::document::Snapshot;
use crate::hover::markdown;

pub(crate) struct Timing {
    /// The directive in the document.
    pub(crate) directive: accinst_grammars::Span,
    label: String,
    /// In Markdown.
    pub(crate) detail: String,
    /// What `accview tune` found, unless the region has changed since.
    pub(crate) tuned: Option<Tuned>,
}

impl Timing {
    fn new(
        directive: accinst_grammars::Span,
        profile: &Profile,
        region: &Region,
        advice: &[&Advice],
        is_stale: bool,
    ) -> Timing {
        let calls = calls(region.calls);
        let share = profile.share(region).map(percent);
        let mut parts = vec![own_figures(profile, region)];
        parts.extend((profile.state == State::Running).then(|| "running".to_owned()));
        parts.extend(is_stale.then(|| "stale".to_owned()));

        let threads = accinst_profile::report::plural(region.threads.max(region.by_thread.len()), "thread");
        let mut detail = format!("**{calls}**, on {threads}\n");
        match region.times {
            Some(times) => {
                let _ = write!(
                    detail,
                    "\n- {} summed over the threads that reach the directive, and {} without the regions \
                    inside it",
                    duration(times.inclusive),
                    duration(times.exclusive)
                );
                share.iter().for_each(|share| {
                    _ = write!(
                        detail,
                        "\n- {share} of the run's {}, on its busiest thread and without those regions",
                        duration(profile.wall_s)
                    )
                });
                times.range.iter().for_each(|&(least, most)| {
                    _ = write!(detail, "\n- calls take {} to {}", duration(least), duration(most))
                });
            }
            None => detail += "\nIt was counted, and not timed.",
        }
        details(profile, region).iter().for_each(|line| _ = write!(detail, "\n- {}", as_prose(line)));
        for advice in advice.iter().filter(|_| !is_stale) {
            let (evidence, remedy) = (as_prose(&advice.evidence), as_prose(&advice.remedy));
            let _ = write!(detail, "\n\n**Advice:** {evidence}. {remedy}.");
        }
        detail += caveat(profile);
        if is_stale {
            detail += "\n\n**Stale:** the region has changed since this run. Build and run again.";
        }
        let tuned = profile.directive_of(region).and_then(|it| it.tuned.clone()).filter(|_| !is_stale);
        Timing { directive, label: parts.join(" · "), detail, tuned }
    }

    pub(crate) fn hint(self, snapshot: &Snapshot) -> InlayHint {
        let last_line = snapshot.document.position(self.directive.end).line;
        hint_after(snapshot, last_line, self.label, self.detail)
    }
}

fn calls(number: u64) -> String {
    format!("{} call{}", count(number), if number == 1 { "" } else { "s" })
}

/// A region's time, its share and its calls. The time is the one that the share is of: on the busiest thread,
/// and without the regions inside.
fn own_figures(profile: &Profile, region: &Region) -> String {
    let time = region.times.map(|times| {
        let has_regions_inside = duration(times.inclusive) != duration(times.exclusive);
        let meaning = match () {
            _ if region.is_launch() => " to launch",
            _ if has_regions_inside => " itself",
            _ => "",
        };
        time_of(region, times.busiest_exclusive) + meaning
    });
    let parts = time.into_iter().chain(profile.share(region).map(percent)).chain([calls(region.calls)]);
    parts.collect::<Vec<_>>().join(" · ")
}

/// A paragraph on how far the run's figures hold, or nothing.
fn caveat(profile: &Profile) -> &'static str {
    match profile.state {
        _ if profile.loss.is_some() => "\n\nSome data was lost, so these are lower bounds.",
        State::Running => "\n\nThe program is still running.",
        State::Interrupted => "\n\nThe program was killed, so these hold up to that moment.",
        State::Finished => "",
    }
}

/// At the end of a line, after any comment.
fn hint_after(snapshot: &Snapshot, line: u32, label: String, detail: String) -> InlayHint {
    let end = snapshot.document.offset(tower_lsp::lsp_types::Position::new(line, u32::MAX));
    InlayHint {
        position: snapshot.document.position(end),
        label: InlayHintLabel::String(label),
        kind: None,
        text_edits: None,
        tooltip: Some(InlayHintTooltip::MarkupContent(markdown(detail))),
        padding_left: Some(true),
        padding_right: None,
        data: None,
    }
}
