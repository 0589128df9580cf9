//! SARIF 2.1.0, which code-scanning services read.

use std::os::unix::ffi::OsStrExt;

use accinst_checker::{Finding, RULES, Severity};
use accinst_grammars::Span;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::{Locator, Locators, Outcome, Place};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn sarif(outcome: &Outcome) -> String {
    let rules = RULES.iter().map(|rule| {
        json!({
            "id": rule.name,
            "shortDescription": { "text": rule.summary },
            "fullDescription": { "text": rule.explanation },
            "help": { "text": rule.explanation, "markdown": rule.page() },
            "defaultConfiguration": { "level": level(rule.severity) },
        })
    });
    let others = &Locators::new(outcome);
    let results = outcome.files.iter().flat_map(|file| {
        let locator = Locator::new(file);
        file.findings.iter().map(move |finding| result(&locator, others, finding))
    });
    let problems =
        outcome.remarks.problems.iter().map(|it| json!({ "level": "error", "message": message(it) }));
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "accinst", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Value>() } },
            "invocations": [{
                "executionSuccessful": outcome.remarks.problems.is_empty(),
                "toolExecutionNotifications": problems.collect::<Value>(),
            }],
            "columnKind": "unicodeCodePoints",
            "results": results.collect::<Value>(),
        }],
    });
    format!("{log:#}\n")
}

fn level(severity: Severity) -> &'static str {
    if severity == Severity::Hint { "note" } else { severity.name() }
}

/// In a message, braces mark a placeholder and square brackets a link, so those of source text are escaped.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "\\](") })
}

fn artifact(locator: &Locator) -> Value {
    let path = &locator.file.path;
    let scheme = if path.is_absolute() { "file://" } else { "" };
    json!({ "uri": format!("{scheme}{}", percent_encode(path.as_os_str().as_bytes(), ESCAPED)) })
}

fn region(locator: &Locator, span: &Span) -> Value {
    let Place { line, column, end_line, end_column } = locator.place(span);
    json!({ "startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column })
}

fn location(locator: &Locator, span: &Span) -> Value {
    json!({ "artifactLocation": artifact(locator), "region": region(locator, span) })
}

fn result<'a>(locator: &Locator<'a>, others: &Locators<'a>, finding: &Finding) -> Value {
    let related = finding.related.iter().enumerate().map(|(id, related)| {
        let location = location(others.of(related, locator), &related.span);
        json!({ "id": id, "physicalLocation": location, "message": message(&related.message) })
    });
    let fixes = finding.fix.iter().map(|fix| {
        let deleted = region(locator, &fix.edit.span);
        let replacement = json!({ "deletedRegion": deleted, "insertedContent": { "text": fix.edit.text } });
        json!({
            "description": message(&fix.title),
            "artifactChanges": [{ "artifactLocation": artifact(locator), "replacements": [replacement] }],
        })
    });
    let help = finding.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
    json!({
        "ruleId": finding.rule,
        "level": level(finding.severity),
        "message": message(&format!("{}{help}", finding.message)),
        "locations": [{ "physicalLocation": location(locator, &finding.span) }],
        "relatedLocations": related.collect::<Value>(),
        "fixes": fixes.collect::<Value>(),
    })
}
