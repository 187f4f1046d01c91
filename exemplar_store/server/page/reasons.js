// Why a model answered as it did: neighbours, the analogical set and its gangs, or cues.

import { datum, h, joined } from "./dom.js";
import { figure, heading, table } from "./parts.js";
import { count, fixed, keyed, percent, plural, score, sum } from "./words.js";

// Past this many characters, a row of values gives way to the names of those that differ.
const STRIP_WIDTH = 30;
const NAMES_SHOWN = 2;
const OUTCOMES_SHOWN = 2;

/** `ranked` has the outcomes, best first, and `columns` the memory's, in their order. */
export function reasons(explanation, ranked, columns) {
  const names = columns.map((column) => column.name);
  if (explanation?.neighbours) return neighbours(explanation, names);
  if (explanation?.analogical_set) return [gangs(explanation, names), analogicalSet(explanation)];
  if (explanation?.cues) return cues(explanation, ranked);
  if (explanation?.features) return effects(explanation);
  return [];
}

const held = (exemplars) => plural(sum(exemplars.map((each) => each.frequency)), "exemplar");

const nameOf = ({ label, position, frequency }) => [
  label ? datum(label) : `row ${position}`,
  frequency > 1 && h("span.aside", ` ×${count(frequency)}`),
];

/** Gives a function that draws one of these rows of values, with its mismatches marked. */
function strips(rows, names) {
  const features = names.filter((name) => rows.length && Object.hasOwn(rows[0], name));
  const widths = features.map((name) =>
    rows.reduce((most, row) => Math.max(most, row[name]?.length ?? 1), 1),
  );
  const fits = sum(widths) + features.length <= STRIP_WIDTH;
  const draw = (row, differs) => {
    const spelled = (name) => (row[name] === null ? name : `${name} = ${row[name] || "missing"}`);
    if (!fits) {
      const shown = differs.slice(0, NAMES_SHOWN).map((name) => h("bdi", name));
      const rest = differs.length > NAMES_SHOWN && ` +${differs.length - NAMES_SHOWN}`;
      const title = differs.map(spelled).join("\n");
      return h("span.aside", { title }, differs.length ? [joined(shown), rest] : "nothing");
    }
    const cell = (name, place) =>
      h(
        differs.includes(name) ? "mark" : "span",
        { title: spelled(name), "--width": widths[place] },
        row[name] === null ? "∗" : h("bdi", row[name] || "?"),
      );
    return h("span.strip", features.map(cell));
  };
  return { draw, fits };
}

function neighbours({ neighbours: all, path, stored, further }, names) {
  const strip = strips(
    all.map((near) => near.values),
    names,
  );
  // Plain votes would only repeat the frequencies.
  const weighted = all.some((near) => near.votes !== near.frequency);
  const level = all.length && all.every((near) => near.distance === all[0].distance);
  const summary = [
    held(all),
    stored !== undefined && ` of the ${count(stored)} stored`,
    level && ` at distance ${fixed(all[0].distance, 4)}`,
    further > 0 && `; ${count(further)} more vote from further away`,
  ];
  const extras = [
    ...(level ? [] : [["distance", (near) => fixed(near.distance, 4)]]),
    ...(weighted ? [["votes", (near) => score(near.votes)]] : []),
  ];
  return [
    heading(3, "Neighbours", summary),
    path &&
      h(
        "p.aside",
        "Path: ",
        path.length ? joined(path.map(datum), " → ") : "none, so the whole memory is polled",
      ),
    table({
      name: "Neighbours",
      headings: [
        "exemplar",
        strip.fits ? "features" : "differs in",
        "outcome",
        ...extras.map(([title]) => figure(title)),
      ],
      items: all,
      first: 9,
      cells: (near) => [
        nameOf(near),
        strip.draw(near.values, near.differs),
        datum(near.outcome),
        ...extras.map(([, shown]) => shown(near)),
      ],
    }),
  ];
}

function gangs({ gangs: all }, names) {
  if (!all.length) return [];
  const strip = strips(
    all.map((gang) => gang.context),
    names,
  );
  const outcomes = (gang) => {
    const ranked = [...keyed(gang.shares)].sort((a, b) => b[1] - a[1]).map(([name]) => name);
    const rest = ranked.length > 1 && h("span.aside", ` and ${count(ranked.length - 1)} more`);
    return h("span", { title: ranked.slice(0, 30).join("\n") }, datum(ranked[0]), rest);
  };
  return [
    heading(3, "Gangs", [count(all.length), strip.fits && ", with ∗ where they differ"]),
    table({
      name: "Gangs",
      headings: [strip.fits ? "context" : "differs in", "outcome", figure("size"), figure("share")],
      items: all,
      first: 3,
      cells: (gang) => [
        h(
          "span",
          { title: gang.labels.slice(0, 10).join(", ") },
          strip.draw(
            gang.context,
            names.filter((name) => gang.context[name] === null),
          ),
        ),
        outcomes(gang),
        count(gang.size),
        percent(gang.share),
      ],
    }),
  ];
}

function analogicalSet({ analogical_set: all }) {
  return [
    heading(3, "Analogical set", held(all)),
    all.length > 0 &&
      table({
        name: "Analogical set",
        headings: ["exemplar", "outcome", figure("pointers"), figure("share")],
        items: all,
        first: 3,
        cells: (each) => [
          nameOf(each),
          datum(each.outcome),
          score(each.pointers),
          percent(each.share),
        ],
      }),
  ];
}

function effects({ features: all }) {
  return [
    heading(3, "Features", "what each adds to the winner's probability"),
    table({
      name: "Features",
      headings: ["feature", "winner without it", figure("effect")],
      items: all.toSorted((a, b) => Math.abs(b.effect) - Math.abs(a.effect)),
      first: 8,
      cells: (each) => [
        h("bdi", each.feature),
        datum(each.predicted_without),
        fixed(each.effect, 3, "exceptZero"),
      ],
    }),
  ];
}

function cues({ cues: given }, ranked) {
  if (!given.length) return heading(3, "Cues", "none that the memory holds");
  const outcomes = ranked
    .filter((name) => Object.hasOwn(given[0].weights, name))
    .slice(0, OUTCOMES_SHOWN);
  const strength = (cue) => Math.abs(cue.weights[outcomes[0]]);
  const most = given.reduce(
    (top, cue) => Math.max(top, ...outcomes.map((name) => Math.abs(cue.weights[name]))),
    0,
  );
  const signed = (value) => fixed(value, most < 0.05 ? 5 : 3, "exceptZero");
  const weight = (value) =>
    h(
      value < 0 ? "span.weight.against" : "span.weight",
      { "--share": Math.abs(value) / (most || 1) },
      h("i"),
      h("span", signed(value)),
    );
  return [
    heading(3, "Cues", "their weights toward the leading outcomes"),
    table({
      name: "Cues",
      headings: ["cue", ...outcomes.map((name) => figure(datum(name)))],
      items: given.toSorted((a, b) => strength(b) - strength(a)),
      first: 8,
      cells: (cue) => [
        h("bdi", { title: `Frequency ${count(cue.frequency)}` }, cue.cue),
        ...outcomes.map((name) => weight(cue.weights[name])),
      ],
      foot: [
        "activation",
        ...outcomes.map((name) => signed(sum(given.map((cue) => cue.weights[name])))),
      ],
    }),
  ];
}
