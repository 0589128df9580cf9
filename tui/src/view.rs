//! Draws the state. It uses only the terminal's own named colours, so that it suits light and dark themes.

use accinst_driver::run::Outcome;
use accinst_profile::report::{self, count, duration, printable};
use accinst_profile::{Profile, Region, State};
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Paragraph, Row, Table, Wrap};

use crate::app::{App, Phase};

const BAR_WIDTH: usize = 8;

pub(crate) fn draw(frame: &mut Frame, app: &mut App) {
    let area = frame.area();
    let notes = notes(app);
    let note_rows: usize =
        notes.iter().map(|note| note.chars().count().div_ceil(usize::from(area.width.max(20)) - 10)).sum();
    let note_rows = (note_rows as u16).min(area.height / 4);
    // The table takes the rows that it needs, but leaves some for the output.
    let log_rows = (app.log.len() as u16 + 1).min(area.height / 4).max(2);
    let table_rows = match app.regions().len() {
        0 => 0,
        regions => (regions.min(1000) as u16 + 3).min(area.height.saturating_sub(3 + note_rows + log_rows)),
    };
    let [header, table, note_area, log, footer] =
        Layout::vertical([Length(2), Length(table_rows), Length(note_rows), Fill(1), Length(1)]).areas(area);
    frame.render_widget(Paragraph::new(heading(app)), header);
    draw_table(frame, app, table);
    frame.render_widget(
        Paragraph::new(notes.into_iter().map(Line::from).collect::<Vec<_>>())
            .yellow()
            .wrap(Wrap { trim: false }),
        note_area,
    );
    let lines: Vec<Line> =
        app.log.tail(usize::from(log.height.saturating_sub(1))).into_iter().map(Line::from).collect();
    frame.render_widget(Paragraph::new(lines).block(pane("output")), log);
    let quit = if app.outcome.is_none() { " stop and quit" } else { " quit" };
    let folder = app
        .folder
        .as_ref()
        .map(|folder| format!("   run: {}", printable(&folder.to_string_lossy())))
        .unwrap_or_default();
    frame.render_widget(
        Line::from(vec!["↑↓".bold(), " select   ".into(), "q".bold(), quit.into(), folder.dim()]),
        footer,
    );
}

fn pane(title: &str) -> Block<'static> {
    Block::new().borders(Borders::TOP).border_style(Style::new().dim()).title(format!("─ {title} "))
}

fn heading(app: &App) -> Vec<Line<'static>> {
    let (word, colour) = match app.phase() {
        Phase::Building => ("BUILDING", Color::Yellow),
        Phase::Running => ("RUNNING", Color::Cyan),
        Phase::Finished => ("FINISHED", Color::Green),
        Phase::Failed => ("FAILED", Color::Red),
        Phase::Stopping => ("STOPPING", Color::Yellow),
    };
    let detail = match (&app.outcome, &app.profile) {
        (Some(Outcome::BuildFailed(status)), _) => format!("the build failed ({status})"),
        (_, Some(profile)) => report::headline(profile),
        (_, None) => String::new(),
    };
    let badge = format!(" {word} ").fg(colour).reversed().bold();
    vec![Line::from(vec![badge, " ".into(), printable(&app.command).bold()]), Line::from(detail)]
}

fn notes(app: &App) -> Vec<String> {
    let Some(profile) = &app.profile else { return Vec::new() };
    let skipped = profile.info.skipped.len();
    let skipped = (skipped > 0)
        .then(|| format!("note: {skipped} of the regions could not be timed; `accview report` says why."));
    report::notes(profile).iter().map(|note| printable(note)).chain(skipped).collect()
}

fn bar(share: f64) -> String {
    let eighths = (share * 8.0 * BAR_WIDTH as f64).round() as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

/// Keeps the end of a place, where its file name and line are.
fn keep_end(text: &str, width: usize) -> String {
    match text.chars().count().checked_sub(width) {
        Some(excess @ 1..) => {
            let end: String = text.chars().skip(excess + 1).collect();
            format!("…{}", end.find('/').map_or(end.as_str(), |slash| &end[slash..]))
        }
        _ => text.to_owned(),
    }
}

struct Column {
    heading: &'static str,
    width: usize,
    /// The narrowest screen that shows it.
    from_width: u16,
    cell: fn(&Profile, &Region) -> Line<'static>,
}

fn figure(text: Option<String>) -> Line<'static> {
    Line::from(text.unwrap_or("-".to_owned())).right_aligned()
}

fn columns(regions: &[Region], screen_width: u16) -> Vec<Column> {
    let widest = |text: fn(&Region) -> String, most: u16| {
        regions
            .iter()
            .map(|it| text(it).chars().count())
            .max()
            .unwrap_or(0)
            .clamp(9, usize::from(most.max(9)))
    };
    let column = |heading, width, from_width, cell| Column { heading, width, from_width, cell };
    let all = [
        column("", 1, 0, |profile, it| {
            Line::from(if it.open_for_s.is_some() && profile.state == State::Running { "▶" } else { "" })
                .green()
        }),
        column("share", 6, 0, |profile, it| {
            figure(profile.share(it).map(|share| format!("{:.1}%", 100.0 * share)))
        }),
        column("", BAR_WIDTH, 96, |profile, it| Line::from(bar(profile.share(it).unwrap_or(0.0))).cyan()),
        column("exclusive", 9, 0, |_, it| figure(it.times.map(|times| duration(times.exclusive)))),
        column("inclusive", 9, 0, |_, it| figure(it.times.map(|times| duration(times.inclusive)))),
        column("calls", widest(|it| count(it.calls), 26), 0, |_, it| figure(Some(count(it.calls)))),
        column(" directive", 1 + widest(|it| it.directive.clone(), screen_width / 4), 0, |_, it| {
            Line::from(format!(" {}", printable(&it.directive)))
        }),
        column(
            "function",
            widest(|it| it.function.clone().unwrap_or_default(), screen_width / 5),
            100,
            |_, it| Line::from(printable(it.function.as_deref().unwrap_or_default())),
        ),
    ];
    all.into_iter().filter(|column| column.from_width <= screen_width).collect()
}

fn draw_table(frame: &mut Frame, app: &mut App, area: Rect) {
    let (selected, visible) = (app.selected(), usize::from(area.height.saturating_sub(3)).max(1));
    app.scroll = app.scroll.min(selected).max((selected + 1).saturating_sub(visible));
    let Some((profile, current)) = app.profile.as_ref().zip(app.regions().get(selected)) else { return };
    let block = pane(&format!("regions ({} of {})", selected + 1, profile.regions.len()));
    let [table, detail] = Layout::vertical([Fill(1), Length(1)]).areas(block.inner(area));
    frame.render_widget(block, area);

    let columns = columns(&profile.regions, area.width);
    let place_width =
        usize::from(area.width).saturating_sub(columns.iter().map(|column| column.width + 1).sum());
    let heading = |column: &Column| {
        Line { spans: vec![Span::from(column.heading)], ..(column.cell)(profile, current) }
            .style(Style::new())
    };
    let header = Row::new(columns.iter().map(heading).chain([Line::from("place")])).bold();
    let rows = profile.regions.iter().enumerate().skip(app.scroll).take(visible).map(|(index, region)| {
        let place = Line::from(keep_end(&printable(&region.place()), place_width));
        let cells = columns.iter().map(|column| (column.cell)(profile, region)).chain([place]);
        // In reverse video a bar would read as its complement, so the selection is bold and underlined.
        Row::new(cells).style(if index == selected { Style::new().bold().underlined() } else { Style::new() })
    });
    let widths = columns.iter().map(|column| Length(column.width as u16)).chain([Fill(1)]);
    frame.render_widget(Table::new(rows, widths).header(header), table);
    frame.render_widget(Line::from(printable(&describe(current))).dim(), detail);
}

fn describe(region: &Region) -> String {
    let range = region.times.and_then(|times| times.range);
    let parts = [
        region.function.as_ref().map(|function| format!("in {function}")),
        range
            .map(|(shortest, longest)| format!("calls take {} to {}", duration(shortest), duration(longest))),
        Some(format!("entered by {} thread{}", region.threads, if region.threads == 1 { "" } else { "s" })),
        Some(region.place()),
    ];
    format!("  {}", parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
}
