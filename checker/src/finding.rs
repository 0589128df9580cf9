//! What a rule reports.

use accinst_grammars::Span;
use serde::{Deserialize, Serialize};

use crate::Rule;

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
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    pub span: Span,
    pub message: String,
    pub related: Vec<Related>,
    /// The way out.
    pub help: Option<String>,
    pub fix: Option<Fix>,
    /// The directive that it is about, if any. A suppression comment on that applies too.
    pub directive: Option<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Related {
    pub span: Span,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fix {
    pub title: String,
    pub edit: Edit,
    /// Whether it leaves the meaning of valid code alone. Other fixes need a person's judgement.
    pub is_safe: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub text: String,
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
        });
        self.findings.last_mut().expect("one has just been added")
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
            self.related.push(Related { span: span.clone(), message: message.into() });
        }
        self
    }

    /// Points at the directive that the finding is about, too.
    pub(crate) fn under(&mut self, directive: &Span, message: impl Into<String>) -> &mut Finding {
        self.directive = Some(directive.clone());
        self.related(directive, message)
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
