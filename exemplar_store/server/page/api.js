// Requests to the server, which ask for the token when it is wanted.

import { dialog } from "./dialog.js";
import { field, h, input } from "./dom.js";

// Kept for this tab only, and never in the address.
const TOKEN = "exemplar-token";
let asking;

/** Resolves to whether a token was given. Simultaneous requests share one question. */
export function askForToken(reason) {
  const box = input({
    type: "password",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    title: "Letters, digits and punctuation",
  });
  asking ??= dialog({
    title: "Enter the token",
    content: [h("p", reason), field("Token", box)],
    verb: "Continue",
    act() {
      sessionStorage.setItem(TOKEN, box.value.trim());
      return true;
    },
  }).finally(() => (asking = undefined));
  return asking;
}

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;

/** A list in the query is repeated, and what is undefined is left out. */
function address(path, query) {
  const pairs = Object.entries(query).flatMap(([key, values]) =>
    [values ?? []].flat().map((value) => [key, value]),
  );
  // Relative, so that a proxy may serve the page under any folder.
  return (
    path.map(encodeURIComponent).join("/") + (pairs.length ? `?${new URLSearchParams(pairs)}` : "")
  );
}

export async function send(method, path, options = {}) {
  const { query = {}, json, file, signal } = options;
  const token = sessionStorage.getItem(TOKEN);
  const headers = {
    ...(token && { authorization: `Bearer ${token}` }),
    ...(json && { "content-type": "application/json" }),
    ...(file && { "content-type": "application/octet-stream" }),
  };
  const body = file ?? JSON.stringify(json);
  const response = await fetch(address(path, query), { method, headers, body, signal }).catch(
    () => {
      signal?.throwIfAborted();
      const remedy = file ? ", and choose the file again if it has changed" : "";
      throw new Error(`The server did not answer. Check that it is still running${remedy}.`);
    },
  );
  if (response.ok) return response;
  if (response.status === 401) {
    const reason = token
      ? "That token was not accepted."
      : "This server needs a token. Whoever runs it can give you one.";
    if (token !== sessionStorage.getItem(TOKEN) || (await askForToken(reason)))
      return send(method, path, options);
    throw new Error("Nothing can be read or changed on this server without its token.");
  }
  // A proxy's refusal is not JSON.
  const refusal = await response.json().catch(() => undefined);
  signal?.throwIfAborted();
  // Here a model is named in a box, and not by the commands' option.
  const message = refusal?.error?.message?.replaceAll(" --model ", " the model ");
  throw new Error(message ?? `The server answered with status ${response.status}. Try again.`);
}

export async function request(method, path, options) {
  const reply = await (await send(method, path, options)).json();
  options?.signal?.throwIfAborted();
  return reply;
}
