// Adds sorting, filtering and zooming to a page that is complete without them. The controls are made here,
// so a reader without scripts sees none. Text from the page is only ever set as text.
/* global document, location, addEventListener, Element */
"use strict";

/** A table shows so many rows until its reader asks for all. */
const FIRST_ROWS = 12;
/** A table with fewer rows needs no filter. */
const ROWS_FOR_FILTER = 6;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 */
function make(tag, properties) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  return element;
}

// Tables

const collator = new Intl.Collator("en", { numeric: true });

/**
 * Figures sort by their exact values, and what was not measured comes last in both directions.
 * @param {HTMLTableRowElement[]} rows
 * @param {HTMLTableCellElement} heading
 * @param {number} direction 1 to ascend, or -1 to descend.
 */
function sorted(rows, heading, direction) {
  const isFigure = heading.classList.contains("figure");
  const keyed = rows.map((row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, key: (isFigure ? cell?.dataset.value : cell?.textContent) ?? "" };
  });
  /** @type {(a: string, b: string) => number} */
  const compare = isFigure ? (a, b) => Number(a) - Number(b) : collator.compare;
  const known = keyed.filter(({ key }) => key !== "").sort((a, b) => direction * compare(a.key, b.key));
  return [...known, ...keyed.filter(({ key }) => key === "")].map(({ row }) => row);
}

/**
 * @param {Element} box
 * @param {HTMLTableSectionElement} body
 */
function enhanceTable(box, body) {
  const allRows = [...body.rows];
  const textOf = (/** @type {HTMLTableRowElement} */ row) =>
    [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
  const texts = new Map(allRows.map((row) => [row, textOf(row)]));
  const title = box.closest("section")?.querySelector("h2")?.textContent;
  const filter = make("input", { type: "search", placeholder: "Filter", ariaLabel: `Filter ${title}` });
  const tally = make("output", {});
  const more = make("button", { className: "more" });
  let rows = allRows;
  let showsAll = false;

  function update() {
    const words = filter.value.toLowerCase().split(/\s+/);
    const matches = rows.filter((row) => words.every((word) => texts.get(row)?.includes(word)));
    const shown = showsAll ? matches : matches.slice(0, FIRST_ROWS);
    const fragment = document.createDocumentFragment();
    shown.forEach((row) => fragment.append(row));
    body.replaceChildren(fragment);
    const [count, all] = [matches, rows].map((it) => it.length.toLocaleString("en"));
    const found = matches.length < rows.length ? `${count} of ${all} rows match` : `${all} rows`;
    tally.value = shown.length < matches.length ? `${found}; the first ${shown.length} are shown` : found;
    more.hidden = matches.length <= FIRST_ROWS;
    more.textContent = showsAll ? `Show the first ${FIRST_ROWS}` : `Show all ${count}`;
  }

  const headings = [...box.querySelectorAll("th")].filter((it) => "sorts" in it.dataset && rows.length > 1);
  for (const heading of headings) {
    const button = make("button", { textContent: heading.textContent });
    heading.replaceChildren(button);
    button.addEventListener("click", () => {
      const descends = heading.ariaSort
        ? heading.ariaSort === "ascending"
        : heading.classList.contains("figure");
      headings.forEach((it) => (it.ariaSort = null));
      heading.ariaSort = descends ? "descending" : "ascending";
      rows = sorted(allRows, heading, descends ? -1 : 1);
      update();
    });
  }
  filter.addEventListener("input", update);
  more.addEventListener("click", () => {
    showsAll = !showsAll;
    update();
    if (!showsAll) more.scrollIntoView({ block: "nearest" });
  });
  if (rows.length >= ROWS_FOR_FILTER) {
    const controls = make("div", { className: "controls" });
    controls.append(filter, tally);
    box.prepend(controls);
    box.append(more);
  }
  box.classList.add("enhanced");
  update();
}

// The flame graph. A `.call` holds its tile, which is a link, and then a row of the calls inside it.

/** @param {Element} call */
const parentOf = (call) => call.parentElement?.closest(".call");

/** @type {Record<string, (call: Element) => Element | null | undefined>} */
const NEIGHBOURS = {
  ArrowLeft: (call) => call.previousElementSibling,
  ArrowRight: (call) => call.nextElementSibling,
  ArrowUp: parentOf,
  ArrowDown: (call) => call.querySelector(".call"),
};

/** @param {HTMLElement} flame */
function enhanceFlame(flame) {
  const HELP = "Click a tile to zoom in. With the keyboard, use the arrows, Enter and Escape.";
  const reset = make("button", { textContent: "Zoom out", disabled: true });
  const source = make("a", { textContent: "Show source", hidden: true });
  const status = make("output", { value: HELP });
  const controls = make("div", { className: "controls" });
  controls.append(reset, source, status);
  flame.before(controls);
  const tiles = [...flame.querySelectorAll("a")];
  /** The tile that fills the width. @type {HTMLAnchorElement | undefined} */
  let zoomed;
  /** The one tile that Tab stops at. */
  let tabStop = tiles[0];
  tiles.forEach((tile) => Object.assign(tile, { role: "button", tabIndex: tile === tabStop ? 0 : -1 }));

  /** @param {HTMLAnchorElement | undefined} tile */
  function zoomTo(tile) {
    flame.querySelectorAll(".zoomed").forEach((row) => row.classList.remove("zoomed"));
    flame.querySelectorAll(".widened").forEach((call) => call.classList.remove("widened"));
    flame.classList.remove("zoomed");
    for (let call = tile?.closest(".call"); call; call = parentOf(call)) {
      call.classList.add("widened");
      call.parentElement?.classList.add("zoomed");
    }
    zoomed = tile;
    reset.disabled = !tile;
    source.hidden = !tile?.hash;
    source.href = tile?.hash ?? "";
    status.value = tile?.title ?? HELP;
  }

  /** @param {Event} event */
  const tileOf = (event) => (event.target instanceof Element && event.target.closest("a")) || undefined;
  flame.addEventListener("click", (event) => {
    const tile = tileOf(event);
    event.preventDefault();
    if (tile) zoomTo(tile === zoomed ? undefined : tile);
  });
  flame.addEventListener("mouseover", (event) => (status.value = (tileOf(event) ?? zoomed)?.title ?? HELP));
  flame.addEventListener("mouseleave", () => (status.value = zoomed?.title ?? HELP));
  flame.addEventListener("focusin", (event) => {
    const tile = tileOf(event);
    if (!tile || !tabStop) return;
    tabStop.tabIndex = -1;
    tile.tabIndex = 0;
    tabStop = tile;
    status.value = tile.title;
  });
  flame.addEventListener("keydown", (event) => {
    const tile = tileOf(event);
    const neighbour = NEIGHBOURS[event.key];
    if (!tile?.parentElement || event.altKey || event.ctrlKey || event.metaKey) return;
    if (neighbour) neighbour(tile.parentElement)?.querySelector("a")?.focus();
    else if (event.key === "Enter" || event.key === " ") tile.click();
    else if (event.key === "Escape") zoomTo(undefined);
    else return;
    event.preventDefault();
  });
  reset.addEventListener("click", () => {
    tabStop?.focus({ preventScroll: true });
    zoomTo(undefined);
  });
}

// Links into the source. Not every browser opens a closed file for one.

/** @param {string} hash */
function reveal(hash) {
  const file = document.getElementById(hash.slice(1))?.closest("details");
  if (file) file.open = true;
}

document.documentElement.classList.add("scripted");
addEventListener("DOMContentLoaded", () => {
  for (const box of document.querySelectorAll(".table")) {
    const body = box.querySelector("tbody");
    if (body) enhanceTable(box, body);
  }
  const flame = document.getElementById("flame");
  if (flame) enhanceFlame(flame);
  reveal(location.hash);
});
addEventListener("click", (event) => {
  const link = event.target instanceof Element && event.target.closest("a[href]");
  if (link && !event.defaultPrevented) reveal(link.getAttribute("href") ?? "");
});
