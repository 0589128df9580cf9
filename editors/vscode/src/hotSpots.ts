// The newest run's most costly regions, functions and lines: in the Explorer, and as a list to pick from.

import { basename } from "node:path";
import * as vscode from "vscode";
import type { Location } from "vscode-languageclient/node";

import type { Server } from "./server";

interface Spot {
  name: string;
  figures: string;
  share: number;
  location: Location | null;
}

interface Group {
  title: string;
  spots: Spot[];
}

interface Run {
  folder: string;
  title: string;
  groups: Group[];
}

const HOT_SPOTS = "accinst.hotSpots";
const PAUSE_MS = 1000;

function placeOf({ location }: Spot): string {
  return location
    ? `${basename(vscode.Uri.parse(location.uri).fsPath)}:${location.range.start.line + 1}`
    : "";
}

function opening({ uri, range }: Location): vscode.Command {
  const selection = new vscode.Range(range.start.line, 0, range.start.line, 0);
  return { title: "Open", command: "vscode.open", arguments: [vscode.Uri.parse(uri), { selection }] };
}

export class HotSpotsView implements vscode.TreeDataProvider<Group | Spot> {
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changes.event;
  readonly view = vscode.window.createTreeView("accinst.hotSpots", { treeDataProvider: this });

  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly server: Server) {}

  refresh(): void {
    this.changes.fire();
  }

  /** The places move with the text. */
  refreshAfterPause(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.refresh(), PAUSE_MS);
  }

  async getChildren(parent?: Group | Spot): Promise<Group[] | Spot[]> {
    if (parent !== undefined) {
      return "spots" in parent ? parent.spots : [];
    }
    const run = await this.server.ask<Run | null>(HOT_SPOTS);
    this.view.description = run ? basename(run.folder) : undefined;
    this.view.message = run?.title;
    return run?.groups ?? [];
  }

  getTreeItem(node: Group | Spot): vscode.TreeItem {
    if ("spots" in node) {
      return {
        id: node.title,
        label: node.title,
        collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
      };
    }
    const share = `${node.figures.startsWith("~") ? "~" : ""}${(100 * node.share).toFixed(1)}%`;
    // The view is narrow, so what tells the rows apart comes first.
    return {
      label: `${share}  ${placeOf(node) || node.name}`,
      description: [node.figures.endsWith("stale") && "stale", node.location && node.name]
        .filter(Boolean)
        .join(" · "),
      tooltip: `${node.name}\n${node.figures}`,
      command: node.location ? opening(node.location) : undefined,
    };
  }
}

export async function goToHotSpot(server: Server): Promise<void> {
  const run = await server.startAndAsk<Run | null>(HOT_SPOTS);
  if (run === null) {
    if (await vscode.window.showInformationMessage("No run has measured this project yet.", "Run accview")) {
      await vscode.commands.executeCommand("accinst.runAccview");
    }
    return;
  }
  const rowsOf = ({ title, spots }: Group): (vscode.QuickPickItem & { spot?: Spot })[] => [
    { label: title, kind: vscode.QuickPickItemKind.Separator },
    ...spots
      .filter((spot) => spot.location)
      .map((spot) => ({
        label: spot.name,
        description: `${placeOf(spot)} · ${spot.figures}`,
        spot,
      })),
  ];
  const picked =
    run &&
    (await vscode.window.showQuickPick(run.groups.flatMap(rowsOf), {
      title: run.title,
      matchOnDescription: true,
    }));
  if (picked?.spot?.location) {
    const { command, arguments: words = [] } = opening(picked.spot.location);
    await vscode.commands.executeCommand(command, ...words);
  }
}
