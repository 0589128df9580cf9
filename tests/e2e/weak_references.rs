//! A program that tests for MPI or OpenMP by weak references finds only what it would without the collector.

use serde_json::json;

use crate::support::Sandbox;

/// The collector stands in for `MPI_Init`, but not for `MPI_Initialized`.
const PROBE: &str = "#include <stdio.h>
#pragma weak MPI_Init
#pragma weak MPI_Initialized
#pragma weak MPI_Finalize
#pragma weak mpi_init_
#pragma weak omp_set_lock
int MPI_Init(void *, void *), MPI_Initialized(int *), MPI_Finalize(void), mpi_init_(), omp_set_lock();
int (*volatile in_data)(void *, void *) = MPI_Init;
void probe(void) {
  int has_mpi = 0;
  if (MPI_Init) MPI_Init(0, 0), MPI_Initialized(&has_mpi), MPI_Finalize();
  printf(\"%d %d %d %d\", has_mpi, in_data != 0, mpi_init_ != 0, omp_set_lock != 0);
}";

fn sources() -> Sandbox {
    Sandbox::with(&[
        ("probe.c", PROBE),
        ("main.c", "void probe(void);\nint main(void) { probe(); }"),
        ("start.c", "static __attribute__((constructor)) void start(void) {}"),
    ])
}

#[test]
fn without_the_library_a_weak_reference_stays_null() {
    let sandbox = sources();
    for build in [
        "gcc main.c probe.c",
        "gcc -O2 -Wl,-z,now main.c probe.c",
        "gcc -Wl,-z,norelro main.c probe.c",
        "clang-19 -fPIC -no-pie main.c probe.c",
        "gcc -shared -fPIC probe.c -o probe.so; gcc main.c ./probe.so",
        "gcc -shared -fPIC probe.c start.c -o probe.so; gcc main.c ./probe.so",
    ] {
        assert_eq!(sandbox.run(&format!("{build}; ./a.out")).stdout, "0 0 0 0", "{build}");
        assert_eq!(sandbox.run("accview run -- ./a.out").stdout, "0 0 0 0", "{build}");
    }
}

#[test]
fn with_the_library_a_call_through_a_weak_reference_is_timed() {
    let sandbox = sources();
    let plain = sandbox.run("mpicc.mpich -Wl,--no-as-needed main.c probe.c; ./a.out").stdout;
    assert_eq!((plain.as_str(), &sandbox.run("accview run -- ./a.out").stdout), ("1 1 0 0", &plain));
    let report = sandbox.report();
    let start = report["mpi"].as_array().unwrap().iter().find(|it| it["call"] == "MPI_Init").unwrap();
    assert_eq!(start["calls"], json!(1));
}

#[test]
fn a_library_that_tested_a_reference_in_its_constructor_does_not_call_through_null() {
    let library = "#include <stdio.h>
#pragma weak omp_set_lock
void omp_set_lock(void *);
static long has_locks, lock;
static __attribute__((constructor)) void start(void) { has_locks = omp_set_lock != 0; }
void probe(void) {
  if (has_locks) omp_set_lock(&lock);
  puts(\"ran\");
}";
    let sandbox = sources();
    sandbox.write("probe.c", library);
    sandbox.run("gcc -shared -fPIC probe.c -o probe.so; gcc main.c ./probe.so");
    assert_eq!(sandbox.run("accview run -- ./a.out").stdout, "ran\n");
}
