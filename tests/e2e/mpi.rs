//! The calls of MPI, and the efficiencies and the advice that follow from them.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::collector::numbers;
use crate::support::{Sandbox, assert_contains, assert_near, ending_of, eventually, region};

/// The commands of one MPI.
struct Mpi {
    c: String,
    fortran: String,
    launcher: String,
}

fn debians(name: &str) -> Mpi {
    let options = if name == "openmpi" { "--oversubscribe --bind-to none" } else { "" };
    Mpi {
        c: format!("mpicc.{name}"),
        fortran: format!("mpif90.{name}"),
        launcher: format!("mpirun.{name} {options} -n 2"),
    }
}

fn programs() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("cp \"$ROOT\"/tests/whole-run/* .");
    sandbox
}

#[track_caller]
fn site<'a>(report: &'a Value, call: &str) -> &'a Value {
    report["mpi"].as_array().unwrap().iter().find(|it| it["call"] == call).unwrap()
}

/// Compares each line's calls and bytes with those that its comment expects.
#[track_caller]
fn assert_exact(sandbox: &Sandbox, file: &str, build: &str, mpi: &Mpi) {
    let ran = sandbox.run(&format!("accview run --build '{build} {file}' -- {} ./a.out", mpi.launcher));
    assert_eq!(ran.stdout, "", "{build}");
    let expectation = |(line, text): (u64, &str)| Some((line, text.split_once("expect: ")?.1.to_owned()));
    let expected: BTreeMap<u64, String> =
        (1..).zip(sandbox.read(file).lines()).filter_map(expectation).collect();
    let report = sandbox.report();
    let sites = report["mpi"].as_array().unwrap().iter().inspect(|it| assert_eq!(it["file"], file, "{it}"));
    let mut measured: BTreeMap<u64, String> =
        sites.map(|it| (it["line"].as_u64().unwrap(), format!("{} {}", it["calls"], it["bytes"]))).collect();
    // How often a loop polls is not known beforehand.
    measured.retain(|line, _| expected.contains_key(line));
    assert_eq!(measured, expected, "{build}");
}

fn assert_exact_in_every_language(mpi: &Mpi) {
    let sandbox = programs();
    assert_exact(&sandbox, "bytes.c", &format!("{} -O2", mpi.c), mpi);
    for binding in [77, 90, 2008] {
        let build = format!("{} -O2 -w -fallow-argument-mismatch -DBINDING={binding}", mpi.fortran);
        assert_exact(&sandbox, "bytes.F90", &build, mpi);
    }
}

#[test]
fn calls_and_bytes_are_exact_under_open_mpi() {
    assert_exact_in_every_language(&debians("openmpi"));
}

#[test]
fn calls_and_bytes_are_exact_under_mpich() {
    assert_exact_in_every_language(&debians("mpich"));
}

#[test]
#[ignore = "needs NEWEST_GCC and NEWEST_OPEN_MPI, which scripts/test sets"]
fn calls_and_bytes_are_exact_under_the_newest_open_mpi() {
    let [gcc, mpi] = ["NEWEST_GCC", "NEWEST_OPEN_MPI"].map(|name| std::env::var(name).unwrap());
    assert_exact_in_every_language(&Mpi {
        c: format!("OMPI_CC=gcc {mpi}/mpicc"),
        fortran: format!("OMPI_FC={gcc}/gfortran {mpi}/mpif90"),
        launcher: format!("{mpi}/mpirun --oversubscribe -n 2"),
    });
}

#[test]
fn another_pmpi_tool_sees_every_call_too() {
    for mpi in [debians("openmpi"), debians("mpich")] {
        let sandbox = programs();
        let Mpi { c, launcher, .. } = mpi;
        sandbox.run(&format!("{c} -shared -fPIC counting_tool.c -o tool.so; {c} -g bytes.c -o plain"));
        sandbox.run(&format!("{c} -g bytes.c counting_tool.c -o linked"));
        for (preload, program, file) in [("./tool.so", "plain", "bytes.c"), ("", "linked", "counting_tool.c")]
        {
            let ran = sandbox.run(&format!("LD_PRELOAD={preload} accview run -- {launcher} ./{program}"));
            assert_eq!(ran.stdout, "tool saw 1\ntool saw 1\n");
            let report = sandbox.report();
            let broadcast = site(&report, "MPI_Bcast");
            assert_eq!(
                json!([broadcast["calls"], broadcast["bytes"], broadcast["file"]]),
                json!([2, 112, file])
            );
        }
    }
}

#[test]
fn a_library_that_is_opened_privately_reaches_its_mpi() {
    let loader = "#include <dlfcn.h>\nint main(int count, char **words) {\n\
        return ((int (*)(int, char **))dlsym(dlopen(\"./bytes.so\", RTLD_NOW), \"main\"))(count, words);\n}";
    let sandbox = programs();
    sandbox.write("loader.c", loader);
    sandbox.run("mpicc.mpich -g -shared -fPIC bytes.c -o bytes.so; gcc loader.c");
    sandbox.run("accview run --no-sample -- mpirun.mpich -n 2 ./a.out");
    let report = sandbox.report();
    assert_eq!(
        json!([site(&report, "MPI_Bcast")["bytes"], site(&report, "MPI_Bcast")["file"]]),
        json!([112, "bytes.c"])
    );
}

#[test]
fn unequal_ranks_have_their_true_efficiencies_and_the_busy_one_is_blamed() {
    let sandbox = programs();
    let ran = sandbox.run(&format!(
        "accview run --trace --build 'mpicc.openmpi -O2 -fopenmp unequal.c' -- {} ./a.out | sort",
        debians("openmpi").launcher
    ));
    let truth: Vec<Vec<f64>> = ran.stdout.lines().map(|line| numbers(line)[1..].to_vec()).collect();
    let mean = |figure: fn(&[f64]) -> f64| (figure(&truth[0]) + figure(&truth[1])) / 2.0;
    let report = sandbox.report();
    let time = &report["time"];
    assert_near(&time["serial_s"], mean(|it| it[0]));
    assert_near(&time["parallel_s"], mean(|it| (it[1] + it[2]) / 2.0));
    assert_near(&time["openmp_wait_s"], mean(|it| (it[1] - it[2]) / 2.0));
    assert_near(&time["mpi_s"], mean(|it| it[3]));
    let all: f64 = time.as_object().unwrap().values().map(|it| it.as_f64().unwrap()).sum();
    assert!((all - report["wall_s"].as_f64().unwrap()).abs() < 1e-6, "{time}");

    let (useful, most) = (mean(|it| (it[0] + it[1] + it[2]) / 2.0), truth[1][0] + truth[1][1]);
    assert_near(&report["efficiency"]["load_balance"], useful / most);
    assert_near(&report["efficiency"]["communication"], most / truth[1][4]);
    assert_near(&report["efficiency"]["parallel"], useful / truth[1][4]);

    let barrier = site(&report, "MPI_Barrier");
    assert_near(&barrier["time_s"], truth[0][3] + truth[1][3]);
    assert_eq!(json!([barrier["line"], barrier["region"]["line"]]), json!([28, 25]));
    assert_near(&region(&report, 25)["exclusive_s"], 0.0);
    let waiting_rank = &region(&report, 21)["by_rank"][0]["threads"];
    assert_near(&waiting_rank[0]["busy_s"], truth[0][1]);
    assert_near(&waiting_rank[0]["mpi_s"], truth[0][3]);
    assert_near(&waiting_rank[1]["busy_s"], truth[0][2]);

    let advice = report["advice"].as_array().unwrap().iter().find(|it| it["rule"] == "uneven-ranks").unwrap();
    assert_contains(advice["evidence"].as_str().unwrap(), "rank 1 took");
    assert_eq!(advice["line"], 23);
    for (format, wanted) in [
        ("trace", "\"MPI_Barrier unequal.c:28\""),
        ("folded", "omp master unequal.c:25;MPI_Barrier unequal.c:28 "),
        ("html", "MPI_Barrier"),
        ("text", "Parallel efficiency"),
    ] {
        assert_contains(&sandbox.run(&format!("accview report --format {format}")).stdout, wanted);
    }
    sandbox.run("accview report --format tau -o tau; grep -q 'MPI_Barrier .*unequal.c} {28}.*\"MPI\"' tau/profile.0.0.0");
}

#[test]
fn many_small_collectives_earn_advice_and_the_start_of_mpi_earns_none() {
    let source = "#include <mpi.h>
int main(int count, char **words) {
  double sum = 0;
  MPI_Init(&count, &words);\n\
        #pragma omp parallel\n  ;\n  for (double end = MPI_Wtime() + 0.5; count > 1 && sum < 5000;) {\n\
        sum += MPI_Wtime() > end;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_SELF);
  }\n\
        MPI_Finalize();\n}";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    let advice = |argument: &str| {
        let launcher = debians("openmpi").launcher;
        sandbox.run(&format!(
            "accview run --build 'mpicc.openmpi -fopenmp a.c' -- {launcher} ./a.out {argument}"
        ));
        let all = sandbox.report()["advice"].as_array().unwrap().clone();
        all.iter()
            // On a busy machine, one rank may really be held up.
            .filter(|it| it["rule"] != "shared-cores" && it["rule"] != "uneven-ranks")
            .map(|it| json!([it["rule"], it["line"]]))
            .collect::<Value>()
    };
    assert_eq!(advice(""), json!([]));
    assert_eq!(advice("loop"), json!([["small-collectives", 9]]));
}

#[test]
fn a_rank_that_hangs_in_mpi_is_seen_live_and_after_a_kill() {
    let source = "#include <mpi.h>\nint main(int count, char **words) {\n  MPI_Init(&count, &words);\n\
        MPI_Recv(&count, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);\n}";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    sandbox.run("accinst cc mpicc.mpich a.c");
    let mut job = sandbox.command("exec accview run -o run -- ./a.out 2> err").spawn().unwrap();
    let receive = |least_s: f64| {
        let report: Value =
            serde_json::from_str(&sandbox.try_run("accview report run --format json").stdout).ok()?;
        let site = report["mpi"].as_array()?.iter().find(|it| it["call"] == "MPI_Recv" && it["line"] == 4)?;
        let is_sampled = report["functions"].as_array()?.iter().any(|it| it["name"] == "MPI_Recv");
        (is_sampled && site["time_s"].as_f64() > Some(least_s)).then(|| report["state"].clone())
    };
    assert_eq!(eventually("the receive", || receive(0.5)), "running");
    sandbox.run(&format!("kill -9 $(pgrep -P {0}) {0}", job.id()));
    ending_of(&mut job);
    sandbox.run("rm a.out");
    // The time now ends where accview last saw the rank, which may be before the live reading above.
    eventually("the end", || receive(0.0).filter(|state| state == "interrupted"));
}

fn report_of_one_rank(source: &str) -> Value {
    let sandbox = Sandbox::with(&[("a.c", source)]);
    sandbox.run("accview run --build 'mpicc.openmpi -O2 -fopenmp a.c' -- mpirun.openmpi -n 1 ./a.out");
    sandbox.report()
}

#[test]
fn calls_that_end_parallel_regions_have_a_row_near_each() {
    let report = report_of_one_rank(
        "#include <mpi.h>\n#include <omp.h>\ndouble a[30];\nint main(void) {\nMPI_Init(0, 0);
#pragma omp parallel\nif (!omp_get_thread_num()) MPI_Bcast(a, 3, MPI_DOUBLE, 0, MPI_COMM_WORLD);
#pragma omp parallel\nif (!omp_get_thread_num()) MPI_Bcast(a, 30, MPI_DOUBLE, 0, MPI_COMM_WORLD);
MPI_Finalize();\n}",
    );
    let broadcasts = report["mpi"].as_array().unwrap().iter().filter(|it| it["call"] == "MPI_Bcast");
    let bytes: BTreeMap<_, _> = broadcasts.map(|it| (it["place"].as_str().unwrap(), &it["bytes"])).collect();
    assert_eq!(json!(bytes), json!({"near a.c:6": 24, "near a.c:8": 240}));
}

#[test]
fn the_bar_does_not_follow_a_helper_thread_that_waits_in_mpi() {
    let report = report_of_one_rank(
        "#include <mpi.h>\n#include <pthread.h>\n#include <unistd.h>\nint level;
void *helper(void *unused) {
  MPI_Recv(&level, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);\n  return unused;\n}
int main(void) {
  pthread_t thread;\n  MPI_Init_thread(0, 0, MPI_THREAD_MULTIPLE, &level);
  pthread_create(&thread, 0, helper, 0), usleep(500000);
  MPI_Send(&(int){1}, 1, MPI_INT, 0, 0, MPI_COMM_WORLD), pthread_join(thread, 0), MPI_Finalize();\n}",
    );
    assert!(report["time"]["serial_s"].as_f64() >= Some(0.5), "{}", report["time"]);
}
