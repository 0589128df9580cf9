//! What `workspace/executeCommand` can do.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::sync::oneshot;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{ExecuteCommandParams, Url};

use crate::document::Snapshot;
use crate::project::Request;
use crate::server::off_thread;
use crate::state::Shared;
use crate::{surroundings, watch};

/// Takes a document's URI, and returns its text with timers.
const INSTRUMENTED_TEXT: &str = "accinst.instrumentedText";
/// Returns the findings of all files, once they are up to date.
const PROJECT_FINDINGS: &str = "accinst.projectFindings";
/// Returns the most costly places of the project's newest run, or null if it has none.
const HOT_SPOTS: &str = "accinst.hotSpots";

pub(crate) const ALL: [&str; 3] = [INSTRUMENTED_TEXT, PROJECT_FINDINGS, HOT_SPOTS];

pub(crate) async fn execute(shared: Arc<Shared>, params: ExecuteCommandParams) -> Result<Value> {
    let uri = params.arguments.first().and_then(|it| Url::parse(it.as_str()?).ok());
    let snapshot = uri.and_then(|uri| shared.lock().snapshot(&uri));
    match (params.command.as_str(), snapshot) {
        (INSTRUMENTED_TEXT, Some(snapshot)) => off_thread(move || instrumented_text(&snapshot)).await?,
        (INSTRUMENTED_TEXT, None) => {
            Err(Error::invalid_params(format!("{INSTRUMENTED_TEXT} takes the URI of an open document")))
        }
        (PROJECT_FINDINGS, _) => {
            let (reply, summary) = oneshot::channel();
            off_thread(move || {
                surroundings::update_now(&shared);
                shared.ask_project(Request::Report(reply));
            })
            .await?;
            Ok(json!(summary.await.map_err(|_| Error::internal_error())?))
        }
        (HOT_SPOTS, _) => {
            off_thread(move || {
                watch::read_runs(&shared);
                let workspace = shared.lock().workspace.clone();
                json!(shared.runs.hot_spots(&workspace, &|path| shared.present_text(path)))
            })
            .await
        }
        _ => Err(Error::invalid_params(format!("the commands are {}", ALL.join(", ")))),
    }
}

fn instrumented_text(snapshot: &Snapshot) -> Result<Value> {
    let original = accinst_project::original(snapshot.bytes.clone());
    match original.and_then(|text| snapshot.prepare(text)?.instrumented(&snapshot.document.path)) {
        Ok(text) => Ok(String::from_utf8_lossy(&text).into()),
        Err(error) => Err(Error {
            message: format!("it cannot be instrumented: {error:#}").into(),
            ..Error::internal_error()
        }),
    }
}
