//! The clauses of OpenACC 3.4.

use super::clause::clause;
use super::{ClauseSpec, Takes};

const FLAG: Takes = Takes::NOTHING;
const LIST: Takes = Takes::VARIABLES;
const VALUE: Takes = Takes::EXPRESSION;
pub(super) const QUEUES: Takes = VALUE.list().labelled("devnum@30 queues@30").optional();

const COPY: ClauseSpec = clause(
    "copy",
    10,
    LIST.after("always@34 alwaysin@34 alwaysout@34 capture@34"),
    "Copies to the device at the start and back at the end, unless the data is there already.",
);
const COPYIN: ClauseSpec = clause(
    "copyin",
    10,
    LIST.after("readonly@27 always@34 alwaysin@34 capture@34"),
    "Copies to the device, unless the data is there already. Nothing is copied back.",
);
const COPYOUT: ClauseSpec = clause(
    "copyout",
    10,
    LIST.after("zero@30 always@34 alwaysin@34 alwaysout@34 capture@34"),
    "Copies back to the host when the data leaves the device. Nothing is copied in.",
);
const CREATE: ClauseSpec = clause(
    "create",
    10,
    LIST.after("zero@30 capture@34"),
    "Allocates on the device, and copies neither way.",
);
const DEVICE_TYPE: ClauseSpec = clause(
    "device_type",
    20,
    Takes::FREE,
    "Names kinds of device. The clauses after it apply to those alone.",
);

#[rustfmt::skip]
pub(super) const CLAUSES: &[ClauseSpec] = &[
    clause("async", 10, VALUE.optional(), "Puts the work on a queue, and lets the host go on at once."),
    clause("attach", 26, LIST, "Points the device's copy of a pointer at the device's copy of its target."),
    clause("auto", 20, FLAG, "Leaves it to the compiler whether the iterations are independent."),
    clause("bind", 20, Takes::FREE, "Gives the name that device code calls in place of this procedure."),
    clause("capture", 20, FLAG, "Updates the location, and keeps its old or new value."),
    clause("collapse", 10, Takes::CONSTANT.after("force@33"), "Treats this many nested loops as one."),
    COPY, COPY.spelt("pcopy"), COPY.spelt("present_or_copy"),
    COPYIN, COPYIN.spelt("pcopyin"), COPYIN.spelt("present_or_copyin"),
    COPYOUT, COPYOUT.spelt("pcopyout"), COPYOUT.spelt("present_or_copyout"),
    CREATE, CREATE.spelt("pcreate"), CREATE.spelt("present_or_create"),
    clause("default", 20, Takes::keyword("none present@25"), "Says what happens to variables that no clause names."),
    clause("default_async", 25, VALUE, "Chooses the queue for an `async` with no argument."),
    clause("delete", 20, LIST, "Frees the device's copy without copying it back."),
    clause("detach", 26, LIST, "Undoes `attach`."),
    clause("device", 10, LIST, "Copies from the host to the device."),
    clause("device_num", 25, VALUE, "Chooses among devices of one kind."),
    clause("device_resident", 10, LIST, "Allocates on the device alone."),
    DEVICE_TYPE, DEVICE_TYPE.spelt("dtype"),
    clause("deviceptr", 10, LIST, "Says that these pointers hold device addresses already."),
    clause("finalize", 25, FLAG, "Takes the data off the device however often it was entered."),
    clause("firstprivate", 10, LIST, "Gives each gang its own copy, which starts with the host's value."),
    clause("gang", 10, Takes::COUNT.up_to(3).labelled("num@20 static@20 dim@33").optional(), "Shares iterations among gangs, the coarsest level."),
    clause("host", 10, LIST, "Copies from the device to the host."),
    clause("if", 10, VALUE, "Acts only when the condition holds. A compute construct otherwise runs on the host."),
    clause("if_present", 25, FLAG, "Passes over data that is not on the device, where that would be an error."),
    clause("independent", 10, FLAG, "Promises that no iteration depends on another."),
    clause("link", 20, LIST, "Keeps only a link to global data on the device, until a data clause names it."),
    clause("no_create", 26, LIST, "Uses the device's copy if there is one, and otherwise makes none."),
    clause("nohost", 20, FLAG, "Compiles the procedure for the device alone."),
    clause("num_gangs", 10, Takes::COUNT.up_to(3), "Sets the number of gangs, in up to three dimensions."),
    clause("num_workers", 10, Takes::COUNT, "Sets the number of workers in each gang."),
    clause("present", 10, LIST, "Says that the data is on the device already. It is an error if it is not."),
    clause("private", 10, LIST, "Gives each gang, or each thread of a loop, its own copy with no value."),
    clause("read", 20, FLAG, "Reads the location in one step."),
    clause("reduction", 10, LIST.always_after("*"), "Gives each thread its own partial result, and combines them at the end."),
    clause("self", 20, LIST, "Copies from the device to the host.").on("update"),
    clause("self", 27, VALUE.optional(), "Runs the region on the local device when the condition holds."),
    clause("seq", 10, FLAG, "Runs in order, in one thread."),
    clause("tile", 20, Takes::CONSTANT.list(), "Splits nested loops into tiles of these sizes, innermost first."),
    clause("update", 20, FLAG, "Changes the location in one step."),
    clause("use_device", 10, LIST, "Makes these names stand for their device addresses."),
    clause("vector", 10, Takes::COUNT.labelled("length@20").optional(), "Shares iterations among vector lanes, the finest level."),
    clause("vector_length", 10, Takes::COUNT, "Sets the number of vector lanes in each worker."),
    clause("wait", 20, QUEUES, "Starts only when the named queues, or all of them, are done."),
    clause("worker", 10, Takes::COUNT.labelled("num@20").optional(), "Shares iterations among the workers of a gang."),
    clause("write", 20, FLAG, "Writes the location in one step."),
];
