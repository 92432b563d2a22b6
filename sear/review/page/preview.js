// Getting a version onto the screen: a sketch, then the part that is in sight, then the whole.

import * as api from "./api.js";
import { $, pause, say } from "./dom.js";
import * as toolbox from "./toolbox.js";
import * as viewer from "./viewer.js";
import * as words from "./words.js";

const SETTLING = 200; // ms for which a moving slider or picture asks for nothing
const LARGEST_WINDOW = 4e6; // pixels
let fetching = new AbortController(), panning = new AbortController();
let label = ""; // of the version that is shown, or on its way
let partial = null; // {id, version, name, sketched}, until the whole of it is there

export function stop() {
  fetching.abort();
  panning.abort();
  partial = null;
}

/** `what` is "input", "output", or a version to render. `retouched`: it differs from the one in sight only by strokes. */
export async function show(id, what, name, slowly, retouched) {
  const sketched = !retouched || Boolean(partial?.sketched) || $("stage").matches(".stale");
  stop();
  label = name;
  const { signal } = (fetching = new AbortController());
  const arrive = async (kind) => {
    await viewer.show("after", await api.picture(id, kind, signal, what.picked && what), signal, kind);
    $("after-label").textContent = label;
  };
  status({ busy: what.picked ? `Rendering ${name}…` : "Loading…" });
  try {
    if (slowly) await pause(SETTLING);
    if (what.picked) {
      if (sketched) await arrive("sketch");
      partial = { id, version: what, name, sketched };
      progress(0);
      await showWindow();
    }
    await arrive(what.picked ? "version" : what);
    stop();
    status({});
  } catch (error) {
    if (signal.aborted) return;
    stop();
    viewer.show("after", null); // The last picture must not pass for this one.
    $("after-label").textContent = "Not available";
    status({ problem: error.message });
  }
}

export function rename(name) {
  if ($("after-label").textContent === label) $("after-label").textContent = name;
  label = name;
}

export const isRendering = () => Boolean(partial);

export function progress(share) {
  if (!partial) return;
  const rough = partial.sketched && partial.version.picked.some((step) => !toolbox.toolOf(step)?.global) && !viewer.hasWindow();
  const hint = rough ? "\nSo far you see only its tone and colour. Zoom in to see a part in full." : "";
  status({ busy: `Rendering ${partial.name}…${words.progress(share)}${hint}` });
}

export function status({ busy = "", problem = "" }) {
  say("busy", busy);
  say("problem", problem);
  $("stage").classList.toggle("stale", Boolean(busy) && !partial);
  $("stage").ariaBusy = Boolean(busy);
}

/** Where most of the photo is in sight, the whole comes about as soon. */
async function showWindow(delay = 0) {
  panning.abort();
  const { signal } = (panning = new AbortController());
  await pause(delay);
  const sight = partial && !signal.aborted && viewer.inSight();
  if (!sight || sight.share > 0.5 || sight.pixels > LARGEST_WINDOW) return;
  try {
    const blob = await api.picture(partial.id, "window", signal, partial.version, sight.box);
    await viewer.showWindow(blob, sight.box, signal);
  } catch {
    // The whole rendering is on its way, and reports what is wrong.
  }
}

viewer.on("move", () => partial && showWindow(SETTLING));
