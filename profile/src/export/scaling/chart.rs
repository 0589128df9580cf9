//! Draws a line chart as inline SVG, in the page's own colours.

use maud::{Markup, html};

const WIDTH: f64 = 520.0;
const HEIGHT: f64 = 320.0;
/// The margins around the plot, which hold the labels.
const LEFT: f64 = 52.0;
const RIGHT: f64 = 18.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 46.0;
/// Okabe and Ito's colours, which colour-blind readers can tell apart.
pub(super) const COLOURS: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];

pub(super) struct Chart {
    pub(super) title: String,
    pub(super) x_title: &'static str,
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

impl Chart {
    fn x(&self, value: f64) -> f64 {
        (LEFT + along(&self.x_ticks, value) * (WIDTH - LEFT - RIGHT)).round()
    }

    fn y(&self, value: f64) -> f64 {
        (HEIGHT - BOTTOM - along(&self.y_ticks, value) * (HEIGHT - TOP - BOTTOM)).round()
    }

    fn path(&self, points: impl Iterator<Item = (f64, f64)>) -> String {
        points.map(|(x, y)| format!("{},{} ", self.x(x), self.y(y))).collect()
    }

    /// The ticks whose labels do not run into the one before.
    fn labelled_x_ticks(&self) -> Vec<&(f64, String)> {
        const LABEL_WIDTH: f64 = 26.0;
        let mut ticks: Vec<_> = self.x_ticks.iter().collect();
        ticks.dedup_by(|next, kept| self.x(next.0) - self.x(kept.0) < LABEL_WIDTH);
        ticks
    }

    pub(super) fn figure(&self) -> Markup {
        let coloured = || self.lines.iter().zip(COLOURS.iter().cycle());
        html! { figure {
            figcaption { (self.title) }
            svg viewBox=(format!("0 0 {WIDTH} {HEIGHT}")) role="img" aria-label=(self.title) {
                @for (value, label) in &self.y_ticks {
                    line.grid x1=(LEFT) x2=(WIDTH - RIGHT) y1=(self.y(*value)) y2=(self.y(*value)) {}
                    text x=(LEFT - 8.0) y=(self.y(*value) + 4.0) text-anchor="end" { (label) }
                }
                @for (value, label) in self.labelled_x_ticks() {
                    line.grid x1=(self.x(*value)) x2=(self.x(*value)) y1=(TOP) y2=(HEIGHT - BOTTOM) {}
                    text x=(self.x(*value)) y=(HEIGHT - BOTTOM + 18.0) text-anchor="middle" { (label) }
                }
                text x=((LEFT + WIDTH - RIGHT) / 2.0) y=(HEIGHT - 6.0) text-anchor="middle" { (self.x_title) }
                polyline.ideal points=(self.path(self.ideal.into_iter())) {}
                @for (line, colour) in coloured() {
                    polyline stroke=(colour) points=(self.path(line.dots.iter().map(|dot| dot.0))) {}
                    @for ((x, y), hint) in &line.dots {
                        circle cx=(self.x(*x)) cy=(self.y(*y)) r="4" fill=(colour) { title { (hint) } }
                    }
                }
            }
            ul.legend {
                @for (line, colour) in coloured() {
                    li { span style=(format!("background:{colour}")) {} (line.name) }
                }
                li { span.ideal {} "ideal" }
            }
        } }
    }
}
