use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "branch-out",
    severity: Severity::Error,
    summary: "A jump leaves a construct, or a loop whose iterations are shared.",
    explanation: "The other threads, or the host, wait at the construct's end. Jumps that stay inside are \
        fine, and so are `continue` for the loop itself, `stop` and `exit()`.",
    example: "
 #pragma omp parallel for
 for (i = 0; i < n; i++) {
-  if (a[i] == 0) break;
+  if (a[i] == 0) continue;
   b[i] = 1 / a[i];
 }
",
    check: Check::Function(check),
};

fn check(body: &Body, report: &mut Report) {
    for event in &body.events {
        let EventKind::Jump(jump) = event.kind else { continue };
        let Some(site) = body
            .targets(jump, event.node)
            .into_iter()
            .find_map(|target| left(body, jump, event.node, target))
        else {
            continue;
        };
        let word = body.quote(event.span).to_ascii_lowercase();
        let word = ["return", "break", "continue", "exit", "cycle"]
            .into_iter()
            .find(|it| word.starts_with(it))
            .unwrap_or("goto");
        let (what, help) = match site.directive.association() {
            Association::Loop => (
                "the loop of ",
                "set a flag and skip the remaining iterations, then act on it after the loop",
            ),
            _ => ("", "set a flag, and act on it after the construct"),
        };
        report
            .add(event.span, format!("`{word}` leaves {what}{}", site.title()))
            .under(&site.directive.span, "it starts here")
            .help(help);
    }
}

/// The innermost construct that a jump from `node` to `target` leaves.
fn left<'b, 'a>(body: &'b Body<'a>, jump: &Jump, node: NodeId, target: NodeId) -> Option<Site<'b, 'a>> {
    let is_break = matches!(jump, Jump::Break(_));
    let crossed: Vec<NodeId> =
        body.around(node).take_while(|&id| !body.holds(id, target) || is_break && id == target).collect();
    let is_unsure = crossed.iter().any(|&id| matches!(body.nodes[id].kind, NodeKind::Hidden))
        && !matches!(jump, Jump::Return(_));
    // `assume` starts nothing that its end would have to stop, and compilers let jumps leave it.
    let has_end = |site: &Site| site.is_known() && !site.directive.is(LeafName::Assume);
    body.sites_around(node).filter(|site| has_end(site) && !is_unsure).find(|site| {
        let is_sequential = site.is_acc() && site.directive.has_clause(ClauseName::Seq);
        let leaves_loop =
            site.loops().any(|(id, _)| crossed.contains(&id)) && !matches!(jump, Jump::GoTo(..));
        crossed.contains(&site.id) && (!is_sequential || site.is_compute()) || leaves_loop && !is_sequential
    })
}
