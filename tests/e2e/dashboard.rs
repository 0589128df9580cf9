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
    fn screen_with(&self, text: &str) -> String {
        eventually(text, || Some(self.tmux("capture-pane -p")).filter(|screen| screen.contains(text)))
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.0.try_run("tmux -S socket kill-server");
    }
}

#[test]
fn it_builds_shows_regions_live_and_stops_the_program_on_quit() {
    let source = "#include <stdio.h>\n#include <unistd.h>\nint main(void) {\n  printf(\"\\033[2Jpid %d\\n\", getpid());\n  for (;;)\n#pragma omp parallel\n    usleep(1000);\n}\n";
    let build = "accview --build 'echo compiling; while ! test -e go; do sleep 0.1; done; gcc -fopenmp a.c' -- ./a.out";
    let terminal = Terminal::start(&[("a.c", source)], build);
    assert_contains(&terminal.screen_with("compiling"), "BUILDING");
    terminal.0.write("go", "");
    let row = |screen: String| screen.lines().find(|line| line.contains("omp parallel")).unwrap().to_owned();
    let screen = terminal.screen_with("a.c:6");
    assert_contains(&screen, "RUNNING");
    let pid: u32 = screen.split("pid ").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
    let first = row(screen);
    eventually("new figures", || (row(terminal.screen_with("a.c:6")) != first).then_some(()));

    terminal.tmux("send-keys q");
    assert_contains(&terminal.screen_with("status 143 icanon"), "killed by SIGTERM");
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
    assert_contains(&terminal.screen_with("FAILED"), "a.c:5:3: error");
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
