//! The bar that adds up to the whole run, with its legend and the efficiencies.

use accinst_profile::Profile;
use accinst_profile::account::{Account, Part, Parts};
use accinst_profile::report::percent;
use accinst_profile::report::whole_run::{efficiency_line, shares, symbol};
use ratatui::layout::Rect;
use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Span};

use super::Canvas;
use super::parts::{columns, split, width_of};

/// A view with fewer rows than these has it all on one row, or has none of it.
const ROWS_FOR_ALL: u16 = 15;
const ROWS_FOR_ANY: u16 = 6;
const NARROWEST_BAR: usize = 10;

/// Draws at the top of a view, and returns the area that is left.
pub(super) fn opening(canvas: &mut Canvas, profile: &Profile, area: Rect) -> Rect {
    let has_room = area.height >= ROWS_FOR_ANY;
    let Some(account) = profile.account.as_ref().filter(|_| has_room && !profile.is_simulated()) else {
        return area;
    };
    let width = usize::from(area.width);
    let lines = if area.height >= ROWS_FOR_ALL {
        let efficiencies = efficiency_line(profile).map(|text| Line::from(cut_equation(text, width)));
        [bar(&account.parts, width), legend(account, width)].into_iter().chain(efficiencies).collect()
    } else {
        vec![on_one_row(profile, account, width)]
    };
    let [top, rest] = split(area, lines.len());
    canvas.lines(top, lines);
    rest
}

/// The same bar for each rank, under a rule.
pub(super) fn of_each_rank(canvas: &mut Canvas, account: &Account, area: Rect) {
    let room = usize::from(area.height).saturating_sub(2).max(1);
    let pages: Vec<_> = account.ranks.chunks(room).collect();
    let page = canvas.app.pan % pages.len();
    let remark = match pages.len() {
        1 => String::new(),
        pages => format!("page {} of {pages}; → shows the next", page + 1),
    };
    let inner = canvas.pane(area, "the whole run, on each rank", &remark);
    let digits = account.ranks.last().map_or(1, |rank| rank.number.to_string().len());
    for (y, rank) in pages[page].iter().enumerate() {
        let label = format!("rank {:digits$} ", rank.number);
        let cells = columns(inner, label.len(), usize::MAX);
        canvas.line(inner, y, label.dim());
        canvas.line(cells, y, bar(&rank.parts, cells.width.into()));
    }
    let key = shares(account).flat_map(|(part, _)| [fill(part, 1), format!(" {}  ", short_name(part)).dim()]);
    canvas.line(inner, pages[page].len(), Line::from_iter(key));
}

/// Each part has a symbol as well as a colour, so the bar can be read without colours.
pub(super) fn fill(part: Part, cells: usize) -> Span<'static> {
    let colour = match part {
        Part::ParallelWork => Color::LightGreen,
        Part::SerialWork => Color::LightYellow,
        Part::OpenMpWaits => Color::LightMagenta,
        Part::Mpi => Color::LightBlue,
        Part::Device => Color::LightRed,
        Part::StartUp => Color::Gray,
    };
    symbol(part).to_string().repeat(cells).black().bg(colour)
}

fn bar(parts: &Parts, width: usize) -> Line<'static> {
    Line::from_iter(parts.cells(width).map(|(part, cells)| fill(part, cells)))
}

fn short_name(part: Part) -> &'static str {
    match part {
        Part::ParallelWork => "parallel",
        Part::SerialWork => "serial",
        Part::OpenMpWaits => "waits",
        Part::Mpi => "MPI",
        Part::Device => "device",
        Part::StartUp => "start-up",
    }
}

/// In the fullest wording that fits.
fn legend(account: &Account, width: usize) -> Line<'static> {
    let worded = |describe: fn(Part, f64) -> String| {
        Line::from_iter(
            shares(account).flat_map(|(part, share)| [fill(part, 1), describe(part, share).into()]),
        )
    };
    let full = worded(|part, share| format!(" {} {}  ", part.name(), percent(share)));
    let short = worded(|part, share| format!(" {} {}  ", short_name(part), percent(share)));
    let shortest = || worded(|part, share| format!(" {} {:.0}% ", short_name(part), 100.0 * share));
    [full, short].into_iter().find(|line| line.width() <= width).unwrap_or_else(shortest)
}

fn on_one_row(profile: &Profile, account: &Account, width: usize) -> Line<'static> {
    let mut words = legend(account, width / 2);
    let efficiency = efficiency_line(profile).and(account.efficiency);
    let efficiency = efficiency.map(|it| Span::from(format!(" efficiency {}", percent(it.parallel()))));
    let room = width.saturating_sub(words.width() + NARROWEST_BAR + 2);
    words.extend(efficiency.filter(|it| it.width() <= room));
    let mut line = bar(&account.parts, width.saturating_sub(words.width() + 2).max(NARROWEST_BAR));
    line.extend(["  ".into()].into_iter().chain(words));
    line
}

/// Leaves out the last sides of `a = b = c`, until it fits.
fn cut_equation(mut text: String, width: usize) -> String {
    while let Some(last_side) = text.rfind(" = ").filter(|_| width_of(&text) > width) {
        text.truncate(last_side);
    }
    text
}
