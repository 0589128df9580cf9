//! A delayed start, a longest duration, and throttling.

use serde_json::json;

use crate::collector::NAP;
use crate::support::{Sandbox, assert_contains, assert_near, calls, expect, region};

#[test]
fn only_the_window_is_counted_and_timed() {
    let body =
        "static void until(double start, double time) { while (omp_get_wtime() < start + time) nap(5); }
int main(void) {
  double start = omp_get_wtime();
#pragma omp critical(before)
  ;
#pragma omp parallel num_threads(1)
  {
    until(start, 2.2);
#pragma omp critical(inside)
    ;
    until(start, 4.2);
  }
#pragma omp critical(after)
  puts(\"ran to its end\");
}";
    let sandbox = Sandbox::with(&[("a.c", &format!("{NAP}{body}"))]);
    let ran = sandbox.run("accview run --delay 2 --duration 2000ms a.c");
    assert_eq!(ran.stdout, "ran to its end\n");
    assert_contains(&ran.stderr, "the 2.00 s that began 2.00 s into the run");
    let report = sandbox.report();
    assert_eq!(calls(&report), expect(&[("a.c", 11, 0), ("a.c", 14, 1)]));
    assert_near(&region(&report, 11)["inclusive_s"], 2.0);
    assert_near(&region(&report, 11)["share"], 1.0);
}

#[test]
fn a_window_that_the_program_misses_is_explained() {
    let sandbox = Sandbox::with(&[("a.c", crate::support::SMALL_C)]);
    assert_contains(&sandbox.run("accview run --delay 10m a.c").stderr, "shorten --delay");
    assert_contains(&sandbox.try_run("accview run --delay soon a.c").stderr, "such as 90, 1.5s");
}

#[test]
fn throttling_keeps_counts_exact_and_marks_its_estimates() {
    let body = "int main(void) {
  for (int i = 0; i < 3000001; i++)
#pragma omp critical
    ;
  for (int i = 0; i < 3; i++)
#pragma omp critical
    nap(10);
}";
    let sandbox = Sandbox::with(&[("a.c", &format!("{NAP}{body}"))]);
    assert_contains(&sandbox.run("accview run --throttle a.c").stderr, "~ marks times that are estimates");
    let report = sandbox.report();
    assert_eq!(calls(&report), expect(&[("a.c", 8, 3_000_001), ("a.c", 11, 3)]));
    assert_eq!(
        json!([region(&report, 8)["estimated"], region(&report, 11)["estimated"]]),
        json!([true, false])
    );
}

#[test]
fn an_estimate_never_exceeds_the_run() {
    let body = "int main(void) {\n  for (int i = 0; i < 2000300; i++)\n\
        #pragma omp critical\n    if (i >= 2000000) nap(3);\n}";
    let sandbox = Sandbox::with(&[("a.c", &format!("{NAP}{body}"))]);
    let report = sandbox.json("accview run --throttle a.c; accview report --format json");
    assert!(region(&report, 8)["exclusive_s"].as_f64() <= report["wall_s"].as_f64(), "{report}");
}
