use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "default-none",
    severity: Severity::Error,
    summary: "A variable under `default(none)` or `defaultmap(none)` has no clause.",
    explanation: "Loop indices, constants, threadprivate data and variables that are declared inside need \
        none. A name that a header or a module declares is left alone. In DO CONCURRENT the index of an \
        inner DO needs a locality too.",
    example: "
-#pragma omp parallel for default(none) shared(a, n)
+#pragma omp parallel for default(none) shared(a, n, s)
 for (i = 0; i < n; i++) a[i] *= s;
",
    check: Check::Several(&[Check::Construct(check), Check::Concurrent(in_concurrent_loop)]),
};

fn check(site: Site, report: &mut Report) {
    let body = site.body;
    let is_none = |it: &&Clause| it.items().first().is_some_and(|it| it.word == "none");
    for clause in site.clauses().filter(|it| it.name == ClauseName::Defaultmap).filter(is_none) {
        unmapped(site, clause, report);
    }
    let holder = if site.is_acc() && site.is_compute() {
        body.sites_around(site.id).find(|it| it.directive.has_clause(ClauseName::Default))
    } else {
        Some(site).filter(|it| !it.is_acc())
    };
    let Some(default) = holder
        .filter(|it| it.directive.keyword(ClauseName::Default) == Some("none"))
        .and_then(|it| it.directive.clause(ClauseName::Default))
    else {
        return;
    };
    let hides_data = site.is_acc() && !site.has_sure_context();
    if !default.modifiers().is_empty()
        || hides_data
        || !body.sites_around(site.id).chain(body.sites_in(site.id)).all(has_clear_lists)
    {
        return;
    }
    let mut reported = FxHashSet::default();
    for used in references(site) {
        let is_hidden =
            body.between(used.node, site.id).any(|id| matches!(body.nodes[id].kind, NodeKind::Hidden));
        let is_exempt = is_hidden || is_in_early_bounds(site, used.expr);
        if reported.contains(&used.symbol) || is_exempt || has_attribute(site, used.node, used.symbol) {
            continue;
        }
        reported.insert(used.symbol);
        let name = body.name(used.symbol);
        let keyword = if !site.is_acc() {
            "shared"
        } else if body.is_plain_scalar(used.symbol) && !site.directive.has(LeafName::Kernels) {
            "firstprivate"
        } else if body.program[used.symbol].is_read_only {
            "copyin"
        } else {
            "copy"
        };
        let finding =
            report.add(&used.expr.span, format!("`{name}` has no clause, which `default(none)` requires"));
        finding
            .related(&default.span, "it is required here")
            .help(format!("name it in a clause, such as `{keyword}({name})`"));
        // Only its author knows whether a scalar that is stored to is a temporary, a sum or a result.
        let symbol = &body.program[used.symbol];
        let is_stored_whole = body
            .changes_of(used.symbol, body.extent(site.id))
            .any(|it| it.mode == Mode::Write && it.expr.symbol().is_some());
        let needs_section = site.is_acc()
            && (symbol.shape == Shape::Pointer || symbol.is_assumed_size || symbol.element == Type::Record);
        let is_taken = clauses_of(&site.directive.leaves).any(|(name, ..)| name == keyword);
        let fix = site.file().add_to_list(site.directive, keyword, None, &name);
        finding.suggestion(fix.filter(|_| is_taken && !is_stored_whole && !needs_section));
    }
}

fn in_concurrent_loop(concurrent: ConcurrentLoop, report: &mut Report) {
    let body = concurrent.body;
    let Some(default) = concurrent.specs(LocalityKind::DefaultNone).next() else { return };
    let mut reported = FxHashSet::default();
    for used in body.uses_in(concurrent.id).filter(|it| it.mode.is_plain() || it.mode == Mode::Escape) {
        let (id, symbol) = (used.symbol, &body.program[used.symbol]);
        let is_in_block = used.expr.span.start >= concurrent.header().end && !used.is_result;
        let is_seen_variable = symbol.kind == SymbolKind::Variable && !symbol.may_be_hidden;
        let needs_spec = is_in_block && is_seen_variable && concurrent.reaches_outside(&used);
        if needs_spec && concurrent.spec_of(id).is_none() && reported.insert(id) {
            let name = body.name(id);
            report
                .add(&used.expr.span, format!("`{name}` has no locality, which `default(none)` requires"))
                .related(&default.span, "it is required here")
                .help("name it in `shared`, `local` or `local_init`, or in `reduce` (Fortran 2023)")
                .suggestion(fixes::add_shared(concurrent, id));
        }
    }
}

/// The bounds of a `taskloop` or a `distribute` are worked out before any task or thread starts.
fn is_in_early_bounds(site: Site, expr: &Expr) -> bool {
    matches!(site.directive.first(), "taskloop" | "distribute" | "master" | "masked")
        && site.loops().any(|(_, it)| it.header_span.contains(&expr.span.start))
}

struct Reference<'a> {
    node: NodeId,
    symbol: SymbolId,
    expr: &'a Expr,
}

/// Where a construct's statements use variables, and then where the clauses of OpenMP's inner constructs do.
fn references<'a>(site: Site<'_, 'a>) -> Vec<Reference<'a>> {
    let body = site.body;
    let uses = body.uses_in(site.id).filter(|it| matches!(it.mode, Mode::Read | Mode::Write | Mode::Escape));
    let mut found: Vec<_> =
        uses.map(|it| Reference { node: it.node, symbol: it.symbol, expr: it.expr }).collect();
    for inner in body.sites_in(site.id).filter(|it| !it.is_acc() && it.is_known()) {
        let is_read =
            |it: &&Clause| is_among("firstprivate if final num_threads schedule priority", &it.name);
        for (symbol, expr) in inner.clauses().filter(is_read).flat_map(Clause::variables) {
            found.push(Reference { node: body.nodes[inner.id].parent, symbol, expr });
        }
    }
    found
}

fn unmapped(site: Site, default: &Clause, report: &mut Report) {
    let body = site.body;
    if !takes(site.directive, default) || !body.sites_in(site.id).chain([site]).all(has_clear_lists) {
        return;
    }
    let mut reported = FxHashSet::default();
    for used in body.uses_in(site.id).filter(|it| it.mode.is_plain() || it.mode == Mode::Escape) {
        let (id, symbol) = (used.symbol, &body.program[used.symbol]);
        let may_be_on_device = body.unit.declared_on_device.contains(&id)
            || symbol.common_block.is_some()
            || symbol.storage == Storage::Static && (body.function.sees_hidden || !body.is_fortran());
        let is_hidden =
            body.between(used.node, site.id).any(|id| matches!(body.nodes[id].kind, NodeKind::Hidden));
        let is_exempt = may_be_on_device
            || is_hidden
            || body.is_index_in(id, site.id)
            || symbol.is_read_only && !body.is_fortran();
        let is_covered =
            default.modifiers().iter().all(|it| it.word == "all" || Some(&*it.word) == category(body, id));
        if is_covered && !is_exempt && !has_attribute(site, used.node, id) && reported.insert(id) {
            let name = body.name(id);
            report
                .add(&used.expr.span, format!("`{name}` has no clause, which `defaultmap(none)` requires"))
                .related(&default.span, "it is required here")
                .help(format!("name it in a clause, such as `map({name})`"));
        }
    }
}

/// The kind of variable, as `defaultmap` names them.
fn category(body: &Body, id: SymbolId) -> Option<&'static str> {
    let symbol = &body.program[id];
    match (symbol.shape, body.declared_type(id)) {
        _ if symbol.is_allocatable => Some("allocatable"),
        _ if symbol.is_fortran_pointer => Some("pointer"),
        _ if !body.is_fully_declared(id) => None,
        (Shape::Pointer, _) => Some("pointer"),
        (Shape::Array, _) => Some("aggregate"),
        (_, Type::Record | Type::Character) => body.is_fortran().then_some("aggregate"),
        (_, Type::Unknown) => None,
        _ => Some("scalar"),
    }
}

/// Whether the specification settles how a variable is shared, or text that is not seen may.
fn is_predetermined(site: Site, id: SymbolId) -> bool {
    let (body, symbol) = (site.body, &site.program()[id]);
    let is_seen_variable =
        symbol.kind == SymbolKind::Variable && !symbol.may_be_hidden && symbol.storage != Storage::Member;
    let is_declared_inside =
        body.is_declared_in(id, site.id) || body.nodes[site.id].span.contains(&symbol.scope.start);
    // The `x` of `associate (x => a(1))` or of `equivalence (x, y)`.
    let is_other_name = symbol.is_alias && body.is_fortran() && !symbol.is_fortran_pointer;
    let is_exempt_in_model = || match site.is_acc() {
        // A loop's index, and what a `data` region around it names.
        true => body.is_index_in(id, site.id) || site.sees_mapped(id),
        // `real a(*)` and `static const int n`.
        false => symbol.is_assumed_size || symbol.is_read_only && symbol.storage == Storage::Static,
    };
    !is_seen_variable
        || symbol.is_thread_private
        || is_declared_inside
        || is_other_name
        || is_exempt_in_model()
}

fn has_attribute(site: Site, node: NodeId, id: SymbolId) -> bool {
    let body = site.body;
    let is_named = site.clauses_naming(id).any(|it| {
        it.spec.is_some_and(|spec| spec.takes.items == Items::Variables) || it.name == ClauseName::Detach
    });
    let is_private_inside =
        body.around(node).take_while(|&at| at >= site.id).filter_map(|at| body.copy_of(at, id)).any(|copy| {
            copy.node >= site.id
                && !is_index_only_further_in(body, &copy, id)
                && (copy.attribute == Attribute::Private
                    || site.is_acc() && copy.attribute == Attribute::Reduction)
        });
    is_predetermined(site, id) || is_named || is_private_inside
}

/// Whether every loop that counts with a variable has its own from an inner OpenMP construct, so that the
/// construct which seems to make `copy` makes none.
fn is_index_only_further_in(body: &Body, copy: &PrivateCopy, id: SymbolId) -> bool {
    let has_inner_copy = |node: NodeId| {
        let makes_copy = |site: Site| {
            let is_shared_out = site.directive.has_any(&[LeafName::Do, LeafName::Distribute]);
            site.starts_team()
                || site.directive.has_any(&[LeafName::Task, LeafName::Taskloop])
                || is_shared_out && site.loops().any(|(own, _)| own == node)
        };
        body.between(node, copy.node).filter_map(|at| body.site(at)).any(makes_copy)
    };
    matches!(copy.reason, Reason::LoopIndex)
        && body.program.model == Model::OpenMp
        && !body.may_hide_directives(body.extent(copy.node))
        && body.loops_counting_with(id, copy.node).iter().all(|&node| has_inner_copy(node))
}
