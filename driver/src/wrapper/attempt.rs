//! Compiles the instrumented copies, and goes back to the originals of those that fail.

use std::ffi::OsString;
use std::io::{IsTerminal, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Output, Stdio};

use accinst_instrumentor::is_instrumented;
use anyhow::Result;
use bstr::ByteSlice;

use super::additions;
use super::causes::why_timers_fail;
use super::staging::Staging;
use super::verifying::warn_of_missing_marks;
use super::{Compiler, linking};
use crate::cache;
use crate::vectorisation::Listener;
use accinst_project::arguments::{Goal, Unit};
use accinst_project::units::Units;

pub(super) struct Attempts<'a> {
    pub(super) compiler: &'a Compiler<'a>,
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
        let has_other_warnings = additions::timers_change_warnings(&self.compiler.invocation);
        let original = has_other_warnings.then(|| self.compile(&[], &[])).transpose()?;
        if let Some(failure) = original.as_ref().filter(|it| !it.status.success()) {
            std::io::stdout().write_all(&failure.stdout)?;
            std::io::stderr().write_all(&failure.stderr)?;
            return Ok(failure.status);
        }
        let (mut output, listener) = self.compile_first(&units)?;
        loop {
            let shown = original.as_ref().filter(|_| output.status.success()).unwrap_or(&output);
            let messages = self.staging.restore_paths(&shown.stderr, str::to_owned);
            if output.status.success() || output.status.signal().is_some() || units.is_empty() {
                std::io::stdout().write_all(&self.restored_stdout(output.stdout))?;
                std::io::stderr().write_all(&messages)?;
                if output.status.success() && !self.has_only_marks {
                    listener.keep(self.project, self.staging.timed_files(), &self.compiler.invocation);
                }
                self.finish(&units, output.status.success().then_some(&given_up))?;
                return Ok(output.status);
            }
            let cause = why_timers_fail(self.compiler, &messages);
            let is_named = |unit: &&Unit| messages.contains_str(unit.path.as_os_str().as_bytes());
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

    /// Other output may be an object, which must stay as it is.
    fn restored_stdout(&self, stdout: Vec<u8>) -> Vec<u8> {
        match self.compiler.invocation.prints_dependencies() {
            true => self.staging.restore_dependencies(&stdout, &cache::include_folder().unwrap_or_default()),
            false => stdout,
        }
    }

    /// Compiles with the costs of loops and asks for remarks. Neither is worth a file's timers, so if that
    /// fails it compiles again without them.
    fn compile_first(&self, units: &[&Unit]) -> Result<(Output, Listener)> {
        let listener = match self.has_only_marks || units.is_empty() {
            true => Listener::deaf(),
            false => Listener::start(&self.compiler.invocation),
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
            (wants_colour && invocation.family.has_gccs_file_options())
                .then_some("-fdiagnostics-color=always"),
        );
        match units {
            [] => command.args(self.compiler.original_arguments),
            _ => command.args(self.staging.arguments(units)),
        };
        if invocation.units.iter().any(|unit| self.has_fortran_timers(unit, units)) {
            command.args(additions::flags_for_fortran_timers(invocation));
        }
        Ok(command.args(flags_for_remarks).args(&self.extra).stdin(Stdio::inherit()).output()?)
    }

    /// `given_up` is `None` if the compiler failed.
    fn finish(&self, units: &[&Unit], given_up: Option<&Vec<(&Unit, String)>>) -> Result<()> {
        let invocation = &self.compiler.invocation;
        for path in invocation.dependency_files() {
            let Ok(old) = std::fs::read(&path) else { continue };
            let restored = self.staging.restore_dependencies(&old, &cache::include_folder()?);
            if restored != old {
                std::fs::write(path, restored)?;
            }
        }
        let Some(given_up) = given_up else { return Ok(()) };
        if self.has_only_marks {
            given_up.iter().for_each(|(unit, cause)| warn_of_missing_marks(&unit.path, cause));
            return Ok(());
        }
        for (index, cause) in
            given_up.iter().filter_map(|(unit, cause)| Some((self.project.index_of(&unit.path)?, cause)))
        {
            self.compiler.note_failure(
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
