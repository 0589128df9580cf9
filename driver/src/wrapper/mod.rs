//! `accinst cc`: runs a compiler on instrumented copies of its sources, and otherwise stays out of sight.
//! Whatever goes wrong on our side, the build goes on with the originals.

mod additions;
mod attempt;
mod causes;
mod left_out;
mod linking;
mod staging;
mod verifying;

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use accinst_instrumentor::{Entry, Model, Plan, Status, is_instrumented};
use accinst_profile::Untimed;
use accinst_profile::report::printable;
use accinst_project::arguments::{Goal, Invocation};
use accinst_project::options::Meaning;
use anyhow::{Context, Result, anyhow};
use attempt::Attempts;
pub(crate) use linking::{calls_timers, contains_any, is_static_program};
use staging::{IncludePath, Staging};
pub(crate) use verifying::calls_verifier;

use crate::Settings;
use crate::cache::{self, Builder, joined};
use crate::notes::{Note, Step, VERIFYING_VARIABLE, modified};
use crate::toolchain::{self, Family, unwrapped};
use accinst_project::units::{Locator, Units};

struct Compiler<'a> {
    /// As the build named it, which is how it names itself in messages.
    name: &'a OsStr,
    path: PathBuf,
    original_arguments: &'a [OsString],
    invocation: Invocation,
}

/// Returns the compiler's status, unless this process has become the compiler.
pub fn wrap_compiler(name: &OsStr, arguments: &[OsString]) -> Result<ExitStatus> {
    // A compiler cache would serve objects that lack timers, or keep ours for a plain build.
    if let [compiler, rest @ ..] = arguments
        && Path::new(name).file_name().is_some_and(|it| it == "ccache" || it == "sccache")
    {
        return wrap_compiler(compiler, rest);
    }
    let path = which::which(name).map_err(|_| {
        anyhow!("there is no compiler `{}`; install it, or give its full path", name.display())
    })?;
    let is_inside_wrapper = toolchain::is_inside_wrapper();
    let invocation =
        Invocation::parse(arguments, (!is_inside_wrapper).then(|| toolchain::identify(&path)).flatten());
    let compiler = Compiler { name, path, original_arguments: arguments, invocation };
    if is_inside_wrapper {
        return compiler.become_compiler(&[]);
    }
    if compiler.invocation.goal() == Goal::NoCode {
        let has_timers =
            |path: &Path| accinst_project::files::read(path).is_ok_and(|text| is_instrumented(&text));
        let needs_header = compiler.invocation.units.iter().any(|unit| has_timers(&unit.path));
        return compiler.become_compiler(&if needs_header { cache::compile_flags()? } else { Vec::new() });
    }
    if std::env::var_os(VERIFYING_VARIABLE).is_some() {
        return compiler.build_for_verifying();
    }
    let settings =
        compiler.invocation.units.first().map(|unit| Settings::for_compiler(&unit.path)).transpose()?;
    compiler.build(&settings.unwrap_or_default()).or_else(|error| {
        let cause = format!("{error:#}");
        let include_path = IncludePath { invocation: &compiler.invocation };
        match &compiler.invocation.units[..] {
            [] => eprintln!("accinst: warning: linking without timers: {cause}"),
            units => {
                units.iter().for_each(|unit| compiler.note_failure(&include_path.name(&unit.path), &cause))
            }
        }
        compiler.become_compiler(&[])
    })
}

impl Compiler<'_> {
    fn command(&self) -> Command {
        let mut command = unwrapped(self.name);
        command.env("CCACHE_DISABLE", "1");
        command
    }

    fn become_compiler(&self, extra: &[OsString]) -> Result<ExitStatus> {
        Err(self.command().args(self.original_arguments).args(extra).exec())
            .with_context(|| format!("cannot run {}", self.name.display()))
    }

    fn builder(&self) -> Result<Builder> {
        Builder::matching(&self.path, &self.invocation.flags)
    }

    fn build(&self, settings: &Settings) -> Result<ExitStatus> {
        let invocation = &self.invocation;
        let include_path = IncludePath { invocation };
        let (project, plans) = self.plan(settings, &include_path)?;
        let has_timers_already = project.files.iter().any(|file| is_instrumented(file.source.text()));
        let gains_timers = plans.iter().any(|plan| !plan.is_empty());
        let is_link = invocation.goal() == Goal::Link;

        let mut extra = Vec::from_iter(additions::flags_for_lines(invocation).iter().map(OsString::from));
        extra.extend(additions::flags_for_real_paths(invocation).into_iter().map(OsString::from));
        if has_timers_already || gains_timers {
            extra.extend([joined("-I", &cache::include_folder()?), "-DACCINST_WEAK".into()]);
        }
        // Other links are left exactly as they are, because CMake records the libraries of its trial links.
        if is_link
            && (has_timers_already || gains_timers || linking::inputs(invocation).any(|it| calls_timers(&it)))
        {
            let builder = self.builder()?;
            // As an object, and not as a member of the archive, it replaces the weak subroutines and pulls in
            // the rest.
            extra.push(joined("-Wl,", &builder.libraries()?.join("probes-fortran.o")));
            extra.extend(builder.link_flags()?);
        }
        let mut step = summarise(invocation, &project, &plans);
        step.causes = causes::why_untimed(self, &plans);
        step.cautions = causes::cautions(self, &plans);
        step.timed += usize::from(has_timers_already);
        step.plain_objects = if is_link { linking::plain_objects(invocation) } else { Vec::new() };
        self.note_outputs(&mut step);
        step.log();
        if !gains_timers
            && !has_timers_already
            && !project.paths.iter().any(|it| include_path.is_replaced(it))
        {
            return self.become_compiler(&extra);
        }
        extra.extend(self.flag_to_keep_file_spelling()?.map(OsString::from));
        let staging = Staging::new(&project, &plans, &include_path)?;
        Attempts { compiler: self, project: &project, staging: &staging, extra, has_only_marks: false }.run()
    }

    fn note_outputs(&self, step: &mut Step) {
        let invocation = &self.invocation;
        step.call = Some(crate::provenance::CompilerCall::of(&self.path, invocation));
        let outputs = match invocation.goal() == Goal::Link {
            true => vec![invocation.last_value(Meaning::Output).unwrap_or(Path::new("a.out")).to_owned()],
            false => invocation.units.iter().map(|unit| invocation.object_of(unit)).collect(),
        };
        step.outputs = outputs
            .iter()
            .filter(|path| !path.starts_with("/dev"))
            .filter_map(|path| std::path::absolute(path).ok())
            .collect();
        step.old_outputs =
            step.outputs.iter().filter_map(|path| Some((path.clone(), modified(path)?))).collect();
    }

    /// Clang takes a prefix map as a wish to tidy every `__FILE__`, unless it is told otherwise.
    fn flag_to_keep_file_spelling(&self) -> Result<Option<&'static str>> {
        const FLAG: &str = "-fno-file-reproducible";
        let is_map = |flag: &String| flag.starts_with("-ffile-") || flag.starts_with("-fmacro-prefix-map");
        let is_needed = self.invocation.family.is_clang() && !self.invocation.flags.iter().any(is_map);
        Ok((is_needed && Builder::accepts(&self.path, FLAG)?).then_some(FLAG))
    }

    fn load(&self, include_path: &IncludePath) -> Units {
        let mut project = Units::default();
        let roots = self.invocation.units.iter().map(|unit| (unit.path.clone(), unit.dialect));
        project.load(roots.collect(), include_path);
        project
    }

    /// A file that cannot be read or parsed gets an empty plan, a warning and a note.
    fn plan(&self, settings: &Settings, include_path: &IncludePath) -> Result<(Units, Vec<Plan>)> {
        let mut options = settings.options()?;
        options.models = self.invocation.models();
        options.lacks_block = additions::must_avoid_blocks(&self.invocation);
        options.knows_block_variables_are_private = self.invocation.family == Family::Gnu;
        let mut project = self.load(include_path);
        let mut plans = project.plan(&options);
        crate::texts::stamp(&project, &mut plans);
        project.add_costs(&mut plans, &self.invocation);
        for (file, plan) in project.files.iter().zip(&plans).filter(|(_, plan)| !plan.entries.is_empty()) {
            Note { file: file.name.clone(), skipped: skipped(plan), ..Note::default() }.save();
        }
        for (path, cause) in &project.problems {
            self.note_failure(&include_path.name(path), &format!("{cause:#}"));
        }
        Ok((project, plans))
    }

    fn note_failure(&self, file: &str, cause: &str) {
        let lines: Vec<String> = cause.lines().map(printable).collect();
        eprintln!("accinst: warning: {} is built without timers: {}", printable(file), lines.join("\n"));
        let words = [self.path.as_os_str()].into_iter().chain(self.original_arguments.iter().map(|it| &**it));
        let command = words.map(|word| word.to_string_lossy().into_owned()).collect();
        Note { file: file.to_owned(), skipped: Vec::new(), failure: Some(cause.to_owned()), command }.save();
    }
}

fn skipped(plan: &Plan) -> Vec<Untimed> {
    let entries = plan.entries.iter().filter(|entry| entry.status == Status::Skipped).cloned();
    entries
        .map(|it| Untimed {
            file: it.file,
            line: it.line,
            directive: it.directive,
            reason: it.reason.unwrap_or_default(),
        })
        .collect()
}

fn summarise(invocation: &Invocation, project: &Units, plans: &[Plan]) -> Step {
    let entries = plans.iter().flat_map(|plan| &plan.entries);
    // These are left in for a compiler whose own settings may switch OpenMP on.
    let is_dormant = |entry: &&Entry| {
        invocation.obeys(Model::OpenMp) == Some(false) && causes::is_timed_under(entry, Model::OpenMp)
    };
    let dormant = entries.clone().any(|entry| is_dormant(&entry)).then_some(&Model::OpenMp);
    let ignored = plans.iter().flat_map(|plan| &plan.ignored_models).chain(dormant);
    let flag_for =
        |&model| invocation.toolchain.map_or(Some(toolchain::usual_flag(model)), |it| it.flag(model));
    let with_directives = project
        .files
        .iter()
        .zip(plans)
        .enumerate()
        .filter(|(index, (_, plan))| *index == 0 || !plan.entries.is_empty());
    Step {
        files: with_directives.map(|(_, (file, _))| file.name.clone()).collect(),
        timed: entries.filter(|entry| entry.status == Status::Timed && !is_dormant(entry)).count(),
        missing_flags: ignored.filter_map(flag_for).map(str::to_owned).collect(),
        sources: project.files.iter().map(|file| file.name.clone().into()).collect(),
        ..Step::default()
    }
}
