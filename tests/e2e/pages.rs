//! The HTML pages in Chromium. The checks themselves are in `editors/vscode/test/page.mjs`.

use serde_json::{Value, json};

use crate::support::{SMALL_C, Sandbox, assert_contains};

fn in_chromium(sandbox: &Sandbox, checks: &str, files: &str) {
    let tools = std::env::var("XDG_CACHE_HOME").unwrap_or(std::env::var("HOME").unwrap() + "/.cache");
    sandbox.run(&format!(
        "AXE='{tools}/accinst-tools/node/node_modules/axe-core/axe.min.js' \
         node \"$ROOT/editors/vscode/test/page.mjs\" {checks} {files}"
    ));
}

/// The region on line N has 2^N calls. The first takes over a second, so the times differ in their units.
fn fourteen_regions() -> String {
    let region = |line: u32| {
        let microseconds = [600_000, 50_000].get(line as usize - 1).unwrap_or(&0);
        format!(
            "for (int i = 0; i < {}; i++) {{ \
             _Pragma(\"omp parallel num_threads(1)\") nap({microseconds}); }}\n",
            1 << line
        )
    };
    "int usleep(unsigned); void nap(int it) { if (it) usleep(it); } int main(void) { ".to_owned()
        + &(1..=14).map(region).collect::<String>()
        + "} /* </div><script>alert(1)</script><img src=x> */\n"
}

#[test]
fn a_profile_sorts_filters_and_zooms_and_reads_without_scripts() {
    let sandbox = Sandbox::with(&[("<u>a.c", &fourteen_regions())]);
    sandbox.run("accview run --no-sample '<u>a.c' -- '</title><svg>'; rm '<u>a.c'");
    sandbox.run("accview report --format html -o a.html");
    in_chromium(&sandbox, "tables,flame,withoutScripts,policy,looks", "a.html");
}

#[test]
fn the_pages_of_ranks_and_of_a_study_fit_and_can_be_read() {
    let name = "a_file_whose_name_is_much_too_long_for_the_width_of_a_telephone.c";
    let sandbox = Sandbox::with(&[(name, SMALL_C)]);
    sandbox.run(&format!(
        "accview report \"$ROOT\"/tests/samples/run-4 --format html -o ranks.html
         accview scale --threads 1,2 --repeat 1 --format html -o study.html {name}
         accview run --memory {name}; accview report --format html -o memory.html"
    ));
    for title in ["Hot lines", "Functions", "MPI", "Ranks"] {
        assert_contains(&sandbox.read("ranks.html"), &format!("<h2>{title}</h2>"));
    }
    assert_contains(&sandbox.read("memory.html"), "<h2>Memory</h2>");
    in_chromium(&sandbox, "looks", "ranks.html study.html memory.html");
}

#[test]
fn each_severity_of_a_verified_run_has_its_own_colour() {
    let sandbox = Sandbox::new();
    sandbox.run("cp -r \"$ROOT\"/tests/samples/verify-1 run");
    let mut stored: Value = serde_json::from_str(&sandbox.read("run/verification.json")).unwrap();
    let finding = stored["findings"][1].clone();
    let with = |severity| {
        let mut finding = finding.clone();
        finding["severity"] = json!(severity);
        finding
    };
    stored["findings"] = json!(["hint", "warning", "error"].map(with));
    sandbox.write("run/verification.json", stored.to_string());
    sandbox.run("accview report run --format html -o a.html");
    assert_contains(&sandbox.read("a.html"), "the host reads <code>a[7]</code>");
    in_chromium(&sandbox, "severities,looks", "a.html");
}

#[test]
fn the_times_of_a_throttled_region_are_marked_wherever_they_stand() {
    let source =
        "int main(void) {\n  for (int i = 0; i < 400000; i++) {\n#pragma omp critical\n    ;\n  }\n}\n";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    sandbox.run("accview run --throttle --no-sample a.c");
    assert_eq!(sandbox.report()["regions"][0]["estimated"], true);
    let page = sandbox.run("accview report --format html").stdout;
    assert_contains(&page, "omp critical a.c:3 in main: ~");
    assert_contains(&page, "Costliest region</dt><dd><strong>~");
    let row = page.split("<tbody>").nth(1).unwrap().split("</tr>").next().unwrap();
    assert_eq!(row.matches(">~").count(), 3, "{row}");
}

#[test]
fn thousands_of_regions_have_a_row_each_but_not_a_tile_each() {
    let sandbox = Sandbox::new();
    sandbox.run(
        "gcc -fopenmp \"$ROOT\"/benches/regions.c $(accinst flags --libs)
         accview run --no-sample -- ./a.out 5000 0",
    );
    let page = sandbox.run("accview report --format html").stdout;
    let regions = page.split("<tbody>").nth(1).unwrap().split("</tbody>").next().unwrap();
    assert_eq!(regions.matches("<tr>").count(), 5000);
    assert!(page.matches("class=\"call\"").count() <= 2001);
}

#[test]
fn a_race_and_a_hint_differ_in_the_source_of_a_profile() {
    let source = "int a[9], sum;\nint main(void) {\n#pragma omp parallel for\n\
        for (int i = 0; i < 9; i++) sum += i;\nfor (int step = 0; step < 99; step++) {\n\
        #pragma omp target teams distribute parallel for map(tofrom: a)\n\
        for (int i = 0; i < 9; i++) a[i]++;\n}\n}\n";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    let page = sandbox.run("accview run a.c; accview report --format html").stdout;
    assert_contains(&page, "warning</span> iterations that run at once");
    assert_contains(&page, "callout hint");
}

#[test]
fn a_page_warns_that_its_program_failed_or_was_killed() {
    let source = "#include <signal.h>\nint main(int count, char **words) {\n#pragma acc parallel\n;\n\
        if (count > 2) raise(SIGKILL);\nreturn count - 1;\n}\n";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    for (command, warning) in [
        ("run a.c", None),
        ("run a.c -- fail", Some("failed")),
        ("run a.c -- be killed", Some("was killed")),
        ("verify a.c -- fail", Some("failed")),
    ] {
        sandbox.try_run(&format!("accview {command}"));
        let page = sandbox.run("accview report --format html").stdout;
        let said = page.split("warning</span> the program ").nth(1).and_then(|it| it.split(',').next());
        assert_eq!(said, warning, "{command}");
    }
}

#[test]
fn source_text_cannot_reorder_or_hide_itself() {
    let source = "int main(void) {\n#pragma omp parallel\n\t; /* \u{202e}a\u{1b} */\n}\n";
    let page = Sandbox::with(&[("a.c", source)]).run("accview run a.c; accview report --format html").stdout;
    assert_contains(&page, "\t; /* \u{fffd}a\u{fffd} */");
}

#[test]
fn advice_keeps_a_link_with_its_brackets_and_starts_its_remedy_with_what_to_do() {
    let region = "#pragma omp parallel num_threads(2)\nusleep(200000 * omp_get_thread_num());\n";
    let source = format!("#include <omp.h>\n#include <unistd.h>\nint main(void) {{\n{region}{region}}}\n");
    let sandbox = Sandbox::with(&[("a.c", &source)]);
    let page = sandbox.run("accview run a.c; accview report --format html").stdout;
    assert_contains(&page, "<span class=\"word\">(<a class=\"place\"");
    let page = sandbox.run("accview report \"$ROOT\"/tests/samples/run-4 --format html").stdout;
    assert_contains(&page, "What to do: </strong>Lower OMP_NUM_THREADS");
}
