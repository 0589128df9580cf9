use super::prelude::*;
use crate::Finding;

pub(super) const RULE: Rule = Rule {
    name: "loop-carried-dependence",
    severity: Severity::Warning,
    summary: "One iteration of a parallel loop uses what another stores.",
    explanation: "The result depends on which runs first. It is reported when the subscripts show it, and \
        not for `seq` and `auto` loops, `kernels` without `independent`, or strides that never meet. \
        DO CONCURRENT is a parallel loop too.",
    example: "
 #pragma omp parallel for
-for (i = 1; i < n; i++) a[i] = a[i - 1] + 1;
+for (i = 1; i < n; i++) a[i] = b[i - 1] + 1;
",
    check: Check::Several(&[Check::Function(check), Check::Concurrent(in_concurrent_loop)]),
};

fn check(body: &Body, report: &mut Report) {
    for race in body.races() {
        let cure = "store to a second array, or run this loop in order and share out another";
        if let Some(finding) = add(body, &race.kind, &race.span, cure, report) {
            race.other.as_ref().map(|write| finding.related(write, "the store is here"));
            finding.under(&race.directive.span, "the iterations run in any order");
        }
    }
}

fn in_concurrent_loop(concurrent: ConcurrentLoop, report: &mut Report) {
    for conflict in concurrent.conflicts() {
        let ConflictKind::Dependence(kind) = &conflict.kind else { continue };
        let cure = match concurrent.body.program[conflict.symbol].shape {
            Shape::Scalar => {
                "use a plain DO, or `local_init` (Fortran 2018) if each iteration is to start afresh"
            }
            _ => "store to a second array, or use a plain DO for this index",
        };
        if let Some(finding) = add(concurrent.body, kind, &conflict.span, cure, report) {
            conflict.other.as_ref().map(|write| finding.related(write, "the store is here"));
            finding.related(concurrent.header(), "the iterations run in any order");
        }
    }
}

/// Reports a race, if it is of this rule's kinds.
fn add<'r>(
    body: &Body,
    kind: &RaceKind,
    span: &Span,
    cure: &str,
    report: &'r mut Report,
) -> Option<&'r mut Finding> {
    let other = match kind {
        RaceKind::Carried(Some(1 | -1)) | RaceKind::NextRow => "a neighbouring iteration".to_owned(),
        RaceKind::Carried(Some(distance)) => format!("the iteration {} away", distance.abs()),
        RaceKind::Carried(None) => "another iteration".to_owned(),
        _ => return None,
    };
    let (verb, help) = match kind {
        RaceKind::NextRow => ("runs out of its row, into", "check the bounds of the inner loop"),
        _ => ("is", cure),
    };
    Some(report.add(span, format!("`{}` {verb} what {other} stores", body.quote(span))).help(help))
}
