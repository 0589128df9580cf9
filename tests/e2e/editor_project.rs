//! `acclsp` checks the files that are not open, and follows edits from file to file.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::lsp_client::Client;
use crate::support::{Sandbox, assert_contains};

const MODULE: &str = "module work\n  real :: t\n  !$omp threadprivate(t)\nend module\n";

/// It has a race unless `t` is threadprivate.
const USER: &str = "subroutine s(a)\n  use work\n  real :: a(9)\n  !$omp parallel do\n  do i = 1, 9
    t = a(i)\n    a(i) = t * t\n  end do\nend\n";

const MAIN: &str = "void scale(double *a);\nint main(void) {\n  double a[9] = {0};
#pragma acc data copy(a)\n  {\n    a[0] = 1;\n    scale(a);\n  }\n  return a[1];\n}\n";
const SCALE: &str = "void scale(double *a) {\n#pragma acc parallel loop present(a[0:9])
  for (int i = 0; i < 9; i++)\n    a[i] *= 2;\n}\n";

const MISSPELT: &str = "void g() {\n#pragma omp barier\n}\n";

fn codes(diagnostics: &Value) -> Vec<&str> {
    diagnostics.as_array().unwrap().iter().map(|it| it["code"].as_str().unwrap()).collect()
}

fn without_threadprivate() -> String {
    MODULE.replace("!$omp threadprivate(t)", "")
}

#[test]
fn the_findings_of_a_folder_are_those_of_accinst_check() {
    let sandbox = Sandbox::with(&[
        ("pair/main.c", MAIN),
        ("pair/scale.c", SCALE),
        ("src/work.f90", &without_threadprivate()),
        ("src/user.f90", &USER.replace('\n', "\r\n")),
        (".hidden/a.h", "\u{feff}#pragma omp barier\n"),
        ("old/user.f90", USER),
        ("accinst.toml", "[check]\nexclude = [\"old\"]"),
    ]);
    sandbox.write("latin.c", b"void f() {\n#pragma omp /* \xe9 */ barier\n}\n");
    sandbox.run(
        "ln -s src link; mkdir .accview many; cp latin.c .accview; \
        cp \"$ROOT\"/checker/tests/cases/bad/acc-* many; \
        echo 'int main() {}' > many/a.c; touch pair/accinst.toml",
    );
    let of_command = sandbox.json("accinst check --format json || test $? = 1");
    let describe = |it: &Value| {
        let others = it["related"].as_array().unwrap().len();
        format!("{} {}:{} {} {others}", it["file"].as_str().unwrap(), it["line"], it["column"], it["rule"])
    };
    let expected: BTreeSet<String> = of_command.as_array().unwrap().iter().map(describe).collect();
    assert!(expected.len() > 25 && of_command.to_string().contains("scale.c"), "{expected:#?}");

    let mut client = Client::start(&sandbox, "utf-16");
    let summary = client.command("accinst.projectFindings");
    let mut found = BTreeSet::new();
    for file in summary["files"].as_array().unwrap() {
        let name = file["uri"].as_str().unwrap().strip_prefix(&client.uri("")).unwrap().to_owned();
        client.published(&name, |it| *it == file["diagnostics"]);
        found.extend(file["diagnostics"].as_array().unwrap().iter().map(|it| {
            let [line, column] =
                ["line", "character"].map(|key| it["range"]["start"][key].as_u64().unwrap() + 1);
            let others = it["relatedInformation"].as_array().map_or(0, Vec::len);
            format!("{name} {line}:{column} {} {others}", it["code"])
        }));
    }
    assert_eq!(found, expected);
}

#[test]
fn what_is_found_in_the_output_of_fypp_is_shown_in_its_template() {
    let template =
        "#:set clause = 'privat(n)'\nsubroutine s(n)\n!$omp parallel ${clause}$\n!$omp end parallel\nend\n";
    let sandbox = Sandbox::with(&[("a.fypp", template)]);
    sandbox.run("mkdir build; fypp -n a.fypp build/a.F90");
    let mut client = Client::start(&sandbox, "utf-16");
    let found = client.published("a.fypp", |it| codes(it) == ["unknown-clause"]);
    assert_eq!(found[0]["range"]["start"]["line"], 2);
    assert!(!client.has_unread("a.F90"));
}

#[test]
fn progress_begins_and_ends() {
    let sandbox = Sandbox::with(&[("work.f90", MODULE)]);
    let mut client =
        Client::start_with(&sandbox, json!({ "window": { "workDoneProgress": true } }), json!({}));
    let request = client.wait(|it| it["method"] == "window/workDoneProgress/create");
    client.send(&json!({ "jsonrpc": "2.0", "id": request["id"], "result": null }).to_string());
    assert_eq!(
        client.wait(|it| it["params"]["value"]["kind"] == "begin")["params"]["value"]["message"],
        "0 of 1 files"
    );
    assert_eq!(
        client.wait(|it| it["params"]["value"]["kind"] == "end")["params"]["token"],
        request["params"]["token"]
    );
}

#[test]
fn an_unsaved_edit_reaches_the_files_that_depend_on_it_until_it_is_thrown_away() {
    let second = USER.replace("subroutine s", "subroutine u");
    let sandbox = Sandbox::with(&[("work.f90", MODULE), ("closed.f90", USER), ("open.f90", &second)]);
    let mut client = Client::start(&sandbox, "utf-16");
    assert_eq!(client.open("open.f90", &second), json!([]));
    client.open("work.f90", MODULE);
    client.change("work.f90", &[json!({ "text": without_threadprivate() })]);
    for name in ["closed.f90", "open.f90"] {
        client.published(name, |it| codes(it) == ["missing-private"]);
    }
    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": client.uri("work.f90") } }));
    for name in ["closed.f90", "open.f90"] {
        client.published(name, |it| codes(it).is_empty());
    }
}

#[test]
fn files_that_come_change_and_go_on_disk_are_followed() {
    let sandbox =
        Sandbox::with(&[("open.f90", &USER.replace("use work", "use work\n  implicit none\n  integer i"))]);
    let mut client = Client::start(&sandbox, "utf-16");
    client.open("open.f90", &sandbox.read("open.f90").replace("parallel do", "parallel do private(tt)"));
    client.command("accinst.projectFindings");
    sandbox.write("new/work.f90", MODULE);
    client.published("open.f90", |it| codes(it) == ["undeclared-variable"]);

    sandbox.write("a.h", "#define CLAUSE private(t)\n");
    sandbox.write(
        "a.c",
        "#include \"a.h\"\nvoid f(int t, int *a) {\n#pragma omp parallel CLAUSE shared(t)\n;\n}\n",
    );
    client.published("a.c", |it| codes(it) == ["conflicting-sharing"]);
    sandbox.write("a.h", "#define CLAUSE private(a)\n");
    client.published("a.c", |it| codes(it).is_empty());
    sandbox.write("b.c", "void g() {\n#pragma omp barier\n}\n");
    client.published("b.c", |it| codes(it) == ["unknown-directive"]);
    sandbox.run("rm b.c");
    client.published("b.c", |it| codes(it).is_empty());
}

#[test]
fn a_finding_of_the_whole_program_links_its_files_stays_with_its_line_and_goes_when_it_is_mended() {
    let sandbox = Sandbox::with(&[("main.c", MAIN), ("scale.c", SCALE)]);
    let mut client = Client::start(&sandbox, "utf-16");
    client.open("scale.c", SCALE);
    let found = client.published("scale.c", |it| codes(it) == ["stale-device-data"]);
    assert_contains(&found[0]["relatedInformation"].to_string(), "/main.c");
    let line = found[0]["range"]["start"]["line"].as_u64().unwrap();
    let actions = client.ask("codeAction", "scale.c", line as usize, 0);
    assert_contains(&actions.to_string(), "Ignore stale-device-data here");

    let moved = client.change("scale.c", &[json!({ "text": format!("\n\n{SCALE}") })]);
    assert_eq!(moved[0]["range"]["start"]["line"], line + 2);
    client.open("main.c", &MAIN.replace("    scale(a)", "#pragma acc update device(a)\n    scale(a)"));
    client.published("scale.c", |it| codes(it).is_empty());
}

#[test]
fn a_closed_file_keeps_its_findings_and_an_instrumented_one_has_them_on_the_right_lines() {
    let sandbox = Sandbox::with(&[("work.f90", &without_threadprivate()), ("a.f90", USER)]);
    sandbox.run("accinst --in-place a.f90");
    let text = sandbox.read("a.f90");
    let mut client = Client::start(&sandbox, "utf-16");
    let found = client.published("a.f90", |it| codes(it) == ["missing-private"]);
    assert_contains(
        text.lines().nth(found[0]["range"]["start"]["line"].as_u64().unwrap() as usize).unwrap(),
        "t = a(i)",
    );
    client.open("a.f90", &text);
    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": client.uri("a.f90") } }));
    client.published("a.f90", |it| codes(it).is_empty());
    client.published("a.f90", |it| *it == found);
}

#[test]
fn with_the_setting_off_only_the_command_checks_the_project() {
    let sandbox = Sandbox::with(&[("a.c", "void g() {\n#pragma omp barier\n}\n"), ("b.c", "")]);
    sandbox.run("truncate -s 9M b.c");
    let mut client = Client::start_with(&sandbox, json!({}), json!({ "checkProject": false }));
    client.open("other.f90", MODULE);
    assert_eq!(client.command("accinst.hotSpots"), Value::Null);
    assert!(!client.has_unread("/a.c"));
    let summary = client.command("accinst.projectFindings");
    assert_eq!(
        (codes(&summary["files"][0]["diagnostics"]), &summary["filesChecked"]),
        (vec!["unknown-directive"], &json!(1))
    );
    assert_contains(summary["problems"][0].as_str().unwrap(), "b.c: it is larger than 8 MB");
}

#[test]
fn with_the_setting_off_a_finding_still_goes_when_it_is_mended() {
    let module = without_threadprivate();
    let files = [("main.c", MAIN), ("scale.c", SCALE), ("work.f90", &module), ("user.f90", USER)];
    let sandbox = Sandbox::with(&files);
    let mut client = Client::start_with(&sandbox, json!({}), json!({ "checkProject": false }));
    client.command("accinst.projectFindings");
    client.published("scale.c", |it| codes(it) == ["stale-device-data"]);
    client.published("user.f90", |it| codes(it) == ["missing-private"]);

    sandbox.write("new.c", MISSPELT);
    sandbox.write("work.f90", MODULE);
    client.published("user.f90", |it| codes(it).is_empty());
    client.command("accinst.hotSpots");
    assert!(!client.has_unread("/new.c") && !client.has_unread("/scale.c"));
    client.open("main.c", &MAIN.replace("    scale(a)", "#pragma acc update device(a)\n    scale(a)"));
    client.published("scale.c", |it| codes(it).is_empty());
}

#[test]
fn the_command_says_that_the_settings_are_broken() {
    let sandbox = Sandbox::with(&[("a.c", ""), ("b.c", ""), ("accinst.toml", "[check")]);
    let problems = Client::start(&sandbox, "utf-16").command("accinst.projectFindings")["problems"].take();
    assert_eq!(problems.as_array().unwrap().len(), 1, "{problems}");
    assert_contains(problems[0].as_str().unwrap(), "accinst.toml");
}

#[test]
fn a_change_that_keeps_the_time_of_a_file_is_noticed() {
    let sandbox = Sandbox::with(&[("a.c", MISSPELT), ("mended.txt", "")]);
    let mut client = Client::start(&sandbox, "utf-16");
    client.published("a.c", |it| codes(it) == ["unknown-directive"]);
    sandbox.run("touch -r a.c mended.txt; mv mended.txt a.c");
    client.published("a.c", |it| codes(it).is_empty());
}
