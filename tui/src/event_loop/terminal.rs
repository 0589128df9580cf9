//! Takes over the terminal, lends it to an editor, and restores it whatever happens.

use std::io::{BufWriter, Stdout, Write, stdout};
use std::sync::mpsc::{self, Sender};

use accinst_driver::run::Event;
use anyhow::{Context, Result};
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event;
use ratatui::crossterm::terminal::{disable_raw_mode, enable_raw_mode};
use ratatui::layout::Rect;

use super::{Input, Post, signals};
use crate::app::App;
use crate::view::{self, Screen};

/// The alternate screen, and reports of clicks and the wheel. crossterm would ask for every move of the mouse
/// too.
const ENTER: &str = "\x1b[?1049h\x1b[?1000h\x1b[?1006h";
const LEAVE: &str = "\x1b[?1006l\x1b[?1000l\x1b[0m\x1b[?1049l\x1b[?25h";

pub(super) struct Terminal {
    /// Never dropped, because it would then write to a terminal that may be gone, and panic.
    canvas: std::mem::ManuallyDrop<ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    /// The reader waits for this after each event, so that it takes no key from an editor.
    reader: Sender<()>,
    is_lent: bool,
    has_colour: bool,
}

fn enter() -> std::io::Result<()> {
    enable_raw_mode()?;
    write!(stdout(), "{ENTER}").and_then(|()| stdout().flush())
}

fn leave() {
    if ratatui::crossterm::terminal::is_raw_mode_enabled().unwrap_or(true) {
        let _ = write!(stdout(), "{LEAVE}").and_then(|()| stdout().flush());
        let _ = disable_raw_mode();
    }
}

impl Terminal {
    pub(super) fn open(post: &Post) -> Result<Terminal> {
        let canvas =
            ratatui::Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(1 << 16, stdout())));
        let canvas =
            std::mem::ManuallyDrop::new(canvas.context("cannot use the terminal; try `accview run`")?);
        let (usual_hook, drawing, sender) =
            (std::panic::take_hook(), std::thread::current().id(), post.clone());
        std::panic::set_hook(Box::new(move |panic| {
            let text = format!("accview: internal error: {panic}\n").into_bytes();
            if std::thread::current().id() == drawing
                || sender.try_send(Input::Job(Event::Output(text))).is_err()
            {
                leave();
                usual_hook(panic);
            }
        }));
        enter().context("cannot use the terminal; try `accview run`")?;
        let ((reader, may_read), post) = (mpsc::channel(), post.clone());
        std::thread::spawn(move || {
            while post.send(Input::Terminal(event::read())).is_ok() && may_read.recv().is_ok() {}
        });
        let has_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        Ok(Terminal { canvas, reader, is_lent: false, has_colour })
    }

    pub(super) fn draw(&mut self, app: &App, screen: &mut Screen) -> std::io::Result<()> {
        if !self.is_lent {
            self.canvas.draw(|frame| view::draw(frame.buffer_mut(), app, screen, self.has_colour))?;
        }
        Ok(())
    }

    pub(super) fn read_on(&self) {
        if !self.is_lent {
            let _ = self.reader.send(());
        }
    }

    pub(super) fn is_lent(&self) -> bool {
        self.is_lent
    }

    /// Call it only for an event that [`Terminal::read_on`] has not yet answered.
    pub(super) fn lend(&mut self) {
        leave();
        self.is_lent = true;
    }

    pub(super) fn take_back(&mut self) {
        self.is_lent = false;
        self.enter_again();
        self.read_on();
    }

    pub(super) fn suspend(&mut self) {
        leave();
        let _ = signal_hook::low_level::raise(signal_hook::consts::SIGTSTP);
        // After `kill %1` the shell keeps the terminal.
        self.is_lent = signals::is_told_to_end();
        if !self.is_lent {
            self.enter_again();
        }
    }

    /// A terminal that has gone is noticed at the next frame. A resize makes that frame a whole one.
    fn enter_again(&mut self) {
        let _ =
            enter().and_then(|()| self.canvas.size()).and_then(|size| self.canvas.resize(Rect::from(size)));
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        leave();
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn a_panic_leaves_the_terminal_restored_with_its_message_on_it() {
        if std::env::var_os("PANIC_IN_TERMINAL").is_some() {
            let _terminal = Terminal::open(&mpsc::sync_channel(1).0).unwrap();
            panic!("raw: {}", ratatui::crossterm::terminal::is_raw_mode_enabled().unwrap());
        }
        let folder = tempfile::tempdir().unwrap();
        let inner = "\"$TEST\" --nocapture a_panic_leaves; stty -a | grep -o -- \"-*icanon\"; tmux \
            wait-for -S done; sleep 60";
        let script = format!(
            "tmux -S socket -f /dev/null new-session -d -x 200 -y 80 '{inner}' \\; wait-for done; sleep 0.2
             tmux -S socket capture-pane -p \\; display -p 'modes #{{alternate_on}} #{{mouse_any_flag}} \
                 #{{cursor_flag}}' \\; kill-server"
        );
        let mut command = Command::new("sh");
        command
            .args(["-c", &script])
            .current_dir(&folder)
            .env("PANIC_IN_TERMINAL", "1")
            .env("RUST_BACKTRACE", "0");
        let screen =
            String::from_utf8(command.env("TEST", std::env::current_exe().unwrap()).output().unwrap().stdout)
                .unwrap();
        assert!(
            ["raw: true", "\nicanon", "modes 0 0 1"].iter().all(|text| screen.contains(text)),
            "{screen}"
        );
    }
}
