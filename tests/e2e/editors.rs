//! The editors' own tests, in real Neovim and in real code-server. `scripts/setup` installs both.

use crate::support::Sandbox;

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("cp \"$ROOT\"/tests/editor/* .");
    sandbox
}

#[test]
fn neovim_shows_findings_fixes_completions_hovers_and_times() {
    project()
        .run("XDG_STATE_HOME=$PWD/.state nvim --clean -i NONE -l \"$ROOT/editors/nvim/test/editor.lua\"");
}

#[test]
fn vscode_shows_findings_fixes_completions_hovers_and_times() {
    project().run(
        "flock \"$ROOT/editors/vscode/package.json\" npm run --silent \
        --prefix \"$ROOT/editors/vscode\" package; node \"$ROOT/editors/vscode/test/editor.test.mjs\"",
    );
}

#[test]
fn neovim_takes_no_home_folder_for_a_project_and_reads_its_setting_late() {
    Sandbox::new().run(
        "HOME=$PWD XDG_STATE_HOME=$PWD/.state \
        nvim --clean -i NONE -l \"$ROOT/editors/nvim/test/project.lua\"",
    );
}
