//! What a rule reports.

use std::path::PathBuf;

use accinst_grammars::Span;
use serde::{Deserialize, Deserializer, Serialize};

use crate::Rule;
use crate::analysis::{Fault, Spot};

/// A finding shows this many of the calls that lead to it, from the innermost.
pub(crate) const MOST_CALLS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Performance or portability.
    Hint,
    /// Legal, but almost surely wrong.
    Warning,
    /// The specification forbids it.
    Error,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Hint => "hint",
            Severity::Warning => "warning",
            Severity::Error => "error",
        }
    }

    #[doc(hidden)]
    pub fn named(name: &str) -> Option<Severity> {
        [Severity::Hint, Severity::Warning, Severity::Error].into_iter().find(|it| it.name() == name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    #[serde(deserialize_with = "known_rule")]
    pub rule: RuleName,
    pub severity: Severity,
    pub span: Span,
    pub message: String,
    pub related: Vec<Related>,
    /// The way out.
    pub help: Option<String>,
    pub fix: Option<Fix>,
    /// The directive that it is about, if any. A suppression comment on that applies too.
    pub directive: Option<Span>,
    /// Its file, while it is among the findings of a whole program.
    #[doc(hidden)]
    pub file: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Related {
    /// The file that the span is in, if that is not the finding's own.
    pub file: Option<PathBuf>,
    pub span: Span,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fix {
    pub title: String,
    pub edit: Edit,
    /// Whether it leaves the meaning of valid code alone. Other fixes need a person's judgement.
    pub is_safe: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

/// Serde would tie a field that is spelt `&'static str` to the text that it reads.
type RuleName = &'static str;

fn known_rule<'de, D: Deserializer<'de>>(deserializer: D) -> Result<RuleName, D::Error> {
    crate::rule(&String::deserialize(deserializer)?).map(|rule| rule.name).map_err(serde::de::Error::custom)
}

/// Collects the findings of one rule after another.
pub(crate) struct Report {
    pub(crate) rule: &'static Rule,
    pub(crate) directive: Option<Span>,
    pub(crate) findings: Vec<Finding>,
}

impl Report {
    pub(crate) fn add(&mut self, span: &Span, message: impl Into<String>) -> &mut Finding {
        self.findings.push(Finding {
            rule: self.rule.name,
            severity: self.rule.severity,
            span: span.clone(),
            message: message.into(),
            related: Vec::new(),
            help: None,
            fix: None,
            directive: self.directive.clone(),
            file: None,
        });
        self.findings.last_mut().expect("one has just been added")
    }

    pub(crate) fn add_at(&mut self, at: Spot, message: impl Into<String>) -> &mut Finding {
        let finding = self.add(at.span, message);
        finding.file = Some(at.file.to_owned());
        finding
    }

    /// A finding at a fault, which says by which calls it is reached.
    pub(crate) fn add_fault(&mut self, fault: &Fault, message: impl Into<String>) -> &mut Finding {
        self.add_at(fault.at, message).reached_by(&fault.calls)
    }
}

impl Finding {
    /// By place, and there the gravest first.
    pub(crate) fn order(&self, other: &Finding) -> std::cmp::Ordering {
        (self.span.start, other.severity, self.rule, &self.message).cmp(&(
            other.span.start,
            self.severity,
            other.rule,
            &other.message,
        ))
    }

    pub(crate) fn spans_mut(&mut self) -> impl Iterator<Item = &mut Span> {
        let related = self.related.iter_mut().map(|related| &mut related.span);
        std::iter::once(&mut self.span)
            .chain(related)
            .chain(&mut self.directive)
            .chain(self.fix.as_mut().map(|fix| &mut fix.edit.span))
    }

    pub(crate) fn related(&mut self, span: &Span, message: impl Into<String>) -> &mut Finding {
        if *span != self.span {
            self.related.push(Related { file: None, span: span.clone(), message: message.into() });
        }
        self
    }

    /// Points at the directive that the finding is about, too.
    pub(crate) fn under(&mut self, directive: &Span, message: impl Into<String>) -> &mut Finding {
        self.directive = Some(directive.clone());
        self.related(directive, message)
    }

    /// Points at a place in any file, if there is one and the finding does not point there yet.
    pub(crate) fn see(&mut self, at: Option<Spot>, message: impl Into<String>) -> &mut Finding {
        let Some(at) = at else { return self };
        let file = Some(at.file.to_owned()).filter(|file| Some(file) != self.file.as_ref());
        let is_shown = file.is_none() && *at.span == self.span
            || self.related.iter().any(|it| it.file == file && it.span == *at.span);
        self.related.extend((!is_shown).then(|| Related {
            file,
            span: at.span.clone(),
            message: message.into(),
        }));
        self
    }

    /// The same for a part of the directive that the finding is about.
    pub(crate) fn see_under(&mut self, at: Option<Spot>, message: impl Into<String>) -> &mut Finding {
        self.directive = at.filter(|it| Some(it.file) == self.file.as_deref()).map(|it| it.span.clone());
        self.see(at, message)
    }

    /// `calls` start with the innermost.
    pub(crate) fn reached_by(&mut self, calls: &[Spot]) -> &mut Finding {
        for (depth, &call) in calls.iter().take(MOST_CALLS).enumerate() {
            self.see(
                Some(call),
                if depth == 0 { "it is reached through this call" } else { "and that through this one" },
            );
        }
        self
    }

    pub(crate) fn help(&mut self, help: impl Into<String>) -> &mut Finding {
        self.help = Some(help.into());
        self
    }

    pub(crate) fn fix(&mut self, fix: Option<Fix>) -> &mut Finding {
        self.fix = fix;
        self
    }

    pub(crate) fn suggestion(&mut self, fix: Option<Fix>) -> &mut Finding {
        self.fix(fix.map(|fix| Fix { is_safe: false, ..fix }))
    }
}
