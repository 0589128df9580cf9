//! Each piece of advice has a program that earns it, and a mended twin that does not.

use serde_json::Value;

use crate::collector::NAP;
use crate::devices::CLANG_OFFLOAD;
use crate::support::{Sandbox, assert_contains};

const GCC: &str = "gcc -fopenmp -foffload=disable";

/// `diff` is the body of `main`, from line 7 on. Its `-` lines are in the faulty program, and its `+` lines
/// in the twin.
#[track_caller]
fn earned_with(compiler: &str, run: &str, rule: &str, diff: &str) -> Value {
    let [faulty, mended] = ['+', '-'].map(|other| {
        let body: Vec<&str> = diff.lines().filter(|it| !it.starts_with(other)).map(|it| &it[1..]).collect();
        let sandbox = Sandbox::with(&[("a.c", &format!("{NAP}int main(void) {{\n{}\n}}", body.join("\n")))]);
        sandbox.run(&format!("accinst cc {compiler} a.c; accview run -- {run}"));
        let report = sandbox.report();
        let advice = report["advice"].as_array().unwrap().iter().find(|it| it["rule"] == rule).cloned();
        (advice, sandbox.run("accview report").stdout)
    });
    assert!(mended.0.is_none(), "the twin earns {rule}:\n{}", mended.1);
    let advice = faulty.0.unwrap_or_else(|| panic!("no {rule} in:\n{}", faulty.1));
    assert_contains(&faulty.1, advice["remedy"].as_str().unwrap());
    advice
}

#[track_caller]
fn earned(rule: &str, diff: &str) -> Value {
    earned_with(GCC, "./a.out", rule, diff)
}

#[test]
fn uneven_threads() {
    let diff = "-#pragma omp parallel for\n+#pragma omp parallel for schedule(dynamic)\n for (int i = 40; i \
        > 0; i--) nap(i);";
    let advice = earned("uneven-threads", diff);
    assert_contains(advice["evidence"].as_str().unwrap(), "under a static schedule");
    assert_eq!(advice["line"], 7);
}

#[test]
fn short_region() {
    let diff = " volatile int x;\n for (int step = 0; step < 20000; step++)\n-#pragma omp parallel for\n\
        +#pragma omp parallel for if (0)\n for (int i = 0; i < 4; i++) x = i;";
    assert_eq!(earned("short-region", diff)["line"], 9);
}

#[test]
fn lock_contention() {
    let diff = " #pragma omp parallel\n {\n+nap(300);\n #pragma omp critical\n-nap(300);\n+;\n }";
    assert_eq!(earned("lock-contention", diff)["line"], 9);
}

#[test]
fn fine_tasks() {
    let diff = " volatile int x;\n #pragma omp parallel num_threads(1)\n-for (int i = 0; i < 2000000; i++)\n\
        +for (int i = 0; i < 20; i++)\n #pragma omp task\n+for (int k = 0; k < 100000; k++)\n x = i;";
    assert_eq!(earned("fine-tasks", diff)["line"], 10);
}

#[test]
fn long_task_chain() {
    let diff = " int x[4];\n #pragma omp parallel\n #pragma omp single\n for (int i = 0; i < 4; i++)\n\
        -#pragma omp task depend(inout : x[0])\n+#pragma omp task depend(inout : x[i])\n nap(150);";
    assert_eq!(earned("long-task-chain", diff)["line"], 11);
}

#[test]
fn repeated_transfers() {
    let diff = " static double a[100000];\n+#pragma omp target data map(a)\n for (int step = 0; step < 20; \
        step++)\n #pragma omp target teams distribute parallel for map(a)\n for (int i = 0; i < 100000; \
        i++) a[i]++;";
    let advice = earned_with(CLANG_OFFLOAD, "./a.out", "repeated-transfers", diff);
    assert_contains(
        advice["evidence"].as_str().unwrap(),
        "20 calls sent 16.0 MB to the device and 16.0 MB back",
    );
    assert_eq!(advice["finding"]["rule"], "transfer-in-loop");
}

#[test]
fn unshared_loop() {
    let diff = " static double a[9];\n-#pragma omp parallel\n\
        +#pragma omp parallel for\n for (int i = 0; i < 9; i++) a[i] = i;";
    let slow = diff.replace("[9]", "[9000000]").replace("< 9", "< 9000000");
    assert_eq!(earned("unshared-loop", &slow)["finding"]["rule"], "parallel-without-loop");
}

#[test]
fn timer_overhead() {
    let diff = " volatile int x;\n+#pragma omp critical\n for (int i = 0; i < 10000000; i++)\n\
        -#pragma omp critical\n x = i;";
    assert_contains(earned("timer-overhead", diff)["remedy"].as_str().unwrap(), "--exclude-kind sync");
}

#[test]
fn outside_regions() {
    let advice = earned("outside-regions", "-nap(900);\n #pragma omp parallel\n nap(400);");
    assert_contains(advice["evidence"].as_str().unwrap(), "Most of the run is outside any region");
}

#[test]
fn uneven_ranks() {
    let diff = " #pragma omp critical\n-nap(100 + 500 * atoi(getenv(\"PMI_RANK\")));\n+nap(600);";
    let advice = earned_with(GCC, "mpirun.mpich -n 2 ./a.out", "uneven-ranks", diff);
    assert_contains(advice["evidence"].as_str().unwrap(), "rank 1 took");
}

#[test]
fn a_load_that_moves_between_threads_is_uneven_too() {
    let diff = " #pragma omp parallel\n for (int step = 0; step < 6; step++)\n #pragma omp for\n\
        -for (int i = 0; i < 2; i++) nap(i == step % 2 ? 150 : 0);\n+for (int i = 0; i < 2; i++) nap(150);";
    let advice = earned("uneven-threads", diff);
    assert_contains(advice["evidence"].as_str().unwrap(), "the slowest changes");
    assert_eq!(advice["line"], 9);
}

#[test]
fn a_nowait_loop_is_blamed_only_if_nothing_makes_up_for_it() {
    let diff = " #pragma omp parallel\n {\n #pragma omp for nowait\n for (int i = 0; i < 2; i++) nap(500 * \
        i);\n #pragma omp for\n-for (int i = 0; i < 2; i++) nap(50);\n\
        +for (int i = 0; i < 2; i++) nap(500 - 500 * i);\n }";
    assert_eq!(earned("uneven-threads", diff)["line"], 9);
}

#[test]
fn waits_for_earlier_iterations_are_no_work() {
    let diff = " #pragma omp parallel for ordered(1)\n for (int i = 0; i < 8; i++) {\n+nap(60);\n\
        +if (0) {\n #pragma omp ordered depend(sink : i - 1)\n+}\n\
        -nap(60);\n #pragma omp ordered depend(source)\n }";
    for compiler in [GCC, "clang-19 -fopenmp"] {
        earned_with(compiler, "./a.out", "ordered-wait", diff);
    }
}

fn advice_for(body: &str, run: &str) -> Vec<Value> {
    let sandbox = Sandbox::with(&[("a.c", &format!("{NAP}int main(void) {{\n{body}\n}}"))]);
    sandbox.run(&format!("accinst cc {GCC} a.c; accview run {run}"));
    sandbox.report()["advice"].as_array().unwrap().clone()
}

#[test]
fn an_even_loop_is_not_blamed_for_what_one_thread_did_before_it() {
    let body = "#pragma omp parallel\n{\n#pragma omp master\nnap(400);\n#pragma omp for\n\
        for (int i = 0; i < 2; i++) nap(50);\n}";
    let advice = advice_for(body, "-- ./a.out");
    let uneven = advice.iter().find(|it| it["rule"] == "uneven-threads").unwrap();
    assert_contains(uneven["remedy"].as_str().unwrap(), "only one thread runs");
    assert_contains(
        uneven["evidence"].as_str().unwrap(),
        "uneven: they reach this barrier at different times",
    );
}

#[test]
fn threads_on_one_core_are_named_first_and_the_code_is_not_blamed() {
    let body = "for (int step = 0; step < 200; step++)\n#pragma omp parallel\n\
        for (volatile int i = 0; i < 300000; i++) {}";
    let advice = advice_for(
        body,
        "-- taskset -c $(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status) ./a.out",
    );
    assert_contains(advice[0]["evidence"].as_str().unwrap(), "2 threads share 1 core");
    assert!(advice.iter().all(|it| it["rule"] != "uneven-threads"), "{advice:?}");
}

#[test]
fn what_many_regions_earn_is_said_once_with_their_total() {
    let advice = advice_for(
        &"#pragma omp parallel for\nfor (int i = 0; i < 2; i++) nap(100 * i);\n".repeat(8),
        "-- ./a.out",
    );
    let [uneven] = &advice.iter().filter(|it| it["rule"] == "uneven-threads").collect::<Vec<_>>()[..] else {
        panic!("{advice:?}")
    };
    assert_eq!(uneven["also_at"].as_array().unwrap().len(), 7);
    assert!(uneven["stake_s"].as_f64().unwrap() > 0.35, "{uneven}");
}

#[test]
fn time_that_throttling_may_have_hidden_is_not_said_to_be_outside_regions() {
    let body = "for (int i = 0; i < 100000; i++)\n#pragma omp critical\n;\nnap(900);";
    let advice = advice_for(body, "--throttle -- ./a.out");
    let about_time: Vec<_> =
        advice.iter().filter(|it| it["line"].is_null() && it["rule"] != "shared-cores").collect();
    assert_eq!(
        serde_json::json!([about_time.len(), about_time[0]["rule"], about_time[0]["estimated"]]),
        serde_json::json!([1, "untimed-calls", true])
    );
}
