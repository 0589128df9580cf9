//! Says how a variable is shared or mapped at one place, and why.

use accinst_grammars::program::{Program, Symbol, SymbolId, SymbolKind};
use accinst_grammars::tables::{ClauseName, LeafName};
use accinst_grammars::{Class, Model, Source, Span};

use crate::Options;
use crate::analysis::{Attribute, Body, File, PrivateCopy, Reason, Site, Unit, movement};

/// A sentence on the variable at `offset`, with its place, if that is in a construct or in one of its
/// clauses.
pub fn describe_variable(source: &Source, program: &Program, offset: usize) -> Option<(Span, String)> {
    let options = Options::default();
    let file = File::new(source, &options);
    let unit = Unit::new(&file, program);
    let holds = |index: &usize| program.functions[*index].span.contains(&offset);
    let body = Body::new(&unit, unit.functions_with_directives().filter(holds).last()?);
    let (symbol, span) = program.name_at(offset)?;
    let node = body.node_at(offset);
    let innermost = body.sites_around(node).next()?;
    let name = &program[symbol].name;
    let line = |site: Site| {
        let number =
            source.text()[..site.directive.span.start].iter().filter(|&&byte| byte == b'\n').count() + 1;
        format!("{} on line {number}", site.title())
    };
    let sentence = match (program[symbol].kind, body.copy_of(node, symbol)) {
        (SymbolKind::Procedure | SymbolKind::Type, _) => return None,
        (SymbolKind::Constant(_), _) => format!("`{name}` is a **constant**, so it needs no clause."),
        _ if program[symbol].is_thread_private => {
            format!("`{name}` is **threadprivate**: each thread has its own lasting copy.")
        }
        (_, Some(PrivateCopy { reason: Reason::Scalar, .. }))
            if unit.declared_on_device.contains(&symbol) =>
        {
            format!("`{name}` {}.", original(&body, innermost, symbol, line)?)
        }
        (_, Some(copy)) if body.sites_around(copy.node).next().is_some() => {
            let site = line(body.sites_around(copy.node).next()?);
            let attribute = match copy.attribute {
                Attribute::Private => "**private**",
                Attribute::FirstPrivate => "**firstprivate**",
                Attribute::LastPrivate => "**lastprivate**",
                Attribute::Linear => "**linear**",
                Attribute::Reduction => "a **reduction** variable",
            };
            let why = match copy.reason {
                Reason::Clause(clause) => format!("by `{}` of {site}", file.quote(&clause.span)),
                Reason::LoopIndex => format!("because it is a loop index in {site}"),
                Reason::Declared => format!("because it is declared inside {site}"),
                Reason::Scalar => {
                    format!(
                        "because it is a scalar that no clause of {site} names{}",
                        doubt(&program[symbol])
                    )
                }
                Reason::Unshared => {
                    format!("because it is not shared where {site} starts, and no clause names it")
                }
            };
            let is_inside = |site: &Site| site.id > copy.node || copy.is_outer && site.id == copy.node;
            let team = body.sites_around(node).take_while(is_inside).find(|site| site.starts_team());
            let rider = team.map(|team| format!(" The threads of {} **share** that copy.", line(team)));
            format!("`{name}` is {attribute}, {why}.{}", rider.unwrap_or_default())
        }
        _ => format!("`{name}` {}.", original(&body, innermost, symbol, line)?),
    };
    Some((span, sentence))
}

fn doubt(symbol: &Symbol) -> &'static str {
    if symbol.may_be_hidden { ", unless a declaration that was not found says otherwise" } else { "" }
}

/// How the variable itself reaches the construct.
fn original(body: &Body, innermost: Site, symbol: SymbolId, line: impl Fn(Site) -> String) -> Option<String> {
    let around = || body.sites_around(innermost.id);
    let doubt = doubt(&body.program[symbol]);
    for site in around() {
        for clause in site.clauses_naming(symbol) {
            let by = format!("by `{}` of {}", body.quote(&clause.span), line(site));
            match movement(site.directive, clause) {
                Some(movement) => return Some(format!("is **{}**, {by}", movement.describe())),
                None if clause.name == ClauseName::Shared => return Some(format!("is **shared**, {by}")),
                None => {}
            }
        }
    }
    if let Some(compute) = around().find(|site| site.is_compute()) {
        if body.unit.declared_on_device.contains(&symbol) {
            return Some("has a **lasting copy on the device**, by a `declare` directive".to_owned());
        }
        let takes_scalars = !compute.directive.has(LeafName::Kernels)
            && !compute.directive.has_clause(ClauseName::Defaultmap);
        let default = compute.directive.keyword(ClauseName::Default);
        if body.program[symbol].kind == SymbolKind::Unseen && takes_scalars && default != Some("none") {
            let otherwise = if default.is_some() { "must be present" } else { "is copied there and back" };
            return Some(format!(
                "has **no declaration that was found**, and no clause of {} names it. A scalar is then \
                firstprivate, and an array {otherwise}",
                line(compute)
            ));
        }
        let how = match default {
            Some("present") => "must be **present** on the device",
            Some("none") => "has **no attribute**, and needs a clause",
            _ if compute.directive.has_clause(ClauseName::Defaultmap) => "is mapped as **`defaultmap`** says",
            _ if body.is_pointer(symbol) => "is a **pointer** whose target must be on the device already",
            _ => "is **copied to the device and back** unless it is there already",
        };
        return Some(format!("{how}, because no clause of {} names it{doubt}", line(compute)));
    }
    let team = around().find(|site| {
        body.program.model == Model::OpenMp
            && (site.starts_team() || site.directive.class() == Some(Class::Task))
    });
    Some(match team {
        Some(team) if team.directive.keyword(ClauseName::Default) == Some("none") => {
            format!("has **no attribute**, which `default(none)` of {} asks for{doubt}", line(team))
        }
        Some(team) => format!("is **shared**, because no clause of {} names it{doubt}", line(team)),
        None if body.is_own_local(symbol) => {
            "is **private** to each thread that calls this procedure, because it is a local".to_owned()
        }
        None => "is shared or private as **the caller** has it, because no construct here decides".to_owned(),
    })
}
