//! Tells as much about a statement as it takes to cut a file into units and to mask what the grammar would
//! misread. It looks at the text without blanks, so that both source forms read alike.

use bstr::ByteSlice;

use crate::leading_word;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// An index into the file's directives.
    Directive(usize),
    /// A directive's continuation line that continues nothing.
    Orphan,
    /// Any code, directives too: an include, or a line that a template computes.
    Include,
    /// A statement that opens and closes nothing, and of which a template computes a part.
    Computed,
    Assignment,
    /// Any other statement that opens and closes nothing, and whether a timer's place can depend on it.
    Simple {
        steers: bool,
    },
    /// A FORMAT, or a component or binding of a type, which is left out of its unit's tree.
    Unread,
    /// With its terminal label.
    Do {
        label: Option<u32>,
        plain: &'static str,
    },
    /// Any other statement that opens, continues or closes a construct, with its plainest spelling.
    Nesting(&'static str),
    Heading,
    Contains,
    EndUnit,
}

pub(super) const INTERFACE: Role = Role::Nesting("interface\n");
pub(super) const END_INTERFACE: Role = Role::Nesting("endinterface\n");
pub(super) const END_DO: Role = Role::Nesting("enddo\n");
pub(crate) const BLOCK: Role = Role::Nesting("block\n");

const PLAIN_CONCURRENT: &str = "do concurrent(x=1:1)\n";

impl Role {
    pub(crate) fn is_concurrent_loop(self) -> bool {
        matches!(self, Role::Do { plain: PLAIN_CONCURRENT, .. })
    }
}

/// How a statement of a construct starts, and its plainest spelling.
const NESTING: &[(&str, &str)] = &[
    ("elseif(", "elseif(x)then\n"),
    ("elsewhere", "elsewhere\n"),
    ("else", "else\n"),
    ("endif", "endif\n"),
    ("enddo", "enddo\n"),
    ("selectcase(", "selectcase(x)\n"),
    ("selecttype(", "selectcase(x)\n"),
    ("selectrank(", "selectcase(x)\n"),
    ("case(", "case(x)\n"),
    ("casedefault", "case(x)\n"),
    ("typeis(", "case(x)\n"),
    ("classis(", "case(x)\n"),
    ("classdefault", "case(x)\n"),
    ("rank(", "case(x)\n"),
    ("rankdefault", "case(x)\n"),
    ("endselect", "endselect\n"),
    ("endwhere", "endwhere\n"),
    ("endforall", "endforall\n"),
    ("endblock", "endblock\n"),
    ("associate(", "associate(x=>x)\n"),
    ("endassociate", "endassociate\n"),
    ("critical(", "critical\n"),
    ("endcritical", "endcritical\n"),
    ("changeteam(", "critical\n"),
    ("endteam", "endcritical\n"),
    ("enum,", ""),
    ("enumerator", ""),
    ("endenum", ""),
];

/// Fortran reserves no word, so what a statement is depends on those before it.
#[derive(Default)]
pub(super) struct Roles {
    /// Whether a unit has opened since the last place where one could. Until then `real functional(n)`
    /// starts a function, and afterwards it declares an array.
    in_unit: bool,
    in_type: bool,
    open_interfaces: usize,
    /// How many units have had their CONTAINS, and not yet their END.
    open_hosts: usize,
}

impl Roles {
    pub(super) fn of(&mut self, text: &[u8]) -> Role {
        if is_assignment(text) {
            return Role::Assignment;
        }
        let text = &text[construct_name(text).map_or(0, |name| name.len() + 1)..];
        self.of_unit(text).or_else(|| self.of_type(text)).or_else(|| of_construct(text)).unwrap_or_else(
            || {
                match text {
                    _ if super::is_include(text) => Role::Include,
                    _ if text.starts_with(b"format(") => Role::Unread,
                    // The list of an interface's procedures is no statement anywhere else.
                    _ if self.open_interfaces > 0 && !self.in_unit => Role::Nesting(""),
                    _ => Role::Simple { steers: steers(text) },
                }
            },
        )
    }

    fn of_unit(&mut self, text: &[u8]) -> Option<Role> {
        let units = ["program", "module", "submodule", "subroutine", "function", "procedure", "blockdata"];
        let role = match text.strip_prefix(b"end") {
            Some(rest) if rest.is_empty() || units.iter().any(|unit| rest.starts_with_str(unit)) => {
                Role::EndUnit
            }
            Some(rest) if rest.starts_with(b"interface") => END_INTERFACE,
            _ if text == b"contains" && !self.in_type => Role::Contains,
            _ if text.strip_prefix(b"abstract").unwrap_or(text).starts_with(b"interface") => INTERFACE,
            _ if !self.in_unit && self.is_heading(text) => Role::Heading,
            _ => return None,
        };
        self.open_hosts = match role {
            Role::Contains => self.open_hosts + 1,
            Role::EndUnit if !self.in_unit => self.open_hosts.saturating_sub(1),
            _ => self.open_hosts,
        };
        self.open_interfaces = match role {
            INTERFACE => self.open_interfaces + 1,
            END_INTERFACE => self.open_interfaces.saturating_sub(1),
            Role::Contains => 0,
            _ => self.open_interfaces,
        };
        (self.in_unit, self.in_type) = (matches!(role, Role::Heading | END_INTERFACE), false);
        Some(role)
    }

    /// Where a heading has SUBROUTINE or FUNCTION, unless that is only part of a name as in `module
    /// subroutines`.
    pub(super) fn keyword_of_heading(&self, text: &[u8]) -> Option<crate::Span> {
        let is_module = text.starts_with(b"module") && self.open_hosts + self.open_interfaces == 0;
        let names_other_unit = ["program", "submodule(", "blockdata", "moduleprocedure"]
            .iter()
            .any(|it| text.starts_with_str(it));
        procedure_keyword(text).filter(|_| !is_module && !names_other_unit)
    }

    fn is_heading(&self, text: &[u8]) -> bool {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with_str(prefix));
        match text {
            _ if starts(&["submodule("]) => true,
            _ if starts(&["call", "procedure", "use"]) || outside_brackets(text, b':').is_some() => false,
            _ if starts(&["moduleprocedure"]) => self.open_interfaces == 0,
            _ => starts(&["program", "module", "blockdata"]) || procedure_keyword(text).is_some(),
        }
    }

    fn of_type(&mut self, text: &[u8]) -> Option<Role> {
        let opens = matches!(text.strip_prefix(b"type"), Some([b'a'..=b'z' | b',' | b':', ..]))
            && !text.starts_with(b"typeis(")
            && !text.starts_with(b"typeof(");
        if opens || text.starts_with(b"endtype") {
            self.in_type = opens;
            return Some(Role::Nesting(""));
        }
        self.in_type.then_some(Role::Unread)
    }
}

fn of_construct(text: &[u8]) -> Option<Role> {
    let after_brackets = |keyword: &str| {
        let inside = text.strip_prefix(keyword.as_bytes())?;
        Some(&inside[closing_bracket(inside)..])
    };
    let plain = match text {
        [b'd', b'o', rest @ ..] => return of_loop(rest),
        b"block" => "block\n",
        b"critical" => "critical\n",
        _ if after_brackets("if(") == Some(b"then") => "if(x)then\n",
        _ if after_brackets("where(") == Some(b"") => "where(x)\n",
        _ if after_brackets("forall(") == Some(b"") => "forall(x=1:1)\n",
        _ => NESTING.iter().find(|(start, _)| text.starts_with(start.as_bytes()))?.1,
    };
    Some(Role::Nesting(plain))
}

fn of_loop(after_keyword: &[u8]) -> Option<Role> {
    let label = leading_number(after_keyword.iter().copied());
    let control = after_keyword.trim_start_with(|it| it.is_ascii_digit() || it == ',');
    let has_index = control[leading_word(control).len()..].starts_with(b"=");
    let is_concurrent = control.starts_with(b"concurrent(");
    let is_loop =
        label.is_some() || control.is_empty() || has_index || is_concurrent || control.starts_with(b"while(");
    is_loop.then_some(Role::Do { label, plain: if is_concurrent { PLAIN_CONCURRENT } else { "do\n" } })
}

/// Whether a statement may jump, be another way in, or change the types of names.
fn steers(text: &[u8]) -> bool {
    let action = text.strip_prefix(b"if(").map_or(text, |inside| &inside[closing_bracket(inside)..]);
    let keywords = ["return", "goto", "exit", "cycle", "entry", "implicit"];
    action.first().is_some_and(u8::is_ascii_digit)
        || keywords.iter().any(|it| action.starts_with(it.as_bytes()))
}

/// The `outer` of `outer: do`.
pub(crate) fn construct_name(text: &[u8]) -> Option<&[u8]> {
    let name = leading_word(text);
    let rest = text[name.len()..].trim_ascii_start();
    (rest.starts_with(b":") && !rest.starts_with(b"::")).then_some(name)
}

/// Where a procedure's heading has SUBROUTINE or FUNCTION. Anything may come before, as a macro may be the
/// type.
pub(super) fn procedure_keyword(text: &[u8]) -> Option<crate::Span> {
    let is_outside_brackets =
        |at: usize| text[..at].find_iter("(").count() == text[..at].find_iter(")").count();
    let find = |keyword: &'static str| {
        Some((text.find_iter(keyword).take(4).find(|&at| is_outside_brackets(at))?, keyword))
    };
    let (at, keyword) = ["subroutine", "function"].into_iter().filter_map(find).min()?;
    let rest = text[at + keyword.len()..].trim_ascii_start();
    let name = leading_word(rest);
    let has_brackets = rest[name.len()..].trim_ascii_start().starts_with(b"(");
    let is_complete = !name.first()?.is_ascii_digit() && (keyword == "subroutine" || has_brackets);
    is_complete.then_some(at..at + keyword.len())
}

/// Whether the text is a variable, `=` or `=>`, and one expression.
pub(super) fn is_assignment(text: &[u8]) -> bool {
    let mut rest = &text[leading_word(text).len()..];
    loop {
        rest = match rest {
            [b'(' | b'[', inside @ ..] => &inside[closing_bracket(inside)..],
            [b'%', member @ ..] => &member[leading_word(member).len()..],
            [b'=', value @ ..] => return !text.starts_with(b"do") || outside_brackets(value, b',').is_none(),
            _ => return false,
        };
    }
}

pub(super) fn leading_number(bytes: impl Iterator<Item = u8>) -> Option<u32> {
    let digits = bytes.take_while(u8::is_ascii_digit).take(9).map(|digit| u32::from(digit - b'0'));
    digits.reduce(|sum, digit| sum * 10 + digit)
}

/// The offset after the bracket that closes one that was opened before `text`.
pub(crate) fn closing_bracket(text: &[u8]) -> usize {
    let mut depth = 1;
    let close = text.iter().position(|&byte| {
        depth += depth_change(byte);
        depth == 0
    });
    close.map_or(text.len(), |at| at + 1)
}

fn outside_brackets(text: &[u8], wanted: u8) -> Option<usize> {
    let mut depth = 0;
    text.iter().position(|&byte| {
        depth += depth_change(byte);
        depth == 0 && byte == wanted
    })
}

fn depth_change(byte: u8) -> i32 {
    i32::from(matches!(byte, b'(' | b'[')) - i32::from(matches!(byte, b')' | b']'))
}
