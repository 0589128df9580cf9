// Finds accinst's commands.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import * as vscode from "vscode";

type Name = "acclsp" | "accview";

const PATIENCE_MS = 20_000;

/** The path of a command, or `undefined` after telling the user how to get it. */
export async function findCommand(name: Name): Promise<string | undefined> {
  const setting = vscode.workspace
    .getConfiguration("accinst")
    .get("serverPath", "")
    .replace(/^~(?=\/)/, homedir());
  // An editor that is started from the desktop often lacks cargo's folder on its path.
  const folders = [...(process.env.PATH ?? "").split(delimiter), join(homedir(), ".cargo", "bin")].filter(
    isAbsolute,
  );
  const candidates = setting
    ? [name === "acclsp" ? setting : join(dirname(setting), name)]
    : folders.map((folder) => join(folder, name));
  const found = candidates.find((path) => existsSync(path));
  if (found === undefined) {
    void explainFailure(setting ? `${candidates[0]} does not exist.` : `${name} was not found.`);
    return undefined;
  }
  if (!(await callsItself(found, name))) {
    void explainFailure(`${found} is not ${name}, or cannot be run.`);
    return undefined;
  }
  return found;
}

/** Any other program in the server's place would leave the client waiting for ever. */
function callsItself(path: string, name: Name): Promise<boolean> {
  return new Promise((resolve) => {
    const child = execFile(path, ["--version"], { timeout: PATIENCE_MS }, (_, output) =>
      resolve(output.includes(`${name} `)),
    );
    child.stdin?.end();
  }).then(Boolean, () => false);
}

export async function explainFailure(cause: string): Promise<void> {
  const advice =
    "Install it with `cargo install --locked --path .` in accinst's source, or set accinst.serverPath.";
  if (await vscode.window.showErrorMessage(`${cause} ${advice}`, "Open Settings")) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "accinst.serverPath");
  }
}
