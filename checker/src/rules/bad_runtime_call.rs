use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-runtime-call",
    severity: Severity::Error,
    summary: "An OpenMP routine is called where the specification forbids it.",
    explanation: "The iterations of `loop`, and of a loop with `order(concurrent)`, belong to no particular \
        thread, so they cannot ask the runtime anything. Nor can the code between collapsed loops.",
    example: "
-#pragma omp parallel loop
+#pragma omp parallel for
 for (i = 0; i < n; i++) a[i] = omp_get_thread_num();
",
    check: Check::Function(check),
};

/// How the names of the runtime's routines start. Programs give other `omp_` names to their own.
const FAMILIES: &[&str] =
    &["omp_get_", "omp_set_", "omp_unset_", "omp_test_", "omp_in_", "omp_is_", "omp_target_"];

fn check(body: &Body, report: &mut Report) {
    let has_limits = |site: Site| is_concurrent(site) || site.loops().nth(1).is_some();
    if body.program.model != Model::OpenMp || !body.sites().any(has_limits) {
        return;
    }
    let mut visit = |statement: &Statement| {
        for expr in statement.expressions() {
            expr.any(&mut |part| {
                routine_name(body, part).into_iter().for_each(|name| call(body, name, &part.span, report));
                false
            });
        }
    };
    body.function.body.iter().for_each(|outer| outer.visit(&mut visit));
}

fn routine_name<'a>(body: &Body<'a>, expr: &Expr) -> Option<&'a str> {
    let ExprKind::Call(callee, _) = &expr.kind else { return None };
    let name = &body.program[callee.symbol()?].name;
    let is_defined_here = || body.program.functions.iter().any(|it| it.name == *name && !it.is_interface);
    (FAMILIES.iter().any(|start| name.starts_with(start)) && !is_defined_here()).then_some(name)
}

fn call(body: &Body, name: &str, span: &Span, report: &mut Report) {
    let node = body.node_at(span.start);
    let sure = body.around(node).take_while(|&id| !matches!(body.nodes[id].kind, NodeKind::Hidden));
    let mut sites = sure.filter_map(|id| body.site(id));
    let Some(site) = sites.find(|it| it.starts_team() || it.loops().next().is_some()) else { return };
    // The bounds are worked out before the construct starts.
    let is_in_bounds = site.loops().any(|(_, it)| it.header_span.contains(&span.start));
    if is_in_bounds || !site.is_known() || body.may_hide_directives(body.extent(site.id)) {
        return;
    }
    let is_between_loops =
        site.loops().last().is_some_and(|(id, _)| !body.holds(id, node)) && !has_transformation(site);
    let (place, help) = match () {
        _ if is_concurrent(site) && site.directive.has(LeafName::Loop) => {
            (format!("in {}", site.title()), "call it before the loop, or use a worksharing loop")
        }
        _ if is_concurrent(site) => {
            ("under `order(concurrent)`".to_owned(), "call it before the loop, or remove `order`")
        }
        _ if is_between_loops => ("between joined loops".to_owned(), "move it into the innermost loop"),
        _ => return,
    };
    report
        .add(span, format!("`{name}` cannot be called {place}"))
        .under(&site.directive.span, "the loop starts here")
        .help(help);
}
