// One model's card: its spec, its answer and its reasons.

import { button, fill, form, h, input } from "./dom.js";
import { citation, problem, turns } from "./parts.js";
import { reasons } from "./reasons.js";
import { distribution, outcomesOf, verdict, winnerOf } from "./verdict.js";

export const MODELS = new Map([
  ["ib1", "Memory-based learning"],
  ["aml", "Analogical Modeling"],
  ["ndl", "Discriminative learning"],
]);

const IDEAS = new Map([
  ["ib1", "Finds the stored exemplars that are most like the item, and lets them vote."],
  ["aml", "Finds the groups of exemplars that share features with the item and behave alike."],
  ["ndl", "Adds up how strongly each of the item's features points to each outcome."],
]);

const wanted = new Set();

/** A link may name any model. Those that can take long wait until they are asked for. */
const isQuick = (model) => /^(ib1|aml|ndl)(:[^*^]*)?$/.test(model);

const quoted = (name) => "`" + name.replaceAll("`", "``") + "`";

/** `changed` is called when the reader gives another spec. */
export function answerCard({ memory, signal }, usual, given, changed) {
  const nextTurn = turns(signal);
  const features = memory.info.columns.filter((column) => column.role === "feature");
  const spec = input({
    value: given ?? usual,
    class: "spec",
    dir: "ltr",
    "aria-label": `Spec in place of ${usual}`,
    title: "Options follow a colon, as in ib1:k=3. Press Enter to apply them.",
  });
  const title = h("h2");
  const parts = ["verdict", "distribution", "reasons", "source"].map((name) => h(`div.${name}`));
  const element = h(
    `section.card.answer.${usual}`,
    { "aria-label": usual },
    form("title", apply, title, spec),
    parts,
  );
  let model, item, shown;

  function adopt() {
    model = spec.value = spec.value.trim() || usual;
    const name = model.split(":")[0];
    fill(title, MODELS.get(name) ?? name);
  }

  function apply() {
    adopt();
    wanted.add(`${model} ${memory.name}`);
    changed();
    ask(item);
  }

  const offer = (text, other) =>
    button(text, () => {
      spec.value = other;
      spec.focus();
      apply();
    });

  /** AML cannot read sets, such as n-grams, but can go by the other features. */
  function remedy() {
    const sets = features
      .filter((column) => column.kind === "set")
      .map(({ name }) => `-${quoted(name)}`);
    const helps = model === "aml" && sets.length > 0 && sets.length < features.length;
    return helps && offer("Leave the sets out", `aml:features=.${sets.join("")}`);
  }

  function show(...contents) {
    parts.forEach((part, place) => fill(part, contents[place]));
    element.ariaBusy = "false";
  }

  /** The answer on show no longer fits the question. */
  function expire() {
    element.ariaBusy = "true";
    return nextTurn();
  }

  /** Resolves to the answer in a few words. After a write, `compare` sets it beside the last. */
  async function ask(asked, compare = false) {
    const earlier = compare && JSON.stringify(asked) === JSON.stringify(item) ? shown : undefined;
    const turn = expire();
    [item, shown] = [asked, undefined];
    if (!item)
      return show(h("p.lead", IDEAS.get(model.split(":")[0]) ?? "Its answer will appear here."));
    if (!isQuick(model) && !wanted.has(`${model} ${memory.name}`)) {
      return show([
        h("p.lead", "This model may take long on this memory."),
        offer("Run it", model),
      ]);
    }
    try {
      const reply = await memory.classify(item, model, turn);
      [shown] = reply.predictions;
      show(
        verdict(shown, earlier),
        distribution(shown, earlier),
        reasons(shown.explanation, outcomesOf(shown), memory.info.columns),
        citation(memory.name, reply),
      );
      return `${model}: ${winnerOf(shown).name}`;
    } catch (error) {
      if (!turn.aborted) show([problem(error.message), remedy()]);
    }
  }

  // Leaving the box applies it too, or it would name a model other than the one that answered.
  spec.addEventListener("blur", () => spec.isConnected && spec.value !== model && apply());
  adopt();
  return { element, usual, ask, expire, chosen: () => (model === usual ? "" : model) };
}
