// Painting what the finder missed, and erasing what it marked wrongly. Strokes are in pixels of the photo.

import { $, element, toast } from "./dom.js";
import * as mask from "./mask.js";
import * as toolbox from "./toolbox.js";
import * as viewer from "./viewer.js";
import { sentence } from "./words.js";

const canvas = $("wet"), size = $("brush-size");
let on = {}, stroke = null, maskWasShown = false;

/** `need(task)` shows a version that treats it, `add(stroke)` one with that stroke, and `drop()` one without the last. */
export function listen(listeners) {
  on = listeners;
}

export const isOn = () => !$("brush").hidden;
const isErasing = () => $("brush-erase").ariaPressed === "true";

export function toggle(wanted = !isOn()) {
  if (wanted === isOn() || (wanted && $("brush-open").hidden)) return;
  $("brush").hidden = !wanted;
  $("photo").classList.toggle("brushing", wanted);
  cancel();
  viewer.divideAt(wanted ? 0 : 0.5);
  if (wanted) {
    maskWasShown = mask.isShown();
    erase(false);
    on.need($("brush-task").value);
  }
  mask.toggle(wanted || maskWasShown);
}

export function erase(erasing = !isErasing()) {
  $("brush-erase").ariaPressed = erasing;
  $("brush-paint").ariaPressed = !erasing;
}

export function resize(factor) {
  size.value = factor > 1 ? Math.ceil(size.value * factor) : Math.floor(size.value * factor);
  $("nib").style.width = `${size.value}px`;
}

/** `at` is measured from the stage's middle. `reversed`: it is the other end of a pen. */
export function begin(at, reversed) {
  if (!viewer.pixelAt(at) || !mask.turn) return toast("One moment: SEAR is still looking at this photo.");
  const width = Math.max(1, Math.round(size.value / viewer.magnification()));
  stroke = { task: $("brush-task").value, width, points: [], erase: reversed || isErasing(), turn: mask.turn };
  if (canvas.hidden) Object.assign(canvas, { width: $("stage").clientWidth, height: $("stage").clientHeight, hidden: false });
  Object.assign(canvas.getContext("2d"), {
    lineWidth: width * viewer.magnification(), lineCap: "round", lineJoin: "round", strokeStyle: stroke.erase ? "#ff5a4f" : "#00e5ff",
  }).beginPath();
  extend(at);
}

export function extend(at) {
  $("nib").style.translate = `calc(${at.x}px - 50%) calc(${at.y}px - 50%)`;
  const point = stroke && viewer.pixelAt(at);
  if (!point || String(point) === String(stroke.points.at(-1))) return;
  const context = canvas.getContext("2d"), [x, y] = [at.x + canvas.width / 2, at.y + canvas.height / 2];
  if (stroke.points.push(point) === 1) context.moveTo(x - 0.01, y);
  context.lineTo(x, y);
  context.stroke();
}

export function end() {
  const done = stroke;
  stroke = null;
  if (done) on.add(done);
}

/** The canvas shows strokes only until the server's mask has them. */
export function cancel() {
  stroke = null;
  canvas.hidden = true;
}

export function markUndoable(undoable) {
  $("brush-undo").disabled = !undoable;
}

addEventListener("tools", () => {
  const local = toolbox.degradations.filter(({ region }) => region);
  $("brush-task").replaceChildren(...local.map(({ name, label }) => element("option", { value: name }, sentence(label))));
  $("brush-task").hidden = local.length < 2;
  $("brush-open").hidden = !local.length;
});
addEventListener("mask", () => stroke || cancel());
viewer.on("move", () => (end(), cancel()));
$("brush-open").onclick = () => toggle(true);
$("brush-close").onclick = () => toggle(false);
$("brush-paint").onclick = () => erase(false);
$("brush-erase").onclick = () => erase(true);
$("brush-undo").onclick = () => on.drop();
$("brush-task").onchange = ({ target }) => on.need(target.value);
size.oninput = () => resize(1);
resize(1);
