use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-variant",
    severity: Severity::Error,
    summary: "The variant in a `declare variant` cannot stand in for its base procedure.",
    explanation: "It takes the same arguments, and then one interop object for each item of `append_args`. \
        It has the same `construct` selector wherever it is named.",
    example: "
 subroutine clear(a, n)
   !$omp declare variant(clear_in_team) match(construct={parallel})
 end subroutine
-subroutine clear_in_team(a)
+subroutine clear_in_team(a, n)
 end subroutine
",
    check: Check::Unit(check),
};

const CONSTRUCT_TRAITS: &str = "target teams parallel for do simd dispatch";

/// `declare variant(base: variant)`, where the base may be left out.
struct Declaration<'a> {
    directive: &'a Directive,
    /// The function in which the directive stands.
    function: usize,
    base: Option<&'a Token>,
    variant: &'a Token,
}

impl<'a> Declaration<'a> {
    fn of(directive: &'a Directive, function: usize) -> Option<Declaration<'a>> {
        let is_sure = directive.is(LeafName::DeclareVariant) && directive.is_whole();
        let tokens = &directive.argument().filter(|_| is_sure)?.parts[..];
        let (base, variant) = match tokens {
            _ if tokens.iter().any(|it| it.may_be_macro) => return None,
            [variant] => (None, variant),
            [base, colon, variant] if colon.text == ":" => (Some(base), variant),
            _ => return None,
        };
        Some(Declaration { directive, function, base, variant })
    }

    /// The names in `construct={...}`. `None` if a macro or a mistake hides them.
    fn constructs(&self) -> Option<Vec<&'a str>> {
        let (mut names, mut sets) = (Vec::new(), FxHashSet::default());
        for set in self.directive.clause(ClauseName::Match)?.items() {
            let [name, _, traits] = &set.parts[..] else { return None };
            if !sets.insert(&name.text) || name.may_be_macro || traits.inside.iter().any(|it| it.may_be_macro)
            {
                return None;
            } else if name.text == "construct" {
                let words = traits.inside.iter().filter(|it| it.kind == TokenKind::Word);
                names.extend(words.map(|it| it.text.as_str()));
            }
        }
        names.iter().all(|it| is_among(CONSTRUCT_TRAITS, it)).then_some(names)
    }

    /// How many arguments `append_args` adds.
    fn appended(&self) -> Option<usize> {
        let items = self.directive.clause(ClauseName::AppendArgs).map_or(&[][..], Clause::items);
        items.iter().all(|it| it.word == "interop" && it.parts.len() == 2).then_some(items.len())
    }

    /// The base's name in Fortran, where the directive stands inside it.
    fn base_name(&self, program: &'a Program) -> Option<&'a str> {
        let function = &program.functions[self.function];
        let is_bound = program.language.is_fortran() && function.kind == FunctionKind::Procedure;
        self.base.map(|it| it.text.as_str()).or(is_bound.then_some(function.name.as_str()))
    }
}

fn check<'a>(unit: &'a Unit<'a>, report: &mut Report) {
    let program = unit.program;
    // C++ may overload a name, so that two directives need not mean one function.
    if program.model != Model::OpenMp || program.language == Language::Cpp {
        return;
    }
    let mut all = Vec::new();
    for index in unit.functions_with_directives() {
        let directives = program.functions[index].body.iter().filter_map(as_directive);
        all.extend(directives.filter_map(|it| Declaration::of(it, index)));
    }
    all.sort_by_key(|it| it.directive.span.start);
    let mut first_of_variant: FxHashMap<&str, &Declaration> = FxHashMap::default();
    for neighbours in all.chunk_by(|one, other| one.function == other.function) {
        let body = Body::new(unit, neighbours[0].function);
        for declaration in neighbours {
            report.directive = Some(declaration.directive.span.clone());
            let Token { text: name, span, .. } = declaration.variant;
            if body.is_fortran() {
                base(&body, declaration, report);
                if body.procedure_named(name).is_none() {
                    continue;
                }
                arguments(&body, declaration, report);
            }
            let Some(constructs) = declaration.constructs() else { continue };
            let first = *first_of_variant.entry(name).or_insert(declaration);
            if first.constructs() != Some(constructs) {
                report
                    .add(span, format!("`{name}` is a variant for other constructs already"))
                    .related(&first.variant.span, "it is named first here")
                    .help("give both directives the same `construct` selector");
            }
        }
    }
    report.directive = None;
}

fn base(body: &Body, declaration: &Declaration, report: &mut Report) {
    let Some(base) = declaration.base else {
        if matches!(body.function.kind, FunctionKind::Declarations | FunctionKind::Main) {
            report
                .add(&declaration.variant.span, "outside a procedure, `declare variant` must name its base")
                .help(format!("write `(base: {})`", declaration.variant.text));
        }
        return;
    };
    if body.own_symbol(base).is_some() && is_only_generic(body, &base.text) {
        report.add(&base.span, format!("`{}` is a generic name, so it cannot have a variant", base.text));
    }
}

/// A generic interface may have the name of one of its procedures.
fn is_only_generic(body: &Body, name: &str) -> bool {
    let has_namesake = body.program.aliases.iter().any(|(_, specific)| specific == name);
    body.is_alias_name(name) && !has_namesake && !body.may_import_names()
}

fn arguments(body: &Body, declaration: &Declaration, report: &mut Report) {
    // The compiler decides what arguments a variant for `simd` takes.
    let keeps_arguments = declaration.constructs().is_some_and(|it| !it.contains(&"simd"));
    let base = declaration.base_name(body.program).and_then(|name| body.procedure_named(name));
    let variant = body.procedure_named(&declaration.variant.text).filter(|_| keeps_arguments);
    let (Some(base), Some(variant), Some(appended)) = (base, variant, declaration.appended()) else { return };
    let (span, name) = (&declaration.variant.span, &variant.name);
    let (found, wanted) = (variant.parameters.len(), base.parameters.len() + appended);
    if found != wanted {
        let noun = if wanted == 1 { "argument" } else { "arguments" };
        report.add(
            span,
            format!("a variant of `{}` needs {wanted} {noun}, and `{name}` has {found}", base.name),
        );
        return;
    }
    let fault = variant.parameters.iter().enumerate().find_map(|(at, &id)| {
        let dummy = &body.program[id];
        let problem = match base.parameters.get(at) {
            Some(&other) => mismatch(dummy, &body.program[other]),
            None => (!may_be_interop_object(dummy)).then_some("cannot take an interop object"),
        };
        Some((dummy, problem?))
    });
    if let Some((dummy, problem)) = fault {
        report
            .add(span, format!("the argument `{}` of `{name}` {problem}", dummy.name))
            .related(&dummy.span, "it is declared here");
    }
}

fn mismatch(one: &Symbol, other: &Symbol) -> Option<&'static str> {
    let has_type = |it: &Symbol| it.is_typed && it.element != Type::Unknown;
    match () {
        _ if has_type(one) && has_type(other) && one.element != other.element => {
            Some("has another type than that of the base")
        }
        _ if one.rank > 0 && other.rank > 0 && one.rank != other.rank => {
            Some("has another rank than that of the base")
        }
        _ => None,
    }
}

/// In Fortran, an interop object is one integer.
fn may_be_interop_object(dummy: &Symbol) -> bool {
    let may_be_integer = !dummy.is_typed || matches!(dummy.element, Type::Integer | Type::Unknown);
    may_be_integer && dummy.shape != Shape::Array && !dummy.is_allocatable && !dummy.is_fortran_pointer
}
