//! What the views of a source file show beside its hot lines and its calls of MPI.

use std::collections::BTreeMap;

use crate::Profile;
use crate::report::whole_run::{describe_site, estimate, share_of_site};
use crate::wording::{duration, percent};

#[derive(Clone, Debug, PartialEq)]
pub struct LineMark {
    /// Summed over threads and ranks, with `~` before an estimate.
    pub time: String,
    /// Of the samples, or for a call of MPI of the run.
    pub share: f64,
    pub is_mpi: bool,
    pub detail: String,
}

impl Profile {
    /// By the line, for a file's name in the report.
    #[doc(hidden)]
    pub fn marks_in(&self, file: &str) -> BTreeMap<u64, LineMark> {
        let mut marks = BTreeMap::new();
        for sampled in self.sampled.iter() {
            for line in sampled.hot_lines().filter(|line| line.file == file) {
                let (time, share) = (estimate(line.seconds), sampled.share(line.seconds));
                let detail =
                    format!("{time}, {} of the samples, with the libraries that it calls", percent(share));
                marks.insert(line.line, LineMark { time, share, is_mpi: false, detail });
            }
        }
        // Of several calls on one line, the most costly comes last.
        for site in self.mpi.iter().rev().filter(|site| site.file.as_deref() == Some(file)) {
            let (time, share) = (duration(site.seconds), share_of_site(self, site).unwrap_or(0.0));
            marks.extend(site.line.map(|line| {
                (line, LineMark { time, share, is_mpi: true, detail: describe_site(self, site) })
            }));
        }
        marks
    }
}
