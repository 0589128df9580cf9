//! Findings that take a whole program.
//!
//! Each folder in `tests/programs` has a mistake that a public report describes, in code written for this
//! test. Its lines in `bad` are marked MISTAKE, which is model-labelled, and `good` has the cure.

use std::path::Path;

use rayon::prelude::*;
use serde_json::Value;

use crate::support::{Sandbox, assert_contains};

fn findings(sandbox: &Sandbox, arguments: &str) -> Vec<Value> {
    sandbox
        .json(&format!("accinst check {arguments} --format json || test $? = 1"))
        .as_array()
        .unwrap()
        .clone()
}

/// The rule, the file and the line of each warning and error.
fn alarms(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let describe = |it: &Value| {
        format!("{} {}:{}", it["rule"].as_str().unwrap(), it["file"].as_str().unwrap(), it["line"])
    };
    findings(sandbox, arguments).iter().filter(|it| it["severity"] != "hint").map(describe).collect()
}

#[test]
fn each_reported_mistake_is_found_and_its_cure_is_accepted() {
    let folders = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs")).unwrap();
    let folders: Vec<_> = folders.map(|entry| entry.unwrap().path()).collect();
    assert!(folders.len() > 40);
    folders.par_iter().for_each(|folder| {
        let sandbox = Sandbox::new();
        sandbox.run(&format!("cp -r '{}'/* .", folder.display()));
        assert_eq!(alarms(&sandbox, "good"), [""; 0], "{folder:?}");
        let is_marked = |place: &Value| {
            let text = sandbox.read(place["file"].as_str().unwrap());
            let [first, last] = ["line", "end_line"].map(|key| place[key].as_u64().unwrap() as usize);
            text.lines().take(last).skip(first - 1).any(|line| line.contains("MISTAKE"))
        };
        let takes_hints = sandbox.read("about.txt").contains("least: hint");
        let is_right = |finding: &Value| {
            let mut places = finding["related"].as_array().unwrap().iter().chain([finding]);
            (takes_hints || finding["severity"] != "hint") && places.any(is_marked)
        };
        assert!(findings(&sandbox, "bad").iter().any(is_right), "{folder:?}");
    });
}

/// Each folder in `tests/correct-programs` hides a fact from a reader that trusts too much.
#[test]
fn correct_programs_get_no_alarm() {
    let folders =
        std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/correct-programs")).unwrap();
    let folders: Vec<_> = folders.map(|entry| entry.unwrap().path()).collect();
    assert!(folders.len() > 20);
    for folder in folders {
        assert_eq!(alarms(&Sandbox::new(), &format!("'{}'", folder.display())), [""; 0]);
    }
}

const FIELDS: &str = "module fields
  real :: u(100)
contains
  subroutine advance
    !$acc parallel loop present(u)
    do i = 1, 100
      u(i) = u(i) + 1
    end do
  end subroutine
end module
";

/// A main program that maps `u` and runs the kernel, with these statements after that.
fn fields_with(statements: &str) -> Sandbox {
    let main = format!(
        "program p\nuse fields\nlogical flag\nread *, flag\n!$acc enter data copyin(u)\n\
         call advance\n{statements}\nend\n"
    );
    Sandbox::with(&[("my fields.f90", FIELDS), ("main.f90", &main)])
}

#[test]
fn a_finding_points_into_other_files_in_every_format() {
    let sandbox = fields_with("print *, u(1)");
    let related = &findings(&sandbox, ".")[0]["related"];
    assert_eq!((&related[0]["file"], &related[0]["line"]), (&"my fields.f90".into(), &7.into()));
    assert_eq!(related[1]["file"], "main.f90");
    assert_contains(&sandbox.run("accinst check").stdout, "my fields.f90:7:7");
    assert_contains(
        &sandbox.run("accinst check --format gcc").stdout,
        "my fields.f90:7:7: note: the device stores",
    );
    assert_contains(&sandbox.run("accinst check --format sarif").stdout, "my%20fields.f90");
}

#[test]
fn an_edit_in_another_file_is_seen_in_spite_of_the_cache() {
    let sandbox = fields_with("print *, u(1)");
    assert_eq!(alarms(&sandbox, "."), ["stale-host-data main.f90:7"]);
    sandbox.write("my fields.f90", FIELDS.replace("end do", "end do\n!$acc update self(u)"));
    assert_eq!(alarms(&sandbox, "."), [""; 0]);
}

#[test]
fn levels_suppressions_and_named_files_apply_to_a_programs_findings() {
    assert_eq!(alarms(&fields_with("print *, u(1) ! accinst: ignore[stale-host-data]"), "."), [""; 0]);
    let sandbox = fields_with("print *, u(1)");
    assert_eq!(alarms(&sandbox, "main.f90"), [""; 0], "the kernel's file is not named");
    sandbox.write("accinst.toml", "");
    assert_eq!(alarms(&sandbox, "main.f90"), ["stale-host-data main.f90:7"]);
    assert_eq!(alarms(&sandbox, "'my fields.f90'"), [""; 0]);
    sandbox.write("accinst.toml", "[check.rules]\nstale-host-data = 'off'");
    assert_eq!(alarms(&sandbox, "."), [""; 0]);
}

#[test]
fn what_may_have_fetched_the_data_keeps_a_rule_silent() {
    let stale = |statements: &str| !alarms(&fields_with(statements), ".").is_empty();
    assert!(stale("call mpi_send(u, 100, t, 0, 0, c, e)"));
    assert!(stale("if (flag) print *, u(1)"));
    assert!(stale("call library_routine\nprint *, u(1)"));
    assert!(!stale("if (flag) then\n!$acc update self(u)\nend if\nprint *, u(1)"));
    assert!(!stale(
        "!$acc host_data use_device(u)\ncall mpi_send(u, 100, t, 0, 0, c, e)\n!$acc end host_data"
    ));
    assert!(!stale("call acc_update_self(u)\nprint *, u(1)"));
    assert!(!stale("call library_routine(u)\nprint *, u(1)"));
    assert!(!stale("#ifdef GPU\ncall fetch(u)\n#endif\nprint *, u(1)"));
    assert!(!stale("do concurrent (i = 1:100)\nu(i) = 2 * u(i)\nend do"));
}

#[test]
fn a_library_may_be_called_with_its_data_on_the_device() {
    let sandbox = Sandbox::with(&[("fields.f90", FIELDS)]);
    assert_eq!(alarms(&sandbox, "."), [""; 0]);
    sandbox.write("main.f90", "use fields\ncall advance\nend\n");
    assert_eq!(alarms(&sandbox, "."), ["not-present fields.f90:5"]);
}

#[test]
fn a_definition_that_a_semicolon_follows_is_no_missing_one() {
    let text = "double a[9];\ndouble half(double x) { return x / 2; };\nint main() {\na[0] = half(1);\n\
        #pragma acc update device(a)\n}\n";
    assert_eq!(alarms(&Sandbox::with(&[("a.cpp", text)]), "."), ["not-present a.cpp:5"]);
}

#[test]
fn swapped_pointers_and_returned_storage_are_followed() {
    let with = |ending: &str| {
        let text = format!(
            "static double *make(int n) {{ return malloc(n * sizeof(double)); }}
int main(void) {{
  double *a = make(9), *b = make(9), *t;
#pragma acc enter data copyin(a[0:9], b[0:9])
#pragma acc parallel loop present(a[0:9], b[0:9])
  for (int i = 0; i < 9; i++) b[i] = a[i];
  t = a; a = b; b = t;
#pragma acc update self({ending}[0:9])
  return a[0];
}}
"
        );
        alarms(&Sandbox::with(&[("a.c", &text)]), ".")
    };
    assert_eq!(with("a"), [""; 0]);
    assert_eq!(with("b"), ["stale-host-data a.c:9"]);
}

#[test]
fn a_headers_declarations_count() {
    let loop_over = "#include \"a.h\"\nvoid f(int n, real *a) {\n#pragma omp parallel for\n\
        for (int i = 0; i < n; i++) total += a[i];\n}\n";
    let with = |header: &str| alarms(&Sandbox::with(&[("a.c", loop_over), ("a.h", header)]), ".");
    let header = "#ifndef A_H\n#define A_H\ntypedef double real;\nextern real total;\n@#endif\n";
    assert_eq!(with(&header.replace('@', "")), ["missing-reduction a.c:4"]);
    assert_eq!(with(&header.replace('@', "#pragma omp threadprivate(total)\n")), [""; 0]);
}

#[test]
fn an_object_excuses_nothing_unless_it_may_wait_or_lock() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/correct-programs");
    let changed = |name: &str, old: &str, new: &str| {
        let text = std::fs::read_to_string(folder.join(name).join("m.cpp")).unwrap().replace(old, new);
        alarms(&Sandbox::with(&[("m.cpp", &text)]), ".")
    };
    let unwaited = changed("wait-in-destructor", "#pragma acc wait", "");
    assert!(unwaited.contains(&"async-without-wait m.cpp:24".to_owned()), "{unwaited:?}");
    let unlocked = changed("guard-without-arguments", "    Guard held;", "    Point p; p.x = 0;");
    assert_eq!(unlocked, ["missing-reduction m.cpp:29"]);
}

#[test]
fn code_that_nests_too_deeply_to_be_read_gets_no_alarm() {
    let (open, close) = ("for (int i = 0; i < 2; i++) {\n".repeat(60), "}".repeat(60));
    let text = format!("void f(double *a) {{\n{open}#pragma acc update self(a)\n{close}}}\n");
    assert_eq!(alarms(&Sandbox::with(&[("m.c", &text)]), "."), [""; 0]);
}

#[test]
fn a_generic_call_is_followed_if_all_the_modules_are_seen() {
    let module = "module m\ninterface show\nmodule procedure show_all\nend interface\ncontains\n\
        subroutine show_all(a)\nreal :: a(9)\n!$acc update self(a)\nend\nend\n";
    let main = "program p\nuse m, only: show\nreal :: a(9)\ncall show(a)\nend\n";
    let sandbox = Sandbox::with(&[("m.f90", module), ("p.f90", main)]);
    assert_eq!(alarms(&sandbox, "."), ["not-present m.f90:8"]);
}
