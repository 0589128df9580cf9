//! Reads what a task's clauses mean for its probes: its dependences, its queues and its data sharing.

use std::collections::HashSet;

use accinst_grammars::tables::{ClauseName, LeafName};
use accinst_grammars::{Directive, Model, Source, split_arguments};

/// A dependence, as the expression to evaluate before the directive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    /// The kind is `in`, `out`, `inoutset` or `mutexinoutset`.
    Address {
        kind: &'static str,
        item: String,
    },
    OnQueue(String),
    AfterQueue(String),
    AfterQueues,
}

const TASK_CLAUSES: &[&str] = &[
    "affinity",
    "allocate",
    "default",
    "depend",
    "detach",
    "final",
    "firstprivate",
    "if",
    "in_reduction",
    "mergeable",
    "priority",
    "private",
    "replayable",
    "shared",
    "threadset",
    "transparent",
    "untied",
];

/// A word that is no clause is a macro, and may stand for any.
fn has_hidden_clause(task: &Directive) -> bool {
    task.clauses.iter().any(|clause| !TASK_CLAUSES.contains(&clause.name.as_str()))
}

pub(crate) fn may_be_untied(task: &Directive) -> bool {
    task.clause(ClauseName::Untied).is_some() || has_hidden_clause(task)
}

fn default_sharing(directive: &Directive) -> Option<&str> {
    directive.clause(ClauseName::Default)?.argument.as_deref()
}

pub(crate) fn has_default_none(directive: &Directive) -> bool {
    directive.model == Model::OpenMp
        && default_sharing(directive).is_some_and(|kind| kind.eq_ignore_ascii_case("none"))
}

/// Whether a variable that is declared just outside the task is firstprivate in it, with no clause added.
pub(crate) fn captures_by_value(task: &Directive) -> bool {
    !has_hidden_clause(task)
        && default_sharing(task).is_none_or(|kind| kind.eq_ignore_ascii_case("firstprivate"))
}

/// Whether the work goes on after the directive, or waits for such work, and so belongs in the task graph.
pub(crate) fn is_launch(directive: &Directive) -> bool {
    match directive.model {
        Model::OpenAcc => {
            directive.has(LeafName::Wait)
                || directive.clause(ClauseName::Async).is_some()
                || directive.clause(ClauseName::Wait).is_some()
        }
        Model::OpenMp => {
            let is_deferred = directive.clause(ClauseName::Nowait).is_some()
                || directive.clause(ClauseName::Depend).is_some();
            directive.name().starts_with("omp taskloop")
                || directive.name().starts_with("omp target") && is_deferred
        }
    }
}

/// Finds the dependences whose expressions can be evaluated a second time. The others are left out of the
/// graph.
pub(crate) struct OrderReader<'a> {
    is_fortran: bool,
    impure_macros: HashSet<&'a str>,
}

/// The value of `acc_async_noval`, which is the queue of an `async` with no argument.
const DEFAULT_QUEUE: &str = "-1";

impl OrderReader<'_> {
    pub(crate) fn new(source: &Source) -> OrderReader<'_> {
        let mut reader =
            OrderReader { is_fortran: source.dialect().language.is_fortran(), impure_macros: HashSet::new() };
        for (name, body) in source.macros() {
            if !reader.is_repeatable(&String::from_utf8_lossy(body)) {
                reader.impure_macros.insert(name);
            }
        }
        reader
    }

    pub(crate) fn orders(&self, directive: &Directive) -> Vec<Order> {
        let mut orders = Vec::new();
        if directive.has(LeafName::Wait) {
            self.waits(directive.argument.as_deref(), &mut orders);
        }
        let for_every_device =
            directive.clauses.iter().take_while(|it| !matches!(it.name.as_str(), "device_type" | "dtype"));
        for clause in for_every_device {
            match (clause.name.as_str(), clause.argument.as_deref()) {
                ("depend", Some(argument)) => orders.extend(self.addresses(argument).into_iter().flatten()),
                ("wait", argument) => self.waits(argument, &mut orders),
                ("async", None) => orders.push(Order::OnQueue(DEFAULT_QUEUE.to_owned())),
                ("async", Some(queue)) => {
                    orders.extend(self.is_repeatable(queue).then(|| Order::OnQueue(queue.to_owned())))
                }
                _ => {}
            }
        }
        orders
    }

    fn waits(&self, argument: Option<&str>, orders: &mut Vec<Order>) {
        // The list may follow `devnum: n:` and `queues:`.
        let Some(list) = argument.and_then(|argument| split_arguments(argument, ':').last()) else {
            return orders.push(Order::AfterQueues);
        };
        let queues = split_arguments(list, ',').map(str::trim).filter(|queue| self.is_repeatable(queue));
        orders.extend(queues.map(|queue| Order::AfterQueue(queue.to_owned())));
    }

    fn addresses(&self, argument: &str) -> Option<Vec<Order>> {
        let [kind, list] = split_arguments(argument, ':').collect::<Vec<_>>()[..] else { return None };
        // A comma may then be a template's, and not the list's.
        if list.contains('<') {
            return None;
        }
        let kind = match kind.trim().to_ascii_lowercase().as_str() {
            "in" => "in",
            "out" | "inout" => "out",
            "inoutset" => "inoutset",
            "mutexinoutset" => "mutexinoutset",
            _ => return None,
        };
        let items = split_arguments(list, ',').filter_map(|item| self.designator(item.trim()));
        Some(items.map(|item| Order::Address { kind, item }).collect())
    }

    /// An expression whose address is that of the item.
    fn designator(&self, item: &str) -> Option<String> {
        if item.to_ascii_lowercase().contains("omp_all_memory") || item.starts_with("([") {
            return None;
        }
        if self.is_fortran {
            // At this level brackets hold subscripts, not arguments.
            let is_safe = item
                .split('%')
                .all(|part| part.split_once('(').is_none_or(|(_, rest)| self.is_repeatable(rest)));
            return (is_safe && !self.has_impure_macro(item)).then(|| item.to_owned());
        }
        // A section `a[low:length]` starts at `a[low]`.
        let (mut output, mut rest) = (String::new(), item);
        while let Some((before, inside)) = rest.split_once('[') {
            let subscript = up_to_bracket(inside)?;
            let low = if subscript.contains('?') {
                subscript
            } else {
                split_arguments(subscript, ':').next()?.trim()
            };
            output.extend([before, "[", if low.is_empty() { "0" } else { low }, "]"]);
            rest = &inside[subscript.len() + 1..];
        }
        output.push_str(rest);
        (self.is_repeatable(&output) && !output.contains([':', '?'])).then_some(output)
    }

    fn has_impure_macro(&self, text: &str) -> bool {
        text.split(|it: char| !it.is_alphanumeric() && it != '_')
            .any(|word| self.impure_macros.contains(word))
    }

    /// Whether evaluating `text` changes nothing: it assigns nothing, and calls only what is known to be
    /// pure.
    fn is_repeatable(&self, text: &str) -> bool {
        let calls_only_pure = text.match_indices('(').all(|(at, _)| {
            let callee =
                text[..at].trim_end().rsplit(|it: char| !it.is_alphanumeric() && !"_>)]".contains(it)).next();
            let callee = callee.unwrap_or_default().to_ascii_lowercase();
            matches!(callee.as_str(), "" | "sizeof")
                || self.is_fortran && ["mod", "modulo", "min", "max", "abs", "size"].contains(&&*callee)
        });
        let assigns = ["++", "--", "=", "{", "\"", "'", "#"].iter().any(|operator| text.contains(operator));
        !text.is_empty() && text.is_ascii() && calls_only_pure && !assigns && !self.has_impure_macro(text)
    }
}

/// The text before the `]` that closes a bracket opened before it.
fn up_to_bracket(text: &str) -> Option<&str> {
    let mut depth = 0;
    let end = text.find(|character| {
        depth += i32::from(character == '[') - i32::from(character == ']');
        depth < 0
    });
    Some(&text[..end?])
}
