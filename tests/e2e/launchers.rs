//! How launchers tell a process its rank, and how the collector reaches other hosts beside a user's own
//! variables.

use serde_json::{Value, json};

use crate::ranks::FAKE_SSH;
use crate::support::{Sandbox, assert_contains, region};

/// Rank `n` reaches line 8 `n + 1` times, and prints the variable `MINE`.
pub(crate) const RANKED_MPI_C: &str = "#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv), MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 0; i <= rank; i++)
#pragma omp critical
    if (i == 0 && getenv(\"MINE\")) puts(getenv(\"MINE\"));
  MPI_Finalize();
}";

/// It reaches line 4 as often as its argument says.
pub(crate) const COUNTING_C: &str = "#include <stdlib.h>
int main(int count, char **words) {
  for (int i = 0; i < atoi(words[1]); i++)
#pragma omp critical
    count++;
}";

/// Each rank's number or host, whether the run is complete, and the calls at a line.
pub(crate) fn outline(report: &Value, key: &str, line: u64) -> Value {
    let ranks: Vec<&Value> = report["by_rank"].as_array().unwrap().iter().map(|it| &it[key]).collect();
    json!([ranks, report["complete"], region(report, line)["calls"]])
}

fn counting() -> Sandbox {
    let sandbox = Sandbox::with(&[("a.c", COUNTING_C)]);
    sandbox.run("accinst cc gcc -fopenmp a.c");
    sandbox
}

#[test]
fn accview_and_the_collector_agree_on_the_rank_under_each_launcher() {
    let sandbox = counting();
    // The second pair of each row is left over from a launcher further out.
    for variables in [
        "FLUX_TASK_RANK=$n FLUX_JOB_SIZE=2 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1",
        "PALS_RANKID=$n PALS_APID=a SLURM_PROCID=0 SLURM_NTASKS=2",
        "PMIX_RANK=$n PMIX_NAMESPACE=b SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=5",
        "PMI_RANK=$n PMI_SIZE=2 SLURM_PROCID=7 SLURM_STEP_NUM_TASKS=8",
    ] {
        for command in [
            format!("for n in 1 0; do {variables} accview run -o run -- ./a.out $((n + 1)); done"),
            format!("accview run -o run -- sh -c 'for n in 1 0; do {variables} ./a.out $((n + 1)); done'"),
        ] {
            sandbox.run(&format!("rm -rf run; {command}"));
            let report = sandbox.json("accview report run --format json");
            assert_eq!(outline(&report, "rank", 4), json!([[0, 1], true, 3]), "{command}");
        }
    }
}

#[test]
fn ranks_of_an_earlier_launch_of_unknown_size_are_left_out() {
    let sandbox = counting();
    for (id, ranks) in [("first", "2 1 0"), ("second", "1 0")] {
        sandbox.run(&format!(
            "for n in {ranks}; do PALS_RANKID=$n PALS_APID={id} accview run -o run -- ./a.out 1; done"
        ));
    }
    assert_eq!(
        outline(&sandbox.json("accview report run --format json"), "rank", 4),
        json!([[0, 1], true, 2])
    );
}

/// Has `RANKED_MPI_C` built, and the means to play the hosts `one` and `two`.
pub(crate) fn two_hosts(compiler: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[("a.c", RANKED_MPI_C), ("ssh", FAKE_SSH), ("options", "-x MINE\n")]);
    // `--map-by node` names no program, even where there is one of that name.
    sandbox.run("cp ssh node; chmod +x ssh node");
    sandbox.run("gcc -shared -fPIC \"$ROOT/tests/tools/host_name.c\" -o host_name.so");
    sandbox.run(&format!("OMPI_CC=gcc accinst cc {compiler} -fopenmp a.c"));
    sandbox
}

/// `prefix` goes before accview, and `launcher` is Open MPI's, with its hosts.
pub(crate) fn assert_users_variables_are_passed_too(sandbox: &Sandbox, prefix: &str, launcher: &str) {
    for (variable, options) in [
        ("", "-x MINE"),
        ("", "--map-by node --tune options"),
        ("", "--map-by node --mca mca_base_env_list MINE"),
        ("OMPI_MCA_mca_base_env_list=MINE", ""),
    ] {
        let ran = sandbox.run(&format!(
            "{prefix} env PATH=\".:$PATH\" LD_PRELOAD=./host_name.so MINE=mine {variable} \
             accview run -o run -- {launcher} {options} ./a.out"
        ));
        assert_eq!(ran.stdout, "mine\nmine\n", "{variable}{options}");
        let report = sandbox.json("accview report run --format json");
        assert_eq!(outline(&report, "host", 8), json!([["one", "two"], true, 3]), "{variable}{options}");
    }
}

#[test]
fn open_mpi_4_passes_the_collector_on_however_the_user_passes_variables() {
    let launcher = "mpirun.openmpi --mca plm_rsh_agent ssh --mca btl tcp,self --mca btl_tcp_if_include lo \
                    --mca oob_tcp_if_include lo --mca rtc ^hwloc --host one,two";
    assert_users_variables_are_passed_too(&two_hosts("mpicc.openmpi"), "", launcher);
}

#[test]
fn a_list_that_env_sets_or_that_has_another_delimiter_is_kept() {
    let sandbox = counting();
    for launcher in [
        "env OMPI_MCA_mca_base_env_list=MINE=mine mpirun.openmpi",
        "mpirun.openmpi --mca mca_base_env_list_delimiter + --mca mca_base_env_list PATH+MINE=mine",
    ] {
        let ran = sandbox.run(&format!("accview run -- {launcher} -n 1 sh -c 'echo $MINE; ./a.out 1'"));
        assert_eq!(ran.stdout, "mine\n", "{launcher}");
    }
}

#[test]
fn an_option_of_the_programs_own_is_left_alone() {
    let sandbox = Sandbox::with(&[("options", "-x MINE\n"), ("inner/say", "#!/bin/sh\necho \"$@\"\n")]);
    sandbox.run("chmod +x inner/say");
    for (launch, arguments) in [
        ("mpirun.openmpi -n 1 echo", "--tune options"),
        ("mpirun.openmpi --wdir inner -n 1 ./say", "--tune options"),
        ("mpirun.openmpi --wdir inner -n 1 --oversubscribe ./say", "--tune options"),
        ("mpirun.mpich -n 1 echo", "--mca mca_base_env_list MINE"),
    ] {
        let ran = sandbox.run(&format!("accview run -- {launch} {arguments}"));
        assert_eq!(ran.stdout.trim_end(), arguments, "{launch}");
    }
}

#[test]
fn rank_0_of_a_launch_of_unknown_size_may_be_alone_and_is_not_refused() {
    let sandbox = counting();
    for command in [
        "run -o repeats --repeat 2 -- ./a.out",
        "run -o baseline --baseline=1 a.c --",
        "scale --threads 1,2 --repeat 1 -- ./a.out",
        "verify a.c --",
    ] {
        sandbox.run(&format!("PALS_RANKID=0 PALS_APID=a accview {command} 1"));
        let second = sandbox.try_run(&format!("PALS_RANKID=1 PALS_APID=a accview {command} 1"));
        assert_eq!(second.code, Some(2), "{command}");
        assert_contains(&second.stderr, "mpirun");
    }
}
