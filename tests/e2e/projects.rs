//! What `accinst check` learns from the other files of a project.

use crate::support::Sandbox;

const GRID: &str = "module grid
  implicit none
  private
  public :: width, scratch, depth
  real :: width, scratch, secret
  integer, parameter :: depth = 2
  !$omp threadprivate(scratch)
end module
";

/// A procedure that starts with `uses`, and reads `name` under `default(none)` with no clause for it.
fn reader(uses: &str, name: &str) -> String {
    format!(
        "subroutine fill(a)\n  {uses}\n  implicit none\n  real :: a(9)\n  integer :: i\n  \
         !$omp parallel do default(none) shared(a)\n  do i = 1, 9\n    a(i) = {name}\n  end do\nend\n"
    )
}

fn rules(sandbox: &Sandbox, paths: &str) -> Vec<String> {
    let check = format!("XDG_CACHE_HOME=$PWD/.cache accinst check {paths} --format json || test $? = 1");
    let findings = sandbox.json(&check);
    findings.as_array().unwrap().iter().map(|it| it["rule"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_modules_names_mean_what_the_compiler_takes_them_for() {
    let relay = "module relay\n  use grid, only: breadth => width, scratch\nend module\n";
    for (uses, name, is_fault) in [
        ("use grid", "width", true),
        ("USE Grid, ONLY: width", "WIDTH", true),
        ("use grid, w => width", "w", true),
        ("use relay", "breadth", true),
        ("use grid", "scratch", false),
        ("use relay, only: own => scratch", "own", false),
        ("use grid", "depth", false),
    ] {
        let sandbox =
            Sandbox::with(&[("grid.f90", GRID), ("relay.f90", relay), ("a.f90", &reader(uses, name))]);
        let compiled = sandbox.try_run("gfortran -fopenmp -c grid.f90 relay.f90 a.f90");
        assert_eq!(compiled.code != Some(0), is_fault, "{uses}: {}", compiled.stderr);
        assert_eq!(
            rules(&sandbox, "."),
            Vec::from_iter(is_fault.then_some("default-none")),
            "{uses}, {name}"
        );
    }
}

#[test]
fn a_submodule_sees_what_its_module_keeps_private() {
    let text = format!("submodule (grid) filling\ncontains\n{}end submodule\n", reader("", "secret"));
    assert_eq!(rules(&Sandbox::with(&[("grid.f90", GRID), ("a.f90", &text)]), "."), ["default-none"]);
}

#[test]
fn what_is_ambiguous_or_differs_from_build_to_build_is_unknown() {
    let user = reader("use grid", "width");
    let variant = GRID.replace("threadprivate(scratch)", "threadprivate(width)");
    let sandbox = Sandbox::with(&[("one/grid.f90", GRID), ("two/grid.f90", &variant), ("a.f90", &user)]);
    assert_eq!(rules(&sandbox, "."), [""; 0]);
    let entry = r#"[{"directory": ".", "file": "one/grid.f90", "command": "gfortran -c one/grid.f90"}]"#;
    sandbox.write("compile_commands.json", entry);
    assert_eq!(rules(&sandbox, "."), ["default-none"]);

    for doubt in ["#ifdef OWN\n!$omp threadprivate(width)\n#endif", "include 'more.inc'"] {
        let grid = GRID.replace("end module", &format!("{doubt}\nend module"));
        assert_eq!(rules(&Sandbox::with(&[("grid.F90", &grid), ("a.f90", &user)]), "."), [""; 0], "{doubt}");
    }
}

#[test]
fn a_module_that_cannot_be_seen_may_hide_a_name_of_the_host() {
    let text = format!("module m\nuse grid\ncontains\n{}end module\n", reader("use elsewhere", "width"));
    assert_eq!(rules(&Sandbox::with(&[("grid.f90", GRID), ("a.f90", &text)]), "."), [""; 0]);
}

#[test]
fn one_file_finds_its_modules_nearby_and_a_damaged_cache_is_a_miss() {
    let sandbox =
        Sandbox::with(&[("modules/grid.f90", GRID), ("my src/a.f90", &reader("use grid", "width"))]);
    assert_eq!(rules(&sandbox, "'my src/a.f90'"), ["default-none"]);
    for damage in ["sed -i s/Variable/Procedure/", "truncate -s 3"] {
        sandbox.run(&format!("{damage} .cache/accinst/summaries/*"));
        assert_eq!(rules(&sandbox, "'my src/a.f90'"), ["default-none"]);
    }
    sandbox.write("modules/grid.f90", GRID.replace("threadprivate(scratch)", "threadprivate(width)"));
    assert_eq!(rules(&sandbox, "'my src/a.f90'"), [""; 0]);
}

#[test]
fn valid_uses_of_implicit_and_renamed_names_are_no_fault() {
    let module = "module m\npublic v\ninteger, parameter :: x = 1\nend\n";
    for (uses, name) in [("use m\nimplicit none", "v"), ("use m, z => x\nuse m", "x")] {
        let text = format!(
            "subroutine f\n{uses}\n!$omp parallel private({name})\n{name} = 1\n!$omp end parallel\nend\n"
        );
        let sandbox = Sandbox::with(&[("m.f90", module), ("a.f90", &text)]);
        sandbox.run("gfortran -fopenmp -c m.f90 a.f90");
        assert_eq!(rules(&sandbox, "."), [""; 0], "{text}");
    }
}
