//! Open MPI 5 on two simulated hosts. It will not link them by loopback, so they get a private network.

use serde_json::json;

use super::installed;
use crate::launchers::{assert_users_variables_are_passed_too, outline, two_hosts};
use crate::support::Sandbox;

const OWN_NETWORK: &str = "\"$ROOT/tests/tools/own_network.sh\"";

/// With the launcher's command.
fn built() -> (Sandbox, String) {
    let folder = installed("NEWEST_OPEN_MPI");
    let options =
        "--prtemca plm_ssh_agent ssh --mca pml ob1 --mca btl tcp,self --bind-to none --host one,two";
    (two_hosts(&format!("{folder}/mpicc")), format!("{folder}/mpirun {options}"))
}

#[test]
#[ignore = "needs Open MPI 5 and a network namespace; scripts/test-toolchains runs it"]
fn ranks_on_two_hosts_are_measured_with_accview_outside_or_inside_the_launcher() {
    let (sandbox, launcher) = built();
    for command in [
        format!("accview run -o run -- {launcher} ./a.out"),
        format!("{launcher} accview run -o run -- ./a.out"),
    ] {
        sandbox.run(&format!(
            "rm -rf run; {OWN_NETWORK} env PATH=\".:$PATH\" LD_PRELOAD=./host_name.so {command}"
        ));
        let report = sandbox.json("accview report run --format json");
        assert_eq!(outline(&report, "host", 8), json!([["one", "two"], true, 3]), "{command}");
        let start = report["mpi"].as_array().unwrap().iter().find(|it| it["call"] == "MPI_Init").unwrap();
        assert_eq!(start["calls"], 2, "{command}");
    }
}

#[test]
#[ignore = "needs Open MPI 5 and a network namespace; scripts/test-toolchains runs it"]
fn the_collector_is_passed_on_however_the_user_passes_variables() {
    let (sandbox, launcher) = built();
    assert_users_variables_are_passed_too(&sandbox, OWN_NETWORK, &launcher);
}
