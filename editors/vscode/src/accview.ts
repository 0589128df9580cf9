// Runs accview in a terminal. The server sees the run by itself.

import { relative } from "node:path";
import * as vscode from "vscode";

import { findCommand } from "./commands";

function quoted(word: string): string {
  return /^[\w./][\w./+-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export async function runAccview(memory: vscode.Memento): Promise<void> {
  const accview = findCommand("accview");
  const file = vscode.window.activeTextEditor?.document.uri;
  const folder = (file && vscode.workspace.getWorkspaceFolder(file)) ?? vscode.workspace.workspaceFolders?.[0];
  const cwd = folder?.uri.fsPath ?? (file && vscode.Uri.joinPath(file, "..").fsPath);
  if (accview === undefined) {
    return;
  }
  const line = await vscode.window.showInputBox({
    title: "Arguments for accview",
    prompt: "Source files, or --build 'make -B' -- ./app",
    value: memory.get("accviewArguments") ?? (file?.scheme === "file" && cwd ? quoted(`./${relative(cwd, file.fsPath)}`) : ""),
  });
  if (line === undefined) {
    return;
  }
  await memory.update("accviewArguments", line);
  await vscode.workspace.saveAll(false);
  const terminal = vscode.window.createTerminal({ name: "accview", cwd });
  terminal.show();
  terminal.sendText(`${quoted(accview)} ${line}`);
}
