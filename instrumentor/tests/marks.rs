//! The marks of a verifying build: what is written, what is left out, and that GCC takes the result.

use std::path::Path;
use std::process::Command;

use accinst_instrumentor::{
    Dialect, File, Model, Options, Plan, Source, Status, Target, plan_marks, rewrite,
};

fn planned(name: &str, text: &str, options: &Options) -> (Source, Plan) {
    let source = Source::scan(text.into(), Dialect::of_unit(name.as_ref()).unwrap()).unwrap();
    let files = [File { name: name.to_owned(), includes: vec![None; source.includes().len()], source }];
    let plan = plan_marks(&files, &[], options).remove(0).unwrap();
    let [file] = files;
    (file.source, plan)
}

fn marked(name: &str, text: &str) -> String {
    let (source, plan) = planned(name, text, &Options::default());
    String::from_utf8(rewrite(&source, &plan, &Target::Temporary { original: name, includes: &[] })).unwrap()
}

/// The marked text, without the comments that tell our lines from the user's.
fn plainly_marked(name: &str, text: &str) -> String {
    marked(name, text).replace(" /* accinst */", "").replace(" ! accinst", "").replace("accinst_verify_", "")
}

/// The names that the marks give, in order.
fn names(name: &str, text: &str) -> Vec<String> {
    let marked = marked(name, text);
    let calls = marked.split("name(").skip(1);
    calls.map(|call| call.split(['"', '\'']).nth(1).unwrap().to_owned()).collect()
}

/// Checks that the loops with an iteration mark are those whose directive has the comment `parallel!`.
#[track_caller]
fn check_loops(name: &str, text: &str) {
    let marked = marked(name, text);
    let is_marked =
        |line: usize| [")", "_4)"].iter().any(|end| marked.contains(&format!("iteration({line}{end}")));
    for (line, number) in text.lines().zip(1..) {
        assert_eq!(is_marked(number), line.ends_with("parallel!"), "{line}\n{marked}");
    }
}

#[test]
fn c_marks_keep_the_lines_and_the_statements() {
    let text = "double b[4];
void f(double *a, int n) {
  if (n)
#pragma acc parallel copy(a[1:n])
#pragma acc loop
    for (int i = 0; i < n; i++) a[i] = b[i];
}
";
    let expected = r#"#line 1 "a.c"
double b[4];
void f(double *a, int n) {
  if (n)
{ name("=a", a, (a) + (1), 0, sizeof((a)[0]), 0, 0); name("~b", b, b, sizeof(b), sizeof((b)[0]), 0, 0);
#line 4
#pragma acc parallel copy(a[1:n])
{
#line 5
#pragma acc loop
    for (int i = 0; i < n; i++) { iteration(5); a[i] = b[i]; } loop_end(5); } }
}
"#;
    assert_eq!(plainly_marked("a.c", text), expected);
}

#[test]
fn strides_come_from_the_declaration() {
    let text = "void f(void) {\n  int b[4][2];\n#pragma acc update self(b)\n}";
    assert!(marked("a.c", text).contains("sizeof(b), sizeof((b)[0]), sizeof((b)[0][0]), 0);"));
}

#[test]
fn fortran_marks_describe_the_whole_array_if_it_exists() {
    let text = "subroutine s(a, n)
real, allocatable :: a(:)
!$omp target teams distribute map(a(1:n))
do i = 1, n
a(i) = 0
end do
end
";
    let expected = r#"# 1 "a.f90"
subroutine s(a, n)
real, allocatable :: a(:)
if (allocated(a)) then
call fname('=a')
call fbounds(1_4, lbound(a,kind=8), ubound(a,kind=8))
!$omp target enter data map(alloc: a)
end if
# 3
!$omp target teams distribute map(a(1:n))
do i = 1, n
call fiteration(3_4)
# 5
a(i) = 0
end do
end
"#;
    assert_eq!(plainly_marked("a.f90", text), expected);
}

#[test]
fn nothing_is_evaluated_that_has_an_effect_or_may_not_exist() {
    let text = "struct s { double *a; };
void f(struct s *p, double *b, int n) {
#pragma acc update self(p->a[0:n], b[next():1], b[n++:1], p[0:1]) if(ready())
#pragma acc update self(p->a[0:n]) if(p != 0)
}";
    assert_eq!(names("a.c", text), ["<p", "<p->a"]);
    assert!(plainly_marked("a.c", text).contains("if (p != 0) { name(\"<p->a\""));
}

#[test]
fn only_what_the_compiler_would_map_is_named_implicitly() {
    let text = "void f(double *used, double *given, int n) {
  double scalar, own[2], *set;
  struct pair { int x; } pair;
#ifdef WIDE
  double wide[2];
#endif
#pragma acc parallel loop deviceptr(given) private(own)
  for (int i = 0; i < n; i++) {
    double inner[2];
    set = used;
    set[i] = given[i] + scalar + own[0] + inner[0] + pair.x;
#ifdef WIDE
    set[i] = wide[0];
#endif
  }
}";
    assert_eq!(names("a.c", text), ["~used", "~pair"]);
}

#[test]
fn openacc_loops_are_marked_if_they_are_declared_independent() {
    check_loops(
        "a.c",
        "void f(double *a, double *w, int n) {
  double t;
#pragma acc parallel loop // parallel!
  for (int i = 0; i < n; i++) {
#pragma acc loop seq
    for (int j = 0; j < n; j++) a[i] += j;
#pragma acc loop auto
    for (int j = 0; j < n; j++) a[i] += j;
  }
#pragma acc serial loop
  for (int i = 0; i < n; i++) a[i] = 0;
#pragma acc kernels loop gang
  for (int i = 0; i < n; i++) a[i] = 0;
#pragma acc kernels loop independent private(t) // parallel!
  for (int i = 0; i < n; i++) a[i] = t = i;
#pragma acc kernels loop independent
  for (int i = 0; i < n; i++) a[i] = t = i;
#pragma acc parallel private(w[0:n])
#pragma acc loop
  for (int i = 0; i < n; i++) w[0] = i;
#pragma acc loop vector // parallel!
  for (int i = 0; i < n; i++) a[i] = 0;
}",
    );
}

#[test]
fn openmp_loops_are_left_out_if_their_iterations_may_share() {
    check_loops(
        "a.f90",
        "subroutine s(a, w, n)
real :: a(n), fixed(3)
real, allocatable :: w(:)
!$omp parallel do
do i = 1, n; a(i) = 0; end do
!$omp target parallel do private(fixed) reduction(+: total) ! parallel!
do i = 1, n; a(i) = 0; end do
!$omp target parallel do private(w)
do i = 1, n; w(1) = 0; end do
!$omp target simd safelen(4)
do i = 5, n; a(i) = a(i - 4); end do
!$omp target parallel do lastprivate(x)
do i = 1, n; x = i; end do
!$omp target parallel
me = omp_get_thread_num()
!$omp do
do i = 1, n; a(me) = i; end do
!$omp end target parallel
!$omp target parallel do
do i = 1, n
  !$omp critical
  a(1) = a(1) + 1
  !$omp end critical
end do
end",
    );
}

#[test]
fn every_directive_that_uses_a_device_has_an_entry() {
    let text = "pure subroutine p(a)
real, intent(inout) :: a(2)
!$acc update self(a)
end
subroutine s(a)
real :: a(2)
!$acc parallel
!$acc loop
do i = 1, 2; a(i) = 0; end do
!$acc end parallel
!$acc wait
!$omp barrier
!$omp target update to(a)
end";
    let mut options = Options::default();
    options.models = Some(vec![Model::OpenAcc]);
    let (_, plan) = planned("a.f90", text, &options);
    let entries: Vec<_> = plan.entries.iter().map(|it| (it.line, it.directive.as_str(), it.status)).collect();
    let expected = [
        (3, "acc update", Status::Skipped),
        (7, "acc parallel", Status::Timed),
        (11, "acc wait", Status::Timed),
        (13, "omp target update", Status::NotTimed),
    ];
    assert_eq!(entries, expected);
}

#[test]
fn gcc_compiles_the_marked_text() {
    let (here, scratch) = (Path::new(env!("CARGO_MANIFEST_DIR")), Path::new(env!("CARGO_TARGET_TMPDIR")));
    let header = here.join("../runtime/include/accinst_verify.h");
    for (compiler, name) in
        [("gcc", "varied.c"), ("g++", "varied.cpp"), ("gfortran", "varied.f90"), ("gfortran", "varied.f")]
    {
        let text = std::fs::read_to_string(here.join("tests/marks").join(name)).unwrap();
        std::fs::write(scratch.join(name), marked(name, &text)).unwrap();
        let mut command = Command::new(compiler);
        command.current_dir(scratch).args(["-fopenacc", "-fopenmp", "-foffload=disable", "-c", name]);
        if compiler != "gfortran" {
            command.arg("-Werror").arg("-include").arg(&header);
        }
        let output = command.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}
