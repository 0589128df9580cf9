use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-list-item",
    severity: Severity::Error,
    summary: "A data-sharing clause names something that cannot have that attribute.",
    explanation: "OpenMP shares and copies whole variables, not elements or components. A threadprivate \
        variable has its attribute already, and a constant or an `intent(in)` pointer cannot be given a new \
        value. A worksharing construct cannot copy from or to a variable that is private in its team.",
    example: "
-#pragma omp parallel for private(b[0])
-for (i = 0; i < n; i++) { b[0] = a[i]; a[i] = b[0] * b[0]; }
+#pragma omp parallel for private(t)
+for (i = 0; i < n; i++) { t = a[i]; a[i] = t * t; }
",
    check: Check::Directive(check),
};

/// What is wrong with an item, and the way out.
type Objection = (&'static str, &'static str);

fn check(site: Site, directive: &Directive, report: &mut Report) {
    let body = site.body;
    let is_list = |it: &&Clause| it.spec.is_some_and(|spec| spec.takes.items == Items::Variables);
    for clause in directive.clauses.iter().filter(|it| takes(directive, it)).filter(is_list) {
        for (id, expr) in clause.variables().filter(|(id, _)| body.program[*id].name != "this") {
            let found = in_either_model(site, clause, id, expr);
            let found = found.or_else(|| in_openmp(site, clause, id, expr).filter(|_| !site.is_acc()));
            if let Some((problem, help)) = found {
                let (text, name) = (body.quote(&expr.span), &clause.name);
                let finding =
                    report.add(&expr.span, format!("`{text}` {problem}, so `{name}` cannot name it"));
                finding.help(help);
                if let Some((_, own)) = site.loops().find(|(_, it)| loop_index(it) == Some(id)) {
                    finding.related(&own.header_span, "this loop counts with it");
                }
            }
        }
    }
}

fn in_either_model(site: Site, clause: &Clause, id: SymbolId, expr: &Expr) -> Option<Objection> {
    let (body, symbol) = (site.body, &site.program()[id]);
    let is_whole =
        expr.symbol().is_some() && symbol.kind == SymbolKind::Variable && body.is_fully_declared(id);
    let is_c_number = !body.is_fortran()
        && symbol.shape == Shape::Scalar
        && symbol.type_name().is_empty()
        && matches!(symbol.element, Type::Integer | Type::Real);
    let is_fixed_in_place = body.is_fortran() && !symbol.is_fortran_pointer && !symbol.is_allocatable;
    match clause.name.as_str() {
        "linear" if expr.symbol().is_none() => None,
        "private" | "lastprivate" | "linear" if matches!(symbol.kind, SymbolKind::Constant(_)) => {
            Some(("is a constant", "leave it out"))
        }
        "deviceptr" | "is_device_ptr" | "use_device_ptr" if is_whole && is_c_number => {
            Some(("is no pointer", "name a pointer that holds a device address"))
        }
        "attach" | "detach" if is_whole && (is_c_number || is_fixed_in_place) => {
            Some(("is no pointer", "name the pointer that leads to it"))
        }
        _ => None,
    }
}

fn in_openmp(site: Site, clause: &Clause, id: SymbolId, expr: &Expr) -> Option<Objection> {
    let (body, symbol, name) = (site.body, &site.program()[id], clause.name.as_str());
    let is_sharing = matches!(name, "private" | "firstprivate" | "lastprivate" | "shared" | "copyprivate");
    let is_reduced = name.ends_with("reduction");
    let is_linear = name == "linear" && expr.symbol().is_some() && !site.directive.is(LeafName::DeclareSimd);
    let is_defined = matches!(name, "private" | "lastprivate") || is_linear;
    let is_copied = is_defined || is_reduced || name == "firstprivate";
    let is_macro =
        body.is_doubtful(expr) || body.program.language == Language::Cpp && symbol.kind == SymbolKind::Unseen;
    let is_number = matches!(symbol.element, Type::Integer | Type::Real);
    let is_procedure_pointer = symbol.kind == SymbolKind::Procedure && symbol.is_fortran_pointer;
    Some(match () {
        _ if is_sharing && expr.symbol().is_none() && !is_macro => (
            "is only part of a variable",
            "name the whole variable, or copy this part to a variable of its own",
        ),
        _ if symbol.is_thread_private && (is_copied || matches!(name, "shared" | "map")) => {
            ("is threadprivate", "leave it out, or use `copyin` to give each thread its value")
        }
        _ if symbol.is_fortran_pointer
            && symbol.is_read_only
            && (is_defined || is_reduced || name == "copyprivate") =>
        {
            ("is an `intent(in)` pointer", "use a local pointer")
        }
        _ if is_defined && symbol.is_read_only && !body.is_fortran() && is_number => {
            ("is `const`", "use `firstprivate` or `shared`")
        }
        _ if (name == "lastprivate" || is_linear) && symbol.is_read_only && body.is_fortran() => {
            ("is `intent(in)`", "use a local variable")
        }
        _ if symbol.is_assumed_size && name.ends_with("private") => {
            ("is an assumed-size array", "give it a size")
        }
        _ if is_copied && symbol.is_in_namelist => {
            ("is in a NAMELIST", "copy it to a variable that is in none")
        }
        _ if symbol.is_associate_name && (is_copied || name == "shared") => {
            ("is an associate name", "name what it stands for, and move the association into the construct")
        }
        _ if symbol.is_cray_pointee && (is_copied || name == "shared") => {
            ("is a Cray pointee", "name its pointer")
        }
        _ if is_procedure_pointer && (is_reduced || is_linear)
            || (is_defined || is_reduced) && is_plain_procedure(body, id) =>
        {
            ("is a procedure", "leave it out")
        }
        _ if name == "copyin" && is_plainly_not_thread_private(body, symbol) => {
            ("is not threadprivate", "use `firstprivate`, or add a `threadprivate` directive")
        }
        _ if is_linear && !can_count(body, id, expr) => {
            ("is no plain integer", "use `private`, and compute it from the index")
        }
        _ if clause.has_modifier("conditional")
            && (symbol.shape == Shape::Array
                || body.declared_type(id) == Type::Record && body.is_fortran()) =>
        {
            ("is no scalar", "remove `conditional`")
        }
        _ if expr.symbol().is_none() || is_macro => return None,
        _ => return as_loop_index(site, name, id).or_else(|| in_enclosing_team(site, name, id)),
    })
}

fn is_plainly_not_thread_private(body: &Body, symbol: &Symbol) -> bool {
    symbol.kind == SymbolKind::Variable
        && !symbol.is_thread_private
        && !symbol.may_be_hidden
        && !body.function.sees_hidden
}

/// Whether it may be an integer, or in C a pointer, as `linear` needs.
fn can_count(body: &Body, id: SymbolId, expr: &Expr) -> bool {
    match body.is_fortran() {
        true => {
            matches!(body.type_of(expr), Type::Integer | Type::Unknown)
                && !body.program[id].is_fortran_pointer
        }
        false => body.type_of(expr) != Type::Real,
    }
}

fn as_loop_index(site: Site, clause: &str, id: SymbolId) -> Option<Objection> {
    let directive = site.directive;
    let indices: Option<Vec<SymbolId>> = site.loops().map(|(_, it)| loop_index(it)).collect();
    let indices = indices.filter(|it| site.depth().is_some_and(|(depth, _)| depth == it.len()))?;
    let is_for_loop =
        directive.has_any(&[LeafName::For, LeafName::Do, LeafName::Distribute, LeafName::Taskloop]);
    match (clause, indices.contains(&id)) {
        _ if has_transformation(site) || directive.association() != Association::Loop => None,
        ("reduction", true) => Some(("is the loop's index", "leave it out")),
        ("linear", true) if indices.len() > 1 => Some(("is the index of a collapsed loop", "leave it out")),
        ("linear", false) if directive.clauses.iter().any(|it| it.has_modifier("inscan")) => {
            Some(("is not the index of this scan", "use `private`, and compute it from the index"))
        }
        ("firstprivate", true) if is_for_loop => Some(("is the loop's index", "leave it out")),
        ("lastprivate", false) if directive.has(LeafName::Loop) => {
            Some(("is not the index of this `loop`", "use a worksharing loop"))
        }
        ("linear", false) if directive.has(LeafName::Distribute) => {
            Some(("is not the index of this `distribute`", "use `private`, and compute it from the index"))
        }
        _ => None,
    }
}

/// A worksharing construct copies from and to the team's one variable, and `copyprivate` to each thread's.
fn in_enclosing_team(site: Site, clause: &str, id: SymbolId) -> Option<Objection> {
    let body = site.body;
    let starter = if site.directive.first() == LeafName::Distribute { "teams" } else { "parallel" };
    let team = site.parent().filter(|it| it.directive.last() == starter && it.directive.is_whole())?;
    let is_variable = body.program[id].kind == SymbolKind::Variable && !body.program[id].is_alias;
    if clause == "firstprivate" && site.directive.class() == Some(Class::Task) {
        let is_reduced = team.clauses_naming(id).any(|it| it.name == ClauseName::Reduction);
        return (is_reduced && is_variable)
            .then_some(("is being reduced by the team", "copy it to another variable"));
    } else if site.directive.class() != Some(Class::Worksharing) || !is_variable {
        return None;
    }
    let is_private =
        body.copy_of(body.nodes[site.id].parent, id).is_some_and(|it| is_each_threads(&it, team));
    let is_shared = team.clauses_naming(id).any(|it| it.name == ClauseName::Shared);
    match clause {
        "firstprivate" | "lastprivate" if is_private => {
            Some(("is private to each thread already", "make it shared in the team"))
        }
        "copyprivate" if is_shared => {
            Some(("is shared by the team", "leave it out, or make it private in the team"))
        }
        _ => None,
    }
}

/// `parallel private(t)`, or a `t` that is declared in the region.
fn is_each_threads(copy: &PrivateCopy, team: Site) -> bool {
    let is_explicit = match copy.reason {
        Reason::Clause(clause) => clause.name != ClauseName::Default && team.directive.leaves.len() == 1,
        Reason::Declared => true,
        _ => false,
    };
    copy.node >= team.id && is_explicit
}
