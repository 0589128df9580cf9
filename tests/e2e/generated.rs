//! Seeded random programs of nested regions and control flow, whose counts are known from their shape.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::support::{Calls, Sandbox, calls};

#[derive(Clone, Debug)]
enum Node {
    Work,
    /// `barrier` where that is legal, and `taskwait` elsewhere.
    Wait,
    Sequence(Vec<Node>),
    Loop(u64, Box<Node>),
    If(bool, Box<Node>, Box<Node>),
    /// A jump that skips the node, or does not.
    Goto(bool, Box<Node>),
    /// The preprocessor keeps the directive, or drops it, or there is no `#if`.
    Region(Construct, Option<bool>, Box<Node>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Construct {
    Parallel,
    ParallelLoop,
    SharedLoop,
    Single,
    Task,
    Taskgroup,
}

fn programs() -> impl Strategy<Value = Node> {
    use Construct::*;
    let node = prop_oneof![3 => Just(Node::Work), 1 => Just(Node::Wait)].prop_recursive(5, 40, 3, |inner| {
        let construct = prop::sample::select(vec![Parallel, Parallel, ParallelLoop, SharedLoop, Single, Task, Taskgroup]);
        prop_oneof![
            2 => prop::collection::vec(inner.clone(), 1..4).prop_map(Node::Sequence),
            1 => (0..3u64, inner.clone()).prop_map(|(count, body)| Node::Loop(count, body.into())),
            1 => (any::<bool>(), inner.clone(), inner.clone()).prop_map(|(test, a, b)| Node::If(test, a.into(), b.into())),
            1 => (any::<bool>(), inner.clone()).prop_map(|(jumps, body)| Node::Goto(jumps, body.into())),
            6 => (construct, prop::option::weighted(0.3, any::<bool>()), inner).prop_map(|(it, kept, body)| Node::Region(it, kept, body.into())),
        ]
    });
    prop::collection::vec(node, 8).prop_map(Node::Sequence)
}

#[derive(Clone, Copy, PartialEq)]
enum Team {
    None,
    /// Both threads of a team of two reach this code.
    Whole,
    Part,
}

struct Writer {
    file: &'static str,
    lines: Vec<String>,
    expected: Calls,
    work: u64,
}

impl Writer {
    fn line(&mut self, c: &str, fortran: &str) {
        let text = if self.file.ends_with(".c") { c } else { fortran };
        self.lines.extend(text.lines().map(str::to_owned));
    }

    fn directive(&mut self, c: &str, fortran: &str, kept: Option<bool>, times: Option<u64>) {
        let test = kept.map(|kept| format!("#if{}def KEPT", if kept { "" } else { "n" })).unwrap_or_default();
        self.line(&test, &test);
        self.line(&format!("#pragma omp {c}"), &format!("!$omp {fortran}"));
        let place = (self.file.to_owned(), self.lines.len() as u64);
        self.expected
            .extend(times.filter(|&times| times > 0 && kept != Some(false)).map(|times| (place, times)));
        let end = if kept.is_some() { "#endif" } else { "" };
        self.line(end, end);
    }

    /// `times` is how often the node runs, over all threads. A C node is always one statement.
    fn node(&mut self, node: &Node, times: u64, team: Team, depth: usize) {
        match node {
            Node::Work => {
                self.work += times;
                self.line("work();", "call work()");
            }
            Node::Wait => {
                let name = if team == Team::Whole { "barrier" } else { "taskwait" };
                self.line("{", "");
                self.directive(name, name, None, Some(times));
                self.line("}", "");
            }
            Node::Sequence(nodes) => {
                self.line("{", "");
                nodes.iter().for_each(|node| self.node(node, times, team, depth));
                self.line("}", "");
            }
            Node::Loop(count, body) => {
                self.line(
                    &format!("for (int i{depth} = 0; i{depth} < {count}; i{depth}++)"),
                    &format!("do i{depth} = 1, {count}"),
                );
                self.node(body, times * count, team, depth + 1);
                self.line("", "end do");
            }
            Node::If(test, then, otherwise) => {
                self.line(
                    &format!("if (one == {})", u8::from(*test)),
                    &format!("if (one == {}) then", u8::from(*test)),
                );
                self.node(then, times * u64::from(*test), team, depth);
                self.line("else", "else");
                self.node(otherwise, times * u64::from(!*test), team, depth);
                self.line("", "end if");
            }
            Node::Goto(jumps, body) => {
                let (label, value) = (self.lines.len(), u8::from(*jumps));
                self.line(
                    &format!("{{ if (one == {value}) goto l{label};"),
                    &format!("if (one == {value}) goto {label}"),
                );
                self.node(body, times * u64::from(!*jumps), team, depth);
                self.line(&format!("l{label}:; }}"), &format!("{label} continue"));
            }
            Node::Region(construct, kept, body) => self.region(*construct, *kept, body, times, team, depth),
        }
    }

    fn region(
        &mut self,
        construct: Construct,
        kept: Option<bool>,
        body: &Node,
        times: u64,
        team: Team,
        depth: usize,
    ) {
        let (c, fortran, inside, inner_team) = match (construct, team) {
            (Construct::Parallel, Team::None) => ("parallel", "parallel", 2 * times, Team::Whole),
            (Construct::ParallelLoop, Team::None) => ("parallel for", "parallel do", times, Team::Part),
            (Construct::SharedLoop, Team::Whole) => ("for", "do", times / 2, Team::Part),
            (Construct::Single, Team::Whole) => ("single", "single", times / 2, Team::Part),
            (Construct::Taskgroup, _) => ("taskgroup", "taskgroup", times, Team::Part),
            _ => ("task", "task", times, Team::Part),
        };
        self.directive(c, fortran, kept, Some(times));
        let (inside, inner_team) = if kept == Some(false) { (times, team) } else { (inside, inner_team) };
        let is_loop = c.ends_with("for");
        self.node(
            &if is_loop { Node::Loop(3, body.clone().into()) } else { body.clone() },
            inside,
            inner_team,
            depth,
        );
        if !self.file.ends_with(".c") && (!is_loop || self.lines.len().is_multiple_of(2)) {
            self.directive("", &format!("end {fortran}"), kept, None);
        }
    }
}

fn check_programs(file: &'static str, compiler: &str) {
    let config = Config { cases: 12, max_shrink_iters: 100, failure_persistence: None, ..Config::default() };
    let check = |program: Node| {
        let mut writer = Writer { file, lines: Vec::new(), expected: Calls::new(), work: 0 };
        writer.line(
            "#include <stdio.h>\nint one = 1, total;\nvoid work(void) {\n#pragma omp atomic\ntotal++;\n}\n\
                int main(void) {",
            "module m\ninteger :: one = 1, total = 0\ncontains\nsubroutine work()\n!$omp atomic\n\
                total = total + 1\nend subroutine\nend module\nuse m",
        );
        writer.node(&program, 1, Team::None, 0);
        writer.line(
            "#pragma omp barrier\nprintf(\"%d\\n\", total); }",
            "!$omp barrier\nprint '(i0)', total\nend",
        );
        let source = writer.lines.join("\n");
        writer.expected.insert(
            (
                file.to_owned(),
                source.lines().position(|it| it.contains("print ") || it.contains("printf(")).unwrap() as u64,
            ),
            1,
        );

        let sandbox = Sandbox::with(&[(file, &source)]);
        let build = format!("{compiler} -fopenmp -DKEPT {file}");
        let expected_output = format!("{}\n", writer.work);
        prop_assert_eq!(&sandbox.run(&format!("{build}; ./a.out")).stdout, &expected_output, "{}", source);
        let timed = format!(
            "accinst --in-place {file}; {build} $(accinst flags --cflags --libs); accview run -- ./a.out"
        );
        prop_assert_eq!(&sandbox.run(&timed).stdout, &expected_output, "{}", source);
        prop_assert_eq!(calls(&sandbox.report()), writer.expected, "{}", source);
        prop_assert_eq!(sandbox.run_strictly("./a.out", "").0, expected_output);
        sandbox.run(&format!("accinst strip {file}"));
        prop_assert_eq!(sandbox.read(file), source);
        Ok(())
    };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
        .run(&programs(), check)
        .unwrap();
}

#[test]
fn random_c_programs() {
    check_programs("a.c", "gcc");
}

#[test]
fn random_fortran_programs() {
    check_programs("a.F90", "gfortran");
}
