// Two pictures of one frame, a divider between them, and the zoom and pan that they share.

import { $ } from "./dom.js";

const stage = $("stage"), pictures = { before: $("before"), after: $("after") };
const MOST = 8; // screen pixels to one of the photo
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

let frame = { width: 1, height: 1 }; // of the larger picture; the other is stretched to it
let zoom = null; // CSS pixels to one of the frame, or null to fit
let centre = { x: 0.5, y: 0.5 }; // the point in the middle of the stage, in shares of the frame
let divide = 0.5; // in shares of the part that is in sight

const actual = () => 1 / devicePixelRatio;
const scale = () => zoom ?? fit();

function fit() {
  const margin = stage.clientWidth > 760 ? 48 : 0;
  return Math.min((stage.clientWidth - margin) / frame.width, (stage.clientHeight - margin) / frame.height, 4);
}

export function reset() {
  show("before", null);
  show("after", null);
  zoom = null;
  if (divide === 0 || divide === 1) divide = 0.5;
}

/** Show a picture, once it is decoded and unless `signal` has been aborted by then. Null clears it. */
export async function show(side, blob, signal) {
  const old = pictures[side], picture = old.cloneNode();
  picture.removeAttribute("src");
  picture.hidden = !blob;
  if (blob) {
    picture.src = URL.createObjectURL(blob);
    try {
      // decode() also rejects a sound picture that is too large to decode ahead.
      await picture.decode().catch(() => {});
      signal?.throwIfAborted();
      if (!picture.naturalWidth) throw new Error("The browser cannot show this picture.");
    } finally {
      if (signal?.aborted || !picture.naturalWidth) URL.revokeObjectURL(picture.src);
    }
  }
  URL.revokeObjectURL(pictures[side].src);
  pictures[side].replaceWith(picture);
  pictures[side] = picture;
  const { before, after } = pictures, shape = (each) => each.naturalWidth / each.naturalHeight;
  // An output that was cropped or turned by hand is no longer of the same frame.
  const alone = before.hidden || (!after.hidden && Math.abs(shape(before) / shape(after) - 1) > 0.01);
  const present = (alone ? [after] : [before, after]).filter((each) => !each.hidden);
  const [largest] = present.sort((a, b) => b.naturalWidth - a.naturalWidth);
  if (largest) {
    zoom &&= (zoom * frame.width) / largest.naturalWidth;
    frame = { width: largest.naturalWidth, height: largest.naturalHeight };
  }
  stage.classList.toggle("empty", !largest);
  stage.classList.toggle("alone", alone);
  draw();
}

/** Keep the point at (x, y) from the stage's middle where it is. */
export function zoomTo(wanted, x = 0, y = 0) {
  const from = scale(), to = clamp(wanted, Math.min(fit(), actual()), Math.max(fit(), MOST * actual()));
  centre = { x: centre.x + (x / from - x / to) / frame.width, y: centre.y + (y / from - y / to) / frame.height };
  zoom = to === fit() ? null : to;
  draw();
}

export const zoomBy = (factor, x, y) => zoomTo(scale() * factor, x, y);
export const zoomToFit = () => zoomTo(fit());
export const zoomToActual = (x, y) => zoomTo(actual(), x, y);
export const toggleZoom = (x, y) => (zoom ? zoomToFit() : zoomToActual(x, y));
export const overflows = () => stage.classList.contains("zoomed");

export function pan(x, y) {
  centre = { x: centre.x - x / scale() / frame.width, y: centre.y - y / scale() / frame.height };
  draw();
}

export function divideAt(share) {
  divide = clamp(share, 0, 1);
  draw();
}

export const divideBy = (share) => divideAt(divide + share);
export const flip = () => divideAt(divide === 1 ? 0 : 1);

/** At x from the stage's middle. */
export const divideUnder = (x) => divideAt(0.5 + x / Math.min(stage.clientWidth, frame.width * scale()));

function draw() {
  const { clientWidth: across, clientHeight: down } = stage, s = scale();
  if (!across) return;
  const width = frame.width * s, height = frame.height * s;
  const held = (share, room, size) => (size <= room ? 0.5 : clamp(share, room / size / 2, 1 - room / size / 2));
  centre = { x: held(centre.x, across, width), y: held(centre.y, down, height) };
  const snap = (length) => Math.round(length * devicePixelRatio) / devicePixelRatio; // so that 100% is crisp
  const left = snap(across / 2 - centre.x * width), top = snap(down / 2 - centre.y * height);
  for (const { style } of Object.values(pictures)) {
    Object.assign(style, { width: `${frame.width}px`, height: `${frame.height}px` });
    style.transform = `translate(${left}px, ${top}px) scale(${s})`;
  }
  const lengths = {
    left, top, right: across - left - width, bottom: down - top - height,
    divide: Math.max(0, left) + divide * Math.min(across, width), check: 16 / s,
  };
  for (const [name, length] of Object.entries(lengths)) stage.style.setProperty(`--${name}`, `${Math.max(0, length)}px`);
  stage.classList.toggle("zoomed", width > across + 1 || height > down + 1);
  stage.classList.toggle("magnified", zoom !== null && s >= 2 * actual() && s > fit());
  $("before-label").hidden = divide < 0.05;
  $("after-label").hidden = divide > 0.95 && !stage.classList.contains("alone");
  $("divider").ariaValueNow = Math.round(100 * divide);
  $("zoom-level").textContent = `${Math.round((100 * s) / actual())}%`;
}

new ResizeObserver(draw).observe(stage);
