//! What one reading of a file shows of its regions and functions.

use crate::{ConcurrentLoop, Directive, Function, MacroBody, Obstacle, Span};

#[derive(Default)]
pub(super) struct Survey {
    /// In source order.
    pub(super) found: Vec<Found>,
    pub(super) loops: Vec<FoundLoop>,
    pub(super) functions: Vec<Function>,
    /// The functions that directives declare for a device, in lower case for Fortran.
    pub(super) device_names: Vec<(crate::Model, String)>,
    pub(super) aliases: Vec<(String, String)>,
}

pub(super) struct Found {
    pub(super) directive: Directive,
    /// The `#if` expression under which a macro expands to the directive.
    pub(super) condition: Option<String>,
    pub(super) opening: usize,
    /// Where the construct ends, or the latest that it can.
    pub(super) limit: usize,
    /// How many of the directives after it it can hold. Offsets cannot tell that within one macro call.
    pub(super) holds_at_most: usize,
    pub(super) shape: Result<Shape, Obstacle>,
    pub(super) in_concurrent_loop: bool,
}

pub(super) struct FoundLoop {
    /// Without its extent, its parents and its function, which take all the readings.
    pub(super) seen: ConcurrentLoop,
    pub(super) shape: Result<Shape, Obstacle>,
    /// The text before it in which another `#if` branch could forbid a call: the heading of its procedure,
    /// and the loops around it.
    pub(super) bearing: [Span; 2],
}

#[derive(PartialEq)]
pub(super) struct Shape {
    /// The gaps are then places in this text.
    pub(super) in_macro: Option<MacroBody>,
    pub(super) head: Gap,
    pub(super) tail: Gap,
    pub(super) end: Gap,
    pub(super) next_iterations: Vec<usize>,
    pub(super) is_block_construct: bool,
    pub(super) resists_block: bool,
}

/// A stretch with no code in it, so that all its places are equivalent in this configuration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Gap {
    pub(super) from: usize,
    pub(super) to: usize,
}

impl Shape {
    pub(super) fn new(head: Gap, tail: Gap, end: Gap) -> Shape {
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
