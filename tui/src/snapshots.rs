//! Draws each view of the stored runs in `tests/samples`, and compares it with its snapshot.

mod whole_run;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use accinst_driver::run::{Event, Outcome};
use accinst_profile::{Profile, RunInfo, State, Untimed};
use accinst_project::Workspace;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::{self, KeyCode, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier};

use crate::app::{App, Message, PastRun, View};
use crate::listing::Listing;
use crate::sample::{Baseline, Sample};
use crate::view::{self, Screen};

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/samples/run-2").join(name)
}

fn stored(name: &str) -> Profile {
    let mut profile = Profile::read(&folder(name)).unwrap();
    let (file, directive, reason) =
        ("solver.c".into(), "omp for".into(), "it ends in another #if branch".into());
    profile.info.skipped.push(Untimed { file, line: 40, directive, reason });
    profile
}

struct Dashboard {
    app: App,
    screen: Screen,
    buffer: Buffer,
    has_colour: bool,
}

impl Dashboard {
    fn new(width: u16, height: u16) -> Dashboard {
        let (app, buffer) =
            (App::new(Some("./solver".to_owned()), false), Buffer::empty(Rect::new(0, 0, width, height)));
        Dashboard { app, screen: Screen::default(), buffer, has_colour: true }
    }

    /// It shows the second run, against the first.
    fn finished(width: u16, height: u16) -> Dashboard {
        let mut dashboard = Dashboard::new(width, height);
        dashboard.app.update(Message::Job(Event::Output(b"step 1\r\n\x1b[2Jstep 2\n".to_vec())));
        let run = |name, age_s| PastRun {
            folder: folder(name),
            info: RunInfo::read(&folder(name)).unwrap(),
            age_s,
            is_pinned: name == "before",
        };
        dashboard.app.update(Message::Runs(vec![run("after", 5.0), run("before", 7300.0)]));
        dashboard.show("after", stored("after"));
        dashboard
    }

    fn show(&mut self, name: &str, profile: Profile) {
        let baseline = Baseline { name: "before".to_owned(), profile: Arc::new(stored("before")) };
        let earlier = self.app.sample.as_deref().filter(|it| it.folder == folder(name));
        let sample = Sample::new(folder(name), profile, earlier, Some(&baseline).filter(|_| name == "after"));
        self.app.update(Message::Sample(Arc::new(sample)));
        self.text();
    }

    fn send(&mut self, event: event::Event) {
        if let Some(action) = self.screen.action(&event, &self.app) {
            self.app.update(Message::Action(action, self.screen.page));
        }
        self.text();
    }

    fn press(&mut self, keys: &str) -> String {
        let code = |key| match key {
            '\n' => KeyCode::Enter,
            '\x1b' => KeyCode::Esc,
            _ => KeyCode::Char(key),
        };
        keys.chars().for_each(|key| self.send(event::Event::Key(code(key).into())));
        self.text()
    }

    fn click(&mut self, text: &str) {
        let screen = self.text();
        let (row, before) =
            screen.lines().enumerate().find_map(|(row, line)| Some((row, line.split_once(text)?.0))).unwrap();
        let (kind, column) = (MouseEventKind::Down(MouseButton::Left), before.chars().count() as u16);
        self.send(event::Event::Mouse(MouseEvent {
            kind,
            column,
            row: row as u16,
            modifiers: KeyModifiers::NONE,
        }));
    }

    fn text(&mut self) -> String {
        if let Some((key, _)) = self.app.focus().filter(|(key, _)| self.app.listing(key).is_none()) {
            let run = self.app.sample.as_ref().map_or(folder("after"), |it| it.folder.clone());
            let (path, text) =
                (Path::new(&key.file), RunInfo::read(&run).unwrap().source(&run, &key.file).unwrap());
            let mut listing = Listing::new(path, text.clone(), key.is_of_run);
            listing.annotate(&Workspace::new(Vec::new()).prepare_alone(path, text.into(), None).unwrap());
            self.app.update(Message::Listing(key, Ok(listing)));
        }
        self.buffer.reset();
        view::draw(&mut self.buffer, &self.app, &mut self.screen, self.has_colour);
        let rows = self.buffer.content.chunks(usize::from(self.buffer.area.width).max(1));
        rows.map(|row| row.iter().map(|cell| cell.symbol()).collect::<String>().trim_end().to_owned() + "\n")
            .collect()
    }

    fn line(&self) -> usize {
        self.app.focus().unwrap().1
    }
}

/// The second run, as if it were read after so long, with its costliest region running.
fn live(seconds: f64) -> Profile {
    let mut profile = stored("after");
    profile.regions[0].open_for_s = Some(seconds);
    profile.regions[0].times.as_mut().unwrap().busiest_exclusive += seconds;
    (profile.state, profile.info.ending, profile.wall_s) = (State::Running, None, profile.wall_s + seconds);
    profile
}

#[test]
fn a_short_screen_has_rows_in_its_table() {
    let mut dashboard = Dashboard::finished(80, 12);
    dashboard.show("after", live(1.0));
    insta::assert_snapshot!("short", dashboard.text());
}

#[test]
fn each_view_and_the_help() {
    let mut dashboard = Dashboard::finished(80, 24);
    for view in View::ALL {
        insta::assert_snapshot!(format!("{view:?}").to_lowercase(), dashboard.press(&view.key().to_string()));
    }
    insta::assert_snapshot!("help", dashboard.press("1?"));
    insta::assert_snapshot!("wide", Dashboard::finished(200, 24).text());
}

#[test]
fn a_verifying_run_opens_at_its_findings_and_has_traffic_in_place_of_times() {
    let (mut dashboard, name) = (Dashboard::new(80, 24), "../verify-1");
    dashboard.show(name, Profile::read(&folder(name)).unwrap());
    insta::assert_snapshot!("verified_findings", dashboard.press("jj"));
    insta::assert_snapshot!("verified_source", dashboard.press("\n"));
    assert_eq!((dashboard.press("n"), dashboard.line()).1, 13);
    insta::assert_snapshot!("verified_traffic", dashboard.press("1"));
    assert!(dashboard.press("s").contains("by needless"));
    assert!("34560m".chars().all(|key| dashboard.press(&key.to_string()).contains("has no times")));
    dashboard.show("after", stored("after"));
    assert!(dashboard.press("1").contains("by share"));
}

#[test]
fn a_program_that_hangs_shows_where_unless_the_display_is_frozen() {
    let mut dashboard = Dashboard::new(100, 24);
    (1..=4).for_each(|seconds| dashboard.show("after", live(seconds.into())));
    insta::assert_snapshot!("live", dashboard.text());
    let frozen = dashboard.press("f");
    dashboard.show("after", live(9.0));
    dashboard.app.update(Message::Job(Event::Output(b"late\n".to_vec())));
    assert_eq!(dashboard.text(), frozen);
    let thawed = dashboard.press("f");
    assert!(thawed.contains("9.00 s") && thawed.contains("late"), "{thawed}");
}

#[test]
fn a_failed_build_shows_the_line_of_each_error() {
    let mut dashboard = Dashboard::new(80, 24);
    dashboard.app.update(Message::Started);
    let output = "cc solver.c\nsolver.c:12:3: error: first\nsolver.c:20:1: error: second\n";
    dashboard.app.update(Message::Job(Event::Output(output.into())));
    dashboard.app.update(Message::Ended(Ok(Outcome::BuildFailed(
        std::os::unix::process::ExitStatusExt::from_raw(256),
    ))));
    insta::assert_snapshot!("failed", dashboard.text());
    assert_eq!(["n", "n", "N"].map(|key| (dashboard.press(key), dashboard.line()).1), [20, 12, 20]);
    dashboard.app.update(Message::Started);
    assert_eq!(dashboard.app.view, View::Regions);
}

#[test]
fn the_selection_stays_on_its_region_when_rows_and_lines_move() {
    let mut dashboard = Dashboard::new(120, 40);
    dashboard.show("before", stored("before"));
    dashboard.click("omp critical");
    let line = dashboard.line();
    for keys in ["s", "sS", "ss", "/CRIT\n", "\x1b", "3", "4", "1"] {
        dashboard.press(keys);
        assert_eq!(dashboard.line(), line, "{keys:?}");
    }
    dashboard.show("after", stored("after"));
    assert_eq!(dashboard.line(), line + 2);
    assert_eq!(stored("after").regions[dashboard.app.selected().unwrap()].directive, "omp critical");
}

#[test]
fn headings_sort_and_the_filter_narrows() {
    let mut dashboard = Dashboard::finished(120, 40);
    let lines =
        |it: &Dashboard| Vec::from_iter(it.app.rows.order.iter().map(|&at| stored("after").regions[at].line));
    dashboard.click("place");
    assert!(lines(&dashboard).is_sorted() && lines(&dashboard).len() > 5);
    dashboard.click("place▲");
    assert!(lines(&dashboard).iter().rev().is_sorted());
    dashboard.press("/task solver\n");
    assert_eq!(lines(&dashboard).len(), 3);
    assert!(dashboard.press("/q").contains("No region matches"));
}

#[test]
fn the_tree_folds_and_the_flame_zooms() {
    let mut dashboard = Dashboard::finished(120, 40);
    dashboard.click("omp critical");
    dashboard.click("3 Tree");
    assert!(dashboard.text().contains("· omp critical"));
    assert!(!dashboard.press("hh").contains("· omp critical"));
    assert!(dashboard.press("l").contains("· omp critical"));
    assert!(!dashboard.press("4\n").contains("▏omp task"));
    assert!(dashboard.press("\x1b").contains("▏omp task"));
}

#[test]
fn no_size_name_or_key_breaks_a_view_and_no_color_leaves_the_selection_visible() {
    let mut profile = live(1.0);
    for region in &mut profile.regions {
        (region.directive, region.function) = ("\x1b[2J漢字\r\n".repeat(30), Some("\u{9b}31m".to_owned()));
    }
    profile.info.command = vec!["\x1b]0;title\x07".to_owned()];
    for (width, height) in [(0, 0), (1, 1), (5, 2), (12, 7), (30, 9), (80, 24), (300, 5), (191, 70)] {
        let mut dashboard = Dashboard::finished(width, height);
        dashboard.has_colour = false;
        dashboard.show("after", profile.clone());
        for view in View::ALL.map(View::key) {
            for key in "jlGnkhg\n?\x1b".chars() {
                assert!(
                    !dashboard
                        .press(&format!("{view}{key}"))
                        .contains(|it: char| it.is_control() && it != '\n')
                );
            }
        }
        let cells = &dashboard.buffer.content;
        assert!(cells.iter().all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset)));
        assert!(width < 80 || cells.iter().any(|cell| cell.modifier.contains(Modifier::REVERSED)));
    }
}
