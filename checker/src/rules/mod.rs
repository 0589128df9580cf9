//! The rules, one to a file. Each explains itself, for `accinst explain`, the manual and the editor.

mod prelude;

mod argument_conflict;
mod async_without_wait;
mod bad_argument_type;
mod bad_atomic;
mod bad_continuation;
mod bad_declare_reduction;
mod bad_declared_item;
mod bad_doacross;
mod bad_keyword;
mod bad_list_item;
mod bad_map_type;
mod bad_modifier;
mod bad_name_list;
mod bad_nesting;
mod bad_reduction;
mod bad_requires;
mod bad_runtime_call;
mod bad_scan;
mod bad_section;
mod bad_selector;
mod bad_suppression;
mod bad_unroll;
mod bad_variant;
mod bad_workshare;
mod branch_in;
mod branch_out;
mod clause_after_device_type;
mod clause_not_allowed;
mod code_between_loops;
mod compiler_support;
mod conflicting_routine;
mod conflicting_sharing;
mod container_race;
mod critical_deadlock;
mod data_race;
mod declare_scope;
mod default_none;
mod deprecated;
mod directive_truncated;
mod duplicate_clause;
mod escaping_exception;
mod exclusive_clauses;
mod exit_after_free;
mod fatal_error_directive;
mod few_gangs;
mod host_directive_in_compute;
mod line_too_long;
mod loop_carried_dependence;
mod loop_expected;
mod loop_level_order;
mod loop_variable_modified;
mod loop_without_parallel;
mod lost_continuation;
mod malformed_clause;
mod mismatched_end;
mod misplaced_directive;
mod missing_clause;
mod missing_declare;
mod missing_end;
mod missing_lastprivate;
mod missing_locality;
mod missing_private;
mod missing_reduction;
mod missing_routine;
mod nested_parallel_loop;
mod non_canonical_loop;
mod non_rectangular_loop;
mod not_constant;
mod not_positive;
mod not_present;
mod nowait_race;
mod orphaned_directive;
mod overwritten_data;
mod parallel_without_loop;
mod pointer_not_mapped;
mod private_uninitialized;
mod sentinel_column;
mod sentinel_typo;
mod shared_generator;
mod simd_in_target;
mod stale_device_data;
mod stale_host_data;
mod standalone_as_body;
mod stray_end;
mod strided_access;
mod team_size_outside_team;
mod teams_not_alone;
mod threadprivate_storage;
mod too_few_loops;
mod too_new;
mod transfer_in_loop;
mod unbalanced_data;
mod undeclared_variable;
mod undefined_after_loop;
mod unknown_clause;
mod unknown_directive;
mod unmet_requirement;
mod unset_reduction;
mod unused_data;
mod use_after_shutdown;
mod wrong_data_direction;
mod wrong_extent;

use std::fmt::Write;

use accinst_grammars::program::Directive;

pub use bad_reduction::reduction_operators;

use crate::Severity;
use crate::analysis::{Body, ConcurrentLoop, Fault, File, Site, Unit, Whole};
use crate::finding::Report;

/// In the order of the manual.
pub const RULES: &[&Rule] = &[
    &unknown_directive::RULE,
    &unknown_clause::RULE,
    &malformed_clause::RULE,
    &bad_continuation::RULE,
    &clause_not_allowed::RULE,
    &duplicate_clause::RULE,
    &exclusive_clauses::RULE,
    &missing_clause::RULE,
    &clause_after_device_type::RULE,
    &declare_scope::RULE,
    &conflicting_routine::RULE,
    &bad_keyword::RULE,
    &bad_map_type::RULE,
    &not_constant::RULE,
    &not_positive::RULE,
    &argument_conflict::RULE,
    &bad_reduction::RULE,
    &undeclared_variable::RULE,
    &host_directive_in_compute::RULE,
    &loop_level_order::RULE,
    &bad_nesting::RULE,
    &teams_not_alone::RULE,
    &critical_deadlock::RULE,
    &orphaned_directive::RULE,
    &standalone_as_body::RULE,
    &bad_atomic::RULE,
    &bad_workshare::RULE,
    &loop_expected::RULE,
    &too_few_loops::RULE,
    &code_between_loops::RULE,
    &non_canonical_loop::RULE,
    &loop_variable_modified::RULE,
    &branch_out::RULE,
    &branch_in::RULE,
    &missing_end::RULE,
    &stray_end::RULE,
    &mismatched_end::RULE,
    &default_none::RULE,
    &conflicting_sharing::RULE,
    &bad_list_item::RULE,
    &threadprivate_storage::RULE,
    &bad_argument_type::RULE,
    &bad_modifier::RULE,
    &unmet_requirement::RULE,
    &bad_section::RULE,
    &bad_declared_item::RULE,
    &bad_declare_reduction::RULE,
    &bad_selector::RULE,
    &bad_name_list::RULE,
    &misplaced_directive::RULE,
    &bad_runtime_call::RULE,
    &non_rectangular_loop::RULE,
    &bad_unroll::RULE,
    &bad_scan::RULE,
    &bad_doacross::RULE,
    &bad_variant::RULE,
    &bad_requires::RULE,
    &fatal_error_directive::RULE,
    &too_new::RULE,
    &bad_suppression::RULE,
    &sentinel_typo::RULE,
    &sentinel_column::RULE,
    &directive_truncated::RULE,
    &lost_continuation::RULE,
    &missing_reduction::RULE,
    &missing_private::RULE,
    &missing_locality::RULE,
    &undefined_after_loop::RULE,
    &private_uninitialized::RULE,
    &loop_carried_dependence::RULE,
    &nowait_race::RULE,
    &data_race::RULE,
    &container_race::RULE,
    &missing_lastprivate::RULE,
    &line_too_long::RULE,
    &strided_access::RULE,
    &shared_generator::RULE,
    &unset_reduction::RULE,
    &escaping_exception::RULE,
    &team_size_outside_team::RULE,
    &async_without_wait::RULE,
    &stale_host_data::RULE,
    &stale_device_data::RULE,
    &wrong_data_direction::RULE,
    &unbalanced_data::RULE,
    &not_present::RULE,
    &pointer_not_mapped::RULE,
    &wrong_extent::RULE,
    &overwritten_data::RULE,
    &exit_after_free::RULE,
    &missing_routine::RULE,
    &missing_declare::RULE,
    &parallel_without_loop::RULE,
    &nested_parallel_loop::RULE,
    &loop_without_parallel::RULE,
    &use_after_shutdown::RULE,
    &transfer_in_loop::RULE,
    &unused_data::RULE,
    &few_gangs::RULE,
    &simd_in_target::RULE,
    &deprecated::RULE,
    &compiler_support::RULE,
];

#[non_exhaustive]
pub struct Rule {
    pub name: &'static str,
    pub severity: Severity,
    /// One sentence. This and the explanation are Markdown.
    pub summary: &'static str,
    pub explanation: &'static str,
    /// A diff from wrong code to right code. The tests check both.
    pub example: &'static str,
    pub(crate) check: Check,
}

/// What a rule is run on.
#[derive(Clone, Copy)]
pub(crate) enum Check {
    /// The file's lines, once.
    Text(fn(&File, &mut Report)),
    Unit(for<'a> fn(&'a Unit<'a>, &mut Report)),
    /// Each directive and END directive, however broken the code around it is.
    Directive(fn(Site, &Directive, &mut Report)),
    /// Each construct whose name and extent are known.
    Construct(fn(Site, &mut Report)),
    /// Each function that has directives, and whose blocks match.
    Function(fn(&Body, &mut Report)),
    /// Each DO CONCURRENT loop of a function whose blocks match.
    Concurrent(fn(ConcurrentLoop, &mut Report)),
    /// Each fault of the data on a device, in one function or in a whole program.
    Fault(fn(&Fault, &mut Report)),
    /// All the files of a program, linked.
    Whole(fn(&Whole, &mut Report)),
    Several(&'static [Check]),
}

/// The rule of this name, or a message that suggests the nearest.
pub fn rule(name: &str) -> Result<&'static Rule, String> {
    RULES.iter().copied().find(|rule| rule.name == name).ok_or_else(|| {
        let likeness = |rule: &&&Rule| (strsim::jaro_winkler(name, rule.name) * 1e6) as u32;
        let nearest = RULES.iter().max_by_key(likeness).map_or("", |rule| rule.name);
        format!("there is no rule `{name}`; did you mean `{nearest}`? `accinst explain` lists them all")
    })
}

impl Rule {
    pub(crate) fn checks(&self) -> &[Check] {
        if let Check::Several(checks) = self.check { checks } else { std::slice::from_ref(&self.check) }
    }

    /// Its page, in Markdown.
    pub fn page(&self) -> String {
        let Rule { name, summary, explanation, example, .. } = self;
        format!("## {name}\n\n**{}.** {summary} {explanation}\n\n```diff{example}```\n", self.severity.name())
    }
}

/// The text of `docs/rules.md`.
pub fn manual() -> String {
    let mut text = "# Rules\n\n\
        <!-- `accinst explain --all > docs/rules.md` writes this page from checker/src/rules. -->\n\n\
        An **error** is forbidden by the specification, a **warning** is legal but almost surely wrong, and \
        a **hint** is\n\
        about performance or portability. [Checking](checking.md) says how to change a level or silence a \
        finding.\n\n\
        | Rule | Level | Mistake |\n|---|---|---|\n"
        .to_owned();
    for Rule { name, severity, summary, .. } in RULES {
        let _ = writeln!(text, "| [`{name}`](#{name}) | {} | {summary} |", severity.name());
    }
    RULES.iter().fold(text, |text, rule| text + "\n" + &rule.page())
}
