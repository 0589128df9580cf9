//! The directives of OpenMP 5.2 and 6.0.

use super::Association::{Block, Declaration, Loop, Standalone, Statement};
use super::Class::{
    Atomic, Cancellation, Compute, Data, Device, Flush, Information, Parallel, Simd, Subsidiary,
    Synchronisation, Task, Variant, Worksharing,
};
use super::{Leaf, LeafName, Takes, Words, leaf};

const AFTER_PARALLEL: &[&str] = &["for", "do", "loop", "sections", "single", "workshare", "masked", "master"];
const CANCELLED: &str = "parallel for do sections taskgroup";
const ASSUMPTIONS: &str = "no_openmp no_openmp_routines no_openmp_constructs no_parallelism";
const MOTION: &str = "if device nowait priority@60 replayable";

const FOR: Leaf =
    leaf(LeafName::For, Loop, Worksharing, "Shares a loop's iterations among the team, which then waits.")
        .once("schedule collapse ordered nowait order")
        .many("private firstprivate lastprivate linear@45 reduction allocate induction")
        .exclusive(&[Words("order ordered")])
        .on_end("nowait")
        .then(&["simd"]);

pub(super) const LEAVES: &[Leaf] = &[
    leaf(LeafName::Parallel, Block, Parallel, "Starts a team of threads. Each runs the whole body.")
        .once("if num_threads default proc_bind message@60 severity@60 safesync")
        .many("private firstprivate shared copyin reduction allocate")
        .then(AFTER_PARALLEL)
        .newly_then("task taskloop simd target"),
    leaf(LeafName::Teams, Block, Parallel, "Starts a league of teams, which cannot wait for each other.")
        .since(40)
        .once("num_teams thread_limit default if@52")
        .many("private firstprivate shared reduction allocate")
        .then(&["distribute", "loop", "workdistribute"])
        .newly_then("parallel"),
    FOR.only_c(),
    Leaf { name: LeafName::Do.into_str(), ..FOR }.only_fortran(),
    leaf(
        LeafName::Loop,
        Loop,
        Worksharing,
        "Says that a loop's iterations may run in any order, and at once.",
    )
    .since(50)
    .once("bind collapse order")
    .many("private lastprivate reduction"),
    leaf(LeafName::Distribute, Loop, Worksharing, "Shares a loop's iterations among teams.")
        .since(40)
        .once("collapse dist_schedule order@51")
        .many("private firstprivate lastprivate allocate induction")
        .then(&["parallel", "simd"]),
    leaf(
        LeafName::Sections,
        Block,
        Worksharing,
        "Gives each `section` to one thread of the team, which then waits.",
    )
    .once("nowait")
    .many("private firstprivate lastprivate reduction allocate")
    .on_end("nowait"),
    leaf(
        LeafName::Single,
        Block,
        Worksharing,
        "Runs its body in one thread, while the others wait at its end.",
    )
    .once("nowait")
    .many("private firstprivate copyprivate allocate")
    .exclusive(&[Words("copyprivate nowait")])
    .on_end("nowait copyprivate")
    .newly_then("task taskloop target"),
    leaf(
        LeafName::Scope,
        Block,
        Worksharing,
        "Gives a block that all threads run its own private variables and reductions.",
    )
    .since(51)
    .once("nowait")
    .many("private firstprivate@52 reduction allocate@52")
    .on_end("nowait"),
    leaf(LeafName::Workshare, Block, Worksharing, "Shares the work of array assignments among the team.")
        .once("nowait")
        .on_end("nowait")
        .only_fortran(),
    leaf(LeafName::Workdistribute, Block, Worksharing, "Shares the work of array assignments among teams.")
        .since(60)
        .only_fortran(),
    leaf(LeafName::Section, Declaration, Subsidiary, "Starts the next piece of work in `sections`."),
    leaf(
        LeafName::Scan,
        Declaration,
        Subsidiary,
        "Splits a loop's body into the two phases of a prefix sum.",
    )
    .since(50)
    .once("inclusive exclusive init_complete")
    .exclusive(&[Words("inclusive exclusive init_complete")])
    .needs("inclusive exclusive init_complete"),
    leaf(
        LeafName::TaskIteration,
        Declaration,
        Subsidiary,
        "Gives the iterations of a `taskloop` their dependences.",
    )
    .since(60)
    .once("if")
    .many("affinity depend"),
    leaf(LeafName::Simd, Loop, Simd, "Says that iterations may run together in vector instructions.")
        .since(40)
        .once("if@50 safelen simdlen@45 collapse order")
        .many("private lastprivate linear aligned nontemporal reduction induction")
        .exclusive(&[Words("order safelen")]),
    leaf(
        LeafName::Masked,
        Block,
        Synchronisation,
        "Runs its body in one chosen thread. The others do not wait.",
    )
    .since(51)
    .once("filter")
    .then(&["taskloop"])
    .newly_then("task target"),
    leaf(LeafName::Master, Block, Synchronisation, "Runs its body in thread 0. The others do not wait.")
        .then(&["taskloop"]),
    leaf(
        LeafName::Critical,
        Block,
        Synchronisation,
        "Lets one thread at a time into all the sections of one name.",
    )
    .takes(Takes::FREE.optional())
    .once("hint@45"),
    leaf(
        LeafName::Ordered,
        Block,
        Synchronisation,
        "Runs part of a loop's body in the order of the iterations.",
    )
    .once("threads simd")
    .many("depend@45 doacross")
    .exclusive(&[
        Words("threads depend"),
        Words("threads doacross"),
        Words("simd depend"),
        Words("simd doacross"),
    ]),
    leaf(
        LeafName::Barrier,
        Standalone,
        Synchronisation,
        "Waits for every thread of the team, and for its tasks.",
    ),
    leaf(
        LeafName::Taskwait,
        Standalone,
        Synchronisation,
        "Waits for this task's children, but not for theirs.",
    )
    .since(30)
    .once("nowait@51 replayable")
    .many("depend@50"),
    leaf(LeafName::Taskyield, Standalone, Synchronisation, "Lets the thread turn to another task.").since(31),
    leaf(
        LeafName::Taskgroup,
        Block,
        Synchronisation,
        "Waits at its end for all the tasks made in it, at any depth.",
    )
    .since(40)
    .many("task_reduction allocate"),
    leaf(LeafName::Atomic, Statement, Atomic, "Reads, writes or updates one location without interference.")
        .once(
            "read write update capture compare fail weak seq_cst acq_rel release acquire relaxed \
             hint@50 memscope",
        )
        .exclusive(&[
            Words("read write update"),
            Words("read write capture"),
            Words("read write compare"),
            Words("read release"),
            Words("write acquire"),
            Words("seq_cst acq_rel release acquire relaxed"),
        ]),
    leaf(LeafName::Flush, Standalone, Flush, "Makes the thread's view of memory agree with memory.")
        .takes(Takes::VARIABLES.optional())
        .once("seq_cst@51 acq_rel release acquire memscope")
        .exclusive(&[Words("seq_cst acq_rel release acquire")]),
    leaf(LeafName::Task, Block, Task, "Makes its body a task, which any thread of the team may run later.")
        .since(30)
        .once("if final untied default mergeable priority detach threadset replayable transparent")
        .many("private firstprivate shared in_reduction depend affinity allocate")
        .exclusive(&[Words("detach mergeable")])
        .newly_then("parallel target"),
    leaf(LeafName::Taskloop, Loop, Task, "Makes tasks of a loop's iterations, and waits for them.")
        .since(45)
        .once(
            "if default grainsize num_tasks collapse final priority untied mergeable nogroup \
             threadset replayable transparent",
        )
        .many("shared private firstprivate lastprivate reduction@50 in_reduction allocate induction")
        .exclusive(&[Words("grainsize num_tasks"), Words("reduction nogroup")])
        .then(&["simd"]),
    leaf(LeafName::Taskgraph, Block, Task, "Records the tasks made in it, so that they can be replayed.")
        .since(60)
        .once("if nogroup graph_id graph_reset priority"),
    leaf(
        LeafName::Cancel,
        Standalone,
        Cancellation,
        "Asks for the innermost construct of one kind to stop early.",
    )
    .since(40)
    .once("parallel for do sections taskgroup if")
    .exclusive(&[Words(CANCELLED)])
    .needs(CANCELLED),
    leaf(
        LeafName::CancellationPoint,
        Standalone,
        Cancellation,
        "Leaves the construct if it has been cancelled.",
    )
    .since(40)
    .once(CANCELLED)
    .exclusive(&[Words(CANCELLED)])
    .needs(CANCELLED),
    leaf(
        LeafName::Target,
        Block,
        Compute,
        "Runs its body on a device, in one thread until `teams` or `parallel` starts more.",
    )
    .since(40)
    .once("if device nowait@45 thread_limit@51 default@60 device_type@60 priority@60 replayable")
    .many(
        "map private@45 firstprivate@45 in_reduction is_device_ptr has_device_addr defaultmap \
             depend@45 allocate uses_allocators",
    )
    .on_end("nowait")
    .then(&["teams", "parallel", "simd", "loop"])
    .newly_then("task taskloop"),
    leaf(LeafName::TargetData, Block, Data, "Keeps data on a device while its body runs on the host.")
        .since(40)
        .once("if device default@60 nowait@60 nogroup@60 detach@60 mergeable@60 priority@60 transparent")
        .many(
            "map use_device_ptr use_device_addr affinity@60 allocate@60 depend@60 firstprivate@60 \
             in_reduction@60 private@60 shared@60",
        )
        .needs("map use_device_ptr use_device_addr"),
    leaf(LeafName::TargetEnterData, Standalone, Data, "Puts data on a device until a `target exit data`.")
        .since(45)
        .once(MOTION)
        .many("map depend")
        .needs("map"),
    leaf(
        LeafName::TargetExitData,
        Standalone,
        Data,
        "Takes away data that `target enter data` put on a device.",
    )
    .since(45)
    .once(MOTION)
    .many("map depend")
    .needs("map"),
    leaf(
        LeafName::TargetUpdate,
        Standalone,
        Data,
        "Copies data that is on both sides from one to the other.",
    )
    .since(40)
    .once(MOTION)
    .many("to from depend@45")
    .needs("to from"),
    leaf(
        LeafName::Interop,
        Standalone,
        Device,
        "Gets, uses or frees a handle on a foreign runtime, such as a CUDA stream.",
    )
    .since(51)
    .once("device nowait")
    .many("init use destroy depend")
    .needs("init use destroy"),
    leaf(LeafName::Dispatch, Statement, Variant, "Lets a call go to a variant of the function.")
        .since(51)
        .once("device nowait novariants nocontext interop")
        .many("depend is_device_ptr has_device_addr@60")
        .on_end("nowait"),
    leaf(LeafName::Metadirective, Standalone, Variant, "Chooses among directives by their context.")
        .since(50)
        .once("default otherwise")
        .many("when")
        .exclusive(&[Words("default otherwise")]),
    leaf(
        LeafName::BeginMetadirective,
        Block,
        Variant,
        "Chooses among directives for the code up to its end.",
    )
    .since(50)
    .once("default otherwise")
    .many("when"),
    leaf(LeafName::Tile, Loop, Information, "Splits nested loops into tiles.")
        .since(51)
        .once("sizes")
        .many("apply")
        .needs("sizes"),
    leaf(LeafName::Unroll, Loop, Information, "Unrolls a loop, in whole or in part.")
        .since(51)
        .once("full partial")
        .many("apply")
        .exclusive(&[Words("full partial")]),
    leaf(LeafName::Interchange, Loop, Information, "Reorders nested loops.")
        .since(60)
        .once("permutation")
        .many("apply"),
    leaf(LeafName::Reverse, Loop, Information, "Runs a loop backwards.").since(60).many("apply"),
    leaf(LeafName::Split, Loop, Information, "Cuts a loop into consecutive loops.")
        .since(60)
        .once("counts")
        .many("apply")
        .needs("counts"),
    leaf(LeafName::Stripe, Loop, Information, "Interleaves the iterations of nested loops.")
        .since(60)
        .once("sizes")
        .many("apply")
        .needs("sizes"),
    leaf(LeafName::Fuse, Block, Information, "Merges consecutive loops.")
        .since(60)
        .once("looprange")
        .many("apply"),
    leaf(LeafName::Assume, Block, Information, "Promises the compiler something about a block.")
        .since(51)
        .once(ASSUMPTIONS)
        .many("absent contains holds"),
    leaf(LeafName::Allocators, Statement, Information, "Chooses the allocators of an ALLOCATE statement.")
        .since(52)
        .many("allocate")
        .only_fortran(),
    leaf(LeafName::Depobj, Standalone, Information, "Sets up, changes or frees a dependence object.")
        .since(50)
        .takes(Takes::EXPRESSION.optional())
        .once("depend destroy update init@60")
        .exclusive(&[Words("depend destroy update init")])
        .needs("depend destroy update init"),
    leaf(LeafName::Allocate, Declaration, Information, "Chooses the allocator of variables.")
        .since(50)
        .takes(Takes::FREE.optional())
        .once("allocator align"),
    leaf(
        LeafName::Assumes,
        Declaration,
        Information,
        "Promises the compiler something about the whole unit.",
    )
    .since(51)
    .once(ASSUMPTIONS)
    .many("absent contains holds"),
    leaf(
        LeafName::BeginAssumes,
        Declaration,
        Information,
        "Promises the compiler something about the code up to its end.",
    )
    .since(51)
    .once(ASSUMPTIONS)
    .many("absent contains holds")
    .only_c(),
    leaf(
        LeafName::BeginDeclareTarget,
        Declaration,
        Information,
        "Compiles the declarations up to its end for a device too.",
    )
    .since(51)
    .once("device_type indirect")
    .only_c(),
    leaf(
        LeafName::BeginDeclareVariant,
        Declaration,
        Information,
        "Makes the functions up to its end variants for a context.",
    )
    .since(51)
    .once("match")
    .needs("match")
    .only_c(),
    leaf(LeafName::DeclareInduction, Declaration, Information, "Defines an operator for `induction`.")
        .since(60)
        .takes(Takes::FREE)
        .once("collector inductor"),
    leaf(LeafName::DeclareMapper, Declaration, Information, "Defines how a type is mapped to a device.")
        .since(50)
        .takes(Takes::FREE)
        .many("map")
        .needs("map"),
    leaf(LeafName::DeclareReduction, Declaration, Information, "Defines an operator for `reduction`.")
        .since(40)
        .takes(Takes::FREE)
        .once("initializer combiner"),
    leaf(
        LeafName::DeclareSimd,
        Declaration,
        Information,
        "Compiles a procedure for calls from `simd` loops too.",
    )
    .since(40)
    .takes(Takes::FREE.optional())
    .once("simdlen inbranch notinbranch")
    .many("linear aligned uniform")
    .exclusive(&[Words("inbranch notinbranch")]),
    leaf(
        LeafName::DeclareTarget,
        Declaration,
        Information,
        "Puts procedures and global variables on a device too.",
    )
    .since(40)
    .takes(Takes::FREE.optional())
    .once("device_type indirect")
    .many("to@45 enter link local"),
    leaf(
        LeafName::DeclareVariant,
        Declaration,
        Information,
        "Names a procedure that stands in for this one in a context.",
    )
    .since(50)
    .takes(Takes::FREE)
    .once("match append_args")
    .many("adjust_args")
    .needs("match"),
    leaf(LeafName::Error, Declaration, Information, "Gives a message, when compiled or when run.")
        .since(51)
        .once("at severity message"),
    leaf(
        LeafName::Groupprivate,
        Declaration,
        Information,
        "Gives each team its own copy of static variables.",
    )
    .since(60)
    .takes(Takes::VARIABLES.optional())
    .once("device_type"),
    leaf(
        LeafName::Nothing,
        Declaration,
        Information,
        "Has no effect. It serves as a choice in `metadirective`.",
    )
    .since(51)
    .many("apply"),
    leaf(LeafName::Requires, Declaration, Information, "Names features that the program cannot do without.")
        .since(50)
        .once(
            "reverse_offload unified_address unified_shared_memory atomic_default_mem_order \
             dynamic_allocators self_maps device_safesync",
        )
        .needs(
            "reverse_offload unified_address unified_shared_memory atomic_default_mem_order \
             dynamic_allocators self_maps device_safesync",
        ),
    leaf(
        LeafName::Threadprivate,
        Declaration,
        Information,
        "Gives each thread its own lasting copy of static variables.",
    )
    .takes(Takes::VARIABLES),
];
