//! The roofline of the hot loops, and its table. Both axes are logarithmic.

use maud::{Markup, html};

use super::document::Section;
use super::plot::{Axis, Spot, dot, key_of_line, path, plot};
use super::region_tables::subject;
use super::sources::Sources;
use super::table::{Cell, table};
use super::text::notes;
use crate::report::roofline::{self as words, bandwidth, flop_rate, rates, verdict};
use crate::report::{bytes, percent, plural, printable};
use crate::roofline::{Bound, Estimate, Roof};
use crate::{Profile, Region};

/// The room that a point's number needs, as parts of a plot that is 420 by 320 pixels.
const LABEL_WIDTH: f64 = 15.0 / 420.0;
const LABEL_HEIGHT: f64 = 12.0 / 320.0;
/// How many styles of line the style sheet has for roofs.
const ROOF_STYLES: usize = 3;

pub(super) fn section(profile: &Profile, sources: &Sources) -> Option<Section> {
    let estimates = profile.hot_estimates();
    // The text report has a title, headings and a row for each loop, and then these.
    let remarks = words::section(profile).get(2 + estimates.len()..)?.to_vec();
    let point = |(index, &(region, estimate)): (usize, &(_, Estimate))| {
        let intensity = estimate.flops_per_byte().filter(|&intensity| intensity > 0.0)?;
        Some(Point { number: index + 1, region, estimate, intensity })
    };
    let points: Vec<Point> = estimates.iter().enumerate().filter_map(point).collect();
    let roofs = words::roofs(&estimates);
    let body = html! {
        @if !points.is_empty() && !roofs.is_empty() {
            (Scales::around(&points, &roofs).draw(&points, &roofs, sources))
        }
        (loops(&estimates, sources))
        (notes(&remarks))
    };
    let legend = "Bytes and operations are estimated from the source. A loop near the slope is bound by \
        memory, and one near the flat roof by arithmetic. A loop whose data fit in the cache may lie above \
        the slope. One with no arithmetic, or no arrays, has no point.";
    Section::with_legend("Roofline", legend, body)
}

fn loops(estimates: &[(&Region, Estimate)], sources: &Sources) -> Markup {
    let row = |(number, (region, it)): (u64, &(&Region, Estimate))| {
        let [bandwidth, flop_rate] = rates(it);
        let mark = if it.bytes_are_lower_bound { '>' } else { '~' };
        vec![
            Cell::count(number),
            subject(sources, region),
            Cell::text(it.bound().map_or("", verdict)),
            Cell::worded(&bandwidth, Some(it.bytes_per_s())),
            Cell::figure(it.part_of_bandwidth(), |part| format!("{mark}{}", percent(part))),
            Cell::worded(&flop_rate, Some(it.flops_per_s())),
            Cell::figure(it.flops_per_byte(), |intensity| format!("~{intensity:.2}")),
            Cell::figure(Some(it.data_bytes), |size| format!("~{}", bytes(size as u64))),
        ]
    };
    let headings = ["#", "region", "verdict", "bandwidth", "of triad", "arithmetic", "flop/B", "data"];
    table(&headings, (1..).zip(estimates).map(row))
}

struct Point<'a> {
    /// Of its row in the table.
    number: usize,
    region: &'a Region,
    estimate: Estimate,
    intensity: f64,
}

/// From one power of ten to another.
struct Scale {
    lowest: i32,
    highest: i32,
}

impl Scale {
    /// It has room for a label beyond each value.
    fn around(values: impl Iterator<Item = f64> + Clone) -> Scale {
        let powers = values.map(|value| value.log10().clamp(-20.0, 20.0));
        let lowest = (powers.clone().fold(f64::INFINITY, f64::min) - 0.15).floor() as i32;
        let highest = (powers.fold(f64::NEG_INFINITY, f64::max) + 0.15).ceil() as i32;
        Scale { lowest, highest }
    }

    fn ends(&self) -> (f64, f64) {
        (10f64.powi(self.lowest), 10f64.powi(self.highest))
    }

    fn along(&self, value: f64) -> f64 {
        (value.log10() - f64::from(self.lowest)) / f64::from(self.highest - self.lowest)
    }

    fn axis<'a>(&self, title: &'a str) -> Axis<'a> {
        let label = |power: i32| format!("{:.1$}", 10f64.powi(power), (-power).max(0) as usize);
        let ticks = (self.lowest..=self.highest).map(|power| (self.along(10f64.powi(power)), label(power)));
        Axis { title, ticks: ticks.collect() }
    }
}

struct Scales {
    intensity: Scale,
    gigaflops: Scale,
}

/// The intensity at which the slope meets the flat roof.
fn ridge(roof: &Roof) -> f64 {
    roof.flops_per_s / roof.bytes_per_s
}

impl Scales {
    fn around(points: &[Point], roofs: &[Roof]) -> Scales {
        let ridges = roofs.iter().flat_map(|roof| [ridge(roof) / 10.0, ridge(roof) * 3.0]);
        let intensity = Scale::around(points.iter().map(|it| it.intensity).chain(ridges));
        let of_roofs =
            roofs.iter().flat_map(|roof| [roof.bytes_per_s * intensity.ends().0, roof.flops_per_s]);
        let rates = points.iter().map(|it| it.estimate.flops_per_s()).chain(of_roofs);
        Scales { gigaflops: Scale::around(rates.map(|rate| rate / 1e9)), intensity }
    }

    fn spot(&self, intensity: f64, flops_per_s: f64) -> Spot {
        Spot(self.intensity.along(intensity), self.gigaflops.along(flops_per_s / 1e9))
    }

    fn draw(&self, points: &[Point], roofs: &[Roof], sources: &Sources) -> Markup {
        let spots: Vec<Spot> =
            points.iter().map(|it| self.spot(it.intensity, it.estimate.flops_per_s())).collect();
        let mut taken = spots.clone();
        let class_of_roof = |index: usize| format!("roof-{}", index % ROOF_STYLES);
        let marks = html! {
            @for (index, roof) in roofs.iter().enumerate() {
                g class=(class_of_roof(index)) { (self.roof(roof)) }
            }
            @for (point, &spot) in points.iter().zip(&spots) {
                a href=[sources.link(point.region.file.as_deref().zip(point.region.line))] {
                    (mark(point, spot, &mut taken))
                }
            }
        };
        let key = html! {
            @for (index, roof) in roofs.iter().enumerate() {
                @let limits = format!("{}, {}", bandwidth(roof.bytes_per_s), flop_rate(roof.flops_per_s));
                (key_of_line(&class_of_roof(index), &format!("{}: {limits}", plural(roof.threads, "thread"))))
            }
            li { span.swatch.round.memory-bound {} "bound by memory" }
            li { span.swatch.round.other-loop {} "other loops" }
        };
        let (x, y) = (self.intensity.axis("operations for each byte"), self.gigaflops.axis("Gflop/s"));
        plot("The hot loops under the machine's roofs", &x, &y, marks, key)
    }

    fn roof(&self, roof: &Roof) -> Markup {
        let (least, most) = self.intensity.ends();
        let corners =
            [(least, least * roof.bytes_per_s), (ridge(roof), roof.flops_per_s), (most, roof.flops_per_s)];
        path(&corners.map(|(x, y)| self.spot(x, y)))
    }
}

/// A point, with its number on a side that is not `taken`, if there is one.
fn mark(point: &Point, spot: Spot, taken: &mut Vec<Spot>) -> Markup {
    let beside = |(right, up): (f64, f64)| Spot(spot.0 + right * LABEL_WIDTH, spot.1 + up * LABEL_HEIGHT);
    let is_apart =
        |a: Spot, b: Spot| (a.0 - b.0).abs() > 0.9 * LABEL_WIDTH || (a.1 - b.1).abs() > 0.9 * LABEL_HEIGHT;
    let sides = [(1.0, 0.0), (-1.0, 0.0), (0.0, -1.0), (0.0, 1.0)];
    let side = sides.into_iter().find(|&side| taken.iter().all(|&other| is_apart(beside(side), other)));
    taken.extend(side.map(beside));
    let bound = point.estimate.bound();
    let figures: Vec<_> =
        rates(&point.estimate).into_iter().chain(bound.map(|it| verdict(it).to_owned())).collect();
    let tooltip = printable(&format!("{}. {}: {}", point.number, point.region.label(), figures.join(", ")));
    let class = if bound == Some(Bound::Memory) { "memory-bound" } else { "other-loop" };
    html! {
        g class=(class) { (dot(spot, &tooltip)) }
        @if let Some((right, up)) = side {
            text x=(spot.x()) y=(spot.y()) dx=(14.0 * right) dy=(4.0 - 13.0 * up) text-anchor="middle" {
                (point.number)
            }
        }
    }
}
