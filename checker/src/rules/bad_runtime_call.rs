use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-runtime-call",
    severity: Severity::Error,
    summary: "An OpenMP routine is called where the specification forbids it.",
    explanation: "The iterations of `loop`, and of a loop with `order(concurrent)`, belong to no particular \
        thread, so they cannot ask the runtime anything. Nor can the code between collapsed loops, or \
        a region that runs back on the host. Directly in `teams`, only the team's number and the number of \
        teams can be asked for.",
    example: "
-#pragma omp parallel loop
+#pragma omp parallel for
 for (i = 0; i < n; i++) a[i] = omp_get_thread_num();
",
    check: Check::Function(check),
};

/// The runtime's common routines, without their `omp_`.
const ROUTINES: &str = "destroy_lock destroy_nest_lock get_active_level get_ancestor_thread_num \
    get_cancellation get_default_device get_device_num get_dynamic get_initial_device get_level \
    get_max_active_levels get_max_task_priority get_max_teams get_max_threads get_nested get_num_devices \
    get_num_places get_num_procs get_num_teams get_num_threads get_place_num get_proc_bind get_schedule \
    get_team_num get_team_size get_teams_thread_limit get_thread_limit get_thread_num get_wtick get_wtime \
    in_final in_parallel init_lock init_nest_lock is_initial_device set_default_device set_dynamic set_lock \
    set_max_active_levels set_nest_lock set_nested set_num_teams set_num_threads set_schedule \
    set_teams_thread_limit target_alloc target_free target_is_present target_memcpy test_lock \
    test_nest_lock unset_lock unset_nest_lock";

fn check(body: &Body, report: &mut Report) {
    let has_limits = |site: Site| {
        is_concurrent(site) || site.loops().nth(1).is_some() || is_league(site) || is_reverse_offload(site)
    };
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

fn is_league(site: Site) -> bool {
    site.directive.last() == LeafName::Teams
}

fn routine_name<'a>(body: &Body<'a>, expr: &Expr) -> Option<&'a str> {
    let ExprKind::Call(callee, _) = &expr.kind else { return None };
    let name = &body.program[callee.symbol()?].name;
    let is_defined_here = || body.program.functions.iter().any(|it| it.name == *name && !it.is_interface);
    (is_among(ROUTINES, name.strip_prefix("omp_")?) && !is_defined_here()).then_some(name)
}

fn call(body: &Body, name: &str, span: &Span, report: &mut Report) {
    let node = body.node_at(span.start);
    let sure = body.around(node).take_while(|&id| !matches!(body.nodes[id].kind, NodeKind::Hidden));
    let mut sites = sure.filter_map(|id| body.site(id));
    let has_effect = |it: &Site| !matches!(it.directive.class(), Some(Class::Information | Class::Variant));
    let Some(site) = sites.find(|it| has_effect(it) || it.loops().nth(1).is_some()) else { return };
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
        _ if is_league(site) && !matches!(name, "omp_get_num_teams" | "omp_get_team_num") => {
            ("directly in `teams`".to_owned(), "call it inside `distribute` or `parallel`")
        }
        _ if is_reverse_offload(site) => {
            ("under `device(ancestor: 1)`".to_owned(), "call it outside the region")
        }
        _ => return,
    };
    report
        .add(span, format!("`{name}` cannot be called {place}"))
        .under(&site.directive.span, "it starts here")
        .help(help);
}
