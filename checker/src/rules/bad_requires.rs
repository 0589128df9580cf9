use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-requires",
    severity: Severity::Error,
    summary: "`requires` stands in an inner scope, comes too late, or contradicts another.",
    explanation: "It holds for a whole file of C or C++, or a whole Fortran program unit, and belongs at \
        the top of that. It must come before the constructs that it affects, and there is one default \
        memory order.",
    example: "
 subroutine count
   !$omp requires atomic_default_mem_order(seq_cst)
-  !$omp requires atomic_default_mem_order(relaxed)
 end subroutine
",
    check: Check::Construct(check),
};

/// The requirements that change how devices and the host share memory and work.
const FOR_DEVICES: &str = "reverse_offload unified_address unified_shared_memory self_maps";
const MEMORY_ORDERS: &str = "seq_cst acq_rel acquire release relaxed";

fn check(site: Site, report: &mut Report) {
    let directive = site.directive;
    if !directive.is(LeafName::Requires) || !directive.is_whole() {
        return;
    }
    if let Some(place) = inner_scope(site) {
        let top = if site.body.is_fortran() { "the program unit's declarations" } else { "the file" };
        report
            .add(&directive.name_span, format!("`requires` cannot stand in {place}"))
            .help(format!("move it to the top of {top}"));
    } else if let Some((own, other)) = other_memory_order(site) {
        report
            .add(&own.span, "an earlier `requires` has another default memory order")
            .related(&other.span, "it is set here");
    } else if let Some((clause, affected)) = earlier_affected(site) {
        report
            .add(&clause.span, format!("`{}` comes after a construct that it affects", clause.name))
            .related(&affected.name_span, "the construct is here")
            .help("move `requires` to the top of the file");
    }
}

fn inner_scope(site: Site) -> Option<&'static str> {
    let (body, function) = (site.body, site.body.function);
    let is_in_block = body.around(site.id).any(|id| matches!(body.nodes[id].kind, NodeKind::Block(_)));
    match function.kind {
        FunctionKind::Fragment => None,
        FunctionKind::Main | FunctionKind::Procedure if !body.is_fortran() => Some("a function"),
        _ if !body.is_fortran() || function.is_interface => None,
        _ if is_in_block && body.nodes[site.id].parent != 0 => Some("a BLOCK"),
        _ => body.hosts().last().filter(|unit| !may_repeat(site, unit)).map(|_| "a contained procedure"),
    }
}

/// Whether the program unit around a procedure may have the same requirements already.
fn may_repeat(site: Site, unit: &Function) -> bool {
    let has_clause = |clause: &Clause| {
        unit.body.iter().filter_map(as_directive).any(|it| it.has_clause(&clause.name) || !it.is_whole())
    };
    unit.may_lack_declarations || site.directive.clauses.iter().all(has_clause)
}

fn other_memory_order<'a>(site: Site<'_, 'a>) -> Option<(&'a Item, &'a Item)> {
    let order = |directive: &'a Directive| {
        let item = directive.clause(ClauseName::AtomicDefaultMemOrder)?.items().first();
        item.filter(|it| is_among(MEMORY_ORDERS, &it.word))
    };
    let (body, own) = (site.body, order(site.directive)?);
    let unit = body.hosts().last().unwrap_or(body.function);
    let start = if body.is_fortran() { unit.span.start } else { 0 };
    let earlier = body.unit.requirements.iter().filter_map(|it| order(it));
    let mut in_unit = earlier.filter(|it| (start..own.span.start).contains(&it.span.start));
    in_unit.find(|it| it.word != own.word).filter(|_| !body.function.is_interface).map(|other| (own, other))
}

/// In Fortran, `misplaced-directive` reports any declaration that follows a construct.
fn earlier_affected<'a>(site: Site<'_, 'a>) -> Option<(&'a Clause, &'a Directive)> {
    let start = site.directive.span.start;
    let is_new = |clause: &&Clause| {
        let is_earlier = |it: &&Directive| it.span.start < start && it.has_clause(&clause.name);
        !site.body.is_fortran() && !site.body.unit.requirements.iter().any(is_earlier)
    };
    let mut found = None;
    site.program().visit(&mut |_, statement| {
        let Some(earlier) = as_directive(statement).filter(|it| it.span.start < start) else { return };
        let clause = site.directive.clauses.iter().find(|it| affects(it, earlier) && is_new(it));
        found = found.or(clause.map(|clause| (clause, earlier)));
    });
    found
}

fn affects(requirement: &Clause, directive: &Directive) -> bool {
    let has_order = |it: &Clause| is_among(MEMORY_ORDERS, &it.name);
    match requirement.name == ClauseName::AtomicDefaultMemOrder {
        true => {
            directive.is(LeafName::Atomic) && directive.is_whole() && !directive.clauses.iter().any(has_order)
        }
        false => {
            is_among(FOR_DEVICES, &requirement.name)
                && requirement.arguments.is_none()
                && directive.first().starts_with("target")
        }
    }
}
