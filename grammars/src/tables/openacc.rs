//! The directives of OpenACC 3.4.

use super::Association::{Block, Declaration, Loop, Standalone, Statement};
use super::Class::{Atomic, Compute, Data, Device, Information, Subsidiary, Synchronisation};
use super::{Leaf, leaf};

pub(super) const LEAVES: &[Leaf] = &[
    leaf("parallel", Block, Compute).then(&["loop"]),
    leaf("serial", Block, Compute).then(&["loop"]),
    leaf("kernels", Block, Compute).then(&["loop"]),
    leaf("loop", Loop, Subsidiary),
    leaf("cache", Standalone, Subsidiary),
    leaf("data", Block, Data),
    leaf("enter data", Standalone, Data),
    leaf("exit data", Standalone, Data),
    leaf("host_data", Block, Data),
    leaf("update", Standalone, Data),
    leaf("wait", Standalone, Synchronisation),
    leaf("atomic", Statement, Atomic),
    leaf("init", Standalone, Device),
    leaf("shutdown", Standalone, Device),
    leaf("set", Standalone, Device),
    leaf("declare", Declaration, Information),
    leaf("routine", Declaration, Information),
];
