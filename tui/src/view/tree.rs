//! The call tree.

use accinst_profile::report::{count, percent, time_of, title};
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::parts::{SELECTED, bar, columns, keep_place, keep_start, row, split_for_list, width_of};
use super::{Canvas, selection};
use crate::app::Action;
use crate::sample::Sample;

pub(super) fn view(canvas: &mut Canvas, sample: &Sample, area: Rect) {
    let (profile, (visible, position)) = (&sample.profile, canvas.app.tree());
    let [top, rest] = split_for_list(area, visible.len(), usize::from(area.height) * 2 / 3);
    let apart = if profile.tasks.count > 0 { "; tasks stand apart" } else { "" };
    let inner = canvas.pane(top, "call tree", &format!("times are the busiest thread's{apart}"));
    let digits = count(profile.calls.iter().map(|call| call.calls).max().unwrap_or(0)).len().max(5);
    let longest = profile.calls.iter().map(|call| call.inclusive).fold(1e-12, f64::max);
    let bar_width = if area.width < 100 { 5 } else { 10 };
    let heading = format!(
        " {:>6} {:bar_width$} {:>9} {:>9} {:>digits$}  ",
        "share", "", "inclusive", "exclusive", "calls"
    );
    let names = columns(inner, heading.len(), usize::MAX);
    canvas.line(inner, 0, (heading + "region").bold());
    for (y, index) in
        (1..).zip(canvas.window(position, visible.len(), usize::from(inner.height).saturating_sub(1)))
    {
        let (at, call) = (visible[index], profile.calls[visible[index]]);
        let region = &profile.regions[call.region];
        let part = profile.part(call.inclusive).filter(|_| region.times.is_some());
        let [inclusive, exclusive] =
            [call.inclusive, call.exclusive].map(|it| part.map_or("-".to_owned(), |_| time_of(region, it)));
        let figures = vec![
            format!(" {:>6} ", part.map_or("-".to_owned(), percent)).into(),
            format!("{:bar_width$}", bar(part.map_or(0.0, |_| call.inclusive / longest), bar_width).content)
                .cyan(),
            format!(" {inclusive:>9} {exclusive:>9} {:>digits$}", count(call.calls)).into(),
        ];
        canvas.line(inner, y, figures);
        let mark = match profile.calls.get(at + 1).is_some_and(|next| next.depth > call.depth) {
            true if canvas.app.calls.is_folded(sample, at) => "▸ ",
            true => "▾ ",
            false => "· ",
        };
        let indent = "│ ".repeat(call.depth.min(usize::from(names.width) / 6));
        let room = usize::from(names.width).saturating_sub(width_of(&indent) + 3);
        let name = keep_start(&title(region), (room / 2).max(room.saturating_sub(width_of(&region.place()))));
        let place = keep_place(&region.place(), room.saturating_sub(width_of(&name)));
        let (plain, faint) =
            if index == position { (SELECTED, SELECTED) } else { (Style::new(), Style::new().dim()) };
        canvas.line(
            names,
            y,
            vec![
                indent.dim(),
                mark.into(),
                Span::styled(name, plain),
                Span::styled(format!(" {place}"), faint),
            ],
        );
        canvas.on_click(row(inner, y), Action::Pick(at));
    }
    selection::pane(canvas, sample, rest);
}
