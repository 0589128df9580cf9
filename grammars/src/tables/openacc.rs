//! The directives of OpenACC 3.4.

use super::Association::{Block, Declaration, Loop, Standalone, Statement};
use super::Class::{Atomic, Compute, Data, Device, Information, Subsidiary, Synchronisation};
use super::openacc_clauses::QUEUES;
use super::{Leaf, LeafName, Takes, Words, leaf};

const SIZED: &str = "if self default async num_gangs num_workers vector_length";
const TUNING: &str = "async wait num_gangs num_workers vector_length";
const WITH_PRIVATES: &str = "wait device_type copy copyin copyout create no_create present deviceptr attach \
    private firstprivate reduction";

pub(super) const LEAVES: &[Leaf] = &[
    leaf(
        LeafName::Parallel,
        Block,
        Compute,
        "Starts gangs on the device. Each runs the whole body, until a `loop` shares out work.",
    )
    .once(SIZED)
    .many(WITH_PRIVATES)
    .per_device(TUNING)
    .then(&["loop"]),
    leaf(LeafName::Serial, Block, Compute, "Runs its body on the device, in one thread.")
        .since(26)
        .once("if self default async")
        .many(WITH_PRIVATES)
        .per_device("async wait")
        .then(&["loop"]),
    leaf(
        LeafName::Kernels,
        Block,
        Compute,
        "Lets the compiler turn the loops of its body into device kernels.",
    )
    .once(SIZED)
    .many("wait device_type copy copyin copyout create no_create present deviceptr attach")
    .per_device(TUNING)
    .then(&["loop"]),
    leaf(
        LeafName::Loop,
        Loop,
        Subsidiary,
        "Says how a loop's iterations are shared among gangs, workers and vector lanes.",
    )
    .once("collapse gang worker vector seq independent auto tile")
    .many("device_type private reduction")
    .exclusive(&[Words("seq independent auto"), Words("seq gang"), Words("seq worker"), Words("seq vector")])
    .per_device("collapse gang worker vector seq independent auto tile"),
    leaf(
        LeafName::Cache,
        Standalone,
        Subsidiary,
        "Asks for array elements to be kept in the device's fastest memory.",
    )
    .takes(Takes::VARIABLES.after("readonly@27")),
    leaf(LeafName::Data, Block, Data, "Keeps data on the device while its body runs on the host.")
        .once("if default@27 async@32")
        .many("wait@32 device_type@32 copy copyin copyout create no_create present deviceptr attach")
        .per_device("async wait"),
    leaf(LeafName::EnterData, Standalone, Data, "Puts data on the device until an `exit data`.")
        .since(20)
        .once("if async")
        .many("wait copyin create attach")
        .needs("copyin create attach"),
    leaf(LeafName::ExitData, Standalone, Data, "Takes away data that `enter data` put on the device.")
        .since(20)
        .once("if async finalize")
        .many("wait copyout delete detach")
        .needs("copyout delete detach"),
    leaf(LeafName::HostData, Block, Data, "Gives host code the device addresses of variables.")
        .once("if@26 if_present@26")
        .many("use_device")
        .needs("use_device"),
    leaf(LeafName::Update, Standalone, Data, "Copies data that is on both sides from one to the other.")
        .once("if if_present async")
        .many("wait device_type self host device")
        .needs("self host device")
        .per_device("async wait"),
    leaf(LeafName::Wait, Standalone, Synchronisation, "Waits for the named queues, or for all of them.")
        .takes(QUEUES)
        .once("async if@30"),
    leaf(LeafName::Atomic, Statement, Atomic, "Reads, writes or updates one location without interference.")
        .since(20)
        .once("read write update capture if@34")
        .exclusive(&[Words("read write update capture")]),
    leaf(LeafName::Init, Standalone, Device, "Starts the runtime for a device. Only host code may.")
        .since(25)
        .once("device_num if@30")
        .many("device_type"),
    leaf(
        LeafName::Shutdown,
        Standalone,
        Device,
        "Disconnects from a device, whose data is lost. Only host code may.",
    )
    .since(25)
    .once("device_num if@30")
    .many("device_type"),
    leaf(
        LeafName::Set,
        Standalone,
        Device,
        "Chooses the current device or the default queue. Only host code may.",
    )
    .since(25)
    .once("default_async device_num device_type if@30")
    .needs("default_async device_num device_type"),
    leaf(
        LeafName::Declare,
        Declaration,
        Information,
        "Keeps variables on the device for as long as their scope lasts.",
    )
    .many("copy copyin copyout create present deviceptr device_resident link")
    .needs("copy copyin copyout create present deviceptr device_resident link"),
    leaf(
        LeafName::Routine,
        Declaration,
        Information,
        "Compiles a procedure for the device, and says which levels it uses.",
    )
    .since(20)
    .takes(Takes::FREE.optional())
    .once("gang worker vector seq bind nohost")
    .many("device_type")
    .exclusive(&[Words("gang worker vector seq")])
    .per_device("gang worker vector seq bind"),
];
