//! Findings that a run has observed. The project's levels and its suppression comments hold for them too.

use std::path::PathBuf;

use accinst_grammars::{Source, Span};

use crate::analysis::File;
use crate::finding::Report;
use crate::{Finding, Options, Related, Rule, run};

impl Finding {
    /// It has the rule's severity.
    #[doc(hidden)]
    pub fn observed(rule: &'static Rule, span: &Span, message: &str) -> Finding {
        Report { rule, directive: None, findings: Vec::new() }.add(span, message).clone()
    }

    /// The finding at the project's level, or `None` if it is switched off or suppressed in `source`.
    #[doc(hidden)]
    pub fn with_settings(self, source: &Source, options: &Options) -> Option<Finding> {
        let mut findings = vec![self];
        run::apply_settings(&File::new(source, options), &mut findings);
        findings.pop()
    }
}

impl Related {
    #[doc(hidden)]
    pub fn observed(file: Option<PathBuf>, span: Span, message: &str) -> Related {
        Related { file, span, message: message.to_owned() }
    }
}
