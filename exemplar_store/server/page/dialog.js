// A question that must be answered before anything else is done.

import { button, form, h, submit } from "./dom.js";
import { attempt, singly } from "./parts.js";

/** Resolves to what `act` returns, or to nothing if cancelled. It stays open while `act` fails. */
export function dialog({ title, content, verb, act, dangerous = false }) {
  const trouble = h("div");
  const cancel = button("Cancel", () => box.close());
  cancel.autofocus = dangerous && !h("div", content).querySelector("input");
  let acting;
  const confirm = singly(() =>
    attempt(trouble, async () => {
      acting = act();
      await acting;
      box.close();
    }),
  );
  const choices = h("div.choices", cancel, submit(verb, dangerous ? "danger" : "primary"));
  const body = form("stack", confirm, h("h2", title), content, trouble, choices);
  const box = h("dialog", { "aria-label": title }, body);
  const leave = () => box.close();
  addEventListener("hashchange", leave);
  document.body.append(box);
  box.showModal();
  return new Promise((resolve) => {
    box.addEventListener("close", () => {
      removeEventListener("hashchange", leave);
      box.remove();
      // Closing does not take back a write that is under way, so its result still counts.
      resolve(Promise.resolve(acting).catch(() => undefined));
    });
  });
}
