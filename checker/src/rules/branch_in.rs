use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "branch-in",
    severity: Severity::Error,
    summary: "A `goto` or a `case` label enters a construct.",
    explanation: "The jump passes over the code that starts the threads, takes the lock or moves the data.",
    example: "
-if (n < 2) goto last;
 #pragma omp critical
 {
-  s += 1;
-last:
+  if (n >= 2) s += 1;
   t += 1;
 }
",
    check: Check::Function(check),
};

fn check(body: &Body, report: &mut Report) {
    for event in &body.events {
        let (from, places) = match event.kind {
            EventKind::Jump(jump @ Jump::GoTo(..)) => (event.node, body.targets(jump, event.node)),
            EventKind::Case => match body
                .around(event.node)
                .find(|&id| matches!(body.nodes[id].kind, NodeKind::Switch(_) | NodeKind::Hidden))
            {
                Some(switch) => (switch, vec![event.node]),
                None => continue,
            },
            _ => continue,
        };
        let is_entered = |site: &Site| site.is_known() && !body.holds(site.id, from);
        if let Some(site) =
            places.into_iter().find_map(|place| body.sites_around(place).filter(is_entered).last())
        {
            let what =
                if matches!(event.kind, EventKind::Case) { "label lets `switch` jump" } else { "jumps" };
            let finding = report.add(event.span, format!("this {what} into {}", site.title()));
            finding
                .under(&site.directive.span, "it starts here")
                .help("jump to the directive instead, or use a condition inside the construct");
        }
    }
}
