//! The runtime is a guest: a program cannot tell that it is there.

use serde_json::json;

use crate::support::{ROOT, SMALL_C, Sandbox, assert_contains, calls, expect};

#[test]
fn each_program_sees_the_same_with_timers_and_under_accview() {
    let programs: Vec<_> = std::fs::read_dir(format!("{ROOT}/tests/guest")).unwrap().flatten().collect();
    assert!(programs.len() >= 5);
    for program in programs {
        let (sandbox, name) = (Sandbox::new(), program.file_name().display().to_string());
        sandbox.write("a.c", std::fs::read(program.path()).unwrap());
        let plain = sandbox.run("gcc -fopenmp a.c -o plain; accinst cc gcc -fopenmp a.c; ./plain").stdout;
        for command in ["./a.out", "accview run --trace -- ./a.out", "accview run -- ./a.out"] {
            assert_eq!(sandbox.run(command).stdout, plain, "{name} with {command}");
        }
        let report = sandbox.report();
        assert!(!calls(&report).is_empty() || report["loss"].is_string(), "{name}: {report}");
    }
}

#[test]
fn a_plugin_that_is_closed_and_opened_again_runs_its_new_code() {
    let plugin = "int version(void) {\n  int number = 0;\n#pragma omp parallel num_threads(1)\n\
        #pragma omp critical\n  number = VERSION;\n  return number;\n}\n";
    let host = "#include <dlfcn.h>\n#include <stdio.h>\n\
        int main(int count, char **names) {\n  for (int at = 1; at < count; at++) {\n    \
        rename(names[at], \"hot.so\");\n    void *plugin = dlopen(\"./hot.so\", RTLD_NOW);\n    \
        printf(\"%d \", ((int (*)(void))dlsym(plugin, \"version\"))());\n    dlclose(plugin);\n  }\n}\n";
    // The second compiler brings another runtime.
    for compilers in ["gcc gcc gcc", "gcc clang-19 gcc"] {
        let sandbox = Sandbox::with(&[("plugin.c", plugin), ("host.c", host)]);
        let ran = sandbox.run(&format!(
            "n=0; for cc in {compilers}; do n=$((n + 1)); accinst cc $cc -fopenmp -shared -fPIC \
                -DVERSION=$n plugin.c -o $n.so; done
             gcc host.c; accview run -- ./a.out 1.so 2.so 3.so"
        ));
        assert_eq!(ran.stdout, "1 2 3 ", "{compilers}");
        assert_eq!(calls(&sandbox.report()), expect(&[("plugin.c", 3, 3), ("plugin.c", 4, 3)]));
    }
}

#[test]
fn memcheck_ends_and_finds_nothing_of_ours() {
    let sandbox = Sandbox::with(&[("a.c", SMALL_C)]);
    sandbox.run(
        "accinst cc gcc -fopenmp a.c; accview run -- timeout 120 valgrind -q --error-exitcode=9 ./a.out",
    );
    assert_eq!(calls(&sandbox.report()), expect(&[("a.c", 4, 3)]));
}

#[test]
fn a_profile_of_many_segments_is_whole() {
    let regions = "#pragma omp critical\n  n++;\n".repeat(5000);
    let sandbox = Sandbox::with(&[("a.c", &format!("int n;\nint main(void) {{\n{regions}}}\n"))]);
    sandbox.run("accinst cc gcc -fopenmp a.c");
    for setting in ["", "ACCVIEW_HOST=elsewhere"] {
        sandbox.run(&format!("accview run -- env {setting} ./a.out"));
        let report = sandbox.report();
        assert_eq!(
            json!([report["complete"], calls(&report).into_values().collect::<Vec<_>>()]),
            json!([true, vec![1; 5000]])
        );
    }
}

#[test]
fn a_process_that_cannot_record_its_calls_makes_the_run_incomplete() {
    let source = "#include <stdlib.h>\n#include <sys/resource.h>\n#include <sys/wait.h>\n#include <unistd.h>
static void step(void) {\n#pragma omp critical\n;\n}
int main(int count, char **words) {
  step();
  if (count > 1 && fork() == 0) CHILD, step(), _exit(0);
  wait(0);
}\n";
    for (child, cause) in [
        ("setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0})", "Too many open files"),
        ("setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0})", "too large"),
        ("unsetenv(\"LD_PRELOAD\"), execl(*words, *words, NULL)", "did not load the collector"),
    ] {
        let sandbox = Sandbox::with(&[("a.c", &source.replace("CHILD", child))]);
        sandbox.run("accview run a.c -- fork");
        let report = sandbox.report();
        assert_eq!(json!([report["complete"], report["regions"][0]["calls"]]), json!([false, 1]), "{child}");
        assert_contains(report["loss"].as_str().unwrap(), cause);
    }
}

#[test]
fn a_source_keeps_its_time_for_the_compiler() {
    let source = "#include <stdio.h>\nint main(void) {\n#pragma omp single\n  puts(__TIMESTAMP__);\n}\n";
    let ran = Sandbox::with(&[("a.c", source)]).run("touch -d 2020-01-01 a.c; accview run a.c");
    assert_eq!(ran.stdout, "Wed Jan  1 00:00:00 2020\n");
}

#[test]
fn a_plugin_may_need_more_of_its_own_runtime_than_the_program_has() {
    let plugin = "int a[9];\nint count(void) {\n\
        #pragma omp parallel for ordered(1)\n  for (int i = 1; i < 9; i++) {\n\
        #pragma omp ordered depend(sink : i - 1)\n    a[i] = a[i - 1] + 1;\n\
        #pragma omp ordered depend(source)\n  }\n  return a[8];\n}\n";
    let host = "#include <dlfcn.h>\n#include <stdio.h>\nint main(void) {\n\
        #pragma omp parallel num_threads(1)\n  putchar('=');\n  printf(\"%d\", ((int \
        (*)(void))dlsym(dlopen(\"./plugin.so\", RTLD_NOW), \"count\"))());\n}\n";
    let sandbox = Sandbox::with(&[("plugin.c", plugin), ("host.c", host)]);
    let ran = sandbox.run("clang-19 -fopenmp -shared -fPIC plugin.c -o plugin.so; accview run host.c");
    assert_eq!(ran.stdout, "=8");
}

#[test]
fn libomp_finds_nothing_of_ours_at_a_taskwait_with_dependences() {
    let text = "int main(void) {\n  for (int round = 0; round < 9; round++)\n\
        #pragma omp parallel num_threads(2)\n  {\n    int x = 0;\n\
        #pragma omp task depend(out : x) shared(x)\n    x++;\n#pragma omp taskwait depend(in : x)\n  }\n}\n";
    let sandbox = Sandbox::with(&[("a.c", text)]);
    sandbox.run("accinst cc clang-19 -fopenmp a.c; accview run -- ./a.out");
    assert_eq!(crate::support::region(&sandbox.report(), 6)["calls"], 18);
}
