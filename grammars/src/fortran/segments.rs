//! Cuts a file into the pieces that are parsed one by one, and masks what the grammar does not know in each.
//!
//! A tree with an error in it may be wrong well beyond the error, so only trees without any are used. When a
//! piece has one, it is parsed again with less of its text, as [`Attempt`] lists.

use super::roles::{END_DO, END_INTERFACE, INTERFACE, Role, closing_bracket, procedure_keyword};
use super::{Row, Rows};
use crate::syntax::{Grammar, Mask, Tree, Trees};
use crate::{Span, leading_word};

/// How much of a segment is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    /// Its heading, its interfaces and the implicit types that it passes on.
    Heading,
    /// Also its constructs, its jumps and the statement after each directive.
    Structure,
    Everything,
}

/// What the grammar is given.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Attempt {
    Whole,
    /// The simple statements are parsed one by one, so that one that is unknown spoils no other.
    StatementsApart,
    /// Also, the statements of constructs that do not parse alone are in their plainest spelling.
    FaultsPlain,
    /// All of those are, and the headings have no arguments.
    PlainConstructs,
    /// The constructs do not nest, and are left out.
    Flat,
}

/// Where a row's syntax is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Handling {
    InTree,
    /// [`Rows::parse_alone`] gives it.
    Apart,
    /// It is a statement, but which one does not matter.
    Skipped,
    Dropped,
}

/// A unit up to its CONTAINS or its END, or what stands between two units.
pub(crate) struct Segment<'a> {
    pub(crate) rows: Span,
    pub(crate) depth: Depth,
    pub(crate) attempt: Attempt,
    /// For each of its rows.
    pub(crate) handling: Vec<Handling>,
    pub(crate) tree: Option<Tree<'a>>,
}

impl Rows {
    /// The rows of each segment.
    pub(crate) fn segments(&self) -> Vec<Span> {
        let (mut cuts, mut open_interfaces) = (vec![0], 0usize);
        for (index, row) in self.rows.iter().enumerate() {
            match row.role {
                INTERFACE => open_interfaces += 1,
                END_INTERFACE => open_interfaces = open_interfaces.saturating_sub(1),
                Role::Heading if open_interfaces == 0 => cuts.push(index),
                Role::EndUnit if open_interfaces == 0 => cuts.push(index + 1),
                Role::Contains => {
                    open_interfaces = 0;
                    cuts.push(index + 1);
                }
                _ => {}
            }
        }
        cuts.push(self.rows.len());
        cuts.dedup();
        cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()
    }

    pub(crate) fn parse(&self, trees: &Trees, rows: Span, depth: Depth) -> Segment<'_> {
        let range = self.rows[rows.start].range.start..self.rows[rows.end - 1].range.end;
        let parse = |attempt: Attempt| {
            let handling = self.handling(&rows, depth, attempt);
            let masks = self.masks(trees, &rows, &handling, attempt);
            let tree = trees.strict(Grammar::Fortran, &self.text, range.clone(), masks);
            Segment { rows: rows.clone(), depth, attempt, handling, tree }
        };
        let attempts =
            [Attempt::Whole, Attempt::StatementsApart, Attempt::FaultsPlain, Attempt::PlainConstructs];
        attempts
            .into_iter()
            .map(parse)
            .find(|segment| segment.tree.is_some())
            .unwrap_or_else(|| parse(Attempt::Flat))
    }

    fn handling(&self, rows: &Span, depth: Depth, attempt: Attempt) -> Vec<Handling> {
        let (mut open_interfaces, mut follows_directive) = (0usize, false);
        let handle = |row: &Row| {
            open_interfaces += usize::from(row.role == INTERFACE);
            let is_in_interface = open_interfaces > 0;
            open_interfaces -= usize::from(row.role == END_INTERFACE && is_in_interface);
            let is_governed =
                std::mem::replace(&mut follows_directive, matches!(row.role, Role::Directive(_)));
            match row.role {
                Role::Directive(_) | Role::Orphan | Role::Include | Role::Computed | Role::Unread => {
                    Handling::Dropped
                }
                _ if is_in_interface && attempt == Attempt::Flat => Handling::Dropped,
                Role::Heading | Role::Contains | Role::EndUnit => Handling::InTree,
                Role::Nesting("") if attempt >= Attempt::PlainConstructs => Handling::Dropped,
                Role::Nesting(_) if is_in_interface => Handling::InTree,
                _ if depth == Depth::Heading && !bears_on_other_units(self.bytes(row)) => Handling::Dropped,
                Role::Nesting(_) | Role::Do { .. } if attempt == Attempt::Flat => Handling::Skipped,
                Role::Nesting(_) | Role::Do { .. } => Handling::InTree,
                Role::Assignment | Role::Simple { steers: false }
                    if depth == Depth::Structure && !is_governed =>
                {
                    Handling::Skipped
                }
                _ if attempt == Attempt::Whole => Handling::InTree,
                _ => Handling::Apart,
            }
        };
        self.rows[rows.clone()].iter().map(handle).collect()
    }

    fn masks(&self, trees: &Trees, rows: &Span, handling: &[Handling], attempt: Attempt) -> Vec<Mask> {
        let (rows, is_plain) = (&self.rows[rows.clone()], attempt >= Attempt::PlainConstructs);
        let (first, last) = (&rows[0], &rows[rows.len() - 1]);
        let mut masks = Vec::new();
        // The grammar knows this kind of procedure only inside a module.
        let needs_module = first.role == Role::Heading && self.is_module_procedure(first);
        masks.extend(needs_module.then(|| Mask::insertion(first.range.start, "module m\ncontains\n")));
        // The grammar sees no labels, and so each labelled loop is given an END DO.
        let mut open_labels = Vec::new();
        for (row, &handling) in rows.iter().zip(handling) {
            match row.role {
                _ if handling != Handling::InTree => masks.push(Mask::respelling(row.range.clone(), "")),
                Role::Contains | Role::EndUnit => masks.push(Mask::respelling(row.range.clone(), "end\n")),
                Role::Heading if attempt >= Attempt::FaultsPlain => {
                    masks.extend(self.heading_masks(row, is_plain))
                }
                Role::Nesting(plain) | Role::Do { plain, .. }
                    if is_plain || attempt == Attempt::FaultsPlain && self.is_faulty(trees, row, plain) =>
                {
                    masks.push(Mask::opaque(row.range.clone(), plain))
                }
                Role::Do { label: Some(_), .. } => {
                    masks.extend(self.terminal_label(row).map(|it| Mask::respelling(it, " ")))
                }
                _ => {}
            }
            let ended = std::iter::from_fn(|| open_labels.pop_if(|label| Some(*label) == row.label)).count();
            let lacking = ended.saturating_sub(usize::from(row.role == END_DO));
            masks.extend(std::iter::repeat_n(Mask::insertion(row.range.end, "enddo\n"), lacking));
            if let (Role::Do { label: Some(label), .. }, Handling::InTree) = (row.role, handling) {
                open_labels.push(label);
            }
        }
        let missing_ends =
            usize::from(!matches!(last.role, Role::Contains | Role::EndUnit)) + usize::from(needs_module);
        masks.extend(std::iter::repeat_n(Mask::insertion(last.range.end, "end\n"), missing_ends));
        masks
    }

    fn is_module_procedure(&self, row: &Row) -> bool {
        self.bytes(row).strip_prefix(b"module ").is_some_and(|rest| leading_word(rest) == b"procedure")
    }

    /// The `10` of `do 10 i = 1, n`.
    fn terminal_label(&self, row: &Row) -> Option<Span> {
        self.text.words_in(row.range.clone()).find(|word| self.text.bytes[word.start].is_ascii_digit())
    }

    /// Whether a statement that opens or continues a construct fails in the smallest construct of its kind.
    fn is_faulty(&self, trees: &Trees, row: &Row, plain: &str) -> bool {
        let (before, after) = match plain.split(['(', ' ', '\n']).next().unwrap_or_default() {
            "if" => ("", "endif\nend\n"),
            "elseif" => ("if(x)then\n", "endif\nend\n"),
            "do" => ("", "enddo\nend\n"),
            "where" => ("", "endwhere\nend\n"),
            "selectcase" => ("", "endselect\nend\n"),
            "case" if self.bytes(row).starts_with(b"case") => ("selectcase(x)\n", "endselect\nend\n"),
            _ => return false,
        };
        let mut masks = vec![Mask::insertion(row.range.start, before), Mask::insertion(row.range.end, after)];
        let has_label = matches!(row.role, Role::Do { label: Some(_), .. });
        masks
            .extend(self.terminal_label(row).filter(|_| has_label).map(|label| Mask::respelling(label, " ")));
        trees.strict(Grammar::Fortran, &self.text, row.range.clone(), masks).is_none()
    }

    /// Hides a type that is a macro, and either the `*` of an alternate return or all the arguments.
    fn heading_masks(&self, row: &Row, hides_arguments: bool) -> Vec<Mask> {
        let keyword =
            procedure_keyword(self.bytes(row)).map(|it| row.range.start + it.start..row.range.start + it.end);
        let is_word = |keyword: &Span| self.text.words_in(row.range.clone()).any(|word| word == *keyword);
        let Some(keyword) = keyword.filter(is_word) else { return Vec::new() };
        let name_end =
            self.text.words_in(keyword.end..row.range.end).next().map_or(keyword.end, |name| name.end);
        let stars = (name_end..row.range.end).filter(|&at| self.text.bytes[at] == b'*');
        let mut masks: Vec<Mask> = stars.map(|at| Mask::respelling(at..at + 1, "x")).collect();
        masks.push(Mask::respelling(row.range.start..keyword.start, " "));
        masks.extend(hides_arguments.then(|| Mask::opaque(name_end..row.range.end, "()\n")));
        masks
    }

    /// One simple statement, as the only one of a main program. If need be, the insides of its brackets are
    /// hidden.
    pub(crate) fn parse_alone(&self, trees: &Trees, row: &Row) -> Option<Tree<'_>> {
        let mut masks = vec![Mask::insertion(row.range.end, "end\n")];
        let steps = [Rows::common_masks, Rows::keyword_masks, Rows::bracket_masks];
        steps.into_iter().find_map(|more_masks| {
            masks.extend(more_masks(self, row));
            trees.strict(Grammar::Fortran, &self.text, row.range.clone(), masks.clone())
        })
    }

    /// A row of a derived type, if it binds procedures.
    pub(crate) fn parse_binding(&self, trees: &Trees, row: &Row) -> Option<Tree<'_>> {
        matches!(leading_word(self.bytes(row)), b"procedure" | b"generic" | b"final").then_some(())?;
        let before = Mask::insertion(row.range.start, "type t\ncontains\n");
        let after = Mask::insertion(row.range.end, "endtype\nend\n");
        trees.strict(Grammar::Fortran, &self.text, row.range.clone(), vec![before, after])
    }

    /// The grammar knows neither `common // a` nor the comma in `common /b/ a, /c/ d`.
    fn common_masks(&self, row: &Row) -> Vec<Mask> {
        let (bytes, start) = (self.bytes(row), row.range.start);
        let mask = |slash: usize| match bytes[..slash].trim_ascii_end() {
            before @ [.., b','] => Some(Mask::respelling(start + before.len() - 1..start + slash, " ")),
            [.., b'/'] => Some(Mask::insertion(start + slash, "blank")),
            _ => None,
        };
        memchr::memchr_iter(b'/', bytes)
            .filter(|_| leading_word(bytes) == b"common")
            .filter_map(mask)
            .collect()
    }

    /// A variable may have the name of any keyword, as in `character class`.
    fn keyword_masks(&self, row: &Row) -> Vec<Mask> {
        const KEYWORDS: &str = "allocate attributes case character class close common complex deallocate \
            elemental function impure integer logical program pure recursive simple subroutine use";
        let is_variable = |word: &Span| match word.start == row.range.start {
            true => row.role == Role::Assignment,
            false => {
                KEYWORDS.split_ascii_whitespace().any(|it| it.as_bytes() == &self.text.bytes[word.clone()])
            }
        };
        self.text
            .words_in(row.range.clone())
            .filter(is_variable)
            .map(|word| Mask::respelling(word, "x"))
            .collect()
    }

    fn bracket_masks(&self, row: &Row) -> Vec<Mask> {
        let (bytes, start, mut masks, mut at) = (self.bytes(row), row.range.start, Vec::new(), 0);
        while let Some(open) = memchr::memchr(b'(', &bytes[at..]).map(|found| at + found) {
            at = open + 1 + closing_bracket(&bytes[open + 1..]);
            let inside = start + open + 1..(start + at - 1).max(start + open + 1);
            match bytes[..open].trim_ascii_end() {
                before if before.ends_with(b"intent") => {}
                [.., b'*'] => masks.push(Mask::opaque(inside, "*")),
                _ => masks.push(Mask::opaque(inside, "x")),
            }
        }
        masks
    }
}

/// An IMPLICIT holds in the procedures that a unit contains, and a USE may give a procedure another name.
fn bears_on_other_units(statement: &[u8]) -> bool {
    let keyword = leading_word(statement);
    keyword == b"implicit" || keyword == b"use" && statement.contains(&b'>')
}
