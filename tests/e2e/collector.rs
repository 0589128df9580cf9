//! What the collector measures, and what it survives.

use serde_json::Value;

use crate::support::{
    SMALL_C, Sandbox, assert_contains, assert_near, calls, ending_of, eventually, expect, region,
};

/// `nap` sleeps, and returns how long that really took.
pub(crate) const NAP: &str = "#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
static double nap(int ms) { double t = omp_get_wtime(); usleep(ms * 1000); return omp_get_wtime() - t; }
";

pub(crate) fn numbers(text: &str) -> Vec<f64> {
    text.split_whitespace().map(|word| word.parse().unwrap()).collect()
}

#[test]
fn times_equal_known_sleeps_with_either_clock() {
    let body = "int main(void) {
  double own = 0, inner[3];
#pragma omp parallel num_threads(1)
  for (int i = 0; i < 3; i++) {
    own += nap(50);
#pragma omp critical
    inner[i] = nap(100 * i);
  }
  printf(\"%f %f %f %f\\n\", own, inner[0], inner[1], inner[2]);
}";
    for (name, clock) in [("a.c", ""), ("a.cpp", "monotonic")] {
        let sandbox = Sandbox::with(&[(name, &format!("{NAP}{body}"))]);
        let [own, first, second, third] =
            numbers(&sandbox.run(&format!("ACCVIEW_CLOCK={clock} accview {name}")).stdout)[..]
        else {
            panic!()
        };
        let report = sandbox.report();
        let (outer, inner) = (region(&report, 8), region(&report, 11));
        assert_near(&outer["inclusive_s"], own + first + second + third);
        assert_near(&outer["exclusive_s"], own);
        assert_near(&inner["exclusive_s"], first + second + third);
        assert_near(&inner["min_s"], first);
        assert_near(&inner["max_s"], second.max(third));
        assert_eq!(
            (&outer["function"], &outer["directive"], &outer["file"]),
            (&"main".into(), &"omp parallel".into(), &name.into())
        );
        assert_eq!(
            (&report["complete"], &report["ranks"], &outer["imbalance"]),
            (&true.into(), &1.into(), &0.0.into())
        );
    }
}

#[test]
fn fortran_recursion_and_teams_count_time_once() {
    let sandbox = Sandbox::with(&[(
        "a.f90",
        "recursive subroutine down(n)
  !$omp taskgroup
  if (n > 0) call down(n - 1)
  if (n == 0) call sleep(1)
  !$omp end taskgroup
end subroutine
use omp_lib
double precision start
start = omp_get_wtime()
!$omp parallel num_threads(2)
call down(99)
!$omp end parallel
print *, omp_get_wtime() - start
end
",
    )]);
    let elapsed = numbers(&sandbox.run("accview a.f90").stdout)[0];
    let report = sandbox.report();
    assert_eq!(calls(&report), expect(&[("a.f90", 2, 200), ("a.f90", 10, 1)]));
    assert_near(&region(&report, 10)["inclusive_s"], elapsed);
    assert!((2.0..=2.0 * elapsed).contains(&region(&report, 2)["inclusive_s"].as_f64().unwrap()));
}

#[test]
fn the_profile_is_whole_after_any_ending() {
    for (ending, status, is_complete) in [
        ("raise(SIGKILL)", 137, false),
        ("raise(SIGTERM)", 143, false),
        ("*(volatile int *)0 = 0", 139, false),
        ("exit(3)", 3, true),
        ("_exit(0)", 0, true),
    ] {
        let body = format!(
            "#include <signal.h>\nint main(void) {{\n  for (int i = 0; i < 1000; i++)\n\
                #pragma omp critical\n    if (i == 776) {{ nap(300); {ending}; }}\n}}"
        );
        let sandbox = Sandbox::with(&[("a.c", &format!("{NAP}{body}"))]);
        assert_eq!(sandbox.try_run("accview a.c || exit $?").code, Some(status));
        let report = sandbox.report();
        assert_eq!(
            (calls(&report), &report["complete"]),
            (expect(&[("a.c", 9, 777)]), &is_complete.into()),
            "{ending}"
        );
        let inclusive = region(&report, 9)["inclusive_s"].as_f64().unwrap();
        assert!((0.29..=report["wall_s"].as_f64().unwrap()).contains(&inclusive), "{ending}: {report}");
    }
}

#[test]
fn the_profile_is_readable_live_and_after_accview_is_killed_too() {
    let body = "int main(void) {\n#pragma omp parallel num_threads(1)\n  nap(200000);\n}";
    let sandbox = Sandbox::with(&[("a.c", &format!("{NAP}{body}"))]);
    let mut accview = sandbox.command("exec setsid accview a.c 2>/dev/null").spawn().unwrap();
    let open_for = |report: &Value| report["regions"][0]["open_for_s"].as_f64();
    let live = eventually("a live profile", || {
        serde_json::from_str(&sandbox.try_run("accview report --format json").stdout)
            .ok()
            .filter(|report| open_for(report) > Some(1.5))
    });
    assert_eq!((&live["state"], &live["complete"]), (&"running".into(), &false.into()));
    sandbox.run(&format!("kill -KILL -- -{}", accview.id()));
    ending_of(&mut accview);
    let killed =
        eventually("the end", || Some(sandbox.report()).filter(|report| report["state"] == "interrupted"));
    assert!(open_for(&killed) > Some(0.5) && calls(&killed) == expect(&[("a.c", 7, 1)]), "{killed}");
    assert_eq!(sandbox.report(), killed, "a dead program's time must stand still");
}

#[test]
fn errno_signals_and_descriptors_are_the_programs_own() {
    let sandbox = Sandbox::with(&[(
        "a.c",
        "#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
int main(void) {
  int inside = 0, handlers = 0;
  errno = EDOM;
#pragma omp critical
  inside = errno;
  int after = errno;
  for (int number = 1; number < 32; number++) {
    struct sigaction action;
    handlers += sigaction(number, 0, &action) == 0 && action.sa_handler != SIG_DFL && action.sa_handler != \
        SIG_IGN;
  }
  printf(\"%d %d %d %d\\n\", inside == EDOM, after == EDOM, handlers, open(\"a.c\", O_RDONLY));
}",
    )]);
    let plain = sandbox.run("gcc -fopenmp a.c; ./a.out").stdout;
    assert!(plain.starts_with("1 1 0 "));
    assert_eq!(sandbox.run("accview a.c").stdout, plain);
    assert_eq!(sandbox.run("accview run -- env ACCVIEW_PROFILE=/nonexistent .accview/build/a").stdout, plain);
}

#[test]
fn with_no_tool_nothing_is_printed_or_written() {
    let sandbox = Sandbox::with(&[("a.c", SMALL_C)]);
    let ran = sandbox.run("accinst cc gcc -fopenmp a.c; ./a.out; ls -A");
    assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("6\na.c\na.out\n", ""));
    assert_contains(&sandbox.run_strictly("./a.out", "").1, "timer team: omp parallel [{/");
}

#[test]
fn a_profile_that_cannot_be_written_is_reported_once_and_marked() {
    let regions: String = (0..2000).map(|_| "#pragma omp critical\n  n++;\n").collect();
    let sandbox = Sandbox::with(&[(
        "a.c",
        &format!("#include <stdio.h>\nint main(void) {{ int n = 0;\n{regions}printf(\"%d\\n\", n); }}"),
    )]);
    sandbox.run("accinst cc gcc -fopenmp a.c");
    for (command, cause) in [
        ("env ACCVIEW_LIMIT_KB=64 ./a.out", "size limit"),
        ("sh -c 'ulimit -f 200; ./a.out'", "too large"),
        ("sh -c 'ulimit -f 8; ./a.out'", "too large"),
    ] {
        let ran = sandbox.run(&format!("accview run -- {command}"));
        assert_eq!(
            (ran.stdout.as_str(), ran.stderr.matches("data was lost").count()),
            ("2000\n", 1),
            "{command}"
        );
        let report = sandbox.report();
        assert_contains(report["loss"].as_str().unwrap(), cause);
        assert_eq!(report["complete"], false);
    }
}

#[test]
fn the_file_does_not_grow_with_calls_depth_or_threads_that_come_and_go() {
    let sandbox = Sandbox::with(&[(
        "a.c",
        "#include <stdlib.h>
static void split(int depth) {
  if (!depth) return;
#pragma omp task
  split(depth - 1);
#pragma omp task
  split(depth - 1);
#pragma omp taskwait
}
int main(int count, char **words) {
  int depth = atoi(words[count - 1]);
#pragma omp parallel
#pragma omp single
  split(depth);
  for (int i = 0; i < 20 * depth; i++)
#pragma omp parallel
#pragma omp parallel
#pragma omp critical
    ;
}",
    )]);
    let size = |depth| {
        sandbox
            .run(&format!("OMP_MAX_ACTIVE_LEVELS=2 accview -o run a.c -- {depth}; cat run/*.profile | wc -c"))
            .stdout
    };
    assert_eq!(size(2), size(16));
    assert_eq!(sandbox.json("accview report run --format json")["tasks"]["count"], 2 * 65_535);
}

#[test]
fn a_forked_child_has_its_own_figures() {
    let sandbox = Sandbox::with(&[(
        "a.c",
        "#include <sys/wait.h>
#include <unistd.h>
static void step(void) {
#pragma omp critical
  ;
}
int main(void) {
  step();
  if (fork() == 0) step(), step(), _exit(0);
  wait(0);
  step();
}",
    )]);
    sandbox.run("accview a.c");
    assert_eq!((calls(&sandbox.report()), &sandbox.report()["ranks"]), (expect(&[("a.c", 4, 4)]), &1.into()));
}

#[test]
fn the_runtime_builds_and_measures_on_aarch64() {
    let sandbox = Sandbox::with(&[("a.c", SMALL_C)]);
    sandbox.run(
        "aarch64-linux-gnu-gcc -std=c11 -O2 -Wall -Wextra -Werror -shared \
        -fPIC \"$ROOT\"/runtime/{collector,guest}/*.c -o arm.so",
    );
    sandbox.run("accinst cc aarch64-linux-gnu-gcc -fopenmp a.c");
    sandbox.run("accview run -- qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_PRELOAD=./arm.so ./a.out");
    assert_eq!(calls(&sandbox.report()), expect(&[("a.c", 4, 3)]));
}
