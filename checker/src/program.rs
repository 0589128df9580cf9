//! Runs the rules that need all the files of a program.

use std::path::Path;

use accinst_grammars::Source;
use rustc_hash::FxHashSet;

use crate::analysis::{Behaviour, File, Part, Whole};
use crate::finding::Report;
use crate::rules::Check;
use crate::{Finding, Options, RULES, run};

/// The findings of a program, each with its file. `is_partial` says that it may have other files too.
#[doc(hidden)]
pub fn check_program(files: &[(&Path, &Behaviour)], is_partial: bool) -> Vec<Finding> {
    let mut report = Report { rule: RULES[0], directive: None, findings: Vec::new() };
    for is_acc in [true, false] {
        let has_model = |part: &&Part| part.is_acc == is_acc && part.has_directives;
        if !files.iter().any(|(_, behaviour)| behaviour.0.iter().any(|part| has_model(&part))) {
            continue;
        }
        let parts = files.iter().filter_map(|&(path, behaviour)| {
            Some((path, behaviour.0.iter().find(has_model).or(behaviour.0.first())?))
        });
        let parts: Vec<_> = parts.collect();
        // With no main program it is a library, whose users may set any of its variables.
        let has_main = parts.iter().any(|(_, part)| part.procedures.iter().any(|it| it.is_main));
        let whole = Whole::link(parts, is_acc, is_partial || !has_main);
        run::report_faults(&whole.device_faults(), &mut report);
        for rule in RULES {
            report.rule = rule;
            for check in rule.checks() {
                if let Check::Whole(check) = check {
                    check(&whole, &mut report);
                }
            }
        }
    }
    report.findings
}

/// Adds the program's findings in a file to the file's own, except those that say the same again.
#[doc(hidden)]
pub fn add_program_findings(
    source: &Source,
    options: &Options,
    own: &mut Vec<Finding>,
    mut added: Vec<Finding>,
) {
    run::apply_settings(&File::new(source, options), &mut added);
    let mut places: FxHashSet<usize> = FxHashSet::default();
    let mut causes = FxHashSet::default();
    for finding in own.iter() {
        places.insert(finding.span.start);
        causes
            .extend(finding.related.iter().map(|it| (finding.rule, it.span.start, finding.message.clone())));
    }
    added.retain(|finding| {
        let mut related = finding.related.iter().filter(|it| it.file.is_none());
        let has_known_cause =
            related.any(|it| causes.contains(&(finding.rule, it.span.start, finding.message.clone())));
        !has_known_cause && places.insert(finding.span.start)
    });
    own.extend(added.into_iter().map(|finding| Finding { file: None, ..finding }));
    own.sort_by(Finding::order);
}
