//! The protocol's methods. Each changes state before its first `.await`, or tower-lsp could reorder edits.

use std::sync::Arc;

use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::*;
use tower_lsp::{Client, LanguageServer};

use crate::document::{Document, Encoding, Snapshot};
use crate::state::{Outgoing, Shared};
use crate::{actions, completion, diagnostics, hover, navigation, tokens, watch};

/// The method that `transport` puts in the place of a message that it cannot read.
pub(crate) const MALFORMED: &str = "accinst/malformed";

/// Takes a document's URI, and returns its text with timers.
const INSTRUMENTED: &str = "accinst.instrumentedText";

pub(crate) struct Backend(Arc<Shared>);

impl Backend {
    pub(crate) fn new(client: Client) -> Backend {
        let (outbox, outgoing) = unbounded_channel();
        let shared = Arc::new(Shared::new(outbox));
        tokio::spawn(deliver(client, shared.clone(), outgoing));
        for work in [diagnostics::work, watch::watch] {
            let shared = shared.clone();
            std::thread::spawn(move || work(&shared));
        }
        Backend(shared)
    }

    pub(crate) async fn malformed(&self, params: Value) -> Result<()> {
        let message = format!("a message was passed over: {}", params["cause"].as_str().unwrap_or_default());
        Err(Error { message: message.into(), ..Error::invalid_request() })
    }

    /// Works on the document as it is now, off the thread that reads messages.
    async fn answer<T: Send + 'static>(
        &self,
        uri: &Url,
        work: impl FnOnce(&Shared, &Snapshot) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let (shared, snapshot) = (self.0.clone(), self.0.lock().snapshot(uri));
        let Some(snapshot) = snapshot else { return Ok(None) };
        let failure = |_| Error {
            message: "acclsp failed on this file; please report that, with the file".into(),
            ..Error::internal_error()
        };
        tokio::task::spawn_blocking(move || work(&shared, &snapshot)).await.map_err(failure)
    }

    async fn answer_at<T: Send + 'static>(
        &self,
        at: TextDocumentPositionParams,
        work: impl FnOnce(&Shared, &Snapshot, usize) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        self.answer(&at.text_document.uri, move |shared, snapshot| {
            work(shared, snapshot, snapshot.document.offset(at.position))
        })
        .await
    }
}

async fn deliver(client: Client, shared: Arc<Shared>, mut outgoing: UnboundedReceiver<Outgoing>) {
    while let Some(message) = outgoing.recv().await {
        match message {
            Outgoing::Diagnostics(uri, diagnostics, version) => {
                client.publish_diagnostics(uri, diagnostics, version).await
            }
            Outgoing::Warning(message) => client.show_message(MessageType::WARNING, message).await,
            Outgoing::RefreshHints => {
                let can_refresh = shared
                    .lock()
                    .capabilities
                    .workspace
                    .as_ref()
                    .and_then(|it| it.inlay_hint.as_ref()?.refresh_support);
                if can_refresh == Some(true) {
                    let client = client.clone();
                    tokio::spawn(async move { client.inlay_hint_refresh().await });
                }
            }
        }
    }
}

fn capabilities(encoding: Encoding) -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        ..Default::default()
    };
    let actions = CodeActionOptions {
        code_action_kinds: Some(vec![CodeActionKind::QUICKFIX, actions::FIX_ALL]),
        ..Default::default()
    };
    let tokens = SemanticTokensOptions {
        legend: tokens::legend(),
        full: Some(SemanticTokensFullOptions::Bool(true)),
        ..Default::default()
    };
    let triggers = [" ", "(", ",", ":", "$"].map(String::from).into();
    ServerCapabilities {
        position_encoding: Some(if encoding == Encoding::Utf8 {
            PositionEncodingKind::UTF8
        } else {
            PositionEncodingKind::UTF16
        }),
        text_document_sync: Some(sync.into()),
        code_action_provider: Some(actions.into()),
        completion_provider: Some(CompletionOptions {
            trigger_characters: Some(triggers),
            ..Default::default()
        }),
        hover_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        document_highlight_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Right(DocumentSymbolOptions {
            label: Some("Directives".to_owned()),
            work_done_progress_options: Default::default(),
        })),
        folding_range_provider: Some(true.into()),
        inlay_hint_provider: Some(OneOf::Left(true)),
        semantic_tokens_provider: Some(tokens.into()),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: vec![INSTRUMENTED.to_owned()],
            ..Default::default()
        }),
        ..Default::default()
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let mut state = self.0.lock();
        let encodings = params.capabilities.general.as_ref().and_then(|it| it.position_encodings.as_ref());
        state.encoding = if encodings.is_some_and(|it| it.contains(&PositionEncodingKind::UTF8)) {
            Encoding::Utf8
        } else {
            Encoding::Utf16
        };
        let roots =
            params.workspace_folders.into_iter().flatten().map(|folder| folder.uri).chain(params.root_uri);
        state.roots = roots.filter_map(|uri| uri.to_file_path().ok()).collect();
        state.workspace.add_roots(&state.roots);
        // In a container, the client's process cannot be seen.
        state.client_process = params
            .process_id
            .and_then(|it| i32::try_from(it).ok())
            .filter(|&it| it > 0 && watch::is_alive(it));
        state.capabilities = params.capabilities;
        let server_info = Some(ServerInfo {
            name: "acclsp".to_owned(),
            version: Some(env!("CARGO_PKG_VERSION").to_owned()),
        });
        Ok(InitializeResult { capabilities: capabilities(state.encoding), server_info })
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let TextDocumentItem { uri, language_id, version, text } = params.text_document;
        let state = self.0.lock();
        let untitled = || state.roots.first().cloned().unwrap_or_default().join("untitled");
        let path = uri
            .to_file_path()
            .ok()
            .filter(|path| uri.scheme() == "file" && path.file_name().is_some())
            .unwrap_or_else(untitled);
        let document =
            Document { uri, path, language_id, version, text: text.into(), encoding: state.encoding };
        drop(state);
        self.0.open(document);
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.0.change(&params.text_document.uri, |document| {
            document.version = params.text_document.version;
            params.content_changes.into_iter().for_each(|change| document.apply(change));
        });
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        let mut state = self.0.lock();
        state.open.remove(&params.text_document.uri);
        self.0.send(Outgoing::Diagnostics(params.text_document.uri, Vec::new(), None));
    }

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
        self.0.reload();
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let CodeActionParams { text_document, range, context, .. } = params;
        self.answer(&text_document.uri, move |shared, snapshot| {
            let span = snapshot.document.offset(range.start)..snapshot.document.offset(range.end);
            let checked = snapshot
                .checked
                .get()
                .cloned()
                .unwrap_or_else(|| Arc::new(diagnostics::check_whole(shared, snapshot)));
            actions::actions(
                snapshot,
                &checked.findings,
                &shared.runs.timings(snapshot),
                &span,
                context.only.as_deref(),
            )
        })
        .await
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        let has_snippets = self
            .0
            .lock()
            .capabilities
            .text_document
            .as_ref()
            .and_then(|it| it.completion.as_ref()?.completion_item.as_ref()?.snippet_support);
        self.answer_at(params.text_document_position, move |_, snapshot, offset| {
            completion::complete(snapshot, offset, has_snippets == Some(true)).map(CompletionResponse::Array)
        })
        .await
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        self.answer_at(params.text_document_position_params, |shared, snapshot, offset| {
            let timing = |start| {
                shared
                    .runs
                    .timings(snapshot)
                    .into_iter()
                    .find(|it| it.directive.start == start)
                    .map(|it| it.detail)
            };
            let line = snapshot.document.position(offset).line;
            let of_line = shared.runs.line_timings(snapshot).into_iter().find(|it| it.line == line);
            hover::with_figures(hover::hover(snapshot, offset, timing), of_line.map(|it| it.detail))
        })
        .await
    }

    async fn goto_definition(&self, params: GotoDefinitionParams) -> Result<Option<GotoDefinitionResponse>> {
        let at = params.text_document_position_params;
        self.answer_at(at, |_, snapshot, offset| navigation::definition(snapshot, offset).map(Into::into))
            .await
    }

    async fn document_highlight(
        &self,
        params: DocumentHighlightParams,
    ) -> Result<Option<Vec<DocumentHighlight>>> {
        self.answer_at(params.text_document_position_params, |_, snapshot, offset| {
            navigation::highlights(snapshot, offset)
        })
        .await
    }

    async fn document_symbol(&self, params: DocumentSymbolParams) -> Result<Option<DocumentSymbolResponse>> {
        self.answer(&params.text_document.uri, |_, snapshot| Some(navigation::symbols(snapshot).into())).await
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        self.answer(&params.text_document.uri, |_, snapshot| Some(navigation::folds(snapshot))).await
    }

    async fn semantic_tokens_full(
        &self,
        params: SemanticTokensParams,
    ) -> Result<Option<SemanticTokensResult>> {
        let tokens = |_: &Shared, snapshot: &Snapshot| {
            Some(SemanticTokens { result_id: None, data: tokens::encoded(snapshot) }.into())
        };
        self.answer(&params.text_document.uri, tokens).await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        let (range, roots) = (params.range, self.0.lock().roots.clone());
        self.answer(&params.text_document.uri, move |shared, snapshot| {
            shared.runs.discover(&snapshot.document.path, &roots, |problem| shared.warn_once(problem));
            let of_directives = shared.runs.timings(snapshot).into_iter().map(|it| it.hint(snapshot));
            let of_lines = shared.runs.line_timings(snapshot).into_iter().filter_map(|it| it.hint(snapshot));
            let is_asked_for =
                |hint: &InlayHint| (range.start.line..=range.end.line).contains(&hint.position.line);
            let mut hints: Vec<InlayHint> = of_directives.chain(of_lines).filter(is_asked_for).collect();
            hints.sort_by_key(|hint| hint.position);
            Some(hints)
        })
        .await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        let uri = params
            .arguments
            .first()
            .and_then(|it| Url::parse(it.as_str()?).ok())
            .filter(|_| params.command == INSTRUMENTED);
        let usage = || {
            Error::invalid_params(format!(
                "the one command is {INSTRUMENTED}, which takes the URI of an open document"
            ))
        };
        let uri = uri.ok_or_else(usage)?;
        let text = self.answer(&uri, |_, snapshot| {
            let original = accinst_project::original(snapshot.bytes.clone());
            Some(original.and_then(|text| snapshot.prepare(text)?.instrumented(&snapshot.document.path)))
        });
        match text.await?.ok_or_else(usage)? {
            Ok(text) => Ok(Some(String::from_utf8_lossy(&text).into())),
            Err(error) => Err(Error {
                message: format!("it cannot be instrumented: {error:#}").into(),
                ..Error::internal_error()
            }),
        }
    }
}
