use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "conflicting-routine",
    severity: Severity::Error,
    summary: "Two `routine` directives give one procedure different levels of parallelism.",
    explanation: "A procedure has one level for each kind of device, which decides both how it is compiled \
        and which loops may call it. A directive that names no level counts as `seq`.",
    example: "
 subroutine clear(a)
   !$acc routine vector
-  !$acc routine(clear) seq
 end subroutine
",
    check: Check::Unit(check),
};

fn check<'a>(unit: &'a Unit<'a>, report: &mut Report) {
    let program = unit.program;
    // C++ may overload a name, so that two directives need not mean one function.
    if program.model != Model::OpenAcc || program.language == Language::Cpp {
        return;
    }
    let mut declarations = program.device_declarations();
    declarations.sort_by_key(|it| it.directive.span.start);
    let mut first_levels: FxHashMap<(usize, &str), (Level, &Span)> = FxHashMap::default();
    for DeviceDeclaration { directive, names, .. } in &declarations {
        let ([name], Some((level, span))) = (&names[..], only_level(unit, directive)) else { continue };
        let key = (scope_of(program, directive), *name);
        let (first, first_span) = *first_levels.entry(key).or_insert((level, span));
        report.directive = Some(directive.span.clone());
        // Only a level that is written out is held against another file's.
        let is_other = |it: &&str| *it != level.name() && *span != directive.name_span;
        if let Some(other) = level_in_module(unit, name, key.0).filter(is_other) {
            report
                .add(span, format!("`{name}` is a `{other}` routine in its module"))
                .help("remove this directive, as the module's is enough");
        } else if first.name() != level.name() {
            report
                .add(span, format!("`{name}` is a `{}` routine already", first.name()))
                .related(first_span, "its level is given here")
                .help("give both directives the same level");
        }
    }
    report.directive = None;
}

/// The level that a `routine` gives its procedure on every kind of device, with its place.
fn only_level<'d>(unit: &Unit, directive: &'d Directive) -> Option<(Level, &'d Span)> {
    let is_general = directive.is(LeafName::Routine)
        && directive.is_whole()
        && directive.argument().is_none_or(|it| it.tokens == 1 && !it.may_be_macro)
        && !directive.has_clause(ClauseName::DeviceType)
        && !directive.has_clause(ClauseName::Bind);
    match unit.levels(directive)[..] {
        _ if !is_general => None,
        [] if !directive.has_clause(ClauseName::Gang) => Some((Level::Seq, &directive.name_span)),
        [only] => Some(only),
        _ => None,
    }
}

/// The level of a procedure that a Fortran function takes from another file's module, and calls.
fn level_in_module<'a>(unit: &Unit<'a>, name: &str, function: usize) -> Option<&'a str> {
    let mut symbols = unit.symbols_named(name).iter().map(|&id| &unit.program[id]);
    let imported = symbols.find(|it| it.is_imported && it.owner == function)?;
    Some(imported.routine_level()).filter(|it| !it.is_empty())
}

/// In C a name is one function throughout a file. In Fortran each scope may have its own.
fn scope_of(program: &Program, directive: &Directive) -> usize {
    let start = directive.span.start;
    let earlier = &program.functions[..program.functions.partition_point(|it| it.span.start <= start)];
    let innermost = || earlier.iter().rposition(|it| it.span.contains(&start));
    if program.language.is_fortran() { innermost().unwrap_or(start) } else { 0 }
}
