//! Compiles and links for `accview verify`: every access calls the simulated device, and the copies of the
//! sources have marks in place of timers.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;

use accinst_instrumentor::{Options, Plan};
use accinst_profile::report::printable;
use accinst_project::arguments::Goal;
use accinst_project::units::Units;
use anyhow::Result;

use super::attempt::Attempts;
use super::staging::{IncludePath, Staging};
use super::{Compiler, additions, contains_any, linking, summarise};
use crate::cache;
use crate::notes::{Step, WrittenDirective};
use crate::toolchain::Family;

/// Earlier releases call other functions of libgomp's.
const OLDEST_GCC: u32 = 12;

/// Kernels stay on the host, and every access keeps its line.
const FLAGS: &[&str] =
    &["-g", "-gno-split-dwarf", "-w", "-foffload=disable", "-fno-lto", "-fno-sanitize=all", "-fno-plt"];

/// These passes move a read out of its loop or condition, or give two places in the source one call.
const PASSES_OFF: &[&str] = &[
    "-fno-tree-loop-im",
    "-fno-optimize-sibling-calls",
    "-fno-crossjumping",
    "-fno-tree-tail-merge",
    "-fno-ipa-icf",
];

/// GCC would answer or do these itself, where the simulated device does not see it.
const C_FLAGS: &[&str] = &[
    "-U_FORTIFY_SOURCE",
    "-fno-builtin-memcpy",
    "-fno-builtin-memmove",
    "-fno-builtin-memset",
    "-fno-builtin-omp_get_num_devices",
    "-fno-builtin-omp_get_initial_device",
];

/// runtime/verify/libraries.c stands in for these.
const WRAPPED_FUNCTIONS: &str =
    "-Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset,--wrap=fread,--wrap=fwrite,--wrap=read,--wrap=write";

/// The simulated device finds this function of C++'s in a shared library.
const WRAPPED_STREAM_WRITE: &str = "-Wl,--wrap=_ZNSo5writeEPKcl";

/// The simulated device stands in front of shared libraries, and findings need the program's symbols.
const REFUSED_LINK_FLAGS: [&str; 3] = ["-static", "-static-libgfortran", "-s"];

/// Whether an object, a library or a program has code from a verifying build.
pub(crate) fn calls_verifier(path: &Path) -> bool {
    contains_any(path, &["__tsan_init"])
}

pub(super) fn warn_of_missing_marks(file: &Path, cause: &str) {
    let file = printable(&file.to_string_lossy());
    eprintln!("accinst: warning: {file} is verified without variables' names and without races: {cause}");
}

impl Compiler<'_> {
    pub(super) fn build_for_verifying(&self) -> Result<ExitStatus> {
        if self.is_trial() {
            return self.become_compiler(&[]);
        }
        let invocation = &self.invocation;
        let include_path = IncludePath { invocation };
        let mut project = self.load(&include_path);
        let mut options = Options::default();
        options.models = invocation.models();
        let mut plans = project.plan_marks(&options);
        self.forget_left_out(&project, &mut plans);
        let mut step = summarise(invocation, &project, &plans);
        step.directives = written_directives(&plans);

        let is_link = invocation.goal() == Goal::Link;
        let has_verifying_input = is_link && linking::inputs(invocation).any(|it| calls_verifier(&it));
        if let Some(refusal) = self.refusal() {
            let is_needed = has_verifying_input || !step.directives.is_empty();
            Step { refusal: Some(refusal), ..Step::default() }.log();
            return if is_needed { Ok(ExitStatus::from_raw(1 << 8)) } else { self.become_compiler(&[]) };
        }
        if invocation.units.is_empty() && !has_verifying_input {
            return self.become_compiler(&[]);
        }
        if is_link {
            let is_static =
                |path: &std::path::PathBuf| path.extension().is_some_and(|it| it == "a" || it == "o");
            step.static_inputs =
                linking::inputs(invocation).filter(is_static).flat_map(std::path::absolute).collect();
            step.plain_objects = linking::plain_objects(invocation);
            step.plain_objects.retain(|it| !calls_verifier(it));
        }
        self.note_outputs(&mut step);
        step.log();
        self.compile_with_marks(&project, &plans, &include_path)
    }

    /// CMake and Autoconf keep the libraries that they see in their trial links, for every later build.
    fn is_trial(&self) -> bool {
        let is_in_cmakes_folder =
            std::env::current_dir().is_ok_and(|it| it.iter().any(|part| part == "CMakeFiles"));
        let is_autoconfs = |path: &Path| path.file_stem().is_some_and(|it| it == "conftest");
        is_in_cmakes_folder || self.invocation.units.iter().any(|unit| is_autoconfs(&unit.path))
    }

    fn refusal(&self) -> Option<String> {
        let name = self.name.display();
        let major_version = || {
            let output = self.command().arg("-dumpversion").output().ok()?;
            String::from_utf8_lossy(&output.stdout).trim().split('.').next()?.parse::<u32>().ok()
        };
        if self.invocation.family != Family::Gnu || major_version().is_some_and(|it| it < OLDEST_GCC) {
            return Some(format!(
                "verifying needs GCC {OLDEST_GCC} or later, and the build uses `{name}`; build with gcc, g++ \
                or gfortran, and with -fopenacc or -fopenmp"
            ));
        }
        let is_link = self.invocation.goal() == Goal::Link;
        let flag = REFUSED_LINK_FLAGS.iter().find(|flag| is_link && self.invocation.has_flag(flag))?;
        Some(format!("a program that is linked with {flag} cannot be verified; leave that flag out"))
    }

    fn compile_with_marks(&self, project: &Units, plans: &[Plan], path: &IncludePath) -> Result<ExitStatus> {
        for (file, cause) in &project.problems {
            warn_of_missing_marks(file, &format!("{cause:#}"));
        }
        let mut extra: Vec<OsString> = FLAGS.iter().chain(PASSES_OFF).map(OsString::from).collect();
        extra.extend(additions::flags_for_real_paths(&self.invocation).into_iter().map(OsString::from));
        extra.push(cache::joined("-specs=", &cache::verifying_specs()?));
        // A short copy that the compiler writes out itself would have no hook.
        extra.extend(cfg!(target_arch = "x86_64").then(|| "-mstringop-strategy=libcall".into()));
        extra.push("-U__SANITIZE_THREAD__".into());
        if self.invocation.units.iter().any(|unit| !unit.dialect.language.is_fortran()) {
            extra.extend(C_FLAGS.iter().map(OsString::from));
            extra.extend(["-include".into(), cache::include_folder()?.join("accinst_verify.h").into()]);
        }
        if self.invocation.goal() == Goal::Link && !self.invocation.has_flag("-r") {
            extra.extend(
                (!self.invocation.has_flag("-static-libstdc++")).then(|| WRAPPED_STREAM_WRITE.into()),
            );
            // libgomp must stay linked, although the simulated device may define all that the program calls.
            extra.extend([WRAPPED_FUNCTIONS, "-Wl,--no-as-needed", "-Xlinker"].map(OsString::from));
            let builder = self.builder()?;
            extra.extend([builder.verifier()?.into(), "-Xlinker".into(), builder.hooks()?.into()]);
        }
        let staging = Staging::new(project, plans, path)?;
        Attempts { compiler: self, project, staging: &staging, extra, has_only_marks: true }.run()
    }
}

fn written_directives(plans: &[Plan]) -> Vec<WrittenDirective> {
    let written = |entry: &accinst_instrumentor::Entry| WrittenDirective {
        file: std::path::absolute(&entry.file).unwrap_or_default(),
        line: entry.line,
        name: entry.directive.clone(),
        function: entry.function.clone(),
    };
    plans.iter().flat_map(|plan| &plan.entries).map(written).collect()
}
