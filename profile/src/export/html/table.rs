//! A table whose figures carry their exact values, by which the script sorts.

use maud::{Markup, html};

use crate::report::{bytes, count, duration, percent, printable};

/// A table with so many rows surely fills the box that it scrolls in.
const LONG: usize = 100;

pub(crate) struct Cell {
    /// `None` for what was not measured.
    content: Option<Markup>,
    is_figure: bool,
    value: Option<f64>,
}

impl Cell {
    pub(crate) fn markup(content: Markup) -> Cell {
        Cell { content: Some(content), is_figure: false, value: None }
    }

    pub(crate) fn text(text: &str) -> Cell {
        let content = (!text.is_empty()).then(|| html! { (printable(text)) });
        Cell { content, is_figure: false, value: None }
    }

    /// What a row is about: its name or place, above a description in smaller type.
    pub(super) fn subject(name: Markup, description: Markup) -> Cell {
        Cell::markup(html! { (name) " " small { (description) } })
    }

    /// A figure that a report has worded already, with `-` if it was not measured.
    pub(crate) fn worded(text: &str, value: Option<f64>) -> Cell {
        Cell { content: (text != "-").then(|| html! { (text) }), is_figure: true, value }
    }

    pub(super) fn figure(value: Option<f64>, write: impl Fn(f64) -> String) -> Cell {
        Cell { content: value.map(|it| html! { (write(it)) }), is_figure: true, value }
    }

    pub(super) fn seconds(seconds: impl Into<Option<f64>>) -> Cell {
        Cell::figure(seconds.into(), duration)
    }

    pub(super) fn count(number: impl Into<Option<u64>>) -> Cell {
        Cell::integer(number.into(), count)
    }

    pub(super) fn bytes(number: impl Into<Option<u64>>) -> Cell {
        Cell::integer(number.into(), bytes)
    }

    pub(super) fn integer(number: Option<u64>, write: impl Fn(u64) -> String) -> Cell {
        let content = number.map(|it| html! { (write(it)) });
        Cell { content, is_figure: true, value: number.map(|it| it as f64) }
    }

    /// A percentage with a bar.
    pub(super) fn share(part: Option<f64>, is_estimate: bool) -> Cell {
        let mark = if is_estimate { "~" } else { "" };
        Cell::figure(part, |it| format!("{mark}{}", percent(it))).with_bar(part.unwrap_or(0.0))
    }

    pub(crate) fn with_bar(self, part: f64) -> Cell {
        let with_bar = |figure| html! { (figure) span.bar style={ "--part:" (percent(part)) } {} };
        Cell { content: self.content.map(with_bar), ..self }
    }
}

/// The first column says what each row is about. A column with nothing in it is left out, and with no rows
/// there is no table.
pub(crate) fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<Cell>>) -> Markup {
    let rows: Vec<Vec<Cell>> = rows.into_iter().collect();
    let is_used = |&column: &usize| rows.iter().any(|row| row[column].content.is_some());
    let columns: Vec<usize> = (0..headings.len()).filter(is_used).collect();
    let can_sort =
        |column: usize| rows.iter().any(|row| !row[column].is_figure || row[column].value.is_some());
    html! { @if let Some(first) = rows.first() {
        div.table.long[rows.len() >= LONG] { div.scroll tabindex="0" { table {
            thead { tr { @for &column in &columns {
                @let sorts = can_sort(column) && !headings[column].is_empty();
                th.figure[first[column].is_figure] data-sorts[sorts] {
                    (printable(headings[column]))
                }
            } } }
            tbody { @for row in &rows { tr { @for &column in &columns { (cell(&row[column])) } } } }
        } } }
    } }
}

fn cell(cell: &Cell) -> Markup {
    let value = cell.value.filter(|it| it.is_finite());
    html! { td class=[cell.is_figure.then_some("figure")] data-value=[value] {
        @match &cell.content {
            Some(content) => (content),
            None => @if cell.is_figure { "-" },
        }
    } }
}
