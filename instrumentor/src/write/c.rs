//! Spells steps as the macros of `accinst.h`.

use std::fmt::Write;

use super::splice::Line;
use super::work::WorkCall;
use crate::clauses::Order;
use crate::insertions::{Insertion, Redefinition};
use crate::marks::Mark;
use crate::probes::Step;

pub(super) fn lines(insertion: &Insertion, indent: usize) -> Vec<Line> {
    let commands = match &insertion.redefinition {
        None if insertion.steps.is_empty() => Vec::new(),
        None => return vec![Line::Code(format!("{:indent$}{}", "", code(insertion)))],
        Some(Redefinition::End(name)) => vec![format!("#pragma pop_macro(\"{name}\")")],
        Some(Redefinition::Begin(body, inner)) => {
            let (name, mut text) = (&body.name, body.text.clone());
            inner.iter().rev().for_each(|it| text.insert_str(it.offset, &format!(" {} ", code(it))));
            vec![
                format!("#pragma push_macro(\"{name}\")"),
                format!("#undef {name}"),
                format!("#define {name}{} {}", body.parameters, text.trim()),
            ]
        }
    };
    commands.into_iter().map(Line::Preprocessor).collect()
}

fn code(insertion: &Insertion) -> String {
    let (tag, name) = (&insertion.timer.tag, literal(&insertion.timer.name));
    let model = insertion.model.map_or("", |model| model.sentinel());
    let spell = |step: &Step| match step {
        Step::Start => format!("ACCINST_BEGIN({model}, {tag}, {name})"),
        Step::Stop | Step::CloseBlock | Step::ReleaseTask | Step::Resume => format!("ACCINST_END({model})"),
        Step::Wait => format!("ACCINST_WAIT({tag})"),
        Step::OpenBlock => format!("ACCINST_BLOCK({model})"),
        Step::Order(Order::Address { kind, item }) => {
            format!("ACCINST_{}({item})", kind.to_ascii_uppercase())
        }
        Step::Order(Order::OnQueue(queue)) => format!("ACCINST_ON_QUEUE({queue})"),
        Step::Order(Order::AfterQueue(queue)) => format!("ACCINST_AFTER_QUEUE({queue})"),
        Step::Order(Order::AfterQueues) => "ACCINST_AFTER_QUEUES()".to_owned(),
        Step::Launch => format!("ACCINST_LAUNCH({model}, {tag})"),
        Step::DeclareTask => format!("ACCINST_TASK({tag})"),
        Step::Create => format!("ACCINST_CREATE({tag}, {name})"),
        Step::Run => format!("ACCINST_RUN({tag})"),
        Step::CreateAndRun => format!("ACCINST_CREATE_AND_RUN({tag}, {name})"),
        Step::Pause => format!("ACCINST_PAUSE({tag})"),
        Step::StartFunction => format!("ACCINST_FUNCTION({tag}, {name})"),
        Step::Mark(mark) => spell_mark(mark),
        Step::Work(cost) => {
            let WorkCall { conditions, arguments } = WorkCall::new(cost, false);
            format!("ACCINST_WORK({tag}, {}, {})", conditions.join(" && "), arguments.join(", "))
        }
        Step::EndIf => unreachable!("only Fortran functions list their exits"),
    };
    insertion.steps.iter().map(spell).collect::<Vec<_>>().join(" ")
}

fn spell_mark(mark: &Mark) -> String {
    match mark {
        Mark::Call(function, arguments) => format!("accinst_verify_{function}({});", arguments.join(", ")),
        Mark::If(condition) => format!("if ({condition}) {{"),
        Mark::Group => "{".to_owned(),
        Mark::End => "}".to_owned(),
        Mark::Describe(..) => unreachable!("C passes addresses and sizes to a call"),
    }
}

/// A string literal in plain ASCII that no trigraph or character set can change.
fn literal(text: &str) -> String {
    let mut literal = String::from('"');
    for byte in text.bytes() {
        let _ = match byte {
            b'"' | b'\\' | b'?' => write!(literal, "\\{}", char::from(byte)),
            b' '..=b'~' => write!(literal, "{}", char::from(byte)),
            _ => write!(literal, "\\{byte:03o}"),
        };
    }
    literal + "\""
}
