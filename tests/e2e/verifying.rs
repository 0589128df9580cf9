//! `accview verify` with real compilers. In tests/verify, a line that must get a warning ends with
//! `expect: RULE TEXT`, where the text is a part of the message.

use rayon::prelude::*;
use serde_json::{Value, json};

use crate::support::{ROOT, Sandbox, assert_contains, region};

const PROGRAMS: [(&str, &str); 8] = [
    ("data.c", "gcc -fopenacc"),
    ("hidden.c", "gcc -fopenacc"),
    ("hidden.f90", "gfortran -fopenacc"),
    ("hidden.f90", "gfortran -fopenacc -fno-underscoring"),
    ("order.c", "gcc -fopenacc"),
    ("target.cpp", "g++ -fopenmp"),
    ("arrays.f90", "gfortran -fopenacc"),
    ("target.f90", "gfortran -fopenmp"),
];

/// A kernel at line 6 changes `a`, and the host reads it at line 8 with no update.
const STALE_C: &str = "#include <stdio.h>
#include <stdlib.h>
int main(int count, char **arguments) {
  static int a[2000];
#pragma acc enter data copyin(a)
#pragma acc parallel loop
  for (int i = 0; i < 2000; i++) a[i] = i + 1;
  printf(\"%d\\n\", a[3]);
  if (count > 1) abort();
#pragma acc exit data delete(a)
}
";

fn warnings(report: &Value) -> Vec<(u64, &str, &str)> {
    let findings = report["findings"].as_array().unwrap().iter().filter(|it| it["severity"] != "hint");
    findings
        .map(|it| {
            (it["line"].as_u64().unwrap(), it["rule"].as_str().unwrap(), it["message"].as_str().unwrap())
        })
        .collect()
}

fn rules(report: &Value) -> Vec<(u64, &str)> {
    warnings(report).into_iter().map(|(line, rule, _)| (line, rule)).collect()
}

fn check_programs(folder_of_compilers: &str) {
    let builds = PROGRAMS.iter().flat_map(|program| ["-O0", "-O2"].map(|level| (program, level)));
    builds.collect::<Vec<_>>().par_iter().for_each(|((name, compiler), level)| {
        let text = std::fs::read_to_string(format!("{ROOT}/tests/verify/{name}")).unwrap();
        let sandbox = Sandbox::with(&[(name, &text)]);
        let build = format!("{folder_of_compilers}{compiler} {level} -foffload=disable {name} -o app");
        let plain = sandbox.run(&format!("{build} && ./app"));
        let verified = sandbox.try_run(&format!("accview verify --build '{build}' -- ./app"));
        assert_eq!((verified.code, &verified.stdout), (Some(1), &plain.stdout), "{}", verified.stderr);
        assert!(!verified.stderr.contains("accinst: warning"), "{}", verified.stderr);

        let expected = |(line, number): (&'_ str, u64)| {
            let (rule, part) = line.split_once("expect: ")?.1.split_once(' ')?;
            Some((number, rule.to_owned(), part.to_owned()))
        };
        let expected: Vec<_> = text.lines().zip(1..).filter_map(expected).collect();
        let report = sandbox.report();
        let found = warnings(&report);
        let matches = |(line, rule, message): &(u64, &str, &str), wanted: &(u64, String, String)| {
            (*line, *rule) == (wanted.0, &wanted.1) && message.contains(&wanted.2)
        };
        let missed: Vec<_> =
            expected.iter().filter(|wanted| !found.iter().any(|it| matches(it, wanted))).collect();
        let extra: Vec<_> =
            found.iter().filter(|it| !expected.iter().any(|wanted| matches(it, wanted))).collect();
        assert!(missed.is_empty() && extra.is_empty(), "{build}\nmissed: {missed:#?}\nextra: {extra:#?}");
    });
}

#[test]
fn each_fault_is_found_at_its_element_and_its_legal_neighbour_is_not() {
    check_programs("");
}

#[test]
#[ignore = "needs NEWEST_GCC, which scripts/test sets"]
fn the_newest_gcc_is_verified_alike() {
    let folder = std::env::var("NEWEST_GCC").expect("NEWEST_GCC must name the folder of a recent GCC");
    check_programs(&format!("{folder}/"));
}

#[test]
fn a_finding_shows_the_write_and_the_directive_and_outlasts_a_crash() {
    let sandbox = Sandbox::with(&[("stale.c", STALE_C)]);
    let ran = sandbox.try_run("ulimit -c 0; accview verify stale.c -- crash");
    assert_eq!(ran.code, Some(1));
    assert_contains(&ran.stderr, "add `update self(a)` before this read");
    assert_contains(&ran.stderr, "2 of 3 directives reached");
    let report = sandbox.report();
    assert_eq!(rules(&report), [(8, "stale-host-data")]);
    let related = report["findings"][0]["related"].as_array().unwrap();
    assert_eq!(related.iter().map(|it| it["line"].as_u64().unwrap()).collect::<Vec<_>>(), [7, 5]);
}

#[test]
fn a_suppressed_finding_leaves_the_programs_own_status() {
    let text =
        STALE_C.replace("a[3]);", "a[3]); // accinst: ignore[stale-host-data]").replace("abort()", "exit(7)");
    let sandbox = Sandbox::with(&[("stale.c", &text)]);
    assert_eq!(sandbox.run("accview verify stale.c").stdout, "4\n");
    let again = sandbox.try_run("accview verify stale.c -- fail");
    assert_eq!(again.code, Some(7));
    assert!(!again.stderr.contains("warning:"), "{}", again.stderr);
}

const TRAFFIC_C: &str = "int main(void) {
  static double in[1000], out[1000];
  for (int i = 0; i < 1000; i++) in[i] = i;
  for (int step = 0; step < 10; step++) {
#pragma omp target teams distribute parallel for map(to : in) map(from : out[0:500])
    for (int i = 0; i < 500; i++) out[i] = in[i] + step;
  }
#pragma omp target data map(tofrom : out)
  {
#pragma omp target update to(out[10:20])
#pragma omp target map(tofrom : out)
    out[0] += out[10];
  }
  int flag = 0;
#define SET _Pragma(\"omp target map(from : flag)\") flag = 1;
  SET
  return out[0] < 0 || !flag;
}
";

#[test]
fn bytes_are_those_of_clangs_device_and_needless_ones_get_a_hint() {
    let sandbox = Sandbox::with(&[("moves.c", TRAFFIC_C)]);
    sandbox.run(
        "accview run --build 'clang-19 -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu moves.c' -- \
        env LD_LIBRARY_PATH=/usr/lib/llvm-19/lib ./a.out",
    );
    let measured = sandbox.report();
    let said = sandbox.run("accview verify moves.c").stderr;
    let simulated = sandbox.report();
    let bytes = |report: &Value, line| {
        let region = region(report, line);
        ["bytes_to_device", "bytes_from_device"].map(|key| region[key].as_u64().unwrap_or(0))
    };
    assert_eq!(bytes(&simulated, 5), [80_000, 40_000]);
    for line in [5, 8, 10, 11, 16] {
        assert_eq!(bytes(&simulated, line), bytes(&measured, line), "line {line}");
    }
    assert_eq!(simulated["verification"]["peak_bytes"], json!(12_000));
    assert_contains(&said, "9 of 10 transfers of `in` to the device were needless, as it had not changed");
    assert_contains(
        &said,
        "9 of 10 transfers of `out` from the device were needless, as nothing on the host read it",
    );
}

const STREAM_CPP: &str = "#include <fstream>
int main(int count, char **) {
  static double a[1000];
  std::ofstream file(\"/dev/null\");
#pragma acc data create(a)
  for (int step = 0; step < 4; step++) {
#pragma acc parallel loop
    for (int i = 0; i < 1000; i++) a[i] = i + step + 1;
#pragma acc update self(a) if(count == 1)
    file.write((char *)a, sizeof a);
  }
}
";

const MATMUL_F90: &str = "real, allocatable :: a(:,:), b(:,:)
allocate(a(100, 100), b(100, 100), source=1.0)
!$acc kernels copyout(a)
a = 2
!$acc end kernels
b = matmul(a, b)
print *, b(1, 1)
end
";

#[test]
fn what_a_library_reads_is_not_needless() {
    let sandbox = Sandbox::with(&[("stream.cpp", STREAM_CPP), ("product.f90", MATMUL_F90)]);
    for file in ["stream.cpp", "product.f90"] {
        sandbox.run(&format!("accview verify {file}"));
        assert_eq!(sandbox.report()["findings"], json!([]), "{file}");
    }
    sandbox.try_run("accview verify stream.cpp -- without-update");
    assert_eq!(rules(&sandbox.report()), [(10, "stale-host-data")]);
}

#[test]
fn products_that_a_build_moves_are_tidied_too() {
    let sandbox = Sandbox::with(&[("stale.c", STALE_C)]);
    let build = "gcc -fopenacc -c stale.c && mv stale.o moved.o && gcc -fopenacc moved.o && mv a.out app";
    sandbox.try_run(&format!("accview verify --build '{build}' -- ./app"));
    assert_eq!(rules(&sandbox.report()), [(8, "stale-host-data")]);
    sandbox.run("test ! -e moved.o && test app -ot stale.c");
}

const MAKEFILE: &str = "app: main.o libpart.a libshared.so
\tgcc -fopenacc main.o -L. -lpart -lshared -Wl,-rpath,'$$ORIGIN' -o app
libpart.a: part.o
\tar rcs $@ $^
libshared.so: shared.o
\tgcc -shared -fopenacc $^ -o $@
%.o: %.c
\tgcc -fopenacc -foffload=disable -fPIC -MMD -O2 -c $<
-include *.d
";

fn project() -> Sandbox {
    let kernel = |name: &str| {
        format!(
            "void {name}(int *a) {{\n#pragma acc parallel loop present(a[0:9])\n  for (int i = 0; i < 9; i++) a[i]++;\n}}\n"
        )
    };
    let main = "void part(int *), shared(int *);
int main(void) {
  static int a[9], b[9];
#pragma acc data create(a) copyin(b)
  {
    part(a);
    shared(b);
  }
  return b[0] != 1;
}
";
    let (part, shared) = (kernel("part"), kernel("shared"));
    let sandbox = Sandbox::with(&[("main.c", main), ("part.c", &part), ("shared.c", &shared)]);
    sandbox.write("Makefile", MAKEFILE.replace("gcc -", "gcc -foffload=disable -"));
    sandbox
}

#[test]
fn libraries_are_verified_and_a_plain_build_afterwards_is_plain() {
    let sandbox = project();
    let expected = [(9, "wrong-data-direction"), (3, "wrong-data-direction")];
    assert_eq!(sandbox.try_run("accview verify --build make -- ./app").code, Some(1));
    assert_eq!(rules(&sandbox.report()), expected);
    assert_eq!(sandbox.try_run("accview verify -- ./app").code, Some(1));
    assert_eq!(rules(&sandbox.report()), expected);
    sandbox.run("make && ./app && ! grep -l -e __tsan -e accinst app *.o *.a *.so *.d");

    assert_contains(&sandbox.try_run("accview verify -- ./app").stderr, "not from a verifying build");
    assert_contains(&sandbox.try_run("accview verify --build make -- ./app").stderr, "try --build 'make -B'");
}

#[test]
fn code_that_was_not_rebuilt_is_trusted_and_named() {
    let sandbox = project();
    sandbox.run("make && rm main.o");
    let said = sandbox.run("accview verify --build make -- ./app").stderr;
    assert_contains(&said, "2 launches ran code that was not rebuilt");
    assert_eq!(rules(&sandbox.report()), []);
}

#[test]
fn another_compiler_and_a_static_link_get_one_line() {
    let sandbox = Sandbox::with(&[("moves.c", TRAFFIC_C)]);
    for (build, cause) in
        [("clang-19 -fopenmp", "needs GCC 12 or later"), ("gcc -fopenmp -static", "-static")]
    {
        let ran = sandbox.try_run(&format!("accview verify --build '{build} moves.c' -- ./a.out"));
        assert_eq!((ran.code, ran.stderr.lines().count()), (Some(2), 1), "{}", ran.stderr);
        assert_contains(&ran.stderr, cause);
    }
}

const HALO_C: &str = "#include <mpi.h>
int main(int count, char **arguments) {
  static double out[8], in[8];
  int rank;
  MPI_Request request;
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#pragma acc data copyin(out, in)
  {
#pragma acc parallel loop
    for (int i = 0; i < 8; i++) out[i] = rank + i + 1;
#pragma acc host_data use_device(out, in)
    MPI_Sendrecv(out, 8, MPI_DOUBLE, !rank, 0, in, 8, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#pragma acc parallel loop
    for (int i = 0; i < 8; i++) out[i] += in[i];
    MPI_Irecv(in, 8, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, &request);
    MPI_Send(out, 8, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
#pragma acc parallel loop
    for (int i = 0; i < 8; i++) out[i] += in[i];
#pragma acc parallel loop async
    for (int i = 0; i < 8; i++) out[i] = -i - 1;
#pragma acc host_data use_device(out, in)
    MPI_Allreduce(out, in, 8, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
#pragma acc wait
  }
  return MPI_Finalize();
}
";

#[test]
fn mpi_buffers_are_checked_on_each_rank() {
    for (mpi, options) in [("openmpi", "--allow-run-as-root --oversubscribe"), ("mpich", "")] {
        let sandbox = Sandbox::with(&[("halo.c", HALO_C)]);
        let ran = sandbox.try_run(&format!(
            "accview verify --build 'mpicc.{mpi} -fopenacc halo.c' -- mpirun.{mpi} {options} -n 2 ./a.out"
        ));
        assert_contains(&ran.stderr, "2 ranks");
        let report = sandbox.report();
        assert_eq!(
            rules(&report),
            [(17, "stale-host-data"), (20, "stale-device-data"), (24, "async-without-wait")],
            "{}",
            ran.stderr
        );
        assert_contains(warnings(&report)[1].2, "(16 times)");
    }
}

#[test]
fn directives_that_the_build_leaves_out_are_neither_unreached_nor_ignored() {
    let main = "#ifdef USE_OMP\n#include \"omp_version.h\"\n#endif\nint main(int count, char **words) {\n\
        int a[4];\n#ifdef _OPENACC\n#pragma acc parallel loop \\\n  copyout(a)\n#else\n\
        #pragma acc kernels\n#endif\n  for (int i = 0; i < 4; i++) a[i] = i;\n  if (count > 1) {\n\
        #pragma acc wait\n  }\n  return a[0];\n}\n";
    let header = "void other(void) {\n#pragma omp target\n  ;\n}\n";
    let fortran = "real a(4)\n#ifdef USE_OMP\n!$omp target update to(a)\n#endif\n!$acc wait\n\
        include 'rest.inc'\nend\n";
    let rest = "if (command_argument_count() > 0) then\n!$acc wait\nend if\n";
    let files = [("a.c", main), ("omp_version.h", header), ("b.F90", fortran), ("rest.inc", rest)];
    let sandbox = Sandbox::with(&files);
    for build in ["gcc -MD -MF a.d -MT a.o -MP a.c", "gfortran b.F90"] {
        let verify = |flag| {
            sandbox.run(&format!("accview verify --build '{build} -fopenacc {flag} -o a' -- ./a")).stderr
        };
        let (without, with) = (verify(""), verify("-DUSE_OMP"));
        assert_contains(&without, "1 of 2 directives reached");
        assert!(!without.contains("lacks -fopenmp"), "{without}");
        assert_contains(&with, "1 of 3 directives reached");
        assert_contains(&with, "the build lacks -fopenmp");
    }
}

#[test]
fn the_help_gives_a_pointer_a_section_and_points_to_an_update_that_is_too_short() {
    let source = "#include <stdlib.h>\nint main(void) {\n  int *a = calloc(8, sizeof *a), sum = 0;\n\
        #pragma acc data copyin(a[0:8])\n  {\n    for (int i = 0; i < 8; i++) a[i] = 1;\n\
        #pragma acc update device(a[0:4])\n#pragma acc parallel loop present(a[0:8]) reduction(+: sum)\n\
        for (int i = 0; i < 8; i++) sum += a[i];\n  }\n}\n";
    let sandbox =
        Sandbox::with(&[("short.c", source), ("none.c", &source.replace("#pragma acc update", "//"))]);
    let finding = |file: &str| {
        sandbox.try_run(&format!("accview verify {file}"));
        sandbox.report()["findings"][0].clone()
    };
    let addition = "add `update device(a[start:length])` after the host's write";
    assert_eq!(finding("none.c")["help"], addition);
    let short = finding("short.c");
    assert_eq!(short["help"], format!("widen that update, or {addition}"));
    let update = &short["related"][1];
    assert_eq!(
        (&update["line"], &update["message"]),
        (&json!(7), &json!("this update left that element out"))
    );
}

#[test]
fn a_section_that_has_lost_its_colon_is_shown() {
    let source = "#include <stdlib.h>\nint main(void) {\n  int n = 100;\n\
        double *a = malloc(n * sizeof *a);\n#pragma acc data create(a[n])\n#pragma acc parallel loop\n\
        for (int i = 0; i < n; i++) a[i] = i;\n}\n";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    let ran = sandbox.try_run("accview verify a.c");
    assert_eq!(rules(&sandbox.report()), [(7, "pointer-not-mapped")], "{}", ran.stderr);
    assert_contains(&ran.stderr, "#pragma acc data create(a[n])");
    assert_contains(&ran.stderr, "such as `[0:n]` in place of `[n]`");
}

#[test]
fn a_deep_recursion_gets_more_stack_and_an_overflow_gets_a_hint() {
    let source = "#include <stdlib.h>\nlong a[8] = {1};\n\
        long sum(long n) { return n ? a[n % 8] + sum(n - 1) : 0; }\n\
        int main(int count, char **words) {\n#pragma acc wait\n  return !sum(atol(words[1]));\n}\n";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    sandbox.run("ulimit -S -s 8192; accview verify a.c -- 600000");
    let ran = sandbox.try_run("ulimit -c 0; ulimit -s 8192; accview verify a.c -- 600000");
    assert_contains(&ran.stderr, "the stack may have overflowed");
}

#[test]
fn an_update_is_called_too_short_only_if_it_came_after_the_write() {
    let help = |statements: &str| {
        let source = format!(
            "#include <stdlib.h>\nint main(void) {{\n  int *a = calloc(8, sizeof *a), sum = 0;\n\
            #pragma acc data copyin(a[0:8])\n{{\n{statements}\n\
            #pragma acc parallel loop present(a[0:8]) reduction(+: sum)\n\
            for (int i = 0; i < 8; i++) sum += a[i];\n}}\n}}\n"
        );
        let sandbox = Sandbox::with(&[("a.c", &source)]);
        sandbox.try_run("accview verify a.c");
        sandbox.report()["findings"][0]["help"].as_str().unwrap().split(' ').next().unwrap().to_owned()
    };
    assert_eq!(help("for (int i = 0; i < 8; i++) a[i] = 1;\n#pragma acc update device(a[1:7])"), "widen");
    assert_eq!(help("a[0] = 1;\n#pragma acc update device(a[0:1])\na[1] = 1;"), "add");
    assert_eq!(help("for (int i = 0; i < 8; i++) {\n#pragma acc update device(a[i:1])\n}\na[2] = 1;"), "add");
}

#[test]
fn a_build_that_compiles_no_directive_is_warned_of() {
    let source =
        "int main(int count, char **words) {\n#ifdef _OPENACC\n#pragma acc parallel\n#endif\ncount++;\n}\n";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    let said =
        |flags: &str| sandbox.run(&format!("accview verify --build 'gcc {flags} a.c' -- ./a.out")).stderr;
    assert_contains(&said(""), "nothing was checked");
    assert!(!said("-fopenacc").contains("nothing was checked"));
}

#[test]
fn flags_about_paths_and_temporary_files_change_no_finding() {
    let sandbox = Sandbox::with(&[("a.c", STALE_C)]);
    for flag in ["-save-temps", "-ffile-prefix-map=\"$PWD\"=/src", "-fdebug-prefix-map=\"$PWD\"=/src"] {
        let ran = sandbox.try_run(&format!("accview verify --build 'gcc -fopenacc {flag} a.c' -- ./a.out"));
        assert_contains(&ran.stderr, "3 of 3 directives reached");
        assert_contains(&ran.stderr, "--> a.c:8:");
    }
}
