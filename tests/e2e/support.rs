//! A scratch folder with the built commands on its path.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// One parallel region, at line 4, that three calls reach.
pub(crate) const SMALL_C: &str = "#include <stdio.h>
int team(void) {
  int n = 0;
#pragma omp parallel reduction(+ : n) num_threads(2)
  n++;
  return n;
}
int main(void) { printf(\"%d\\n\", team() + team() + team()); return 0; }
";

/// Four tasks, at lines 7, 9, 11 and 13, of which the last follows the two in the middle.
pub(crate) const DIAMOND_C: &str = "#include <unistd.h>
int main(void) {
  int a, b, c;
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp task depend(out : a)
    a = usleep(10000);
#pragma omp task depend(in : a) depend(out : b)
    b = usleep(10000);
#pragma omp task depend(in : a) depend(out : c)
    c = usleep(20000);
#pragma omp task depend(in : b, c)
    usleep(10000);
  }
  for (int i = 0; i < 5; i++)
#pragma omp critical
    a++;
}
";

/// Calls by file name and line.
pub(crate) type Calls = BTreeMap<(String, u64), u64>;

pub(crate) struct Sandbox {
    folder: TempDir,
}

pub(crate) struct Ran {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Sandbox {
    /// Its path has a blank in it, as users' paths do.
    pub(crate) fn new() -> Sandbox {
        Sandbox { folder: tempfile::Builder::new().prefix("accinst test ").tempdir().unwrap() }
    }

    pub(crate) fn with(files: &[(&str, &str)]) -> Sandbox {
        let sandbox = Sandbox::new();
        files.iter().for_each(|(name, text)| sandbox.write(name, text));
        sandbox
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into_owned()
    }

    pub(crate) fn command(&self, script: &str) -> Command {
        let binaries = Path::new(env!("CARGO_BIN_EXE_accinst")).parent().unwrap();
        let mut command = Command::new("bash");
        command.args(["-o", "pipefail", "-ec", script]).current_dir(self.folder.path()).stdin(Stdio::null());
        command.env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()));
        command.env("XDG_CACHE_HOME", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache")).env("ROOT", ROOT);
        // Tests run side by side, so threads must not spin.
        command.envs([("OMP_NUM_THREADS", "2"), ("OMP_WAIT_POLICY", "passive"), ("LC_ALL", "C.UTF-8")]);
        command.envs([("OMPI_ALLOW_RUN_AS_ROOT", "1"), ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")]);
        ["CC", "CXX", "FC", "MAKEFLAGS"].iter().for_each(|name| _ = command.env_remove(name));
        command
    }

    pub(crate) fn try_run(&self, script: &str) -> Ran {
        let Output { status, stdout, stderr } = self
            .command("exec timeout --kill-after 10 300 bash -o pipefail -ec \"$SCRIPT\"")
            .env("SCRIPT", script)
            .output()
            .unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        Ran { code: status.code(), stdout: text(stdout), stderr: text(stderr) }
    }

    /// The script must succeed, and no file may have been built without its timers.
    #[track_caller]
    pub(crate) fn run(&self, script: &str) -> Ran {
        let ran = self.try_run(script);
        assert!(
            ran.code == Some(0) && !ran.stderr.contains("accinst: warning"),
            "{script}\n{}{}",
            ran.stdout,
            ran.stderr
        );
        ran
    }

    #[track_caller]
    pub(crate) fn json(&self, script: &str) -> Value {
        serde_json::from_str(&self.run(script).stdout).unwrap()
    }

    /// The report of the latest run.
    #[track_caller]
    pub(crate) fn report(&self) -> Value {
        self.json("accview report --format json")
    }

    /// Runs a program under `tests/tools/strict_tool.c`, and returns its output and the tool's log.
    #[track_caller]
    pub(crate) fn run_strictly(&self, program: &str, tool_flags: &str) -> (String, String) {
        let build = format!(
            "gcc -shared -fPIC -Wall -Wextra -Werror {tool_flags} \"$ROOT/tests/tools/strict_tool.c\" -o \
                strict.so"
        );
        let ran = self
            .run(&format!("{build}; : > strict.log; STRICT_LOG=strict.log LD_PRELOAD=./strict.so {program}"));
        (ran.stdout, self.read("strict.log"))
    }
}

pub(crate) fn calls(report: &Value) -> Calls {
    let row = |region: &Value| {
        let file = region["file"].as_str().unwrap().rsplit('/').next().unwrap();
        ((file.to_owned(), region["line"].as_u64().unwrap()), region["calls"].as_u64().unwrap())
    };
    report["regions"].as_array().unwrap().iter().map(row).collect()
}

pub(crate) fn expect(rows: &[(&str, u64, u64)]) -> Calls {
    rows.iter().map(|&(file, line, calls)| ((file.to_owned(), line), calls)).collect()
}

#[track_caller]
pub(crate) fn region(report: &Value, line: u64) -> &Value {
    report["regions"].as_array().unwrap().iter().find(|region| region["line"] == line).unwrap()
}

#[track_caller]
pub(crate) fn assert_contains(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "no {wanted:?} in:\n{text}");
}

/// Compares a reported time with the one that the program measured itself around the same sleeps, so that a
/// busy machine changes both alike.
#[track_caller]
pub(crate) fn assert_near(reported: &Value, truth: f64) {
    let reported = reported.as_f64().unwrap();
    assert!((reported - truth).abs() <= 0.05 * truth + 0.03, "{reported} s is not near {truth} s");
}

#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(value) = check() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Waits for a process, but not for ever, since one that hangs must fail its own test and no other.
#[track_caller]
pub(crate) fn ending_of(process: &mut Child) -> ExitStatus {
    eventually("the process to end", || process.try_wait().unwrap())
}
