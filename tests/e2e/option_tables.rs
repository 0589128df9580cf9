//! The tables of options, against what real compilers' help says of each option.

use accinst_project::arguments::Invocation;
use accinst_project::compilers::Toolchain;

use crate::support::Sandbox;

/// Fails for each option that the table reads differently. `with_value` and `alone` are scripts that print
/// the options whose value is the next argument, and those that have none.
#[track_caller]
pub(crate) fn check_table(compiler: &str, with_value: &str, alone: &str) {
    let takes = |option: &str, argument: &str| {
        let invocation = Invocation::parse(&[option.into(), argument.into()], Toolchain::named(compiler));
        invocation.options[0].positions.len() == 2
    };
    let listed = |script: &str| {
        let options: Vec<String> = Sandbox::new().run(script).stdout.lines().map(str::to_owned).collect();
        assert!(options.len() >= 10, "{script} gives only {options:?}");
        options
    };
    let missed: Vec<String> = listed(with_value).into_iter().filter(|it| !takes(it, "value")).collect();
    let greedy: Vec<String> = listed(alone).into_iter().filter(|it| takes(it, "a.c")).collect();
    assert_eq!((missed, greedy), (Vec::new(), Vec::new()), "{compiler}");
}

/// For a compiler that lists its options as Clang does.
#[track_caller]
pub(crate) fn check_clangs_table(compiler: &str, help: &str) {
    let options = |pattern: &str| format!("{help} | sed -nE 's/^  (-[A-Za-z_-]+){pattern}/\\1/p'");
    check_table(compiler, &options(" <.*"), &options("( +[A-Z].*)?$"));
}

#[test]
fn gccs_table_agrees_with_its_help() {
    let options = |class: &str| format!("gcc --help={class} | sed -nE 's/^  (-[A-Za-z_-]+)([< ].*)?$/\\1/p'");
    // The help has the forms that the driver hands to the front end, where these have gained a file.
    let without_front_ends = "grep -vxE -e '-M?MD|--write-(user-)?dependencies'";
    check_table(
        "gcc",
        &format!("{} | {without_front_ends}", options("separate")),
        &format!("{}; {}", options("common,^separate,^joined"), options("fortran,^separate,^joined")),
    );
}

#[test]
fn llvms_tables_agree_with_their_help() {
    check_clangs_table("clang", "clang-19 --help");
    check_clangs_table("flang", "flang-new-19 --help");
}
