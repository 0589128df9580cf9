use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-modifier",
    severity: Severity::Error,
    summary: "A clause has a modifier that is repeated, or that this directive does not allow.",
    explanation: "A reduction may be `inscan` only on a worksharing or `simd` loop, and `task` only on a \
        team or its worksharing. `lastprivate(conditional:)`, `linear(ref)`, `device(ancestor:)` and \
        OpenACC's `capture` have such limits too.",
    example: "
-#pragma omp simd reduction(task, +: s)
+#pragma omp simd reduction(+: s)
 for (i = 0; i < n; i++) s += a[i];
",
    check: Check::Directive(check),
};

fn check(site: Site, directive: &Directive, report: &mut Report) {
    if directive.is_end || !site.is_known() || directive.misspelling.is_some() {
        return;
    }
    for clause in directive.clauses.iter().filter(|it| takes(directive, it)) {
        let modifiers = keyword_modifiers(site, clause);
        for (at, modifier) in modifiers.iter().enumerate().filter(|(_, it)| !it.may_be_macro) {
            let (name, word) = (&clause.name, &modifier.word);
            if modifiers[..at].iter().any(|earlier| earlier.word == *word) {
                report.add(&modifier.span, format!("`{name}` has `{word}` twice")).help("keep one of them");
            } else if let Some(problem) = objection(site, clause, word) {
                report.add(&modifier.span, format!("`{name}` cannot have `{word}` {problem}"));
            } else if word == "iterator" {
                modifier.parts.iter().skip(1).for_each(|ranges| iterators(site, ranges, report));
            }
        }
        old_linear_modifiers(site, clause, report);
    }
}

/// The modifiers that are words of the specification, and no operators or expressions.
fn keyword_modifiers<'a>(site: Site, clause: &'a Clause) -> Vec<&'a Item> {
    let all = clause.modifiers();
    let known = clause.spec.map(|spec| spec.takes.modifiers);
    let is_keyword = |&(at, item): &(usize, &Item)| match clause.name.as_str() {
        "reduction" | "in_reduction" | "task_reduction" => at + 1 < all.len(),
        // In `linear(j: ref)`, the step may be a variable of that name.
        "linear" => {
            matches!(item.word.as_str(), "val" | "ref" | "uval" | "step")
                && (all.len() > 1
                    || site.body.unit.symbols_named(&item.word).is_empty() && !site.body.function.sees_hidden)
        }
        "allocate" => all.len() > 1 && matches!(item.word.as_str(), "allocator" | "align"),
        _ => known.is_some_and(|words| words.contains(&item.word)),
    };
    all.iter().enumerate().filter(is_keyword).map(|(_, item)| item).collect()
}

/// Why a clause cannot have a modifier here, as the end of a sentence.
fn objection(site: Site, clause: &Clause, word: &str) -> Option<String> {
    use LeafName::*;
    let directive = site.directive;
    let here = |is_wrong: bool| is_wrong.then(|| format!("on {}", site.title()));
    let beside = |other: &str| is_switched_on(site, other).then(|| format!("together with `{other}`"));
    match (clause.name.as_str(), word) {
        ("copyin" | "copyout" | "create", "capture") => {
            here(directive.association() == Association::Standalone)
        }
        _ if site.is_acc() => None,
        ("reduction", "inscan") => here(
            !directive.has_any(&[For, Do, Simd]) || directive.has_any(&[Distribute, Taskloop]),
        )
        .or_else(|| {
            ["ordered", "schedule"]
                .into_iter()
                .find(|it| directive.has_clause(it))
                .map(|it| format!("together with `{it}`"))
        }),
        ("reduction", "task") => {
            let has_team = directive.has_any(&[Parallel, For, Do, Sections, Scope]);
            let is_on_target = directive.has(Target);
            here(!has_team || directive.has_any(&[Simd, Loop, Taskloop]))
                .or_else(|| beside("nowait").filter(|_| !is_on_target))
        }
        ("in_reduction" | "task_reduction", _) => here(!directive.has(word)),
        ("lastprivate", "conditional") => here(directive.has_any(&[Distribute, Taskloop])),
        ("linear", "ref" | "uval") if !directive.is(DeclareSimd) => here(true),
        ("linear", "ref" | "uval") => clause.has_modifier("val").then(|| "together with `val`".to_owned()),
        ("device", "ancestor") => here(!directive.has(Target)).or_else(|| reverse_offload_objection(site)),
        ("depend", "mutexinoutset") => here(directive.is(Taskwait)),
        ("depend", "depobj") => here(directive.is(Depobj)),
        ("depend", "in" | "inoutset") => {
            let is_everything = clause.items().iter().any(|item| item.word == "omp_all_memory");
            is_everything.then(|| "for `omp_all_memory`".to_owned())
        }
        _ => None,
    }
}

fn reverse_offload_objection(site: Site) -> Option<String> {
    let is_allowed = |it: &Clause| is_among("device firstprivate private defaultmap nowait map", &it.name);
    match site.clauses().find(|it| it.spec.is_some() && !is_allowed(it)) {
        _ if site.directive.leaves.len() > 1 => Some(format!("on {}", site.title())),
        Some(other) => Some(format!("together with `{}`", other.name)),
        None if may_require(site, ClauseName::ReverseOffload) => None,
        None => Some("without `requires reverse_offload`".to_owned()),
    }
}

/// `linear(ref(j))`, as OpenMP 4.5 spells it.
fn old_linear_modifiers(site: Site, clause: &Clause, report: &mut Report) {
    let is_on_loop = clause.name == ClauseName::Linear && !site.directive.is(LeafName::DeclareSimd);
    for item in clause.items().iter().filter(|item| is_on_loop && item.tokens > 1) {
        if matches!(item.word.as_str(), "ref" | "uval") {
            report.add(&item.span, format!("`linear` cannot have `{}` on {}", item.word, site.title()));
        }
    }
}

/// The `(i = 1:n:2, j = 1:m)` of an `iterator` modifier.
fn iterators(site: Site, ranges: &Token, report: &mut Report) {
    for range in split_at(&ranges.inside, ",") {
        let Some(bounds) = split_at(range, "=").nth(1) else { continue };
        for (at, bound) in split_at(bounds, ":").enumerate() {
            let problem = match bound {
                [step] if at == 2 && step.text == "0" => "the step of an iterator cannot be 0",
                [whole, point, ..]
                    if whole.kind == TokenKind::Number && point.text == "." && bound.len() <= 3 =>
                {
                    "an iterator counts in integers"
                }
                _ => continue,
            };
            if at == 2 || site.body.is_fortran() {
                report.add(&span_of(bound), problem);
            }
        }
    }
}
