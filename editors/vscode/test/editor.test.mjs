// Drives the packaged extension in code-server, with Chromium. Run it in a folder that holds tests/editor/*,
// with accinst's commands, code-server and chromium on the path. SCREENSHOT names a file for a picture, and
// FAILURES a folder for one of each test that fails.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, afterEach, before, test } from "node:test";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

const home = mkdtempSync(join(tmpdir(), "code-server-"));
const folders = [
  "--user-data-dir",
  home,
  "--extensions-dir",
  join(home, "extensions"),
  "--config",
  join(home, "config.yaml"),
];
// VSCODE_CLI keeps a login shell from replacing the path.
const env = { ...process.env, VSCODE_CLI: "1", EXTENSIONS_GALLERY: "{}" };
let server, browser, page;

const setPath = (path) =>
  writeFileSync(join(home, "Machine", "settings.json"), JSON.stringify({ "accinst.serverPath": path }));

before(async () => {
  mkdirSync(join(home, "Machine"));
  setPath("");
  mkdirSync(join(home, "User"));
  const settings = {
    "chat.disableAIFeatures": true,
    "editor.minimap.enabled": false,
    "files.autoSave": "off",
    "telemetry.telemetryLevel": "off",
    "terminal.integrated.gpuAcceleration": "off",
    "workbench.colorTheme": "Default Dark Modern",
    "workbench.enableExperiments": false,
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
  };
  writeFileSync(join(home, "User", "settings.json"), JSON.stringify(settings));
  execFileSync(
    "code-server",
    [...folders, "--install-extension", fileURLToPath(new URL("../accinst.vsix", import.meta.url))],
    { env },
  );
  const offline = [
    "--disable-telemetry",
    "--disable-update-check",
    "--disable-workspace-trust",
    "--disable-getting-started-override",
  ];
  server = spawn("code-server", [...folders, ...offline, "--auth", "none", "--bind-addr", "127.0.0.1:0"], {
    env,
    detached: true,
  });
  let address;
  for await (const line of createInterface({ input: server.stdout })) {
    if ((address = line.match(/listening on (http:\S+)/)?.[1])) break;
  }
  server.stdout.resume();
  server.stderr.resume();
  const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
  page = await browser.newPage({ viewport: { width: 1100, height: 620 } });
  page.setDefaultTimeout(Number(process.env.PATIENCE_MS ?? 90_000));
  await page.goto(`${address}?folder=${encodeURIComponent(process.cwd())}`);
});

after(async () => {
  await browser?.close();
  if (server) {
    process.kill(-server.pid, "SIGKILL");
    await once(server, "exit");
  }
  rmSync(home, { recursive: true, force: true, maxRetries: 5 });
});

afterEach(async ({ name, passed }) => {
  if (process.env.FAILURES && !passed)
    await page.screenshot({ path: join(process.env.FAILURES, `${name}.png`) });
});

const shows = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

async function pick(text, row) {
  const choose = async (timeout) => {
    await page.keyboard.press("F1");
    await page.locator(".quick-input-box input").fill(text, { timeout });
    await page.locator(".quick-input-list .monaco-list-row.focused", { hasText: row }).waitFor({ timeout });
  };
  // The list closes if the focus moves, as it does for a while after a terminal has opened or closed.
  await choose(10_000).catch(() => page.keyboard.press("Escape").then(() => choose()));
  await page.keyboard.press("Enter");
}
const command = (title) => pick(`>${title}`, title);
const goTo = (line, column) => pick(`:${line}:${column}`, `${line}`);

/** The processes of accview in this folder. */
function dashboards() {
  const isOne = (pid) =>
    readlinkSync(`/proc/${pid}/exe`).endsWith("/accview") &&
    readlinkSync(`/proc/${pid}/cwd`) === process.cwd();
  return readdirSync("/proc").filter((pid) => {
    try {
      return isOne(pid);
    } catch {
      return false;
    }
  });
}

async function open(name) {
  await page.locator(".explorer-item", { hasText: name }).dblclick();
  // Its tooltip would cover the next row.
  await page.mouse.move(0, 0);
  await shows(".tab.active", name);
}

test("the findings of files that are not open are listed", async () => {
  await shows(".explorer-item", "solver.f90");
  await command("View: Focus Problems");
  await shows(".markers-panel", "missing-private");
  await command("accinst: Check the Project");
  await shows(".notification-toast", /1 error, 1 warning and \d hints? in 3 files/);
  await command("Notifications: Clear All Notifications");
});

test("a mistake is marked, and its quick fix mends it", async () => {
  await open("solver.f90");
  await page.locator(".squiggly-error").waitFor();
  const fix = page.locator(".action-widget .monaco-list-row", {
    hasText: "Replace `paralel do` with `parallel do`",
  });
  // The menu closes, or never opens, if the focus moves while the workbench is still settling.
  for (let tries = 0; tries < 20 && !(await fix.isVisible()); tries++) {
    await page.keyboard.press("Escape");
    await goTo(13, 12);
    await page.locator(".editor-instance .monaco-editor.focused").waitFor();
    await page.keyboard.press("Control+.");
    await fix.waitFor({ timeout: 3000 }).catch(() => undefined);
  }
  assert.ok(await fix.isVisible());
  await page.keyboard.press("Enter");
  await page.locator(".squiggly-error").waitFor({ state: "detached" });
  await page.keyboard.press("Control+s");
  await page.locator(".tab.active:not(.dirty)").waitFor();
  assert.match(readFileSync("solver.f90", "utf8"), /!\$omp parallel do reduction/);
});

test("a clause is completed", async () => {
  await goTo(8, 200);
  await page.keyboard.type(" sche", { delay: 80 });
  await shows(".suggest-widget .monaco-list-row.focused", "schedule");
  await page.keyboard.press("Tab");
  await shows(".suggest-widget .monaco-list-row.focused", "static");
  await page.keyboard.press("Tab");
  await shows(".view-line", /parallel\sdo\sschedule\(static\)/);
});

test("completion knows other files, and does not get in the way", async () => {
  const focused = (text) => shows(".suggest-widget.visible .monaco-list-row.focused", text);
  await open("update.f90");
  await goTo(11, 200);
  await page.keyboard.type(" copyin(al", { delay: 80 });
  await focused("alpha");
  await page.keyboard.press("Tab");
  await page.keyboard.type(", cells%", { delay: 80 });
  await focused("density");
  await page.keyboard.press("Tab");
  await page.keyboard.type(") reduc", { delay: 80 });
  await focused("reduction");
  await page.keyboard.press("Tab");
  await focused("+");
  await page.keyboard.press("Tab");
  await focused(/^a/);
  await page.keyboard.type("t");
  await page.keyboard.press("End");
  await page.keyboard.type(" ");
  // Nothing tells that no list is coming, and a late one would only make this pass.
  await page.waitForTimeout(700);
  await page.keyboard.press("Enter");
  await page.keyboard.type("! end");
  await shows(".view-line", /^\s*!\send$/);
  await shows(".view-line", /copyin\(alpha,\scells%density\)\sreduction\(\+:t\)\s*$/);
  await command("File: Revert File");
  await page.locator(".tab.active:not(.dirty)").waitFor();
  await goTo(13, 14);
  await command("Go to Definition");
  await shows(".tab.active", "grid.f90");
  await open("solver.f90");
});

test("the command runs accview, and the run's times appear", async () => {
  await command("accinst: Run accview");
  await shows(".quick-input-title", "Arguments for accview");
  await page.keyboard.press("Enter");
  await shows(".view-line", /reduction.*s\s·\s[\d.]+%\s·\s40\scalls$/);
  await shows(".xterm-rows", /omp parallel do\s+solver.f90:8/);
});

test("another run offers its own file, and takes the place of the last", async () => {
  await open("update.f90");
  await command("accinst: Verify on a Simulated Device");
  await shows(".quick-input-title", "Arguments for accview verify");
  assert.equal(await page.locator(".quick-input-box input").inputValue(), "./update.f90");
  writeFileSync(
    "with stale data.c",
    `int main(void) {\n  int a[9] = {0};\n#pragma acc parallel loop copyin(a)
  for (int i = 0; i < 9; i++)\n    a[i] = 1;\n  volatile int k = 1;\n  return a[k];\n}\n`,
  );
  await page.locator(".quick-input-box input").fill("'with stale data.c'");
  await page.keyboard.press("Enter");
  await shows(".xterm-rows", "Terminal will be reused");
  assert.equal(await page.locator(".terminal-tabs-entry").count(), 0);
  assert.deepEqual(dashboards(), []);
  await command("Terminal: Kill All Terminals");
  await command("View: Focus Problems");
  const row = page.locator(".markers-panel .marker-source", { hasText: "accview verify" }).first();
  await row.waitFor();
  rmSync("with stale data.c");
  await row.waitFor({ state: "detached" });
  await command("View: Toggle Panel Visibility");
});

test("the list of hot spots leads to a region", async () => {
  await command("accinst: Go to Hot Spot");
  await shows(
    ".quick-input-list .monaco-list-row.focused",
    /omp parallel do in solver.*solver.f90:(8|13) .* 40 calls/,
  );
  await page.keyboard.press("Enter");
  await shows(".tab.active", "solver.f90");
  await command("Explorer: Focus on Hot Spots View");
  await shows(".customview-tree .monaco-list-row", /%\s+solver.f90:13/);
  await open("solver.f90");
});

test("hover says how a variable is shared", async () => {
  await goTo(15, 8);
  await command("Show or Focus Hover");
  await shows(".monaco-hover", "is a reduction variable");
  await page.keyboard.press("Escape");
});

test("a hint goes stale when its region changes, and the new mistake is explained", async () => {
  await goTo(10, 200);
  await page.keyboard.type(" + u(i - 1)", { delay: 30 });
  await page.keyboard.press("Escape");
  await shows(".view-line", /calls\s·\sstale/);
  await page.locator(".squiggly-warning").waitFor();
  await command("View: Focus Problems");
  await shows(".markers-panel", "a neighbouring iteration");
  if (process.env.SCREENSHOT) {
    await goTo(8, 26);
    await command("Show or Focus Hover");
    await shows(".monaco-hover", "dealt out");
    await page.screenshot({ path: process.env.SCREENSHOT, animations: "disabled" });
  }
});

test("the instrumented form is shown beside the file", async () => {
  await open("solver.f90");
  await command("accinst: Show Instrumented Source");
  await shows(".monaco-diff-editor .view-line", /accinst/);
});

test("the server comes back after a wrong path", async () => {
  // It claims to be the server, and ends at once.
  const impostor = join(home, "acclsp");
  writeFileSync(impostor, "#!/bin/sh\necho acclsp 0 && test $1\n", { mode: 0o755 });
  await command("View: Focus Problems");
  for (const [path, message] of [
    [home, "cannot be run"],
    [impostor, "did not start"],
  ]) {
    setPath(path);
    await command("Notifications: Show Notifications");
    await shows(".notification-list-item", message);
    await command("Notifications: Clear All Notifications");
  }
  await shows(".markers-panel", "No problems");
  setPath("");
  await shows(".markers-panel", "missing-private");
  await command("accinst: Restart Server");
  await command("accinst: Check the Project");
  await shows(".notification-toast", "in 3 files");
});
