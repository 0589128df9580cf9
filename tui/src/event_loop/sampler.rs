//! Reads a run's folder again and again, until the run has ended.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use accinst_driver::run::{self, Event};
use accinst_profile::Profile;

use super::REFRESH;
use crate::app::Message;
use crate::sample::{Baseline, Sample, name_of};

/// How much of a run's `output.log` is read at one time, from its end.
const MOST_OUTPUT: u64 = 1 << 20;

enum Request {
    Read,
    Compare,
}

/// Dropping it ends the thread.
pub(super) struct Sampler(Sender<Request>);

impl Sampler {
    /// `replaced` is the run that was in the folder before.
    pub(super) fn start(
        folder: PathBuf,
        replaced: Option<Baseline>,
        reads_output: bool,
        send: impl Fn(Message) + Send + 'static,
    ) -> Sampler {
        let (sender, requests) = mpsc::channel();
        std::thread::spawn(move || {
            let (mut baseline, mut last, mut offset) = (None, None::<Arc<Sample>>, 0);
            let mut chosen_at = None;
            loop {
                let start = Instant::now();
                if let Some(bytes) = reads_output.then(|| read_output(&folder, &mut offset)).flatten() {
                    send(Message::Job(Event::Output(bytes)));
                }
                match Profile::read_after(&folder, last.as_ref().map(|it| &*it.profile)) {
                    Ok(profile) => {
                        // Which program a run is of shows only in its regions, so more of them may change the
                        // choice.
                        let stage = (profile.regions.len().checked_ilog2(), profile.info.ending.is_some());
                        if chosen_at.replace(stage) != Some(stage) {
                            baseline = choose_baseline(&folder, &profile, replaced.as_ref());
                        }
                        let sample = Sample::new(folder.clone(), profile, last.as_deref(), baseline.as_ref());
                        send(Message::Sample(Arc::clone(last.insert(Arc::new(sample)))));
                    }
                    Err(error) => send(Message::Unreadable(error.to_string())),
                }
                let pause = match &last {
                    Some(sample) if sample.is_live() => REFRESH.saturating_sub(start.elapsed()),
                    Some(sample) if sample.profile.info.ending.is_some() => Duration::MAX,
                    // A run on another host may only seem to have been killed.
                    _ => 5 * REFRESH,
                };
                // A large profile is read less often, so that the program keeps its cores.
                match requests.recv_timeout(pause.max(4 * start.elapsed())) {
                    Ok(Request::Compare) => chosen_at = None,
                    Ok(Request::Read) | Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return,
                }
            }
        });
        Sampler(sender)
    }

    pub(super) fn read_now(&self) {
        let _ = self.0.send(Request::Read);
    }

    pub(super) fn compare_anew(&self) {
        let _ = self.0.send(Request::Compare);
    }
}

fn choose_baseline(run: &Path, profile: &Profile, replaced: Option<&Baseline>) -> Option<Baseline> {
    let Some((folder, earlier)) = run::comparable_run(run, profile) else {
        let are_timed = |other: &Profile| !other.is_simulated() && !profile.is_simulated();
        return replaced
            .filter(|it| are_timed(&it.profile) && !it.profile.is_of_other_program(profile))
            .cloned();
    };
    let name = name_of(&folder) + if run::pinned().as_ref() == Some(&folder) { " (pinned)" } else { "" };
    Some(Baseline { name, profile: Arc::new(earlier) })
}

fn read_output(folder: &Path, offset: &mut u64) -> Option<Vec<u8>> {
    let mut file = File::open(accinst_profile::Recording::log_in(folder)).ok()?;
    let start = file.metadata().ok()?.len().saturating_sub(MOST_OUTPUT).max(*offset);
    file.seek(SeekFrom::Start(start)).ok()?;
    let mut bytes = Vec::new();
    *offset = start + file.take(MOST_OUTPUT).read_to_end(&mut bytes).ok()? as u64;
    Some(bytes).filter(|bytes| !bytes.is_empty())
}
