//! Sends the server's own messages to the client, in the order in which they were made.

use std::sync::Arc;

use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tower_lsp::Client;
use tower_lsp::lsp_types::notification::{Notification, Progress};
use tower_lsp::lsp_types::request::WorkDoneProgressCreate;
use tower_lsp::lsp_types::{
    MessageType, ProgressParams, ProgressParamsValue, ProgressToken, WorkDoneProgress,
    WorkDoneProgressCreateParams,
};

use crate::state::{Outgoing, Shared};

/// Tells a client that the list of hot spots may have changed.
enum RunsChanged {}

impl Notification for RunsChanged {
    type Params = serde_json::Map<String, serde_json::Value>;
    const METHOD: &'static str = "accinst/runsChanged";
}

pub(crate) async fn deliver(client: Client, shared: Arc<Shared>, mut outgoing: UnboundedReceiver<Outgoing>) {
    // Progress waits for the client's answers, which must not hold up diagnostics.
    let (progress, reports) = unbounded_channel();
    tokio::spawn(deliver_progress(client.clone(), reports));
    while let Some(message) = outgoing.recv().await {
        match message {
            Outgoing::Diagnostics(uri, diagnostics, version) => {
                client.publish_diagnostics(uri, diagnostics, version).await
            }
            Outgoing::Warning(message) => client.show_message(MessageType::WARNING, message).await,
            Outgoing::Progress(token, news) => {
                if shared.lock().capabilities.window.as_ref().and_then(|it| it.work_done_progress)
                    == Some(true)
                {
                    let _ = progress.send((token, news));
                }
            }
            Outgoing::RunsChanged => {
                let workspace = shared.lock().capabilities.workspace.clone();
                if workspace.and_then(|it| it.inlay_hint?.refresh_support) == Some(true) {
                    let client = client.clone();
                    tokio::spawn(async move { client.inlay_hint_refresh().await });
                }
                if shared.lock().options.lists_hot_spots {
                    client.send_notification::<RunsChanged>(Default::default()).await;
                }
            }
        }
    }
}

async fn deliver_progress(client: Client, mut reports: UnboundedReceiver<(ProgressToken, WorkDoneProgress)>) {
    let mut is_accepted = false;
    while let Some((token, news)) = reports.recv().await {
        if matches!(news, WorkDoneProgress::Begin(_)) {
            let params = WorkDoneProgressCreateParams { token: token.clone() };
            is_accepted = client.send_request::<WorkDoneProgressCreate>(params).await.is_ok();
        }
        if is_accepted {
            let value = ProgressParamsValue::WorkDone(news);
            client.send_notification::<Progress>(ProgressParams { token, value }).await;
        }
    }
}
