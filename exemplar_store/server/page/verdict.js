// One prediction in words and bars.

import { datum, h, joined } from "./dom.js";
import { bar, figure, table } from "./parts.js";
import { count, keyed, percent, score } from "./words.js";

const BARS_SHOWN = 4;
const NAMES_SHOWN = 8;

/** The winner first. JSON's own order is lost on outcomes that look like numbers. */
function ranking(probabilities, winner, scores = {}) {
  const [shares, points] = [keyed(probabilities), keyed(scores)];
  return [...shares.keys()].sort(
    (a, b) =>
      (b === winner) - (a === winner) ||
      shares.get(b) - shares.get(a) ||
      Number(points.get(b) ?? 0) - Number(points.get(a) ?? 0),
  );
}

export const outcomesOf = ({ probabilities, predicted, scores }) =>
  ranking(probabilities, predicted, scores);

/** The predicted form if there is one, or else the outcome, with its probability. */
export function winnerOf({ form, forms, predicted, probabilities }) {
  const [name, shares] = form === undefined ? [predicted, probabilities] : [form, forms];
  return { name, share: keyed(shares).get(name) };
}

/** `earlier` is the prediction for the same item before the last write. */
export function verdict(prediction, earlier) {
  const [now, before] = [winnerOf(prediction), earlier && winnerOf(earlier)];
  const share = (winner) => winner.share !== undefined && percent(winner.share);
  const same = before?.name === now.name && before?.share === now.share;
  return [
    h("p.winner", datum(now.name), " ", h("span.share", share(now))),
    before &&
      h(
        "p.change",
        same
          ? "As before the change."
          : ["Before the change: ", datum(before.name), " ", share(before)],
      ),
    notes(prediction).map((note) => h("p.note", note, ".")),
  ];
}

function listed(parts) {
  const rest = parts.length > NAMES_SHOWN && ` and ${count(parts.length - NAMES_SHOWN)} more`;
  return [joined(parts.slice(0, NAMES_SHOWN).map((part) => h("span", part))), rest];
}

function notes({ tied, fallback, form_fallback: unfit, missing, unseen, explanation }) {
  const pairs = [...keyed(unseen)].map(([name, text]) => [h("bdi", name), " = ", datum(text)]);
  return [
    explanation?.widened && "The nearest exemplars tied, so the next nearest were asked too",
    tied && ["A tie among ", listed(tied.map(datum))],
    fallback && "There is no evidence, so this is the commonest outcome",
    unfit && "No predicted outcome applies to the word, so this is the commonest that does",
    missing && ["Missing: ", listed(missing.map((name) => h("bdi", name)))],
    unseen && ["Never seen in this memory: ", listed(pairs)],
  ].filter(Boolean);
}

function scoreName({ scores, explanation }) {
  if (typeof Object.values(scores)[0] === "string") return "pointers";
  return explanation?.cues ? "activation" : explanation?.neighbours ? "votes" : "score";
}

function bars(title, names, probabilities, earlier, points) {
  const [shares, before] = [keyed(probabilities), earlier && keyed(earlier)];
  return table({
    name: `Probability of each ${title}`,
    kind: "bars",
    headings: [
      title,
      h("span.unseen", "bar"),
      figure("probability"),
      ...(points ? [figure(points.name)] : []),
    ],
    items: names,
    first: BARS_SHOWN,
    cells: (name) => [
      datum(name),
      bar(shares.get(name), before?.get(name)),
      percent(shares.get(name)),
      ...(points ? [score(points.values.get(name) ?? 0)] : []),
    ],
  });
}

export function distribution(prediction, earlier) {
  const { probabilities, scores, omitted, form, forms, predicted } = prediction;
  const points = { name: scoreName(prediction), values: keyed(scores) };
  const outcomes = [
    bars("outcome", outcomesOf(prediction), probabilities, earlier?.probabilities, points),
    omitted && h("p.aside", `Not listed: ${count(omitted)} with lower scores.`),
  ];
  if (!keyed(forms).size) return outcomes;
  return [
    bars("form", ranking(forms, form), forms, earlier?.forms),
    h(
      "details",
      h("summary", "The outcomes behind these forms, led by ", datum(predicted)),
      outcomes,
    ),
  ];
}
