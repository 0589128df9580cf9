//! What is around every view: the header, the keys and the help.

use accinst_profile::report::{self, printable};
use ratatui::layout::Constraint::Length;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Padding, Widget};

use super::parts::{badge, change, columns, keep_start, row};
use super::{Canvas, tabs};
use crate::app::{Action, App, Phase, keys};

pub(super) fn header(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;
    let colour = match app.phase() {
        Phase::Building | Phase::Baseline | Phase::Checking | Phase::Stopping | Phase::Stopped => {
            Color::LightYellow
        }
        Phase::Running => Color::LightCyan,
        Phase::Finished => Color::LightGreen,
        Phase::Failed => Color::LightRed,
    };
    let phase = badge(&format!("{:?}", app.phase()).to_uppercase(), colour);
    let modes =
        [(app.is_frozen(), "FROZEN", Color::LightYellow), (app.is_watching, "WATCHING", Color::LightMagenta)];
    let modes = modes
        .into_iter()
        .filter(|&(is_on, ..)| is_on)
        .flat_map(|(_, word, colour)| [" ".into(), badge(word, colour)]);
    let run = app.sample.as_ref().map(|it| {
        format!(" {}{}", if app.is_stale() { "showing " } else { "" }, keep_start(&it.name(), 24)).dim()
    });
    let right = Line::from_iter(run.into_iter().chain(modes)).right_aligned();
    let shown = app.sample.as_ref().filter(|_| !app.is_stale()).map(|it| it.profile.info.command.join(" "));
    let room = usize::from(area.width).saturating_sub(phase.width() + right.width() + 1);
    let command = keep_start(&shown.or(app.command.clone()).unwrap_or_default(), room);
    canvas.line(area, 0, vec![phase, " ".into(), command.bold()]);
    canvas.line(area, 0, right);
    canvas.line(area, 1, standing(app));
    tabs::draw(canvas, row(area, 2));
}

fn standing(app: &App) -> Vec<Span<'static>> {
    let elapsed = format!("{:.1} s", app.elapsed.as_secs_f64());
    match (&app.failure, app.sample.as_ref().filter(|_| !app.is_stale()), app.phase()) {
        (Some(failure), ..) => vec![printable(failure).red()],
        (_, _, Phase::Building) => vec![format!("building for {elapsed}").into()],
        (_, _, Phase::Baseline) => vec![format!("running without timers, after {elapsed}").into()],
        (_, _, Phase::Checking) => vec![format!("checking the sources, after {elapsed}").into()],
        (_, None, _) => vec!["starting".into()],
        (_, Some(sample), _) => {
            let mut spans = vec![Span::from(report::headline(&sample.profile))];
            if let Some(verification) = &sample.profile.verification {
                let findings = Span::from(report::simulated::findings_line(verification));
                let has_faults = verification.findings.len() > verification.count("hint");
                spans.extend([". ".into(), if has_faults { findings.red().bold() } else { findings }]);
            }
            if let Some(contrast) = &sample.contrast {
                spans.push("; ".into());
                spans.extend(
                    contrast
                        .whole
                        .into_iter()
                        .flat_map(|ratio| [change(ratio, ratio.abs() > 0.02), " ".into()]),
                );
                spans.push(format!("against {}", contrast.name).into());
            }
            spans
        }
    }
}

pub(super) fn footer(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;
    if app.is_typing {
        let filter = printable(app.filter()).into();
        return canvas.line(
            area,
            0,
            vec!["/".bold(), filter, " ".reversed(), "   Enter keeps it, Esc ends it".dim()],
        );
    }
    if let Some(notice) = &app.notice {
        return canvas.line(area, 0, keep_start(notice, area.width.into()).bold());
    }
    let mut x = 0;
    for (key, meaning, action) in keys::hints(app) {
        let hint = Line::from(vec![key.bold(), format!(" {meaning}").dim()]);
        let place = columns(area, x, hint.width());
        x += hint.width() + 2;
        if usize::from(place.width) == hint.width() {
            canvas.line(place, 0, hint);
            canvas.on_click(place, action);
        }
    }
}

pub(super) fn help(canvas: &mut Canvas, screen: Rect) {
    let keys = keys::HELP.map(|(key, meaning)| Line::from(vec![format!("{key:10}").bold(), meaning.into()]));
    let legend = [
        "",
        "share is the busiest thread's time without the regions inside;",
        "exclusive and inclusive are sums over threads. ▶ is running now,",
        "~ marks an estimate, and - what was not measured.",
    ];
    let area = screen.centered(Length(68), Length((keys.len() + legend.len()) as u16 + 2));
    let block = Block::bordered()
        .border_type(BorderType::Rounded)
        .title(" Keys ")
        .title_style(Style::new().bold())
        .padding(Padding::horizontal(1));
    Clear.render(area, canvas.buffer);
    canvas.lines(block.inner(area), keys.into_iter().chain(legend.map(|text| Line::from(text).dim())));
    block.render(area, canvas.buffer);
    canvas.on_click(screen, Action::Back);
}
