use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "unmet-requirement",
    severity: Severity::Error,
    summary: "A clause or a directive lacks something else that it depends on.",
    explanation: "`weak` needs `compare`, a `hint` needs a named `critical`, `allocate` needs a private copy \
        to allocate, and a `loop` outside every construct needs `bind`.",
    example: "
-#pragma omp critical hint(omp_sync_hint_contended)
+#pragma omp critical (total) hint(omp_sync_hint_contended)
 s += a[0];
",
    check: Check::Construct(check),
};

const PRIVATIZING: &str = "private firstprivate lastprivate linear reduction in_reduction \
    task_reduction induction is_device_ptr use_device_ptr detach";

fn check(site: Site, report: &mut Report) {
    let directive = site.directive;
    if site.is_acc() || !directive.is_whole() {
        return;
    }
    for clause in directive.clauses.iter().filter(|it| takes(directive, it)) {
        if let Some(needed) = needs(site, clause) {
            report.add(&clause.span, format!("`{}` needs {needed}", clause.name));
        } else if clause.name == ClauseName::Allocate && has_clear_lists(site) {
            allocated_items(site, clause, report);
        }
    }
    let needed = match directive.first() {
        "loop"
            if !directive.has_clause(ClauseName::Bind)
                && site.outer().next().is_none()
                && site.has_sure_context() =>
        {
            "`bind` when no construct is around it"
        }
        "allocate" if !directive.has_clause(ClauseName::Allocator) && lacks_default_allocator(site) => {
            "`allocator` in a `target` region"
        }
        "depobj"
            if directive.arguments.is_none() && directive.clauses.iter().all(|it| it.arguments.is_none()) =>
        {
            "its object in brackets"
        }
        "allocators" if governs_other_than(site, |it| matches!(it, StatementKind::Allocate(_))) => {
            "an ALLOCATE statement after it"
        }
        "dispatch" if governs_other_than(site, may_be_call) => "a call after it",
        _ => return,
    };
    report.add(&directive.name_span, format!("{} needs {needed}", site.title()));
}

fn governs_other_than(site: Site, is_wanted: fn(&StatementKind) -> bool) -> bool {
    let next = flattened(&site.construct.body).first().copied();
    next.is_some_and(|it| !it.is_opaque() && !may_be_macro(site.body, it) && !is_wanted(&it.kind))
}

/// `f(x)` or `y = f(x)`. In Fortran, what looks like an element may be a function that is not seen.
fn may_be_call(statement: &StatementKind) -> bool {
    let is_call =
        |it: &Expr| matches!(it.kind, ExprKind::Call(..) | ExprKind::Index(..) | ExprKind::Unknown(_));
    match statement {
        StatementKind::Expression(expr) => expr.any(&mut { is_call }),
        other => {
            !matches!(other, StatementKind::Loop(_) | StatementKind::If(..) | StatementKind::Transfer { .. })
        }
    }
}

fn needs(site: Site, clause: &Clause) -> Option<&'static str> {
    let directive = site.directive;
    let lacks = |name: ClauseName| !directive.has_clause(name);
    let (is_unmet, needed) = match (directive.first(), clause.name.as_str()) {
        ("atomic", "weak") => (clause.arguments.is_none() && lacks(ClauseName::Compare), "`compare`"),
        ("critical", "hint") => (directive.arguments.is_none() && is_true_hint(site), "a name on `critical`"),
        ("unroll", "apply") => (lacks(ClauseName::Partial), "`partial`"),
        ("dispatch", "interop") => {
            (clause.items().len() > 1 && lacks(ClauseName::Device), "`device` for several objects")
        }
        ("interop", "depend") => (has_only_target_objects(directive), "an object with `targetsync`"),
        ("interop", "init") => (lacks_interop_type(clause), "`target` or `targetsync`"),
        ("declare variant", "append_args" | "adjust_args") => {
            let is_idle = clause.items().first().is_some_and(|it| it.word == "nothing");
            (!is_idle && lacks_dispatch(directive), "`construct={dispatch}` in `match`")
        }
        (_, "indirect") => {
            let is_limited = matches!(directive.keyword(ClauseName::DeviceType), Some("host" | "nohost"));
            (is_limited && is_switched_on(site, "indirect"), "`device_type(any)`")
        }
        (_, "allocate") => {
            (lacks_allocator(clause) && lacks_default_allocator(site), "an allocator in a `target` region")
        }
        (_, "bind") => (
            directive.keyword(ClauseName::Bind) == Some("teams") && is_outside_teams(site),
            "`teams` directly around its loop",
        ),
        _ => return None,
    };
    is_unmet.then_some(needed)
}

/// Any hint but `omp_sync_hint_none`, which is 0.
fn is_true_hint(site: Site) -> bool {
    let word = site.directive.keyword(ClauseName::Hint).unwrap_or_default();
    let is_named = ["omp_sync_hint_", "omp_lock_hint_"].iter().any(|it| word.starts_with(it));
    site.constant("hint").map_or(is_named && !word.ends_with("none"), |value| value != 0)
}

fn has_only_target_objects(directive: &Directive) -> bool {
    let may_synchronise =
        |it: &Clause| it.modifiers().iter().any(|it| it.word == "targetsync" || it.may_be_macro);
    directive.has_clause(ClauseName::Init)
        && !directive.clauses.iter().any(|it| matches!(&*it.name, "use" | "destroy") || may_synchronise(it))
}

fn lacks_interop_type(init: &Clause) -> bool {
    !init.modifiers().is_empty() && init.modifiers().iter().all(|it| it.word == "prefer_type")
}

fn lacks_dispatch(directive: &Directive) -> bool {
    let may_be_dispatch = |it: &Token| it.text == "dispatch" || it.may_be_macro;
    let mut tokens =
        directive.clause(ClauseName::Match).into_iter().flat_map(Clause::items).flat_map(|it| &it.parts);
    directive.has_clause(ClauseName::Match)
        && !tokens.any(|it| may_be_dispatch(it) || it.inside.iter().any(may_be_dispatch))
}

/// `allocate(x)` or `allocate(align(64): x)`.
fn lacks_allocator(clause: &Clause) -> bool {
    clause.modifiers().iter().all(|it| it.word == "align" && it.tokens > 1)
        && !clause.items().iter().any(|it| it.may_be_macro)
}

fn lacks_default_allocator(site: Site) -> bool {
    let is_on_device = |it: Site| it.directive.has(LeafName::Target);
    (site.directive.is(LeafName::Target) || site.sure_outer().any(is_on_device))
        && !may_require(site, ClauseName::DynamicAllocators)
}

fn is_outside_teams(site: Site) -> bool {
    let before_loop = site.directive.leaves.iter().rev().nth(1).map(|leaf| leaf.name);
    // In a `target` region or a `target loop`, compilers start the teams themselves.
    before_loop
        .or(site.parent().map(|it| it.directive.last()))
        .is_some_and(|it| !matches!(it, "teams" | "target"))
}

fn allocated_items(site: Site, clause: &Clause, report: &mut Report) {
    let directive = site.directive;
    let allocated = match flattened(&site.construct.body).first().map(|it| &it.kind) {
        Some(StatementKind::Allocate(objects)) if objects.iter().all(Expr::is_understood) => Some(objects),
        _ => None,
    };
    for (id, expr) in clause.variables() {
        let is_private = site.clauses_naming(id).any(|it| is_among(PRIVATIZING, &it.name))
            || site.body.is_index_in(id, site.id);
        let problem = match directive.is(LeafName::Allocators) {
            true if allocated.is_some_and(|all| all.iter().all(|it| !it.mentions(id))) => {
                "the statement does not allocate it"
            }
            true if site.program()[id].is_coarray => "it is a coarray",
            false if !is_private => "no clause here makes it private",
            _ => continue,
        };
        report.add(&expr.span, format!("`allocate` cannot name `{}`, as {problem}", site.body.name(id)));
    }
}
