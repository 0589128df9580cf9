use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-section",
    severity: Severity::Error,
    summary: "An array section in a clause does not fit its array, or has gaps where it may have none.",
    explanation: "A section has one subscript for each dimension, and lies within the array. What is put on \
        a device must be one piece of memory whose size is known.",
    example: "
 subroutine clear(n, a)
   real :: a(*)
-  !$acc kernels copyout(a)
+  !$acc kernels copyout(a(1:n))
   a(1:n) = 0
   !$acc end kernels
 end subroutine
",
    check: Check::Directive(check),
};

/// The clauses that make storage for what they name.
const ALLOCATING: &[&str] = &["copy", "copyin", "copyout", "create", "map", "reduction"];
/// The other clauses of OpenACC that must know the size of what they name.
const SIZED: &[&str] = &["self", "host", "device", "private", "firstprivate", "device_resident"];

fn check(site: Site, directive: &Directive, report: &mut Report) {
    let has_sections = |it: &&Clause| {
        let is_list = it.spec.is_some_and(|spec| spec.takes.items == Items::Variables);
        // `linear(val(j))` only looks like an element.
        takes(directive, it)
            && (is_list && it.name != ClauseName::Linear || matches!(&*it.name, "depend" | "affinity"))
    };
    for clause in directive.clauses.iter().filter(has_sections) {
        for (id, expr) in clause.variables().filter(|(_, expr)| !site.body.is_doubtful(expr)) {
            let problem = match site.body.is_fortran() {
                true => fortran_fault(site, clause, id, expr),
                false => c_fault(site, clause, expr),
            };
            if let Some(problem) = problem {
                report.add(&expr.span, format!("`{}` {problem}", site.body.quote(&expr.span)));
            }
        }
    }
}

fn c_fault(site: Site, clause: &Clause, expr: &Expr) -> Option<String> {
    let ExprKind::Index(base, subscripts) = &expr.kind else { return None };
    let length = subscripts.first()?.section_parts().and_then(|(_, length)| site.program().constant(length?));
    match length {
        Some(..0) => Some("has a negative length".to_owned()),
        Some(0) if needs_elements(site, clause) => {
            Some(format!("is empty, so `{}` cannot name it", clause.name))
        }
        _ if !clause.has_modifier("iterator") && has_real_bound(site, &subscripts[0]) => {
            Some("has a bound that is not one integer".to_owned())
        }
        _ => c_fault(site, clause, base),
    }
}

fn needs_elements(site: Site, clause: &Clause) -> bool {
    !site.is_acc() && (clause.name == ClauseName::Depend || clause.name.ends_with("reduction"))
}

fn fortran_fault(site: Site, clause: &Clause, id: SymbolId, expr: &Expr) -> Option<String> {
    let (symbol, name) = (&site.program()[id], clause.name.as_str());
    if symbol.kind != SymbolKind::Variable || symbol.may_be_hidden || symbol.is_coarray {
        let is_coindexed = symbol.is_coarray && site.body.quote(&expr.span).ends_with(']');
        return (is_coindexed && !site.is_acc()).then(|| "is on another image".to_owned());
    }
    if let Some(problem) = part_fault(site, clause, expr) {
        return Some(problem);
    }
    let needs_size = match site.is_acc() {
        true => ALLOCATING.contains(&name) || SIZED.contains(&name),
        false => {
            matches!(name, "to" | "from" | "depend") && expr.symbol().is_none() || name.ends_with("reduction")
        }
    };
    let unsized_array =
        || Some(format!("has no known size, which `{name}` needs: give its last upper bound"));
    match &expr.kind {
        ExprKind::Name(_) if symbol.is_assumed_size && needs_size => unsized_array(),
        ExprKind::Index(base, subscripts) if base.symbol().is_some() && symbol.rank > 0 => {
            let is_open_ended = matches!(subscripts.last()?.section_parts(), Some((_, None)));
            match () {
                _ if subscripts.len() != usize::from(symbol.rank) => {
                    Some(format!("has the wrong number of subscripts for an array of rank {}", symbol.rank))
                }
                // `a(::2)` has the same parts as `a(:2)`.
                _ if subscripts.iter().any(|it| has_bare_stride(site, it)) => None,
                _ if symbol.is_assumed_size && is_open_ended && needs_size => unsized_array(),
                _ if !clause.has_modifier("iterator")
                    && subscripts.iter().any(|it| has_real_bound(site, it)) =>
                {
                    Some("has a bound that is not one integer".to_owned())
                }
                _ => section_fault(site, clause, symbol, subscripts),
            }
        }
        ExprKind::Member(owner, _) if site.directive.is(LeafName::Update) && is_true_section(site, owner) => {
            Some("is a member of a section, which `update` cannot copy".to_owned())
        }
        _ => None,
    }
}

/// `n%kind`, `z%re` and `text(2:5)`, which look like components and sections, and are none.
fn part_fault(site: Site, clause: &Clause, expr: &Expr) -> Option<String> {
    let (body, name) = (site.body, clause.name.as_str());
    let is_mapped = !site.is_acc() && name == "map";
    let problem = match &expr.kind {
        ExprKind::Member(owner, part) => match (body.type_of(owner), part.as_str()) {
            (Type::Record | Type::Unknown, _) => return None,
            (_, "kind" | "len") => "is a type parameter",
            (Type::Complex, "re" | "im") if is_mapped => "is half of a complex number",
            (Type::Complex, "re" | "im") if ALLOCATING.contains(&name) && has_several(body, owner) => {
                "is not one piece of memory"
            }
            _ => return None,
        },
        _ if is_mapped && is_substring(body, expr) => "is a substring",
        _ => return None,
    };
    Some(format!("{problem}, so `{name}` cannot name it"))
}

/// Whether it is a whole array that is declared with more than one element.
fn has_several(body: &Body, expr: &Expr) -> bool {
    let extents = expr.symbol().map_or(&[][..], |id| body.program[id].extents());
    extents.iter().any(|it| body.program.constant(it) > Some(1))
}

/// `text(2:5)` of a scalar, or `lines(1)(2:5)`.
fn is_substring(body: &Body, expr: &Expr) -> bool {
    let ExprKind::Index(base, subscripts) = &expr.kind else { return false };
    let is_string = match &base.kind {
        ExprKind::Name(id) => {
            body.type_of(base) == Type::Character && body.is_fully_declared(*id) && !body.is_array(base)
        }
        ExprKind::Index(..) => body.quote(&base.span).ends_with(')'),
        _ => false,
    };
    is_string && matches!(&subscripts[..], [Expr { kind: ExprKind::Section(_), .. }])
}

fn has_bare_stride(site: Site, subscript: &Expr) -> bool {
    subscript.section_parts().is_some() && site.body.quote(&subscript.span).matches(':').count() > 1
}

/// `a(1:x)`, where `x` is a real number or an array.
fn has_real_bound(site: Site, subscript: &Expr) -> bool {
    let is_wrong = |it: &Expr| site.body.type_of(it) == Type::Real || site.body.is_array(it);
    matches!(subscript.kind, ExprKind::Section(_)) && subscript.children().any(is_wrong)
}

/// `cells(1:n)` or `cells(:)`, which may have several elements.
fn is_true_section(site: Site, expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Index(..)) && site.body.is_array(expr)
}

/// One dimension of a section, as far as it is known when compiling.
#[derive(Clone, Copy)]
struct Dimension {
    declared: (Option<i64>, Option<i64>),
    first: Option<i64>,
    last: Option<i64>,
    stride: Option<i64>,
}

impl Dimension {
    fn of(program: &Program, extent: Option<&Expr>, subscript: &Expr) -> Dimension {
        let value = |expr: Option<&Expr>| program.constant(expr?);
        let declared = match extent.map(|it| (it, it.section_parts())) {
            Some((_, Some((lower, upper)))) => (value(lower), value(upper)),
            Some((upper, None)) => (Some(1), value(Some(upper))),
            None => (None, None),
        };
        let (first, last, stride) = match (&subscript.kind, subscript.section_parts()) {
            (_, Some((first, last))) => {
                let or = |bound: Option<&Expr>, default| bound.map_or(default, |it| program.constant(it));
                (or(first, declared.0), or(last, declared.1), Some(1))
            }
            (ExprKind::Section(parts), _) if parts.len() == 3 => {
                (value(parts.first()), value(parts.get(1)), value(parts.last()))
            }
            (ExprKind::Section(_), _) => (None, None, None),
            _ => (value(Some(subscript)), value(Some(subscript)), Some(1)),
        };
        Dimension { declared, first, last, stride }
    }

    fn count(self) -> Option<i64> {
        let span = self.last?.checked_sub(self.first?)?.checked_add(self.stride?)?;
        Some(span.checked_div(self.stride?)?.max(0))
    }

    fn is_partial(self) -> Option<bool> {
        Some(self.count()? <= self.declared.1?.checked_sub(self.declared.0?)?)
    }

    fn is_outside(self) -> bool {
        let is_less = |a: Option<i64>, b: Option<i64>| a.zip(b).is_some_and(|(a, b)| a < b);
        self.stride == Some(1)
            && (is_less(self.first, self.declared.0) || is_less(self.declared.1, self.last))
    }
}

fn section_fault(site: Site, clause: &Clause, symbol: &Symbol, subscripts: &[Expr]) -> Option<String> {
    let dimension = |(at, subscript)| Dimension::of(site.program(), symbol.extents().get(at), subscript);
    let dimensions: Vec<Dimension> = subscripts.iter().enumerate().map(dimension).collect();
    if dimensions.iter().any(|it| it.count() == Some(0)) {
        return needs_elements(site, clause)
            .then(|| format!("is empty, so `{}` cannot name it", clause.name));
    }
    // Old code declares a dummy argument, or the end of a common block, as `a(1)`.
    let has_true_extents = symbol.storage != Storage::Parameter && symbol.common_block.is_none();
    let is_section = subscripts.iter().any(|it| matches!(it.kind, ExprKind::Section(_)));
    if is_section && has_true_extents && dimensions.iter().any(|it| it.is_outside()) {
        return Some("reaches outside the array".to_owned());
    }
    let is_long = |it: &Dimension| it.count() > Some(1);
    let skips = dimensions.iter().any(|it| is_long(it) && it.stride != Some(1));
    let has_gaps =
        skips || dimensions.iter().skip_while(|it| it.is_partial() != Some(true)).skip(1).any(is_long);
    (has_gaps && ALLOCATING.contains(&clause.name.as_str()))
        .then(|| format!("is not one piece of memory, which `{}` needs", clause.name))
}
