//! Tries the fixes that switch a directive on or give it threads. The code compiled and ran before them, so
//! none may bring a fault to life that no other fix mends.

use std::cell::LazyCell;

use accinst_grammars::Source;
use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use crate::{Finding, Severity, apply};

const TRIED_RULES: [&str; 8] = [
    "loop-without-parallel",
    "nested-parallel-loop",
    "parallel-without-loop",
    "private-uninitialized",
    "sentinel-column",
    "sentinel-typo",
    "simd-in-target",
    "unknown-directive",
];

/// `check` gives the findings of a changed text.
pub(crate) fn withhold_harmful(
    source: &Source,
    findings: &mut [Finding],
    check: impl Fn(&Source) -> Vec<Finding>,
) {
    // A Fortran compiler refuses a misspelt directive, so there the fix has no build to break.
    let is_tried = |finding: &Finding| {
        let is_refused_anyway = finding.rule == "unknown-directive" && source.dialect().language.is_fortran();
        finding.fix.is_some() && TRIED_RULES.contains(&finding.rule) && !is_refused_anyway
    };
    let errors_before = LazyCell::new(|| count_lasting_errors(&check(source)));
    // Directives come in pairs, so the fixes are tried together, and again whenever one of them is withheld.
    loop {
        let mut tried: Vec<&mut Finding> = findings.iter_mut().filter(|it| is_tried(it)).collect();
        if tried.is_empty() {
            return;
        }
        let (text, _) = apply(source.text(), tried.iter().flat_map(|it| &it.fix).map(|fix| &fix.edit));
        let Ok(changed) = Source::scan(text, source.dialect()) else { return };
        let faults: Vec<Finding> =
            check(&changed).into_iter().filter(|it| it.severity > Severity::Hint).collect();
        let (old_lines, new_lines) = (Lines::of(source.text()), Lines::of(changed.text()));
        let faults_by_line = new_lines.touched_by(&faults);
        let mut has_withheld = false;
        for finding in &mut tried {
            let Some(fix) = &mut finding.fix else { continue };
            let line = old_lines.number(fix.edit.span.start);
            let own = faults_by_line.get(&line).copied().unwrap_or_default();
            fix.is_safe &= own < Gravity::NeedsJudgement;
            has_withheld |= finding.fix.take_if(|_| own == Gravity::Unfixable).is_some();
        }
        // In Fortran, a line that stays a comment may be the start or the end of one that would not.
        let is_sentinel = |finding: &Finding| {
            finding.rule.starts_with("sentinel-") && source.dialect().language.is_fortran()
        };
        if tried.iter().any(|it| is_sentinel(it) && it.fix.is_none()) {
            tried.iter_mut().filter(|it| is_sentinel(it)).for_each(|finding| finding.fix = None);
        }
        if !has_withheld {
            let errors = count_lasting_errors(&faults);
            if errors > 0 && errors > *errors_before {
                tried.iter_mut().for_each(|finding| finding.fix = None);
            }
            return;
        }
    }
}

fn count_lasting_errors(findings: &[Finding]) -> usize {
    findings.iter().filter(|it| it.severity == Severity::Error && it.fix.is_none()).count()
}

/// How hard a fault is to mend.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Gravity {
    #[default]
    SafelyFixable,
    NeedsJudgement,
    Unfixable,
}

/// The offset of each line's end. These fixes add no line, so a line has the same number before and after
/// them.
struct Lines(Vec<usize>);

impl Lines {
    fn of(text: &[u8]) -> Lines {
        Lines(text.find_iter("\n").collect())
    }

    fn number(&self, offset: usize) -> usize {
        self.0.partition_point(|&end| end < offset)
    }

    /// The gravest of the faults that point at each line.
    fn touched_by(&self, faults: &[Finding]) -> FxHashMap<usize, Gravity> {
        let mut places = Vec::new();
        for fault in faults {
            let gravity = match &fault.fix {
                Some(fix) if fix.is_safe => Gravity::SafelyFixable,
                Some(_) => Gravity::NeedsJudgement,
                None => Gravity::Unfixable,
            };
            let spans = fault.related.iter().map(|it| &it.span).chain([&fault.span]).chain(&fault.directive);
            places.extend(spans.map(|span| (gravity, self.number(span.start), self.number(span.end))));
        }
        // Many faults may point at one long directive. The gravest come last, and overwrite the others.
        places.sort_unstable();
        places.dedup();
        places
            .into_iter()
            .flat_map(|(gravity, first, last)| (first..=last).map(move |line| (line, gravity)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_tried_rule_exists() {
        for name in super::TRIED_RULES {
            assert!(crate::rules::RULES.iter().any(|rule| rule.name == name), "{name}");
        }
    }
}
