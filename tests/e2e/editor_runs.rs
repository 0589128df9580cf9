//! Which runs `acclsp` finds, and its list of their hot spots.

use serde_json::{Value, json};

use crate::lsp_client::Client;
use crate::support::{SMALL_C, Sandbox, assert_contains, eventually};

/// The region at line 5 takes the time, and lies in the one at line 3.
const NESTED: &str = "#include <unistd.h>\nint main(void) {\n#pragma omp parallel num_threads(2)\n  {
#pragma omp for\n    for (int i = 0; i < 2; i++)\n      usleep(300000);\n  }\n}\n";

const STALE: &str =
    "int main(void) {\n  int a[9] = {0};\n#pragma acc data copyin(a)\n  {\n#pragma acc parallel loop
    for (int i = 0; i < 9; i++)\n      a[i] = 1;\n  }\n  volatile int k = 1;\n  return a[k];\n}\n";

fn hints(client: &mut Client, name: &str) -> Vec<String> {
    let all = client.ask("inlayHint", name, 0, 0);
    let labels = all.as_array().unwrap().iter().map(|it| it["label"].as_str().unwrap().to_owned());
    labels.filter(|label| label.contains(" call")).collect()
}

#[test]
fn times_outlast_the_run_of_another_program_and_are_found_wherever_the_run_is() {
    let (sandbox, elsewhere) = (Sandbox::with(&[("a.c", SMALL_C), ("b.c", NESTED)]), Sandbox::new());
    sandbox.run("accview run --no-sample a.c; accview run --no-sample b.c");
    let mut client = Client::start(&sandbox, "utf-16");
    client.open("a.c", SMALL_C);
    assert!(hints(&mut client, "a.c")[0].ends_with(" 3 calls"));

    for (calls, command) in [
        (2, "cd \"$ELSEWHERE\"; accview run --no-sample -o kept \"$OLDPWD/a.c\""),
        (4, "mkdir -p cases/small/one; cd cases/small/one; accview run --no-sample ../../../a.c"),
    ] {
        let text = SMALL_C.replace("team() + team() + team()", &vec!["team()"; calls].join(" + "));
        sandbox.write("a.c", &text);
        client.change("a.c", &[json!({ "text": text })]);
        sandbox.run(&format!("ELSEWHERE='{}'; {command}", elsewhere.path("").display()));
        let wanted = format!(" {calls} calls");
        eventually(command, || hints(&mut client, "a.c")[0].ends_with(&wanted).then_some(()));
    }
}

#[test]
fn a_hint_has_the_time_that_its_share_is_of_and_hot_spots_follow_their_lines() {
    let sandbox = Sandbox::with(&[("a.c", NESTED)]);
    sandbox.run("accview run a.c");
    let mut client = Client::start(&sandbox, "utf-16");
    let first_line = |run: &Value| run["groups"][0]["spots"][0]["location"]["range"]["start"]["line"].clone();
    let run = client.command("accinst.hotSpots");
    let regions = &run["groups"][0];
    assert_eq!(
        (&regions["title"], &regions["spots"][0]["name"]),
        (&json!("Regions"), &json!("omp for in main"))
    );
    assert_eq!(
        (first_line(&run), &regions["spots"][0]["location"]["uri"]),
        (json!(4), &json!(client.uri("a.c")))
    );

    client.open("a.c", &format!("// A new line.\n{NESTED}"));
    assert_eq!(first_line(&client.command("accinst.hotSpots")), 5);
    let (hints, wall_s) = (hints(&mut client, "a.c"), sandbox.report()["wall_s"].as_f64().unwrap());
    assert_contains(&hints[0], " itself · ");
    for hint in hints {
        let words: Vec<&str> = hint.split([' ', '%']).collect();
        let unit =
            [("s", 1.0), ("ms", 1e-3), ("us", 1e-6), ("ns", 1e-9)].into_iter().find(|it| it.0 == words[1]);
        let seconds = words[0].parse::<f64>().unwrap() * unit.unwrap().1;
        let share: f64 = hint.split(" · ").nth(1).unwrap().trim_end_matches('%').parse().unwrap();
        assert!((100.0 * seconds / wall_s - share).abs() < 1.0, "{hint} of {wall_s} s");
    }
}

#[test]
fn the_findings_of_verify_reach_closed_files_and_outlast_the_run_of_another_program() {
    let right = STALE.replace("copyin", "copy").replace("a[k]", "a[k] - 1");
    let sandbox = Sandbox::with(&[("a.c", STALE), ("b.c", &right)]);
    sandbox.run("! accview verify -o results a.c; accview verify b.c");
    let mut client = Client::start(&sandbox, "utf-16");
    let is_verified = |all: &Value| all.to_string().contains("accview verify");
    client.published("a.c", is_verified);
    sandbox.write("a.c", right);
    client.published("a.c", |all| *all == json!([]));
}

#[test]
fn a_hot_spot_is_stale_once_its_region_has_changed() {
    let sandbox = Sandbox::with(&[("a.c", NESTED)]);
    sandbox.run("accview run --no-sample a.c");
    let mut client = Client::start(&sandbox, "utf-16");
    for (text, is_stale) in
        [(NESTED.replace("  }\n", "  }\n  return 0;\n"), false), (NESTED.replace("300000", "1"), true)]
    {
        sandbox.write("a.c", &text);
        let spots = client.command("accinst.hotSpots")["groups"][0]["spots"].take();
        for spot in [&spots[0], &spots[1]] {
            assert_eq!(spot["figures"].as_str().unwrap().ends_with(" · stale"), is_stale, "{spot}\n{text}");
        }
    }
}

#[test]
fn a_folder_that_a_link_leads_to_keeps_the_name_that_the_editor_has_for_it() {
    let (sandbox, real) = (Sandbox::new(), Sandbox::with(&[("a.c", STALE)]));
    real.run("! accview verify a.c");
    sandbox.run(&format!("ln -s '{}' link", real.path("").display()));
    let mut client = Client::start(&sandbox, "utf-16");
    let [removed, added] = ["", "link"].map(|name| json!([{ "uri": client.uri(name), "name": name }]));
    client.notify(
        "workspace/didChangeWorkspaceFolders",
        json!({ "event": { "added": added, "removed": removed } }),
    );
    client.published("link/a.c", |all| all.to_string().contains("accview verify"));

    // Once a new file is saved, it is still known to be open.
    let misspelt = "void g() {\n#pragma omp barier\n}\n";
    client.open("link/new.c", misspelt);
    real.write("new.c", misspelt);
    client.command("accinst.projectFindings");
    real.write("last.c", misspelt);
    client.published("link/last.c", |all| *all != json!([]));
    assert!(!client.has_unread("/new.c\"}"), "its diagnostics came without a version");
}
