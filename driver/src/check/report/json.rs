//! The JSON that scripts read. docs/formats.md describes it.

use accinst_checker::Severity;
use serde::Serialize;

use super::{Locator, Locators, Outcome, Place};

#[derive(Serialize)]
struct Finding<'a> {
    file: String,
    #[serde(flatten)]
    place: Place,
    severity: Severity,
    rule: &'a str,
    message: &'a str,
    help: Option<&'a str>,
    related: Vec<Related<'a>>,
    fix: Option<Fix<'a>>,
}

#[derive(Serialize)]
struct Related<'a> {
    file: String,
    #[serde(flatten)]
    place: Place,
    message: &'a str,
}

#[derive(Serialize)]
struct Fix<'a> {
    #[serde(flatten)]
    place: Place,
    text: &'a str,
    title: &'a str,
    safe: bool,
}

pub fn json(outcome: &Outcome) -> String {
    let (mut findings, others) = (Vec::new(), Locators::new(outcome));
    for file in &outcome.files {
        let locator = Locator::new(file);
        findings.extend(file.findings.iter().map(|finding| {
            Finding {
                file: file.path.display().to_string(),
                place: locator.place(&finding.span),
                severity: finding.severity,
                rule: finding.rule,
                message: &finding.message,
                help: finding.help.as_deref(),
                related: finding
                    .related
                    .iter()
                    .map(|it| {
                        let locator = others.of(it, &locator);
                        let file = locator.file.path.display().to_string();
                        Related { file, place: locator.place(&it.span), message: &it.message }
                    })
                    .collect(),
                fix: finding.fix.as_ref().map(|fix| Fix {
                    place: locator.place(&fix.edit.span),
                    text: &fix.edit.text,
                    title: &fix.title,
                    safe: fix.is_safe,
                }),
            }
        }));
    }
    serde_json::to_string_pretty(&findings).expect("findings are plain data") + "\n"
}
