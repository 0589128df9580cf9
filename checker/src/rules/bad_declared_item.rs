use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-declared-item",
    severity: Severity::Error,
    summary: "A declarative directive lists something that it cannot apply to, or lists it again.",
    explanation: "`threadprivate`, `declare target` and `allocate` take whole variables of their own scope, \
        and a common block only as a whole. `acc declare` and `allocate` name a variable once, and `declare \
        simd` names arguments. `acc routine` names a procedure.",
    example: "
 subroutine count
   common /tally/ calls, total
-  !$omp threadprivate(calls)
+  !$omp threadprivate(/tally/)
 end subroutine
",
    check: Check::Function(check),
};

/// One item of a declarative directive.
struct Entry<'b, 'a> {
    site: Site<'b, 'a>,
    /// The clause that lists it, or else the directive.
    list: &'a str,
    item: &'a Item,
    symbol: Option<SymbolId>,
}

fn check(body: &Body, report: &mut Report) {
    body.sites().for_each(|site| simd_of_other_procedure(site, report));
    let mut seen: FxHashMap<(&str, SymbolId), Entry> = FxHashMap::default();
    for entry in body.sites().filter(|site| site.is_known()).flat_map(entries) {
        let text = body.quote(&entry.item.span);
        if let Some(problem) = objection(&entry) {
            report.add(&entry.item.span, format!("`{text}` {problem}, so `{}` cannot name it", entry.list));
        } else if let Some(id) = entry.symbol.or_else(|| first_member(body, entry.item)) {
            let key = (entry.site.directive.first(), id);
            if let Some(earlier) = seen.get(&key).filter(|earlier| is_repeated(earlier, &entry)) {
                report
                    .add(&entry.item.span, format!("`{text}` is in `{}` already", earlier.list))
                    .related(&earlier.item.span, "it is named first here");
            }
            seen.insert(key, entry);
        }
    }
}

/// `declare simd(g)` inside `f`, where `g` has a text of its own.
fn simd_of_other_procedure(site: Site, report: &mut Report) {
    let is_elsewhere = site.directive.is(LeafName::DeclareSimd) && !names_own_procedure(site);
    let Some(item) = site.directive.argument().filter(|it| is_elsewhere && it.tokens == 1) else { return };
    let is_in_sight = |it: &&Function| site.body.hosts().any(|host| host.span.contains(&it.span.start));
    let is_declared_here = item.parts.iter().any(|word| site.body.own_symbol(word).is_some());
    if let Some(other) =
        site.body.procedure_named(&item.word).filter(|it| is_in_sight(it) && !is_declared_here)
    {
        report
            .add(&item.span, format!("`declare simd` for `{}` must stand inside that procedure", other.name))
            .related(&first_line(site, &other.span), "it starts here");
    }
}

fn entries<'b, 'a>(site: Site<'b, 'a>) -> Vec<Entry<'b, 'a>> {
    let directive = site.directive;
    let (has_own_list, clauses): (bool, &[&str]) = match directive.first() {
        "threadprivate" | "groupprivate" | "allocate" | "routine" => (true, &[]),
        "declare target" => (true, &["to", "enter", "link", "local"]),
        "declare simd" if site.body.is_fortran() && names_own_procedure(site) => {
            (false, &["uniform", "aligned", "linear"])
        }
        "declare" => (
            false,
            &["copy", "copyin", "copyout", "create", "present", "deviceptr", "device_resident", "link"],
        ),
        _ => return Vec::new(),
    };
    let own =
        directive.arguments.iter().filter(|_| has_own_list).map(|it| (directive.first(), &it.items[..]));
    let listed = directive.clauses.iter().filter(|it| clauses.contains(&it.name.as_str()));
    let lists = own.chain(listed.map(|it| (it.name.as_str(), it.items())));
    let symbol = |item: &Item| match (&item.expr, &item.parts[..]) {
        (Some(expr), _) => expr.symbol(),
        (None, [word]) if !word.may_be_macro => site.body.own_symbol(word),
        _ => None,
    };
    lists
        .flat_map(|(list, items)| {
            items.iter().map(move |item| Entry { site, list, item, symbol: symbol(item) })
        })
        .collect()
}

/// `declare simd`, or `declare simd(f)` inside `f`.
fn names_own_procedure(site: Site) -> bool {
    let function = site.body.function;
    function.kind == FunctionKind::Procedure
        && site.directive.argument().is_none_or(|it| it.word == function.name)
}

/// The variable that stands for `/block/` when repeats are looked for.
fn first_member(body: &Body, item: &Item) -> Option<SymbolId> {
    match (&item.expr, &item.parts[..]) {
        (Some(Expr { kind: ExprKind::List(members), .. }), _) => members.first()?.symbol(),
        (None, [open, block, _]) if open.text == "/" => body.own_common_member(&block.text),
        _ => None,
    }
}

fn is_repeated(earlier: &Entry, later: &Entry) -> bool {
    let is_entered = |list| matches!(list, "to" | "enter" | "declare target");
    let is_same_directive = earlier.site.id == later.site.id;
    match later.site.directive.first() {
        "declare target" => {
            is_same_directive
                || earlier.list != later.list && !(is_entered(earlier.list) && is_entered(later.list))
        }
        // An argument may be both `aligned` and one of the others.
        "declare simd" => is_same_directive && (earlier.list == "aligned") == (later.list == "aligned"),
        "declare" | "allocate" => {
            later.site.body.is_fortran() && !is_executed_allocate(later.site) || is_same_directive
        }
        _ => is_same_directive,
    }
}

/// OpenMP 5.1's `allocate` directive before an ALLOCATE statement, which names allocatable variables.
fn is_executed_allocate(site: Site) -> bool {
    site.directive.is(LeafName::Allocate)
        && next_action(site).is_some_and(|it| matches!(it.kind, EventKind::Allocate(_) | EventKind::Opaque))
}

/// The first event after a directive that is no part of working out an ALLOCATE statement's bounds.
fn next_action<'b, 'a>(site: Site<'b, 'a>) -> Option<&'b Event<'a>> {
    let later = &site.body.events[site.body.extent(site.id).end..];
    let is_statement = |it: &&Event| {
        !matches!(
            it.kind,
            EventKind::Enter | EventKind::Leave | EventKind::Access(_) | EventKind::Call { .. }
        )
    };
    later.iter().find(is_statement)
}

fn objection(entry: &Entry) -> Option<&'static str> {
    let Entry { site, item, .. } = *entry;
    let (body, directive) = (site.body, site.directive.first());
    let may_be_allocated = |id: SymbolId| {
        body.program[id].is_allocatable || body.program[id].is_fortran_pointer || !body.is_fully_declared(id)
    };
    if directive == "routine" {
        let is_own_data = entry.symbol.is_some_and(|id| is_data(body, id));
        let is_other_data =
            entry.symbol.is_none() && (item.is_used_variable || is_hosts_variable(body, item));
        return (is_own_data || is_other_data || is_program_unit(body, item)).then_some("is no procedure");
    } else if directive == "declare" {
        return None;
    } else if is_executed_allocate(site) && entry.symbol.is_none_or(may_be_allocated) {
        return entry
            .symbol
            .filter(|&id| is_left_unallocated(site, id))
            .map(|_| "is not in the ALLOCATE statement");
    } else if matches!(directive, "allocate" | "declare target") && item.is_used_variable {
        return Some("is declared in a module that is only used here");
    }
    let Some(id) = entry.symbol else {
        if matches!(directive, "allocate" | "declare target") && is_hosts_variable(body, item) {
            return Some("is declared in another scope");
        }
        if directive == "allocate" && is_visible_in_host(body, item) {
            return Some("is declared in another scope");
        } else if first_member(body, item).is_some() && directive == "allocate" {
            return static_allocator_objection(site);
        }
        let is_part = match (&item.expr, &item.parts[..]) {
            (Some(expr), _) => expr.root().is_some_and(|id| body.program[id].kind == SymbolKind::Variable),
            (None, [word, brackets]) => {
                body.own_symbol(word).is_some_and(|id| body.program[id].shape == Shape::Array)
                    && brackets.kind == TokenKind::Group
            }
            _ => false,
        };
        // OpenMP 4.5 lets `declare target` name sections, and `linear(val(j))` only looks like one.
        return (is_part && !directive.starts_with("declare ")).then_some("is only part of a variable");
    };
    let symbol = &body.program[id];
    let is_whole = body.is_fully_declared(id);
    match symbol.kind {
        SymbolKind::Variable if directive == "declare simd" => {
            simd_argument_objection(entry, id).filter(|_| is_whole)
        }
        SymbolKind::Constant(_) if !directive.starts_with("declare ") && body.is_fortran() => {
            Some("is a constant")
        }
        SymbolKind::Procedure if !directive.starts_with("declare ") && is_plain_procedure(body, id) => {
            Some("is a procedure")
        }
        SymbolKind::Procedure if directive == "allocate" && symbol.is_fortran_pointer => {
            Some("is a procedure")
        }
        SymbolKind::Variable if directive == "allocate" => {
            allocate_objection(site, id).or(storage_objection(body, id))
        }
        SymbolKind::Variable if directive == "declare target" && is_unsaved_local(body, id) => {
            Some("does not last for the whole run")
        }
        SymbolKind::Variable
            if symbol.is_thread_private && directive == "declare target" && entry.list == "link" =>
        {
            Some("is threadprivate")
        }
        SymbolKind::Variable if symbol.is_coarray && directive == "threadprivate" => Some("is a coarray"),
        SymbolKind::Variable => storage_objection(body, id),
        _ => None,
    }
}

/// Whether a name is certainly no procedure. In Fortran, `real f` may declare a function.
fn is_data(body: &Body, id: SymbolId) -> bool {
    let symbol = &body.program[id];
    let is_assigned = || body.uses_of(id, body.extent(0)).any(|it| it.value.is_some());
    match symbol.kind {
        // A function's own name is also its result.
        _ if !body.is_fortran() || symbol.name == body.function.name => false,
        SymbolKind::Constant(_) => true,
        SymbolKind::Variable => symbol.shape == Shape::Array || is_assigned(),
        _ => false,
    }
}

/// Whether an item is a variable of the module or the procedure around this one.
fn is_hosts_variable(body: &Body, item: &Item) -> bool {
    // A scalar that a procedure only declares may be a function.
    host_has(body, item, |it| it.storage == Storage::Static || it.shape == Shape::Array)
}

/// The same for a list in which a function has no place either.
fn is_visible_in_host(body: &Body, item: &Item) -> bool {
    host_has(body, item, |it| it.is_typed)
}

fn host_has(body: &Body, item: &Item, is_wanted: fn(&Symbol) -> bool) -> bool {
    let [word] = &item.parts[..] else { return false };
    let mut symbols = body.unit.symbols_named(&word.text).iter().map(|&id| &body.program[id]);
    let is_visible_data = |it: &Symbol| it.scope.contains(&word.span.start) && is_wanted(it);
    body.is_fortran()
        && !body.function.sees_hidden
        && !body.function.may_lack_declarations
        && word.text != body.function.name
        && symbols.clone().all(|it| it.kind == SymbolKind::Variable)
        && symbols.any(is_visible_data)
}

/// Whether an item is the name of the Fortran module or main program that it stands in.
fn is_program_unit(body: &Body, item: &Item) -> bool {
    let unit = body.hosts().last().unwrap_or(body.function);
    body.is_fortran()
        && matches!(unit.kind, FunctionKind::Main | FunctionKind::Declarations)
        && item.tokens == 1
        && item.word == unit.name
        && body.unit.symbols_named(&item.word).is_empty()
}

/// Whether the ALLOCATE statement after an `allocate` directive does not name a variable.
fn is_left_unallocated(site: Site, id: SymbolId) -> bool {
    let Some(EventKind::Allocate(objects)) = next_action(site).map(|it| it.kind) else { return false };
    objects.iter().all(|it| !site.body.is_doubtful(it) && !it.mentions(id))
}

fn simd_argument_objection(entry: &Entry, id: SymbolId) -> Option<&'static str> {
    let body = entry.site.body;
    let holds_item = |it: &&Clause| it.items().iter().any(|item| std::ptr::eq(item, entry.item));
    let clause = entry.site.directive.clauses.iter().find(holds_item)?;
    let is_by_address = clause.modifiers().iter().any(|it| it.word == "ref" || it.may_be_macro);
    match entry.list {
        _ if !body.function.parameters.contains(&id) => Some("is no dummy argument"),
        "linear" if !is_by_address && !matches!(body.declared_type(id), Type::Integer | Type::Unknown) => {
            Some("is no integer")
        }
        _ => None,
    }
}

fn storage_objection(body: &Body, id: SymbolId) -> Option<&'static str> {
    let symbol = &body.program[id];
    match () {
        _ if !body.is_fortran() => None,
        _ if symbol.common_block.is_some() => Some("is only one member of a common block"),
        _ if symbol.is_in_equivalence => Some("is in an EQUIVALENCE"),
        // The directive may come before the declaration, and so seem to name the host's variable.
        _ if body.unit.symbols_named(&symbol.name).iter().all(|&it| !body.declares(it)) => {
            Some("is declared in another scope")
        }
        _ => None,
    }
}

/// `real :: work(9)` in a procedure. A scalar with no value may be a function that is declared by its type.
fn is_unsaved_local(body: &Body, id: SymbolId) -> bool {
    let symbol = &body.program[id];
    body.function.kind == FunctionKind::Procedure
        && body.is_fully_declared(id)
        && symbol.storage == Storage::Automatic
        && (symbol.shape == Shape::Array
            || !body.is_fortran()
            || body.uses_of(id, body.extent(0)).next().is_some())
}

fn allocate_objection(site: Site, id: SymbolId) -> Option<&'static str> {
    let (body, symbol) = (site.body, &site.program()[id]);
    let is_in_inner_block = |&block: &NodeId| {
        body.is_fortran()
            && matches!(body.nodes[block].kind, NodeKind::Block(_))
            && block != 0
            && !body.is_declared_in(id, block)
    };
    match () {
        _ if body.function.parameters.contains(&id) => Some("is an argument"),
        _ if symbol.storage == Storage::Parameter => Some("is the function's result"),
        _ if symbol.is_allocatable || symbol.is_fortran_pointer => {
            Some("gets its storage from an ALLOCATE statement")
        }
        _ if symbol.is_coarray => Some("is a coarray"),
        _ if is_in_inner_block(&body.nodes[site.id].parent) => Some("is declared in another scope"),
        _ if symbol.storage == Storage::Static => static_allocator_objection(site),
        _ => None,
    }
}

fn static_allocator_objection(site: Site) -> Option<&'static str> {
    let directive = site.directive;
    let is_null = directive.keyword(ClauseName::Allocator) == Some("omp_null_allocator")
        && directive.value(ClauseName::Allocator).is_some_and(|it| it.symbol().is_some());
    match () {
        _ if is_null || has_variable_allocator(site) => Some("is static and has no predefined allocator"),
        _ if directive.is_whole() && !directive.has_clause(ClauseName::Allocator) => {
            Some("is static and has no `allocator`")
        }
        _ => None,
    }
}

fn has_variable_allocator(site: Site) -> bool {
    let is_variable = |id: SymbolId| {
        let symbol = &site.program()[id];
        symbol.kind == SymbolKind::Variable && !symbol.is_read_only && !symbol.name.starts_with("omp")
    };
    site.directive.value(ClauseName::Allocator).and_then(Expr::symbol).is_some_and(is_variable)
}
