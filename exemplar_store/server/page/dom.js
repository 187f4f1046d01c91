// Building elements. A string only ever becomes a text node, never markup.

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `h("p.note", {title}, ...children)`. The attributes may be left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

/** A user's text, isolated so that a right-to-left word cannot reorder its surroundings. */
export const datum = (text) => h("bdi.datum", text);

export const joined = (parts, separator = ", ") =>
  present(parts).flatMap((part, place) => (place ? [separator, part] : [part]));

export const button = (text, onclick, kind = "plain") =>
  h(`button.${kind}`, { type: "button", onclick }, text);

export const submit = (text, kind = "primary") => h(`button.${kind}`, text);

export const input = (attributes) =>
  h("input", {
    dir: "auto",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    ...attributes,
  });

/** The options are pairs of value and text. */
export function select(options, chosen, attributes = {}) {
  const items = options.map(([value, text]) =>
    h("option", { value, selected: value === chosen }, text),
  );
  return h("select", attributes, items);
}

export const field = (label, ...control) => h("label.field", h("span", h("bdi", label)), control);

export const tick = (label, control) => h("label.tick", control, label);

export function form(classes, onsubmit, ...children) {
  const element = h(`form.${classes}`, children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    onsubmit(event);
  });
  return element;
}

let lists = 0;

/** Offer values for an input, without restricting it to them. */
export function suggest(control, values) {
  const list = h(
    "datalist",
    { id: `list-${++lists}` },
    values.map((value) => h("option", { value })),
  );
  control.setAttribute("list", list.id);
  return list;
}

/** Whatever is put in it is read out. */
export const live = () => h("div", { role: "status" });

export function announce(text) {
  document.getElementById("spoken").textContent = text;
}
