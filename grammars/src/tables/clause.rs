//! The shape of a row in the clause tables.

use super::{ClauseName, Version, Words};

#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClauseSpec {
    pub name: &'static str,
    pub since: Version,
    pub summary: &'static str,
    pub takes: Takes,
    /// The clause of which this is another spelling.
    pub stands_for: Option<&'static str>,
    /// The one directive on which the name has this meaning. Such a row comes before the general one.
    pub(super) only_on: Option<&'static str>,
}

/// What may stand in the brackets of a clause or a directive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Takes {
    pub presence: Presence,
    pub layout: Layout,
    /// `*` admits any.
    pub modifiers: Words,
    pub items: Items,
    pub most: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Never,
    Optional,
    Required,
}

/// Where the modifiers stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// `map(always, to: a, b)`, where they may be left out.
    Before,
    /// `reduction(+: a, b)`, where they may not.
    AlwaysBefore,
    /// `linear(a, b: 2)`.
    After,
    /// `gang(num: 4, static: 2)`.
    Labels,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Items {
    /// Whole variables, or parts of them.
    Variables,
    Expressions,
    /// Integers above 0.
    Counts,
    /// Integers above 0 that the compiler knows.
    Constants,
    /// One of these words. Any later item is a count, as in `schedule(static, 4)`.
    Keyword(Words),
    /// Text with a grammar of its own, which is not looked into.
    Free,
}

impl Takes {
    pub(super) const NOTHING: Takes = Takes { presence: Presence::Never, ..Takes::FREE };
    pub(crate) const FREE: Takes = Takes {
        presence: Presence::Required,
        layout: Layout::Before,
        modifiers: Words::NONE,
        items: Items::Free,
        most: usize::MAX,
    };
    pub(super) const VARIABLES: Takes = Takes { items: Items::Variables, ..Takes::FREE };
    pub(super) const EXPRESSION: Takes = Takes { items: Items::Expressions, most: 1, ..Takes::FREE };
    pub(super) const COUNT: Takes = Takes { items: Items::Counts, ..Takes::EXPRESSION };
    pub(super) const CONSTANT: Takes = Takes { items: Items::Constants, ..Takes::EXPRESSION };

    pub(super) const fn keyword(words: &'static str) -> Takes {
        Takes { items: Items::Keyword(Words(words)), ..Takes::EXPRESSION }
    }

    pub(super) const fn optional(self) -> Takes {
        Takes { presence: Presence::Optional, ..self }
    }

    pub(super) const fn up_to(self, most: usize) -> Takes {
        Takes { most, ..self }
    }

    pub(super) const fn list(self) -> Takes {
        self.up_to(usize::MAX)
    }

    pub(super) const fn after(self, modifiers: &'static str) -> Takes {
        Takes { modifiers: Words(modifiers), ..self }
    }

    pub(super) const fn always_after(self, modifiers: &'static str) -> Takes {
        Takes { layout: Layout::AlwaysBefore, ..self.after(modifiers) }
    }

    pub(super) const fn before(self, modifiers: &'static str) -> Takes {
        Takes { layout: Layout::After, ..self.after(modifiers) }
    }

    pub(super) const fn labelled(self, labels: &'static str) -> Takes {
        Takes { layout: Layout::Labels, ..self.after(labels) }
    }
}

pub(super) const fn clause(name: ClauseName, tenths: u8, takes: Takes, summary: &'static str) -> ClauseSpec {
    ClauseSpec {
        name: name.into_str(),
        since: Version(tenths),
        summary,
        takes,
        stands_for: None,
        only_on: None,
    }
}

impl ClauseSpec {
    pub(super) const fn on(self, directive: &'static str) -> ClauseSpec {
        ClauseSpec { only_on: Some(directive), ..self }
    }

    pub(super) const fn spelt(self, name: ClauseName) -> ClauseSpec {
        ClauseSpec { name: name.into_str(), stands_for: Some(self.name), ..self }
    }
}
