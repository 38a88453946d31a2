// @ts-check
// Appended to a report by html_report_test.cpp. Uses the page as a reader would, and records what it then shows.
window.addEventListener("load", () => {
  /** @type {(selector: string) => HTMLElement[]} */
  const all = (selector) => Array.from(document.querySelectorAll(selector));
  /** @type {(selector: string) => string[]} */
  const visible = (selector) => all(selector).filter((one) => one.offsetHeight > 0).map((one) => one.textContent ?? "");
  const names = () => visible("#cases > tbody > tr > th");
  /** @type {(selector: string, value: string, event: string) => void} */
  const enter = (selector, value, event) => {
    Object.assign(all(selector)[0], { value }).dispatchEvent(new Event(event));
  };
  const time = all("thead button").filter((button) => button.textContent === "Time")[0];

  /** @type {Record<string, unknown>} */
  const seen = { at_first: names(), panels_at_first: visible(".panel").length };
  time.click();
  seen.fastest_first = names();
  time.click();
  seen.slowest_first = names();
  enter("#filter", "`TOUCH <b>", "input");
  seen.filtered = names();
  enter("#filter", "", "input");
  enter("#outcome", "missing", "change");
  seen.missing = names();
  all(".findings a").filter((link) => link.textContent?.includes("touch"))[0].click();
  seen.opened = visible(".panel");
  seen.added_lines = visible(".diff ins");
  seen.charts = all(".chart").filter((chart) => chart.getBoundingClientRect().height > 0).length;
  seen.scripts = document.scripts.length;
  seen.bold = all("b").length;
  seen.picture_widths = Array.from(document.images, (image) => image.naturalWidth);
  seen.fetched = performance.getEntriesByType("resource").length;
  // In hexadecimal, so that the dump of the page needs no unescaping.
  const bytes = new TextEncoder().encode(JSON.stringify(seen));
  document.title = "seen:" + Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
});
