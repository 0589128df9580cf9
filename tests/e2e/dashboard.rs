//! The dashboard, driven in tmux.

use crate::support::{SMALL_C, Sandbox, assert_contains, eventually};

struct Terminal(Sandbox);

impl Terminal {
    /// After `command`, the shell prints its status and whether the terminal echoes again.
    fn start(files: &[(&str, &str)], command: &str) -> Terminal {
        let terminal = Terminal(Sandbox::with(files));
        terminal.0.write(
            "script",
            format!("{command}; echo status $? $(stty -a | grep -o -- '-\\?icanon'); sleep 600"),
        );
        terminal.tmux("-u -f /dev/null new-session -d -x 80 -y 24 'sh script'");
        terminal
    }

    fn tmux(&self, arguments: &str) -> String {
        self.0.run(&format!("tmux -S socket {arguments}")).stdout
    }

    #[track_caller]
    fn press(&self, keys: &str, then: &str) -> String {
        self.tmux(&format!("send-keys {keys}"));
        self.screen_with(then)
    }

    #[track_caller]
    fn screen_with(&self, text: &str) -> String {
        eventually(text, || Some(self.tmux("capture-pane -p")).filter(|screen| screen.contains(text)))
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.0.try_run("tmux -S socket kill-server");
    }
}

/// The table's row for a place.
#[track_caller]
fn row_of(screen: &str, place: &str) -> String {
    let row = screen.lines().find(|line| line.contains(place) && line.contains('%') && line.contains("omp"));
    row.unwrap_or_else(|| panic!("no row for {place} in:\n{screen}")).to_owned()
}

/// Two regions, at lines 3 and 5, of which the first takes longer.
const NAPS: &str = "#include <unistd.h>\nint main(void) {\n#pragma omp critical\n  usleep(600000);\n\
    #pragma omp single\n  usleep(100000);\n}\n";

#[test]
fn it_builds_shows_regions_live_and_stops_the_program_on_quit() {
    let source = "#include <stdio.h>\n#include <unistd.h>\n\
        int main(void) {\n  printf(\"\\033[2Jpid %d\\n\", getpid());\n  for (;;)\n\
        #pragma omp parallel\n    usleep(1000);\n}\n";
    let build = "accview --build 'echo compiling; while ! test -e go; do sleep 0.1; done; gcc -fopenmp a.c' \
        -- ./a.out";
    let terminal = Terminal::start(&[("a.c", source)], build);
    assert_contains(&terminal.screen_with("compiling"), "BUILDING");
    terminal.0.write("go", "");
    let row = |screen: String| row_of(&screen, "a.c:6");
    terminal.screen_with("pid ");
    let screen = terminal.screen_with("─ a.c:6");
    assert_contains(&screen, "RUNNING");
    let pid: u32 = screen.split("pid ").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
    let first = row(screen);
    eventually("new figures", || (row(terminal.screen_with("a.c:6")) != first).then_some(()));

    terminal.tmux("send-keys q");
    terminal.screen_with("status 143 icanon");
    // The summary may be longer than the screen.
    assert_contains(&terminal.tmux("capture-pane -p -S -"), "killed by SIGTERM");
    assert_ne!(terminal.0.try_run(&format!("kill -0 {pid}")).code, Some(0));
    assert_eq!(terminal.0.report()["regions"][0]["line"], 6);
}

#[test]
fn a_finished_run_stays_on_the_screen_through_a_resize() {
    let terminal = Terminal::start(&[("a.c", SMALL_C)], "accview a.c");
    assert!(!terminal.screen_with("FINISHED").contains("function"));
    terminal.tmux("resize-window -x 120 -y 30");
    assert_contains(&terminal.screen_with("function"), "a.c:4");
    terminal.tmux("resize-window -x 5 -y 2 \\; send-keys j \\; resize-window -x 120 -y 30 \\; send-keys q");
    terminal.screen_with("status 0 icanon");
}

#[test]
fn a_failed_build_leaves_its_message_behind() {
    let terminal = Terminal::start(&[("a.c", &SMALL_C.replace("n++", "m++"))], "accview a.c");
    let screen = terminal.screen_with("m++;\n");
    ["FAILED", "─ a.c:5 ", "a.c:5:3: error"].iter().for_each(|text| assert_contains(&screen, text));
    terminal.tmux("send-keys q");
    assert_contains(&terminal.screen_with("status 1 icanon"), "a.c:5:3: error");
}

#[test]
fn it_ends_when_its_terminal_is_closed() {
    let terminal = Terminal::start(&[("a.c", SMALL_C)], "sh -c 'echo $$ > pid; exec accview a.c'");
    terminal.screen_with("FINISHED");
    terminal.tmux("kill-server");
    let is_running = "grep -q 'State:.[^Z]' /proc/$(cat pid)/status";
    eventually("the end", || (terminal.0.try_run(is_running).code != Some(0)).then_some(()));
}

#[test]
fn it_is_not_left_stopped_when_the_shell_has_taken_the_terminal_back() {
    let terminal = Terminal::start(&[("a.c", SMALL_C)], "accview run a.c; PS1=ready HISTFILE= bash --norc");
    terminal.screen_with("ready");
    for signal in ["HUP", "TERM"] {
        terminal.press("\"clear; sh -c 'echo \\$\\$ > pid; exec accview open'\" Enter", "FINISHED");
        terminal.press("C-z", "Stopped");
        terminal.tmux(&format!("send-keys 'kill -{signal} %%' Enter"));
        let is_left = "grep -q 'State:.[^Z]' /proc/$(cat pid)/status";
        eventually("the end", || (terminal.0.try_run(is_left).code != Some(0)).then_some(()));
    }
}

#[test]
fn the_editor_opens_at_the_region_and_a_rerun_shows_what_changed() {
    let editor = "echo \"$@\" >> opened; read -p 'editor> ' script; sed -i \"$script\" \"$3\"";
    let terminal = Terminal::start(
        &[("a.c", NAPS), ("my editor", editor)],
        "VISUAL= EDITOR=\"bash 'my editor' -x\" accview a.c",
    );
    terminal.screen_with("FINISHED");
    terminal.press("j", "─ a.c:5");
    terminal.screen_with("#pragma omp single");
    terminal.press("e", "editor>");
    terminal.press("'s/100000/1500000/;1s/$/\\\\n\\\\n/' Enter", "FINISHED");
    terminal.press("e", "editor>");
    terminal.press("Enter", "FINISHED");
    let lines: Vec<String> = terminal.0.read("opened").lines().map(|it| it[..5].to_owned()).collect();
    assert_eq!(lines, ["-x +5", "-x +7"]);

    terminal.press("r", "run-0002");
    let screen = terminal.screen_with("FINISHED");
    ["against run-0001", "─ a.c:7"].iter().for_each(|text| assert_contains(&screen, text));
    assert_contains(&row_of(&screen, "a.c:7"), " x");
    terminal.press("9 j p", "pinned");
    terminal.press("1 r", "run-0003");
    terminal.screen_with("against run-0001 (pinned)");
    terminal.screen_with("FINISHED");
    assert_contains(&row_of(&terminal.press("9 G Enter", "─ a.c:5"), "a.c:3"), "omp critical");
}

#[test]
fn watching_reruns_on_a_save_and_not_on_what_the_build_writes() {
    let command = "accview --watch --build 'echo >> builds; echo > made.h; gcc -fopenmp a.c' -- ./a.out";
    let terminal = Terminal::start(&[("a.c", NAPS), ("made.h", "\n")], command);
    terminal.screen_with("FINISHED");
    terminal.0.write("a.c", NAPS.replace("usleep(600000)", "mistake"));
    terminal.screen_with("FAILED");
    terminal.0.write("a.c", NAPS);
    terminal.screen_with("run-0002");
    terminal.screen_with("FINISHED");
    assert_eq!(terminal.0.read("builds"), "\n\n\n");
}

#[test]
fn a_crash_shows_the_region_that_it_ended_in() {
    let terminal =
        Terminal::start(&[("a.c", &NAPS.replace("usleep(100000)", "*(volatile int *)0 = 1"))], "accview a.c");
    let screen = terminal.screen_with("FAILED");
    ["killed by SIGSEGV", "ended in"].iter().for_each(|text| assert_contains(&screen, text));
    terminal.press("7", "into omp single at a.c:5");
    terminal.press("q", "status 139 icanon");
}

#[test]
fn a_hung_program_shows_where_and_stops_with_all_its_processes() {
    let source = NAPS
        .replace("usleep(100000)", "{ signal(SIGTERM, SIG_IGN); fork(); pause(); }")
        .replace("<unistd.h>", "<unistd.h>\n#include <signal.h>");
    let terminal = Terminal::start(&[("hangs_here.c", &source)], "accview hangs_here.c -- \"$PWD\"");
    let screen = terminal.screen_with(" s in omp single at hangs_here.c:6");
    assert!(row_of(&screen, "c:6").starts_with('▶') && !row_of(&screen, "c:4").starts_with('▶'));
    terminal.press("x", "STOPPED");
    assert_eq!(terminal.0.try_run("pgrep -f \"build/hangs_her[e] $PWD\"").stdout, "");
    assert_eq!(terminal.0.report()["state"], "interrupted");
}

#[test]
fn open_follows_a_run_from_elsewhere_and_leaves_it_running() {
    let source = NAPS
        .replace("usleep(100000);", "for (write(1, \"waiting\\n\", 8); access(\"go\", F_OK);) usleep(1000);");
    let command = "accview run -o job a.c >> log 2>&1 & until grep -qs waiting log; do sleep 0.1; done; \
                   ln -s ../log job/output.log; accview open job; echo left; read; accview open job";
    let terminal = Terminal::start(&[("a.c", &source)], &command.replace("read", "read line"));
    assert_contains(&terminal.screen_with("in omp single at a.c:5"), "RUNNING");
    terminal.press("8", "waiting");
    terminal.press("x", "started elsewhere");
    terminal.press("q", "left");
    terminal.press("Enter", "RUNNING");
    terminal.0.write("go", "");
    terminal.screen_with("FINISHED");
}

#[test]
fn the_mouse_selects_and_no_color_is_honoured() {
    let terminal = Terminal::start(&[("a.c", NAPS)], "NO_COLOR=1 accview a.c");
    let row = 1 + terminal.screen_with("FINISHED").lines().position(|line| line.contains("a.c:5")).unwrap();
    terminal.press(&format!("-l $'\\e[<0;20;{row}M'"), "─ a.c:5");
    let styles = terminal.tmux("capture-pane -p -e").replace("\x1b[39m", "").replace("\x1b[49m", "");
    let codes = styles.split("\x1b[").skip(1).flat_map(|rest| rest.split('m').next().unwrap().split(';'));
    assert_eq!(codes.map(|code| code.parse::<u32>().unwrap()).max(), Some(7));
    terminal.press("q", "status 0 icanon");
    assert_eq!(terminal.tmux("display -p '#{mouse_any_flag}#{alternate_on}#{cursor_flag}'"), "001\n");
}

/// It has no directive. `spin` starts at line 2, and runs at line 4 until the file `go` exists.
const SPINS: &str = "#include <unistd.h>\n__attribute__((noinline)) void spin(void) {\n\
    while (access(\"go\", F_OK))\n    for (volatile int i = 0; i < 9999999; i++);\n}\n\
    int main(void) {\n  spin();\n  return 0;\n}\n";

#[test]
fn a_program_with_no_directive_opens_on_its_functions_which_lead_to_their_lines() {
    let files = [("a.c", SPINS), ("editor", "echo \"$@\" > opened")];
    let terminal = Terminal::start(&files, "VISUAL='sh editor' accview --build 'gcc -O1 a.c' -- ./a.out");
    let screen = terminal.screen_with("hottest lines: 4");
    ["RUNNING", "functions, estimated from", "= serial work 100.0%", "─ a.c:2 "]
        .iter()
        .for_each(|text| assert_contains(&screen, text));
    terminal.0.write("go", "");
    terminal.screen_with("FINISHED");
    terminal.press("Enter ]", "share of the samples");
    terminal.press("Escape", "functions, estimated from");
    terminal.press("/ m a i n Enter", "─ a.c:6 ");
    terminal.press("4", "▶main");
    terminal.press("j", "▶spin");
    terminal.tmux("send-keys e");
    let opened = eventually("the editor", || {
        Some(terminal.0.try_run("cat opened").stdout).filter(|it| !it.is_empty())
    });
    assert!(opened.starts_with("+2 ") && opened.ends_with("a.c\n"), "{opened}");
}

#[test]
fn ranks_have_their_calls_of_mpi_and_their_own_threads_and_gaps_stand_in_for_samples() {
    let source = "#include <mpi.h>\n#include <unistd.h>\nint main(void) {\n  MPI_Init(0, 0);\n\
        #pragma omp parallel\n  usleep(100000);\n  for (int i = 0, n = 0; i < 7; i++)\n\
        MPI_Bcast(&n, 1, MPI_INT, 0, MPI_COMM_WORLD);\n  MPI_Finalize();\n}\n";
    let command = "accview --no-sample --build 'mpicc -fopenmp a.c' -- mpirun --oversubscribe -n 2 ./a.out";
    let terminal = Terminal::start(&[("a.c", source)], command);
    assert_contains(&terminal.screen_with("FINISHED"), "Parallel efficiency");
    assert_contains(&terminal.press("m / b c a s t Enter", "MPI_Bcast: "), " in 14 calls");
    terminal.press("Enter", "time in MPI over all ranks");
    terminal.press("5", "rank 1 thread 1");
    assert_contains(&terminal.press("0", "gaps between regions"), "--no-sample");
    terminal.tmux("resize-window -y 12");
    row_of(&terminal.press("1", "by share ─\n ▼share"), "a.c:5");
}
