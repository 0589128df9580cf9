// Starts acclsp when a C, C++ or Fortran file is opened, and offers the commands.

import * as vscode from "vscode";
import { ExecuteCommandRequest, LanguageClient } from "vscode-languageclient/node";

import { runAccview } from "./accview";
import { findCommand } from "./commands";

const LANGUAGES = ["c", "cpp", "fortran", "fortran-modern", "fortran_fixed-form", "FortranFreeForm", "FortranFixedForm"];
const SELECTOR = [
  ...LANGUAGES.flatMap((language) => ["file", "untitled"].map((scheme) => ({ language, scheme }))),
  // VS Code has no Fortran language of its own, so without an extension these files are plain text.
  { scheme: "file", pattern: "**/*.{[fF],for,FOR,ftn,FTN,fpp,FPP,[fF]77,[fF]90,[fF]95,[fF]03,[fF]08,[fF]18}" },
  { scheme: "file", pattern: "**/*.{cuf,CUF,fypp}" },
];
const INSTRUMENTED_SCHEME = "accinst-instrumented";

let client: LanguageClient | undefined;
let hasTried = false;

async function startIfNeeded(): Promise<void> {
  if (hasTried || !vscode.workspace.textDocuments.some((document) => vscode.languages.match(SELECTOR, document))) {
    return;
  }
  hasTried = true;
  const command = findCommand("acclsp");
  if (command !== undefined) {
    client = new LanguageClient("accinst", "accinst", { command }, { documentSelector: SELECTOR });
    await client.start();
  }
}

async function restart(): Promise<void> {
  await deactivate();
  [client, hasTried] = [undefined, false];
  await startIfNeeded();
}

async function showInstrumented(): Promise<void> {
  const document = vscode.window.activeTextEditor?.document;
  if (document === undefined || !vscode.languages.match(SELECTOR, document)) {
    void vscode.window.showInformationMessage("Open a C, C++ or Fortran file first.");
    return;
  }
  // The version makes each state of the file a document of its own, as VS Code keeps those that it has seen.
  const view = document.uri.with({ scheme: INSTRUMENTED_SCHEME, query: document.uri.toString(), fragment: `${document.version}` });
  await vscode.commands.executeCommand("vscode.diff", document.uri, view, "Instrumented source");
}

async function provideTextDocumentContent(view: vscode.Uri): Promise<string> {
  if (client === undefined) {
    throw new Error("acclsp is not running.");
  }
  return client.sendRequest(ExecuteCommandRequest.type, { command: "accinst.instrumentedText", arguments: [view.query] });
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  context.subscriptions.push(
    vscode.commands.registerCommand("accinst.runAccview", () => runAccview(context.workspaceState)),
    vscode.commands.registerCommand("accinst.showInstrumented", showInstrumented),
    vscode.commands.registerCommand("accinst.restart", restart),
    vscode.workspace.registerTextDocumentContentProvider(INSTRUMENTED_SCHEME, { provideTextDocumentContent }),
    vscode.workspace.onDidOpenTextDocument(startIfNeeded),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("accinst") && restart()),
  );
  await startIfNeeded();
}

export async function deactivate(): Promise<void> {
  await client?.dispose();
}
