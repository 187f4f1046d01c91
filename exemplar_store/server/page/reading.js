// How a file is to be read, and the reader's messages in terms of these fields.

import { field, form, h, input, select, suggest, tick } from "./dom.js";
import { problem } from "./parts.js";

const OPTION = /--([a-z-]*[a-z])/g;
const FORMATS = "csv tsv xlsx jsonl parquet arff c4.5 columns am events unimorph".split(" ");
const ENCODINGS = ["utf-8", "cp1252", "latin-1", "utf-16"];

// Each goes by its option on the command line, as in the reader's messages.
const FIELDS = new Map([
  ["sheet", { title: "Sheet" }],
  ["encoding", { title: "Encoding", placeholder: "utf-8" }],
  ["delimiter", { title: "Delimiter", choices: ["comma", "semicolon", "tab", "space", "|"] }],
  ["quotes", { title: "Quotes", choices: ["csv", "none", "backslash"] }],
  ["decimal", { title: "Decimal mark", choices: ["point", "comma"] }],
  ["missing", { title: "Missing value", placeholder: "e.g. NA" }],
  ["skip-lines", { title: "Lines above the header", type: "number", min: 0 }],
  ["columns", { title: "Column names", placeholder: "e.g. word,plural" }],
  ["input-format", { title: "Format", choices: FORMATS }],
  ["header", { title: "The first row is the header", type: "checkbox" }],
]);

export const inPageTerms = (message) =>
  message.replace(OPTION, (option, name) =>
    FIELDS.has(name) ? `“${FIELDS.get(name).title}”` : option,
  );

export function readingOptions() {
  const controls = new Map();
  const fields = [...FIELDS].map(([name, { title, choices, ...attributes }]) => {
    const control = choices
      ? select([["", "Work it out"], ...choices.map((each) => [each, each])])
      : input(attributes);
    controls.set(name, control);
    return (control.type === "checkbox" ? tick : field)(title, control);
  });
  const all = form("fields", () => {}, fields, suggest(controls.get("encoding"), ENCODINGS));
  const element = h("details", h("summary", "How the file is read"), all);

  function options() {
    const values = [...controls].map(([name, control]) => {
      control.ariaInvalid = null;
      const value = control.type === "checkbox" ? control.checked : control.value;
      return [name.replace("-", "_"), name === "columns" && value ? value.split(",") : value];
    });
    return Object.fromEntries(values.filter(([, value]) => value));
  }

  /** Open and mark the fields that a message speaks of. */
  function worded(message) {
    for (const [, name] of message.matchAll(OPTION)) {
      if (!controls.has(name)) continue;
      element.open = true;
      controls.get(name).ariaInvalid = "true";
    }
    return problem(inPageTerms(message));
  }

  return { element, options, worded, reset: () => all.reset() };
}
