//! Quick fixes: a finding's own, all the safe ones at once, the clauses that tuning found, and a suppression
//! comment.

use std::collections::HashMap;

use accinst_checker::{Edit, Finding, suppress};
use accinst_grammars::Span;
use tower_lsp::lsp_types::{CodeAction, CodeActionKind, CodeActionOrCommand, TextEdit, WorkspaceEdit};

use crate::diagnostics::diagnostic;
use crate::document::Snapshot;
use crate::timings::Timing;

pub(crate) const FIX_ALL: CodeActionKind = CodeActionKind::new("source.fixAll.accinst");

/// `only` holds the kinds that the client wants, if it does not want all.
pub(crate) fn actions(
    snapshot: &Snapshot,
    findings: &[Finding],
    timings: &[Timing],
    span: &Span,
    only: Option<&[CodeActionKind]>,
) -> Option<Vec<CodeActionOrCommand>> {
    let document = &snapshot.document;
    let wants = |kind: &CodeActionKind| {
        only.is_none_or(|kinds| kinds.iter().any(|it| kind.as_str().starts_with(it.as_str())))
    };
    let action = |title: String, kind, edits: &[Edit], finding: Option<&Finding>| {
        let edits =
            edits.iter().map(|edit| TextEdit::new(document.range(&edit.span), edit.text.clone())).collect();
        CodeAction {
            title,
            kind: Some(kind),
            diagnostics: finding.and_then(|finding| diagnostic(document, finding)).map(|it| vec![it]),
            edit: Some(WorkspaceEdit::new(HashMap::from([(document.uri.clone(), edits)]))),
            ..CodeAction::default()
        }
    };
    let line = |offset| document.position(offset).line;
    let is_here = |finding: &&Finding| {
        line(finding.span.start) <= line(span.end) && line(span.start) <= line(finding.span.end)
    };
    let here: Vec<&Finding> =
        findings.iter().filter(is_here).filter(|_| wants(&CodeActionKind::QUICKFIX)).collect();
    let is_safe = |finding: &Finding| finding.fix.as_ref().is_some_and(|fix| fix.is_safe);
    // Editors ask at every move of the cursor, and fixing all means checking all again.
    let offers_all = wants(&FIX_ALL)
        && findings.iter().any(is_safe)
        && (only.is_some() || here.iter().any(|it| is_safe(it)));
    let is_at = |it: &&Timing| {
        line(it.directive.start) <= line(span.end) && line(span.start) <= line(it.directive.end)
    };
    let tuned = timings.iter().filter(is_at).find_map(|it| Some((it.directive.start, it.tuned.as_ref()?)));
    let tuned = tuned.filter(|_| wants(&CodeActionKind::QUICKFIX));
    if here.is_empty() && !offers_all && tuned.is_none() {
        return None;
    }
    let prepared = snapshot.prepare(snapshot.bytes.clone()).ok()?;
    let fixes = here.iter().filter_map(|&finding| {
        let fix = finding.fix.as_ref()?;
        let action = action(
            fix.title.clone(),
            CodeActionKind::QUICKFIX,
            std::slice::from_ref(&fix.edit),
            Some(finding),
        );
        Some(CodeAction { is_preferred: Some(fix.is_safe), ..action })
    });
    let suppressions = here.iter().map(|&finding| {
        action(
            format!("Ignore {} here", finding.rule),
            CodeActionKind::QUICKFIX,
            &[suppress(prepared.source(), finding)],
            Some(finding),
        )
    });
    let winner = tuned.and_then(|(offset, tuned)| {
        let start = prepared.with_text(snapshot.bytes.clone()).ok()?;
        let changed = tuned
            .clauses
            .iter()
            .try_fold(start, |file, (keyword, argument)| file.with_clause(offset, keyword, Some(argument)))?;
        let title = format!("Use {}, which took {:.0}% less time", tuned.text(), 100.0 * tuned.gain);
        Some(action(
            title,
            CodeActionKind::QUICKFIX,
            &changed_lines(&snapshot.bytes, changed.source().text()),
            None,
        ))
    });
    let mut actions: Vec<CodeAction> = fixes.chain(winner).chain(suppressions).collect();
    if offers_all {
        let (fixed, ..) = prepared.fixed(findings.to_vec(), |fix| fix.is_safe).ok()?;
        actions.push(action(
            "Fix all that is safe to fix".to_owned(),
            FIX_ALL,
            &changed_lines(&snapshot.bytes, fixed.source().text()),
            None,
        ));
    }
    Some(actions.into_iter().map(CodeActionOrCommand::CodeAction).collect())
}

/// Small edits keep the editor's cursor, marks and folds where they are.
fn changed_lines(old: &[u8], new: &[u8]) -> Vec<Edit> {
    let diff = similar::TextDiff::from_lines(old, new);
    let offset = |line: usize| diff.old_slices()[..line].iter().map(|it| it.len()).sum();
    let changes = diff.ops().iter().filter(|change| change.tag() != similar::DiffTag::Equal);
    changes
        .map(|change| Edit {
            span: offset(change.old_range().start)..offset(change.old_range().end),
            text: String::from_utf8_lossy(&diff.new_slices()[change.new_range()].concat()).into_owned(),
        })
        .collect()
}
