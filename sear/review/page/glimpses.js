// The small pictures in the list of versions. They come one by one, and wait while a preview is on its way.

import * as api from "./api.js";
import { $, element, pause } from "./dom.js";

const addresses = new Map(); // by version; empty for one that cannot be rendered
const keyOf = ({ picked, strength, strokes }) => JSON.stringify([picked, strength, strokes ?? []]);

export function glimpse(version) {
  const frame = Object.assign(element("span", { className: "glimpse" }), { version });
  fill(frame);
  return frame;
}

function fill(frame) {
  const src = addresses.get(keyOf(frame.version));
  if (src && !frame.firstChild) frame.append(element("img", { src, alt: "" }));
}

export function forget() {
  for (const address of addresses.values()) URL.revokeObjectURL(address);
  addresses.clear();
}

/** Keep the list's pictures up to date, until `signal` is aborted. */
export async function supply(id, signal) {
  const frames = () => [...$("versions").querySelectorAll(".glimpse")];
  while (!signal.aborted) {
    const due = frames().find(({ version }) => version.picked && !addresses.has(keyOf(version)));
    if (!due || $("stage").ariaBusy === "true") {
      await pause(300);
      continue;
    }
    const blob = await api.picture(id, "glimpse", signal, due.version).catch(() => null);
    if (signal.aborted) return;
    addresses.set(keyOf(due.version), blob ? URL.createObjectURL(blob) : "");
    frames().forEach(fill);
  }
}
