//! What is decided for each directive, and why. `expect:` comments give the status and a part of the reason.

use accinst_instrumentor::{Dialect, File, Options, Source, Target, plan, rewrite};

fn files(name: &str, text: &str) -> [File; 1] {
    let source = Source::scan(text.into(), Dialect::of_unit(name.as_ref()).unwrap()).unwrap();
    [File { name: name.to_owned(), includes: vec![None; source.includes().len()], source }]
}

#[track_caller]
fn check(name: &str, text: &str) {
    let plan = plan(&files(name, text), &Options::default()).remove(0).unwrap();
    let marks: Vec<_> = text
        .lines()
        .zip(1..)
        .filter_map(|(line, number)| Some((number, line.split_once("expect: ")?.1)))
        .collect();
    assert!(!marks.is_empty());
    for (line, wanted) in marks {
        let entry = plan
            .entries
            .iter()
            .find(|entry| entry.line == line)
            .unwrap_or_else(|| panic!("nothing at line {line}"));
        let (status, reason) = wanted.split_once(' ').unwrap_or((wanted, ""));
        let found = format!(
            "{} {}",
            entry.function.as_deref().unwrap_or_default(),
            entry.reason.as_deref().unwrap_or_default()
        );
        assert!(format!("{:?}", entry.status) == status && found.contains(reason), "line {line}: {entry:?}");
    }
}

#[test]
fn device_functions_are_skipped_only_if_the_host_calls_them_too() {
    check(
        "a.c",
        "void device_only(void) {
#pragma omp parallel // expect: NotTimed device code
  ;
}
void both(void) {
#pragma omp parallel // expect: Skipped compiled for a device too
  ;
}
void host_only(void) {
#pragma omp parallel // expect: Timed
  ;
}
int main(void) {
#pragma omp target // expect: Timed
  device_only(), both();
  both(), host_only();
}",
    );
}

#[test]
fn the_host_version_of_a_function_that_offloads_is_timed() {
    check(
        "a.cpp",
        "void helper() {
#pragma omp parallel // expect: Timed
  ;
}
#ifdef GPU
void solve() {
#pragma omp target
  ;
}
#else
void solve() { helper(); }
#endif
template <class F> void each(F body) {
#pragma omp target // expect: Timed
  body();
}
void each(int n) {
#pragma omp parallel // expect: Timed
  ;
}
int main() {
  solve(), each(1);
  each([] {
#pragma omp parallel // expect: Skipped compiled for a device too
    ;
  });
}",
    );
}

#[test]
fn what_an_offloaded_lambda_calls_is_device_code() {
    let program = |caller: &str| {
        format!(
            "template <class F> void each(F body) {{
#pragma omp target // expect: Timed
  body(1);
}}
template <class F> void forall(F body) {{ each(body); }}
template <class F> void twice(F body) {{ body(), body(); }}
void row(int) {{
#pragma omp parallel // expect: Skipped device
  ;
}}
void on_host() {{
#pragma omp parallel // expect: Timed
  ;
}}
{caller}
void other() {{ twice([] {{ on_host(); }}); }}"
        )
    };
    check("a.cpp", &program("int main() { on_host(), each([=](int i) { row(i); }); }"));
    check("a.cpp", &program("void each() { each([=](int i) { row(i); }); }"));
    check("a.cpp", &program("int main() { forall([=] (int i) { row(i); }); }"));
    check("a.cpp", &program("int main() { twice([] { on_host(), each([=](int i) { row(i); }); }); }"));
}

#[test]
fn a_lambda_that_only_the_host_calls_keeps_its_timers() {
    check(
        "a.cpp",
        "void axpy(double step) {
#pragma omp target // expect: Timed
  step += 1;
}
template <class F> void each(F body) {
#pragma omp target // expect: Timed
  body();
}
template <class F> void solve(F callback) { axpy(1), callback(); }
template <class F> void sweep(F callback) { each([] {}), callback(); }
void smooth() {
#pragma omp parallel // expect: Timed
  ;
}
void local() { auto step = [] { smooth(); }; solve([] { smooth(); }), step(); }
void fetch(int a) {
  sweep([&] {
#pragma omp target update from(a) // expect: Timed
  });
}",
    );
}

#[test]
fn a_dummy_argument_of_a_device_routine_is_no_call() {
    let program = |statement: &str, status: &str| {
        format!(
            "subroutine convert(ax, grid)
  !$acc routine seq
  {statement}
end
subroutine ax(a)
  !$acc update self(a) ! expect: {status}
end
program main
  call ax(a)
end"
        )
    };
    check("a.f90", &program("ax = 1", "Timed"));
    check("a.f90", &program("call grid%ax(ax)", "Skipped device"));
    check("a.f90", &program("block; use solver, only: ax; call ax(grid); end block", "Skipped device"));
    let renaming = "module renaming\n  use solver, only: product => ax\nend\n";
    check("a.f90", &(renaming.to_owned() + &program("call product(ax)", "Skipped device")));
}

#[test]
fn c_that_cannot_be_wrapped() {
    check(
        "a.cpp",
        "#define TWO(x) x++; x++
constexpr int pure(int n) {
#pragma omp barrier // expect: Skipped constexpr
  return n;
}
void f(int n) {
  if (n)
#pragma acc wait // expect: Skipped where a statement can
  n++;
#pragma omp critical // expect: Skipped hides where
  UNKNOWN(n) n++;
#pragma omp critical // expect: Skipped inside a macro
  TWO(n);
#pragma omp paralel // expect: Skipped unknown
#pragma omp for // expect: Timed
  UNKNOWN(n) n++;
#pragma omp single // expect: Skipped no complete statement
}",
    );
}

#[test]
fn cpp_functions_have_their_full_names() {
    check(
        "a.cpp",
        "namespace sim { template <class T> struct Grid {
  T &operator[](int) {
#pragma omp barrier // expect: Timed sim::Grid::operator[]
  }
  void step();
};
template <class T> void Grid<T>::step() {
  run([&] {
#pragma omp barrier // expect: Timed sim::Grid<T>::step::lambda
  });
} }",
    );
}

#[test]
fn fortran_that_cannot_be_wrapped() {
    check(
        "a.f90",
        "subroutine leaves(n)
  real functional(3)
  !$acc data ! expect: Skipped RETURN
  if (n > 0) return
  !$acc end data
  do i = 1, n
    !$acc data ! expect: Timed leaves
    do j = 1, n
      if (j > 2) exit
    end do
    !$acc end data
    !$acc data ! expect: Skipped CYCLE
    cycle
    !$acc end data
  end do
  do concurrent (i = 1:n)
    !$acc wait ! expect: Skipped DO CONCURRENT
  end do
  !$omp target ! expect: Timed
  !$acc wait ! expect: Skipped OpenMP construct around it
  !$omp end target
  !$omp do ! expect: Skipped no loop
  n = 1
  !$omp single ! expect: Skipped END directive
end
elemental subroutine clean()
  !$acc wait ! expect: Skipped PURE
end
impure elemental subroutine dirty()
  !$acc wait ! expect: Timed dirty
end",
    );
}

#[test]
fn the_inserted_text_is_short() {
    let written = |name, text| {
        let files = files(name, text);
        let plan = plan(&files, &Options::default()).remove(0).unwrap();
        let text = String::from_utf8(rewrite(&files[0].source, &plan, &Target::Lasting)).unwrap();
        let tag = text.split(['\'', ',']).nth(1).unwrap().trim()[..8].to_owned();
        text.replace(&tag, "TAG").lines().skip(2).collect::<Vec<_>>().join("\n")
    };
    assert_eq!(
        written("a.c", "void f(void) {\n#pragma omp single\n  g();\n}"),
        "void f(void) {
ACCINST_BEGIN(omp, TAG, \"f: omp single [{a.c} {2}]\") /* accinst */
#line 2 /* accinst */
#pragma omp single
  g(); ACCINST_END(omp)
}"
    );
    assert_eq!(
        written("a.f90", "x = 1\n!$omp barrier\nend"),
        "x = 1
!$ call accinst_start_timer('TAG main: omp barrier [{a.f90} {2}]') ! accinst
# 2
!$omp barrier
!$ call accinst_stop('TAG') ! accinst
# 3
end"
    );
}

#[test]
fn do_concurrent_is_left_alone_where_a_directive_may_apply_to_it() {
    check(
        "a.F90",
        "subroutine s(a, n)
  !$omp parallel loop
  do concurrent (i = 1:n) ! expect: NotTimed a directive applies
  end do
  !$acc parallel loop
  do concurrent (i = 1:n) ! expect: NotTimed device code
  end do
  !$omp parallel do collapse(2)
  do j = 1, n
    do concurrent (i = 1:n) ! expect: NotTimed a directive applies
    end do
  end do
  !$omp parallel do collapse(2)
  do k = 1, n
    do j = 1, n
      do concurrent (integer(8) :: i = 1:n) local(t) reduce(.and.: ok) default(none) ! expect: Timed
        do concurrent (m = 1:n) ! expect: NotTimed inside another
        end do
      end do
    end do
  end do
  !$omp simd
  do j = 1, n
    do concurrent (i = 1:n) ! expect: NotTimed simd
    end do
  end do
  !$omp parallel do
  do 10 j = 1, n
    do 10 concurrent (i = 1:n) ! expect: Skipped its own label
10 continue
#ifdef __INTEL_COMPILER
  !DIR$ IVDEP
#endif
  do concurrent (i = 1:n) ! expect: Skipped compiler's own directive
  end do
  !$cuf kernel do <<<*, *>>>
  do j = 1, n
    do concurrent (i = 1:n) ! expect: Skipped compiler's own directive
    end do
  end do
  GPU_LOOP(2)
  do concurrent (i = 1:n) ! expect: Skipped may hold a directive
  end do
  !$ do concurrent (i = 1:n) ! expect: Skipped conditional
  !$ end do
  !$omp barrier
  do concurrent (i = 1:n) LOCALITY(local(t)) ! expect: Timed
  end do
  ! accinst: off
  do concurrent (i = 1:n) ! expect: NotTimed comment
  end do
  ! accinst: on
end
function f(x)
  !$omp declare simd
  do concurrent (i = 1:n) ! expect: NotTimed simd
  end do
end",
    );
}

#[test]
fn do_concurrent_is_left_alone_where_its_procedure_may_be_pure() {
    check(
        "a.F90",
        "submodule (m) parts
interface
  module subroutine declared_here()
  end subroutine
end interface
contains
  module procedure declared_here
    do concurrent (i = 1:n) ! expect: Timed
    end do
  end procedure
  module procedure declared_elsewhere
    do concurrent (i = 1:n) ! expect: Skipped may be PURE
    end do
  end procedure
  PURITY subroutine by_macro()
    do concurrent (i = 1:n) ! expect: Skipped may be PURE
    end do
  end subroutine
#ifdef DEBUG
  subroutine by_branch()
#else
  pure subroutine by_branch()
#endif
    do concurrent (i = 1:n) ! expect: Skipped admit no call
    end do
  end subroutine
  impure elemental real(kind(1d0)) function f(x)
    do concurrent (i = 1:n) ! expect: Timed
    end do
  end function
end submodule",
    );
    check("included.f90", "do concurrent (i = 1:n) ! expect: Skipped may be PURE\nend do\n");
    check("a.fypp", "subroutine s_${k}$\ndo concurrent (i = 1:n) ! expect: Skipped Fypp\nend do\nend\n");
}
