// One memory on the server, as the views use it.

import { request, send } from "./api.js";
import { columnsOf } from "./columns.js";

/** `described` hears of the memory's size and revision, now and whenever they change. */
export function memoryOf(info, writable, described) {
  const path = (...rest) => ["memories", info.name, ...rest];
  const post = (route, json, signal) => request("POST", path(route), { json, signal });

  function noticed(reply) {
    if (!reply.dry_run && reply.revision >= info.revision) {
      Object.assign(info, { revision: reply.revision, exemplars: reply.exemplars });
      described(info);
    }
    return reply;
  }

  described(info);
  return {
    name: info.name,
    info,
    writable,
    columns: columnsOf(info),
    classify: (item, model, signal) =>
      post("classify", { model, items: [item], explain: true }, signal),
    evaluate: (model, folds, signal) => post("evaluate", { model, folds }, signal),
    browse: ({ where, ...paging }, signal) =>
      request("GET", path("exemplars"), {
        query: { where: JSON.stringify(where), ...paging },
        signal,
      }).then(noticed),
    log: async (signal) => (await request("GET", path("log"), { signal })).revisions,
    export: async (format) => (await send("GET", path("export"), { query: { format } })).blob(),
    add: (row) => post("exemplars", { exemplars: [row] }).then(noticed),
    correct: (where, changes) => post("correct", { where, changes }).then(noticed),
    forget: (choice) => post("forget", choice).then(noticed),
    drop: () => request("DELETE", path()),
  };
}
