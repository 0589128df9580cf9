//! Tells the editor how far a long piece of work has come.

use std::sync::atomic::{AtomicI32, Ordering};
use std::time::{Duration, Instant};

use tower_lsp::lsp_types::{
    ProgressToken, WorkDoneProgress, WorkDoneProgressBegin, WorkDoneProgressEnd, WorkDoneProgressReport,
};

use crate::state::{Outgoing, Shared};

const SHORTEST_INTERVAL: Duration = Duration::from_millis(200);

/// The work ends when this is dropped.
pub(crate) struct Progress<'a> {
    shared: &'a Shared,
    title: &'static str,
    /// Set once something has been shown.
    token: Option<ProgressToken>,
    due: Instant,
}

impl<'a> Progress<'a> {
    /// Nothing is shown before `due`.
    pub(crate) fn new(shared: &'a Shared, title: &'static str, due: Instant) -> Progress<'a> {
        Progress { shared, title, token: None, due }
    }

    /// It is passed over if it comes too soon after the last.
    pub(crate) fn report(&mut self, message: String, percentage: usize) {
        if Instant::now() >= self.due {
            self.show(message, percentage);
        }
    }

    /// For a step that may be long.
    pub(crate) fn report_step(&mut self, message: String, percentage: usize) {
        if self.token.is_some() || Instant::now() >= self.due {
            self.show(message, percentage);
        }
    }

    fn show(&mut self, message: String, percentage: usize) {
        static TOKENS: AtomicI32 = AtomicI32::new(0);
        let (message, percentage, title) = (Some(message), Some(percentage as u32), self.title.to_owned());
        let news = match self.token {
            None => WorkDoneProgress::Begin(WorkDoneProgressBegin {
                title,
                cancellable: None,
                message,
                percentage,
            }),
            Some(_) => {
                WorkDoneProgress::Report(WorkDoneProgressReport { cancellable: None, message, percentage })
            }
        };
        let token =
            self.token.get_or_insert_with(|| ProgressToken::Number(TOKENS.fetch_add(1, Ordering::Relaxed)));
        self.shared.send(Outgoing::Progress(token.clone(), news));
        self.due = Instant::now() + SHORTEST_INTERVAL;
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        if let Some(token) = self.token.take() {
            self.shared
                .send(Outgoing::Progress(token, WorkDoneProgress::End(WorkDoneProgressEnd::default())));
        }
    }
}
