//! Source text, with findings under their lines. The gutter has the times of regions, of hot lines and of
//! calls of MPI.

use std::collections::HashMap;

use accinst_checker::Severity;
use accinst_profile::Region;
use accinst_profile::marks::LineMark;
use accinst_profile::report::{percent, simulated, time_of};
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};

use super::Canvas;
use super::parts::{SELECTED, columns, row, wrap};
use crate::app::{Action, App, View};
use crate::listing::{Listing, ListingKey, Place, Remark};
use crate::sample::bytes_moved;

/// For a share and a time.
const TIMES_WIDTH: usize = 16;

pub(super) fn view(canvas: &mut Canvas, area: Rect) {
    let inner = rule(canvas, area, gutter_meaning(canvas.app));
    let Some((key, line, listing)) = focused(canvas, inner) else { return };
    let height = usize::from(inner.height);
    let top = &mut canvas.screen.tops[View::Source as usize];
    if !(*top..*top + height).contains(&line) {
        *top = line.saturating_sub(height / 3);
    }
    // Findings take rows too, so the last lines must be able to move up.
    let first = canvas.window(line.saturating_sub(1), listing.lines.len() + height / 2, height).start + 1;
    draw(canvas, inner, &key, listing, first, line);
}

/// What the gutter says of the selected line, or else of a region.
fn gutter_meaning(app: &App) -> &'static str {
    let is_at_region = |key: &ListingKey, line: usize| {
        let mut places = app.sample.iter().flat_map(|it| &it.profile.regions).filter_map(Place::of);
        places.any(|place| place.line == line && place.file == key.file)
    };
    let focus = app.focus().filter(|(key, line)| !is_at_region(key, *line));
    let has_samples = app.sample.as_ref().is_some_and(|it| it.profile.sampled.is_some());
    match focus.and_then(|(key, line)| mark_at(app, &key, line)) {
        _ if app.is_simulated() => "simulated traffic",
        Some(mark) if mark.is_mpi => "share of the run, and time in MPI over all ranks",
        Some(_) => "share of the samples, and estimated time",
        None if has_samples => "share and exclusive time; ~ is from samples",
        None => "share and exclusive time",
    }
}

fn mark_at<'a>(app: &'a App, key: &ListingKey, line: usize) -> Option<&'a LineMark> {
    app.sample.as_ref()?.marks.get(&key.file)?.get(&(line as u64))
}

/// The rule above a source pane, with the place that it shows.
pub(super) fn rule(canvas: &mut Canvas, area: Rect, remark: &str) -> Rect {
    let Some((key, line)) = canvas.app.focus() else { return canvas.pane(area, "no source", remark) };
    let is_changed =
        key.is_of_run && canvas.app.listing(&key).is_some_and(|it| it.as_ref().is_ok_and(|it| !it.is_as_run));
    canvas.pane(
        area,
        &format!("{}:{line}", key.file),
        if is_changed { "changed since it was compiled, so lines may have moved" } else { remark },
    )
}

/// The lines at the focus, with up to `before` above it.
pub(super) fn excerpt(canvas: &mut Canvas, area: Rect, before: usize) {
    if let Some((key, line, listing)) = focused(canvas, area) {
        let first = line.saturating_sub(before.min(usize::from(area.height) / 4)).max(1);
        draw(canvas, area, &key, listing, first, line);
    }
}

fn focused<'a>(canvas: &mut Canvas<'a>, area: Rect) -> Option<(ListingKey, usize, &'a Listing)> {
    let app = canvas.app;
    let (key, line) = app.focus()?;
    let listing = app.listing(&key)?.as_ref();
    let listing = listing.inspect_err(|cause| {
        canvas.lines(area, wrap(cause, area.width).into_iter().map(|it| Line::from(it).dim()))
    });
    Some((key, line, listing.ok()?))
}

fn remarks(canvas: &Canvas, key: &ListingKey, listing: &Listing) -> Vec<Remark> {
    let problems = canvas.app.problems().iter().filter(|it| !key.is_of_run && it.place.file == key.file);
    let problems = problems.map(|it| Remark {
        line: it.place.line,
        severity: Severity::Error,
        text: it.message.clone(),
    });
    let skipped = canvas
        .app
        .sample
        .iter()
        .flat_map(|it| &it.profile.info.skipped)
        .filter(|it| listing.is_as_run && it.file == key.file);
    let fate = if canvas.app.is_simulated() { "verified" } else { "timed" };
    let skipped = skipped.map(|it| Remark {
        line: it.line,
        severity: Severity::Hint,
        text: format!("not {fate}: {}", it.reason),
    });
    let verified = canvas.app.verified_remarks(key).into_iter().filter(|_| listing.is_as_run);
    problems.chain(skipped).chain(verified).chain(listing.remarks.iter().cloned()).collect()
}

fn draw(
    canvas: &mut Canvas,
    area: Rect,
    key: &ListingKey,
    listing: &Listing,
    mut first: usize,
    focus: usize,
) {
    let app = canvas.app;
    let profile = app.sample.as_ref().map(|it| &it.profile).filter(|_| listing.is_as_run);
    let own = profile.iter().flat_map(|it| &it.regions).filter(|it| it.file.as_ref() == Some(&key.file));
    // The most costly region on a line has its gutter.
    let timed: HashMap<usize, &Region> = own.rev().filter_map(|it| Some((it.line? as usize, it))).collect();
    let times = |line: usize| {
        let (region, profile) = (timed.get(&line)?, profile?);
        if profile.is_simulated() {
            let [to, from] = bytes_moved(region);
            return Some(format!("{:>15}", simulated::amount(to.saturating_add(from))));
        }
        let (share, times) = profile.share(region).zip(region.times)?;
        Some(format!("{:>6} {:>8}", percent(share), time_of(region, times.exclusive)))
    };
    let gutter = |line: usize| match (times(line), profile.and(mark_at(app, key, line))) {
        (Some(times), _) => times.cyan().bold(),
        (None, Some(mark)) => {
            let text = format!("{:>6} {:>8}", percent(mark.share), mark.time);
            if mark.is_mpi { text.blue().bold() } else { text.magenta() }
        }
        (None, None) => Span::default(),
    };
    let extent =
        listing.ends.range(..=focus).rev().find(|&(_, &end)| end >= focus).map(|(&start, &end)| start..=end);
    let (digits, times_width) =
        (listing.lines.len().to_string().len(), if profile.is_some() { TIMES_WIDTH } else { 0 });
    let text_area = columns(area, times_width + digits + 3, usize::MAX);
    let remarks = remarks(canvas, key, listing);
    let under = |line: usize| {
        remarks.iter().filter(move |it| it.line == line).flat_map(|it| remark_lines(it, text_area.width))
    };
    while first < focus
        && (first..=focus).map(|line| 1 + under(line).count()).sum::<usize>() > area.height.into()
    {
        first += 1;
    }
    let pan = if app.view == View::Source { app.pan.min(2000) as u16 } else { 0 };
    let mut y = 0;
    for (line, text) in (1..).zip(&listing.lines).skip(first - 1).take(area.height.into()) {
        let edge =
            if extent.as_ref().is_some_and(|it| it.contains(&line)) { "┃".cyan() } else { "│".dim() };
        let number = Span::styled(
            format!(" {line:digits$}"),
            if line == focus { SELECTED } else { Style::new().dim() },
        );
        canvas.line(area, y, gutter(line));
        canvas.line(columns(area, times_width, usize::MAX), y, vec![number, edge.clone()]);
        Paragraph::new(text.clone()).scroll((0, pan)).render(row(text_area, y), canvas.buffer);
        if app.view == View::Source {
            canvas.on_click(row(area, y), Action::Pick(line));
        }
        y += 1;
        for remark in under(line) {
            canvas.line(columns(area, times_width + digits + 1, 1), y, edge.clone());
            canvas.line(text_area, y, remark);
            y += 1;
        }
    }
}

fn remark_lines(remark: &Remark, width: u16) -> impl Iterator<Item = Line<'static>> + use<> {
    let style = match remark.severity {
        Severity::Error => Style::new().red().bold(),
        Severity::Warning => Style::new().red(),
        Severity::Hint => Style::new().cyan(),
    };
    wrap(&format!("^ {}: {}", remark.severity.name(), remark.text), width)
        .into_iter()
        .map(move |text| Line::styled(text, style))
}
