// The view in which a model is scored on the memory's own exemplars.

import { record } from "./address.js";
import { MODELS } from "./answer.js";
import { confusion } from "./confusion.js";
import { announce, field, fill, form, h, input, live, select, submit, suggest } from "./dom.js";
import { attempt, citation, heading, turns, working } from "./parts.js";
import { count, fixed, percent } from "./words.js";

const PROTOCOLS = [
  ["", "Leave one out"],
  ["10", "10 folds"],
  ["5", "5 folds"],
];

// Results outlast a visit to another view, since they may have taken minutes.
export const results = new Map();

export function evaluateView({ memory, state, signal }) {
  const model = input({
    class: "spec",
    dir: "ltr",
    value: state.get("model") ?? "ib1",
    required: true,
    "data-first": true,
  });
  const folds = select(PROTOCOLS, state.get("folds") ?? "");
  const [status, list] = [live(), h("div.stack", results.get(memory.name))];
  const nextTurn = turns(signal);
  const run = submit("Run");

  function cancel() {
    nextTurn();
    run.focus();
    fill(status, h("p.note", "The evaluation was cancelled."));
  }

  const evaluate = () =>
    attempt(status, async () => {
      record({ memory: memory.name, view: "evaluate", model: model.value, folds: folds.value });
      fill(status, working("Evaluating…", cancel));
      const evaluation = await memory.evaluate(
        model.value.trim(),
        Number(folds.value) || undefined,
        nextTurn(),
      );
      if (status.contains(document.activeElement)) run.focus();
      fill(status);
      list.prepend(result(memory.name, evaluation));
      results.set(memory.name, [...list.children]);
      announce(`Accuracy ${percent(evaluation.accuracy, 2)}.`);
    });

  return [
    h("h1", "Evaluate a model"),
    h(
      "p.lead",
      "Each exemplar is predicted from the others, and the prediction is checked against its own outcome.",
    ),
    form(
      "row.evaluating",
      evaluate,
      field("Model", model),
      suggest(model, [...MODELS.keys()]),
      field("Protocol", folds),
      run,
    ),
    status,
    list,
  ];
}

function result(name, evaluation) {
  const { model, protocol, accuracy, correct, n, lambda, tau, ties, fallbacks } = evaluation;
  const unmatched = evaluation.accuracy_without_exact_matches;
  const statistics = [
    ["accuracy", percent(accuracy, 2)],
    ["correct", `${count(correct)} of ${count(n)}`],
    ["without exact matches", unmatched != null && percent(unmatched, 2)],
    ["lambda", lambda != null && fixed(lambda)],
    ["tau", tau != null && fixed(tau)],
    ["ties", count(ties)],
    ["fallbacks", count(fallbacks)],
  ].filter(([, value]) => value);
  const kind = model.split(":")[0];
  return h(
    MODELS.has(kind) ? `section.card.stack.${kind}` : "section.card.stack",
    heading(2, MODELS.get(kind) ?? kind, `${protocol}, at revision ${evaluation.revision}`),
    h(
      "dl.statistics",
      statistics.map(([title, value]) => h("div", h("dt", title), h("dd", value))),
    ),
    confusion(evaluation),
    citation(name, evaluation),
  );
}
