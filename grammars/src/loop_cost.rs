//! What one run of a loop nest costs, in terms that can be evaluated just before it starts. The checker works
//! it out, and the instrumentor writes it into the code.

/// A set of a nest's loops, as indices into [`LoopCost::loops`]. It stands for the product of their trip
/// counts.
pub type Loops = Vec<usize>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LoopCost {
    /// The offset of its directive, or of its DO CONCURRENT.
    pub start: usize,
    /// Whether every thread of a team reaches it, and they share one run of it.
    pub is_shared_out: bool,
    /// Each comes after those around it.
    pub loops: Vec<LoopBounds>,
    pub streams: Vec<Stream>,
    /// How many floating-point operations each iteration of some loops has.
    pub operations: Vec<(Loops, u64)>,
    /// Whether it may move more bytes than its streams have, as under an `if`.
    pub omits_bytes: bool,
    pub omits_operations: bool,
}

/// The bounds are as the source spells them, and evaluating them has no effect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoopBounds {
    pub first: String,
    pub limit: String,
    /// What to add to the limit for the last value that the loop's test admits.
    pub to_last: i64,
    pub step: i64,
}

/// The elements of one array that a nest goes through: one for each iteration of `loops`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stream {
    /// An operand for `sizeof` or `storage_size` that gives the size of an element.
    pub element: String,
    pub loops: Loops,
    /// Whether its elements travel both ways.
    pub is_read_and_written: bool,
}
