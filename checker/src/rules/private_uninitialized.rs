use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "private-uninitialized",
    severity: Severity::Warning,
    summary: "A `private` copy is read before anything is stored in it.",
    explanation: "`private` gives the copy no value, whatever the original had. `firstprivate` starts it \
        with that value. A store under an `if` or a `single` may leave the copy unset too, unless the same \
        condition guards the read. In DO CONCURRENT, `local` and `local_init` are the same pair.",
    example: "
-#pragma omp parallel for private(s)
+#pragma omp parallel for firstprivate(s)
 for (i = 0; i < n; i++) a[i] *= s;
",
    check: Check::Several(&[
        Check::Construct(check),
        Check::Concurrent(in_concurrent_loop),
        Check::Whole(in_callees),
    ]),
};

fn check(site: Site, report: &mut Report) {
    let body = site.body;
    let is_opaque =
        || [&body.landmarks.opaque, &body.landmarks.labels].iter().any(|it| it.any_in(body.extent(site.id)));
    for clause in
        site.directive.clauses.iter().filter(|it| matches!(it.name.as_str(), "private" | "lastprivate"))
    {
        for (id, item) in clause.variables() {
            let symbol = &body.program[id];
            let is_started = site.clauses_naming(id).any(|it| it.name == ClauseName::Firstprivate)
                || body.is_index_in(id, site.id)
                    && site.loops().any(|(at, _)| body.counted(at).is_some_and(|it| it.index == id));
            if is_started
                || symbol.kind != SymbolKind::Variable
                || symbol.element == Type::Record && body.program.language != Language::C
                || symbol.element == Type::Unknown && body.program.language == Language::Cpp
            {
                continue;
            }
            let is_own = |node| {
                body.copy_of(node, id).is_some_and(|copy| {
                    copy.node == site.id || matches!(copy.attribute, Attribute::FirstPrivate)
                })
            };
            let mut uses = body.uses_of(id, body.extent(site.id)).filter(|it| {
                it.mode != Mode::Inquire && (is_own(it.node) || it.is_result && it.node != site.id)
            });
            let Some(first) = uses.next() else { continue };
            let is_through_pointer = body.is_pointer(id)
                && item.symbol().is_some()
                && first.mode == Mode::Write
                && first.expr.symbol().is_none();
            // A store later in a loop may come first in time, if a condition keeps the read from the first
            // pass.
            let may_be_set = body.conditions(first.node, site.id).next().is_some()
                && uses.any(|it| it.mode.may_write() && it.update.is_none());
            let is_never_set = (first.mode == Mode::Read || is_through_pointer) && !may_be_set;
            let unset = match is_never_set {
                _ if is_opaque() || body.aliased.contains(&id) => None,
                true => Some((first.expr.span.clone(), None)),
                false => body
                    .read_after_optional_store(site.id, id, |it| {
                        body.copy_reached(it).is_some_and(|copy| copy.node == site.id)
                    })
                    .map(|(read, store)| (read, Some(store))),
            };
            if let Some((read, optional_store)) = unset {
                let name = body.name(id);
                let verb = if is_never_set { "is" } else { "may be" };
                let finding = report.add(&read, format!("`{name}` {verb} read before it has a value"));
                optional_store.map(|store| finding.related(&store, "a thread may pass this store by"));
                // A loop or a `single` can only copy what its team shares.
                let is_shared = site.starts_team()
                    || site.is_acc()
                    || !site.directive.has_any(&[
                        LeafName::For,
                        LeafName::Do,
                        LeafName::Single,
                        LeafName::Sections,
                    ])
                    || body.copy_of(body.nodes[site.id].parent, id).is_none()
                        && (site.outer().any(Site::starts_team) || !body.is_own_local(id));
                let is_alone = clause.items().len() == 1
                    && clause.name == ClauseName::Private
                    && !clause.is_expanded
                    && clauses_of(&site.directive.leaves).any(|it| it.0 == "firstprivate");
                finding
                    .related(&item.span, format!("`{}` makes a copy with no value", clause.name))
                    .help(format!("use `firstprivate({name})`, or assign it first"));
                finding.suggestion(
                    site.file().replace(&clause.name_span, "firstprivate").filter(|_| is_alone && is_shared),
                );
            }
        }
    }
}

fn in_concurrent_loop(concurrent: ConcurrentLoop, report: &mut Report) {
    let (body, block) = (concurrent.body, concurrent.block());
    for (id, spec, item) in concurrent.listed(LocalityKind::Local) {
        // A derived type may have default values.
        let may_have_value = matches!(body.program[id].element, Type::Record | Type::Unknown);
        let mut uses = concurrent.uses_of_copy(id);
        let Some(first) = uses.next() else { continue };
        if may_have_value || concurrent.has_hidden_flow() || body.aliased.contains(&id) {
            continue;
        }
        let may_be_set = body.conditions(first.node, block).next().is_some()
            && uses.any(|it| it.mode.may_write() && it.update.is_none());
        let is_own = |node| body.copy_of(node, id).is_some_and(|copy| copy.node == concurrent.id);
        let unset = match first.mode == Mode::Read && !may_be_set {
            true => Some((first.expr.span.clone(), None)),
            false => {
                body.read_after_optional_store(block, id, |it| is_own(it.node)).map(|it| (it.0, Some(it.1)))
            }
        };
        let Some((read, optional_store)) = unset else { continue };
        let (name, verb) = (body.name(id), if optional_store.is_none() { "is" } else { "may be" });
        let finding = report.add(&read, format!("`{name}` {verb} read before it has a value"));
        optional_store.map(|store| finding.related(&store, "an iteration may pass this store by"));
        finding.related(&item.span, "`local` makes a copy with no value");
        if concurrent.only_accumulates_into(id) {
            finding.help("use `reduce` (Fortran 2023) in place of `local`, or assign it first");
            continue;
        }
        let keyword = spec.span.start..spec.span.start + "local".len();
        let is_alone = spec.variables.len() == 1 && body.quote(&keyword).eq_ignore_ascii_case("local");
        let is_set_earlier = body.changes_of(id, 0..body.extent(concurrent.id).start).next().is_some();
        let has_value = is_set_earlier || !body.is_own_local(id);
        finding
            .help(format!("use `local_init({name})`, or assign it first"))
            .suggestion(body.unit.file.replace(&keyword, "local_init").filter(|_| is_alone && has_value));
    }
}

fn in_callees(whole: &Whole, report: &mut Report) {
    for linked in &whole.procedures {
        for (call, _) in &linked.calls {
            let &Callee::One(id) = whole.callee(linked.file, call) else { continue };
            let callee = &whole.procedures[id];
            for &input in &callee.procedure.inputs {
                let Some(argument) = whole.argument_for(id, call, input) else { continue };
                let Some(clause) = &argument.unset_by else { continue };
                report
                    .add_at(
                        whole.spot(linked.file, &argument.span),
                        format!("`{}` reads this before it has a value", callee.procedure.name),
                    )
                    .see_under(Some(whole.spot(linked.file, clause)), "`private` makes a copy with no value")
                    .see(
                        Some(whole.spot(callee.file, &whole.variable(callee.file, input).span)),
                        "it is read under this name",
                    )
                    .help("use `firstprivate`, or assign it first");
            }
        }
    }
}
