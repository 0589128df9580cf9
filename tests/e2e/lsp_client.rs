//! The least client that can talk to the real `acclsp`.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Sandbox, ending_of};

pub(crate) struct Client {
    pub(crate) server: Child,
    incoming: Receiver<Value>,
    /// What has come and has not been asked for yet.
    unread: Vec<Value>,
    root: String,
    counter: i64,
}

impl Client {
    pub(crate) fn start(sandbox: &Sandbox, encoding: &str) -> Client {
        Client::start_with(sandbox, json!({ "general": { "positionEncodings": [encoding] } }), Value::Null)
    }

    pub(crate) fn start_with(sandbox: &Sandbox, capabilities: Value, options: Value) -> Client {
        let mut server =
            sandbox.command("exec acclsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, incoming)) = (BufReader::new(server.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            let mut header = String::new();
            while output.read_line(&mut header).unwrap() > 0 && output.read_line(&mut header).unwrap() > 0 {
                let mut body =
                    vec![0; std::mem::take(&mut header).trim().rsplit(' ').next().unwrap().parse().unwrap()];
                output.read_exact(&mut body).unwrap();
                let _ = sender.send(serde_json::from_slice(&body).unwrap());
            }
        });
        let root = format!("file://{}", sandbox.path("").display()).replace(' ', "%20");
        let mut client = Client { server, incoming, unread: Vec::new(), root, counter: 0 };
        let params =
            json!({ "rootUri": client.root, "capabilities": capabilities, "initializationOptions": options });
        let encoding = capabilities["general"]["positionEncodings"][0].as_str().unwrap_or("utf-16");
        assert_eq!(client.request("initialize", params)["capabilities"]["positionEncoding"], encoding);
        client.notify("initialized", json!({}));
        client
    }

    pub(crate) fn uri(&self, name: &str) -> String {
        if name.contains(':') { name.to_owned() } else { format!("{}{name}", self.root) }
    }

    pub(crate) fn send(&mut self, body: &str) {
        write!(self.server.stdin.as_mut().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    pub(crate) fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    #[track_caller]
    pub(crate) fn wait(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(at) = self.unread.iter().position(&is_wanted) {
                return self.unread.remove(at);
            }
            let next = self.incoming.recv_timeout(Duration::from_secs(90));
            self.unread.push(next.unwrap_or_else(|_| panic!("no such message among {:?}", self.unread)));
        }
    }

    /// The result, or else the error.
    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        self.counter += 1;
        let id = self.counter;
        self.send(&json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string());
        let mut answer = self.wait(|message| message["id"] == id && message["method"].is_null());
        if answer["error"].is_null() { answer["result"].take() } else { answer["error"].take() }
    }

    /// A `textDocument` request, at a line and a column from 0.
    pub(crate) fn ask(&mut self, method: &str, name: &str, line: usize, character: usize) -> Value {
        let position = json!({ "line": line, "character": character });
        let range = json!({ "start": position, "end": { "line": if method == "inlayHint" { 9999 } else { line }, "character": character } });
        let params = json!({ "textDocument": { "uri": self.uri(name) }, "position": position, "range": range, "context": { "diagnostics": [], "triggerKind": 1 } });
        self.request(&format!("textDocument/{method}"), params)
    }

    /// Each of these two returns the diagnostics of the new version.
    pub(crate) fn open(&mut self, name: &str, text: &str) -> Value {
        self.counter += 1;
        let document =
            json!({ "uri": self.uri(name), "languageId": "fortran", "version": self.counter, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
        self.diagnostics()
    }

    pub(crate) fn change(&mut self, name: &str, changes: &[Value]) -> Value {
        for change in changes {
            self.counter += 1;
            let document = json!({ "uri": self.uri(name), "version": self.counter });
            self.notify(
                "textDocument/didChange",
                json!({ "textDocument": document, "contentChanges": [change] }),
            );
        }
        self.diagnostics()
    }

    /// The next that are published for the latest version.
    pub(crate) fn diagnostics(&mut self) -> Value {
        let version = self.counter;
        self.wait(|message| message["params"]["version"] == version)["params"]["diagnostics"].take()
    }

    /// The next that are published for a file and pass a test. Those before them are dropped.
    #[track_caller]
    pub(crate) fn published(&mut self, name: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let uri = self.uri(name);
        loop {
            let diagnostics =
                self.wait(|message| message["params"]["uri"] == uri)["params"]["diagnostics"].take();
            if is_wanted(&diagnostics) {
                return diagnostics;
            }
            eprintln!("passed over for {name}: {diagnostics}");
        }
    }

    pub(crate) fn has_unread(&self, text: &str) -> bool {
        self.unread.iter().any(|message| message.to_string().contains(text))
    }

    pub(crate) fn command(&mut self, name: &str) -> Value {
        self.request("workspace/executeCommand", json!({ "command": name, "arguments": [] }))
    }

    pub(crate) fn warning(&mut self) -> String {
        self.wait(|message| message["method"] == "window/showMessage")["params"]["message"].to_string()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        ending_of(&mut self.server);
    }
}
