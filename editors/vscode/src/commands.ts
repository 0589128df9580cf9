// Finds accinst's commands.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import * as vscode from "vscode";

/** The path of a command, or `undefined` after telling the user how to get it. */
export function findCommand(name: "acclsp" | "accview"): string | undefined {
  const setting = vscode.workspace.getConfiguration("accinst").get("serverPath", "").replace(/^~(?=\/)/, homedir());
  // An editor that is started from the desktop often lacks cargo's folder on its path.
  const folders = [...(process.env.PATH ?? "").split(delimiter), join(homedir(), ".cargo", "bin")].filter(isAbsolute);
  const candidates = setting
    ? [name === "acclsp" ? setting : join(dirname(setting), name)]
    : folders.map((folder) => join(folder, name));
  const found = candidates.find((path) => existsSync(path));
  if (found === undefined) {
    void explainMissing(setting ? `${candidates[0]} does not exist.` : `${name} was not found.`);
  }
  return found;
}

async function explainMissing(cause: string): Promise<void> {
  const advice = "Install it with `cargo install --locked --path .` in accinst's source, or set accinst.serverPath.";
  if (await vscode.window.showErrorMessage(`${cause} ${advice}`, "Open Settings")) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "accinst.serverPath");
  }
}
