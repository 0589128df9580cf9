//! Draws the state. It uses only the terminal's own named colours, so that it suits light and dark themes.

mod account;
mod flame;
mod frame;
mod lists;
mod output;
mod parts;
mod regions;
mod selection;
mod sheet;
mod source;
mod table;
mod tabs;
mod threads;
mod tree;

use ratatui::buffer::Buffer;
use ratatui::crossterm::event::{Event, KeyEventKind, MouseButton, MouseEventKind};
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Position, Rect};
use ratatui::style::{Color, Modifier, Stylize};
use ratatui::text::Line;
use ratatui::widgets::Widget;

use crate::app::{Action, App, View, keys};

/// What the last frame showed where.
#[derive(Default)]
pub(crate) struct Screen {
    /// How many rows the view's list has room for.
    pub(crate) page: usize,
    /// The first row of each view's list.
    tops: [usize; View::ALL.len()],
    targets: Vec<(Rect, Action)>,
}

impl Screen {
    pub(crate) fn action(&self, event: &Event, app: &App) -> Option<Action> {
        let notch = if matches!(app.view, View::Source | View::Output) { 3 } else { 1 };
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => keys::action(*key, app, self.page),
            Event::Mouse(mouse) => match mouse.kind {
                MouseEventKind::ScrollDown => Some(Action::Move(notch)),
                MouseEventKind::ScrollUp => Some(Action::Move(-notch)),
                MouseEventKind::Down(MouseButton::Left) => {
                    let position = Position::new(mouse.column, mouse.row);
                    self.targets.iter().rfind(|(area, _)| area.contains(position)).map(|&(_, action)| action)
                }
                _ => None,
            },
            _ => None,
        }
    }
}

/// One frame that is being drawn.
struct Canvas<'a> {
    app: &'a App,
    buffer: &'a mut Buffer,
    screen: &'a mut Screen,
}

impl Canvas<'_> {
    /// Draws on one of an area's rows, if it has that many.
    fn line<'a>(&mut self, area: Rect, index: usize, line: impl Into<Line<'a>>) {
        line.into().render(parts::row(area, index), self.buffer);
    }

    fn lines<'a>(&mut self, area: Rect, lines: impl IntoIterator<Item = Line<'a>>) {
        lines
            .into_iter()
            .take(area.height.into())
            .enumerate()
            .for_each(|(index, line)| self.line(area, index, line));
    }

    fn on_click(&mut self, area: Rect, action: Action) {
        self.screen.targets.push((area, action));
    }

    /// The rows of the view's list that are on the screen. It scrolls no more than the cursor needs.
    fn window(&mut self, cursor: usize, length: usize, height: usize) -> std::ops::Range<usize> {
        let (top, margin) = (&mut self.screen.tops[self.app.view as usize], height / 5);
        *top = (*top).min(cursor.saturating_sub(margin)).max((cursor + 1 + margin).saturating_sub(height));
        *top = (*top).min(length.saturating_sub(height));
        self.screen.page = height;
        *top..length.min(*top + height)
    }
}

pub(crate) fn draw(buffer: &mut Buffer, app: &App, screen: &mut Screen, has_colour: bool) {
    screen.targets.clear();
    let area = buffer.area;
    let [header, body, footer] = Layout::vertical([Length(3), Fill(1), Length(1)]).areas(area);
    let canvas = &mut Canvas { app, buffer, screen };
    frame::header(canvas, header);
    view(canvas, body);
    frame::footer(canvas, footer);
    if app.shows_help {
        frame::help(canvas, area);
    }
    for cell in buffer.content.iter_mut().filter(|_| !has_colour) {
        cell.modifier |= if cell.bg == Color::Reset { Modifier::empty() } else { Modifier::REVERSED };
        (cell.fg, cell.bg) = (Color::Reset, Color::Reset);
    }
}

fn view(canvas: &mut Canvas, area: Rect) {
    use View::*;
    let app = canvas.app;
    match (app.view, app.sample.as_deref()) {
        (Output, _) => output::view(canvas, area),
        (Runs, _) => lists::runs(canvas, area),
        (Tree | Flame | Threads | Tasks | Functions | Mpi, _) if app.is_simulated() => canvas.line(
            area,
            1,
            "A run of accview verify has no times. See Regions (1) and Findings (7).".dim(),
        ),
        (Tasks | Notes, _) => lists::entries(canvas, area),
        (Source, _) if app.focus().is_some() => source::view(canvas, area),
        (Functions | Mpi, Some(sample)) => sheet::view(canvas, sample, area),
        (Flame, Some(sample)) if !sample.tiles.ids.is_empty() => flame::view(canvas, sample, area),
        (Threads, Some(sample)) if threads::has_any(sample) => threads::view(canvas, sample, area),
        (Regions | Source, Some(sample)) if !sample.ids.is_empty() => regions::view(canvas, sample, area),
        (Tree, Some(sample)) if !sample.ids.is_empty() => tree::view(canvas, sample, area),
        _ => regions::without_any(canvas, area),
    }
}
