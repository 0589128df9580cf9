//! `accview run` as a transparent prefix, and what it says when there is nothing to show.

use crate::support::{SMALL_C, Sandbox, assert_contains, calls, ending_of, eventually, expect};

#[test]
fn the_demo_profiles_its_solver() {
    let sandbox = Sandbox::new();
    assert_contains(&sandbox.run("accview --demo -- 10; accview report").stdout, "residual");
    let mut counts: Vec<u64> = calls(&sandbox.report()).into_values().collect();
    counts.sort_unstable();
    assert_eq!(counts, [1, 2, 10, 10]);
}

#[test]
fn streams_and_status_are_the_programs_own() {
    let sandbox = Sandbox::new();
    let ran = sandbox.try_run("echo in | accview run --build 'cat; echo built' -- sh -c 'cat; exit 7'");
    assert_eq!((ran.code, ran.stdout.as_str()), (Some(7), "in\n"));
    assert!(ran.stderr.starts_with("built\n"));
}

#[test]
fn a_signal_to_accview_reaches_the_program() {
    let sandbox = Sandbox::new();
    let program = "trap \"exit 5\" TERM; sleep 0.3; touch ready; while true; do sleep 0.1; done";
    let mut accview =
        sandbox.command(&format!("exec accview run -- sh -c '{program}' 2>/dev/null")).spawn().unwrap();
    eventually("the program", || sandbox.path("ready").exists().then_some(()));
    sandbox.run(&format!("kill -TERM {}", accview.id()));
    assert_eq!(ending_of(&mut accview).code(), Some(5));
}

#[test]
fn loose_files_of_several_languages_in_any_order() {
    let sandbox = Sandbox::with(&[
        ("main.f90", "use solver\ncall solve()\nend\n"),
        (
            "solver.f90",
            "module solver\ncontains\nsubroutine solve()\n!$acc kernels\nx = sin(1.0)\n!$acc end kernels\n\
                end subroutine\nend module\n",
        ),
        ("it's.c", "void unused(void) {}\n"),
    ]);
    sandbox.run("accview main.f90 *.c solver.f90");
    assert_eq!(calls(&sandbox.report()), expect(&[("solver.f90", 4, 1)]));
    assert_eq!(sandbox.run("ls").stdout, "it's.c\nmain.f90\nsolver.f90\n");
}

#[test]
fn mpi_ranks_are_summed() {
    let sandbox = Sandbox::with(&[("a.c", SMALL_C)]);
    sandbox.run("accview --build 'mpicc -fopenmp a.c' -- mpirun --oversubscribe -n 2 ./a.out");
    assert_eq!((calls(&sandbox.report()), &sandbox.report()["ranks"]), (expect(&[("a.c", 4, 6)]), &2.into()));
}

#[test]
fn an_empty_or_partial_profile_is_explained() {
    let makefile = "app: a.o b.o\n\tgcc $(F) a.o b.o -o app\n%.o: %.c\n\tgcc $(F) -c $<\n";
    let other = "void other(void) {\n#pragma omp parallel\n  other();\n}\n";
    let sandbox = Sandbox::with(&[("a.c", SMALL_C), ("b.c", other), ("Makefile", makefile)]);
    for (script, explanation) in [
        ("accview --build make -- ./app", "the build lacks -fopenmp"),
        (
            "accview --build make -- ./app",
            "found nothing to rebuild, or calls no compiler that accinst knows; try --build 'make -B'",
        ),
        ("accview -- ./app", "./app has no timers"),
        ("accinst cc gcc -fopenmp -static a.c; accview -- ./a.out", "linked with -static"),
        (
            "make -B F=-fopenmp; sleep 0.1; touch a.c; accview --build 'make F=-fopenmp' -- ./app",
            "the regions in b.o have no timers",
        ),
        ("accview --build 'make -B F=-fopenmp' -- echo", "echo reached none"),
        ("accview --build 'make -B' -- true", "the build lacks -fopenmp"),
    ] {
        assert_contains(&sandbox.run(script).stderr, explanation);
    }
    let only_built = sandbox.run("accview run --build 'make -B F=-fopenmp' -- true").stderr;
    assert!(!only_built.contains("no instrumented code ran"), "{only_built}");
}

#[test]
fn skipped_regions_reach_the_report() {
    let source = "real a(4)\n!$omp parallel workshare\n!$omp critical\na = 1\n!$omp end critical\n\
        !$omp end parallel workshare\nend\n";
    let sandbox = Sandbox::with(&[("a.f90", source)]);
    assert_contains(
        &sandbox.run("accview a.f90").stderr,
        "skipped: a.f90:3: omp critical: a workshare construct admits no call",
    );
}

#[test]
fn what_is_missing_is_one_line() {
    let sandbox = Sandbox::with(&[("a.c", SMALL_C), ("mine/run.json", "{}")]);
    for (script, cause) in [
        ("accview -- ./absent", "there is no program `./absent`"),
        ("accview -- a.c", "write ./a.c"),
        ("accview absent.c", "cannot use absent.c: No such file"),
        ("CC=absent accview a.c", "there is no compiler `absent`"),
        ("accinst cc absent a.c", "there is no compiler `absent`"),
        ("accinst absent", "absent: No such file"),
        ("accview report", "there is no run under .accview"),
        ("accview report absent", "absent holds no run"),
        ("accview run -o mine -- true", "is not from accview and will not be overwritten"),
        ("accview", "there is nothing to run"),
    ] {
        let ran = sandbox.try_run(script);
        assert_contains(&ran.stderr, cause);
        assert_eq!((ran.code, ran.stderr.lines().count()), (Some(2), 1), "{script}");
    }
}

#[test]
fn odd_file_names_stay_text() {
    let name = "a \"b\" 'c' ??( é $(x) \u{1b}[31m";
    let fortran = "!$omp parallel\n!$omp end parallel\nend\n";
    for (extension, text, line) in
        [("c", SMALL_C, 4), ("f90", fortran, 1), ("F", &fortran.replace("\nend", "\n      end"), 1)]
    {
        let sandbox = Sandbox::with(&[(&format!("{name}.{extension}"), text)]);
        assert!(
            !sandbox
                .run("accview a\\ * 2> /dev/null; accview report; accinst list .")
                .stdout
                .contains('\u{1b}')
        );
        assert!(
            calls(&sandbox.report()).contains_key(&(format!("{name}.{extension}"), line)),
            "{}",
            sandbox.report()
        );
    }
}

#[test]
fn a_signal_that_nohup_ignores_stays_ignored() {
    let ran = Sandbox::new().run("nohup accview run --build true -- sh -c 'kill -HUP $$; echo alive'");
    assert_eq!(ran.stdout, "alive\n");
}

#[test]
fn an_empty_profile_points_to_a_skipped_region() {
    let source = "void both(void) {\n#pragma omp parallel\n  ;\n}\nint main(int count, char **words) {\n\
        both();\n  if (count > 1)\n#pragma omp target\n    both();\n}\n";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    let ran = sandbox.run("accview run --build 'gcc -fopenmp -foffload=disable a.c' -- ./a.out");
    assert_contains(&ran.stderr, "Or it ran only regions that were skipped, such as the one at a.c:2");
}

#[test]
fn a_note_says_how_much_of_the_sampled_time_was_sleep() {
    let source = "#include <time.h>\n#include <unistd.h>\nint main(void) {\n\
        while (clock() < CLOCKS_PER_SEC / 10);\n  usleep(500000);\n}\n";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    assert_contains(&sandbox.run("accview run a.c").stderr, "% of that was spent asleep.");
}

#[test]
fn teams_of_one_thread_have_no_table_of_threads() {
    let sandbox =
        Sandbox::with(&[("a.c", "int main(void) {\n#pragma omp parallel\n  { volatile int own = 1; }\n}\n")]);
    let has_table = |threads: usize| {
        let report =
            sandbox.run(&format!("OMP_NUM_THREADS={threads} accview run a.c; accview report")).stdout;
        report.contains("least busy")
    };
    assert_eq!([1, 2].map(has_table), [false, true]);
}

#[test]
fn a_note_says_that_a_large_frame_makes_its_callers_totals_too_low() {
    let source = "#include <time.h>\n__attribute__((noinline)) void spin(void) {\n\
        volatile char large[100000];\n  while (clock() < CLOCKS_PER_SEC / 2)\n\
        for (int i = 0; i < 100000; i++) large[i] = 1;\n}\nint main(void) { spin(); }\n";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    assert_contains(&sandbox.run("accview run a.c").stderr, "so the totals of outer functions are too low");
}
