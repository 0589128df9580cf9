//! The tutorial's commands, with the output that it promises.

use crate::support::{Sandbox, assert_contains};

#[test]
fn each_command_prints_what_the_tutorial_says() {
    let sandbox = Sandbox::with(&[("heat.c", include_str!("../../examples/heat.c"))]);
    let (mut said, mut promises) = (String::new(), 0);
    for block in include_str!("../../docs/tutorial.md").split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", commands) => {
                said = sandbox.run(&format!("exec 2>&1; export ACC_DEVICE_TYPE=host\n{commands}")).stdout
            }
            (_, lines) => promises += lines.lines().inspect(|line| assert_contains(&said, line)).count(),
        }
    }
    assert!(promises > 10);
    assert_contains(&sandbox.read("heat.html"), "acc data");
}
