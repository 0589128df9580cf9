//! What a run keeps of how it was built and launched.

use serde_json::json;

use crate::support::{SMALL_C, Sandbox, assert_contains};

const COMMIT: &str =
    "git init -q; git add a.c; git -c user.name=t -c user.email=t@example.org commit -qm first";

#[test]
fn a_run_keeps_its_build_and_its_settings_and_a_diff_starts_with_what_differed() {
    let sandbox = Sandbox::with(&[("a.c", SMALL_C)]);
    let id = sandbox.run(&format!("{COMMIT}; git rev-parse HEAD")).stdout;
    sandbox.run(
        "export API_TOKEN=hush OMPI_TOKEN=hush ACCOUNT=hush ACC_DEVICE_NUM=0 OMP_PROC_BIND=false
         accview run --build 'gcc -O1 -D N=1 -I . -fopenmp a.c -o a' -- ./a
         ! grep -r hush .accview",
    );
    let provenance = &sandbox.report()["provenance"];
    let version = sandbox.run("gcc --version | sed -n 1p").stdout;
    let compiler =
        json!({"name": "gcc", "version": version.trim(), "flags": ["-O1", "-D", "N=1", "-fopenmp"]});
    assert_eq!(provenance["compilers"], json!([compiler]));
    assert_eq!(provenance["commit"], json!({"id": id.trim(), "dirty": false}));
    assert_eq!((&provenance["threads"], &provenance["binding"]["proc_bind"]), (&json!(2), &json!("false")));
    assert_eq!(provenance["settings"]["ACC_DEVICE_NUM"], "0");
    for format in ["text", "html"] {
        assert_contains(
            &sandbox.run(&format!("accview report --format {format}")).stdout,
            "-O1 -D N=1 -fopenmp",
        );
    }

    let diff = sandbox.run(
        "echo >> a.c; export OMP_PROC_BIND=false
         accview run --build 'gcc -O2 -D N=1 -fopenmp a.c -o a' -- ./a > /dev/null; accview diff",
    );
    let start = format!(
        "What differed\n  commit: {0:.12} -> {0:.12} with uncommitted changes\n  flags: -O1 -> -O2\n  \
         ACC_DEVICE_NUM: 0 -> (not set)\n\nThe run took",
        id
    );
    assert!(diff.stdout.starts_with(&start), "{}", diff.stdout);

    // With no build, the program's file tells. Its flags are not held against those of a command line.
    sandbox.run("accview run -- env OMP_PROC_BIND=false ./a");
    let provenance = &sandbox.report()["provenance"];
    assert_eq!(provenance["compilers_from"], "program");
    assert!(provenance["compilers"][0]["flags"].as_array().unwrap().contains(&json!("-O2")), "{provenance}");
    let differences = &sandbox.json("accview diff 2 3 --format json")["differences"];
    assert_eq!(
        *differences,
        json!([{"what": "arguments", "before": "(none)", "after": "OMP_PROC_BIND=false ./a"}])
    );
}

#[test]
fn runs_from_before_provenance_have_none_and_compare_as_they_did() {
    let sandbox = Sandbox::new();
    sandbox.run("cp -r \"$ROOT\"/tests/samples/run-2/* .");
    let report = sandbox.json("accview report after --format json");
    assert_eq!((report.get("provenance"), report.get("repeats")), (Some(&json!(null)), Some(&json!(null))));
    assert!(sandbox.run("accview diff before after").stdout.starts_with("The run took"));
}

#[test]
fn a_link_is_listed_apart_only_if_it_has_compiler_flags_of_its_own() {
    let sandbox = Sandbox::with(&[("a.c", SMALL_C)]);
    let flags = |link: &str| {
        sandbox.run(&format!("accview run --build 'gcc -O1 -fopenmp -c a.c; gcc {link} a.o' -- ./a.out"));
        let report = sandbox.report();
        let compilers = report["provenance"]["compilers"].as_array().unwrap();
        json!(Vec::from_iter(compilers.iter().map(|it| &it["flags"])))
    };
    assert_eq!(flags("-fopenmp -lm -Wl,-O1"), json!([["-O1", "-fopenmp", "-lm", "-Wl,-O1"]]));
    assert_eq!(flags("-O3 -fopenmp"), json!([["-O1", "-fopenmp"], ["-O3", "-fopenmp"]]));
}
