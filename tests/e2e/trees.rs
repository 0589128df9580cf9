//! `accinst` on files and folders: copies, patches, filters and bad input.

use crate::support::{SMALL_C, Sandbox, assert_contains, calls, expect, region};

#[test]
fn a_copy_carries_everything_and_follows_its_original() {
    let sandbox = Sandbox::with(&[
        ("src/a/b.c", SMALL_C),
        ("src/.gitignore", "*.c"),
        ("src/old.txt", ""),
        ("src/run.sh", "exit 0"),
        ("outside.c", SMALL_C),
    ]);
    sandbox.run(
        "chmod +x src/run.sh; mkdir src/empty; ln -s a/b.c src/near.c; ln -s ../outside.c \
        src/far.c; cp -a src before",
    );
    assert_contains(&sandbox.run("accinst src").stderr, "2 regions timed, 0 skipped");
    sandbox.run(
        "diff -r --no-dereference src before; cd accinst-out; ./run.sh; test -d empty -a -L near.c \
        -a -f .gitignore; grep -q ACCINST far.c",
    );
    assert_eq!(sandbox.read("outside.c"), SMALL_C);
    sandbox.run(
        "rm src/old.txt; touch accinst-out/built.o; accinst src; test ! -e accinst-out/old.txt -a \
        -e accinst-out/built.o",
    );
}

#[test]
fn a_folder_that_is_not_ours_is_never_written() {
    let sandbox = Sandbox::with(&[("src/a.c", SMALL_C), ("out/a.c", "mine")]);
    for (output, cause) in [
        ("out", "accinst did not make it"),
        ("src", "holds the input"),
        (".", "holds the input"),
        ("out/a.c", "did not make it"),
    ] {
        let ran = sandbox.try_run(&format!("accinst src -o {output}"));
        assert_eq!(ran.code, Some(2));
        assert_contains(&ran.stderr, cause);
    }
    assert_eq!((sandbox.read("out/a.c"), sandbox.read("src/a.c")), ("mine".to_owned(), SMALL_C.to_owned()));
}

#[test]
fn bad_files_are_reported_and_the_rest_are_done() {
    let sandbox = Sandbox::with(&[
        ("src/good.c", SMALL_C),
        ("src/binary.c", "\0\0"),
        ("src/mac.c", &SMALL_C.replace('\n', "\r")),
        ("src/open.c", &format!("{SMALL_C}{}", "/* ".repeat(100_000))),
    ]);
    sandbox.run("ln -s . src/loop; ln -s self.c src/self.c; mkfifo src/pipe.c; truncate -s 65M src/huge.f90");
    for _ in 0..2 {
        let ran = sandbox.try_run("accinst src -o src/out");
        assert_eq!(ran.code, Some(2));
        for remark in [
            "binary.c: it holds a NUL",
            "mac.c: its lines end in a bare",
            "loop: it is a link",
            "self.c: Too many",
            "pipe.c is not a regular",
            "huge.f90: it is larger",
            "src/out is inside src",
            "2 regions timed",
        ] {
            assert_contains(&ran.stderr, remark);
        }
    }
    sandbox.run("grep -q ACCINST src/out/good.c; cmp src/binary.c src/out/binary.c; test ! -e src/out/out");
}

#[test]
fn a_patch_gives_what_in_place_does() {
    let sandbox =
        Sandbox::with(&[("my src/a.c", &SMALL_C.replace('\n', "\r\n")), ("my src/b.f90", "!$acc wait\nend")]);
    sandbox.run(
        "cp -r 'my src' saved; accinst --diff 'my src' > changes; diff -r saved 'my src'; git apply \
        changes; mv 'my src' patched",
    );
    sandbox
        .run("mv saved 'my src'; chmod 640 my*/a.c; accinst --in-place 'my src'; diff -r patched 'my src'");
    assert_eq!(sandbox.run("accinst --diff 'my src'; stat -c %a my*/a.c").stdout, "640\n");
}

#[test]
fn a_banner_of_stars_is_not_taken_for_our_comment() {
    let text = "//********\nvoid f(int *a) {\n//********\n#pragma omp parallel\n  a[0] = 1;\n}\n";
    let sandbox = Sandbox::with(&[("a.c", text), ("original.c", text)]);
    sandbox.run("accinst --in-place a.c && ! cmp a.c original.c && accinst strip a.c && cmp a.c original.c");
}

#[test]
fn edits_to_an_instrumented_file_outlast_strip() {
    let sandbox = Sandbox::with(&[("a.c", SMALL_C)]);
    sandbox.run("accinst --in-place a.c; sed -i 's/n++;/n += 2;/; 1i // Mine.' a.c");
    assert_eq!(sandbox.json("accinst list a.c --format json")[0]["line"], 5);
    sandbox.run("accinst strip a.c");
    assert_eq!(sandbox.read("a.c"), format!("// Mine.\n{}", SMALL_C.replace("n++", "n += 2")));
}

#[test]
fn filters_come_from_the_command_line_the_config_and_comments() {
    let source = "void setup(void) {
#pragma omp parallel
#pragma omp atomic
  n++;
}
void Solve(void) {
#pragma omp barrier
  // accinst: off
#pragma omp barrier
  /* accinst: on */
#pragma acc update self(n)
}";
    let sandbox = Sandbox::with(&[
        ("src/a.c", source),
        ("src/vendor/b.f90", &format!("{}!$acc wait\nend", "\n".repeat(19))),
    ]);
    let timed = |options: &str| -> Vec<u64> {
        let listing = sandbox.json(&format!("accinst list src --format json {options}"));
        listing
            .as_array()
            .unwrap()
            .iter()
            .filter(|row| row["status"] == "timed")
            .map(|row| row["line"].as_u64().unwrap())
            .collect()
    };
    assert_eq!(timed(""), [2, 7, 11, 20]);
    assert_eq!(timed("--exclude-file vendor --function 'sol*'"), [7, 11]);
    assert_eq!(timed("--file '*.c' --kind atomic,data"), [3, 11]);
    sandbox.write("accinst.toml", "\u{feff}version = 1\r\n[instrument]\r\nexclude-kinds = [\"sync\"]\r\n");
    assert_eq!(timed(""), [2, 11]);
    assert_eq!(timed("--exclude-function setup --time-functions"), [6, 11]);
    for (config, cause) in [
        ("[instrument]\nfile = []", "unknown field `file`"),
        ("[instrument]\nkinds = ['loop']", "`worksharing`"),
        ("version = 2\n[future]", "upgrade"),
    ] {
        sandbox.write("accinst.toml", config);
        assert_contains(&sandbox.try_run("accinst list src").stderr, cause);
    }
}

#[test]
fn function_timers_stop_at_every_return() {
    let source = "      SUBROUTINE STEP(K)
      SQ(X) = X*X
      IF (K .EQ. 1) RETURN
      IF (K .EQ. 2) GOTO 10
      IF (K .EQ. 3) GOTO 20
C$OMP BARRIER
   10 RETURN
   20 END
      DO K = 1, 4
        CALL STEP(K)
      END DO
      CALL SLEEP(1)
      END
";
    let sandbox = Sandbox::with(&[("a.f", source)]);
    sandbox.run("accview --time-functions a.f");
    let report = sandbox.report();
    assert_eq!(calls(&report), expect(&[("a.f", 1, 4), ("a.f", 6, 1)]));
    assert!(region(&report, 1)["open_for_s"].is_null());
}

#[test]
fn a_fortran_copy_with_both_models_builds_with_either_or_neither() {
    let sandbox = Sandbox::new();
    sandbox.run("accinst \"$ROOT/tests/cases/both-models-squeezed.f\" -o .");
    for flag in ["-fopenacc", "-fopenmp", ""] {
        let build =
            format!("gfortran -std=legacy {flag} -foffload=disable both*.f $(accinst flags --cflags --libs)");
        assert_eq!(sandbox.run(&format!("{build}; ./a.out")).stdout, "IT'S!  0 16 18 20\n");
    }
}

#[test]
fn a_header_that_is_left_out_is_named() {
    let sandbox = Sandbox::with(&[("a.c", "#include \"team.h\"\n"), ("team.h", SMALL_C)]);
    assert_contains(
        &sandbox.run("accinst a.c").stderr,
        "team.h holds regions, but is not under the given paths",
    );
}
