//! What the build and the program wrote, and the source of a build error.

use accinst_profile::report::count;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget};

use super::parts::{row, split, wrap};
use super::{Canvas, source};
use crate::app::{Action, View};

pub(super) fn view(canvas: &mut Canvas, mut area: Rect) {
    let app = canvas.app;
    if !app.problems().is_empty() {
        let [top, rest] = split(area, usize::from(area.height) / 2);
        let inner =
            source::rule(canvas, top, &format!("error {} of {}", app.cursor() + 1, app.problems().len()));
        source::excerpt(canvas, inner, 4);
        area = rest;
    }
    // The header has room for only the start of a long message.
    let failure = app
        .failure
        .iter()
        .map(|text| wrap(text, area.width))
        .find(|lines| lines.len() > 1)
        .unwrap_or_default();
    let [top, area] = split(area, failure.len());
    canvas.lines(top, failure.into_iter().map(|text| Line::styled(text, Style::new().red())));

    let (numbers, height) = (app.log().numbers(), usize::from(area.height).saturating_sub(1));
    let last_page = app.log().last_page(height);
    let first = app.log_top.unwrap_or(last_page).clamp(numbers.start, last_page);
    let [from, to, all] =
        [first + 1, numbers.end.min(first + height), numbers.end].map(|it| count(it as u64));
    let remark = match (numbers.is_empty(), first == numbers.start && first > 0) {
        (true, _) => "none".to_owned(),
        (_, true) => format!("lines {from} to {to} of {all}; output.log has the rest"),
        _ => format!("lines {from} to {to} of {all}"),
    };
    let inner = canvas.pane(area, "output", &remark);
    canvas.screen.page = height;
    draw(canvas, inner, first, app.pan);
}

/// Draws the last few lines at the bottom of a view that is tall enough, and returns the area that is left.
pub(super) fn strip_below(canvas: &mut Canvas, area: Rect) -> Rect {
    const LEAST_HEIGHT: usize = 12;
    let (height, lines) = (usize::from(area.height), canvas.app.log().numbers().len());
    if lines == 0 || height < LEAST_HEIGHT {
        return area;
    }
    let [rest, bottom] = split(area, height - 1 - lines.min((height / 8).max(2)));
    strip(canvas, bottom);
    rest
}

/// The last lines, as many as fit.
pub(super) fn strip(canvas: &mut Canvas, area: Rect) {
    let inner = canvas.pane(area, "output", "");
    draw(canvas, inner, canvas.app.log().last_page(inner.height.into()), 0);
    canvas.on_click(area, Action::Show(View::Output));
}

fn draw(canvas: &mut Canvas, area: Rect, first: usize, pan: usize) {
    let app = canvas.app;
    for (y, number) in (first..app.log().numbers().end).take(area.height.into()).enumerate() {
        let problem = app.problems().iter().position(|problem| problem.row == number);
        let style = match problem {
            Some(at) if at == app.cursor() => Style::new().red().bold(),
            Some(_) => Style::new().red(),
            None => Style::new(),
        };
        Paragraph::new(Line::styled(app.log().line(number), style))
            .scroll((0, pan.min(2000) as u16))
            .render(row(area, y), canvas.buffer);
        problem.into_iter().for_each(|at| canvas.on_click(row(area, y), Action::Pick(at)));
    }
}
