use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "container-race",
    severity: Severity::Warning,
    summary: "Threads add to, or take from, one container of the C++ library with no protection.",
    explanation: "`push_back`, `insert`, `erase`, `resize` and their kin rearrange the container, and so \
        does `m[key]` on a map that lacks the key, even if each thread has keys of its own. Elements get \
        lost, or the program crashes. `m[key]` is not reported where it is only read, or where the function \
        has filled the map.",
    example: "
 std::vector<int> found;
 #pragma omp parallel for
 for (i = 0; i < n; i++)
   if (a[i] > s) {
+#pragma omp critical
     found.push_back(i);
   }
",
    check: Check::Function(check),
};

fn check(body: &Body, report: &mut Report) {
    for race in body.races() {
        let (name, code) = (body.name(race.symbol), body.quote(&race.span));
        let (message, help) = match race.kind {
            RaceKind::ContainerMethod => (
                format!("threads call `{code}` at once, which rearranges the one `{name}`"),
                "put the call in a `critical`, or give each thread a container and join them afterwards",
            ),
            RaceKind::MapSubscript => (
                format!("`{code}` inserts a missing key while other threads use `{name}`"),
                "insert the keys beforehand and use `at`, or put this in a `critical`",
            ),
            _ => continue,
        };
        report.add(&race.span, message).under(&race.directive.span, "it is shared here").help(help);
    }
}
