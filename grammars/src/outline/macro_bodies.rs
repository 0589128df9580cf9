//! Finds constructs that lie wholly inside a macro's definition, as in `#define STEP { a(); _Pragma("...")
//! b(); }`. Nothing can go around them at the call, but the macro can be given another definition for that
//! one call.

use rustc_hash::FxHashSet;

use super::sighting::{Found, Shape};
use crate::c::{Code, MARKER};
use crate::program::{self, Readings};
use crate::{MacroBody, Model, Obstacle, leading_word, words};

/// How many macros may lie between a call and the one that holds its constructs.
const DEEPEST_CALL: usize = 8;

fn is_inside(found: &Found) -> bool {
    matches!(found.shape, Err(Obstacle::InsideMacro))
}

pub(super) fn look_inside(readings: &Readings, code: &Code, all: &mut [Found]) {
    if !all.iter().any(is_inside) {
        return;
    }
    let (file, in_brackets) = (readings.context.source.text(), calls_in_round_brackets(code));
    for call in all.chunk_by_mut(|a, b| a.directive.span == b.directive.span) {
        let start = call[0].directive.span.start;
        // Brackets may be those of another macro's arguments, where a definition cannot be changed.
        let is_wanted = call.iter().any(is_inside) && !in_brackets.contains(&start);
        let holder = is_wanted.then(|| holder(readings, leading_word(&file[start..]), start, call.len(), 0));
        let Some((mut body, inner)) = holder.flatten() else { continue };
        for (found, inner) in call.iter_mut().zip(inner).filter(|(found, _)| is_inside(found)) {
            if let Some(shape) = inner.shape.ok().filter(|_| inner.directive.name() == found.directive.name())
            {
                body.opening = inner.opening;
                found.shape = Ok(Shape { in_macro: Some(body.clone()), ..shape });
            }
        }
    }
}

/// The offsets of the directives that stand between round brackets of the file's own.
fn calls_in_round_brackets(code: &Code) -> FxHashSet<usize> {
    let (text, mut depth, mut offsets) = (&code.text, 0usize, FxHashSet::default());
    for at in memchr::memchr3_iter(b'(', b')', MARKER, &text.bytes) {
        match text.bytes[at] {
            MARKER => offsets.extend((depth > 0).then(|| text.origin(at).start)),
            _ if text.is_expanded(at) => {}
            b'(' => depth += 1,
            _ => depth = depth.saturating_sub(1),
        }
    }
    offsets
}

/// The macro whose own text has all `count` directives, and those directives with their places in it.
fn holder(
    readings: &Readings,
    name: &[u8],
    offset: usize,
    count: usize,
    depth: usize,
) -> Option<(MacroBody, Vec<Found>)> {
    let preprocessor = readings.preprocessor()?;
    let definition = preprocessor.at(offset).certain_definition(name)?;
    let body = &definition.body;
    let code = Code::of_macro(body, preprocessor, offset);
    let found = super::c::regions(body, &code, &program::c::lower(&readings.context, body, &code, true));
    let first = &found.first().filter(|_| found.len() == count && depth < DEEPEST_CALL)?.directive.span;
    if found.iter().all(|it| it.directive.span == *first) && is_inside(&found[0]) {
        return holder(readings, leading_word(&body[first.start..]), offset, count, depth + 1);
    }
    // A parameter called `omp` or `acc` would change the text that is added.
    let parameters = definition.parameter_list();
    if words(parameters.as_bytes()).any(|word| Model::from_sentinel(word).is_some()) {
        return None;
    }
    let text = String::from_utf8(body.clone()).ok()?;
    Some((MacroBody { name: definition.name.clone(), parameters, text, opening: 0 }, found))
}
