//! The places for timers around Fortran's DO CONCURRENT loops, and what surrounds each.

use bstr::ByteSlice;

use super::fortran::{Places, Reach, is_left_by_jump};
use super::sighting::FoundLoop;
use super::{ConcurrentLoop, Hindrance, split_arguments};
use crate::fortran::Role;
use crate::program::{Function, Program, Statement, StatementKind};
use crate::{Association, Directive, Obstacle, Source, Span, leading_word};

/// How the directives of particular compilers start, after the character that makes them comments.
const VENDOR_SENTINELS: &[&str] = &[
    "$cuf", "$nec", "$ompx", "$par", "$pragma", "cdir", "dec$", "dir$", "dir@", "gcc$", "ibm*", "nec$",
    "ocl ", "pgi$", "pragma",
];

struct Search<'a> {
    source: &'a Source,
    places: &'a Places<'a>,
    program: &'a Program,
}

/// Any one program of a reading will do, as they differ only in their directives.
pub(super) fn loops(source: &Source, places: &Places, program: &Program) -> Vec<FoundLoop> {
    if !source.may_hold_concurrent_loops() {
        return Vec::new();
    }
    let mut statements = rustc_hash::FxHashMap::default();
    program.visit(&mut |_, statement| {
        if let StatementKind::Loop(_) = statement.kind {
            statements.insert(places.rows_of(&statement.span).0, statement);
        }
    });
    let search = Search { source, places, program };
    let (mut found, mut open_loops) = (Vec::new(), Vec::<usize>::new());
    for (at, row) in places.rows.iter().enumerate() {
        while open_loops.pop_if(|opener| places.loops[opener].0 < at).is_some() {}
        if row.role.is_concurrent_loop() {
            found.push(search.found(at, statements.get(&at).copied(), &open_loops));
        }
        open_loops.extend(places.loops.contains_key(&at).then_some(at));
    }
    found
}

impl Search<'_> {
    /// `outer` has the rows of the loops around it, from the outermost.
    fn found(&self, at: usize, statement: Option<&Statement>, outer: &[usize]) -> FoundLoop {
        let (places, row) = (self.places, &self.places.rows[at]);
        let last = places.loops.get(&at).map(|&(last, _)| last);
        let functions = &self.program.functions;
        let earlier = &functions[..functions.partition_point(|it| it.span.start <= row.span.start)];
        let function = earlier.iter().rfind(|it| it.span.contains(&row.span.start));
        let shape = match last.zip(statement) {
            _ if !self.source.spells_concurrent(&row.span) => Err(Obstacle::InsideMacro),
            None => Err(Obstacle::HiddenEnd),
            Some((_, it)) if is_left_by_jump(std::slice::from_ref(it)) => Err(Obstacle::BranchOut),
            Some((last, _)) => places.shape(at, Reach::to(last, last), outer),
        };
        let first_row_of_nest = outer.first().copied().unwrap_or(at);
        FoundLoop {
            seen: ConcurrentLoop {
                span: row.span.start..places.rows[last.unwrap_or(at)].lines.end,
                header: row.span.clone(),
                opening: if row.label.is_some() { row.span.start } else { row.lines.start },
                follows_label: row.label.is_some(),
                extent: Err(Obstacle::AmbiguousEnd),
                parents: Vec::new(),
                function: None,
                hindrance: self.hindrance(at, function, outer),
            },
            shape,
            bearing: [
                function.map_or(0..0, |it| self.with_gaps(places.rows_of(&it.span).0)),
                self.with_gaps(first_row_of_nest).start..row.lines.end,
            ],
        }
    }

    fn hindrance(&self, at: usize, function: Option<&Function>, outer: &[usize]) -> Option<Hindrance> {
        let places = self.places;
        let last = places.loops.get(&at).map(|&(last, _)| last);
        // Each loop of the nest, with the number of loops from it down to this one.
        let nest = || std::iter::once(&at).chain(outer.iter().rev()).copied().zip(1..);
        let takes_in = |(opener, depth): (usize, usize)| {
            self.directives_above(opener).any(|directive| loops_governed_by(directive) >= depth)
        };
        let shares_end_with_directed_loop = |&opener: &usize| {
            Some(places.loops[&opener].0) == last
                && self.directives_above(opener).any(|directive| loops_governed_by(directive) > 0)
        };
        let checks = [
            (outer.iter().any(|opener| places.loops[opener].1), Hindrance::Nested),
            (nest().any(takes_in), Hindrance::Directed),
            (function.is_some_and(|it| it.heading.is_pure), Hindrance::Pure),
            (function.is_none_or(|it| self.may_be_pure(it)), Hindrance::MayBePure),
            (nest().any(|(opener, _)| self.has_vendor_directive(opener)), Hindrance::VendorDirective),
            (nest().any(|(opener, _)| self.follows_hidden_text(opener)), Hindrance::HiddenDirective),
            (places.rows[at].is_conditional, Hindrance::ConditionalLine),
            (outer.iter().any(shares_end_with_directed_loop), Hindrance::SharedLabel),
        ];
        checks.into_iter().find_map(|(holds, hindrance)| holds.then_some(hindrance))
    }

    /// Whether only text that is not seen can tell: the file that includes these statements, a macro in the
    /// heading, or the interface of a `module procedure`.
    fn may_be_pure(&self, function: &Function) -> bool {
        let is_own_interface = |it: &&Function| it.is_interface && it.name == function.name;
        let interfaces = || self.program.functions.iter().filter(is_own_interface);
        let is_declared_impure =
            || interfaces().next().is_some() && !interfaces().any(|it| it.heading.is_pure);
        let heading = &function.heading;
        heading.full_name.is_empty()
            || heading.has_unknown_prefix
            || heading.is_separate && !is_declared_impure()
    }

    /// The directives between a row and the statement before it, from the nearest.
    fn directives_above(&self, at: usize) -> impl Iterator<Item = &Directive> {
        (0..at).rev().map_while(|above| self.places.directive(above))
    }

    fn statement_above(&self, at: usize) -> Option<usize> {
        at.checked_sub(1 + self.directives_above(at).count())
    }

    /// The text from the statement before a row to the row after it.
    fn with_gaps(&self, at: usize) -> Span {
        let rows = self.places.rows;
        let start = self.statement_above(at).map_or(0, |above| rows[above].lines.end);
        start..rows.get(at + 1).map_or(self.source.text().len(), |next| next.lines.start)
    }

    /// It looks at the branches of `#if` that this reading skips too.
    fn has_vendor_directive(&self, at: usize) -> bool {
        let gap = self.with_gaps(at).start..self.places.rows[at].lines.start;
        self.source.text().get(gap).unwrap_or_default().lines().any(is_vendor_directive)
    }

    /// An include, or a statement such as `GPU_LOOP(2)`. No keyword has an underscore.
    fn follows_hidden_text(&self, at: usize) -> bool {
        let Some(row) = self.statement_above(at).map(|above| &self.places.rows[above]) else { return false };
        match row.role {
            Role::Include => true,
            Role::Simple { .. } => leading_word(&self.places.joined[row.range.clone()]).contains(&b'_'),
            _ => false,
        }
    }
}

/// `!dir$ ivdep` or `CDEC$ UNROLL`, but not `!GCC$ attributes`, which is about a declaration.
fn is_vendor_directive(line: &[u8]) -> bool {
    let line = line.trim_ascii_start().to_ascii_lowercase();
    let [b'!' | b'c' | b'*' | b'#', rest @ ..] = &line[..] else { return false };
    VENDOR_SENTINELS.iter().any(|sentinel| rest.starts_with_str(sentinel)) && !rest.contains_str("attributes")
}

/// How many nested loops below it a directive applies to, or may.
fn loops_governed_by(directive: &Directive) -> usize {
    if directive.is_end || directive.class().is_some() && directive.association() != Association::Loop {
        return 0;
    }
    let asked_for = directive.clauses.iter().map(|it| match (it.name.as_str(), it.argument.as_deref()) {
        ("collapse" | "ordered", Some(count)) => count.trim().parse().unwrap_or(usize::MAX),
        ("tile" | "sizes" | "permutation", Some(list)) => split_arguments(list, ',').count(),
        // A `metadirective` has its clauses in these.
        ("when" | "otherwise" | "default", _) => {
            directive.variants().map(|it| loops_governed_by(&it)).max().unwrap_or(1)
        }
        _ => 1,
    });
    asked_for.max().unwrap_or(1).max(if directive.has("interchange") { 2 } else { 1 })
}
