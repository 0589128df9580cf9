//! Spells steps as Fortran statements that fit the form's columns.

use accinst_grammars::{Form, Model};
use bstr::ByteSlice;

use super::work::WorkCall;
use crate::clauses::Order;
use crate::insertions::Insertion;
use crate::marks::Mark;
use crate::probes::Step;

pub(super) struct Writer {
    is_fixed: bool,
    /// Whether the file has `implicit none (external)`, so that each call needs a declaration.
    declares_externals: bool,
}

/// A statement, in pieces between which a line may break.
type Statement = Vec<String>;

/// A BLOCK directly after a directive would be taken for the whole of its construct, hence the CONTINUE.
const BLOCK: &str = "continue; block";

/// Code with no string in it, in pieces between which a line may break.
fn breakable(code: &str) -> Statement {
    code.split_inclusive(['(', ')', ',', '%', ' ']).map(str::to_owned).collect()
}

impl Writer {
    pub(super) fn new(text: &[u8], form: Form) -> Writer {
        let lower = text.to_ascii_lowercase();
        let declares_externals = lower.find_iter("external").any(|at| {
            let line = &lower[lower[..at].rfind_byte(b'\n').map_or(0, |end| end + 1)..at];
            line.contains_str("implicit") && line.contains_str("(")
        });
        Writer { is_fixed: form != Form::Free, declares_externals }
    }

    /// The room for a statement's text on one line, whatever comes before and after it.
    fn width(&self) -> usize {
        if self.is_fixed { 64 } else { 96 }
    }

    pub(super) fn lines(&self, insertion: &Insertion, indent: usize) -> Vec<String> {
        let is_conditional = insertion.model == Some(Model::OpenMp);
        let has_address =
            insertion.steps.iter().any(|step| matches!(step, Step::Order(Order::Address { .. })));
        let lines_of = |step: &Step| {
            let sentinel = match step {
                Step::Mark(Mark::Describe(model, _)) => format!("!${}", model.sentinel()),
                _ => String::from(if is_conditional { "!$" } else { "" }),
            };
            let statements = self.statements(step, insertion, has_address).into_iter();
            statements.flat_map(move |statement| self.lay_out(statement, indent.min(16), &sentinel))
        };
        insertion.steps.iter().flat_map(lines_of).collect()
    }

    fn statements(&self, step: &Step, insertion: &Insertion, has_address: bool) -> Vec<Statement> {
        let plain = |text: &str| vec![vec![text.to_owned()]];
        let tag = || vec![format!("'{}'", insertion.timer.tag)];
        // A call has at most one string, as its last argument. runtime/probes/fortran.c says why.
        let label = || self.literal(&format!("{} {}", insertion.timer.tag, insertion.timer.name));
        let task = format!("accinst_task_{}", insertion.timer.tag);
        let paused = format!("accinst_paused_{}", insertion.timer.tag);
        let interface = || if has_address { plain("include 'accinst_depend_on.inc'") } else { Vec::new() };
        let queue = |queue: &str| {
            vec![if queue.parse::<i32>().is_ok() { queue.to_owned() } else { format!("int({queue})") }]
        };
        match step {
            Step::Start | Step::StartFunction => self.call("start_timer", &[label()]),
            Step::Stop => self.call("stop", &[tag()]),
            Step::Wait => self.call("wait", &[tag()]),
            Step::Launch => self.call("launch", &[tag()]),
            Step::OpenBlock => [plain("block"), interface()].concat(),
            Step::CloseBlock | Step::ReleaseTask => plain("end block"),
            Step::DeclareTask => [plain(&format!("{BLOCK}; integer(8) :: {task}")), interface()].concat(),
            Step::Create => self.call("new_task", &[vec![task], label()]),
            Step::Run => self.call("run", &[vec![task], tag()]),
            Step::CreateAndRun => self.call("run_new_task", &[label()]),
            Step::Pause => {
                [plain(&format!("{BLOCK}; integer(8) :: {paused}")), self.call("pause", &[vec![paused]])]
                    .concat()
            }
            Step::Resume => [self.call("resume", &[vec![paused]]), plain("end block")].concat(),
            Step::EndIf => plain("end if"),
            Step::Order(
                Order::Address { item: text, .. } | Order::OnQueue(text) | Order::AfterQueue(text),
            ) if text.len() + 6 > self.width() => Vec::new(),
            Step::Order(Order::Address { kind, item }) => {
                vec![vec!["call accinst_depend_on(".to_owned(), format!("{item}, "), format!("'{kind}')")]]
            }
            Step::Order(Order::OnQueue(number)) => self.call("on_queue", &[queue(number)]),
            Step::Order(Order::AfterQueue(number)) => self.call("after_queue", &[queue(number)]),
            Step::Order(Order::AfterQueues) => self.call("after_queues", &[]),
            Step::Mark(mark) => self.mark(mark),
            Step::Work(cost) => self.work(WorkCall::new(cost, true), tag()),
        }
    }

    fn work(&self, call: WorkCall, tag: Vec<String>) -> Vec<Statement> {
        let arguments: Vec<_> = call.arguments.iter().map(|it| breakable(it)).chain([tag]).collect();
        let tests = call.conditions.iter().map(|condition| breakable(&format!("if ({condition}) then")));
        let ends = call.conditions.iter().map(|_| vec!["end if".to_owned()]);
        tests.chain(self.call("work", &arguments)).chain(ends).collect()
    }

    fn mark(&self, mark: &Mark) -> Vec<Statement> {
        let pieces = |text: &str| match text.strip_prefix('\'') {
            Some(quoted) => self.literal(quoted.trim_end_matches('\'')),
            None => breakable(text),
        };
        let statement = match mark {
            Mark::Call(subroutine, arguments) => {
                let arguments: Vec<_> = arguments.iter().map(|argument| pieces(argument)).collect();
                return self.call(&format!("verify_{subroutine}"), &arguments);
            }
            Mark::Describe(Model::OpenAcc, variable) => format!("enter data create({variable})"),
            Mark::Describe(Model::OpenMp, variable) => format!("target enter data map(alloc: {variable})"),
            Mark::If(condition) => format!("if ({condition}) then"),
            Mark::End => "end if".to_owned(),
            Mark::Group => unreachable!("a Fortran construct is never the whole body of a statement"),
        };
        vec![pieces(&statement)]
    }

    fn call(&self, subroutine: &str, arguments: &[Vec<String>]) -> Vec<Statement> {
        let mut call = vec![format!("call accinst_{subroutine}(")];
        for (at, argument) in arguments.iter().enumerate() {
            call.last_mut().into_iter().filter(|_| at > 0).for_each(|last| last.push_str(", "));
            call.extend(argument.iter().cloned());
        }
        call.last_mut().into_iter().for_each(|last| last.push(')'));
        match self.declares_externals {
            true => vec![
                vec![format!("{BLOCK}; external accinst_{subroutine}")],
                call,
                vec!["end block".to_owned()],
            ],
            false => vec![call],
        }
    }

    /// A constant expression in whole quoted pieces, because the preprocessor misreads a string that is
    /// continued. It has no byte that a compiler flag or an encoding could change.
    fn literal(&self, text: &str) -> Vec<String> {
        let is_plain = |byte: &u8| matches!(byte, b' '..=b'~') && !b"'\\".contains(byte);
        let mut pieces: Vec<String> = Vec::new();
        for run in text.as_bytes().chunk_by(|a, b| is_plain(a) && is_plain(b)) {
            match run {
                [byte] if !is_plain(byte) => pieces.push(format!("char({byte})//")),
                _ => pieces
                    .extend(run.chunks(self.width() - 4).map(|chunk| format!("'{}'//", chunk.as_bstr()))),
            }
        }
        pieces.last_mut().into_iter().for_each(|last| last.truncate(last.len() - 2));
        pieces
    }

    /// `sentinel` starts each line, and is empty for an ordinary statement.
    fn lay_out(&self, statement: Statement, indent: usize, sentinel: &str) -> Vec<String> {
        let mut rows: Vec<String> = Vec::new();
        for piece in statement {
            match rows.last_mut().filter(|row| row.len() + piece.len() <= self.width()) {
                Some(row) => row.push_str(&piece),
                None => rows.push(piece),
            }
        }
        let count = rows.len();
        let line = |(at, row): (usize, String)| {
            if self.is_fixed {
                return format!("{sentinel:5}{}{}", if at > 0 { '&' } else { ' ' }, row.trim_end());
            }
            let blank = if sentinel.is_empty() { "" } else { " " };
            let (start, end) = (if at > 0 { "& " } else { "" }, if at + 1 < count { " &" } else { "" });
            format!("{:indent$}{sentinel}{blank}{start}{}{end}", "", row.trim_end())
        };
        rows.into_iter().enumerate().map(line).collect()
    }
}
