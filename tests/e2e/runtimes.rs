//! What any OpenMP runtime must give. Each check takes the commands that build `a.c`, so that `packaged` can
//! repeat it with other runtimes.

use serde_json::{Value, json};

use crate::collector::{NAP, numbers};
use crate::support::{Sandbox, assert_near, region};

const BUILDS: [&str; 2] = ["accinst cc gcc -O1 -fopenmp a.c", "accinst cc clang-19 -O1 -fopenmp a.c"];

/// Runs C code that starts at line 6, and returns its report and the numbers that it prints.
fn profile(build: &str, body: &str) -> (Value, Vec<f64>) {
    let sandbox = Sandbox::with(&[("a.c", &format!("{NAP}{body}"))]);
    // A failure then says which build it was.
    println!("{build}");
    let printed = sandbox.run(&format!("{build}; accview run -- ./a.out")).stdout;
    (sandbox.report(), numbers(&printed))
}

pub(crate) fn assert_waits_are_not_work(build: &str) {
    let body = "#define TIMED(sum, statement) t = omp_get_wtime(), statement, sum += omp_get_wtime() - t
int main(void) {
  double barrier = 0, queued = 0, locked = 0, busy[2] = {0};
  omp_lock_t lock;
  omp_nest_lock_t nested;
  omp_init_lock(&lock), omp_init_nest_lock(&nested);
#pragma omp parallel num_threads(2) reduction(+ : barrier, queued, locked)
  {
    double *own = &busy[omp_get_thread_num()], t;
    *own += nap(150 * omp_get_thread_num()), t = omp_get_wtime();
#pragma omp barrier
    barrier += omp_get_wtime() - t, t = omp_get_wtime();
#pragma omp critical
    queued += omp_get_wtime() - t, *own += nap(100);
    TIMED(locked, omp_set_lock(&lock)), *own += nap(200), omp_unset_lock(&lock);
    TIMED(locked, omp_set_nest_lock(&nested)), omp_set_nest_lock(&nested), *own += nap(300);
    omp_unset_nest_lock(&nested), omp_unset_nest_lock(&nested);
  }
  printf(\"%f %f %f %f %f\", barrier, queued, locked, busy[0], busy[1]);
}";
    let (report, truth) = profile(build, body);
    let team = region(&report, 12);
    assert_near(&region(&report, 16)["barrier_wait_s"], truth[0]);
    assert_near(&region(&report, 18)["lock_wait_s"], truth[1]);
    assert_near(&team["lock_wait_s"], truth[1] + truth[2]);
    assert_near(&team["by_thread"][0]["busy_s"], truth[3]);
    assert_near(&team["by_thread"][1]["busy_s"], truth[4]);
}

pub(crate) fn assert_failed_tests_of_locks_are_work(build: &str) {
    let body = "int main(void) {
  double busy = 0;
  omp_lock_t lock;
  omp_init_lock(&lock), omp_set_lock(&lock);
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 1 && !omp_test_lock(&lock)) busy = nap(200);
  printf(\"%f\", busy);
}";
    let (report, truth) = profile(build, body);
    assert!(truth[0] > 0.0);
    assert_near(&region(&report, 10)["by_thread"][1]["busy_s"], truth[0]);
    assert_near(&region(&report, 10)["lock_wait_s"], 0.0);
}

pub(crate) fn assert_doacross_waits_are_not_work(build: &str) {
    let body = "int main(void) {
  double waited = 0, busy[2];
#pragma omp parallel for ordered(1) num_threads(2) schedule(static, 1) reduction(+ : waited)
  for (int i = 0; i < 2; i++) {
    double t = omp_get_wtime();
#pragma omp ordered depend(sink : i - 1)
    waited += omp_get_wtime() - t, busy[i] = nap(150);
#pragma omp ordered depend(source)
  }
  printf(\"%f %f\", waited, busy[1]);
}";
    let (report, truth) = profile(build, body);
    assert_near(&region(&report, 8)["lock_wait_s"], truth[0]);
    assert_near(&region(&report, 8)["by_thread"][1]["busy_s"], truth[1]);
}

pub(crate) fn assert_tasks_have_their_span(build: &str) {
    let body = "int main(void) {
  double a, b, c, d;
#pragma omp parallel num_threads(3)
#pragma omp single
  {
#pragma omp task depend(out : a)
    a = nap(50);
#pragma omp task depend(in : a) depend(out : b)
    b = nap(100);
#pragma omp task depend(in : a) depend(out : c)
    c = nap(300);
#pragma omp taskwait
#pragma omp task
    d = nap(100);
  }
  printf(\"%f %f %f %f\", a, b, c, d);
}";
    let (report, times) = profile(build, body);
    let tasks = &report["tasks"];
    assert_eq!(json!([tasks["count"], report["complete"]]), json!([4, true]));
    assert_near(&tasks["work_s"], times.iter().sum());
    assert_near(&tasks["span_s"], times[0] + times[1].max(times[2]) + times[3]);
}

#[test]
fn waits_for_plain_and_nested_locks_are_not_work() {
    BUILDS.into_iter().for_each(assert_waits_are_not_work);
}

#[test]
fn a_failed_test_of_a_lock_is_no_wait() {
    BUILDS.into_iter().for_each(assert_failed_tests_of_locks_are_work);
}

#[test]
fn a_doacross_wait_is_not_work() {
    BUILDS.into_iter().for_each(assert_doacross_waits_are_not_work);
}

#[test]
fn a_library_that_imitates_only_a_part_of_libgomp_still_runs() {
    let library = "void GOMP_parallel(void (*body)(void *), void *data) { body(data); }";
    let program = "#include <stdio.h>\nint main(void) {\n#pragma omp parallel\n  puts(\"ran\");\n}\n";
    let sandbox = Sandbox::with(&[("part.c", library), ("a.c", program)]);
    sandbox.run("gcc -shared -fPIC part.c -o part.so; accinst cc gcc -fopenmp -c a.c");
    assert_eq!(sandbox.run("accinst cc gcc a.o ./part.so; accview run -- ./a.out").stdout, "ran\n");
    assert_eq!(region(&sandbox.report(), 3)["calls"], 1);
}
