// Opens the HTML export in Chromium, and prints what it found as JSON. Usage: node page.mjs FILE [PICTURE]
// It lives here for the extension's copy of Playwright.
/* global document */

import { execFileSync } from "node:child_process";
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

const [file, picture] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim() });
const page = await browser.newPage();
console.log(JSON.stringify(await readPage(page, file)));
if (picture) await page.screenshot({ path: picture, fullPage: true });
await browser.close();
