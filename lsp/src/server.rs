//! The protocol's methods. Each changes state before its first `.await`, or tower-lsp could reorder edits.

use std::sync::Arc;

use serde_json::Value;
use tokio::sync::mpsc::unbounded_channel;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::*;
use tower_lsp::{Client, LanguageServer};

use crate::delivery::deliver;
use crate::document::{Document, Encoding, Snapshot, real_path};
use crate::project::Request;
use crate::state::Shared;
use crate::{actions, commands, completion, diagnostics, hover, navigation, project, symbols, tokens, watch};

/// The method that `transport` puts in the place of a message that it cannot read.
pub(crate) const MALFORMED: &str = "accinst/malformed";

pub(crate) struct Backend(Arc<Shared>);

impl Backend {
    pub(crate) fn new(client: Client) -> Backend {
        let (outbox, outgoing) = unbounded_channel();
        let (to_project, requests) = std::sync::mpsc::channel();
        let shared = Arc::new(Shared::new(outbox, to_project));
        tokio::spawn(deliver(client, shared.clone(), outgoing));
        for work in [diagnostics::work, watch::watch_sources, watch::watch_runs] {
            let shared = shared.clone();
            std::thread::spawn(move || work(&shared));
        }
        let for_project = shared.clone();
        std::thread::spawn(move || project::work(&for_project, &requests));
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
        off_thread(move || work(&shared, &snapshot)).await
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

pub(crate) async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|_| Error {
        message: "acclsp failed on this file; please report that, with the file".into(),
        ..Error::internal_error()
    })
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
    let triggers = [" ", "(", ",", ":", "$", "%", ".", ">"].map(String::from).into();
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
            commands: commands::ALL.map(String::from).into(),
            ..Default::default()
        }),
        workspace: Some(WorkspaceServerCapabilities {
            workspace_folders: Some(WorkspaceFoldersServerCapabilities {
                supported: Some(true),
                change_notifications: Some(OneOf::Left(true)),
            }),
            file_operations: None,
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
        state.roots.sort();
        state.roots.dedup();
        state.workspace.add_roots(&state.roots);
        match params.initialization_options.filter(Value::is_object).map(serde_json::from_value) {
            Some(Ok(options)) => state.options = options,
            Some(Err(error)) => {
                return Err(Error::invalid_params(format!("in initializationOptions: {error}")));
            }
            None => {}
        }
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

    async fn initialized(&self, _: InitializedParams) {
        self.0.ask_project(Request::Update);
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
        let (real_path, text) = (real_path(&path), text.into());
        let document =
            Document { uri, path, real_path, language_id, version, text, encoding: state.encoding };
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
        self.0.close(params.text_document.uri);
    }

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
        self.0.lock().has_other_sources = true;
        self.0.ask_project(Request::Update);
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let paths = |folders: &[WorkspaceFolder]| -> Vec<_> {
            folders.iter().filter_map(|folder| folder.uri.to_file_path().ok()).collect()
        };
        let (mut state, removed) = (self.0.lock(), paths(&params.event.removed));
        state.roots.retain(|root| !removed.contains(root));
        state.roots.extend(paths(&params.event.added));
        state.has_other_sources = true;
        self.0.ask_project(Request::Update);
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
            let wider = shared.lock().ledger.wider(&snapshot.document.real_path);
            actions::actions(
                snapshot,
                &[&checked.findings[..], wider.as_ref().map_or(&[][..], |it| it.findings(snapshot))].concat(),
                &shared.runs.timings(snapshot),
                &span,
                context.only.as_deref(),
            )
        })
        .await
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        let manner = {
            let state = self.0.lock();
            let completion = state.capabilities.text_document.as_ref().and_then(|it| it.completion.as_ref());
            completion::Manner {
                has_snippets: completion.and_then(|it| it.completion_item.as_ref()?.snippet_support)
                    == Some(true),
                suggest_command: state.options.suggest_command.clone(),
                is_unbidden: params
                    .context
                    .is_some_and(|it| it.trigger_kind == CompletionTriggerKind::TRIGGER_CHARACTER),
            }
        };
        self.answer_at(params.text_document_position, move |shared, snapshot, offset| {
            completion::complete(shared, snapshot, offset, &manner)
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
            hover::with_figures(hover::hover(shared, snapshot, offset, timing), of_line.map(|it| it.detail))
        })
        .await
    }

    async fn goto_definition(&self, params: GotoDefinitionParams) -> Result<Option<GotoDefinitionResponse>> {
        let at = params.text_document_position_params;
        self.answer_at(at, |shared, snapshot, offset| {
            navigation::definition(shared, snapshot, offset).map(Into::into)
        })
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
        self.answer(&params.text_document.uri, |_, snapshot| Some(symbols::symbols(snapshot).into())).await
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
        let range = params.range;
        self.answer(&params.text_document.uri, move |shared, snapshot| {
            // A document that has just been opened need not wait for the next look at the runs.
            if !shared.runs.has_looked_for(&snapshot.document.real_path) {
                watch::read_runs(shared);
            }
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
        commands::execute(self.0.clone(), params).await.map(Some)
    }
}
