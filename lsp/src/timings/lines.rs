//! The figures of lines that are no directive: hot lines, calls of MPI, the first lines of sampled functions,
//! and the advice about those.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use accinst_profile::advice::Advice;
use accinst_profile::report::whole_run::{describe_site, estimate, share_of_site};
use accinst_profile::report::{duration, percent, printable};
use accinst_profile::sampled::{Function, Line, Sampled};
use accinst_profile::{Profile, State};
use tower_lsp::lsp_types::InlayHint;

use super::{calls, caveat, hint_after};
use crate::document::Snapshot;
use crate::drift::Drift;

/// A figure with a smaller share is only in the hover.
const LEAST_SHARE_FOR_HINT: f64 = 0.01;

/// One thing that a run says of a line.
struct Fact {
    /// As they were in the run. It is shown at the first, and is stale once any has changed.
    lines: RangeInclusive<u64>,
    /// `None` if it is too small for a hint.
    label: Option<String>,
    /// In Markdown.
    detail: String,
    is_advice: bool,
}

/// All that a run says of one line of the document.
pub(crate) struct LineTiming {
    /// From 0.
    pub(crate) line: u32,
    label: Option<String>,
    /// In Markdown.
    pub(crate) detail: String,
}

impl LineTiming {
    pub(crate) fn hint(self, snapshot: &Snapshot) -> Option<InlayHint> {
        Some(hint_after(snapshot, self.line, self.label?, self.detail))
    }

    fn new(profile: &Profile, line: u64, facts: &[Fact], is_stale: bool) -> LineTiming {
        let labels: Vec<&str> = facts.iter().filter_map(|fact| fact.label.as_deref()).collect();
        let running = if profile.state == State::Running { " · running" } else { "" };
        let stale = if is_stale { " · stale" } else { "" };
        let label =
            (!labels.is_empty()).then(|| printable(&format!("{}{running}{stale}", labels.join("; "))));
        let details: Vec<&str> = facts.iter().map(|fact| fact.detail.as_str()).collect();
        let mut detail = details.join("\n\n") + caveat(profile);
        if is_stale {
            detail += "\n\n**Stale:** the code has changed since this run. Build and run again.";
        }
        LineTiming { line: (line - 1) as u32, label, detail }
    }
}

/// `file` is a name in the report.
pub(super) fn timings(profile: &Profile, advice: &[Advice], file: &str, drift: &Drift) -> Vec<LineTiming> {
    let sampled = profile.sampled.as_deref();
    let facts = [
        sampled.map(|it| functions(it, file)).unwrap_or_default(),
        sampled.map(|it| hot_lines(profile, it, file)).unwrap_or_default(),
        call_sites(profile, file),
        advice_in(profile, advice, file),
    ];
    let mut by_line: BTreeMap<u64, (Vec<Fact>, bool)> = BTreeMap::new();
    for fact in facts.into_iter().flatten() {
        let Some((line, is_changed)) = drift.follow(&fact.lines) else { continue };
        if !(fact.is_advice && is_changed) {
            let (facts, is_stale) = by_line.entry(line).or_default();
            facts.push(fact);
            *is_stale |= is_changed;
        }
    }
    by_line
        .iter()
        .map(|(&line, (facts, is_stale))| LineTiming::new(profile, line, facts, *is_stale))
        .collect()
}

/// The names in the report of the files that may have such figures.
pub(super) fn files(profile: &Profile) -> impl Iterator<Item = &str> {
    let functions = profile.sampled.iter().flat_map(|sampled| &sampled.functions);
    functions.filter_map(|function| function.file.as_deref()).chain(profile.files_with_hot_lines())
}

fn functions(sampled: &Sampled, file: &str) -> Vec<Fact> {
    let all_time = |function: &Function| function.total_s + function.blocked_s;
    let mut own: Vec<_> =
        sampled.listed_functions().filter(|(_, it)| it.file.as_deref() == Some(file)).collect();
    // The instances of a template share a line, which the most costly gets.
    own.sort_by(|(_, a), (_, b)| a.line.cmp(&b.line).then(all_time(b).total_cmp(&all_time(a))));
    own.dedup_by_key(|(_, function)| function.line);
    let fact = |(index, function): (usize, &Function)| {
        let lines = lines_of_function(sampled, index)?;
        let share = sampled.share(all_time(function));
        let label = format!("{} in all · {}", estimate(all_time(function)), percent(share));
        let parts = [
            (function.self_s, "in its own code"),
            (function.blocked_s, "asleep, or waiting for input or output"),
        ];
        let parts = parts.iter().filter(|(seconds, _)| *seconds > 0.0);
        let parts: String =
            parts.map(|(seconds, what)| format!("\n- {} {what}", duration(*seconds))).collect();
        let detail = format!(
            "**{}**, estimated from samples and summed over threads and ranks\n\n\
             - {} with all that it calls, {} of the samples{parts}",
            as_text(&function.name),
            duration(all_time(function)),
            percent(share)
        );
        Some(Fact { lines, label: if_worth_a_hint(label, share), detail, is_advice: false })
    };
    own.into_iter().filter_map(fact).collect()
}

/// From its first line to the last that has a sample.
pub(super) fn lines_of_function(sampled: &Sampled, index: usize) -> Option<RangeInclusive<u64>> {
    let (first, file) = (sampled.functions[index].line?, sampled.functions[index].file.as_deref()?);
    let sampled_lines = sampled.lines.iter().filter(|line| line.function == index && line.file == file);
    Some(first..=sampled_lines.map(|line| line.line).fold(first, u64::max))
}

fn hot_lines(profile: &Profile, sampled: &Sampled, file: &str) -> Vec<Fact> {
    // A directive has a hint of its own, with exact figures.
    let is_directive = |line: &Line| {
        profile.regions.iter().any(|it| it.line == Some(line.line) && it.file.as_deref() == Some(file))
    };
    let fact = |line: &Line| {
        let share = sampled.share(line.seconds);
        let detail = format!(
            "**Hot line:** an estimated {}, {} of the samples, with the libraries that it calls",
            duration(line.seconds),
            percent(share)
        );
        let label = if_worth_a_hint(format!("{} · {}", estimate(line.seconds), percent(share)), share);
        Fact { lines: line.line..=line.line, label, detail, is_advice: false }
    };
    sampled.hot_lines().filter(|line| line.file == file && !is_directive(line)).map(fact).collect()
}

fn call_sites(profile: &Profile, file: &str) -> Vec<Fact> {
    let mut facts = Vec::new();
    for site in profile.mpi.iter().filter(|site| site.file.as_deref() == Some(file)) {
        let Some(line) = site.line else { continue };
        let share = share_of_site(profile, site).unwrap_or(0.0);
        let calls = calls(site.calls);
        let label = format!("{} in MPI · {} · {calls}", duration(site.seconds), percent(share));
        let region = site.region().map(|index| format!(", in {}", profile.regions[index].label()));
        let detail = format!(
            "{}. That is {} of the run{}.",
            describe_site(profile, site),
            percent(share),
            region.unwrap_or_default()
        );
        let label = if_worth_a_hint(label, share);
        facts.push(Fact { lines: line..=line, label, detail: as_text(&detail), is_advice: false });
    }
    facts
}

fn advice_in(profile: &Profile, advice: &[Advice], file: &str) -> Vec<Fact> {
    let fact = |advice: &Advice| {
        let (_, line) = advice.line(profile).filter(|&(own, _)| own == file)?;
        let detail = format!("**Advice:** {}", as_prose(&advice.text()));
        Some(Fact { lines: line..=line, label: Some("advice".to_owned()), detail, is_advice: true })
    };
    advice.iter().filter(|advice| advice.region.is_none()).filter_map(fact).collect()
}

fn if_worth_a_hint(label: String, share: f64) -> Option<String> {
    (share >= LEAST_SHARE_FOR_HINT).then_some(label)
}

/// Keeps Markdown from taking a part of a name, such as `operator*` or `sum<int>`, for markup.
pub(crate) fn as_text(text: &str) -> String {
    let mut escaped = String::new();
    for letter in printable(text).chars() {
        // An underscore that follows a letter cannot begin an emphasis.
        let may_emphasise = letter == '_' && !escaped.ends_with(char::is_alphanumeric);
        if may_emphasise || "\\`*[]<>~&".contains(letter) {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}

/// The same for a sentence of ours, in which backticks mark code.
pub(super) fn as_prose(text: &str) -> String {
    let parts: Vec<&str> = text.split('`').collect();
    let has_plain_pairs = parts.len() % 2 == 1 && !text.contains("``");
    if !has_plain_pairs {
        return as_text(text);
    }
    let shown = |(index, part)| if index % 2 == 0 { as_text(part) } else { printable(part) };
    parts.into_iter().enumerate().map(shown).collect::<Vec<_>>().join("`")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_sentence_keeps_only_its_code() {
        assert_eq!(super::as_prose("`a[*p]` in f<T>: *_5 = *_6"), "`a[*p]` in f\\<T\\>: \\*\\_5 = \\*\\_6");
        assert_eq!(super::as_prose("`[a](b)"), "\\`\\[a\\](b)");
    }

    #[test]
    fn a_name_is_never_markup() {
        assert_eq!(
            super::as_text("MPI_Send __m_f<a*>[](\x1b)"),
            "MPI_Send \\_\\_m_f\\<a\\*\\>\\[\\](\u{fffd})"
        );
    }
}
