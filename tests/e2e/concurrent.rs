//! DO CONCURRENT through the commands. The hard spellings are in `tests/cases`.

use serde_json::json;

use crate::lsp_client::Client;
use crate::support::{Sandbox, assert_contains, calls, expect, region};

const NO_DIRECTIVE: &str = "program plain
  real :: a(100), s
  do concurrent (i = 1:100)
    a(i) = i
  end do
  s = 0
  do concurrent (i = 1:100)
    s = s + a(i)
  end do
  print '(i0)', int(s)
end
";

#[test]
fn a_loose_file_with_no_directive_has_a_row_for_each_loop() {
    let sandbox = Sandbox::with(&[("a.f90", NO_DIRECTIVE)]);
    assert_eq!(sandbox.run("accview run a.f90").stdout, "5050\n");
    let report = sandbox.report();
    assert_eq!(calls(&report), expect(&[("a.f90", 3, 1), ("a.f90", 7, 1)]));
    assert_eq!(region(&report, 3)["directive"], "do concurrent");
}

#[test]
fn its_kind_can_be_chosen_and_excluded() {
    let sandbox = Sandbox::with(&[("a.f90", NO_DIRECTIVE)]);
    let listed = |filter: &str| sandbox.run(&format!("accinst list a.f90 {filter}")).stdout;
    assert_contains(&listed("--kind concurrent"), "a.f90:3: do concurrent: timed");
    assert_contains(&listed("--exclude-kind concurrent"), "a.f90:3: do concurrent: not timed: a filter");
}

#[test]
fn the_editor_checks_a_file_with_no_directive_as_it_is_edited() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, "utf-16");
    assert_eq!(client.open("a.f90", NO_DIRECTIVE)[0]["code"], "missing-reduction");
    let mended = NO_DIRECTIVE.replace("100)\n    s", "100) reduce(+: s)\n    s");
    assert_eq!(client.change("a.f90", &[json!({ "text": mended })]), json!([]));
}

#[test]
fn a_constant_from_another_files_module_is_known() {
    let sweep = "subroutine sweep(a)\n  use sizes\n  real :: a(99)\n  do concurrent (i = 9:99)\n    \
        a(i) = a(i - gap)\n  end do\nend\n";
    let sizes = "module sizes\n  integer, parameter :: gap = 4\nend\n";
    let sandbox = Sandbox::with(&[("sweep.f90", sweep), ("sizes.f90", sizes)]);
    assert_contains(&sandbox.run("accinst check .").stdout, "the iteration 4 away");
}

#[test]
fn verifying_and_tuning_pass_it_by() {
    let with_directive = |directive: &str| {
        let last =
            format!("  !${directive}\n  do i = 1, 100\n    a(i) = 2 * a(i)\n  end do\n  print *, a(9)\n");
        NO_DIRECTIVE.replace("s = s + a(i)", "a(i) = s").replace("  print '(i0)', int(s)\n", &last)
    };
    let sandbox = Sandbox::with(&[("a.f90", &with_directive("acc parallel loop copy(a)"))]);
    sandbox.run("accview verify a.f90");
    sandbox.write("a.f90", with_directive("omp parallel do"));
    let build = "--build 'gfortran -fopenmp a.f90'";
    let ran = sandbox
        .run(&format!("accview tune --space schedule=static --space chunk=default {build} -- ./a.out"));
    assert_contains(&(ran.stdout + &ran.stderr), "omp parallel do");
}
