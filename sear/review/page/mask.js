// Where the steps that act on a region, such as the filling of scratches, may change the photo.

import * as api from "./api.js";
import { $, complain } from "./dom.js";
import * as toolbox from "./toolbox.js";

let subject = null, fetching = new AbortController(); // the subject is {id, picked}

/** Follow the version that is shown. Without arguments, none is. */
export function follow(id, steps) {
  const picked = steps?.filter(toolbox.hasRegion) ?? [];
  const next = picked.length ? { id, picked } : null;
  if (JSON.stringify(next) === JSON.stringify(subject)) return;
  subject = next;
  $("show-mask").hidden = !subject;
  draw();
}

export function toggle() {
  if (!subject) return;
  $("show-mask").ariaPressed = $("show-mask").ariaPressed !== "true";
  draw();
}

async function draw() {
  fetching.abort();
  const { signal } = (fetching = new AbortController()), picture = $("mask");
  picture.hidden = true;
  if (!subject || $("show-mask").ariaPressed !== "true") return;
  try {
    const blob = await api.picture(subject.id, "mask", signal, { picked: subject.picked, strength: 100 });
    URL.revokeObjectURL(picture.src);
    Object.assign(picture, { src: URL.createObjectURL(blob), hidden: false });
  } catch (error) {
    if (!signal.aborted) complain(error);
  }
}

$("show-mask").onclick = toggle;
