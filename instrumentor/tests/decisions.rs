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
        let tag = text.split(['\'', ',']).nth(1).unwrap().trim().to_owned();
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
!$ call accinst_start('TAG', 'main: omp barrier [{a.f90} {2}]') ! accinst
# 2
!$omp barrier
!$ call accinst_stop('TAG') ! accinst
# 3
end"
    );
}
