// What the page shows is kept in the address's fragment, so that a link shows it again.

export const current = () => new URLSearchParams(location.hash.slice(1));

/** Empty values are left out. */
export function link(state) {
  return `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
}

/** Record a state that is already shown. A `step` is one that the Back button returns from. */
export function record(state, step = true) {
  if (link(state) !== location.hash)
    history[step ? "pushState" : "replaceState"](null, "", link(state));
}

/** Columns go under a prefix, as in `item.gender`, since a column may have any name. */
export const under = (prefix, values) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [`${prefix}.${name}`, value]));

export function within(prefix, state) {
  const own = [...state].filter(([key]) => key.startsWith(`${prefix}.`));
  return new Map(own.map(([key, value]) => [key.slice(prefix.length + 1), value]));
}
