// Tries the HTML pages in Chromium. Usage: node page.mjs CHECK,... FILE...
// It lives here for the extension's copy of Playwright. tests/e2e/pages.rs makes the pages.
/* global document, getComputedStyle, NodeFilter, axe */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const browser = await chromium.launch({
  executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
});

/** Gives an open page to `check`. The page must ask for nothing, and cause no complaint. */
async function withPage(file, options, check) {
  const page = await browser.newPage(options);
  const events = [];
  page.on("request", (request) => events.push(request.url()));
  page.on("console", (message) => events.push(message.text()));
  page.on("pageerror", (error) => events.push(error.message));
  await page.goto(pathToFileURL(file).href);
  await check(page);
  assert.deepEqual(events, [pathToFileURL(file).href]);
  await page.close();
}

/** Runs in the page. It gives the texts that have a line's end inside the number of a place. */
function brokenPlaces() {
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  const broken = [];
  for (let node; (node = walker.nextNode()); ) {
    if (node.parentElement.closest("pre, .source div, .excerpt, title")) continue;
    for (const match of node.data.matchAll(/:\d+/g)) {
      const range = document.createRange();
      range.setStart(node, match.index);
      range.setEnd(node, match.index + match[0].length);
      if (new Set([...range.getClientRects()].map((it) => it.top)).size > 1) broken.push(node.data);
    }
  }
  return broken;
}

async function checkLayout(page) {
  for (const width of [390, 700, 1400]) {
    await page.setViewportSize({ width, height: 800 });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
    assert.deepEqual(await page.evaluate(brokenPlaces), []);
  }
}

async function checkAccessibility(page) {
  await page.evaluate(readFileSync(process.env.AXE, "utf8"));
  // axe gives no verdict on text above a gradient, so shadows and bars are made plain.
  const plain = ".scroll { background: none } .source b { background: var(--colour) }";
  await page.addStyleTag({ content: plain });
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    const runOnly = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"];
    const { violations, passes } = await page.evaluate((it) => axe.run({ runOnly: it }), runOnly);
    assert.deepEqual(violations.map((it) => `${colorScheme}: ${it.id}: ${it.nodes[0].html}`), []);
    assert(passes.some((it) => it.id === "color-contrast"));
  }
}

const column = (page, number) => page.locator(`#regions tbody td:nth-child(${number})`).allInnerTexts();
const places = (page) => page.locator("#regions tbody .line").allInnerTexts();
const widthOf = async (locator) => Math.round((await locator.boundingBox()).width);

const checks = {
  /** What holds for every page. */
  async looks(file) {
    await withPage(file, {}, async (page) => {
      await page.$$eval(".listing", (all) => all.forEach((it) => (it.open = true)));
      const lost = (all) => all.map((it) => it.hash).filter((it) => !document.getElementById(it.slice(1)));
      assert.deepEqual(await page.$$eval("a[href]:not([hidden], svg a)", lost), []);
      assert.equal(await page.locator("script, img, u").count(), 1);
      assert.doesNotMatch((await page.locator("p, h3").allInnerTexts()).join(), /`/);
      await checkLayout(page);
      await checkAccessibility(page);
      await page.emulateMedia({ media: "print", colorScheme: "dark" });
      const paper = await page.$eval("body", (it) => getComputedStyle(it).backgroundColor);
      assert.equal(paper, "rgb(255, 255, 255)");
      assert.equal(await page.locator("nav, input, .more").filter({ visible: true }).count(), 0);
    });
  },

  /** The region on line N has 2^N calls, for N from 1 to 14. Line 1 sleeps longest, and then line 2. */
  async tables(file) {
    await withPage(file, {}, async (page) => {
      const regions = page.locator("#regions");
      const sortBy = (name) => regions.getByRole("button", { name }).press("Enter");
      assert.equal((await places(page)).length, 12);
      await regions.getByRole("button", { name: "Show all 14" }).click();
      await sortBy("calls");
      const calls = Array.from({ length: 14 }, (_, at) => (2 ** (14 - at)).toLocaleString("en"));
      assert.deepEqual(await column(page, 5), calls);
      await sortBy("calls");
      assert.deepEqual(await column(page, 5), calls.reverse());
      await sortBy("exclusive");
      assert.match((await column(page, 3))[0], / s$/);
      assert.equal((await places(page))[0], ":1");
      await sortBy("region");
      assert.deepEqual(await places(page), calls.map((_, at) => `:${at + 1}`));
      await regions.getByRole("searchbox").fill("MAIN a.c:1");
      assert.deepEqual(await places(page), [":1", ":10", ":11", ":12", ":13", ":14"]);
      assert.equal(await regions.getByRole("status").innerText(), "6 of 14 rows match");
      await page.$eval(".listing", (it) => (it.open = false));
      await regions.getByRole("link").nth(1).click();
      assert.match(await page.locator(":target:visible").innerText(), /i < 1024;/);
    });
  },

  async flame(file) {
    await withPage(file, {}, async (page) => {
      const tile = (line) => page.locator(`#flame a[title*="a.c:${line} "]`);
      const whole = await widthOf(page.locator("#flame"));
      assert.equal(await tile(2).textContent(), "<u>a.c:2 omp parallel");
      assert((await widthOf(tile(2))) < whole / 2);
      // A tile with room for little else still shows its line.
      await tile(2).evaluate((it) => (it.style.width = "16px"));
      assert.equal((await tile(2).locator("b").boundingBox()).y, (await tile(2).boundingBox()).y);
      await tile(2).evaluate((it) => (it.style.width = ""));
      await tile(2).click();
      assert.deepEqual([await widthOf(tile(2)), await tile(1).isVisible()], [whole, false]);
      await page.keyboard.press("Escape");
      await tile(1).focus();
      await page.keyboard.press("ArrowRight");
      await page.keyboard.press("Enter");
      assert.equal(await widthOf(page.locator("#flame :focus")), whole);
      assert.equal(await tile(1).isVisible(), false);
      await page.getByRole("button", { name: "Zoom out" }).click();
      await tile(1).click();
      await page.getByRole("link", { name: "Show source" }).click();
      assert.match(await page.locator(":target").innerText(), /i < 2;/);
    });
  },

  async withoutScripts(file) {
    await withPage(file, { javaScriptEnabled: false }, async (page) => {
      assert.equal(await page.locator("button, input, output").count(), 0);
      assert.equal((await places(page)).length, 14);
      await page.locator('#flame a[title*="a.c:2 "]').click();
      assert.match(await page.locator(":target").innerText(), /i < 4;/);
      const text = await page.textContent("body");
      const names = ["<script>alert(1)</script>", "</title><svg>", "<u>a.c:1"];
      names.forEach((name) => assert(text.includes(name), name));
    });
  },

  /** The page has an error, a warning and a hint. */
  async severities(file) {
    await withPage(file, {}, async (page) => {
      for (const where of ["#findings", "#source"]) {
        const colours = await page.$$eval(`${where} .badge`, (all) =>
          Object.fromEntries(all.map((it) => [it.textContent, getComputedStyle(it).backgroundColor])),
        );
        assert.deepEqual(Object.keys(colours).sort(), ["error", "hint", "warning"]);
        assert.equal(new Set(Object.values(colours)).size, 3);
      }
      assert.equal(await page.locator("#findings .badge").first().innerText(), "error");
    });
  },

  /** A script that gets into the page all the same does not run. */
  async policy(file) {
    const page = await browser.newPage();
    const intruder = "<script>document.title = 'ran'</script>";
    await page.setContent(readFileSync(file, "utf8").replace("<main>", `<main>${intruder}`));
    assert.match(await page.title(), /^Profile of/);
    assert((await page.locator("button").count()) > 0);
  },
};

const [names, ...files] = process.argv.slice(2);
try {
  for (const name of names.split(",")) for (const file of files) await checks[name](file);
} finally {
  await browser.close();
}
