use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-argument-type",
    severity: Severity::Error,
    summary: "A clause's argument has a type that the clause cannot take.",
    explanation: "Counts, queues and device numbers are single integers. In Fortran a condition is a single \
        logical value, and an integer does not stand for one.",
    example: "
-#pragma omp parallel for num_threads(n / 2.0)
+#pragma omp parallel for num_threads(n / 2)
 for (i = 0; i < n; i++) a[i] = 0;
",
    check: Check::Directive(check),
};

const INTEGERS: &str = "async wait device_num default_async device filter priority hint graph_id allocator";
/// Those that name a variable which holds one of the runtime's objects, as an integer in Fortran.
const HANDLES: &[&str] = &["detach", "init", "use", "destroy", "interop"];
const CONDITIONS: &[&str] = &["if", "final", "holds", "nocontext", "novariants"];

fn check(site: Site, directive: &Directive, report: &mut Report) {
    if directive.is(LeafName::Wait) || directive.is(LeafName::Depobj) {
        for item in directive.arguments.iter().flat_map(|it| &it.items) {
            argument(site, directive.first(), Type::Integer, item, report);
        }
    }
    for clause in directive.clauses.iter().filter(|clause| takes(directive, clause)) {
        let Some(wanted) = wanted_type(clause) else { continue };
        for item in clause.items() {
            argument(site, &clause.name, wanted, item, report);
            if !site.is_acc() && HANDLES.contains(&clause.name.as_str()) {
                handle(site, clause, item, report);
            }
        }
    }
}

fn wanted_type(clause: &Clause) -> Option<Type> {
    let (takes, name) = (clause.spec?.takes, clause.name.as_str());
    // `nowait(late)` and `self(small)`.
    let is_switch = takes.presence == Presence::Optional && name != "transparent";
    match takes.items {
        // `not-constant` reports a real number.
        Items::Constants if clause.items().iter().any(is_real_number) => None,
        Items::Counts | Items::Constants | Items::Keyword(_) => Some(Type::Integer),
        Items::Expressions if is_among(INTEGERS, name) || HANDLES.contains(&name) => Some(Type::Integer),
        Items::Expressions if name == "depend" && clause.has_modifier("depobj") => Some(Type::Integer),
        Items::Expressions if name == "message" => Some(Type::Character),
        Items::Expressions if CONDITIONS.contains(&name) || is_switch => Some(Type::Logical),
        _ => None,
    }
}

fn is_real_number(item: &Item) -> bool {
    matches!(item.expr, Some(Expr { kind: ExprKind::Real(_), .. }))
}

fn argument(site: Site, clause: &str, wanted: Type, item: &Item, report: &mut Report) {
    let Some(expr) = &item.expr else { return };
    let (body, found) = (site.body, site.body.type_of(expr));
    // `tile(*, *)` and `gang(static: *)` leave the size to the compiler.
    let takes_star = clause == "tile" || item.label.as_ref().is_some_and(|(label, _)| label == "static");
    let is_wrong_type = match body.is_fortran() {
        true => found != Type::Unknown && found != wanted,
        false => found == Type::Real && wanted == Type::Integer,
    };
    let problem = match () {
        _ if item.word == "*" && item.tokens == 1 && !takes_star => "no value",
        _ if is_wrong_type => type_name(found),
        // Compilers let a whole array stand for its dependence objects.
        _ if body.is_array(expr) && !(matches!(clause, "depend" | "depobj") && expr.symbol().is_some()) => {
            "an array"
        }
        _ => return,
    };
    let needed = match wanted {
        Type::Integer => "one integer",
        Type::Character => "one string",
        _ => "one logical value",
    };
    let text = body.quote(&item.span);
    let finding = report.add(&item.span, format!("`{clause}` needs {needed}, and `{text}` is {problem}"));
    if wanted == Type::Logical && found == Type::Integer {
        finding.help(format!("compare it, as in `{text} /= 0`"));
    }
}

fn handle(site: Site, clause: &Clause, item: &Item, report: &mut Report) {
    let Some((id, expr)) = item.variables().next() else { return };
    let symbol = &site.program()[id];
    let is_stored_to = matches!(clause.name.as_str(), "init" | "destroy" | "detach");
    let is_fixed = matches!(symbol.kind, SymbolKind::Constant(_))
        || symbol.is_read_only && !symbol.is_fortran_pointer && expr.symbol().is_some();
    let problem = match () {
        _ if is_stored_to && is_fixed => "cannot be changed",
        _ if clause.name == ClauseName::Detach && expr.symbol().is_none() && is_in_aggregate(site, expr) => {
            "is only part of a variable"
        }
        _ => return,
    };
    let text = site.body.quote(&item.span);
    report.add(&item.span, format!("`{text}` {problem}, so it cannot hold the handle of `{}`", clause.name));
}

/// `events(1)` of an array, as opposed to what a pointer or a macro leads to.
fn is_in_aggregate(site: Site, expr: &Expr) -> bool {
    expr.root().is_some_and(|id| site.program()[id].shape == Shape::Array)
}
