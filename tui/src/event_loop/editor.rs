//! Opens the user's editor at a line.

use std::ffi::OsString;
use std::fs::File;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::listing::Listing;

/// `line` counts in the listing, which the file may have moved on from.
pub(super) fn edit(listing: &Listing, line: usize) -> Result<()> {
    let path = std::path::absolute(&listing.path)?;
    let now = std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let line = listing.line_in(&String::from_utf8_lossy(&now), line);
    let set = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
    let editor = set("VISUAL").or_else(|| set("EDITOR")).unwrap_or("vi".to_owned());
    // The variable may hold options, so the shell reads it. The path is only ever an argument.
    let mut command = Command::new("/bin/sh");
    command.args(["-c", &format!("{editor} \"$@\""), "sh"]).args(arguments(&editor, &path, line));
    // Our own input may be the program's.
    if let Ok(terminal) = File::open("/dev/tty") {
        command.stdin(terminal);
    }
    let status = command.status().context("cannot run /bin/sh")?;
    ensure!(status.success(), "`{editor}` failed ({status}); set EDITOR to your editor");
    Ok(())
}

fn arguments(editor: &str, path: &Path, line: usize) -> Vec<OsString> {
    let mut place = path.as_os_str().to_owned();
    place.push(format!(":{line}"));
    match editor.split_whitespace().next().and_then(|program| program.rsplit('/').next()) {
        Some("code" | "code-insiders" | "codium" | "cursor") => vec!["--goto".into(), place],
        Some("hx" | "subl" | "zed") => vec![place],
        _ => vec![format!("+{line}").into(), path.into()],
    }
}
