//! Draws a line chart.

use maud::{Markup, html};

use crate::export::html::plot::{Axis, Spot, dot, key_of_line, path, plot};

/// How many styles of line the style sheet has.
pub(super) const LINE_STYLES: usize = 6;

pub(super) struct Chart {
    pub(super) title: String,
    pub(super) x_title: &'static str,
    pub(super) y_title: &'static str,
    /// Each axis runs from its first tick to its last.
    pub(super) x_ticks: Vec<(f64, String)>,
    pub(super) y_ticks: Vec<(f64, String)>,
    /// The two ends of a dashed line.
    pub(super) ideal: [(f64, f64); 2],
    pub(super) lines: Vec<Line>,
}

pub(super) struct Line {
    pub(super) name: String,
    /// Each with what shows when the pointer is on it.
    pub(super) dots: Vec<((f64, f64), String)>,
}

/// From 0 at an axis's first tick to 1 at its last.
fn along(ticks: &[(f64, String)], value: f64) -> f64 {
    match ticks {
        [(first, _), .., (last, _)] if last > first => (value - first) / (last - first),
        _ => 0.5,
    }
}

/// It leaves out the ticks whose labels would run into the one before.
fn axis<'a>(title: &'a str, ticks: &[(f64, String)]) -> Axis<'a> {
    const LEAST_DISTANCE: f64 = 0.08;
    let mut ticks = Vec::from_iter(ticks.iter().map(|(value, label)| (along(ticks, *value), label.clone())));
    ticks.dedup_by(|next, kept| next.0 - kept.0 < LEAST_DISTANCE);
    Axis { title, ticks }
}

impl Chart {
    fn spot(&self, (x, y): (f64, f64)) -> Spot {
        Spot(along(&self.x_ticks, x), along(&self.y_ticks, y))
    }

    pub(super) fn figure(&self) -> Markup {
        let styled =
            || self.lines.iter().enumerate().map(|(at, it)| (format!("series-{}", at % LINE_STYLES), it));
        let marks = html! {
            g.ideal { (path(&self.ideal.map(|end| self.spot(end)))) }
            @for (class, line) in styled() { g class=(class) {
                (path(&Vec::from_iter(line.dots.iter().map(|it| self.spot(it.0)))))
                @for (at, tooltip) in &line.dots { (dot(self.spot(*at), tooltip)) }
            } }
        };
        let key = html! {
            @for (class, line) in styled() { (key_of_line(&class, &line.name)) }
            (key_of_line("ideal", "ideal"))
        };
        plot(&self.title, &axis(self.x_title, &self.x_ticks), &axis(self.y_title, &self.y_ticks), marks, key)
    }
}
