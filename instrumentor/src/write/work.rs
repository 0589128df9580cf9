//! Spells the call that tells the collector what one run of a loop nest costs.
//!
//! It is made only if every loop has an iteration. The loops are tested from the outside in, so no bound is
//! evaluated that the nest itself would not reach.

use std::collections::BTreeMap;

use accinst_grammars::{LoopBounds, LoopCost, Loops, Stream};

/// `enum accinst_work_flag` of `accinst.h` has the same numbers.
const IS_SHARED_OUT: u8 = 1;
const OMITS_BYTES: u8 = 2;
const OMITS_OPERATIONS: u8 = 4;

pub(super) struct WorkCall {
    pub(super) conditions: Vec<String>,
    /// The bits of all the streams, the bits of those that travel both ways, the operations and the flags.
    pub(super) arguments: Vec<String>,
}

impl WorkCall {
    pub(super) fn new(cost: &LoopCost, is_fortran: bool) -> WorkCall {
        let speller = Speller { cost, is_fortran };
        let flags = [
            (cost.is_shared_out, IS_SHARED_OUT),
            (cost.omits_bytes, OMITS_BYTES),
            (cost.omits_operations, OMITS_OPERATIONS),
        ];
        let flags: u8 = flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag).sum();
        let operations = cost.operations.iter().map(|(loops, count)| (loops, count.to_string()));
        WorkCall {
            conditions: cost.loops.iter().map(|bounds| speller.has_iterations(bounds)).collect(),
            arguments: vec![
                speller.bits(|_| true),
                speller.bits(|stream| stream.is_read_and_written),
                speller.sum(operations),
                speller.wide(&flags.to_string()),
            ],
        }
    }
}

struct Speller<'a> {
    cost: &'a LoopCost,
    is_fortran: bool,
}

impl Speller<'_> {
    /// As an integer of 64 bits.
    fn wide(&self, value: &str) -> String {
        if self.is_fortran { format!("int({value}, 8)") } else { format!("ACCINST_WIDE({value})") }
    }

    /// How far the index goes in all its steps, the one after the last iteration included.
    fn distance(&self, bounds: &LoopBounds) -> String {
        let (first, limit) = (self.wide(&bounds.first), self.wide(&bounds.limit));
        let (high, low) = if bounds.step > 0 { (limit, first) } else { (first, limit) };
        match (bounds.to_last + bounds.step).abs() {
            0 => format!("({high} - {low})"),
            rest => format!("({high} - {low} + {})", self.wide(&rest.to_string())),
        }
    }

    fn has_iterations(&self, bounds: &LoopBounds) -> String {
        let is_far_enough =
            format!("{} >= {}", self.distance(bounds), self.wide(&bounds.step.abs().to_string()));
        if self.is_fortran {
            return is_far_enough;
        }
        // In C the distance is unsigned, so that it cannot overflow.
        let order = if bounds.step > 0 { "<=" } else { ">=" };
        format!(
            "ACCINST_SIGNED({}) {order} ACCINST_SIGNED({}) && {is_far_enough}",
            self.wide(&bounds.first),
            self.wide(&bounds.limit)
        )
    }

    fn trips(&self, bounds: &LoopBounds) -> String {
        let (distance, step) = (self.distance(bounds), self.wide(&bounds.step.abs().to_string()));
        match bounds.step.abs() {
            1 => distance,
            // gfortran warns of a division of constants that leaves a remainder.
            _ if self.is_fortran => format!("(({distance} - mod({distance}, {step})) / {step})"),
            _ => format!("({distance} / {step})"),
        }
    }

    fn bits(&self, is_wanted: fn(&Stream) -> bool) -> String {
        let mut by_loops: BTreeMap<&Loops, Vec<String>> = BTreeMap::new();
        for stream in self.cost.streams.iter().filter(|stream| is_wanted(stream)) {
            let function = if self.is_fortran { "storage_size" } else { "ACCINST_BITS" };
            by_loops.entry(&stream.loops).or_default().push(format!("{function}({})", stream.element));
        }
        self.sum(by_loops.into_iter().map(|(loops, sizes)| (loops, sizes.join(" + "))))
    }

    /// Each amount, times the trip counts of its loops.
    fn sum<'l>(&self, terms: impl Iterator<Item = (&'l Loops, String)>) -> String {
        let product = |(loops, amount): (&Loops, String)| {
            let trips = loops.iter().map(|&index| self.trips(&self.cost.loops[index]));
            trips.chain([self.wide(&amount)]).collect::<Vec<_>>().join(" * ")
        };
        terms.map(product).reduce(|sum, term| format!("{sum} + {term}")).unwrap_or_else(|| self.wide("0"))
    }
}
