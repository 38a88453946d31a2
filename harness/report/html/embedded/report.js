// @ts-check
// Sorts and filters the table of cases, and folds each case's panel. Each case is one <tbody>.
"use strict";

const table = /** @type {HTMLTableElement} */ (document.getElementById("cases"));
const filter = /** @type {HTMLInputElement} */ (document.getElementById("filter"));
const outcome = /** @type {HTMLSelectElement} */ (document.getElementById("outcome"));
const shown = /** @type {HTMLElement} */ (document.getElementById("shown"));
const headings = [...table.rows[0].cells];
const cases = [...table.tBodies];

/** @type {(entry: HTMLTableSectionElement, column: number) => string} */
const textOf = (entry, column) => entry.rows[0].cells[column].textContent ?? "";

function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/);
  for (const entry of cases) {
    const name = textOf(entry, 0).toLowerCase();
    entry.hidden = !words.every((word) => name.includes(word)) || !["", textOf(entry, 1)].includes(outcome.value);
  }
  shown.textContent = `${cases.filter((entry) => !entry.hidden).length} of ${cases.length} shown`;
}

/**
 * Empty cells come last in either direction.
 * @param {number} column
 */
function sortBy(column) {
  const direction = headings[column].getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const heading of headings) heading.removeAttribute("aria-sort");
  headings[column].setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  const collator = new Intl.Collator("en", { numeric: true });
  const keyed = cases.map((entry) => ({
    entry,
    text: textOf(entry, column),
    key: Number(entry.rows[0].cells[column].dataset.key),
  }));
  keyed.sort(
    (a, b) => Number(!a.text) - Number(!b.text) || direction * (a.key - b.key || collator.compare(a.text, b.text)),
  );
  for (const { entry } of keyed) table.append(entry);
}

/** @type {(entry: HTMLTableSectionElement, open: boolean) => void} */
const setOpen = (entry, open) => {
  entry.rows[1].hidden = !open;
  entry.querySelector("a")?.setAttribute("aria-expanded", String(open));
};

/** @param {string} hash */
function reveal(hash) {
  const entry = cases.find(({ id }) => `#${id}` === hash);
  if (!entry) return;
  if (entry.hidden) filter.value = outcome.value = "";
  applyFilter();
  setOpen(entry, true);
  entry.scrollIntoView();
}

headings.forEach((heading, column) => heading.addEventListener("click", () => sortBy(column)));
filter.addEventListener("input", applyFilter);
outcome.addEventListener("change", applyFilter);
window.addEventListener("hashchange", () => reveal(location.hash));
for (const link of /** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll(".findings a"))) {
  link.addEventListener("click", () => reveal(link.hash));
}
for (const entry of cases) {
  setOpen(entry, false);
  entry.querySelector("a")?.addEventListener("click", (event) => {
    event.preventDefault();
    setOpen(entry, entry.rows[1].hidden);
  });
}
applyFilter();
reveal(location.hash);
