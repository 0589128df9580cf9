//! The record by which a region is known. A timer has only a name, which TAU needs and stored runs hold, so
//! [`Record::of_timer`] reads it where it comes in, and nothing else looks into it.

use std::fmt::Display;

/// Two timers measure the same region if their records are equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Record {
    pub(crate) kind: Kind,
    /// The kind in words, such as `omp parallel for`. For a timer that was written by hand, its name less its
    /// place.
    pub(crate) title: String,
    pub(crate) function: Option<String>,
    /// The file and the line.
    pub(crate) place: Option<(String, u64)>,
}

/// What a timer is around.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    OpenMp(Construct),
    OpenAcc(Construct),
    DoConcurrent,
    /// A call of MPI, which only exports know as a timer.
    Mpi,
    /// One that `--time-functions` added.
    Function,
    #[default]
    ByHand,
}

/// The outermost part of a directive's name, as far as anything that reads a profile tells them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Construct {
    Parallel,
    Kernels,
    /// A `target` that runs code.
    Target(Within),
    /// `for` or `do`.
    Loop,
    /// `loop`, `sections` or `workshare`.
    OtherWorksharing,
    /// An `enter data` or an `exit data`.
    Data,
    /// A `data` or `host_data` construct, whose code runs on the host.
    DataRegion,
    Update,
    Barrier,
    Critical,
    Ordered,
    Task,
    Other(Within),
}

/// What the rest of a combined name brings, as in `teams distribute parallel for`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Within {
    has_teams: bool,
    has_parallel: bool,
}

/// Whether a timer's calls were timed. That may differ between the processes of one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Timing {
    Timed,
    CountOnly,
}

/// Where a function of MPI or the allocator is called from, as the collector knows it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct CallAddress {
    /// Such as `MPI_Send`.
    pub call: String,
    /// The program or the library that makes the call.
    pub binary: String,
    /// The return address, as that file has it.
    pub address: u64,
}

impl CallAddress {
    /// Reads `MPI_Send called from 0x1234 in PATH`.
    pub(crate) fn of_timer(name: &str) -> Option<CallAddress> {
        name.starts_with("MPI_").then(|| CallAddress::of_line(name))?
    }

    /// Reads the same of any function.
    pub(crate) fn of_line(line: &str) -> Option<CallAddress> {
        let (call, rest) = line.split_once(" called from 0x")?;
        let (address, binary) = rest.split_once(" in ")?;
        let address = u64::from_str_radix(address, 16).ok()?;
        Some(CallAddress { call: call.to_owned(), binary: binary.to_owned(), address })
    }

    pub(crate) fn starts_or_ends_mpi(&self) -> bool {
        crate::mpi::starts_or_ends_mpi(&self.call)
    }
}

/// How a timer's name ends.
pub fn place_in_name(file: impl Display, line: u64) -> String {
    format!("[{{{file}}} {{{line}}}]")
}

impl Record {
    /// Reads `function: directive [{file} {line}]`, of which any part may be missing.
    pub(crate) fn of_timer(name: &str) -> (Record, Timing) {
        let located = name.strip_suffix("}]").and_then(|rest| {
            let (before, line) = rest.rsplit_once("} {")?;
            let (label, file) = before.split_once(" [{")?;
            Some((label, (file.to_owned(), line.split([',', '}']).next()?.parse().ok()?)))
        });
        let (label, place) = located.map_or((name, None), |(label, place)| (label, Some(place)));
        let (label, timing) = match label.strip_suffix(" (count only)") {
            Some(label) => (label, Timing::CountOnly),
            None => (label, Timing::Timed),
        };
        let (function, title) = match label.rsplit_once(": ").filter(|_| place.is_some()) {
            Some((function, title)) => (Some(function.to_owned()), title),
            None => (None, label),
        };
        let words: Vec<&str> = title.split(' ').collect();
        let kind = match &words[..] {
            ["omp", name @ ..] if !name.is_empty() => Kind::OpenMp(Construct::named(name)),
            ["acc", name @ ..] if !name.is_empty() => Kind::OpenAcc(Construct::named(name)),
            ["do", "concurrent"] if place.is_some() => Kind::DoConcurrent,
            [call, ..] if call.starts_with("MPI_") => Kind::Mpi,
            ["function"] if function.is_some() => Kind::Function,
            _ => Kind::ByHand,
        };
        (Record { kind, title: title.to_owned(), function, place }, timing)
    }

    pub(crate) fn subject(&self) -> String {
        self.kind.subject(&self.title, self.function.as_deref())
    }
}

impl Construct {
    fn named(words: &[&str]) -> Construct {
        let within =
            Within { has_teams: words.contains(&"teams"), has_parallel: words.contains(&"parallel") };
        match words {
            [.., "enter" | "exit", "data"] => Construct::Data,
            [.., "data" | "host_data"] => Construct::DataRegion,
            [.., "update"] => Construct::Update,
            ["parallel", ..] => Construct::Parallel,
            ["kernels", ..] => Construct::Kernels,
            ["target", ..] => Construct::Target(within),
            ["for" | "do", ..] => Construct::Loop,
            ["loop" | "sections" | "workshare", ..] => Construct::OtherWorksharing,
            ["barrier", ..] => Construct::Barrier,
            ["critical", ..] => Construct::Critical,
            ["ordered", ..] => Construct::Ordered,
            ["task", ..] => Construct::Task,
            _ => Construct::Other(within),
        }
    }
}

impl Kind {
    /// `None` unless it is a directive's.
    pub fn construct(self) -> Option<Construct> {
        match self {
            Kind::OpenMp(construct) | Kind::OpenAcc(construct) => Some(construct),
            Kind::DoConcurrent | Kind::Mpi | Kind::Function | Kind::ByHand => None,
        }
    }

    /// Whether it is `parallel`, alone or as any part of a combined construct.
    pub fn has_parallel(self) -> bool {
        match self.construct() {
            Some(Construct::Target(within) | Construct::Other(within)) => within.has_parallel,
            other => other == Some(Construct::Parallel),
        }
    }

    /// Whether it takes clauses that say how many threads, gangs or teams run it, or how they share its loop.
    pub fn has_tunable_clauses(self) -> bool {
        match self.construct() {
            Some(Construct::Target(within) | Construct::Other(within)) => {
                within.has_teams || within.has_parallel
            }
            other => matches!(other, Some(Construct::Parallel | Construct::Kernels | Construct::Loop)),
        }
    }

    /// Whether it runs code on a device or moves data there, if there is one.
    pub fn is_for_device(self) -> bool {
        matches!(
            self,
            Kind::OpenAcc(_)
                | Kind::OpenMp(
                    Construct::Target(_) | Construct::Data | Construct::DataRegion | Construct::Update
                )
        )
    }

    /// Whether it shares its work among the threads of a team that is there already.
    pub(crate) fn shares_work(self) -> bool {
        matches!(self, Kind::OpenMp(Construct::Loop | Construct::OtherWorksharing))
    }

    /// What people are told that a timer is around: its directive, or `function solve`.
    pub(crate) fn subject(self, title: &str, function: Option<&str>) -> String {
        match (self, function) {
            (Kind::Function, Some(name)) => format!("function {name}"),
            _ => title.to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kind(title: &str) -> Kind {
        Record::of_timer(&format!("f: {title} {}", place_in_name("a.c", 1))).0.kind
    }

    #[test]
    fn a_path_may_look_like_a_place() {
        let (record, timing) = Record::of_timer("a::b: omp for (count only) [{x: y} {3}] [{z.c} {12}]");
        assert_eq!((record.function.as_deref(), record.kind), (Some("a::b"), Kind::OpenMp(Construct::Loop)));
        assert_eq!((record.place, timing), (Some(("x: y} {3}] [{z.c".to_owned(), 12)), Timing::CountOnly));
    }

    #[test]
    fn other_names_stay_whole() {
        let record = Record { title: "phase: one".to_owned(), ..Record::default() };
        assert_eq!(Record::of_timer("phase: one"), (record, Timing::Timed));
    }

    #[test]
    fn a_kind_comes_from_a_directive_and_not_from_a_word() {
        assert!(kind("omp target teams distribute parallel for").has_parallel());
        assert!(kind("omp teams").has_tunable_clauses() && !kind("omp target").has_tunable_clauses());
        assert_eq!(kind("omp target enter data"), Kind::OpenMp(Construct::Data));
        assert_eq!(kind("my parallel phase"), Kind::ByHand);
    }
}
