// A labelled box for each of some columns.

import { field, input } from "./dom.js";
import { keyed } from "./words.js";

export function entry(names, values = {}) {
  const boxes = new Map(names.map((name) => [name, input()]));
  const write = (row) => {
    const texts = row instanceof Map ? row : keyed(row);
    boxes.forEach((box, name) => (box.value = texts.get(name) ?? ""));
  };
  write(values);
  return {
    boxes,
    fields: names.map((name) => field(name, boxes.get(name))),
    write,
    read: () => Object.fromEntries(names.map((name) => [name, boxes.get(name).value.trim()])),
  };
}
