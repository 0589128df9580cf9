//! The views that are plain lists: tasks, notes and earlier runs.

use accinst_profile::Ending;
use accinst_profile::report::{duration, printable};
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::parts::{SELECTED, keep_start, row, split, split_for_list, wrap};
use super::{Canvas, source};
use crate::app::{Action, PastRun, View};
use crate::sample::name_of;

pub(super) fn entries(canvas: &mut Canvas, area: Rect) {
    let (entries, cursor) = (canvas.app.entries(), canvas.app.cursor());
    if entries.is_empty() {
        let text = if canvas.app.view == View::Tasks {
            "No task has run."
        } else {
            "There is no advice or warning, and no region was skipped."
        };
        return canvas.line(area, 1, text.dim());
    }
    // Each row is a heading, or else a line of an entry.
    let mut rows: Vec<(Option<usize>, String)> = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        rows.extend(
            (index == 0 || entries[index - 1].section != entry.section)
                .then(|| (None, entry.section.to_owned())),
        );
        let is_near = index.abs_diff(cursor) <= area.height.into();
        let lines =
            if is_near { wrap(&entry.text, area.width.saturating_sub(2)) } else { vec![String::new()] };
        rows.extend(lines.into_iter().map(|line| (Some(index), line)));
    }
    let [list, rest] = split(area, rows.len().min(usize::from(area.height) * 2 / 3));
    let last = rows.iter().rposition(|(index, _)| *index == Some(cursor)).unwrap_or(0);
    let first = rows.iter().position(|(index, _)| *index == Some(cursor)).unwrap_or(0);
    let window = canvas.window(first.midpoint(last), rows.len(), list.height.into());
    for (y, (index, text)) in rows[window].iter().enumerate() {
        let Some(index) = *index else {
            canvas.pane(row(list, y), text, "");
            continue;
        };
        canvas.line(
            list,
            y,
            if index == cursor {
                vec!["┃ ".cyan(), text.as_str().bold()]
            } else {
                vec!["  ".into(), text.into()]
            },
        );
        canvas.on_click(row(list, y), Action::Pick(index));
    }
    if canvas.app.focus().is_some() {
        let inner = source::rule(canvas, rest, "");
        source::excerpt(canvas, inner, 2);
    }
}

pub(super) fn runs(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;
    let [top, rest] = split_for_list(area, app.runs.len(), usize::from(area.height) / 2);
    let inner = canvas.pane(top, "runs under .accview", "");
    canvas.line(
        inner,
        0,
        format!("  {:10} {:>10} {:>8}  {:10} {:13} command", "run", "started", "time", "ending", "").bold(),
    );
    for (y, index) in
        (1..).zip(canvas.window(app.cursor(), app.runs.len(), usize::from(inner.height).saturating_sub(1)))
    {
        let run = &app.runs[index];
        let shown = app.sample.as_ref().filter(|it| it.folder == run.folder);
        let marks: Vec<&str> = [(shown.is_some(), "shown"), (run.is_pinned, "pinned")]
            .iter()
            .filter(|it| it.0)
            .map(|it| it.1)
            .collect();
        let style = if index == app.cursor() { SELECTED } else { Style::new() };
        let spans = vec![
            " ".into(),
            Span::styled(format!(" {:10}", keep_start(&name_of(&run.folder), 10)), style),
            format!(
                " {:>10} {:>8}  ",
                age(run),
                match run.info.simulated_device {
                    true => "verify".to_owned(),
                    false => duration(shown.map_or(run.info.wall_s, |it| it.profile.wall_s)),
                }
            )
            .into(),
            ending(run, shown.is_some_and(|it| it.is_live())),
            format!(" {:13} ", marks.join(", ")).cyan(),
            printable(&run.info.command.join(" ")).dim(),
        ];
        canvas.line(inner, y, spans);
        canvas.on_click(row(inner, y), Action::Pick(index));
    }
    let contrast = app.sample.as_ref().and_then(|it| Some((it.name(), it.contrast.as_ref()?)));
    if let Some((name, contrast)) = contrast.filter(|(_, contrast)| !contrast.report.is_empty()) {
        let inner = canvas.pane(rest, &format!("{name} against {}", contrast.name), "as in `accview diff`");
        let panned = |line: &str| {
            Line::from(keep_start(&line.chars().skip(app.pan).collect::<String>(), area.width.into()))
        };
        canvas.lines(inner, contrast.report.lines().filter(|line| !line.is_empty()).map(panned));
    }
}

fn age(run: &PastRun) -> String {
    let unit = [(86_400.0, "d"), (3600.0, "h"), (60.0, "min")]
        .into_iter()
        .find(|(seconds, _)| run.age_s >= *seconds);
    unit.map_or("just now".to_owned(), |(seconds, unit)| {
        format!("{:.0} {unit} ago", (run.age_s / seconds).floor())
    })
}

fn ending(run: &PastRun, is_live: bool) -> Span<'static> {
    let (text, style) = match run.info.ending {
        Some(Ending::Exit(0)) => ("finished".to_owned(), Style::new()),
        Some(Ending::Exit(status)) => (format!("status {status}"), Style::new().red()),
        Some(Ending::Signal(number)) => (format!("signal {number}"), Style::new().red()),
        None if is_live => ("running".to_owned(), Style::new().green()),
        None => ("not ended".to_owned(), Style::new().dim()),
    };
    Span::styled(format!("{text:10}"), style)
}
