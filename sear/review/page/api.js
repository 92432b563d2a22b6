// The server. A failure is thrown as an Error with the server's words, and its `kind`.

async function call(path, options) {
  let response;
  try {
    response = await fetch(`api/photos${path}`, options);
  } catch (error) {
    throw error.name === "AbortError" ? error : new Error("SEAR does not answer. Is “sear review” still running?");
  }
  if (response.ok) return response;
  const { error, kind } = await response.json().catch(() => ({ error: `SEAR failed: ${response.statusText}` }));
  throw Object.assign(new Error(error), { kind });
}

export const photos = async () => (await call("")).json();
export const details = async (id, signal) => (await call(`/${id}`, { signal })).json();
export const thumbnail = (card) => `api/photos/${card.id}/thumbnail?${card.picture}`;

/** `what` is "input", "output" or a version. Aborting also stops the server's work. */
export async function picture(id, what, signal) {
  const query = what.picked && new URLSearchParams([...what.picked.map((s) => ["step", s]), ["strength", what.strength]]);
  return (await call(`/${id}/${query ? `version?${query}` : what}`, { signal })).blob();
}

export async function change(id, action, body) {
  const options = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  return (await call(`/${id}/${action}`, options)).json();
}
