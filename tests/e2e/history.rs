//! Comparing runs, and running with no arguments.

use serde_json::json;

use crate::collector::NAP;
use crate::support::{SMALL_C, Sandbox, assert_contains};

/// Two functions in either order, each with one region that sleeps.
fn program(order: [(&str, u32); 2], blank_lines: usize) -> String {
    let function = |(name, time)| {
        format!("void {name}(void) {{\n#pragma omp parallel num_threads(1)\n  nap({time});\n}}\n")
    };
    format!(
        "{NAP}{}{}int main(void) {{ first(), second(); }}",
        "\n".repeat(blank_lines),
        order.map(function).concat()
    )
}

#[test]
fn regions_are_matched_after_they_move_and_a_slower_one_fails_the_threshold() {
    let sandbox = Sandbox::with(&[("a.c", &program([("first", 50), ("second", 900)], 0))]);
    sandbox.run("accview a.c");
    sandbox.write("a.c", program([("second", 50), ("first", 700)], 3));
    sandbox.run("accview a.c");
    let diff = sandbox.json("accview diff --format json");
    let mut lines: Vec<_> = diff["regions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["before"]["line"], it["after"]["line"]]))
        .collect();
    lines.sort_by_key(|pair| pair[0].as_u64());
    assert_eq!(json!(lines), json!([[7, 14], [11, 10]]));
    let failed = sandbox.try_run("accview diff 1 2 --threshold 50%");
    assert_eq!(failed.code, Some(1));
    assert_contains(&failed.stdout, "past the threshold: omp parallel at a.c:14");
    sandbox.run("accview diff .accview/run-0001 .accview/run-0001 --threshold 0");
}

#[test]
fn a_run_that_crashed_never_passes_a_threshold() {
    let sandbox = Sandbox::with(&[("a.c", SMALL_C)]);
    sandbox.run("accview a.c; accview run -- sh -c '.accview/build/a; kill -SEGV $$' || true");
    let failed = sandbox.try_run("accview diff --threshold 100000");
    assert_eq!(failed.code, Some(1));
    assert_contains(&failed.stdout, "the second run is not complete");
}

#[test]
fn with_no_arguments_it_says_exactly_what_to_run_and_then_runs_the_config() {
    let makefile = "NAME = solver\n$(NAME): a.c\n\t$(CC) -fopenmp a.c -o $@; echo built\n";
    let cmake = "cmake_minimum_required(VERSION 3.16)\nproject(solver C)\nadd_compile_options(-fopenmp)\n\
        add_link_options(-fopenmp)\nif(EXTRA)\nadd_subdirectory(${EXTRA})\nendif()\n\
        add_executable(${PROJECT_NAME} a.c)\n";
    for project in [("Makefile", makefile), ("CMakeLists.txt", cmake)] {
        let sandbox = Sandbox::with(&[("a.c", SMALL_C), project]);
        let said = sandbox.try_run("accview").stderr;
        assert!(!said.contains("//"), "{said}");
        let indented: Vec<&str> = said.lines().filter_map(|line| line.strip_prefix("    ")).collect();
        assert_eq!(sandbox.run(indented[0]).stdout, "6\n", "{said}");
        sandbox.write("accinst.toml", indented[1..].join("\n"));
        assert_eq!(sandbox.run("mkdir below; cd below; accview").stdout, "6\n");
        assert_eq!(sandbox.json("accview report 2 --format json")["regions"][0]["calls"], 3);
    }
}

#[test]
fn a_wrong_name_for_the_program_gets_those_that_the_build_made() {
    let ran =
        Sandbox::with(&[("a.c", SMALL_C)]).try_run("accview --build 'gcc -fopenmp a.c -o solver' -- ./app");
    assert_contains(&ran.stderr, "there is no program `./app`; the build made ./solver");
}

#[test]
fn like_directives_of_one_function_are_told_apart_by_their_code() {
    let source = |counts: &[u32]| {
        let region = |count: &u32| {
            format!("  for (int i = 0; i < {count}; i++)\n#pragma omp critical\n    n += {count};\n")
        };
        format!("int n;\nint main(void) {{\n{}}}\n", counts.iter().map(region).collect::<String>())
    };
    let sandbox = Sandbox::with(&[("a.c", &source(&[1, 2, 3]))]);
    sandbox.run("accview run a.c");
    sandbox.write("a.c", source(&[3, 1, 2]));
    let difference = sandbox.json("accview run a.c; accview diff --format json");
    let changes = difference["regions"].as_array().unwrap();
    assert!(
        changes.len() == 3 && changes.iter().all(|it| it["before"]["calls"] == it["after"]["calls"]),
        "{difference}"
    );
}

#[test]
fn runs_of_different_programs_are_not_compared() {
    let other = "#include <math.h>\nint main(void) {\n  static double field[99];\n\
        #pragma omp parallel num_threads(1)\n  for (int cell = 0; cell < 99; cell++) field[cell] = cell * \
        0.5;\n}\n";
    let solver = SMALL_C.replace("int team(void)", "int main(void)").replace("int main(void) { printf", "//");
    let edited = solver.replace("n++;", "n += 2;").replace("return n", "return !n");
    let sandbox = Sandbox::with(&[
        ("old/a.c", &solver.replace("return n", "return !n")),
        ("other/a.c", other),
        ("new/a.c", &edited),
    ]);
    sandbox.run("for folder in old other new; do accview run $folder/a.c; done");
    let refused = sandbox.try_run("accview diff 1 2 --threshold 100000");
    assert_eq!((refused.code, refused.stdout.as_str()), (Some(2), ""));
    assert_contains(&refused.stderr, "different programs");
    sandbox.run("accview diff 1 2 --force");
    // The same program in another checkout is found, past the run of the other.
    assert_eq!(sandbox.json("accview diff --format json")["regions"][0]["before"]["file"], "old/a.c");
    let pinned = sandbox.try_run("ln -s run-0002 .accview/pinned; accview diff --threshold 100000");
    assert_contains(&pinned.stderr, "different programs");
}
