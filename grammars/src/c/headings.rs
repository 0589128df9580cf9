//! Tells from the text before an opening brace whether statements follow it.

use bstr::ByteSlice;

use super::MARKER;
use super::repair::word_before;
use super::unknown_macros::is_name;
use crate::Span;
use crate::syntax::Mask;
use crate::text::Placed;

/// How far back the start of a heading is looked for.
const LONGEST_HEADING: usize = 4000;

/// The text from the end of the previous statement or declaration to a brace.
pub(super) struct Heading<'a> {
    text: &'a Placed,
    range: Span,
}

impl<'a> Heading<'a> {
    pub(super) fn before(text: &'a Placed, brace: usize) -> Heading<'a> {
        let from = brace.saturating_sub(LONGEST_HEADING);
        let previous = text.bytes[from..brace].rfind_byteset([b';', b'{', b'}', MARKER]);
        Heading { text, range: previous.map_or(from, |at| from + at + 1)..brace }
    }

    fn bytes(&self, range: &Span) -> &'a [u8] {
        &self.text.bytes[range.clone()]
    }

    fn word(&self, wanted: &[&str]) -> Option<Span> {
        self.text
            .words_in(self.range.clone())
            .find(|word| wanted.iter().any(|it| it.as_bytes() == self.bytes(word)))
    }

    /// Whether it is neither a lambda's nor a type's, and starts no value.
    pub(super) fn is_plain(&self) -> bool {
        self.bytes(&self.range).find_byteset(b"=[").is_none()
            && self.word(&["class", "enum", "struct", "union"]).is_none()
    }

    /// What follows its last closing bracket.
    fn tail(&self) -> Option<Span> {
        Some(self.range.start + self.bytes(&self.range).rfind_byte(b')')? + 1..self.range.end)
    }

    /// `is_in_block` says that the brace stands directly among statements.
    pub(super) fn opens_statements(&self, is_in_block: bool) -> bool {
        let follows_keyword = matches!(word_before(&self.text.bytes, self.range.end), "else" | "do" | "try");
        match self.bytes(&self.range).trim_ascii_end().last() {
            _ if self.word(&["namespace"]).is_some() => false,
            // The second brace of `{{1, 2}, {3, 4}}` opens values.
            None if self.range.start > 0 && self.text.bytes[self.range.start - 1] == b'{' => is_in_block,
            // `f() {`, `[&] {`, or a block after a statement or a directive.
            None | Some(b')' | b']') => true,
            Some(b':') => is_in_block,
            _ => follows_keyword || self.has_function_tail(is_in_block),
        }
    }

    /// `f() const {`, `f() -> int {` or `f() NOEXCEPT {`, but not `struct ALIGN(8) S {` or `S() : a{`.
    fn has_function_tail(&self, is_in_block: bool) -> bool {
        let Some(tail) = self.tail() else { return false };
        let bytes = self.bytes(&tail).trim_ascii();
        let first = self.text.words_in(tail).next().map(|word| self.bytes(&word));
        let is_sure = bytes.starts_with(b"->")
            || matches!(first, Some(b"const" | b"noexcept" | b"override" | b"mutable"));
        let may_be_values =
            bytes.starts_with(b",") || bytes.contains(&b'=') || bytes.replace("::", "").contains(&b':');
        let may_be_class = self.word(&["struct", "class", "union", "enum"]).is_some_and(|word| {
            // The word may be that of `template <class T>`.
            !self.bytes(&(word.end..self.range.end)).split_str("(").next().unwrap_or_default().contains(&b'>')
        });
        !may_be_values && (is_sure || !is_in_block && !may_be_class)
    }

    /// Blanks the macros in `f() NOEXCEPT {` and in `namespace q VISIBLE(default) {`.
    pub(super) fn macro_masks(&self, opens_statements: bool) -> Vec<Mask> {
        if let Some(keyword) = self.word(&["namespace"]) {
            let bracket =
                self.bytes(&(keyword.end..self.range.end)).find_byte(b'(').map(|at| keyword.end + at);
            let call = bracket.and_then(|at| self.text.words_in(keyword.end..at).last());
            return Vec::from_iter(call.map(|name| Mask::respelling(name.start..self.range.end, " ")));
        }
        let Some(tail) = self.tail().filter(|_| opens_statements) else { return Vec::new() };
        let type_start = ["->", "requires"].iter().filter_map(|it| self.bytes(&tail).find(it)).min();
        let words = self.text.words_in(tail.start..type_start.map_or(tail.end, |at| tail.start + at));
        let names = words.filter(|word| str::from_utf8(self.bytes(word)).is_ok_and(is_name));
        names.map(|name| Mask::respelling(name, " ")).collect()
    }
}
