//! The keys, and the words that explain them.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::{Action, App, View};

pub(crate) const HELP: [(&str, &str); 18] = [
    ("r", "build and run again"),
    ("x", "stop the build or the program"),
    ("w", "watch: build and run again on each save"),
    ("e", "open $EDITOR at the selected line"),
    ("f", "freeze the display; the program goes on"),
    ("p", "pin a run, to compare the others with"),
    ("0-9 m Tab", "choose a view"),
    ("↑ ↓ j k", "move; also PgUp PgDn Ctrl-U Ctrl-D g G"),
    ("← → h l", "fold the tree, or move sideways"),
    ("n N", "next or last build error, or region in the source"),
    ("] [", "next or last hot line or call of MPI in the source"),
    ("Enter", "show the source, zoom the flame, or open a run"),
    ("Esc", "go back, or end the filter"),
    ("/", "filter by directive, function or file"),
    ("s S", "sort by the next column, or reverse the order"),
    ("mouse", "click a row, a heading or a view; the wheel moves"),
    ("Ctrl-Z", "suspend"),
    ("q Ctrl-C", "quit; that stops the program and keeps its profile"),
];

/// `page` is how many rows the view has on the screen.
pub(crate) fn action(key: KeyEvent, app: &App, page: usize) -> Option<Action> {
    let page = page.max(1) as isize;
    Some(match key.code {
        KeyCode::Char(letter) if key.modifiers.contains(KeyModifiers::CONTROL) => match letter {
            'c' => Action::Quit,
            'z' => Action::Suspend,
            'h' if app.is_typing => Action::Erase,
            'd' => Action::Move((page + 1) / 2),
            'u' => Action::Move(-(page + 1) / 2),
            'f' => Action::Move(page),
            'b' => Action::Move(-page),
            _ => return None,
        },
        KeyCode::Char(letter) if app.is_typing => Action::Type(letter),
        KeyCode::Backspace if app.is_typing => Action::Erase,
        KeyCode::Char('q') if app.shows_help => Action::Back,
        KeyCode::Char('q') => Action::Quit,
        KeyCode::Char('r') => Action::Rerun,
        KeyCode::Char('x') => Action::Stop,
        KeyCode::Char('w') => Action::Watch,
        KeyCode::Char('e') => Action::Edit,
        KeyCode::Char('f' | ' ') => Action::Freeze,
        KeyCode::Char('p') => Action::Pin,
        KeyCode::Char('?') | KeyCode::F(1) => Action::Help,
        KeyCode::Char('/') => Action::Filter,
        KeyCode::Char('s') if app.sheet().is_some() => Action::SortSheet(None),
        KeyCode::Char('S') if app.sheet().is_some() => Action::SortSheet(Some(app.sheet()?.1.sort)),
        KeyCode::Char('s') => Action::Sort(None),
        KeyCode::Char('S') => Action::Sort(Some(app.rows.sort)),
        KeyCode::Char('n') => Action::Next(1),
        KeyCode::Char('N') => Action::Next(-1),
        KeyCode::Char(']') => Action::NextMark(1),
        KeyCode::Char('[') => Action::NextMark(-1),
        KeyCode::Tab => Action::NextView(1),
        KeyCode::BackTab => Action::NextView(-1),
        KeyCode::Down | KeyCode::Char('j') => Action::Move(1),
        KeyCode::Up | KeyCode::Char('k') => Action::Move(-1),
        KeyCode::Right | KeyCode::Char('l') => Action::Side(1),
        KeyCode::Left | KeyCode::Char('h') => Action::Side(-1),
        KeyCode::PageDown => Action::Move(page),
        KeyCode::PageUp => Action::Move(-page),
        KeyCode::End | KeyCode::Char('G') => Action::Move(isize::MAX),
        KeyCode::Home | KeyCode::Char('g') => Action::Move(isize::MIN),
        KeyCode::Char(key) => Action::Show(View::with_key(key)?),
        KeyCode::Enter => Action::Enter,
        KeyCode::Esc | KeyCode::Backspace => Action::Back,
        _ => return None,
    })
}

/// The keys that matter most now, the most useful first.
pub(crate) fn hints(app: &App) -> Vec<(&'static str, &'static str, Action)> {
    let has_job = app.command.is_some();
    let has_marks = app.sample.as_ref().is_some_and(|sample| !sample.marks.is_empty());
    let own: &[_] = match app.view {
        View::Regions | View::Threads => {
            &[("/", "filter", Action::Filter), ("s", "sort", Action::Sort(None))]
        }
        View::Functions | View::Mpi => &[
            ("Enter", "source", Action::Enter),
            ("/", "filter", Action::Filter),
            ("s", "sort", Action::SortSheet(None)),
        ],
        View::Source if has_marks && app.selected().is_none() => {
            &[("]", "next hot line", Action::NextMark(1))]
        }
        View::Source if has_marks => {
            &[("n", "next region", Action::Next(1)), ("]", "next hot line", Action::NextMark(1))]
        }
        View::Source => &[("n", "next region", Action::Next(1))],
        View::Tree => &[("←", "fold", Action::Side(-1)), ("Enter", "source", Action::Enter)],
        View::Flame => &[
            ("Enter", "zoom", Action::Enter),
            ("Esc", "back", Action::Back),
            ("2", "source", Action::Show(View::Source)),
        ],
        View::Tasks | View::Notes => &[("Enter", "source", Action::Enter)],
        View::Output if app.problems().len() > 1 => &[("n", "next error", Action::Next(1))],
        View::Output => &[],
        View::Runs => &[("Enter", "show", Action::Enter), ("p", "pin", Action::Pin)],
    };
    let first = [
        Some(("?", "help", Action::Help)),
        Some(("q", "quit", Action::Quit)),
        has_job.then_some(("r", "rerun", Action::Rerun)),
        app.is_busy().then_some(("x", "stop", Action::Stop)),
        Some(("e", "edit", Action::Edit)),
    ];
    let last = [
        Some(("f", if app.is_frozen() { "unfreeze" } else { "freeze" }, Action::Freeze)),
        has_job.then_some(("w", "watch", Action::Watch)),
    ];
    first.into_iter().flatten().chain(own.iter().copied()).chain(last.into_iter().flatten()).collect()
}
