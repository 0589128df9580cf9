//! What a language's front end finds in one configuration of a file.

use crate::{Directive, Function, MacroBody, Obstacle};

#[derive(Default)]
pub(crate) struct Pass {
    /// In source order.
    pub(crate) found: Vec<Found>,
    pub(crate) functions: Vec<Function>,
    /// The functions that directives declare for a device, in lower case for Fortran.
    pub(crate) device_names: Vec<(crate::Model, String)>,
}

pub(crate) struct Found {
    pub(crate) directive: Directive,
    /// The `#if` expression under which a macro expands to the directive.
    pub(crate) condition: Option<String>,
    pub(crate) opening: usize,
    /// Where the construct ends, or the latest that it can.
    pub(crate) limit: usize,
    /// How many of the directives after it it can hold. Offsets cannot tell that within one macro call.
    pub(crate) holds_at_most: usize,
    pub(crate) shape: Result<Shape, Obstacle>,
    pub(crate) in_concurrent_loop: bool,
}

#[derive(PartialEq)]
pub(crate) struct Shape {
    /// The gaps are then places in this text.
    pub(crate) in_macro: Option<MacroBody>,
    pub(crate) head: Gap,
    pub(crate) tail: Gap,
    pub(crate) end: Gap,
    pub(crate) next_iterations: Vec<usize>,
    pub(crate) is_block_construct: bool,
    pub(crate) resists_block: bool,
}

/// A stretch with no code in it, so that all its places are equivalent in this configuration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Gap {
    pub(crate) from: usize,
    pub(crate) to: usize,
}

impl Shape {
    pub(crate) fn new(head: Gap, tail: Gap, end: Gap) -> Shape {
        Shape {
            in_macro: None,
            head,
            tail,
            end,
            next_iterations: Vec::new(),
            is_block_construct: false,
            resists_block: false,
        }
    }
}

impl Pass {
    /// Records the names that `acc routine` or `declare target` lists, and returns whether it is such a
    /// directive with no list, which applies to the function or functions beside it.
    pub(crate) fn declare_for_device(&mut self, directive: &Directive, any_case: bool) -> bool {
        if !["routine", "declare target", "begin declare target"].iter().any(|name| directive.has(name)) {
            return false;
        }
        let only_host =
            directive.clause("device_type").is_some_and(|it| it.argument.as_deref() == Some("host"));
        let in_clauses = directive
            .clauses
            .iter()
            .filter(|it| matches!(it.name.as_str(), "to" | "enter" | "link" | "local"));
        let lists: Vec<&String> =
            directive.argument.iter().chain(in_clauses.filter_map(|it| it.argument.as_ref())).collect();
        for name in lists.iter().flat_map(|list| crate::words(list.as_bytes())).filter(|_| !only_host) {
            let name = crate::lossy(name);
            self.device_names
                .push((directive.model, if any_case { name.to_ascii_lowercase() } else { name }));
        }
        lists.is_empty()
    }
}

/// A place that may hold a directive, with its model or with the name of the macro that may hide it.
pub(crate) type Site<'a> = (usize, Option<crate::Model>, Option<&'a [u8]>);
