// Giving the memory the right answer to a question, and saying what it already holds of it.

import { link, under } from "./address.js";
import { filled, only } from "./columns.js";
import {
  button,
  datum,
  field,
  fill,
  form,
  h,
  input,
  joined,
  live,
  submit,
  suggest,
} from "./dom.js";
import { correct, done, forget, rowChoice } from "./editing.js";
import { attempt, singly, turns } from "./parts.js";

const STORED_SHOWN = 3;
const OUTCOMES_OFFERED = 200;

/** `use` puts a stored row into the question, and `written` is called after each write. */
export function teaching({ memory, signal }, item, { use, written }) {
  const { label, read, taught } = memory.columns;
  // A row names every column but the frequency, which is then 1.
  const typed = memory.info.columns
    .filter(({ derived, role }) => !derived && role !== "frequency")
    .map(({ name }) => name);
  const nextTurn = turns(signal);
  const [said, stored] = [live(), live()];
  const answer = input({ required: true });

  function wrote(verb, receipt) {
    if (!receipt || signal.aborted) return;
    fill(said, done(verb, receipt));
    answer.focus();
    written();
  }

  const add = singly(() =>
    attempt(said, async () => {
      const values = item.read();
      if (!read.some((name) => values[name]))
        throw new Error("Describe the item first, then add it.");
      const receipt = await memory.add({ ...only(typed, values), [taught]: answer.value });
      answer.value = "";
      wrote("Added", receipt);
    }),
  );

  function line(row) {
    const { values } = row;
    const edit = (verb, change) =>
      singly(async () => wrote(verb, await change(memory, rowChoice(memory, row))));
    const differing = read.filter((name) => values[name] !== item.read()[name]);
    const pairs = differing
      .slice(0, 4)
      .map((name) => [h("bdi", name), " = ", datum(values[name] || "?")]);
    return h(
      "p.stored",
      h(
        "span",
        "Stored: ",
        label && [datum(values[label]), " → "],
        datum(values[taught]),
        differing.length
          ? [", with ", joined(pairs.map((pair) => h("span", pair))), differing.length > 4 && " …"]
          : ". The models can see it.",
      ),
      differing.length > 0 &&
        button(
          "Use its values",
          () => (item.boxes.get(label ?? read[0]).focus(), use(values)),
          "quiet",
        ),
      memory.writable && [
        button("Correct", edit("Corrected", correct), "quiet"),
        button("Forget", edit("Forgotten", forget), "quiet"),
      ],
    );
  }

  /** Find the exemplars with the item's label, or without labels those with all its values. */
  async function look() {
    const turn = nextTurn();
    const values = item.read();
    const where = label ? filled({ [label]: values[label] }) : values;
    if (!Object.keys(filled(where)).length) return fill(stored);
    await attempt(stored, async () => {
      const { rows, next } = await memory.browse({ where, limit: STORED_SHOWN }, turn);
      fill(
        stored,
        rows.map(line),
        next &&
          h(
            "p.aside",
            h(
              "a",
              { href: link({ memory: memory.name, view: "exemplars", ...under("where", where) }) },
              "There are more.",
            ),
          ),
      );
    });
  }

  const isOutcome = memory.info.columns.some(
    ({ name, role }) => name === taught && role === "outcome",
  );
  const outcomes =
    isOutcome && suggest(answer, Object.keys(memory.info.outcomes).slice(0, OUTCOMES_OFFERED));
  return {
    form:
      memory.writable &&
      form(
        "row.teach",
        add,
        field(["The right ", h("bdi", taught)], answer),
        outcomes,
        submit("Add to memory", "plain"),
      ),
    messages: [said, stored],
    look,
    expire() {
      nextTurn();
      fill(said);
      fill(stored);
    },
  };
}
