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
    let flags = ["-O1", "-D", "N=1", "-fopenmp"];
    let compiler = json!({"name": "gcc", "version": version.trim(), "flags": flags, "only_links": false});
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
fn a_link_is_shown_by_what_it_adds_and_a_build_that_only_links_has_no_other_flags() {
    let sandbox = Sandbox::with(&[("a.c", SMALL_C)]);
    let (compile, link) = ("gcc -O1 -fopenmp -c a.c", "gcc -fopenmp a.o -lm");
    sandbox.run(&format!(
        "accview run -o whole --build '{compile}; {link}' -- ./a.out
         accview run -o linked --build '{link}' -- ./a.out
         accview run -o fast --build '{compile}; {link} -ffast-math' -- ./a.out"
    ));
    let report = sandbox.run("accview report whole").stdout;
    assert_contains(&report, ": -O1 -fopenmp\n  linked with      -lm\n");
    let flags = |after: &str| {
        let diff = sandbox.run(&format!("accview diff whole {after}")).stdout;
        diff.lines().find(|line| line.contains("flags")).map(|line| line.trim().to_owned())
    };
    assert_eq!(flags("linked"), None);
    assert_eq!(flags("fast").as_deref(), Some("flags: (none) -> -ffast-math"));
}
