//! Programs that call PerfStubs and TaskStubs themselves, and ours linked with upstream's libraries.

use serde_json::{Value, json};

use crate::support::{DIAMOND_C, Sandbox, assert_contains, calls};

pub(crate) const OUR_STUBS: &str = "$(accinst flags --libs)";
/// A name that a careless writer would take for markup, a formula, a separator or its own end.
pub(crate) const NASTY: &str = "=1+1, \"a\" <u>b</u>; c => d & \\e";

/// It has `./hand`, whose argument is in `$NAME` after `. ./name`.
pub(crate) fn built(libraries: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[("name", &format!("NAME='{NASTY}'"))]);
    sandbox.run(&format!("gcc \"$ROOT/tests/tools/by_hand.c\" {libraries} -o hand"));
    sandbox
}

pub(crate) fn named<'a>(list: &'a Value, key: &str, name: &str) -> &'a Value {
    list.as_array()
        .unwrap()
        .iter()
        .find(|it| it[key] == name)
        .unwrap_or_else(|| panic!("no {name} in {list}"))
}

fn upstream() -> Option<String> {
    let (perfstubs, taskstubs) = (std::env::var("PERFSTUBS_DIR").ok()?, std::env::var("TASKSTUBS_DIR").ok()?);
    Some(format!(
        "-L{perfstubs}/lib -Wl,-rpath,{perfstubs}/lib -lperfstubs {taskstubs}/lib/libtimer_plugin.a"
    ))
}

fn check_all_of_both_interfaces(libraries: &str) {
    let sandbox = built(libraries);
    let said = sandbox.run(". ./name; accview run -- ./hand \"$NAME\"").stdout;
    assert_contains(
        &said,
        &format!(
            "4 timers; outer [{{hand.c}} {{3}}] has Calls 1 and waited: 1\nresidual: 2 4 1.5 2.5 8.5\n\
                solver={NASTY}\n"
        ),
    );
    let report = sandbox.report();
    let region = |name: &str| named(&report["regions"], "directive", name);
    let mut counts: Vec<_> = report["regions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| (it["directive"].as_str().unwrap(), it["calls"].as_u64().unwrap()))
        .collect();
    counts.sort();
    let once = [
        "command",
        "first",
        "last",
        "outer",
        "second",
        "step [0]",
        "step [1]",
        "transfer a (CPU) to b (GPU)",
        "transfer b (GPU) to data (CPU)",
    ];
    assert_eq!(counts, [(NASTY, 2)].into_iter().chain(once.map(|name| (name, 1))).collect::<Vec<_>>());
    let seconds = |name: &str, figure: &str| region(name)[figure].as_f64().unwrap();
    assert!(
        seconds("outer", "exclusive_s") >= 0.05
            && seconds("transfer b (GPU) to data (CPU)", "inclusive_s") >= 0.02
    );
    // While they overlap, the time is the later task's alone.
    assert!(
        seconds("first", "inclusive_s") - seconds("first", "exclusive_s") >= 0.02
            && seconds("second", "exclusive_s") >= 0.04
    );
    let own: f64 =
        ["first", "second", "last", "command"].iter().map(|name| seconds(name, "exclusive_s")).sum();
    assert!((report["tasks"]["work_s"].as_f64().unwrap() - own).abs() < 1e-3, "{report}");
    assert!(report["regions"].as_array().unwrap().iter().all(|it| it["open_for_s"].is_null()));
    assert_eq!(report["tasks"]["edges"].as_array().unwrap().len(), 2);

    let counters: Vec<_> = report["counters"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["kind"], it["name"], it["samples"], it["sum"]]))
        .collect();
    let wanted = json!([
        ["counter", "queue", 1, 4.0],
        ["counter", "residual", 2, 4.0],
        ["parameter", "size", 1, 64.0],
        ["argument", "last: argument 3", 1, 0.5],
        ["argument", "last: rows", 1, -7.0],
        ["mark", "checkpoint", 1, 1.0]
    ]);
    assert_eq!((json!(counters), &report["metadata"]), (wanted, &json!({"solver": NASTY})));
    assert_contains(&report["warnings"].to_string(), "paused the measurement");
}

#[test]
fn all_of_both_interfaces_shows_through_our_stubs() {
    check_all_of_both_interfaces(OUR_STUBS);
}

#[test]
#[ignore = "needs PERFSTUBS_DIR and TASKSTUBS_DIR"]
fn upstreams_libraries_take_the_place_of_our_stubs() {
    let libraries = upstream().expect("PERFSTUBS_DIR and TASKSTUBS_DIR must name installations");
    check_all_of_both_interfaces(&libraries);
    let sandbox = Sandbox::with(&[("src/a.c", DIAMOND_C)]);
    sandbox.run("accinst src -o out; accview run src/a.c");
    let ours = sandbox.report();
    sandbox.run(&format!(
        "flags=$(accinst flags --cflags --libs); gcc -fopenmp out/a.c \
        ${{flags/-laccinst-stubs/}} {libraries}; accview run -- ./a.out"
    ));
    assert_eq!((calls(&sandbox.report()), &sandbox.report()["tasks"]["count"]), (calls(&ours), &4.into()));
    assert_contains(&sandbox.run("ldd a.out").stdout, "libperfstubs");
}
