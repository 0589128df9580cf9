use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "simd-in-target",
    severity: Severity::Hint,
    summary: "`simd` in a `target` region means different things to different compilers.",
    explanation: "GCC runs its iterations on the lanes of an NVIDIA warp, and so does Intel's compiler with \
        `-fopenmp-target-simd`; nothing is said for those. Clang only tries to vectorise within one GPU \
        thread, and rejects that flag. It is a warning when the project offloads with Clang and no \
        `parallel` shares the loop out. Do not just delete `simd`, which can slow a GCC build.",
    example: "
-#pragma omp target teams distribute simd map(a[0:n])
+#pragma omp target teams loop map(a[0:n])
 for (i = 0; i < n; i++) a[i] *= 2;
",
    check: Check::Construct(check),
};

fn check(site: Site, report: &mut Report) {
    let (directive, options) = (site.directive, site.body.options());
    let in_target = || site.body.sites_around(site.id);
    let Some(target) = in_target()
        .find(|it| it.directive.has(LeafName::Target))
        .filter(|_| !site.is_acc() && directive.has(LeafName::Simd))
    else {
        return;
    };
    // A project that names its compiler and no flags is taken to offload with it.
    let offloads_to = |targets: &[&str]| {
        options.flags.is_empty()
            || options.has_flag(|flag| {
                ["-foffload", "-fopenmp-targets", "--offload-arch"].iter().any(|it| flag.starts_with(it))
                    && targets.iter().any(|it| flag.contains(it))
            })
    };
    if options.has_flag(|flag| flag == "-fopenmp-target-simd")
        || options.compiler == Some(Compiler::Gcc) && offloads_to(&["nvptx"])
    {
        return;
    }
    let has_threads = in_target()
        .take_while(|it| it.id >= target.id)
        .any(|it| it.directive.has_any(&[LeafName::Parallel, LeafName::Loop]));
    let is_clang = options.compiler == Some(Compiler::Clang)
        && offloads_to(&["nvptx", "amdgcn", "spirv", "--offload-arch"]);
    let finding = match is_clang && !has_threads {
        true => report.add(
            &directive.name_span,
            "Clang does not spread `simd` over GPU threads, so this loop runs in one thread of each team",
        ),
        false => report.add(
            &directive.name_span,
            "in a `target` region, Clang does not spread `simd` over GPU threads, while GCC does",
        ),
    };
    finding.severity = if is_clang && !has_threads { Severity::Warning } else { Severity::Hint };
    if target.id != site.id {
        finding.related(&target.directive.span, "the region starts here");
    }
    if has_threads {
        finding.help("keep it for GCC, but do not count on it for parallelism");
    } else {
        let name = directive
            .name()
            .replace("simd", if site.body.is_fortran() { "parallel do simd" } else { "parallel for simd" });
        let is_plain = !directive.has(LeafName::Taskloop)
            && !directive.has_any(&[LeafName::For, LeafName::Do])
            && site.construct.end.is_none()
            && !directive.is_expanded
            && !directive.has_clause(ClauseName::Safelen)
            && !fixes::may_depend_on_order(site);
        finding
            .help(format!(
                "write `{}`",
                if directive.has(LeafName::Taskloop) { "parallel for simd" } else { &name }
            ))
            .suggestion(site.file().replace(&directive.name_span, &name).filter(|_| is_plain));
    }
}
