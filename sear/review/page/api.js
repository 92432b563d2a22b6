// The server. A failure is thrown as an Error with the server's words, and its `kind`.

async function call(path, options) {
  let response;
  try {
    response = await fetch(`api/${path}`, options);
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw Object.assign(new Error("SEAR does not answer. Is “sear review” still running?"), { kind: "Offline" });
  }
  if (response.ok) return response;
  const { error, kind } = await response.json().catch(() => ({ error: `SEAR failed: ${response.statusText}` }));
  throw Object.assign(new Error(error), { kind });
}

export const get = async (path, signal) => (await call(path, { signal })).json();

const posting = (body) => ({ method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });
export const post = async (path, body = {}) => (await call(path, posting(body))).json();

export const thumbnail = (card, of = "output") => `api/photos/${card.id}/thumbnail?of=${of}&${card.picture}`;

/** `what` is "input" or "output"; or "version", "sketch", "glimpse", "window" or "mask" of a version. Aborting stops the server's work. */
export function render(id, what, signal, version, box) {
  const query = new URLSearchParams(version ? version.picked.map((step) => ["step", step]) : []);
  if (version) query.set("strength", version.strength);
  if (box) query.set("box", box);
  return call(`photos/${id}/${what}?${query}`, { signal, ...(version?.strokes?.length && posting(version)) });
}

export const picture = async (...request) => (await render(...request)).blob();
