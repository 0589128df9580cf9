//! `acclsp`, over its protocol.

use std::cell::RefCell;

use proptest::prelude::*;
use proptest::test_runner::{Config, TestRng, TestRunner};
use serde_json::{Value, json};

use crate::lsp_client::Client;
use crate::support::{Sandbox, assert_contains, ending_of, eventually};

const SUM: &str = "subroutine sum_up(n, a, s)
  integer :: n, i
  real :: a(n), s, t
  !$omp parallel private(t)
  !$omp do reduction(+: s)
  do i = 1, n
    t = a(i) ! é 𝔸
    s = s + t
  end do
  !$omp end parallel
end subroutine
";

fn each<'a>(list: &'a Value, pointer: &str) -> Vec<&'a str> {
    list.as_array()
        .into_iter()
        .flatten()
        .map(|item| item.pointer(pointer).unwrap().as_str().unwrap())
        .collect()
}

fn range(range: &Value) -> [u64; 4] {
    ["/start/line", "/start/character", "/end/line", "/end/character"]
        .map(|it| range.pointer(it).unwrap().as_u64().unwrap())
}

#[test]
fn any_edits_give_the_diagnostics_of_a_fresh_open() {
    let pieces = [
        "",
        "\n",
        "\r\n",
        "é",
        "𝔸",
        "!$omp ",
        "end ",
        "x",
        "(",
        "&\n",
        "do i = 1, n\n",
        "!$omp barrier\n",
        "!$acc kernels\n",
    ];
    let edits =
        prop::collection::vec((0..4000usize, 0..12usize, prop::sample::select(pieces.to_vec())), 1..12);
    for encoding in ["utf-8", "utf-16"] {
        let sandbox = Sandbox::new();
        let client = RefCell::new(Client::start(&sandbox, encoding));
        let position = |before: &str| {
            let line = before.rsplit('\n').next().unwrap();
            json!({ "line": before.matches('\n').count(), "character": if encoding == "utf-8" { line.len() } else { line.encode_utf16().count() } })
        };
        let check = |edits: Vec<(usize, usize, &str)>| {
            let (mut client, mut text) = (client.borrow_mut(), SUM.to_owned() + &SUM.replace('\n', "\r\n"));
            client.open("a.f90", &text);
            let mut edit = |(at, length, new): (usize, usize, &str)| {
                let is_place = |at: &usize| text.is_char_boundary(*at) && !text[..*at].ends_with('\r');
                let [start, end] =
                    [0, length].map(|more| (0..=at % text.len() + more).rfind(is_place).unwrap());
                let change = json!({ "range": { "start": position(&text[..start]), "end": position(&text[..end]) }, "text": new });
                text.replace_range(start..end, new);
                change
            };
            let changes: Vec<Value> = edits.into_iter().map(&mut edit).collect();
            let edited = client.change("a.f90", &changes);
            prop_assert_eq!(edited, client.open("a.f90", &text));
            Ok(())
        };
        let config = Config { cases: 100, ..Config::default() };
        TestRunner::new_with_rng(config.clone(), TestRng::deterministic_rng(config.rng_algorithm))
            .run(&edits, check)
            .unwrap();
    }
}

#[test]
fn positions_follow_the_encoding_and_untitled_files_are_checked() {
    for (encoding, column) in [("utf-8", 23), ("utf-16", 21)] {
        let sandbox = Sandbox::new();
        let mut client = Client::start(&sandbox, encoding);
        let found = client.open("a.c", "void f() {\r\n#pragma omp /* 𝔸 */ barier\r\n}\r\n");
        assert_eq!(range(&found[0]["range"]), [1, column, 1, column + 6]);
        let found = client.open("untitled:Untitled-1", &SUM.replace(" private(t)", ""));
        assert_eq!(
            (each(&found, "/code"), range(&found[0]["relatedInformation"][0]["location"]["range"])),
            (vec!["missing-private"], [4, 2, 4, 26])
        );
    }
}

#[test]
fn a_changed_config_applies_and_a_bad_one_gets_a_message() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, "utf-16");
    assert_eq!(client.open("a.f90", &SUM.replace(" private(t)", ""))[0]["severity"], 2);
    sandbox.run("printf '[check.rules]\\nmissing-private = \"error\"' > new; mv new accinst.toml");
    assert_eq!(client.diagnostics()[0]["severity"], 1);
    sandbox.run("printf '[check.rulez]' > new; mv new accinst.toml");
    assert_contains(&client.warning(), "did you mean `rules`?");
    assert_eq!(client.diagnostics()[0]["severity"], 2);
}

#[test]
fn the_server_outlives_bad_messages_and_huge_files() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, "utf-16");
    for body in [
        "{\"jsonrpc\": ",
        "[1]",
        "{\"jsonrpc\": \"2.0\", \"id\": 70, \"method\": 5}",
        "{\"jsonrpc\": \"2.0\"}",
    ] {
        client.send(body);
        assert_contains(&client.wait(|it| it["error"].is_object()).to_string(), "a message was passed over");
    }
    assert_eq!(client.request("textDocument/hover", json!({ "position": 1 }))["code"], -32602);
    assert_eq!(client.ask("hover", "never-opened.c", 0, 0), Value::Null);
    assert_eq!(client.open("huge.f90", &"!$omp barrier\n".repeat(600_000)), json!([]));
    assert_contains(&client.warning(), "huge.f90 is not checked: it is larger than 8 MB");
    client.open("a.f90", SUM);
    let far = json!({ "start": { "line": 99, "character": 9 }, "end": { "line": 10, "character": 999 } });
    assert_eq!(
        each(&client.change("a.f90", &[json!({ "range": far, "text": "\n!$omp barier" })]), "/code"),
        ["unknown-directive"]
    );
}

#[test]
fn the_server_exits_when_its_client_does() {
    for (is_shut_down, status) in [(true, 0), (false, 1)] {
        let sandbox = Sandbox::new();
        let mut client = Client::start(&sandbox, "utf-16");
        if is_shut_down {
            assert_eq!(client.request("shutdown", Value::Null), Value::Null);
        }
        client.notify("exit", Value::Null);
        assert_eq!(eventually("the exit", || client.server.try_wait().unwrap()).code(), Some(status));
    }
    // The client is gone, and another process holds stdin open.
    let script = r#"sleep 1 & body="{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"initialize\",\"params\":{\"processId\":$!,\"capabilities\":{}}}"
        mkfifo in; exec 3<>in; printf 'Content-Length: %d\r\n\r\n%s' ${#body} "$body" >&3; timeout 60 acclsp <&3 & wait $!"#;
    assert_eq!(Sandbox::new().try_run(script).code, Some(1));
}

#[test]
fn completion_offers_only_what_is_legal_at_the_cursor() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, "utf-16");
    let c = |directive: &str| {
        (
            "a.c",
            format!(
                "void f(int n, double *a) {{\n{{ int gone; }}\n{directive}\nfor (int i = 0; i < n; i++) ;\n\
                    int later;\n}}\n"
            ),
        )
    };
    let free = |directive: &str| {
        ("a.f90", format!("subroutine f(n)\nreal :: x\n{directive}\ndo i = 1, n\nend do\nend\n"))
    };
    let fixed = |directive: &str| {
        ("a.f", format!("      SUBROUTINE F(N)\n{directive}\n      DO I = 1, N\n      END DO\n      END\n"))
    };
    for ((name, text), offered, withheld) in [
        (c("#pragma |"), &["omp", "acc"][..], &[][..]),
        (
            c("#pragma omp par|"),
            &["parallel", "parallel for simd", "target update"],
            &["parallel do", "private"],
        ),
        (c("#pragma omp target enter |"), &["data"], &["teams"]),
        (c("#pragma acc enter |"), &["data"], &["copyin"]),
        (c("#pragma omp parallel |"), &["for", "num_threads"], &["schedule", "nowait"]),
        (
            c("#pragma omp parallel for schedule(static) private(n) \\\n  |"),
            &["private", "collapse"],
            &["schedule", "nowait", "simd"],
        ),
        (c("#pragma acc loop seq |"), &["private"], &["gang", "auto", "seq"]),
        (c("#pragma acc parallel num_gangs(2) device_type(nvidia) |"), &["num_gangs"], &["copy"]),
        (c("#pragma omp for schedule(|"), &["dynamic", "monotonic"], &["n"]),
        (c("#pragma omp for schedule(dynamic, |)"), &["n"], &["dynamic"]),
        (c("#pragma omp for reduction(|"), &["+", "&&"], &["n", ".and."]),
        (c("#pragma omp target map(to: a[0:n], |"), &["a", "n"], &["gone", "later", "i", "from", "f"]),
        (c("n = |"), &[], &["n", "parallel"]),
        (free("!$omp parallel do &\n! a comment\n!$omp& schedule(static) sha|"), &["shared"], &["schedule"]),
        (free("!$acc parallel loop reduction(max: |"), &["x", "n"], &["max"]),
        (free("!$omp end |"), &["parallel do"], &["barrier"]),
        (fixed("C$OMP PARALLEL DO\nC$OMP+PRI|"), &["PRIVATE"], &["private", "NOWAIT"]),
    ] {
        let (before, _) = text.split_once('|').unwrap();
        client.open(name, &text.replace('|', ""));
        let items = client.ask(
            "completion",
            name,
            before.matches('\n').count(),
            before.rsplit('\n').next().unwrap().len(),
        );
        let labels = each(&items, "/label");
        assert!(
            offered.iter().all(|it| labels.contains(it)) && !withheld.iter().any(|it| labels.contains(it)),
            "{text}{labels:?}"
        );
    }
}

#[test]
fn hover_explains_directives_clauses_and_sharing() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, "utf-16");
    client.open("a.f90", SUM);
    client.open(
        "a.c",
        "void f(int n, double *a, double k) {\n#pragma acc data copyin(a[0:n])\n\
        #pragma acc serial\na[0] = k;\n}\n",
    );
    for (name, line, column, expected) in [
        ("a.f90", 3, 9, "**omp parallel** (OpenMP, since 1.0)"),
        ("a.f90", 4, 12, "partial result"),
        ("a.f90", 6, 4, "`t` is **private**, by `private(t)` of `parallel` on line 4."),
        ("a.f90", 6, 8, "`a` is **shared**, because no clause of `parallel` on line 4 names it."),
        ("a.f90", 6, 10, "`i` is **private**, because it is a loop index in `do` on line 5."),
        ("a.c", 2, 13, "since 2.6"),
        (
            "a.c",
            3,
            0,
            "`a` is **copied to the device, and not back**, by `copyin(a[0:n])` of `data` on line 2.",
        ),
        ("a.c", 3, 7, "`k` is **firstprivate**, because it is a scalar"),
    ] {
        assert_contains(
            client.ask("hover", name, line, column)["contents"]["value"].as_str().unwrap_or_default(),
            expected,
        );
    }
    assert_eq!(client.ask("hover", "a.f90", 2, 10), Value::Null);
}

#[test]
fn regions_fold_nest_match_their_ends_and_lead_to_declarations() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, "utf-16");
    client.open("a.f90", SUM);
    let symbols = client.ask("documentSymbol", "a.f90", 0, 0);
    assert_eq!(
        (each(&symbols, "/name"), each(&symbols[0]["children"], "/name")),
        (vec!["omp parallel in sum_up: t, s"], vec!["omp do in sum_up: s"])
    );
    let folds = client.ask("foldingRange", "a.f90", 0, 0);
    assert_eq!(
        folds,
        json!([{ "startLine": 3, "endLine": 9, "kind": "region" }, { "startLine": 4, "endLine": 8, "kind": "region" }])
    );
    assert_eq!(range(&client.ask("documentHighlight", "a.f90", 3, 10)[1]["range"]), [9, 8, 9, 20]);
    assert_eq!(range(&client.ask("definition", "a.f90", 3, 25)["range"]), [2, 19, 2, 20]);
    let tokens = client.ask("semanticTokens/full", "a.f90", 0, 0);
    assert_eq!(
        tokens["data"].as_array().unwrap()[..20],
        json!([3, 2, 5, 0, 0, 0, 6, 8, 1, 0, 0, 9, 7, 2, 0, 0, 8, 1, 4, 0]).as_array().unwrap()[..]
    );
}

#[test]
fn actions_fix_one_fix_all_and_suppress() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, "utf-16");
    let text = SUM.replace("private", "privat").replace("reduction", "reducton");
    for (title, left) in [
        ("Replace `privat` with `private`", 1),
        ("Ignore unknown-clause here", 1),
        ("Fix all that is safe to fix", 0),
    ] {
        assert_eq!(client.open("a.f90", &text).as_array().unwrap().len(), 2);
        let actions = client.ask("codeAction", "a.f90", 3, 0);
        let action = actions.as_array().unwrap().iter().find(|it| it["title"] == title).unwrap();
        let edits = action["edit"]["changes"][client.uri("a.f90")].as_array().unwrap().iter().rev();
        let changes: Vec<_> =
            edits.map(|it| json!({ "range": it["range"], "text": it["newText"] })).collect();
        assert_eq!(client.change("a.f90", &changes).as_array().unwrap().len(), left, "{title}");
    }
}

#[test]
fn hints_follow_a_live_run_and_stay_with_their_directives() {
    let region = |name: &str| format!("void {name}(void) {{\n#pragma omp parallel\n  work();\n}}\n");
    let main = "int main(void) { once(); twice(); twice(); while (access(\"go\", F_OK)) usleep(999); \
        once(); twice(); }\n";
    let head = "#include <unistd.h>\nvoid work(void) {}\n";
    let text = [head, &region("once"), &region("twice"), main].concat();
    let sandbox = Sandbox::with(&[("src/a.c", &text)]);
    let mut client = Client::start(&sandbox, "utf-16");
    let hints = |client: &mut Client| {
        // Which lines get samples is a matter of chance.
        let of_directives =
            hints_in(client, "src/a.c").into_iter().filter(|(_, label)| label.contains(" call"));
        let describe =
            |(line, label): (u64, String)| format!("{line} {}", label.splitn(3, " · ").last().unwrap());
        of_directives.map(describe).collect::<Vec<_>>()
    };
    client.open("src/a.c", &text);
    assert_eq!(hints(&mut client), [""; 0]);
    let mut run = sandbox
        .command("timeout 200 accview run --build 'gcc -fopenmp src/a.c' -- ./a.out 2> log")
        .spawn()
        .unwrap();
    eventually("live hints", || {
        (hints(&mut client) == ["3 1 call · running", "7 2 calls · running"]).then_some(())
    });
    sandbox.write("go", "");
    assert!(ending_of(&mut run).success());
    eventually("final hints", || (hints(&mut client) == ["3 2 calls", "7 3 calls"]).then_some(()));
    let hover = client.ask("hover", "src/a.c", 7, 14).to_string();
    ["**3 calls**, on 2 threads", "threads: 2 busy for", "imbalance"]
        .iter()
        .for_each(|text| assert_contains(&hover, text));

    // The functions change places, one changes inside, and a new one comes. A new server knows all that too.
    let edited = [
        head,
        &region("fresh"),
        &region("twice"),
        &region("once").replace("work();", "{ work(); work(); }"),
        main,
    ]
    .concat();
    client.change("src/a.c", &[json!({ "text": edited })]);
    assert_eq!(hints(&mut client), ["7 3 calls", "11 2 calls · stale"]);
    sandbox.write("src/a.c", &edited);
    let mut client = Client::start(&sandbox, "utf-16");
    client.open("src/a.c", &edited);
    assert_eq!(hints(&mut client), ["7 3 calls", "11 2 calls · stale"]);
}

/// Each hint's line, from 0, and its label.
fn hints_in(client: &mut Client, name: &str) -> Vec<(u64, String)> {
    let hint =
        |it: &Value| (it["position"]["line"].as_u64().unwrap(), it["label"].as_str().unwrap().to_owned());
    client.ask("inlayHint", name, 0, 0).as_array().unwrap().iter().map(hint).collect()
}

#[test]
fn a_program_with_no_directive_has_hints_that_stay_with_their_lines() {
    let head = "#include <time.h>\n";
    let spin = "__attribute__((noinline)) void spin(void) {\n  while (clock() < CLOCKS_PER_SEC / 2)\n\
        for (volatile int i = 0; i < 9999999; i++);\n}\n";
    let main = "void spin(void);\nint main(void) {\n  spin();\n  return 0;\n}\n";
    let text = [head, spin, main].concat();
    let sandbox = Sandbox::with(&[("a.c", &text), ("earlier.c", crate::support::SMALL_C)]);
    sandbox.run("accview run earlier.c; accview run --build 'gcc -O1 a.c' -- ./a.out");
    let mut client = Client::start(&sandbox, "utf-16");
    client.open("a.c", &text);
    let hints = hints_in(&mut client, "a.c");
    let [(1, function), (3, line), (6, _)] = &hints[..] else { panic!("{hints:?}") };
    assert!(function.starts_with('~') && function.contains(" in all · "), "{function}");
    assert!(line.starts_with('~') && line.ends_with("%; advice"), "{line}");
    let hover = client.ask("hover", "a.c", 3, 1).to_string();
    ["**Hot line:** an estimated", "**Advice:** spin runs on one thread"]
        .iter()
        .for_each(|text| assert_contains(&hover, text));

    let mut lines_after = |text: &str| {
        client.change("a.c", &[json!({ "text": text })]);
        let hints = hints_in(&mut client, "a.c");
        hints.into_iter().map(|(line, label)| (line, label.ends_with("stale"))).collect::<Vec<_>>()
    };
    let moved = [head, main, "\n", &spin.replace("for (", "  for(")].concat();
    assert_eq!(lines_after(&moved), [(2, false), (7, false), (9, false)]);
    assert_eq!(lines_after(&text.replace("9999999", "5")), [(1, true), (3, true), (6, false)]);
    assert_eq!(lines_after(&[head, main].concat()), [(2, false)]);
}

#[test]
fn a_call_of_mpi_has_a_hint_if_it_takes_long_and_a_hover_in_any_case() {
    let text = "#include <mpi.h>\n#include <unistd.h>\nint main(void) {\n  int rank;\n  MPI_Init(0, 0);\n\
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n  MPI_Barrier(MPI_COMM_SELF);\n  usleep(500000 * rank);\n\
        MPI_Barrier(MPI_COMM_WORLD);\n  MPI_Finalize();\n}\n";
    let sandbox = Sandbox::with(&[("a.c", text)]);
    sandbox.run("accview run --no-sample --build 'mpicc a.c' -- mpirun --oversubscribe -n 2 ./a.out");
    let mut client = Client::start(&sandbox, "utf-16");
    client.open("a.c", text);
    let hints = std::collections::BTreeMap::from_iter(hints_in(&mut client, "a.c"));
    assert!(hints[&8].contains(" in MPI · ") && hints[&8].ends_with("2 calls"), "{hints:?}");
    assert!(!hints.contains_key(&6), "{hints:?}");
    assert_contains(&client.ask("hover", "a.c", 6, 4).to_string(), "MPI_Barrier: ");
}

#[test]
fn a_do_concurrent_has_its_hint_and_keeps_it_when_it_moves() {
    let text = "program p
  real :: a(100)
  do concurrent (i = 1:100)
    a(i) = i
  end do
  print *, sum(a)
end
";
    let sandbox = Sandbox::with(&[("a.f90", text)]);
    sandbox.run("accview run --no-sample a.f90");
    let mut client = Client::start(&sandbox, "utf-16");
    client.open("a.f90", text);
    let lines =
        |client: &mut Client| hints_in(client, "a.f90").into_iter().map(|(line, _)| line).collect::<Vec<_>>();
    assert_eq!(lines(&mut client), [2]);
    client.change("a.f90", &[json!({ "text": format!("! moved\n{text}") })]);
    assert_eq!(lines(&mut client), [3]);
}
