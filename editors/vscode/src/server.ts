// Starts and stops acclsp. One that could not start leaves nothing behind, so the next try is a fresh one.

import * as vscode from "vscode";
import { ExecuteCommandRequest, LanguageClient, type Middleware } from "vscode-languageclient/node";

import { explainFailure, findCommand } from "./commands";
import { SELECTOR } from "./documents";
import { SUGGEST, type Suggestions } from "./suggestions";

/** The Problems view leaves hints out, and `accinst check` counts them. */
const listHints: Middleware["handleDiagnostics"] = (uri, diagnostics, next) => {
  for (const diagnostic of diagnostics) {
    if (diagnostic.severity === vscode.DiagnosticSeverity.Hint) {
      diagnostic.severity = vscode.DiagnosticSeverity.Information;
    }
  }
  next(uri, diagnostics);
};

export class Server {
  private readonly log = vscode.window.createOutputChannel("accinst");
  private readonly runs = new vscode.EventEmitter<void>();
  /** Fires when the list of hot spots may have changed. */
  readonly onDidChangeRuns = this.runs.event;
  /** Each start waits for the one before it. It is `undefined` until the first. */
  private client: Promise<LanguageClient | undefined> | undefined;

  constructor(private readonly suggestions: Suggestions) {}

  get hasBeenTried(): boolean {
    return this.client !== undefined;
  }

  async restart(): Promise<void> {
    this.client = this.stop().then(() => this.start());
    await this.client;
  }

  async stop(): Promise<void> {
    // A server that has crashed or hangs cannot be asked to stop, and the client ends it anyway.
    await (await this.client)?.dispose().catch((error: unknown) => this.log.appendLine(String(error)));
  }

  /** Runs one of the server's commands. It gives `undefined` if the server is not running. */
  async ask<T>(command: string, ...words: string[]): Promise<T | undefined> {
    const client = await this.client;
    return client?.isRunning()
      ? client.sendRequest(ExecuteCommandRequest.type, { command, arguments: words })
      : undefined;
  }

  /** The same, for what the user has asked for. If the server cannot be started, the user is told why. */
  async startAndAsk<T>(command: string, ...words: string[]): Promise<T | undefined> {
    if (!(await this.client)?.isRunning()) {
      await this.restart();
    }
    return this.ask(command, ...words);
  }

  private async start(): Promise<LanguageClient | undefined> {
    const command = await findCommand("acclsp");
    if (command === undefined) {
      return undefined;
    }
    const checkProject = vscode.workspace.getConfiguration("accinst").get("checkProject", true);
    const client = new LanguageClient(
      "accinst",
      "accinst",
      { command },
      {
        documentSelector: SELECTOR,
        outputChannel: this.log,
        initializationOptions: { checkProject, listsHotSpots: true, suggestCommand: SUGGEST },
        middleware: { handleDiagnostics: listHints, provideCompletionItem: this.suggestions.provide },
      },
    );
    client.onNotification("accinst/runsChanged", () => this.runs.fire());
    try {
      await client.start();
      return client;
    } catch (error) {
      void explainFailure(`${command} did not start: ${String(error)}.`);
      return undefined;
    }
  }
}
