//! `accinst strip` after a formatter or a user has changed the instrumented text.

use crate::support::{Sandbox, assert_contains};

const RETURNS: &str = "subroutine work(n)
  if (n < 0) return
  !$omp parallel
  n = 1
  !$omp end parallel
end subroutine
";

#[test]
fn text_that_only_looks_like_ours_stays() {
    let sandbox = Sandbox::with(&[("a.c", crate::support::SMALL_C)]);
    let mine = "#define ACCINST_MINE(x) x\nint a = ACCINST_MINE(1);\nchar *b = \" ACCINST_END(omp) \";\n\
        // ACCINST_END(omp) ends one\n";
    sandbox.run("accinst --in-place a.c");
    sandbox.write("a.c", sandbox.read("a.c") + mine);
    sandbox.run("accinst strip a.c");
    assert_eq!(sandbox.read("a.c"), format!("{}{mine}", crate::support::SMALL_C));
}

#[test]
fn where_our_text_has_become_mixed_with_the_users_no_file_is_changed() {
    for (file, edit, cause) in [
        ("a.c", "s|^  return n;|& /* accinst */|", "no longer be told"),
        ("a.c", "s|ACCINST_BEGIN(omp,|ACCINST_BEGIN(omp, n = 1;|", "no longer be told"),
        ("a.c", "1d", "the first line that accinst wrote is gone"),
        ("b.f90", "s|call accinst_stop(\\(.*\\)) !|call accinst_stop(\\1); n = 2 !|", "no longer be told"),
        ("b.f90", "s|^return|n = 3\\nreturn|", "no longer be told"),
        ("b.f90", "s|^return|return\\nn = 3 ! this \\& that|", "no longer be told"),
        ("b.f90", "s| then$| then ! why|", "no longer be told"),
        ("b.f90", "s| ! accinst$||", "no longer be told"),
    ] {
        let sandbox = Sandbox::with(&[("src/a.c", crate::support::SMALL_C), ("src/b.f90", RETURNS)]);
        sandbox.run(&format!(
            "accinst --in-place --time-functions src; cp src/{file} before; sed -i \
            '{edit}' src/{file}; cp -r src edited"
        ));
        assert_ne!(sandbox.read("before"), sandbox.read(&format!("src/{file}")), "{edit}");
        let ran = sandbox.try_run("accinst strip src");
        assert_eq!(ran.code, Some(2), "{edit}");
        assert_contains(&ran.stderr, cause);
        sandbox.run("diff -r src edited");
    }
}

#[test]
fn a_comment_of_ours_that_was_wrapped_goes_too() {
    let sandbox = Sandbox::with(&[("a.c", crate::support::SMALL_C)]);
    sandbox.run("accinst --in-place a.c; sed -i '2,$s|/\\* accinst \\*/|/* accinst\\n   */|' a.c");
    assert_contains(&sandbox.read("a.c"), "/* accinst\n");
    sandbox.run("accinst strip a.c");
    assert_eq!(sandbox.read("a.c"), crate::support::SMALL_C);
}
