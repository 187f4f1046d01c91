// Adding, correcting and forgetting. Each asks first, and resolves to a receipt unless cancelled.

import { only } from "./columns.js";
import { dialog } from "./dialog.js";
import { datum, field, h, input } from "./dom.js";
import { entry } from "./entry.js";
import { problem, table } from "./parts.js";
import { plural } from "./words.js";

const ROWS_SHOWN = 5;

export function add(memory) {
  const row = entry(memory.columns.given);
  for (const { name, role } of memory.info.columns)
    if (role === "frequency") row.boxes.get(name).value = 1;
  return dialog({
    title: "Add an exemplar",
    content: h("div.fields", row.fields),
    verb: "Add",
    act: () => memory.add(row.read()),
  });
}

/** Rows are chosen by their values, which several may share. So find out which they are first. */
async function withChosen(memory, choice, ask) {
  let found;
  try {
    found = await memory.forget({ ...choice, dry_run: true });
    if (!found.forgotten)
      throw new Error("The memory no longer holds this. Reload the page to see what it holds now.");
  } catch (error) {
    return dialog({
      title: "Nothing was changed",
      content: problem(error.message),
      verb: "Close",
      act() {},
    });
  }
  const { given } = memory.columns;
  return ask(
    found.forgotten,
    table({
      name: "Chosen exemplars",
      kind: "listing",
      headings: given.map((name) => h("bdi", name)),
      items: found.rows,
      first: ROWS_SHOWN,
      cells: (row) => given.map((name) => datum(row[name])),
    }),
  );
}

export const rowChoice = (memory, row) => ({ where: only(memory.columns.given, row.values) });

export function correct(memory, choice) {
  const { given, taught } = memory.columns;
  const row = entry(given, choice.where);
  row.boxes.get(taught).autofocus = true;
  // A box may not hold a value exactly, as with a line break, so compare with what it held at first.
  const before = row.read();
  return withChosen(memory, choice, (number, rows) =>
    dialog({
      title: `Correct ${number > 1 ? plural(number, "exemplar") : "this exemplar"}`,
      content: [
        number > 1 && [h("p.note", "They all have these values, so all will be changed."), rows],
        h("div.fields", row.fields),
      ],
      verb: "Save",
      act() {
        const changes = Object.entries(row.read()).filter(
          ([name, value]) => value !== before[name],
        );
        if (!changes.length) throw new Error("Nothing differs yet. Change a value, or cancel.");
        return memory.correct(choice.where, Object.fromEntries(changes));
      },
    }),
  );
}

export function forget(memory, choice) {
  return withChosen(memory, choice, (number, rows) =>
    dialog({
      title: `Forget ${plural(number, "exemplar")}?`,
      content: [
        rows,
        h(
          "p.lead",
          "The models will answer as if this had never been added. Earlier revisions keep it.",
        ),
      ],
      verb: "Forget",
      dangerous: true,
      act: () => memory.forget(choice),
    }),
  );
}

export function drop(memory) {
  const name = input({ required: true });
  return dialog({
    title: "Delete this memory?",
    content: [
      h("p", datum(memory.name), " will be deleted with all its history. This cannot be undone."),
      field("Type its name to confirm", name),
    ],
    verb: "Delete",
    dangerous: true,
    act() {
      if (name.value.trim().normalize() !== memory.name)
        throw new Error("That is not the memory's name.");
      return memory.drop();
    },
  });
}

export const done = (verb, receipt) =>
  h("p.done", `${verb}. The memory is now at revision ${receipt.revision}.`);
