//! Runs of several ranks, under the launchers of Open MPI, MPICH and Slurm, on one host and on two.

use serde_json::{Value, json};

use crate::collector::{NAP, numbers};
use crate::support::{Sandbox, assert_contains, assert_near, ending_of, eventually, region};

/// Rank 1 is the slower. With an argument, both then wait at line 14 for the file `go`.
const PROGRAM: &str = "#include <mpi.h>
int main(int argc, char **argv) {
  int rank;
  double own, both[2];
  MPI_Init(&argc, &argv), MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#pragma omp parallel num_threads(1)
  own = nap(100 + 500 * rank);
  MPI_Gather(&own, 1, MPI_DOUBLE, both, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
#pragma omp critical
  while (argc > 1 && access(\"go\", F_OK)) nap(20);
  if (rank == 0) printf(\"%f %f\\n\", both[0], both[1]);
  MPI_Finalize();
}";

/// Runs a command under the host name that it is given, as ssh would, with none of the caller's variables.
pub(crate) const FAKE_SSH: &str = "#!/bin/sh
while [ \"${1#-}\" != \"$1\" ]; do shift; done
host=$1; shift
exec env -i PATH=\"$PATH\" HOME=\"$HOME\" XDG_CACHE_HOME=\"$XDG_CACHE_HOME\" OMPI_ALLOW_RUN_AS_ROOT=1 \\
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 HOST_NAME=$host LD_PRELOAD=./host_name.so sh -c \"$*\"
";

fn built(mpi: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[("a.c", &format!("{NAP}{PROGRAM}")), ("ssh", FAKE_SSH)]);
    sandbox.run("chmod +x ssh; gcc -shared -fPIC \"$ROOT/tests/tools/host_name.c\" -o host_name.so");
    sandbox.run(&format!("accinst cc mpicc.{mpi} -fopenmp a.c"));
    sandbox
}

/// Runs a job that records in `run`, and lets it end once both ranks have been seen live.
#[track_caller]
fn watch_two_ranks(sandbox: &Sandbox, command: &str) -> Value {
    let mut job = sandbox.command(&format!("rm -f go; {command} wait > out 2> err")).spawn().unwrap();
    let read =
        || serde_json::from_str::<Value>(&sandbox.try_run("accview report run --format json").stdout).ok();
    eventually("both ranks", || {
        assert!(job.try_wait().unwrap().is_none(), "{command}: {}", sandbox.read("err"));
        let has_both = |it: &Value| it["line"] == 14 && it["calls"] == 2;
        read().filter(|it| it["state"] == "running" && it["regions"].as_array().unwrap().iter().any(has_both))
    });
    sandbox.write("go", "");
    assert!(ending_of(&mut job).success(), "{command}: {}", sandbox.read("err"));
    let (report, truth) = (read().unwrap(), numbers(&sandbox.read("out")));
    let spread = &region(&report, 11)["over_ranks"];
    assert_eq!(
        json!([report["ranks"], report["complete"], spread["slowest_rank"]]),
        json!([2, true, 1]),
        "{command}"
    );
    assert_near(&spread["min_s"], truth[0]);
    assert_near(&spread["mean_s"], (truth[0] + truth[1]) / 2.0);
    assert_near(&spread["max_s"], truth[1]);
    assert_eq!(sandbox.read("err").matches("The run is kept").count(), 1, "{command}");
    report
}

#[test]
fn ranks_merge_live_with_accview_outside_or_inside_the_launcher() {
    for (mpi, options) in [("openmpi", "--oversubscribe"), ("mpich", "")] {
        let launcher = format!("mpirun.{mpi} {options} -n 2");
        watch_two_ranks(&built(mpi), &format!("accview run -o run -- {launcher} ./a.out"));
        watch_two_ranks(&built(mpi), &format!("{launcher} accview run -o run -- ./a.out"));
    }
}

#[test]
fn two_hosts_publish_snapshots_from_storage_of_their_own() {
    let open_mpi = "mpirun.openmpi --mca plm_rsh_agent ssh --mca btl tcp,self --mca btl_tcp_if_include lo \
                    --mca oob_tcp_if_include lo --mca rtc ^hwloc --host one,two";
    for (mpi, launcher) in [
        ("openmpi", open_mpi),
        // Over UCX's TCP transport, MPICH 4.0 sometimes hangs in MPI_Finalize, in any program.
        ("mpich", "mpirun.mpich -genv UCX_TLS posix,self -launcher-exec ./ssh -iface lo -hosts one,two"),
    ] {
        let inside =
            "sh -c 'mkdir -p $(hostname); ACCVIEW_LOCAL=$(hostname) exec accview run -o run -- ./a.out $0'";
        for command in [format!("accview run -o run -- {launcher} ./a.out"), format!("{launcher} {inside}")] {
            let command = format!("PATH=.:$PATH LD_PRELOAD=./host_name.so {command}");
            let report = watch_two_ranks(&built(mpi), &command);
            assert_eq!(
                json!([report["by_rank"][0]["host"], report["by_rank"][1]["host"]]),
                json!(["one", "two"])
            );
        }
    }
}

#[test]
fn a_rank_that_dies_or_never_starts_spoils_no_other() {
    let body = "#include <signal.h>\nint main(void) {\n  for (int i = 0; i < 10; i++)\n\
        #pragma omp critical\n    if (i == 3 && atoi(getenv(\"SLURM_PROCID\")) == 1) raise(SIGKILL);\n}";
    let sandbox = Sandbox::with(&[("a.c", &format!("{NAP}{body}"))]);
    sandbox.run("accinst cc gcc -fopenmp a.c");
    sandbox.run(
        "for rank in 2 1 0; do SLURM_PROCID=$rank SLURM_STEP_NUM_TASKS=4 accview run -o run -- \
        ./a.out || true; done",
    );
    let report = sandbox.json("accview report run --format json");
    assert_eq!(
        json!([report["ranks"], report["complete"], region(&report, 9)["calls"]]),
        json!([3, false, 24])
    );
    assert_contains(&report["warnings"].to_string(), "1 of the 4 ranks left no record");
}
