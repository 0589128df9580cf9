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

/// So many columns, from one on.
pub(super) fn columns(area: Rect, from: usize, width: usize) -> Rect {
    let from = from.min(area.width.into());
    Rect { x: area.x + from as u16, width: width.min(usize::from(area.width) - from) as u16, ..area }
}

impl Canvas<'_> {
    /// Draws a rule with a title and a remark at its right end, and returns the area under it.
    pub(super) fn pane(&mut self, area: Rect, title: &str, remark: &str) -> Rect {
        let width = usize::from(area.width);
        let title = Span::from(keep_end(title, width.saturating_sub(4))).bold();
        let remark = Some(format!(" {} ─", printable(remark)))
            .filter(|it| !remark.is_empty() && title.width() + 4 + width_of(it) <= width);
        self.line(area, 0, Line::from(vec!["─ ".dim(), title, " ".into(), "─".repeat(width).dim()]));
        self.line(area, 0, Line::from(remark.unwrap_or_default().dim()).right_aligned());
        split(area, 1)[1]
    }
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

/// Keeps the end of a place, where its file name and line are.
pub(super) fn keep_end(text: &str, width: usize) -> String {
    let text = printable(text);
    let end = text.unicode_truncate_start(width.saturating_sub(1)).0;
    match text.rsplit('/').next().unwrap_or_default() {
        _ if width_of(&text) <= width => text.clone(),
        name if width_of(name) == width => name.to_owned(),
        _ => format!("…{}", end.find('/').map_or(end, |slash| &end[slash..])),
    }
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

/// Any activity at all shows, and a full cell is all of the time.
pub(super) fn sparkline(parts: &[f32]) -> String {
    let cell =
        |part: &f32| [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'][((part * 8.0).ceil() as usize).min(8)];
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
