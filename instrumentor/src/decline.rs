//! The reasons why a directive gets no timer.

use accinst_grammars::{Hindrance, Obstacle};

use crate::Status;

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum Decline {
    #[error("it governs no work of its own")]
    NoWork,
    #[error("it is device code")]
    DeviceCode,
    #[error("it is inside a simd loop or an atomic statement")]
    InsideSimd,
    #[error("it often costs less than a timer; choose its kind to time it")]
    OptIn,
    #[error("a filter excludes it")]
    Filtered,
    #[error("an `accinst: off` comment excludes it")]
    SwitchedOff,
    #[error("the compiler is not told to obey it")]
    Ignored,

    #[error("it is in a Fypp template; build with `fypp -n` under accview or `accinst cc` to time it")]
    Template,
    #[error("the directive is unknown")]
    Unknown,
    #[error("its function is compiled for a device too, where a timer would not link")]
    SharedWithDevice,
    #[error("PURE, ELEMENTAL and constexpr code and DO CONCURRENT loops admit no call to a timer")]
    Pure,
    #[error("a task that is combined with another construct has no place for its calls; write the two apart")]
    CombinedTask,
    #[error("a workshare construct admits no call")]
    InsideWorkshare,
    #[error("a call here would break the OpenMP construct around it; build through `accinst cc`")]
    OtherModel,
    #[error(
        "its loop shares a terminal label with a parallel or recursive outer loop; give it its own label"
    )]
    SharedLabel,
    #[error("an ENTRY, an INCLUDE or a conditional line hides where it starts or returns")]
    UncertainBody,
    #[error(transparent)]
    Obstacle(Obstacle),
    #[error(transparent)]
    Hindrance(Hindrance),
}

impl Decline {
    pub(crate) fn status(self) -> Status {
        use Decline::{DeviceCode, Filtered, Ignored, InsideSimd, NoWork, OptIn, SwitchedOff};
        match self {
            NoWork | DeviceCode | InsideSimd | OptIn | Filtered | SwitchedOff | Ignored => Status::NotTimed,
            Decline::Hindrance(Hindrance::Nested | Hindrance::Directed) => Status::NotTimed,
            _ => Status::Skipped,
        }
    }
}
