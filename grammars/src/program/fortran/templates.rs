//! Leaves unknown what a template computes of a directive or a declaration.

use bstr::ByteSlice;

use super::Lowering;
use crate::fortran::fypp::{STAND_IN, has_stand_in};
use crate::fortran::{Role, Row};
use crate::program::{Clause, Directive, Name, Program, Statement, StatementKind};
use crate::{Association, Source};

/// As in `${type}$, intent(in) :: x`.
pub(super) fn has_computed_type(statement: &[u8]) -> bool {
    statement.starts_with(STAND_IN) && statement.contains_str("::")
}

/// Names each function as the template does, such as `sum_${kind}$`.
pub(super) fn restore_names(source: &Source, program: &mut Program) {
    for function in program.functions.iter_mut().filter(|it| has_stand_in(it.name.as_bytes())) {
        let (start, name) = (function.span.start, function.name.as_bytes());
        let mut candidates = source.masked_text()[function.span.clone()].windows(name.len());
        let Some(at) = candidates.position(|it| it.eq_ignore_ascii_case(name)) else { continue };
        function.name = Name::from_utf8_lossy(&source.text()[start + at..][..name.len()]);
        if !function.heading.full_name.is_empty() {
            function.heading.full_name = function.name.to_string();
        }
    }
}

impl Lowering<'_> {
    /// The index of `do ${i}$ = 1, n` may be any variable, so nothing is sure of those in its body.
    pub(super) fn hiding_computed_index(&self, row: &Row, kind: StatementKind) -> StatementKind {
        let before_bounds = self.file.bytes(row).split(|&byte| byte == b'=').next().unwrap_or_default();
        let is_template = self.builder.context.source.is_template();
        if !(is_template && matches!(row.role, Role::Do { .. }) && has_stand_in(before_bounds)) {
            return kind;
        }
        StatementKind::Hidden(vec![Statement { kind, span: row.span.start..self.end }])
    }

    /// A clause with a substitution in it becomes one that is unknown. `None` if the name itself may have
    /// one, as `parallel ${rest}$` may be `parallel do`, or if nothing sure is left.
    pub(super) fn without_computed_parts(&self, mut directive: Directive) -> Option<Directive> {
        let source = self.builder.context.source;
        if !source.is_template() {
            return Some(directive);
        }
        let text = &self.file.directives[directive.index].text;
        let Some(first) = text.bytes.find(STAND_IN).map(|at| text.origin(at).start) else {
            return Some(directive);
        };
        // Its clauses are all that a directive without code says.
        if matches!(directive.association(), Association::Standalone | Association::Declaration) {
            return None;
        }
        let has_written_name = |clause: &Clause| !has_stand_in(clause.name.as_bytes());
        // A bare word may be the rest of a name, like the `enter` of `target enter ${what}$`.
        let ends_name = |clause: &&Clause| has_written_name(clause) && clause.arguments.is_some();
        directive.clauses.iter().find(ends_name).filter(|clause| clause.span.start < first)?;
        for clause in directive.clauses.iter_mut().filter(|clause| source.is_computed(clause.span.clone())) {
            if clause.spec.is_some() || !has_written_name(clause) {
                (clause.name, clause.spec, clause.may_be_macro) =
                    (Name::from_utf8_lossy(STAND_IN), None, true);
            }
            clause.arguments = None;
        }
        directive.stray = directive.stray.filter(|stray| stray.end < first);
        Some(directive)
    }
}
