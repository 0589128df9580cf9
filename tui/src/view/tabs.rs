//! The row of the views' names.

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::Canvas;
use super::parts::{SELECTED, columns};
use crate::app::{Action, App, View};

/// The ways of writing the row, from the widest to the narrowest. Each also saves what those before it save.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Fit {
    Padded,
    Plain,
    WithoutEmptyViews,
    WithoutBlanks,
    ShortNames,
    KeysAlone,
}

pub(super) fn draw(canvas: &mut Canvas, area: Rect) {
    use Fit::*;
    let app = canvas.app;
    let fits = |labels: &Vec<(View, Line)>| {
        labels.iter().map(|(_, label)| label.width() + 1).sum::<usize>() <= usize::from(area.width) + 1
    };
    let mut ways = [Padded, Plain, WithoutEmptyViews, WithoutBlanks, ShortNames].into_iter();
    let labels =
        ways.find_map(|fit| Some(labels(app, fit)).filter(fits)).unwrap_or_else(|| labels(app, KeysAlone));
    let mut x = 0;
    for (view, label) in labels {
        let place = columns(area, x, label.width());
        x += label.width() + 1;
        canvas.line(place, 0, label);
        canvas.on_click(place, Action::Show(view));
    }
}

fn labels(app: &App, fit: Fit) -> Vec<(View, Line<'static>)> {
    let is_listed = |&view: &View| fit < Fit::WithoutEmptyViews || view == app.view || !is_empty(app, view);
    View::ALL.into_iter().filter(is_listed).map(|view| (view, label(app, view, fit))).collect()
}

/// Whether it is one of the views that many runs have nothing for, and this run is such a one.
fn is_empty(app: &App, view: View) -> bool {
    let sample = app.sample.as_deref();
    match view {
        View::Tasks => sample.is_none_or(|it| it.tasks.is_empty()),
        View::Mpi => sample.is_none_or(|it| it.call_sites.rows.is_empty()),
        View::Functions => app.is_simulated(),
        _ => false,
    }
}

fn label(app: &App, view: View, fit: Fit) -> Line<'static> {
    let name = match (fit, view) {
        (Fit::KeysAlone, _) if view != app.view => String::new(),
        (Fit::ShortNames, View::Functions) => "Funcs".to_owned(),
        (Fit::ShortNames, View::Output) => "Out".to_owned(),
        _ => name(app, view),
    };
    let padding = if fit == Fit::Padded { " " } else { "" };
    // A letter would read as part of the name.
    let needs_blank = !name.is_empty() && (fit < Fit::WithoutBlanks || view.key().is_alphabetic());
    let key = format!("{padding}{}{}", view.key(), if needs_blank { " " } else { "" });
    let label = Line::from(vec![key.dim(), format!("{name}{padding}").into()]);
    if view == app.view { Line::from(Span::styled(label.to_string(), SELECTED)) } else { label }
}

fn name(app: &App, view: View) -> String {
    match (view, app.sample.as_deref()) {
        (View::Mpi, _) => "MPI".to_owned(),
        (View::Notes, Some(sample)) if sample.findings().is_some() => "Findings".to_owned(),
        (View::Notes, Some(sample)) if !sample.notes.is_empty() => format!("Notes({})", sample.notes.len()),
        _ => format!("{view:?}"),
    }
}
