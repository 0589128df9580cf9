//! Finds out whose compiler a command is, which may take running it.

use std::path::Path;

use super::{Toolchain, name_of, unwrapped};

const CRAY_WRAPPERS: [&str; 3] = ["cc", "CC", "ftn"];
const MOST_WRAPPERS: usize = 3;

/// Looks through links, and through MPI's and Cray's wrappers. It asks the compiler only if no name tells.
pub(crate) fn identify(compiler: &Path) -> Option<Toolchain> {
    behind(compiler, MOST_WRAPPERS)
}

fn behind(compiler: &Path, most_wrappers: usize) -> Option<Toolchain> {
    let name = name_of(compiler);
    let said = |option: &str| {
        let output = unwrapped(compiler).arg(option).stdin(std::process::Stdio::null()).output().ok()?;
        Some(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
    };
    let in_cray_environment = || {
        let is_wrapper = CRAY_WRAPPERS.contains(&name.as_str()) && compiler.with_file_name("ftn").exists();
        Toolchain::in_cray_environment(&name, &std::env::var("PE_ENV").ok().filter(|_| is_wrapper)?)
    };
    let behind_mpi = || {
        let shown = (name.starts_with("mpi") && most_wrappers > 0).then(|| said("-show"))??;
        let inner = shown.split_whitespace().next()?;
        behind(&which::which(inner).unwrap_or(inner.into()), most_wrappers - 1)
    };
    Toolchain::named(&name)
        .or_else(in_cray_environment)
        .or_else(behind_mpi)
        .or_else(|| Toolchain::named(&name_of(&compiler.canonicalize().ok()?)))
        .or_else(|| Toolchain::with_banner(&name, || said("--version")))
}
