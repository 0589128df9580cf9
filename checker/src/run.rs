//! Runs every rule on each reading of a file, and keeps the findings on which the readings agree. A
//! reading is one choice of the file's `#if` branches.

use std::cell::LazyCell;
use std::path::Path;

use accinst_grammars::program::{Program, Readings, Surroundings};
use accinst_grammars::{MacroBodies, Model, Source};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Body, Fault, File, Part, Unit, Whole};
use crate::finding::Report;
use crate::layout::Layout;
use crate::recheck::Checked;
use crate::rules::Check;
use crate::{Finding, Options, RULES, Rule, fixes, suppression};

/// The rules about the order of `enter data`, `exit data` and a deallocation, which need no declaration.
const RULES_FOR_MACROS: &[&str] = &["exit-after-free", "unbalanced-data"];

/// The findings of a file, in source order.
pub fn check(source: &Source, surroundings: &Surroundings, options: &Options) -> Checked {
    let mut checked = apply_rules(source, surroundings, options);
    fixes::withhold_harmful(source, &mut checked.findings, |changed| {
        apply_rules(changed, surroundings, &options.for_trial()).findings
    });
    checked
}

fn apply_rules(source: &Source, surroundings: &Surroundings, options: &Options) -> Checked {
    let file = File::new(source, options);
    let mut report = Report { rule: RULES[0], directive: None, findings: Vec::new() };
    for rule in RULES {
        if let Check::Text(check) = rule.check {
            report.rule = rule;
            check(&file, &mut report);
        }
    }
    let (mut findings, mut layout) = (report.findings, None);
    if source.may_hold_regions(&surroundings.headers) {
        findings.extend(agreed(&file, Readings::new(source, surroundings), &mut layout));
    }
    findings.extend(in_macros(source, options));
    apply_settings(&file, &mut findings);
    Checked { findings, layout: layout.unwrap_or_default() }
}

/// The findings in a template's macros that hold wherever those are used, and whatever they are given.
fn in_macros(template: &Source, options: &Options) -> Vec<Finding> {
    let Some(MacroBodies { source, placeholders }) = template.macro_bodies() else { return Vec::new() };
    let mut surroundings = Surroundings::default();
    surroundings.is_included = true;
    let mut findings = agreed(&File::new(&source, options), Readings::new(&source, &surroundings), &mut None);
    findings.retain(|finding| RULES_FOR_MACROS.contains(&finding.rule));
    for finding in &mut findings {
        for text in finding.help.iter_mut().chain([&mut finding.message]) {
            placeholders.iter().for_each(|(name, written)| *text = text.replace(name, written));
        }
    }
    findings
}

/// Gives findings the project's levels, drops those that are switched off, and sorts the rest.
pub(crate) fn apply_settings(file: &File, findings: &mut Vec<Finding>) {
    findings.retain_mut(|finding| {
        let level = file.options.levels.get(finding.rule).copied().unwrap_or(Some(finding.severity));
        level.map(|level| finding.severity = level).is_some()
    });
    suppression::filter(file, findings);
    findings.sort_by(Finding::order);
}

/// The checks of every rule that take faults of the data on a device.
pub(crate) fn report_faults(faults: &[Fault], report: &mut Report) {
    report.directive = None;
    for rule in RULES {
        report.rule = rule;
        for check in rule.checks() {
            if let Check::Fault(check) = check {
                faults.iter().for_each(|fault| check(fault, report));
            }
        }
    }
}

/// The build's macros are unknown, so a finding stands only if every reading that has its places makes it
/// too.
fn agreed(file: &File, mut readings: Readings, layout: &mut Option<Layout>) -> Vec<Finding> {
    let mut found: Vec<(Finding, Model, FxHashSet<usize>)> = Vec::new();
    let mut index_of = FxHashMap::default();
    let mut models: Vec<Vec<Model>> = Vec::new();
    while let Some(reading) = readings.next() {
        layout.get_or_insert_with(|| Layout::of(file, &reading.programs));
        for program in &reading.programs {
            for finding in check_program(file, program) {
                let key = (finding.rule, finding.span.clone(), finding.message.clone());
                let index = *index_of.entry(key).or_insert_with(|| {
                    readings.doubt(finding.span.start, program);
                    found.push((finding, program.model, FxHashSet::default()));
                    found.len() - 1
                });
                found[index].2.insert(models.len());
            }
        }
        models.push(reading.programs.iter().map(|program| program.model).collect());
    }
    let stands = |(finding, model, makers): &(Finding, Model, FxHashSet<usize>)| {
        let places = || {
            std::iter::once(&finding.span)
                .chain(finding.related.iter().map(|it| &it.span))
                .chain(&finding.directive)
        };
        let has_places = |reading: usize| {
            models[reading].contains(model) && places().all(|span| readings.has(reading, span.start, *model))
        };
        (0..models.len()).all(|reading| makers.contains(&reading) || !has_places(reading))
    };
    found.into_iter().filter(stands).map(|(finding, ..)| finding).collect()
}

fn check_program(file: &File, program: &Program) -> Vec<Finding> {
    let unit = Unit::new(file, program);
    let mut report = Report { rule: RULES[0], directive: None, findings: Vec::new() };
    for rule in RULES {
        if let Check::Unit(check) = rule.check {
            report.rule = rule;
            check(&unit, &mut report);
        }
    }
    for index in 0..program.functions.len() {
        let (has_directives, has_loops) = (unit.has_directives(index), unit.has_concurrent_loops(index));
        let body = LazyCell::new(|| Body::new(&unit, index));
        if has_directives {
            check_function(&body, &mut report);
        }
        if has_loops && !body.function.is_broken {
            check_concurrent_loops(&body, &mut report);
        }
    }
    report.findings
}

/// Each check of the rules that are not switched off.
fn wanted_checks(options: &Options) -> impl Iterator<Item = (&'static Rule, &'static Check)> {
    let wanted = RULES.iter().filter(|rule| options.levels.get(rule.name) != Some(&None));
    wanted.flat_map(|&rule| rule.checks().iter().map(move |check| (rule, check)))
}

fn check_concurrent_loops(body: &Body, report: &mut Report) {
    for concurrent in body.concurrent_loops() {
        // A suppression comment above the loop covers all that is found about it.
        report.directive = Some(concurrent.header().clone());
        for (rule, check) in wanted_checks(body.options()) {
            if let Check::Concurrent(check) = check {
                report.rule = rule;
                check(concurrent, report);
            }
        }
    }
}

fn check_function(body: &Body, report: &mut Report) {
    let earlier = report.findings.len();
    for (rule, check) in wanted_checks(body.options()) {
        report.rule = rule;
        match *check {
            Check::Directive(check) => {
                for site in body.sites() {
                    report.directive = Some(site.directive.span.clone());
                    let directives = std::iter::once(site.directive).chain(&site.construct.end);
                    directives.for_each(|directive| check(site, directive, report));
                }
            }
            Check::Construct(check) if !body.function.is_broken => {
                for site in body.sites().filter(|site| site.is_known()) {
                    report.directive = Some(site.directive.span.clone());
                    check(site, report);
                }
            }
            Check::Function(check) if !body.function.is_broken => {
                report.directive = None;
                check(body, report);
            }
            _ => {}
        }
    }
    if body.uses_device() && !body.function.is_broken {
        let part = Part::of_function(body);
        report_faults(
            &Whole::link(vec![(Path::new(""), &part)], part.is_acc, true).faults_of_first(),
            report,
        );
    }
    // A suppression comment stands above a whole directive, so a finding about one clause is about all of it.
    for finding in &mut report.findings[earlier..] {
        finding.file = None;
        let place = finding.directive.as_ref().unwrap_or(&finding.span).start;
        let site =
            body.sites_around(body.node_at(place)).next().filter(|site| site.directive.span.contains(&place));
        finding.directive = site.map(|site| site.directive.span.clone()).or(finding.directive.take());
    }
}
