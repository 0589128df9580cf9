// Opens an export in Chromium, and prints what it found as JSON. Usage: node browser.mjs page|trace FILE [PICTURE]
// A trace goes to the importer of chrome://tracing. This lives here for the extension's copy of Playwright.
/* global document, tr */

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

async function readPage(page, file) {
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(file).href);
  const rows = await page.$$eval("#regions tbody tr", (all) => all.map((row) => [...row.cells].map((cell) => cell.innerText)));
  const tiles = await page.$$eval("#flame a", (all) => all.map((tile) => [tile.innerText, tile.offsetWidth]));
  await page.locator("#regions a[href]").first().click();
  const target = await page.locator(":target").innerText();
  const foreign = await page.evaluate(() => document.querySelectorAll("script, img, svg, u").length);
  return { requests: requests.length, rows, tiles, target, foreign, text: await page.innerText("body") };
}

async function readTrace(page, file) {
  await page.goto("chrome://tracing");
  await page.waitForFunction(() => globalThis.tr?.importer?.Import);
  return page.evaluate((text) => {
    const model = new tr.Model();
    new tr.importer.Import(model, Object.assign(new tr.importer.ImportOptions(), { showImportWarnings: false })).importTraces([text]);
    const slices = model.getAllThreads().flatMap((thread) => thread.sliceGroup.slices);
    return {
      warnings: model.importWarnings.map((warning) => warning.message),
      slices: slices.map((slice) => [slice.title, slice.parentSlice?.title ?? null]),
      flows: model.flowEvents.map((flow) => [flow.startSlice.title, flow.endSlice.title]).sort(),
    };
  }, readFileSync(file, "utf8"));
}

const [kind, file, picture] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim() });
const page = await browser.newPage();
console.log(JSON.stringify(await (kind === "page" ? readPage : readTrace)(page, file)));
if (picture) await page.screenshot({ path: picture, fullPage: true });
await browser.close();
