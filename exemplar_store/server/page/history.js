// The view of a memory's revisions.

import { button, fill, h } from "./dom.js";
import { done, drop, forget } from "./editing.js";
import { results } from "./evaluate.js";
import { attempt, figure, singly, table } from "./parts.js";
import { count } from "./words.js";

const CHANGES = ["added", "corrected", "forgotten"];
const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function historyView({ memory, signal, go }) {
  const undo = singly(async (revision) => {
    const receipt = await forget(memory, { revision });
    if (receipt) go({ memory: memory.name, view: "history" }, done("Forgotten", receipt));
  });

  async function remove() {
    if (!(await drop(memory))) return;
    results.delete(memory.name);
    go({}, h("p.done", "The memory was deleted."));
  }

  const place = h("div.card");
  attempt(place, async () => {
    const revisions = await memory.log(signal);
    fill(
      place,
      table({
        name: "Revisions",
        kind: "listing",
        headings: [
          "revision",
          "time",
          "action",
          "source",
          ...[...CHANGES, "exemplars"].map(figure),
          h("span.unseen", "actions"),
        ],
        items: revisions.toSorted((a, b) => b.revision - a.revision),
        first: 25,
        cells: (each) => [
          each.revision,
          h("time", { datetime: each.time }, when.format(new Date(each.time))),
          [each.action, Boolean(each.purged) && " (purged since)"],
          h("bdi", { title: each.source }, each.source),
          ...CHANGES.map((change) => (each[change] ? count(each[change]) : "")),
          count(each.exemplars),
          memory.writable &&
            each.added > 0 &&
            h(
              "span.actions",
              button("Forget its rows", () => undo(each.revision), "quiet"),
            ),
        ],
      }),
    );
  });
  return [
    h("h1", "History"),
    h(
      "p.lead",
      "Each change is one revision. A revision and a model's full spec are enough to get a result again.",
    ),
    place,
    memory.writable && h("div.choices", button("Delete this memory", remove)),
  ];
}
