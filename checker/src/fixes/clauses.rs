//! What may become of a clause that its directive does not take.

use accinst_grammars::Model;
use accinst_grammars::program::{Clause, Directive};
use accinst_grammars::tables::LeafName;
use accinst_grammars::tables::clauses_of;

use crate::analysis::File;
use crate::{Edit, Fix};

/// Whether a clause only bears on speed, so that a program means the same without it.
pub(crate) fn is_dispensable(clause: &Clause) -> bool {
    const FOR_SPEED: [&str; 13] = [
        "schedule",
        "dist_schedule",
        "proc_bind",
        "grainsize",
        "num_tasks",
        "priority",
        "simdlen",
        "mergeable",
        "untied",
        "nowait",
        "num_threads",
        "num_workers",
        "vector_length",
    ];
    let asks_for_one =
        clause.name.starts_with("num_") && clause.items().first().is_some_and(|it| it.word == "1");
    FOR_SPEED.contains(&clause.name.as_str()) && !asks_for_one
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Transfer {
    To,
    From,
    Both,
    Neither,
}

/// What to write in place of a clause of the other model, or of another kind of directive.
pub(crate) struct Counterpart {
    /// It follows the word "write".
    pub(crate) advice: String,
    pub(crate) is_transfer: bool,
    pub(crate) fix: Option<Fix>,
}

pub(crate) fn counterpart(file: &File, directive: &Directive, clause: &Clause) -> Option<Counterpart> {
    let takes = |keyword: &str| clauses_of(&directive.leaves).any(|(name, ..)| name == keyword);
    let written =
        clause.arguments.as_ref().map(|it| file.quote(&it.span).to_ascii_lowercase()).unwrap_or_default();
    let Some((transfer, has_map_type)) = transfer_of(directive, &clause.name, &written) else {
        let (keyword, advice) = other_counterpart(&clause.name)?;
        return takes(keyword).then(|| Counterpart {
            advice: advice.to_owned(),
            is_transfer: false,
            fix: None,
        });
    };
    let (keyword, map_type) = spelling(directive, transfer).filter(|(keyword, _)| takes(keyword))?;
    let opening = format!("{keyword}({map_type}");
    let fix = || {
        let (text, brackets) =
            (file.source.text(), &clause.arguments.as_ref().filter(|it| it.is_balanced)?.span);
        let colon = text[brackets.clone()].iter().position(|&byte| byte == b':').filter(|_| has_map_type);
        let list = brackets.start + 1 + colon.unwrap_or(0);
        let start = list + text[list..].iter().take_while(|&&byte| byte == b' ').count();
        // Any other modifier, such as `zero:` or `always,`, would be lost or illegal.
        let first_word = text[start..].split(|byte| !byte.is_ascii_alphanumeric()).next()?;
        let has_modifier = text[start + first_word.len()..].trim_ascii_start().starts_with(b":");
        let is_plain = !has_modifier
            && !clause.is_expanded
            && !directive.is_expanded
            && !shares_variable(directive, clause);
        let Fix { edit: Edit { span, text }, .. } =
            file.replace(&(clause.span.start..start), &opening).filter(|_| is_plain)?;
        Some(Fix { title: format!("Write `{text}...)`"), edit: Edit { span, text }, is_safe: false })
    };
    Some(Counterpart { advice: format!("`{opening}...)`"), is_transfer: true, fix: fix() })
}

/// Whether another clause names one of a clause's variables. Two transfers of one variable do not compile.
fn shares_variable(directive: &Directive, clause: &Clause) -> bool {
    let others = directive.clauses.iter().filter(|other| other.span != clause.span);
    let mut their_items =
        others.filter(|other| transfer_of(directive, &other.name, "").is_some()).flat_map(Clause::items);
    their_items.any(|theirs| clause.items().iter().any(|own| own.word == theirs.word))
}

/// What a data clause asks for, and whether a map type says so. `brackets` is in lower case.
fn transfer_of(directive: &Directive, name: &str, brackets: &str) -> Option<(Transfer, bool)> {
    let is_update = directive.is(LeafName::Update) || directive.is(LeafName::TargetUpdate);
    let transfer = match name {
        "copyin" | "pcopyin" | "present_or_copyin" | "to" => Transfer::To,
        "copyout" | "pcopyout" | "present_or_copyout" | "from" => Transfer::From,
        "copy" | "pcopy" | "present_or_copy" => Transfer::Both,
        "create" | "pcreate" | "present_or_create" => Transfer::Neither,
        "self" | "host" if is_update => Transfer::From,
        "map" => {
            let first_word = brackets.split(':').next()?.trim_start_matches('(').trim();
            return match first_word {
                "to" => Some((Transfer::To, true)),
                "from" => Some((Transfer::From, true)),
                "tofrom" => Some((Transfer::Both, true)),
                "alloc" => Some((Transfer::Neither, true)),
                // What stands before the first colon is the list, or the start of a section.
                _ if !brackets.contains(':')
                    || first_word.contains(['[', '(']) && !first_word.contains(',') =>
                {
                    Some((Transfer::Both, false))
                }
                _ => None,
            };
        }
        _ => return None,
    };
    Some((transfer, false))
}

/// The keyword and the map type with which a directive makes a transfer, if it can.
fn spelling(directive: &Directive, transfer: Transfer) -> Option<(&'static str, &'static str)> {
    let name = directive.name();
    let is_one_way = ["enter data", "exit data", "update"].iter().any(|it| name.ends_with(it));
    Some(match (directive.model, transfer) {
        (_, Transfer::Both) if is_one_way => return None,
        (_, Transfer::From) if name.ends_with("enter data") => return None,
        (_, Transfer::To | Transfer::Neither) if name.ends_with("exit data") => return None,
        (Model::OpenAcc, Transfer::To) if name == "update" => ("device", ""),
        (Model::OpenAcc, Transfer::From) if name == "update" => ("self", ""),
        (Model::OpenAcc, Transfer::To) => ("copyin", ""),
        (Model::OpenAcc, Transfer::From) => ("copyout", ""),
        (Model::OpenAcc, Transfer::Both) => ("copy", ""),
        (Model::OpenAcc, Transfer::Neither) => ("create", ""),
        (Model::OpenMp, Transfer::To) if name == "target update" => ("to", ""),
        (Model::OpenMp, Transfer::From) if name == "target update" => ("from", ""),
        (Model::OpenMp, Transfer::To) => ("map", "to: "),
        (Model::OpenMp, Transfer::From) => ("map", "from: "),
        (Model::OpenMp, Transfer::Both) => ("map", "tofrom: "),
        (Model::OpenMp, Transfer::Neither) => ("map", "alloc: "),
    })
}

/// The keyword that the directive must take, and the advice. None of these is a matter of one word, so none
/// has a fix.
fn other_counterpart(name: &str) -> Option<(&'static str, &'static str)> {
    Some(match name {
        "async" => (
            "nowait",
            "`nowait` with `depend(inout: q)`, where one variable `q` stands for the queue, which \
             keeps its order",
        ),
        "wait" => {
            ("depend", "`depend(inout: q)`, where one variable `q` stands for the queue that is awaited")
        }
        "nowait" => ("async", "`async`, and `wait` where its results are needed"),
        "depend" => ("wait", "`wait`, or put the constructs that depend on each other on one `async` queue"),
        "num_gangs" => ("num_teams", "`num_teams`"),
        "deviceptr" => ("is_device_ptr", "`is_device_ptr`"),
        "num_teams" => ("num_gangs", "`num_gangs`"),
        "num_threads" | "simdlen" => ("vector_length", "`vector_length`"),
        _ => return None,
    })
}
