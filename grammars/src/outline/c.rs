//! The places for timers in and around C and C++ constructs.

use rustc_hash::FxHashMap;

use super::sighting::{Found, Gap, Shape};
use crate::c::{Code, MARKER};
use crate::program::{Construct, Program, Statement, StatementKind};
use crate::tables::LeafName;
use crate::text::Placed;
use crate::{Association, Directive, Obstacle};

struct Places<'a> {
    file: &'a [u8],
    text: &'a Placed,
}

/// `file` is the text that the code was made from.
pub(super) fn regions(file: &[u8], code: &Code, programs: &[Program]) -> Vec<Found> {
    let mut constructs = FxHashMap::default();
    for function in programs.iter().flat_map(|program| &program.functions) {
        // Statements outside any function may have their block in another file.
        let end = if function.is_broken && function.heading.full_name.is_empty() {
            file.len()
        } else {
            function.span.end - 1
        };
        collect(&function.body, end, &mut constructs);
    }
    let places = Places { file, text: &code.text };
    let (mut found, mut governed_at) = (Vec::with_capacity(code.directives.len()), None);
    for (marker, index) in code.markers.iter().filter_map(|marker| Some((marker.at, marker.directive?))) {
        let Some(&(construct, block_end)) = constructs.get(&index) else { continue };
        let raw = &code.directives[index];
        let directive = Directive::of(&construct.directive, raw.whole.clone());
        let association = directive.association();
        let mut last = construct.reach.saturating_sub(1);
        if association == Association::Standalone && file[raw.whole.start] == b'[' {
            last = places.next(last).filter(|&next| code.text.bytes[next] == b';').unwrap_or(last);
        }
        // A stand-alone directive is no statement to a compiler that ignores it, so it cannot be a whole
        // body.
        let is_whole_body = association == Association::Standalone && governed_at == Some(marker);
        governed_at = places.next(marker).filter(|_| construct.reach > marker + 1);
        let has_end = !matches!(construct.doubt, Some(Obstacle::HiddenEnd | Obstacle::NoStatement));
        let shape = match construct.doubt.or(is_whole_body.then_some(Obstacle::NotAStatement)) {
            Some(obstacle) if !has_end => Err(obstacle),
            _ if places.is_inside_macro(marker, last, directive.has(LeafName::Task)) => {
                Err(Obstacle::InsideMacro)
            }
            Some(obstacle) => Err(obstacle),
            None => Ok(places.shape(marker, last)),
        };
        if !directive.is_end {
            found.push(Found {
                condition: raw.condition.clone(),
                opening: raw.whole.start,
                limit: if has_end { code.text.origin(last).end } else { block_end.max(raw.whole.end) },
                holds_at_most: if has_end {
                    code.markers_in(&(marker + 1..last + 1)).len()
                } else {
                    code.markers.len()
                },
                in_concurrent_loop: false,
                directive,
                shape,
            });
        }
    }
    found
}

/// Lists each construct by its directive's index, with the end of the braces around it.
fn collect<'a>(
    statements: &'a [Statement],
    block_end: usize,
    constructs: &mut FxHashMap<usize, (&'a Construct, usize)>,
) {
    for statement in statements {
        if let StatementKind::Construct(construct) = &statement.kind {
            constructs.insert(construct.directive.index, (construct, block_end));
        }
        let end = if matches!(statement.kind, StatementKind::Block(..)) {
            statement.span.end - 1
        } else {
            block_end
        };
        statement.bodies().for_each(|body| collect(body, end, constructs));
    }
}

impl Places<'_> {
    /// The first byte of the token or the marker after the byte at `at`.
    fn next(&self, at: usize) -> Option<usize> {
        (at + 1..self.text.len()).find(|&next| self.text.bytes[next] != b' ')
    }

    fn shares_call_with_next(&self, at: usize) -> bool {
        self.next(at)
            .is_some_and(|next| self.text.is_expanded(at) && self.text.origin(at) == self.text.origin(next))
    }

    /// Whether a macro or an attribute that holds other code has the start or the end of the construct.
    fn is_inside_macro(&self, marker: usize, last: usize, needs_head: bool) -> bool {
        let previous = self.text.bytes[..marker].iter().rposition(|&byte| byte != b' ');
        debug_assert_eq!(self.text.bytes[marker], MARKER);
        previous.is_some_and(|previous| self.shares_call_with_next(previous))
            || self.shares_call_with_next(last)
            || needs_head && self.shares_call_with_next(marker)
    }

    fn shape(&self, marker: usize, last: usize) -> Shape {
        let gap = |at: usize| Gap {
            from: self.text.origin(at).end,
            to: self.next(at).map_or(self.file.len(), |next| self.text.origin(next).start),
        };
        // Nothing can go inside a macro, so the head of such a construct is its end.
        Shape::new(gap(if self.shares_call_with_next(marker) { last } else { marker }), gap(last), gap(last))
    }
}
