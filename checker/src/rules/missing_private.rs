use std::cell::LazyCell;

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "missing-private",
    severity: Severity::Warning,
    summary: "Parallel iterations all write one temporary, scratch array or inner loop index.",
    explanation: "Each overwrites what another is about to read. Fortran's DO indices, and OpenACC's \
        scalars, are private without a clause.",
    example: "
-#pragma omp parallel for
+#pragma omp parallel for private(t)
 for (i = 0; i < n; i++) { t = a[i]; a[i] = b[i]; b[i] = t; }
",
    check: Check::Function(check),
};

fn check(body: &Body, report: &mut Report) {
    let used_by_contained = LazyCell::new(|| fixes::used_by_contained(body));
    for race in body.races() {
        let (name, directive) = (body.name(race.symbol), race.directive);
        let (message, keyword) = match race.kind {
            RaceKind::Temporary => (format!("all threads use the one `{name}` as their own"), "private"),
            RaceKind::InnerIndex => (format!("all threads count with the one `{name}`"), "private"),
            RaceKind::LastValue if directive.model == Model::OpenMp => {
                (format!("every iteration stores to the one `{name}`, in no fixed order"), "lastprivate")
            }
            RaceKind::LastValue => {
                (format!("every iteration stores to the one `{name}`, in no fixed order"), "private")
            }
            _ => continue,
        };
        let finding = report.add(&race.span, message);
        finding.under(&directive.span, "it is shared here");
        race.other.as_ref().map(|read| finding.related(read, "this may read another thread's value"));
        if race.kind == RaceKind::LastValue && body.program[race.symbol].shape != Shape::Scalar {
            finding.help("check its subscripts, which do not tell the iterations apart");
        } else if race.is_whole {
            // Where the value is used afterwards, `private` would lose it.
            let add = |keyword| Some((keyword, fixes::add_private(body, race, keyword, &used_by_contained)?));
            let fixed = add(keyword).or_else(|| add("lastprivate"));
            let (keyword, fix) = fixed.map_or((keyword, None), |(keyword, fix)| (keyword, Some(fix)));
            finding.help(format!("add `{keyword}({name})`")).suggestion(fix);
        } else {
            finding.help("give each thread its own storage, declared inside the construct");
        }
    }
}
