// Shows the view that the address names, under a heading that names the memory.

import { current, link, record } from "./address.js";
import { askForToken, hasToken, request } from "./api.js";
import { askView } from "./ask.js";
import { announce, button, fill, h } from "./dom.js";
import { evaluateView } from "./evaluate.js";
import { exemplarsView } from "./exemplars.js";
import { historyView } from "./history.js";
import { memoryOf } from "./memory.js";
import { problem, turns } from "./parts.js";
import { uploadView } from "./upload.js";
import { plural } from "./words.js";

const VIEWS = new Map([
  ["", ["Ask", askView]],
  ["exemplars", ["Exemplars", exemplarsView]],
  ["evaluate", ["Evaluate", evaluateView]],
  ["history", ["History", historyView]],
  ["upload", ["Upload", uploadView]],
]);

const [chooser, tabs, standing, main] = ["memory", "views", "standing", "view"].map((id) =>
  document.getElementById(id),
);
const size = h("span");
const nextTurn = turns(new AbortController().signal);

function masthead(names, name, view, writable) {
  const unknown = !names.includes(name) && h("option", { value: "" }, "Choose a memory");
  fill(
    chooser,
    unknown,
    names.map((each) => h("option", { value: each, selected: each === name }, each)),
  );
  chooser.hidden = !names.length;
  const offered = [...VIEWS].filter(([key]) =>
    key === "upload" ? writable : names.includes(name),
  );
  fill(
    tabs,
    offered.map(([key, [title]]) =>
      h(
        "a",
        { href: link({ memory: name, view: key }), "aria-current": key === view && "page" },
        title,
      ),
    ),
  );
  fill(
    standing,
    fill(size),
    !writable && [
      h("b", "Read-only"),
      hasToken() && button("Change the token", otherToken, "quiet"),
    ],
  );
  document.title = [name, VIEWS.get(view)[0], "Exemplar Store"].filter(Boolean).join(" · ");
}

/** Move on after a write, and say there what was done. */
function go(state, ...messages) {
  record(state);
  show(messages);
}

async function otherToken() {
  if (await askForToken("This token only reads. To make changes, enter one that may write."))
    show();
}

async function show(messages = []) {
  const signal = nextTurn();
  const state = current();
  main.inert = true;
  try {
    const { memories, writable } = await request("GET", ["memories"], { signal });
    const names = memories.map((each) => each.name);
    const name = state.get("memory") ?? names[0];
    const view = !name ? "upload" : VIEWS.has(state.get("view")) ? state.get("view") : "";
    masthead(names, name, view, writable);
    const info = memories[names.indexOf(name)];
    if (!info && view !== "upload")
      throw new Error(
        `The server holds no memory called “${name}”. Choose another, or upload one.`,
      );
    const described = ({ exemplars, revision }) =>
      signal.aborted || fill(size, `${plural(exemplars, "exemplar")} · revision ${revision}`);
    const memory = info && memoryOf(info, writable, described);
    // Or the link would mean another memory once there is one earlier in the alphabet.
    if (memory && !state.has("memory"))
      record({ memory: name, ...Object.fromEntries(state) }, false);
    fill(main, messages, VIEWS.get(view)[1]({ memory, names, writable, state, signal, go }));
  } catch (error) {
    if (signal.aborted) return;
    fill(
      main,
      problem(error.message),
      h(
        "p",
        button("Try again", () => show()),
      ),
    );
  }
  main.inert = false;
  announce(
    messages
      .flat()
      .map((message) => message?.textContent ?? "")
      .join(" "),
  );
  // Arrow keys change the memory at each press, so the focus must stay on its list.
  if (document.activeElement !== chooser)
    (main.querySelector("[data-first]") ?? main).focus({ preventScroll: true });
}

chooser.addEventListener("change", () => {
  const view = current().get("view");
  location.hash = link({ memory: chooser.value, view: view !== "upload" && view });
});
addEventListener("hashchange", () => show());
show();
