// The view that takes a file: shows how it reads, asks what its columns are for, and stores it.

import { request } from "./api.js";
import { dialog } from "./dialog.js";
import {
  announce,
  datum,
  field,
  fill,
  form,
  h,
  input,
  live,
  select,
  submit,
  suggest,
  tick,
} from "./dom.js";
import { attempt, heading, singly, table, turns, working } from "./parts.js";
import { inPageTerms, readingOptions } from "./reading.js";
import { roleChooser } from "./roles.js";
import { count, plural } from "./words.js";

const MANNERS = [
  ["", "Add the rows, unless this file is held already"],
  ["again", "Add every row, even if it is held already"],
  ["sync", "Make the memory match the file"],
];

export function uploadView({ names, writable, signal, go }) {
  if (!writable)
    return [
      h("h1", "Nothing can be uploaded"),
      h(
        "p.lead",
        "You may read this server, but not write to it.",
        !names.length && " It holds no memory yet.",
      ),
    ];
  const reading = readingOptions();
  const chooser = input({
    type: "file",
    class: "unseen",
    "data-first": true,
    onchange: () => take(chooser.files[0]),
  });
  const invitation = h("b", "Choose a file, or drop it here");
  const zone = h(
    "label.drop",
    chooser,
    invitation,
    h("span.aside", "Excel (.xlsx), CSV or TSV, with the names of the columns in its first row"),
  );
  const [trouble, columns, status] = [h("div"), h("div.stack"), live()];
  const name = input({ required: true, oninput: aim });
  const [manner, lenient] = [select(MANNERS), input({ type: "checkbox" })];
  const [existing, start] = [field("This memory exists", manner), submit("")];
  const storing = form(
    "card.stack",
    singly(store),
    columns,
    h("div.row", field("Name of the memory", name), suggest(name, names), existing, start),
    tick("Skip rows that cannot be used", lenient),
  );
  const nextTurn = turns(signal);
  let file, preview, roles;
  reading.element.hidden = storing.hidden = true;

  const target = () => name.value.trim().normalize();
  const isNew = () => !names.includes(target());

  function take(chosen) {
    if (!chosen) return;
    [file, preview] = [chosen, undefined];
    // Or choosing the same file again, once it is mended, would do nothing.
    chooser.value = "";
    name.value = file.name.replace(/(\.\w+)?(\.gz)?$/, "");
    fill(invitation, h("bdi", file.name));
    zone.classList.add("filled");
    reading.reset();
    [reading.element.hidden, storing.hidden] = [false, true];
    look();
  }

  const look = () =>
    attempt(
      trouble,
      async () => {
        const { missing, decimal, ...query } = reading.options();
        fill(status, working("Reading…"));
        const found = await request("POST", ["preview"], {
          file,
          query: { ...query, filename: file.name },
          signal: nextTurn(),
        });
        if (shape(found) !== shape(preview)) roles = roleChooser(found);
        preview = found;
        roles.sample(found.rows);
        fill(trouble, badRows(found.rejected, "Some rows cannot be used"));
        storing.hidden = false;
        aim();
        fill(status);
        announce(`${plural(found.columns.length, "column")} found.`);
      },
      (message) => {
        storing.hidden = true;
        fill(status);
        return reading.worded(message);
      },
    );

  function aim() {
    existing.hidden = isNew();
    start.textContent = isNew() ? "Create the memory" : "Upload";
    fill(
      columns,
      isNew()
        ? [
            heading(
              2,
              "What is each column for?",
              "The models predict the outcome from the features.",
            ),
            roles.element,
          ]
        : [
            heading(
              2,
              "The first rows",
              "The columns keep the roles that they have in the memory.",
            ),
            table({
              name: "The first rows",
              kind: "listing",
              headings: preview.columns.map((column) => h("bdi", column)),
              items: preview.rows,
              first: 5,
              cells: (row) => preview.columns.map((column) => datum(row[column])),
            }),
          ],
    );
  }

  function cancel() {
    nextTurn();
    start.focus();
    fill(
      status,
      h("p.note", "Cancelled. A file goes in whole or not at all, and the history shows which."),
    );
  }

  function store() {
    return attempt(
      status,
      async () => {
        const chosen = isNew() ? roles.options() : manner.value && { [manner.value]: true };
        const query = {
          ...reading.options(),
          ...chosen,
          filename: file.name,
          skip_bad_rows: lenient.checked,
        };
        const [path, turn] = [["memories", target(), "files"], nextTurn()];
        const ingest = (more) =>
          request("POST", path, { file, query: { ...query, ...more }, signal: turn });
        fill(status, working("Storing…", cancel));
        const receipt = await (query.sync
          ? confirmed(await ingest({ dry_run: true }), ingest)
          : ingest());
        fill(status);
        if (receipt) go({ memory: receipt.name }, report(receipt));
      },
      reading.worded,
    );
  }

  reading.element.addEventListener("change", look);
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(
      type,
      (event) => {
        event.preventDefault();
        zone.classList.toggle("over", type === "dragover");
        if (type === "drop") take(event.dataTransfer.files[0]);
      },
      { signal },
    );
  }
  return h(
    "div.stack.upload",
    h("h1", names.length ? "Upload a spreadsheet" : "Start with a spreadsheet"),
    h(
      "p.lead",
      "Each row is an exemplar, such as a noun with its plural. Once they are stored, three models can predict the outcome for any new word, and show why.",
    ),
    zone,
    trouble,
    reading.element,
    storing,
    status,
  );
}

/** The roles that were chosen are kept for as long as the file reads as the same columns. */
const shape = (preview) => JSON.stringify([preview?.columns, preview?.roles]);

const changes = (receipt) =>
  `${count(receipt.added)} added, ${count(receipt.corrected)} corrected and ${count(receipt.forgotten)} forgotten`;

const confirmed = (plan, ingest) =>
  dialog({
    title: "Make the memory match the file?",
    content: h("p", `Of its exemplars, there would be ${changes(plan)}.`),
    verb: "Go ahead",
    dangerous: true,
    act: ingest,
  });

const badRows = (rows, title) =>
  rows?.length > 0 &&
  h(
    "div.note",
    h("b", title),
    table({
      name: title,
      headings: ["line", "reason"],
      items: rows,
      first: 3,
      cells: (row) => [row.line, inPageTerms(row.reason)],
    }),
  );

function report(receipt) {
  const summary =
    receipt.corrected || receipt.forgotten
      ? changes(receipt)
      : `${plural(receipt.added, "exemplar")} added`;
  const held = receipt.already_held > 0 && ` Held already: ${plural(receipt.already_held, "row")}.`;
  return [
    h("p.done", `${summary}.`, held),
    receipt.notices?.map((notice) => h("p.note", notice)),
    badRows(receipt.rejected, `Skipped: ${plural(receipt.bad_rows, "row")}`),
  ];
}
