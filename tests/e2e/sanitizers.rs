//! The runtime under ThreadSanitizer and AddressSanitizer.

use crate::support::{Sandbox, assert_contains};

/// Returns the shell commands after which the runtime is compiled with a sanitizer, whose first report ends
/// the program.
pub(crate) fn sanitizing(sandbox: &Sandbox, sanitizer: &str) -> String {
    sandbox
        .write("sanitizing-cc", format!("#!/bin/sh\nexec gcc -g -fsanitize={sanitizer} -Wno-tsan \"$@\"\n"));
    sandbox.write("suppressions", "called_from_lib:libgomp.so.1\ncalled_from_lib:liborder.so\n");
    sandbox.run("chmod +x sanitizing-cc");
    let folder = sandbox.path("").display().to_string();
    format!(
        "export ACCINST_CC='{folder}/sanitizing-cc' XDG_CACHE_HOME='{folder}/cache' \
            ASAN_OPTIONS=detect_leaks=0 TSAN_OPTIONS='halt_on_error=1 suppressions=suppressions'"
    )
}

/// The last of these makes the process one on another host, which has a thread that publishes its figures.
const WAYS_TO_RUN: [&str; 4] = ["--", "--trace --", "--throttle --", "-- env ACCVIEW_HOST=elsewhere"];

fn run_a_busy_team(sanitizer: &str, libraries: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let setting = sanitizing(&sandbox, sanitizer);
    sandbox.run(&format!(
        "{setting}; gcc -shared -fPIC \"$ROOT/tests/tools/gomp_order.c\" -o liborder.so
         accinst cc gcc -fopenmp -c \"$ROOT/tests/tools/busy_team.c\"
         accinst cc gcc -fopenmp -fsanitize={sanitizer} busy_team.o {libraries}"
    ));
    for way in WAYS_TO_RUN {
        // ThreadSanitizer cannot cope with all the addresses that a new kernel may choose.
        let ran =
            sandbox.run(&format!("{setting}; OMP_MAX_ACTIVE_LEVELS=2 setarch -R accview run {way} ./a.out"));
        assert_eq!(ran.stdout, "66 66\n", "{way}");
        assert_eq!(sandbox.report()["tasks"]["count"], 2 * 6 * (126 + 600 + 3 * 2 * 6), "{way}");
    }
    sandbox
}

#[test]
fn threads_share_the_runtime_with_no_race() {
    let sandbox = run_a_busy_team("thread", "-L. -Wl,-rpath,'$ORIGIN' -lorder");
    assert_contains(&sandbox.run("nm -D cache/accinst/*/collector*/*.so").stdout, "__tsan_write");
}

#[test]
fn the_runtime_keeps_within_its_own_memory() {
    let sandbox = run_a_busy_team("address", "");
    assert_contains(
        &sandbox.run("nm -D cache/accinst/*/collector*/*.so").stdout,
        "__asan_poison_memory_region",
    );
    sandbox.run(&format!(
        "{}; cp \"$ROOT/tests/tools/by_hand.c\" .; eval gcc -fsanitize=address by_hand.c \"$(accinst flags \
            --libs)\"
         accview run --trace -- ./a.out name",
        sanitizing(&sandbox, "address")
    ));
}
