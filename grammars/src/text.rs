//! Joined and preprocessed text, in which each byte knows its place in the file.

use crate::program::Name;
use crate::{Model, Span, leading_word};

/// Marks a [`Place`] that is an index into the macro calls. Files are far smaller than this.
const IN_CALL: u32 = 1 << 31;

#[derive(Clone, Default)]
pub(crate) struct Placed {
    pub(crate) bytes: Vec<u8>,
    places: Vec<Place>,
    calls: Vec<Span>,
}

/// Where a byte comes from: an offset in the file, or the whole of a macro call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Place(u32);

/// A name or another single token, in lower case for Fortran.
#[derive(Clone, Debug)]
pub(crate) struct Word {
    pub(crate) text: Name,
    /// All the words that one macro call gives have its whole span.
    pub(crate) span: Span,
    pub(crate) is_expanded: bool,
}

/// A directive before it is parsed, which needs the scope that it stands in.
pub(crate) struct DirectiveText {
    pub(crate) model: Model,
    /// What follows the sentinel, joined and without comments.
    pub(crate) text: Placed,
    /// Its sentinel, or all of it if it is expanded.
    pub(crate) sentinel: Span,
    /// Its whole lines, or the whole of a `_Pragma`, a macro call or an attribute.
    pub(crate) whole: Span,
    pub(crate) is_expanded: bool,
    /// The line that should have continued it after an `&`, and does not.
    pub(crate) cut_off_by: Option<Span>,
    /// The `#if` expression under which a macro expands to it.
    pub(crate) condition: Option<String>,
}

impl Place {
    pub(crate) fn at(offset: usize) -> Place {
        Place(offset as u32)
    }
}

impl Placed {
    /// Text that has no place in any file.
    pub(crate) fn loose(bytes: &[u8]) -> Placed {
        let mut text = Placed::default();
        let nowhere = text.call(0..0);
        text.extend(bytes, nowhere);
        text
    }

    pub(crate) fn len(&self) -> usize {
        self.bytes.len()
    }

    /// The place for all the text that the macro call at `span` gives.
    pub(crate) fn call(&mut self, span: Span) -> Place {
        if self.calls.last() != Some(&span) {
            self.calls.push(span);
        }
        Place((self.calls.len() - 1) as u32 | IN_CALL)
    }

    pub(crate) fn push(&mut self, byte: u8, place: Place) {
        self.bytes.push(byte);
        self.places.push(place);
    }

    pub(crate) fn extend(&mut self, bytes: &[u8], place: Place) {
        self.bytes.extend_from_slice(bytes);
        self.places.resize(self.bytes.len(), place);
    }

    /// Adds bytes that stand in the file from `start` on.
    pub(crate) fn copy(&mut self, bytes: &[u8], start: usize) {
        self.bytes.extend_from_slice(bytes);
        self.places.extend((start..start + bytes.len()).map(Place::at));
    }

    /// Adds a byte that only parts what is before it from what follows.
    pub(crate) fn separate(&mut self, byte: u8) {
        self.push(byte, self.places.last().copied().unwrap_or(Place(0)));
    }

    /// Rewrites the text from `start` on without blanks, but for one before each of `blanks`. Those are in
    /// order, and count the bytes that are kept.
    pub(crate) fn respace(&mut self, start: usize, blanks: &[usize]) {
        let (bytes, places) = (self.bytes.split_off(start), self.places.split_off(start));
        let mut blanks = blanks.iter().peekable();
        let kept = bytes.into_iter().zip(places).filter(|(byte, _)| !byte.is_ascii_whitespace());
        for (count, (byte, place)) in kept.enumerate() {
            while blanks.next_if_eq(&&count).is_some() {
                self.push(b' ', place);
            }
            self.push(byte, place);
        }
    }

    pub(crate) fn is_expanded(&self, at: usize) -> bool {
        self.places.get(at).is_some_and(|place| place.0 & IN_CALL != 0)
    }

    /// The bytes of the file that the byte at `at` stands for.
    pub(crate) fn origin(&self, at: usize) -> Span {
        match self.places.get(at).or(self.places.last()) {
            Some(place) if place.0 & IN_CALL != 0 => self.calls[(place.0 & !IN_CALL) as usize].clone(),
            Some(place) => place.0 as usize..place.0 as usize + 1,
            None => 0..0,
        }
    }

    /// The bytes of the file that a range stands for.
    pub(crate) fn span(&self, range: &Span) -> Span {
        let start = self.origin(range.start).start;
        start..if range.is_empty() { start } else { self.origin(range.end - 1).end.max(start) }
    }

    pub(crate) fn word(&self, range: &Span) -> Word {
        Word {
            text: Name::from_utf8_lossy(&self.bytes[range.clone()]),
            span: self.span(range),
            is_expanded: self.is_expanded(range.start),
        }
    }

    /// The ranges of the words and numbers in a range.
    pub(crate) fn words_in(&self, range: Span) -> impl Iterator<Item = Span> {
        let mut at = range.start;
        std::iter::from_fn(move || {
            at += self.bytes[at..range.end].iter().position(|&byte| crate::is_word_byte(byte))?;
            let start = at;
            at += leading_word(&self.bytes[at..range.end]).len();
            Some(start..at)
        })
    }
}

impl DirectiveText {
    /// From the sentinel to the last token.
    pub(crate) fn span(&self) -> Span {
        let length = self.text.bytes.trim_ascii_end().len();
        let end = if length == 0 { 0 } else { self.text.origin(length - 1).end };
        self.sentinel.start..end.max(self.sentinel.end)
    }
}
