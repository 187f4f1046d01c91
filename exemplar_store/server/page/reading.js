// How a file is to be read, and the reader's messages in terms of these fields.

import { field, h, input, select, suggest, tick } from "./dom.js";
import { problem } from "./parts.js";

const choice = (...options) => select([["", "Work it out"], ...options.map((name) => [name, name])]);

export function readingOptions() {
  // Each is named by its option on the command line, as the reader's messages name it.
  const controls = new Map([
    ["sheet", ["Sheet", input()]],
    ["encoding", ["Encoding", input({ placeholder: "utf-8" })]],
    ["delimiter", ["Delimiter", choice("comma", "semicolon", "tab", "space", "|")]],
    ["quotes", ["Quotes", choice("csv", "none", "backslash")]],
    ["decimal", ["Decimal mark", choice("point", "comma")]],
    ["missing", ["Missing value", input({ placeholder: "e.g. NA" })]],
    ["skip-lines", ["Lines above the header", input({ type: "number", min: 0 })]],
    ["columns", ["Names, if there is no header", input({ placeholder: "e.g. word,plural" })]],
    ["input-format", ["Format", choice("csv", "tsv", "xlsx", "jsonl", "parquet", "arff", "c4.5", "columns", "am", "events", "unimorph")]],
    ["header", ["The first row is the header", input({ type: "checkbox" })]],
  ]);
  const fields = [...controls.values()].map(([title, control]) => (control.type === "checkbox" ? tick : field)(title, control));
  const encodings = suggest(controls.get("encoding")[1], ["utf-8", "cp1252", "latin-1", "utf-16"]);
  const element = h("details", h("summary", "How the file is read"), h("div.fields", fields), encodings);

  function options() {
    const values = [...controls].map(([name, [, control]]) => {
      control.ariaInvalid = null;
      const value = control.type === "checkbox" ? control.checked : control.value;
      return [name.replace("-", "_"), name === "columns" && value ? value.split(",") : value];
    });
    return Object.fromEntries(values.filter(([, value]) => value));
  }

  /** Open and mark the fields that a message speaks of. */
  function worded(message) {
    return problem(message.replace(/--([a-z-]*[a-z])/g, (option, name) => {
      if (!controls.has(name)) return option;
      const [title, control] = controls.get(name);
      element.open = true;
      control.ariaInvalid = "true";
      return `“${title}”`;
    }));
  }

  function reset() {
    for (const [, control] of controls.values()) Object.assign(control, control.type === "checkbox" ? { checked: false } : { value: "" });
  }

  return { element, options, worded, reset };
}
