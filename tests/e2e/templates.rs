//! Fypp templates, what they generate, and CUDA Fortran.

use serde_json::{Value, json};

use crate::support::{Sandbox, assert_contains};

/// Two routines, whose loop has its directive at line 10.
const KERNELS: &str = "#:def LOOP(clauses)
!$omp parallel do ${clauses}$
#:enddef
module k
contains
#:for name, op in [('fast', 'a(i) + 1'), ('slow', 'exp(sin(a(i)))')]
  subroutine ${name}$(a)
    real(8) :: a(:), t
    integer :: i
    $:LOOP('private(t)')
    do i = 1, size(a)
      t = ${op}$
      a(i) = t
    end do
  end subroutine
#:endfor
end module
program p
  use k
  real(8) :: a(5000) = 1
  call fast(a); call slow(a); call slow(a)
end
";

/// Mistakes at lines 6, 9 and 13 that show without evaluating anything.
const MISTAKES: &str = "#:for k in ['4', '8']
subroutine total${k}$(a, n, s)
real(${k}$) :: a(n), s
!$omp parallel do
do i = 1, n
  s = s + 2.0_${k}$ * a(i)
end do
#:if WITH_GPU
!$acc paralel loop copy(${name}$)
do i = 1, n
end do
#:endif
!$omp parallel num_threads(${k}$) privte(s)
!$omp end parallel
end
#:endfor
";

fn columns(rows: &Value, keys: &[&str]) -> Value {
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| Value::from_iter(keys.iter().map(|&key| row[key].clone())))
        .collect()
}

fn found(sandbox: &Sandbox, arguments: &str) -> Value {
    let findings = sandbox.json(&format!("accinst check {arguments} --format json || test $? = 1"));
    columns(&findings, &["file", "line", "rule"])
}

#[test]
fn a_template_has_its_true_mistakes_under_any_name() {
    for name in ["a.fypp", "a.fpp", "a.F", "a.F90"] {
        assert_eq!(
            found(&Sandbox::with(&[(name, MISTAKES)]), name),
            json!([
                [name, 6, "missing-reduction"],
                [name, 9, "unknown-directive"],
                [name, 13, "unknown-clause"]
            ])
        );
        assert_eq!(found(&Sandbox::with(&[(name, KERNELS)]), name), json!([]));
    }
}

#[test]
fn the_text_of_an_fpp_file_tells_its_form() {
    let free = "subroutine s(a)\n  !$omp parallel\n  call t(a)\n  !$omp end parallel\nend\n";
    let fixed = "c A comment\n      subroutine s(a)\n  !$omp barrier\n      call t(\n     $:a)\n      end\n";
    let sandbox = Sandbox::with(&[("free.fpp", free), ("fixed.fpp", fixed)]);
    assert_eq!(found(&sandbox, ""), json!([["fixed.fpp", 3, "sentinel-column"]]));
    let listed = sandbox.json("accinst list . --format json");
    assert_eq!(columns(&listed, &["function", "status"]), json!([["s", "timed"]]));
}

#[test]
fn the_marks_of_fypp_in_a_string_or_a_comment_make_no_template() {
    let text =
        "! ${a}$\n!$omp parallel\ncall system('ls ${A}${B} &\n  &${C}${D}')\n!$omp end parallel\nend\n";
    let listed = Sandbox::with(&[("a.f90", text)]).json("accinst list a.f90 --format json");
    assert_eq!(listed[0]["status"], "timed");
}

#[test]
fn a_template_is_listed_and_never_rewritten() {
    let sandbox = Sandbox::with(&[("a.F90", MISTAKES)]);
    assert_contains(&sandbox.run("accinst list a.F90").stdout, "it is in a Fypp template");
    assert_eq!(sandbox.json("accinst list a.F90 --format json")[0]["function"], "total${k}$");
    sandbox.run("accinst --in-place a.F90");
    assert_eq!(sandbox.read("a.F90"), MISTAKES);
}

#[test]
fn generated_code_is_checked_at_the_lines_of_its_template() {
    let template =
        KERNELS.replace("'private(t)'", "'privte(t)'").replace("  call fast", "  !$omp barier\n  call fast");
    let sandbox = Sandbox::with(&[("src/k.fypp", &template)]);
    sandbox.run("mkdir build; fypp -n src/k.fypp build/k.f90");
    let both = |file: &str, lines: [usize; 2]| {
        json!([[file, lines[0], "unknown-clause"], [file, lines[1], "unknown-directive"]])
    };
    assert_eq!(found(&sandbox, "build"), both("src/k.fypp", [10, 21]));
    assert_eq!(found(&sandbox, "src build"), both("src/k.fypp", [10, 21]));

    let generated = sandbox.read("build/k.f90");
    sandbox.try_run("accinst check --fix --unsafe-fixes build");
    assert_eq!((sandbox.read("src/k.fypp"), sandbox.read("build/k.f90")), (template.clone(), generated));

    // Once its lines have moved, the template is no place for these findings.
    sandbox.write("src/k.fypp", format!("! A new line.\n{template}"));
    assert!(found(&sandbox, "build").as_array().unwrap().iter().all(|row| row[0] == "build/k.f90"));
}

#[test]
fn two_routines_from_one_line_are_two_rows() {
    let sandbox = Sandbox::with(&[("k.fypp", KERNELS)]);
    sandbox.run("accview run --build 'fypp -n k.fypp k.f90 && gfortran -fopenmp k.f90' -- ./a.out");
    let report = sandbox.report();
    let mut rows = columns(&report["regions"], &["function", "file", "line", "calls"]);
    rows.as_array_mut().unwrap().sort_by_key(Value::to_string);
    assert_eq!(rows, json!([["fast", "k.fypp", 10, 1], ["slow", "k.fypp", 10, 2]]));
    assert_eq!(report["warnings"], json!([]));
    let text = sandbox.run("accview report").stdout;
    ["fast", "slow"].iter().for_each(|name| assert_contains(&text, name));
    sandbox.run("accview run -o one -- ./a.out; accview run -o two -- ./a.out");
    assert_eq!(sandbox.run("accview diff one two").stdout.matches("k.fypp:10").count(), 2);
}

#[test]
fn cuda_fortran_is_timed_only_on_the_host() {
    let text = "attributes(global) subroutine kernel(a)\n!$omp barrier\nend\n\
        subroutine host(a)\nreal, device :: a(9)\n!$omp parallel\ncall kernel<<<1, 9>>>(a)\n\
        !$omp end parallel\nend\n";
    let listed = Sandbox::with(&[("a.CUF", text)]).json("accinst list a.CUF --format json");
    assert_eq!(columns(&listed, &["function", "status"]), json!([["kernel", "skipped"], ["host", "timed"]]));
}

/// What the rules find in a macro with these lines, which start at line 2.
fn found_in_macro(lines: &str) -> Value {
    let text = format!("#:def M(x, y, *all)\n{}\n#:enddef\n", lines.replace(" ¦ ", "\n"));
    columns(&Sandbox::with(&[("m.fypp", &text)]).json("accinst check --format json"), &["line", "rule"])
}

#[test]
fn a_macro_that_frees_before_its_exit_data_is_found() {
    let late_exits = [
        (3, "deallocate(${', '.join(all)}$) ¦ !$acc exit data delete(${', '.join(all)}$)"),
        (3, "deallocate(${x}$_d) ¦ !$omp target exit data map(delete: ${x}$_d)"),
        (4, "#:for a in all ¦ deallocate(${a}$%p) ¦ !$acc exit data delete(${a}$%p) ¦ #:endfor"),
        (5, "@:TRACE(${x}$) ¦ #:set a = x ¦ deallocate(${a}$) ¦ !$acc exit data delete(${a}$)"),
    ];
    for (line, lines) in late_exits {
        assert_eq!(found_in_macro(lines), json!([[line, "exit-after-free"]]), "{lines}");
    }
    let no_exit = "!$acc enter data create(${x}$) ¦ deallocate(${x}$)";
    assert_eq!(found_in_macro(no_exit), json!([[3, "unbalanced-data"]]));
}

#[test]
fn a_macro_that_may_be_right_is_left_alone() {
    for lines in [
        "!$acc exit data delete(${x}$) ¦ deallocate(${x}$)",
        "deallocate(${x}$) ¦ !$acc exit data delete(${y}$)",
        "deallocate(${x}$%p) ¦ !$acc exit data delete(${x}$)",
        "deallocate(${x}$) ¦ #:set x = y ¦ !$acc exit data delete(${x}$)",
        "deallocate(${all.pop()}$) ¦ !$acc exit data delete(${all.pop()}$)",
        "#:if y ¦ deallocate(${x}$) ¦ #:else ¦ !$acc exit data delete(${x}$) ¦ #:endif",
        "!$acc enter data create(${x}$) ¦ @:REMOVE(${x}$) ¦ deallocate(${x}$)",
        "!$acc enter data create(${x}$) ¦ #:set y = x ¦ !$acc exit data delete(${y}$) ¦ deallocate(${x}$)",
        "!$acc parallel loop ${y}$",
    ] {
        assert_eq!(found_in_macro(lines), json!([]), "{lines}");
    }
}
