//! Connects a build or a program to the user: directly, or through a dashboard.

use std::fs::File;
use std::io::{IsTerminal, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use accinst_profile::memory::Usage;
use anyhow::Result;
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::libc;
use nix::sys::resource::{Resource, UsageWho, getrusage, setrlimit};
use nix::sys::signal::{self, Signal};
use nix::unistd::Pid;
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;

use crate::temporary::is_ignored;

const HEARTBEAT: Duration = Duration::from_millis(100);
/// How long a program that is asked to stop has before it is killed.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Debug)]
#[non_exhaustive]
pub enum Event {
    Building,
    /// The program is being run without timers.
    Baseline,
    /// The files that the build compiled are being checked.
    Checking,
    /// With the run's folder.
    Running(PathBuf),
    /// What the build or the program wrote, on either stream.
    Output(Vec<u8>),
}

pub enum Console {
    /// The program has accview's own streams and gets its signals. The build writes to stderr.
    Direct,
    /// Output becomes events, and each child has a process group of its own that the remote can stop.
    Captured { events: SyncSender<Event>, remote: Remote },
}

/// Stops a job from another thread.
#[derive(Clone, Default)]
pub struct Remote {
    asked: Arc<Mutex<Option<Instant>>>,
}

impl Remote {
    pub fn stop(&self) {
        self.asked.lock().expect("no thread panics with the lock").get_or_insert_with(Instant::now);
    }

    fn asked(&self) -> Option<Instant> {
        *self.asked.lock().expect("no thread panics with the lock")
    }
}

pub(super) struct Child {
    process: std::process::Child,
    remote: Option<Remote>,
    output: PendingOutput,
}

/// Output that may still be on its way when the child has ended.
pub(super) struct PendingOutput(Option<Receiver<()>>);

impl PendingOutput {
    /// A daemon that the child left may keep the stream open, so this does not wait for long.
    pub(super) fn drain(self) {
        let _ = self.0.map(|done| done.recv_timeout(Duration::from_millis(500)));
    }
}

impl Console {
    pub(super) fn tell(&self, event: Event) {
        if let Console::Captured { events, .. } = self {
            let _ = events.send(event);
        }
    }

    pub(super) fn warn(&self, text: &str) {
        let text = accinst_profile::report::printable(text);
        match self {
            Console::Direct => eprintln!("accview: warning: {text}"),
            Console::Captured { .. } => {
                self.tell(Event::Output(format!("accview: warning: {text}\n").into_bytes()))
            }
        }
    }

    /// Starts a command whose streams are already set, and which stopping the job stops too.
    pub(super) fn spawn_quietly(&self, mut command: Command) -> Result<Child> {
        let remote = match self {
            Console::Direct => None,
            Console::Captured { remote, .. } => Some(remote.clone()),
        };
        if remote.is_some() {
            command.process_group(0);
        }
        Ok(Child { process: command.spawn()?, remote, output: PendingOutput(None) })
    }

    /// `log` is where a program's captured output is kept. A build has none, and leaves stdin to the program.
    pub(super) fn spawn(&self, mut command: Command, log: Option<&Path>) -> Result<Child> {
        let is_build = log.is_none();
        let Console::Captured { events, remote } = self else {
            if is_build {
                command.stdin(Stdio::null()).stdout(std::io::stderr());
            }
            return self.spawn_quietly(command);
        };
        // On a terminal, a program writes each line at once.
        let terminal = nix::pty::openpty(None, None)?;
        [&terminal.master, &terminal.slave]
            .into_iter()
            .try_for_each(|end| fcntl(end, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC)).map(drop))?;
        let stdin = if is_build || std::io::stdin().is_terminal() { Stdio::null() } else { Stdio::inherit() };
        let process = command
            .process_group(0)
            .stdin(stdin)
            .stdout(terminal.slave.try_clone()?)
            .stderr(terminal.slave)
            .spawn()?;
        let (mut stream, mut log, events) =
            (File::from(terminal.master), log.map(File::create).transpose()?, events.clone());
        let (is_done, done) = mpsc::channel();
        std::thread::spawn(move || {
            let mut buffer = [0; 16 << 10];
            while let Ok(length @ 1..) = stream.read(&mut buffer) {
                let _ = log
                    .as_mut()
                    .map(|log| log.write_all(&bstr::ByteSlice::replace(&buffer[..length], "\r\n", "\n")));
                let _ = events.send(Event::Output(buffer[..length].to_vec()));
            }
            drop(is_done);
        });
        Ok(Child { process, remote: Some(remote.clone()), output: PendingOutput(Some(done)) })
    }
}

impl Child {
    pub(super) fn id(&self) -> u32 {
        self.process.id()
    }

    /// Calls `heartbeat` several times a second until the child ends.
    pub(super) fn wait(self, heartbeat: impl FnMut()) -> Result<(ExitStatus, PendingOutput)> {
        self.wait_for_usage(heartbeat).map(|(status, _, output)| (status, output))
    }

    /// The same, with what it and all that it has waited for have used.
    pub(super) fn wait_for_usage(
        self,
        mut heartbeat: impl FnMut(),
    ) -> Result<(ExitStatus, Usage, PendingOutput)> {
        let Child { process, remote, output } = self;
        let pid = Pid::from_raw(process.id() as i32);
        let passed_on = [
            Signal::SIGINT,
            Signal::SIGTERM,
            Signal::SIGHUP,
            Signal::SIGQUIT,
            Signal::SIGUSR1,
            Signal::SIGUSR2,
        ];
        let mut signals = SignalsInfo::<WithOrigin>::new(
            passed_on.iter().filter(|&&it| remote.is_none() && !is_ignored(it)).map(|&it| it as i32),
        )?;
        let (sender, ended) = mpsc::channel();
        std::thread::spawn(move || sender.send(wait_with_usage(pid)));
        let mut has_asked = false;
        let (status, usage) = loop {
            match ended.recv_timeout(HEARTBEAT) {
                Err(RecvTimeoutError::Timeout) => heartbeat(),
                result => break result??,
            }
            // The terminal sends its own signals to the child too.
            for origin in signals.pending().filter(|origin| origin.process.is_some()) {
                let _ = signal::kill(pid, Signal::try_from(origin.signal).ok());
            }
            match remote.as_ref().and_then(Remote::asked) {
                Some(asked) if asked.elapsed() > GRACE => _ = signal::killpg(pid, Signal::SIGKILL),
                Some(_) if !std::mem::replace(&mut has_asked, true) => {
                    _ = signal::killpg(pid, Signal::SIGTERM)
                }
                _ => {}
            }
        };
        if has_asked {
            let _ = signal::killpg(pid, Signal::SIGKILL);
        }
        Ok((status, usage, output))
    }
}

/// A child's peak begins as that of the process which started it, so a peak that is no higher says little.
fn wait_with_usage(child: Pid) -> std::io::Result<(ExitStatus, Usage)> {
    // SAFETY: the structure is all numbers.
    let (mut status, mut used) = (0, unsafe { std::mem::zeroed::<libc::rusage>() });
    let own_peak = getrusage(UsageWho::RUSAGE_SELF)?.max_rss();
    // SAFETY: both pointers lead to variables of the types that the call fills.
    while let Err(error) = Errno::result(unsafe { libc::wait4(child.as_raw(), &mut status, 0, &mut used) }) {
        if error != Errno::EINTR {
            return Err(error.into());
        }
    }
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let usage = Usage {
        peak_resident_bytes: used.ru_maxrss as u64 * 1024,
        is_upper_bound: used.ru_maxrss <= own_peak,
        minor_faults: used.ru_minflt as u64,
        major_faults: used.ru_majflt as u64,
        system_s: seconds(used.ru_stime),
        processor_s: Some(seconds(used.ru_utime) + seconds(used.ru_stime)),
    };
    Ok((ExitStatus::from_raw(status), usage))
}

/// Ends this process as a child ended, by the same signal if need be.
pub fn exit_as(status: ExitStatus) -> ! {
    if let Some(number) = status.signal() {
        // The child's core file is the one worth keeping.
        let _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
        let _ = signal_hook::low_level::emulate_default_handler(number);
    }
    std::process::exit(status.code().or(status.signal().map(|number| 128 + number)).unwrap_or(1))
}
