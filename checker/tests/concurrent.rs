//! The rules on DO CONCURRENT, one loop at a time. The expectations are model-labelled.

use accinst_checker::{Compiler, Finding, Options, apply, check};
use accinst_grammars::program::Surroundings;
use accinst_grammars::{Dialect, Source};

/// A procedure around some statements, in which `;` parts the lines.
fn procedure(statements: &str) -> String {
    format!(
        "subroutine work(n, m, a, b, c, red, key, d, result)
  integer :: n, m, key(n), i, j, k, count(8)
  real :: a(n), b(n), c(n, m), s, t, w(3), d
  real, intent(out) :: result
  real, pointer :: p(:)
  logical :: red(n), found
  {}
contains
  pure subroutine add(total, x)
    real, intent(inout) :: total
    real, intent(in) :: x
    total = total + x
  end subroutine
  pure subroutine set(y, x)
    real, intent(out) :: y
    real, intent(in) :: x
    y = x
  end subroutine
end
",
        statements.replace("; ", "\n  ")
    )
}

fn findings(text: &str, options: &Options) -> Vec<Finding> {
    let source = Source::scan(text.into(), Dialect::of_unit("a.F90".as_ref()).unwrap()).unwrap();
    check(&source, &Surroundings::default(), options).findings
}

/// Each line of `table` has the text after `do concurrent`, which must give just the findings `wanted`.
#[track_caller]
fn expect(wanted: &[&str], table: &str) {
    let rules = |line: &str| -> Vec<String> {
        let statements =
            if line.starts_with('(') { format!("do concurrent {line}") } else { line.to_owned() };
        let found = findings(&procedure(&statements), &Options::default());
        found.iter().map(|it| format!("{} {}", it.severity.name(), it.rule)).collect()
    };
    let lines = table.lines().map(str::trim).map(|line| (line, rules(line)));
    let wrong: Vec<_> = lines.filter(|(_, found)| found != wanted).map(|it| format!("{it:?}")).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn dependences() {
    expect(
        &["warning loop-carried-dependence"],
        "(i = 2:n); a(i) = a(i - 1); end do
        (integer :: q = 1:n - 2:2); a(q) = a(q + 2); end do
        (j = 2:m, i = 1:n); c(i, j) = c(i, j - 1); end do
        (j = 1:m, i = 2:n); c(i, j) = c(i - 1, j); end do
        (j = 2:m); do i = 1, n; c(i, j) = c(i, j - 1); end do; end do
        (j = 1:m); do concurrent (i = 2:n); c(i, j) = c(i - 1, j); end do; end do
        (j = 2:m); c(:, j) = c(:, j - 1); end do
        (i = 1:n, i > 1); a(i) = a(i - 1); end do
        (i = 2:n, b(i) > 0); a(i) = a(i - 1); end do
        (i = 2:n) shared(a) local(k); k = i - 1; a(i) = a(k); end do
        (i = 1:n - 1); a(i) = b(i); a(i + 1) = 2 * b(i); end do
        (i = 1:n); a(i) = a(i) / a(1); end do
        (i = 1:n); a(i) = a(i) / sum(a); end do
        (i = 1:n); a(i) = a(n + 1 - i); end do
        (i = 1:n); b(i) = t; t = a(i); end do
        (i = 2:n); call set(a(i), a(i - 1)); end do
        do 10, concurrent (i = 2:n); 10 a(i) = a(i - 1)
        !$acc parallel loop; do concurrent (i = 2:n); a(i) = a(i - 1); end do",
    );
}

#[test]
fn accumulations() {
    expect(
        &["warning missing-reduction"],
        "(i = 1:n); s = s + a(i); end do
        (i = 1:n, a(i) > 0) shared(s); s = s * a(i); end do
        (i = 1:n); if (a(i) > s) s = a(i); end do
        (i = 1:n); found = found .or. red(i); end do
        (j = 1:m, i = 1:n); a(i) = a(i) + c(i, j); end do
        (j = 1:m); do i = 1, n; a(i) = a(i) + c(i, j); end do; end do
        (j = 1:m); s = 0; do concurrent (i = 1:n); s = s + c(i, j); end do; b(j) = s; end do
        (j = 1:m); do concurrent (i = 1:n) reduce(+: s); s = s + c(i, j); end do; end do
        (i = 1:n); count(key(i)) = count(key(i)) + 1; end do
        (i = 1:n); if (a(i) > 0) then; k = k + 1; b(k) = a(i); end if; end do
        (i = 1:n); associate (x => a(i)); s = s + x; end associate; end do
        (i = 1:n); call add(s, a(i)); end do",
    );
}

#[test]
fn variables_that_need_a_copy() {
    expect(
        &["warning missing-locality"],
        "(i = 1:n) shared(t); t = a(i); b(i) = t * t; end do
        (i = 1:n) shared(w); w = a(i); b(i) = sum(w); end do
        (i = 1:n) shared(j); do j = 1, m; c(i, j) = 0; end do; end do
        (i = 1:n); if (a(i) > 0) t = a(i); b(i) = t; end do
        (j = 1:m, i = 1:n); if (c(i, j) > 0) t = c(i, j); c(i, j) = t; end do",
    );
    expect(
        &["hint missing-locality"],
        "(i = 1:n); w = a(i); b(i) = sum(w); end do
        (i = 1:n); do k = 1, 3; w(k) = a(i) * k; end do; b(i) = w(1) + w(3); end do",
    );
}

#[test]
fn values_that_do_not_outlive_the_loop() {
    expect(
        &["warning undefined-after-loop"],
        "(i = 1:n); t = a(i); b(i) = t; end do; print *, t
        (i = 1:n); result = a(i); end do
        (i = 1:n); b(1) = a(i); end do
        (j = 1:m, i = 1:n); a(i) = c(i, j); end do
        (i = 1:n) shared(d); d = a(i); end do",
    );
    expect(
        &["warning missing-lastprivate"],
        "(i = 1:n) local(t); t = a(i); b(i) = t; end do; print *, t
        s = 0; do concurrent (i = 1:n) local_init(s); s = s + a(i); end do; print *, s",
    );
}

#[test]
fn locality_specs() {
    expect(
        &["warning private-uninitialized"],
        "(i = 1:n) local(d); a(i) = d; end do
        (i = 1:n) local(s); s = s + a(i); end do
        (i = 1:n, red(i)) local(t); if (a(i) > 0) t = a(i); b(i) = t; end do",
    );
    expect(
        &["error default-none"],
        "(i = 1:n) default(none) shared(a); a(i) = d; end do
        (i = 1:n) default(none) shared(c, m); do j = 1, m; c(i, j) = 0; end do; end do
        (j = 1:m); do concurrent (i = 1:n) default(none) shared(c); c(i, j) = 0; end do; end do",
    );
}

#[test]
fn legal_neighbours() {
    expect(
        &[],
        "(i = 1:n); t = a(i); a(i) = b(i); b(i) = t; end do; t = 0; print *, t
        (i = 1:n); t = a(i); b(i) = t; end do; do concurrent (i = 1:n); t = b(i); a(i) = t; end do
        (i = 1:n); d = a(i); b(i) = d; end do
        (i = 1:n); s = 0; do j = 1, m; s = s + c(i, j); end do; a(i) = s; end do
        (i = 1:n); do j = 1, m; if (j > 1) c(i, j) = t; t = c(i, j) * 2; end do; end do
        (i = 1:n); do j = 1, m; if (j > 1) then; s = s + 1; else; s = 0; end if; end do; a(i) = s; end do
        (i = 1:n); if (red(i)) then; t = 1; else; t = a(i); end if; b(i) = t; end do
        (i = 1:n); if (red(i)) t = a(i); if (red(i)) b(i) = t; end do
        (i = 1:n); if (m > 0) t = a(i); b(i) = t; end do
        (i = 1:n); call set(t, a(i)); call add(t, b(i)); b(i) = t; end do
        (i = 1:n); call elsewhere(t, a(i)); t = t + 1; b(i) = t; end do
        (i = 1:n); block; real :: v(3); v = a(i); b(i) = sum(v); end block; end do
        (i = 1:n) local(w, t); w = a(i); t = sum(w); b(i) = t; end do
        (i = 1:n) local_init(d); d = d + a(i); b(i) = d; end do; print *, d
        (i = 1:n) reduce(+: s) reduce(max: t); s = s + a(i); t = max(t, a(i)); end do; print *, s, t
        (i = 2:n:2); a(i) = a(i - 1); end do
        (j = 1:m, i = 2:n:2); c(i, j) = c(i - 1, j); end do
        (i = 2:n, mod(i, 2) == 0); a(i) = a(i - 1); end do
        (i = 2:n, red(i)); a(i) = a(i - 1); end do
        (i = 2:n, .not. red(i)); a(i) = a(i - 1); end do
        (i = 1:n / 2); t = a(i); a(i) = a(n + 1 - i); a(n + 1 - i) = t; end do
        (i = 1:n, j = 1:n, i < j); c(i, j) = c(j, i); end do
        (i = 1:n, j = 1:n, i == j); a(i) = c(i, j); end do
        (j = 1:1, i = 1:n); a(i) = a(i) + c(i, j); end do
        (i = 1:n); do j = 2, m; c(i, j) = c(i, j - 1); end do; end do
        do j = 2, m; do concurrent (i = 2:n); c(i, j) = c(i - 1, j - 1); end do; end do
        (j = 1:m); c(1, j) = c(n - 1, j); c(n, j) = c(2, j); end do
        (i = 1:n); a(key(i)) = a(key(i)) + b(i); end do
        (i = 1:n); a(i) = a(i) / size(a); end do
        (i = 1:n); if (i == n) s = a(i); end do; print *, s
        (i = 1:n); if (i /= n) cycle; s = s + a(i); end do; print *, s
        (i = 1:n); if (a(i) < 0) found = .true.; end do; print *, found
        (j = 1:m) local(p); p => c(:, j); p(1) = p(1) + 1; end do
        (j = 1:m); p => c(:, j); p(1) = p(1) + 1; end do
        (j = 1:m); associate (v => c(:, j)); v(1) = v(1) + 1; end associate; end do
        (i = 1:n); associate (q => i); a(q) = a(q) + 1; end associate; end do
        (i = 1:n); a(AT) = a(AT) + 1; end do
        (i = 1:n); include 'reset.inc'; s = s + a(i); b(i) = s; end do
        (i = 1:n) REDUCING(s); s = s + a(i); end do
        (i = 1:n) default(none) shared(ARRAYS); a(i) = b(i); end do
        (i = 1:n, red(i)) default(none) shared(a); block; real :: v; v = i; a(i) = v; end block; end do
        (i = 1:n); !$acc atomic; s = s + a(i); end do; !$omp barrier
        !$acc parallel loop reduction(+: s); do concurrent (i = 1:n); s = s + a(i); end do; !$omp barrier
        !$omp parallel do; do j = 1, m; do concurrent (i = 1:n) local(t); t = i; c(i, j) = t; end do; end do
        forall (i = 2:n) a(i) = a(i - 1); do concurrent (i = 1:n); b(i) = 0; end do",
    );
}

#[test]
fn a_fix_is_offered_where_the_compiler_takes_it() {
    let mut nvhpc = Options::default();
    nvhpc.compiler = Some(Compiler::Nvhpc);
    let fixed = |statements: &str, options: &Options| {
        let text = procedure(statements);
        let found = findings(&text, options);
        let (text, _) = apply(text.as_bytes(), found.iter().flat_map(|it| &it.fix).map(|fix| &fix.edit));
        String::from_utf8(text).unwrap().lines().nth(6).unwrap().trim().to_owned()
    };
    let sum = "DO CONCURRENT (i = 1:n) ! All.; s = s + a(i); end do";
    assert_eq!(fixed(sum, &nvhpc), "DO CONCURRENT (i = 1:n) REDUCE(+: s) ! All.");
    assert_eq!(fixed(sum, &Options::default()), "DO CONCURRENT (i = 1:n) ! All.");
    assert_eq!(
        fixed("do concurrent (i = 1:n) local(d); a(i) = d; end do", &Options::default()),
        "do concurrent (i = 1:n) local_init(d)"
    );
    assert_eq!(
        fixed("do concurrent (i = 1:n) default(none) shared(a); a(i) = d; end do", &Options::default()),
        "do concurrent (i = 1:n) default(none) shared(a) shared(d)"
    );
}
