//! The views of samples, of MPI and of the whole run, drawn from the run of two ranks in
//! `tests/samples/run-4`.

use accinst_profile::account::Part;

use super::*;
use crate::app::{Action, Effect};

fn run_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/samples/run-4")
}

fn sampled() -> Profile {
    Profile::read(&run_folder()).unwrap()
}

fn without_regions() -> Profile {
    let mut profile = sampled();
    (profile.regions, profile.calls, profile.gaps) = Default::default();
    profile.mpi.iter_mut().flat_map(|site| &mut site.regions).for_each(|part| part.region = None);
    let samples = Arc::get_mut(profile.sampled.as_mut().unwrap()).unwrap();
    samples.lines.iter_mut().for_each(|line| line.region = None);
    profile
}

/// Its snapshots are kept beside the others.
fn assert_screen(name: &str, screen: String) {
    insta::with_settings!({ snapshot_path => "." }, { insta::assert_snapshot!(name, screen) });
}

impl Dashboard {
    fn showing(profile: Profile, width: u16, height: u16) -> Dashboard {
        let mut dashboard = Dashboard::new(width, height);
        dashboard.read(profile);
        dashboard
    }

    fn read(&mut self, profile: Profile) {
        self.app.update(Message::Sample(Arc::new(Sample::new(run_folder(), profile, None, None))));
        self.text();
    }

    fn place(&self) -> String {
        self.app.focus().map(|(key, line)| format!("{}:{line}", key.file)).unwrap_or_default()
    }

    fn place_after(&mut self, keys: &str) -> String {
        self.press(keys);
        self.place()
    }
}

#[test]
fn each_view_of_a_sampled_run() {
    let mut dashboard = Dashboard::showing(sampled(), 80, 24);
    for view in [View::Regions, View::Source, View::Flame, View::Threads, View::Functions, View::Mpi] {
        assert_screen(&format!("{view:?}").to_lowercase(), dashboard.press(&view.key().to_string()));
    }
    assert_screen("hot_lines", dashboard.press("0/prepare.c\n\n"));
    assert_screen("short", Dashboard::showing(sampled(), 120, 12).text());
}

#[test]
fn every_table_keeps_rows_on_a_short_screen_whatever_stands_above_it() {
    for height in 9..=14 {
        let mut profile = sampled();
        (profile.state, profile.info.ending) = (State::Running, None);
        profile.info.warnings = vec!["a long warning ".repeat(20); 3];
        let mut dashboard = Dashboard::showing(profile, 80, height);
        let rows = |screen: String, word: &str| {
            let table = screen.lines().skip_while(|line| !line.contains("share ─")).skip(2);
            table.filter(|line| line.contains('%') && line.contains(word)).count()
        };
        let least = if height < 11 { 2 } else { 3 };
        for (key, word) in [("1", "omp "), ("0", "~"), ("m", "MPI_")] {
            let screen = dashboard.press(key);
            assert!(rows(screen.clone(), word) >= least, "{screen}");
        }
        let screen = Dashboard::finished(80, height).press("9");
        assert!(screen.contains("  before") || screen.contains("pinned"), "{screen}");
    }
}

#[test]
fn the_bar_fills_its_row_and_can_be_read_without_colours() {
    let mut profile = sampled();
    profile.account.as_mut().unwrap().parts[Part::Device] = 0.5;
    let mut dashboard = Dashboard::showing(profile, 80, 24);
    dashboard.has_colour = false;
    let screen = dashboard.text();
    let [bar, legend] = [3, 4].map(|row| screen.lines().nth(row).unwrap());
    assert!(bar.len() == 80 && "#=.MD-".chars().all(|symbol| bar.contains(symbol)), "{screen}");
    assert!(legend.contains("D device") && legend.ends_with('%'), "{screen}");
}

#[test]
fn a_run_without_samples_has_its_gaps_and_the_reason() {
    let mut profile = sampled();
    (profile.sampled, profile.info.sampling_refusal) = (None, Some("the kernel refused".to_owned()));
    assert_screen("gaps", Dashboard::showing(profile, 80, 24).press("0"));
}

#[test]
fn the_first_view_follows_the_run_until_the_user_moves() {
    let mut dashboard = Dashboard::showing(without_regions(), 80, 24);
    assert_eq!(dashboard.app.view, View::Functions);
    dashboard.read(sampled());
    assert_eq!(dashboard.app.view, View::Regions);

    let mut dashboard = Dashboard::showing(without_regions(), 80, 24);
    assert!(dashboard.press("1").contains("No region ran. See Functions (0). See MPI (m)."));
    assert!(dashboard.press("5").contains("the whole run, on each rank"));
    dashboard.press("\x1bj");
    dashboard.read(sampled());
    assert_eq!(dashboard.app.view, View::Functions);
}

#[test]
fn a_function_leads_to_its_source_and_back_and_stays_selected() {
    let mut dashboard = Dashboard::showing(sampled(), 120, 40);
    dashboard.click("0 Functions");
    dashboard.click("prepare.c:4");
    for keys in ["s", "S", "sss", "/PREP\n", "\x1b", "\n", "\x1b", "4", "2", "\x1b", "0"] {
        assert_eq!(dashboard.place_after(keys), "prepare.c:4", "{keys:?}");
    }
    let effect = dashboard.app.update(Message::Action(Action::Edit, 1));
    assert!(matches!(effect, Some(Effect::Edit(listing, 4)) if listing.path.ends_with("prepare.c")));
    dashboard.click("asleep");
    assert!(dashboard.text().contains("by asleep"));
    assert!(dashboard.press("/libm\n\n").contains("nothing that is selected has a source line"));
    assert!(dashboard.press("/q").contains("Nothing matches"));
    assert_eq!(dashboard.app.rows.order.len(), 3);
}

#[test]
fn a_call_of_mpi_stays_selected_when_the_order_changes() {
    let mut dashboard = Dashboard::showing(sampled(), 120, 40);
    dashboard.press("m");
    dashboard.click("MPI_Finalize");
    let mut later = sampled();
    later.mpi.reverse();
    later.mpi[0].seconds += 9.0;
    dashboard.read(later.clone());
    assert_eq!(dashboard.place(), "heat.c:19");
    assert_eq!(dashboard.place_after("4\n"), "heat.c:19");
    dashboard.read(sampled());
    assert!(dashboard.text().contains("▶MPI_Finalize") && dashboard.text().contains("zoomed in"));
    assert_eq!(
        ["2", "[", "]"].map(|key| dashboard.place_after(key)),
        ["heat.c:19", "heat.c:16", "heat.c:19"]
    );
}

#[test]
fn advice_about_a_function_leads_to_its_line() {
    let mut dashboard = Dashboard::showing(sampled(), 120, 40);
    dashboard.press("7");
    dashboard.click("runs on one thread");
    assert_eq!(dashboard.place_after("\n"), "prepare.c:7");
}

#[test]
fn no_size_name_or_key_breaks_a_view() {
    let nasty = |mut profile: Profile| {
        let name = "\x1b[2J漢字\r\n".repeat(30);
        let samples = Arc::get_mut(profile.sampled.as_mut().unwrap()).unwrap();
        samples.functions.iter_mut().for_each(|it| (it.name, it.binary) = (name.clone(), name.clone()));
        profile.mpi.iter_mut().for_each(|it| (it.place, it.function) = (name.clone(), Some(name.clone())));
        profile
    };
    for (width, height) in [(0, 0), (1, 1), (5, 12), (12, 7), (30, 20), (80, 24), (300, 5)] {
        for profile in [nasty(sampled()), nasty(without_regions())] {
            let mut dashboard = Dashboard::showing(profile, width, height);
            for view in "0m12457".chars() {
                for key in "jlGs]\n\x1b".chars() {
                    let screen = dashboard.press(&format!("{view}{key}"));
                    assert!(!screen.contains(|it: char| it.is_control() && it != '\n'));
                }
            }
        }
    }
}
