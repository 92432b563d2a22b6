// Mouse, pen and fingers on the picture. A drag paints with the brush, moves the divider, or pans a photo
// that overflows the stage. Two fingers, and the other buttons of a mouse, always pan.

import * as brush from "./brush.js";
import { $ } from "./dom.js";
import * as viewer from "./viewer.js";

const ERASER = 5; // the button that is a pen's other end
const stage = $("stage");
const pointers = new Map();
let dragging = "", pen = null; // "brush", "divider" or "photo"; and the id of a pen that is down

function place({ clientX, clientY }) {
  const { left, top, width, height } = stage.getBoundingClientRect();
  return { x: clientX - left - width / 2, y: clientY - top - height / 2 };
}

const onControl = (event) => event.target.closest("#zoom, #problem");

stage.onpointerdown = (event) => {
  if (onControl(event) || pen !== null || (event.button && !brush.isOn())) return;
  event.preventDefault(); // The divider takes no focus, so the arrow keys still turn to the next photo.
  if (event.pointerType === "pen") { // The hand that rests beside it does not count.
    pen = event.pointerId;
    pointers.clear();
  }
  stage.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, place(event));
  const divides = event.target.closest("#divider") || !viewer.overflows();
  const pans = pointers.size > 1 || ![0, ERASER].includes(event.button);
  dragging = pans ? "photo" : brush.isOn() ? "brush" : divides ? "divider" : "photo";
  if (dragging === "brush") brush.begin(place(event), event.button === ERASER);
  else brush.cancel();
};

stage.onpointermove = (event) => {
  const from = pointers.get(event.pointerId), to = place(event);
  if (brush.isOn() && (!pointers.size || (from && dragging === "brush"))) {
    for (const each of [...(event.getCoalescedEvents?.() ?? []), event]) brush.extend(place(each));
  }
  if (!from) return;
  pointers.set(event.pointerId, to);
  const other = [...pointers.values()].find((point) => point !== to);
  if (other) {
    const apart = (point) => Math.max(1, Math.hypot(point.x - other.x, point.y - other.y));
    viewer.zoomBy(apart(to) / apart(from), other.x, other.y);
  }
  if (dragging === "divider") viewer.divideUnder(to.x);
  if (dragging === "photo") viewer.pan((to.x - from.x) / pointers.size, (to.y - from.y) / pointers.size);
};

stage.onpointerup = stage.onpointercancel = ({ pointerId, type }) => {
  if (pointerId === pen) pen = null;
  if (pointers.delete(pointerId)) (type === "pointerup" ? brush.end : brush.cancel)();
};
stage.oncontextmenu = (event) => void (brush.isOn() && event.preventDefault());
stage.ondblclick = (event) => onControl(event) || brush.isOn() || viewer.toggleZoom(place(event).x, place(event).y);

stage.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    // A pinch on a trackpad comes as small turns with Ctrl held; some browsers count lines, not pixels.
    const turn = Math.max(-120, Math.min(120, event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 5 : 1)));
    viewer.zoomBy(Math.exp(-turn / 500), place(event).x, place(event).y);
  },
  { passive: false },
);

$("zoom-fit").onclick = () => viewer.zoomToFit();
$("zoom-actual").onclick = () => viewer.zoomToActual();

$("divider").onkeydown = (event) => {
  const move = { ArrowLeft: -0.05, ArrowDown: -0.05, ArrowRight: 0.05, ArrowUp: 0.05, Home: -1, End: 1 }[event.key];
  if (!move || event.shiftKey) return;
  event.preventDefault();
  viewer.divideBy(move);
};
