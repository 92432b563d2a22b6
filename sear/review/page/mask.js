// Where the steps that act on a region, such as the filling of scratches, may change the photo.

import * as api from "./api.js";
import { $, complain } from "./dom.js";
import * as toolbox from "./toolbox.js";

let subject = null, fetching = new AbortController(); // the subject is {id, picked, strokes}
export let turn = null; // the photo's EXIF turn, which a stroke must give; known once a mask has come

export const isShown = () => $("show-mask").ariaPressed === "true";

/** Follow the version that is shown. Without arguments, none is. */
export function follow(id, version) {
  const picked = version?.picked?.filter(toolbox.hasRegion) ?? [];
  const next = picked.length ? { id, picked, strokes: version.strokes ?? [] } : null;
  if (JSON.stringify(next) === JSON.stringify(subject)) return;
  if (next?.id !== subject?.id) [$("mask").hidden, turn] = [true, null];
  subject = next;
  $("show-mask").hidden = !subject;
  draw();
}

export function toggle(wanted = !isShown()) {
  if (!subject && wanted) return;
  $("show-mask").ariaPressed = wanted;
  draw();
}

/** The window hears "mask" when the picture is up to date. */
async function draw() {
  fetching.abort();
  const { signal } = (fetching = new AbortController()), picture = $("mask");
  picture.hidden ||= !subject || !isShown();
  try {
    if (subject && isShown()) {
      const response = await api.render(subject.id, "mask", signal, { ...subject, strength: 100 });
      const blob = await response.blob();
      turn = Number(response.headers.get("sear-turn"));
      URL.revokeObjectURL(picture.src);
      Object.assign(picture, { src: URL.createObjectURL(blob), hidden: false });
    }
    dispatchEvent(new Event("mask"));
  } catch (error) {
    if (!signal.aborted) complain(error);
  }
}

$("show-mask").onclick = () => toggle();
