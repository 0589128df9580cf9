//! A bar for each thread of each rank in the selected region, and for each rank as a whole.

use accinst_profile::account::{Account, Part};
use accinst_profile::report::{self, duration, title};
use accinst_profile::{Region, ThreadTimes, Waits};
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;

use super::parts::{columns, split, wrap};
use super::{Canvas, account, table};
use crate::sample::Sample;

/// The narrowest that a bar and its time can be.
const LEAST_WIDTH: usize = 18;
/// The details give way until the bars have this many rows.
const LEAST_ROWS: usize = 4;

#[derive(Default)]
struct Bar {
    label: String,
    busy: f64,
    in_mpi: f64,
    waits: Waits,
}

impl Bar {
    fn of_thread((rank, thread): (Option<u64>, ThreadTimes)) -> Bar {
        let rank = rank.map(|number| format!("rank {number} ")).unwrap_or_default();
        let ThreadTimes { number, busy, in_mpi, waits, .. } = thread;
        Bar { label: format!("{rank}thread {number}"), busy, in_mpi, waits }
    }
}

fn account_of_ranks(sample: &Sample) -> Option<&Account> {
    sample.profile.account.as_ref().filter(|account| account.ranks.len() > 1)
}

pub(super) fn has_any(sample: &Sample) -> bool {
    !sample.ids.is_empty() || account_of_ranks(sample).is_some()
}

pub(super) fn view(canvas: &mut Canvas, sample: &Sample, area: Rect) {
    let rest = if sample.ids.is_empty() { area } else { selected_region(canvas, sample, area) };
    // A rule, a rank and the key to the bars.
    let has_room = rest.height >= 3;
    if let Some(account) = account_of_ranks(sample).filter(|_| has_room) {
        account::of_each_rank(canvas, account, rest);
    }
}

/// Returns the area that is left.
fn selected_region(canvas: &mut Canvas, sample: &Sample, area: Rect) -> Rect {
    let table_rows = (canvas.app.rows.order.len().max(1) + 2).min((usize::from(area.height) / 3).max(3));
    let [top, rest] = split(area, table_rows);
    table::pane(canvas, sample, top);
    let Some(region) = canvas.app.selected().map(|index| &sample.profile.regions[index]) else { return rest };
    let threads: Vec<Bar> = region.each_thread().into_iter().map(Bar::of_thread).collect();
    let ranks = region.by_rank.iter().zip(&sample.profile.by_rank);
    let ranks =
        ranks.map(|(&busy, rank)| Bar { label: format!("rank {}", rank.number), busy, ..Bar::default() });
    let ranks: Vec<Bar> = ranks.collect();

    let remark = match region.threads_by_rank.len() {
        shown if shown > 0 && shown < ranks.len() => format!("threads of {shown} of {} ranks", ranks.len()),
        _ => String::new(),
    };
    let inner = canvas.pane(rest, &format!("{} at {}", title(region), region.place()), &remark);
    let details = report::details(&sample.profile, region);
    let room = usize::from(inner.height).saturating_sub(1 + LEAST_ROWS);
    let details = details.iter().flat_map(|it| wrap(it, area.width)).take(room).map(Line::from);
    let lines: Vec<Line> = details.chain([legend(region, &threads)]).collect();
    let [text, inner] = split(inner, lines.len());
    canvas.lines(text, lines);

    let height = usize::from(inner.height);
    let thread_rows = if ranks.is_empty() { height } else { (height / 2).max(LEAST_ROWS) };
    let [above, below] = split(inner, thread_rows.min(threads.len()));
    grid(canvas, &threads, above);
    if ranks.is_empty() || below.height < 2 {
        return below;
    }
    let below = canvas.pane(below, "ranks", "inclusive time of each one's busiest thread, less MPI");
    let [bars, rest] = split(below, ranks.len());
    grid(canvas, &ranks, bars);
    rest
}

fn legend(region: &Region, threads: &[Bar]) -> Line<'static> {
    let mut spans = match (region.times, region.waits) {
        (None, _) => vec!["This region is only counted.".dim()],
        (_, None) => vec!["█".green(), " time in the region; its waits are not measured".dim()],
        _ => vec![
            "█".green(),
            " busy   ".dim(),
            "░".magenta(),
            " at barriers   ".dim(),
            "▒".red(),
            " for locks".dim(),
        ],
    };
    if threads.iter().any(|thread| thread.in_mpi > 0.0) {
        spans.extend(["   ".into(), account::fill(Part::Mpi, 1), " in MPI".dim()]);
    }
    Line::from(spans)
}

/// In as many columns as they need, and on pages if even those are too few.
fn grid(canvas: &mut Canvas, bars: &[Bar], area: Rect) {
    let (label_width, mut shown) = (bars.iter().map(|it| it.label.len()).max().unwrap_or(0), bars);
    let most_across = (usize::from(area.width) / (label_width + LEAST_WIDTH)).max(1);
    let mut height = usize::from(area.height).max(1);
    let longest = bars.iter().map(|it| it.busy + it.in_mpi + it.waits.total()).fold(1e-12, f64::max);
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
        let outside_openmp = bar.busy + bar.in_mpi;
        let ends = [
            bar.busy,
            outside_openmp,
            outside_openmp + bar.waits.barrier,
            outside_openmp + bar.waits.total(),
        ];
        let [busy, mpi, barrier, all] = ends.map(cells);
        let spans = vec![
            format!("{:label_width$} ", bar.label).dim(),
            format!("{:>7} ", duration(bar.busy)).into(),
            "█".repeat(busy).green(),
            account::fill(Part::Mpi, mpi.saturating_sub(busy)),
            "░".repeat(barrier.saturating_sub(mpi)).magenta(),
            "▒".repeat(all.saturating_sub(barrier)).red(),
        ];
        canvas.line(columns(area, index / height * width, width), index % height, spans);
    }
}
