//! How a stored run of `accview verify` is shown, and how its times are kept out of everything.

use serde_json::{Value, json};

use crate::lsp_client::Client;
use crate::support::{SMALL_C, Sandbox, assert_contains, eventually, region};

/// The stored sample is in `run`.
fn sample() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("cp -r \"$ROOT\"/tests/samples/verify-1 run");
    sandbox
}

/// Makes the sample the run with this number, as if it had been recorded in the sandbox.
fn record(sandbox: &Sandbox, number: u32) {
    sandbox.run(&format!(
        "cp -r run copy; sed -i \"s|/src/sample|$PWD|\" copy/run.json; mkdir -p .accview; \
        mv copy .accview/run-{number:04}"
    ));
}

#[test]
fn json_has_the_findings_and_the_bytes_and_no_times() {
    let sandbox = sample();
    let report = sandbox.json("accview report run --format json");
    assert_eq!((&report["simulated_device"], &report["complete"]), (&json!(true), &json!(true)));
    let finding = &report["findings"][1];
    assert_eq!(
        json!([
            finding["rule"],
            finding["line"],
            finding["related"][0]["file"],
            finding.get("fix").is_some()
        ]),
        json!(["stale-host-data", 11, "relax.c", true])
    );
    let data = region(&report, 5);
    assert_eq!(
        json!([data["bytes_to_device"], data["bytes_from_device"], data["calls"]]),
        json!([16000, 8000, 1])
    );
    let kernel = region(&report, 2);
    assert_eq!(kernel["device"]["launches"], 10);
    let times =
        [&kernel["inclusive_s"], &kernel["share"], &kernel["device"]["kernel_s"], &report["in_regions_s"]];
    assert!(times.into_iter().all(Value::is_null), "{report}");
    let verification = &report["verification"];
    assert_eq!(
        json!([
            verification["directives_reached"],
            verification["directives"],
            verification["unreached"][0]["line"]
        ]),
        json!([3, 4, 13])
    );
    assert_eq!(verification["traffic"][0]["to_device"]["needless_bytes"], 80000);

    let ordinary = sandbox.json("accview report \"$ROOT\"/tests/samples/run-3 --format json");
    assert_eq!(json!([ordinary["simulated_device"], ordinary["findings"]]), json!([false, null]));
}

#[test]
fn text_html_gcc_and_sarif_show_the_findings() {
    let sandbox = sample();
    let report = |format: &str| sandbox.run(&format!("accview report run --format {format}")).stdout;
    let text = report("text");
    for wanted in
        ["a[i] += b[i] + 1;", "3 of 4 directives reached", "main.c:13: acc update", "80.0 kB", "16.1 kB"]
    {
        assert_contains(&text, wanted);
    }
    assert!(!text.contains(" ms"), "{text}");
    assert_contains(&report("html"), "&lt;é𝛑&gt; %g\\n&quot;, <mark>a</mark>[7]");
    let gcc = report("gcc");
    assert_contains(&gcc, "main.c:11:25: warning: the host reads");
    assert_contains(&gcc, "relax.c:4:5: note: the device wrote it here");
    let sarif = sandbox.json("accview report run --format sarif");
    assert_eq!(sarif["runs"][0]["results"][1]["ruleId"], "stale-host-data");

    sandbox.run("rm run/sources.json");
    assert_eq!(report("gcc"), gcc);
    assert_contains(&report("text"), "is not at hand");
    let refused = sandbox.try_run("accview report \"$ROOT\"/tests/samples/run-3 --format sarif");
    assert_contains(&refused.stderr, "is a profile, and has no findings");
}

#[test]
fn names_and_messages_stay_text() {
    let sandbox = sample();
    sandbox
        .run(r#"sed -i -E 's/"(name|message|help|function)":"/&\\u001b[2J<script>/g' run/verification.json"#);
    for format in ["text", "gcc"] {
        assert!(!sandbox.run(&format!("accview report run --format {format}")).stdout.contains('\x1b'));
    }
    // The page has one script of its own.
    assert_eq!(sandbox.run("accview report run --format html").stdout.matches("<script>").count(), 1);
}

#[test]
fn a_newer_damaged_or_missing_file_gets_a_clear_message() {
    for (damage, cause) in [
        ("sed -i 's/\"version\":1/\"version\":2/'", "a newer accview wrote"),
        ("truncate -s 200", "verification.json is damaged"),
        ("sed -i 's/\"end_line\":8/\"end_line\":99999999999/'", "past those of any file"),
        ("rm", "ended before it stored its findings"),
    ] {
        let ran =
            sample().try_run(&format!("{damage} run/verification.json; accview report run --format gcc"));
        assert_eq!(ran.code, Some(2));
        assert_contains(&ran.stderr, cause);
    }
}

#[test]
fn its_times_are_neither_exported_nor_compared() {
    let sandbox = sample();
    let exports =
        ["csv", "folded", "tau", "apex", "trace", "otf2"].map(|it| format!("report run --format {it}"));
    for command in exports.into_iter().chain(["diff run run --force".to_owned()]) {
        let ran = sandbox.try_run(&format!("accview {command}"));
        assert_eq!((ran.code, ran.stdout.as_str()), (Some(2), ""));
        assert_contains(&ran.stderr, "is a run of `accview verify`");
    }
    assert!(accinst_driver::run::pin(Some(&sandbox.path("run"))).is_err());

    sandbox.run("mkdir .accview; cp -r \"$ROOT\"/tests/samples/run-2/before .accview/run-0001");
    sandbox.run("cp -r \"$ROOT\"/tests/samples/run-2/after .accview/run-0003");
    let wanted = sandbox.json("accview diff 1 3 --format json");
    // With no regions and the same command, it would pass for a run of the same program.
    sandbox.run("sed -i 's/relax/solver/' run/run.json; rm run/verification.json");
    [2, 4].into_iter().for_each(|number| record(&sandbox, number));
    assert_eq!(sandbox.json("accview diff --format json"), wanted);
}

#[test]
fn the_editor_shows_the_findings_of_unchanged_files_and_keeps_its_times() {
    let sandbox = sample();
    let texts = sandbox.json("cat run/sources.json");
    let [main, relax] = ["main.c", "relax.c"].map(|name| texts[name].as_str().unwrap());
    [("main.c", main), ("relax.c", relax), ("a.c", SMALL_C)].iter().for_each(|it| sandbox.write(it.0, it.1));
    sandbox.run("accview run a.c");
    let verified = |all: Value| -> Vec<Value> {
        all.as_array().unwrap().iter().filter(|it| it["source"] == "accview verify").cloned().collect()
    };
    let mut client = Client::start(&sandbox, "utf-16");
    assert!(verified(client.open("main.c", main)).is_empty());

    record(&sandbox, 2);
    let found =
        eventually("the findings", || Some(verified(client.diagnostics())).filter(|it| !it.is_empty()));
    assert_eq!(found[1]["range"]["start"], json!({"line": 10, "character": 25}));
    assert_contains(found[1]["relatedInformation"][0]["location"]["uri"].as_str().unwrap(), "/relax.c");
    assert!(verified(client.change("main.c", &[json!({"text": format!("\n{main}")})])).is_empty());
    assert_eq!(verified(client.change("main.c", &[json!({"text": main})])), found);

    client.open("a.c", SMALL_C);
    assert_contains(&client.ask("inlayHint", "a.c", 0, 0).to_string(), "3 calls");
}
