//! Blanks mean nothing in fixed form: `DO10I=1,N` is a loop, and `G O T O` a keyword. The grammar needs them
//! after keywords and nowhere else, so each statement is spelt that way.

use super::roles::{Role, Roles, closing_bracket, construct_name, is_assignment};

/// The keywords that a name or a number may follow. Each comes before any that it starts with.
const KEYWORDS: &[&str] = &[
    "abstract interface",
    "allocatable",
    "assign",
    "asynchronous",
    "automatic",
    "backspace",
    "blockdata",
    "call",
    "case default",
    "change team",
    "class default",
    "common",
    "contiguous",
    "cycle",
    "data",
    "dimension",
    "elsewhere",
    "elseif",
    "else",
    "endassociate",
    "endblock",
    "endcritical",
    "enddo",
    "endfile",
    "endforall",
    "endif",
    "endinterface",
    "endselect",
    "endtype",
    "endwhere",
    "entry",
    "enumerator",
    "error stop",
    "exit",
    "external",
    "flush",
    "goto",
    "import",
    "include",
    "interface",
    "intrinsic",
    "module procedure",
    "module",
    "optional",
    "pause",
    "pointer",
    "print",
    "private",
    "procedure",
    "program",
    "protected",
    "public",
    "read",
    "return",
    "rewind",
    "save",
    "stop",
    "target",
    "type",
    "use",
    "value",
    "volatile",
];
const TYPES: &[&str] =
    &["integer", "real", "doubleprecision", "doublecomplex", "complex", "logical", "character", "byte"];
const QUALIFIERS: &[&str] = &["recursive", "pure", "impure", "elemental", "module"];

/// Where a statement that has no blanks needs them, in order.
pub(super) fn blanks(text: &[u8], role: Role, roles: &Roles) -> Vec<usize> {
    let mut spacer =
        Spacer { text, at: construct_name(text).map_or(0, |name| name.len() + 1), blanks: Vec::new() };
    match (role, (role == Role::Heading).then(|| roles.keyword_of_heading(text)).flatten()) {
        (Role::Assignment | Role::Unread | Role::EndUnit, _) => {}
        (Role::Heading, Some(keyword)) => {
            while spacer.at < keyword.start && (spacer.keyword(QUALIFIERS) || spacer.type_name()) {}
            spacer.blanks.extend([keyword.start, keyword.end]);
        }
        (Role::Do { .. }, _) => {
            spacer.keyword(&["do"]);
            spacer.digits();
        }
        _ => spacer.statement(),
    }
    spacer.blanks.sort_unstable();
    spacer.blanks
}

struct Spacer<'a> {
    text: &'a [u8],
    at: usize,
    blanks: Vec<usize>,
}

impl Spacer<'_> {
    fn rest(&self) -> &[u8] {
        &self.text[self.at..]
    }

    fn statement(&mut self) {
        if let Some(condition) = self.rest().strip_prefix(b"if(") {
            self.at += "if(".len() + closing_bracket(condition);
        }
        if is_assignment(self.rest()) {
            return;
        }
        self.keyword(&["implicit"]);
        if !self.type_name() {
            self.keyword(KEYWORDS);
        }
    }

    /// Steps over the first of the keywords that stands here, and returns whether one does.
    fn keyword(&mut self, keywords: &[&str]) -> bool {
        let stands_here = |keyword: &&&str| {
            keyword
                .split(' ')
                .try_fold(self.rest(), |rest, word| rest.strip_prefix(word.as_bytes()))
                .is_some()
        };
        let Some(keyword) = keywords.iter().find(stands_here) else { return false };
        for word in keyword.split(' ') {
            self.at += word.len();
            self.blanks.push(self.at);
        }
        true
    }

    fn digits(&mut self) {
        self.at += self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.blanks.push(self.at);
    }

    /// `real*8d1` declares `d1`.
    fn type_name(&mut self) -> bool {
        let is_type = self.keyword(TYPES);
        if is_type && self.rest().starts_with(b"*") {
            self.at += 1;
            self.digits();
        }
        is_type
    }
}
