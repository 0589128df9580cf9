//! The region table. A narrow screen gets the columns that matter most.

use accinst_profile::report::{bytes, count, duration, percent, time_of, title};
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::Canvas;
use super::parts::{SELECTED, bar, change, columns, filter_in_title, keep_place, keep_start, row, sparkline};
use crate::app::{Action, SortKey, View};
use crate::sample::{Activity, Sample, Verdict, bytes_moved};

/// In the order in which they are shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Column {
    Share,
    Bar,
    Exclusive,
    Inclusive,
    Calls,
    Launches,
    ToDevice,
    FromDevice,
    Needless,
    Imbalance,
    Change,
    Recent,
    Running,
    Directive,
    Place,
    Function,
}

impl Column {
    fn heading(self, sample: &Sample) -> (&'static str, Option<SortKey>) {
        match self {
            Column::Share => ("share", Some(SortKey::Share)),
            Column::Bar => ("", Some(SortKey::Share)),
            Column::Exclusive => ("exclusive", Some(SortKey::Exclusive)),
            Column::Inclusive => ("inclusive", Some(SortKey::Inclusive)),
            Column::Calls => ("calls", Some(SortKey::Calls)),
            Column::Launches => ("launches", None),
            Column::ToDevice => ("to device", Some(SortKey::Traffic)),
            Column::FromDevice => ("from device", Some(SortKey::Traffic)),
            Column::Needless => ("needless", Some(SortKey::Needless)),
            Column::Imbalance => ("imbalance", Some(SortKey::Imbalance)),
            Column::Change if sample.contrast.as_ref().is_some_and(|it| it.whole.is_some()) => {
                ("change", Some(SortKey::Change))
            }
            Column::Change => ("per call", Some(SortKey::Change)),
            Column::Recent => ("recent", None),
            Column::Running => {
                (if sample.is_live() { "running" } else { "ended in" }, Some(SortKey::Running))
            }
            Column::Directive => ("directive", Some(SortKey::Directive)),
            Column::Place => ("place", Some(SortKey::Place)),
            Column::Function => ("function", None),
        }
    }

    fn is_figure(self) -> bool {
        self < Column::Directive && ![Column::Bar, Column::Recent].contains(&self)
    }

    fn cell(self, sample: &Sample, index: usize, width: usize) -> Span<'static> {
        let (profile, region) = (&sample.profile, &sample.profile.regions[index]);
        let known = |text: Option<String>| text.map_or("-".dim(), Span::from);
        let amount = |number: u64| known((number > 0).then(|| bytes(number)));
        match self {
            Column::Share => known(profile.share(region).map(percent)),
            Column::Bar => bar(profile.share(region).unwrap_or(0.0) / sample.peak.1, width),
            Column::Exclusive => known(region.times.map(|times| time_of(region, times.exclusive))),
            Column::Inclusive => known(region.times.map(|times| time_of(region, times.inclusive))),
            Column::Calls => count(region.calls).into(),
            Column::Launches => known(region.device.map(|it| it.launches).filter(|&it| it > 0).map(count)),
            Column::ToDevice => amount(bytes_moved(region)[0]),
            Column::FromDevice => amount(bytes_moved(region)[1]),
            Column::Needless => {
                amount(profile.simulated_directive(region).map_or(0, |it| it.both_ways().needless_bytes))
            }
            Column::Imbalance => known(region.imbalance.map(percent)),
            Column::Change => match sample.contrast.as_ref().map(|it| it.regions[index]) {
                Some(Verdict::Changed { ratio, matters }) => change(ratio, matters),
                Some(Verdict::New) => "new".bold(),
                Some(Verdict::Unknown) | None => known(None),
            },
            Column::Recent => {
                sparkline(&sample.activity[index][RECENT.saturating_sub(width)..], sample.peak.0).green()
            }
            Column::Running => region.open_for_s.map(duration).unwrap_or_default().bold(),
            Column::Directive => keep_start(&title(region), width).into(),
            Column::Place => keep_place(&region.place(), width).into(),
            Column::Function => keep_start(region.function.as_deref().unwrap_or_default(), width).into(),
        }
    }
}

const RECENT: usize = size_of::<Activity>() / size_of::<f32>();
/// For the mark of a running region.
const MARGIN: usize = 1;

/// Each column with its width, which includes the blank before it.
fn fit(canvas: &Canvas, sample: &Sample, room: usize) -> Vec<(Column, usize)> {
    use Column::*;
    let regions = &sample.profile.regions;
    let [directive, place, name, function] = sample.widths.map(|width| width.max(9) + 2);
    let calls = count(regions.iter().map(|it| it.calls).max().unwrap_or(0)).len().max(6) + 1;
    let if_so = |is_so: bool, width: usize| if is_so { width } else { 0 };
    let running = if_so(sample.is_live() || regions.iter().any(|it| it.open_for_s.is_some()), 9);
    let imbalance = if_so(regions.iter().any(|it| it.imbalance.is_some()), 11);
    let changes = if_so(sample.contrast.is_some(), Change.heading(sample).0.len() + 2);
    // From the most wanted to the least. A column that comes again grows.
    let mut wishes = vec![
        (Share, 6),
        (Directive, directive.min(18)),
        (Place, name.min(20)),
        (Calls, calls),
        (Imbalance, if_so(canvas.app.view == View::Threads, imbalance)),
        (Running, running),
        (Change, changes),
        (Bar, 6),
        (Recent, if_so(sample.is_live(), 7)),
        (Exclusive, 11),
        (Place, name.min(34)),
        (Directive, directive.min(26)),
        (Function, if_so(room >= 100, function.min(18))),
        (Inclusive, 11),
        (Recent, if_so(sample.is_live(), RECENT + 1)),
        (Bar, 11),
        (Imbalance, imbalance),
        (Directive, directive.min(56)),
        (Function, if_so(room >= 100, function.min(48))),
        (Place, place),
        (Bar, 21),
    ];
    if sample.profile.is_simulated() {
        wishes = vec![
            (ToDevice, 11),
            (FromDevice, 13),
            (Directive, directive.min(18)),
            (Place, name.min(20)),
            (Needless, 10),
            (Calls, calls),
            (Place, name.min(34)),
            (Directive, directive.min(26)),
            (Launches, calls.max(10)),
            (Directive, directive.min(56)),
            (Function, if_so(room >= 100, function.min(48))),
            (Place, place),
        ];
    }
    let is_sorted_by =
        |column: Column| column != Bar && column.heading(sample).1 == Some(canvas.app.rows.sort);
    wishes
        .splice(3..3, wishes.clone().into_iter().find(|&(column, width)| width > 0 && is_sorted_by(column)));
    let (mut widths, mut left) = (std::collections::BTreeMap::new(), room.saturating_sub(MARGIN));
    for (column, wanted) in wishes {
        let has = widths.get(&column).copied().unwrap_or(0);
        let more = wanted.saturating_sub(has).min(if has > 0 { left } else { usize::MAX });
        if (1..=left).contains(&more) {
            widths.insert(column, has + more);
            left -= more;
        }
    }
    widths.into_iter().collect()
}

fn draw(canvas: &mut Canvas, sample: &Sample, area: Rect) {
    let rows = &canvas.app.rows;
    let (position, layout) = (rows.position(sample), fit(canvas, sample, area.width.into()));
    let window = canvas.window(position, rows.order.len(), usize::from(area.height).saturating_sub(1));
    let mut x = MARGIN;
    for (column, width) in layout {
        let (whole, gap) = (
            columns(area, x, width),
            if column >= Column::Directive { 2 } else { usize::from(!column.is_figure()) },
        );
        let inner = columns(whole, gap, width);
        let aligned = |span: Span<'static>| {
            if column.is_figure() { Line::from(span).right_aligned() } else { Line::from(span) }
        };
        let (heading, key) = column.heading(sample);
        let mark = ["▼", "▲"][usize::from(rows.is_reversed != (column >= Column::Directive))];
        let mark = if key == Some(rows.sort) && column != Column::Bar { mark } else { "" };
        let heading =
            if column.is_figure() { format!("{mark}{heading}") } else { format!("{heading}{mark}") };
        canvas.line(inner, 0, aligned(heading.bold()));
        key.into_iter().for_each(|key| canvas.on_click(row(whole, 0), Action::Sort(Some(key))));
        for (y, at) in (1..).zip(window.clone()) {
            canvas.line(inner, y, aligned(column.cell(sample, rows.order[at], width - gap)));
            // In reverse video a bar would read as its complement, so only the names are.
            let style = if column >= Column::Directive { SELECTED } else { Style::new().bold() };
            let marked = columns(row(whole, y), usize::from(column == Column::Directive), width);
            canvas.buffer.set_style(marked, if at == position { style } else { Style::new() });
        }
        x += width;
    }
    for (y, at) in (1..).zip(window) {
        if sample.is_live() && sample.profile.regions[rows.order[at]].open_for_s.is_some() {
            canvas.line(area, y, "▶".green());
        }
        canvas.on_click(row(area, y), Action::Pick(at));
    }
    if rows.order.is_empty() {
        canvas.line(area, 1, "  No region matches the filter. Esc ends it.".dim());
    }
}

/// The table under a rule that says how it is chosen and sorted.
pub(super) fn pane(canvas: &mut Canvas, sample: &Sample, area: Rect) {
    let rows = &canvas.app.rows;
    let filter = filter_in_title(&rows.filter);
    let position = (rows.position(sample) + 1).min(rows.order.len());
    let remark = format!(
        "{position} of {}, by {}",
        count(rows.order.len() as u64),
        format!("{:?}", rows.sort).to_lowercase()
    );
    let title = if sample.profile.is_simulated() { "simulated traffic" } else { "regions" };
    let inner = canvas.pane(area, &format!("{title}{filter}"), &remark);
    draw(canvas, sample, inner);
}
