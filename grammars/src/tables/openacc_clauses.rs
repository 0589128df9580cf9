//! The clauses of OpenACC 3.4.

use super::clause::clause;
use super::{ClauseName, ClauseSpec, Takes};

const FLAG: Takes = Takes::NOTHING;
const LIST: Takes = Takes::VARIABLES;
const VALUE: Takes = Takes::EXPRESSION;
pub(super) const QUEUES: Takes = VALUE.list().labelled("devnum@30 queues@30").optional();

const COPY: ClauseSpec = clause(
    ClauseName::Copy,
    10,
    LIST.after("always@34 alwaysin@34 alwaysout@34 capture@34"),
    "Copies to the device at the start and back at the end, unless the data is there already.",
);
const COPYIN: ClauseSpec = clause(
    ClauseName::Copyin,
    10,
    LIST.after("readonly@27 always@34 alwaysin@34 capture@34"),
    "Copies to the device, unless the data is there already. Nothing is copied back.",
);
const COPYOUT: ClauseSpec = clause(
    ClauseName::Copyout,
    10,
    LIST.after("zero@30 always@34 alwaysout@34 capture@34"),
    "Copies back to the host when the data leaves the device. Nothing is copied in.",
);
const CREATE: ClauseSpec = clause(
    ClauseName::Create,
    10,
    LIST.after("zero@30 capture@34"),
    "Allocates on the device, and copies neither way.",
);
const DEVICE_TYPE: ClauseSpec = clause(
    ClauseName::DeviceType,
    20,
    Takes::FREE,
    "Names kinds of device. The clauses after it apply to those alone.",
);

pub(super) const CLAUSES: &[ClauseSpec] = &[
    clause(
        ClauseName::Async,
        10,
        VALUE.optional(),
        "Puts the work on a queue, and lets the host go on at once.",
    ),
    clause(
        ClauseName::Attach,
        26,
        LIST,
        "Points the device's copy of a pointer at the device's copy of its target.",
    ),
    clause(ClauseName::Auto, 20, FLAG, "Leaves it to the compiler whether the iterations are independent."),
    clause(
        ClauseName::Bind,
        20,
        Takes::FREE,
        "Gives the name that device code calls in place of this procedure.",
    ),
    clause(ClauseName::Capture, 20, FLAG, "Updates the location, and keeps its old or new value."),
    clause(
        ClauseName::Collapse,
        10,
        Takes::CONSTANT.after("force@33"),
        "Treats this many nested loops as one.",
    ),
    COPY,
    COPY.spelt(ClauseName::Pcopy),
    COPY.spelt(ClauseName::PresentOrCopy),
    COPYIN,
    COPYIN.spelt(ClauseName::Pcopyin),
    COPYIN.spelt(ClauseName::PresentOrCopyin),
    COPYOUT,
    COPYOUT.spelt(ClauseName::Pcopyout),
    COPYOUT.spelt(ClauseName::PresentOrCopyout),
    CREATE,
    CREATE.spelt(ClauseName::Pcreate),
    CREATE.spelt(ClauseName::PresentOrCreate),
    clause(
        ClauseName::Default,
        20,
        Takes::keyword("none present@25"),
        "Says what happens to variables that no clause names.",
    ),
    clause(ClauseName::DefaultAsync, 25, VALUE, "Chooses the queue for an `async` with no argument."),
    clause(ClauseName::Delete, 20, LIST, "Frees the device's copy without copying it back."),
    clause(ClauseName::Detach, 26, LIST, "Undoes `attach`."),
    clause(ClauseName::Device, 10, LIST, "Copies from the host to the device."),
    clause(ClauseName::DeviceNum, 25, VALUE, "Chooses among devices of one kind."),
    clause(ClauseName::DeviceResident, 10, LIST, "Allocates on the device alone."),
    DEVICE_TYPE,
    DEVICE_TYPE.spelt(ClauseName::Dtype),
    clause(ClauseName::Deviceptr, 10, LIST, "Says that these pointers hold device addresses already."),
    clause(ClauseName::Finalize, 25, FLAG, "Takes the data off the device however often it was entered."),
    clause(
        ClauseName::Firstprivate,
        10,
        LIST,
        "Gives each gang its own copy, which starts with the host's value.",
    ),
    clause(
        ClauseName::Gang,
        10,
        Takes::COUNT.up_to(3).labelled("num@20 static@20 dim@33").optional(),
        "Shares iterations among gangs, the coarsest level.",
    ),
    clause(ClauseName::Host, 10, LIST, "Copies from the device to the host."),
    clause(
        ClauseName::If,
        10,
        VALUE,
        "Acts only when the condition holds. A compute construct otherwise runs on the host.",
    ),
    clause(
        ClauseName::IfPresent,
        25,
        FLAG,
        "Passes over data that is not on the device, where that would be an error.",
    ),
    clause(ClauseName::Independent, 10, FLAG, "Promises that no iteration depends on another."),
    clause(
        ClauseName::Link,
        20,
        LIST,
        "Keeps only a link to global data on the device, until a data clause names it.",
    ),
    clause(
        ClauseName::NoCreate,
        26,
        LIST,
        "Uses the device's copy if there is one, and otherwise makes none.",
    ),
    clause(ClauseName::Nohost, 20, FLAG, "Compiles the procedure for the device alone."),
    clause(
        ClauseName::NumGangs,
        10,
        Takes::COUNT.up_to(3),
        "Sets the number of gangs, in up to three dimensions.",
    ),
    clause(ClauseName::NumWorkers, 10, Takes::COUNT, "Sets the number of workers in each gang."),
    clause(
        ClauseName::Present,
        10,
        LIST,
        "Says that the data is on the device already. It is an error if it is not.",
    ),
    clause(
        ClauseName::Private,
        10,
        LIST,
        "Gives each gang, or each thread of a loop, its own copy with no value.",
    ),
    clause(ClauseName::Read, 20, FLAG, "Reads the location in one step."),
    clause(
        ClauseName::Reduction,
        10,
        LIST.always_after("*"),
        "Gives each thread its own partial result, and combines them at the end.",
    ),
    clause(ClauseName::Itself, 20, LIST, "Copies from the device to the host.").on("update"),
    clause(
        ClauseName::Itself,
        27,
        VALUE.optional(),
        "Runs the region on the local device when the condition holds.",
    ),
    clause(ClauseName::Seq, 10, FLAG, "Runs in order, in one thread."),
    clause(
        ClauseName::Tile,
        20,
        Takes::CONSTANT.list(),
        "Splits nested loops into tiles of these sizes, innermost first.",
    ),
    clause(ClauseName::Update, 20, FLAG, "Changes the location in one step."),
    clause(ClauseName::UseDevice, 10, LIST, "Makes these names stand for their device addresses."),
    clause(
        ClauseName::Vector,
        10,
        Takes::COUNT.labelled("length@20").optional(),
        "Shares iterations among vector lanes, the finest level.",
    ),
    clause(ClauseName::VectorLength, 10, Takes::COUNT, "Sets the number of vector lanes in each worker."),
    clause(ClauseName::Wait, 20, QUEUES, "Starts only when the named queues, or all of them, are done."),
    clause(
        ClauseName::Worker,
        10,
        Takes::COUNT.labelled("num@20").optional(),
        "Shares iterations among the workers of a gang.",
    ),
    clause(ClauseName::Write, 20, FLAG, "Writes the location in one step."),
];
