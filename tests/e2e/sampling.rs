//! Samples, against the times that programs measure of themselves.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::collector::{NAP, numbers};
use crate::support::{SMALL_C, Sandbox, assert_contains, assert_near, region};

#[track_caller]
fn function<'a>(report: &'a Value, name: &str) -> &'a Value {
    let found = report["functions"].as_array().unwrap().iter().find(|it| it["name"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {}", report["functions"]))
}

/// Of the folded stacks that begin with a path.
fn seconds_under(folded: &str, path: &str) -> Value {
    let lines = folded.lines().filter(|line| line.starts_with(path));
    json!(lines.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap() / 1e6).sum::<f64>())
}

#[test]
fn functions_have_their_true_times_and_callers() {
    for compiler in ["gcc", "clang-19"] {
        let sandbox = Sandbox::new();
        sandbox.run("cp \"$ROOT\"/tests/whole-run/* .; gcc -O2 -fno-toplevel-reorder -s -shared -fPIC hidden.c -o libhidden.so");
        let ran = sandbox.run(&format!(
            "accview run --build '{compiler} -O2 -fopenmp functions.c ./libhidden.so' -- ./a.out"
        ));
        let truth: BTreeMap<&str, f64> = ran
            .stdout
            .lines()
            .map(|line| line.split_once(' ').unwrap())
            .map(|(name, time)| (name, time.parse().unwrap()))
            .collect();
        let report = sandbox.json("rm a.out libhidden.so; accview report --format json");
        for name in ["middle", "leaf", "inlined", "recursive", "team", "[libhidden.so]"] {
            assert_near(&function(&report, name)["self_s"], truth[name]);
        }
        assert_near(
            &function(&report, "middle")["total_s"],
            truth["middle"] + truth["leaf"] + truth["inlined"],
        );
        assert_near(&function(&report, "recursive")["total_s"], truth["recursive"]);
        assert_near(&function(&report, "main")["total_s"], truth.values().sum::<f64>() - truth["sleeper"]);
        assert_near(&function(&report, "sleeper")["total_s"], 0.0);
        // On a busy machine, a look at a sleeper may come late.
        assert!(function(&report, "sleeper")["asleep_s"].as_f64() > Some(truth["sleeper"] / 2.0));
        assert_eq!(function(&report, "exported")["self_s"], 0.0);
        assert_eq!(
            json!([function(&report, "leaf")["file"], function(&report, "leaf")["line"]]),
            json!(["functions.c", 26])
        );

        let hot = report["lines"].as_array().unwrap().iter().find(|it| it["line"] == 44).unwrap();
        assert_near(&hot["time_s"], truth["team"]);
        assert_eq!(hot["region"]["line"], 42);
        let folded = sandbox.run("accview report --format folded").stdout;
        assert_near(&seconds_under(&folded, "main;middle;leaf"), truth["leaf"]);
        assert_near(&seconds_under(&folded, "main;exported;[libhidden.so]"), truth["[libhidden.so]"]);
        let exact = region(&report, 42)["exclusive_s"].as_f64().unwrap();
        assert_near(&seconds_under(&folded, "main;team;omp parallel functions.c:42"), exact);
    }
}

const SERIAL_FORTRAN: &str = "module work
contains
  subroutine slow(x)
    real(8) :: x
    integer :: i
    do i = 1, 100000000
      x = x * 0.999d0 + 1
    end do
  end subroutine
end module
program serial
  use work
  real(8) :: x = 0
  call slow(x)
  !$omp parallel reduction(+: x)
  x = x + 1
  !$omp end parallel
  print *, x
end program
";

#[test]
fn a_program_with_no_directive_has_a_profile_in_every_form() {
    let sandbox = Sandbox::with(&[("a.f90", &SERIAL_FORTRAN.replace("!$omp", "!"))]);
    let ran = sandbox.run("accview run --build 'gfortran -O2 a.f90' -- ./a.out; echo '! edited' > a.f90");
    assert!(ran.stderr.contains("slow") && !ran.stderr.contains("warning"), "{}", ran.stderr);
    let report = sandbox.report();
    let hottest = &report["functions"][0];
    assert_eq!(json!([hottest["name"], hottest["file"], hottest["line"]]), json!(["slow", "a.f90", 3]));
    assert_eq!(report["time"]["serial_s"], report["wall_s"]);
    let page = sandbox.run("accview report --format html").stdout;
    assert!(page.contains("class=\"hot\"") && page.contains("x = x * 0.999d0 + 1"), "{page}");
    sandbox.run("accview report --format tau -o tau; grep -q '\"\\[SAMPLE\\] slow ' tau/profile.0.0.0");
}

#[test]
fn the_serial_function_is_named_with_the_speed_up_that_it_allows() {
    let sandbox = Sandbox::with(&[("a.f90", SERIAL_FORTRAN)]);
    sandbox.run("accview run --build 'gfortran -O2 -fopenmp a.f90' -- ./a.out");
    let report = sandbox.report();
    let advice = report["advice"].as_array().unwrap().iter().find(|it| it["rule"] != "shared-cores").unwrap();
    assert_contains(advice["evidence"].as_str().unwrap(), "slow runs on one thread for ~");
    assert_contains(advice["evidence"].as_str().unwrap(), "limits the speed-up");
    assert!(advice["file"] == "a.f90" && [json!(6), json!(7)].contains(&advice["line"]), "{advice}");
    assert_near(&report["efficiency"]["load_balance"], 0.5);
}

#[test]
fn a_team_with_no_timer_is_parallel_work_all_the_same() {
    let body = "int main(void) {
  double work[2], serial = nap(200);
#pragma omp parallel for num_threads(2)\n\
        for (int i = 0; i < 2; i++) work[i] = nap(200 + 400 * i);
  printf(\"%f %f %f\", serial, work[0], work[1]);
}";
    let sandbox = Sandbox::with(&[("a.c", &format!("{NAP}{body}"))]);
    for compiler in ["gcc", "clang-19"] {
        let truth = numbers(&sandbox.run(&format!("{compiler} -fopenmp a.c; accview run -- ./a.out")).stdout);
        let time = &sandbox.report()["time"];
        assert_near(&time["serial_s"], truth[0]);
        assert_near(&time["parallel_s"], (truth[1] + truth[2]) / 2.0);
        assert_near(&time["openmp_wait_s"], (truth[2] - truth[1]) / 2.0);
    }
}

#[test]
fn where_the_kernel_refuses_the_gaps_are_still_exact() {
    let body = "int main(void) {\n  double first = nap(100), between = 0;\n  for (int i = 0; i < 3; i++) {\n\
        #pragma omp parallel
    nap(10);
    between += nap(100);
#pragma omp parallel
    nap(10);
  }\n\
        printf(\"%f %f %f\", first, between, nap(200));\n}";
    let sandbox = Sandbox::with(&[("a.c", &format!("{NAP}{body}"))]);
    sandbox.run("gcc \"$ROOT/tests/tools/no_perf.c\" -o no_perf; accinst cc gcc -fopenmp a.c");
    let ran = sandbox.run("./no_perf accview run -- ./a.out");
    assert_eq!(ran.stderr.matches("--cap-add PERFMON").count(), 1, "{}", ran.stderr);
    assert_contains(&ran.stderr, "Gaps between regions");
    let (truth, report) = (numbers(&ran.stdout), sandbox.report());
    assert_eq!(report["functions"], Value::Null);
    for (after, before, count, seconds) in
        [(None, Some(9), 1, truth[0]), (Some(9), Some(12), 3, truth[1]), (Some(12), None, 1, truth[2])]
    {
        let is_it =
            |it: &&Value| (it["after"]["line"].as_u64(), it["before"]["line"].as_u64()) == (after, before);
        let gap = report["gaps"].as_array().unwrap().iter().find(is_it).unwrap();
        assert_eq!(gap["count"], count);
        assert_near(&gap["time_s"], seconds);
    }
    assert!(!sandbox.run("./no_perf accview run --no-sample -- ./a.out").stderr.contains("PERFMON"));
}

#[test]
fn the_rate_comes_from_the_command_or_the_configuration() {
    let sandbox = Sandbox::with(&[("a.c", SMALL_C), ("accinst.toml", "[run]\nsample = 0\n")]);
    sandbox.run("accinst cc gcc -fopenmp a.c; accview run -- ./a.out");
    assert_eq!(sandbox.report()["sampling"], Value::Null);
    sandbox.run("accview run --sample 2000 -- ./a.out");
    assert_eq!(sandbox.report()["sampling"]["hz"], 2000);
    assert_contains(&sandbox.try_run("accview run --sample 1000000 -- ./a.out").stderr, "ask for fewer");
}

#[test]
fn the_added_debug_information_changes_no_code_and_yields_to_the_builds_own() {
    let sandbox = Sandbox::with(&[("a.f90", SERIAL_FORTRAN), ("a.c", SMALL_C)]);
    for (compiler, file) in
        [("gcc", "a.c"), ("clang-19", "a.c"), ("gfortran", "a.f90"), ("flang-new-19", "a.f90")]
    {
        sandbox.run(&format!(
            "rm -f *.mod; {compiler} -O2 -c {file} -o plain.o; accinst cc {compiler} -Werror -O2 -c {file} -o wrapped.o
            cmp <(objdump -dr plain.o | tail -n +3) <(objdump -dr wrapped.o | tail -n +3)
            grep -q debug_line wrapped.o
            accinst cc {compiler} -O2 -g0 -c {file} -o none.o; cmp plain.o none.o"
        ));
    }
}

/// A macro for a fifth of a second or so of work.
const SPIN: &str = "#define SPIN for (long i = 0; i < 600000000; i++) __asm__ volatile(\"\" : \"+r\"(i));\n";

/// Runs a script on a C program that may use `SPIN`.
fn sampled(source: &str, flags: &str, script: &str) -> (Sandbox, Value) {
    let sandbox = Sandbox::with(&[("a.c", &format!("{SPIN}{source}"))]);
    sandbox.run(&format!("accview run --build 'gcc -O2 {flags} a.c' -- sh -c '{script}'"));
    let report = sandbox.report();
    (sandbox, report)
}

#[test]
fn a_library_keeps_its_names_when_one_of_its_pages_is_protected_anew() {
    let source = "#include <stdint.h>\n#include <stdlib.h>\n#include <sys/mman.h>\nint main(void) {
  mprotect((void *)((uintptr_t)qsort & ~4095), 4096, PROT_READ | PROT_WRITE | PROT_EXEC);
  for (int i = 0; i < 10000000; i++) strtod(\"1.25\", 0);\n}";
    let (_, report) = sampled(source, "-fno-builtin", "./a.out");
    assert_near(&function(&report, "main")["total_s"], report["sampling"]["running_s"].as_f64().unwrap());
}

#[test]
fn work_under_a_large_frame_is_neither_called_serial_nor_counted_twice() {
    let source =
        "__attribute__((noinline)) void deep(void) { volatile char local[100000]; local[0] = 0; SPIN SPIN }
int main(void) {\n  SPIN\n#pragma omp parallel num_threads(2)\n  deep();\n}";
    let (sandbox, report) = sampled(source, "-fopenmp", "./a.out");
    assert!(!report["advice"].to_string().contains("deep"), "{}", report["advice"]);
    let all = seconds_under(&sandbox.run("accview report --format folded").stdout, "");
    assert!(all.as_f64().unwrap() < 1.1 * report["wall_s"].as_f64().unwrap(), "{all}");
    assert_contains(&sandbox.run("accview report").stdout, "of the samples are unknown");
}

#[test]
fn a_call_that_ends_a_region_is_not_taken_for_a_timers() {
    let source = "#include <string.h>\nchar data[2][1 << 20];\nint main(int size, char **words) {
  for (int i = 0; i < 10000; i++)\n#pragma omp parallel num_threads(1)\n    memset(data, i, size << 21);\n}";
    let (_, report) = sampled(source, "-fopenmp", "./a.out");
    assert_ne!(report["functions"][0]["name"], "[accview's timers]");
    assert_eq!(report["functions"][0]["binary"], "libc.so.6");
}

#[test]
fn programs_that_a_script_copies_over_each_other_keep_their_own_names() {
    let source = "__attribute__((noinline)) void NAME(void) { SPIN SPIN }\nint main(void) { NAME(); }";
    let script = "gcc -O2 -DNAME=second a.c -o other; ./a.out; cp other a.out; ./a.out; : > a.out";
    let (_, report) = sampled(source, "-DNAME=first", script);
    let [first, second] = ["first", "second"].map(|name| function(&report, name)["self_s"].as_f64().unwrap());
    assert!(first < 3.0 * second && second < 3.0 * first, "{first} and {second}");
}

#[test]
fn a_scripts_serial_step_is_no_start_up_and_a_programs_own_threads_are_not_serial() {
    let source = "#include <pthread.h>
void *work(void *unused) { SPIN return unused; }
int main(int count, char **words) {
  pthread_t thread;\n  if (count > 1) pthread_create(&thread, 0, work, 0), pthread_join(thread, 0);
#pragma omp parallel\n  *(volatile int *)&count = 0;\n}";
    let (sandbox, report) = sampled(source, "-fopenmp", "sleep 1; ./a.out");
    assert!(report["time"]["serial_s"].as_f64() > Some(0.5), "{}", report["time"]);
    sandbox.run("accview run -- ./a.out threaded");
    let report = sandbox.report();
    assert!(
        report["efficiency"].is_null() && !report["advice"].to_string().contains("one thread"),
        "{report}"
    );
}

#[test]
fn a_prefix_map_keeps_samples_in_their_regions_and_still_changes_the_files_name() {
    let source = "#include <stdio.h>\nint main(void) {\n#pragma omp parallel\nSPIN\nputs(__FILE__);\n}";
    let sandbox = Sandbox::with(&[("a.c", &format!("{SPIN}{source}"))]);
    for compiler in ["gcc", "clang-19"] {
        let build = format!("{compiler} -O2 -fopenmp -ffile-prefix-map=\"$PWD\"=/src \"$PWD\"/a.c");
        let ran = sandbox.run(&format!("accview run --build '{build}' -- ./a.out"));
        assert_contains(&ran.stdout, "/src/a.c\n");
        let hottest = &sandbox.report()["lines"][0];
        assert_eq!(json!([hottest["file"], hottest["region"]["line"]]), json!(["a.c", 4]), "{compiler}");
    }
}

#[test]
fn inlined_methods_of_one_name_have_a_row_each_and_a_main_program_has_one() {
    let methods = "struct A { static void step() { SPIN } };\nstruct B { static void step() { SPIN SPIN } };
int main() { A::step(), B::step(); }";
    let program = "program solver\n!$omp parallel do reduction(+: x)\ndo i = 1, 200000000\nx = x + i\nend do
print *, x\nend";
    let sandbox = Sandbox::with(&[("a.cpp", &format!("{SPIN}{methods}")), ("a.f90", program)]);
    let names = |build: &str| {
        sandbox.run(&format!("accview run --build '{build}' -- ./a.out"));
        let report = sandbox.report();
        Vec::from_iter(report["functions"].as_array().unwrap().iter().map(|it| it["name"].to_string()))
    };
    assert_eq!(names("clang++-19 -O2 a.cpp")[..2], ["\"B::step\"", "\"A::step\""]);
    let in_fortran = names("gfortran -O2 -fopenmp a.f90").join(" ");
    assert!(in_fortran.contains("solver") && !in_fortran.contains("MAIN__"), "{in_fortran}");
}
