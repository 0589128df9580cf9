//! What the dashboard lists for a run of `accview verify`.

use accinst_checker::Severity;
use accinst_profile::report::simulated;
use accinst_profile::verification::{self, Directive, Finding, Verification};

use crate::listing::{Place, Remark};
use crate::sample::Entry;

/// The findings, each followed by its other places, and then what the run did not reach.
pub(crate) fn entries(verification: &Verification) -> Vec<Entry> {
    let sentence = |section, text| Entry { section, text, place: None };
    let unreached = |it: &Directive| Entry {
        section: "Directives reached",
        text: simulated::label(it),
        place: it.file.clone().zip(it.line).map(|(file, line)| Place { file, line: line as usize }),
    };
    let mut entries: Vec<Entry> = verification.findings.iter().flat_map(entries_of_finding).collect();
    entries.push(sentence("Directives reached", simulated::reach_line(verification)));
    entries.extend(verification.unreached().map(unreached));
    entries
        .extend(simulated::totals(verification).into_iter().map(|it| sentence(simulated::TRAFFIC_TITLE, it)));
    entries
}

fn entries_of_finding(finding: &Finding) -> Vec<Entry> {
    let entry = |text, place: &verification::Place| Entry {
        section: "Findings",
        text,
        place: Some(Place { file: place.file.clone(), line: place.line }),
    };
    let related =
        finding.related.iter().map(|it| entry(format!("  {}: {}", it.place, it.message), &it.place));
    let help = finding.help.iter().map(|help| entry(format!("  help: {help}"), &finding.place));
    [entry(finding.to_string(), &finding.place)].into_iter().chain(related).chain(help).collect()
}

/// What goes under the lines of a file.
pub(crate) fn remarks(verification: &Verification, file: &str) -> Vec<Remark> {
    let finding = |it: &Finding| Remark {
        line: it.place.line,
        severity: Severity::named(&it.severity).unwrap_or(Severity::Warning),
        text: format!("{} ({})", it.message, it.rule),
    };
    let unreached = verification.unreached().filter(|it| it.file.as_deref() == Some(file));
    let unreached = unreached.filter_map(|it| it.line).map(|line| Remark {
        line: line as usize,
        severity: Severity::Hint,
        text: "the run did not reach this directive".to_owned(),
    });
    verification.findings.iter().filter(|it| it.place.file == file).map(finding).chain(unreached).collect()
}
