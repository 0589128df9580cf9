//! Parses a piece of C or C++, and masks what the grammar does not know until the rest parses.
//!
//! A tree with an error in it may be wrong well beyond the error. So the brackets or the statement around
//! each error are hidden, and the piece is parsed again.

use super::unknown_macros::is_name;
use super::{Code, MARKER, Pieces};
use crate::syntax::{Grammar, Mask, Node, Tree, Trees};
use crate::{Span, is_word_byte, leading_word};

/// A round hides every error that it sees, so real code needs two or three.
const MOST_ROUNDS: usize = 6;

/// How far the other end of a bracket or a statement is looked for. It keeps half-typed code linear.
const LONGEST_STATEMENT: usize = 20_000;

impl Pieces {
    pub(crate) fn parse_body<'a>(
        &self,
        trees: &Trees,
        grammar: Grammar,
        code: &'a Code,
        index: usize,
    ) -> Option<Tree<'a>> {
        self.parse(trees, grammar, code, self.bodies[index].range.clone(), Some(index))
    }

    /// The trees of what is outside all bodies, in order. Where there are errors, it is cut after each
    /// function.
    pub(crate) fn parse_outside<'a>(&self, trees: &Trees, grammar: Grammar, code: &'a Code) -> Vec<Tree<'a>> {
        let whole = 0..code.text.len();
        if let Some(tree) = trees.strict(grammar, &code.text, whole.clone(), self.masks_for(None, &whole)) {
            return vec![tree];
        }
        let cuts: Vec<usize> =
            [0].into_iter().chain(self.function_ends.iter().copied()).chain([whole.end]).collect();
        cuts.windows(2).filter_map(|pair| self.parse(trees, grammar, code, pair[0]..pair[1], None)).collect()
    }

    fn parse<'a>(
        &self,
        trees: &Trees,
        grammar: Grammar,
        code: &'a Code,
        range: Span,
        body: Option<usize>,
    ) -> Option<Tree<'a>> {
        let mut masks = self.masks_for(body, &range);
        let mut hidden: Vec<Span> = Vec::new();
        for round in 1.. {
            let tree = trees.recovering(grammar, &code.text, range.clone(), masks.clone())?;
            if !tree.root().has_error() || round == MOST_ROUNDS {
                return Some(tree);
            }
            let piece = Piece {
                bytes: &code.text.bytes,
                range: range.clone(),
                is_body: body.is_some(),
                hidden: &hidden,
            };
            let added: Vec<Mask> = tree
                .root()
                .descendants()
                .filter_map(error_offset)
                .filter_map(|at| piece.mask_at(at))
                .collect();
            if added.is_empty() {
                return Some(tree);
            }
            hidden.extend(added.iter().map(|mask| mask.range.clone()));
            hidden.sort_by_key(|range| (range.start, range.end));
            masks.extend(added);
        }
        None
    }
}

/// Where the grammar was lost, if the node is an error. A missing semicolon alone does not mislead it.
fn error_offset(node: Node) -> Option<usize> {
    match node.kind() {
        "ERROR" => {
            let is_whole =
                |child: &Node| child.kind().ends_with("statement") || child.kind().ends_with("declaration");
            let last_whole = node.children().filter(is_whole).last().filter(|child| child.end() < node.end());
            Some(last_whole.map_or(node.start(), |child| child.end() + 1))
        }
        kind => (node.is_missing() && kind != ";").then(|| node.start().saturating_sub(1)),
    }
}

struct Piece<'a> {
    bytes: &'a [u8],
    range: Span,
    is_body: bool,
    /// What earlier rounds have hidden, in order.
    hidden: &'a [Span],
}

impl Piece<'_> {
    fn is_new(&self, range: &Span) -> bool {
        let is_inside = self.range.start <= range.start && range.end <= self.range.end;
        let was_tried =
            self.hidden.binary_search_by_key(&(range.start, range.end), |it| (it.start, it.end)).is_ok();
        !range.is_empty() && is_inside && !was_tried
    }

    fn mask_at(&self, at: usize) -> Option<Mask> {
        let at = at.clamp(self.range.start, self.range.end.saturating_sub(1));
        let in_brackets = opening_bracket(self.bytes, at).and_then(|open| {
            let stand_in = match word_before(self.bytes, open) {
                "for" => ";;",
                _ => "x",
            };
            Some(Mask::opaque(open + 1..closing_bracket(self.bytes, open)?, stand_in))
        });
        let range = self.statement_at(at);
        let value = || {
            let statement = self.bytes[range.clone()].strip_suffix(b";")?;
            let equals =
                statement.iter().position(|byte| b"=(".contains(byte)).filter(|&it| statement[it] == b'=')?;
            Some(Mask::opaque(range.start + equals + 1..range.end - 1, "x"))
        };
        in_brackets.into_iter().chain(value()).find(|mask| self.is_new(&mask.range)).or_else(|| {
            let is_heading = !self.is_body && self.bytes[range.end..].trim_ascii_start().starts_with(b"{");
            self.is_new(&range).then(|| Mask::opaque(range.clone(), if is_heading { "int x()" } else { ";" }))
        })
    }

    /// The simple statement around an offset, without an `if (...)` or the like before it.
    fn statement_at(&self, at: usize) -> Span {
        let bytes = self.bytes;
        let mut start = at;
        while start > self.range.start.max(at.saturating_sub(LONGEST_STATEMENT)) {
            let open = (bytes[start - 1] == b')').then(|| opening_bracket(bytes, start - 1)).flatten();
            let ends_header = open
                .is_some_and(|open| matches!(word_before(bytes, open), "if" | "for" | "while" | "switch"));
            let ends_keyword = bytes[start - 1] == b' ' && matches!(word_before(bytes, start), "else" | "do");
            if ends_header || ends_keyword || matches!(bytes[start - 1], b';' | b'{' | b'}' | MARKER) {
                break;
            }
            start = open.unwrap_or(start - 1);
        }
        let mut end = start;
        while end < self.range.end.min(at + LONGEST_STATEMENT) && !matches!(bytes[end], b'{' | b'}' | MARKER)
        {
            end = (bytes[end] == b'(').then(|| closing_bracket(bytes, end)).flatten().unwrap_or(end) + 1;
            if bytes[end - 1] == b';' {
                break;
            }
        }
        let statement = &bytes[start..end];
        let start = end - statement.trim_ascii_start().len();
        start..start + statement.trim_ascii().len()
    }
}

/// The `(` that is open at `at`, within the innermost braces.
fn opening_bracket(bytes: &[u8], at: usize) -> Option<usize> {
    let mut depth = 0;
    for position in (at.saturating_sub(LONGEST_STATEMENT)..at).rev() {
        match bytes[position] {
            b')' | b'}' => depth += 1,
            b'(' | b'{' if depth > 0 => depth -= 1,
            b'(' => return Some(position),
            b'{' => break,
            _ => {}
        }
    }
    None
}

/// The `)` for the `(` at `open`.
pub(super) fn closing_bracket(bytes: &[u8], open: usize) -> Option<usize> {
    let mut depth = 0;
    let length = bytes[open..].iter().take(LONGEST_STATEMENT).position(|byte| {
        depth += i32::from(matches!(byte, b'(' | b'{')) - i32::from(matches!(byte, b')' | b'}'));
        depth == 0
    });
    length.map(|length| open + length).filter(|&close| bytes[close] == b')')
}

/// The word that only blanks part from `at`, which is empty if there is none.
pub(super) fn word_before(bytes: &[u8], at: usize) -> &str {
    let end = bytes[..at].iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1);
    let start = bytes[..end].iter().rposition(|&byte| !is_word_byte(byte)).map_or(0, |last| last + 1);
    str::from_utf8(&bytes[start..end]).unwrap_or("x")
}

/// The same after `at`, with its range.
pub(crate) fn word_after(bytes: &[u8], at: usize) -> (&str, Span) {
    let start = at + bytes[at..].iter().take_while(|&&byte| byte == b' ').count();
    let word = leading_word(&bytes[start..]);
    (str::from_utf8(word).unwrap_or("x"), start..start + word.len())
}

/// The `name` of `name(...) {`, where the brace is at `at`.
pub(crate) fn name_before_parameters(bytes: &[u8], at: usize) -> Option<Span> {
    let name_before = |at: usize| {
        let close = bytes[..at].trim_ascii_end().strip_suffix(b")")?.len();
        let end = bytes[..opening_bracket(bytes, close)?].trim_ascii_end().len();
        let name = word_before(bytes, end);
        is_name(name).then(|| end - name.len()..end)
    };
    // In `f() NOEXCEPT_IF(x) {`, the last name is a macro's.
    name_before(at).map(|last| name_before(last.start).unwrap_or(last))
}
