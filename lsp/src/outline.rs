//! Every directive and DO CONCURRENT of a document with its region, from all the readings that it takes to
//! see them.

use std::collections::BTreeMap;

use accinst_grammars::Span;
use accinst_grammars::program::{Construct, Function, Header, Program, Readings, StatementKind};
use accinst_project::Prepared;

use crate::symbols::subject;
use crate::tokens::{self, Token};

#[derive(Default)]
pub(crate) struct Outline {
    /// In source order.
    pub(crate) regions: Vec<Region>,
    pub(crate) tokens: Vec<Token>,
}

pub(crate) struct Region {
    /// Such as `omp parallel for`.
    pub(crate) title: String,
    pub(crate) directive: Span,
    pub(crate) name: Span,
    pub(crate) end_name: Option<Span>,
    /// The directive, its code and its END.
    pub(crate) extent: Span,
    pub(crate) function: String,
    /// A few names that tell what it does.
    pub(crate) subject: String,
}

impl Outline {
    pub(crate) fn new(prepared: &Prepared) -> Outline {
        let (mut regions, mut tokens) = (BTreeMap::new(), Vec::new());
        let (source, surroundings) = (prepared.source(), prepared.surroundings());
        let readings =
            source.may_hold_regions(&surroundings.headers).then(|| Readings::new(source, &surroundings));
        for program in readings.into_iter().flatten().flat_map(|reading| reading.programs) {
            program.visit(&mut |function, statement| match &statement.kind {
                StatementKind::Construct(construct) => {
                    let region = Region::new(function, construct, &statement.span);
                    regions.entry((region.directive.start, region.title.clone())).or_insert_with(|| {
                        std::iter::once(&construct.directive)
                            .chain(&construct.end)
                            .for_each(|it| tokens::of(source, it, &mut tokens));
                        Region { subject: subject(&program, statement), ..region }
                    });
                }
                StatementKind::Loop(it)
                    if matches!(it.header, Header::Concurrent { is_forall: false, .. }) =>
                {
                    let region = Region::of_concurrent_loop(function, &it.header_span, &statement.span);
                    regions
                        .entry((region.directive.start, region.title.clone()))
                        .or_insert_with(|| Region { subject: subject(&program, statement), ..region });
                }
                StatementKind::StrayEnd(directive) => tokens::of(source, directive, &mut tokens),
                _ => {}
            });
        }
        tokens.sort_by_key(|token| token.span.start);
        tokens.dedup_by(|next, kept| next.span.start < kept.span.end);
        Outline { regions: regions.into_values().collect(), tokens }
    }
}

impl Region {
    fn of_concurrent_loop(function: &Function, header: &Span, statement: &Span) -> Region {
        Region {
            title: "do concurrent".to_owned(),
            directive: statement.start..header.end,
            name: header.clone(),
            end_name: None,
            extent: statement.start..statement.end.max(header.end),
            function: function.name.to_string(),
            subject: String::new(),
        }
    }

    fn new(function: &Function, construct: &Construct, statement: &Span) -> Region {
        let directive = &construct.directive;
        let name = if directive.leaves.is_empty() { "?".to_owned() } else { directive.name() };
        Region {
            title: format!(
                "{} {}{name}",
                directive.model.sentinel(),
                if directive.is_end { "end " } else { "" }
            ),
            directive: directive.span.clone(),
            name: directive.name_span.clone(),
            end_name: construct.end.as_ref().map(|end| end.name_span.clone()),
            extent: directive.span.start..statement.end.max(directive.span.end),
            function: function.name.to_string(),
            subject: String::new(),
        }
    }
}

/// The last directive, END directives included, that starts at or before an offset.
pub(crate) fn directive_before(
    program: &Program,
    offset: usize,
) -> Option<&accinst_grammars::program::Directive> {
    let mut all = Vec::new();
    program.visit(&mut |_, statement| match &statement.kind {
        StatementKind::Construct(construct) => {
            all.extend(std::iter::once(&construct.directive).chain(&construct.end))
        }
        StatementKind::StrayEnd(directive) => all.push(&**directive),
        _ => {}
    });
    all.into_iter()
        .filter(|directive| directive.span.start <= offset)
        .max_by_key(|directive| directive.span.start)
}

/// Whether an offset is in a directive, or in the code that one governs. Other servers speak of the rest.
pub(crate) fn is_in_region(program: &Program, offset: usize) -> bool {
    let mut is_inside = false;
    program.visit(&mut |_, statement| {
        let StatementKind::Construct(construct) = &statement.kind else { return };
        let directive = &construct.directive.span;
        is_inside |= (directive.start..=statement.span.end.max(directive.end)).contains(&offset);
    });
    is_inside
}
