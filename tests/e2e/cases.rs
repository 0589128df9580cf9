//! The hard programs in `tests/cases`. Line 1 gives the flags, and `expect: N` the calls of the directive
//! below.

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::support::{Calls, ROOT, Sandbox, calls};

struct Case {
    name: String,
    files: Vec<PathBuf>,
    /// The flags and the sources, quoted for the shell.
    arguments: String,
    /// Which of C, C++ and Fortran it is in.
    language: usize,
    marks: Calls,
}

fn cases() -> Vec<Case> {
    let entries =
        |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
    let name = |path: &Path| path.file_name().unwrap().to_str().unwrap().to_owned();
    let text = |path: &Path| String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
    let language = |path: &Path| {
        ["c", "cpp", "f", "f90"].iter().position(|it| path.extension().unwrap().eq_ignore_ascii_case(it))
    };
    let case = |path: PathBuf| {
        let files = if path.is_dir() { entries(&path) } else { vec![path.clone()] };
        let unit = files.iter().find(|file| language(file).is_some()).unwrap();
        let flags = text(unit).lines().next().unwrap().split("flags: ").nth(1).unwrap().replace("*/", "");
        let mut marks = Calls::new();
        for file in &files {
            for (line, number) in text(file).lines().zip(2..) {
                let expected = line
                    .split_once(" expect: ")
                    .and_then(|(_, rest)| rest.split(' ').next()?.parse::<u64>().ok());
                marks.extend(expected.map(|calls| ((name(file), number), calls)));
            }
        }
        let (arguments, language) = (format!("{flags} '{}'", name(unit)), language(unit).unwrap().min(2));
        Case { name: name(&path), files, arguments, language, marks }
    };
    entries(&Path::new(ROOT).join("tests/cases")).into_iter().map(case).collect()
}

impl Case {
    fn sandbox(&self) -> Sandbox {
        let sandbox = Sandbox::new();
        for file in &self.files {
            sandbox.write(&format!("src/{}", file.file_name().unwrap().display()), fs::read(file).unwrap());
        }
        sandbox
    }

    /// Checks `program` with no tool, under the collector, and under tools that abort on any disorder.
    fn check(&self, sandbox: &Sandbox, program: &str, expected_output: &str) {
        let alone = sandbox.run(program);
        assert_eq!((alone.stdout.as_str(), alone.stderr.as_str()), (expected_output, ""), "{}", self.name);
        // With cancellation on, LLVM 19's runtime hangs on the `cancel` cases as they are.
        let can_cancel = sandbox.try_run(&format!("grep -q __kmpc_ {program}")).code != Some(0);
        let cancelling = format!("OMP_CANCELLATION={can_cancel}");
        for setting in ["OMP_CANCELLATION=false", &cancelling] {
            assert_eq!(
                sandbox.run(&format!("{setting} accview run -- {program}")).stdout,
                expected_output,
                "{}",
                self.name
            );
            let measured = calls(&sandbox.report());
            let at_marks: Calls = self
                .marks
                .keys()
                .map(|mark| (mark.clone(), measured.get(mark).copied().unwrap_or(0)))
                .collect();
            assert_eq!(at_marks, self.marks, "{} with {setting}", self.name);
        }
        for tool_flags in ["", "-DTIMERS_ONLY"] {
            let (output, log) = sandbox.run_strictly(&format!("{cancelling} {program}"), tool_flags);
            assert!(output == expected_output && log.contains("} {"), "{}: {output}{log}", self.name);
        }
    }
}

/// Checks each case that the compilers accept, and returns how many that was. `with_timers` makes the script
/// that builds `timed` from the plain command.
fn check_accepted(compilers: [&str; 3], flags: &str, with_timers: impl Fn(&str) -> String + Sync) -> usize {
    let check = |case: &Case| {
        let (sandbox, build) =
            (case.sandbox(), format!("{} {} {flags}", compilers[case.language], case.arguments));
        let is_obeyed = compilers[0].ends_with("gcc") || !case.arguments.contains("-fopenacc");
        let plain = sandbox.try_run(&format!("cd src; {build} -o ../plain; ../plain"));
        if is_obeyed && plain.code == Some(0) {
            sandbox.run(&with_timers(&build));
            case.check(&sandbox, "./timed", &plain.stdout);
        }
        usize::from(is_obeyed && plain.code == Some(0))
    };
    cases().par_iter().map(check).sum()
}

pub(crate) fn check_wrapped(compilers: [&str; 3], flags: &str) -> usize {
    check_accepted(compilers, flags, |build| format!("cd src; accinst cc {build} -o ../timed"))
}

pub(crate) fn check_copies(compilers: [&str; 3], flags: &str) -> usize {
    check_accepted(compilers, flags, |build| {
        format!("accinst src -o copy; cd copy; {build} $(accinst flags --cflags --libs) -o ../timed")
    })
}

#[test]
fn gcc_through_the_wrapper() {
    assert_eq!(check_wrapped(["gcc", "g++", "gfortran"], "-O2 -foffload=disable"), cases().len());
}

#[test]
fn clang_and_flang_through_the_wrapper() {
    let built = check_wrapped(
        ["clang-19", "clang++-19", "flang-new-19"],
        "-L/usr/lib/llvm-19/lib -Qunused-arguments",
    );
    assert!(built >= 20, "only {built} cases suit these compilers");
}

#[test]
#[ignore = "needs NEWEST_GCC, which scripts/test sets"]
fn the_newest_gcc_through_the_wrapper() {
    let folder = std::env::var("NEWEST_GCC").expect("NEWEST_GCC must name the folder of a recent GCC");
    let compilers = ["gcc", "g++", "gfortran"].map(|name| format!("{folder}/{name}"));
    let built = check_wrapped(compilers.each_ref().map(String::as_str), "-foffload=disable");
    assert!(built + 2 >= cases().len(), "only {built} cases suit these compilers");
}

#[test]
fn copies_build_with_the_flags_and_strip_back() {
    cases().par_iter().for_each(|case| {
        let sandbox = case.sandbox();
        let build =
            format!("{} {} -foffload=disable", ["gcc", "g++", "gfortran"][case.language], case.arguments);
        let expected_output = sandbox.run(&format!("cp -r src plain; cd plain; {build}; ./a.out")).stdout;
        sandbox.run("accinst src -o copy");
        sandbox
            .run(&format!("cd copy; {build} $(accinst flags --cflags) $(accinst flags --libs) -o ../timed"));
        case.check(&sandbox, "./timed", &expected_output);

        sandbox.run(
            "cp -r src original; accinst src --in-place; cp -r src once; accinst src --in-place; \
            diff -r src once",
        );
        assert_ne!(sandbox.try_run("diff -r src original").code, Some(0), "{}", case.name);
        sandbox.run("accinst strip src; diff -r src original");
    });
}

#[test]
fn functions_can_be_timed_in_every_case() {
    cases().par_iter().for_each(|case| {
        let sandbox = case.sandbox();
        let build =
            format!("{} {} -foffload=disable", ["gcc", "g++", "gfortran"][case.language], case.arguments);
        let expected_output = sandbox.run(&format!("cp -r src plain; cd plain; {build}; ./a.out")).stdout;
        sandbox
            .run(&format!("accinst src --in-place --time-functions; cd src; accinst cc {build} -o ../timed"));
        assert_eq!(sandbox.run_strictly("./timed", "").0, expected_output, "{}", case.name);
        sandbox.run("accinst strip src; diff -r src plain -x a.out -x '*.*mod'");
    });
}

/// A call in device code shows only when the device image is linked.
#[test]
fn device_images_link() {
    let links = |case: &Case| {
        let (sandbox, compiler) = (case.sandbox(), ["gcc", "g++", "gfortran"][case.language]);
        let build = format!("{compiler} {} -foffload=nvptx-none", case.arguments);
        let model = case.arguments.split_whitespace().next().unwrap();
        let offloads =
            sandbox.try_run(&format!("grep -qiE 'omp.target|acc (par|kernels)' src/*; cd src; {build}")).code
                == Some(0);
        offloads
            && sandbox
                .run(&format!("cd src; accinst cc {build} -c -o a.o; accinst cc {compiler} {model} a.o"))
                .code
                == Some(0)
    };
    let linked = cases().par_iter().filter(|case| links(case)).count();
    assert!(linked >= 15, "only {linked} cases link for nvptx; install gcc-12-offload-nvptx");
}

#[test]
fn every_case_runs_with_the_runtime_under_address_sanitizer() {
    let cache = Sandbox::new();
    let setting = crate::sanitizers::sanitizing(&cache, "address");
    cases().par_iter().for_each(|case| {
        let (sandbox, compiler) = (case.sandbox(), ["gcc", "g++", "gfortran"][case.language]);
        let build = format!("accinst cc {compiler} {} -foffload=disable -fsanitize=address", case.arguments);
        sandbox.run(&format!(
            "{setting}; cd src; {build} -o ../timed; cd ..; setarch -R accview run --trace -- ./timed"
        ));
        assert!(!calls(&sandbox.report()).is_empty(), "{}", case.name);
    });
}

/// Returns whether the formatted text was stripped. If it was not, it must be as the formatter left it.
fn strips_after(formatter: &str, case: &Case) -> bool {
    let (sandbox, compiler) = (case.sandbox(), ["gcc", "g++", "gfortran"][case.language]);
    let squeezed = "cat src/* | tr -d ' \\t\\r\\n\\\\\"' | tr A-Z a-z";
    let format =
        format!("for file in src/*; do {formatter} < \"$file\" > formatted; cp formatted \"$file\"; done");
    let expected =
        sandbox.run(&format!("cp -r src original; {format}; {squeezed}; rm -r src; mv original src")).stdout;
    sandbox.run(&format!("accinst --in-place --time-functions src; {format}; cp -r src before"));
    if sandbox.try_run("accinst strip src").code != Some(0) {
        sandbox.run("diff -r src before");
        return false;
    }
    assert_eq!(sandbox.run(squeezed).stdout, expected, "{} after {formatter}", case.name);
    let build = format!("{compiler} {} -foffload=disable -c", case.arguments);
    let compiled_before =
        sandbox.try_run(&format!("cd before; {build} $(accinst flags --cflags)")).code == Some(0);
    assert!(
        !compiled_before || sandbox.try_run(&format!("cd src; {build}")).code == Some(0),
        "{}",
        case.name
    );
    true
}

#[test]
fn after_a_formatter_strip_gives_the_users_code_or_refuses() {
    let style = |more: &str| {
        format!(
            "clang-format-19 '-style={{ReflowComments: false, SortIncludes: false, FixNamespaceComments: \
                false, {more}}}'"
        )
    };
    for (formatter, is_for_fortran) in [
        (style("BasedOnStyle: Microsoft"), false),
        (style("BasedOnStyle: Google, ColumnLimit: 50"), false),
        ("findent -i4".to_owned(), true),
    ] {
        let own: Vec<Case> =
            cases().into_iter().filter(|case| (case.language == 2) == is_for_fortran).collect();
        let stripped = own.par_iter().filter(|case| strips_after(&formatter, case)).count();
        assert!(4 * stripped >= 3 * own.len(), "only {stripped} of {} strip after {formatter}", own.len());
    }
}
