//! A run shows the text that its program was compiled from, or none.

use crate::support::{SMALL_C, Sandbox, assert_contains};

fn page(sandbox: &Sandbox) -> String {
    sandbox.run("accview report --format html").stdout
}

#[test]
fn an_old_program_has_its_old_text_and_a_warning() {
    let sandbox = Sandbox::with(&[("a.c", SMALL_C)]);
    let build = "accview run --build 'gcc -fopenmp a.c; true' -- ./a.out";
    assert!(!sandbox.run(build).stderr.contains("warning"));
    sandbox.write("a.c", format!("#error a later edit\n{SMALL_C}"));
    assert_contains(&sandbox.run(build).stderr, "the build went on after it failed to make a.out");
    // The file's time is no evidence, as after a checkout or a copy.
    let said = sandbox.run("touch -d 2020-01-01 a.c; accview run -- ./a.out").stderr;
    assert_contains(&said, "the program is older than a.c");
    assert!(page(&sandbox).contains("reduction(+ : n)") && !page(&sandbox).contains("a later edit"));

    let said = sandbox.run("XDG_CACHE_HOME=$PWD/cache accview run -- ./a.out").stderr;
    assert_contains(&said, "the text that a.c had when it was compiled is not at hand");
    assert!(!page(&sandbox).contains("a later edit"));
}

#[test]
fn a_source_that_the_build_deletes_is_kept() {
    let sandbox = Sandbox::with(&[("a.in", "!$omp parallel ! generated\n!$omp end parallel\nend\n")]);
    let ran =
        sandbox.run("accview run --build 'cp a.in a.f90; gfortran -fopenmp a.f90; rm a.f90' -- ./a.out");
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    assert_contains(&page(&sandbox), "! generated");
}

#[test]
fn objects_from_two_texts_of_a_header_are_reported() {
    let header = "static void step(void) {\n#pragma omp critical\n  ;\n}\n";
    let sandbox = Sandbox::with(&[
        ("step.h", header),
        ("old.c", "#include \"step.h\"\nvoid old(void) { step(); }\n"),
        ("a.c", "#include \"step.h\"\nvoid old(void);\nint main(void) { old(), step(); }\n"),
    ]);
    let ran = sandbox.run(
        "accinst cc gcc -fopenmp -c old.c; echo >> step.h; accview run --build 'gcc \
        -fopenmp a.c old.o' -- ./a.out",
    );
    assert_contains(&ran.stderr, "compiled from different texts of step.h");
}

#[test]
fn a_copy_that_was_edited_after_its_build_is_not_shown() {
    let sandbox = Sandbox::with(&[("a.c", SMALL_C)]);
    sandbox.run(
        "accinst --in-place a.c; gcc -fopenmp a.c $(accinst flags --cflags --libs); accview run -- ./a.out",
    );
    assert_contains(&page(&sandbox), "reduction(+ : n)");
    let ran =
        sandbox.run("touch -d '-1 minute' a.out; echo '// a later edit' >> a.c; accview run -- ./a.out");
    assert_contains(&ran.stderr, "is not at hand");
    assert!(!page(&sandbox).contains("a later edit"));
}

#[test]
fn functions_have_their_names_in_every_report() {
    let sandbox = Sandbox::with(&[("a.c", SMALL_C)]);
    assert_contains(&sandbox.run("accview run --trace --time-functions a.c").stderr, "function team");
    for report in ["report --format folded", "report --format trace", "report --format html", "diff 1 1"] {
        assert_contains(&sandbox.run(&format!("accview {report}")).stdout, "function team");
    }
}

#[test]
fn an_original_that_was_edited_before_its_copy_was_built_is_not_shown() {
    let sandbox = Sandbox::with(&[("a.c", SMALL_C)]);
    let ran = sandbox.run(
        "accinst a.c -o copy; sed -i '1i // a later edit' a.c
         gcc -fopenmp copy/a.c $(accinst flags --cflags --libs); accview run -- ./a.out",
    );
    assert_contains(&ran.stderr, "is not at hand");
    assert!(!page(&sandbox).contains("a later edit"));
}
