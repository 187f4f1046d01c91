// What a reader has to type for a memory, given its columns and rules.

export function columnsOf({ columns, rules }) {
  const names = (test) => columns.filter(test).map((column) => column.name);
  const given = names((column) => !column.derived);
  const texts = (option) =>
    rules.filter((rule) => rule.startsWith(option)).map((rule) => rule.slice(option.length));
  const [inflection] = texts("--inflect ");
  const words = given.filter((name) =>
    [...texts("--derive "), inflection].some((rule) => rule?.startsWith(`${name}:`)),
  );
  const [label] = names((column) => column.role === "label");
  const features = names((column) => column.role === "feature" && !column.derived);
  const read = [...new Set([...words, ...features])];
  return {
    /** The columns of a stored row, without those that rules make. */
    given,
    label,
    words,
    /** Those that the models' answers depend on. */
    read,
    /** Those of a question. */
    asked: [...new Set([label, ...read])].filter(Boolean),
    /** The one that holds the right answer. */
    taught: inflection
      ? inflection.slice(inflection.indexOf(":") + 1)
      : names((column) => column.role === "outcome")[0],
  };
}

export const only = (names, row) =>
  Object.fromEntries(names.map((name) => [name, Object.hasOwn(row, name) ? row[name] : ""]));

export const filled = (values) =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value));
