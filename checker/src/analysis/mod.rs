//! What the rules share.

mod affine;
mod behaviour;
mod body;
mod carried;
mod declared;
mod dependence;
mod device_flow;
mod facts;
mod index;
mod library;
mod liveness;
mod loops;
mod lost;
mod movement;
mod races;
mod sharing;
mod site;
mod strides;
mod team_size;
mod trace;
mod types;
mod unit;
mod unset;
mod whole;

pub use behaviour::Behaviour;
pub(crate) use behaviour::{Part, Step, THIS, Threads};
pub(crate) use body::{Access, Body, Event, EventKind, Mode, NodeId, NodeKind};
pub(crate) use device_flow::{Fault, FaultKind};
pub(crate) use index::{Positions, PositionsBySymbol};
pub(crate) use loops::{flattened, for_index, for_start, stride};
pub(crate) use movement::{Movement, movement};
pub(crate) use races::{Race, RaceKind};
pub(crate) use sharing::{Attribute, Copy as PrivateCopy, Reason};
pub(crate) use site::Site;
pub(crate) use unit::{File, Level, Unit};
pub(crate) use whole::{Callee, Spot, Stored, Whole};
