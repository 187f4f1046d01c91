// Choosing what each column of a new memory is for.

import { datum, field, fill, h, input, joined, select, tick } from "./dom.js";
import { keyed } from "./words.js";

const ROLES = [
  ["feature", "Feature"],
  ["numeric", "Feature: a number"],
  ["set", "Feature: a set of values"],
  ["word", "Word to make features from"],
  ["outcome", "Outcome to predict"],
  ["form", "Inflected form to predict"],
  ["label", "Label that names the row"],
  ["frequency", "Frequency of the row"],
  ["ignore", "Ignored"],
];
// At most one column has a role from each of these groups.
const SINGLE = [["outcome", "form"], ["label"], ["frequency"]];
const FEW_ROWS = 20;
const RULES = [
  ["suffix", "Last letters"],
  ["prefix", "First letters"],
  ["ngrams", "N-grams of size"],
  ["syllables", "Last syllables"],
];

/** `options()` gives the choices as an ingest takes them. */
export function roleChooser(preview) {
  const first = firstRoles(preview);
  const columns = preview.columns.map((name) => column(name, preview, first.get(name)));
  const having = (...roles) => columns.filter((each) => roles.includes(each.role.value));
  const named = (role) => having(role).map((each) => each.name);

  for (const each of columns) {
    const reveal = () => each.reveal(named("word").find((name) => name !== each.name));
    each.role.addEventListener("change", reveal);
    reveal();
  }

  function options() {
    for (const group of SINGLE.filter((group) => having(...group).length > 1)) {
      const title = new Map(ROLES).get(group[0]).split(" ")[0].toLowerCase();
      throw new Error(
        `Only one column can be the ${title}, not ${having(...group)
          .map((each) => each.name)
          .join(" and ")}. Give the others another role.`,
      );
    }
    if (!having("outcome", "form").length)
      throw new Error("Choose one column as the outcome or the inflected form to predict.");
    const [form] = having("form");
    const spaced = having("word")
      .filter((each) => each.spaced.checked)
      .map((each) => each.name);
    if (spaced.includes(form?.base.value)) spaced.push(form.name);
    const asJson = (pairs) =>
      pairs.length ? JSON.stringify(Object.fromEntries(pairs)) : undefined;
    return {
      outcome: named("outcome"),
      label: named("label"),
      frequency: named("frequency"),
      ignore: named("ignore"),
      numeric: named("numeric"),
      sets: asJson(having("set").map((each) => [each.name, each.separator.value])),
      derive: having("word").flatMap((each) => each.rules()),
      segments: asJson(spaced.map((name) => [name, "spaces"])),
      inflect: form && `${form.base.value}:${form.name}`,
    };
  }

  const sample = (rows) =>
    columns.forEach((each) => each.sample(rows.map((row) => row[each.name])));
  return {
    element: h(
      "div",
      columns.map((each) => each.element),
    ),
    options,
    sample,
  };
}

/** What the format says, or else a proposal: values that hardly ever repeat make no feature. */
function firstRoles({ columns, rows, roles: said, sampled, distinct }) {
  const roles = new Map([
    ...columns.map((name) => [name, "feature"]),
    ...said.numeric.map((name) => [name, "numeric"]),
    ...Object.keys(said.sets).map((name) => [name, "set"]),
    ...said.ignore.map((name) => [name, "ignore"]),
    ...["label", "frequency", "outcome"]
      .filter((role) => said[role])
      .map((role) => [said[role], role]),
  ]);
  if (said.inflect) {
    const [base, form] = said.inflect.split(":");
    return roles.set(base, "word").set(form, "form");
  }
  if (said.outcome) return roles;
  const free = columns.filter((name) => roles.get(name) === "feature");
  const words = free.filter(
    (name) =>
      distinct[name] >= Math.max(FEW_ROWS, 0.9 * sampled) &&
      rows.some((row) => /\p{L}/u.test(row[name])),
  );
  const outcome = free.pop();
  const [word, ...others] = words.filter((name) => name !== outcome);
  const paired = word && words.includes(outcome);
  for (const name of others) roles.set(name, "ignore");
  if (word) roles.set(word, paired || free.length === others.length + 1 ? "word" : "label");
  return roles.set(outcome, paired ? "form" : "outcome");
}

function column(name, { columns: names, roles: said }, usual) {
  const role = select(ROLES, usual, { "aria-label": `Role of ${name}` });
  // A format's word on a column holds unless the column gets a role other than a feature's.
  const { label, frequency, ignore, numeric, sets } = said;
  if ([label, frequency, ...ignore, ...numeric, ...Object.keys(sets)].includes(name)) {
    for (const option of role.options)
      option.disabled = option.text.startsWith("Feature") && option.value !== usual;
  }
  const sizes = RULES.map(([rule]) =>
    input({ type: "number", min: 1, max: 50, value: rule === "suffix" && 4 }),
  );
  const [lower, spaced] = [input({ type: "checkbox" }), input({ type: "checkbox" })];
  const separator = input({ value: keyed(said.sets).get(name) ?? "_", size: 4 });
  const base = select(names.filter((other) => other !== name).map((other) => [other, other]));
  const panel = (...content) =>
    h("div.row", { role: "group", "aria-label": `Options for ${name}` }, content);
  const panels = {
    word: panel(
      RULES.map(([, title], place) => field(title, sizes[place])),
      tick("Ignore capitals", lower),
      tick("Symbols with spaces between", spaced),
    ),
    form: panel(
      field("A form of", base),
      h("span.tick.aside", "The outcome is the change between the two, such as a>ä +er."),
    ),
    set: panel(field("Values are joined by", separator)),
  };

  function reveal(word) {
    if (word) base.value = word;
    for (const [kind, each] of Object.entries(panels)) each.hidden = kind !== role.value;
  }

  function rules() {
    const made = RULES.flatMap(([rule], place) =>
      sizes[place].value
        ? `${name}:${rule}=${sizes[place].value}${lower.checked ? ",case=lower" : ""}`
        : [],
    );
    if (!made.length)
      throw new Error(`Say which features to make from ${name}, such as its last 4 letters.`);
    return made;
  }

  const values = h("span");
  const sample = (texts) =>
    fill(
      values,
      joined(
        texts.map((text) => datum(text || "–")),
        " · ",
      ),
    );
  const element = h("div.roles", h("b", h("bdi", name)), values, role, Object.values(panels));
  return { name, element, role, base, separator, spaced, rules, reveal, sample };
}
