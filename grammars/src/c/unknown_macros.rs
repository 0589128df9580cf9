//! Masks for the words that would mislead the grammar. Most are macros from headers that were not found.

use super::MARKER;
use super::names::{builtin_type, is_keyword, is_qualifier, starts_statement};
use super::repair::{closing_bracket, word_after, word_before};
use crate::Span;
use crate::syntax::Mask;
use crate::text::Placed;

/// What the grammar sees for a macro that stands before a statement. It takes that statement as its body.
pub(super) const HEADER: &str = "while(0)";
/// The same before a declaration, which cannot be a body.
const WHOLE_STATEMENT: &str = "while(0);";

/// A word of the preprocessed text, with the file that it comes from.
pub(super) struct Surrounded<'a> {
    pub(super) file: &'a [u8],
    pub(super) text: &'a Placed,
    pub(super) range: Span,
    /// Whether it stands directly in a block of statements.
    pub(super) is_in_block: bool,
    /// The same, or in round brackets there.
    pub(super) is_in_body: bool,
    /// Whether many macros stand before it, with no statement between them.
    pub(super) ends_long_run: bool,
}

pub(crate) fn is_capitals(word: &str) -> bool {
    word.len() > 2 && !word.bytes().any(|byte| byte.is_ascii_lowercase())
}

pub(super) fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| !first.is_ascii_digit()) && !is_keyword(word)
}

impl Surrounded<'_> {
    pub(super) fn mask(&self) -> Option<Mask> {
        let bytes = &self.text.bytes;
        let word = str::from_utf8(&bytes[self.range.clone()]).ok()?;
        let (previous, (next, next_range)) =
            (word_before(bytes, self.range.start), word_after(bytes, self.range.end));
        let is_real = |word: &str| matches!(word, "float" | "double");
        match word {
            "_Complex" | "complex" if is_real(next) => {
                Some(Mask::respelling(self.range.start..next_range.end, "T"))
            }
            _ if is_real(word)
                && matches!(next, "_Complex" | "complex")
                && !self.is_last_word(&next_range) =>
            {
                Some(Mask::respelling(self.range.start..next_range.end, "T"))
            }
            "__attribute__" | "__attribute" if bytes.get(next_range.start) == Some(&b'(') => {
                Some(Mask::respelling(self.range.start..closing_bracket(bytes, next_range.start)? + 1, " "))
            }
            "_Thread_local" => Some(Mask::respelling(self.range.clone(), "thread_local")),
            "restrict" | "__restrict" | "__restrict__" | "__host__" | "__device__" | "__global__" => {
                (!next.is_empty() || self.byte_before() == Some(b']'))
                    .then(|| Mask::respelling(self.range.clone(), " "))
            }
            _ if next.is_empty()
                && bytes.get(next_range.start) == Some(&b'(')
                && self.is_amid_syntax(word, previous) =>
            {
                Some(Mask::respelling(self.range.clone(), " "))
            }
            _ if self.starts_lambda(word, previous, next_range.start) => {
                Some(Mask::respelling(self.range.clone(), "[]"))
            }
            _ => self.statement_header(word, previous).or_else(|| self.decoration(word, previous)),
        }
    }

    /// `double complex;` declares a variable of that name.
    fn is_last_word(&self, range: &Span) -> bool {
        matches!(self.text.bytes[range.end..].trim_ascii_start().first(), Some(b';' | b'=' | b'['))
    }

    fn byte_before(&self) -> Option<u8> {
        self.text.bytes[..self.range.start].iter().rfind(|&&byte| byte != b' ').copied()
    }

    /// `if UNLIKELY (n)` or `[=] DEVICE (int i)`.
    fn is_amid_syntax(&self, word: &str, previous: &str) -> bool {
        (previous == "if" || self.byte_before() == Some(b']')) && is_name(word)
    }

    /// `f(n, KOKKOS_LAMBDA(int i) { ... })`. `open` is where its bracket would be.
    fn starts_lambda(&self, word: &str, previous: &str, open: usize) -> bool {
        let bytes = &self.text.bytes;
        let is_value = match self.byte_before() {
            Some(b'(' | b',') => self.is_in_body,
            before => before == Some(b'=') || previous == "return",
        };
        let has_body = |close: usize| bytes[close + 1..].trim_ascii_start().starts_with(b"{");
        is_value
            && bytes.get(open) == Some(&b'(')
            && is_capitals(word)
            && closing_bracket(bytes, open).is_some_and(has_body)
    }

    /// `EACH(i, n) { ... }`, `WORK(a) g();` or `PARALLEL for (...)`.
    fn statement_header(&self, word: &str, previous: &str) -> Option<Mask> {
        let may_start_statement = matches!(previous, "else" | "do")
            || matches!(self.byte_before(), None | Some(b';' | b'{' | b'}' | b':' | b')' | MARKER));
        if !self.is_in_block || !may_start_statement {
            return None;
        }
        let bytes = &self.text.bytes;
        let skip_blanks = |from: usize| from + bytes[from..].iter().take_while(|&&byte| byte == b' ').count();
        let has_arguments = bytes.get(skip_blanks(self.range.end)) == Some(&b'(');
        let end = if has_arguments {
            closing_bracket(bytes, skip_blanks(self.range.end))? + 1
        } else {
            self.range.end
        };
        let (next, next_range) = word_after(bytes, end);
        let ends_its_line = || {
            let gap = self.text.origin(end - 1).end..self.text.origin(next_range.start).start;
            self.file.get(gap).is_some_and(|gap| gap.contains(&b'\n'))
        };
        let stands_before_statement = match *bytes.get(skip_blanks(end))? {
            MARKER => true,
            b'{' => has_arguments || is_capitals(word),
            _ if next.is_empty() || matches!(next, "and" | "or" | "xor" | "else") => false,
            _ => has_arguments || starts_statement(next) || is_capitals(word) && ends_its_line(),
        };
        let is_before_declaration = builtin_type(next).is_some() || is_qualifier(next) || next == "struct";
        let stand_in = if is_before_declaration || self.ends_long_run { WHOLE_STATEMENT } else { HEADER };
        (stands_before_statement && is_name(word)).then(|| Mask::opaque(self.range.start..end, stand_in))
    }

    /// A macro among the words of a declaration.
    fn decoration(&self, word: &str, previous: &str) -> Option<Mask> {
        let (next, next_range) = word_after(&self.text.bytes, self.range.end);
        if next.is_empty() || !is_name(word) {
            return None;
        }
        let is_after_type =
            builtin_type(previous).is_some() || matches!(self.byte_before(), Some(b'*' | b'&'));
        // Of the two names in `double *RESTRICT p` or `int a ALIGNED`, the one in capitals is the macro.
        let masked = match is_after_type && is_name(next) {
            true if is_capitals(next) && !is_capitals(word) => Some(next_range),
            true => Some(self.range.clone()),
            false => self.is_before_type().then(|| self.range.clone()),
        };
        masked.map(|range| Mask::respelling(range, " "))
    }

    /// `EXPORT int f()`, `INLINE static ...` or `INLINE const real *g()`.
    fn is_before_type(&self) -> bool {
        let bytes = &self.text.bytes;
        let (next, range) = match word_after(bytes, self.range.end) {
            ("static" | "inline" | "extern" | "struct" | "template" | "constexpr", _) => return true,
            ("const", range) => word_after(bytes, range.end),
            other => other,
        };
        let signs = bytes[range.end..].iter().take_while(|byte| b" *&".contains(byte)).count();
        builtin_type(next).is_some() || is_name(next) && is_name(word_after(bytes, range.end + signs).0)
    }
}
