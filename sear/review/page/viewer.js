// Two pictures of one frame, a divider between them, and the zoom and pan that they share.

import { $ } from "./dom.js";

const stage = $("stage"), pictures = { before: $("before"), after: $("after"), window: $("window") };
const MOST = 8; // screen pixels to one of the photo
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

let frame = { width: 1, height: 1 }; // of the larger picture; the other is stretched to it
let zoom = null; // CSS pixels to one of the frame, or null to fit
let centre = { x: 0.5, y: 0.5 }; // the point in the middle of the stage, in shares of the frame
let divide = 0.5; // in shares of the part that is in sight
let sketchy = false; // whether the second picture is only a sketch
let view = "";

const actual = () => 1 / devicePixelRatio;
const scale = () => zoom ?? fit();

function fit() {
  const margin = stage.clientWidth > 760 ? 48 : 0;
  return Math.min((stage.clientWidth - margin) / frame.width, (stage.clientHeight - margin) / frame.height, 4);
}

/** The events are "picture", when one has come or gone, and "move". */
export const on = (name, listener) => stage.addEventListener(name, listener);

export function reset() {
  show("before", null);
  show("after", null);
  zoom = null;
  if (divide === 0 || divide === 1) divide = 0.5;
}

/** Put a picture in a layer's place, once it is decoded and unless `signal` has been aborted by then. */
async function replace(layer, blob, signal) {
  const picture = pictures[layer].cloneNode();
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
  URL.revokeObjectURL(pictures[layer].src);
  pictures[layer].replaceWith(picture);
  pictures[layer] = picture;
}

/** Show a picture of the whole frame. Null clears it. `kind` is its address's last word. */
export async function show(side, blob, signal, kind) {
  await replace(side, blob, signal);
  if (side === "after") {
    replace("window", null);
    sketchy = kind === "sketch";
  }
  const { before, after } = pictures, shape = (each) => each.naturalWidth / each.naturalHeight;
  // An output that was cropped or turned by hand is no longer of the same frame.
  const alone = before.hidden || (!after.hidden && !sketchy && Math.abs(shape(before) / shape(after) - 1) > 0.01);
  const present = (alone ? [after] : [before, after]).filter((each) => !each.hidden);
  const [largest] = present.sort((a, b) => b.naturalWidth - a.naturalWidth);
  if (largest) {
    zoom &&= (zoom * frame.width) / largest.naturalWidth;
    frame = { width: largest.naturalWidth, height: largest.naturalHeight };
  }
  stage.classList.toggle("empty", !largest);
  stage.classList.toggle("alone", alone);
  draw();
  stage.dispatchEvent(new Event("picture"));
}

/** Lay a finished part over the sketch. `box` is as `inSight` gave it. */
export async function showWindow(blob, box, signal) {
  await replace("window", blob, signal);
  const { naturalWidth: width, naturalHeight: height } = pictures.before, [left, top, right, bottom] = box;
  const shares = { left: left / width, top: top / height, width: (right - left) / width, height: (bottom - top) / height };
  for (const [name, share] of Object.entries(shares)) pictures.window.style[name] = `${100 * share}%`;
}

export const hasWindow = () => !pictures.window.hidden;

/** The original has no need of a divider between itself and itself. */
export function markUnchanged(unchanged) {
  stage.classList.toggle("unchanged", unchanged);
  draw();
}

/** The two pictures, if they can be compared. */
export function pair() {
  return stage.classList.contains("alone") || pictures.after.hidden ? null : { ...pictures, sketchy };
}

/** What the stage shows of the input: its box in pixels, their number, and their share of all. */
export function inSight() {
  const { naturalWidth: width, naturalHeight: height, hidden } = pictures.before;
  if (hidden) return null;
  const span = (middle, room, side, size) => [-1, 1].map((sign) => clamp(middle + (sign * room) / scale() / side / 2, 0, 1) * size);
  const [left, right] = span(centre.x, stage.clientWidth, frame.width, width);
  const [top, bottom] = span(centre.y, stage.clientHeight, frame.height, height), pixels = (right - left) * (bottom - top);
  const box = [Math.floor(left), Math.floor(top), Math.ceil(right), Math.ceil(bottom)];
  return { box, pixels, share: pixels / width / height };
}

/** Pixels of the screen, in CSS's units, to one of the input. */
export const magnification = () => (scale() * frame.width) / pictures.before.naturalWidth;

/** The input's pixel at (x, y) from the stage's middle; null while there is no input in sight. */
export function pixelAt({ x, y }) {
  const { naturalWidth: width, naturalHeight: height, hidden } = pictures.before;
  return hidden ? null : [centre.x * width + x / magnification(), centre.y * height + y / magnification()].map(Math.floor);
}

/** Zoom in on a point, given in shares of the frame, and put the divider through it. */
export function jumpTo(x, y) {
  zoom = Math.max(zoom ?? 0, actual(), 2 * fit());
  centre = { x, y };
  draw();
  const [low, high] = [0, 1].map((edge) => stage.clientWidth / 2 + (edge - centre.x) * frame.width * zoom);
  divideAt((low + x * (high - low) - Math.max(0, low)) / Math.min(stage.clientWidth, high - low));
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
  for (const { style } of stage.querySelectorAll(".layer > *")) {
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
  $("after-label").hidden = divide > 0.95 && !stage.matches(".alone, .unchanged");
  $("divider").ariaValueNow = Math.round(100 * divide);
  $("zoom-level").textContent = `${Math.round((100 * s) / actual())}%`;
  if (view !== (view = String([left, top, Math.round(width), across, down]))) stage.dispatchEvent(new Event("move"));
}

new ResizeObserver(draw).observe(stage);
