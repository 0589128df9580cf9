//! What accview may replace in a run's folder, and what it may not.

use crate::support::{SMALL_C, Sandbox, assert_contains, calls, ending_of, eventually, expect};

#[test]
fn a_new_run_removes_only_what_the_last_one_made() {
    let sandbox = Sandbox::with(&[("a.c", SMALL_C)]);
    sandbox.run("accview run --trace -o out a.c; cp out/*.profile out/kept-12-25.profile");
    let mine = ["density.profile", "density.trace", "heat-64-64.profile", "heat-64-64.trace", "output.log"];
    mine.iter().for_each(|name| sandbox.write(&format!("out/{name}"), "my own results"));
    sandbox.run("accview run -o out a.c");
    mine.iter().for_each(|name| assert_eq!(sandbox.read(&format!("out/{name}")), "my own results"));
    assert_eq!(sandbox.run("ls out/*.profile out/*.trace | wc -l").stdout, "6\n");
    let report = sandbox.json("accview report out --format json");
    assert_eq!((calls(&report), &report["complete"]), (expect(&[("a.c", 4, 3)]), &true.into()));

    sandbox.write("out/sources.json", "[\"mine\"]");
    assert_contains(&sandbox.try_run("accview run -o out a.c").stderr, "sources.json is not from accview");
}

#[test]
fn a_new_folder_may_hold_the_log_or_what_a_failed_start_left() {
    let sandbox = Sandbox::new();
    sandbox.run("mkdir out; accview run -o out --build 'echo built' -- echo hello &> out/output.log");
    assert!(sandbox.read("out/output.log").starts_with("built\nhello\n"));
    sandbox.run("(ulimit -c 0; ulimit -f 0; accview run -o full -- true) || accview run -o full -- true");
}

#[test]
fn runs_at_once_each_build_and_run_their_own_program() {
    let source = |name: &str| {
        format!(
            "#include <stdio.h>\n#include <unistd.h>\nint main(void) {{\n\
                #pragma omp single\n  puts(\"{name}\");\n}}\n"
        )
    };
    let sandbox = Sandbox::with(&[("a/main.c", &source("a")), ("b/main.c", &source("b"))]);
    // The first is held between its build and its run, while the second does both.
    sandbox.write(
        "slow",
        "#!/bin/sh\ngcc \"$@\" || exit\n\
        case $* in *-lm) touch built; until test -e go; do sleep 0.1; done;; esac\n",
    );
    let mut first = sandbox
        .command("chmod +x slow; CC=./slow accview run a/main.c > first 2> /dev/null")
        .spawn()
        .unwrap();
    eventually("the build", || sandbox.path("built").exists().then_some(()));
    assert_eq!(sandbox.run("accview run b/main.c; touch go").stdout, "b\n");
    assert!(ending_of(&mut first).success());
    assert_eq!(sandbox.read("first"), "a\n");
}

#[test]
fn ctrl_c_leaves_no_temporary_file() {
    let sandbox = Sandbox::with(&[
        ("a.c", SMALL_C),
        (
            "gcc",
            "#!/bin/sh\ncase $* in *accinst-*) touch started; exec sleep 20;; esac\n\
                exec /usr/bin/gcc \"$@\"\n",
        ),
    ]);
    let mut wrapper = sandbox
        .command("chmod +x gcc; mkdir tmp; TMPDIR=tmp exec setsid accinst cc ./gcc -fopenmp -c a.c")
        .spawn()
        .unwrap();
    eventually("the compiler", || sandbox.path("started").exists().then_some(()));
    assert_ne!(sandbox.run(&format!("ls tmp; kill -TERM -- -{}", wrapper.id())).stdout, "");
    assert!(!ending_of(&mut wrapper).success());
    assert_eq!(sandbox.run("ls -A tmp").stdout, "");
}
