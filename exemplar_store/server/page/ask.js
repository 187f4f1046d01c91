// The view in which one item is put to three models.

import { record, under, within } from "./address.js";
import { answerCard, MODELS } from "./answer.js";
import { filled } from "./columns.js";
import { announce, button, form, h, submit, suggest } from "./dom.js";
import { entry } from "./entry.js";
import { attempt, turns } from "./parts.js";
import { teaching } from "./teach.js";

const PAUSE_MS = 250;
const SAMPLE = 200;

export function askView(context) {
  const { memory, state, signal } = context;
  const { asked, read, words, label } = memory.columns;
  const item = entry(asked, within("item", state));
  const cards = [...MODELS.keys()].map((usual) =>
    answerCard(context, usual, state.get(`spec.${usual}`), () => remember(true)),
  );
  const teacher = teaching(context, item, { use, written: () => ask(true) });
  const trouble = h("div");
  const nextPick = turns(signal);
  // A run of typing is one step in the browser's history.
  let timer,
    typing = false;

  function remember(step) {
    const specs = Object.fromEntries(cards.map((card) => [card.usual, card.chosen()]));
    record({ memory: memory.name, ...under("item", item.read()), ...under("spec", specs) }, step);
  }

  async function ask(compare = false) {
    clearTimeout(timer);
    const values = item.read();
    const question = read.some((name) => values[name]) ? filled(values) : undefined;
    teacher.look();
    const answers = (await Promise.all(cards.map((card) => card.ask(question, compare)))).filter(
      Boolean,
    );
    if (answers.length) announce(answers.join("; "));
  }

  function settle() {
    remember(!typing);
    typing = false;
    ask();
  }

  function typed() {
    nextPick();
    teacher.expire();
    cards.forEach((card) => card.expire());
    clearTimeout(timer);
    timer = setTimeout(() => {
      settle();
      typing = true;
    }, PAUSE_MS);
  }

  function use(row) {
    item.write(row);
    typing = false;
    teacher.expire();
    settle();
  }

  const pick = () =>
    attempt(trouble, async () => {
      const turn = nextPick();
      const [last] = (await memory.browse({ order: "newest", limit: 1 }, turn)).rows;
      if (!last) throw new Error("The memory holds no exemplar yet.");
      const { rows } = await memory.browse(
        { after: Math.floor(Math.random() * last.position), limit: 1 },
        turn,
      );
      use((rows[0] ?? last).values);
    });

  const question = form(
    "row",
    settle,
    item.fields,
    submit("Ask"),
    button("Pick a stored one", pick),
  );
  question.addEventListener("input", typed);
  signal.addEventListener("abort", () => clearTimeout(timer));
  asked.forEach((name, place) =>
    item.fields[place].classList.toggle("word", name === label || words.includes(name)),
  );
  item.boxes.get(asked[0]).dataset.first = "";

  attempt(trouble, async () => {
    const { rows } = await memory.browse({ limit: SAMPLE }, signal);
    for (const [name, box] of rows.length ? item.boxes : []) {
      const values = [...new Set(rows.map((row) => row.values[name]))].filter(Boolean).sort();
      if (rows[0].values[name]) box.placeholder = `e.g. ${rows[0].values[name]}`;
      if (name !== label && !words.includes(name)) question.append(suggest(box, values));
    }
  });
  ask();
  return [
    h("h1.unseen", "Ask the models"),
    h("div.row.question", question, teacher.form),
    trouble,
    teacher.messages,
    h(
      "div.answers",
      cards.map((card) => card.element),
    ),
  ];
}
