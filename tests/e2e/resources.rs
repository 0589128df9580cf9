//! Events and memory, against programs that know their own page faults and allocations.

use serde_json::{Value, json};

use crate::support::{SMALL_C, Sandbox, assert_contains, region};

/// Each thread faults 2,000 pages in the loop at line 13, and 500 more outside it. The tasks at line 18 fault
/// 4,000 between them, and the combined loop at line 21 faults 6,000.
const FAULTS_C: &str = "#include <sys/mman.h>
#include <unistd.h>
static void touch(long pages) {
  long size = pages * getpagesize();
  volatile char *memory = mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise((void *)memory, size, MADV_NOHUGEPAGE);
  for (long at = 0; at < size; at += getpagesize()) memory[at] = 1;
}
int main(void) {
  touch(9000);
#pragma omp parallel num_threads(2)
  {
#pragma omp for
    for (int i = 0; i < 2; i++) touch(2000);
    touch(500);
#pragma omp single nowait
    for (int i = 0; i < 4; i++)
#pragma omp task
      touch(1000);
  }
#pragma omp parallel for num_threads(2)
  for (int i = 0; i < 2; i++) touch(3000);
  return dup(0) > 100;
}
";

#[track_caller]
fn assert_within_5_percent(figure: &Value, truth: f64) {
    assert!(
        figure.as_f64().is_some_and(|it| (it - truth).abs() <= 0.05 * truth),
        "{figure} is not near {truth}"
    );
}

#[test]
fn page_faults_are_summed_over_a_regions_whole_team() {
    let sandbox = Sandbox::with(&[("a.c", FAULTS_C)]);
    let many = "task-clock,cpu-clock,major-faults,alignment-faults,emulation-faults,page-faults,minor-faults";
    for (compiler, events, event) in [
        ("gcc", "page-faults", "page-faults"),
        ("clang-19", many, "minor-faults"),
        ("gcc", "perf::PAGE-FAULTS", "perf::PAGE-FAULTS"),
    ] {
        sandbox.run(&format!("accview run --events {events} --build '{compiler} -fopenmp a.c' -- ./a.out"));
        let report = sandbox.report();
        for (line, truth) in [(11, 9000.0), (13, 4000.0), (18, 4000.0), (21, 6000.0)] {
            assert_within_5_percent(&region(&report, line)["events"][event], truth);
        }
        assert_eq!(report["events_scaled"], false);
    }
    sandbox.run("accview run -- ./a.out");
    let report = sandbox.report();
    assert_eq!(
        json!([region(&report, 11)["events"], region(&report, 11)["allocated_bytes"]]),
        json!([null, null])
    );
    assert_within_5_percent(&report["memory"]["page_faults"], 24000.0);
    assert_within_5_percent(&report["memory"]["peak_resident_bytes"], 24000.0 * 4096.0);
}

#[test]
fn an_event_that_the_machine_lacks_is_refused_before_the_build() {
    let sandbox = Sandbox::with(&[("a.c", SMALL_C)]);
    for (event, cause) in
        [("page-fault", "there is no event `page-fault`"), ("PAPI_NONE", "PAPI cannot count `PAPI_NONE`")]
    {
        let ran = sandbox.try_run(&format!("accview run --events {event} --build 'touch built' -- true"));
        assert_contains(&ran.stderr, cause);
        assert!(ran.stderr.contains("page-faults") || ran.stderr.contains("PAPI_TOT_INS"), "{}", ran.stderr);
        assert!(ran.code == Some(2) && !sandbox.path("built").exists());
    }
}

#[test]
fn events_that_a_thread_could_not_count_are_left_out() {
    let source = SMALL_C.replace(
        "int main(void) {",
        "int close(int);\nint main(void) { team(); for (int i = 3; i < 2000; i++) close(i);",
    );
    let sandbox = Sandbox::with(&[("a.c", &source)]);
    let ran = sandbox.run("accview run --events page-faults --build 'gcc -fopenmp a.c' -- ./a.out");
    assert_contains(&ran.stderr, "the events are left out");
    assert_eq!(json!([ran.stdout, region(&sandbox.report(), 4)["events"]]), json!(["6\n", null]));
}

#[test]
#[ignore = "needs hardware counters, as where `perf stat -e instructions true` works"]
fn a_loop_has_its_instructions_and_their_rate() {
    let source = "int main(void) {\n#pragma omp parallel num_threads(2)\n\
        for (long i = 0; i < 100000000; i++) __asm__ volatile(\"\" : \"+r\"(i));\n}";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    sandbox.run("accview run --events instructions,cycles --build 'gcc -O1 -fopenmp a.c' -- ./a.out");
    let report = sandbox.report();
    assert_within_5_percent(&region(&report, 2)["events"]["instructions"], 2.0 * 3e8);
    assert!(region(&report, 2)["derived"]["instructions_per_cycle"].as_f64() > Some(0.5));
}

#[track_caller]
fn site(report: &Value, file: &str, line: u64) -> Value {
    let is_it = |it: &&Value| it["file"] == file && it["line"] == line;
    let site = report["allocation_sites"].as_array().unwrap().iter().find(is_it);
    site.map(|it| json!([it["calls"], it["bytes"]]))
        .unwrap_or_else(|| panic!("{}", report["allocation_sites"]))
}

#[test]
fn allocations_go_to_their_regions_and_lines_in_every_language() {
    let cpp = "#include <cstdlib>
#include <vector>
extern \"C\" void in_fortran_();
void *volatile kept;
int main() {
  kept = calloc(1000, 50000);
#pragma omp parallel for num_threads(2)
  for (int i = 0; i < 100; i++) {
    std::vector<double> values(10000);
    delete static_cast<int *>(kept = new int);
  }
  try { kept = new char[1ul << 60]; } catch (...) { kept = malloc(7); }
  in_fortran_();
}";
    let fortran = "subroutine in_fortran()
  real(8), allocatable :: a(:)
  !$omp parallel private(a) num_threads(2)
  \
        allocate(a(500000))\n  deallocate(a)\n  !$omp end parallel\nend\n";
    let sandbox = Sandbox::with(&[("a.cpp", cpp), ("b.f90", fortran)]);
    sandbox.run(
        "accview run --memory --build 'gfortran -fopenmp a.cpp b.f90 -lstdc++' -- sh -c './a.out; true'",
    );
    let report = sandbox.report();
    assert_eq!(
        json!([
            site(&report, "a.cpp", 6),
            site(&report, "a.cpp", 10),
            site(&report, "a.cpp", 12),
            site(&report, "b.f90", 4)
        ]),
        json!([[1, 50_000_000], [100, 400], [1, 7], [2, 8_000_000]])
    );
    assert_eq!(site(&report, "a.cpp", 9), json!([100, 8_000_000]));
    assert_within_5_percent(&region(&report, 7)["allocated_bytes"], 8e6);
    assert_within_5_percent(&region(&report, 3)["allocated_bytes"], 8e6);
    let peak = report["memory"]["peak_heap_bytes"].as_f64().unwrap();
    assert!((54e6..58.5e6).contains(&peak), "{peak}");
}

#[test]
fn each_rank_has_its_own_peak() {
    let source = "#include <mpi.h>
#include <stdlib.h>
#include <string.h>
int main(int rank, char **words) {\n\
        MPI_Init(0, 0), MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n\
        memset(*words = malloc(200000000 * (rank + 1)), 1, 200000000 * (rank + 1));\n  MPI_Finalize();\n}";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    sandbox.run("accview run --memory --build 'mpicc.mpich a.c' -- mpirun.mpich -n 2 ./a.out");
    let report = sandbox.report();
    assert_eq!(
        json!([report["ranks"], report["complete"], site(&report, "a.c", 6)]),
        json!([2, true, [2, 600_000_000]])
    );
    assert_within_5_percent(&report["memory"]["by_rank"][0]["peak_heap_bytes"], 2e8);
    assert_within_5_percent(&report["memory"]["by_rank"][1]["peak_heap_bytes"], 4e8);
}

#[test]
fn allocation_in_a_hot_loop_earns_advice_and_the_same_outside_it_earns_none() {
    let source = "#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
int main(int count, char **words) {
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  for (int step = 0; step < 25; step++) {
    if (count > 1 || step == 0) *words = malloc(40000000);
    memset(*words, step, 40000000);
    if (count > 1) free(*words);
  }
}";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    let advice = |command: &str| {
        sandbox.run(&format!("accview run --build 'gcc a.c' {command}"));
        let all = sandbox.report()["advice"].as_array().unwrap().clone();
        all.into_iter().find(|it| it["rule"] == "allocation-in-loop")
    };
    assert_eq!(advice("--memory -- ./a.out"), None);
    assert_eq!(advice("--memory -- ./a.out again").unwrap()["line"], 7);
    assert_contains(advice("-- ./a.out again").unwrap()["remedy"].as_str().unwrap(), "--memory");
}

#[test]
fn a_region_has_what_its_nested_teams_and_their_tasks_allocate() {
    let source = "#include <stdlib.h>
int main(int count, char **words) {
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2)
#pragma omp task
  *words = malloc(1000000);
}";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    sandbox.run("OMP_MAX_ACTIVE_LEVELS=2 accview run --memory --build 'gcc -fopenmp a.c' -- ./a.out");
    let report = sandbox.report();
    [3, 4, 5]
        .into_iter()
        .for_each(|line| assert_within_5_percent(&region(&report, line)["allocated_bytes"], 4e6));
}

#[test]
fn a_scripts_memory_holds_its_steps_that_have_no_region() {
    let large = "#include <stdlib.h>
#include <string.h>
int main(int count, char **words) { memset(*words = malloc(200000000), 1, 200000000); }";
    let sandbox = Sandbox::with(&[("large.c", large), ("a.c", SMALL_C)]);
    sandbox.run(
        "accview run --memory --build 'gcc large.c -o large; gcc -fopenmp a.c' -- sh -c './large; ./a.out'",
    );
    let report = sandbox.report();
    assert_within_5_percent(&report["memory"]["peak_resident_bytes"], 2e8);
    assert_eq!(site(&report, "large.c", 3), json!([1, 200_000_000]));
}

#[test]
fn each_private_library_keeps_its_own_new_and_a_sanitizer_is_refused() {
    let plugin = "#include <cstddef>
#ifdef OWN
static char arena[64];
void *operator new(size_t) { return arena; }
void operator delete(void *block, size_t) { if (block != arena) __builtin_trap(); }
#endif
extern \"C\" void work() { delete new int; }";
    let host = "#include <dlfcn.h>
int main(int count, char **words) {
  while (*++words) ((void (*)(void))dlsym(dlopen(*words, RTLD_NOW), \"work\"))();
}";
    let sandbox = Sandbox::with(&[("plugin.cpp", plugin), ("host.c", host)]);
    sandbox.run(
        "g++ -shared -fPIC plugin.cpp -o plain.so; g++ -shared -fPIC -DOWN plugin.cpp -o own.so; gcc host.c",
    );
    sandbox.run("accview run --memory -- ./a.out ./plain.so ./own.so; accview run --memory -- ./a.out ./own.so ./plain.so");
    let ran = sandbox.try_run("accview run --memory --build 'gcc -fsanitize=address host.c' -- ./a.out");
    assert_contains(&ran.stderr, "build without -fsanitize");
}
