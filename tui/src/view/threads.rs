//! A bar for each thread of the selected region, and for each rank.

use accinst_profile::report::{self, duration, title};
use accinst_profile::{Region, Waits};
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;

use super::parts::{columns, split, wrap};
use super::{Canvas, table};
use crate::sample::Sample;

/// The narrowest that a label, a bar and a time can be.
const LEAST_WIDTH: usize = 26;

struct Bar {
    label: String,
    busy: f64,
    waits: Waits,
}

pub(super) fn view(canvas: &mut Canvas, sample: &Sample, area: Rect) {
    let [top, rest] = split(area, (canvas.app.rows.order.len().max(1) + 2).min(usize::from(area.height) / 3));
    table::pane(canvas, sample, top);
    let Some(region) = canvas.app.selected().map(|index| &sample.profile.regions[index]) else { return };
    let inner = canvas.pane(rest, &format!("{} at {}", title(region), region.place()), "");
    let details = report::details(&sample.profile, region);
    let mut lines: Vec<Line> = details.iter().flat_map(|it| wrap(it, area.width)).map(Line::from).collect();
    lines.push(legend(region, sample.profile.ranks > 1));
    let [text, inner] = split(inner, lines.len());
    canvas.lines(text, lines);

    let threads = region.by_thread.iter().map(|it| Bar {
        label: format!("thread {}", it.number),
        busy: it.busy,
        waits: it.waits,
    });
    let ranks = region.by_rank.iter().zip(&sample.profile.by_rank);
    let ranks = ranks.map(|(&busy, rank)| Bar {
        label: format!("rank {}", rank.number),
        busy,
        waits: Waits::default(),
    });
    let (threads, ranks): (Vec<Bar>, Vec<Bar>) = (threads.collect(), ranks.collect());
    let thread_rows =
        if ranks.is_empty() { usize::MAX } else { threads.len().min(usize::from(inner.height) / 2) };
    let [above, below] = split(inner, thread_rows);
    grid(canvas, &threads, above);
    if !ranks.is_empty() {
        let below = canvas.pane(below, "ranks", "inclusive time of each one's busiest thread");
        grid(canvas, &ranks, below);
    }
}

fn legend(region: &Region, has_ranks: bool) -> Line<'static> {
    let summed = if has_ranks { "   summed over ranks" } else { "" };
    Line::from(match (region.times, region.waits) {
        (None, _) => vec!["This region is only counted.".dim()],
        (_, None) => vec!["█".green(), " time in the region; its waits are not measured".dim(), summed.dim()],
        _ => vec![
            "█".green(),
            " busy   ".dim(),
            "░".magenta(),
            " at barriers   ".dim(),
            "▒".red(),
            " for locks".dim(),
            summed.dim(),
        ],
    })
}

/// In as many columns as they need, and on pages if even those are too few.
fn grid(canvas: &mut Canvas, bars: &[Bar], area: Rect) {
    let (most_across, mut height) =
        ((usize::from(area.width) / LEAST_WIDTH).max(1), usize::from(area.height).max(1));
    let longest = bars.iter().map(|it| it.busy + it.waits.total()).fold(1e-12, f64::max);
    let (label_width, mut shown) = (bars.iter().map(|it| it.label.len()).max().unwrap_or(0), bars);
    if bars.len() > most_across * height {
        height = (height - 1).max(1);
        let pages: Vec<&[Bar]> = bars.chunks(most_across * height).collect();
        let page = canvas.app.pan % pages.len();
        shown = pages[page];
        canvas.line(area, height, format!("page {} of {}; → shows the next", page + 1, pages.len()).dim());
    }
    let across = bars.len().div_ceil(height).clamp(1, most_across);
    let (width, height) = (usize::from(area.width) / across, height.min(bars.len().div_ceil(across)));
    let length = width.saturating_sub(label_width + 11);
    for (index, bar) in shown.iter().enumerate() {
        let cells = |seconds: f64| (seconds / longest * length as f64).round() as usize;
        let [busy, barrier, all] =
            [0.0, bar.waits.barrier, bar.waits.total()].map(|waits| cells(bar.busy + waits));
        let spans = vec![
            format!("{:label_width$} ", bar.label).dim(),
            format!("{:>7} ", duration(bar.busy)).into(),
            "█".repeat(busy).green(),
            "░".repeat(barrier.saturating_sub(busy)).magenta(),
            "▒".repeat(all.saturating_sub(barrier)).red(),
        ];
        canvas.line(columns(area, index / height * width, width), index % height, spans);
    }
}
