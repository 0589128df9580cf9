//! The frame of a plot, as inline SVG. Places are percentages, so a plot fits any width and its text keeps
//! its size.

use maud::{Markup, html};

use super::text::with_whole_numbers;

/// From (0, 0) at the bottom left of the plot to (1, 1) at its top right.
#[derive(Clone, Copy)]
pub(crate) struct Spot(pub(crate) f64, pub(crate) f64);

impl Spot {
    pub(crate) fn x(self) -> String {
        format!("{:.1}%", 100.0 * self.0)
    }

    pub(crate) fn y(self) -> String {
        format!("{:.1}%", 100.0 * (1.0 - self.1))
    }
}

pub(crate) struct Axis<'a> {
    pub(crate) title: &'a str,
    /// Each is from 0 to 1, with its label.
    pub(crate) ticks: Vec<(f64, String)>,
}

/// `key` has the items of the list under the plot.
pub(crate) fn plot(caption: &str, x: &Axis, y: &Axis, marks: Markup, key: Markup) -> Markup {
    html! { figure {
        figcaption { (caption) }
        svg role="group" aria-label=(caption) {
            @for &(at, ref label) in &y.ticks {
                g.grid { (path(&[Spot(0.0, at), Spot(1.0, at)])) }
                text x="-8" y=(Spot(0.0, at).y()) dy="4" text-anchor="end" { (label) }
            }
            @for &(at, ref label) in &x.ticks {
                g.grid { (path(&[Spot(at, 0.0), Spot(at, 1.0)])) }
                text x=(Spot(at, 0.0).x()) y="100%" dy="19" text-anchor="middle" { (label) }
            }
            text x="50%" y="100%" dy="39" text-anchor="middle" { (x.title) }
            svg x="-50" y="50%" { text transform="rotate(-90)" text-anchor="middle" { (y.title) } }
            (marks)
        }
        ul.key { (key) }
    } }
}

/// It is made of lines, since a polyline takes no percentages.
pub(crate) fn path(corners: &[Spot]) -> Markup {
    html! { @for ends in corners.windows(2) {
        line x1=(ends[0].x()) y1=(ends[0].y()) x2=(ends[1].x()) y2=(ends[1].y()) {}
    } }
}

pub(crate) fn dot(spot: Spot, tooltip: &str) -> Markup {
    html! { circle cx=(spot.x()) cy=(spot.y()) r="5" { title { (tooltip) } } }
}

/// An item of the key for a line, in the style that `class` gives it.
pub(crate) fn key_of_line(class: &str, name: &str) -> Markup {
    html! { li {
        svg.sample.(class) aria-hidden="true" { (path(&[Spot(0.0, 0.5), Spot(1.0, 0.5)])) }
        (with_whole_numbers(name))
    } }
}
