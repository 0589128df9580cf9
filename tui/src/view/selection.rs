//! What is known of the selected region, function or call of MPI, above its source.

use accinst_profile::advice::Advice;
use accinst_profile::flame::Subject;
use accinst_profile::report::whole_run::{describe_site, estimate};
use accinst_profile::report::{self, duration};
use accinst_profile::sampled::Sampled;
use accinst_profile::{Profile, Region};
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;

use super::parts::{keep_start, split, wrap};
use super::{Canvas, source};
use crate::sample::Sample;

pub(super) fn pane(canvas: &mut Canvas, sample: &Sample, area: Rect) {
    let (profile, subject, has_source) =
        (&sample.profile, canvas.app.subject(), canvas.app.focus().is_some());
    if subject.is_none() && !has_source {
        return;
    }
    let inner = source::rule(canvas, area, &subject.map(|it| summary(profile, it)).unwrap_or_default());
    let height = usize::from(inner.height);
    let room = if has_source { height.saturating_sub(3).min(height / 2) } else { height };
    let lines = subject.map(|it| text(sample, it, area.width, room)).unwrap_or_default();
    let [top, rest] = split(inner, lines.len().min(room));
    canvas.lines(top, lines);
    source::excerpt(canvas, rest, 1);
}

/// The details and the advice, shortened if they have more lines than there is `room` for.
fn text(sample: &Sample, subject: Subject, width: u16, room: usize) -> Vec<Line<'static>> {
    let profile = &sample.profile;
    let details = details(profile, subject);
    let with_advice = |text: fn(&Advice) -> String| {
        let advice = sample.advice.iter().filter(|it| is_about(profile, it, subject));
        let advice = advice.flat_map(|it| wrap(&format!("advice: {}", text(it)), width));
        let details = details.iter().flat_map(|it| wrap(it, width)).map(Line::from);
        details.chain(advice.map(|it| Line::from(it).cyan())).collect::<Vec<_>>()
    };
    let whole = Some(with_advice(Advice::text)).filter(|lines| lines.len() <= room);
    let mut lines = whole.unwrap_or_else(|| with_advice(|it| format!("{}.", it.remedy)));
    if lines.len() > room && room > 1 {
        let others = match subject {
            _ if profile.is_simulated() => "`accview report` has",
            Subject::Region(_) => "Threads (5) and Notes (7) have",
            Subject::Function(_) | Subject::Mpi(_) => "Source (2) and Notes (7) have",
        };
        lines[room - 1] = Line::from(format!("  … {others} the rest")).dim();
    }
    lines
}

fn is_about(profile: &Profile, advice: &Advice, subject: Subject) -> bool {
    let line = advice.line(profile).filter(|_| advice.region.is_none());
    match subject {
        Subject::Region(index) => advice.region == Some(index),
        Subject::Mpi(_) => line.is_some() && line == profile.line_of(subject),
        Subject::Function(index) => (profile.sampled.iter().flat_map(|it| it.hot_lines()))
            .any(|hot| hot.function == index && line == Some((&hot.file, hot.line))),
    }
}

fn details(profile: &Profile, subject: Subject) -> Vec<String> {
    match subject {
        Subject::Region(index) => report::details(profile, &profile.regions[index]),
        Subject::Mpi(index) => vec![describe_site(profile, &profile.mpi[index])],
        Subject::Function(index) => profile.sampled.iter().map(|it| describe_function(it, index)).collect(),
    }
}

fn describe_function(sampled: &Sampled, index: usize) -> String {
    const MOST_LINES: usize = 3;
    let function = &sampled.functions[index];
    let times = [
        (function.self_s, "of its own"),
        (function.total_s, "with what it calls"),
        (function.blocked_s, "asleep"),
    ];
    let times = times.iter().filter(|(seconds, _)| *seconds > 0.0);
    let times: Vec<String> = times.map(|(seconds, what)| format!("{} {what}", estimate(*seconds))).collect();
    let hottest = sampled.hot_lines().filter(|line| line.function == index).take(MOST_LINES);
    let hottest: Vec<String> = hottest.map(|it| format!("{} ({})", it.line, estimate(it.seconds))).collect();
    let lines =
        if hottest.is_empty() { String::new() } else { format!("; hottest lines: {}", hottest.join(", ")) };
    format!("{}: {}{lines}", function.name, times.join(", "))
}

/// For the right end of the rule.
fn summary(profile: &Profile, subject: Subject) -> String {
    let inside = |name: &String| format!("in {}", keep_start(name, 24));
    let parts = match subject {
        Subject::Region(index) => {
            let region = &profile.regions[index];
            [region.function.as_ref().map(inside), time_of_a_call(region)]
        }
        Subject::Mpi(index) => [profile.mpi[index].function.as_ref().map(inside), None],
        Subject::Function(index) => {
            let binary = profile.sampled.as_ref().map(|it| &it.functions[index].binary);
            [binary.filter(|name| !name.is_empty()).map(inside), None]
        }
    };
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn time_of_a_call(region: &Region) -> Option<String> {
    let (shortest, longest) = region.times?.range?;
    Some(match [shortest, longest].map(duration) {
        [shortest, longest] if shortest == longest => format!("{longest} a call"),
        [shortest, longest] => format!("{shortest} to {longest} a call"),
    })
}
