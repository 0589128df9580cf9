//! A Slurm of one node, which each test starts for itself.

use serde_json::{Value, json};

use super::installed;
use crate::launchers::{COUNTING_C, RANKED_MPI_C, outline};
use crate::support::{Sandbox, assert_contains, region};

fn run_beside_slurm(sandbox: &Sandbox, script: &str) {
    installed("SLURM_FOLDER");
    sandbox.write("script", script);
    sandbox.run("\"$ROOT/tests/tools/slurm.sh\" bash -ex script");
}

fn report(sandbox: &Sandbox, run: &str) -> Value {
    sandbox.json(&format!("accview report {run} --format json"))
}

#[test]
#[ignore = "needs Slurm, which scripts/test-toolchains installs"]
fn srun_and_sbatch_have_each_rank_measured_with_accview_outside_or_inside() {
    let task = "#!/bin/sh\nexec ./counting $((SLURM_PROCID + 1))\n";
    let sandbox = Sandbox::with(&[("counting.c", COUNTING_C), ("a.c", RANKED_MPI_C), ("plain", task)]);
    sandbox.run("accinst cc gcc -fopenmp counting.c -o counting; chmod +x plain");
    sandbox.run("for mpi in mpich openmpi; do accinst cc mpicc.$mpi -fopenmp a.c -o $mpi; done");
    run_beside_slurm(
        &sandbox,
        "for pair in none:plain pmi2:mpich pmix:openmpi; do
           srun=\"srun -n 2 --mpi=${pair%:*}\" program=${pair#*:}
           accview run -o $program.outside -- $srun ./$program
           $srun accview run -o $program.inside -- ./$program
           sbatch -n 2 --wrap \"accview run -o $program.batch-outside -- $srun ./$program\"
           sbatch -n 2 --wrap \"$srun accview run -o $program.batch-inside -- ./$program\"
         done
         sbatch -n 2 --wrap 'accview run -o serial -- ./counting 5'
         while squeue --noheader | grep -q .; do sleep 0.5; done",
    );
    for (program, line) in [("plain", 4), ("mpich", 8), ("openmpi", 8)] {
        for way in ["outside", "inside", "batch-outside", "batch-inside"] {
            let report = report(&sandbox, &format!("{program}.{way}"));
            assert_eq!(outline(&report, "rank", line), json!([[0, 1], true, 3]), "{program}.{way}");
        }
    }
    // A batch script is one process, however many tasks its job may have.
    let serial = report(&sandbox, "serial");
    assert_eq!(json!([serial["ranks"], region(&serial, 4)["calls"], serial["warnings"]]), json!([1, 5, []]));
}

/// Slurm's shortest limit is a minute, and it looks every 30 s.
#[test]
#[ignore = "needs Slurm, which scripts/test-toolchains installs"]
fn a_job_that_hits_its_time_limit_keeps_its_profile_and_tells_how_it_ended() {
    let source = "#include <signal.h>
#include <unistd.h>
int main(int count, char **words) {
  if (count > 1) signal(SIGTERM, SIG_IGN);
  for (int i = 0; i < 5; i++)
#pragma omp critical
    count++;
#pragma omp parallel num_threads(1)
  sleep(250);
}";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    sandbox.run("accinst cc gcc -fopenmp a.c");
    // This accview is on the node's host, so it need not wait to see that a killed run is silent.
    run_beside_slurm(
        &sandbox,
        "sbatch -n 2 -t 1 -o outside.log --wrap 'accview run -o outside -- srun ./a.out'
         sbatch -n 2 -t 1 -o inside.log --wrap 'srun accview run -o inside -- ./a.out'
         sbatch -n 2 -t 1 -o stubborn.log --wrap 'srun accview run -o stubborn -- ./a.out stubborn'
         while squeue --noheader | grep -q .; do sleep 0.5; done
         for run in outside inside stubborn; do
           accview report $run --format json > $run.json
           accview report $run > $run.txt
         done",
    );
    for (run, ending) in [
        ("outside", "srun ./a.out: exited with status 143 after"),
        ("inside", "./a.out: killed by SIGTERM after"),
        ("stubborn", "./a.out stubborn: killed after"),
    ] {
        assert_contains(&sandbox.read(&format!("{run}.log")), "DUE TO TIME LIMIT");
        let text = sandbox.read(&format!("{run}.txt"));
        assert_contains(&text, ending);
        assert_contains(&text, "into omp parallel at a.c:8");
        let report = sandbox.json(&format!("cat {run}.json"));
        assert_eq!(outline(&report, "rank", 6), json!([[0, 1], false, 10]), "{run}");
        assert_eq!(report["state"], "interrupted", "{run}");
        assert!(region(&report, 8)["over_ranks"]["min_s"].as_f64() > Some(30.0), "{run}");
    }
}
