//! The views of sampled functions and of MPI's calls: a table, above what is known of its selected row.

use accinst_profile::report::count;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::parts::{
    SELECTED, bar, columns, filter_in_title, keep_place, keep_start, room_above_list, row, split,
    split_for_list, wrap,
};
use super::{Canvas, account, output, regions, selection};
use crate::app::{Action, SheetState};
use crate::sample::{Sample, Sheet};

/// The blanks before each column.
const GAP: usize = 2;
const NARROWEST_NAME: usize = 6;

pub(super) fn view(canvas: &mut Canvas, sample: &Sample, area: Rect) {
    let Some((sheet, state)) = canvas.app.sheet() else { return };
    let area = account::opening(canvas, &sample.profile, area);
    let area = regions::alerts_above(canvas, sample, area);
    let explanation = sheet.explanation.iter().flat_map(|text| wrap(text, area.width));
    let explanation: Vec<Line> = explanation.map(Line::from).collect();
    let room = if sheet.rows.is_empty() {
        area.height.into()
    } else {
        room_above_list(area, usize::from(area.height) / 3)
    };
    let [top, area] = split(area, explanation.len().min(room));
    canvas.lines(top, explanation);
    if sheet.rows.is_empty() {
        return;
    }
    // With no region, the first view is not in use, and the output would be seen nowhere.
    let area = if sample.ids.is_empty() { output::strip_below(canvas, area) } else { area };
    let [table, rest] = split_for_list(area, state.order.len(), usize::from(area.height) * 3 / 5);
    let position = (state.position(sheet) + 1).min(state.order.len());
    let remark =
        format!("{position} of {}, by {}", count(state.order.len() as u64), sheet.headings()[state.sort]);
    let inner = canvas.pane(table, &format!("{}{}", sheet.title, filter_in_title(&state.filter)), &remark);
    draw(canvas, sheet, state, inner);
    if !state.order.is_empty() {
        selection::pane(canvas, sample, rest);
    }
}

/// Each column's width, without the gap. The figures get all that they need, and the widest names give way.
fn fit(sheet: &Sheet, room: usize) -> Vec<usize> {
    // A heading has room for the mark of the sort.
    let needed = |(heading, &widest): (&str, &usize)| widest.max(heading.len() + 1).min(room);
    let mut widths: Vec<usize> = sheet.headings().into_iter().zip(&sheet.widths).map(needed).collect();
    let excess = widths.iter().map(|width| width + GAP).sum::<usize>().saturating_sub(room);
    for _ in 0..excess {
        let widest = widths[sheet.figure_headings.len()..].iter_mut().max();
        widest.into_iter().for_each(|width| *width = width.saturating_sub(1).max(NARROWEST_NAME));
    }
    widths
}

fn draw(canvas: &mut Canvas, sheet: &Sheet, state: &SheetState, area: Rect) {
    let (position, widths) = (state.position(sheet), fit(sheet, area.width.into()));
    let window = canvas.window(position, state.order.len(), usize::from(area.height).saturating_sub(1));
    let mut x = 0;
    let spare = usize::from(area.width).saturating_sub(widths.iter().map(|width| width + GAP).sum());
    for (column, (heading, &width)) in sheet.headings().into_iter().zip(&widths).enumerate() {
        let (is_figure, whole) = (sheet.is_figure(column), columns(area, x, GAP + width));
        let inner = columns(whole, GAP, width);
        let aligned =
            |span: Span<'static>| if is_figure { Line::from(span).right_aligned() } else { Line::from(span) };
        let is_falling = is_figure != state.is_reversed;
        let mark = if column == state.sort { ["▲", "▼"][usize::from(is_falling)] } else { "" };
        let title = if is_figure { format!("{mark}{heading}") } else { format!("{heading}{mark}") };
        canvas.line(inner, 0, aligned(title.bold()));
        canvas.on_click(row(whole, 0), Action::SortSheet(Some(column)));
        let shorten = if matches!(heading, "function" | "call") { keep_start } else { keep_place };
        for (y, at) in (1..).zip(window.clone()) {
            let text = sheet.rows[state.order[at]].text(column);
            canvas.line(inner, y, aligned(text.map_or("-".dim(), |text| shorten(text, width).into())));
            if at == position {
                let style = if is_figure { Style::new().bold() } else { SELECTED };
                let is_first_name = column == sheet.figure_headings.len();
                canvas.buffer.set_style(columns(row(whole, y), is_first_name.into(), usize::MAX), style);
            }
        }
        x += GAP + width;
        if column == 0 {
            x += draw_bars(canvas, sheet, &state.order[window.clone()], columns(area, x, spare));
        }
    }
    for (y, at) in (1..).zip(window) {
        canvas.on_click(row(area, y), Action::Pick(at));
    }
    if state.order.is_empty() {
        canvas.line(area, 1, "  Nothing matches the filter. Esc ends it.".dim());
    }
}

/// Draws the shares as bars, if the area is wide enough, and returns the width that they took.
fn draw_bars(canvas: &mut Canvas, sheet: &Sheet, shown: &[usize], area: Rect) -> usize {
    const SHORTEST: usize = 4;
    const LONGEST: usize = 20;
    let length = usize::from(area.width).saturating_sub(1).min(LONGEST);
    if length < SHORTEST {
        return 0;
    }
    let greatest = sheet.rows.iter().map(|row| row.value(0)).fold(0.05, f64::max);
    for (y, &index) in (1..).zip(shown) {
        canvas.line(columns(area, 1, length), y, bar(sheet.rows[index].value(0) / greatest, length));
    }
    length + 1
}
