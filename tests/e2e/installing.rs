//! The commands, installed away from the checkout.

use crate::support::{Sandbox, assert_contains};

/// Runs the demo from `./read only/bin` as a user who owns only an empty home, with eight runs filling its
/// cache at once.
fn run_as_an_ordinary_user(sandbox: &Sandbox) {
    sandbox.write(
        "demo",
        "for n in 1 2 3 4 5 6 7 8; do (mkdir $n; cd $n; accview run --demo -- 3 &> log; accview report \
            --format csv) & done; wait",
    );
    let ran = sandbox.run(
        "chmod a+rx .; chmod -R a+rX,a-w 'read only'; trap 'chmod -R u+w \"read only\"' EXIT; mkdir -m 777 \
            home
         user=(); ((EUID)) || user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
         env -i -C home HOME=\"$PWD/home\" PATH=\"$PWD/read only/bin:/usr/bin:/bin\" \
             OMP_NUM_THREADS=1 \"${user[@]}\" bash ../demo",
    );
    assert_eq!(
        ran.stdout.matches("omp parallel for,sweep,3,").count(),
        8,
        "{}{}",
        ran.stdout,
        sandbox.read("home/1/log")
    );
    assert_eq!(
        sandbox
            .run(
                "ls -A home/.cache/accinst/* | grep -c '^collector-so'; ! ls -A \
        home/.cache/accinst/* | grep tmp"
            )
            .stdout,
        "1\n"
    );
}

#[test]
fn an_install_from_git_works_with_the_repository_gone() {
    let sandbox = Sandbox::new();
    // An unoptimised build in a folder that lasts keeps this quick.
    let install = "mkdir repository; git -C \"$ROOT\" ls-files -z --cached --others --exclude-standard | \
        tar -C \"$ROOT\" --null --ignore-failed-read -T - -c | tar -C repository -x
         cd repository; git init -q; git add .; git -c user.name=test -c user.email=test@example.org commit \
             -qm test; cd ..
         export CARGO_HOME=$PWD/cargo; mkdir cargo; ln -s \"$REAL_HOME\"/{registry,config.toml} cargo
         cargo install --quiet --locked --debug --git \"file://${PWD// /%20}/repository\" --root 'read \
             only' --target-dir \"$TARGET\"
         rm -rf repository cargo; ls 'read only/bin'";
    let home = std::env::var("CARGO_HOME").unwrap_or(std::env::var("HOME").unwrap() + "/.cargo");
    let output = sandbox
        .command(install)
        .env("REAL_HOME", home)
        .env("TARGET", concat!(env!("CARGO_TARGET_TMPDIR"), "/install"))
        .output()
        .unwrap();
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        "accinst\nacclsp\naccview\n",
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    run_as_an_ordinary_user(&sandbox);
}

#[test]
fn the_release_archive_works_unpacked_and_through_easybuild() {
    let sandbox = Sandbox::new();
    sandbox.run(
        "flock \"$ROOT/editors/vscode/package.json\" \"$ROOT/scripts/release\" \
        dist \"$(dirname \"$(which accinst)\")\"; test -s dist/accinst-*.vsix",
    );
    sandbox.run("mkdir 'read only'; tar -C 'read only' --strip-components=1 -xf dist/*.tar.gz");
    let page = sandbox.run(
        "cd 'read only/share'; test -s doc/accinst/LICENSE -a -s \
        accinst/nvim/lsp/acclsp.lua; man --warnings -l man/man1/accview.1",
    );
    assert_contains(&page.stdout, "--strategy");
    assert_eq!(page.stderr, "");
    let completes = "source 'read only/share/bash-completion/completions/accview'; COMP_WORDS=(accview tu) \
        COMP_CWORD=1; _accview accview tu accview; echo $COMPREPLY";
    assert_eq!(sandbox.run(completes).stdout, "tune\n");
    run_as_an_ordinary_user(&sandbox);

    let tools = std::env::var("EB_FOLDER").expect("EB_FOLDER names the folder of eb; run scripts/test");
    // EasyBuild takes no blank in a path.
    let said = sandbox.run(&format!(
        "site=$(mktemp -d); trap 'rm -rf $site' EXIT; cp dist/* $site; cd $site; export \
            PATH='{tools}':/usr/bin:/bin
         source /usr/share/modules/init/bash
         export EASYBUILD_MODULES_TOOL=EnvironmentModules EASYBUILD_MODULE_SYNTAX=Tcl \
             EASYBUILD_ALLOW_USE_AS_ROOT_AND_ACCEPT_CONSEQUENCES=1
         eb --check-style *.eb; eb --prefix $site --enforce-checksums *.eb; module use $site/modules/all; \
             module load accinst; which accview"
    ));
    assert_contains(&said.stdout, "/software/accinst/0.1.0/bin/accview");
}
