// Runs accview as a task, so that one terminal serves every run and no shell stays behind. The server sees
// the run by itself.

import { existsSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import * as vscode from "vscode";

import { findCommand } from "./commands";
import { isSource } from "./documents";

const TASK_TYPE = "accview";

function quoted(word: string): string {
  // In a task, VS Code would put its own variables in the place of `${name}`.
  return /^[\w./][\w./+-]*$/.test(word)
    ? word
    : `'${word.replaceAll("'", "'\\''").replaceAll("${", () => "$''{")}'`;
}

/** What was typed for a file, or else what suits any file of its folder, or else the file's name. */
class Arguments {
  private readonly file: string | undefined;

  constructor(
    private readonly memory: vscode.Memento,
    private readonly subcommand: string,
    private readonly folder: string,
    path: string | undefined,
  ) {
    this.file = path && relative(folder, path);
  }

  private key(file = "", subcommand = this.subcommand): string {
    return `accview ${subcommand}:${join(this.folder, file)}`;
  }

  suggested(): string {
    // A first `verify` starts from the program that was last run.
    const keys = [this.subcommand, ""].flatMap((subcommand) => [
      this.key(this.file, subcommand),
      this.key("", subcommand),
    ]);
    const remembered = keys.map((key) => this.memory.get<string>(key)).find((line) => line !== undefined);
    const config = join(this.folder, "accinst.toml");
    const knowsItsProgram =
      existsSync(config) && /^\s*(run\.)?command\s*=/m.test(readFileSync(config, "utf8"));
    return remembered ?? (this.file === undefined || knowsItsProgram ? "" : quoted(`./${this.file}`));
  }

  async remember(line: string): Promise<void> {
    const isOfWholeProject = /^\s*$|(^|\s)--build[\s=]|^\s*--\s/.test(line);
    await this.memory.update(this.key(this.file), isOfWholeProject ? undefined : line);
    if (isOfWholeProject) {
      await this.memory.update(this.key(), line);
    }
  }
}

async function endEarlierRun(): Promise<void> {
  const earlier = vscode.tasks.taskExecutions.find(
    (execution) => execution.task.definition.type === TASK_TYPE,
  );
  if (earlier !== undefined) {
    await new Promise<void>((resolve) => {
      const listener = vscode.tasks.onDidEndTask(({ execution }) => {
        if (execution.task.definition.type === TASK_TYPE) {
          listener.dispose();
          resolve();
        }
      });
      earlier.terminate();
    });
  }
}

export async function runAccview(memory: vscode.Memento, subcommand?: "verify"): Promise<void> {
  const document = vscode.window.activeTextEditor?.document;
  const file = document?.uri.scheme === "file" ? document.uri : undefined;
  const folder =
    (file && vscode.workspace.getWorkspaceFolder(file)) ?? vscode.workspace.workspaceFolders?.[0];
  const cwd = folder?.uri.fsPath ?? (file && dirname(file.fsPath));
  if (cwd === undefined) {
    void vscode.window.showInformationMessage("Open a folder, or a saved C, C++ or Fortran file, first.");
    return;
  }
  const accview = await findCommand("accview");
  if (accview === undefined) {
    return;
  }
  const history = new Arguments(
    memory,
    subcommand ?? "",
    cwd,
    document && isSource(document) ? file?.fsPath : undefined,
  );
  const line = await vscode.window.showInputBox({
    title: `Arguments for accview ${subcommand ?? ""}`.trim(),
    prompt: "Source files, or --build 'make -B' -- ./app, or nothing to use accinst.toml",
    value: history.suggested(),
  });
  if (line === undefined) {
    return;
  }
  await history.remember(line);
  await vscode.workspace.saveAll(false);
  await endEarlierRun();
  const execution = new vscode.ShellExecution([quoted(accview), subcommand, line].filter(Boolean).join(" "), {
    cwd,
  });
  const task = new vscode.Task(
    { type: TASK_TYPE },
    folder ?? vscode.TaskScope.Workspace,
    "accview",
    "accinst",
    execution,
    [],
  );
  task.presentationOptions = { panel: vscode.TaskPanelKind.Dedicated, focus: true, clear: true };
  await vscode.tasks.executeTask(task);
}
