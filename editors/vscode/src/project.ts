// The command that checks all files, and says what came of it.

import * as vscode from "vscode";
import { DiagnosticSeverity, type PublishDiagnosticsParams } from "vscode-languageclient/node";

import type { Server } from "./server";

interface Summary {
  filesChecked: number;
  files: PublishDiagnosticsParams[];
  problems: string[];
}

function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export async function checkProject(server: Server): Promise<void> {
  const progress = { location: vscode.ProgressLocation.Window, title: "Checking the project" };
  const summary = await vscode.window.withProgress(progress, () =>
    server.startAndAsk<Summary>("accinst.projectFindings"),
  );
  if (summary === undefined) {
    return;
  }
  const severities = summary.files.flatMap((file) => file.diagnostics.map(({ severity }) => severity));
  const count = (wanted: DiagnosticSeverity, noun: string) =>
    plural(severities.filter((it) => it === wanted).length, noun);
  const errors = count(DiagnosticSeverity.Error, "error");
  const warnings = count(DiagnosticSeverity.Warning, "warning");
  const counts = `${errors}, ${warnings} and ${count(DiagnosticSeverity.Hint, "hint")}`;
  void vscode.window.showInformationMessage(
    `${severities.length > 0 ? counts : "No findings"} in ${plural(summary.filesChecked, "file")}.`,
  );
  if (summary.problems.length > 0) {
    void vscode.window.showWarningMessage(`Not everything was checked. ${summary.problems.join("; ")}`);
  }
  if (severities.length > 0) {
    await vscode.commands.executeCommand("workbench.panel.markers.view.focus");
  }
}
