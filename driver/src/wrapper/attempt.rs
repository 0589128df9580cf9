//! Compiles the instrumented copies, and goes back to the originals of those that fail.

use std::ffi::OsString;
use std::io::{IsTerminal, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Output, Stdio};

use accinst_instrumentor::is_instrumented;
use anyhow::Result;
use bstr::ByteSlice;

use super::staging::Staging;
use super::verifying::warn_of_missing_marks;
use super::{Compiler, linking, note_failure};
use crate::cache;
use crate::toolchain::Family;
use crate::vectorisation::Listener;
use accinst_project::arguments::{Goal, Unit};
use accinst_project::units::Units;

pub(super) struct Attempts<'a> {
    pub(super) compiler: &'a Compiler<'a>,
    pub(super) family: Family,
    pub(super) project: &'a Units,
    pub(super) staging: &'a Staging<'a>,
    /// The flags that find the timers' header and libraries.
    pub(super) extra: Vec<OsString>,
    /// Whether the copies are those of a verifying build, which have no timers.
    pub(super) has_only_marks: bool,
}

impl Attempts<'_> {
    pub(super) fn run(&self) -> Result<ExitStatus> {
        let mut units: Vec<&Unit> =
            self.compiler.invocation.units.iter().filter(|unit| self.staging.has_moved(unit)).collect();
        let mut given_up: Vec<(&Unit, String)> = Vec::new();
        let (mut output, listener) = self.compile_first(&units)?;
        loop {
            let messages = self.staging.restore_paths(&output.stderr, str::to_owned);
            if output.status.success() || output.status.signal().is_some() || units.is_empty() {
                std::io::stdout().write_all(&output.stdout)?;
                std::io::stderr().write_all(&messages)?;
                if output.status.success() && !self.has_only_marks {
                    listener.keep(self.project, self.staging.timed_files(), &self.compiler.invocation);
                }
                self.finish(&units, output.status.success().then_some(&given_up))?;
                return Ok(output.status);
            }
            let cause = first_error(&messages);
            let is_named = |unit: &&Unit| messages.contains_str(format!("{}:", unit.path.display()));
            let (suspects, others): (Vec<_>, Vec<_>) = units.iter().copied().partition(is_named);
            // Two failures in a row mean that the fault is most likely the original's.
            let (suspects, others) = if suspects.is_empty() || !given_up.is_empty() {
                (units, Vec::new())
            } else {
                (suspects, others)
            };
            given_up.extend(suspects.into_iter().map(|unit| (unit, cause.clone())));
            units = others;
            output = self.compile(&units, &[])?;
        }
    }

    /// Compiles with the costs of loops and asks for remarks. Neither is worth a file's timers, so if that
    /// fails it compiles again without them.
    fn compile_first(&self, units: &[&Unit]) -> Result<(Output, Listener)> {
        let listener = match self.has_only_marks || units.is_empty() {
            true => Listener::deaf(),
            false => Listener::start(&self.compiler.path, &self.compiler.invocation),
        };
        let flags = listener.flags();
        let output = self.compile(units, &flags)?;
        if output.status.success() || output.status.signal().is_some() {
            return Ok((output, listener));
        }
        let had_extras = self.staging.remove_costs()? || !flags.is_empty();
        let listener = Listener::deaf();
        Ok((if had_extras { self.compile(units, &[])? } else { output }, listener))
    }

    fn has_fortran_timers(&self, unit: &Unit, instrumented: &[&Unit]) -> bool {
        let came_with_timers = || {
            self.project
                .index_of(&unit.path)
                .is_some_and(|it| is_instrumented(self.project.files[it].source.text()))
        };
        unit.dialect.language.is_fortran()
            && (instrumented.iter().any(|it| it.position == unit.position) || came_with_timers())
    }

    fn compile(&self, units: &[&Unit], flags_for_remarks: &[String]) -> Result<Output> {
        let invocation = &self.compiler.invocation;
        let mut command = self.compiler.command();
        // The messages go through a pipe, where the compiler would not colour them.
        let wants_colour = std::io::stderr().is_terminal()
            && std::env::var("TERM").is_ok_and(|it| it != "dumb")
            && std::env::var_os("NO_COLOR").is_none();
        command.args(
            (wants_colour && matches!(self.family, Family::Gnu | Family::Clang))
                .then_some("-fdiagnostics-color=always"),
        );
        match units {
            [] => command.args(self.compiler.original_arguments),
            _ => command.args(self.staging.arguments(units)),
        };
        if invocation.units.iter().any(|unit| self.has_fortran_timers(unit, units)) {
            let has_flag = |part: &str| invocation.flags.iter().any(|flag| flag.contains(part));
            // The calls have implicit interfaces, and `ld -r` cannot merge an object that holds no machine
            // code.
            let silence = ["-Wno-implicit-interface", "-Wno-implicit-procedure"];
            command.args(
                silence.iter().filter(|flag| self.family == Family::Gnu && has_flag(&flag["-Wno-".len()..])),
            );
            command.args((has_flag("-flto") && invocation.goal() == Goal::Objects).then_some("-fno-lto"));
        }
        Ok(command.args(flags_for_remarks).args(&self.extra).stdin(Stdio::inherit()).output()?)
    }

    /// `given_up` is `None` if the compiler failed.
    fn finish(&self, units: &[&Unit], given_up: Option<&Vec<(&Unit, String)>>) -> Result<()> {
        let invocation = &self.compiler.invocation;
        for path in invocation.dependency_files() {
            self.staging.restore_dependencies(&path, &cache::include_folder()?)?;
        }
        let Some(given_up) = given_up else { return Ok(()) };
        if self.has_only_marks {
            given_up.iter().for_each(|(unit, cause)| warn_of_missing_marks(&unit.path, cause));
            return Ok(());
        }
        for (index, cause) in
            given_up.iter().filter_map(|(unit, cause)| Some((self.project.index_of(&unit.path)?, cause)))
        {
            note_failure(
                &self.project.files[index].name,
                &format!("it compiles only as it is. With timers: {cause}"),
            );
        }
        for unit in invocation
            .units
            .iter()
            .filter(|unit| invocation.goal() == Goal::Objects && self.has_fortran_timers(unit, units))
        {
            linking::make_self_sufficient(
                &invocation.object_of(unit),
                &self.compiler.builder()?.libraries()?,
            )?;
        }
        Ok(())
    }
}

fn first_error(messages: &[u8]) -> String {
    let plain = String::from_utf8_lossy(&strip_ansi_escapes::strip(messages)).into_owned();
    let is_error = |line: &&str| {
        ["error", "undefined", "unresolved"].iter().any(|word| line.to_lowercase().contains(word))
    };
    plain.lines().find(is_error).or(plain.lines().next()).unwrap_or("the compiler failed").trim().to_owned()
}
