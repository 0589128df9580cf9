// Starts acclsp for a folder or a file of C, C++ or Fortran, and offers the commands.

import * as vscode from "vscode";

import { runAccview } from "./accview";
import { isSource, SOURCE_FILES } from "./documents";
import { goToHotSpot, HotSpotsView } from "./hotSpots";
import { checkProject } from "./project";
import { Server } from "./server";
import { Suggestions } from "./suggestions";

const INSTRUMENTED_SCHEME = "accinst-instrumented";

const suggestions = new Suggestions();
const server = new Server(suggestions);

async function startOnce(): Promise<void> {
  if (!server.hasBeenTried) {
    void vscode.commands.executeCommand("setContext", "accinst.hasSources", true);
    await server.restart();
  }
}

async function showInstrumented(): Promise<void> {
  const document = vscode.window.activeTextEditor?.document;
  if (document === undefined || !isSource(document)) {
    void vscode.window.showInformationMessage("Open a C, C++ or Fortran file first.");
    return;
  }
  // The version makes each state of the file a document of its own, as VS Code keeps those that it has seen.
  const view = document.uri.with({
    scheme: INSTRUMENTED_SCHEME,
    query: document.uri.toString(),
    fragment: `${document.version}`,
  });
  await vscode.commands.executeCommand("vscode.diff", document.uri, view, "Instrumented source");
}

async function provideTextDocumentContent(view: vscode.Uri): Promise<string> {
  const text = await server.startAndAsk<string>("accinst.instrumentedText", view.query);
  if (text === undefined) {
    throw new Error("acclsp is not running.");
  }
  return text;
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const hotSpots = new HotSpotsView(server);
  context.subscriptions.push(
    hotSpots.view,
    server.onDidChangeRuns(() => hotSpots.refresh()),
    vscode.commands.registerCommand("accinst.runAccview", () => runAccview(context.workspaceState)),
    vscode.commands.registerCommand("accinst.verify", () => runAccview(context.workspaceState, "verify")),
    vscode.commands.registerCommand("accinst.checkProject", () => checkProject(server)),
    vscode.commands.registerCommand("accinst.goToHotSpot", () => goToHotSpot(server)),
    vscode.commands.registerCommand("accinst.showInstrumented", showInstrumented),
    vscode.commands.registerCommand("accinst.restart", () => server.restart()),
    vscode.window.onDidChangeTextEditorSelection(() => suggestions.openIfWordHasBegun()),
    vscode.workspace.registerTextDocumentContentProvider(INSTRUMENTED_SCHEME, { provideTextDocumentContent }),
    vscode.workspace.onDidOpenTextDocument((document) => isSource(document) && startOnce()),
    vscode.workspace.onDidChangeTextDocument(
      ({ document }) => isSource(document) && hotSpots.refreshAfterPause(),
    ),
    vscode.workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration("accinst") && server.hasBeenTried && server.restart(),
    ),
  );
  if (
    vscode.workspace.textDocuments.some(isSource) ||
    (await vscode.workspace.findFiles(SOURCE_FILES, undefined, 1)).length > 0
  ) {
    await startOnce();
  }
}

export async function deactivate(): Promise<void> {
  await server.stop();
}
