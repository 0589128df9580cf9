//! Stands between stdin and tower-lsp, which ends at a malformed message, refuses `"params": null`, and
//! outlives `exit`.

use std::io::{self, BufRead, Read};
use std::process::ExitCode;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tower_lsp::jsonrpc::Request;
use tower_lsp::{LspService, Server};

use crate::server::{Backend, MALFORMED};

/// A longer message is passed over.
const LONGEST_MESSAGE: u64 = 256 << 20;

/// Edits wait while this many requests are under way, and a check of the project is under way for long.
const MOST_UNDER_WAY: usize = 64;

/// How long requests that are under way get to finish after `exit`.
const GRACE: Duration = Duration::from_millis(500);

/// Serves on stdin and stdout until the client exits.
pub fn serve() -> io::Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let (mut writer, reader) = tokio::io::duplex(1 << 16);
    let (sender, mut messages) = tokio::sync::mpsc::unbounded_channel();
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        while let Some(body) = read_frame(&mut input) {
            if sender.send(well_formed(body)).is_err() {
                break;
            }
        }
    });
    let was_shut_down = runtime.block_on(async {
        let (service, socket) =
            LspService::build(Backend::new).custom_method(MALFORMED, Backend::malformed).finish();
        let serving =
            Server::new(reader, tokio::io::stdout(), socket).concurrency_level(MOST_UNDER_WAY).serve(service);
        let forwarding = async {
            let mut was_shut_down = false;
            while let Some(message) =
                messages.recv().await.filter(|message: &Value| message["method"] != "exit")
            {
                was_shut_down |= message["method"] == "shutdown";
                let body = message.to_string();
                if writer
                    .write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())
                    .await
                    .is_err()
                {
                    break;
                }
            }
            drop(writer);
            was_shut_down
        };
        tokio::pin!(serving);
        tokio::select! {
            () = &mut serving => false,
            was_shut_down = forwarding => (tokio::time::timeout(GRACE, serving).await, was_shut_down).1,
        }
    });
    runtime.shutdown_background();
    Ok(if was_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The next message's body, or why it has none. `None` at the end of the input.
fn read_frame(input: &mut impl BufRead) -> Option<Result<Vec<u8>, String>> {
    let (mut length, mut has_header) = (None, false);
    loop {
        let mut line = Vec::new();
        input.read_until(b'\n', &mut line).ok().filter(|&read| read > 0)?;
        let line = String::from_utf8_lossy(&line).trim().to_ascii_lowercase();
        if line.is_empty() && has_header {
            break;
        }
        has_header |= !line.is_empty();
        // What is left of a message with a wrong length may stand before the header.
        length = line
            .rsplit_once("content-length:")
            .and_then(|(_, value)| value.trim().parse::<u64>().ok())
            .or(length);
    }
    let Some(length) = length else { return Some(Err("it has no Content-Length header".to_owned())) };
    let mut body = Vec::new();
    if length > LONGEST_MESSAGE {
        io::copy(&mut input.take(length), &mut io::sink()).ok()?;
        return Some(Err(format!("it is longer than {} MB", LONGEST_MESSAGE >> 20)));
    }
    input.take(length).read_to_end(&mut body).ok()?;
    Some(Ok(body))
}

/// The message, or a request in its place that gets an error with the cause.
fn well_formed(body: Result<Vec<u8>, String>) -> Value {
    let malformed = |id: &Value, cause: String| {
        let id = if id.is_i64() || id.is_string() { id } else { &Value::Null };
        json!({ "jsonrpc": "2.0", "id": id, "method": MALFORMED, "params": { "cause": cause } })
    };
    let parsed = body.and_then(|body| {
        serde_json::from_str(&String::from_utf8_lossy(&body)).map_err(|error| error.to_string())
    });
    let mut message: Value = match parsed {
        Ok(message) => message,
        Err(cause) => return malformed(&Value::Null, cause),
    };
    if message["params"].is_null() || message["method"] == "shutdown" {
        message.as_object_mut().map(|object| object.remove("params"));
    }
    let is_response = message.get("method").is_none()
        && serde_json::from_value::<tower_lsp::jsonrpc::Response>(message.clone()).is_ok();
    let head: serde_json::Map<_, _> = ["jsonrpc", "id", "method"]
        .into_iter()
        .filter_map(|key| Some((key.to_owned(), message.get(key)?.clone())))
        .collect();
    match serde_json::from_value::<Request>(head.into()) {
        _ if is_response => message,
        Err(error) => malformed(&message["id"], error.to_string()),
        Ok(_) if message.get("method").is_none() => malformed(&message["id"], "it has no method".to_owned()),
        _ => message,
    }
}
