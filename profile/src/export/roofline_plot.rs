//! The roofline of the hot loops, as SVG. Both axes are logarithmic.

use maud::{Markup, html};

use crate::report::plural;
use crate::report::roofline::{bandwidth, flop_rate, rates, roofs, section, verdict};
use crate::roofline::{Bound, Estimate, Roof};
use crate::{Profile, Region};

const WIDTH: f64 = 760.0;
const HEIGHT: f64 = 400.0;
/// The edges of the plot inside the picture.
const LEFT: f64 = 70.0;
const RIGHT: f64 = WIDTH - 20.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = HEIGHT - 48.0;
const LABEL_SIZE: f64 = 14.0;

/// The plot and the table, with their heading. `link` leads to a region's source.
pub(super) fn markup(profile: &Profile, link: impl Fn(&Region) -> Option<String>) -> Markup {
    let (lines, estimates) = (section(profile), profile.hot_estimates());
    let point = |(index, &(region, estimate)): (usize, &(_, Estimate))| {
        let intensity = estimate.flops_per_byte().filter(|&intensity| intensity > 0.0)?;
        Some(Point { number: index + 1, region, estimate, intensity })
    };
    let points: Vec<Point> = estimates.iter().enumerate().filter_map(point).collect();
    let roofs = roofs(&estimates);
    html! {
        @if let Some((heading, table)) = lines.split_first() {
            h2 { (heading) }
            @if !points.is_empty() && !roofs.is_empty() {
                (Plot::around(&points, &roofs).draw(&points, &roofs, link))
                p.faint {
                    "Each point is a row of the table, and is orange if it is bound by memory. A loop whose "
                    "data fit in the cache may lie above the slope. One with no arithmetic, or no arrays, "
                    "has no point. Hover over a point for its figures."
                }
            }
            pre { (table.join("\n")) }
        }
    }
}

struct Point<'a> {
    /// Of its row in the table.
    number: usize,
    region: &'a Region,
    estimate: Estimate,
    intensity: f64,
}

/// From one power of ten to another.
struct Axis {
    lowest: i32,
    highest: i32,
    pixels: (f64, f64),
}

impl Axis {
    /// It has room for a label beyond each value.
    fn around(values: impl Iterator<Item = f64> + Clone, pixels: (f64, f64)) -> Axis {
        let powers = values.map(|value| value.log10().clamp(-20.0, 20.0));
        let lowest = (powers.clone().fold(f64::INFINITY, f64::min) - 0.15).floor() as i32;
        let highest = (powers.fold(f64::NEG_INFINITY, f64::max) + 0.25).ceil() as i32;
        Axis { lowest, highest, pixels }
    }

    fn ends(&self) -> (f64, f64) {
        (10f64.powi(self.lowest), 10f64.powi(self.highest))
    }

    fn pixel(&self, value: f64) -> f64 {
        let part = (value.log10() - f64::from(self.lowest)) / f64::from(self.highest - self.lowest);
        (self.pixels.0 + part * (self.pixels.1 - self.pixels.0)).round()
    }

    /// The pixel and the label of each power of ten.
    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let label = |power: i32| format!("{:.1$}", 10f64.powi(power), (-power).max(0) as usize);
        (self.lowest..=self.highest).map(move |power| (self.pixel(10f64.powi(power)), label(power)))
    }
}

struct Plot {
    intensity: Axis,
    gigaflops: Axis,
}

/// The intensity at which the slope meets the flat roof.
fn ridge(roof: &Roof) -> f64 {
    roof.flops_per_s / roof.bytes_per_s
}

impl Plot {
    fn around(points: &[Point], roofs: &[Roof]) -> Plot {
        let ridges = roofs.iter().flat_map(|roof| [ridge(roof) / 10.0, ridge(roof) * 3.0]);
        let intensity = Axis::around(points.iter().map(|it| it.intensity).chain(ridges), (LEFT, RIGHT));
        let of_roofs =
            roofs.iter().flat_map(|roof| [roof.bytes_per_s * intensity.ends().0, roof.flops_per_s]);
        let rates = points.iter().map(|it| it.estimate.flops_per_s()).chain(of_roofs);
        Plot { gigaflops: Axis::around(rates.map(|rate| rate / 1e9), (BOTTOM, TOP)), intensity }
    }

    fn place(&self, intensity: f64, flops_per_s: f64) -> (f64, f64) {
        (self.intensity.pixel(intensity), self.gigaflops.pixel(flops_per_s / 1e9))
    }

    fn draw(&self, points: &[Point], roofs: &[Roof], link: impl Fn(&Region) -> Option<String>) -> Markup {
        let mut taken = points.iter().map(|point| self.place_of(point)).collect();
        html! {
            svg #roofline viewBox=(format!("0 0 {WIDTH} {HEIGHT}")) style=(format!("max-width:{WIDTH}px"))
                role="img" aria-label="Roofline" font-size="12" fill="currentColor" {
                (self.grid())
                @for (index, roof) in roofs.iter().enumerate() { (self.roof(roof, index)) }
                @for point in points { a href=[link(point.region)] { (self.point(point, &mut taken)) } }
            }
        }
    }

    fn grid(&self) -> Markup {
        let middle = (TOP + BOTTOM) / 2.0;
        html! {
            @for (x, label) in self.intensity.ticks() {
                line x1=(x) x2=(x) y1=(TOP) y2=(BOTTOM) stroke="#8884" {}
                text x=(x) y=(BOTTOM + 17.0) text-anchor="middle" { (label) }
            }
            @for (y, label) in self.gigaflops.ticks() {
                line x1=(LEFT) x2=(RIGHT) y1=(y) y2=(y) stroke="#8884" {}
                text x=(LEFT - 7.0) y=(y + 4.0) text-anchor="end" { (label) }
            }
            text x=((LEFT + RIGHT) / 2.0) y=(HEIGHT - 8.0) text-anchor="middle" { "operations for each byte" }
            text transform=(format!("translate(16 {middle}) rotate(-90)")) text-anchor="middle" { "Gflop/s" }
        }
    }

    /// With its line of the legend. All but the first are dashed.
    fn roof(&self, roof: &Roof, index: usize) -> Markup {
        let (least, most) = self.intensity.ends();
        let corners =
            [(least, least * roof.bytes_per_s), (ridge(roof), roof.flops_per_s), (most, roof.flops_per_s)];
        let corners = corners.map(|(x, y)| self.place(x, y)).map(|(x, y)| format!("{x},{y}")).join(" ");
        let (dashes, y) = ((index > 0).then(|| format!("{} 4", 8 / index)), TOP + 18.0 * (index + 1) as f64);
        html! {
            g fill="none" stroke="#2a8fbd" stroke-width="2" stroke-dasharray=[dashes] {
                polyline points=(corners) {}
                line x1=(LEFT + 10.0) x2=(LEFT + 34.0) y1=(y - 4.0) y2=(y - 4.0) {}
            }
            text x=(LEFT + 40.0) y=(y) {
                (plural(roof.threads, "thread")) ": "
                (bandwidth(roof.bytes_per_s)) ", " (flop_rate(roof.flops_per_s))
            }
        }
    }

    fn place_of(&self, point: &Point) -> (f64, f64) {
        self.place(point.intensity, point.estimate.flops_per_s())
    }

    /// Its number stands to its right or its left, unless both places are `taken`.
    fn point(&self, point: &Point, taken: &mut Vec<(f64, f64)>) -> Markup {
        let (bound, (x, y)) = (point.estimate.bound(), self.place_of(point));
        let is_free =
            |x: &f64| taken.iter().all(|it| (it.0 - x).abs() >= LABEL_SIZE || (it.1 - y).abs() >= LABEL_SIZE);
        let label = [x + LABEL_SIZE, x - LABEL_SIZE].into_iter().find(is_free);
        taken.extend(label.map(|x| (x, y)));
        let figures = rates(&point.estimate).into_iter().chain(bound.map(|it| verdict(it).to_owned()));
        html! {
            title { (point.region.label()) ": " (figures.collect::<Vec<_>>().join(", ")) }
            circle cx=(x) cy=(y) r="5" fill=(if bound == Some(Bound::Memory) { "#d55e00" } else { "#888" })
                stroke="Canvas" {}
            @if let Some(x) = label {
                text x=(x) y=(y + 4.0) text-anchor="middle" fill="CanvasText" { (point.number) }
            }
        }
    }
}
