//! `accinst check` and `accinst explain`, as a user or a script runs them.

use serde_json::json;

use crate::support::{Sandbox, assert_contains};

const RACY: &str = "double sum(int n, double *a) {\n  double s = 0;\n\
    #pragma omp parallel for\n  for (int i = 0; i < n; i++) s += a[i];\n  return s;\n}\n";
const SHUTDOWN: &str =
    "void f(double *a) {\n#pragma acc parallel\n  { /* é */ a[0] = 1;\n#pragma acc shutdown\n  }\n}\n";
const SIMD: &str = "void f(int n, double *a) {\n\
    #pragma omp target teams distribute simd map(a[0:n])\n  for (int i = 0; i < n; i++) a[i] = 0;\n}\n";

/// The severity and the rule of each finding.
fn found(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let findings = sandbox.json(&format!("accinst check {arguments} --format json || test $? = 1"));
    let describe = |it: &serde_json::Value| {
        format!("{} {}", it["severity"].as_str().unwrap(), it["rule"].as_str().unwrap())
    };
    findings.as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn text_shows_both_places_and_the_way_out() {
    let sandbox = Sandbox::with(&[("a.c", SHUTDOWN), ("accinst.toml", "[check]\ncompiler = 'nvhpc'")]);
    let ran = sandbox.try_run("accinst check");
    assert_eq!(
        ran.stdout,
        "error[host-directive-in-compute]: `acc shutdown` cannot run inside `acc parallel`
 --> a.c:4:1
  |
2 | #pragma acc parallel
  | -------------------- the device code starts here
3 |   { /* é */ a[0] = 1;
4 | #pragma acc shutdown
  | ^^^^^^^^^^^^^^^^^^^^
  |
  = help: move it after that construct, where the host runs

"
    );
    assert_eq!(ran.code, Some(1));
    assert_contains(&ran.stderr, "1 error, 0 warnings and 0 hints in 1 file");
}

#[test]
fn every_format_gives_the_place_in_characters() {
    let sandbox =
        Sandbox::with(&[("my src/a.c", "\u{feff}void f(void) {\r\n#pragma omp /* é */ barier\r\n}\r\n")]);
    let output = |format: &str| format!("accinst check 'my src' --format {format} || test $? = 1");
    assert_eq!(
        sandbox.run(&output("gcc")).stdout,
        "my src/a.c:2:21: error: `barier` is not an OpenMP directive; did you mean `barrier`? \
            [unknown-directive]\n"
    );
    let finding = &sandbox.json(&output("json"))[0];
    let keys = ["file", "line", "column", "end_line", "end_column", "severity", "rule"];
    assert_eq!(
        json!(keys.map(|key| &finding[key])),
        json!(["my src/a.c", 2, 21, 2, 27, "error", "unknown-directive"])
    );
    let result = &sandbox.json(&output("sarif"))["runs"][0]["results"][0];
    let place = json!({
        "artifactLocation": { "uri": "my%20src/a.c" },
        "region": { "startLine": 2, "startColumn": 21, "endLine": 2, "endColumn": 27 },
    });
    assert_eq!(
        (&result["ruleId"], &result["locations"][0]["physicalLocation"]),
        (&json!("unknown-directive"), &place)
    );
}

#[test]
fn escape_codes_in_source_do_not_reach_the_terminal() {
    let sandbox =
        Sandbox::with(&[("a\x1b[2J.c", "void f(void) {\n#pragma omp barrier \x1b /* \x1b[31m */\n}\n")]);
    for format in ["text", "gcc"] {
        let ran = sandbox.try_run(&format!("accinst check . --format {format}"));
        assert!(ran.code == Some(1) && !ran.stdout.contains('\x1b'), "{}", ran.stdout);
    }
}

#[test]
fn fix_mends_what_is_safe_and_the_result_compiles() {
    let fortran = "      SUBROUTINE F(N, A, S)\r\n      REAL A(N) ! caf\u{e9}\r\n\
        C$OMP PARALEL DO SHEDULE(DYNAMIK) SHARED(A) NUM_THREADS(4) IF(N .GT. 9)\r\n      DO I = 1, \
        N\r\n        S = S + A(I)\r\n      END DO\r\n      END\r\n"
        .replace(" IF(N .GT. 9)", " IF(N>9)");
    let sandbox = Sandbox::with(&[("a.f", &fortran)]);
    sandbox.run("accinst check --fix a.f; gfortran -fopenmp -c a.f");
    let mended = fortran.replace("PARALEL", "PARALLEL").replace("SHEDULE(DYNAMIK", "SCHEDULE(DYNAMIC");
    assert_eq!(
        (sandbox.read("a.f"), found(&sandbox, "a.f")),
        (mended.clone(), vec!["warning missing-reduction".to_owned()])
    );
    sandbox.run(
        "accinst check --fix --unsafe-fixes --deny-warnings a.f; gfortran -fopenmp \
        -Werror=line-truncation -c a.f",
    );
    assert_eq!(sandbox.read("a.f"), mended.replace("IF(N>9)", "IF(N>9)\r\nC$OMP& REDUCTION(+: S)"));
}

#[test]
fn the_config_sets_levels_versions_defines_and_excludes() {
    let masked = "void f(int n) {\n#pragma omp masked\n  n++;\n#ifndef SANE\n#pragma omp barier\n#endif\n}\n";
    let sandbox = Sandbox::with(&[("src/a.c", RACY), ("src/b.c", masked), ("vendor/c.c", SHUTDOWN)]);
    sandbox.run("cp \"$ROOT/tests/samples/config-1-check.toml\" accinst.toml");
    assert_eq!(found(&sandbox, "."), ["error missing-reduction", "error too-new"]);
    assert_eq!(found(&sandbox, "vendor/c.c"), ["error host-directive-in-compute"]);
}

#[test]
fn warnings_fail_only_when_asked() {
    let sandbox = Sandbox::with(&[("a.c", RACY)]);
    let status = |script: &str| sandbox.try_run(script).code.unwrap();
    assert_eq!([status("accinst check a.c"), status("accinst check a.c --deny-warnings")], [0, 1]);
    assert_eq!(status("printf '[check]\\ndeny-warnings = true' > accinst.toml; accinst check a.c"), 1);
    assert_eq!(status("sed -i '3i // accinst: ignore[missing-reduction]' a.c; accinst check a.c"), 0);
}

#[test]
fn bad_input_names_its_cause() {
    for (script, cause) in [
        ("printf '[check]\\nexclde = []' > accinst.toml; accinst check a.c", "did you mean `exclude`?"),
        ("printf '[chek]' > accinst.toml; accinst check a.c", "did you mean `check`?"),
        (
            "printf '[check.rules]\\nmissing-reducton = \"off\"' > accinst.toml; accinst check a.c",
            "did you mean `missing-reduction`?",
        ),
        (
            "printf '[check.rules]\\ndeprecated = \"warn\"' > accinst.toml; accinst check a.c",
            "did you mean `warning`?",
        ),
        (
            "printf '[check]\\nopenmp = 5.3' > accinst.toml; accinst check a.c",
            "5.3 is not a version of OpenMP",
        ),
        ("echo '[{' > compile_commands.json; accinst check a.c", "is not a compilation database"),
        ("accinst check absent.c", "absent.c: No such file"),
        ("touch a.txt; accinst check a.txt", "not that of a C, C++ or Fortran file"),
        ("accinst explain stale-data", "did you mean `stale-"),
    ] {
        let ran = Sandbox::with(&[("a.c", RACY)]).try_run(script);
        assert_eq!(ran.code, Some(2), "{script}");
        assert_contains(&ran.stderr, cause);
    }
    let ran = Sandbox::with(&[("a.c", SHUTDOWN), ("b.c", "\0")]).try_run("accinst check .");
    assert!(ran.code == Some(2) && ran.stdout.contains("host-directive-in-compute"), "{}", ran.stderr);
}

#[test]
fn simd_in_target_follows_the_compiler() {
    for (command, expected) in [
        ("gcc -fopenmp", &["hint simd-in-target"][..]),
        ("clang-19 -fopenmp", &["hint simd-in-target"]),
        ("ccache /usr/bin/clang-19 -fopenmp -fopenmp-targets=nvptx64", &["warning simd-in-target"]),
        ("gcc -fopenmp -foffload=nvptx-none", &[]),
        ("icx -fiopenmp -fopenmp-targets=spir64 -fopenmp-target-simd", &[]),
    ] {
        let database =
            json!([{ "directory": ".", "file": "../a.c", "command": format!("{command} -c ../a.c") }]);
        let sandbox = Sandbox::with(&[("a.c", SIMD), ("build/compile_commands.json", &database.to_string())]);
        assert_eq!(found(&sandbox, "a.c"), expected, "{command}");
        assert!(!sandbox.run("accinst check a.c").stdout.contains("-fopenmp-target-simd"));
    }
}

#[test]
fn cmakes_database_supplies_headers_and_macros() {
    let sandbox = Sandbox::with(&[
        (
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nadd_library(p src/a.c)\n\
                target_include_directories(p PRIVATE include)\n\
                target_compile_definitions(p PRIVATE EXTRA=1)\n",
        ),
        ("include/depth.h", "#define DEPTH (1 + EXTRA)\n"),
        (
            "src/a.c",
            "#include <depth.h>\nvoid f(int n, int *a) {\n\
                #pragma omp for collapse(DEPTH)\n  for (int i = 0; i < n; i++) a[i] = 0;\n}\n",
        ),
    ]);
    assert_eq!(found(&sandbox, "src"), [""; 0]);
    sandbox.run("cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON");
    assert_eq!(found(&sandbox, "src"), ["error too-few-loops"]);
}

#[test]
fn a_file_that_is_instrumented_in_place_is_checked_as_its_original() {
    let sandbox = Sandbox::with(&[("a.c", RACY)]);
    let before = sandbox.json("accinst check a.c --format json");
    assert_eq!(sandbox.json("accinst --in-place a.c; cp a.c timed; accinst check a.c --format json"), before);
    assert_contains(
        &sandbox.try_run("accinst check --fix --unsafe-fixes a.c").stderr,
        "run `accinst strip` first",
    );
    sandbox.run("cmp a.c timed");
}

#[test]
fn the_manual_has_the_rules_as_they_are() {
    let sandbox = Sandbox::new();
    sandbox.run("accinst explain --all | diff - \"$ROOT/docs/rules.md\"");
    assert_contains(
        &sandbox.run("accinst explain missing-reduction").stdout,
        "+#pragma omp parallel for reduction(+: s)",
    );
}

#[test]
fn checking_nothing_is_a_warning() {
    let sandbox = Sandbox::with(&[("notes/a.txt", ""), ("vendor/a.c", SHUTDOWN), ("src/a.c", "int n;\n")]);
    let status = |script: &str| sandbox.try_run(script).code.unwrap();
    assert_contains(
        &sandbox.try_run("accinst check notes --format json").stderr,
        "warning: notes: nothing was checked",
    );
    let denied =
        ["notes", "src notes", "src"].map(|paths| status(&format!("accinst check --deny-warnings {paths}")));
    assert_eq!((status("accinst check notes"), denied), (0, [1, 1, 0]));
    assert_eq!(status("accinst check --deny-warnings src \"$PWD\"/src"), 0);
    sandbox.write("accinst.toml", "[check]\ndeny-warnings = true\nexclude = ['vendor']");
    assert_eq!(status("accinst check vendor"), 1);
}
