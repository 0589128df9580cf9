//! The small pieces that the views share.

use accinst_profile::report::{self, printable};
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use unicode_truncate::UnicodeTruncateStr;

use super::Canvas;

pub(super) const SELECTED: Style = Style::new().reversed().bold();

/// It is empty if the area has no such row.
pub(super) fn row(area: Rect, index: usize) -> Rect {
    let index = index.min(area.height.into()) as u16;
    Rect { y: area.y + index, height: u16::from(index < area.height), ..area }
}

/// The first so many rows, and the rest.
pub(super) fn split(area: Rect, rows: usize) -> [Rect; 2] {
    Layout::vertical([Length(rows.min(area.height.into()) as u16), Fill(1)]).areas(area)
}

/// The area for a list of so many `rows` under a rule and a heading, and the rest. The list takes no more
/// than `most`, unless the screen is so short that it would then show too little.
pub(super) fn split_for_list(area: Rect, rows: usize, most: usize) -> [Rect; 2] {
    const LEAST_FOR_LIST: usize = 6;
    const LEAST_FOR_REST: usize = 3;
    let (wanted, height) = (rows.max(1) + 2, usize::from(area.height));
    let given = wanted.min(most.max(LEAST_FOR_LIST));
    split(area, if given + LEAST_FOR_REST > height { height } else { given })
}

/// How many rows a remark may take above a list, which keeps its rule, its heading and three rows.
pub(super) fn room_above_list(area: Rect, most: usize) -> usize {
    most.min(usize::from(area.height).saturating_sub(5))
}

/// So many columns, from one on.
pub(super) fn columns(area: Rect, from: usize, width: usize) -> Rect {
    let from = from.min(area.width.into());
    Rect { x: area.x + from as u16, width: width.min(usize::from(area.width) - from) as u16, ..area }
}

impl Canvas<'_> {
    /// Draws a rule with a title and a remark at its right end, and returns the area under it.
    pub(super) fn pane(&mut self, area: Rect, title: &str, remark: &str) -> Rect {
        let width = usize::from(area.width);
        let room = width.saturating_sub(4);
        let title = Span::from(keep_place(title, room)).bold();
        let remark = Some(format!(" {} ─", printable(remark)))
            .filter(|it| !remark.is_empty() && title.width() + 4 + width_of(it) <= width);
        self.line(area, 0, Line::from(vec!["─ ".dim(), title, " ".into(), "─".repeat(width).dim()]));
        self.line(area, 0, Line::from(remark.unwrap_or_default().dim()).right_aligned());
        split(area, 1)[1]
    }
}

pub(super) fn filter_in_title(filter: &str) -> String {
    if filter.is_empty() { String::new() } else { format!(" matching \"{filter}\"") }
}

pub(super) fn width_of(text: &str) -> usize {
    Span::from(text).width()
}

pub(super) fn keep_start(text: &str, width: usize) -> String {
    let text = printable(text);
    if width_of(&text) <= width {
        text
    } else {
        format!("{}…", text.unicode_truncate(width.saturating_sub(1)).0)
    }
}

/// Shortens a place: first by its folders, and then by the end of the file's name. The line stays.
pub(super) fn keep_place(text: &str, width: usize) -> String {
    let text = printable(text);
    let ends = text.match_indices('/').map(|(slash, _)| format!("…{}", &text[slash..]));
    let name = text.rsplit('/').next().unwrap_or_default();
    let mut whole = [text.clone()]
        .into_iter()
        .chain(ends.filter(|it| it.matches('/').count() > 1))
        .chain([name.to_owned()]);
    whole.find(|it| width_of(it) <= width).unwrap_or_else(|| match name.rsplit_once(':') {
        Some((file, line)) if width > line.len() + 5 => {
            format!("{}:{line}", keep_start(file, width - line.len() - 1))
        }
        _ => keep_start(name, width),
    })
}

/// Later lines are indented a little more than the first.
pub(super) fn wrap(text: &str, width: u16) -> Vec<String> {
    let options = textwrap::Options::new(usize::from(width).max(10)).subsequent_indent("  ");
    textwrap::wrap(&printable(text), options.word_splitter(textwrap::WordSplitter::NoHyphenation))
        .into_iter()
        .map(Into::into)
        .collect()
}

pub(super) fn bar(part: f64, width: usize) -> Span<'static> {
    let eighths = (part.clamp(0.0, 1.0) * 8.0 * width as f64).round() as usize;
    ("█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]).cyan()
}

/// Any activity at all shows, and the tallest cell is `most`. It leaves a gap to the row above.
pub(super) fn sparkline(parts: &[f32], most: f32) -> String {
    let cell = |part: &f32| [' ', '▁', '▂', '▃', '▄', '▅', '▆'][((part / most * 6.0).ceil() as usize).min(6)];
    parts.iter().map(cell).collect()
}

pub(super) fn change(ratio: f64, matters: bool) -> Span<'static> {
    match report::change(ratio) {
        text if !matters => text.dim(),
        text if ratio > 0.0 => text.red().bold(),
        text => text.green().bold(),
    }
}

/// Black on a colour can be read in any theme.
pub(super) fn badge(word: &str, colour: Color) -> Span<'static> {
    format!(" {word} ").black().bg(colour)
}
