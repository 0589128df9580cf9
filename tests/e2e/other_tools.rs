//! `--tool` and `--baseline`.

use crate::exports::read_csv;
use crate::support::{Calls, DIAMOND_C, SMALL_C, Sandbox, assert_contains, assert_near, calls};

const OPENACC_C: &str = "int main(void) {\n#pragma acc parallel\n  ;\n}\n";

/// Our own counts for the diamond, to compare with those of a tool.
fn diamond(launcher: &str) -> (Sandbox, Calls) {
    let sandbox = Sandbox::with(&[("a.c", DIAMOND_C)]);
    sandbox.run(&format!("which {launcher}"));
    sandbox.run("accview run a.c");
    let ours = calls(&sandbox.report());
    (sandbox, ours)
}

/// Sums the calls of the timers that have a line in their names.
fn by_line<'a>(rows: impl Iterator<Item = (&'a str, &'a str)>) -> Calls {
    let mut all = Calls::new();
    for (name, calls) in rows {
        let Some(line) = name.strip_suffix("}]").and_then(|it| it.rsplit('{').next()) else { continue };
        *all.entry(("a.c".to_owned(), line.parse().unwrap())).or_default() += calls.parse::<u64>().unwrap();
    }
    all
}

#[test]
#[ignore = "needs TAU on the path"]
fn tau_counts_as_we_do() {
    let (sandbox, ours) = diamond("tau_exec");
    let text = sandbox.run("accview run --tool tau -o tau a.c; cat tau/profile.*").stdout;
    let rows = text.lines().filter_map(|line| line.strip_prefix('"')?.split_once("\" "));
    assert_eq!(
        by_line(rows.map(|(name, figures)| (name.trim_end(), figures.split(' ').next().unwrap()))),
        ours
    );
}

#[test]
#[ignore = "needs APEX on the path"]
fn apex_counts_as_we_do_and_sees_both_parents() {
    let (sandbox, ours) = diamond("apex_exec");
    sandbox.run("accview run --tool apex -o apex a.c");
    let profile = read_csv(&sandbox, "apex/apex_profiles.csv");
    let rows = profile.as_array().unwrap().iter();
    assert_eq!(
        by_line(rows.map(|it| (it["name"].as_str().unwrap(), it["num samples/calls"].as_str().unwrap()))),
        ours
    );
    sandbox.run("grep -E '\"\\[[0-9]+,[0-9]+\\]\".*\\{13\\}' apex/apex_tasktree.csv");
}

#[test]
#[ignore = "needs Score-P on the path"]
fn scorep_writes_its_profile() {
    let (sandbox, _) = diamond("scorep-preload-init");
    assert_contains(
        &sandbox.run("accview run --tool scorep -o out a.c; scorep-score -r out/scorep/profile.cubex").stdout,
        "omp critical",
    );
}

/// It has these commands, which do nothing, first on the path after `. ./path`.
fn with_commands(files: &[(&str, &str)], commands: &[&str]) -> Sandbox {
    let sandbox = Sandbox::with(files);
    commands.iter().for_each(|name| sandbox.write(&format!("bin/{name}"), "#!/bin/sh\n"));
    sandbox.write("path", "chmod -f +x bin/*; PATH=$PWD/bin:$PATH");
    sandbox
}

/// Like Score-P's script, it refuses `--`, and needs a program whose path has no blank.
const PRELOAD_INIT: &str = r#"#!/bin/sh -e
while [ "${1#--}" != "$1" ]; do
    [ "$1" != -- ] || exit 1
    echo "$1" >> asked
    shift
done
test -x $1
cp ranges.so $(dirname $1)
echo $(dirname $1)/ranges.so
"#;

#[test]
fn regions_are_handed_to_nvtx_and_to_scorep() {
    let sandbox = with_commands(&[("a.c", SMALL_C)], &[]);
    sandbox.write("bin/scorep-preload-init", PRELOAD_INIT);
    sandbox.run("gcc -shared -fPIC \"$ROOT/tests/tools/mock_ranges.c\" -o ranges.so");
    let (file, nvtx) = (
        sandbox.path("a.c").display().to_string(),
        sandbox.run("ACCVIEW_NVTX=./ranges.so accview run --tool nvtx a.c").stdout,
    );
    let name = format!("team: omp parallel [{{{file}}} {{4}}]");
    assert_eq!(nvtx, format!("enter {name}\nleave\n").repeat(3) + "6\n");
    let scorep = sandbox.run(". ./path; accview run --tool scorep a.c").stdout;
    assert_eq!(scorep, format!("define {file}:4\n{}6\n", format!("enter {name}\nleave {name}\n").repeat(3)));
    assert_eq!(sandbox.read("asked"), "--user\n--thread=pthread\n--value-only\n");
}

#[test]
fn a_dry_run_prints_the_tools_command_and_builds_nothing() {
    let files = [
        ("a.c", OPENACC_C),
        ("Makefile", "CC = nvc\napp: a.c\n\ttouch built\n"),
        ("accinst.toml", "[run]\ntool = \"tau\"\n"),
    ];
    let sandbox = with_commands(&files, &["tau_exec", "apex_exec", "nvc", "nvcc", "pgcc"]);
    for (options, wanted) in [
        ("--build make -- ./app 'a b'", "tau_exec -T serial,acc,nvhpc,cupti -openacc -cupti ./app 'a b'"),
        ("--build 'make CC=pgcc' -- ./app", "tau_exec -T serial,acc,pgi,cupti -openacc -cupti ./app"),
        (
            "--build 'nvc -acc=multicore a.c' -- srun -n 2 ./app",
            "srun -n 2 tau_exec -T mpi,acc,nvhpc -openacc ./app",
        ),
        ("--build 'make CC=gcc' -- ./app", "tau_exec -T serial,pthread ./app"),
        ("--tool-options '-T papi' --build make -- ./app", "tau_exec -T papi ./app"),
        (
            "--tool apex --trace --build 'make CC=gcc' -- ./app",
            "apex_exec --apex:csv --apex:tasktree --apex:gtrace ./app",
        ),
    ] {
        assert_eq!(
            sandbox.run(&format!(". ./path; accview run --dry-run {options}")).stdout.lines().last(),
            Some(wanted)
        );
    }
    assert!(!sandbox.path("built").exists() && !sandbox.path(".accview").exists());
}

#[test]
fn what_cannot_work_is_refused_before_building() {
    for (source, options, cause) in [
        (
            SMALL_C,
            "--tool tau --openacc --build 'touch built; nvc a.c' -- ./a.out",
            "no source here has an OpenACC directive",
        ),
        (
            OPENACC_C,
            "--tool tau --openacc --build 'touch built; clang-19 a.c' -- ./a.out",
            "clang-19 (LLVM) lacks it",
        ),
        (SMALL_C, "--tool scorep --build 'touch built' -- ./a.out", "scorep-preload-init is not on the path"),
        (SMALL_C, "--tool apex --build 'touch built' -- ./a.out 'a b'", "would split `a b`"),
        (SMALL_C, "--tool tau --delay 1 --build 'touch built' -- ./a.out", "leave them out with --tool"),
        (SMALL_C, "--baseline -- touch built", "needs --build"),
    ] {
        let sandbox = with_commands(&[("a.c", source)], &["tau_exec", "apex_exec", "nvc"]);
        let ran = sandbox.try_run(&format!(
            ". ./path; PATH=bin:$(dirname $(which accview)):/usr/bin:/bin accview run {options}"
        ));
        assert_contains(&ran.stderr, cause);
        assert!(ran.code == Some(2) && !sandbox.path("built").exists(), "{options}");
    }
}

#[test]
fn a_baseline_has_no_timers_and_gives_the_overhead() {
    // With timers, which the compiler's macro shows, it takes far longer.
    let source = "#include <stdio.h>\n#include <unistd.h>\nint main(void) {\n  int c = getchar();\n\
        #ifdef ACCINST_WEAK\n  usleep(2000000);\n#endif\n\
        #pragma omp single\n  putchar(c), usleep(100000);\n  return c != 'x';\n}\n";
    let sandbox =
        Sandbox::with(&[("a.c", source), ("input", "x"), ("Makefile", "a.out: a.c\n\tgcc -fopenmp a.c\n")]);
    let ran = sandbox.run("accview run --baseline=2 --build 'make -B' -- ./a.out < input");
    assert_eq!(ran.stdout, "x");
    assert_contains(&ran.stderr, "against the mean of 2 runs without timers");
    let report = sandbox.report();
    let plain = [0, 1].map(|at| report["baseline_s"][at].as_f64().unwrap());
    assert_near(&report["overhead"], 2.0 * report["wall_s"].as_f64().unwrap() / (plain[0] + plain[1]) - 1.0);
    assert!(report["overhead"].as_f64() > Some(0.5));
    assert_contains(
        &sandbox.try_run("accview run --baseline --build make -- ./a.out").stderr,
        "try --build 'make -B'",
    );
}
