//! Cuts preprocessed text into the pieces that are parsed one by one: each function's body, and the rest.

use super::headings::Heading;
use super::repair::{closing_bracket, word_after, word_before};
use super::unknown_macros::{HEADER, Surrounded};
use super::{Code, MARKER};
use crate::syntax::Mask;
use crate::{Span, is_word_byte, leading_word};

/// No real function lies in more namespaces and classes, and no real word in more brackets.
const DEEPEST_FUNCTION: usize = 64;

#[derive(Default)]
pub(crate) struct Pieces {
    /// In source order. The body of a lambda that is an argument lies inside another.
    pub(crate) bodies: Vec<Body>,
    /// In source order.
    masks: Vec<Mask>,
    /// The ends of the functions that lie in no class or namespace.
    pub(super) function_ends: Vec<usize>,
}

pub(crate) struct Body {
    /// With its braces.
    pub(crate) range: Span,
    /// Whether its braces do not add up, so that what lies inside what is a guess.
    pub(crate) is_guessed: bool,
}

struct Open {
    at: usize,
    bracket: u8,
    holds_statements: bool,
    body: Option<usize>,
}

struct Cutter<'a> {
    file: &'a [u8],
    code: &'a Code,
    pieces: Pieces,
    open: Vec<Open>,
    /// When the file's braces do not add up, the tokens in column 1, whose braces are trusted to end
    /// functions.
    margin: Vec<usize>,
}

impl Pieces {
    /// `is_macro` says that the text is a macro's, which stands among statements.
    pub(crate) fn new(file: &[u8], code: &Code, is_macro: bool) -> Pieces {
        let bytes = &code.text.bytes;
        let count = |brace: u8| memchr::memchr_iter(brace, bytes).count();
        let starts_line = |&at: &usize| !bytes[at].is_ascii_whitespace() && is_in_column_one(file, code, at);
        let margin = if count(b'{') == count(b'}') {
            Vec::new()
        } else {
            (0..bytes.len()).filter(starts_line).collect()
        };
        let mut cutter = Cutter { file, code, pieces: Pieces::default(), open: Vec::new(), margin };
        let mut at = 0;
        while let Some(&byte) = bytes.get(at) {
            let mut end = at + 1;
            match byte {
                b'(' | b'[' => {
                    cutter.open.push(Open { at, bracket: byte, holds_statements: false, body: None })
                }
                b')' | b']' => drop(cutter.open.pop_if(|open| open.bracket != b'{')),
                b';' => cutter.end_statement(),
                b'{' => cutter.open_brace(at),
                b'}' => cutter.close_brace(at),
                _ if is_word_byte(byte) => {
                    end = at + leading_word(&bytes[at..]).len();
                    cutter.mask_word(at..end, is_macro);
                }
                _ => {}
            }
            at = end;
        }
        cutter.close_from(0, bytes.len());
        cutter.pieces.masks.sort_by_key(|mask| mask.range.start);
        cutter.pieces
    }

    /// The index of the body whose opening brace is at `at`.
    pub(crate) fn body_at(&self, at: usize) -> Option<usize> {
        self.bodies.binary_search_by_key(&at, |body| body.range.start).ok()
    }

    /// The masks for parsing a body, or with `None` for parsing what is outside all bodies.
    pub(super) fn masks_for(&self, body: Option<usize>, range: &Span) -> Vec<Mask> {
        let own = &self.masks[self.masks.partition_point(|mask| mask.range.start < range.start)..];
        let own = own.iter().take_while(|mask| mask.range.start <= range.end);
        let first_inside = || self.bodies.partition_point(|body| body.range.start < range.start);
        let inner = self.bodies[body.map_or_else(first_inside, |index| index + 1)..].iter();
        let inner = inner.take_while(|body| body.range.start < range.end);
        // The braces that a body lacks at the end of the file are added when that body is parsed.
        let is_own = |mask: &&Mask| mask.range.start < range.end || body.is_some() && mask.range.is_empty();
        own.filter(is_own).cloned().chain(inner.map(|body| Mask::opaque(body.range.clone(), "{}"))).collect()
    }
}

fn is_in_column_one(file: &[u8], code: &Code, at: usize) -> bool {
    file[..code.text.origin(at).start].last().is_none_or(|&byte| byte == b'\n')
}

impl Cutter<'_> {
    fn mask_word(&mut self, range: Span, is_macro: bool) {
        /// Each macro before a statement nests that statement, so a longer run of them is cut.
        const LONGEST_RUN: usize = 8;
        let masks = &self.pieces.masks;
        if masks.last().is_some_and(|mask| range.start < mask.range.end) {
            return;
        }
        let run = masks.iter().rev().scan(range.start, |start, mask| {
            (mask.stand_in == HEADER && mask.range.end + 1 >= std::mem::replace(start, mask.range.start))
                .then_some(())
        });
        let word = Surrounded {
            file: self.file,
            text: &self.code.text,
            is_in_block: self.open.last().map_or(is_macro, |open| open.holds_statements),
            is_in_body: self
                .open
                .iter()
                .rev()
                .take(DEEPEST_FUNCTION)
                .find(|open| open.bracket == b'{')
                .is_some_and(|open| open.holds_statements),
            ends_long_run: run.count() >= LONGEST_RUN,
            range,
        };
        self.pieces.masks.extend(word.mask());
    }

    /// A bracket that is still open at a semicolon is half typed, unless it is that of a `for` or the like.
    fn end_statement(&mut self) {
        let bytes = &self.code.text.bytes;
        let is_loose = |open: &mut Open| {
            open.bracket != b'{' && !matches!(word_before(bytes, open.at), "for" | "if" | "switch")
        };
        while self.open.pop_if(is_loose).is_some() {}
    }

    fn open_brace(&mut self, at: usize) {
        let bytes = &self.code.text.bytes;
        let before = bytes[..at].iter().rposition(|&byte| byte != b' ');
        let is_in_block = self.open.last().is_some_and(|open| open.holds_statements);
        let follows_macro =
            self.pieces.masks.last().is_some_and(|mask| mask.range.end.checked_sub(1) == before);
        // A parameter list that is half typed must not swallow the functions after it.
        let is_unclosed = |open: &mut Open| {
            open.bracket == b'('
                && (is_in_column_one(self.file, self.code, at) || closing_bracket(bytes, open.at).is_none())
        };
        let is_outside_bodies = self.pieces.bodies.last().is_none_or(|body| body.range.end <= at);
        let unclosed = self.open.pop_if(|open| is_outside_bodies && is_unclosed(open));
        self.pieces.masks.extend(unclosed.iter().map(|open| Mask::opaque(open.at..at, "(x)")));
        let heading = Heading::before(&self.code.text, at);
        let is_known_to = unclosed.is_some() || is_in_block && follows_macro;
        let holds_statements = is_known_to || heading.opens_statements(is_in_block);
        if !is_known_to && !is_in_block {
            self.pieces.masks.extend(heading.macro_masks(holds_statements));
        }
        let body = (holds_statements && !is_in_block).then(|| {
            self.pieces.bodies.push(Body { range: at..bytes.len(), is_guessed: false });
            self.pieces.bodies.len() - 1
        });
        self.open.push(Open { at, bracket: b'{', holds_statements, body });
    }

    fn close_brace(&mut self, at: usize) {
        while self.open.pop_if(|open| open.bracket != b'{').is_some() {}
        let next_in_margin = self.margin.get(self.margin.partition_point(|&token| token < at)).copied();
        let function = || self.open.iter().take(DEEPEST_FUNCTION).position(|open| open.body.is_some());
        match next_in_margin
            .filter(|&next| self.code.text.bytes[next] == b'}')
            .and_then(|it| Some((it, function()?)))
        {
            // A `}` in column 1 ends the function, whatever is still open in it.
            Some((next, depth)) if next == at => self.close_from(depth + 1, at),
            // This one would end the function, but the next code in column 1 is the `}` that does.
            Some((_, depth)) if depth + 1 == self.open.len() => {
                self.doubt();
                return self.pieces.masks.push(Mask::respelling(at..at + 1, " "));
            }
            _ => {}
        }
        // A directive may be the whole body of an `if`, which the grammar then sees without one.
        let follows_marker = self.code.text.bytes[..at].iter().rfind(|&&byte| byte != b' ') == Some(&MARKER);
        if follows_marker && self.open.last().is_some_and(|open| open.holds_statements) {
            self.pieces.masks.push(Mask::insertion(at, ";"));
        }
        if let Some(body) = self.open.pop().and_then(|open| open.body) {
            self.pieces.bodies[body].range.end = at + 1;
            self.mask_semicolon_after(body);
            // In a file that is included into a function, a statement may go on after its block.
            let goes_on = matches!(word_after(&self.code.text.bytes, at + 1).0, "else" | "while" | "catch");
            self.pieces.function_ends.extend((self.open.is_empty() && !goes_on).then_some(at + 1));
        }
    }

    /// In `int f() {};` the C++ grammar would take the body for an initialiser. A lambda needs its `;`.
    fn mask_semicolon_after(&mut self, body: usize) {
        let (bytes, range) = (&self.code.text.bytes, &self.pieces.bodies[body].range);
        let next = bytes.len() - bytes[range.end..].trim_ascii_start().len();
        let is_function = || self.open.is_empty() && Heading::before(&self.code.text, range.start).is_plain();
        if bytes.get(next) == Some(&b';') && is_function() {
            self.pieces.masks.push(Mask::respelling(next..next + 1, " "));
        }
    }

    /// Makes up the braces that close all but the outermost `depth` brackets.
    fn close_from(&mut self, depth: usize, at: usize) {
        if self.open.len() > depth {
            self.doubt();
        }
        for open in self.open.drain(depth..).filter(|open| open.bracket == b'{') {
            self.pieces.masks.push(Mask::insertion(at, "}"));
            open.body.into_iter().for_each(|body| self.pieces.bodies[body].range.end = at);
        }
    }

    fn doubt(&mut self) {
        self.open
            .iter()
            .filter_map(|open| open.body)
            .for_each(|body| self.pieces.bodies[body].is_guessed = true);
    }
}
