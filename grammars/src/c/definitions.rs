//! Finds constructs that lie wholly inside a macro's definition, as in `#define STEP { a(); _Pragma("...") b(); }`.
//! Nothing can go around them at the call, but the macro can be given another definition for that one call.

use super::statements;
use super::tokens::Stream;
use crate::pass::{Found, Shape};
use crate::preprocessor::{Configuration, Expander, Macros};
use crate::{Language, MacroBody, Model, Obstacle, leading_word, words};

pub(super) struct Finder<'a> {
    pub(super) language: Language,
    pub(super) macros: &'a Macros<'a>,
    pub(super) configuration: &'a Configuration<'a>,
}

impl Finder<'_> {
    /// `call` holds all the directives that one macro call in the file expands to.
    pub(super) fn look_inside(&self, text: &[u8], call: &mut [Found]) {
        let is_inside = |found: &Found| matches!(found.shape, Err(Obstacle::InsideMacro));
        if !call.iter().any(is_inside) {
            return;
        }
        let start = call[0].directive.span.start;
        let Some((mut body, inner)) = self.holder(leading_word(&text[start..]), start, call.len(), 0) else {
            return;
        };
        for (found, inner) in call.iter_mut().zip(inner).filter(|(found, _)| is_inside(found)) {
            if let Some(shape) = inner.shape.ok().filter(|_| inner.directive.name() == found.directive.name())
            {
                body.opening = inner.opening;
                found.shape = Ok(Shape { in_macro: Some(body.clone()), ..shape });
            }
        }
    }

    /// The macro whose own text has all `count` directives, and those directives with their places in it.
    fn holder(
        &self,
        name: &[u8],
        offset: usize,
        count: usize,
        depth: usize,
    ) -> Option<(MacroBody, Vec<Found>)> {
        let definition = Expander::new(self.macros, self.configuration, offset).certain_definition(name)?;
        let body = &definition.body;
        let stream = Stream::of_macro(body, self.language, self.macros, self.configuration, offset);
        let found =
            Some(statements::attach(body, stream)).filter(|found| found.len() == count && depth < 8)?;
        let first = &found[0].directive.span;
        if found.iter().all(|it| it.directive.span == *first)
            && matches!(found[0].shape, Err(Obstacle::InsideMacro))
        {
            return self.holder(leading_word(&body[first.start..]), offset, count, depth + 1);
        }
        // A parameter called `omp` or `acc` would change the text that is added.
        let parameters = definition.parameter_list();
        if words(parameters.as_bytes()).any(|word| Model::from_sentinel(word).is_some()) {
            return None;
        }
        let text = String::from_utf8(body.clone()).ok()?;
        Some((MacroBody { name: definition.name.clone(), parameters, text, opening: 0 }, found))
    }
}
