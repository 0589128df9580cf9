//! What a scaling study keeps of one run.

use std::path::PathBuf;

use super::Size;
use crate::account::{Account, Part};
use crate::record::{Construct, Kind};
use crate::{Cores, Profile, Region};

#[derive(Clone, Debug)]
pub struct Measurement {
    pub(crate) size: Size,
    pub(crate) folder: PathBuf,
    pub(crate) wall_s: f64,
    pub(crate) account: Option<Account>,
    /// The regions, the most costly first, and then the parts of the run that are in none.
    pub(crate) rows: Vec<Row>,
    /// How many cores it could use, if those were fewer than its threads.
    pub(crate) cores_if_too_few: Option<usize>,
}

/// What a row is the time of. It is the same in every run of one build.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Subject {
    Region { file: Option<String>, line: Option<u64>, directive: String, function: Option<String> },
    Part(Part),
}

/// Times are as a clock on the wall would give them, and are means over the ranks.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub(crate) subject: Subject,
    label: String,
    pub(crate) inclusive_s: f64,
    /// Without the regions and the calls of MPI inside it.
    pub(crate) exclusive_s: f64,
    pub(crate) imbalance: Option<f64>,
    /// Whether its time is in the row of the serial code too.
    pub(crate) is_in_serial_code: bool,
}

impl Measurement {
    /// `cores` is how many this machine lets the program use.
    pub fn new(profile: &Profile, size: Size, cores: usize, folder: PathBuf) -> Measurement {
        let regions = profile.regions.iter().filter_map(|region| Row::of_region(region, profile.ranks));
        let parts = profile.account.iter().flat_map(|account| {
            [Part::SerialWork, Part::Mpi, Part::StartUp].map(|part| Row::of_part(part, account.parts[part]))
        });
        let (host, others) = (crate::this_host(), &profile.by_rank);
        let ranks_elsewhere = others.iter().filter(|rank| rank.host != host).count();
        let threads_here = size.threads.saturating_mul(size.ranks.saturating_sub(ranks_elsewhere));
        // A launcher may bind a rank to fewer cores than the machine has.
        let bound_to = profile.cores.and_then(Cores::too_few);
        Measurement {
            size,
            folder,
            wall_s: profile.wall_s,
            account: profile.account.clone(),
            rows: regions.chain(parts).collect(),
            cores_if_too_few: bound_to.or((threads_here > cores).then_some(cores)),
        }
    }

    pub(crate) fn row(&self, subject: &Subject) -> Option<&Row> {
        self.rows.iter().find(|row| row.subject == *subject)
    }
}

impl Row {
    pub(super) fn of_part(part: Part, seconds: f64) -> Row {
        Row {
            subject: Subject::Part(part),
            label: if part == Part::SerialWork { "serial code" } else { part.name() }.to_owned(),
            inclusive_s: seconds,
            exclusive_s: seconds,
            imbalance: None,
            is_in_serial_code: false,
        }
    }

    /// `None` for a region that was only counted.
    fn of_region(region: &Region, ranks: usize) -> Option<Row> {
        let mean_s = region.times?.inclusive / region.threads.max(1) as f64;
        // Without a closing barrier, the threads of a team spend different times in one region.
        let threads = region.by_thread.iter().filter(|_| !region.kind.has_parallel());
        let slowest_s = threads.map(|it| it.busy + it.waits.total() + it.in_mpi).fold(0.0, f64::max);
        let may_be_serial = matches!(region.kind, Kind::Function | Kind::ByHand)
            || region.kind.construct() == Some(Construct::DataRegion) && region.device.is_none();
        Some(Row {
            subject: Subject::Region {
                file: region.file.clone(),
                line: region.line,
                directive: region.directive.clone(),
                function: region.function.clone(),
            },
            label: region.label(),
            inclusive_s: mean_s.max(slowest_s / ranks as f64),
            exclusive_s: region.exclusive_by_process / ranks as f64,
            imbalance: region.imbalance,
            is_in_serial_code: may_be_serial && region.threads <= ranks,
        })
    }

    pub(crate) fn label(&self) -> String {
        self.label.clone()
    }

    pub(crate) fn is_region(&self) -> bool {
        matches!(self.subject, Subject::Region { .. })
    }
}
