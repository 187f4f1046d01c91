// The confusion matrix, and the commonest errors in it.

import { datum, h } from "./dom.js";
import { figure, heading, scroller, table } from "./parts.js";
import { count, keyed, percent, sum } from "./words.js";

// Rarer outcomes share one row and one column.
const OUTCOMES_SHOWN = 24;
const REST = Symbol("the other outcomes");

export function confusion(evaluation) {
  const cells = [...keyed(evaluation.confusion)].flatMap(([observed, row]) =>
    [...keyed(row)].filter(([, n]) => n).map(([predicted, n]) => ({ observed, predicted, n })),
  );
  const errors = cells.filter((cell) => cell.observed !== cell.predicted).sort((a, b) => b.n - a.n);
  return h(
    "div.confusion",
    h("div", matrix(cells, keyed(evaluation.outcomes))),
    errors.length > 0 &&
      h(
        "div.errors",
        heading(3, "Commonest errors"),
        table({
          name: "Commonest errors",
          headings: ["observed", "predicted", figure("items")],
          items: errors,
          first: 8,
          cells: ({ observed, predicted, n }) => [datum(observed), datum(predicted), count(n)],
        }),
      ),
  );
}

function matrix(cells, statistics) {
  const sizes = new Map();
  for (const { observed, predicted, n } of cells) {
    sizes.set(observed, (sizes.get(observed) ?? 0) + n);
    sizes.set(predicted, sizes.get(predicted) ?? 0);
  }
  const names = [...sizes.keys()]
    .sort((a, b) => sizes.get(b) - sizes.get(a))
    .slice(0, OUTCOMES_SHOWN);
  const pooled = sizes.size - names.length;
  if (pooled) names.push(REST);
  const places = new Map(names.map((name, place) => [name, place]));
  const place = (name) => places.get(name) ?? places.get(REST);
  const counts = names.map(() => names.map(() => 0));
  for (const { observed, predicted, n } of cells) counts[place(observed)][place(predicted)] += n;

  const title = (name) => (name === REST ? `${count(pooled)} more` : datum(name));
  const rate = (name, kind) => {
    const value = statistics.get(name)?.[kind];
    return h("td.rate", value == null ? "" : percent(value));
  };
  const row = (name, own) => {
    const total = sum(own);
    const cell = (n, column) => {
      // Two of the pooled outcomes may or may not be the same one.
      const kind = names[column] !== name ? "wrong" : name === REST ? "mixed" : "right";
      return n
        ? h(
            `td.${kind}`,
            { "--share": Math.sqrt(n / total), title: `${percent(n / total)} of the row` },
            count(n),
          )
        : h("td.none", "0");
    };
    return h("tr", h("th", { scope: "row" }, title(name)), own.map(cell), rate(name, "recall"));
  };
  return [
    heading(3, "Confusion matrix", "observed in rows, predicted in columns"),
    scroller(
      "Confusion matrix",
      h(
        "table.matrix",
        h(
          "thead",
          h(
            "tr",
            h("td"),
            [...names.map(title), "recall"].map((text) => h("th", { scope: "col" }, text)),
          ),
        ),
        h(
          "tbody",
          names.map((name, index) => row(name, counts[index])),
        ),
        h(
          "tfoot",
          h(
            "tr",
            h("th", { scope: "row" }, "precision"),
            names.map((name) => rate(name, "precision")),
          ),
        ),
      ),
    ),
  ];
}
