//! `accview report --format cube`, read by pycubexr.

use serde_json::{Value, json};

use crate::by_hand::{NASTY, OUR_STUBS, built, named};
use crate::collector::{NAP, numbers};
use crate::devices::CLANG_OFFLOAD;
use crate::support::{Sandbox, assert_contains, assert_near, region};

/// Exports the latest run. `scripts/setup` installs the reader.
fn exported(sandbox: &Sandbox) -> Value {
    let python =
        std::env::var("CUBE_PYTHON").expect("CUBE_PYTHON names a Python with pycubexr; run scripts/test");
    sandbox.json(&format!(
        "accview report --format cube -o a.cubex; '{python}' \"$ROOT/tests/tools/read_cube.py\" a.cubex"
    ))
}

#[test]
fn each_thread_of_each_rank_has_its_own_times_visits_and_bytes() {
    let source = format!(
        "{NAP}#include <mpi.h>
int main(void) {{
  int rank;
  double slept[2], data[100] = {{0}};
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#pragma omp parallel
  {{
    slept[omp_get_thread_num()] = nap(100 + 200 * omp_get_thread_num() + 100 * rank);
#pragma omp barrier
    for (int i = 0; i <= rank + 2 * omp_get_thread_num(); i++)
#pragma omp critical
      data[0]++;
  }}
  if (rank == 1) MPI_Send(data, 100, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
  if (rank == 0) MPI_Recv(data, 100, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  fprintf(fopen(rank ? \"1\" : \"0\", \"w\"), \"%f %f \", slept[0], slept[1]);
  MPI_Finalize();
}}
"
    );
    let sandbox = Sandbox::with(&[("a.c", &source)]);
    let run = "accview run --build 'mpicc.mpich -g -fopenmp a.c' -- mpirun.mpich -n 2 ./a.out; cat 0 1";
    let (slept, cube) = (numbers(&sandbox.run(run).stdout), exported(&sandbox));
    let path = |name: &str| named(&cube["paths"], "name", name);
    assert_eq!(cube["locations"], json!(["Thread 0", "Thread 1", "Thread 0", "Thread 1"]));
    let (team, critical) = (path("omp parallel a.c:12"), path("omp critical a.c:17"));
    assert_eq!(
        json!([critical["visits"], critical["inside"], critical["line"]]),
        json!([[1, 3, 2, 4], team["name"], 17])
    );
    assert_eq!(path("MPI_Send a.c:20")["mpi_bytes"], json!([0, 0, 800, 0]));
    for (location, slept) in slept.into_iter().enumerate() {
        let figure = |metric: &str| team[metric][location].as_f64().unwrap();
        assert_near(&json!(figure("time") - figure("barrier_wait")), slept);
    }
    let waits = path("omp barrier a.c:15")["barrier_wait"].as_array().unwrap();
    let in_report = &region(&sandbox.report(), 15)["inclusive_s"].clone();
    assert_near(in_report, waits.iter().map(|it| it.as_f64().unwrap()).sum());
    assert!(waits[0].as_f64() > waits[1].as_f64(), "{waits:?}");
    assert!(team["bytes_to_device"].is_null());
}

#[test]
fn a_workers_tasks_are_not_counted_in_its_parallel_region_too() {
    let source = format!(
        "{NAP}int main(void) {{
#pragma omp parallel
#pragma omp single
  for (int i = 0; i < 4; i++)
#pragma omp task
    nap(150);
}}
"
    );
    let sandbox = Sandbox::with(&[("a.c", &source)]);
    sandbox.run("accview run a.c");
    let (cube, report) = (exported(&sandbox), sandbox.report());
    let team_s = region(&report, 7)["inclusive_s"].as_f64().unwrap();
    assert_near(&cube["total_time"][1], team_s);
}

#[test]
fn a_devices_bytes_are_those_of_its_region() {
    let source = "double a[1000], b[100];\nint main(void) {\n  for (int step = 0; step < 3; step++)\n\
        #pragma omp target map(to : a) map(from : b)\n    b[0] = a[0];\n}\n";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    sandbox.run(&format!("accview run --build '{CLANG_OFFLOAD} a.c' -- ./a.out"));
    let cube = exported(&sandbox);
    let target = named(&cube["paths"], "name", "omp target a.c:4");
    assert_eq!(json!([target["bytes_to_device"], target["bytes_from_device"]]), json!([[24000], [2400]]));
}

#[test]
fn names_stay_text_and_an_empty_run_is_refused() {
    let sandbox = built(OUR_STUBS);
    // XML has no way to write these two characters, which reach the file as part of the command.
    sandbox.run(". ./name; accview run -- ./hand $'\\x01\\xef\\xbf\\xbf' \"$NAME\"");
    let cube = exported(&sandbox);
    let path = named(&cube["paths"], "inside", "step [1]");
    assert_eq!(json!([path["name"], path["visits"]]), json!([NASTY, [1]]));
    let refused = sandbox.try_run("accview run -- true; accview report --format cube -o b.cubex");
    assert_contains(&refused.stderr, "timed nothing");
    assert!(!sandbox.path("b.cubex").exists());
}

#[test]
fn each_thread_has_its_own_events_and_allocations() {
    let source = "#include <omp.h>
#include <stdlib.h>
int main(int count, char **words) {
#pragma omp parallel\n\
        words[0] = malloc(1000000 * (1 + omp_get_thread_num()));\n}";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    sandbox.run("accview run --memory --events task-clock --build 'gcc -fopenmp a.c' -- ./a.out");
    let cube = exported(&sandbox);
    let team = named(&cube["paths"], "name", "omp parallel a.c:4");
    assert_eq!([0, 1].map(|thread| team["allocated_bytes"][thread].as_u64().unwrap() / 100_000), [10, 20]);
    let nanoseconds: u64 = [0, 1].map(|thread| team["task-clock"][thread].as_u64().unwrap()).iter().sum();
    assert_eq!(region(&sandbox.report(), 4)["events"]["task-clock"], nanoseconds);
}
