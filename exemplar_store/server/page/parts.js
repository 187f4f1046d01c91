// Pieces that several views share.

import { button, fill, h } from "./dom.js";
import { count } from "./words.js";

const MORE_AT_ONCE = 50;

/** A heading is a text or an element. One made by `figure` aligns its column to the right. */
export const figure = (title) => ({ title, kind: "figure" });

/** Shows the `first` items, and more on request. `cells` turns an item into a row. */
export function table({ name, headings, items, cells, first = Infinity, foot, kind = "plain" }) {
  const columns = headings.map((heading) => (heading?.kind ? heading : { title: heading }));
  const row = (values) =>
    h(
      "tr",
      values.map((value, place) => h("td", { class: columns[place].kind }, value)),
    );
  const body = h("tbody");
  const more = button("", () => show(MORE_AT_ONCE), "more");
  const titles = columns.map(({ title, kind }) => h("th", { scope: "col", class: kind }, title));
  const grid = h(`table.${kind}`, h("thead", h("tr", titles)), body, foot && h("tfoot", row(foot)));
  const frame = scroller(name, grid);

  function show(number) {
    const shown = body.rows.length;
    body.append(...items.slice(shown, shown + number).map((item) => row(cells(item))));
    const left = items.length - body.rows.length;
    if (!left && more === document.activeElement) frame.focus();
    more.hidden = !left;
    more.textContent =
      left > MORE_AT_ONCE ? `Show ${MORE_AT_ONCE} more of ${count(left)}` : `Show ${left} more`;
  }

  show(items.length === first + 1 ? items.length : first);
  return h("div", frame, more);
}

/** It is a stop for the Tab key only while there is something to scroll. */
export function scroller(name, content) {
  const frame = h("div.scroller", { role: "group", "aria-label": name, tabindex: -1 }, content);
  new ResizeObserver(() => {
    frame.tabIndex = frame.scrollWidth > frame.clientWidth ? 0 : -1;
  }).observe(frame);
  return frame;
}

/** `earlier` marks where the bar ended before the last write. */
export const bar = (share, earlier) =>
  h("span.bar", { "--share": share }, earlier !== undefined && h("i", { "--share": earlier }));

export const heading = (level, title, aside) =>
  h("div.heading", h(`h${level}`, title), aside && h("span.aside", aside));

export const problem = (...message) => h("p.problem", { role: "alert" }, message);

export const working = (text, cancel) =>
  h("p.stored", h("span.working", text), cancel && button("Cancel", cancel, "quiet"));

/** What a result must be cited by. The spec may break after its punctuation. */
export function citation(memory, { revision, model }) {
  const spec = model.split(/(?<=[,+:])/).map((part) => [h("bdi", { dir: "ltr" }, part), h("wbr")]);
  return h("p.citation", h("b", h("bdi", memory), `, revision ${revision}`), " ", h("code", spec));
}

/** Show in `place` why the work failed. Having been cancelled is no failure. */
export async function attempt(place, work, worded = problem) {
  try {
    fill(place);
    await work();
  } catch (error) {
    if (error.name !== "AbortError") fill(place, worded(error.message));
  }
}

/** Each call cancels the work of the call before, so that a late reply cannot be shown. */
export function turns(signal) {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return AbortSignal.any([signal, controller.signal]);
  };
}

/** Ignore calls while one is running. A disabled button would lose the keyboard's focus. */
export function singly(work) {
  let running = false;
  return async (...given) => {
    if (running) return;
    running = true;
    try {
      await work(...given);
    } finally {
      running = false;
    }
  };
}
