//! The tutorial's commands and edits, with the output that it promises, and the hook and the workflow of
//! docs/ci.md.

use serde_json::Value;

use crate::support::{Sandbox, assert_contains};

/// The tutorial puts this before a block of output that has times, which differ from run to run.
const TIMES_VARY: &str = "<!-- Times vary. -->";

fn example() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("cp \"$ROOT\"/examples/heat/{Makefile,*.[ch]} .");
    sandbox
}

/// Makes an edit as a reader would. It is a diff under the line `--- FILE`, and must fit one place only.
fn make_edit(sandbox: &Sandbox, edit: &str) {
    let (heading, lines) = edit.split_once('\n').unwrap();
    let file = heading.strip_prefix("--- ").unwrap();
    let without = |sign: char| -> String {
        lines.split_inclusive('\n').filter(|line| !line.starts_with(sign)).map(|line| &line[1..]).collect()
    };
    let (text, before, after) = (sandbox.read(file), without('+'), without('-'));
    assert_eq!(text.matches(&before).count(), 1, "{edit}");
    sandbox.write(file, text.replace(&before, &after));
}

/// The words of a line that a faster or a busier machine does not change, such as `plate.c:11`.
fn steady_words(line: &str) -> impl Iterator<Item = &str> {
    let is_figure = |word: &str| word.contains(|c: char| c.is_ascii_digit()) && !word.contains(".c:");
    line.split_whitespace().filter(move |word| !is_figure(word) && !["s", "ms", "us", "ns"].contains(word))
}

fn assert_printed_but_for_figures(printed: &str, promised: &str) {
    let is_there = printed.lines().any(|line| steady_words(line).eq(steady_words(promised)));
    assert!(is_there, "nothing like {promised:?} in:\n{printed}");
}

#[test]
fn each_command_prints_what_the_tutorial_says() {
    let sandbox = example();
    let pieces: Vec<&str> = include_str!("../../docs/tutorial.md").split("```").collect();
    let (mut printed, mut edits, mut promises) = (String::new(), 0, 0);
    for pair in pieces.chunks_exact(2) {
        let (prose, block) = (pair[0], pair[1]);
        match block.split_once('\n').unwrap() {
            ("sh", commands) => {
                let ran = sandbox.try_run(&format!("exec 2>&1\n{commands}"));
                let status = i32::from(commands.contains("# exits with 1"));
                assert_eq!(ran.code, Some(status), "{commands}{}", ran.stdout);
                printed = ran.stdout;
            }
            ("diff", edit) => {
                make_edit(&sandbox, edit);
                edits += 1;
            }
            ("text", lines) => {
                let check =
                    if prose.contains(TIMES_VARY) { assert_printed_but_for_figures } else { assert_contains };
                promises += lines.lines().inspect(|line| check(&printed, line)).count();
            }
            (language, _) => panic!("the test cannot follow a block of {language:?}"),
        }
    }
    assert!(edits >= 4 && promises >= 40, "{edits} edits and {promises} lines of output");
    assert_contains(&sandbox.read("heat.html"), "acc data");
}

#[test]
fn the_hook_stops_a_commit_whose_finding_is_in_a_file_that_is_not_staged() {
    let sandbox = Sandbox::new();
    let settings = "export GIT_CONFIG_GLOBAL=$PWD/gitconfig PRE_COMMIT_HOME=$PWD/store; exec 2>&1";
    sandbox.write("gitconfig", "[user]\nname = test\nemail = test@example.org\n");
    sandbox.run(&format!(
        "{settings}
        git init -q hooks; cp \"$ROOT/.pre-commit-hooks.yaml\" hooks
        git -C hooks add .; git -C hooks commit -qm hook"
    ));
    let commit = sandbox.run("git -C hooks rev-parse HEAD").stdout;
    let page = include_str!("../../docs/ci.md");
    let config = page.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
    let config = config.replace("URL", sandbox.path("hooks").to_str().unwrap());
    sandbox.write("app/.pre-commit-config.yaml", config.replace("COMMIT", commit.trim()));
    sandbox.write(
        "app/main.c",
        "void clear(void);\ndouble a[9];\nint main(void) {\n#pragma acc enter data create(a)\n  clear();\n\
         #pragma acc exit data delete(a)\n}\n",
    );
    sandbox.write(
        "app/clear.c",
        "extern double a[9];\nvoid clear(void) {\n#pragma acc parallel loop present(a)\n\
         for (int i = 0; i < 9; i++) a[i] = 0;\n}\n",
    );
    let first =
        format!("{settings}; cd app; git init -q; pre-commit install; git add .; git commit -m right");
    assert_contains(&sandbox.run(&first).stdout, "Passed");

    sandbox.write("app/main.c", "void clear(void);\ndouble a[9];\nint main(void) { clear(); }\n");
    let second = sandbox.try_run(&format!("{settings}; cd app; git commit -am wrong"));
    assert_eq!(second.code, Some(1), "{}", second.stdout);
    assert_contains(&second.stdout, "warning[not-present]");
    assert_contains(&second.stdout, "--> clear.c:3:");
}

#[test]
fn the_workflow_fails_on_a_warning_and_leaves_sarif_with_paths_from_the_top() {
    let sandbox = example();
    sandbox.run("mkdir 'my src'; mv *.[ch] 'my src'");
    let steps = include_str!("../../examples/github-workflow.yml").lines();
    let check = steps.filter_map(|line| line.trim().strip_prefix("run: ")).next_back().unwrap();
    assert_eq!(sandbox.try_run(check).code, Some(1));
    let sarif: Value = serde_json::from_str(&sandbox.read("accinst.sarif")).unwrap();
    let results = sarif["runs"][0]["results"].as_array().unwrap();
    let race = results.iter().find(|result| result["ruleId"] == "missing-reduction").unwrap();
    assert_eq!(race["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "my%20src/probe.c");
}
