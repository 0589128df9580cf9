//! One source file, with figures in its margin and notes under its lines. Stretches that have neither are
//! folded.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::sources::File;
use super::text::{badge, class_of, prose};
use crate::report::{count, printable};

/// So many lines stay in view before a marked line, and after it.
const LINES_BEFORE: u64 = 3;
const LINES_AFTER: u64 = 6;
/// A fold of fewer lines would save no room.
const SHORTEST_FOLD: usize = 6;

/// What is shown with one line.
#[derive(Default)]
pub(super) struct Annotation {
    pub(super) margin: String,
    /// The class that gives the line its colour.
    pub(super) class: Option<&'static str>,
    /// From 0 to 1: how much of the margin a bar fills.
    pub(super) heat: f64,
    /// What shows when the pointer is on the line.
    pub(super) tooltip: Option<String>,
    pub(super) notes: Vec<Markup>,
}

pub(super) type Annotations = BTreeMap<u64, Annotation>;

/// A finding, as a note under its line.
pub(super) fn finding_note(severity: &str, message: &str, rule: &str) -> Markup {
    html! { p.callout.(class_of(severity)) { (badge(severity)) (prose(message)) " " span.rule { (rule) } } }
}

/// `gist` stands beside the file's name.
pub(super) fn listing(
    name: &str,
    gist: &str,
    file: Option<&File>,
    marks: &Annotations,
    is_open: bool,
) -> Markup {
    let Some(file) = file else {
        return html! { p.remark {
            code { (printable(name)) } " is not shown, because the text that was compiled is not at hand."
        } };
    };
    let is_in_view = |number: u64| {
        let mut near = number.saturating_sub(LINES_AFTER)..=number + LINES_BEFORE;
        near.any(|it| marks.contains_key(&it) || file.is_linked(it))
    };
    let numbers: Vec<(u64, bool)> = (1..=file.lines.len() as u64).map(|it| (it, is_in_view(it))).collect();
    html! { details.listing open[is_open] {
        summary { code { (printable(name)) } " " small { (gist) } }
        div.source { @for stretch in numbers.chunk_by(|a, b| a.1 == b.1) {
            @let lines = html! { @for &(number, _) in stretch { (line(file, number, marks.get(&number))) } };
            @let (_, is_in_view) = stretch[0];
            @if is_in_view || stretch.len() < SHORTEST_FOLD {
                (lines)
            } @else {
                details { summary { (count(stretch.len() as u64)) " lines" } (lines) }
            }
        } }
    } }
}

fn line(file: &File, number: u64, mark: Option<&Annotation>) -> Markup {
    let id = file.is_linked(number).then(|| file.anchor(number));
    let code = &file.lines[number as usize - 1];
    html! { @if let Some(mark) = mark {
        div id=[id] class=[mark.class] title=[&mark.tooltip] {
            b style=(format!("--part:{:.0}%", 100.0 * mark.heat)) { (mark.margin) } i { (number) } (code)
        }
        @if !mark.notes.is_empty() { aside { @for note in &mark.notes { (note) } } }
    } @else {
        div id=[id] { i { (number) } (code) }
    } }
}
