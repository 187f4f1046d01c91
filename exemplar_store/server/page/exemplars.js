// The view that lists a memory's exemplars, a page at a time.

import { link, record, under, within } from "./address.js";
import { filled, only } from "./columns.js";
import {
  announce,
  button,
  datum,
  field,
  fill,
  form,
  h,
  input,
  live,
  select,
  submit,
} from "./dom.js";
import { add, correct, done, forget, rowChoice } from "./editing.js";
import { attempt, singly, table, turns, working } from "./parts.js";
import { count, plural } from "./words.js";

const PAGE = 25;
const ORDERS = [
  ["", "Oldest first"],
  ["newest", "Newest first"],
];

export function exemplarsView({ memory, state, signal }) {
  const { columns, rules } = memory.info;
  const { asked, label } = memory.columns;
  const where = within("where", state);
  let after = state.get("after");
  const column = select(
    columns.map(({ name }) => [name, name]),
    label,
  );
  const value = input({ placeholder: "the whole value", "data-first": true });
  const order = select(ORDERS, state.get("order") ?? "", { onchange: () => turn() });
  const [said, filters, list] = [live(), h("div.stored"), h("div.card", { tabindex: -1 })];
  const nextTurn = turns(signal);

  function turn(position) {
    after = position;
    record({
      memory: memory.name,
      view: "exemplars",
      ...under("where", Object.fromEntries(where)),
      order: order.value,
      after,
    });
    fill(said);
    load();
  }

  function filter() {
    if (value.value.trim()) where.set(column.value, value.value.trim());
    else where.delete(column.value);
    value.value = "";
    turn();
  }

  const edit = (verb, change) =>
    singly(async () => {
      const receipt = await change();
      if (!receipt || signal.aborted) return;
      fill(said, done(verb, receipt));
      load();
    });

  const actions = (row) =>
    h(
      "span.actions",
      { role: "group", "aria-label": `Row ${row.position}` },
      h(
        "a",
        { href: link({ memory: memory.name, ...under("item", filled(only(asked, row.values))) }) },
        "Ask",
      ),
      memory.writable && [
        button(
          "Correct",
          edit("Corrected", () => correct(memory, rowChoice(memory, row))),
          "quiet",
        ),
        button(
          "Forget",
          edit("Forgotten", () => forget(memory, rowChoice(memory, row))),
          "quiet",
        ),
      ],
    );

  function page({ rows, next }) {
    if (!rows.length)
      return h(
        "p.lead",
        where.size ? "No exemplar has these values. Capitals count." : "There is no exemplar here.",
      );
    return [
      table({
        name: "Exemplars",
        kind: "listing",
        headings: [
          "row",
          ...columns.map(({ name, role }) => [h("bdi", name), h("small", role)]),
          h("span.unseen", "actions"),
        ],
        items: rows,
        cells: (row) => [
          h("span.aside", count(row.position)),
          ...columns.map(({ name }) => datum(row.values[name])),
          actions(row),
        ],
      }),
      h(
        "div.choices.paging",
        after && button("First page", () => turn()),
        next && button("Next page", () => turn(next)),
      ),
    ];
  }

  function load() {
    // What has the focus may be about to go.
    if (list.contains(document.activeElement)) list.focus();
    fill(
      filters,
      [...where].map(([name, text]) =>
        h(
          "span.filter",
          h("bdi", name),
          " = ",
          datum(text),
          " ",
          button("Remove", () => (where.delete(name), value.focus(), turn()), "quiet"),
        ),
      ),
    );
    attempt(list, async () => {
      fill(list, working("Looking…"));
      const query = {
        where: Object.fromEntries(where),
        after,
        limit: PAGE,
        order: order.value || undefined,
      };
      const found = await memory.browse(query, nextTurn());
      fill(list, page(found));
      announce(`${plural(found.rows.length, "exemplar")} shown.`);
    });
  }

  const download = singly(() =>
    attempt(said, async () => {
      const href = URL.createObjectURL(await memory.export("csv"));
      h("a", { href, download: `${memory.name}.csv` }).click();
      URL.revokeObjectURL(href);
    }),
  );

  load();
  return [
    h("h1", "Exemplars"),
    rules.length > 0 && h("p.lead", "Read with ", h("code", rules.join(" "))),
    h(
      "div.row",
      form(
        "row",
        filter,
        field("Column", column),
        field("Value", value),
        submit("Filter", "plain"),
      ),
      field("Order", order),
      h(
        "div.row.apart",
        button("Download as CSV", download),
        memory.writable &&
          button(
            "Add an exemplar",
            edit("Added", () => add(memory)),
            "primary",
          ),
      ),
    ),
    filters,
    said,
    list,
  ];
}
