//! Runs the job on a thread of its own.

use std::sync::mpsc;
use std::thread::JoinHandle;
use std::time::Duration;

use accinst_driver::run::{Console, Job, Remote};
use anyhow::anyhow;

use super::{Input, Post};

const GATHER: Duration = Duration::from_millis(80);
/// Enough for all that a program can write while output is gathered, so that it never waits for us.
const MOST_EVENTS: usize = 8192;

/// Dropping it stops the job, so that a panic leaves no program running.
pub(super) struct Worker {
    remote: Remote,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    pub(super) fn start(job: &Job, post: &Post) -> Worker {
        let (sender, events) = mpsc::sync_channel(MOST_EVENTS);
        let (job, remote, post) = (job.clone(), Remote::default(), post.clone());
        let console = Console::Captured { events: sender, remote: remote.clone() };
        let job = std::thread::spawn(move || job.execute(&console));
        // A daemon that the program left can keep the events open, so their end is not the job's.
        let forward = move || {
            loop {
                let has_ended = job.is_finished();
                let waiting: Vec<_> = events.try_iter().take(MOST_EVENTS).collect();
                let count = waiting.len();
                waiting.into_iter().for_each(|event| _ = post.send(Input::Job(event)));
                if has_ended {
                    break;
                }
                // A trickle of output is gathered, so that each line does not wake the thread that draws.
                std::thread::sleep(if count < MOST_EVENTS / 8 { GATHER } else { Duration::ZERO });
            }
            let result =
                job.join().unwrap_or_else(|_| Err(anyhow!("accview has a fault; its output says where")));
            let _ = post.send(Input::Ended(result));
        };
        Worker { remote, thread: Some(std::thread::spawn(forward)) }
    }

    pub(super) fn stop(&self) {
        self.remote.stop();
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
